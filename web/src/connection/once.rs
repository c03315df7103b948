//! Lets a request that changes something act once, however often it is made before its answer has come.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use js_sys::{Function, Promise};
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::JsFuture;

use super::api::Error;

type Outcome = Result<String, Error>;

/// Resolved once the outcome is there.
type Awaited = (Promise, Rc<OnceCell<Outcome>>);

thread_local!(static UNDER_WAY: RefCell<BTreeMap<String, Awaited>> = RefCell::default());

/// Tells those who wait, also if the request is dropped.
struct Ending(String, Option<Function>);

impl Drop for Ending {
    fn drop(&mut self) {
        UNDER_WAY.with_borrow_mut(|all| all.remove(&self.0));
        self.1.iter().for_each(|wake| _ = wake.call0(&JsValue::NULL));
    }
}

/// A second request with the same key gets the first one's answer.
pub async fn share(key: String, request: impl Future<Output = Outcome>) -> Outcome {
    if let Some((ended, outcome)) = UNDER_WAY.with_borrow(|all| all.get(&key).cloned()) {
        JsFuture::from(ended).await?;
        return outcome.get().cloned().unwrap_or_else(|| Err(JsValue::NULL.into()));
    }
    let (mut ending, outcome) = (Ending(key.clone(), None), Rc::new(OnceCell::new()));
    let ended = Promise::new(&mut |wake, _| ending.1 = Some(wake));
    UNDER_WAY.with_borrow_mut(|all| all.insert(key, (ended, outcome.clone())));
    let answer = request.await;
    outcome.get_or_init(|| answer).clone()
}
