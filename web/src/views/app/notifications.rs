//! Reaches a person who is not looking: by notification and by sound.

use gloo_events::EventListener;
use gloo_timers::callback::Timeout;
use js_sys::Reflect;
use overpane_shared::agent::AgentState;
use overpane_shared::pane::{Pane, PaneId};
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::JsFuture;
use web_sys::{AudioContext, Notification, NotificationOptions, NotificationPermission};
use yew::Callback;

use super::Msg;
use crate::dom::{self, Stored};
use crate::model::attention::alert::Alert;
use crate::model::decisions::words::plainly;

/// When any tab last sounded.
const SOUNDED: Stored = Stored::Lasting("overpane.sounded");

/// Alerts within this time share one sound.
const SOUND_MS: u32 = 1000;

/// The notifications that are up, each with the listener for its click.
#[derive(Default)]
pub struct Notifications(Vec<(PaneId, Notification, EventListener)>);

/// None where the browser has no notifications, as over plain HTTP on some.
fn permission() -> Option<NotificationPermission> {
    (Reflect::has(&dom::window(), &"Notification".into()) == Ok(true)).then(Notification::permission)
}

pub fn may_notify() -> bool {
    permission() == Some(NotificationPermission::Granted)
}

/// A browser asks the person only in answer to a click.
pub async fn ask_permission() -> Result<(), &'static str> {
    permission()
        .ok_or("This browser has no notifications here. The sound and the tab's title still work.")?;
    if let Ok(asking) = Notification::request_permission() {
        let _ = JsFuture::from(asking).await;
    }
    may_notify()
        .then_some(())
        .ok_or("The browser did not allow notifications. Allow them in its site settings.")
}

impl Notifications {
    pub fn notify(&mut self, alert: &Alert, about: &Pane, send: &Callback<Msg>) {
        if !may_notify() {
            return;
        }
        let (pane, send, options) = (alert.pane, send.clone(), NotificationOptions::new());
        // The browser shows one notification for a tag, however many tabs make it.
        options.set_tag(&alert.cursor);
        options.set_body(&plainly(alert.body(about).unwrap_or_default()));
        self.withdraw(|other| other == pane);
        if let Ok(shown) =
            Notification::new_with_options(&format!("{}: {}", about.name, alert.headline), &options)
        {
            let click = EventListener::new(&shown, "click", move |_| {
                let _ = dom::window().focus();
                send.emit(Msg::Show(pane));
            });
            self.0.push((pane, shown, click));
        }
    }

    pub fn withdraw(&mut self, is_stale: impl Fn(PaneId) -> bool) {
        self.0.extract_if(.., |(pane, ..)| is_stale(*pane)).for_each(|(_, shown, _)| shown.close());
    }
}

pub fn sound(state: AgentState) {
    let (now, last) = (dom::now(), SOUNDED.get().and_then(|last| last.parse::<u64>().ok()));
    // A browser keeps a tab that was never used silent, so such a tab leaves the sound to another.
    let used = dom::window().navigator().user_activation().has_been_active();
    if used && last.is_none_or(|last| now.abs_diff(last) >= SOUND_MS.into()) {
        SOUNDED.set(&now.to_string());
        let _ = chime(match state {
            AgentState::Done => [784.0, 1047.0],
            AgentState::Failed => [440.0, 330.0],
            _ => [880.0, 880.0],
        });
    }
}

/// The context is closed again, since an open one keeps the sound card awake.
fn chime(pitches: [f32; 2]) -> Result<(), JsValue> {
    let context = AudioContext::new()?;
    for (pitch, start) in pitches.into_iter().zip([0.05, 0.21]) {
        let (tone, volume) = (context.create_oscillator()?, context.create_gain()?);
        tone.frequency().set_value(pitch);
        volume.gain().set_value_at_time(0.2, start)?.exponential_ramp_to_value_at_time(0.001, start + 0.3)?;
        tone.connect_with_audio_node(&volume)?.connect_with_audio_node(&context.destination())?;
        tone.start_with_when(start)?;
        tone.stop_with_when(start + 0.3)?;
    }
    Timeout::new(SOUND_MS, move || drop(context.close())).forget();
    Ok(())
}
