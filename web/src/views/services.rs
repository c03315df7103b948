//! Joins the connection and the terminals to a root component, which is the desk's or the wall's.

use std::rc::Rc;

use overpane_shared::api::{Appearance, Theme};
use overpane_shared::socket::Notice;
use yew::prelude::*;

use crate::connection::{Connection, Update, api};
use crate::dom;
use crate::model::link::reattach::Status;
use crate::terminal::{Host, Report, Terminals};

#[derive(Properties, PartialEq)]
pub struct RootProps {
    pub connection: Rc<Connection>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Input {
    /// The terminals take keys, so they hear who drives and what a program has copied.
    Taken,
    Ignored,
}

#[derive(Clone, PartialEq)]
pub struct Services {
    pub connection: Rc<Connection>,
    pub terminals: Terminals,
}

impl Services {
    /// What terminals need goes to them straight from the socket's handler, and only the rest goes to Yew.
    pub fn start(
        props: &RootProps,
        input: Input,
        updates: Callback<Update>,
        reports: Callback<Report>,
    ) -> Self {
        let connection = props.connection.clone();
        let (sender, timekeeper) = (connection.clone(), connection.clone());
        let terminals = Terminals::new(Host {
            send: Box::new(move |request| sender.send(request)),
            clock: Box::new(move || timekeeper.clock()),
            upload: Box::new(|pane, file| Box::pin(api::upload(pane, file))),
            report: Box::new(move |report| reports.emit(report)),
        });
        let (direct, takes_input) = (terminals.clone(), input == Input::Taken);
        connection.listen(move |update| {
            match update {
                Update::Rows(rows) => return direct.rows(rows),
                Update::Returned => return direct.returned(),
                Update::Notice(Notice::Clipboard { pane, text }) if takes_input => {
                    return direct.clipboard(pane, text);
                }
                Update::Notice(Notice::Driver { pane, driver }) if takes_input => direct.driver(pane, driver),
                Update::Notice(Notice::Hello(_)) => direct.connected(),
                Update::Status(ref status) if *status != Status::Live => direct.disconnected(),
                _ => {}
            }
            updates.emit(update);
        });
        Self { connection, terminals }
    }

    /// Gives the style sheets their theme, and the terminals their font and colours.
    pub fn apply_appearance(&self, appearance: &Appearance, is_dark: bool) {
        let (root, theme) = (gloo_utils::document_element(), if is_dark { "dark" } else { "light" });
        if root.get_attribute("data-theme").as_deref() != Some(theme) {
            let _ = root.set_attribute("data-theme", theme);
        }
        self.terminals.set_appearance(appearance, is_dark);
    }
}

pub fn is_dark(theme: Theme) -> bool {
    theme == Theme::Dark || theme == Theme::System && dom::matches(dom::DARK)
}
