//! The browser's globals, as the chrome and the connection use them.

use gloo_events::EventListener;
use gloo_timers::callback::Timeout;
pub use gloo_utils::{document, window};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Blob, HtmlElement, ScrollIntoViewOptions, ScrollLogicalPosition, Storage, Url};

/// Milliseconds since 1970.
pub fn now() -> u64 {
    js_sys::Date::now() as u64
}

/// Milliseconds, on a clock that is never set.
pub fn steady_now() -> f64 {
    window().performance().map_or(0.0, |performance| performance.now())
}

pub fn member(object: &JsValue, name: &str) -> JsValue {
    js_sys::Reflect::get(object, &name.into()).unwrap_or_default()
}

/// Converts the API's RFC 3339 to milliseconds since 1970.
pub fn parse_time(text: &str) -> u64 {
    js_sys::Date::parse(text) as u64
}

/// Such as `Fri 14:03:22`, in the person's own format.
pub fn time_of_day(at: u64) -> String {
    let format = r#"{"weekday": "short", "hour": "numeric", "minute": "2-digit", "second": "2-digit"}"#;
    let format = js_sys::JSON::parse(format).unwrap_or_default();
    js_sys::Date::new(&JsValue::from(at as f64)).to_locale_string("default", &format).into()
}

/// A time of the API such as `08:00`, in the person's own format. One that is not within half a day gets its date.
pub fn clock(text: &str) -> String {
    let at = parse_time(text);
    if at.abs_diff(now()) > 12 * 3_600_000 {
        return date_and_time(at);
    }
    let format = js_sys::JSON::parse(r#"{"hour": "numeric", "minute": "2-digit"}"#).unwrap_or_default();
    js_sys::Date::new(&JsValue::from(at as f64)).to_locale_string("default", &format).into()
}

/// Writes a time as the API does, unless it is no time. A text with no zone is in the person's own.
pub fn api_time(time: JsValue) -> Option<String> {
    let date = js_sys::Date::new(&time);
    date.get_time().is_finite().then(|| date.to_iso_string().into())
}

/// In CSS pixels.
pub fn font_size(element: &web_sys::Element) -> f64 {
    let style = window().get_computed_style(element).ok().flatten();
    let size = style.and_then(|style| style.get_property_value("font-size").ok());
    size.and_then(|size| size.trim_end_matches("px").parse().ok()).unwrap_or(13.0)
}

/// Such as `26 Dec, 14:03`, in the person's own format.
pub fn date_and_time(at: u64) -> String {
    let format = r#"{"day": "numeric", "month": "short", "hour": "numeric", "minute": "2-digit"}"#;
    let format = js_sys::JSON::parse(format).unwrap_or_default();
    js_sys::Date::new(&JsValue::from(at as f64)).to_locale_string("default", &format).into()
}

pub fn is_mac() -> bool {
    window().navigator().user_agent().is_ok_and(|agent| agent.contains("Mac OS X"))
}

/// A finger, and so most likely a keyboard on the screen.
pub fn is_touch() -> bool {
    gloo_utils::document_element().has_attribute("data-touch")
}

/// The style sheets follow it too.
pub fn set_touch(touch: bool) {
    let _ = gloo_utils::document_element().toggle_attribute_with_force("data-touch", touch);
}

/// A phone stays one when it is turned on its side.
pub const NARROW: &str = "(max-width: 720px), (max-height: 480px) and (pointer: coarse)";

/// With the sidebar and the task panel, a terminal would be left under 40 columns.
pub const CRAMPED: &str = "(max-width: 1000px)";

/// A tablet that stands upright needs all its width for the terminal.
pub const UPRIGHT: &str = "(orientation: portrait) and (max-width: 1100px)";

pub const COARSE: &str = "(pointer: coarse)";

pub const DARK: &str = "(prefers-color-scheme: dark)";

pub fn media(query: &str) -> Option<web_sys::MediaQueryList> {
    window().match_media(query).ok()?
}

pub fn matches(query: &str) -> bool {
    media(query).is_some_and(|query| query.matches())
}

/// The window has become narrow, and the page has yet to hear of it and put its splits away.
pub fn is_about_to_narrow() -> bool {
    matches(NARROW) && matches!(document().query_selector(".desk:not(.narrow)"), Ok(Some(_)))
}

pub fn focus_is_in(selector: &str) -> bool {
    document().active_element().is_some_and(|element| matches!(element.closest(selector), Ok(Some(_))))
}

/// Reads an attribute of the element with the keyboard, or of the nearest around it that has one.
pub fn focused_attribute(name: &str) -> Option<String> {
    document().active_element()?.closest(&format!("[{name}]")).ok()??.get_attribute(name)
}

/// Focuses the match of the first selector that has one within `root`, and says whether there was any.
pub fn focus_first(root: &web_sys::Element, selectors: &[&str]) -> bool {
    let found = selectors.iter().find_map(|selector| root.query_selector(selector).ok()?);
    found.is_some_and(|element| element.unchecked_into::<HtmlElement>().focus().is_ok())
}

/// Scrolls no further than it must, and says whether the element is there.
pub fn bring_into_view(selector: &str) -> bool {
    let options = ScrollIntoViewOptions::new();
    options.set_block(ScrollLogicalPosition::Nearest);
    let found = document().query_selector(selector).ok().flatten();
    found.inspect(|element| element.scroll_into_view_with_scroll_into_view_options(&options)).is_some()
}

/// The path under which the server is served: empty, or such as `/agents` behind a proxy.
pub fn root() -> String {
    let base = document().base_uri().ok().flatten().and_then(|base| Url::new(&base).ok());
    base.map(|base| base.pathname().trim_end_matches('/').to_owned()).unwrap_or_default()
}

/// The page's path below the root.
pub fn path() -> String {
    let path = window().location().pathname().unwrap_or_default();
    path.strip_prefix(&root()).unwrap_or(&path).to_owned()
}

/// Changes the address to a path below the root, with no entry in the history.
pub fn replace_address(path: &str) {
    let url = root() + path;
    let _ =
        window().history().and_then(|history| history.replace_state_with_url(&JsValue::NULL, "", Some(&url)));
}

/// The same, with an entry that Back returns from.
pub fn push_address(path: &str) {
    let url = root() + path;
    let _ =
        window().history().and_then(|history| history.push_state_with_url(&JsValue::NULL, "", Some(&url)));
}

/// In CSS pixels, and 0 if there is no such element.
pub fn height_of(selector: &str) -> f64 {
    document()
        .query_selector(selector)
        .ok()
        .flatten()
        .map_or(0.0, |found| found.get_bounding_client_rect().height())
}

/// Whether a line's worth of an element is on the screen, with nothing over it.
pub fn is_visible(element: &web_sys::Element) -> bool {
    let edges = element.get_bounding_client_rect();
    let shows = |y: f64| {
        let found = document().element_from_point((edges.left() + edges.width() / 2.0) as f32, y as f32);
        element.contains(found.as_deref())
    };
    let heights = (0..(edges.height() / 4.0) as u32).map(|step| edges.top() + 2.0 + 4.0 * f64::from(step));
    let wanted = heights.len().min(6);
    heights.filter(|y| shows(*y)).take(wanted).count() == wanted
}

const RETURN: &str = "overpane-return";

/// The server, or one of its hosts, can be reached again.
pub fn announce_return() {
    Timeout::new(0, || _ = web_sys::Event::new(RETURN).and_then(|event| window().dispatch_event(&event)))
        .forget();
}

/// Calls a view that must read everything again after [`announce_return`].
pub fn on_return(act: impl Fn() + 'static) -> EventListener {
    EventListener::new(&window(), RETURN, move |_| act())
}

/// Hands a file to the browser as a download. A plain link to it would not carry the page's key.
pub fn save(file: &Blob, name: &str) -> Result<(), JsValue> {
    let url = Url::create_object_url_with_blob(file)?;
    let link: HtmlElement = document().create_element("a")?.unchecked_into();
    link.set_attribute("href", &url)?;
    link.set_attribute("download", name)?;
    link.click();
    // Safari reads it only once the person has agreed.
    Timeout::new(60_000, move || _ = Url::revoke_object_url(&url)).forget();
    Ok(())
}

/// A text that the browser keeps. A browser may refuse to keep any.
#[derive(Clone, Copy)]
pub enum Stored {
    /// Every tab of this origin shares the text.
    Lasting(&'static str),
    /// Only this tab has the text.
    Tab(&'static str),
}

impl Stored {
    /// Servers under different paths of one origin each have their own.
    fn place(self) -> Option<(Storage, String)> {
        match self {
            Self::Lasting(name) => Some((window().local_storage().ok()??, root() + name)),
            Self::Tab(name) => Some((window().session_storage().ok()??, root() + name)),
        }
    }

    pub fn get(self) -> Option<String> {
        self.place().and_then(|(storage, name)| storage.get_item(&name).ok()?)
    }

    /// Says whether it was kept.
    pub fn set(self, text: &str) -> bool {
        self.place().is_some_and(|(storage, name)| storage.set_item(&name, text).is_ok())
    }
}

/// The page came back by a reload or through the history, and not by a link.
pub fn was_reloaded() -> bool {
    let load = window().performance().map(|performance| performance.get_entries_by_type("navigation").get(0));
    let kind = load.and_then(|load| js_sys::Reflect::get(&load, &"type".into()).ok()?.as_string());
    kind.is_some_and(|kind| kind != "navigate")
}

/// Nothing has the keyboard, as when the element that had it has left the page.
pub fn focus_is_lost() -> bool {
    document().active_element().is_none_or(|element| element.tag_name() == "BODY")
}

pub fn open_tab(url: &str) {
    let _ = window().open_with_url_and_target_and_features(url, "_blank", "noreferrer");
}
