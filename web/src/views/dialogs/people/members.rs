//! People with their devices, and ending either.

use overpane_shared::people::{Device, Member, OWNER};
use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use crate::connection::people;
use crate::dom;
use crate::model::desk::Desk;
use crate::views::answer::{answered, use_answer};
use crate::views::context::use_desk;
use crate::views::controls::{button, failure};
use crate::views::presence::avatar;

#[component]
pub fn Members() -> Html {
    let desk = &use_desk();
    let (members, again) = use_answer(desk.visitors.len(), people::members);
    answered(&members, &again, |members| {
        html! {
            <>
                <ul class="ledger">{for members.iter().map(|each| member(each, desk, &again))}</ul>
                if members.len() == 1 { <p class="aside">{"Nobody else is here yet. Choose Invite to let somebody in."}</p> }
            </>
        }
    })
}

fn member(Member { person, devices, invited_until }: &Member, desk: &Desk, done: &Callback<()>) -> Html {
    let name = &person.name;
    let is_here = *name == desk.you.name || desk.visitors.iter().any(|other| other.name == *name);
    let invited = invited_until.as_deref().map(|until| dom::date_and_time(dom::parse_time(until)));
    let loss = format!("All links, tokens and sign-ins of {name} end now. Panes that they started run on.");
    html! {
        <li key={name.as_str()} data-member={name.clone()}>
            <div class="line">
                {avatar(name)}
                <p>
                    <strong>{name}</strong>
                    <span class="aside">{" · "}{person.grant.describe()}{is_here.then_some(" · connected")}</span>
                </p>
                if name != OWNER { <Revoke target={Target::Person(name.clone())} verb="Remove" {loss} {done} /> }
            </div>
            <ul class="devices">
                <>{for devices.iter().map(|each| device(each, done))}</>
                if let Some(until) = invited {
                    <li class="line aside">{format!("An unused link, until {until}")}</li>
                } else if devices.is_empty() {
                    <li class="line aside">{"No device, and no link that still works"}</li>
                }
            </ul>
        </li>
    }
}

pub fn device(device: &Device, done: &Callback<()>) -> Html {
    let when = |at: &str| dom::date_and_time(dom::parse_time(at));
    let (used, verb, loss) = match &device.used_at {
        _ if device.current => {
            ("this device".to_owned(), "Sign out", "This page will need a new link or code.")
        }
        Some(at) => (format!("last used {}", when(at)), "Revoke", "It is cut off at once."),
        None => (format!("made {}, never used", when(&device.created_at)), "Revoke", "It will never work."),
    };
    html! {
        <li key={device.id.as_str()} class="line" data-device={device.id.clone()}>
            <p>{&device.label}<span class="aside">{" · "}{used}</span></p>
            <Revoke target={Target::Device(device.id.clone())} {verb} {loss} {done} />
        </li>
    }
}

#[derive(Clone, PartialEq)]
enum Target {
    Person(String),
    Device(String),
}

#[derive(Properties, PartialEq)]
struct RevokeProps {
    target: Target,
    verb: &'static str,
    loss: AttrValue,
    done: Callback<()>,
}

/// Asks first, on a line of its own, so that a double click confirms nothing.
#[component]
fn Revoke(RevokeProps { target, verb, loss, done }: &RevokeProps) -> Html {
    let (asking, refusal) = (use_state(|| false), use_state(|| None));
    let revoke = {
        let (target, done, refusal) = (target.clone(), done.clone(), refusal.setter());
        Callback::from(move |_| {
            let (target, done, refusal) = (target.clone(), done.clone(), refusal.clone());
            spawn_local(async move {
                let outcome = match &target {
                    Target::Person(name) => people::revoke_person(name).await,
                    Target::Device(id) => people::revoke_device(id).await,
                };
                refusal.set(outcome.err().map(|error| error.message));
                done.emit(());
            });
        })
    };
    let (is_asking, ask) = (*asking, Callback::from(asking.setter()));
    html! {
        <>
            {button("button", if is_asking { "Cancel" } else { verb }, ask.reform(move |_| !is_asking))}
            if is_asking {
                <div class="sure" role="alert">
                    <p>{loss}</p>
                    {button("button danger", verb, revoke)}
                    {failure(refusal.as_deref())}
                </div>
            }
        </>
    }
}
