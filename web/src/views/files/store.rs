//! What is open in a task's Files. It outlives the view, so that edits and notes survive a look elsewhere.

use std::cell::{Ref, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use gloo_events::{EventListener, EventListenerOptions};
use overpane_shared::files::Found;
use overpane_shared::workspace::Task;
use wasm_bindgen_futures::spawn_local;
use yew::Callback;

use super::asking::Ask;
use super::jobs::Job;
use crate::dom;
use crate::model::desk::Desk;
use crate::model::files::notes::{Notes, Sheet};
use crate::model::files::tabs::{Tab, Tabs};
use crate::model::files::tree::Tree;
use crate::views::app::Msg;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Side {
    #[default]
    Tree,
    Search,
    Notes,
}

#[derive(Default)]
pub struct Seeking {
    pub query: String,
    pub waiting: bool,
    pub found: Rc<Found>,
    pub problem: Option<String>,
    /// The hit that Enter opens, and whether it was pressed before the answer came.
    pub at: usize,
    pub entered: bool,
}

#[derive(Default)]
pub struct State {
    pub tree: Tree,
    pub tabs: Tabs,
    pub notes: Notes,
    pub side: Side,
    /// Where there is room for only one, the tabs show instead of the side.
    pub reading: bool,
    pub names: Seeking,
    pub search: Seeking,
    pub regex: bool,
    pub case: bool,
    pub ask: Option<Ask>,
    /// Why the name that was given will not do.
    pub refusal: Option<String>,
    /// Uploads and downloads under way, in words.
    pub transfers: Vec<String>,
}

/// What the rest of the page last told the view.
#[derive(Clone, Default)]
pub struct Surroundings {
    pub desk: Rc<Desk>,
    pub send: Callback<Msg>,
}

pub struct Inner {
    pub task: u32,
    pub route: String,
    state: RefCell<State>,
    pub around: RefCell<Surroundings>,
    /// While the view shows.
    pub redraw: RefCell<Option<Callback<()>>>,
    /// Those that run, and whether each must run again.
    pub jobs: RefCell<BTreeMap<Job, bool>>,
}

#[derive(Clone)]
pub struct Files(Rc<Inner>);

thread_local!(static ALL: RefCell<BTreeMap<(String, String), Files>> = RefCell::default());

impl std::ops::Deref for Files {
    type Target = Inner;

    fn deref(&self) -> &Inner {
        &self.0
    }
}

impl PartialEq for Files {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl Files {
    pub fn of(task: &Task) -> Self {
        let key = (task.route(), task.created_at.clone());
        ALL.with_borrow_mut(|all| all.entry(key).or_insert_with(|| Self::new(task)).clone())
    }

    fn new(task: &Task) -> Self {
        let files = Self(Rc::new(Inner {
            task: task.id,
            route: task.route(),
            state: RefCell::default(),
            around: RefCell::default(),
            redraw: RefCell::default(),
            jobs: RefCell::default(),
        }));
        let (own, options) = (files.clone(), EventListenerOptions::enable_prevent_default());
        let leaving = move |event: &web_sys::Event| {
            let state = own.state();
            if state.tabs.all.iter().any(Tab::is_unsaved) || state.notes.all.iter().any(Sheet::is_unsaved) {
                event.prevent_default();
            }
        };
        EventListener::new_with_options(&dom::window(), "beforeunload", options, leaving).forget();
        files
    }

    pub fn state(&self) -> Ref<'_, State> {
        self.state.borrow()
    }

    pub fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let result = change(&mut self.state.borrow_mut());
        let redraw = self.redraw.borrow().clone();
        redraw.inspect(|redraw| redraw.emit(()));
        result
    }

    /// Nothing happens if it has been closed.
    pub fn change_tab(&self, id: u32, change: impl FnOnce(&mut Tab)) {
        self.change(|state| state.tabs.get(id).map(change));
    }

    pub fn on<E: 'static>(&self, act: impl Fn(&Self, E) + 'static) -> Callback<E> {
        let files = self.clone();
        Callback::from(move |event| act(&files, event))
    }

    /// For an event that only changes the state.
    pub fn set<E: 'static>(&self, change: impl Fn(&mut State) + 'static) -> Callback<E> {
        self.on(move |files, _| files.change(&change))
    }

    pub fn spawn(&self, work: impl AsyncFnOnce(Self) + 'static) {
        let files = self.clone();
        spawn_local(async move { work(files).await });
    }

    pub fn send(&self, message: Msg) {
        let send = self.around.borrow().send.clone();
        send.emit(message);
    }
}
