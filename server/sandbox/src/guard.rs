//! The helper that lays a sandbox's guards and keeps them up. It joins the sandbox's mounts from outside, as the
//! owner of their user namespace may. So nothing inside needs a capability, or can see this process.

use std::ffi::CString;
use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::{Context, Result};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{AtFlags, CWD, FileType, StatxAttributes, StatxFlags, statx};
use rustix::thread::{LinkNameSpaceType, move_into_link_name_space};

use super::channel::{self, Channel};
use super::plan::{BLANKS, Guard, Plan};

const OPEN_TREE_CLONE: i32 = 1;
const MOUNT_ATTR_RDONLY: u64 = 1;
const MOVE_MOUNT_F_EMPTY_PATH: i32 = 4;

/// A dropped mount wakes the loop at once. A secret that is new does not.
const ROUND: Timespec = Timespec { tv_sec: 2, tv_nsec: 0 };

/// Returns when the sandbox has ended.
pub fn main(plan: &Plan, init: &Channel) -> Result<()> {
    let (namespace, mounts) = (init.receive_descriptor()?, init.receive_descriptor()?);
    join(&namespace).context("this system does not let a user join their own user namespace")?;
    restore_placeholders(plan);
    plan.guards.iter().try_for_each(|(path, guard)| put(path, *guard, *guard != Guard::Hidden))?;
    init.send(channel::READY, None)?;
    loop {
        let mut events = [PollFd::new(init, PollFlags::IN), PollFd::new(&mounts, PollFlags::PRI)];
        let _ = poll(&mut events, Some(&ROUND));
        if !events[0].revents().is_empty() {
            return Ok(());
        }
        restore_placeholders(plan);
        plan.guards.iter().try_for_each(|(path, guard)| put(path, *guard, false))?;
    }
}

/// For a user other than root, bwrap leaves the mounts to a user namespace above the program's.
fn join(mounts: &OwnedFd) -> io::Result<()> {
    // SAFETY: the request takes no argument.
    let owner = unsafe { libc::ioctl(mounts.as_raw_fd(), libc::NS_GET_USERNS) };
    if owner < 0 {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the descriptor is new.
    let owner = unsafe { OwnedFd::from_raw_fd(owner) };
    move_into_link_name_space(owner.as_fd(), Some(LinkNameSpaceType::User))?;
    Ok(move_into_link_name_space(mounts.as_fd(), Some(LinkNameSpaceType::Mount))?)
}

/// `git clean` outside removes them, and their mounts go with them.
fn restore_placeholders(plan: &Plan) {
    plan.placeholders.iter().for_each(|path| drop(std::fs::create_dir(path)));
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
        laid => laid.with_context(|| format!("cannot guard {}", path.display())),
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
