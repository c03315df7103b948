//! A pane's sandbox: its badge or the warning, and the choice of one.

use icondata_lu as lu;
use overpane_shared::pane::Pane;
use overpane_shared::sandbox::{Sandbox, SandboxMode};
use yew::prelude::*;

use super::app::Msg;
use super::controls::{choice, icon};
use super::dialogs::Dialog;

const WARNING: &str = "Runs without approvals and without a sandbox";

fn headline(sandbox: &Sandbox) -> &'static str {
    match sandbox.mode() {
        SandboxMode::Open => "Sandbox, open network",
        SandboxMode::Offline => "Sandbox, offline",
        SandboxMode::On | SandboxMode::Off => "Sandbox",
    }
}

/// The badge in a pane's header.
pub fn badge(pane: &Pane, send: &Callback<Msg>) -> Html {
    let (class, picture, label, title) = match &pane.sandbox {
        Some(sandbox) => ("confinement", lu::LuShieldCheck, headline(sandbox), "See what is confined"),
        None if pane.approvals_off => {
            ("confinement unconfined", lu::LuShieldAlert, "No approvals, no sandbox", WARNING)
        }
        None => return Html::default(),
    };
    let id = pane.id;
    html! {
        <button type="button" {class} {title} aria-label={label} onclick={send.reform(move |_| Msg::Open(Dialog::Sandbox(id)))}>
            {icon(picture)}<span class="label">{label}</span>
        </button>
    }
}

/// The warning in a pane's row in the sidebar.
pub fn warning(pane: &Pane) -> Html {
    html! {
        if pane.approvals_off && pane.sandbox.is_none() {
            <span class="unconfined" role="img" title={WARNING} aria-label={WARNING}>{icon(lu::LuShieldAlert)}</span>
        }
    }
}

/// A row of a form. `more` is a choice before the four.
pub fn field(chosen: Option<SandboxMode>, more: Html, choose: Callback<SandboxMode>) -> Html {
    let modes = [
        ("Off", SandboxMode::Off),
        ("On", SandboxMode::On),
        ("On, any host", SandboxMode::Open),
        ("On, no network", SandboxMode::Offline),
    ]
    .map(|(label, mode)| choice(label, chosen == Some(mode), choose.reform(move |_| mode)));
    html! {
        <div class="field sandbox-choice" role="group" aria-label="Sandbox">
            <span>{"Sandbox"}</span>
            <div class="choices">{more}{for modes}</div>
        </div>
    }
}
