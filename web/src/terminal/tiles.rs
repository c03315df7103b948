//! The wall's live pictures of panes. A tile takes no input, keeps no history and never sizes its pane.

use std::collections::BTreeMap;
use std::sync::Arc;

use gloo_timers::callback::Timeout;
use gloo_utils::document;
use overpane_shared::pane::PaneId;
use overpane_shared::row::Row;
use overpane_shared::screen::{Frame, Screen};
use overpane_shared::socket::Request;
use web_sys::HtmlElement;

use super::display::Display;
use super::state::State;
use crate::dom;
use crate::model::terminal::metrics::{Metrics, Placement, Rect};
use crate::model::terminal::scene::{Colors, Scene, Strip};
use crate::model::terminal::wrap::wrap_screen;
use crate::model::wall::excerpt::excerpt;
use crate::render::TextLayer;

/// Tiles are drawn together at this pace, which a cheap player can keep up. It is too slow for the server to
/// count as someone looking, so alerts still go out.
const INTERVAL_MS: u16 = 250;

/// How far the font grows beyond its box's own size, for a screen that leaves room.
const MOST_GROWTH: f64 = 2.0;

#[derive(Default)]
pub struct Tiles {
    all: BTreeMap<PaneId, Tile>,
    timer: Option<Timeout>,
}

struct Tile {
    body: HtmlElement,
    text: TextLayer,
    outer: Rect,
    /// The box's font size, in device pixels.
    least_font: f64,
    /// The cell that was measured for a screen of this many columns.
    metrics: Option<(u16, Metrics)>,
    watched: bool,
    screen: Option<Screen>,
    drawn: Option<Scene>,
    dirty: bool,
}

impl Tiles {
    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub fn has(&self, id: PaneId) -> bool {
        self.all.contains_key(&id)
    }

    pub fn watches_ended(&mut self) {
        self.all.values_mut().for_each(|tile| tile.watched = false);
    }

    /// Reads the page's layout. Returns whether any box has changed.
    pub fn measure(&mut self, ratio: f64) -> bool {
        let mut changed = false;
        for tile in self.all.values_mut() {
            let edges = tile.body.get_bounding_client_rect();
            let outer = Rect::from_css([edges.left(), edges.top(), edges.right(), edges.bottom()], ratio);
            let font = dom::font_size(&tile.body) * ratio;
            changed |= (tile.outer, tile.least_font) != (outer, font);
            (tile.outer, tile.least_font) = (outer, font);
        }
        changed
    }

    pub fn start_over(&mut self) {
        for tile in self.all.values_mut() {
            (tile.drawn, tile.metrics, tile.dirty) = (None, None, true);
            tile.text.clear_paint();
        }
    }

    pub fn draw(&mut self, display: &mut Display) {
        for tile in self.all.values_mut() {
            if std::mem::take(&mut tile.dirty)
                && let Some(scene) = tile.scene(display)
            {
                display.renderer.draw(&scene, tile.drawn.as_ref(), &mut tile.text, display.viewport.ratio);
                tile.drawn = Some(scene);
            }
        }
    }
}

impl Tile {
    fn scene(&mut self, display: &Display) -> Option<Scene> {
        let (screen, ratio) = (self.screen.as_ref()?, display.viewport.ratio);
        let (head, area) = (screen.head(), self.outer.inside_margins(ratio));
        if area.is_empty() {
            return None;
        }
        let cols = head.size.cols();
        let metrics = self.metrics.filter(|(made_for, _)| *made_for == cols).map(|(_, metrics)| metrics);
        let metrics = metrics.unwrap_or_else(|| {
            // Sizes at which a cell is a whole number of pixels wide keep the letters evenly spaced.
            let font = &display.renderer.font;
            let advance = f64::from(font.measure(100.0).width) / 100.0;
            let least = (self.least_font * advance).round().max(1.0);
            font.measure(f64::from(area.width / i32::from(cols)).clamp(least, least * MOST_GROWTH) / advance)
        });
        self.metrics = Some((cols, metrics));

        let cols = cols.min((area.width / metrics.width).max(2) as u16);
        let slices = wrap_screen(screen, cols);
        let is_blank = |row: &Arc<Row>| row.runs.iter().all(|run| run.text.trim().is_empty());
        let blank: Vec<bool> = slices.iter().map(|slice| slice.row.as_ref().is_none_or(is_blank)).collect();
        let strip = |at: usize| Strip {
            line: slices[at].start.line,
            row: slices[at].row.clone(),
            ..Strip::default()
        };
        let strips: Vec<Strip> =
            excerpt(&blank, (area.height / metrics.height) as usize).into_iter().map(strip).collect();
        let width = area.width.min(i32::from(cols) * metrics.width);
        let grid = Rect { width, height: strips.len() as i32 * metrics.height, ..area };
        Some(Scene {
            placement: Placement { outer: self.outer, grid, metrics },
            colors: Colors { theme: display.theme, set: head.colors.clone() },
            cols,
            overhang: 0,
            strips,
        })
    }
}

impl State {
    pub fn set_tile(&mut self, id: PaneId, body: Option<&HtmlElement>) {
        if let Some(old) = self.tiles.all.remove(&id) {
            old.body.set_text_content(None);
            if old.watched {
                self.send(Request::Unwatch { pane: id });
            }
        }
        self.tiles.all.extend(body.map(|body| {
            let tile = Tile {
                body: body.clone(),
                text: TextLayer::new(body),
                outer: Rect::default(),
                least_font: 0.0,
                metrics: None,
                watched: false,
                screen: None,
                drawn: None,
                dirty: false,
            };
            (id, tile)
        }));
        self.sync_tiles();
        self.relayout();
        self.repaint();
    }

    pub fn sync_tiles(&mut self) {
        let wanted = self.online && !document().hidden();
        let mut requests = Vec::new();
        for (&pane, tile) in self.tiles.all.iter_mut().filter(|(_, tile)| tile.watched != wanted) {
            tile.watched = wanted;
            requests.push(if wanted { watch(pane) } else { Request::Unwatch { pane } });
        }
        requests.into_iter().for_each(|request| self.send(request));
    }

    pub fn tile_frame(&mut self, id: PaneId, frame: Frame) {
        let Some(tile) = self.tiles.all.get_mut(&id) else { return };
        let (whole, is_first) = (frame.whole, tile.screen.is_none());
        match Screen::after(tile.screen.as_ref(), frame) {
            Ok(screen) => (tile.screen, tile.dirty) = (Some(screen), true),
            Err(_) if tile.watched && !whole && !is_first => return self.send(watch(id)),
            // It is left over from an earlier watch, and a whole frame is on its way.
            Err(_) => return,
        }
        if is_first {
            return self.request_draw();
        }
        self.tiles.timer.get_or_insert_with(|| {
            self.handle.after(INTERVAL_MS.into(), |state| {
                state.tiles.timer = None;
                state.request_draw();
            })
        });
    }
}

fn watch(pane: PaneId) -> Request {
    Request::Watch { pane, interval_ms: INTERVAL_MS }
}
