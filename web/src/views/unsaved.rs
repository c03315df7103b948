//! Has the browser keep what is typed and not saved. If it will not, that is said, and it asks before leaving.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use gloo_events::{EventListener, EventListenerOptions};
use gloo_timers::callback::Timeout;
use overpane_shared::workspace::Task;
use yew::prelude::*;

use super::app::Msg;
use crate::connection::api;
use crate::dom;
use crate::model::decisions::words::plainly;
use crate::model::unsaved::Text;
use crate::model::unsaved::store::{self, Storage, Store};

/// How long typing is gathered before it is written.
const GATHER_MS: u32 = 200;

const REFUSED: &str = "This browser would not keep your unsaved text, since its storage is full or blocked. Save it before you leave.";

thread_local! {
    static PERSON: RefCell<(String, Callback<Msg>)> = RefCell::default();
    static ALL: RefCell<BTreeMap<String, Rc<Unsaved>>> = RefCell::default();
}

/// The view in which the text is typed.
#[derive(Clone, Copy)]
pub enum Source {
    Files,
    Changes,
}

/// One person's unsaved texts in one view of a task.
pub struct Unsaved {
    store: RefCell<Store<Area>>,
    texts: RefCell<Vec<Text>>,
    is_due: Cell<bool>,
    is_refused: Cell<bool>,
}

/// Says whose the texts are from now on, and where a refusal is told.
pub fn sign_in(name: &str, send: &Callback<Msg>) {
    PERSON.set((name.to_owned(), send.clone()));
    store::expire(&Area::shared(), dom::now());
}

/// Tells apart people, tasks, and servers that have had the same address. Archiving does not change it.
pub fn owner(task: &Task) -> String {
    PERSON
        .with_borrow(|(name, _)| serde_json::json!([dom::root(), name, task.id, task.created_at]).to_string())
}

/// Names a task's unsaved texts, those of the browser's other tabs too.
pub fn list(task: &Task) -> Option<Html> {
    let all = [Source::Files, Source::Changes].map(|source| Unsaved::of(task, source));
    let texts = all.iter().flat_map(|each| [each.texts(), each.store.borrow().all()]).flatten();
    let labels: BTreeSet<String> = texts.map(|text| plainly(&text.label())).collect();
    let fate = match all.iter().any(|each| each.is_refused.get()) {
        true => "This browser would not keep it, so it is lost when this page is closed.",
        false => "It stays in this browser, and is there again if the task is brought back.",
    };
    (!labels.is_empty()).then(|| {
        html! {
            <div class="losses unsaved">
                <section>
                    <h3>{"Unsaved text"}</h3>
                    <ul>{for labels.iter().map(|label| html! { <li>{label}</li> })}</ul>
                    <p class="aside">{fate}</p>
                </section>
            </div>
        }
    })
}

impl Unsaved {
    pub fn of(task: &Task, source: Source) -> Rc<Self> {
        let view = match source {
            Source::Files => "files",
            Source::Changes => "changes",
        };
        let scope = format!("{} {view}", owner(task));
        ALL.with_borrow_mut(|all| all.entry(scope).or_insert_with_key(|scope| Self::new(scope)).clone())
    }

    fn new(scope: &str) -> Rc<Self> {
        let (store, texts) =
            Store::open(Area::shared(), Area::of_tab(), scope, api::request_id(), dom::now());
        let (is_due, is_refused) = Default::default();
        let unsaved = Rc::new(Self { store: store.into(), texts: texts.into(), is_due, is_refused });
        let listen = |name, act: fn(&Rc<Self>, &Event)| {
            let (own, options) = (unsaved.clone(), EventListenerOptions::enable_prevent_default());
            EventListener::new_with_options(&dom::window(), name, options, move |event| act(&own, event))
                .forget();
        };
        listen("beforeunload", |own, event| {
            own.write();
            if own.is_refused.get() {
                event.prevent_default();
            }
        });
        // A phone's browser may end a page with no more warning than these.
        listen("pagehide", |own, _| own.write());
        listen("visibilitychange", |own, _| own.write());
        // Another tab may have removed what this one still shows.
        listen("storage", |own, event| {
            if dom::member(event, "newValue").is_null() {
                own.write();
            }
        });
        unsaved
    }

    /// The unsaved texts, which at first are those from before the page was loaded.
    pub fn texts(&self) -> Vec<Text> {
        self.texts.borrow().clone()
    }

    pub fn set(self: &Rc<Self>, texts: Vec<Text>) {
        if *self.texts.borrow() == texts {
            return;
        }
        self.texts.replace(texts);
        if !self.is_due.replace(true) {
            let own = self.clone();
            let write = move || {
                own.is_due.set(false);
                own.write();
            };
            Timeout::new(GATHER_MS, write).forget();
        }
    }

    fn write(&self) {
        let is_refused = !self.store.borrow_mut().keep(&self.texts.borrow(), dom::now());
        if !self.is_refused.replace(is_refused) && is_refused {
            PERSON.with_borrow(|(_, send)| send.clone()).emit(Msg::Failed(REFUSED.to_owned()));
        }
    }
}

/// None where the browser blocks it.
struct Area(Option<web_sys::Storage>);

impl Area {
    fn shared() -> Self {
        Self(dom::window().local_storage().ok().flatten())
    }

    fn of_tab() -> Self {
        Self(dom::window().session_storage().ok().flatten())
    }
}

impl Storage for Area {
    fn keys(&self) -> Vec<String> {
        let Some(area) = &self.0 else { return Vec::new() };
        (0..).map_while(|at| area.key(at).ok()?).collect()
    }

    fn get(&self, key: &str) -> Option<String> {
        self.0.as_ref()?.get_item(key).ok()?
    }

    fn set(&self, key: &str, value: &str) -> bool {
        self.0.as_ref().is_some_and(|area| area.set_item(key, value).is_ok())
    }

    fn remove(&self, key: &str) {
        self.0.iter().for_each(|area| _ = area.remove_item(key));
    }
}
