//! A screen as a manifest's patterns see it.

use std::ops::Range;
use std::sync::Arc;

use overpane_keeper::archive::RESTART_MARK;
use overpane_shared::row::{Attrs, Color, Row, Run};
use overpane_shared::screen::Screen;

use super::Manifest;

/// A bar that ends a shorter line is part of a frame or a picture.
const SCROLL_BAR_FROM: usize = 24;

/// It has no blank lines, so that a region is the same at any height.
pub struct Page {
    pub text: String,
    /// The last match of the manifest's `input_box`.
    pub(super) input: Option<Range<usize>>,
    /// The parts that are drawn as placeholders and suggestions are.
    faint: Vec<Range<usize>>,
}

impl Page {
    pub fn new(screen: &Screen, manifest: &Manifest) -> Self {
        let (mut text, mut faint) = (String::new(), Vec::new());
        for (_, row) in rows_of_this_run(screen) {
            let start = text.len();
            for (at, run) in row.runs.iter().enumerate() {
                if is_faint(&row.runs, at, manifest.coloured_placeholder) {
                    faint.push(text.len()..text.len() + run.text.trim_end().len());
                }
                text.push_str(&run.text);
            }
            // A border that fills its row wraps too, but what follows it is a line of its own.
            if !row.wrapped || text.ends_with(|last| ('─'..='▟').contains(&last)) {
                text.truncate(start + without_scroll_bar(text[start..].trim_end()).len());
                text.truncate(text.trim_end().len());
                text.extend((!text.is_empty()).then_some('\n'));
            }
        }
        text.truncate(text.trim_end().len());
        let input = manifest.input_box.as_ref().and_then(|pattern| pattern.last_match(&text));
        Self { text, input, faint }
    }

    pub fn input_and_below(&self) -> Option<&str> {
        Some(&self.text[self.input.as_ref()?.start..])
    }

    /// The same without its faint text. Frames stay.
    pub fn typed(&self) -> Option<String> {
        let start = self.input.as_ref()?.start;
        let is_faint = |at: usize| self.faint.iter().any(|range| range.contains(&(start + at)));
        let kept = |(at, shown): &(usize, char)| ('─'..='▟').contains(shown) || !is_faint(*at);
        Some(self.text[start..].char_indices().filter(kept).map(|(_, shown)| shown).collect())
    }
}

/// With their places. What an earlier run left, such as its prompt or a dialog, says nothing of this one.
pub fn rows_of_this_run(screen: &Screen) -> impl Iterator<Item = (usize, &Arc<Row>)> {
    let is_mark = |row: &Arc<Row>| row.runs.first().is_some_and(|run| run.text == RESTART_MARK);
    screen.rows().iter().enumerate().skip(screen.rows().iter().rposition(is_mark).map_or(0, |at| at + 1))
}

/// A drawn cursor stands on a placeholder's first letter.
fn is_faint(runs: &[Run], at: usize, goes_by_colour: bool) -> bool {
    let has = |at: usize, attrs: Attrs| runs.get(at).is_some_and(|run| run.style.attrs.contains(attrs));
    let begins_coloured = |pair: &[Run]| {
        let [cursor, rest, ..] = pair else { return false };
        let is_cursor = cursor.style.bg != Color::Default || cursor.style.attrs.contains(Attrs::INVERSE);
        is_cursor && rest.style.fg != Color::Default && rest.style.bg == Color::Default
    };
    has(at, Attrs::DIM)
        || has(at, Attrs::INVERSE) && has(at + 1, Attrs::DIM)
        || goes_by_colour && (0..=at).any(|cursor| begins_coloured(&runs[cursor..]))
}

fn without_scroll_bar(line: &str) -> &str {
    let rest = line.strip_suffix(" █").or(line.strip_suffix(" ┃"));
    rest.filter(|rest| rest.chars().nth(SCROLL_BAR_FROM).is_some()).unwrap_or(line)
}
