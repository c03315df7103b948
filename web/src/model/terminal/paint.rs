//! Turns a strip into rectangles, figures and glyphs, so that both renderers draw the same picture.

use overpane_shared::palette::{Rgb, Slot};
use overpane_shared::row::{Attrs, Cell, Color, Run, Style, Underline};

use super::buffer::touches;
use super::contrast::{mix, readable};
use super::metrics::Rect;
use super::raster::Figure;
use super::scene::{Caret, Colors, Scene, Strip};

/// Regular, bold, italic or both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Face {
    pub bold: bool,
    pub italic: bool,
}

impl Face {
    pub fn index(self) -> usize {
        usize::from(self.bold) + 2 * usize::from(self.italic)
    }
}

/// How a cell's text is set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Form {
    pub face: Face,
    pub wide: bool,
    /// A blank follows, so an icon that is too broad for its cell can spill over instead of shrinking.
    pub roomy: bool,
    /// Browsers weight the edges of dark text and of light text differently.
    pub dark: bool,
}

/// Places are in pixels from the strip's corner. Later marks go over earlier ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark<'a> {
    Fill(Rect),
    Figure { x: i32, figure: Figure },
    Glyph { x: i32, text: &'a str, form: Form },
}

struct ColoredCell<'a> {
    cell: Cell<'a>,
    text: Rgb,
    background: Rgb,
    underline: Underline,
    underline_color: Rgb,
}

pub fn paint(scene: &Scene, strip: &Strip, mut draw: impl FnMut(Mark, Rgb)) {
    let metrics = scene.placement.metrics;
    let blank = Run::default();
    let cells = ink(scene, strip, &blank);
    let left = |inked: &ColoredCell| i32::from(inked.cell.col) * metrics.width;
    let span = |run: &[ColoredCell], y, height| {
        let columns: i32 = run.iter().map(|inked| i32::from(inked.cell.width)).sum();
        Rect::new(left(&run[0]), y, columns * metrics.width, height)
    };

    let plain = scene.colors.get(Slot::Background);
    for run in cells.chunk_by(|a, b| a.background == b.background).filter(|run| run[0].background != plain) {
        draw(Mark::Fill(span(run, 0, metrics.height)), run[0].background);
    }
    for (index, inked) in cells.iter().enumerate() {
        let (x, Cell { text, width, run, .. }) = (left(inked), inked.cell);
        if text == " " || is_concealed(&run.style) {
            continue;
        }
        let attrs = run.style.attrs;
        let face = Face { bold: attrs.contains(Attrs::BOLD), italic: attrs.contains(Attrs::ITALIC) };
        let symbol = width == 1 && text.len() > 1;
        let next_is_blank =
            || cells.get(index + 1).map_or(inked.cell.col + 1 < scene.cols, |next| next.cell.text == " ");
        let mark = match symbol.then(|| Figure::of(text)).flatten() {
            Some(figure) => Mark::Figure { x, figure },
            None => Mark::Glyph {
                x,
                text,
                form: Form {
                    face,
                    wide: width > 1,
                    roomy: symbol && next_is_blank(),
                    dark: inked.text.is_dark(),
                },
            },
        };
        draw(mark, inked.text);
    }
    for run in cells.chunk_by(|a, b| (a.underline, a.underline_color) == (b.underline, b.underline_color)) {
        let (area, color) = (span(run, metrics.underline(), metrics.stroke()), run[0].underline_color);
        match run[0].underline {
            Underline::None => {}
            Underline::Single => draw(Mark::Fill(area), color),
            style => (area.x..area.x + area.width)
                .step_by(metrics.width as usize)
                .for_each(|x| draw(Mark::Figure { x, figure: Figure::Underline(style) }, color)),
        }
    }
    let struck =
        |inked: &ColoredCell| inked.cell.run.style.attrs.contains(Attrs::STRIKE).then_some(inked.text);
    for run in cells.chunk_by(|a, b| struck(a) == struck(b)).filter(|run| struck(&run[0]).is_some()) {
        draw(Mark::Fill(span(run, metrics.strike(), metrics.stroke())), run[0].text);
    }
    if let Some((col, caret)) = strip.caret
        && let Some(under) = cells.chunks(1).find(|one| touches(&(col..col + 1), &one[0].cell))
    {
        for side in outline(caret, span(under, 0, metrics.height), metrics.stroke()) {
            draw(Mark::Fill(side), readable(scene.colors.get(Slot::Cursor), under[0].background));
        }
    }
}

/// A block has none: it is its cell's background.
fn outline(caret: Caret, cell: Rect, stroke: i32) -> Vec<Rect> {
    let bottom = |height| Rect { y: cell.height - height, height, ..cell };
    let side = |x, width| Rect { x, width, ..cell };
    match caret {
        Caret::Block => Vec::new(),
        Caret::Underline => vec![bottom(2 * stroke)],
        Caret::Bar => vec![side(cell.x, 2 * stroke)],
        Caret::Hollow => {
            let top = Rect { height: stroke, ..cell };
            vec![top, bottom(stroke), side(cell.x, stroke), side(cell.x + cell.width - stroke, stroke)]
        }
    }
}

/// The row's cells in their final colours, with blanks out to the end of the selection and the cursor.
fn ink<'a>(scene: &Scene, strip: &'a Strip, blank: &'a Run) -> Vec<ColoredCell<'a>> {
    let colors = &scene.colors;
    let written = strip.row.iter().flat_map(|row| row.cells()).take_while(|cell| cell.col < scene.cols);
    let mut cells: Vec<Cell> = written.collect();
    let reach = strip.selected.end.max(strip.caret.map_or(0, |(col, _)| col + 1)).min(scene.cols);
    let end = cells.last().map_or(0, |last| last.col + last.width);
    cells.extend((end..reach).map(|col| Cell { col, width: 1, text: " ", run: blank }));

    // Neighbours mostly have the same colours.
    let mut last = None;
    let inked = |cell: Cell<'a>| {
        let style = &cell.run.style;
        let (mut text, mut background) = resolve(style, colors);
        match strip.matches.iter().find(|(columns, _)| touches(columns, &cell)) {
            Some((_, true)) => (text, background) = (colors.theme.background, colors.theme.ansi[6]),
            Some((_, false)) => background = mix(background, colors.theme.ansi[6], 30),
            None => {}
        }
        if touches(&strip.selected, &cell) {
            background = mix(background, colors.theme.ansi[4], 35);
        }
        if matches!(strip.caret, Some((col, Caret::Block)) if touches(&(col..col + 1), &cell)) {
            (text, background) =
                (colors.get(Slot::Background), readable(colors.get(Slot::Cursor), background));
        }
        if !is_concealed(style) && !is_area(cell.text) {
            let known = last.filter(|(pair, _)| *pair == (text, background));
            text = last.insert(known.unwrap_or_else(|| ((text, background), readable(text, background)))).1;
        }
        let underline = match style.underline {
            _ if touches(&strip.link, &cell) => Underline::Single,
            Underline::None if cell.run.link.is_some() => Underline::Dotted,
            underline => underline,
        };
        let underline_color = color(style.underline_color, colors).unwrap_or(text);
        ColoredCell { cell, text, background, underline, underline_color }
    };
    cells.into_iter().map(inked).collect()
}

/// The text's colour and the background's.
fn resolve(style: &Style, colors: &Colors) -> (Rgb, Rgb) {
    let text = color(style.fg, colors).unwrap_or_else(|| colors.get(Slot::Foreground));
    let background = color(style.bg, colors).unwrap_or_else(|| colors.get(Slot::Background));
    let (text, background) =
        if style.attrs.contains(Attrs::INVERSE) { (background, text) } else { (text, background) };
    (if style.attrs.contains(Attrs::DIM) { mix(text, background, 40) } else { text }, background)
}

fn color(color: Color, colors: &Colors) -> Option<Rgb> {
    match color {
        Color::Default => None,
        Color::Indexed(index) => Some(colors.get(Slot::Indexed(index))),
        Color::Rgb(red, green, blue) => Some(Rgb(red, green, blue)),
    }
}

/// Whether the program has given the text its background's own colour, as for a spoiler.
fn is_concealed(style: &Style) -> bool {
    style.attrs.contains(Attrs::HIDDEN) || style.fg == style.bg && style.fg != Color::Default
}

/// Blocks and Powerline's arrows are parts of a background, and must match the cells beside them.
fn is_area(text: &str) -> bool {
    text.starts_with(|first| matches!(first, '▀'..='▟' | '\u{1fb00}'..='\u{1fb3b}' | '\u{e0b0}'..='\u{e0bf}'))
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use overpane_shared::palette::Palette;
    use overpane_shared::screen::{Cursor, CursorShape, Frame};

    use super::super::contrast::contrast;
    use super::super::fixtures::frame;
    use super::*;

    /// Each mark of the first row as its columns or its text, with its colour.
    fn marks(frame: Frame) -> Vec<(String, Rgb)> {
        let (scene, mut marks) = (Scene::sample(frame), Vec::new());
        paint(&scene, &scene.strips[0], |mark, color| {
            let text = match mark {
                Mark::Fill(area) => format!("{}..{}", area.x / 8, (area.x + area.width) / 8),
                Mark::Figure { x, .. } => format!("figure@{}", x / 8),
                Mark::Glyph { x, text, .. } => format!("{text}@{}", x / 8),
            };
            marks.push((text, color));
        });
        marks
    }

    fn styled(text: &str, style: Style) -> Frame {
        let mut frame = frame(0, &[text]);
        Arc::make_mut(&mut frame.rows[0].1).runs.iter_mut().for_each(|run| run.style = style);
        frame
    }

    #[test]
    fn backgrounds_merge_and_blanks_cost_nothing() {
        let Palette { foreground, background, .. } = Palette::dark();
        let marks = marks(styled("a 日─", Style { attrs: Attrs::INVERSE, ..Style::default() }));
        let expected =
            [("0..5", foreground), ("a@0", background), ("日@2", background), ("figure@4", background)];
        assert_eq!(marks, expected.map(|(text, color)| (text.to_owned(), color)));
    }

    #[test]
    fn hidden_text_is_not_drawn() {
        assert_eq!(marks(styled("secret", Style { attrs: Attrs::HIDDEN, ..Style::default() })), []);
        let spoiler = Style { fg: Color::Indexed(1), bg: Color::Indexed(1), ..Style::default() };
        assert_eq!(marks(styled("secret", spoiler)), [("0..6".to_owned(), Palette::dark().ansi[1])]);
    }

    #[test]
    fn text_in_the_themes_own_background_is_made_readable_and_a_block_is_not() {
        let background @ Rgb(red, green, blue) = Palette::dark().background;
        let marks = marks(styled("a▄", Style { fg: Color::Rgb(red, green, blue), ..Style::default() }));
        assert!(contrast(marks[0].1, background) >= 4.5);
        assert_eq!(marks[1].1, background);
    }

    #[test]
    fn the_cursor_covers_a_wide_character_and_shows_past_the_text() {
        for (col, covered) in [(2, "1..3"), (7, "7..8"), (20, "19..20")] {
            let mut frame = frame(0, &["a日"]);
            frame.head.cursor = Cursor { row: 0, col, shape: CursorShape::Block };
            assert_eq!(marks(frame)[0], (covered.to_owned(), Palette::dark().cursor));
        }
    }
}
