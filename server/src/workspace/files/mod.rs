//! A task's files. Whatever is not `async` here blocks, and is called through [`super::blocking`].

pub mod blame;
pub mod change;
pub mod document;
pub mod editor;
mod endings;
pub mod find;
pub(super) mod marks;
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
        _ => Error::Failed(format!("{what}: {error}")),
    }
}
