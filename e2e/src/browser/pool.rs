//! Lends the tests of a nextest run their Chromium, which outlives each of them and ends with the run.
//!
//! A browser serves one test at a time, in a new context: cookies, storage, caches, workers and permissions go with it.

use std::env;
use std::error::Error;
use std::fs::{self, File};
use std::net::TcpStream;
use std::os::unix::process::{CommandExt, parent_id};
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::{self, Message, WebSocket};

use super::launch::{Engine, Options, chromium, chromium_args, move_home};
use crate::patience::LIMIT;
use crate::server::eventually;

/// What ChromeDriver passes to a browser that it starts itself.
const DRIVER_ARGS: &[&str] = &[
    "--allow-pre-commit-input",
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-client-side-phishing-detection",
    "--disable-default-apps",
    "--disable-hang-monitor",
    "--disable-popup-blocking",
    "--disable-prompt-on-repost",
    "--disable-sync",
    "--enable-automation",
    "--no-first-run",
    "--no-service-autorun",
    "--password-store=basic",
    "--test-type=webdriver",
    "--use-mock-keychain",
];

/// Runs a browser for as long as nextest lives, however that ends, and then removes its files.
const SUPERVISOR: &str = r#"runner=$1 home=$2 lock=$3; shift 3
    setsid "$@" &
    while kill -0 "$runner" && kill -0 $!; do sleep 0.5; done
    kill -KILL -$!; wait; sleep 0.5
    rm -rf "$home"
    kill -0 "$runner" || rm -f "$lock""#;

/// Fields drop in order: the context ends with the connection, and then the browser is free.
pub struct Lease {
    _devtools: DevTools,
    _lock: File,
    /// Where a driver attaches.
    pub address: String,
    pub context: String,
}

impl Lease {
    /// `None` if these options need a browser of their own, or if nextest is not running this test.
    pub fn take(options: &Options) -> Option<Self> {
        let run = env::var("NEXTEST_RUN_ID").ok().filter(|_| *options == Engine::Chromium.into())?;
        let (path, lock) = (0..).find_map(|number| {
            let path = env::temp_dir().join(format!("overpane-browser-{run}-{number}"));
            let lock = File::options().append(true).create(true).open(&path).unwrap();
            lock.try_lock().is_ok().then_some((path, lock))
        })?;
        // The file names the browser's endpoint. It is empty at first, and stale after a crash.
        let mut devtools = DevTools::connect(&fs::read_to_string(&path).unwrap()).unwrap_or_else(|_| {
            let endpoint = start(options, &path);
            fs::write(&path, &endpoint).unwrap();
            DevTools::connect(&endpoint).unwrap()
        });
        let address = devtools.0.get_ref().peer_addr().unwrap().to_string();
        let context = devtools.open_context();
        Some(Self { _devtools: devtools, _lock: lock, address, context })
    }
}

/// Starts a browser with no window, and returns its DevTools endpoint.
fn start(options: &Options, lock: &Path) -> String {
    let home = tempfile::tempdir().unwrap().keep();
    let mut command = Command::new("bash");
    command.args(["-c", SUPERVISOR, "bash", &parent_id().to_string()]).args([&home, lock, &chromium()]);
    command.args(chromium_args(options)).args(DRIVER_ARGS);
    command.args(["--no-startup-window", "--remote-debugging-port=0"]);
    command.arg(format!("--user-data-dir={}/profile", home.display()));
    move_home(&mut command, &home);
    command.process_group(0).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let mut supervisor = command.spawn().unwrap();
    eventually(|| {
        assert_eq!(supervisor.try_wait().unwrap(), None, "Chromium ended as it started");
        let written = fs::read_to_string(home.join("profile/DevToolsActivePort")).unwrap_or_default();
        let (port, path) = written.split_once('\n').ok_or("no DevTools port")?;
        Ok(format!("ws://127.0.0.1:{port}{path}"))
    })
}

/// A connection to the browser as a whole. A driver's commands go to a page, which cannot make contexts.
struct DevTools(WebSocket<TcpStream>);

impl DevTools {
    fn connect(endpoint: &str) -> Result<Self, Box<dyn Error>> {
        let port = reqwest::Url::parse(endpoint)?.port().ok_or("no port")?;
        let stream = TcpStream::connect(("127.0.0.1", port))?;
        stream.set_read_timeout(Some(LIMIT))?;
        Ok(Self(tungstenite::client(endpoint, stream)?.0))
    }

    /// Leaves the browser with one page, in a new context, and returns that context's id.
    fn open_context(&mut self) -> String {
        eventually(|| {
            let pages = self.call("Target.getTargets", json!({"filter": [{"type": "page"}]}));
            if pages["targetInfos"] == json!([]) { Ok(()) } else { Err(format!("an earlier test's {pages}")) }
        });
        let made = self.call("Target.createBrowserContext", json!({"disposeOnDetach": true}));
        let context = made["browserContextId"].as_str().unwrap();
        self.call("Target.createTarget", json!({"url": "about:blank", "browserContextId": context}));
        context.to_owned()
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        let request = json!({"id": 1, "method": method, "params": params});
        self.0.send(Message::text(request.to_string())).unwrap();
        // No events have been asked for, so the next message is the answer.
        let mut answer: Value = serde_json::from_slice(&self.0.read().unwrap().into_data()).unwrap();
        assert!(answer["result"].is_object(), "{method}: {answer}");
        answer["result"].take()
    }
}
