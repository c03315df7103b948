//! A real browser under WebDriver. Every method panics on failure, as a test wants.

mod access;
mod fingers;
mod hands;
mod launch;
mod picture;
mod pool;

use std::cell::RefCell;
use std::path::Path;
use std::sync::{Arc, Weak};

use serde_json::{Value, json};
use thirtyfour::{Capabilities, WebDriver};
use tokio::sync::{Mutex, MutexGuard};

pub use self::access::Spoken;
pub use self::fingers::{PHONE, TABLET};
use self::launch::Processes;
pub use self::launch::{Engine, Options, program};
pub use self::picture::{Area, Color, Picture, near};
use self::pool::Lease;
use crate::patience::until_seen;

/// The viewport that every browser starts with, in CSS pixels.
pub const VIEWPORT: (u32, u32) = (1280, 720);

pub struct Browser {
    pub driver: WebDriver,
    pub engine: Engine,
    _processes: Processes,
    lease: Option<Lease>,
    _turn: Arc<Turn>,
}

/// Software WebGL takes every core, so the tests of one process take turns. One test may start several browsers.
/// Under nextest each test is a process, and `.config/nextest.toml` limits how many run.
pub struct Turn {
    _held: MutexGuard<'static, ()>,
}

impl Turn {
    pub async fn take() -> Arc<Self> {
        static TURNS: Mutex<()> = Mutex::const_new(());
        thread_local!(static HELD: RefCell<Weak<Turn>> = const { RefCell::new(Weak::new()) });
        if let Some(turn) = HELD.with_borrow(Weak::upgrade) {
            return turn;
        }
        let turn = Arc::new(Self { _held: TURNS.lock().await });
        HELD.set(Arc::downgrade(&turn));
        turn
    }
}

impl Browser {
    /// Takes an [`Engine`] or [`Options`].
    pub async fn start(options: impl Into<Options>) -> Self {
        let options = options.into();
        let turn = Turn::take().await;
        let processes = Processes::start(&options).await;
        let lease = Lease::take(&options);
        let capabilities = launch::capabilities(&options, lease.as_ref().map(|lease| &*lease.address));
        let capabilities: Capabilities = serde_json::from_value(capabilities).unwrap();
        let driver = WebDriver::new(&processes.url, capabilities).await.unwrap();
        // Ending the processes ends the session, also when the browser hangs or a test panics.
        driver.clone().leak().unwrap();
        let browser = Self { driver, engine: options.engine, _processes: processes, lease, _turn: turn };
        if browser.lease.is_some() {
            browser.empty_clipboard().await;
        }
        browser.set_viewport(VIEWPORT.0, VIEWPORT.1).await;
        browser
    }

    pub async fn open(&self, url: &str) {
        self.driver.goto(url).await.unwrap();
    }

    pub async fn reload(&self) {
        self.driver.refresh().await.unwrap();
    }

    /// Runs a function body, which may use `await` and `return`.
    pub async fn run(&self, script: &str) -> Value {
        self.try_run(script).await.unwrap_or_else(|error| panic!("{script}: {error}"))
    }

    async fn try_run(&self, script: &str) -> Result<Value, String> {
        let result = self.driver.execute(format!("return (async () => {{ {script} }})()"), []).await;
        result.map(|result| result.json().clone()).map_err(|error| error.to_string())
    }

    /// Waits until an expression's value is acceptable. An error, as during a reload, means not yet.
    pub async fn until_value(&self, expression: &str, good: impl Fn(&Value) -> bool) -> Value {
        let script = format!("return {expression}");
        let look = async || self.try_run(&script).await;
        until_seen(expression, look, |seen| seen.as_ref().is_ok_and(&good)).await.unwrap()
    }

    /// Waits until an expression is truthy.
    pub async fn until(&self, expression: &str) {
        self.until_value(&format!("!!({expression})"), |value| value == true).await;
    }

    pub async fn until_count(&self, selector: &str, count: usize) {
        self.until_value(&format!("{}.length", all(selector)), |value| value == count).await;
    }

    /// Waits until some match contains the text.
    pub async fn until_text(&self, selector: &str, text: &str) {
        let has = |value: &Value| strings(value).iter().any(|seen| seen.contains(text));
        self.until_value(&format!("{}.map(e => e.textContent)", all(selector)), has).await;
    }

    /// The text of every match, now.
    pub async fn texts(&self, selector: &str) -> Vec<String> {
        strings(&self.run(&format!("return {}.map(e => e.textContent)", all(selector))).await)
    }

    /// The box of the first match that takes up room, once there is one.
    pub async fn area(&self, selector: &str) -> Area {
        self.area_with(selector, "").await
    }

    /// The same, among the matches that contain a text.
    pub async fn area_with(&self, selector: &str, text: &str) -> Area {
        let (all, text) = (all(selector), json!(text));
        let boxes =
            format!("{all}.filter(e => e.textContent.includes({text})).map(e => e.getBoundingClientRect())");
        let first = format!("{boxes}.filter(r => r.width).map(r => [r.x, r.y, r.width, r.height])[0]");
        let [x, y, width, height] =
            serde_json::from_value(self.until_value(&first, Value::is_array).await).unwrap();
        Area { x, y, width, height }
    }

    pub async fn picture(&self) -> Picture {
        let ratio = self.run("return devicePixelRatio").await.as_f64().unwrap();
        Picture::decode(&self.driver.screenshot_as_png().await.unwrap(), ratio)
    }

    pub async fn until_picture(&self, what: &str, good: impl Fn(&Picture) -> bool) -> Picture {
        until_seen(what, async || self.picture().await, good).await
    }

    /// Saves a screenshot for a person to look at, if `OVERPANE_SHOTS` names a folder.
    pub async fn keep_picture(&self, name: &str) {
        if let Some(folder) = std::env::var_os("OVERPANE_SHOTS") {
            self.picture().await.save(Path::new(&folder).join(format!("{name}.png")));
        }
    }

    /// Sizes the window so that the page gets this many CSS pixels.
    pub async fn set_viewport(&self, width: u32, height: u32) {
        let wanted = [i64::from(width), i64::from(height)];
        // At a fractional pixel ratio, not every size exists.
        let close = |inner: &[i64; 2]| inner.iter().zip(wanted).all(|(is, wanted)| is.abs_diff(wanted) <= 1);
        let resize = async || {
            let inner: [i64; 2] =
                serde_json::from_value(self.run("return [innerWidth, innerHeight]").await).unwrap();
            if !close(&inner) {
                let outer = self.driver.get_window_rect().await.unwrap();
                let (width, height) =
                    (outer.width + wanted[0] - inner[0], outer.height + wanted[1] - inner[1]);
                self.driver.set_window_rect(0, 0, width as u32, height as u32).await.unwrap();
                self.until(&format!("innerWidth != {} || innerHeight != {}", inner[0], inner[1])).await;
            }
            inner
        };
        until_seen("the window to take its size", resize, close).await;
    }

    /// A DevTools command. Chromium only, as is everything below.
    pub async fn cdp(&self, method: &str, params: Value) -> Value {
        self.driver.cdp().send_raw(method, params).await.unwrap_or_else(|error| panic!("{method}: {error}"))
    }

    /// A command about the whole profile, which in a shared browser is this test's context.
    async fn profile_cdp(&self, method: &str, mut params: Value) {
        if let Some(lease) = &self.lease {
            params["browserContextId"] = json!(lease.context);
        }
        self.cdp(method, params).await;
    }

    /// The clipboard belongs to the browser, so it outlasts a context.
    async fn empty_clipboard(&self) {
        let copy =
            "document.oncopy = event => { event.clipboardData.setData('text/plain', ''); return false };
            document.execCommand('copy')";
        self.cdp("Runtime.evaluate", json!({"expression": copy, "userGesture": true})).await;
    }

    /// Changes the pixel ratio of the live page, as zooming or a move to another display does.
    pub async fn set_pixel_ratio(&self, ratio: f64) {
        let metrics =
            json!({"width": VIEWPORT.0, "height": VIEWPORT.1, "deviceScaleFactor": ratio, "mobile": false});
        self.cdp("Emulation.setDeviceMetricsOverride", metrics).await;
    }

    /// Sets what the system says that the person prefers.
    pub async fn prefer_dark(&self, dark: bool) {
        let scheme = json!({"name": "prefers-color-scheme", "value": if dark { "dark" } else { "light" }});
        self.cdp("Emulation.setEmulatedMedia", json!({"features": [scheme]})).await;
    }

    /// Runs a script in every later page, before the page's own.
    pub async fn before_load(&self, script: &str) {
        self.cdp("Page.addScriptToEvaluateOnNewDocument", json!({"source": script})).await;
    }

    /// Grants these permissions, and refuses all others.
    pub async fn allow(&self, permissions: &[&str]) {
        self.profile_cdp("Browser.grantPermissions", json!({"permissions": permissions})).await;
    }

    pub async fn allow_clipboard(&self) {
        self.allow(&["clipboardReadWrite", "clipboardSanitizedWrite"]).await;
    }

    pub async fn download_into(&self, folder: &Path) {
        self.profile_cdp("Browser.setDownloadBehavior", json!({"behavior": "allow", "downloadPath": folder}))
            .await;
    }

    /// The console's errors since the last call: panics, exceptions, failed requests and policy violations.
    pub async fn errors(&self) -> Vec<String> {
        let log = self.driver.browser_log().await.unwrap();
        log.into_iter().filter(|entry| entry.level == "SEVERE").map(|entry| entry.message).collect()
    }
}

fn all(selector: &str) -> String {
    format!("[...document.querySelectorAll({})]", json!(selector))
}

fn strings(value: &Value) -> Vec<String> {
    serde_json::from_value(value.clone()).unwrap()
}
