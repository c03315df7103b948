//! A decision's card, over its pane or in the inbox. It never takes the keyboard by itself.

mod detail;
mod questions;
pub mod sight;

use std::rc::Rc;

use gloo_timers::callback::Timeout;
use icondata_lu as lu;
use overpane_shared::agent::AgentState;
use overpane_shared::decision::{Card, Choice, Detail};
use web_sys::Element;
use yew::prelude::*;

use self::detail::DetailView;
pub use self::detail::diff;
use super::agent::{elapsed, shape};
use super::app::{CardMsg, Msg};
use super::controls::{
    button, failure, icon_button, keep_keyboard, keys, on_enter, own_key, prose_box, send_if,
};
use crate::model::decisions::reply::Edit;
use crate::model::decisions::{ARMING_MS, Position, Slot, words};
use crate::model::desk::commands::Command;
use crate::views::context::use_send;

#[derive(Clone, PartialEq)]
pub enum Placement {
    /// The card floats over its pane, and this many more wait behind it.
    Pane(usize),
    /// The card floats over the whole page, and so bears its pane's name.
    Lifted(String, usize),
    /// The card is folded while another pane's is lifted.
    Behind,
    /// The card is in the inbox, with its pane's name and where that works.
    Inbox(String, String),
}

#[derive(Properties, PartialEq)]
pub struct Props {
    pub slot: Rc<Slot>,
    pub placement: Placement,
    pub position: Position,
    pub online: bool,
}

/// False for a moment after each change of what a person would have aimed at.
#[hook]
fn use_armed<T: Clone + PartialEq + 'static>(shown: T) -> bool {
    let armed_for = use_state(|| None);
    let arm = armed_for.setter();
    use_effect_with(shown.clone(), move |shown| {
        let shown = shown.clone();
        arm.set(None);
        let timer = Timeout::new(ARMING_MS, move || arm.set(Some(shown)));
        move || drop(timer)
    });
    *armed_for == Some(shown)
}

#[component]
pub fn CardView(props: &Props) -> Html {
    let (Props { slot, placement, .. }, send) = (props, &use_send());
    let (card, id) = (&slot.decision.card, slot.decision.id.clone());
    let (matter, held_back, pane) = (use_node_ref(), use_state_eq(|| None), slot.decision.pane);
    let tell = {
        let (matter, held_back) = (matter.clone(), held_back.setter());
        send_if(send, move |step| {
            let why = match (&step, matter.cast::<Element>()) {
                (CardMsg::Answer(choice), Some(matter)) => sight::hold_back(&matter, *choice),
                _ => None,
            };
            held_back.set(why);
            why.is_none().then(|| Msg::Card(id.clone(), step))
        })
    };
    let is_docked = !matches!(placement, Placement::Inbox(..));
    let folded = slot.is_folded() && is_docked || *placement == Placement::Behind;
    let is_lifted = matches!(placement, Placement::Lifted(..));
    let armed = use_armed((card.clone(), props.position, folded, is_lifted, props.online, slot.is_open()));
    let unfold = {
        let (send, tell) = (send.clone(), tell.clone());
        Callback::from(move |_| {
            tell.emit(CardMsg::Fold(false));
            send.emit(Msg::Show(pane));
        })
    };
    let onkeydown =
        send_if(send, |event: KeyboardEvent| (own_key(&event) == "Escape").then_some(Msg::ToTerminal));
    let class = classes!("decision-card", folded.then_some("folded"), slot.outcome().map(|_| "closed"));
    html! {
        <article {class} tabindex="-1" aria-label={words::heading(card)} data-decision={slot.decision.id.clone()}
            aria-description={words::plainly(&card.summary)} data-armed={armed.to_string()} {onkeydown} onmousedown={keep_keyboard}>
            {header(props, folded, send)}
            if !folded {
                <div ref={matter} class="matter">
                    if let Detail::Questions { questions } = &card.detail {
                        {questions::questions(slot, questions, &tell, armed)}
                    } else {
                        <DetailView card={card.clone()} />
                    }
                    if let Detail::Menu { options, .. } = &card.detail { {menu(props, options, &tell, armed)} }
                </div>
                {notes(card)}
                {failure(slot.failure.as_deref().or(*held_back))}
                {footer(props, &tell, armed)}
            }
            if is_docked {
                if folded {
                    {icon_button(lu::LuChevronUp, "Unfold", unfold)}
                } else {
                    {icon_button(lu::LuChevronDown, "Fold", tell.reform(|_| CardMsg::Fold(true)))}
                }
            }
        </article>
    }
}

fn header(Props { slot, placement, .. }: &Props, folded: bool, send: &Callback<Msg>) -> Html {
    let (decision, pane) = (&slot.decision, slot.decision.pane);
    let heading = words::heading(&decision.card);
    html! {
        <header class="heading">
            {shape(if slot.is_open() { AgentState::NeedsYou } else { AgentState::Exited })}
            if let Placement::Inbox(name, _) | Placement::Lifted(name, _) = placement {
                <button type="button" class="name" title="Go to the pane" onclick={send.reform(move |_| Msg::Show(pane))}>
                    {name}
                </button>
            }
            <h3>{heading}</h3>
            <span class="detail">
                if folded { {slot.outcome().unwrap_or(&decision.card.summary)} }
                if let Placement::Inbox(_, place) = placement { {"in "}{place} }
            </span>
            if let Placement::Pane(more @ 1..) | Placement::Lifted(_, more @ 1..) = placement { <span class="aside more">{format!("{more} more")}</span> }
            if slot.is_open() {
                if let Placement::Pane(_) | Placement::Lifted(..) = placement { {keys(Command::Answer)} }
                {elapsed(&decision.since)}
            }
        </header>
    }
}

fn notes(card: &Card) -> Html {
    let always = card.always.as_ref().filter(|_| card.choices.contains(&Choice::Always));
    html! {
        <>
            if card.is_cut { <p class="aside">{"This is only the beginning. The terminal has all of it."}</p> }
            if let Some(always) = always {
                <p class="aside always">
                    <strong>{words::button(card.kind, Choice::Always)}{": "}</strong>{words::plainly(always)}
                </p>
            }
            if let Some(why) = &card.read_only { <p class="aside">{why}</p> }
        </>
    }
}

fn is_live(Props { slot, online, .. }: &Props, armed: bool) -> bool {
    armed && *online && slot.is_open() && slot.sending.is_none()
}

/// One tap chooses.
fn menu(props: &Props, options: &[String], tell: &Callback<CardMsg>, armed: bool) -> Html {
    let usable = is_live(props, armed) && !props.slot.decision.card.choices.is_empty();
    let option = |label: &String| {
        let (tell, own) = (tell.clone(), label.clone());
        let onclick = move |_| {
            if usable {
                tell.emit(CardMsg::Edit(Edit::Choose(0, own.clone(), true)));
                tell.emit(CardMsg::Answer(Choice::Allow));
            }
        };
        let is_chosen = props.slot.sending.is_some() && props.slot.reply.pick(0).labels.contains(label);
        html! {
            <button type="button" class="option" aria-disabled={(!usable).to_string()} aria-busy={is_chosen.to_string()} {onclick}>
                {words::plainly(label)}
            </button>
        }
    };
    html! { <div class="menu-options" role="group" aria-label="Its choices">{for options.iter().map(option)}</div> }
}

/// The outcome lies over the buttons, so that the card keeps its size.
fn footer(props: &Props, tell: &Callback<CardMsg>, armed: bool) -> Html {
    let (slot, card) = (&props.slot, &props.slot.decision.card);
    let (is_live, is_menu) = (is_live(props, armed), matches!(card.detail, Detail::Menu { .. }));
    let answer = |choice| send_if(tell, move |()| is_live.then_some(CardMsg::Answer(choice)));
    // A button that is `disabled` would drop the keyboard.
    let choice = |choice: Choice| {
        let usable = is_live && slot.reply.answer(card, choice).is_some();
        html! {
            <button type="button" class={classes!("button", (choice == Choice::Allow).then_some("wanted"))}
                data-choice={choice.as_str()} aria-disabled={(!usable).to_string()}
                aria-busy={(slot.sending == Some(choice)).to_string()} onclick={answer(choice).reform(drop)}>
                {words::button(card.kind, choice)}
            </button>
        }
    };
    let typed = tell.reform(|text| CardMsg::Edit(Edit::Message(text)));
    html! {
        <footer>
            {for Choice::ALL.into_iter().filter(|each| card.choices.contains(each) && !is_menu).map(choice)}
            if card.takes_message && card.choices.contains(&Choice::Deny) {
                <span class="why" onkeydown={on_enter(answer(Choice::Deny))}>
                    {prose_box("message", &slot.reply.message, words::message_hint(card.kind), typed)}
                </span>
            }
            if card.choices.is_empty() || card.is_cut || is_menu {
                {button("button", "Go to the terminal", tell.reform(|_| CardMsg::ToTerminal))}
            }
            if let Some(outcome) = slot.outcome() {
                <div class="outcome" role="status">
                    <span title={outcome.to_owned()}>{outcome}</span>
                    if slot.is_overtaken() { {button("button", "Dismiss", tell.reform(|_| CardMsg::Dismiss))} }
                </div>
            }
        </footer>
    }
}
