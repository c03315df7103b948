//! A sandbox's first process. It gives the program the terminal, as if that led the session, and ends with it.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, anyhow};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{self, DumpableBehavior, Pid, Signal, WaitOptions};
use rustix::thread::{CapabilitySet, CapabilitySets, set_capabilities};
use signal_hook::consts::{SIGCHLD, SIGHUP};

use super::start::DISGUISE;
use super::{enter, guard};

/// A dropped mount wakes the loop at once. A secret that is new does not.
const ROUND: Timespec = Timespec { tv_sec: 2, tv_nsec: 0 };

/// Gives the program's exit code.
pub fn main(is_rehearsal: bool, argv: &[String]) -> Result<i32> {
    // So that the program cannot reach this one's capability, descriptors or binary.
    process::set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
    rustix::thread::set_name(c"overpane-init")?;
    close_inherited()?;
    let plan = enter::plan()?;
    guard::set_up(&plan)?;

    let env: BTreeMap<String, String> = crate::panes::environment::own()
        .into_iter()
        .filter_map(|(name, value)| Some((name.strip_prefix(DISGUISE)?.to_owned(), value)))
        .collect();
    let name = argv.first().context("no program was given")?;
    let path = env.get("PATH").map_or("/usr/local/bin:/usr/bin:/bin", String::as_str);
    let program = which::which_in(name, Some(path), &plan.cwd).map_err(|_| {
        anyhow!("cannot run {name:?}: there is no such program inside. If it is in a hidden folder, add that to `sandbox.visible`")
    })?;
    if is_rehearsal {
        return Ok(0);
    }

    let (mut wakeups, waker) = UnixStream::pair()?;
    wakeups.set_nonblocking(true)?;
    let hung_up = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register(SIGHUP, hung_up.clone())?;
    for signal in [SIGHUP, SIGCHLD] {
        signal_hook::low_level::pipe::register(signal, waker.try_clone()?)?;
    }
    let mounts = File::open("/proc/self/mountinfo")?;
    let mut command = Command::new(program);
    command.arg0(name).args(&argv[1..]).env_clear().envs(env);
    let program = start(command).with_context(|| format!("cannot run {name:?}"))?;
    loop {
        let _ = wakeups.read(&mut [0; 64]);
        // The keeper has signalled the job that holds the terminal itself.
        if hung_up.swap(false, Ordering::Relaxed)
            && rustix::termios::tcgetpgrp(rustix::stdio::stdin()) != Ok(program)
        {
            let _ = process::kill_process_group(program, Signal::HUP);
        }
        if let Some(code) = reap(program) {
            return Ok(code);
        }
        guard::keep_up(&plan).context("the sandbox has ended rather than go on open")?;
        let _ = poll(
            &mut [PollFd::new(&wakeups, PollFlags::IN), PollFd::new(&mounts, PollFlags::PRI)],
            Some(&ROUND),
        );
    }
}

fn close_inherited() -> Result<()> {
    let open =
        fs::read_dir("/proc/self/fd")?.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    for descriptor in open.filter(|descriptor| *descriptor > 2).collect::<Vec<i32>>() {
        // SAFETY: nothing in this process owns a descriptor yet.
        unsafe { libc::close(descriptor) };
    }
    Ok(())
}

/// The program is the first child, so its pid inside is 2.
fn start(mut command: Command) -> Result<Pid> {
    // SAFETY: only async-signal-safe calls are made between fork and exec.
    unsafe {
        command.pre_exec(|| {
            let none = CapabilitySet::empty();
            set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none })?;
            rustix::thread::set_no_new_privs(true)?;
            guard::shut_out_abstract_sockets();
            process::setpgid(None, None)?;
            rustix::termios::tcsetpgrp(rustix::stdio::stdin(), process::getpid())?;
            for signal in 1..32 {
                libc::signal(signal, libc::SIG_DFL);
            }
            Ok(())
        })
    };
    Pid::from_raw(command.spawn()?.id() as i32).context("it has no pid")
}

/// Takes orphans too. No shell is there to bring the program back from Ctrl-Z, so it goes on at once.
fn reap(program: Pid) -> Option<i32> {
    while let Ok(Some((pid, status))) = process::wait(WaitOptions::NOHANG | WaitOptions::UNTRACED) {
        match status.stopping_signal() {
            _ if pid != program => {}
            Some(libc::SIGTSTP) => drop(process::kill_process_group(program, Signal::CONT)),
            Some(_) => {}
            None => return status.exit_status().or(status.terminating_signal().map(|signal| 128 + signal)),
        }
    }
    None
}
