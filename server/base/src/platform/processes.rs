//! The process table, as far as a pane needs it. Each question is about one process.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use overpane_shared::pane::PaneId;

#[cfg(target_os = "linux")]
use super::linux as system;
#[cfg(not(target_os = "linux"))]
use super::macos as system;
pub use super::process::Process;

/// One look at the table. Make a new one for each decision.
#[derive(Default)]
pub struct Table {
    /// A decision asks about the same few processes many times.
    seen: RefCell<BTreeMap<u32, Option<Process>>>,
}

impl Table {
    /// A zombie counts as gone.
    pub fn get(&self, pid: u32) -> Option<Process> {
        self.seen.borrow_mut().entry(pid).or_insert_with(|| system::process(pid)).clone()
    }

    /// False if no file can be opened. Then a missing process is no evidence.
    pub fn is_readable(&self) -> bool {
        self.get(std::process::id()).is_some()
    }

    pub fn argv(&self, pid: u32) -> Vec<String> {
        let bytes = system::arguments(pid).unwrap_or_default();
        String::from_utf8_lossy(&bytes).trim_end_matches('\0').split('\0').map(str::to_owned).collect()
    }

    /// As it was started. Empty if the system does not tell.
    pub fn environment(&self, pid: u32) -> BTreeMap<String, String> {
        let bytes = system::environment(pid).unwrap_or_default();
        let pairs =
            bytes.split(|byte| *byte == 0).filter_map(|pair| str::from_utf8(pair).ok()?.split_once('='));
        pairs.map(|(key, value)| (key.to_owned(), value.to_owned())).collect()
    }

    /// If this is a keeper, its pane and its state folder.
    pub fn keeper(&self, pid: u32) -> Option<(PaneId, PathBuf)> {
        match &self.argv(pid)[..] {
            [_, verb, id, state] if verb == "keeper" => Some((id.parse().ok()?, state.into())),
            _ => None,
        }
    }

    pub fn pids(&self) -> Vec<u32> {
        system::pids()
    }

    pub fn children(&self, pid: u32) -> Vec<u32> {
        let is_child = |other: &u32| self.get(*other).is_some_and(|other| other.parent == pid);
        system::children(pid).unwrap_or_else(|| self.pids().into_iter().filter(is_child).collect())
    }

    /// Nearest first, without the process itself.
    pub fn ancestors(&self, pid: u32) -> Vec<u32> {
        let line = std::iter::successors(self.get(pid), |process| self.get(process.parent));
        line.skip(1).take(32).map(|process| process.pid).collect()
    }
}

/// A process's working folder.
pub fn folder(pid: u32) -> Option<PathBuf> {
    system::folder(pid)
}

pub(super) fn terminal(pid: u32) -> Option<PathBuf> {
    system::terminal(pid)
}

/// Whether a command line is a shell waiting for a person, as opposed to one that runs a script.
pub fn is_interactive_shell(argv: &[String]) -> bool {
    const SHELLS: [&str; 9] = ["sh", "bash", "dash", "zsh", "fish", "nu", "ksh", "tcsh", "pwsh"];
    let Some((program, flags)) = argv.split_first() else { return false };
    let name = program.rsplit('/').next().unwrap_or_default().trim_start_matches('-');
    let is_file_of_a_flag =
        |at: usize| at > 0 && matches!(flags[at - 1].as_str(), "--rcfile" | "--init-file");
    SHELLS.contains(&name)
        && flags.iter().enumerate().all(|(at, flag)| flag.starts_with('-') || is_file_of_a_flag(at))
}

/// The arguments and the environment of one and the same program. While a process starts another, as a shim or a
/// wrapper does, the system gives only a part of them or nothing. It blocks for a moment then.
pub fn started_with(pid: u32) -> Option<(Vec<String>, BTreeMap<String, String>)> {
    const TRIES: usize = 50;
    let table = Table::default();
    let read = || (table.argv(pid), table.environment(pid));
    for left in (0..TRIES).rev() {
        let seen = read();
        // An environment can really be empty.
        let is_whole = seen.0 != [""] && (!seen.1.is_empty() || left == 0);
        if is_whole && seen == read() {
            return Some(seen);
        }
        system::process(pid)?;
        std::thread::sleep(Duration::from_millis(2));
    }
    None
}

#[cfg(test)]
mod tests {
    use std::io::Read;
    use std::process::{Command, Stdio};

    use super::*;

    #[test]
    fn a_child_is_found_with_its_own_arguments_and_environment() {
        let script = "echo; read line";
        let mut command = Command::new("sh");
        command.args(["-c", script, "two words"]).env("COLOUR", "a b").current_dir("/");
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
        let (table, own) = (Table::default(), std::process::id());
        assert_eq!(table.argv(child.id()), ["sh", "-c", script, "two words"]);
        assert_eq!(
            (&*table.environment(child.id())["COLOUR"], folder(child.id())),
            ("a b", Some("/".into()))
        );
        assert!(table.children(own).contains(&child.id()) && table.pids().contains(&child.id()));
        assert_eq!(table.ancestors(child.id())[0], own);
        child.kill().unwrap();
        child.wait().unwrap();
        assert_eq!(Table::default().get(child.id()), None);
    }

    #[test]
    fn a_process_that_keeps_starting_programs_is_never_read_in_part() {
        let again = r#"exec sh -c "$0" "$0""#;
        let mut command = Command::new("sh");
        command.args(["-c", &format!("echo; {again}"), again]).env("COLOUR", "red");
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
        let seen: Vec<_> = std::iter::repeat_with(|| started_with(child.id())).flatten().take(1000).collect();
        child.kill().unwrap();
        child.wait().unwrap();
        for (argv, env) in seen {
            assert_eq!((argv.len(), env.get("COLOUR").map(String::as_str)), (4, Some("red")));
        }
    }
}
