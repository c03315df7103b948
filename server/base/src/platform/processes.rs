//! The process table, as far as a pane needs it. Linux is read through `/proc`, other systems through `ps`.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use overpane_shared::pane::PaneId;
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

use super::IS_LINUX;
use super::stat::{self, Stat};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Process {
    pub pid: u32,
    pub parent: u32,
    pub group: u32,
    /// The group that holds its terminal: what `tcgetpgrp` says.
    pub foreground: Option<u32>,
    pub stopped: bool,
    /// Tells it from a later process with the same pid. Always 0 from `ps`.
    pub started: u64,
}

/// One look at the table. Make a new one for each decision.
#[derive(Default)]
pub struct Table {
    /// Everything at once, for when the kernel cannot be asked for less.
    listing: OnceCell<BTreeMap<u32, (Process, Vec<String>)>>,
    /// A decision asks about the same few processes many times.
    seen: RefCell<BTreeMap<u32, Option<Process>>>,
}

impl Table {
    /// A zombie counts as gone.
    pub fn get(&self, pid: u32) -> Option<Process> {
        if !IS_LINUX {
            return self.listing().get(&pid).map(|(process, _)| process.clone());
        }
        let read = || {
            let stat = Stat::of(pid)?;
            let [state, parent, group, foreground] =
                [stat::STATE, stat::PARENT, stat::GROUP, stat::FOREGROUND].map(|field| stat.word(field));
            process(pid, [state?, parent?, group?, foreground?], stat.number(stat::STARTED)?)
        };
        self.seen.borrow_mut().entry(pid).or_insert_with(read).clone()
    }

    /// False if `ps` has failed, or no file can be opened. Then a missing process is no evidence.
    pub fn is_readable(&self) -> bool {
        self.get(std::process::id()).is_some()
    }

    pub fn argv(&self, pid: u32) -> Vec<String> {
        if !IS_LINUX {
            return self.listing().get(&pid).map(|(_, argv)| argv.clone()).unwrap_or_default();
        }
        let bytes = fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
        String::from_utf8_lossy(&bytes).trim_end_matches('\0').split('\0').map(str::to_owned).collect()
    }

    /// As it was started. Empty if the system does not tell.
    pub fn environment(&self, pid: u32) -> BTreeMap<String, String> {
        let read = || fs::read(format!("/proc/{pid}/environ")).ok();
        let bytes = if IS_LINUX { read() } else { environment_from_system(pid) }.unwrap_or_default();
        let pairs =
            bytes.split(|byte| *byte == 0).filter_map(|pair| str::from_utf8(pair).ok()?.split_once('='));
        pairs.map(|(key, value)| (key.to_owned(), value.to_owned())).collect()
    }

    /// If this is a keeper, its pane and its state folder.
    pub fn keeper(&self, pid: u32) -> Option<(PaneId, PathBuf)> {
        match &self.argv(pid)[..] {
            // `ps` splits a folder's name at its spaces.
            [_, verb, id, state @ ..] if verb == "keeper" => Some((id.parse().ok()?, state.join(" ").into())),
            _ => None,
        }
    }

    pub fn pids(&self) -> Vec<u32> {
        if !IS_LINUX {
            return self.listing().keys().copied().collect();
        }
        let names = fs::read_dir("/proc").into_iter().flatten().flatten();
        names.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
    }

    pub fn children(&self, pid: u32) -> Vec<u32> {
        if !fs::exists("/proc/thread-self/children").unwrap_or(false) {
            return self
                .listing()
                .values()
                .filter(|(child, _)| child.parent == pid)
                .map(|(child, _)| child.pid)
                .collect();
        }
        let threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
        let lists: String =
            threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok()).collect();
        lists.split_whitespace().filter_map(|child| child.parse().ok()).collect()
    }

    /// Nearest first, without the process itself.
    pub fn ancestors(&self, pid: u32) -> Vec<u32> {
        let line = std::iter::successors(self.get(pid), |process| self.get(process.parent));
        line.skip(1).take(32).map(|process| process.pid).collect()
    }

    fn listing(&self) -> &BTreeMap<u32, (Process, Vec<String>)> {
        self.listing.get_or_init(|| {
            let output =
                Command::new("ps").args(["-axww", "-o", "pid=,stat=,ppid=,pgid=,tpgid=,args="]).output();
            let text =
                output.map(|output| String::from_utf8_lossy(&output.stdout).into_owned()).unwrap_or_default();
            let entry = |line: &str| {
                let words: Vec<&str> = line.split_whitespace().collect();
                let [pid, state, parent, group, foreground, ref argv @ ..] = words[..] else { return None };
                let process = process(pid.parse().ok()?, [state, parent, group, foreground], 0)?;
                Some((process.pid, (process, argv.iter().map(|word| (*word).to_owned()).collect())))
            };
            text.lines().filter_map(entry).collect()
        })
    }
}

/// A process's working folder.
pub fn folder(pid: u32) -> Option<PathBuf> {
    if IS_LINUX { fs::read_link(format!("/proc/{pid}/cwd")).ok() } else { folder_from_system(pid) }
}

fn folder_from_system(pid: u32) -> Option<PathBuf> {
    from_system(pid, ProcessRefreshKind::nothing().with_cwd(UpdateKind::Always), |process| {
        Some(process.cwd()?.to_owned())
    })?
}

/// With a NUL between the variables.
fn environment_from_system(pid: u32) -> Option<Vec<u8>> {
    let joined = |process: &sysinfo::Process| process.environ().join("\0".as_ref()).into_encoded_bytes();
    from_system(pid, ProcessRefreshKind::nothing().with_environ(UpdateKind::Always), joined)
}

fn from_system<T>(pid: u32, wanted: ProcessRefreshKind, take: fn(&sysinfo::Process) -> T) -> Option<T> {
    let (mut system, pid) = (System::new().ok()?, Pid::from_u32(pid));
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), true, wanted);
    system.process(pid).map(take)
}

fn process(pid: u32, [state, parent, group, foreground]: [&str; 4], started: u64) -> Option<Process> {
    let process = Process {
        pid,
        parent: parent.parse().ok()?,
        group: group.parse().ok()?,
        foreground: foreground.parse().ok().filter(|group| *group > 0),
        stopped: state.starts_with('T'),
        started,
    };
    (!state.starts_with(['Z', 'X'])).then_some(process)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ps_and_the_kernel_agree_on_a_child() {
        let mut child = Command::new("sleep").arg("60").spawn().unwrap();
        let table = Table::default();
        let (listed, argv) = table.listing()[&child.id()].clone();
        assert_eq!(Process { started: 0, ..table.get(child.id()).unwrap() }, listed);
        assert_eq!(
            (argv, table.argv(child.id())),
            (vec!["sleep".into(), "60".into()], vec!["sleep".into(), "60".into()])
        );
        assert!(table.children(std::process::id()).contains(&child.id()));
        assert_eq!(table.ancestors(child.id())[0], std::process::id());
        child.kill().unwrap();
        child.wait().unwrap();
    }

    #[test]
    fn the_macos_side_reads_a_folder_and_an_environment() {
        let own = std::process::id();
        assert_eq!(folder_from_system(own), std::env::current_dir().ok());
        let environment = environment_from_system(own).unwrap();
        let path = format!("PATH={}", std::env::var("PATH").unwrap());
        assert!(environment.split(|byte| *byte == 0).any(|pair| pair == path.as_bytes()));
    }
}
