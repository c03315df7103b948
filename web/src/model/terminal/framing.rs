//! Decides how a pane shows in a box of another size, so that its text can always be read.

use overpane_shared::geometry::Size;

use super::magnifier::{Magnifier, Subject};
use super::metrics::Placement;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Framing {
    /// All of it, in a smaller font if need be.
    Whole(Placement),
    /// The screen's lines are wrapped to a window of this size.
    Wrapped(Placement, Size),
    /// A part of it, under this magnifier.
    Panned(Placement, Magnifier),
}

impl Framing {
    /// `magnifier` is what the person has made of it by pinching or panning. `will_fit` says that the pane has this
    /// box's size, or is about to.
    pub fn of(subject: Subject, magnifier: Option<Magnifier>, will_fit: bool) -> Self {
        let Subject { outer, ratio, metrics, size, draws_screen, .. } = subject;
        let own = magnifier.map_or(metrics, |magnifier| magnifier.place(subject).metrics);
        let window = own.size_in(outer.inside_margins(ratio)).filter(|_| !draws_screen && !will_fit);
        match (magnifier, window) {
            // While a resize of our own is on its way, cutting off for a moment is calmer than shrinking.
            (None, _) if will_fit => Self::Whole(Placement::new(outer, ratio, metrics, size, false)),
            (None, _) if subject.fits_legibly() => {
                Self::Whole(Placement::new(outer, ratio, metrics, size, true))
            }
            (_, Some(room)) => {
                let window = Size::nearest(room.cols().min(size.cols()).into(), room.rows().into());
                Self::Wrapped(Placement::new(outer, ratio, own, window, false), window)
            }
            (magnifier, None) => {
                let magnifier = magnifier.unwrap_or_else(|| Magnifier::legible(subject));
                Self::Panned(magnifier.place(subject), magnifier)
            }
        }
    }

    pub fn placement(self) -> Placement {
        let (Self::Whole(placement) | Self::Wrapped(placement, _) | Self::Panned(placement, _)) = self;
        placement
    }

    pub fn window(self) -> Option<Size> {
        if let Self::Wrapped(_, window) = self { Some(window) } else { None }
    }
}

#[cfg(test)]
mod tests {
    use overpane_shared::screen::{Cursor, CursorShape};

    use super::super::metrics::{Metrics, Rect};
    use super::*;

    #[test]
    fn in_any_box_text_is_12_px_or_more_and_a_programs_own_screen_has_its_cursor_in_sight() {
        let (size, cursor) =
            (Size::nearest(166, 50), Cursor { row: 49, col: 150, shape: CursorShape::Block });
        for (ratio, width) in
            [1.0, 1.25, 2.0, 3.0].into_iter().flat_map(|it| (200..5000).step_by(61).map(move |to| (it, to)))
        {
            for draws_screen in [false, true] {
                let (outer, metrics) = (Rect::new(0, 0, width, width * 2 / 3), Metrics::sample(ratio));
                let framing =
                    Framing::of(Subject { outer, ratio, metrics, size, cursor, draws_screen }, None, false);
                let Placement { grid, metrics, .. } = framing.placement();
                assert!(metrics.font_size() / ratio >= 12.0, "{framing:?}");
                let (right, bottom) = match framing {
                    Framing::Panned(..) => (grid.x + 151 * metrics.width, grid.bottom()),
                    _ => (grid.x + grid.width, grid.bottom()),
                };
                assert!(right <= outer.width && bottom <= outer.height, "{framing:?}");
                assert!(!draws_screen || framing.window().is_none());
            }
        }
    }
}
