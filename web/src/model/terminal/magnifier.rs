//! Magnifies a terminal and pans over it, without changing its size.

use overpane_shared::geometry::Size;
use overpane_shared::modes::ModeFlags;
use overpane_shared::screen::{Cursor, CursorShape, Head};

use super::metrics::{Metrics, Placement, Rect};

/// The least and the greatest scale, as multiples of the chosen font size.
const SCALES: (f64, f64) = (0.1, 3.0);

/// In CSS pixels. No font is shrunk below this.
const LEGIBLE: f64 = 12.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Magnifier {
    /// The scale is a multiple of the chosen font size.
    pub scale: f64,
    /// How many columns and rows are out of sight to the left and above.
    corner: (f64, f64),
    /// It pans to wherever the cursor goes.
    pub follows_cursor: bool,
}

/// What a magnifier is held over.
#[derive(Clone, Copy)]
pub struct Subject {
    pub outer: Rect,
    pub ratio: f64,
    pub metrics: Metrics,
    pub size: Size,
    pub cursor: Cursor,
    /// The program places all text itself, so its lines cannot be wrapped.
    pub draws_screen: bool,
}

impl Subject {
    pub fn new(outer: Rect, ratio: f64, metrics: Metrics, head: &Head) -> Self {
        let has = |flag| head.modes.flags.contains(flag);
        // `top` draws on the main screen. A shell may set that mode of the keys too, but shows its cursor.
        let is_like_top = has(ModeFlags::APP_CURSOR) && head.cursor.shape == CursorShape::Hidden;
        let draws_screen = has(ModeFlags::ALT_SCREEN) || is_like_top;
        // It leaves its cursor wherever it last wrote, and is read from the top.
        let is_parked = is_like_top && !has(ModeFlags::ALT_SCREEN);
        let cursor = if is_parked { Cursor { row: 0, col: 0, ..head.cursor } } else { head.cursor };
        Self { outer, ratio, metrics, size: head.size, cursor, draws_screen }
    }

    /// Whether all of it shows in a font that can still be read.
    pub fn fits_legibly(self) -> bool {
        self.metrics.shrunk(self.size, self.outer.inside_margins(self.ratio)).font_size() >= self.least_font()
    }

    /// In device pixels. A smaller font that the person has chosen stands.
    fn least_font(self) -> f64 {
        self.metrics.font_size().min(LEGIBLE * self.ratio)
    }
}

impl Magnifier {
    /// The smallest that keeps the text legible. It follows the cursor, or the row of one that is hidden.
    pub fn legible(subject @ Subject { outer, ratio, metrics, cursor, .. }: Subject) -> Self {
        let width = f64::from(metrics.width);
        let scale = (width * subject.least_font() / metrics.font_size()).ceil() / width;
        let magnifier =
            Self { scale, corner: (0.0, 0.0), follows_cursor: cursor.shape != CursorShape::Hidden };
        let rows = f64::from(outer.inside_margins(ratio).height)
            / f64::from(magnifier.place(subject).metrics.height);
        // What a program shows below its cursor, such as a status line, stays in sight too.
        Self { corner: (0.0, f64::from(cursor.row) + (rows / 4.0).clamp(1.0, 6.0) - rows), ..magnifier }
    }

    /// One that shows a place, in columns and rows, at a device pixel.
    pub fn holding(place: (f64, f64), (x, y): (f64, f64), scale: f64, subject: Subject) -> Self {
        let magnifier =
            Self { scale: scale.clamp(SCALES.0, SCALES.1), corner: (0.0, 0.0), follows_cursor: false };
        let (col, row) = magnifier.place(subject).locate(x, y);
        Self { corner: (place.0 - col, place.1 - row), ..magnifier }
    }

    /// Its grid may reach beyond the pane's box, which cuts it off.
    pub fn place(&self, Subject { outer, ratio, metrics, size, cursor, .. }: Subject) -> Placement {
        // Whole cell widths, so that a pinch passes through few fonts.
        let width = f64::from(metrics.width);
        let metrics = metrics.scaled((width * self.scale).round().max(1.0) / width);
        let hidden = |corner: f64, cell: i32, cells: u16, cursor: u16, room: i32| {
            let (wanted, cursor) = ((corner * f64::from(cell)).round() as i32, i32::from(cursor) * cell);
            let wanted =
                if self.follows_cursor { wanted.max(cursor + cell - room).min(cursor) } else { wanted };
            wanted.min(i32::from(cells) * cell - room).max(0)
        };
        let area = outer.inside_margins(ratio);
        let grid = Rect::new(
            area.x - hidden(self.corner.0, metrics.width, size.cols(), cursor.col, area.width),
            area.y - hidden(self.corner.1, metrics.height, size.rows(), cursor.row, area.height),
            i32::from(size.cols()) * metrics.width,
            i32::from(size.rows()) * metrics.height,
        );
        Placement { outer, grid, metrics }
    }

    /// Moves the text by device pixels, and gives back how much of the way down it could not go.
    pub fn pan(&mut self, (x, y): (f64, f64), subject: Subject) -> f64 {
        let (before, area) = (self.place(subject), subject.outer.inside_margins(subject.ratio));
        self.corner = before.locate(f64::from(area.x) - x, f64::from(area.y) - y);
        self.follows_cursor = false;
        let rest = y - f64::from(self.place(subject).grid.y - before.grid.y);
        // Less than a pixel is rounding.
        rest.trunc()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// 120 by 36 cells of 8 by 17, with room for 400 by 300 pixels at 8, 4.
    fn subject() -> Subject {
        let (outer, metrics) = (Rect::new(0, 0, 418, 308), Metrics::sample(1.0));
        let cursor = Cursor { row: 35, col: 100, shape: CursorShape::Hidden };
        Subject { outer, ratio: 1.0, metrics, size: Size::default(), cursor, draws_screen: true }
    }

    #[test]
    fn the_cell_between_the_fingers_stays_between_them() {
        for scale in [1.0, 1.5, 2.0] {
            let magnifier = Magnifier::holding((60.0, 18.0), (200.0, 150.0), scale, subject());
            assert_eq!(magnifier.place(subject()).locate(200.0, 150.0), (60.0, 18.0));
        }
    }

    #[test]
    fn panning_stops_at_the_edges_and_hands_on_the_rest() {
        let mut magnifier = Magnifier::holding((10.0, 2.0), (8.0, 4.0), 1.0, subject());
        assert_eq!(magnifier.pan((500.0, 50.0), subject()), 16.0);
        assert_eq!(magnifier.place(subject()).grid, Rect::new(8, 4, 960, 612));
        assert_eq!(magnifier.pan((-9000.0, -312.0), subject()), 0.0);
        assert_eq!(magnifier.place(subject()).locate(408.0, 304.0), (120.0, 36.0));
    }

    #[test]
    fn text_that_would_be_too_small_is_kept_legible_with_the_cursors_row_in_sight() {
        let placement = Magnifier::legible(subject()).place(subject());
        assert_eq!((placement.metrics.width, placement.locate(8.0, 304.0)), (8, (0.0, 36.0)));
    }

    #[test]
    fn top_is_panned_from_its_first_row() {
        let Subject { outer, metrics, cursor, .. } = subject();
        let mut head = Head { cursor, ..Head::default() };
        head.modes.flags = ModeFlags::APP_CURSOR;
        let top = Subject::new(outer, 1.0, metrics, &head);
        assert!(top.draws_screen);
        assert_eq!(Magnifier::legible(top).place(top).locate(8.0, 4.0), (0.0, 0.0));
    }

    #[test]
    fn typing_brings_the_cursor_into_sight() {
        let magnifier =
            Magnifier { follows_cursor: true, ..Magnifier::holding((0.0, 0.0), (8.0, 4.0), 2.0, subject()) };
        assert_eq!(magnifier.place(subject()).locate(408.0, 304.0), (101.0, 36.0));
    }
}
