//! A touch screen, as Chromium emulates one. Points are CSS pixels from the viewport's corner.

use std::time::{SystemTime, UNIX_EPOCH};

use serde_json::{Value, json};

use super::hands::apart;
use super::{Browser, all};
use crate::patience::until_seen;

pub const PHONE: (u32, u32) = (390, 844);
pub const TABLET: (u32, u32) = (1024, 1366);

/// It follows a definition of `meant`, which lists the elements that the tap is for.
const WATCH_TAP: &str = "
    window.tapped = window.touched = null;
    const done = new AbortController();
    const on = (name, act) => addEventListener(name, act, {capture: true, passive: false, signal: done.signal});
    const end = outcome => { window.tapped = outcome; done.abort() };
    const withhold = event => { event.preventDefault(); event.stopPropagation() };
    let isMiss = false;
    on('pointerdown', ({target}) => {
        window.touched = target.outerHTML.slice(0, 200);
        isMiss = !meant().some(it => it.contains(target));
    });
    for (const name of ['pointerdown', 'touchstart', 'pointerup']) on(name, event => isMiss && withhold(event));
    on('touchend', event => {
        if (isMiss) {
            withhold(event);
            meant().find(it => it.offsetWidth)?.scrollIntoView({block: 'nearest'});
            end('miss');
        } else if (event.target.closest(':disabled')) end('disabled');
    });
    on('contextmenu', event => { withhold(event); end('long press') });
    on('click', () => end('click'))";

type Point = (f64, f64);

impl Browser {
    /// It holds for later pages too. Call it again to turn the device.
    pub async fn become_touch_screen(&self, (width, height): (u32, u32)) {
        let metrics = json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": true});
        self.cdp("Emulation.setTouchEmulationEnabled", json!({"enabled": true, "maxTouchPoints": 5})).await;
        self.cdp("Emulation.setDeviceMetricsOverride", metrics).await;
    }

    /// Clicks what has this text, or on a touch screen taps it, once it is enabled and has come to rest.
    pub async fn operate(&self, selector: &str, text: &str) {
        let selector = format!("{selector}:not(:disabled)");
        let twice = async || {
            let before = self.area_with(&selector, text).await.middle();
            self.run("await new Promise(requestAnimationFrame)").await;
            (before, self.area_with(&selector, text).await.middle())
        };
        let at_rest = async || until_seen("a button to rest", &twice, |(before, now)| before == now).await.0;
        if self.run("return navigator.maxTouchPoints > 0").await != true {
            return self.click_at(at_rest().await).await;
        }
        let meant = format!("{}.filter(it => it.textContent.includes({}))", all(&selector), json!(text));
        let aimed = async || self.watch_tap(at_rest().await, &meant).await;
        let tap = async || apart(at_rest().await, 100.0, aimed()).await;
        until_seen(&format!("a tap on {selector} to be a click"), tap, |seen| seen[0] == "click").await;
    }

    /// Taps the middle of the first match, once there is one.
    pub async fn tap(&self, selector: &str) {
        self.tap_button(self.area(selector).await.middle()).await;
    }

    pub async fn tap_button(&self, point: Point) {
        let tap = async || apart(point, 100.0, self.watch_tap(point, "[document]")).await;
        until_seen("a tap to be a click", tap, |seen| seen[0] == "click").await;
    }

    /// Taps, and says what became of that and what was touched. The page may have moved or disabled what was meant, and
    /// a busy machine can make a long press of a tap. Such a tap is withheld from the page, so it can be made again.
    async fn watch_tap(&self, point: Point, meant: &str) -> Value {
        self.run(&format!("const meant = () => {meant}; {WATCH_TAP}")).await;
        self.tap_at(point).await;
        self.until_value("[window.tapped, window.touched]", |seen| seen[0].is_string()).await
    }

    /// For a terminal, which goes by the times in the events.
    pub async fn tap_at(&self, point: Point) {
        self.gesture(&[vec![point]], 0.0).await;
    }

    /// A fast stroke. The finger leaves while it moves if `flick`, and after a rest otherwise.
    pub async fn swipe(&self, from: Point, to: Point, flick: bool) {
        let along = |part: f64| vec![(from.0 + (to.0 - from.0) * part, from.1 + (to.1 - from.1) * part)];
        self.gesture(&[0.0, 0.25, 0.5, 0.75, 1.0].map(along), if flick { 0.0 } else { 0.2 }).await;
    }

    /// Two fingers, from one distance to another.
    pub async fn pinch(&self, (x, y): Point, from: f64, to: f64) {
        let apart = |distance: f64| vec![(x - distance / 2.0, y), (x + distance / 2.0, y)];
        self.gesture(&[from, from.midpoint(to), to].map(apart), 0.2).await;
    }

    /// `kind` is `Start`, `Move` or `End`. An end has no points.
    pub async fn touch(&self, kind: &str, points: &[Point]) {
        self.touch_at(kind, points, now()).await;
    }

    /// Its events carry the times of a quick hand, however slowly they are delivered.
    async fn gesture(&self, steps: &[Vec<Point>], rest: f64) {
        let mut time = now();
        for (index, points) in steps.iter().enumerate() {
            self.touch_at(if index == 0 { "Start" } else { "Move" }, points, time).await;
            time += 0.016;
        }
        self.touch_at("End", &[], time + rest).await;
    }

    async fn touch_at(&self, kind: &str, points: &[Point], time: f64) {
        let points = points.iter().enumerate().map(|(id, (x, y))| json!({"id": id, "x": x, "y": y}));
        let points: Vec<_> = points.collect();
        let event = json!({"type": format!("touch{kind}"), "touchPoints": points, "timestamp": time});
        self.cdp("Input.dispatchTouchEvent", event).await;
    }

    /// Gives files to the first file input that matches, as its picker would.
    pub async fn pick_files(&self, selector: &str, files: &[std::path::PathBuf]) {
        let expression = format!("document.querySelector({})", json!(selector));
        let picker = self.cdp("Runtime.evaluate", json!({"expression": expression})).await;
        self.cdp("DOM.setFileInputFiles", json!({"files": files, "objectId": picker["result"]["objectId"]}))
            .await;
    }
}

fn now() -> f64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs_f64()
}
