//! Where cells lie on the page. Everything here is in whole device pixels, which is what keeps text sharp.

use overpane_shared::geometry::{CellPixels, Size};

/// Around a pane's cells, in CSS pixels. The scrollbar lies in the right one.
const LEFT_MARGIN: f64 = 8.0;
const RIGHT_MARGIN: f64 = 10.0;
const VERTICAL_MARGIN: f64 = 4.0;

/// The least height of a row, in ems. Glyphs are cut off at their row's edges, so this leaves room for accents.
const LINE_HEIGHT: f64 = 1.3;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rect {
    pub x: i32,
    pub y: i32,
    pub width: i32,
    pub height: i32,
}

impl Rect {
    pub fn new(x: i32, y: i32, width: i32, height: i32) -> Self {
        Self { x, y, width, height }
    }

    /// Rounds each edge by itself, so boxes that touch in CSS pixels still do.
    pub fn from_css([left, top, right, bottom]: [f64; 4], ratio: f64) -> Self {
        let [left, top, right, bottom] = [left, top, right, bottom].map(|edge| (edge * ratio).round() as i32);
        Self::new(left, top, right - left, bottom - top)
    }

    pub fn is_empty(self) -> bool {
        self.width <= 0 || self.height <= 0
    }

    pub fn bottom(self) -> i32 {
        self.y + self.height
    }

    /// The part between two heights.
    pub fn between(self, top: i32, bottom: i32) -> Self {
        let top = top.max(self.y);
        Self { y: top, height: (bottom.min(self.bottom()) - top).max(0), ..self }
    }

    /// The part of a pane's box that is for cells.
    pub fn inside_margins(self, ratio: f64) -> Self {
        let [left, right, vertical] =
            [LEFT_MARGIN, RIGHT_MARGIN, VERTICAL_MARGIN].map(|margin| (margin * ratio).ceil() as i32);
        let (width, height) = (self.width - left - right, self.height - 2 * vertical);
        Self::new(self.x + left, self.y + vertical, width.max(0), height.max(0))
    }
}

/// A font at one size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Metrics {
    pub width: i32,
    pub height: i32,
    /// The baseline is measured from the top of the cell.
    pub baseline: i32,
    /// The font's size, in 64ths of a pixel.
    em: i32,
}

impl Metrics {
    /// Works out a cell from a font's size and what was measured of it.
    pub fn new(em: f64, advance: f64, ascent: f64, descent: f64) -> Self {
        let height = (ascent + descent).max(em * LINE_HEIGHT).round().max(1.0);
        Self {
            width: (advance.round() as i32).max(1),
            height: height as i32,
            baseline: ((height + ascent - descent) / 2.0).round() as i32,
            em: (em * 64.0).round() as i32,
        }
    }

    pub fn font_size(self) -> f64 {
        f64::from(self.em) / 64.0
    }

    /// The thickness of a thin line.
    pub fn stroke(self) -> i32 {
        ((self.font_size() / 14.0).round() as i32).max(1)
    }

    /// The top of an underline, leaving room for a double one.
    pub fn underline(self) -> i32 {
        (self.baseline + self.stroke()).min(self.height - 3 * self.stroke()).max(0)
    }

    pub fn strike(self) -> i32 {
        self.baseline - (self.font_size() * 0.3).round() as i32 - self.stroke() / 2
    }

    pub fn cell(self) -> CellPixels {
        CellPixels { width: self.width as u16, height: self.height as u16 }
    }

    /// The terminal that fills an area, if a usable one does.
    pub fn size_in(self, area: Rect) -> Option<Size> {
        let (cols, rows) = (area.width / self.width, area.height / self.height);
        (cols >= 2 && rows >= 1).then(|| Size::nearest(cols as u64, rows as u64))
    }

    /// The largest smaller font at which a terminal fits an area. Cells stay whole pixels.
    pub fn shrunk(self, size: Size, area: Rect) -> Self {
        let share = |room: i32, cells: u16, full: i32| f64::from(room / i32::from(cells)) / f64::from(full);
        let across = share(area.width, size.cols(), self.width);
        self.scaled(across.min(share(area.height, size.rows(), self.height)).min(1.0))
    }

    pub fn scaled(self, scale: f64) -> Self {
        let scaled = |length: i32| ((f64::from(length) * scale).round() as i32).max(1);
        let [width, height, baseline, em] = [self.width, self.height, self.baseline, self.em].map(scaled);
        Self { width, height, baseline, em }
    }
}

/// One pane's cells on the page.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Placement {
    /// The pane's whole box.
    pub outer: Rect,
    /// The cells that show.
    pub grid: Rect,
    pub metrics: Metrics,
}

impl Placement {
    /// What does not fit is cut off, unless `shrink`.
    pub fn new(outer: Rect, ratio: f64, metrics: Metrics, size: Size, shrink: bool) -> Self {
        let area = outer.inside_margins(ratio);
        let metrics = if shrink { metrics.shrunk(size, area) } else { metrics };
        let width = area.width.min(i32::from(size.cols()) * metrics.width);
        let height = area.height.min(i32::from(size.rows()) * metrics.height);
        Self { outer, grid: Rect { width, height, ..area }, metrics }
    }

    /// How many columns and rows from the first cell's corner a pixel is.
    pub fn locate(&self, x: f64, y: f64) -> (f64, f64) {
        let cells = |pixel: f64, origin: i32, cell: i32| (pixel - f64::from(origin)) / f64::from(cell);
        (cells(x, self.grid.x, self.metrics.width), cells(y, self.grid.y, self.metrics.height))
    }
}

#[cfg(test)]
impl Metrics {
    /// The bundled font at 13 px.
    pub fn sample(ratio: f64) -> Self {
        let em = 13.0 * ratio;
        Self::new(em, em * 0.602, em * 0.928, em * 0.236)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_box_with_no_room_gives_no_size() {
        let size =
            |width, height| Metrics::sample(1.0).size_in(Rect::new(0, 0, width, height).inside_margins(1.0));
        assert_eq!(size(658, 416), Some(Size::nearest(80, 24)));
        assert_eq!([size(0, 0), size(658, 20), size(30, 416)], [None; 3]);
    }

    #[test]
    fn another_drivers_terminal_shrinks_to_fit_and_never_grows() {
        let (full, size) = (Metrics::sample(1.25), Size::default());
        for width in (200..2000).step_by(37) {
            let area = Rect::new(0, 0, width, width * 2 / 3);
            let small = full.shrunk(size, area);
            assert!(small.width * 120 <= area.width && small.height * 36 <= area.height, "{small:?}");
        }
        assert_eq!(full.shrunk(size, Rect::new(0, 0, 5000, 5000)), full);
    }
}
