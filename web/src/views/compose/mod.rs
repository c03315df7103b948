//! The box in which a prompt is written, with its pane's queue above it. It floats, as a card does.

mod queue;
mod saved;
mod targets;

use std::rc::Rc;

use icondata_lu as lu;
use overpane_shared::pane::{Pane, PaneId};
use overpane_shared::prompt::Takes;
use wasm_bindgen::JsCast;
use web_sys::{ClipboardEvent, DataTransfer, HtmlElement, HtmlInputElement, HtmlTextAreaElement};
use yew::prelude::*;

use self::queue::QueueView;
use self::saved::Saved;
use super::app::{ComposeMsg, Msg};
use super::controls::{icon, icon_button, keep_keyboard, own_key, send_if, submits};
use crate::dom;
use crate::model::compose::{Draft, Outcome, words};
use crate::model::desk::Desk;
use crate::model::desk::faces::Face;
use crate::terminal::input::{files_in, files_of};
use crate::views::context::{use_desk, use_send};
use crate::views::conversation;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub draft: Rc<Draft>,
    pub online: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Panel {
    Saved,
    Targets,
    Time,
}

#[component]
pub fn ComposeView(Props { draft, online }: &Props) -> Html {
    let (desk, send) = (&use_desk(), &use_send());
    let (text_box, picker, panel) = (use_node_ref(), use_node_ref(), use_state(|| None));
    let id = draft.pane;
    let tell = send.reform(move |message| Msg::Compose(id, message));
    // Only the first text comes from a render. The app writes later ones into the box itself.
    let first = use_memo((), |()| AttrValue::from(draft.text.clone()));
    let Some(pane) = desk.pane(id) else { return Html::default() };

    let submit = {
        let text_box = text_box.clone();
        let text = move || text_box.cast::<HtmlTextAreaElement>().map(|element| element.value());
        let panel = panel.clone();
        tell.reform(move |()| {
            if *panel == Some(Panel::Time) {
                panel.set(None);
            }
            ComposeMsg::Send(text().unwrap_or_default())
        })
    };
    let on_key = send_if(&submit, move |event| {
        conversation::turn_page(id, &event);
        submits(&event).then_some(())
    });
    let on_escape = send_if(&tell, |event| (own_key(&event) == "Escape").then_some(ComposeMsg::Close));
    let toggle = |picture, label: &'static str, own: Panel| {
        let (is_open, panel) = (*panel == Some(own), panel.setter());
        html! {
            <button type="button" class="icon-button" title={label} aria-label={label} aria-pressed={is_open.to_string()}
                onclick={move |_| panel.set((!is_open).then_some(own))}>{icon(picture)}</button>
        }
    };
    let pick = {
        let picker = picker.clone();
        Callback::from(move |_| picker.cast::<HtmlElement>().iter().for_each(HtmlElement::click))
    };
    let picked = tell.reform(|event: Event| {
        let picker: HtmlInputElement = event.target_unchecked_into();
        let files = files_of(picker.files());
        // So that the same file can be picked again.
        picker.set_value("");
        ComposeMsg::Attach(files)
    });
    let (pasted, dropped) = (tell.clone(), tell.clone());
    let use_saved = {
        let panel = panel.setter();
        tell.reform(move |text| {
            panel.set(None);
            ComposeMsg::Insert(text)
        })
    };

    let receivers = draft.receivers(desk.panes());
    let obstacle =
        if *online { draft.obstacle(desk.panes()) } else { Some("Offline. The draft is kept.".into()) };
    let usable = obstacle.is_none() && !draft.is_sending() && !draft.text.trim().is_empty();
    let note = obstacle.or_else(|| match receivers[..] {
        [only] if only.readiness.takes == Takes::Later => Some(words::readiness(only)),
        _ => None,
    });
    // Under a conversation the box is one line, and lies in its pane beyond doubt.
    let placeholder = match desk.face(id) {
        Face::Conversation => "Write a prompt…".to_owned(),
        Face::Terminal => format!("Write a prompt for {}…", pane.name),
    };
    html! {
        <section class="compose" aria-label={format!("Prompt for {}", pane.name)} onkeydown={on_escape}
            onmousedown={keep_keyboard} ondragover={|event: DragEvent| event.prevent_default()}
            ondrop={move |event: DragEvent| attach(&event, event.data_transfer(), &dropped)}>
            <div class="shelves">
                <QueueView pane={id} queue={pane.queue.clone()} steers={pane.readiness.steers} {online} />
                if *panel == Some(Panel::Saved) { <Saved text={draft.text.clone()} choose={use_saved} /> }
                if *panel == Some(Panel::Targets) { {targets::targets(draft, desk, &tell)} }
                if *panel == Some(Panel::Time) || draft.at.is_some() { {time(draft, &tell, panel.setter())} }
                <ul class="outcomes" role="status">{for draft.outcomes.iter().map(|each| outcome(each, pane, desk, draft))}</ul>
            </div>
            <textarea ref={text_box} name="prompt" aria-label="Prompt" rows="2" defaultvalue={(*first).clone()}
                {placeholder}
                oninput={tell.reform(|_| ComposeMsg::Typed)} onkeydown={on_key}
                onpaste={move |event: Event| attach(&event, event.unchecked_ref::<ClipboardEvent>().clipboard_data(), &pasted)} />
            <footer>
                <input ref={picker} type="file" multiple=true hidden=true onchange={picked} />
                {icon_button(lu::LuPaperclip, "Attach files", pick)}
                {toggle(lu::LuBookmark, "Saved prompts", Panel::Saved)}
                {toggle(lu::LuClock, "Send at a time", Panel::Time)}
                {toggle(lu::LuUsers, "Send to several agents", Panel::Targets)}
                <span class="aside note">{note}</span>
                <button type="button" class="button primary" aria-disabled={(!usable).to_string()} onclick={submit.reform(drop)}>
                    <span class="label">{if draft.at.is_some() { "Queue".to_owned() } else { words::action(pane, &receivers) }}</span>
                </button>
                {icon_button(lu::LuX, "Close, and keep the draft (Esc)", tell.reform(|_| ComposeMsg::Close))}
            </footer>
        </section>
    }
}

/// It stays open while a time is set, so that none is set unseen.
fn time(draft: &Draft, tell: &Callback<ComposeMsg>, panel: UseStateSetter<Option<Panel>>) -> Html {
    let oninput = tell.reform(|event: InputEvent| {
        ComposeMsg::Schedule(dom::api_time(event.target_unchecked_into::<HtmlInputElement>().value().into()))
    });
    let clear = tell.reform(move |_| {
        panel.set(None);
        ComposeMsg::Schedule(None)
    });
    html! {
        <section class="schedule">
            <header>
                <h3>{"Send at"}</h3>
                <input type="datetime-local" name="at" aria-label="Send at" {oninput} />
                <span class="detail">{draft.at.as_deref().map(dom::clock)}</span>
                {icon_button(lu::LuX, "Send with no delay", clear)}
            </header>
        </section>
    }
}

/// Text is left to the browser.
fn attach(event: &Event, data: Option<DataTransfer>, tell: &Callback<ComposeMsg>) {
    if let Some(files) = data.as_ref().and_then(files_in) {
        event.prevent_default();
        tell.emit(ComposeMsg::Attach(files));
    }
}

fn outcome((id, outcome): &(PaneId, Outcome), own: &Pane, desk: &Desk, draft: &Draft) -> Html {
    let name = desk.pane(*id).map_or_else(|| id.to_string(), |pane| pane.name.clone());
    html! {
        <li data-outcome={id.to_string()} class={if outcome.is_failure() { "failure" } else { "aside" }}>
            if draft.outcomes.len() > 1 || *id != own.id { <strong>{name}{": "}</strong> }
            {words::outcome(outcome)}
        </li>
    }
}
