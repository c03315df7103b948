//! What the root component provides to every view below it.
//!
//! The services and the sender never change, so they cause no render. The desk changes with every pane, and
//! renders each component that uses it again, so those that come in numbers take narrow props instead.

use std::rc::Rc;

use yew::prelude::*;

use super::app::Msg;
use super::services::Services;
use crate::model::desk::Desk;
use crate::terminal::Terminals;

const MISSING: &str = "the root component provides this context";

#[hook]
pub fn use_services() -> Services {
    use_context().expect(MISSING)
}

#[hook]
pub fn use_terminals() -> Terminals {
    use_services().terminals
}

#[hook]
pub fn use_desk() -> Rc<Desk> {
    use_context().expect(MISSING)
}

/// Sends messages to the app. The wall has no app, so there it sends nothing.
#[hook]
pub fn use_send() -> Callback<Msg> {
    use_context().unwrap_or_default()
}

/// The same as [`use_send`], for a struct component.
pub fn sender(context: &Context<impl Component>) -> Callback<Msg> {
    context.link().context(Callback::noop()).map(|(send, _)| send).unwrap_or_default()
}

/// The same as [`use_terminals`], for a struct component.
pub fn terminals(context: &Context<impl Component>) -> Terminals {
    context.link().context::<Services>(Callback::noop()).expect(MISSING).0.terminals
}
