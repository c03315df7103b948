//! Reloads an unattended page if it should ever stop.

use js_sys::Function;
use wasm_bindgen::{JsCast, JsValue};

use crate::dom::{self, member};

/// A hidden page gets its timers only once a minute.
const STOPPED_MS: i32 = 90_000;

#[derive(Default)]
pub struct Watchdog {
    timer: Option<i32>,
}

impl Watchdog {
    /// Puts the reload off. Must be called every second or so.
    /// The timer calls the browser's own function, so it works when this program no longer does.
    pub fn reset(&mut self) {
        let window = dom::window();
        self.timer.take().inspect(|timer| window.clear_timeout_with_handle(*timer));
        let location = JsValue::from(window.location());
        let reload: Function = member(&location, "reload").unchecked_into();
        let reload: Function = reload.bind0(&location).unchecked_into();
        self.timer = window.set_timeout_with_callback_and_timeout_and_arguments_0(&reload, STOPPED_MS).ok();
    }
}
