//! A task's files. Whatever is not `async` here blocks, and is called through [`super::blocking`].

pub mod blame;
pub mod change;
pub mod document;
pub mod editor;
mod endings;
pub mod find;
pub(super) mod marks;
mod reach;
pub mod tree;

use std::io::{self, ErrorKind};

use super::Error;

/// For `map_err`: "cannot read a/b: permission denied".
pub fn cannot(verb: &str, path: &str) -> impl Fn(io::Error) -> Error + use<> {
    let what = format!("cannot {verb} {}", if path.is_empty() { "the task's folder" } else { path });
    move |error| match error.kind() {
        ErrorKind::NotFound => Error::NotFound(format!("{what}: it is not there")),
        ErrorKind::AlreadyExists => Error::Conflict(format!("{what}: that name is taken")),
        kind @ (ErrorKind::PermissionDenied
        | ErrorKind::NotADirectory
        | ErrorKind::IsADirectory
        | ErrorKind::InvalidFilename
        | ErrorKind::InvalidInput) => Error::Invalid(format!("{what}: {kind}")),
        _ if error.raw_os_error() == Some(libc::ELOOP) => {
            Error::Conflict(format!("{what}: it has just become a link"))
        }
        _ => Error::Failed(format!("{what}: {error}")),
    }
}
