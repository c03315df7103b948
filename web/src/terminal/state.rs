//! What all terminals share, and the one way in to it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};

use gloo_events::{EventListener, EventListenerOptions};
use gloo_timers::callback::Timeout;
use gloo_utils::window;
use overpane_shared::api::Appearance;
use overpane_shared::pane::PaneId;
use overpane_shared::socket::Request;
use wasm_bindgen::JsCast;
use web_sys::EventTarget;

use super::display::Display;
use super::input::Input;
use super::pane::Pane;
use super::preview::Preview;
use super::replay::Replay;
use super::tiles::Tiles;
use super::{Host, Report};

type Effect = Box<dyn FnOnce(&Host)>;

pub struct Shared {
    host: Host,
    state: RefCell<State>,
}

impl Shared {
    pub fn new(host: Host) -> Rc<Self> {
        let shared =
            Rc::new_cyclic(|weak| Self { host, state: RefCell::new(State::new(Handle(weak.clone()))) });
        shared.with(State::start);
        shared
    }

    /// The host and the DOM may call back in, so all that could make them do so waits until the borrow is over.
    pub fn with<T>(&self, act: impl FnOnce(&mut State) -> T) -> T {
        let (result, effects) = {
            let mut state = self.state.borrow_mut();
            (act(&mut state), std::mem::take(&mut state.effects))
        };
        effects.into_iter().for_each(|effect| effect(&self.host));
        result
    }
}

/// The way back to the state from a listener, a timer or a future.
#[derive(Clone)]
pub struct Handle(Weak<Shared>);

impl Handle {
    pub fn with(&self, act: impl FnOnce(&mut State)) {
        if let Some(shared) = self.0.upgrade() {
            shared.with(act);
        }
    }

    pub fn listen<E: JsCast>(
        &self,
        target: &EventTarget,
        name: &'static str,
        act: impl Fn(&mut State, &E) + 'static,
    ) -> EventListener {
        let (handle, options) = (self.clone(), EventListenerOptions::enable_prevent_default());
        EventListener::new_with_options(target, name, options, move |event| {
            handle.with(|state| act(state, event.unchecked_ref()));
        })
    }

    pub fn after(&self, milliseconds: u32, act: impl FnOnce(&mut State) + 'static) -> Timeout {
        let handle = self.clone();
        Timeout::new(milliseconds, move || handle.with(act))
    }
}

pub struct State {
    pub handle: Handle,
    pub panes: BTreeMap<PaneId, Pane>,
    pub display: Display,
    pub input: Input,
    pub appearance: Appearance,
    pub online: bool,
    /// The pane that has the focus or had it last. Screen readers get its text.
    pub current: Option<PaneId>,
    /// Asked to take the focus before it was mounted.
    pub awaits_focus: Option<PaneId>,
    pub searches: u32,
    pub preview: Option<Preview>,
    pub replay: Option<Replay>,
    pub tiles: Tiles,
    listeners: Vec<EventListener>,
    effects: Vec<Effect>,
}

impl State {
    fn new(handle: Handle) -> Self {
        Self {
            panes: BTreeMap::new(),
            display: Display::new(&handle),
            input: Input::new(&handle),
            appearance: Appearance::default(),
            online: false,
            current: None,
            awaits_focus: None,
            searches: 0,
            preview: None,
            replay: None,
            tiles: Tiles::default(),
            listeners: Vec::new(),
            effects: Vec::new(),
            handle,
        }
    }

    fn start(&mut self) {
        let on = |target: &EventTarget, name, act: fn(&mut Self)| {
            self.handle.listen(target, name, move |state, _: &web_sys::Event| act(state))
        };
        self.listeners = vec![
            on(&window(), "resize", Self::relayout),
            on(&window(), "focus", Self::woke),
            on(&window(), "pageshow", Self::woke),
            on(&gloo_utils::document(), "visibilitychange", Self::woke),
        ];
        self.start_display();
    }

    fn woke(&mut self) {
        self.sync_all();
        self.check_context();
    }

    /// Runs once the state is no longer borrowed.
    pub fn later(&mut self, effect: impl FnOnce(&Host) + 'static) {
        self.effects.push(Box::new(effect));
    }

    pub fn send(&mut self, request: Request) {
        self.later(|host| _ = (host.send)(request));
    }

    pub fn report(&mut self, report: Report) {
        self.later(|host| (host.report)(report));
    }

    pub fn tell(&mut self, message: impl Into<String>) {
        self.report(Report::Message(message.into()));
    }
}
