//! Keeps work that can wait out of a typist's way. The page has one thread, and a key that comes during a long
//! render waits for its end. Such work is done in a pause, or else after an echo, when the next key is furthest off.

use std::cell::{Cell, RefCell};

use gloo_timers::callback::Timeout;
use yew::Callback;

use crate::dom::steady_now;
use crate::model::desk::pace::{self, PAUSE};

thread_local! {
    static LAST_KEY_AT: Cell<f64> = const { Cell::new(f64::NEG_INFINITY) };
    static PATIENCE: Cell<f64> = const { Cell::new(0.0) };
    static WAITING: RefCell<Vec<Callback<()>>> = RefCell::default();
    /// From then on, what waits no longer waits for a pause.
    static DUE_AT: Cell<f64> = const { Cell::new(0.0) };
    static TIMER: Cell<Option<Timeout>> = Cell::default();
}

pub fn note_key() {
    LAST_KEY_AT.set(steady_now());
}

/// A longer list costs more to draw, and so waits longer.
pub fn note_panes(count: usize) {
    PATIENCE.set(pace::patience(count));
}

pub fn is_typing() -> bool {
    until_pause() > 0.0
}

/// An echo has been drawn.
pub fn note_echo() {
    if !WAITING.with_borrow(Vec::is_empty) && steady_now() >= DUE_AT.get() {
        TIMER.set(Some(Timeout::new(0, run)));
    }
}

/// Calls back at once unless the person is typing.
pub fn when_out_of_the_way(work: Callback<()>) {
    if !is_typing() {
        return work.emit(());
    }
    if WAITING.with_borrow(Vec::is_empty) {
        DUE_AT.set(steady_now() + PATIENCE.get());
        wait_for_pause();
    }
    WAITING.with_borrow_mut(|waiting| waiting.push(work));
}

/// In milliseconds, if no other key comes.
fn until_pause() -> f64 {
    LAST_KEY_AT.get() + PAUSE - steady_now()
}

fn wait_for_pause() {
    // Some keys get no echo.
    let look = || if is_typing() && steady_now() < DUE_AT.get() + PAUSE { wait_for_pause() } else { run() };
    TIMER.set(Some(Timeout::new(until_pause().ceil() as u32, look)));
}

fn run() {
    WAITING.take().iter().for_each(|work| work.emit(()));
}
