//! A pane's rows as DOM text: unseen, for screen readers, or painted, as the renderer when WebGL is away.

use std::collections::HashMap;

use overpane_shared::palette::{Rgb, Slot};
use web_sys::{HtmlElement, Node};

use super::element::{child, create, css_color, set_attributes, set_style};
use super::font::Font;
use crate::model::terminal::metrics::Metrics;
use crate::model::terminal::paint::{Face, Form, Mark, paint};
use crate::model::terminal::raster::Figure;
use crate::model::terminal::scene::{Scene, Strip};

/// Figures as images, to mask their colour with.
pub type Masks = HashMap<(Figure, Metrics), String>;

pub struct TextLayer {
    element: HtmlElement,
    rows: HtmlElement,
    /// The scene that shows, whether it is painted, and an element for each of its strips.
    shown: Option<(Scene, bool, Vec<HtmlElement>)>,
}

/// What painting needs besides the scene.
pub struct Paints<'a> {
    pub font: &'a mut Font,
    pub masks: &'a mut Masks,
    pub ratio: f64,
}

impl TextLayer {
    pub fn new(parent: &Node) -> Self {
        let element: HtmlElement = child(parent, "div", "terminal-text");
        let rows = child(&child::<Node>(&element, "div", ""), "div", "rows");
        set_attributes(&rows, &[("role", "log"), ("aria-label", "Terminal screen")]);
        Self { element, rows, shown: None }
    }

    pub fn clear(&mut self) {
        if self.shown.take().is_some() {
            self.rows.set_text_content(None);
            self.element.set_class_name("terminal-text");
            set_style(&self.element, "");
        }
    }

    /// Makes the next `show` of a painted layer start afresh.
    pub fn clear_paint(&mut self) {
        if matches!(self.shown, Some((_, true, _))) {
            self.clear();
        }
    }

    /// Rows that stay the same keep their elements, so a screen reader hears only what is new.
    pub fn show(&mut self, scene: &Scene, mut paints: Option<Paints>) {
        let painted = paints.is_some();
        let reusable = |(old, was_painted, _): &(Scene, bool, _)| {
            *was_painted == painted && (!painted || old.is_styled_like(scene))
        };
        if !self.shown.as_ref().is_some_and(reusable) {
            self.clear();
            if let Some(paints) = &paints {
                self.frame(scene, paints.ratio);
            }
        }
        let same = |old: &Strip, new: &Strip| if painted { old == new } else { old.row == new.row };
        let mut kept = vec![None; scene.strips.len()];
        let old = self.shown.take().into_iter().flat_map(|(old, _, rows)| old.strips.into_iter().zip(rows));
        for (strip, row) in old {
            match scene.strips.iter().position(|new| new.line == strip.line && same(&strip, new)) {
                Some(index) => kept[index] = Some(row),
                None => row.remove(),
            }
        }
        let mut next = self.rows.first_child();
        let mut place = |(strip, kept): (&Strip, Option<HtmlElement>)| {
            if let Some(row) = kept {
                next = row.next_sibling();
                return row;
            }
            let row: HtmlElement = create("div", "");
            match &mut paints {
                Some(paints) => paint_row(&row, scene, strip, paints),
                None => row.set_text_content(strip.row.as_ref().map(|row| row.shown_text()).as_deref()),
            }
            self.rows.insert_before(&row, next.as_ref()).ok();
            row
        };
        let rows = scene.strips.iter().zip(kept).map(&mut place).collect();
        if painted {
            let (grid, outer) = (scene.placement.grid, scene.placement.outer);
            let top = (grid.y - outer.y).min(0) - scene.overhang;
            set_style(&self.rows, &format!("margin:{top}px 0 0 {}px", grid.x - outer.x));
        }
        self.shown = Some((scene.clone(), painted, rows));
    }

    /// The layer is laid out in device pixels and zoomed out, so that its cells are whole pixels too.
    fn frame(&self, scene: &Scene, ratio: f64) {
        let (grid, outer) = (scene.placement.grid, scene.placement.outer);
        let (above, below) = ((grid.y - outer.y).max(0), (outer.bottom() - grid.bottom()).max(0));
        let background = css_color(scene.colors.get(Slot::Background));
        let size = format!("width:{}px;height:{}px;padding:{above}px 0 {below}px", outer.width, outer.height);
        self.element.set_class_name("terminal-text painted");
        set_style(&self.element, &format!("{size};background:{background};zoom:{}", 1.0 / ratio));
    }
}

/// Glyphs that one span can hold.
struct Word {
    x: i32,
    text: String,
    cells: i32,
    look: Look,
    color: Rgb,
}

#[derive(Clone, Copy, PartialEq)]
enum Look {
    Ascii(Face),
    Figure(Figure),
    /// Its font and its advance are unknown, so it is placed by itself.
    Single(Form),
}

fn paint_row(row: &HtmlElement, scene: &Scene, strip: &Strip, paints: &mut Paints) {
    let metrics = scene.placement.metrics;
    set_style(row, &format!("height:{}px", metrics.height));
    let mut words: Vec<Word> = Vec::new();
    paint(scene, strip, |mark, color| {
        let (x, text, look) = match mark {
            Mark::Fill(area) => {
                // Backgrounds come before any glyph, and lines after.
                let fill = child(row, "i", if words.is_empty() { "" } else { "over" });
                let (place, color) = (format!("left:{}px;top:{}px", area.x, area.y), css_color(color));
                return set_style(
                    &fill,
                    &format!("{place};width:{}px;height:{}px;background:{color}", area.width, area.height),
                );
            }
            Mark::Figure { x, figure: figure @ Figure::Char(text) } => (x, text.into(), Look::Figure(figure)),
            Mark::Figure { x, figure } => (x, String::new(), Look::Figure(figure)),
            Mark::Glyph { x, text, form } if text.len() == 1 => (x, text.into(), Look::Ascii(form.face)),
            Mark::Glyph { x, text, form } => (x, text.into(), Look::Single(form)),
        };
        let joins = |word: &&mut Word| match look {
            Look::Ascii(_) => true,
            Look::Figure(_) => word.x + word.cells * metrics.width == x,
            Look::Single(_) => false,
        };
        match words.last_mut().filter(|word| word.look == look && word.color == color).filter(joins) {
            Some(word) => {
                let blanks = (x - word.x) / metrics.width - word.cells;
                word.text.extend((0..blanks).map(|_| ' ').chain(text.chars()));
                word.cells += blanks + 1;
            }
            None => {
                let cells = if matches!(look, Look::Single(Form { wide: true, .. })) { 2 } else { 1 };
                words.push(Word { x, text, cells, look, color });
            }
        }
    });

    let mut end = 0;
    for word in words {
        let style = format!("width:{}px;{}", word.cells * metrics.width, word_style(&word, metrics, paints));
        if word.text.is_empty() {
            set_style(&child(row, "i", "over"), &format!("left:{}px;height:100%;{style}", word.x));
            continue;
        }
        if word.x > end {
            let gap: HtmlElement = child(row, "span", "");
            gap.set_text_content(Some(&" ".repeat(((word.x - end) / metrics.width) as usize)));
            set_style(&gap, &format!("width:{}px", word.x - end));
        }
        let span: HtmlElement = child(row, "span", "");
        span.set_text_content(Some(&word.text));
        set_style(&span, &style);
        end = word.x + word.cells * metrics.width;
    }
}

fn word_style(word: &Word, metrics: Metrics, paints: &mut Paints) -> String {
    let color = css_color(word.color);
    let form = match word.look {
        Look::Ascii(face) => Form { face, ..Form::default() },
        Look::Single(form) => form,
        Look::Figure(figure) => {
            let image = || paints.font.data_url(&figure.draw(metrics)).unwrap_or_default();
            let mask = paints.masks.entry((figure, metrics)).or_insert_with(image);
            let Metrics { width, height, .. } = metrics;
            return format!("color:transparent;background:{color};mask:url({mask}) 0 0/{width}px {height}px");
        }
    };
    let setting = paints.font.set(&word.text, form, metrics);
    let [advance, ascent, descent] = paints.font.proportions(setting.size);
    // A line box puts the baseline half the difference of these below its middle.
    let line_height = (2.0 * setting.baseline - (ascent - descent)).max(0.0);
    let spacing = if word.text.is_ascii() { f64::from(metrics.width) - advance } else { 0.0 };
    let font = paints.font.css(form, setting.size);
    let emoji = if form.wide { "normal" } else { "text" };
    format!(
        "color:{color};font:{font};font-variant-emoji:{emoji};\
         line-height:{line_height}px;letter-spacing:{spacing}px;text-indent:{}px",
        setting.x
    )
}
