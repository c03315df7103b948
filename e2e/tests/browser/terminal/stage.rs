//! A page of panes whose programs print what a test says, and keep what they read.

use std::cell::Cell;
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use overpane_e2e::browser::{Area, Browser, Color, Engine, Options, Picture};
use overpane_e2e::patience::until_seen;
use overpane_e2e::relay::Relay;
use overpane_e2e::server::Server;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use thirtyfour::Key;

/// The dark theme's background, and that of a selection on it.
pub const PAGE: Color = [0x0e, 0x11, 0x16];
pub const SELECTED: Color = [0x28, 0x46, 0x67];

/// No page gives a pane this size, so a change shows that the page drives it.
const FIRST_SIZE: &str = "333x3";

pub fn background([red, green, blue]: Color) -> String {
    format!("\x1b[48;2;{red};{green};{blue}m")
}

pub struct Puppet {
    pub id: String,
    pid: Pid,
    output: File,
    input: PathBuf,
    checked: Cell<usize>,
}

impl Puppet {
    fn start(server: &Server, number: usize) -> Self {
        let script = format!(
            "stty raw -echo opost; mkfifo out{number}; : > in{number}; cat < out{number} & exec cat > in{number}"
        );
        let id = server.run(&["--size", FIRST_SIZE, "--", "sh", "-c", &script]);
        let input = server.home().join(format!("in{number}"));
        overpane_e2e::server::eventually(|| fs::metadata(&input).map_err(|error| error.to_string()));
        let output = File::options().write(true).open(server.home().join(format!("out{number}"))).unwrap();
        let pid = Pid::from_raw(server.show(&id).pid.unwrap() as i32).unwrap();
        Self { id, pid, output, input, checked: Cell::new(0) }
    }

    pub fn print(&self, text: &str) {
        (&self.output).write_all(text.as_bytes()).unwrap();
    }

    /// What it has read since the last [`Self::gets`].
    pub fn unread(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.input).unwrap()[self.checked.get()..]).into_owned()
    }

    /// Waits until it has read this and nothing else since the last call.
    pub async fn gets(&self, expected: &str) {
        let settled = |read: &String| read.len() >= expected.len() || !expected.starts_with(read);
        assert_eq!(until_seen(&format!("{expected:.80?}"), async || self.unread(), settled).await, expected);
        self.checked.set(self.checked.get() + expected.len());
    }

    pub fn pause_reading(&self) {
        kill_process(self.pid, Signal::STOP).unwrap();
    }

    pub fn resume_reading(&self) {
        kill_process(self.pid, Signal::CONT).unwrap();
    }
}

/// Methods that name no pane are about the first.
pub struct Stage {
    pub browser: Browser,
    pub panes: Vec<Puppet>,
    pub relay: Relay,
    pub server: Server,
    mode_changes: Cell<usize>,
}

impl Stage {
    pub async fn open(options: impl Into<Options>, panes: usize) -> Self {
        Self::open_in(Browser::start(options).await, panes).await
    }

    /// In the dark theme, with all panes in sight and driven by the page, and the first one focused.
    pub async fn open_in(browser: Browser, panes: usize) -> Self {
        let mut server = Server::prepare();
        if browser.engine == Engine::Chromium {
            browser.prefer_dark(true).await;
        } else {
            server.write("state/config.toml", "[page]\ntheme = 'dark'\n");
        }
        server.serve();
        let panes: Vec<_> = (0..panes).map(|number| Puppet::start(&server, number)).collect();
        let relay = Relay::start(server.port());
        browser.open(&relay.via(&server.link(Some(&panes[0].id)))).await;
        let stage = Self { browser, panes, relay, server, mode_changes: Cell::new(0) };
        stage.browser.until("document.activeElement.matches('.terminal-input')").await;
        if stage.panes.len() > 1 {
            stage.command("Tile all").await;
            stage.browser.until_count(".terminal", stage.panes.len()).await;
        }
        stage.until_driven().await;
        stage
    }

    async fn until_driven(&self) {
        let (width, height) = self.cell_pixels().await;
        let ratio = self.browser.run("return devicePixelRatio").await.as_f64().unwrap();
        let areas = self.areas().await;
        let fills = |(pane, area): (&(u16, u16), &Area)| {
            let spare = |css: f64, cells: u16, cell: usize| css - f64::from(cells) * cell as f64 / ratio;
            (0.0..32.0).contains(&spare(area.width, pane.0, width))
                && (0.0..32.0).contains(&spare(area.height, pane.1, height))
        };
        let sizes =
            async || self.server.panes().iter().map(|pane| (pane.cols, pane.rows)).collect::<Vec<_>>();
        until_seen("the page to drive every pane", sizes, |sizes| sizes.iter().zip(&areas).all(fills)).await;
    }

    /// Runs a command from the palette.
    pub async fn command(&self, name: &str) {
        self.browser.press("ctrl+shift+k").await;
        self.browser.until("document.activeElement.matches('dialog input')").await;
        self.browser.type_text(&format!("{name}\n")).await;
    }

    async fn diagnostic_text(&self, name: &str) -> String {
        self.command("Diagnostics").await;
        let report = "document.querySelector('dialog textarea').value";
        let text = self.browser.until_value(report, |text| text != "").await;
        let text = text.as_str().unwrap();
        self.browser.press("esc").await;
        self.browser.until("document.activeElement.matches('.terminal-input')").await;
        text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": ")).unwrap().to_owned()
    }

    pub async fn diagnostic(&self, name: &str) -> usize {
        self.diagnostic_text(name).await.parse().unwrap()
    }

    /// In device pixels.
    pub async fn cell_pixels(&self) -> (usize, usize) {
        let cell = self.diagnostic_text("Cell").await;
        let (width, height) = cell.split_once('x').unwrap();
        (width.parse().unwrap(), height.parse().unwrap())
    }

    pub async fn choose_font(&self, family: &str) {
        self.command("Settings").await;
        self.browser.click("dialog input[name=font]").await;
        self.browser.type_text(family).await;
        self.browser.press("tab").await;
        self.browser.press("esc").await;
    }

    /// Installs `spy.js`.
    pub async fn spy(&self) {
        self.until_renderer("webgl").await;
        self.browser.run(include_str!("spy.js")).await;
    }

    pub async fn until_renderer(&self, name: &str) {
        self.browser.until_count(&format!("[data-pane][data-renderer={name}]"), self.panes.len()).await;
    }

    pub async fn until_online(&self) {
        self.browser.until("!document.querySelector('.stale')").await;
    }

    /// Waits until the focused pane shows a text.
    pub async fn until_text(&self, text: &str) {
        self.browser.until_text(".rows", text).await;
    }

    async fn areas(&self) -> Vec<Area> {
        let ids = json!(self.panes.iter().map(|pane| &pane.id).collect::<Vec<_>>());
        let boxes = format!(
            "{ids}.map(id => document.querySelector(`[data-pane=${{id}}] .terminal`).getBoundingClientRect())"
        );
        let edges = self
            .browser
            .until_value(&format!("{boxes}.map(r => [r.x, r.y, r.width, r.height])"), |_| true)
            .await;
        let edges: Vec<[f64; 4]> = serde_json::from_value(edges).unwrap();
        edges.into_iter().map(|[x, y, width, height]| Area { x, y, width, height }).collect()
    }

    /// Waits until the pixels of the panes are as wanted. The strip that a scrollbar may be in is left out.
    pub async fn until_panes(&self, what: &str, good: impl Fn(&[Picture]) -> bool) -> Vec<Picture> {
        let look = async || {
            let (areas, page) = (self.areas().await, self.browser.picture().await);
            if let Some(folder) = std::env::var_os("OVERPANE_SHOTS") {
                page.save(PathBuf::from(folder).join("latest.png"));
            }
            areas
                .into_iter()
                .map(|area| page.crop(Area { width: area.width - 10.0, ..area }))
                .collect::<Vec<_>>()
        };
        until_seen(what, look, |panes| good(panes)).await
    }

    pub fn size(&self) -> (usize, usize) {
        let pane = self.server.show(&self.panes[0].id);
        (pane.cols.into(), pane.rows.into())
    }

    /// Prints escape sequences, and waits until the page has them. They are followed by `modes 1`, and so on.
    pub async fn set_modes(&self, sequences: &str) {
        self.mode_changes.set(self.mode_changes.get() + 1);
        let mark = format!("modes {}", self.mode_changes.get());
        self.panes[0].print(&format!("{sequences}{mark}\n"));
        self.until_text(&mark).await;
    }

    /// Clicks a pane's heading, which no program hears.
    pub async fn focus(&self, pane: usize) {
        let (x, y) = self.areas().await[pane].at(0.5, 0.0);
        self.browser.click_at((x, y - 12.0)).await;
        let input = format!("[data-pane={}] .terminal-input", self.panes[pane].id);
        self.browser.until(&format!("document.activeElement.matches('{input}')")).await;
    }

    /// A point in the left half of a cell, at a pixel ratio of 1.
    pub async fn cell(&self, col: u16, row: u16) -> (f64, f64) {
        let area = self.areas().await[0];
        (area.x + 10.0 + 8.0 * f64::from(col), area.y + 12.0 + 17.0 * f64::from(row))
    }

    pub async fn hover(&self, (x, y): (f64, f64)) {
        self.browser.actions().move_to(x as i64, y as i64).perform().await.unwrap();
    }

    pub async fn drag_with(&self, key: Key, from: (u16, u16), to: (u16, u16)) {
        let (from, to) = (self.cell(from.0, from.1).await, self.cell(to.0, to.1).await);
        let held = self
            .browser
            .actions()
            .key_down(key.clone())
            .move_to(from.0 as i64, from.1 as i64)
            .click_and_hold();
        held.move_to(to.0 as i64, to.1 as i64).release().key_up(key).perform().await.unwrap();
    }

    pub async fn wheel(&self, (x, y): (f64, f64), pixels: f64) {
        let turn = json!({"type": "mouseWheel", "x": x, "y": y, "deltaX": 0, "deltaY": pixels});
        self.browser.cdp("Input.dispatchMouseEvent", turn).await;
    }

    pub async fn copies(&self, text: &str) {
        self.browser.press("ctrl+shift+c").await;
        self.until_clipboard(text).await;
    }

    pub async fn until_clipboard(&self, text: &str) {
        self.browser.until_value("await navigator.clipboard.readText()", |held| held == text).await;
    }
}
