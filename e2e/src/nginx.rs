//! A real nginx on loopback, as one process that ends on drop.

use std::fs;
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use crate::browser::program;
use crate::server::{eventually, free_port};

/// What lets WebSockets through a location.
pub const UPGRADES: &str =
    "proxy_http_version 1.1; proxy_set_header Upgrade $http_upgrade; proxy_set_header Connection upgrade;";

pub struct Nginx {
    pub port: u16,
    process: Child,
    _folder: TempDir,
}

impl Nginx {
    /// `locations` goes into its one `server` block.
    pub fn start(locations: &str) -> Self {
        eventually(|| Self::try_on(free_port(), locations))
    }

    /// Fails if another test has taken the port meanwhile.
    fn try_on(port: u16, locations: &str) -> Result<Self, String> {
        let folder = tempfile::tempdir().unwrap();
        let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
        let temporary = temporary.map(|kind| format!("{kind}_temp_path {kind};")).concat();
        // As root it gives its folders to this user, and in a namespace no other exists.
        let config = format!(
            "daemon off; master_process off; user root; pid pid; error_log log; events {{}}
             http {{ access_log off; {temporary} server {{ listen 127.0.0.1:{port}; {locations} }} }}"
        );
        fs::write(folder.path().join("nginx.conf"), config).unwrap();
        let (pid, log) = (folder.path().join("pid"), folder.path().join("log"));
        let mut command = Command::new(program(&["nginx"]));
        command.arg("-p").arg(folder.path()).args(["-c", "nginx.conf", "-e", "log"]);
        let process = command.stdin(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let mut nginx = Self { port, process, _folder: folder };
        let is_up = eventually(|| match nginx.process.try_wait().unwrap() {
            Some(_) => Ok(false),
            None if pid.exists() && TcpStream::connect(("127.0.0.1", port)).is_ok() => Ok(true),
            None => Err("nginx starting".to_owned()),
        });
        if is_up { Ok(nginx) } else { Err(fs::read_to_string(log).unwrap_or_default()) }
    }

    pub fn origin(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }
}

impl Drop for Nginx {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
