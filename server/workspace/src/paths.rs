//! Keeps the paths that come from outside within their task.

use std::fs;
use std::path::{Component, Path, PathBuf};

use super::{Checkout, Error};

/// As many as Linux follows.
const MAX_LINKS: u32 = 40;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// Also through the agent folders that are linked in from the project.
    Read,
    Write,
}

/// Where a path that is relative to the task is on disk, with its links followed. It need not exist, and the
/// empty path is the task's folder. To move or remove something, use [`entry`].
pub fn inside(checkout: &Checkout, path: &str, access: Access) -> Result<PathBuf, Error> {
    let refuse = |why: String| Err(Error::Invalid(why));
    let (mut real, mut walked) = (checkout.root.clone(), PathBuf::new());
    let mut bound = checkout.root.clone();
    for name in names(path)? {
        if walked.as_os_str().is_empty() && is_linked_in(checkout, name) {
            if access == Access::Write {
                return Err(only_read(name));
            }
            bound = checkout.project_root.join(name);
        }
        walked.push(name);
        if follow(&mut real, Path::new(name), &mut 0).is_none() {
            return refuse(format!("{} is a link that goes round in a circle", walked.display()));
        }
        let Ok(below) = real.strip_prefix(&bound) else {
            let (link, target) = (walked.display(), real.display());
            return refuse(format!("{link} is a link to {target}, which is outside the task"));
        };
        if below.iter().any(|name| name.to_str().is_some_and(is_git)) {
            return Err(gits_own(path));
        }
    }
    Ok(real)
}

/// As [`inside`] for writing, but a link at the end stands for itself, wherever it points.
pub fn entry(checkout: &Checkout, path: &str) -> Result<PathBuf, Error> {
    let names = names(path)?;
    let Some((name, folder)) = names.split_last() else {
        return Err(Error::Invalid("name a file or a folder in the task".to_owned()));
    };
    let folder = inside(checkout, &folder.join("/"), Access::Write)?;
    if folder == checkout.root && is_linked_in(checkout, name) {
        return Err(only_read(name));
    }
    Ok(folder.join(name))
}

/// In any case, since a Mac's disk knows none.
pub fn is_git(name: &str) -> bool {
    name.eq_ignore_ascii_case(".git")
}

fn is_linked_in(checkout: &Checkout, name: &str) -> bool {
    checkout.links.iter().any(|link| link == name) && checkout.root.join(name).is_symlink()
}

/// The parts of a path, unless it leaves the task by itself or names `.git`.
pub fn names(path: &str) -> Result<Vec<&str>, Error> {
    let names: Vec<&str> = path.split('/').filter(|name| !["", "."].contains(name)).collect();
    if path.starts_with('/') || path.contains('\0') || names.contains(&"..") {
        let advice = "Write it from the task's folder, with no `..`";
        return Err(Error::Invalid(format!("{path:?} is not a path inside the task. {advice}")));
    }
    if names.iter().any(|name| is_git(name)) { Err(gits_own(path)) } else { Ok(names) }
}

/// Unlike `canonicalize`, it also says where a link leads whose target is missing.
fn follow(at: &mut PathBuf, path: &Path, links: &mut u32) -> Option<()> {
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => _ = at.pop(),
            _ => match fs::read_link(at.join(part)) {
                Ok(_) if *links == MAX_LINKS => return None,
                Ok(target) => {
                    *links += 1;
                    follow(at, &target, links)?;
                }
                Err(_) => at.push(part),
            },
        }
    }
    Some(())
}

fn only_read(link: &str) -> Error {
    Error::Invalid(format!("{link} is linked in from the project, and is only read here. Change it there"))
}

fn gits_own(path: &str) -> Error {
    Error::Invalid(format!("{path} leads into .git, which is left to git"))
}
