//! Keeps the renderer in step with the browser: its context, the font, the theme and the pixel ratio.

use std::rc::Rc;

use gloo_events::EventListener;
use gloo_timers::callback::Timeout;
use gloo_utils::{document, document_element, window};
use overpane_shared::api::Appearance;
use overpane_shared::palette::Palette;
use wasm_bindgen_futures::spawn_local;

use super::drawing::Schedule;
use super::state::{Handle, State};
use crate::dom::steady_now;
use crate::model::terminal::metrics::Metrics;
use crate::model::terminal::recovery::Event;
use crate::render::{Font, Outcome, Renderer, Viewport};

/// After this long, panes take their size from the fallback font.
const FONT_PATIENCE_MS: u32 = 3000;

/// How often a visible page checks its own pixels, for a display that nobody touches.
const PATROL_MS: u32 = 15_000;

pub struct Display {
    pub renderer: Renderer,
    pub schedule: Schedule,
    pub viewport: Viewport,
    pub metrics: Metrics,
    pub theme: Palette,
    /// Until then, `metrics` are a fallback font's and no size is taken from them.
    pub font_is_ready: bool,
    retry: Option<Timeout>,
    patrol: Option<Timeout>,
    ratio_watch: Option<EventListener>,
}

impl Display {
    pub fn new(handle: &Handle) -> Self {
        let handle = handle.clone();
        let renderer = Renderer::new(Rc::new(move |event| handle.with(|state| state.recover(event))));
        let viewport = read_viewport();
        Self {
            metrics: renderer.font.measure(f64::from(Appearance::default().font_size) * viewport.ratio),
            renderer,
            schedule: Schedule::default(),
            viewport,
            theme: Palette::dark(),
            font_is_ready: false,
            retry: None,
            patrol: None,
            ratio_watch: None,
        }
    }
}

fn read_viewport() -> Viewport {
    let (ratio, page) = (window().device_pixel_ratio(), document_element());
    let device = |css: i32| ((f64::from(css) * ratio).ceil() as i32).max(1);
    Viewport { width: device(page.client_width()), height: device(page.client_height()), ratio }
}

impl State {
    pub fn start_display(&mut self) {
        // In a later task, so that the socket connects while the context is made.
        self.retry_after(0.0);
        self.handle.after(FONT_PATIENCE_MS, Self::give_up_on_font).forget();
        self.load_fonts();
        self.watch_ratio();
        self.patrol();
    }

    pub fn set_appearance(&mut self, appearance: &Appearance, dark: bool) {
        let old = std::mem::replace(&mut self.appearance, appearance.clone());
        self.input.keyboard.option_is_alt = appearance.option_is_alt;
        let theme = if dark { Palette::dark() } else { Palette::light() };
        if std::mem::replace(&mut self.display.theme, theme) != theme {
            self.repaint();
        }
        if old.font != appearance.font {
            self.renew_font();
        } else if old.font_size != appearance.font_size {
            self.font_changed();
        }
        self.sync_all();
    }

    fn renew_font(&mut self) {
        self.display.renderer.font = Font::new(&self.appearance.font);
        self.load_fonts();
        self.font_changed();
    }

    /// Each face that arrives, however late, replaces what was drawn in its stead.
    pub fn load_fonts(&mut self) {
        for load in self.display.renderer.font.load_wanted() {
            let handle = self.handle.clone();
            spawn_local(async move {
                load.await.ok();
                handle.with(|state| {
                    state.display.font_is_ready |= !state.display.renderer.font.is_loading();
                    state.font_changed();
                    state.sync_all();
                });
            });
        }
    }

    fn give_up_on_font(&mut self) {
        self.display.font_is_ready = true;
        self.sync_all();
    }

    fn font_changed(&mut self) {
        let sizes = Appearance::FONT_SIZES;
        let size = self.appearance.font_size.clamp(*sizes.start(), *sizes.end());
        let display = &mut self.display;
        display.metrics = display.renderer.font.measure(f64::from(size) * display.viewport.ratio);
        display.renderer.forget_glyphs();
        self.repaint();
    }

    /// A window that moves to another display gets no resize event.
    fn watch_ratio(&mut self) {
        let query = window().match_media(&format!("(resolution: {}dppx)", self.display.viewport.ratio));
        let changed = |state: &mut Self, _: &web_sys::Event| state.relayout();
        self.display.ratio_watch =
            query.ok().flatten().map(|query| self.handle.listen(&query, "change", changed));
    }

    /// Reads the viewport and every pane's box.
    pub fn measure(&mut self) {
        let viewport = read_viewport();
        let old = std::mem::replace(&mut self.display.viewport, viewport);
        let mut moved = self.tiles.measure(viewport.ratio) || old != viewport;
        moved |= self.replay.as_mut().is_some_and(|replay| replay.measure(viewport.ratio));
        // Or the panes that it hides would be left a few columns wide.
        let is_settled = !crate::dom::is_about_to_narrow();
        for mount in self.panes.values_mut().filter_map(|pane| pane.mount.as_mut()).filter(|_| is_settled) {
            moved |= mount.measure(viewport.ratio);
        }
        if old.ratio != viewport.ratio {
            self.watch_ratio();
            self.font_changed();
        }
        if moved {
            self.repaint();
            self.sync_all();
        }
    }

    pub fn recover(&mut self, event: Event) {
        let had_gpu = self.display.renderer.has_gpu();
        match self.display.renderer.step(event, steady_now()) {
            None => {}
            Some(Outcome::Waiting(delay)) => {
                self.retry_after(delay);
                if had_gpu {
                    self.repaint();
                }
                self.request_draw();
            }
            Some(Outcome::Rebuilt) => {
                self.display.retry = None;
                // Whatever took the context may have taken the 2D canvas too.
                self.display.renderer.font.renew_canvas();
                // In the task in which the old picture left the page, so that nothing flashes.
                self.repaint();
                self.draw();
                if self.display.renderer.doubts_pixels() {
                    self.probe(true);
                }
            }
        }
    }

    fn retry_after(&mut self, delay: f64) {
        self.display.retry = Some(self.handle.after(delay.ceil() as u32, |state| state.recover(Event::Tick)));
    }

    pub fn probe(&mut self, read_pixels: bool) {
        if let Some(loss) = self.display.renderer.probe(read_pixels) {
            self.recover(loss);
        }
    }

    /// For when the page is looked at again. Timers may have been held up meanwhile.
    pub fn check_context(&mut self) {
        if document().hidden() {
            return;
        }
        if self.display.renderer.has_gpu() { self.probe(true) } else { self.recover(Event::Tick) }
    }

    fn patrol(&mut self) {
        self.display.patrol = Some(self.handle.after(PATROL_MS, |state| {
            state.check_context();
            state.patrol();
        }));
    }
}
