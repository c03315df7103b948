//! The root component. It holds the page's state, and every change to that is a [`Msg`].

mod address;
mod attention;
mod commands;
mod compose;
mod decisions;
mod details;
mod docks;
mod drag;
mod keyboard;
mod links;
mod notifications;
mod presence;
mod recovery;
mod saver;
mod task_panel;
mod touch;
mod view;
mod window;
mod wiring;

use std::rc::Rc;

use gloo_events::EventListener;
use overpane_shared::agent::AgentState;
use overpane_shared::api::{Appearance, Theme};
use overpane_shared::pane::{Pane, PaneId};
use overpane_shared::people::Right;
use overpane_shared::search::Search;
use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use self::address::Address;
use self::attention::Attention;
pub use self::compose::ComposeMsg;
use self::compose::Drafts;
pub use self::decisions::CardMsg;
use self::decisions::Cards;
use self::drag::Drag;
pub use self::drag::DragHandle;
use self::keyboard::Keyboard;
pub use self::notifications::may_notify;
pub use self::recovery::RecoveryMsg;
use self::saver::Saver;
use self::touch::Touch;
pub use self::touch::TouchMsg;
pub use self::window::prefers_dark;
use super::details::Details;
use super::dialogs::Dialog;
use super::search_bar::PaneSearch;
use super::task_panel::TaskPanelMsg;
use crate::connection::{Connection, SignInLink, Update, api};
use crate::dom::{self, Stored};
use crate::model::attention::absence::{Absence, Digest};
use crate::model::attention::turns::TurnSearch;
use crate::model::desk::Desk;
use crate::model::desk::commands::{Command, PaneCommand, Topic};
use crate::model::desk::layout::Place;
use crate::model::desk::settings::Settings;
use crate::model::link::reattach::Status;
use crate::terminal::{self, Report, Terminals};

const SETTINGS: Stored = Stored::Lasting("overpane.settings");

pub enum Msg {
    Connection(Update),
    Terminals(Report),
    /// On the focused pane, if it needs one.
    Run(Command),
    RunOn(PaneId, PaneCommand),
    Shortcut(Command),
    /// The person has agreed to lose what the pane, as it was then, would lose.
    Confirmed(Box<Pane>, PaneCommand),
    Show(PaneId),
    /// A notification was clicked that leads to this path.
    Link(String),
    Open(Dialog),
    CloseDialog,
    SignInAnswered,
    Launched(Box<Pane>, Place),
    Failed(String),
    Dismiss(u32),
    Retry,
    Search(Option<Search>),
    StepMatch(terminal::Command),
    Grab(DragHandle, PointerEvent),
    Pointer(PointerEvent),
    /// A divider by its index, and how far, as a part of both its halves.
    Nudge(usize, f64),
    Choose(Settings),
    /// The system's theme, or the settings in another tab.
    SurroundingsChanged,
    Saved(Result<(), api::Error>),
    /// With the top of the pane's row, or None once the pointer or the focus has left it.
    Preview(PaneId, Option<i32>),
    Details(Option<(PaneId, Topic)>),
    Jump(Option<TurnSearch>),
    /// Time to see what the person has on screen.
    Look,
    Missed(Result<Digest, api::Error>, Absence),
    DismissDigest,
    /// By the decision's id.
    Card(String, CardMsg),
    SweepCards,
    ClearCards,
    Compose(PaneId, ComposeMsg),
    /// The keyboard has entered a pane's card or compose box.
    Docked(PaneId),
    ToTerminal,
    /// A colleague by name, or None to stop.
    Follow(Option<String>),
    Touch(TouchMsg),
    TaskPanel(TaskPanelMsg),
    Recovery(RecoveryMsg),
    Notify(bool),
    Permitted(Result<(), &'static str>),
}

#[derive(Properties, PartialEq)]
pub struct Props {
    pub connection: Rc<Connection>,
}

pub struct App {
    connection: Rc<Connection>,
    terminals: Terminals,
    /// Views send their messages through this one callback, so that their props compare equal.
    send: Callback<Msg>,
    desk: Rc<Desk>,
    status: Status,
    sign_in_failure: Option<String>,
    renderer: &'static str,
    defaults: Appearance,
    settings: Settings,
    /// What the terminals were last given, and whether it was dark.
    applied: Option<(Appearance, bool)>,
    dialog: Option<Dialog>,
    sign_in_link: Option<SignInLink>,
    address: Address,
    finding: Option<PaneSearch>,
    details: Option<Details>,
    preview: Option<(PaneId, i32)>,
    attention: Attention,
    cards: Cards,
    sought: links::Sought,
    drafts: Drafts,
    drag: Option<Drag>,
    sidebar: bool,
    touch: Touch,
    keyboard: Keyboard,
    saver: Saver,
    stage: NodeRef,
    /// The keyboard goes to the focused pane after the next render.
    refocus: bool,
    /// It goes to the details instead, so that the Esc that closes them does not interrupt an agent.
    to_details: bool,
    /// Or it goes to the first match of this selector, if there is one.
    focus_requests: Option<String>,
    /// The focus as this connection's server knows it.
    told_focus: Option<PaneId>,
    _listeners: Vec<EventListener>,
}

impl Component for App {
    type Message = Msg;
    type Properties = Props;

    fn create(context: &Context<Self>) -> Self {
        let connection = context.props().connection.clone();
        let send = context.link().callback(|message| message);
        let mut app = Self {
            terminals: wiring::wire(&connection, &send),
            _listeners: window::listen(&connection, &send),
            status: connection.status(),
            connection,
            send,
            desk: Rc::default(),
            sign_in_failure: None,
            renderer: "webgl",
            defaults: Appearance::default(),
            settings: stored_settings(),
            applied: None,
            dialog: None,
            sign_in_link: None,
            address: Address::default(),
            finding: None,
            details: None,
            preview: None,
            attention: Attention::default(),
            cards: Cards::default(),
            sought: Default::default(),
            drafts: Drafts::default(),
            drag: None,
            sidebar: true,
            touch: Touch::default(),
            keyboard: Keyboard::default(),
            saver: Saver::default(),
            stage: NodeRef::default(),
            refocus: false,
            to_details: false,
            focus_requests: None,
            told_focus: None,
        };
        app.adapt();
        app
    }

    fn update(&mut self, _: &Context<Self>, message: Msg) -> bool {
        let focus = self.desk.layout.focus();
        let from_server = matches!(message, Msg::Connection(_));
        let may_stray = self.desk.following.is_some() && !from_server && !matches!(message, Msg::Follow(_));
        let followed = may_stray.then(|| self.desk.shown());
        let had_dialog = self.dialog.is_some();
        let (path, is_chosen) = (self.desk.path(), matches!(message, Msg::Show(_) | Msg::TaskPanel(_)));
        let is_a_step = !from_server && !matches!(message, Msg::Touch(TouchMsg::Travelled));
        self.handle(message);
        let has_left = self.desk.path() != path || self.dialog.is_some() != had_dialog;
        self.address.is_a_step |= is_a_step && (has_left || self.desk.narrow);
        self.sidebar &= !(self.desk.upright && (is_chosen || has_left && is_a_step));
        if self.dialog.is_some() && !had_dialog {
            self.keyboard.note_opener();
        }
        self.keep_company(followed);
        if self.desk.layout.focus() != focus {
            self.desk_mut().inbox &= from_server;
            // A search bar that the person has just opened on the pane keeps the keyboard.
            self.refocus |= self.finding.as_ref().map(|finding| finding.pane) != self.desk.layout.focus();
        }
        self.keep_one_view();
        let is_aside = self.desk.inbox || self.desk.task_panel.is_some();
        if self.desk.replay.is_some() && (is_aside || self.desk.replay != self.desk.layout.focus()) {
            self.desk_mut().replay = None;
        }
        let shown = self.desk.shown();
        if self.finding.as_ref().is_some_and(|finding| !shown.contains(&finding.pane)) {
            self.search(None);
        }
        if self.details.is_some_and(|details| !shown.contains(&details.pane)) {
            self.set_details(None);
        }
        self.preview = self.preview.filter(|(pane, _)| self.sidebar && !shown.contains(pane));
        if self.desk.layout.focus().is_some_and(|pane| shown.contains(&pane) && self.desk.has_rung(pane)) {
            self.desk_mut().clear_bell();
        }
        if self.status == Status::Live && self.drag.is_none() && self.desk.following.is_none() {
            self.saver.keep(&self.desk.layout, &self.send);
        }
        self.tend_cards();
        self.seek();
        self.attend();
        true
    }

    fn view(&self, _: &Context<Self>) -> Html {
        self.page()
    }

    fn rendered(&mut self, _: &Context<Self>, first: bool) {
        if first {
            self.apply_appearance();
        }
        if self.desk.greeted() {
            self.follow_with_address();
            window::reflect(&self.desk);
        }
        if std::mem::take(&mut self.to_details) {
            self.refocus &= !window::focus_first(&[".details input", ".details"]);
        }
        if let Some(selector) = self.focus_requests.take() {
            self.refocus &= !(window::focus_is_in(&selector) || window::focus_first(&[&selector]));
        }
        if self.dialog.is_none() {
            self.move_keyboard();
        }
        if self.dialog.is_none()
            && !self.desk.inbox
            && self.desk.replay.is_none()
            && std::mem::take(&mut self.refocus)
            && let Some(pane) = self.desk.layout.focus()
        {
            self.give_keyboard(pane);
        }
    }
}

impl App {
    fn desk_mut(&mut self) -> &mut Desk {
        Rc::make_mut(&mut self.desk)
    }

    fn handle(&mut self, message: Msg) {
        match message {
            Msg::Connection(update) => self.hear(update),
            Msg::Terminals(report) => self.take_report(report),
            Msg::Shortcut(Command::Palette) if self.dialog == Some(Dialog::Palette) => self.close_dialog(),
            Msg::Shortcut(Command::NextWaiting) if self.desk.greeted() => self.run(Command::NextWaiting),
            Msg::Shortcut(_) if self.dialog.is_some() || !self.desk.greeted() => {}
            Msg::Shortcut(command) => {
                let focus = self.desk.layout.focus();
                self.run(command);
                // A long render yields to input, and those keys are no longer meant for this terminal.
                if self.dialog.is_some() || !self.refocus || self.desk.layout.focus() != focus {
                    window::leave_terminal();
                }
            }
            Msg::Run(command) => self.run(command),
            Msg::RunOn(pane, command) => self.run_on(pane, command),
            Msg::Confirmed(pane, command) => self.carry_out(&pane, command),
            Msg::Link(link) => self.follow_link(&link),
            Msg::Show(pane) => self.show(pane),
            Msg::Open(dialog) => self.dialog = Some(dialog),
            Msg::CloseDialog => {
                self.close_dialog();
                self.keyboard.returns = true;
            }
            Msg::SignInAnswered => (self.sign_in_link, self.refocus) = (None, true),
            Msg::Launched(pane, place) => {
                let id = pane.id;
                // The socket may have told of it already, and of what has become of it since.
                if self.desk.pane(id).is_none() {
                    self.desk_mut().update(*pane);
                }
                self.desk_mut().layout.put(id, place);
                self.desk_mut().inbox = false;
                self.desk_mut().follow_with_task_panel();
                if matches!(self.dialog, Some(Dialog::Launcher(_))) {
                    self.close_dialog();
                }
            }
            Msg::Failed(text) => self.desk_mut().fail(text),
            Msg::Dismiss(toast) => {
                self.desk_mut().toasts.dismiss(toast);
                self.refocus |= window::focus_is_in(".toast");
            }
            Msg::Retry => {
                self.connection.retry();
                self.refocus = true;
            }
            Msg::Search(search) => {
                self.refocus |= search.is_none();
                self.search(search);
            }
            Msg::StepMatch(step) => {
                self.finding.iter().for_each(|finding| self.terminals.command(finding.pane, step))
            }
            Msg::Grab(handle, event) => self.grab(handle, &event),
            Msg::Pointer(event) => self.follow_pointer(&event),
            Msg::Nudge(divider, by) => self.nudge(divider, by),
            Msg::Choose(settings) => self.choose(settings),
            Msg::Follow(name) => self.follow(name),
            Msg::Notify(true) => {
                let send = self.send.clone();
                spawn_local(async move { send.emit(Msg::Permitted(notifications::ask_permission().await)) });
            }
            Msg::Notify(false) => self.choose(Settings { notify: false, ..self.settings.clone() }),
            Msg::Permitted(Ok(())) => self.choose(Settings { notify: true, ..self.settings.clone() }),
            Msg::Permitted(Err(why)) => self.desk_mut().fail(why.to_owned()),
            Msg::Preview(pane, Some(top)) => {
                self.preview = self.desk.you.may(Right::Watch).then_some((pane, top))
            }
            Msg::Preview(pane, None) => self.preview = self.preview.filter(|(other, _)| *other != pane),
            Msg::Details(wanted) => self.set_details(wanted),
            Msg::Jump(turn_search) => self.jump(turn_search),
            Msg::Card(id, message) => self.on_card(id, message),
            Msg::SweepCards => self.sweep_cards(),
            Msg::ClearCards => self.remove_cards(|decisions| decisions.dismiss(None)),
            Msg::Compose(pane, message) => self.on_compose(pane, message),
            Msg::Docked(pane) if self.desk.layout.focus() == Some(pane) => {}
            Msg::Docked(pane) => {
                self.desk_mut().layout.show(pane);
                self.terminals.aim_at(pane);
                self.summon(format!("[data-pane={pane}] .dock"));
            }
            Msg::ToTerminal => self.refocus = true,
            Msg::Touch(message) => self.on_touch(message),
            Msg::TaskPanel(message) => self.on_task_panel(message),
            Msg::Recovery(message) => self.on_recovery(message),
            Msg::Look => self.look(),
            Msg::Missed(missed, from) => self.take_missed(missed, from),
            Msg::DismissDigest => (self.attention.digest, self.refocus) = (Digest::default(), true),
            Msg::SurroundingsChanged => {
                self.settings = stored_settings();
                self.apply_appearance();
            }
            Msg::Saved(outcome) => {
                if let Some(why) = self.saver.finish(outcome) {
                    self.desk_mut().fail(format!("The layout was not saved: {why}"));
                }
            }
        }
    }

    fn show(&mut self, pane: PaneId) {
        self.close_dialog();
        self.attention.digest.alerts.retain(|alert| alert.pane != pane);
        if self.desk.pane(pane).is_some() {
            self.desk_mut().replay = None;
            self.desk_mut().inbox = false;
            self.desk_mut().layout.show(pane);
            self.desk_mut().follow_with_task_panel();
        }
    }

    fn choose(&mut self, settings: Settings) {
        if !SETTINGS.set(&settings.save()) {
            self.desk_mut()
                .fail("This browser would not keep the settings. They last until a reload.".into());
        }
        if settings.sound && !self.settings.sound {
            notifications::sound(AgentState::Done);
        }
        self.settings = settings;
        self.apply_appearance();
    }

    fn summon(&mut self, selector: String) {
        (self.focus_requests, self.refocus) = (Some(selector), false);
    }

    fn close_dialog(&mut self) {
        (self.dialog, self.refocus, self.keyboard.returns) = (None, true, false);
    }

    /// None closes the search bar.
    fn search(&mut self, search: Option<Search>) {
        let Some(finding) = self.finding.take() else { return };
        self.terminals.search(finding.pane, search.clone().filter(|search| !search.pattern.is_empty()));
        self.finding = search.map(|search| PaneSearch { search, ..finding });
    }

    fn apply_appearance(&mut self) {
        self.adapt();
        let appearance = self.settings.over(&self.defaults);
        let dark =
            appearance.theme == Theme::Dark || appearance.theme == Theme::System && window::prefers_dark();
        if self.applied.as_ref().is_some_and(|applied| applied.0 == appearance && applied.1 == dark) {
            return;
        }
        if let Some(root) = dom::document().document_element() {
            let _ = root.set_attribute("data-theme", if dark { "dark" } else { "light" });
        }
        self.terminals.set_appearance(&appearance, dark);
        self.applied = Some((appearance, dark));
    }
}

fn stored_settings() -> Settings {
    Settings::load(&SETTINGS.get().unwrap_or_default())
}
