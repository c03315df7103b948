//! What lies on the stage besides panes: dividers, the hint for a drop, and the empty state.

use overpane_shared::people::Right;
use overpane_shared::review::counted;
use yew::prelude::*;

use super::app::Msg;
use super::context::use_send;
use super::controls::{button, keys, place, send_if};
use crate::dom;
use crate::model::desk::Desk;
use crate::model::desk::commands::Command;
use crate::model::desk::drag::DragHandle;
use crate::model::desk::layout::Place;
use crate::model::desk::tree::{Axis, Divider, Rect};
use crate::model::people::Section;

/// How far an arrow key moves a divider, as a part of both its halves.
const NUDGE: f64 = 0.05;

#[hook]
fn use_placed(rect: Rect) -> NodeRef {
    let node = use_node_ref();
    use_effect_with((node.clone(), rect), |(node, rect)| place(node, *rect));
    node
}

#[derive(Properties, PartialEq)]
pub struct DividerProps {
    pub divider: Divider,
}

#[component]
pub fn DividerView(props: &DividerProps) -> Html {
    let (divider, send) = (props.divider, &use_send());
    let (class, orientation, line) = match divider.axis {
        Axis::Across => ("divider across", "vertical", Rect { width: 0.0, ..divider.second }),
        Axis::Down => ("divider down", "horizontal", Rect { height: 0.0, ..divider.second }),
    };
    let node = use_placed(line);
    let onpointerdown = send.reform(move |event| Msg::Grab(DragHandle::Divider(divider), event));
    let onkeydown = send_if(send, move |event: KeyboardEvent| match event.key().as_str() {
        "ArrowLeft" | "ArrowUp" => Some(Msg::Nudge(divider.index, -NUDGE)),
        "ArrowRight" | "ArrowDown" => Some(Msg::Nudge(divider.index, NUDGE)),
        _ => None,
    });
    html! {
        <div ref={node} {class} role="separator" tabindex="0" aria-label="Divider" aria-orientation={orientation}
            aria-valuenow={((divider.part() * 100.0).round() as u32).to_string()} {onpointerdown} {onkeydown} />
    }
}

#[derive(Properties, PartialEq)]
pub struct DropProps {
    pub place: Place,
    pub rect: Rect,
}

#[component]
pub fn DropHint(props: &DropProps) -> Html {
    let node = use_placed(props.rect);
    html! { <div ref={node} class="drop-hint">{(props.place == Place::NewTab).then_some("In a tab of its own")}</div> }
}

pub fn empty(desk: &Desk, send: &Callback<Msg>) -> Html {
    let (may_start, phone) = (desk.offers(Command::NewPane), Command::People(Section::Phone));
    html! {
        <div class="message">
            if desk.panes().is_empty() && !may_start {
                <h2>{"No panes yet"}</h2>
                <p>{"The panes that you may see are listed here once somebody starts them."}</p>
            } else if desk.panes().is_empty() {
                <h2>{"No panes yet"}</h2>
                <p>{"Start an agent or a shell here, or from a terminal with "}<code>{"overpane run -- claude"}</code></p>
            } else {
                <h2>{format!("{} hidden", counted(desk.panes().len(), "pane"))}</h2>
                <p>{"Hiding ends nothing. Choose a pane in the sidebar."}</p>
            }
            if may_start {
                {button("button primary", "New pane", send.reform(|_| Msg::Run(Command::NewPane)))}
                {keys(Command::NewPane)}
            }
            if desk.panes().is_empty() && desk.you.may(Right::Own) && !dom::is_touch() {
                {button("button", phone.label(), send.reform(move |_| Msg::Run(phone)))}
            }
        </div>
    }
}
