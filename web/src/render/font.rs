//! Measures the terminal's font and rasterises its glyphs, on a 2D canvas.

use gloo_utils::{body, document};
use js_sys::{Object, Reflect};
use wasm_bindgen::{Clamped, JsCast};
use wasm_bindgen_futures::JsFuture;
use web_sys::{CanvasRenderingContext2d, HtmlCanvasElement, ImageData};

use super::element::child;
use crate::model::terminal::metrics::{Metrics, Rect};
use crate::model::terminal::paint::{Face, Form};
use crate::model::terminal::raster::Bitmap;

/// The bundled font, as the style sheet names it.
const BUNDLED: &str = "'overpane mono', monospace";

/// Put first for wide cells: text fonts have small black-and-white forms of many emoji.
const EMOJI: &str = "'Apple Color Emoji', 'Segoe UI Emoji', 'Noto Color Emoji'";

/// How much broader than its cell a glyph may be before it is moved or shrunk.
const TOLERANCE: f64 = 1.15;

/// Drawn at this fraction of the size, a pile of combining marks is cut off instead of shrinking further.
const SMALLEST: f64 = 0.7;

pub struct Font {
    canvas: HtmlCanvasElement,
    context: Option<CanvasRenderingContext2d>,
    family: String,
    /// Whether each face has been asked for, by [`Face::index`].
    asked: [bool; 4],
    wanted: Vec<Face>,
}

/// Where a glyph goes, from its cell's corner, and at what size.
pub struct Setting {
    pub size: f64,
    pub x: f64,
    pub baseline: f64,
}

impl Font {
    /// `installed` is a family's name, or empty for the bundled font.
    pub fn new(installed: &str) -> Self {
        let (canvas, context) = new_canvas();
        let name: String =
            installed.trim().chars().filter(|c| !c.is_control() && !"\"\\".contains(*c)).collect();
        let family = if name.is_empty() { BUNDLED.to_owned() } else { format!("\"{name}\", {BUNDLED}") };
        let mut font = Self { canvas, context, family, asked: [false; 4], wanted: Vec::new() };
        font.want(Face::default());
        font
    }

    pub fn renew_canvas(&mut self) {
        self.canvas.remove();
        (self.canvas, self.context) = new_canvas();
    }

    /// Whether the regular face, which cells are measured by, has yet to arrive.
    pub fn is_loading(&self) -> bool {
        document().fonts().check(&self.css(Form::default(), 16.0)) == Ok(false)
    }

    /// No browser tells, but a font that is missing measures as each of its stand-ins does.
    pub fn is_installed(&self) -> bool {
        let Some((context, name)) = self.context.as_ref().zip(self.family.strip_suffix(BUNDLED)) else {
            return true;
        };
        let width = |family: &str| {
            context.set_font(&format!("100px {family}"));
            context.measure_text("il WM 01").map_or(0.0, |text| text.width())
        };
        name.is_empty()
            || ["serif", "monospace"].iter().any(|other| width(&format!("{name}{other}")) != width(other))
    }

    /// A value for the CSS property `font`.
    pub fn css(&self, form: Form, size: f64) -> String {
        let italic = if form.face.italic { "italic " } else { "" };
        let bold = if form.face.bold { "bold " } else { "" };
        let (emoji, comma) = if form.wide { (EMOJI, ", ") } else { ("", "") };
        format!("{italic}{bold}{size}px {emoji}{comma}{}", self.family)
    }

    /// Faces are downloaded only once something is written in them.
    pub fn want(&mut self, face: Face) {
        if !std::mem::replace(&mut self.asked[face.index()], true) {
            self.wanted.push(face);
        }
    }

    /// Starts to load the faces that are newly wanted. Each future ends when its face has come or failed.
    pub fn load_wanted(&mut self) -> Vec<JsFuture> {
        let load = |face| {
            document().fonts().load(&self.css(Form { face, ..Form::default() }, 16.0)).unchecked_into()
        };
        let loads =
            self.wanted.iter().copied().map(load).map(|promise: js_sys::Promise| promise.into()).collect();
        self.wanted.clear();
        loads
    }

    /// The font at a size in device pixels.
    pub fn measure(&self, size: f64) -> Metrics {
        // Resets the context, which might hold on to a fallback font.
        self.canvas.set_width(1);
        let [advance, ascent, descent] = self.proportions(size);
        Metrics::new(size, advance, ascent, descent)
    }

    /// A letter's advance, and the font's ascent and descent.
    pub fn proportions(&self, size: f64) -> [f64; 3] {
        let measured = self.context.as_ref().and_then(|context| {
            context.set_font(&self.css(Form::default(), size));
            let text = context.measure_text("0").ok()?;
            Some([text.width(), text.font_bounding_box_ascent(), text.font_bounding_box_descent()])
        });
        let usable = measured.filter(|lengths| lengths[0] > 0.0 && lengths[1] > 0.0);
        usable.unwrap_or([0.6 * size, 0.93 * size, 0.24 * size])
    }

    /// Fits a glyph to its cells, whichever font it comes from.
    pub fn set(&mut self, text: &str, form: Form, metrics: Metrics) -> Setting {
        self.want(form.face);
        let (size, baseline) = (metrics.font_size(), f64::from(metrics.baseline));
        let measured = self.context.as_ref().filter(|_| !text.is_ascii()).and_then(|context| {
            context.set_font(&self.css(form, size));
            context.measure_text(&presented(text, form)).ok()
        });
        let Some(glyph) = measured else { return Setting { size, x: 0.0, baseline } };
        let (cell, height) = (f64::from(metrics.width), f64::from(metrics.height));
        let own = if form.wide { 2.0 * cell } else { cell };
        let room = if form.roomy { 2.0 * cell } else { own };
        let (ascent, descent) = (glyph.actual_bounding_box_ascent(), glyph.actual_bounding_box_descent());
        let across = if glyph.width() > own * TOLERANCE || form.wide { room / glyph.width() } else { 1.0 };
        let scale = across.min((height / (ascent + descent)).max(SMALLEST)).min(1.0);
        Setting {
            size: size * scale,
            x: ((own - glyph.width() * scale) / 2.0).max(0.0).floor(),
            baseline: baseline.max(ascent * scale).min(height - descent * scale).round(),
        }
    }

    /// In white, unless the glyph has colours of its own. It may lean one cell over each side.
    pub fn rasterize(&mut self, text: &str, form: Form, metrics: Metrics) -> Option<Bitmap> {
        let area = Rect::new(-metrics.width, 0, 4 * metrics.width, metrics.height);
        let setting = self.set(text, form, metrics);
        let context = self.blank(area)?;
        context.set_font(&self.css(form, setting.size));
        context.set_fill_style_str(if form.dark { "#000" } else { "#fff" });
        context.fill_text(&presented(text, form), setting.x - f64::from(area.x), setting.baseline).ok()?;
        let image = context.get_image_data(0.0, 0.0, area.width.into(), area.height.into()).ok()?;
        let mut bitmap = Bitmap { area, pixels: image.data().0 };
        if form.dark {
            bitmap.whiten();
        }
        bitmap.strengthen();
        Some(bitmap)
    }

    pub fn data_url(&self, bitmap: &Bitmap) -> Option<String> {
        let image =
            ImageData::new_with_u8_clamped_array(Clamped(&bitmap.pixels), bitmap.area.width as u32).ok()?;
        self.blank(bitmap.area)?.put_image_data(&image, 0.0, 0.0).ok()?;
        self.canvas.to_data_url().ok()
    }

    fn blank(&self, area: Rect) -> Option<&CanvasRenderingContext2d> {
        let (context, size) = (self.context.as_ref()?, (area.width as u32, area.height as u32));
        if (self.canvas.width(), self.canvas.height()) != size {
            self.canvas.set_width(size.0);
            self.canvas.set_height(size.1);
        }
        context.clear_rect(0.0, 0.0, area.width.into(), area.height.into());
        Some(context)
    }
}

/// A symbol in one column is text, in the program's colour, even if it has an emoji form too.
fn presented(text: &str, form: Form) -> String {
    let is_symbol = !form.wide && matches!(text.parse(), Ok('\u{2190}'..='\u{2bff}'));
    if is_symbol { format!("{text}\u{fe0e}") } else { text.to_owned() }
}

fn new_canvas() -> (HtmlCanvasElement, Option<CanvasRenderingContext2d>) {
    // WebKit finds installed fonts only for a canvas that is in the document.
    let canvas: HtmlCanvasElement = child(&body(), "canvas", "terminal-glyphs");
    let options = Object::new();
    Reflect::set(&options, &"willReadFrequently".into(), &true.into()).ok();
    let context = canvas.get_context_with_context_options("2d", &options).ok().flatten();
    (canvas, context.map(JsCast::unchecked_into))
}

impl Drop for Font {
    fn drop(&mut self) {
        self.canvas.remove();
    }
}
