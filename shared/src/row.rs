//! One row of a terminal, as runs of cells. Widths are the emulator's: no reader measures text again.

use bitflags::bitflags;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Color {
    #[default]
    Default,
    Indexed(u8),
    Rgb(u8, u8, u8),
}

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
    pub struct Attrs: u8 {
        const BOLD = 1;
        const DIM = 1 << 1;
        const ITALIC = 1 << 2;
        const INVERSE = 1 << 3;
        const HIDDEN = 1 << 4;
        const STRIKE = 1 << 5;
        /// The run is the blanks that one tab has passed over.
        const TAB = 1 << 6;
    }
}

/// In the order of the numbers in SGR `4:n`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Underline {
    #[default]
    None,
    Single,
    Double,
    Curly,
    Dotted,
    Dashed,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Style {
    pub fg: Color,
    pub bg: Color,
    pub attrs: Attrs,
    pub underline: Underline,
    /// `Default` means the text's colour.
    pub underline_color: Color,
}

/// How a run's text divides into cells.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Shape {
    /// Each code point takes one column.
    #[default]
    Narrow,
    /// Each code point takes two columns.
    Wide,
    /// The whole text takes one column.
    NarrowCluster,
    /// The whole text takes two columns.
    WideCluster,
}

impl Shape {
    pub fn is_cluster(self) -> bool {
        matches!(self, Self::NarrowCluster | Self::WideCluster)
    }

    /// The columns that each cell takes.
    pub fn width(self) -> u16 {
        if matches!(self, Self::Wide | Self::WideCluster) { 2 } else { 1 }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Run {
    pub style: Style,
    pub shape: Shape,
    /// An OSC 8 target, exactly as the program gave it.
    pub link: Option<String>,
    pub text: String,
}

impl Run {
    /// The text of each cell.
    pub fn clusters(&self) -> impl Iterator<Item = &str> {
        let each_alone = !self.shape.is_cluster();
        self.text.split_inclusive(move |_| each_alone)
    }
}

/// Runs from column 0 with no gaps. Blank cells at the end are left out, unless the row is `wrapped`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Row {
    pub runs: Vec<Run>,
    /// The text goes on in the next row, with no line break.
    pub wrapped: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Cell<'a> {
    pub col: u16,
    pub width: u16,
    pub text: &'a str,
    pub run: &'a Run,
}

impl Row {
    /// A row of unstyled text in which every code point takes one column.
    pub fn plain(text: &str) -> Self {
        let run = (!text.is_empty()).then(|| Run { text: text.to_owned(), ..Run::default() });
        Self { runs: run.into_iter().collect(), wrapped: false }
    }

    pub fn cells(&self) -> impl Iterator<Item = Cell<'_>> {
        let clusters = self.runs.iter().flat_map(|run| run.clusters().map(move |text| (run, text)));
        clusters.scan(0u16, |next, (run, text)| {
            let (col, width) = (*next, run.shape.width());
            *next = col.saturating_add(width);
            Some(Cell { col, width, text, run })
        })
    }

    /// The row's text, with trailing blanks cut.
    pub fn text(&self) -> String {
        let mut text: String = self.runs.iter().map(|run| run.text.as_str()).collect();
        text.truncate(text.trim_end_matches(' ').len());
        text
    }

    /// The same, with a blank for each concealed run.
    pub fn shown_text(&self) -> String {
        let is_hidden = |run: &Run| run.style.attrs.contains(Attrs::HIDDEN);
        let text: String = self.runs.iter().map(|run| if is_hidden(run) { " " } else { &run.text }).collect();
        text.trim_end_matches(' ').to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_take_the_columns_that_their_shape_says() {
        let run = |shape, text: &str| Run { shape, text: text.into(), ..Run::default() };
        let runs = vec![run(Shape::Narrow, "aé"), run(Shape::Wide, "日本"), run(Shape::WideCluster, "🇩🇪")];
        let row = Row { runs, wrapped: false };
        let cells: Vec<_> = row.cells().map(|cell| (cell.col, cell.text)).collect();
        assert_eq!(cells, [(0, "a"), (1, "é"), (2, "日"), (4, "本"), (6, "🇩🇪")]);
    }
}
