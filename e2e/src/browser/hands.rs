//! A person's keyboard and mouse. Points are CSS pixels from the viewport's corner.

use std::cell::Cell;
use std::time::{Duration, Instant};

use thirtyfour::Key;
use thirtyfour::action_chain::ActionChain;

use super::Browser;

impl Browser {
    /// For gestures that the methods below lack.
    pub fn actions(&self) -> ActionChain {
        self.driver.action_chain_with_delay(Some(Duration::ZERO), Some(Duration::ZERO))
    }

    /// Types into whatever has the focus. `\n` is Enter.
    pub async fn type_text(&self, text: &str) {
        let text = text.replace('\n', &Key::Return.value().to_string());
        self.actions().send_keys(text).perform().await.unwrap();
    }

    /// Presses keys together, written like `ctrl+shift+k` or `enter`.
    pub async fn press(&self, chord: &str) {
        let keys: Vec<char> = chord.split('+').map(key).collect();
        let down = keys.iter().fold(self.actions(), |chain, key| chain.key_down(*key));
        keys.iter().rev().fold(down, |chain, key| chain.key_up(*key)).perform().await.unwrap();
    }

    /// Clicks the middle of the first match, once there is one.
    pub async fn click(&self, selector: &str) {
        self.click_at(self.area(selector).await.middle()).await;
    }

    /// Clicks the first button with this text inside a match, once there is one.
    pub async fn click_button(&self, within: &str, label: &str) {
        self.click_at(self.area_with(&format!("{within} button"), label).await.middle()).await;
    }

    pub async fn click_at(&self, (x, y): (f64, f64)) {
        apart((x, y), 8.0, self.actions().move_to(x as i64, y as i64).click().perform()).await.unwrap();
    }

    /// On the first match with this text, once there is one.
    pub async fn double_click(&self, selector: &str, text: &str) {
        let (x, y) = self.area_with(selector, text).await.middle();
        apart((x, y), 8.0, self.actions().move_to(x as i64, y as i64).double_click().perform())
            .await
            .unwrap();
    }

    pub async fn drag(&self, from: (f64, f64), to: (f64, f64)) {
        let held = self.actions().move_to(from.0 as i64, from.1 as i64).click_and_hold();
        let halfway = held.move_to(from.0.midpoint(to.0) as i64, from.1.midpoint(to.1) as i64);
        halfway.move_to(to.0 as i64, to.1 as i64).release().perform().await.unwrap();
    }
}

/// Makes a click no sooner than it would count as the second of a double click, if the last one was `near`.
pub(super) async fn apart<T>((x, y): (f64, f64), near: f64, click: impl Future<Output = T>) -> T {
    thread_local!(static LAST: Cell<Option<((f64, f64), Instant)>> = const { Cell::new(None) });
    if let Some((_, at)) = LAST.get().filter(|(last, _)| (last.0 - x).hypot(last.1 - y) < near) {
        tokio::time::sleep(Duration::from_millis(550).saturating_sub(at.elapsed())).await;
    }
    let outcome = click.await;
    LAST.set(Some(((x, y), Instant::now())));
    outcome
}

fn key(name: &str) -> char {
    let named = match name {
        "ctrl" => Key::Control,
        "shift" => Key::Shift,
        "alt" => Key::Alt,
        "meta" => Key::Meta,
        "enter" => Key::Return,
        "esc" => Key::Escape,
        "tab" => Key::Tab,
        "space" => Key::Space,
        "backspace" => Key::Backspace,
        "delete" => Key::Delete,
        "left" => Key::Left,
        "right" => Key::Right,
        "up" => Key::Up,
        "down" => Key::Down,
        "f6" => Key::F6,
        "home" => Key::Home,
        "end" => Key::End,
        "pageup" => Key::PageUp,
        "pagedown" => Key::PageDown,
        _ => return name.parse().unwrap_or_else(|_| panic!("no key is called {name}")),
    };
    named.value()
}
