//! Takes in what the server and the terminals have to say.

use overpane_shared::hosts;
use overpane_shared::people::Role;
use overpane_shared::socket::Notice;
use wasm_bindgen_futures::spawn_local;

use super::faces::KeptFaces;
use super::kept_preview::KeptPreview;
use super::{App, Msg, window};
use crate::connection::{Update, push};
use crate::dom;
use crate::model::alerts::destination;
use crate::model::desk::apps::ShownApp;
use crate::model::desk::layout::Layout;
use crate::model::desk::route::Route;
use crate::model::desk::toasts::Tone;
use crate::model::desk::view::View;
use crate::model::link::reattach::Status;
use crate::model::people::presence::PanePresence;
use crate::terminal::Report;
use crate::views::dialogs::Dialog;
use crate::views::search_bar::MatchCount;
use crate::views::task_panel::TaskPanelMsg;

/// A greeting takes some time to come, so two of one server's give slightly different starts.
const SAME_START_MS: u64 = 3000;

impl App {
    pub(super) fn hear(&mut self, update: Update) {
        let was_signed_out = self.session.is_signed_out();
        self.session.hear(&update);
        match update {
            Update::Notice(notice) => self.take_notice(notice),
            Update::Status(status) => {
                if status == Status::SignedOut {
                    self.close_dialog();
                    self.desk_mut().sign_out();
                    window::reflect_nothing();
                } else if status != Status::Live {
                    self.desk_mut().visitors.clear();
                }
                if was_signed_out {
                    self.focus.request_terminal();
                }
            }
            Update::Doubt => self.desk_mut().fail(
                "The connection was lost as you typed. The last keys may not have arrived, and are not sent again."
                    .to_owned(),
            ),
            Update::SignInFailed(_) | Update::OtherPerson(_) => {}
            Update::Rows(_) | Update::Presence | Update::Returned => {}
        }
    }

    fn take_notice(&mut self, notice: Notice) {
        match notice {
            // A kiosk has nothing to do at a desk, and nobody there to take it to the wall.
            Notice::Hello(hello) if hello.you.grant.role == Role::Kiosk => {
                let _ = dom::window().location().replace(&(dom::root() + &Route::Wall.path()));
            }
            Notice::Hello(hello) => {
                let gone =
                    self.desk.panes().iter().filter(|old| hello.panes.iter().all(|new| new.id != old.id));
                gone.for_each(|pane| self.services.terminals.forget(pane.id));
                self.told_focus = None;
                crate::views::unsaved::sign_in(&hello.you.name, &self.send);
                if self.desk.is_new_to(&hello) {
                    self.saver.start(hello.layout.as_deref().map(Layout::load).unwrap_or_default());
                }
                self.saver.reconnected();
                let started = dom::now().saturating_sub(hello.now);
                if started.abs_diff(self.desk.server_started) > SAME_START_MS {
                    self.desk_mut().server_started = started;
                }
                let is_first = !self.desk.greeted();
                self.desk_mut().greet(&hello, &dom::path());
                if is_first {
                    self.dialog = Dialog::at(&dom::path());
                    KeptFaces::restore(self.desk_mut());
                    KeptPreview::restore(self.desk_mut());
                    self.arrive();
                } else {
                    self.something_returned();
                }
                self.preferences.set_defaults(hello.appearance);
                self.apply_preferences();
            }
            Notice::Pane(pane) => self.desk_mut().update(*pane),
            Notice::Gone { pane } => {
                self.desk_mut().remove(pane);
                self.services.terminals.forget(pane);
                if self.dialog.as_ref().is_some_and(|dialog| dialog.pane() == Some(pane)) {
                    self.close_dialog();
                }
            }
            Notice::Event(event) => {
                self.attention.raise(&event, &self.desk, self.is_attended(), self.preferences.settings());
                self.cards.hear(&event.what);
                self.desk_mut().tell(event);
            }
            Notice::Driver { pane, driver } => self.desk_mut().set_driver(pane, driver),
            Notice::TakenOver { pane, by } => {
                self.desk_mut().toasts.add(Tone::Passing, Some(pane), format!("{by} took over."))
            }
            Notice::Presence(visitors) => {
                let is_narrow = self.desk.narrow;
                self.desk_mut().meet(visitors, is_narrow)
            }
            Notice::Projects(projects) => self.desk_mut().set_projects(projects),
            Notice::Hosts(hosts) => {
                let was_away =
                    |host: &hosts::Host| self.desk.host(&host.name).is_some_and(|old| !old.reachable);
                if hosts.iter().any(|host| host.reachable && was_away(host)) {
                    self.something_returned();
                }
                self.desk_mut().hosts = hosts;
            }
            Notice::Ports(ports) => self.desk_mut().ports = ports,
            Notice::Problems(problems) => self.desk_mut().problems = problems,
            Notice::Refused { pane, message } => self.desk_mut().toasts.add(Tone::Failure, pane, message),
            Notice::Beat { .. } | Notice::Clipboard { .. } => {}
        }
    }

    /// Renews the push subscription, and goes to the decision that the page was opened for, if any.
    fn arrive(&mut self) {
        let (renewal, send) = (push::renew(self.desk.you.name.clone()), self.send.clone());
        spawn_local(async move { renewal.await.unwrap_or_else(|why| send.emit(Msg::Failed(why))) });

        let link = dom::path() + &dom::window().location().hash().unwrap_or_default();
        let (pane, Some(card)) = destination(&link) else { return };
        dom::replace_address(&dom::path());
        if self.desk.panes().iter().flat_map(|pane| &pane.decisions).any(|open| open.id == card) {
            self.follow_link(&link);
        } else {
            self.desk_mut().toasts.add(Tone::Passing, pane, "That decision is no longer open.".into());
        }
    }

    fn something_returned(&mut self) {
        self.desk_mut().toasts.forget_outage();
        dom::announce_return();
    }

    /// A task's panel would hide it.
    pub(super) fn show_app(&mut self, app: Option<ShownApp>) {
        match app {
            Some(_) if matches!(self.desk.view, View::Task(_)) => self.on_task_panel(TaskPanelMsg::Close),
            Some(_) => {}
            None => self.focus.request_terminal(),
        }
        self.desk_mut().shown_app = app;
    }

    pub(super) fn take_report(&mut self, report: Report) {
        match report {
            // A report can trail the change of tab that hid its pane.
            Report::Focused(pane) => {
                if self.desk.shown().contains(&pane) {
                    self.desk_mut().layout.show(pane);
                }
            }
            Report::File(pane, mention) => self.open_mention(pane, mention),
            Report::LocalAddress(pane, url) => {
                match crate::model::terminal::local::parts(&url)
                    .and_then(|(port, path)| self.desk.app_at(pane, port, path))
                {
                    Some(app) => self.show_app(Some(app)),
                    None => dom::open_tab(&url),
                }
            }
            Report::MayFit(pane, may) => self.desk_mut().set_sized_elsewhere(pane, may),
            Report::Sticky(mods) => self.sticky = mods,
            Report::FontSize(size) => {
                let mut settings = self.preferences.settings().clone();
                settings.choose_size(size.into());
                self.choose(settings);
            }
            Report::Renderer(renderer) => self.renderer = renderer,
            Report::Message(text) => self.desk_mut().toasts.add(Tone::Passing, None, text),
            Report::Matches { pane, current, total, more, error } => {
                self.overlays.take_matches(pane, MatchCount { current, total, more, error })
            }
            Report::ReadOnly(id) => {
                if let Some(why) =
                    self.desk.pane(id).and_then(|pane| PanePresence::of(&self.desk, pane).read_only)
                {
                    self.desk_mut().toasts.add(Tone::Passing, Some(id), why.explain());
                }
            }
            Report::NotSent(pane) => {
                let text = "What you typed while offline was not sent. Type it again once connected.";
                self.desk_mut().toasts.add(Tone::Failure, Some(pane), text.to_owned());
            }
        }
    }
}
