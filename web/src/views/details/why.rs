//! The evidence behind a state, and a recording for when the state is wrong.

use overpane_shared::agent::Explanation;
use overpane_shared::pane::Pane;
use overpane_shared::replay::Recording;
use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use super::{fact, use_fetched};
use crate::connection::{api, replay};
use crate::dom;
use crate::views::agent::{badge, shape};
use crate::views::answer::answered;
use crate::views::app::Msg;
use crate::views::context::use_send;
use crate::views::controls::button;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub pane: Pane,
    pub may_record: bool,
}

#[component]
pub fn Why(Props { pane, may_record }: &Props) -> Html {
    let send = &use_send();
    let (id, (fetched, again)) = (pane.id, use_fetched(pane, api::explain));
    let on = pane.recording.as_ref().is_some_and(|recording| recording.on && recording.evidence);
    let toggle = attempt(send, "change the recording", move || {
        replay::record(id, Recording { on: !on, keys: false, evidence: true })
    });
    let explanations = answered(&fetched, &again, |all| match all.as_slice() {
        [] => {
            html! { <p class="aside">{"No agent was found in this pane, so there is no state to explain."}</p> }
        }
        all => all.iter().map(explanation).collect(),
    });
    html! {
        <>
            if *may_record { <section class="recording">
                <p class="aside">
                    {"Wrong state? Record it happening for a bug report. Typed text is masked, but the screen, \
                      prompts and answers are in the file."}
                </p>
                <div class="choices">
                    {button("button", if on { "Stop recording" } else { "Start recording" }, toggle)}
                    if pane.recording.is_some() {
                        {button("button", "Download", attempt(send, "download the recording", move || replay::download(id, None)))}
                    }
                    {button("button", "Refresh", again.reform(drop))}
                </div>
            </section> }
            {explanations}
        </>
    }
}

fn explanation(why: &Explanation) -> Html {
    html! {
        <section class="explanation">
            <h3 class="heading">
                {shape(why.state)}
                <span class="name">{&why.kind}</span>
                <span class="detail">{badge(why.state, why.reason.as_deref())}</span>
            </h3>
            <dl>
                {fact("Source", Some(why.source.as_str()))}
                {fact("Rule", why.rule.as_deref())}
                {fact("Manifest", why.manifest.as_deref())}
                {fact("Version", why.manifest_version.as_deref())}
            </dl>
            <ul class="evidence" aria-label="Evidence, newest first">
                for evidence in why.evidence.iter().rev() {
                    <li>
                        <span class="aside">{dom::time_of_day(dom::parse_time(&evidence.at))}</span>
                        <span><strong>{&evidence.source}</strong>{" "}{&evidence.what}</span>
                    </li>
                }
            </ul>
        </section>
    }
}

fn attempt<F: Future<Output = Result<(), api::Error>> + 'static>(
    send: &Callback<Msg>,
    what: &'static str,
    act: impl Fn() -> F + 'static,
) -> Callback<MouseEvent> {
    let send = send.clone();
    Callback::from(move |_| {
        let (send, acting) = (send.clone(), act());
        spawn_local(async move {
            if let Err(error) = acting.await {
                send.emit(Msg::Failed(format!("Could not {what}: {}", error.message)));
            }
        });
    })
}
