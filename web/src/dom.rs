//! The browser's globals, as the chrome and the connection use them.

pub use gloo_utils::{document, window};
use wasm_bindgen::JsValue;
use web_sys::Storage;

/// Milliseconds since 1970.
pub fn now() -> u64 {
    js_sys::Date::now() as u64
}

/// From the API's RFC 3339 to milliseconds since 1970.
pub fn parse_time(text: &str) -> u64 {
    js_sys::Date::parse(text) as u64
}

/// Such as `Fri 14:03:22`, in the person's own format.
pub fn time_of_day(at: u64) -> String {
    let format = r#"{"weekday": "short", "hour": "numeric", "minute": "2-digit", "second": "2-digit"}"#;
    let format = js_sys::JSON::parse(format).unwrap_or_default();
    js_sys::Date::new(&JsValue::from(at as f64)).to_locale_string("default", &format).into()
}

pub fn is_mac() -> bool {
    window().navigator().user_agent().is_ok_and(|agent| agent.contains("Mac OS X"))
}

pub fn path() -> String {
    window().location().pathname().unwrap_or_default()
}

/// Changes the address, with no entry in the history.
pub fn replace_address(path: &str) {
    let _ =
        window().history().and_then(|history| history.replace_state_with_url(&JsValue::NULL, "", Some(path)));
}

/// A text that the browser keeps. A browser may refuse to keep any.
#[derive(Clone, Copy)]
pub enum Stored {
    /// For every tab of this origin.
    Lasting(&'static str),
    /// For this tab.
    Tab(&'static str),
}

impl Stored {
    fn place(self) -> Option<(Storage, &'static str)> {
        match self {
            Self::Lasting(name) => Some((window().local_storage().ok()??, name)),
            Self::Tab(name) => Some((window().session_storage().ok()??, name)),
        }
    }

    pub fn get(self) -> Option<String> {
        self.place().and_then(|(storage, name)| storage.get_item(name).ok()?)
    }

    /// Says whether it was kept.
    pub fn set(self, text: &str) -> bool {
        self.place().is_some_and(|(storage, name)| storage.set_item(name, text).is_ok())
    }
}
