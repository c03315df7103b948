//! overpane and its peers, each serving one bash on loopback from a scratch home.

use std::fmt::Write as _;
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use overpane_e2e::browser::{Browser, program};
use overpane_e2e::server::{Server, eventually, free_port};

/// `lit` fills the screen with one colour. `spill` prints until it is interrupted, and then does the same.
const BASHRC: &str = r#"PS1='$ '
unset HISTFILE
lit() { printf '\033[48;2;0;200;0m%*s\033[m' 20000 ''; }
spill() { (trap exit INT; until ! cat ~/build.log; do :; done); lit; }
"#;

/// 26 MB of short lines, as a build prints them.
pub static BUILD_LOG: LazyLock<String> = LazyLock::new(|| {
    let words =
        ["Checking", "linking", "unit", "passed", "in", "worker", "cache", "hit", "objects", "queued"];
    let (mut random, mut log) = (fastrand::Rng::with_seed(1), String::new());
    while log.len() < 26_000_000 {
        write!(log, "{:06}", random.u32(..1_000_000)).unwrap();
        (0..random.usize(4..15)).for_each(|_| write!(log, " {}", random.choice(words).unwrap()).unwrap());
        log.push('\n');
    }
    log
});

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Product {
    Overpane,
    Ttyd,
    TtydWithTmux,
    Zellij,
}

pub struct Served {
    pub port: u16,
    product: Product,
    /// For a peer, only its home and environment are used.
    server: Server,
    peer: Option<Child>,
    /// overpane's pane, or zellij's token.
    key: String,
}

/// A peer's command, in a server's scratch home.
pub fn command(server: &Server, name: &str, args: &[&str]) -> Command {
    // A run in the background ignores SIGINT, and zellij hands that down to its shells.
    let mut command = Command::new(program(&["env"]));
    command.arg("--default-signal").arg(program(&[name]));
    command.args(args).env_clear().envs(&server.env).current_dir(server.home()).stdin(Stdio::null());
    command.env("TERM", "xterm-256color");
    command.env("XDG_RUNTIME_DIR", server.home()).env("TMUX_TMPDIR", server.home());
    command
}

impl Product {
    pub const ALL: [Self; 4] = [Self::Overpane, Self::Ttyd, Self::TtydWithTmux, Self::Zellij];

    pub fn serve(self) -> Served {
        let mut server = Server::prepare();
        server.write(".bashrc", BASHRC);
        server.write("build.log", &*BUILD_LOG);
        let (port, mut key) = (free_port(), String::new());
        let number = port.to_string();
        let ttyd = |shell: &[&str]| {
            command(&server, "ttyd", &[&["--writable", "-i", "127.0.0.1", "-p", &number], shell].concat())
        };
        let mut peer = match self {
            Self::Overpane => {
                server.serve();
                return Served {
                    port: server.port(),
                    product: self,
                    key: server.shell(),
                    server,
                    peer: None,
                };
            }
            Self::Ttyd => ttyd(&["bash"]),
            Self::TtydWithTmux => {
                ttyd(&[program(&["tmux"]).to_str().unwrap(), "-T", "RGB", "new", "-As", "bench", "bash"])
            }
            Self::Zellij => {
                server
                    .write(".config/zellij/config.kdl", "show_release_notes false\nshow_startup_tips false");
                let said = command(&server, "zellij", &["web", "--create-token"]).output().unwrap().stdout;
                let said = String::from_utf8(said).unwrap();
                said.split_whitespace().find(|word| word.len() == 36).unwrap().clone_into(&mut key);
                command(&server, "zellij", &["web", "--port", &number])
            }
        };
        let peer = peer.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let served = Served { port, product: self, server, peer: Some(peer), key };
        eventually(|| TcpStream::connect(("127.0.0.1", port)).map_err(|error| error.to_string()));
        served
    }
}

impl Served {
    /// A file in its home.
    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.server.home().join(name)).unwrap()
    }

    /// Signs in and opens the terminal, by a port that leads to this one.
    pub async fn open(&self, browser: &Browser, port: u16) {
        let origin = format!("http://127.0.0.1:{port}");
        match self.product {
            Product::Overpane => {
                browser
                    .open(&self.server.link(Some(&self.key)).replace(&self.server.origin(), &origin))
                    .await;
            }
            Product::Ttyd | Product::TtydWithTmux => browser.open(&origin).await,
            Product::Zellij => {
                browser.open(&format!("{origin}/info/version")).await;
                let body = serde_json::json!({"auth_token": self.key, "remember_me": true});
                let post = "method: 'POST', headers: {'content-type': 'application/json'}";
                browser.run(&format!("await fetch('/command/login', {{{post}, body: '{body}'}})")).await;
                browser.open(&format!("{origin}/bench")).await;
            }
        }
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        if let Some(peer) = &mut self.peer {
            let _ = peer.kill();
            let _ = peer.wait();
        }
        match self.product {
            Product::TtydWithTmux => drop(command(&self.server, "tmux", &["kill-server"]).output()),
            Product::Zellij => drop(command(&self.server, "zellij", &["kill-session", "bench"]).output()),
            Product::Overpane | Product::Ttyd => {}
        }
    }
}
