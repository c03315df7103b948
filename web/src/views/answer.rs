//! Asks the server something for a view, or has it do something, and shows how that stands.

use std::cell::Cell;
use std::rc::Rc;

use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use super::app::Msg;
use super::context::use_send;
use super::controls::{button, failure};
use crate::connection::api;
use crate::dom;

/// `None` until the first has come.
pub type Answer<T> = Option<Result<T, api::Error>>;

/// Asks again when `cause` changes, and when the callback is called. The old answer stays meanwhile.
#[hook]
pub fn use_answer<C, T, A, F>(cause: C, ask: A) -> (UseStateHandle<Answer<T>>, Callback<()>)
where
    C: PartialEq + 'static,
    T: 'static,
    A: FnOnce() -> F + 'static,
    F: Future<Output = Result<T, api::Error>> + 'static,
{
    let (answer, tries) = (use_state(|| None), use_state(|| 0.0));
    let setter = answer.setter();
    use_effect_with((cause, *tries), move |_| {
        let wanted = Rc::new(());
        let still_wanted = Rc::downgrade(&wanted);
        spawn_local(async move {
            let outcome = ask().await;
            if still_wanted.strong_count() > 0 {
                setter.set(Some(outcome));
            }
        });
        move || drop(wanted)
    });
    let again = Callback::from(move |()| tries.set(js_sys::Math::random()));
    let retry = again.clone();
    use_effect_with(matches!(*answer, Some(Err(_))), move |has_failed| {
        let listener = has_failed.then(|| dom::on_return(move || retry.emit(())));
        move || drop(listener)
    });
    (answer, again)
}

pub fn answered<T>(answer: &Answer<T>, again: &Callback<()>, show: impl FnOnce(&T) -> Html) -> Html {
    match answer {
        None => html! { <div class="late"><p class="aside">{"Loading…"}</p></div> },
        Some(Ok(value)) => show(value),
        Some(Err(error)) => html! {
            <div class="refusal">
                {failure(Some(&format!("Could not load this: {}", error.message)))}
                {button("button", "Try again", again.reform(drop))}
            </div>
        },
    }
}

/// A request that a person has made. One is under way at a time.
#[derive(Clone)]
pub struct Attempt {
    state: UseStateHandle<Result<bool, String>>,
    view_is_gone: Rc<Cell<bool>>,
    send: Callback<Msg>,
}

/// A failure that comes after the view has closed is shown as a toast.
#[hook]
pub fn use_attempt() -> Attempt {
    let view_is_gone = use_memo((), |()| Cell::new(false));
    let flag = view_is_gone.clone();
    use_effect_with((), move |()| move || flag.set(true));
    Attempt { state: use_state(|| Ok(false)), view_is_gone, send: use_send() }
}

impl Attempt {
    pub fn is_busy(&self) -> bool {
        *self.state == Ok(true)
    }

    pub fn has_failed(&self) -> bool {
        self.state.is_err()
    }

    pub fn has_failed_with(&self, ending: &str) -> bool {
        self.state.as_ref().is_err_and(|why| why.ends_with(ending))
    }

    pub fn failure(&self) -> Html {
        failure(self.state.as_ref().err().map(String::as_str))
    }

    pub fn refuse(&self, why: &str) {
        self.state.set(Err(why.to_owned()));
    }

    pub fn make<T: 'static>(
        &self,
        request: impl Future<Output = Result<T, api::Error>> + 'static,
        then: Callback<T>,
    ) {
        if self.is_busy() {
            return;
        }
        let Self { state, view_is_gone, send } = self.clone();
        state.set(Ok(true));
        spawn_local(async move {
            let outcome = request.await;
            state.set(outcome.as_ref().map(|_| false).map_err(|error| error.message.clone()));
            match outcome {
                Ok(value) => then.emit(value),
                Err(error) if view_is_gone.get() => send.emit(Msg::Failed(error.message)),
                Err(_) => {}
            }
        });
    }
}
