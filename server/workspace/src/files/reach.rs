//! Opens what [`crate::paths`] has resolved. Such a path holds no link, so one that is met on the way was
//! swapped in since, and is not followed.

use std::io::{self, ErrorKind};
use std::path::Path;

use overpane_base::beneath::{Folder, Place};

use crate::Checkout;

pub fn folder(checkout: &Checkout, real: &Path) -> io::Result<Folder> {
    let (top, path) = start(checkout, real)?;
    top.folder(path)
}

pub fn place(checkout: &Checkout, real: &Path) -> io::Result<Place> {
    let (top, path) = start(checkout, real)?;
    if path.as_os_str().is_empty() { Err(ErrorKind::IsADirectory.into()) } else { top.place(path) }
}

/// The task's folder, or the project's for an agent folder that is linked in, and the way from there.
pub fn start<'a>(checkout: &Checkout, real: &'a Path) -> io::Result<(Folder, &'a Path)> {
    let mut tops = [&checkout.root, &checkout.project_root].into_iter();
    let found = tops.find_map(|top| Some((top, real.strip_prefix(top).ok()?)));
    let (top, path) = found.ok_or(ErrorKind::InvalidInput)?;
    Ok((Folder::open(top)?, path))
}
