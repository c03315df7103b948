//! How alerts reach a person away from the page: push on this device, webhooks, and the mute over them all.

pub mod audience;
mod webhooks;

use std::pin::Pin;

use overpane_shared::alerts::Channels;
use overpane_shared::people::{Person, Right};
use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use self::webhooks::Webhooks;
use super::Modal;
use crate::connection::{alerts, push};
use crate::views::app::Msg;
use crate::views::context::use_send;
use crate::views::controls::{button, choice, failure};

/// A request, the part of the dialog that it is about, and what to say if it works.
pub struct Change(Part, &'static str, Pin<Box<dyn Future<Output = Result<(), String>>>>);

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Mute,
    Push,
    Webhooks,
}

#[derive(Properties, PartialEq)]
pub struct Props {
    pub you: Person,
}

#[component]
pub fn AlertsView(Props { you }: &Props) -> Html {
    let send = &use_send();
    // With this browser's endpoint, if it has one.
    let loaded = use_state(|| None::<Result<(Channels, Option<String>), String>>);
    let outcome = use_state(|| None::<(Part, Result<&'static str, String>)>);
    let run = {
        let (loaded, outcome) = (loaded.setter(), outcome.setter());
        Callback::from(move |Change(part, success, request)| {
            let (loaded, outcome) = (loaded.clone(), outcome.clone());
            outcome.set(Some((part, Ok("Working…"))));
            spawn_local(async move {
                let result = request.await;
                let endpoint = push::endpoint().await;
                loaded.set(Some(alerts::channels().await.map(|channels| (channels, endpoint))));
                outcome.set(Some((part, result.map(|()| success))));
            });
        })
    };
    let load = run.reform(|()| Change(Part::Mute, "", Box::pin(async { Ok(()) })));
    use_effect_with((), {
        let load = load.clone();
        move |()| load.emit(())
    });
    let said = |part| match outcome.as_ref().filter(|(about, _)| *about == part) {
        Some((_, Err(why))) => failure(Some(why)),
        Some((_, Ok(text))) if !text.is_empty() => html! { <p class="aside" role="status">{*text}</p> },
        _ => Html::default(),
    };
    let body = match &*loaded {
        None => html! { <div class="late"><p class="aside">{"Loading…"}</p></div> },
        Some(Err(why)) => {
            html! { <div class="refusal">{failure(Some(why))}{button("button", "Try again", load.reform(drop))}</div> }
        }
        Some(Ok((channels, endpoint))) => {
            let mute = |label, muted| {
                let change = move |_| Change(Part::Mute, "", Box::pin(alerts::mute(muted)));
                choice(label, channels.muted == muted, run.reform(change))
            };
            html! {
                <>
                    <div class="field">
                        <span>{"Your alerts"}</span>
                        <div class="choices">{mute("On", false)}{mute("Muted", true)}</div>
                        <small>{"On all your devices. To mute one pane, use its menu."}</small>
                        {said(Part::Mute)}
                    </div>
                    <div class="field push">
                        <span>{"Push"}</span>
                        {pushing(channels, endpoint.as_deref(), &you.name, &run)}
                        {said(Part::Push)}
                    </div>
                    if you.may(Right::Operate) {
                        <div class="field">
                            <span>{"Webhooks"}</span>
                            <Webhooks all={channels.webhooks.clone()} run={&run} />
                            {said(Part::Webhooks)}
                        </div>
                    }
                </>
            }
        }
    };
    html! {
        <Modal class="alerts" label="Alerts">
            <div class="fields">{body}</div>
            <footer>{button("button primary", "Done", send.reform(|_| Msg::CloseDialog))}</footer>
        </Modal>
    }
}

fn pushing(channels: &Channels, endpoint: Option<&str>, name: &str, run: &Callback<Change>) -> Html {
    if let Some(obstacle) = push::obstacle() {
        return html! { <p class="obstacle">{obstacle.advice()}</p> };
    }
    let hint = html! { <small>{"It arrives with the page closed, and is held back while you are at any of your pages."}</small> };
    let Some(own) = channels.pushes.iter().find(|push| Some(&*push.endpoint) == endpoint) else {
        let name = name.to_owned();
        let on = move |_| Change(Part::Push, "Push is on.", Box::pin(push::turn_on(name.clone())));
        return html! { <><div class="choices">{button("button", "Turn on for this device", run.reform(on))}</div>{hint}</> };
    };
    let (tested, ended) = (own.endpoint.clone(), own.endpoint.clone());
    let test =
        move |_| Change(Part::Push, "The push service took it.", Box::pin(alerts::test_push(tested.clone())));
    let off = move |_| Change(Part::Push, "Push is off.", Box::pin(push::turn_off(ended.clone())));
    html! {
        <>
            <div class="choices">
                {button("button", "Send a test", run.reform(test))}{button("button", "Turn off", run.reform(off))}
            </div>
            {hint}
            {last_attempt(own.failure.as_deref())}
        </>
    }
}

fn last_attempt(why: Option<&str>) -> Html {
    why.map(|why| html! { <small class="failure">{format!("The last attempt failed: {why}")}</small> })
        .unwrap_or_default()
}
