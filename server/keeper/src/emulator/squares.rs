//! Turns the emulator's squares into lines and rows, and back.

use overpane_shared::row::{Attrs, Color, Row, Shape, Style, Underline};
use rio_vt::config::colors::{AnsiColor, ColorRgb};
use rio_vt::crosswords::grid::Grid;
use rio_vt::crosswords::pos::Line;
use rio_vt::crosswords::square::{CellFlags, Extras, Hyperlink, Square, Wide};
use rio_vt::crosswords::style::{self, StyleFlags, UnderlineKind};

use crate::history::LogicalLine;

/// The first square that a tab has passed over holds the tab, and the others hold this.
pub(super) const WITHIN_TAB: char = '\x0b';

const ATTRS: [(StyleFlags, Attrs); 6] = [
    (StyleFlags::BOLD, Attrs::BOLD),
    (StyleFlags::DIM, Attrs::DIM),
    (StyleFlags::ITALIC, Attrs::ITALIC),
    (StyleFlags::INVERSE, Attrs::INVERSE),
    (StyleFlags::HIDDEN, Attrs::HIDDEN),
    (StyleFlags::STRIKEOUT, Attrs::STRIKE),
];

const UNDERLINES: [(UnderlineKind, Underline); 5] = [
    (UnderlineKind::Single, Underline::Single),
    (UnderlineKind::Double, Underline::Double),
    (UnderlineKind::Curly, Underline::Curly),
    (UnderlineKind::Dotted, Underline::Dotted),
    (UnderlineKind::Dashed, Underline::Dashed),
];

/// Squares that are equal in these bits differ only in their character: its low 21 bits, and the wrap in bit 23.
const LOOK: u64 = !0x9f_ffff;

/// The bits of a square's character that ASCII leaves clear.
const NOT_ASCII: u64 = 0x1f_ff80;

// In squares.
const GROUP: usize = 8;
const ASCII_AT_ONCE: usize = 128;

/// The row that far from the top of the screen.
pub(super) fn row(grid: &Grid<Square>, at: i32) -> Row {
    let mut line = LogicalLine::default();
    read(grid, at, &mut line);
    line.to_row()
}

/// Puts a row in place of what `line` holds. Every row of a flood comes through here.
pub(super) fn read(grid: &Grid<Square>, at: i32, line: &mut LogicalLine) {
    let squares = &grid[Line(at)].inner[..];
    let wraps = squares.last().is_some_and(|square| square.wrapline());
    let (used, width) = match squares.last() {
        // Only filler, before a wide character that went to the next row.
        Some(last) if wraps && last.wide() == Wide::LeadingSpacer => (squares.len() - 1, squares.len() - 1),
        _ if wraps => (squares.len(), squares.len()),
        _ => {
            let written =
                length(&squares[..squares.len() - untouched_end(squares)], |square| square.raw() != 0);
            let used = length(&squares[..written], |square| !is_blank(grid, square));
            (used, length(&squares[..used], has_text))
        }
    };
    line.clear();
    let (mut col, mut end) = (0, 0);
    while col < used {
        col += read_alike(grid, &squares[col..], used - col, line);
        end = if end < width { col } else { end };
    }
    // It takes in the second half of a last wide character.
    let is_wide = width > 0 && squares[width - 1].wide() == Wide::Wide;
    line.end_row(if is_wide { end.min(width + 1) } else { width } as u32, wraps);
}

/// Adds the first square and those like it among the first `most`, and says how many columns that is.
fn read_alike(grid: &Grid<Square>, squares: &[Square], most: usize, line: &mut LogicalLine) -> usize {
    let first = squares[0];
    let extras = first.extras_id_checked().and_then(|id| grid.extras_table.get(id));
    let marks = extras.map_or(&[][..], |extras| &extras.zerowidth);
    let link = extras.and_then(|extras| extras.hyperlink.as_ref()).map(Hyperlink::uri);
    let mut style =
        if first.raw() & LOOK == 0 { Style::default() } else { self::style(grid.style_of(&first)) };
    // Half of a wide character can be left over from an edit; it then takes its one column.
    let is_wide =
        first.wide() == Wide::Wide && squares.get(1).is_some_and(|next| next.wide() == Wide::Spacer);
    let shape = match (is_wide, marks.is_empty()) {
        (false, true) => Shape::Narrow,
        (true, true) => Shape::Wide,
        (false, false) => Shape::NarrowCluster,
        (true, false) => Shape::WideCluster,
    };
    let is_tab = shape == Shape::Narrow && first.c() == '\t';
    let differs = |next: &Square| {
        (next.raw() ^ first.raw()) & LOOK != 0
            || if is_tab { next.c() != WITHIN_TAB } else { next.c() == '\t' }
    };
    let count = match shape == Shape::Narrow && first.wide() == Wide::Narrow {
        true => {
            let known = if is_tab { 1 } else { alike_start(&squares[..most]).max(1) };
            squares[known..most].iter().position(differs).map_or(most, |alike| alike + known)
        }
        false => 1,
    };
    style.attrs.set(Attrs::TAB, is_tab);
    line.write(style, shape, link, |text| {
        squares[..count].chunks(ASCII_AT_ONCE).for_each(|chunk| push_text(text, chunk));
        text.extend(marks);
    });
    count + usize::from(is_wide)
}

// These three take several squares at a time with no branch, which the compiler turns into vector instructions.

/// How many squares at the end, in whole groups, were never written.
fn untouched_end(squares: &[Square]) -> usize {
    let is_untouched =
        |group: &&[Square; GROUP]| group.iter().fold(0, |bits, square| bits | square.raw()) == 0;
    GROUP * squares.as_rchunks().1.iter().rev().take_while(is_untouched).count()
}

/// How many squares at the start, in whole groups, look like the first and are no tab.
fn alike_start(squares: &[Square]) -> usize {
    let differences =
        |square: &Square| (square.raw() ^ squares[0].raw()) & LOOK | u64::from(square.raw() as u8 == b'\t');
    let is_alike =
        |group: &&[Square; GROUP]| group.iter().fold(0, |bits, square| bits | differences(square)) == 0;
    GROUP * squares.as_chunks().0.iter().take_while(is_alike).count()
}

fn push_text(text: &mut String, squares: &[Square]) {
    let mut bytes = [0; ASCII_AT_ONCE];
    let bytes = &mut bytes[..squares.len()];
    bytes.iter_mut().zip(squares).for_each(|(byte, square)| *byte = square.raw() as u8);
    bytes.iter_mut().for_each(|byte| *byte = if byte.is_ascii_control() { b' ' } else { *byte });
    let is_ascii = squares.iter().fold(0, |bits, square| bits | square.raw()) & NOT_ASCII == 0;
    match str::from_utf8(bytes) {
        Ok(ascii) if is_ascii => text.push_str(ascii),
        _ => {
            text.extend(squares.iter().map(|square| square.c()).map(|c| if c.is_control() { ' ' } else { c }))
        }
    }
}

/// Fills a blank row. What does not fit is left out.
pub(super) fn write(grid: &mut Grid<Square>, at: i32, row: &Row) {
    let (at, own_style) = (Line(at), grid.template_style());
    let cols = grid[at].len();
    // Or a sweep of the tables would free what the row's first squares use.
    (grid[at].has_styles, grid[at].has_extras) = (true, true);
    let (mut squares, mut col) = (Vec::new(), 0);
    for run in &row.runs {
        grid.set_template_style(emulator_style(run.style));
        grid.sync_template_style();
        for (index, text) in run.clusters().enumerate() {
            let mut characters = text.chars();
            let mut square = Square::from_char(match characters.next() {
                _ if run.style.attrs.contains(Attrs::TAB) && index == 0 => '\t',
                _ if run.style.attrs.contains(Attrs::TAB) => WITHIN_TAB,
                first => first.unwrap_or(' '),
            });
            square.set_style_id(grid.template_style_id());
            let mut spacer = square;
            let hyperlink = run.link.as_deref().map(|link| Hyperlink::new(Some(""), link));
            let extras = Extras { zerowidth: characters.collect(), hyperlink };
            if !extras.is_empty() {
                square.insert_cell_flag(match extras.zerowidth.is_empty() {
                    true => CellFlags::HYPERLINK,
                    false => CellFlags::GRAPHEME,
                });
                square.set_extras_id(Some(grid.alloc_extras(extras)));
            }
            squares.clear();
            if run.shape.width() > 1 {
                square.set_wide(Wide::Wide);
                spacer.set_c(' ');
                spacer.set_wide(Wide::Spacer);
                squares.push(spacer);
            }
            squares.insert(0, square);
            if col + squares.len() <= cols {
                grid[at].inner[col..col + squares.len()].copy_from_slice(&squares);
            }
            col += squares.len();
        }
    }
    // This also tells the row that all its squares may be in use.
    if let Some(last) = grid[at].last_mut().filter(|_| row.wrapped) {
        last.set_wrapline(true);
        if col + 1 == cols {
            last.set_wide(Wide::LeadingSpacer);
        }
    }
    grid.set_template_style(own_style);
    grid.sync_template_style();
}

/// Up to the last square that counts.
fn length(squares: &[Square], counts: impl Fn(&Square) -> bool) -> usize {
    squares.iter().rposition(counts).map_or(0, |last| last + 1)
}

fn has_text(square: &Square) -> bool {
    let is_space = matches!(square.c(), '\0' | '\t' | WITHIN_TAB | ' ');
    !is_space || square.wide() == Wide::Narrow && square.extras_id_checked().is_some()
}

fn is_blank(grid: &Grid<Square>, square: &Square) -> bool {
    !has_text(square) && !grid.style_of(square).renders_on_blank()
}

pub(super) fn style(style: style::Style) -> Style {
    let kind = style.flags.underline_kind();
    Style {
        fg: color(style.fg),
        bg: color(style.bg),
        attrs: ATTRS
            .into_iter()
            .filter(|(flag, _)| style.flags.contains(*flag))
            .map(|(_, attr)| attr)
            .collect(),
        underline: UNDERLINES.iter().find(|(each, _)| Some(*each) == kind).map_or(Underline::None, |it| it.1),
        underline_color: style.underline_color.map_or(Color::Default, color),
    }
}

fn emulator_style(style: Style) -> style::Style {
    let attrs = ATTRS.into_iter().filter(|(_, attr)| style.attrs.contains(*attr)).map(|(flag, _)| flag);
    let underline = UNDERLINES.into_iter().filter(|(_, each)| *each == style.underline);
    let plain = style::Style::default();
    style::Style {
        fg: emulator_color(style.fg).unwrap_or(plain.fg),
        bg: emulator_color(style.bg).unwrap_or(plain.bg),
        underline_color: emulator_color(style.underline_color),
        flags: attrs.chain(underline.map(|(kind, _)| kind.flag())).collect(),
    }
}

fn color(color: AnsiColor) -> Color {
    match color {
        AnsiColor::Named(named) => u8::try_from(named as u16).map_or(Color::Default, Color::Indexed),
        AnsiColor::Indexed(index) => Color::Indexed(index),
        AnsiColor::Spec(rgb) => Color::Rgb(rgb.r, rgb.g, rgb.b),
    }
}

fn emulator_color(color: Color) -> Option<AnsiColor> {
    match color {
        Color::Default => None,
        Color::Indexed(index) => Some(AnsiColor::Indexed(index)),
        Color::Rgb(r, g, b) => Some(AnsiColor::Spec(ColorRgb { r, g, b })),
    }
}
