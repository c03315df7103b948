//! What can be done with one pane.

use overpane_shared::pane::{Pane, PaneId};
use web_sys::Element;
use yew::prelude::*;

use super::{Dialog, Modal};
use crate::model::attention::main_agent;
use crate::model::desk::Desk;
use crate::model::desk::commands::{Command, PaneCommand, Topic};
use crate::model::desk::faces::Face;
use crate::model::desk::tree::Side;
use crate::views::app::Msg;
use crate::views::controls::{keys, step_focus};

const GROUPS: [&[PaneCommand]; 5] = [
    &[
        PaneCommand::Compose,
        PaneCommand::Interrupt,
        PaneCommand::Resume,
        PaneCommand::HandOver,
        PaneCommand::TakeOver,
        PaneCommand::Fit,
    ],
    &[
        PaneCommand::Face(Face::Conversation),
        PaneCommand::Face(Face::Terminal),
        PaneCommand::Find,
        PaneCommand::Details(Topic::Now),
        PaneCommand::Details(Topic::Turns),
        PaneCommand::Details(Topic::Why),
    ],
    &[
        PaneCommand::Rename,
        PaneCommand::Audience,
        PaneCommand::Budget,
        PaneCommand::Mark(true),
        PaneCommand::Mark(false),
        PaneCommand::Replay,
        PaneCommand::Record { keys: false },
        PaneCommand::StopRecording,
    ],
    &[
        PaneCommand::Split(Side::Right),
        PaneCommand::Split(Side::Below),
        PaneCommand::ToNewTab,
        PaneCommand::Hide,
    ],
    DESTRUCTIVE,
];

const DESTRUCTIVE: &[PaneCommand] = &[PaneCommand::Restart, PaneCommand::End, PaneCommand::Close];

pub fn open_menu(pane: PaneId, send: &Callback<Msg>) -> Callback<MouseEvent> {
    open_at(send, move |at| Dialog::Menu(pane, at))
}

pub fn open_at(send: &Callback<Msg>, menu: impl Fn((i32, i32)) -> Dialog + 'static) -> Callback<MouseEvent> {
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
        Msg::Open(menu(at))
    })
}

pub fn menu(desk: &Desk, id: PaneId, at: (i32, i32), send: &Callback<Msg>) -> Html {
    let is_offered = |item: &&PaneCommand| {
        let has_details =
            |pane: &Pane| **item != PaneCommand::Details(Topic::Now) || main_agent(pane).is_some();
        desk.pane(id)
            .is_some_and(|pane| item.suits(pane) && desk.offers_on(pane, **item) && has_details(pane))
    };
    let item = |&item: &PaneCommand| {
        let command = Command::OnPane(item);
        html! {
            <button type="button" class={classes!("row", DESTRUCTIVE.contains(&item).then_some("destructive"))}
                role="menuitem" onclick={send.reform(move |_| Msg::RunOn(id, item))}>
                {command.label()}{keys(command)}
            </button>
        }
    };
    let groups = GROUPS.iter().map(|group| group.iter().filter(is_offered).map(item).collect::<Vec<_>>());
    let items = groups.filter(|group| !group.is_empty()).collect::<Vec<_>>().join(&html! { <hr /> });
    html! {
        <Modal key="menu" class="menu" label="Pane" bare=true {at}>
            <div role="menu" onkeydown={step_focus}>{for items}</div>
        </Modal>
    }
}
