//! Keeps an unattended screen going: awake, and reloaded if the page should ever stop.

use std::cell::RefCell;
use std::rc::Rc;

use js_sys::{Function, Promise};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::{JsFuture, spawn_local};

use crate::dom::{self, member};

/// A hidden page gets its timers only once a minute.
const STOPPED_MS: i32 = 90_000;

#[derive(Default)]
enum Lock {
    #[default]
    Unasked,
    Asked,
    Given(JsValue),
    Refused,
}

#[derive(Default)]
pub struct WakeLock {
    lock: Rc<RefCell<Lock>>,
    watchdog: Option<i32>,
}

impl WakeLock {
    /// Must be called every second or so.
    pub fn keep(&mut self) {
        self.hold_lock();
        self.put_off_reload();
    }

    pub fn may_sleep(&self) -> bool {
        matches!(*self.lock.borrow(), Lock::Refused)
    }

    /// A browser takes the lock away whenever the page is hidden, and may give it only after a touch.
    fn hold_lock(&self) {
        let mut lock = self.lock.borrow_mut();
        match &*lock {
            _ if dom::document().hidden() => return,
            Lock::Asked => return,
            Lock::Given(sentinel) if member(sentinel, "released").is_falsy() => return,
            Lock::Refused => {}
            Lock::Given(_) | Lock::Unasked => *lock = Lock::Asked,
        }
        let lock = self.lock.clone();
        spawn_local(
            async move { *lock.borrow_mut() = request_lock().await.map_or(Lock::Refused, Lock::Given) },
        );
    }

    /// The timer calls the browser's own function, so it works when this program no longer does.
    fn put_off_reload(&mut self) {
        let window = dom::window();
        self.watchdog.take().inspect(|timer| window.clear_timeout_with_handle(*timer));
        let location = JsValue::from(window.location());
        let reload: Function = member(&location, "reload").unchecked_into();
        let reload: Function = reload.bind0(&location).unchecked_into();
        self.watchdog =
            window.set_timeout_with_callback_and_timeout_and_arguments_0(&reload, STOPPED_MS).ok();
    }
}

/// web-sys has this only among its unstable parts.
async fn request_lock() -> Result<JsValue, JsValue> {
    let locks = member(&dom::window().navigator(), "wakeLock");
    let asked = member(&locks, "request").dyn_into::<Function>()?.call1(&locks, &"screen".into())?;
    JsFuture::from(Promise::resolve(&asked)).await
}
