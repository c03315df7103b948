//! Keeps a conversation at its end while it grows, unless the person has gone elsewhere in it.

use std::cell::Cell;
use std::rc::Rc;

use gloo_events::EventListener;
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::{Element, ResizeObserver};
use yew::prelude::*;

/// In CSS pixels: so near counts as the end.
const NEAR: i32 = 24;

pub struct Scrolling {
    place: Rc<Place>,
    content: NodeRef,
    /// What the next render must be followed by.
    next: Option<Move>,
    watchers: Option<Watchers>,
}

enum Move {
    ToTheEnd,
    ToTheSought,
    /// To this many pixels above the end.
    Above(i32),
    /// To this many below the start.
    Below(i32),
}

struct Place {
    frame: NodeRef,
    is_at_the_end: Cell<bool>,
    /// Where it was last seen or put. Only a move up from there is the person's.
    top: Cell<i32>,
    /// The frame's size then. A change of it moves the content too.
    size: Cell<(i32, i32)>,
    moved: Callback<()>,
}

struct Watchers {
    sizes: ResizeObserver,
    _on_resize: Closure<dyn Fn()>,
    _listeners: [EventListener; 2],
}

impl Drop for Watchers {
    fn drop(&mut self) {
        self.sizes.disconnect();
    }
}

impl Scrolling {
    /// `moved` is called when the person leaves the end or comes back to it.
    pub fn new(moved: Callback<()>) -> Self {
        let place = Place {
            frame: NodeRef::default(),
            is_at_the_end: Cell::new(true),
            top: Cell::new(0),
            size: Cell::default(),
            moved,
        };
        Self { place: Rc::new(place), content: NodeRef::default(), next: None, watchers: None }
    }

    /// For the element that scrolls.
    pub fn frame(&self) -> &NodeRef {
        &self.place.frame
    }

    /// For the one element in it.
    pub fn content(&self) -> &NodeRef {
        &self.content
    }

    pub fn is_at_the_end(&self) -> bool {
        self.place.is_at_the_end.get()
    }

    pub fn go_to_the_end(&mut self) {
        self.place.is_at_the_end.set(true);
        self.next = Some(Move::ToTheEnd);
    }

    pub fn go_to_the_sought(&mut self) {
        self.stay();
        self.next = Some(Move::ToTheSought);
    }

    pub fn keep_distance_from_the_end(&mut self) {
        self.next = self
            .frame()
            .cast::<Element>()
            .map(|frame| Move::Above(frame.scroll_height() - frame.scroll_top()));
    }

    /// `None` at the end.
    pub fn top(&self) -> Option<i32> {
        Some(self.place.top.get()).filter(|_| !self.is_at_the_end())
    }

    pub fn go_back_to(&mut self, top: i32) {
        self.stay();
        self.next = Some(Move::Below(top));
    }

    pub fn stay(&self) {
        self.place.is_at_the_end.set(false);
    }

    /// Must follow every render.
    pub fn settle(&mut self) -> Option<()> {
        let frame = self.frame().cast::<Element>()?;
        if self.watchers.is_none() {
            self.watchers = self.watch(&frame);
        }
        match self.next.take()? {
            Move::ToTheEnd => frame.set_scroll_top(frame.scroll_height()),
            Move::ToTheSought => {
                let top = |element: &Element| element.get_bounding_client_rect().top() as i32;
                let below = top(&frame.query_selector(".sought-entry").ok()??) - top(&frame);
                frame.set_scroll_top(frame.scroll_top() + below - frame.client_height() / 4);
            }
            Move::Below(top) => frame.set_scroll_top(top),
            Move::Above(distance) => frame.set_scroll_top(frame.scroll_height() - distance),
        }
        self.place.follow();
        Some(())
    }

    fn watch(&self, frame: &Element) -> Option<Watchers> {
        let [resized, scrolled, clicked] = [(); 3].map(|()| self.place.clone());
        let on_resize = Closure::<dyn Fn()>::new(move || _ = resized.follow());
        let sizes = ResizeObserver::new(on_resize.as_ref().unchecked_ref()).ok()?;
        sizes.observe(frame);
        sizes.observe(&self.content.cast::<Element>()?);
        // What the person unfolds stays where it is.
        let on_click = move |event: &Event| {
            if event
                .target_dyn_into::<Element>()
                .is_some_and(|it| matches!(it.closest("summary, .attached"), Ok(Some(_))))
            {
                clicked.set(false);
            }
        };
        let on_scroll = EventListener::new(frame, "scroll", move |_| _ = scrolled.follow());
        Some(Watchers {
            sizes,
            _on_resize: on_resize,
            _listeners: [on_scroll, EventListener::new(frame, "click", on_click)],
        })
    }
}

impl Place {
    fn follow(&self) -> Option<()> {
        let frame = self.frame.cast::<Element>()?;
        let is_near = frame.scroll_height() - frame.scroll_top() - frame.client_height() < NEAR;
        let size = (frame.client_width(), frame.client_height());
        let has_gone_up = self.size.replace(size) == size && frame.scroll_top() < self.top.get();
        if self.is_at_the_end.get() && !has_gone_up {
            frame.set_scroll_top(frame.scroll_height());
        } else {
            self.set(is_near);
        }
        self.top.set(frame.scroll_top());
        Some(())
    }

    fn set(&self, is_at_the_end: bool) {
        if self.is_at_the_end.replace(is_at_the_end) != is_at_the_end {
            self.moved.emit(());
        }
    }
}
