//! A small live picture of a pane that is not on the stage. It takes no input and never sizes the pane.

use gloo_utils::document;
use overpane_shared::geometry::Size;
use overpane_shared::pane::PaneId;
use overpane_shared::socket::Request;
use web_sys::HtmlElement;

use super::state::State;
use crate::model::terminal::metrics::{Placement, Rect};
use crate::model::terminal::scene::{Scene, Setting};
use crate::model::terminal::view::View;
use crate::render::TextLayer;
use crate::render::element::set_style;

/// The server counts only a watch at the fastest pace as someone looking at the pane.
const INTERVAL_MS: u16 = 200;

/// In CSS pixels. A larger screen is wrapped, and its end is shown.
const LARGEST: (f64, f64) = (640.0, 400.0);

pub struct Preview {
    pane: PaneId,
    body: HtmlElement,
    text: TextLayer,
    is_drawn: bool,
}

impl State {
    pub fn set_preview(&mut self, wanted: Option<(PaneId, &HtmlElement)>) {
        let new = wanted.map(|(pane, body)| Preview {
            pane,
            body: body.clone(),
            text: TextLayer::new(body),
            is_drawn: false,
        });
        if let Some(old) = std::mem::replace(&mut self.preview, new) {
            old.body.set_text_content(None);
            self.sync(old.pane);
        }
        if let Some((pane, _)) = wanted {
            self.panes.entry(pane).or_default();
            self.sync(pane);
        }
    }

    /// A pane has one watch, so the stage's own replaces this one.
    pub fn sync_preview(&mut self, id: PaneId) {
        let Some(pane) = self.panes.get_mut(&id) else { return };
        let previewed = self.preview.as_ref().is_some_and(|preview| preview.pane == id);
        let wanted = previewed && !pane.watched && !document().hidden();
        match (std::mem::replace(&mut pane.previewed, wanted), wanted) {
            (false, true) => self.send(Request::Watch { pane: id, interval_ms: INTERVAL_MS }),
            (true, false) if !pane.watched => self.send(Request::Unwatch { pane: id }),
            _ => {}
        }
    }

    /// For a change of theme or font. One that has had no frame yet stays empty.
    pub fn repaint_preview(&mut self) {
        if let Some(preview) = self.preview.as_mut().filter(|preview| preview.is_drawn) {
            let id = preview.pane;
            preview.text.clear_paint();
            self.draw_preview(id);
        }
    }

    /// Always the live screen, wherever the person has left the pane scrolled.
    pub fn draw_preview(&mut self, id: PaneId) -> Option<()> {
        let preview = self.preview.as_mut().filter(|preview| preview.pane == id)?;
        let (screen, display) = (self.panes.get(&id)?.view.buffer.screen(), &mut self.display);
        let (metrics, ratio, own) = (display.metrics, display.viewport.ratio, screen.head().size);
        let room = metrics.size_in(Rect::from_css([0.0, 0.0, LARGEST.0, LARGEST.1], ratio))?;
        let size = Size::nearest(room.cols().min(own.cols()).into(), room.rows().min(own.rows()).into());
        let (cols, rows) = (i32::from(size.cols()), i32::from(size.rows()));
        let grid = Rect::new(metrics.width, metrics.width, cols * metrics.width, rows * metrics.height);
        let outer = Rect::new(0, 0, grid.width + 2 * grid.x, grid.height + 2 * grid.y);
        let mut view = View::default();
        view.frame(screen.frame_since(None)).ok()?;
        view.window = Some(size);
        let placement = Placement { outer, grid, metrics };
        let setting = Setting { placement, theme: display.theme, running: false, focused: false, link: None };
        let scene = Scene::new(&view, &setting);
        let (width, height) = (f64::from(outer.width) / ratio, f64::from(outer.height) / ratio);
        set_style(&preview.body, &format!("width:{width}px;height:{height}px"));
        display.renderer.draw_as_text(&scene, &mut preview.text, ratio);
        preview.is_drawn = true;
        Some(())
    }
}
