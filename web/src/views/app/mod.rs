//! The desk's root component. It holds the page's state, and every change to that is a [`Msg`].
//!
//! `update`, `commands`, `tasks` and `notices` pass messages on to the parts, and `page` and `later` draw them. Every other
//! module here is a part that keeps its state to itself and knows nothing of [`App`].

mod attention;
mod cards;
mod commands;
mod drafts;
mod drag;
mod faces;
mod held;
mod kept_preview;
mod keyboard;
mod later;
mod message;
mod notices;
mod notifications;
mod overlays;
mod page;
mod preferences;
mod saver;
mod screen;
mod tasks;
mod undo;
mod update;
mod window;

use std::rc::Rc;

use gloo_events::EventListener;
use overpane_shared::keys::Mods;
use overpane_shared::pane::PaneId;
use yew::prelude::*;

use self::attention::Attention;
pub use self::cards::CardMsg;
use self::cards::Cards;
pub use self::drafts::ComposeMsg;
use self::drafts::Drafts;
use self::drag::Pointer;
use self::faces::KeptFaces;
use self::held::HeldNotices;
use self::kept_preview::KeptPreview;
use self::keyboard::Keyboard;
use self::later::Later;
pub use self::message::{Msg, TouchMsg};
pub use self::notifications::may_notify;
use self::overlays::Overlays;
use self::preferences::Preferences;
use self::saver::LayoutSaver;
pub use self::undo::RecoveryMsg;
use super::dialogs::Dialog;
use super::services::{Input, RootProps, Services};
use super::session::Session;
use crate::dom;
use crate::model::attention::pending_link::PendingLink;
use crate::model::desk::Desk;
use crate::model::desk::history::{Entry, History};
use crate::model::desk::route::Route;
use crate::model::focus::Focus;

pub struct App {
    services: Services,
    /// Every view sends its messages through this one callback, so that the context never changes.
    send: Callback<Msg>,
    session: Session,
    held: HeldNotices,
    later: Rc<Later>,
    preferences: Preferences,

    desk: Rc<Desk>,
    dialog: Option<Dialog>,
    overlays: Overlays,
    /// The pane whose row the pointer or the focus is on, and the top of that row.
    preview: Option<(PaneId, i32)>,
    history: History,
    pending_link: PendingLink,

    focus: Focus,
    keyboard: Keyboard,
    pointer: Pointer,

    attention: Attention,
    cards: Cards,
    drafts: Drafts,
    saver: LayoutSaver,
    faces: KeptFaces,
    kept_preview: KeptPreview,

    /// The terminals' renderer, as they last reported it.
    renderer: &'static str,
    /// The key bar's modifiers that the terminals hold for the next key.
    sticky: Mods,
    /// The focused pane as this connection's server knows it.
    told_focus: Option<PaneId>,
    stage: NodeRef,
    _listeners: Vec<EventListener>,
}

impl Component for App {
    type Message = Msg;
    type Properties = RootProps;

    fn create(context: &Context<Self>) -> Self {
        let send = context.link().callback(|message| message);
        let (updates, reports) = (send.reform(Msg::Connection), send.reform(Msg::Terminals));
        let services = Services::start(context.props(), Input::Taken, updates, reports);
        let (preferences, mut desk) = (Preferences::load(), Desk::default());
        screen::adapt(&mut desk, preferences.settings());
        Self {
            _listeners: window::listen(&services.connection, &send),
            session: Session::new(&services.connection),
            held: HeldNotices::new(send.clone()),
            later: Later::start(send.clone()),
            preferences,
            desk: Rc::new(desk),
            dialog: None,
            overlays: Overlays::new(services.terminals.clone()),
            preview: None,
            history: History::default(),
            pending_link: PendingLink::default(),
            focus: Focus::default(),
            keyboard: Keyboard::new(services.terminals.clone()),
            pointer: Pointer::new(&send),
            attention: Attention::new(send.clone()),
            cards: Cards::new(send.clone()),
            drafts: Drafts::new(send.clone()),
            saver: LayoutSaver::new(send.clone()),
            faces: KeptFaces::default(),
            kept_preview: KeptPreview::default(),
            renderer: "webgl",
            sticky: Mods::empty(),
            told_focus: None,
            stage: NodeRef::default(),
            services,
            send,
        }
    }

    fn update(&mut self, _: &Context<Self>, message: Msg) -> bool {
        if matches!(message, Msg::Pointer(_)) && self.pointer.drag().is_none() {
            return false;
        }
        let Some(message) = self.held.hold(message, &self.desk) else { return false };
        if !self.held.is_empty() && !matches!(message, Msg::HeldNotices) {
            self.take(Msg::HeldNotices);
        }
        self.take(message);
        true
    }

    fn view(&self, _: &Context<Self>) -> Html {
        html! {
            <ContextProvider<Rc<Desk>> context={self.desk.clone()}>
                <ContextProvider<Services> context={self.services.clone()}>
                    <ContextProvider<Callback<Msg>> context={self.send.clone()}>
                        {self.page()}
                    </ContextProvider<Callback<Msg>>>
                </ContextProvider<Services>>
            </ContextProvider<Rc<Desk>>>
        }
    }

    fn rendered(&mut self, _: &Context<Self>, first: bool) {
        if first {
            self.apply_preferences();
        }
        if self.desk.greeted() {
            let path = self.route().path();
            match self.history.follow(&dom::path(), &path, self.desk.shown()) {
                Some(Entry::Push) => dom::push_address(&path),
                Some(Entry::Replace) => dom::replace_address(&path),
                None => {}
            }
            window::reflect(&self.desk);
        }
        while let Some(next) = self.focus.next_move(self.dialog.is_some(), self.desk.view) {
            self.focus.moved(self.keyboard.carry_out(next, &self.desk));
        }
    }
}

impl App {
    fn desk_mut(&mut self) -> &mut Desk {
        Rc::make_mut(&mut self.desk)
    }

    fn route(&self) -> Route {
        self.dialog.as_ref().and_then(Dialog::route).unwrap_or_else(|| self.desk.route())
    }

    /// Must follow every change of the settings, the server's defaults or the screen.
    fn apply_preferences(&mut self) {
        screen::adapt(Rc::make_mut(&mut self.desk), self.preferences.settings());
        self.preferences.apply(&self.services);
    }
}
