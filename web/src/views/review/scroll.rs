//! Scrolls all the changed files as one list, and holds only the rows in view.
//!
//! A row's height is guessed until the row has been drawn, and then measured. Whenever rows or heights change, the
//! list is moved so that what is on screen stays where it is.

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::{Element, HtmlElement, ResizeObserver};
use yew::prelude::*;

use crate::dom;
use crate::model::heights::Heights;
use crate::model::review::layout::Row;
use crate::model::review::reading::{Entry, Item, Key};

// In CSS pixels, for the guesses.
const LINE: u32 = 20;
const LETTER: f64 = 7.25;

/// A row to scroll to. It is done once for each `count`, as soon as there is such a row.
#[derive(Clone, Copy, PartialEq)]
pub struct Goal {
    pub key: Key,
    pub count: u32,
}

#[derive(Clone, PartialEq)]
pub struct Sight {
    /// The files that have rows in or near the view, by their places in the list of changes.
    pub files: Vec<usize>,
    /// The one at the top, if the person has scrolled there.
    pub top: Option<usize>,
}

#[derive(Properties, PartialEq)]
pub struct Props {
    pub entries: Rc<Vec<Entry>>,
    /// Draws what is in a row.
    pub row: Callback<usize, Html>,
    /// A heading goes to the top, and any other row into view. A row that has a text box gives it the keyboard.
    pub goals: [Option<Goal>; 2],
    pub sight: Callback<Sight>,
}

pub struct Scroll {
    outer: NodeRef,
    inner: NodeRef,
    heights: Heights,
    /// Of the rows whose guess was wrong.
    measured: HashMap<Key, u32>,
    width: i32,
    held: Range<usize>,
    top: u32,
    /// Where the browser had it when that was last read or set. Any other place is the person's doing.
    known_top: i32,
    reached: [Option<u32>; 2],
    /// A goal's row, which is kept in view until the rows around it have been measured.
    arriving: Option<Key>,
    told: Vec<Key>,
    observer: Option<ResizeObserver>,
    on_resize: Closure<dyn Fn()>,
}

impl Scroll {
    fn view_height(&self) -> u32 {
        self.outer.cast::<Element>().map_or(0, |outer| outer.client_height() as u32)
    }

    fn lay_out(&mut self, entries: &[Entry]) {
        let (least, letters) = (if dom::is_touch() { 44 } else { LINE }, f64::from(self.width) / LETTER);
        let guess = |entry: &Entry| match entry.item {
            Item::Heading => least.max(28) + 10,
            Item::Aside => 29,
            Item::Body => entry.size * least,
            Item::Row(Row::Comment { .. }) => 60,
            Item::Row(_) => {
                let columns = if entry.is_split { letters / 2.0 - 10.0 } else { letters - 16.0 };
                (entry.size.div_ceil(columns.max(10.0) as u32) * LINE).max(least)
            }
        };
        self.heights = entries
            .iter()
            .map(|entry| self.measured.get(&entry.key).copied().unwrap_or_else(|| guess(entry)))
            .collect();
    }

    /// Lays out `new`, and keeps in its place the first row on screen that is still there, or else its file.
    fn lay_out_in_place(&mut self, old: &[Entry], new: &[Entry]) {
        let first = self.heights.at(self.top);
        let is_sure = |at: &usize| old[*at].item != Item::Body || *at == first;
        let on_screen = (first..self.held.end.min(old.len()))
            .take_while(|at| old[*at].file == old[first].file)
            .filter(is_sure);
        let heading = old.iter().take(first + 1).rposition(|entry| entry.item == Item::Heading);
        let anchors: Vec<(Key, i64)> = on_screen
            .chain(heading)
            .map(|at| (old[at].key, i64::from(self.top) - i64::from(self.heights.top(at))))
            .collect();
        self.lay_out(new);
        let file = anchors.first().map(|(key, _)| key.file);
        let start = new.iter().position(|entry| Some(entry.key.file) == file).unwrap_or(new.len());
        let own = &new[start..start + new[start..].partition_point(|entry| Some(entry.key.file) == file)];
        if let Some((at, offset)) =
            anchors.iter().find_map(|(key, offset)| Some((own.iter().position(|it| it.key == *key)?, offset)))
        {
            // A file that has shrunk or closed is not scrolled out of sight.
            let last = self
                .heights
                .top(start + own.len() - 1)
                .max(self.heights.top(start + own.len()).saturating_sub(1));
            let top = (i64::from(self.heights.top(start + at)) + offset).max(0) as u32;
            self.top = if top > last { self.heights.top(start) } else { top };
        }
    }

    /// Says whether the person has scrolled, which ends the way to a goal.
    fn read_top(&mut self) -> bool {
        let top = self.outer.cast::<Element>().map_or(self.known_top, |outer| outer.scroll_top());
        let by = top - std::mem::replace(&mut self.known_top, top);
        self.top = self.top.saturating_add_signed(by);
        self.arriving.take_if(|_| by != 0);
        by != 0
    }

    fn place(&mut self, props: &Props) {
        let (entries, view) = (&props.entries, self.view_height());
        for (goal, reached) in props.goals.iter().zip(&mut self.reached) {
            if let Some(goal) = goal.filter(|goal| *reached != Some(goal.count) && view > 0)
                && entries.iter().any(|entry| entry.key == goal.key)
            {
                (*reached, self.arriving) = (Some(goal.count), Some(goal.key));
            }
        }
        if let Some(at) = self.arriving.and_then(|key| entries.iter().position(|entry| entry.key == key)) {
            self.top = match entries[at].item {
                Item::Heading => self.heights.top(at),
                _ => self.heights.revealing(at, self.top, view, self.heights.of(0)),
            };
        }
        self.top = self.top.min(self.heights.total().saturating_sub(view));
        self.held = self.heights.held(self.top, view);
    }

    /// The rows in the page: those that are held, after the heading of the first one's file.
    fn drawn(&self, entries: &[Entry]) -> Vec<usize> {
        let heading = entries.iter().take(self.held.start + 1).rposition(|entry| entry.item == Item::Heading);
        heading.filter(|at| *at < self.held.start).into_iter().chain(self.held.clone()).collect()
    }

    /// Leaves room for the rows that are not in the page. It goes through the CSSOM, since the content security policy
    /// forbids `style` attributes.
    fn make_room(&mut self, drawn: &[usize]) {
        let Some((outer, inner)) = self.outer.cast::<Element>().zip(self.inner.cast::<HtmlElement>()) else {
            return;
        };
        let pinned = drawn.first().filter(|at| **at < self.held.start).map_or(0, |at| self.heights.of(*at));
        for (name, pixels) in [
            ("height", self.heights.total()),
            ("padding-top", self.heights.top(self.held.start).saturating_sub(pinned)),
        ] {
            let _ = inner.style().set_property(name, &format!("{pixels}px"));
        }
        if outer.scroll_top() != self.top as i32 {
            outer.set_scroll_top(self.top as i32);
        }
        self.known_top = outer.scroll_top();
    }

    /// Says whether a row has another height than was thought.
    fn measure(&mut self, entries: &[Entry]) -> bool {
        let Some(rows) =
            self.inner.cast::<Element>().and_then(|inner| inner.query_selector_all("[data-entry]").ok())
        else {
            return false;
        };
        let mut is_wrong = false;
        for row in (0..rows.length()).filter_map(|at| rows.get(at)).map(JsCast::unchecked_into::<HtmlElement>)
        {
            let Some(at) = row.get_attribute("data-entry").and_then(|at| at.parse::<usize>().ok()) else {
                continue;
            };
            let height = row.offset_height() as u32;
            if let Some(entry) = entries.get(at).filter(|_| height > 0 && height != self.heights.of(at)) {
                is_wrong |= self.measured.insert(entry.key, height) != Some(height);
            }
        }
        is_wrong
    }

    fn tell(&mut self, props: &Props, has_scrolled: bool) {
        let held = props.entries.get(self.held.clone()).unwrap_or_default();
        let firsts = || held.chunk_by(|one, next| one.file == next.file).map(|rows| &rows[0]);
        let top =
            props.entries.get(self.heights.at(self.top + 1)).filter(|_| has_scrolled).map(|entry| entry.file);
        let keys: Vec<Key> = firsts().map(|entry| Key { row: 0, ..entry.key }).collect();
        if std::mem::replace(&mut self.told, keys) != self.told || top.is_some() {
            props.sight.emit(Sight { files: firsts().map(|entry| entry.file).collect(), top });
        }
    }
}

impl Component for Scroll {
    type Message = ();
    type Properties = Props;

    fn create(context: &Context<Self>) -> Self {
        let link = context.link().clone();
        Self {
            outer: NodeRef::default(),
            inner: NodeRef::default(),
            heights: Heights::default(),
            measured: HashMap::new(),
            width: 0,
            held: 0..0,
            top: 0,
            known_top: 0,
            reached: [None; 2],
            arriving: None,
            told: Vec::new(),
            observer: None,
            on_resize: Closure::new(move || link.send_message(())),
        }
    }

    /// After a scroll, a change of size, or a render that has shown a guess to be wrong.
    fn update(&mut self, context: &Context<Self>, (): ()) -> bool {
        let (props, held, has_scrolled) = (context.props(), self.held.clone(), self.read_top());
        let width = self.outer.cast::<Element>().map_or(0, |outer| outer.client_width());
        let is_resized = std::mem::replace(&mut self.width, width) != width;
        if is_resized {
            self.measured.clear();
        }
        let is_wrong = self.measure(&props.entries) || is_resized;
        if is_wrong {
            self.lay_out_in_place(&props.entries, &props.entries);
        }
        self.place(props);
        self.tell(props, has_scrolled);
        is_wrong || held != self.held || self.arriving.is_some()
    }

    fn changed(&mut self, context: &Context<Self>, old: &Props) -> bool {
        let (props, has_scrolled) = (context.props(), self.read_top());
        if !Rc::ptr_eq(&old.entries, &props.entries) {
            self.lay_out_in_place(&old.entries, &props.entries);
        }
        self.place(props);
        self.tell(props, has_scrolled);
        true
    }

    fn view(&self, context: &Context<Self>) -> Html {
        let Props { entries, row, .. } = context.props();
        let drawn = self.drawn(entries);
        let files = drawn.chunk_by(|one, next| entries[*one].file == entries[*next].file).map(|own| {
            let rows = own.iter().map(|at| {
                let class = if entries[*at].item == Item::Heading { "diff-heading" } else { "diff-row" };
                html! { <div key={entries[*at].key.row} {class} data-entry={at.to_string()}>{row.emit(*at)}</div> }
            });
            html! { <section key={entries[own[0]].key.file}>{for rows}</section> }
        });
        // A picture has its height only once it has loaded.
        html! {
            <div ref={&self.outer} class="diff-lines" role="group" aria-label="Lines" tabindex="0"
                onscroll={context.link().callback(drop)} onload={context.link().callback(drop)}>
                <div ref={&self.inner}>{for files}</div>
            </div>
        }
    }

    fn rendered(&mut self, context: &Context<Self>, first: bool) {
        let props = context.props();
        if let Some(outer) = self.outer.cast::<Element>().filter(|_| first) {
            self.observer = ResizeObserver::new(self.on_resize.as_ref().unchecked_ref()).ok();
            self.observer.iter().for_each(|observer| observer.observe(&outer));
            return context.link().send_message(());
        }
        let (held, has_scrolled) = (self.held.clone(), self.read_top());
        if self.measure(&props.entries) {
            self.lay_out_in_place(&props.entries, &props.entries);
            self.place(props);
        }
        let wanted = std::mem::replace(&mut self.held, held);
        self.make_room(&self.drawn(&props.entries));
        if wanted != self.held || has_scrolled {
            return context.link().send_message(());
        }
        let arrived =
            self.arriving.take().and_then(|key| props.entries.iter().position(|entry| entry.key == key));
        let text_box = |at| {
            self.inner.cast::<Element>()?.query_selector(&format!("[data-entry='{at}'] textarea")).ok()?
        };
        if let Some(text_box) = arrived.and_then(text_box) {
            let _ = text_box.unchecked_into::<HtmlElement>().focus();
        }
    }

    fn destroy(&mut self, _: &Context<Self>) {
        self.observer.iter().for_each(ResizeObserver::disconnect);
    }
}
