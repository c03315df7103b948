//! The person's own devices, and the two ways to sign in another.

use overpane_shared::people::{Approval, Approved, Member, Right, Role};
use wasm_bindgen_futures::spawn_local;
use web_sys::HtmlSelectElement;
use yew::prelude::*;

use super::members::device;
use super::secret;
use crate::connection::{api, people};
use crate::model::people::invite::Form;
use crate::views::answer::{Answer, answered, use_answer};
use crate::views::context::use_desk;
use crate::views::controls::{button, failure, on_enter, text_box, typed};

/// Stands for a kiosk that sees every pane, which may not exist yet. No name looks like it.
const KIOSK: &str = "*";

#[component]
pub fn Devices() -> Html {
    let desk = &use_desk();
    // A device that signs in also connects.
    let (members, again) = use_answer(desk.visitors.len(), people::members);
    let link = use_state(|| None);
    let make_link = {
        let link = link.setter();
        Callback::from(move |()| {
            let link = link.clone();
            spawn_local(async move { link.set(Some(people::link().await)) });
        })
    };
    let all: &[Member] = if let Some(Ok(all)) = &*members { all } else { &[] };
    let names: Vec<String> = all.iter().map(|member| member.person.name.clone()).collect();
    let own =
        all.iter().filter(|member| member.person.name == desk.you.name).flat_map(|member| &member.devices);
    html! {
        <>
            <section>
                <h3>{"Sign in another device"}</h3>
                if link.is_some() {
                    {answered(&link, &make_link, secret::link)}
                } else {
                    <div class="line">
                        <p>{"With a camera or a link"}</p>
                        {button("button", "Show a QR code", make_link.reform(drop))}
                    </div>
                }
                <Approve you={desk.you.name.clone()} {names} is_owner={desk.you.may(Right::Own)} />
            </section>
            <section>
                <h3>{format!("Signed in as {} ({})", desk.you.name, desk.you.grant.describe())}</h3>
                {answered(&members, &again, |_| html! { <ul>{for own.map(|each| device(each, &again))}</ul> })}
            </section>
        </>
    }
}

#[derive(Properties, PartialEq)]
struct ApproveProps {
    you: String,
    /// Whom a device may become.
    names: Vec<String>,
    is_owner: bool,
}

#[component]
fn Approve(ApproveProps { you, names, is_owner }: &ApproveProps) -> Html {
    let (input, select, code) = (use_node_ref(), use_node_ref(), use_state(String::new));
    let outcome = use_state(|| -> Answer<Approved> { None });
    let submit = {
        let (input, select, code, outcome) = (input.clone(), select.clone(), code.setter(), outcome.setter());
        Callback::from(move |()| {
            // The last render may be some keys behind.
            let approval = Approval {
                code: typed(&input),
                name: select.cast::<HtmlSelectElement>().map(|select| select.value()),
            };
            if approval.name.as_deref() == Some("") {
                return outcome.set(Some(Err(api::Error {
                    status: None,
                    message: "choose whom to sign it in as".into(),
                })));
            }
            let (code, outcome) = (code.clone(), outcome.clone());
            spawn_local(async move {
                let approved = approve(approval).await;
                if approved.is_ok() {
                    code.set(String::new());
                }
                outcome.set(Some(approved));
            });
        })
    };
    let others = names.iter().filter(|name| *name != you);
    let option = |name: &String| {
        html! {
            <option value={name.clone()} selected=false>{format!("as {name}")}</option>
        }
    };
    html! {
        <div class="approve">
            <p>{"With the code that it shows"}</p>
            <div class="entry" onkeydown={on_enter(submit.clone())}>
                {text_box(&input, "code", &code, "XXXX-XXXX", code.setter().into())}
                if *is_owner {
                    <select ref={select} aria-label="Sign it in as">
                        <option value="" selected=true>{"as whom?"}</option>
                        {option(you)}
                        <option value={KIOSK}>{"as a kiosk"}</option>
                        <>{for others.map(option)}</>
                    </select>
                }
                {button("button primary", "Approve", submit.reform(drop))}
            </div>
            {match &*outcome {
                None => html! { <p class="aside">{"Approve only a code that is on a screen in front of you."}</p> },
                Some(Ok(Approved { device, person })) => html! {
                    <p role="status">{format!("{device} is now signed in as {}.", person.name)}</p>
                },
                Some(Err(error)) => failure(Some(&format!("Not approved: {}.", error.message))),
            }}
        </div>
    }
}

async fn approve(mut approval: Approval) -> Result<Approved, api::Error> {
    if approval.name.as_deref() == Some(KIOSK) {
        // Only its name is wanted, so the link may run out at once.
        let kiosk = Form { role: Role::Kiosk, life: Some(1), ..Form::default() };
        approval.name = Some(people::invite(&kiosk.invite()).await?.name);
    }
    people::approve(&approval).await
}
