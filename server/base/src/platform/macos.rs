//! The calls by which macOS tells of processes. What their answers mean is in `macos_layout`.

use std::ffi::{OsStr, c_int, c_void};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::ptr;

use super::macos_layout::{self, Facts};
use super::process::Process;

/// `kern.argmax`, which bounds a process's arguments and environment together.
const MAX_ARGUMENTS: usize = 1 << 20;

/// More than `kern.maxproc` allows.
const MAX_PROCESSES: usize = 1 << 15;

pub fn process(pid: u32) -> Option<Process> {
    let whole = || {
        let it: libc::proc_bsdinfo = info(pid, libc::PROC_PIDTBSDINFO)?;
        let (status, parent, group, foreground) = (it.pbi_status, it.pbi_ppid, it.pbi_pgid, it.e_tpgid);
        Some(Facts { status, parent, group, foreground, started: (it.pbi_start_tvsec, it.pbi_start_tvusec) })
    };
    // Of another user's process, such as `sudo` or `login`, only this much is told.
    let short = || {
        let it: libc::proc_bsdshortinfo = info(pid, libc::PROC_PIDT_SHORTBSDINFO)?;
        Some(Facts { status: it.pbsi_status, parent: it.pbsi_ppid, group: it.pbsi_pgid, ..Facts::default() })
    };
    whole().or_else(short)?.process(pid)
}

/// With a NUL after each.
pub fn arguments(pid: u32) -> Option<Vec<u8>> {
    Some(macos_layout::split_start(&start_of(pid)?)?.0.to_vec())
}

/// With a NUL after each variable.
pub fn environment(pid: u32) -> Option<Vec<u8>> {
    Some(macos_layout::split_start(&start_of(pid)?)?.1.to_vec())
}

pub fn folder(pid: u32) -> Option<PathBuf> {
    let paths: libc::proc_vnodepathinfo = info(pid, libc::PROC_PIDVNODEPATHINFO)?;
    let letters = paths.pvi_cdir.vip_path.as_flattened().iter().map(|letter| *letter as u8);
    let path: Vec<u8> = letters.take_while(|byte| *byte != 0).collect();
    (!path.is_empty()).then(|| OsStr::from_bytes(&path).into())
}

/// A pseudo-terminal is named for its minor number.
pub fn terminal(pid: u32) -> Option<PathBuf> {
    let device = info::<libc::proc_bsdinfo>(pid, libc::PROC_PIDTBSDINFO)?.e_tdev;
    let path = PathBuf::from(format!("/dev/ttys{:03}", device & 0xff_ffff));
    (path.metadata().ok()?.rdev() == u64::from(device)).then_some(path)
}

pub fn pids() -> Vec<u32> {
    // SAFETY: `listed` gives a buffer of that many bytes.
    listed(|buffer, bytes| unsafe { libc::proc_listallpids(buffer, bytes) })
}

pub fn children(pid: u32) -> Option<Vec<u32>> {
    // SAFETY: `listed` gives a buffer of that many bytes.
    Some(listed(|buffer, bytes| unsafe { libc::proc_listchildpids(pid as c_int, buffer, bytes) }))
}

/// `T` is the plain C structure that this flavour fills.
fn info<T>(pid: u32, flavour: c_int) -> Option<T> {
    let (mut filled, bytes) = (MaybeUninit::<T>::zeroed(), size_of::<T>() as c_int);
    // SAFETY: the buffer has that many bytes, and any bytes are a valid `T`.
    unsafe {
        let written = libc::proc_pidinfo(pid as c_int, flavour, 0, filled.as_mut_ptr().cast(), bytes);
        (written == bytes).then(|| filled.assume_init())
    }
}

/// The call gives how many pids it has written.
fn listed(call: impl Fn(*mut c_void, c_int) -> c_int) -> Vec<u32> {
    let mut pids = vec![0_u32; MAX_PROCESSES];
    let count = call(pids.as_mut_ptr().cast(), size_of_val(&pids[..]) as c_int);
    pids[..usize::try_from(count).unwrap_or(0).min(MAX_PROCESSES)]
        .iter()
        .copied()
        .filter(|pid| *pid != 0)
        .collect()
}

/// What `KERN_PROCARGS2` gives.
fn start_of(pid: u32) -> Option<Vec<u8>> {
    let mut name = [libc::CTL_KERN, libc::KERN_PROCARGS2, pid as c_int];
    let (mut bytes, mut length) = (vec![0_u8; MAX_ARGUMENTS], MAX_ARGUMENTS);
    // SAFETY: the name has three parts, and the buffer has `length` bytes.
    let result = unsafe {
        libc::sysctl(name.as_mut_ptr(), 3, bytes.as_mut_ptr().cast(), &mut length, ptr::null_mut(), 0)
    };
    bytes.truncate(length);
    (result == 0).then_some(bytes)
}
