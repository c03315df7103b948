//! Readies the folder, starts the two helpers, and becomes bwrap. This runs outside, with no environment but the
//! plan, the orders and disguised variables.

use std::ffi::OsString;
use std::fs::File;
use std::os::fd::{AsFd, BorrowedFd, IntoRawFd};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use rustix::io::{FdFlags, fcntl_setfd};

use super::channel::{self, Channel};
use super::plan::{Mount, Plan};
use super::start::{ORDERS_VARIABLE, Orders, PLAN_VARIABLE};
use super::{limits, read_variable};

/// The numbers of the descriptors that `init` or a helper is to take.
pub const DESCRIPTORS_VARIABLE: &str = "OVERPANE_SANDBOX_DESCRIPTORS";

/// A rehearsal does all but start the supervisor and the program. If it works, the real start finds the folder ready.
pub fn main(is_rehearsal: bool, argv: &[String]) -> Result<i32> {
    let (plan, orders): (Plan, Orders) = (read_variable(PLAN_VARIABLE)?, read_variable(ORDERS_VARIABLE)?);
    let outcome = orders.tenancy.join(&orders.needs).and_then(|lease| match is_rehearsal {
        true => rehearse(&plan, argv),
        false => enter(&plan, &orders, &lease, argv),
    });
    if !matches!(outcome, Ok(0)) {
        let _ = orders.tenancy.settle(false);
    }
    outcome
}

fn rehearse(plan: &Plan, argv: &[String]) -> Result<i32> {
    let guard = start_guard()?;
    let mut command = bwrap(plan, "check", argv, &[guard.as_fd()])?;
    Ok(command.status().with_context(|| format!("cannot run {}", plan.bwrap.display()))?.code().unwrap_or(1))
}

fn enter(plan: &Plan, orders: &Orders, lease: &File, argv: &[String]) -> Result<i32> {
    let (guard, control, sockets) = (start_guard()?, Channel::pair()?, Channel::pair()?);
    start_helper("supervise", ORDERS_VARIABLE, &[control.1.as_fd(), sockets.1.as_fd(), lease.as_fd()])?;
    drop((control.1, sockets.1));
    // After the helpers, which must outlive a sandbox that has run out of either.
    control.0.send(limits::move_to_scope(plan, orders).into(), None)?;
    let mut command = bwrap(plan, "init", argv, &[guard.as_fd(), control.0.as_fd(), sockets.0.as_fd()])?;
    // bwrap's end is the sandbox's, so it must outlast the terminal's signals. `init` passes them on.
    for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTSTP, libc::SIGTTOU, libc::SIGTTIN] {
        // SAFETY: no handler is installed.
        unsafe { libc::signal(signal, libc::SIG_IGN) };
    }
    Err(command.exec()).with_context(|| format!("cannot run {}", plan.bwrap.display()))
}

fn start_guard() -> Result<Channel> {
    let (own, its) = Channel::pair()?;
    start_helper("guard", PLAN_VARIABLE, &[its.as_fd()]).map(|()| own)
}

/// In a session of its own and as nobody's child, so that what ends the pane leaves it time to tidy up.
fn start_helper(stage: &str, variable: &str, descriptors: &[BorrowedFd<'_>]) -> Result<()> {
    let mut command = Command::new("/proc/self/exe");
    command.arg0("overpane").args(["sandbox", stage]).current_dir("/").env_clear();
    command
        .env(variable, std::env::var(variable)?)
        .env(DESCRIPTORS_VARIABLE, channel::hand_down(descriptors)?);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    // SAFETY: this process has one thread, and these are bare system calls.
    unsafe {
        command.pre_exec(|| match libc::fork() {
            0 => Ok(rustix::process::setsid().map(drop)?),
            -1 => Err(std::io::Error::last_os_error()),
            _ => libc::_exit(0),
        })
    };
    let started = command.status();
    descriptors.iter().try_for_each(|each| fcntl_setfd(each, FdFlags::CLOEXEC))?;
    started.map(drop).with_context(|| format!("cannot start its {stage} helper"))
}

fn bwrap(plan: &Plan, stage: &str, argv: &[String], channels: &[BorrowedFd<'_>]) -> Result<Command> {
    let mut command = Command::new(&plan.bwrap);
    command.env_remove(ORDERS_VARIABLE).env(DESCRIPTORS_VARIABLE, channel::hand_down(channels)?);
    // No new session: the program needs its terminal for job control, and nothing outside reads from that.
    command.args(["--unshare-user", "--unshare-pid", "--unshare-ipc", "--as-pid-1", "--die-with-parent"]);
    command.args(["--cap-drop", "ALL"]).args((!plan.shares_network).then_some("--unshare-net"));
    command.args(["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]);
    let mounts = plan.mounts();
    for (path, mount) in &mounts {
        let (flag, source): (&str, Option<OsString>) = match mount {
            // What has gone meanwhile is not there to be written to either.
            Mount::ReadOnly => ("--ro-bind-try", Some(path.into())),
            Mount::Writable => ("--bind", Some(path.into())),
            Mount::From(source, writable) => {
                (if *writable { "--bind" } else { "--ro-bind" }, Some(source.into()))
            }
            Mount::Private | Mount::Blank => ("--tmpfs", None),
            Mount::Link(target) => ("--symlink", Some(target.into())),
            Mount::Copy => {
                let is_private =
                    matches!(path.parent().and_then(|above| plan.over(above)), Some((_, Mount::Private)));
                command.args(["--perms", "0600"]);
                // A file that is no mount point can also be replaced.
                (if is_private { "--file" } else { "--bind-data" }, Some(open_for_bwrap(path)?.into()))
            }
        };
        command.arg(flag).args(source).arg(path);
    }
    for (path, _) in
        mounts.iter().filter(|(path, _)| matches!(plan.over(path), Some((at, Mount::Blank)) if at == path))
    {
        command.arg("--remount-ro").arg(path);
    }
    // This very build, even if its file is hidden or replaced.
    let own = format!("/proc/self/fd/{}", open_for_bwrap(Path::new("/proc/self/exe"))?);
    command.arg("--chdir").arg(&plan.cwd);
    command.args(["--", &own, "sandbox", stage, "--"]).args(argv);
    Ok(command)
}

/// The number of a descriptor that stays open in bwrap.
fn open_for_bwrap(path: &Path) -> Result<String> {
    let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
    fcntl_setfd(&file, FdFlags::empty())?;
    Ok(file.into_raw_fd().to_string())
}
