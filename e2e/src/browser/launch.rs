//! Starts a browser's driver, and its X server if it needs one, and ends them on drop.

use std::io::{BufRead, BufReader};
use std::net::TcpStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, geteuid, kill_process_group};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::patience::until;
use crate::server::free_port;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    Chromium,
    Firefox,
    WebKit,
}

impl Engine {
    pub const ALL: [Self; 3] = [Self::Chromium, Self::Firefox, Self::WebKit];
}

/// How to start a browser. Tests share Chromium only where they change none of these.
#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    pub engine: Engine,
    /// Device pixels per CSS pixel. WebKit takes whole numbers only.
    pub pixel_ratio: f64,
    /// More arguments for the browser itself.
    pub args: Vec<String>,
    /// Font files that the browser finds installed.
    pub fonts: Vec<PathBuf>,
    /// Whether opening a page waits for all its files. Only Chromium can do without.
    pub waits_for_load: bool,
    /// Whether Chromium puts the page together on its GPU, as on a desktop. That GPU is emulated, so this doubles
    /// what a test costs. WebGL runs on it either way. `OVERPANE_GPU_COMPOSITING` turns this on for every test.
    pub gpu_compositing: bool,
    /// A shared Chromium gives a private window, which installs no app and shows no worker's notifications.
    pub may_be_shared: bool,
}

impl From<Engine> for Options {
    fn from(engine: Engine) -> Self {
        Self {
            engine,
            pixel_ratio: 1.0,
            args: Vec::new(),
            fonts: Vec::new(),
            waits_for_load: true,
            gpu_compositing: std::env::var_os("OVERPANE_GPU_COMPOSITING").is_some(),
            may_be_shared: true,
        }
    }
}

impl Options {
    /// For tests of how a canvas reaches the screen.
    pub fn with_gpu_compositing(engine: Engine) -> Self {
        Self { gpu_compositing: true, ..engine.into() }
    }

    /// A Chromium that no other test uses, with a profile on disk.
    pub fn unshared_chromium() -> Self {
        Self { may_be_shared: false, ..Engine::Chromium.into() }
    }
}

/// A process that leads a group, which ends with it.
struct Group(Child, Signal);

impl Group {
    fn start(command: &mut Command, end_with: Signal) -> Self {
        let child = command.process_group(0).stdin(Stdio::null()).stderr(Stdio::null()).spawn();
        Self(child.unwrap_or_else(|error| panic!("cannot start {command:?}: {error}")), end_with)
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        let _ = kill_process_group(Pid::from_child(&self.0), self.1);
        let _ = self.0.wait();
    }
}

/// Fields drop in order: the browser goes before its display, and both before their files.
pub struct Processes {
    _driver: Group,
    _display: Option<Group>,
    _home: TempDir,
    pub url: String,
}

impl Processes {
    pub async fn start(options: &Options) -> Self {
        let home = tempfile::tempdir().unwrap();
        install_fonts(home.path(), &options.fonts);
        let port = free_port();
        let mut driver = Command::new(program(match options.engine {
            Engine::Chromium => &["chromedriver"],
            Engine::Firefox => &["geckodriver"],
            Engine::WebKit => &["WebKitWebDriver"],
        }));
        driver.arg(format!("--port={port}")).stdout(Stdio::null());
        move_home(&mut driver, home.path());
        match options.engine {
            Engine::Chromium => &mut driver,
            Engine::Firefox => driver.arg("--websocket-port=0"),
            // The newer of WebKitGTK 2.50's two interpreters for WebAssembly can fault on a return, which ends the tab.
            Engine::WebKit => {
                driver.env("GDK_SCALE", options.pixel_ratio.to_string()).env("JSC_useWasmIPInt", "false")
            }
        };
        // Only Chromium has WebGL without a display.
        let display = (options.engine != Engine::Chromium).then(|| {
            let (server, name) = display();
            driver.env("DISPLAY", name);
            server
        });
        let driver = Group::start(&mut driver, Signal::KILL);
        until("the driver to listen", async || TcpStream::connect(("127.0.0.1", port)).is_ok()).await;
        Self { _driver: driver, _display: display, _home: home, url: format!("http://127.0.0.1:{port}") }
    }
}

pub fn move_home(command: &mut Command, home: &Path) {
    command.env("HOME", home).env("TMPDIR", home);
    for folder in ["XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "WAYLAND_DISPLAY"] {
        command.env_remove(folder);
    }
}

pub fn chromium() -> PathBuf {
    program(&["chromium", "chromium-browser", "google-chrome"])
}

pub fn chromium_args(options: &Options) -> Vec<String> {
    let fixed = [
        "--headless=new",
        "--use-angle=swiftshader",
        "--enable-unsafe-swiftshader",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-dev-shm-usage",
        // ChromeDriver turns the first two off itself. The rest load pages for each window's unseen address bar.
        "--disable-features=IgnoreDuplicateNavs,Prewarm,WebUIOmniboxPopup,WebUIOmniboxAimPopup,PreloadTopChromeWebUI",
        &format!("--force-device-scale-factor={}", options.pixel_ratio),
    ];
    // Chromium's sandbox refuses to run as root.
    let sandbox = geteuid().is_root().then_some("--no-sandbox");
    let software: &[&str] = if options.gpu_compositing {
        &[]
    } else {
        &["--disable-gpu-compositing", "--disable-gpu-rasterization"]
    };
    fixed
        .iter()
        .chain(software)
        .copied()
        .chain(sandbox)
        .map(str::to_owned)
        .chain(options.args.clone())
        .collect()
}

/// With `running`, the driver attaches to the Chromium at that address instead of starting one.
pub fn capabilities(options: &Options, running: Option<&str>) -> Value {
    let args = |fixed: &[&str]| -> Vec<String> {
        fixed.iter().map(|arg| arg.to_string()).chain(options.args.clone()).collect()
    };
    match options.engine {
        Engine::Chromium => json!({
            "browserName": "chrome",
            "pageLoadStrategy": if options.waits_for_load { "normal" } else { "eager" },
            "goog:loggingPrefs": {"browser": "ALL"},
            "goog:chromeOptions": match running {
                Some(address) => json!({"debuggerAddress": address}),
                None => json!({"binary": chromium(), "args": chromium_args(options)}),
            },
        }),
        Engine::Firefox => json!({
            "browserName": "firefox",
            "moz:firefoxOptions": {
                "binary": program(&["firefox-esr", "firefox"]),
                "args": args(&[]),
                "prefs": {
                    "webgl.force-enabled": true,
                    "layout.css.devPixelsPerPx": options.pixel_ratio.to_string(),
                },
            },
        }),
        // The driver knows where its own MiniBrowser is, and starts it with `--automation`.
        Engine::WebKit if options.args.is_empty() => json!({}),
        Engine::WebKit => json!({"webkitgtk:browserOptions": {"args": args(&["--automation"])}}),
    }
}

fn display() -> (Group, String) {
    let mut command = Command::new(program(&["Xvfb"]));
    command.args(["-displayfd", "1", "-screen", "0", "3000x2000x24", "-nolisten", "tcp"]);
    // Asked politely, it removes its socket.
    let mut server = Group::start(command.stdout(Stdio::piped()), Signal::TERM);
    let mut number = String::new();
    BufReader::new(server.0.stdout.as_mut().unwrap()).read_line(&mut number).unwrap();
    assert!(!number.is_empty(), "Xvfb ended before it had a display");
    (server, format!(":{}", number.trim()))
}

fn install_fonts(home: &Path, fonts: &[PathBuf]) {
    let folder = home.join(".local/share/fonts");
    std::fs::create_dir_all(&folder).unwrap();
    for font in fonts {
        std::fs::copy(font, folder.join(font.file_name().unwrap())).unwrap();
    }
}

/// The first of these names that is on PATH.
pub fn program(names: &[&str]) -> PathBuf {
    let found = names.iter().find_map(|name| which::which(name).ok());
    found.unwrap_or_else(|| panic!("{} is not on PATH. `./x test` installs it", names[0]))
}
