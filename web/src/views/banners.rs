//! What the page says when something is wrong or has happened.

use gloo_timers::callback::Timeout;
use icondata_lu as lu;
use yew::prelude::*;

use super::app::{Msg, RecoveryMsg};
use super::context::use_send;
use super::controls::{button, icon, icon_button};
use crate::model::desk::Desk;
use crate::model::desk::toasts::{Toast, Tone};
use crate::model::link::reattach::Status;

/// Until the first greeting there is nothing else to show.
pub fn not_connected(status: &Status, send: &Callback<Msg>) -> Html {
    let Status::Down { cause, .. } = status else {
        return html! { <div class="message whole late"><p>{"Connecting…"}</p></div> };
    };
    html! {
        <div class="message whole" role="alert">
            <h2>{"Not connected"}</h2>
            <p>{cause.advice()}</p>
            {button("button", "Retry now", send.reform(|_| Msg::Retry))}
        </div>
    }
}

/// It floats, since a resize would cost the terminals their selection and scroll position.
pub fn offline(status: &Status, send: &Callback<Msg>) -> Html {
    let Status::Down { cause, .. } = status else { return Html::default() };
    html! {
        <div class="offline" role="alert">
            {icon(lu::LuUnplug)}
            <span><strong>{"Offline. "}</strong>{cause.advice()}</span>
            {button("button", "Retry now", send.reform(|_| Msg::Retry))}
        </div>
    }
}

pub fn problems(desk: &Desk) -> Html {
    html! {
        <div class="banners">
            for problem in &desk.problems {
                <div class="banner problem" role="alert">{icon(lu::LuTriangleAlert)}<span>{problem}</span></div>
            }
        </div>
    }
}

#[derive(Properties, PartialEq)]
pub struct ToastProps {
    pub toast: Toast,
    /// The name of its pane.
    pub about: Option<String>,
}

#[component]
pub fn ToastView(ToastProps { toast, about }: &ToastProps) -> Html {
    let send = &use_send();
    let (id, passing, lifetime) = (toast.id, toast.tone == Tone::Passing, toast.lifetime_ms());
    use_effect_with(send.clone(), move |send| {
        let send = send.clone();
        let timer = lifetime.map(|ms| Timeout::new(ms, move || send.emit(Msg::Dismiss(id))));
        move || drop(timer)
    });
    html! {
        <div class={classes!("toast", (!passing).then_some("problem"))}>
            {icon(if passing { lu::LuInfo } else { lu::LuTriangleAlert })}
            <div>
                if let Some((pane, name)) = toast.pane.zip(about.clone()) {
                    <button type="button" class="name" onclick={send.reform(move |_| Msg::Show(pane))}>{name}</button>
                }
                <p>{&toast.text}</p>
            </div>
            if toast.undo.is_some() {
                {button("button undo", "Undo", send.reform(move |_| Msg::Recovery(RecoveryMsg::Undo(id))))}
            }
            {icon_button(lu::LuX, "Dismiss", send.reform(move |_| Msg::Dismiss(id)))}
        </div>
    }
}
