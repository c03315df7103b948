//! Cuts a program's output into what the emulator may have as it is, and what must be looked at first.
//!
//! The emulator never gets part of a sequence, and never the start of a string. So it cannot be made to
//! hoard an endless string, or to run a graphics command, which can read and delete files.

use memchr::{memchr3, memchr3_iter, memrchr};

const ESC: u8 = 0x1b;
const BEL: u8 = 0x07;
const BS: u8 = 0x08;
const VT: u8 = 0x0b;
const FF: u8 = 0x0c;
const CAN: u8 = 0x18;
const SUB: u8 = 0x1a;

/// Far above 32 parameters of true colour, which is all that the emulator reads.
const MAX_SEQUENCE: usize = 256;

/// Enough for 750 KB of text on its way to the clipboard. A longer string is dropped whole.
const MAX_STRING: usize = 1 << 20;

#[derive(Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    /// Whole characters, controls and sequences that need no attention.
    Plain(&'a [u8]),
    /// Backspace, tab, VT, FF, or a line feed that may not follow a carriage return.
    Control(u8),
    /// A whole control sequence, from its ESC to its final byte.
    Csi(&'a [u8]),
    /// IND, RI or DECRC.
    Move(&'a [u8]),
    /// RIS.
    Reset,
    /// A reply must end the way that its query did.
    Osc {
        body: &'a [u8],
        terminator: &'static str,
    },
    Dcs(&'a [u8]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum StringKind {
    Osc,
    Dcs,
    /// APC, PM and SOS, and any string that has grown too long. Only an OSC ends at a bell.
    Dropped {
        osc: bool,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum State {
    #[default]
    Ground,
    /// Within a character that a read cut in two.
    Utf8,
    Escape,
    Csi,
    String(StringKind),
}

#[derive(Default)]
pub struct Filter {
    state: State,
    held: Vec<u8>,
}

/// What one step of the machine found; it becomes a [`Piece`] once nothing is being changed.
enum Step<'a> {
    More,
    Input(&'a [u8]),
    Held,
    Csi,
    Move,
    Reset,
    Osc(&'static str),
    Dcs,
}

impl Filter {
    /// Takes the next piece off `input`. `None` means that all of it is used or held.
    pub fn next<'s, 'i: 's>(&'s mut self, input: &mut &'i [u8]) -> Option<Piece<'s>> {
        while !input.is_empty() {
            let step = match self.state {
                State::Ground => self.ground(input),
                State::Utf8 => self.utf8(input),
                State::Escape | State::Csi => self.sequence(input),
                State::String(kind) => self.string(kind, input),
            };
            return Some(match step {
                Step::More => continue,
                Step::Input(&[byte @ BS..=FF]) => Piece::Control(byte),
                Step::Input(bytes) => Piece::Plain(bytes),
                Step::Held => Piece::Plain(&self.held),
                Step::Csi => Piece::Csi(&self.held),
                Step::Move => Piece::Move(&self.held),
                Step::Reset => Piece::Reset,
                Step::Osc(terminator) => Piece::Osc { body: &self.held, terminator },
                Step::Dcs => Piece::Dcs(&self.held),
            });
        }
        None
    }

    /// Output that leaves another filter in the midst of the same character, sequence or string.
    pub fn unfinished(&self) -> Vec<u8> {
        match self.state {
            State::Ground => Vec::new(),
            State::Utf8 | State::Escape | State::Csi => self.held.clone(),
            State::String(StringKind::Osc) => [b"\x1b]", &self.held[..]].concat(),
            State::String(StringKind::Dcs) => [b"\x1bP", &self.held[..]].concat(),
            State::String(StringKind::Dropped { osc }) => if osc { b"\x1b]" } else { b"\x1b_" }.to_vec(),
        }
    }

    fn ground<'i>(&mut self, input: &mut &'i [u8]) -> Step<'i> {
        let plain = plain_length(input);
        if plain > 0 {
            return Step::Input(take(input, plain));
        }
        if matches!(input[0], BS..=FF) {
            return Step::Input(take(input, 1));
        }
        let first = take(input, 1)[0];
        self.begin(if first == ESC { State::Escape } else { State::Utf8 }, &[first]);
        Step::More
    }

    fn utf8<'i>(&mut self, input: &mut &'i [u8]) -> Step<'i> {
        if is_continuation(input[0]) {
            self.held.extend(take(input, 1));
            if cut_character(&self.held) > 0 {
                return Step::More;
            }
        }
        self.state = State::Ground;
        Step::Held
    }

    fn sequence<'i>(&mut self, input: &mut &'i [u8]) -> Step<'i> {
        let taken = take(input, 1);
        let byte = taken[0];
        let opening = self.state == State::Escape && self.held.len() == 1;
        match byte {
            ESC => self.begin(State::Escape, taken),
            CAN | SUB => self.state = State::Ground,
            ..0x20 => return Step::Input(taken),
            0x7f.. => {}
            b'[' if opening => self.begin(State::Csi, b"\x1b["),
            b']' if opening => self.begin(State::String(StringKind::Osc), b""),
            b'P' if opening => self.begin(State::String(StringKind::Dcs), b""),
            b'X' | b'^' | b'_' if opening => self.state = State::String(StringKind::Dropped { osc: false }),
            _ => return self.extend_sequence(byte),
        }
        Step::More
    }

    fn extend_sequence(&mut self, byte: u8) -> Step<'static> {
        let csi = self.state == State::Csi;
        let fits = self.held.len() < MAX_SEQUENCE;
        if fits {
            self.held.push(byte);
        }
        if byte < if csi { 0x40 } else { 0x30 } {
            return Step::More;
        }
        self.state = State::Ground;
        match self.held.as_slice() {
            _ if !fits => Step::More,
            _ if csi => Step::Csi,
            b"\x1bD" | b"\x1bM" | b"\x1b8" => Step::Move,
            b"\x1bc" => Step::Reset,
            b"\x1b\\" => Step::More,
            b"\x1bZ" => {
                self.begin(State::Ground, b"\x1b[c");
                Step::Csi
            }
            _ => Step::Held,
        }
    }

    fn string<'i>(&mut self, kind: StringKind, input: &mut &'i [u8]) -> Step<'i> {
        let osc = matches!(kind, StringKind::Osc | StringKind::Dropped { osc: true });
        let end = input.iter().position(|&byte| matches!(byte, ESC | CAN | SUB) || (osc && byte == BEL));
        let body = take(input, end.unwrap_or(input.len()));
        let keep = !matches!(kind, StringKind::Dropped { .. }) && self.held.len() + body.len() <= MAX_STRING;
        if keep {
            self.held.extend_from_slice(body);
        } else {
            self.begin(State::String(StringKind::Dropped { osc }), b"");
        }
        let Some(&last) = input.first() else { return Step::More };
        // An ESC stays in the input: it begins the terminator, or else some other sequence.
        take(input, usize::from(last != ESC));
        self.state = State::Ground;
        match last {
            BEL if keep => Step::Osc("\x07"),
            ESC if keep && osc => Step::Osc("\x1b\\"),
            ESC if keep => Step::Dcs,
            _ => Step::More,
        }
    }

    fn begin(&mut self, state: State, held: &[u8]) {
        self.state = state;
        self.held.clear();
        self.held.shrink_to(MAX_SEQUENCE);
        self.held.extend_from_slice(held);
    }
}

fn take<'a>(input: &mut &'a [u8], count: usize) -> &'a [u8] {
    let (taken, rest) = input.split_at(count);
    *input = rest;
    taken
}

/// How much from the start can go to the emulator in one piece.
fn plain_length(input: &[u8]) -> usize {
    let is_routine = |at: usize| match input[at] {
        ESC => routine_csi_length(&input[at..]).is_some(),
        byte => byte == b'\n' && input[..at].ends_with(b"\r"),
    };
    let end = memchr3_iter(ESC, b'\t', b'\n', input).find(|at| !is_routine(*at));
    let rare = memchr3(BS, VT, FF, &input[..end.unwrap_or(input.len())]);
    rare.or(end).unwrap_or_else(|| input.len() - cut_character(input))
}

/// Whether the last thing in a [`Piece::Plain`] is a character.
pub fn ends_in_text(plain: &[u8]) -> bool {
    let tail = &plain[plain.len().saturating_sub(MAX_SEQUENCE)..];
    let sequence = memrchr(ESC, tail).map(|at| &tail[at..]);
    plain.last().is_some_and(|last| !last.is_ascii_control())
        && sequence.is_none_or(|rest| routine_csi_length(rest).is_some_and(|length| length < rest.len()))
}

/// The length of a whole sequence that only moves the cursor, erases or sets a style: nearly all of them.
fn routine_csi_length(input: &[u8]) -> Option<usize> {
    let body = input[..input.len().min(MAX_SEQUENCE)].strip_prefix(b"\x1b[")?;
    let end = body.iter().position(|byte| !matches!(byte, b'0'..=b';'))?;
    matches!(body[end], b'm' | b'C' | b'D' | b'G' | b'H' | b'K' | b'X' | b'd').then_some(end + 3)
}

/// How many bytes at the end begin a character that is not yet whole.
fn cut_character(bytes: &[u8]) -> usize {
    let Some(distance) = bytes.iter().rev().take(3).position(|&byte| !is_continuation(byte)) else {
        return 0;
    };
    let needed = bytes[bytes.len() - 1 - distance].leading_ones() as usize;
    if (2..=4).contains(&needed) && distance + 1 < needed { distance + 1 } else { 0 }
}

fn is_continuation(byte: u8) -> bool {
    byte & 0xc0 == 0x80
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passed_on(filter: &mut Filter, mut input: &[u8]) -> Vec<u8> {
        let mut passed = Vec::new();
        while let Some(piece) = filter.next(&mut input) {
            match piece {
                Piece::Plain(bytes) | Piece::Csi(bytes) => passed.extend_from_slice(bytes),
                Piece::Control(byte) => passed.push(byte),
                _ => {}
            }
        }
        passed
    }

    #[test]
    fn styled_text_passes_in_one_piece() {
        let text = "a\x1b[1;31mé\x1b[K\r\n\x1b[38:2::1:2:3mb".as_bytes();
        assert_eq!(Filter::default().next(&mut &text[..]), Some(Piece::Plain(text)));
    }

    #[test]
    fn endless_strings_and_sequences_hold_bounded_memory() {
        for start in ["\x1b]0;", "\x1b_G", "\x1bPq", "\x1b^", "\x1b["] {
            let mut filter = Filter::default();
            passed_on(&mut filter, start.as_bytes());
            for _ in 0..60 {
                assert_eq!(passed_on(&mut filter, &[b'1'; 1 << 16]), b"");
                assert!(filter.held.len() <= MAX_STRING);
            }
            assert_eq!(passed_on(&mut filter, b"\x1b\\after"), b"after", "{start:?}");
        }
    }

    #[test]
    fn a_control_within_an_escape_does_not_smuggle_a_string_through() {
        assert_eq!(passed_on(&mut Filter::default(), b"\x1b\n_Ga=T\x1b\\x"), b"\nx");
    }
}
