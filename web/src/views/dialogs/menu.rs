//! What can be done with one pane.

use overpane_shared::pane::PaneId;
use web_sys::Element;
use yew::prelude::*;

use super::{Dialog, Modal};
use crate::model::desk::Desk;
use crate::model::desk::commands::{Command, PaneCommand, Topic};
use crate::model::desk::tree::Side;
use crate::views::app::Msg;
use crate::views::controls::{keys, step_focus};

const ITEMS: [PaneCommand; 18] = [
    PaneCommand::Compose,
    PaneCommand::Interrupt,
    PaneCommand::Rename,
    PaneCommand::Audience,
    PaneCommand::Find,
    PaneCommand::Details(Topic::Turns),
    PaneCommand::Details(Topic::Why),
    PaneCommand::Replay,
    PaneCommand::Record { keys: false },
    PaneCommand::StopRecording,
    PaneCommand::Split(Side::Right),
    PaneCommand::Split(Side::Below),
    PaneCommand::ToNewTab,
    PaneCommand::Hide,
    PaneCommand::Resume,
    PaneCommand::Restart,
    PaneCommand::End,
    PaneCommand::Close,
];

pub fn open_menu(pane: PaneId, send: &Callback<Msg>) -> Callback<MouseEvent> {
    send.reform(move |event: MouseEvent| {
        event.prevent_default();
        // A button that is pressed with a key gives no point.
        let at = match (event.client_x(), event.client_y()) {
            (0, 0) => {
                let target = event.target_unchecked_into::<Element>().get_bounding_client_rect();
                (target.left() as i32, target.bottom() as i32)
            }
            point => point,
        };
        Msg::Open(Dialog::Menu(pane, at))
    })
}

pub fn menu(desk: &Desk, id: PaneId, at: (i32, i32), send: &Callback<Msg>) -> Html {
    let suitable = ITEMS.into_iter().filter(|item| desk.pane(id).is_some_and(|pane| item.suits(pane)));
    let items = suitable.filter(|item| desk.you.may(item.right())).map(|item| {
        let command = Command::OnPane(item);
        html! {
            <button type="button" class="row" role="menuitem" onclick={send.reform(move |_| Msg::RunOn(id, item))}>
                {command.label()}{keys(command)}
            </button>
        }
    });
    html! {
        <Modal key="menu" class="menu" label="Pane" bare=true {at} {send}>
            <div role="menu" onkeydown={step_focus}>{for items}</div>
        </Modal>
    }
}
