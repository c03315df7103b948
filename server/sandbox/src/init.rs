//! A sandbox's first process. It gives the program the terminal, as if that led the session, and ends with it.
//! It has no capability.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, anyhow, bail};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::net::{AddressFamily, SocketFlags, SocketType, socket_with};
use rustix::process::{self, DumpableBehavior, Pid, Signal, WaitOptions};
use signal_hook::consts::{SIGCHLD, SIGHUP};

use super::channel::{self, Channel};
use super::limits;
use super::plan::Plan;
use super::start::DISGUISE;

const LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET: u64 = 1;

/// For the supervisor to take the last commits out.
const TIME_TO_END: Timespec = Timespec { tv_sec: 30, tv_nsec: 0 };

/// Gives the program's exit code. A rehearsal has a guard and no supervisor.
pub fn main(plan: &Plan, channels: Vec<Channel>, argv: &[String]) -> Result<i32> {
    rustix::thread::set_name(super::pids::INIT_NAME)?;
    let mut channels = channels.into_iter();
    let guard = channels.next().context("it has no guard")?;
    for path in ["/proc/self/ns/mnt", "/proc/self/mountinfo"] {
        // If the guard has failed, its answer says why.
        let _ = guard.send(channel::HERE, Some(File::open(path)?.as_fd()));
    }
    // So that the program cannot reach this one's descriptors or binary.
    process::set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
    guard.receive()?;
    // The folder that this process is in may lie under a guard now.
    std::env::set_current_dir(&plan.cwd).with_context(|| format!("cannot start in {:?}", plan.cwd))?;
    let command = command(plan, argv)?;
    let Some((control, sockets)) = channels.next().zip(channels.next()) else { return Ok(0) };

    control.send(channel::HERE, Some(File::open("/proc/self/net")?.as_fd()))?;
    let outcome = run(plan, command, [&guard, &control, &sockets]);
    // SAFETY: it takes no pointer. For the first process of a namespace it means all the others.
    unsafe { libc::kill(-1, libc::SIGKILL) };
    while process::wait(WaitOptions::empty()).is_ok() {}
    drop((guard, sockets));
    if control.send(channel::ENDED, None).is_ok() {
        let _ = rustix::io::retry_on_intr(|| {
            poll(&mut [PollFd::new(&control, PollFlags::IN)], Some(&TIME_TO_END))
        });
    }
    outcome
}

fn command(plan: &Plan, argv: &[String]) -> Result<Command> {
    let env: BTreeMap<String, String> = overpane_base::environment::own()
        .into_iter()
        .filter_map(|(name, value)| Some((name.strip_prefix(DISGUISE)?.to_owned(), value)))
        .collect();
    let name = argv.first().context("no program was given")?;
    let path = env.get("PATH").map_or("/usr/local/bin:/usr/bin:/bin", String::as_str);
    let program = which::which_in(name, Some(path), &plan.cwd).map_err(|_| {
        anyhow!("cannot run {name:?}: there is no such program inside. If it is in a hidden folder, add that to `sandbox.visible`")
    })?;
    let mut command = Command::new(program);
    command.arg0(name).args(&argv[1..]).env_clear().envs(env);
    Ok(command)
}

/// The program starts once the supervisor is ready.
fn run(plan: &Plan, command: Command, [guard, control, sockets]: [&Channel; 3]) -> Result<i32> {
    let (mut wakeups, waker) = UnixStream::pair()?;
    wakeups.set_nonblocking(true)?;
    let hung_up = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register(SIGHUP, hung_up.clone())?;
    for signal in [SIGHUP, SIGCHLD] {
        signal_hook::low_level::pipe::register(signal, waker.try_clone()?)?;
    }
    let (mut command, mut program, mut census) =
        (Some(command), None, limits::Census::begin(plan.max_processes)?);
    loop {
        let waiting = [guard.as_fd(), control.as_fd(), sockets.as_fd(), wakeups.as_fd()];
        let mut events = waiting.map(|each| PollFd::from_borrowed_fd(each, PollFlags::IN));
        let _ = poll(&mut events, census.round());
        let [from_guard, from_supervisor, wants_socket, _] = events.map(|event| !event.revents().is_empty());
        let ended = "the sandbox has ended rather than go on unguarded";
        if from_guard {
            guard.receive().context(ended)?;
        }
        if from_supervisor {
            control.receive().context(ended)?;
            let Some(command) = command.take() else { bail!(ended) };
            let name = command.get_program().to_owned();
            program = Some(start(command).with_context(|| format!("cannot run {name:?}"))?);
        }
        if wants_socket && let Ok((word, _)) = sockets.receive() {
            let family = if word == channel::IPV4 { AddressFamily::INET } else { AddressFamily::INET6 };
            let socket =
                socket_with(family, SocketType::STREAM, SocketFlags::CLOEXEC | SocketFlags::NONBLOCK, None);
            let _ = sockets.send(channel::HERE, socket.as_ref().ok().map(AsFd::as_fd));
        }
        let _ = wakeups.read(&mut [0; 64]);
        let Some(program) = program else { continue };
        // The keeper has signalled the job that holds the terminal itself.
        if hung_up.swap(false, Ordering::Relaxed)
            && rustix::termios::tcgetpgrp(rustix::stdio::stdin()) != Ok(program)
        {
            let _ = process::kill_process_group(program, Signal::HUP);
        }
        if let Some(code) = reap(program) {
            return Ok(code);
        }
        census.enforce()?;
    }
}

/// The program is the first child, so its pid inside is 2.
fn start(mut command: Command) -> Result<Pid> {
    // SAFETY: only async-signal-safe calls are made between fork and exec.
    unsafe {
        command.pre_exec(|| {
            rustix::thread::set_no_new_privs(true)?;
            shut_out_abstract_sockets();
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

/// Sockets with no file, such as X11's, come with the network. Landlock can keep those of other programs out of
/// reach since Linux 6.12, and before that this does nothing.
fn shut_out_abstract_sockets() {
    let ruleset = [0, 0, LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET];
    // SAFETY: `ruleset` is a `struct landlock_ruleset_attr`, and outlives the call. The descriptor closes on exec.
    unsafe {
        let rules =
            libc::syscall(libc::SYS_landlock_create_ruleset, ruleset.as_ptr(), size_of_val(&ruleset), 0);
        if rules >= 0 {
            libc::syscall(libc::SYS_landlock_restrict_self, rules, 0);
        }
    }
}
