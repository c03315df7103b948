//! Bounds a sandbox's processes, and its memory where systemd lets a user do so.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use rustix::event::Timespec;
use rustix::process::{Pid, Resource, Rlimit, Signal, getrlimit, getuid, kill_process, setrlimit};

use super::plan::Plan;
use super::start::Orders;

const ROUND: Timespec = Timespec { tv_sec: 0, tv_nsec: 250_000_000 };

/// For systemd to move a process.
const PATIENCE: Duration = Duration::from_secs(2);

/// Counts processes for root, whom the kernel's own limit does not bind.
pub struct Census {
    most: usize,
    is_needed: bool,
    /// It ends in the last pid that was given out.
    load: String,
}

impl Census {
    /// Inside a user namespace, the kernel counts only that namespace's processes and threads.
    pub fn begin(most: u32) -> Result<Self> {
        let limit = getrlimit(Resource::Nproc).maximum.unwrap_or(u64::MAX).min(most.into());
        setrlimit(Resource::Nproc, Rlimit { current: Some(limit), maximum: Some(limit) })?;
        Ok(Self { most: most as usize, is_needed: getuid().is_root(), load: String::new() })
    }

    pub fn round(&self) -> Option<&Timespec> {
        self.is_needed.then_some(&ROUND)
    }

    /// Ends the newest that are too many, and fails if that cannot keep up.
    pub fn enforce(&mut self) -> Result<()> {
        let last_pid = || Some(fs::read_to_string("/proc/loadavg").ok()?.rsplit(' ').next()?.to_owned());
        let Some(last) = self.is_needed.then(last_pid).flatten().filter(|last| *last != self.load) else {
            return Ok(());
        };
        self.load = last;
        let pids = fs::read_dir("/proc")?.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
        let pids: Vec<Pid> = pids.filter_map(Pid::from_raw).collect();
        pids.iter().skip(self.most).for_each(|pid| _ = kill_process(*pid, Signal::KILL));
        let most = self.most;
        ensure!(
            pids.len() < 2 * most,
            "the sandbox has ended, since it had far more than {most} processes (`sandbox.max_processes`)"
        );
        Ok(())
    }
}

/// Asks the user's systemd for a scope around this process. Says whether its memory is limited now.
pub fn move_to_scope(plan: &Plan, orders: &Orders) -> bool {
    let Some((busctl, runtime_folder)) = &orders.systemd else { return false };
    let (pid, name) =
        (std::process::id(), format!("overpane-sandbox-{}.scope", overpane_base::secrets::random::<6>()));
    let start = |count: u32, more: &str| {
        let call = format!(
            "--user --timeout=2 call org.freedesktop.systemd1 /org/freedesktop/systemd1 org.freedesktop.systemd1.Manager \
             StartTransientUnit ssa(sv)a(sa(sv)) {name} fail {count} PIDs au 1 {pid} CollectMode s inactive-or-failed \
             MemoryMax t {} TasksMax t {} {more} 0",
            orders.max_memory, plan.max_processes
        );
        let mut command = Command::new(busctl);
        command.args(call.split_whitespace()).env_clear().env("XDG_RUNTIME_DIR", runtime_folder);
        command
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .status()
            .is_ok_and(|it| it.success())
    };
    // From version 253, systemd would end the agent along with a build that has run out of memory.
    if !start(5, "OOMPolicy s continue") && !start(4, "") {
        return false;
    }
    let deadline = Instant::now() + PATIENCE;
    while Instant::now() < deadline {
        let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
        if let Some(group) =
            groups.lines().filter_map(|line| line.strip_prefix("0::/")).find(|it| it.ends_with(&name))
        {
            return Path::new("/sys/fs/cgroup").join(group).join("memory.max").exists();
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    false
}
