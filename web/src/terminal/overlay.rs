//! The elements in a pane's box: its text, the hidden input, the scrollbar and a link's target.

use web_sys::{HtmlElement, HtmlTextAreaElement};

use crate::model::terminal::links::Link;
use crate::model::terminal::metrics::Placement;
use crate::model::terminal::view::View;
use crate::render::TextLayer;
use crate::render::element::{child, set_attributes, set_style};

pub struct Overlay {
    pub root: HtmlElement,
    pub text: TextLayer,
    /// Takes keys, and is kept at the cursor so that an input method opens its window there.
    pub input: HtmlTextAreaElement,
    pub track: HtmlElement,
    pub thumb: HtmlElement,
    pub to_bottom: HtmlElement,
    /// Holds the input and the text being composed.
    cursor: HtmlElement,
    preedit: HtmlElement,
    target: HtmlElement,
    /// The thumb's length and position as last set, each from 0 to 1.
    thumb_shown: (f64, f64),
}

impl Overlay {
    pub fn new(body: &HtmlElement) -> Self {
        let root: HtmlElement = child(body, "div", "terminal");
        let text = TextLayer::new(&root);
        let cursor: HtmlElement = child(&root, "div", "terminal-cursor");
        let input: HtmlTextAreaElement = child(&cursor, "textarea", "terminal-input");
        let off = ["autocapitalize", "autocomplete", "autocorrect", "wrap"].map(|name| (name, "off"));
        set_attributes(&input, &off);
        set_attributes(&input, &[("aria-label", "Terminal input"), ("spellcheck", "false")]);
        // Tab passes it by, or the next Tab would be typed into its program.
        set_attributes(&input, &[("tabindex", "-1"), ("aria-description", "Ctrl+Shift+F6 leaves it")]);
        let preedit = child(&cursor, "span", "terminal-preedit");
        let track: HtmlElement = child(&root, "div", "terminal-scrollbar");
        let thumb = child(&track, "div", "");
        let to_bottom: HtmlElement = child(&root, "button", "terminal-to-bottom");
        to_bottom.set_text_content(Some("↓ Back to the bottom"));
        to_bottom.set_title("Shift+End");
        let target = child(&root, "div", "terminal-link");
        track.set_hidden(true);
        to_bottom.set_hidden(true);
        Self { root, text, input, track, thumb, to_bottom, cursor, preedit, target, thumb_shown: (1.0, 1.0) }
    }

    pub fn shows_scrolled(&self) -> bool {
        self.thumb_shown.1 < 1.0
    }

    pub fn show_scroll(&mut self, view: &View) {
        let (length, position) = (view.height() / (view.height() + view.depth()), view.position());
        if std::mem::replace(&mut self.thumb_shown, (length, position)) == (length, position) {
            return;
        }
        self.track.set_hidden(view.depth() == 0.0);
        self.track.class_list().toggle_with_force("scrolled", view.is_scrolled()).ok();
        self.to_bottom.set_hidden(!view.is_scrolled());
        let (length, position) = (length * 100.0, position * 100.0);
        set_style(&self.thumb, &format!("height:{length}%;top:{position}%;translate:0 -{position}%"));
    }

    /// `font` is a value for the CSS property.
    pub fn follow_cursor(&self, view: &View, placement: Placement, ratio: f64, font: &str) {
        let (Placement { outer, grid, metrics }, slices) = (placement, view.slices());
        let shown = (0..).zip(&slices).find_map(|(row, slice)| Some((view.cursor_in(slice)?, row)));
        let (col, row) = shown.unwrap_or((0, slices.len() as i32));
        let left = grid.x - outer.x + (i32::from(col) * metrics.width).min(grid.width);
        let top = grid.y - outer.y + (row * metrics.height).min(grid.height - metrics.height);
        // A browser would scroll the page to an input that a magnifier has put out of sight.
        let (left, top) =
            (left.min(outer.width - metrics.width).max(0), top.min(outer.height - metrics.height).max(0));
        let [left, top, height] = [left, top, metrics.height].map(|pixels| f64::from(pixels) / ratio);
        set_style(&self.cursor, &format!("left:{left}px;top:{top}px;font:{font};line-height:{height}px"));
        set_style(&self.input, "");
    }

    /// Puts the input under the pointer, so that the browser's own menu offers Copy and Paste.
    pub fn offer_input_at(&self, x: f64, y: f64) {
        let corner = self.cursor.get_bounding_client_rect();
        let (left, top) = (x - corner.left() - 10.0, y - corner.top() - 10.0);
        set_style(
            &self.input,
            &format!("left:{left}px;top:{top}px;width:20px;height:20px;pointer-events:auto"),
        );
    }

    pub fn show_preedit(&self, text: &str) {
        self.preedit.set_text_content(Some(text));
    }

    /// `key` names the modifier that opens it.
    pub fn show_link(&self, link: Option<&Link>, key: &str) {
        let label = link.map(|link| match link.may_open() {
            true => format!("{key}+click to open {}", link.target),
            false => format!("Not a web or mail link: {}", link.target),
        });
        self.target.set_text_content(label.as_deref());
        self.root.class_list().toggle_with_force("on-link", link.is_some_and(Link::may_open)).ok();
    }
}
