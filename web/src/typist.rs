//! Keeps work that can wait out of a typist's way. The page has one thread, and a key that comes during a long
//! render waits for its end. The moment after an echo is the one at which the next key is furthest off.

use std::cell::{Cell, RefCell};

use gloo_timers::callback::Timeout;
use yew::Callback;

use crate::dom::steady_now;

/// A person who has pressed no key for this long has paused. No work waits longer than this for an echo.
const PAUSE_MS: u32 = 400;

thread_local! {
    static LAST_KEY_AT: Cell<f64> = const { Cell::new(f64::NEG_INFINITY) };
    static WAITING: RefCell<Vec<Callback<()>>> = RefCell::default();
    static TIMER: Cell<Option<Timeout>> = Cell::default();
}

pub fn note_key() {
    LAST_KEY_AT.set(steady_now());
}

/// In milliseconds.
pub fn since_key() -> f64 {
    steady_now() - LAST_KEY_AT.get()
}

/// An echo has been drawn.
pub fn note_echo() {
    if !WAITING.with_borrow(Vec::is_empty) {
        run_after(0);
    }
}

/// Calls back at once, or else after the next echo.
pub fn when_out_of_the_way(work: Callback<()>) {
    if since_key() >= PAUSE_MS.into() {
        return work.emit(());
    }
    if WAITING.with_borrow(Vec::is_empty) {
        run_after(PAUSE_MS);
    }
    WAITING.with_borrow_mut(|waiting| waiting.push(work));
}

fn run_after(ms: u32) {
    TIMER.set(Some(Timeout::new(ms, || WAITING.take().iter().for_each(|work| work.emit(())))));
}
