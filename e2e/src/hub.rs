//! Joins two servers as hub and host, by a link that a test can cut or stall.

use std::fs;

use overpane_shared::hosts::Host;
use rustix::process::{Pid, Signal, kill_process};

use crate::processes;
use crate::server::{Server, eventually};

/// Drop the hub before its hosts, or it starts them again.
impl Server {
    /// What a hub runs to reach this server. It fails while the link is cut.
    pub fn stdio_command(&self) -> String {
        let (home, program) = (self.home().display(), self.program.display());
        let env: String = self.env.iter().map(|(name, value)| format!(" '{name}={value}'")).collect();
        format!("cd '{home}' && [ ! -e cut ] && echo $$ >link.pid && exec env -i{env} '{program}' stdio")
    }

    #[track_caller]
    pub fn add_host(&self, name: &str, host: &Self) {
        self.ok(&["host", "add", name, "--command", &host.stdio_command()]);
    }

    #[track_caller]
    pub fn hosts(&self) -> Vec<Host> {
        serde_json::from_str(&self.ok(&["host", "ls", "--json"])).unwrap()
    }

    #[track_caller]
    pub fn wait_for_host(&self, name: &str, reachable: bool) -> Host {
        eventually(|| {
            let host = self.hosts().into_iter().find(|host| host.name == name).unwrap();
            if host.reachable == reachable { Ok(host) } else { Err(format!("{host:?}")) }
        })
    }

    /// The `overpane stdio` through which a hub last reached this server.
    pub fn link_pid(&self) -> Pid {
        processes::pid(fs::read_to_string(self.home().join("link.pid")).unwrap().trim().parse().unwrap())
    }

    pub fn cut_link(&self) {
        self.write("cut", "");
        kill_process(self.link_pid(), Signal::KILL).unwrap();
    }

    pub fn mend_link(&self) {
        fs::remove_file(self.home().join("cut")).unwrap();
    }

    /// From now on, commands are given to a hub that has this server as its host, and panes start here.
    pub fn behind_hub(mut self) -> Self {
        let hub = Self::start();
        hub.add_host("far", &self);
        self.hub = Some(Box::new(hub));
        self
    }

    /// The server that `overpane stdio` started for this state folder, known by its log.
    pub fn started_by_hub(&self) -> Option<Pid> {
        let log = self.state().join("server.log");
        processes::all().find(|pid| processes::standard_error(*pid).as_ref() == Some(&log))
    }

    /// Also ends the server that one started. A link that waits for a crashed server would go on to start another.
    pub(crate) fn end_links(&self) {
        let _ = fs::write(self.home().join("cut"), "");
        let is_link = |pid: &Pid| {
            processes::folder(*pid).is_some_and(|folder| folder == self.home())
                && processes::arguments(*pid).ends_with(b"stdio\0")
        };
        while let Some(process) = processes::all().find(is_link).or_else(|| self.started_by_hub()) {
            let _ = kill_process(process, Signal::KILL);
        }
    }
}
