//! Asks before a command that loses something.

use overpane_shared::pane::Pane;
use yew::prelude::*;

use super::Modal;
use crate::model::desk::commands::PaneCommand;
use crate::model::desk::words::Warning;
use crate::views::app::Msg;
use crate::views::controls::button;

/// Cancel comes first and so has the focus: a second Enter loses nothing.
pub fn confirm(pane: Box<Pane>, command: PaneCommand, warning: Warning, send: &Callback<Msg>) -> Html {
    html! {
        <Modal key="confirm" class="confirm" label={warning.question}>
            <p>{warning.loss}</p>
            <footer>
                {button("button", "Cancel", send.reform(|_| Msg::CloseDialog))}
                {button("button danger", warning.verb, send.reform(move |_| Msg::Confirmed(pane.clone(), command)))}
            </footer>
        </Modal>
    }
}
