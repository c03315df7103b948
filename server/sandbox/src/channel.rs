//! The lines between a sandbox's `init` and its helpers outside. A message is one byte, and may carry a descriptor.

use std::io::{self, ErrorKind, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd};

use anyhow::{Result, bail};
use rustix::io::{FdFlags, fcntl_setfd, retry_on_intr};
use rustix::net::{
    AddressFamily, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, SocketFlags, SocketType, recvmsg, sendmsg, socketpair,
};

/// From `init`, with something of its namespaces, or with a socket.
pub const HERE: u8 = b'h';
/// From a helper, once the program may start or the sandbox may end.
pub const READY: u8 = b'r';
/// From a helper. Its reason follows.
const FAILED: u8 = b'f';
/// From `init`, once nothing runs inside any more.
pub const ENDED: u8 = b'e';
/// Each asks `init` for a socket.
pub const IPV4: u8 = b'4';
pub const IPV6: u8 = b'6';

const LONGEST: usize = 4096;

pub struct Channel(OwnedFd);

impl Channel {
    pub fn pair() -> io::Result<(Self, Self)> {
        let (one, other) =
            socketpair(AddressFamily::UNIX, SocketType::SEQPACKET, SocketFlags::CLOEXEC, None)?;
        Ok((Self(one), Self(other)))
    }

    pub fn send(&self, word: u8, descriptor: Option<BorrowedFd<'_>>) -> io::Result<()> {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut control = SendAncillaryBuffer::new(&mut space);
        if descriptor.is_some() {
            control.push(SendAncillaryMessage::ScmRights(descriptor.as_slice()));
        }
        retry_on_intr(|| sendmsg(&self.0, &[IoSlice::new(&[word])], &mut control, SendFlags::NOSIGNAL))?;
        Ok(())
    }

    /// Fails with the other side's reason if that has given up, or is gone.
    pub fn receive(&self) -> io::Result<(u8, Option<OwnedFd>)> {
        let (mut bytes, mut space) =
            ([0; LONGEST], [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))]);
        let mut control = RecvAncillaryBuffer::new(&mut space);
        let receive =
            || recvmsg(&self.0, &mut [IoSliceMut::new(&mut bytes)], &mut control, RecvFlags::CMSG_CLOEXEC);
        let count = retry_on_intr(receive)?.bytes;
        let descriptor = control.drain().find_map(|message| match message {
            RecvAncillaryMessage::ScmRights(mut all) => all.next(),
            _ => None,
        });
        match &bytes[..count] {
            [] => Err(io::Error::new(ErrorKind::UnexpectedEof, "its helper outside has ended")),
            [FAILED, why @ ..] => Err(io::Error::other(String::from_utf8_lossy(why))),
            [word, ..] => Ok((*word, descriptor)),
        }
    }

    pub fn receive_descriptor(&self) -> Result<OwnedFd> {
        let (HERE, Some(descriptor)) = self.receive()? else { bail!("`init` has sent no descriptor") };
        Ok(descriptor)
    }

    /// Passes a failure on, since a helper has nowhere to print it.
    pub fn report(&self, outcome: Result<()>) {
        if let Err(error) = outcome {
            let text = format!("{}{error:#}", char::from(FAILED));
            let _ =
                rustix::net::send(&self.0, &text.as_bytes()[..text.len().min(LONGEST)], SendFlags::NOSIGNAL);
        }
    }
}

impl From<OwnedFd> for Channel {
    fn from(descriptor: OwnedFd) -> Self {
        Self(descriptor)
    }
}

impl AsFd for Channel {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

/// Keeps descriptors open in the next program, and gives their numbers for [`inherit`].
pub fn hand_down(descriptors: &[BorrowedFd<'_>]) -> io::Result<String> {
    descriptors.iter().try_for_each(|each| fcntl_setfd(each, FdFlags::empty()))?;
    Ok(descriptors.iter().map(|each| each.as_raw_fd().to_string()).collect::<Vec<_>>().join(","))
}

/// Takes those, and closes all others but the standard three. It must come before anything is opened.
pub fn inherit(numbers: &str) -> Result<Vec<OwnedFd>> {
    let wanted: Vec<i32> = numbers.split_terminator(',').map(str::parse).collect::<Result<_, _>>()?;
    let open = std::fs::read_dir("/proc/self/fd")?
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    let open: Vec<i32> = open.filter(|number| *number > 2).collect();
    anyhow::ensure!(
        wanted.iter().all(|number| open.contains(number)),
        "bwrap has closed a descriptor that was handed down"
    );
    for number in open.into_iter().filter(|number| !wanted.contains(number)) {
        // SAFETY: nothing in this process owns a descriptor yet.
        unsafe { libc::close(number) };
    }
    // SAFETY: each is open, and for the same reason has no owner.
    let owned: Vec<OwnedFd> =
        wanted.into_iter().map(|number| unsafe { OwnedFd::from_raw_fd(number) }).collect();
    owned.iter().try_for_each(|each| fcntl_setfd(each, FdFlags::CLOEXEC))?;
    Ok(owned)
}
