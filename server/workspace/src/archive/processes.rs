//! Ends what a task's panes have left running in its folder, such as a dev server in a session of its own.
//! All of it blocks.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use overpane_base::platform::processes::{self, Process, Table};
use overpane_shared::pane::Pane;
use rustix::process::{Pid, Signal, kill_process};

use crate::{Checkout, Error};

/// Programs that serve more than the pane that happened to start them, each with a word that its command line must
/// have, if any. They and all below them are spared.
const SHARED: [(&str, &str); 17] = [
    ("tmux", ""),
    ("screen", ""),
    ("zellij", ""),
    ("abduco", ""),
    ("dtach", ""),
    ("codex", "app-server"),
    ("claude", "daemon"),
    ("opencode", "serve"),
    ("overpane", "serve"),
    ("ssh-agent", ""),
    ("gpg-agent", ""),
    ("ssh", "[mux]"),
    ("emacs", "--daemon"),
    ("git", "credential-cache--daemon"),
    ("dbus-daemon", ""),
    ("sccache", ""),
    ("watchman", ""),
];

/// How long processes have after each signal.
const GRACE: Duration = Duration::from_secs(3);

/// What tells a task's processes from others.
pub struct Owner {
    root: PathBuf,
    task: String,
    project: String,
    panes: Vec<Pane>,
}

impl Owner {
    pub fn of(checkout: &Checkout, panes: Vec<Pane>) -> Self {
        let project = checkout.project_root.to_string_lossy().into_owned();
        Self { root: checkout.root.clone(), task: checkout.task.id.to_string(), project, panes }
    }

    /// Those that work in the folder and came from one of its panes, as all of `known` did.
    pub fn find(&self, known: &[Process]) -> Vec<Process> {
        let (table, own) = (Table::default(), std::process::id());
        let is_ours = |process: &Process| {
            if !self.works_here(&table, process.pid) {
                return false;
            }
            let line: Vec<u32> = [process.pid].into_iter().chain(table.ancestors(process.pid)).collect();
            // What lies above a keeper has nothing to do with its pane.
            let below_keeper = line.iter().take_while(|pid| table.keeper(**pid).is_none());
            let line: Vec<u32> = below_keeper.copied().collect();
            let is_known = |pid: &u32| {
                let started = table.get(*pid).map(|process| process.started);
                known.iter().any(|known| known.pid == *pid && Some(known.started) == started)
                    || self.panes.iter().any(|pane| pane.pid == Some(*pid))
            };
            let is_spared =
                line.is_empty() || line.iter().any(|pid| *pid == own || is_shared(&table.argv(*pid)));
            !is_spared && (line.iter().any(is_known) || line.iter().any(|pid| self.is_marked(&table, *pid)))
        };
        table.pids().into_iter().filter_map(|pid| table.get(pid)).filter(is_ours).collect()
    }

    /// For after the panes have ended.
    pub fn end_all(mut self, mut known: Vec<Process>) -> Result<(), Error> {
        self.panes.iter_mut().for_each(|pane| pane.pid = None);
        for signal in [Signal::TERM, Signal::KILL, Signal::KILL] {
            known = self.find(&known);
            for pid in known.iter().filter_map(|process| Pid::from_raw(process.pid.cast_signed())) {
                let _ = kill_process(pid, signal).and_then(|()| kill_process(pid, Signal::CONT));
            }
            let deadline = Instant::now() + GRACE;
            while known.iter().any(|process| Table::default().get(process.pid).is_some())
                && Instant::now() < deadline
            {
                std::thread::sleep(Duration::from_millis(20));
            }
            if known.is_empty() {
                return Ok(());
            }
        }
        let refusal = |left: &Process| {
            format!("not archived: process {} works in its folder, and does not end", left.pid)
        };
        self.find(&known).first().map_or(Ok(()), |left| Err(Error::Conflict(refusal(left))))
    }

    fn works_here(&self, table: &Table, pid: u32) -> bool {
        // Linux adds these words to a folder that has been removed.
        let is_within = |path: &str| Path::new(path.trim_end_matches(" (deleted)")).starts_with(&self.root);
        processes::folder(pid).is_some_and(|folder| is_within(&folder.to_string_lossy()))
            || table.argv(pid).iter().any(|word| word.rsplit('=').next().is_some_and(is_within))
    }

    /// By the variables that each pane gives its program. A daemon such as nginx or Redis writes over its own, and
    /// is known by having none left, no terminal and no parent.
    fn is_marked(&self, table: &Table, pid: u32) -> bool {
        let variables = table.environment(pid);
        let has = |key: &str, value: &str| variables.get(key).is_some_and(|own| own == value);
        let is_orphan =
            table.get(pid).is_some_and(|process| process.parent == 1 && process.foreground.is_none());
        has("OVERPANE_TASK", &self.task) && has("OVERPANE_PROJECT", &self.project)
            || self.panes.iter().any(|pane| has("OVERPANE_PANE", &pane.id.to_string()))
            || is_orphan
                && variables.is_empty()
                && processes::folder(pid).is_some_and(|it| it.starts_with(&self.root))
    }
}

fn is_shared(argv: &[String]) -> bool {
    // Some make their whole command line one title, as `tmux: server` does.
    let words: Vec<&str> = argv.iter().flat_map(|word| word.split_whitespace()).collect();
    let name =
        |word: &&str| word.rsplit('/').next().unwrap_or_default().trim_end_matches([':']).to_lowercase();
    // A script's name comes after that of its interpreter.
    let is_script = words.first().is_some_and(|first| ["node", "bun", "sh", "bash"].contains(&&*name(first)));
    let program = words.get(usize::from(is_script)).map(name).unwrap_or_default();
    let is_it = |(known, word): &(&str, &str)| {
        program.trim_end_matches(".js") == *known
            && (word.is_empty() || words.iter().any(|own| own.starts_with(word)))
    };
    SHARED.iter().any(is_it)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_common_server_is_shared_and_the_same_program_at_other_work_is_not() {
        let shared = |line: &str| is_shared(&line.split('|').map(str::to_owned).collect::<Vec<_>>());
        for line in [
            "/usr/bin/tmux|new|-d",
            "tmux: server",
            "SCREEN|-S|a",
            "node|/x/codex.js|app-server",
            "ssh: /s [mux]",
        ] {
            assert!(shared(line), "{line}");
        }
        for line in ["codex|exec", "ssh|host", "node|server.js", "vim|tmux", ""] {
            assert!(!shared(line), "{line}");
        }
    }
}
