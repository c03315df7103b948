//! A scrolling list that holds only the rows in view.

use std::ops::Range;

use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::{HtmlElement, ResizeObserver};
use yew::prelude::*;

use crate::model::rows::{held, revealing};

#[derive(Properties, PartialEq)]
pub struct Props {
    pub class: Classes,
    pub label: AttrValue,
    pub count: usize,
    /// The height of every row, in CSS pixels. Style sheets get it as `--row`.
    pub height: u32,
    /// Draws a row as one element, with a key.
    pub row: Callback<usize, Html>,
    /// The characters in the longest row. Style sheets get it as `--columns`, and `count` as `--count`.
    #[prop_or_default]
    pub columns: usize,
    /// A row that is scrolled into view, at first and whenever this changes.
    #[prop_or_default]
    pub reveal: Option<usize>,
    /// It scrolls with the rows, and a style sheet lays it over them.
    #[prop_or_default]
    pub overlay: Option<Html>,
}

pub struct Rows {
    outer: NodeRef,
    inner: NodeRef,
    held: Range<usize>,
    revealed: Option<usize>,
    observer: Option<ResizeObserver>,
    on_resize: Closure<dyn Fn()>,
}

impl Rows {
    /// How far it is scrolled, and its height.
    fn viewport(&self) -> (u32, u32) {
        let measure = |outer: HtmlElement| (outer.scroll_top().max(0) as u32, outer.client_height() as u32);
        self.outer.cast().map(measure).unwrap_or_default()
    }

    /// Says whether other rows are needed.
    fn measure(&mut self, props: &Props) -> bool {
        let (top, view) = self.viewport();
        let held = held(props.count, props.height, top, view);
        std::mem::replace(&mut self.held, held) != self.held
    }

    /// Leaves room for the rows that are not in the page.
    fn make_room(&self, Props { count, height, columns, .. }: &Props) {
        if let Some(outer) = self.outer.cast::<HtmlElement>() {
            let _ = outer.style().set_property("--columns", &columns.to_string());
            let _ = outer.style().set_property("--count", &count.to_string());
        }
        self.set("--row", format!("{height}px"));
        self.set("height", format!("{}px", *count as u64 * u64::from(*height)));
        self.set("padding-top", format!("{}px", self.held.start as u64 * u64::from(*height)));
    }

    /// Through the CSSOM, since the content security policy forbids `style` attributes.
    fn set(&self, name: &str, value: String) {
        if let Some(inner) = self.inner.cast::<HtmlElement>() {
            let _ = inner.style().set_property(name, &value);
        }
    }
}

impl Component for Rows {
    type Message = ();
    type Properties = Props;

    fn create(context: &Context<Self>) -> Self {
        let link = context.link().clone();
        Self {
            outer: NodeRef::default(),
            inner: NodeRef::default(),
            held: 0..0,
            revealed: None,
            observer: None,
            on_resize: Closure::new(move || link.send_message(())),
        }
    }

    fn update(&mut self, context: &Context<Self>, (): ()) -> bool {
        self.measure(context.props()) || self.revealed != context.props().reveal
    }

    fn changed(&mut self, context: &Context<Self>, _: &Props) -> bool {
        self.measure(context.props());
        true
    }

    fn view(&self, context: &Context<Self>) -> Html {
        let Props { class, label, row, overlay, .. } = context.props();
        // Now and not only once rendered, since the browser may paint in between.
        self.make_room(context.props());
        html! {
            <div ref={&self.outer} class={classes!("long-list", class.clone())} role="group" aria-label={label}
                tabindex="0" onscroll={context.link().callback(drop)}>
                <div ref={&self.inner}>{for self.held.clone().map(|index| row.emit(index))}</div>
                if let Some(overlay) = overlay { {overlay.clone()} }
            </div>
        }
    }

    fn rendered(&mut self, context: &Context<Self>, first: bool) {
        let Props { height, reveal, .. } = *context.props();
        self.make_room(context.props());
        let Some(outer) = self.outer.cast::<HtmlElement>() else { return };
        if first {
            self.observer = ResizeObserver::new(self.on_resize.as_ref().unchecked_ref()).ok();
            self.observer.iter().for_each(|observer| observer.observe(&outer));
        }
        // A list that has no height yet is rendered again once it has.
        let (top, view) = self.viewport();
        let is_new = view > 0 && std::mem::replace(&mut self.revealed, reveal) != reveal;
        if let Some(index) = reveal.filter(|_| is_new) {
            outer.set_scroll_top(revealing(index, height, top, view) as i32);
        }
        if first || is_new {
            context.link().send_message(());
        }
    }

    fn destroy(&mut self, _: &Context<Self>) {
        self.observer.iter().for_each(ResizeObserver::disconnect);
    }
}
