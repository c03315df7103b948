//! Passes each message to the part that it is for, and then brings the other parts in line.

use overpane_shared::pane::PaneId;
use overpane_shared::people::Right;
use overpane_shared::socket::Request;
use wasm_bindgen_futures::spawn_local;

use super::{App, ComposeMsg, Msg, TouchMsg, keyboard, notifications, screen};
use crate::connection::Update;
use crate::dom;
use crate::model::attention::pending_link::PendingLink;
use crate::model::desk::commands::{Command, Topic};
use crate::model::desk::faces::Face;
use crate::model::desk::settings::Settings;
use crate::model::focus::{Focus, Target};
use crate::views::conversation;
use crate::views::dialogs::Dialog;

impl App {
    pub(super) fn take(&mut self, message: Msg) {
        let (focused, location, had_dialog) =
            (self.desk.layout.focus(), self.desk.location(), self.dialog.is_some());
        let from_server = matches!(message, Msg::Connection(_) | Msg::HeldNotices | Msg::Loaded);
        let is_a_step = !from_server && !matches!(message, Msg::HistoryMoved);
        let is_a_choice = matches!(message, Msg::Show(_) | Msg::Seek(..) | Msg::TaskPanel(_));
        let may_stray = self.desk.following.is_some() && !from_server && !matches!(message, Msg::Follow(_));
        let followed = may_stray.then(|| self.desk.shown());

        self.handle(message);

        let has_left = self.desk.location() != location || self.dialog.is_some() != had_dialog;
        if is_a_step && (has_left || self.desk.narrow) {
            self.history.note_step();
        }
        if is_a_choice || is_a_step && has_left {
            self.desk_mut().uncover();
        }
        if self.dialog.is_some() && !had_dialog {
            self.keyboard.note_opener();
        }
        self.share_focus(followed);
        if self.desk.layout.focus() != focused {
            if !from_server {
                self.desk_mut().view.close_inbox();
            }
            // A search bar that the person has just opened on the pane keeps the keyboard.
            if self.overlays.search().map(|search| search.pane) != self.desk.layout.focus() {
                self.focus.request_terminal();
            }
        }
        self.settle();
    }

    /// Brings every part in line with the desk as it is now.
    fn settle(&mut self) {
        self.desk_mut().settle_view();
        let shown = self.desk.shown();
        if self.overlays.search().is_some_and(|search| !shown.contains(&search.pane)) {
            self.overlays.set_search(None);
        }
        if self.overlays.details().is_some_and(|details| !shown.contains(&details.pane)) {
            self.set_details(None);
        }
        self.preview = self.preview.filter(|(pane, _)| self.desk.has_sidebar() && !shown.contains(pane));
        if self.desk.layout.focus().is_some_and(|pane| shown.contains(&pane)) {
            self.desk_mut().clear_bell();
        }
        if self.session.is_live() && !self.pointer.is_dragging() && self.desk.following.is_none() {
            self.saver.keep(&self.desk.layout);
        }
        self.cards.follow(&self.desk);
        self.reach_pending_link();
        self.drafts.follow(&self.desk);
        self.faces.follow(&self.desk);
        self.kept_preview.follow(&self.desk);
        self.attention.attend(&self.desk, &self.in_view());
    }

    fn handle(&mut self, message: Msg) {
        match message {
            Msg::Connection(update) => self.hear(update),
            Msg::HeldNotices => {
                self.held.take().into_iter().for_each(|notice| self.hear(Update::Notice(notice)))
            }
            Msg::Loaded => {}
            Msg::Terminals(report) => self.take_report(report),
            Msg::Shortcut(command) => self.on_shortcut(command),
            Msg::Run(command) => self.run(command),
            Msg::RunOn(pane, command) => self.run_on(pane, command),
            Msg::Confirmed(pane, command) => self.carry_out(&pane, command),
            Msg::Link(link) => self.follow_link(&link),
            Msg::HistoryMoved => self.follow_history(),
            Msg::Show(pane) => self.show(pane),
            Msg::Seek(pane, entry) => {
                self.show(pane);
                self.desk_mut().seek(pane, entry);
            }
            Msg::Open(dialog) => self.dialog = Some(dialog),
            Msg::CloseDialog => (self.dialog, self.focus) = (None, Focus::ToOrTerminal(Target::DialogOpener)),
            Msg::SignInAnswered => {
                self.session.forget_link();
                self.focus.request_terminal();
            }
            Msg::Launched(pane, place) => {
                let (id, desk) = (pane.id, self.desk_mut());
                desk.add_if_new(*pane);
                desk.layout.put(id, place);
                desk.view.close_inbox();
                desk.follow_with_task_panel();
                if matches!(self.dialog, Some(Dialog::Launcher(_) | Dialog::Past(_) | Dialog::HandOver(_))) {
                    self.close_dialog();
                }
            }
            Msg::Failed(text) => self.desk_mut().fail(text),
            Msg::Dismiss(toast) => self.dismiss_toast(toast),
            Msg::Retry => {
                self.services.connection.retry();
                self.focus.request_terminal();
            }
            Msg::Search(search) => {
                if search.is_none() {
                    self.focus.request_terminal();
                }
                self.overlays.set_search(search);
            }
            Msg::StepMatch(step) => self.overlays.step_match(step),
            Msg::Grab(handle, event) => self.pointer.grab(handle, &event),
            Msg::Pointer(event) => {
                if self.pointer.follow(&event, &self.stage, &mut self.desk) {
                    self.focus.request_terminal();
                }
            }
            Msg::Nudge(divider, by) => self.desk_mut().nudge_divider(divider, by),
            Msg::Choose(settings) => self.choose(settings),
            Msg::Follow(name) => {
                let desk = self.desk_mut();
                match name {
                    Some(name) => desk.follow(name, desk.narrow),
                    None => desk.stop_following(None),
                }
                self.focus.request_terminal();
            }
            Msg::Notify(true) => {
                let send = self.send.clone();
                spawn_local(async move { send.emit(Msg::Permitted(notifications::ask_permission().await)) });
            }
            Msg::Notify(false) => {
                self.choose(Settings { notify: false, ..self.preferences.settings().clone() })
            }
            Msg::Permitted(Ok(())) => {
                self.choose(Settings { notify: true, ..self.preferences.settings().clone() })
            }
            Msg::Permitted(Err(why)) => self.desk_mut().fail(why.to_owned()),
            Msg::Preview(pane, Some(top)) => {
                self.preview = self.desk.you.may(Right::ReadScreens).then_some((pane, top))
            }
            Msg::Preview(pane, None) => self.preview = self.preview.filter(|(other, _)| *other != pane),
            Msg::ShowApp(app) => self.show_app(app),
            Msg::WidenApp(is_wide) => self.desk_mut().is_app_wide = is_wide,
            Msg::Details(wanted) => self.set_details(wanted),
            Msg::Jump(turn) => self.overlays.jump(turn),
            Msg::Card(id, message) => {
                let (online, view) = (self.session.is_live(), self.desk.view);
                if let Some(pane) = self.cards.handle(id, message, online, view, &mut self.focus) {
                    self.show(pane);
                    self.desk_mut().set_face(pane, Face::Terminal);
                }
            }
            Msg::SweepCards => self.cards.sweep(self.desk.view, &mut self.focus),
            Msg::ClearCards => self.cards.dismiss(None, self.desk.view, &mut self.focus),
            Msg::Compose(pane, message) => self.on_compose(pane, message),
            Msg::Docked(pane) if self.desk.layout.focus() == Some(pane) => {}
            Msg::Docked(pane) => {
                self.desk_mut().layout.show(pane);
                self.services.terminals.aim_at(pane);
                self.focus = Focus::To(Target::Dock(pane));
            }
            Msg::ToTerminal => self.focus.request_terminal(),
            Msg::Touch(TouchMsg::Panes) => self.desk_mut().view.open_pane_list(),
            Msg::Touch(TouchMsg::Inbox) => self.desk_mut().view.open_inbox(),
            Msg::Touch(TouchMsg::Back) => self.desk_mut().go_back(),
            Msg::Touch(TouchMsg::Write(pane, photos)) => {
                self.open_compose_box(pane);
                self.on_compose(pane, ComposeMsg::Attach(photos));
            }
            Msg::TaskPanel(message) => self.on_task_panel(message),
            Msg::Recovery(message) => self.on_recovery(message),
            Msg::Look => {
                let is_drawn =
                    |pane: &PaneId| self.services.terminals.is_drawn(*pane) || conversation::is_drawn(*pane);
                let drawn = self.in_view().into_iter().filter(is_drawn);
                self.attention.look(drawn.filter_map(|pane| self.desk.pane(pane)));
            }
            Msg::EnvironmentChanged => {
                self.preferences.reload();
                self.apply_preferences();
            }
            Msg::ViewportChanged => {
                screen::follow_viewport();
                self.services.terminals.relayout();
            }
            Msg::Saved(outcome) => {
                if let Err(why) = self.saver.finish(outcome) {
                    self.desk_mut().fail(format!("The layout was not saved: {why}"));
                }
            }
        }
    }

    fn on_shortcut(&mut self, command: Command) {
        match command {
            Command::Palette if self.dialog == Some(Dialog::Palette) => self.close_dialog(),
            _ if !self.desk.greeted() => {}
            Command::NextWaiting => self.run(command),
            _ if self.dialog.is_some() => {}
            _ => {
                let focused = self.desk.layout.focus();
                self.run(command);
                // A long render yields to input, and those keys are no longer meant for this terminal.
                if self.dialog.is_some()
                    || !self.focus.wants_terminal()
                    || self.desk.layout.focus() != focused
                {
                    keyboard::leave_terminal();
                }
            }
        }
    }

    pub(super) fn show(&mut self, pane: PaneId) {
        self.close_dialog();
        self.desk_mut().show(pane);
    }

    pub(super) fn close_dialog(&mut self) {
        self.dialog = None;
        self.focus.request_terminal_instead_of(&Target::DialogOpener);
    }

    pub(super) fn set_details(&mut self, wanted: Option<(PaneId, Topic)>) {
        self.overlays.set_details(wanted);
        match wanted {
            Some(_) => self.focus = Focus::ToOrTerminal(Target::Details),
            None => self.focus.request_terminal_instead_of(&Target::Details),
        }
    }

    pub(super) fn open_compose_box(&mut self, pane: PaneId) {
        self.drafts.open(pane, &self.desk);
        self.show(pane);
        self.focus = Focus::To(Target::ComposeBox(pane));
    }

    pub(super) fn on_compose(&mut self, pane: PaneId, message: ComposeMsg) {
        self.drafts.handle(pane, message, self.session.is_live(), &mut self.desk, &mut self.focus);
    }

    pub(super) fn dismiss_toast(&mut self, toast: u32) {
        self.desk_mut().toasts.dismiss(toast);
        if dom::focus_is_in(".toast") {
            self.focus.request_terminal();
        }
    }

    pub(super) fn choose(&mut self, settings: Settings) {
        if !self.preferences.choose(settings) {
            self.desk_mut()
                .fail("This browser would not keep the settings. They last until a reload.".into());
        }
        self.apply_preferences();
    }

    pub(super) fn is_attended(&self) -> bool {
        self.session.is_live() && self.desk.greeted() && self.services.connection.is_present()
    }

    /// The panes that a present person has before them, with nothing over them.
    fn in_view(&self) -> Vec<PaneId> {
        if self.is_attended() && self.dialog.is_none() { self.desk.shown() } else { Vec::new() }
    }

    /// Tells the server which pane has the focus, so that colleagues can follow. `followed` is what was on the
    /// stage before a change that the person made while following somebody, which a change of panes ends.
    fn share_focus(&mut self, followed: Option<Vec<PaneId>>) {
        let focused = self.desk.layout.focus().filter(|_| !self.desk.view.is_inbox());
        if followed.is_some_and(|followed| followed != self.desk.shown()) {
            self.desk_mut().stop_following(focused);
        }
        // A follower names none, so that two who follow each other stand still.
        let pane = focused.filter(|_| self.desk.following.is_none());
        if pane != self.told_focus && self.services.connection.send(Request::Focus { pane }) {
            self.told_focus = pane;
        }
    }

    fn follow_history(&mut self) {
        let path = dom::path();
        if self.desk.greeted() && path != self.route().path() {
            self.close_dialog();
            self.desk_mut().visit(&path);
            self.dialog = Dialog::at(&path);
        }
        self.history.forget_step();
    }

    pub(super) fn follow_link(&mut self, link: &str) {
        self.pending_link = PendingLink::new(link);
        if !self.pending_link.names_pane() && !self.desk.view.is_inbox() {
            self.desk_mut().view.open_inbox();
        }
    }

    fn reach_pending_link(&mut self) {
        if let Some(pane) = self.pending_link.take_pane(&self.desk) {
            self.show(pane);
        }
        let decision = self.pending_link.take_decision(self.cards.decisions());
        let Some(decision) = decision.filter(|it| self.desk.layout.focus() == Some(it.pane)) else { return };
        self.cards.unfold(&decision.id);
        // A pane shows only its oldest card.
        let top = self.cards.decisions().top(decision.pane);
        if top.is_some_and(|(top, _)| top.decision.id != decision.id) {
            self.desk_mut().view.open_inbox();
        } else {
            self.desk_mut().view.close_inbox();
        }
        self.focus = Focus::To(Target::Card(decision.id));
    }
}
