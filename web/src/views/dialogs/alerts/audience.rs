//! Who gets one pane's alerts.

use icondata_lu as lu;
use overpane_shared::alerts::Interest;
use overpane_shared::pane::Pane;
use overpane_shared::people::{Person, Right};
use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use crate::connection::alerts;
use crate::model::alerts::told;
use crate::model::desk::commands::PaneCommand;
use crate::views::app::Msg;
use crate::views::context::use_send;
use crate::views::controls::{button, choice, failure, icon};
use crate::views::dialogs::Modal;

/// For a pane's header, if it has an assignee or its alerts are not for the reader.
pub fn badge(pane: &Pane, send: &Callback<Msg>) -> Html {
    let (id, assignee) = (pane.id, pane.audience.assignee.as_ref());
    if assignee.is_none() && !pane.silenced {
        return Html::default();
    }
    let label = [
        assignee.map(|name| format!("Assigned to {name}.")),
        pane.silenced.then(|| "You get no alerts from it.".into()),
    ];
    let label = label.into_iter().flatten().collect::<Vec<_>>().join(" ");
    html! {
        <button type="button" class="assignee" title={label.clone()} aria-label={label}
            onclick={send.reform(move |_| Msg::RunOn(id, PaneCommand::Audience))}>
            {icon(if pane.silenced { lu::LuBellOff } else { lu::LuBell })}
            if let Some(name) = assignee { <span class="label">{name}</span> }
        </button>
    }
}

#[derive(Properties, PartialEq)]
pub struct Props {
    pub pane: Pane,
    pub you: Person,
}

/// A change shows when the socket tells of the pane.
#[component]
pub fn AudienceView(Props { pane, you }: &Props) -> Html {
    let send = &use_send();
    let (id, names, refusal) = (pane.id, use_state(Vec::new), use_state(|| None));
    let may_assign = you.may(Right::Operate);
    use_effect_with((names.setter(), refusal.setter()), move |(names, refusal)| {
        let (names, refusal) = (names.clone(), refusal.clone());
        if may_assign {
            spawn_local(async move {
                alerts::assignees(id).await.map_or_else(|why| refusal.set(Some(why)), |all| names.set(all));
            });
        }
    });
    let assignee = |name: Option<String>| {
        let (label, refusal) = (name.clone().unwrap_or_else(|| "Nobody".to_owned()), refusal.setter());
        let is_chosen = pane.audience.assignee == name;
        let assign = move |_| {
            let (assigning, refusal) = (alerts::assign(id, name.clone()), refusal.clone());
            spawn_local(async move { refusal.set(assigning.await.err()) });
        };
        choice(&label, is_chosen, assign.into())
    };
    let interest = |(label, interest)| {
        let refusal = refusal.setter();
        let heed = move |_| {
            let refusal = refusal.clone();
            spawn_local(async move { refusal.set(alerts::heed(id, interest).await.err()) });
        };
        choice(label, pane.audience.interest(&you.name) == interest, heed.into())
    };
    let interests =
        [("As assigned", Interest::Usual), ("Follow", Interest::Follow), ("Mute", Interest::Mute)];
    html! {
        <Modal class="audience" label={format!("Alerts of {}", pane.name)}>
            if may_assign {
                <div class="field">
                    <span>{"Assignee"}</span>
                    <div class="choices">{assignee(None)}{for names.iter().cloned().map(Some).map(assignee)}</div>
                </div>
            }
            <div class="field"><span>{"You"}</span><div class="choices">{for interests.map(interest)}</div></div>
            {failure(refusal.as_deref())}
            <footer>
                <span role="status">{told(pane, &you.name)}</span>
                {button("button primary", "Done", send.reform(|_| Msg::CloseDialog))}
            </footer>
        </Modal>
    }
}
