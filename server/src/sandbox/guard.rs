//! What `init` does that bwrap cannot: the guards, and shutting out abstract sockets.

use std::ffi::CString;
use std::io::{self, ErrorKind};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::{Context, Result};
use rustix::fs::{AtFlags, CWD, FileType, StatxAttributes, StatxFlags, statx};

use super::plan::{BLANKS, Guard, Plan};

const OPEN_TREE_CLONE: i32 = 1;
const MOUNT_ATTR_RDONLY: u64 = 1;
const MOVE_MOUNT_F_EMPTY_PATH: i32 = 4;
const LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET: u64 = 1;

pub fn set_up(plan: &Plan) -> Result<()> {
    // For a user other than root, bwrap leaves the mounts to a user namespace above this one. A copy is this one's.
    // SAFETY: it takes no pointer.
    if unsafe { libc::unshare(libc::CLONE_NEWNS) } != 0 {
        return Err(io::Error::last_os_error()).context("this system lets nothing in a user namespace mount");
    }
    plan.guards.iter().try_for_each(|(path, guard)| put(path, *guard, *guard != Guard::Hidden))?;
    // The folder that this process is in may lie under one of those now.
    std::env::set_current_dir(&plan.cwd).with_context(|| format!("cannot start in {:?}", plan.cwd))
}

pub fn keep_up(plan: &Plan) -> Result<()> {
    plan.guards.iter().try_for_each(|(path, guard)| put(path, *guard, false))
}

fn put(path: &Path, guard: Guard, over_any_mount: bool) -> Result<()> {
    let Ok(file) = statx(CWD, path, AtFlags::SYMLINK_NOFOLLOW, StatxFlags::TYPE) else { return Ok(()) };
    if file.stx_attributes.contains(StatxAttributes::MOUNT_ROOT) && !over_any_mount {
        return Ok(());
    }
    let is_folder = FileType::from_raw_mode(file.stx_mode.into()).is_dir();
    let laid = match guard {
        Guard::Hidden => lay(&Path::new(BLANKS).join(if is_folder { "folder" } else { "file" }), path, false),
        Guard::Private if is_folder => {
            tempfile::tempdir_in("/run").and_then(|new| lay(&new.keep(), path, true))
        }
        Guard::ReadOnly | Guard::Private => lay(path, path, false),
        Guard::Pinned => lay(path, path, true),
    };
    match laid {
        // It is being replaced again.
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        laid => laid.with_context(|| format!("cannot guard {}, which takes Linux 5.12", path.display())),
    }
}

/// Mounts `source` at `target`, following neither if it is a link. It never becomes more writable than it was.
fn lay(source: &Path, target: &Path, writable: bool) -> io::Result<()> {
    let (source, target) =
        (CString::new(source.as_os_str().as_bytes())?, CString::new(target.as_os_str().as_bytes())?);
    let checked =
        |result: libc::c_long| if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) };
    let (empty, attributes) = (c"".as_ptr(), [if writable { 0 } else { MOUNT_ATTR_RDONLY }, 0, 0, 0]);
    let flags = OPEN_TREE_CLONE | libc::O_CLOEXEC | libc::AT_SYMLINK_NOFOLLOW | libc::AT_RECURSIVE;
    // SAFETY: the strings and `attributes`, which is a `struct mount_attr`, outlive the calls, and the descriptor is new.
    unsafe {
        let tree = checked(libc::syscall(libc::SYS_open_tree, libc::AT_FDCWD, source.as_ptr(), flags))?;
        let tree = OwnedFd::from_raw_fd(tree as i32);
        let (fd, whole) = (tree.as_raw_fd(), libc::AT_EMPTY_PATH | libc::AT_RECURSIVE);
        checked(libc::syscall(
            libc::SYS_mount_setattr,
            fd,
            empty,
            whole,
            attributes.as_ptr(),
            size_of_val(&attributes),
        ))?;
        checked(libc::syscall(
            libc::SYS_move_mount,
            fd,
            empty,
            libc::AT_FDCWD,
            target.as_ptr(),
            MOVE_MOUNT_F_EMPTY_PATH,
        ))?;
    }
    Ok(())
}

/// Sockets with no file, such as X11's, come with the network. Landlock can keep those of other programs out of
/// reach since Linux 6.12, and before that this does nothing.
pub fn shut_out_abstract_sockets() {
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
