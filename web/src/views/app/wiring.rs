//! Joins the connection, the terminals and the chrome.

use std::rc::Rc;

use overpane_shared::hosts;
use overpane_shared::people::Role;
use overpane_shared::socket::Notice;
use yew::Callback;

use super::{App, Msg, window};
use crate::connection::{Connection, Update, api};
use crate::dom;
use crate::model::desk::layout::Layout;
use crate::model::desk::toasts::Tone;
use crate::model::link::reattach::Status;
use crate::terminal::{Host, Report, Terminals};
use crate::views::search_bar::MatchCount;

/// What terminals need goes to them straight from the socket's handler, and only the rest goes to Yew.
pub fn wire(connection: &Rc<Connection>, send: &Callback<Msg>) -> Terminals {
    let (sender, timekeeper, reports) = (connection.clone(), connection.clone(), send.clone());
    let terminals = Terminals::new(Host {
        send: Box::new(move |request| sender.send(request)),
        clock: Box::new(move || timekeeper.clock()),
        upload: Box::new(|pane, file| Box::pin(api::upload(pane, file))),
        report: Box::new(move |report| reports.emit(Msg::Terminals(report))),
    });
    let (direct, send) = (terminals.clone(), send.clone());
    connection.listen(move |update| {
        match update {
            Update::Rows(rows) => return direct.rows(rows),
            Update::Returned => return direct.returned(),
            Update::Notice(Notice::Clipboard { pane, text }) => return direct.clipboard(pane, text),
            Update::Notice(Notice::Hello(_)) => direct.connected(),
            Update::Notice(Notice::Driver { pane, driver }) => direct.driver(pane, driver),
            Update::Status(ref status) if *status != Status::Live => direct.disconnected(),
            _ => {}
        }
        send.emit(Msg::Connection(update));
    });
    terminals
}

impl App {
    pub(super) fn hear(&mut self, update: Update) {
        match update {
            Update::Notice(notice) => self.take_notice(notice),
            Update::Status(status) => {
                if status == Status::SignedOut {
                    self.close_dialog();
                    self.desk = Rc::default();
                    window::reflect_nothing();
                } else if status == Status::Live {
                    self.sign_in_failure = None;
                } else {
                    self.desk_mut().visitors.clear();
                }
                self.refocus |= self.status == Status::SignedOut;
                self.status = status;
            }
            Update::SignInFailed(why) => self.sign_in_failure = Some(why),
            Update::OtherPerson(sign_in_link) => self.sign_in_link = Some(sign_in_link),
            Update::Doubt => self.desk_mut().fail(
                "The connection was lost as you typed. The last keys may not have arrived, and are not sent again."
                    .to_owned(),
            ),
            Update::Rows(_) | Update::Presence | Update::Returned => {}
        }
    }

    fn take_notice(&mut self, notice: Notice) {
        match notice {
            // A kiosk has nothing to do at a desk, and nobody there to take it to the wall.
            Notice::Hello(hello) if hello.you.grant.role == Role::Kiosk => {
                let _ = dom::window().location().replace(&(dom::root() + crate::views::wall::PATH));
            }
            Notice::Hello(hello) => {
                let gone =
                    self.desk.panes().iter().filter(|old| hello.panes.iter().all(|new| new.id != old.id));
                gone.for_each(|pane| self.terminals.forget(pane.id));
                self.told_focus = None;
                crate::views::unsaved::sign_in(&hello.you.name, &self.send);
                if self.desk.is_new_to(&hello) {
                    self.saver
                        .start(hello.layout.as_deref().map(Layout::load).unwrap_or_default(), &self.send);
                }
                self.saver.reconnected();
                let is_first = !self.desk.greeted();
                self.desk_mut().greet(&hello, &dom::path());
                if is_first {
                    self.visit_the_rest(&dom::path());
                    self.arrive();
                } else {
                    self.something_returned();
                }
                self.defaults = hello.appearance;
                self.apply_appearance();
            }
            Notice::Pane(pane) => {
                let id = pane.id;
                self.desk_mut().update(*pane);
                self.raise_early(Some(id));
            }
            Notice::Gone { pane } => {
                self.desk_mut().remove(pane);
                self.terminals.forget(pane);
                if self.dialog.as_ref().is_some_and(|dialog| dialog.pane() == Some(pane)) {
                    self.close_dialog();
                }
            }
            Notice::Event(event) => {
                self.raise(&event);
                self.cards.decisions.hear(&event.what);
                self.desk_mut().tell(event);
            }
            Notice::Driver { pane, driver } => self.desk_mut().set_driver(pane, driver),
            Notice::TakenOver { pane, by } => {
                self.desk_mut().toasts.add(Tone::Passing, Some(pane), format!("{by} took over."))
            }
            Notice::Company(visitors) => {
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
            Notice::Problems(problems) => self.desk_mut().problems = problems,
            Notice::Refused { pane, message } => self.desk_mut().toasts.add(Tone::Failure, pane, message),
            Notice::Beat { .. } => self.raise_early(None),
            Notice::Clipboard { .. } => {}
        }
    }

    fn something_returned(&mut self) {
        self.desk_mut().toasts.forget_outage();
        dom::announce_return();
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
            Report::MayFit(pane, may) => {
                let sized_elsewhere = &mut self.desk_mut().sized_elsewhere;
                sized_elsewhere.retain(|other| *other != pane);
                sized_elsewhere.extend(may.then_some(pane));
            }
            Report::Sticky(mods) => self.touch.sticky = mods,
            Report::FontSize(size) => {
                let mut settings = self.settings.clone();
                settings.choose_size(size.into());
                self.choose(settings);
            }
            Report::Renderer(renderer) => self.renderer = renderer,
            Report::Message(text) => self.desk_mut().toasts.add(Tone::Passing, None, text),
            Report::Matches { pane, current, total, more, error } => {
                self.take_matches(pane, total);
                if let Some(finding) = self.finding.as_mut().filter(|finding| finding.pane == pane) {
                    finding.tally = Some(MatchCount { current, total, more, error });
                }
            }
            Report::ReadOnly(pane) => self.explain_read_only(pane),
            Report::NotSent(pane) => {
                let text = "What you typed while offline was not sent. Type it again once connected.";
                self.desk_mut().toasts.add(Tone::Failure, Some(pane), text.to_owned());
            }
        }
    }
}
