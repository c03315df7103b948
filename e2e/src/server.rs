//! The real binary as a server with a scratch home. Dropping it ends the server and all its keepers.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use overpane_shared::pane::{Event, Pane, Status};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use serde_json::Value;
use tempfile::TempDir;
use tokio::net::TcpSocket;

use crate::patience::LIMIT;
use crate::processes;

pub struct Server {
    /// The whole environment of the server and of every command.
    pub env: BTreeMap<String, String>,
    /// The binary that the next start or command runs.
    pub program: PathBuf,
    /// More arguments for `serve`.
    pub flags: Vec<String>,
    /// The address to listen on. Beyond loopback only inside `confine`.
    pub ip: &'static str,
    /// If set, it takes the commands, and crashes and starts together with this server.
    pub hub: Option<Box<Self>>,
    port: u16,
    process: Option<Child>,
    home: TempDir,
}

/// The `overpane` that was built beside the running test, unless `OVERPANE_BIN` names another.
pub fn binary() -> PathBuf {
    let beside = || std::env::current_exe().unwrap().ancestors().nth(2).unwrap().join("overpane");
    std::env::var_os("OVERPANE_BIN").map_or_else(beside, PathBuf::from)
}

/// A port that refuses connections until a program listens on it, and that no other test is given.
///
/// It stays bound for as long as this process lives. Linux then picks it for nobody, but lets a program that asks
/// for it with `SO_REUSEADDR` listen there.
pub fn free_port() -> u16 {
    static RESERVED: Mutex<Vec<TcpSocket>> = Mutex::new(Vec::new());
    let socket = TcpSocket::new_v4().unwrap();
    socket.set_reuseaddr(true).unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let port = socket.local_addr().unwrap().port();
    RESERVED.lock().unwrap().push(socket);
    port
}

/// Looks until there is a result, and otherwise fails with the last thing seen.
#[track_caller]
pub fn eventually<T>(mut look: impl FnMut() -> Result<T, String>) -> T {
    let start = Instant::now();
    loop {
        match look() {
            Ok(value) => return value,
            Err(seen) => assert!(start.elapsed() < LIMIT, "gave up waiting; last saw {seen}"),
        }
        std::thread::sleep(Duration::from_millis(20));
    }
}

impl Server {
    /// Not yet started, so that its home and environment can be prepared. Its bash prompts with `$ `.
    pub fn prepare() -> Self {
        let home = tempfile::Builder::new().prefix("overpane-test-").tempdir().unwrap();
        fs::write(home.path().join(".bashrc"), "PS1='$ '\nunset HISTFILE\n").unwrap();
        let path = home.path().to_str().unwrap();
        let env = [
            ("HOME", path),
            ("OVERPANE_HOME", &format!("{path}/state")),
            ("PATH", "/usr/local/bin:/usr/bin:/bin"),
            ("SHELL", "/bin/bash"),
            ("LANG", "C.UTF-8"),
        ];
        let env = env.into_iter().map(|(key, value)| (key.to_owned(), value.to_owned())).collect();
        Self {
            env,
            program: binary(),
            flags: Vec::new(),
            ip: "127.0.0.1",
            hub: None,
            port: free_port(),
            process: None,
            home,
        }
    }

    pub fn start() -> Self {
        let mut server = Self::prepare();
        server.serve();
        server
    }

    pub fn start_with(flags: &[&str]) -> Self {
        let mut server = Self::prepare();
        server.flags = flags.iter().map(|flag| flag.to_string()).collect();
        server.serve();
        server
    }

    /// With this as its `config.toml`.
    pub fn start_configured(config: &str) -> Self {
        let mut server = Self::prepare();
        server.write("state/config.toml", config);
        server.serve();
        server
    }

    /// Stops the server, and starts it with this as its `config.toml`.
    pub fn reconfigure(&mut self, config: &str) {
        self.stop();
        self.write("state/config.toml", config);
        self.serve();
    }

    /// Starts the server, on the same port as before if it has run already.
    pub fn serve(&mut self) {
        self.spawn();
        eventually(|| {
            let ended = self.process.as_mut().unwrap().try_wait().unwrap();
            assert!(ended.is_none(), "the server ended: {}", self.log());
            let log = self.log();
            if log.contains("serving http") { Ok(()) } else { Err(log) }
        });
        if let Some(hub) = &mut self.hub {
            hub.serve();
        }
    }

    /// Starts the server without waiting for it.
    pub fn spawn(&mut self) {
        assert!(self.process.is_none(), "it is running");
        let log = File::create(self.home().join("server.log")).unwrap();
        let mut command =
            self.command(&["serve", "--no-open", "--listen", &format!("{}:{}", self.ip, self.port)]);
        command.args(&self.flags);
        self.process = Some(command.stdout(Stdio::null()).stderr(log).spawn().unwrap());
    }

    /// `overpane stop`. Panes live on.
    pub fn stop(&mut self) {
        self.ok(&["stop"]);
        self.process.take().unwrap().wait().unwrap();
    }

    /// `kill -9` of the server alone.
    pub fn crash(&mut self) {
        if let Some(hub) = &mut self.hub {
            hub.crash();
        }
        if let Some(mut process) = self.process.take() {
            let _ = process.kill();
            let _ = process.wait();
        }
    }

    /// Ends the server and then each keeper with a signal: TERM as in a shutdown, KILL as in a power cut.
    pub fn power_off(&mut self, signal: Signal) {
        self.crash();
        for keeper in self.keepers() {
            let programs = processes::children(keeper);
            let _ = kill_process(keeper, signal);
            eventually(|| {
                (!processes::is_alive(keeper)).then_some(()).ok_or_else(|| format!("keeper {keeper:?}"))
            });
            for program in programs {
                let _ = kill_process_group(program, Signal::KILL);
            }
        }
    }

    /// An orderly reboot: the panes come back dormant.
    pub fn reboot(&mut self) {
        self.power_off(Signal::TERM);
        self.serve();
    }

    /// The keepers of this state folder, known by the log that they write into it.
    pub fn keepers(&self) -> Vec<Pid> {
        let panes = self.state().join("panes");
        let is_ours = |pid: &Pid| processes::standard_error(*pid).is_some_and(|log| log.starts_with(&panes));
        processes::all().filter(is_ours).collect()
    }

    pub fn pid(&self) -> Pid {
        Pid::from_child(self.process.as_ref().unwrap())
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    pub fn origin(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    /// The URL of a path below `/api/v1`.
    pub fn api(&self, path: &str) -> String {
        format!("{}/api/v1{path}", self.origin())
    }

    /// `HOME`, and the folder that commands run in.
    pub fn home(&self) -> &Path {
        self.home.path()
    }

    pub fn state(&self) -> PathBuf {
        PathBuf::from(&self.env["OVERPANE_HOME"])
    }

    pub fn socket(&self) -> UnixStream {
        UnixStream::connect(self.state().join("run/server.sock")).unwrap()
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.home().join("server.log")).unwrap_or_default()
    }

    /// Writes a file below the home folder, with the folders above it.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.home().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn command(&self, args: &[&str]) -> Command {
        if let Some(hub) = self.hub.as_ref().filter(|_| args.first() != Some(&"serve")) {
            return hub.command(args);
        }
        let mut command = Command::new(&self.program);
        command.args(args).env_clear().envs(&self.env).current_dir(self.home()).stdin(Stdio::null());
        command
    }

    pub fn cli(&self, args: &[&str]) -> Output {
        self.command(args).output().unwrap()
    }

    /// The standard output of a command that must succeed.
    #[track_caller]
    pub fn ok(&self, args: &[&str]) -> String {
        let output = self.cli(args);
        assert!(output.status.success(), "{args:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// The standard error of a command that must end with this code and print nothing else.
    #[track_caller]
    pub fn fails(&self, code: i32, args: &[&str]) -> String {
        let output = self.cli(args);
        let error = String::from_utf8(output.stderr).unwrap();
        assert_eq!((output.status.code(), &*output.stdout), (Some(code), &b""[..]), "{args:?}: {error}");
        error
    }

    /// The status and the body of the answer to a POST below `/api/v1`, on the Unix socket.
    pub fn post(&self, path: &str, body: &Value) -> (u16, Value) {
        self.call("POST", path, body)
    }

    pub fn call(&self, method: &str, path: &str, body: &Value) -> (u16, Value) {
        let (mut socket, body) = (self.socket(), body.to_string());
        let head =
            format!("{method} /api/v1{path} HTTP/1.1\r\nconnection: close\r\ncontent-length: {}", body.len());
        // In one piece: a route that takes no body may answer and close before a second, and reset the connection.
        socket.write_all(format!("{head}\r\n\r\n{body}").as_bytes()).unwrap();
        let answer = std::io::read_to_string(socket).unwrap();
        (
            answer[9..12].parse().unwrap(),
            serde_json::from_str(answer.split_once("\r\n\r\n").unwrap().1).unwrap(),
        )
    }

    /// `overpane run` with these arguments; the new pane's id.
    #[track_caller]
    pub fn run(&self, args: &[&str]) -> String {
        let path = format!("PATH={}", self.env["PATH"]);
        let there: &[&str] = if self.hub.is_some() { &["--host", "far", "--env", &path] } else { &[] };
        self.ok(&[&["run"], there, args].concat()).trim().to_owned()
    }

    /// A pane that runs a bash script.
    #[track_caller]
    pub fn script(&self, script: &str) -> String {
        self.run(&["--", "bash", "-c", script])
    }

    /// An interactive bash that has shown its prompt.
    #[track_caller]
    pub fn shell(&self) -> String {
        let pane = self.run(&["--", "bash"]);
        self.wait_for(&pane, "$");
        pane
    }

    /// Types a line and Enter.
    #[track_caller]
    pub fn enter(&self, pane: &str, line: &str) {
        self.ok(&["send", pane, &format!("{line}\r")]);
    }

    /// A one-time sign-in link, to a pane or to the front page.
    #[track_caller]
    pub fn link(&self, pane: Option<&str>) -> String {
        self.ok(&["url"].into_iter().chain(pane).collect::<Vec<_>>()).trim().to_owned()
    }

    /// A bearer token. `grant` is a role, and then any limits, as the command takes them.
    #[track_caller]
    pub fn token(&self, name: &str, grant: &str) -> String {
        self.admit("token", name, grant)
    }

    /// A link that signs in by that name. `grant` is as for a token.
    #[track_caller]
    pub fn invite(&self, name: &str, grant: &str) -> String {
        self.admit("invite", name, grant)
    }

    #[track_caller]
    fn admit(&self, command: &str, name: &str, grant: &str) -> String {
        let args: Vec<&str> = [command, name, "--role"].into_iter().chain(grant.split(' ')).collect();
        self.ok(&args).trim().to_owned()
    }

    #[track_caller]
    pub fn read(&self, pane: &str) -> String {
        self.ok(&["read", pane])
    }

    #[track_caller]
    pub fn history(&self, pane: &str) -> String {
        self.ok(&["read", pane, "--history"])
    }

    /// Waits until the screen holds some text, and returns the screen.
    #[track_caller]
    pub fn wait_for(&self, pane: &str, text: &str) -> String {
        eventually(|| {
            let screen = self.read(pane);
            if screen.contains(text) { Ok(screen) } else { Err(format!("no {text:?} in:\n{screen}")) }
        })
    }

    /// Waits until a pane is as wanted, and returns it.
    #[track_caller]
    pub fn wait_until(&self, pane: &str, wanted: impl Fn(&Pane) -> bool) -> Pane {
        eventually(|| {
            let pane = self.show(pane);
            if wanted(&pane) { Ok(pane) } else { Err(format!("{pane:?}")) }
        })
    }

    #[track_caller]
    pub fn wait_for_exit(&self, pane: &str) -> Pane {
        self.wait_until(pane, |pane| pane.status == Status::Exited)
    }

    #[track_caller]
    pub fn show(&self, pane: &str) -> Pane {
        serde_json::from_str(&self.ok(&["show", pane, "--json"])).unwrap()
    }

    #[track_caller]
    pub fn panes(&self) -> Vec<Pane> {
        serde_json::from_str(&self.ok(&["ls", "--json"])).unwrap()
    }

    #[track_caller]
    pub fn events(&self, after: Option<&str>) -> Vec<Event> {
        // A hub can list a pane's state before it has the event. It catches up after any change that it passes on.
        self.hub.iter().for_each(|hub| _ = hub.call("DELETE", "/panes/h1p999999", &Value::Null));
        let args: Vec<&str> =
            ["events", "--json"].into_iter().chain(after.iter().flat_map(|at| ["--after", at])).collect();
        self.ok(&args).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// That of the newest event.
    #[track_caller]
    pub fn cursor(&self) -> String {
        self.events(None).pop().unwrap().cursor
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("the server's log:\n{}", self.log());
        }
        self.end_links();
        self.power_off(Signal::KILL);
    }
}
