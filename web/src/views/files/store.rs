//! What is open in a task's Files. It outlives the view, so that edits and notes survive a look elsewhere.

use std::cell::{Ref, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use overpane_shared::files::Found;
use overpane_shared::workspace::{Task, TaskId};
use wasm_bindgen_futures::spawn_local;
use yew::Callback;

use super::asking::Ask;
use super::jobs::Job;
use crate::model::desk::Desk;
use crate::model::files::notes::Notes;
use crate::model::files::tabs::{Subject, Tab, Tabs};
use crate::model::files::tree::Tree;
use crate::model::unsaved::Text;
use crate::views::app::Msg;
use crate::views::unsaved::{self, Source, Unsaved};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Side {
    #[default]
    Tree,
    Search,
    Notes,
}

#[derive(Default)]
pub struct FileSearch {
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
    pub names: FileSearch,
    pub search: FileSearch,
    pub regex: bool,
    pub case: bool,
    pub ask: Option<Ask>,
    /// Why the name that was given will not do.
    pub refusal: Option<String>,
    /// Uploads and downloads under way, in words.
    pub transfers: Vec<String>,
}

impl State {
    /// Starts with a tab for each text from before a reload.
    fn restored(texts: Vec<Text>) -> Self {
        let mut state = Self { reading: !texts.is_empty(), ..Self::default() };
        for text in texts {
            match text {
                Text::File { path, version, edit } => state.tabs.restore(path, version, edit),
                Text::Note { id, version, edit } => {
                    state.notes.restore(id, version, edit);
                    state.tabs.open(Subject::Note(id), None);
                }
                Text::Comment { .. } => {}
            }
        }
        state
    }

    fn unsaved(&self) -> Vec<Text> {
        self.tabs.unsaved().chain(self.notes.unsaved()).collect()
    }
}

/// What the rest of the page last told the view.
#[derive(Clone, Default)]
pub struct Surroundings {
    pub desk: Rc<Desk>,
    pub send: Callback<Msg>,
}

pub struct Inner {
    pub task: TaskId,
    pub task_id: TaskId,
    state: RefCell<State>,
    unsaved: Rc<Unsaved>,
    pub around: RefCell<Surroundings>,
    /// Draws the view again. It is set only while the view shows.
    pub redraw: RefCell<Option<Callback<()>>>,
    /// The jobs that run, and whether each must run again.
    pub jobs: RefCell<BTreeMap<Job, bool>>,
}

#[derive(Clone)]
pub struct Files(Rc<Inner>);

thread_local!(static ALL: RefCell<BTreeMap<String, Files>> = RefCell::default());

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
        let key = unsaved::owner(task);
        ALL.with_borrow_mut(|all| all.entry(key).or_insert_with(|| Self::new(task)).clone())
    }

    fn new(task: &Task) -> Self {
        let unsaved = Unsaved::of(task, Source::Files);
        Self(Rc::new(Inner {
            task: task.id,
            task_id: task.id,
            state: RefCell::new(State::restored(unsaved.texts())),
            unsaved,
            around: RefCell::default(),
            redraw: RefCell::default(),
            jobs: RefCell::default(),
        }))
    }

    pub fn state(&self) -> Ref<'_, State> {
        self.state.borrow()
    }

    pub fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let result = change(&mut self.state.borrow_mut());
        self.unsaved.set(self.state().unsaved());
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

    /// A handler for an event that only changes the state.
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
