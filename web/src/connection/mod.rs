//! The page's one connection to its server: the socket, timers and requests that `model::link` asks for.

pub mod activity;
pub mod alerts;
pub mod api;
mod arrivals;
pub mod checkpoints;
pub mod checks;
pub mod conversations;
pub mod files;
pub mod hosts;
pub mod inbox;
mod once;
mod page_events;
pub mod people;
pub mod previews;
pub mod push;
pub mod replay;
pub mod review;
mod session;
mod socket;
pub mod workspace;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

use gloo_timers::callback::Timeout;
use overpane_shared::socket::{Notice, Request, Rows};
use wasm_bindgen_futures::spawn_local;

use self::socket::Socket;
use crate::dom;
use crate::model::link::presence::Presence;
use crate::model::link::reattach::{Cause, Effect, Input, Link, Status};

/// How many lines the diagnostics keep.
const JOURNAL_LINES: usize = 20;

pub enum Update {
    Rows(Rows),
    Notice(Notice),
    Status(Status),
    /// The connection ended just after something was typed.
    Doubt,
    /// The person came or left.
    Presence,
    /// The person is back after a long absence.
    Returned,
    SignInFailed(String),
    /// A link was opened that is for another person, and has not been used.
    OtherPerson(SignInLink),
}

#[derive(Clone, PartialEq)]
pub struct SignInLink {
    pub secret: String,
    pub why: String,
}

/// It lives as long as the page, and so do its listeners.
pub struct Connection {
    link: RefCell<Link>,
    presence: RefCell<Presence>,
    socket: RefCell<Option<Socket>>,
    /// Counts sockets and requests, so that the answer to an abandoned one is ignored.
    attempt: Cell<u32>,
    link_timer: Cell<Option<Timeout>>,
    presence_timer: Cell<Option<Timeout>>,
    /// The server's clock minus this page's.
    clock_offset: Cell<f64>,
    cursor: RefCell<Option<String>>,
    /// None under Trunk, which reloads by itself.
    build: Option<String>,
    signing_in: Cell<bool>,
    reloading: Cell<bool>,
    journal: RefCell<VecDeque<(u64, String)>>,
    listener: OnceCell<Box<dyn Fn(Update)>>,
}

impl PartialEq for Connection {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Connection {
    /// Opens the socket at once. Nothing arrives before the current task ends, which leaves time to listen.
    pub fn start() -> Rc<Self> {
        let document = dom::document();
        let build = document.query_selector("meta[name=build]").ok().flatten();
        let present = !document.hidden() && document.has_focus().unwrap_or(false);
        let this = Rc::new(Self {
            link: RefCell::default(),
            presence: RefCell::new(Presence::new(present, dom::now())),
            socket: RefCell::default(),
            attempt: Cell::default(),
            link_timer: Cell::default(),
            presence_timer: Cell::default(),
            clock_offset: Cell::default(),
            cursor: RefCell::default(),
            build: build.and_then(|meta| meta.get_attribute("content")),
            signing_in: Cell::default(),
            reloading: Cell::default(),
            journal: RefCell::default(),
            listener: OnceCell::new(),
        });
        this.sign_in_from_address();
        this.sign_in_through_proxy();
        this.step(Input::Start);
        this.watch_the_page();
        this
    }

    /// The listener is never called while anything here is borrowed, so it may call back.
    pub fn listen(&self, listener: impl Fn(Update) + 'static) {
        let _ = self.listener.set(Box::new(listener));
    }

    pub fn status(&self) -> Status {
        match self.link.borrow().status() {
            Status::SignedOut if self.signing_in.get() => Status::Starting,
            status => status.clone(),
        }
    }

    /// False if offline. Nothing is ever queued.
    pub fn send(&self, request: Request) -> bool {
        let live = self.link.borrow().is_live();
        let sent = live && self.socket.borrow().as_ref().is_some_and(|socket| socket.send(&request));
        if sent && matches!(request, Request::Input { .. }) {
            self.link.borrow_mut().step(Input::Typed, dom::now());
        }
        sent
    }

    /// The estimate of the server's clock.
    pub fn clock(&self) -> u64 {
        (dom::steady_now() + self.clock_offset.get()) as u64
    }

    pub fn is_present(&self) -> bool {
        self.presence.borrow().present()
    }

    pub fn retry(self: &Rc<Self>) {
        self.step(Input::Nudge);
    }

    /// Whether the page is leaving for a new build, which nothing should hold up.
    pub fn is_reloading(&self) -> bool {
        self.reloading.get()
    }

    pub fn diagnostics(&self) -> String {
        let mut text = format!(
            "Build: {}\nBrowser: {}\nPresent: {}\nEvent cursor: {}\nConnection: {}\n",
            self.build.as_deref().unwrap_or("development"),
            dom::window().navigator().user_agent().unwrap_or_default(),
            self.presence.borrow().present(),
            self.cursor.borrow().as_deref().unwrap_or("none"),
            describe(&self.status()),
        );
        for (at, line) in self.journal.borrow().iter() {
            text += &format!("  {}  {line}\n", dom::time_of_day(*at));
        }
        text
    }

    fn tell(&self, update: Update) {
        if let Some(listener) = self.listener.get() {
            listener(update);
        }
    }

    fn note(&self, line: String) {
        let mut journal = self.journal.borrow_mut();
        if journal.back().is_some_and(|(_, last)| *last == line) {
            return;
        }
        if journal.len() == JOURNAL_LINES {
            journal.pop_front();
        }
        journal.push_back((dom::now(), line));
    }

    fn step(self: &Rc<Self>, input: Input) {
        let (before, now) = (self.status(), dom::now());
        let effect = self.link.borrow_mut().step(input, now);
        let this = self.clone();
        let wait = self.link.borrow().wait(now);
        self.link_timer.set(wait.map(|wait| Timeout::new(wait as u32, move || this.step(Input::Tick))));

        let status = self.status();
        if status != before {
            self.note(describe(&status));
            self.tell(Update::Status(status));
        }
        if self.link.borrow_mut().take_doubt() {
            self.tell(Update::Doubt);
        }
        match effect {
            Some(Effect::Ping) => drop(self.send(Request::Ping)),
            Some(Effect::Abandon) => self.abandon(),
            Some(Effect::Open) => self.open(),
            Some(Effect::Ask) => self.ask(),
            None => {}
        }
    }

    fn abandon(&self) {
        self.attempt.set(self.attempt.get().wrapping_add(1));
        self.socket.take();
    }

    fn open(self: &Rc<Self>) {
        self.abandon();
        let Some(key) = api::KEY.get() else { return self.step(Input::SignedOut) };
        let (this, cursor) = (self.clone(), self.cursor.borrow().clone());
        match Socket::open(&key, cursor.as_deref(), move |arrival| this.arrive(arrival)) {
            Ok(socket) => drop(self.socket.replace(Some(socket))),
            Err(_) => self.step(Input::Closed),
        }
    }

    fn ask(self: &Rc<Self>) {
        if api::KEY.get().is_none() {
            return self.step(Input::SignedOut);
        }
        self.instead(api::check(), |_, answer| match answer {
            Ok(()) => Input::Reachable,
            Err(api::Error { status: Some(401), .. }) => Input::SignedOut,
            Err(api::Error { status: Some(403), message }) => Input::Failed(Cause::Refused(message)),
            Err(_) => Input::Failed(Cause::Unreachable),
        });
    }

    /// Gives up the socket for a request, whose answer counts unless it has been given up in turn.
    fn instead<T>(
        self: &Rc<Self>,
        request: impl Future<Output = T> + 'static,
        then: impl FnOnce(&Self, T) -> Input + 'static,
    ) {
        self.abandon();
        let (this, attempt) = (self.clone(), self.attempt.get());
        spawn_local(async move {
            let answer = request.await;
            if this.attempt.get() == attempt {
                this.step(then(&this, answer));
            }
        });
    }
}

fn describe(status: &Status) -> String {
    match status {
        Status::Starting => "starting".to_owned(),
        Status::Live => "connected".to_owned(),
        Status::Down { cause, .. } => format!("offline ({cause:?})"),
        Status::SignedOut => "signed out".to_owned(),
    }
}
