//! Every process with what it has used. Linux is read through `/proc`, which also tells of children that have ended.

use std::collections::BTreeMap;
use std::fs;

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use super::IS_LINUX;
use super::stat::{self, Stat};

pub type Rows = BTreeMap<u32, Row>;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Row {
    pub parent: u32,
    pub session: u32,
    pub started: u64,
    pub name: String,
    /// CPU time in milliseconds: its own, and that of the children that it has waited for.
    pub own: u64,
    pub reaped: u64,
    pub memory: u64,
    /// Its time is yet to pass to its parent.
    pub is_zombie: bool,
}

pub fn read(system: &mut System) -> Rows {
    if IS_LINUX { from_proc() } else { from_system(system) }
}

fn from_proc() -> Rows {
    // SAFETY: it takes no pointer.
    let [ticks, page] =
        [libc::_SC_CLK_TCK, libc::_SC_PAGESIZE].map(|name| unsafe { libc::sysconf(name) }.max(1) as u64);
    let row = |pid: u32| {
        let stat = Stat::of(pid)?;
        let [user, kernel, their_user, their_kernel] = stat::TIMES.map(|field| stat.number::<u64>(field));
        // The figure in `stat` can be behind by some pages for each core.
        let resident =
            || fs::read_to_string(format!("/proc/{pid}/statm")).ok()?.split(' ').nth(1)?.parse().ok();
        Some(Row {
            parent: stat.number(stat::PARENT)?,
            session: stat.number(stat::SESSION).unwrap_or(0),
            started: stat.number(stat::STARTED)?,
            own: (user? + kernel?) * 1000 / ticks,
            reaped: (their_user? + their_kernel?) * 1000 / ticks,
            memory: resident().unwrap_or(0_u64) * page,
            is_zombie: stat.word(stat::STATE) == Some("Z"),
            name: stat.name,
        })
    };
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let pids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    pids.filter_map(|pid| Some((pid, row(pid)?))).collect()
}

fn from_system(system: &mut System) -> Rows {
    let wanted = ProcessRefreshKind::nothing().without_tasks().with_cpu().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, wanted);
    let row = |process: &sysinfo::Process| Row {
        parent: process.parent().map_or(0, |pid| pid.as_u32()),
        session: process.session_id().map_or(0, |pid| pid.as_u32()),
        started: process.start_time(),
        name: process.name().to_string_lossy().into_owned(),
        own: process.accumulated_cpu_time(),
        memory: process.memory(),
        ..Row::default()
    };
    system.processes().iter().map(|(pid, process)| (pid.as_u32(), row(process))).collect()
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn both_sources_agree_on_this_process() {
        let [ours, theirs] = [from_proc(), from_system(&mut System::new().unwrap())]
            .map(|rows| rows[&std::process::id()].clone());
        assert_eq!((ours.parent, ours.session, ours.name), (theirs.parent, theirs.session, theirs.name));
        assert!(ours.memory > 0 && theirs.memory > 0);
    }
}
