//! Handles what comes out of the socket.

use std::rc::Rc;

use overpane_shared::socket::{Notice, Request};

use super::socket::Arrival;
use super::{Connection, Update, api};
use crate::dom::steady_now;
use crate::dom::{self, Stored};
use crate::model::link::reattach::{Cause, Input};
use crate::model::link::upgrade::{self, Verdict};

/// The builds that this tab has reloaded for since it last matched its server.
const TRIED: Stored = Stored::Tab("overpane.reloaded-for");

impl Connection {
    pub(super) fn arrive(self: &Rc<Self>, arrival: Arrival) {
        let live = self.link.borrow().is_live();
        if live && !matches!(arrival, Arrival::Closed(_)) {
            // This only puts the deadline off, so the timer can stay as it is.
            self.link.borrow_mut().step(Input::Heard, dom::now());
        }
        match arrival {
            Arrival::Bytes(bytes) => match postcard::from_bytes(&bytes) {
                Ok(rows) => self.tell(Update::Rows(rows)),
                Err(error) => self.hang_up(format!("an unreadable frame: {error}")),
            },
            Arrival::Text(text) => {
                let theirs = if live { None } else { upgrade::greeting_build(&text) };
                match theirs.filter(|theirs| self.build.as_ref().is_some_and(|ours| ours != theirs)) {
                    Some(build) => self.upgrade(build),
                    None => match serde_json::from_str(&text) {
                        Ok(notice) => self.notice(notice),
                        Err(error) => self.hang_up(format!("an unreadable notice: {error}")),
                    },
                }
            }
            Arrival::Closed(code) => self.hang_up(format!("the socket closed with code {code}")),
        }
    }

    /// After a message that was not understood, only a new connection is sure to be right.
    fn hang_up(self: &Rc<Self>, why: String) {
        self.note(why);
        self.step(Input::Closed);
    }

    fn notice(self: &Rc<Self>, notice: Notice) {
        match &notice {
            Notice::Hello(hello) => {
                self.set_clock(hello.now);
                self.cursor.replace(Some(hello.cursor.clone()));
                TRIED.set("");
                self.step(Input::Greeted);
                if self.presence.borrow().present() {
                    self.send(Request::Presence { present: true });
                }
            }
            // Answered here and not from a timer, which a hidden page gets only once a minute.
            Notice::Beat { now } => {
                self.set_clock(*now);
                self.send(Request::Pong);
                return;
            }
            Notice::Event(event) => drop(self.cursor.replace(Some(event.cursor.clone()))),
            _ => {}
        }
        self.tell(Update::Notice(notice));
    }

    fn set_clock(&self, server_now: u64) {
        self.clock_offset.set(server_now as f64 - steady_now());
    }

    /// The socket is of no use, since frames differ between builds.
    fn upgrade(self: &Rc<Self>, build: String) {
        self.instead(api::page(), move |this, page| {
            Input::Failed(
                match upgrade::judge(&build, page.ok().as_deref(), &TRIED.get().unwrap_or_default()) {
                    _ if this.reloading.get() => Cause::Upgrading,
                    Verdict::Wait => Cause::Upgrading,
                    // With no record of the attempt, a loop could not be told.
                    Verdict::Reload { tried } if TRIED.set(&tried) => {
                        this.reloading.set(true);
                        let _ = dom::window().location().reload();
                        Cause::Upgrading
                    }
                    Verdict::Reload { .. } | Verdict::Stuck => Cause::Outdated,
                },
            )
        });
    }
}
