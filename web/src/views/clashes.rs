//! Two versions of some lines side by side, and the choice of what takes their place.

use std::rc::Rc;

use web_sys::{HtmlElement, HtmlTextAreaElement};
use yew::prelude::*;

use super::controls::button;
use crate::dom::{self, Stored};
use crate::model::clashes::{Choices, Part, joined};

/// Unchanged lines shown around a clash.
const CONTEXT: usize = 3;

const KEPT: Stored = Stored::Tab("overpane.clashes");

#[derive(Properties, PartialEq)]
pub struct Props {
    pub parts: Rc<[Part]>,
    /// What the two sides are called.
    pub sides: [AttrValue; 2],
    /// The label of the button that ends it.
    pub action: AttrValue,
    /// It gets the whole text.
    pub done: Callback<String>,
    pub cancel: Callback<()>,
}

#[component]
pub fn Clashes(Props { parts, sides, action, done, cancel }: &Props) -> Html {
    let choices = use_mut_ref(|| {
        KEPT.get().and_then(|kept| serde_json::from_str::<Choices>(&kept).ok()).unwrap_or_default()
    });
    let (redraw, chosen, list) = (use_force_update(), choices.borrow().of(parts), use_node_ref());
    use_effect_with(list.clone(), |list| {
        // What led here is gone, and the keyboard with it.
        _ = list.cast::<HtmlElement>().filter(|_| dom::focus_is_lost()).map(|list| list.focus());
    });
    let (own, kept) = (parts.clone(), choices.clone());
    let choose = Callback::from(move |(index, text): (usize, String)| {
        kept.borrow_mut().choose(&own, index, text);
        KEPT.set(&serde_json::to_string(&*kept.borrow()).unwrap_or_default());
        redraw.force_update();
    });
    let same = |at: usize| {
        if let Some(Part::Same(text)) = parts.get(at) { text.lines().collect() } else { Vec::new() }
    };
    let clashes = (0..)
        .zip(parts.iter())
        .filter_map(|(at, part)| if let Part::Clash(both) = part { Some((at, both)) } else { None });
    let each = clashes.enumerate().map(|(index, (at, both))| {
        let take = |label: String, text: String| {
            let is_taken = (chosen[index].as_ref() == Some(&text)).to_string();
            html! { <button type="button" class="choice" aria-pressed={is_taken} onclick={choose.reform(move |_| (index, text.clone()))}>{label}</button> }
        };
        let side = |(name, text): (&AttrValue, &String)| html! {
            <div>
                <h4>{name}</h4>
                <pre>if text.is_empty() { <i>{"No lines"}</i> } else { {text} }</pre>
                {take("Take this".to_owned(), text.clone())}
            </div>
        };
        let oninput = choose.reform(move |event: InputEvent| (index, event.target_unchecked_into::<HtmlTextAreaElement>().value()));
        let (before, after) = (same(usize::saturating_sub(at, 1)), same(at + 1));
        html! {
            <section key={index} class="clash">
                <h3>{format!("{} of {}", index + 1, chosen.len())}</h3>
                <pre class="aside">{before[before.len().saturating_sub(CONTEXT)..].join("\n")}</pre>
                <div class="sides">{for sides.iter().zip(both).map(side)}</div>
                {take("Take both".to_owned(), both.concat())}
                if let Some(text) = &chosen[index] {
                    <textarea aria-label={format!("The result of {}", index + 1)} rows={text.lines().count().clamp(2, 12).to_string()}
                        value={text.clone()} {oninput} placeholder="No lines" autocapitalize="off" autocorrect="off" spellcheck="false" />
                }
                <pre class="aside">{after[..after.len().min(CONTEXT)].join("\n")}</pre>
            </section>
        }
    });
    let (left, own, done) =
        (chosen.iter().filter(|text| text.is_none()).count(), parts.clone(), done.clone());
    let finish = move |_| {
        let text = joined(&own, &choices.borrow().of(&own));
        text.into_iter().for_each(|text| done.emit(text));
    };
    html! {
        <div class="clashes">
            <div ref={list} tabindex="0" role="group" aria-label="Conflicts">{for each}</div>
            <footer>
                <span class="detail">{if left == 0 { "You can edit each result".to_owned() } else { format!("{left} left to choose") }}</span>
                {button("button", "Back", cancel.reform(drop))}
                <button type="button" class="button primary" disabled={left > 0} onclick={finish}>{action}</button>
            </footer>
        </div>
    }
}
