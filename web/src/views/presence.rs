//! The people on the page: at a pane, in the top bar, and the person themselves.

use icondata_lu as lu;
use overpane_shared::pane::PaneId;
use yew::prelude::*;

use super::app::Msg;
use super::controls::{button, icon};
use crate::model::desk::Desk;
use crate::model::desk::commands::{Command, PaneCommand};
use crate::model::people::presence::{Colleague, Engagement, PanePresence, faces};
use crate::model::people::{Section, initials};

/// More would crowd out a pane's name.
const MOST_FACES: usize = 4;

pub fn avatar(name: &str) -> Html {
    html! { <span class="avatar" aria-hidden="true">{initials(name)}</span> }
}

pub fn at_pane(pane: PaneId, presence: &PanePresence, send: &Callback<Msg>) -> Html {
    html! {
        <>
            {row(&presence.faces, None, send)}
            if presence.may_take_over {
                {button("button take-over", "Take over", send.reform(move |_| Msg::RunOn(pane, PaneCommand::TakeOver)))}
            } else if presence.may_fit {
                <button type="button" class="button fit" aria-label="Fit to this screen" title="Fit to this screen"
                    onclick={send.reform(move |_| Msg::RunOn(pane, PaneCommand::Fit))}>
                    {"Fit"}<span>{" to this screen"}</span>
                </button>
            }
        </>
    }
}

pub fn colleagues(desk: &Desk, send: &Callback<Msg>) -> Html {
    row(&faces(desk, None), desk.following.as_ref().map(|following| following.name.as_str()), send)
}

fn row(faces: &[Colleague], followed: Option<&str>, send: &Callback<Msg>) -> Html {
    let describe = |face: &Colleague| {
        format!("{} is {}{}", face.name, face.doing.as_str(), if face.drives { ", and drives" } else { "" })
    };
    let (shown, rest) = faces.split_at(faces.len().min(MOST_FACES));
    let shown = shown.iter().map(|face| {
        let is_followed = followed == Some(&face.name);
        let label = format!("{}. {}", describe(face), if is_followed { "Stop following" } else { "Follow their view" });
        let wanted = (!is_followed).then(|| face.name.clone());
        html! {
            <button key={face.name.as_str()} type="button" class={classes!("face", face.drives.then_some("drives"))}
                data-person={face.name.clone()} data-doing={face.doing.as_str()} title={label.clone()} aria-label={label}
                aria-pressed={is_followed.to_string()} onclick={send.reform(move |_| Msg::Follow(wanted.clone()))}>
                {avatar(&face.name)}
                if face.doing == Engagement::Typing { {icon(lu::LuPencil)} }
            </button>
        }
    });
    html! {
        if !faces.is_empty() {
            <div class="faces">
                <>{for shown}</>
                if !rest.is_empty() {
                    <span class="aside" title={rest.iter().map(describe).collect::<Vec<_>>().join("\n")}>
                        {format!("+{}", rest.len())}
                    </span>
                }
            </div>
        }
    }
}

pub fn following(desk: &Desk, send: &Callback<Msg>) -> Html {
    html! {
        if let Some(following) = &desk.following {
            <div class="banner following" role="status">
                {icon(lu::LuEye)}
                <span>{"Following "}<strong>{&following.name}</strong></span>
                {button("button", "Stop following", send.reform(|_| Msg::Follow(None)))}
            </div>
        }
    }
}

/// Who this page is signed in as, and the way to their devices.
pub fn you(desk: &Desk, send: &Callback<Msg>) -> Html {
    let (you, command) = (&desk.you, Command::People(Section::Devices));
    let more = if desk.offers(Command::People(Section::People)) {
        "People and devices"
    } else {
        you.grant.role.as_str()
    };
    html! {
        <button type="button" class="you" title={you.grant.describe()} disabled={!desk.offers(command)}
            onclick={send.reform(move |_| Msg::Run(command))}>
            {avatar(&you.name)}
            <span class="name">{&you.name}</span>
            <span class="aside">{more}</span>
        </button>
    }
}
