//! Making and styling the elements that Yew does not own.

use gloo_utils::document;
use overpane_shared::palette::Rgb;
use wasm_bindgen::{JsCast, UnwrapThrowExt};
use web_sys::{HtmlElement, Node};

pub fn create<T: JsCast>(tag: &str, class: &str) -> T {
    let element = document().create_element(tag).unwrap_throw();
    if !class.is_empty() {
        element.set_class_name(class);
    }
    element.unchecked_into()
}

pub fn child<T: JsCast + AsRef<Node>>(parent: &Node, tag: &str, class: &str) -> T {
    let element: T = create(tag, class);
    parent.append_child(element.as_ref()).unwrap_throw();
    element
}

/// Through the CSSOM, since the content security policy forbids `style` attributes.
pub fn set_style(element: &HtmlElement, declarations: &str) {
    element.style().set_css_text(declarations);
}

pub fn set_attributes(element: &HtmlElement, attributes: &[(&str, &str)]) {
    for (name, value) in attributes {
        element.set_attribute(name, value).unwrap_throw();
    }
}

pub fn css_color(Rgb(red, green, blue): Rgb) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}
