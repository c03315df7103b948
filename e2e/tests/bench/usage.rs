//! What processes use, as Linux counts it.

use std::time::{Duration, Instant};

use overpane_e2e::server::Server;
use rustix::process::Pid;

/// overpane's own processes: the server and its keepers, without the panes' programs.
pub fn own(server: &Server) -> Vec<Pid> {
    server.keepers().into_iter().chain([server.pid()]).collect()
}

/// Proportional set size in bytes, so that shared pages count once.
pub fn memory(pids: &[Pid]) -> f64 {
    summed(pids, "Pss:")
}

/// Bytes of heap and stack.
pub fn private_memory(pids: &[Pid]) -> f64 {
    summed(pids, "Anonymous:")
}

fn summed(pids: &[Pid], key: &str) -> f64 {
    let kib = |pid: &Pid| -> Option<f64> {
        let sums = std::fs::read_to_string(format!("/proc/{}/smaps_rollup", pid.as_raw_pid())).ok()?;
        sums.lines().find_map(|line| line.strip_prefix(key))?.split_whitespace().next()?.parse().ok()
    };
    pids.iter().map(|pid| kib(pid).unwrap() * 1024.0).sum()
}

/// To the nanosecond. `/proc` counts in ticks, which would round away all that 500 quiet processes use.
fn cpu_time(pids: &[Pid]) -> Duration {
    let time = |pid: &Pid| {
        let (mut clock, mut time) = (0, libc::timespec { tv_sec: 0, tv_nsec: 0 });
        // SAFETY: each call writes only to the value that it is given.
        let failed = unsafe {
            libc::clock_getcpuclockid(pid.as_raw_pid(), &mut clock) | libc::clock_gettime(clock, &mut time)
        };
        assert_eq!(failed, 0, "{pid:?} is gone");
        Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
    };
    pids.iter().map(time).sum()
}

/// The percentage of one core that each group of processes takes meanwhile.
pub fn cpu_during<const N: usize>(groups: [&[Pid]; N], work: impl FnOnce()) -> [f64; N] {
    let (before, start) = (groups.map(cpu_time), Instant::now());
    work();
    std::array::from_fn(|at| (cpu_time(groups[at]) - before[at]).div_duration_f64(start.elapsed()) * 100.0)
}
