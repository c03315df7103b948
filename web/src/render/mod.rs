//! Draws scenes: on the page's one WebGL2 context while it has one, and as DOM text otherwise.

mod atlas;
pub mod element;
mod font;
mod gl;
mod text;
mod webgl;

use std::fmt::Write;
use std::rc::Rc;

use js_sys::Date;
use overpane_shared::palette::Rgb;
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::HtmlCanvasElement;

pub use self::font::Font;
use self::gl::Context;
pub use self::gl::Viewport;
pub use self::text::TextLayer;
use self::text::{Masks, Paints};
use self::webgl::Gpu;
use crate::model::terminal::recovery::{Effect, Event, Recovery, Sign};
use crate::model::terminal::scene::Scene;

/// Holds a canvas's number, so that a late event from an old one is known for what it is.
const NUMBER: &str = "data-context";

#[derive(Default)]
struct Counters {
    draws: usize,
    rows: usize,
    glyphs: usize,
    atlas_resets: usize,
}

/// What came of a step of recovery.
pub enum Outcome {
    /// There is a new context, with nothing on it.
    Rebuilt,
    /// There is no context. A [`Event::Tick`] is due after this many milliseconds.
    Waiting(f64),
}

pub struct Renderer {
    pub font: Font,
    gpu: Option<Gpu>,
    /// The number of the latest context.
    context: u32,
    recovery: Recovery,
    /// One listener serves every canvas, and stays on those that were dropped.
    on_context_event: Closure<dyn Fn(web_sys::Event)>,
    /// The last context was dropped for looking blank, and this one's pixels have yet to be read.
    was_blank: bool,
    /// The browser falsifies pixels that are read back, so they tell nothing.
    pixels_lie: bool,
    masks: Masks,
    counters: Counters,
}

impl Renderer {
    /// It has no context until the first [`Event::Tick`]. `report` gets the browser's word of a loss.
    pub fn new(report: Rc<dyn Fn(Event)>) -> Self {
        let on_context_event = Closure::new(move |event: web_sys::Event| {
            let Some(canvas) = event.target().map(JsCast::unchecked_into::<HtmlCanvasElement>) else {
                return;
            };
            let context = canvas.get_attribute(NUMBER).and_then(|number| number.parse().ok()).unwrap_or(0);
            let sign =
                if event.type_() == "webglcontextlost" { Sign::LostEvent } else { Sign::RestoredEvent };
            report(Event::Lost { context, sign });
            if sign == Sign::RestoredEvent {
                gl::release(&canvas);
            }
        });
        Self {
            font: Font::new(""),
            gpu: None,
            context: 0,
            recovery: Recovery::default(),
            on_context_event,
            was_blank: false,
            pixels_lie: false,
            masks: Masks::new(),
            counters: Counters::default(),
        }
    }

    pub fn has_gpu(&self) -> bool {
        self.gpu.is_some()
    }

    pub fn name(&self) -> &'static str {
        if self.has_gpu() { "webgl" } else { "dom" }
    }

    pub fn step(&mut self, event: Event, now: f64) -> Option<Outcome> {
        match self.recovery.step(event, now)? {
            Effect::Wait(delay) => {
                self.gpu = None;
                Some(Outcome::Waiting(delay))
            }
            Effect::Create(number) => match self.create(number) {
                Ok(gpu) => {
                    (self.gpu, self.context) = (Some(gpu), number);
                    self.recovery.step(Event::Created, now);
                    Some(Outcome::Rebuilt)
                }
                Err(why) => self.step(Event::CreationFailed(why), now),
            },
        }
    }

    fn create(&self, number: u32) -> Result<Gpu, String> {
        let canvas: HtmlCanvasElement = element::create("canvas", "terminals");
        element::set_attributes(&canvas, &[(NUMBER, &number.to_string()), ("aria-hidden", "true")]);
        for name in ["webglcontextlost", "webglcontextrestored"] {
            canvas
                .add_event_listener_with_callback(name, self.on_context_event.as_ref().unchecked_ref())
                .ok();
        }
        Context::new(canvas).map(Gpu::new)
    }

    /// A loss that no event has told of. Reading pixels waits for the GPU, so it is for now and then.
    pub fn probe(&mut self, read_pixels: bool) -> Option<Event> {
        let context = &self.gpu.as_ref()?.context;
        let blank = read_pixels && !self.pixels_lie && context.is_blank();
        if context.is_lost() {
            return Some(Event::Lost { context: self.context, sign: Sign::Probe });
        }
        if read_pixels {
            self.pixels_lie |= blank && self.was_blank;
            self.was_blank = blank && !self.pixels_lie;
        }
        (blank && !self.pixels_lie).then_some(Event::Lost { context: self.context, sign: Sign::Blank })
    }

    /// Whether a probe of the fresh context should confirm that its pixels can be believed.
    pub fn doubts_pixels(&self) -> bool {
        self.was_blank
    }

    /// Starts over with a canvas of one colour, or with none if no pane shows.
    pub fn reset(&mut self, viewport: Viewport, color: Option<Rgb>) {
        if let Some(gpu) = &mut self.gpu {
            gpu.context.reset(viewport, color);
        }
    }

    pub fn forget_glyphs(&mut self) {
        self.masks.clear();
        if let Some(gpu) = &mut self.gpu {
            gpu.forget_glyphs();
        }
    }

    /// `old` is what this renderer drew last in that place.
    pub fn draw(&mut self, scene: &Scene, old: Option<&Scene>, text: &mut TextLayer, ratio: f64) {
        match &mut self.gpu {
            Some(gpu) => gpu.draw(scene, old, &mut self.font, &mut self.counters),
            None => self.draw_as_text(scene, text, ratio),
        }
    }

    pub fn draw_as_text(&mut self, scene: &Scene, text: &mut TextLayer, ratio: f64) {
        text.show(scene, Some(Paints { font: &mut self.font, masks: &mut self.masks, ratio }));
    }

    pub fn diagnostics(&self, now: f64) -> String {
        let Recovery { losses, recoveries, refreshes, failures, log, .. } = &self.recovery;
        let Counters { draws, rows, glyphs, atlas_resets } = &self.counters;
        let gpu = self.gpu.as_ref().and_then(|gpu| gpu.context.gpu_name()).unwrap_or_else(|| "none".into());
        let mut text = format!(
            "Renderer: {}\nGPU: {gpu}\nLosses: {losses}\nRecoveries: {recoveries}\n\
             Rebuilds after an absence: {refreshes}\nFailed creations: {failures}\nDraw calls: {draws}\n\
             Rows drawn: {rows}\nGlyphs rasterised: {glyphs}\nAtlas resets: {atlas_resets}\n",
            self.name()
        );
        for (at, what) in log {
            let time = Date::new(&(Date::now() - (now - at)).into()).to_iso_string();
            writeln!(text, "{} {what}", String::from(time)).ok();
        }
        text
    }
}
