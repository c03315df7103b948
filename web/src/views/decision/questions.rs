//! An agent's questions, each with its options and a box for a free answer.

use overpane_shared::decision::{Choice, Offer, Question};
use web_sys::HtmlInputElement;
use yew::prelude::*;

use crate::model::decisions::Slot;
use crate::model::decisions::reply::Edit;
use crate::views::app::CardMsg;
use crate::views::controls::{on_enter, prose_box, send_if};

pub fn questions(slot: &Slot, questions: &[Question], tell: &Callback<CardMsg>, armed: bool) -> Html {
    let submit = send_if(tell, move |()| armed.then_some(CardMsg::Answer(Choice::Allow)));
    let all =
        questions.iter().enumerate().map(|(at, each)| question(slot, at, each, &tell.reform(CardMsg::Edit)));
    html! { <div class="questions" onkeydown={on_enter(submit)}>{for all}</div> }
}

fn question(slot: &Slot, at: usize, question: &Question, edit: &Callback<Edit>) -> Html {
    let (pick, read_only) = (slot.reply.pick(at), slot.decision.card.choices.is_empty());
    let option = |Offer { label, description }: &Offer| {
        let own = label.clone();
        let onchange = edit.reform(move |event: Event| {
            Edit::Choose(at, own.clone(), event.target_unchecked_into::<HtmlInputElement>().checked())
        });
        html! {
            <label class="option">
                <input type={if question.multiple { "checkbox" } else { "radio" }} disabled={read_only}
                    name={format!("{} {at}", slot.decision.id)} checked={pick.labels.contains(label)} {onchange} />
                <span>
                    {label}
                    if let Some(description) = description { <span class="aside">{" · "}{description}</span> }
                </span>
            </label>
        }
    };
    html! {
        <fieldset>
            <legend>
                if let Some(header) = &question.header { <span class="aside">{header}{" · "}</span> }
                {&question.question}
            </legend>
            {for question.options.iter().map(option)}
            if !read_only {
                {prose_box("free", &pick.free, "Something else…", edit.reform(move |text| Edit::Free(at, text)))}
            }
        </fieldset>
    }
}
