//! The list of webhooks, and the form that adds one.

use overpane_shared::alerts::{NewWebhook, Shape, Webhook};
use yew::prelude::*;

use super::{Change, Part, last_attempt};
use crate::connection::alerts;
use crate::views::controls::{button, choice, on_enter, text_box, typed};

fn label(shape: Shape) -> &'static str {
    match shape {
        Shape::Ntfy => "ntfy",
        Shape::Slack => "Slack",
        Shape::Json => "JSON",
    }
}

#[derive(Properties, PartialEq)]
pub struct Props {
    pub all: Vec<Webhook>,
    pub run: Callback<Change>,
}

#[component]
pub fn Webhooks(Props { all, run }: &Props) -> Html {
    let (url, shape, team) = (use_state(String::new), use_state(|| Shape::Ntfy), use_state(|| false));
    let (input, doomed) = (use_node_ref(), use_state(|| None));
    let add = {
        let (input, url, shape, team) = (input.clone(), url.setter(), *shape, *team);
        run.reform(move |()| {
            // The last render may be some keys behind.
            let typed = typed(&input);
            let (adding, url) =
                (alerts::add_webhook(NewWebhook { url: typed.trim().to_owned(), shape, team }), url.clone());
            Change(
                Part::Webhooks,
                "Added.",
                Box::pin(async move { adding.await.map(|()| url.set(String::new())) }),
            )
        })
    };
    let row = |webhook: &Webhook| {
        let [tested, asked, removed] = std::array::from_fn(|_| webhook.id.clone());
        let test = move |_| {
            Change(Part::Webhooks, "The test was taken.", Box::pin(alerts::test_webhook(tested.clone())))
        };
        let remove =
            move |_| Change(Part::Webhooks, "Removed.", Box::pin(alerts::remove_webhook(removed.clone())));
        let whose = if webhook.team {
            format!("every alert · kept by {}", webhook.person)
        } else {
            format!("alerts for {}", webhook.person)
        };
        html! {
            <li key={webhook.id.as_str()}>
                <div>
                    <p class="name">{&webhook.host}</p>
                    <p class="detail">{format!("{} · {whose}", label(webhook.shape))}</p>
                </div>
                {button("button", "Test", run.reform(test))}
                if doomed.as_ref() == Some(&webhook.id) {
                    {button("button danger", "Forget its address", run.reform(remove))}
                } else {
                    {button("button", "Remove", Callback::from(doomed.setter()).reform(move |_| Some(asked.clone())))}
                }
                {last_attempt(webhook.failure.as_deref())}
            </li>
        }
    };
    let shapes = [Shape::Ntfy, Shape::Slack, Shape::Json].map(|each| {
        choice(label(each), *shape == each, Callback::from(shape.setter()).reform(move |_| each))
    });
    let teams = [("My alerts", false), ("Every alert", true)].map(|(label, each)| {
        choice(label, *team == each, Callback::from(team.setter()).reform(move |_| each))
    });
    let hint = match *shape {
        Shape::Ntfy => "https://ntfy.sh/TOPIC",
        Shape::Slack => "https://hooks.slack.com/services/…",
        Shape::Json => "https://…",
    };
    html! {
        <>
            <ul class="webhooks">{for all.iter().map(row)}</ul>
            <div class="kinds"><div class="choices">{for shapes}</div><div class="choices">{for teams}</div></div>
            <div class="pair" onkeydown={on_enter(add.clone())}>
                {text_box(&input, "address", &url, hint, url.setter().into())}
                {button("button", "Add", add.reform(drop))}
            </div>
            <small>
                {if *team { "For a team's channel: it ignores assignees and mutes. " } else { "It gets what you would get by push. " }}
                {"The receiver can read names, commands and answers."}
            </small>
        </>
    }
}
