//! Gives a pane another name.

use overpane_shared::pane::PaneId;
use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use super::Modal;
use crate::connection::api;
use crate::views::app::Msg;
use crate::views::context::use_send;
use crate::views::controls::{button, failure, focus_and_select, on_enter, text_box, typed};

#[derive(Properties, PartialEq)]
pub struct Props {
    pub pane: PaneId,
    pub name: String,
}

#[component]
pub fn Rename(props: &Props) -> Html {
    let (pane, send) = (props.pane, &use_send());
    let (name, refusal) = (use_state(|| props.name.clone()), use_state(|| None));
    let input = use_node_ref();
    use_effect_with(input.clone(), focus_and_select);

    let submit = {
        let (input, refusal, send) = (input.clone(), refusal.setter(), send.clone());
        Callback::from(move |()| {
            let (renaming, refusal, send) =
                (api::rename(pane, typed(&input).trim().to_owned()), refusal.clone(), send.clone());
            spawn_local(async move {
                match renaming.await {
                    Ok(()) => send.emit(Msg::CloseDialog),
                    Err(error) => refusal.set(Some(error.message)),
                }
            });
        })
    };
    html! {
        <Modal class="rename" label={format!("Rename {}", props.name)}>
            <div onkeydown={on_enter(submit.clone())}>{text_box(&input, "name", &name, "", name.setter().into())}</div>
            {failure(refusal.as_deref())}
            <footer>
                {button("button", "Cancel", send.reform(|_| Msg::CloseDialog))}
                {button("button primary", "Rename", submit.reform(drop))}
            </footer>
        </Modal>
    }
}
