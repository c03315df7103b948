//! Reads the colours in what a program has printed, such as a git hook. Other sequences are left out.

use anstyle_parse::{DefaultCharAccumulator, Params, Parser, Perform};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Style {
    /// One of the terminal's first eight.
    pub colour: Option<u16>,
    pub is_bold: bool,
}

#[derive(Default)]
struct Reader {
    style: Style,
    runs: Vec<(Style, String)>,
}

pub fn runs(text: &str) -> Vec<(Style, String)> {
    let (mut parser, mut reader) = (Parser::<DefaultCharAccumulator>::new(), Reader::default());
    text.bytes().for_each(|byte| parser.advance(&mut reader, byte));
    reader.runs
}

pub fn plain(text: &str) -> String {
    runs(text).into_iter().map(|(_, text)| text).collect()
}

impl Perform for Reader {
    fn print(&mut self, letter: char) {
        match self.runs.last_mut() {
            Some((style, text)) if *style == self.style => text.push(letter),
            _ => self.runs.push((self.style, letter.into())),
        }
    }

    fn execute(&mut self, byte: u8) {
        if matches!(byte, b'\n' | b'\t') {
            self.print(byte.into());
        }
    }

    fn csi_dispatch(&mut self, params: &Params, intermediates: &[u8], _: bool, action: u8) {
        let mut params = params.iter().filter(|_| action == b'm' && intermediates.is_empty());
        while let Some(param) = params.next() {
            match *param {
                [0] => self.style = Style::default(),
                [weight @ (1 | 22)] => self.style.is_bold = weight == 1,
                [colour @ (30..=37 | 90..=97)] => self.style.colour = Some(colour % 10),
                [39] => self.style.colour = None,
                // Only the theme's own colours are sure to be readable.
                [layer @ (38 | 48)] => {
                    let is_indexed = params.next() == Some(&[5]);
                    let value = params.nth(if is_indexed { 0 } else { 2 }).and_then(|value| value.first());
                    if layer == 38 {
                        self.style.colour =
                            value.filter(|index| is_indexed && **index < 16).map(|index| index % 8);
                    }
                }
                _ => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colours_are_read_and_other_sequences_leave_no_trace() {
        let read = runs("\x1b[1;31mFaïl\x1b[m\x1b[2K\r a\x1b]0;title\x07\x1b[48;2;1;31;32;38;5;10m\nb");
        let read: Vec<_> =
            read.iter().map(|(style, text)| (style.colour, style.is_bold, text.as_str())).collect();
        assert_eq!(read, [(Some(1), true, "Faïl"), (None, false, " a"), (Some(2), false, "\nb")]);
    }
}
