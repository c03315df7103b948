//! Becomes bwrap. This runs outside, with no environment but the plan and disguised variables.

use std::ffi::OsString;
use std::fs::File;
use std::os::fd::IntoRawFd;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use rustix::io::{FdFlags, fcntl_setfd};

use super::plan::{Mount, Plan};
use super::start::PLAN_VARIABLE;

pub fn plan() -> Result<Plan> {
    let text = std::env::var(PLAN_VARIABLE).context("this is started by the server, not by hand")?;
    Ok(serde_json::from_str(&text)?)
}

pub fn main(is_rehearsal: bool, argv: &[String]) -> Result<()> {
    let plan = plan()?;
    let mut command = Command::new(&plan.bwrap);
    // No new session: the program needs its terminal for job control, and nothing outside reads from that.
    command.args(["--unshare-user", "--unshare-pid", "--unshare-ipc", "--as-pid-1", "--die-with-parent"]);
    // For `init` alone, to mount the guards.
    command.args(["--cap-drop", "ALL", "--cap-add", "CAP_SYS_ADMIN"]);
    command.args((!plan.network).then_some("--unshare-net"));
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
                (if is_private { "--file" } else { "--bind-data" }, Some(hand_down(path)?.into()))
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
    let own = format!("/proc/self/fd/{}", hand_down(Path::new("/proc/self/exe"))?);
    command.arg("--chdir").arg(&plan.cwd);
    command.args(["--", &own, "sandbox", if is_rehearsal { "check" } else { "init" }, "--"]).args(argv);
    // bwrap's end is the sandbox's, so it must outlast the terminal's signals. `init` passes them on.
    for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTSTP, libc::SIGTTOU, libc::SIGTTIN] {
        // SAFETY: no handler is installed.
        unsafe { libc::signal(signal, libc::SIG_IGN) };
    }
    Err(command.exec()).with_context(|| format!("cannot run {}", plan.bwrap.display()))
}

/// The number of a descriptor that stays open in bwrap.
fn hand_down(path: &Path) -> Result<String> {
    let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
    fcntl_setfd(&file, FdFlags::empty())?;
    Ok(file.into_raw_fd().to_string())
}
