//! Keeps an unattended screen awake.

use std::cell::RefCell;
use std::rc::Rc;

use js_sys::{Function, Promise};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::{JsFuture, spawn_local};

use crate::dom::{self, member};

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
}

impl WakeLock {
    pub fn may_sleep(&self) -> bool {
        matches!(*self.lock.borrow(), Lock::Refused)
    }

    /// A browser takes the lock away whenever the page is hidden, and may give it only after a touch. So this
    /// must be called every second or so.
    pub fn hold(&self) {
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
}

/// web-sys has this only among its unstable parts.
async fn request_lock() -> Result<JsValue, JsValue> {
    let locks = member(&dom::window().navigator(), "wakeLock");
    let asked = member(&locks, "request").dyn_into::<Function>()?.call1(&locks, &"screen".into())?;
    JsFuture::from(Promise::resolve(&asked)).await
}
