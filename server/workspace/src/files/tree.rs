//! Lists the folders that a person has open.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use overpane_base::beneath;
use overpane_shared::files::{Entry, Listing, Mark};
use rustix::fs::FileType;

use super::marks::{self, Marks};
use super::{cannot, document, reach};
use crate::paths::{self, Access};
use crate::{Checkout, Error, blocking};

const MAX_ENTRIES: usize = 20_000;

/// The repository that a folder belongs to, which may be a submodule, and the folder's path in it.
type Home = (PathBuf, PathBuf);

/// A folder that cannot be read says so, and does not keep the others from being listed.
pub async fn list(checkout: Checkout, folders: Vec<String>) -> Result<Vec<Listing>, Error> {
    let reader = checkout.clone();
    let one = move |path: String| {
        read(&reader, &path).unwrap_or_else(|error| {
            (Listing { path, entries: Vec::new(), problem: Some(error.to_string()) }, None)
        })
    };
    let listed: Vec<(Listing, Option<Home>)> =
        blocking(|| Ok(folders.into_iter().map(one).collect())).await?;
    let mut statuses = BTreeMap::new();
    for (repository, _) in listed.iter().filter_map(|(_, home)| home.as_ref()) {
        if !statuses.contains_key(repository) {
            statuses.insert(repository.clone(), marks::status(&checkout, repository).await);
        }
    }
    blocking(move || {
        let parse =
            |(repository, status): (_, Result<Vec<u8>, _>)| (repository, status.map(|it| Marks::read(&it)));
        let marks: BTreeMap<PathBuf, Result<Marks, Error>> = statuses.into_iter().map(parse).collect();
        let marked = |(mut listing, home): (Listing, Option<Home>)| {
            match home.and_then(|(repository, folder)| Some((marks.get(&repository)?, folder))) {
                Some((Ok(marks), folder)) => mark(&mut listing.entries, marks, &folder),
                Some((Err(error), folder)) if folder.as_os_str().is_empty() => {
                    listing.problem.get_or_insert(format!("no git marks: {error}"));
                }
                _ => {}
            }
            listing
        };
        Ok(listed.into_iter().map(marked).collect())
    })
    .await
}

fn mark(entries: &mut [Entry], marks: &Marks, folder: &Path) {
    for entry in entries {
        entry.mark = entry.mark.or(marks.of(&folder.join(&entry.name).to_string_lossy()));
    }
}

fn read(checkout: &Checkout, path: &str) -> Result<(Listing, Option<Home>), Error> {
    let folder = paths::inside(checkout, path, Access::Read)?;
    let (mut entries, mut nameless) = (Vec::new(), 0);
    let failed = cannot("read", if path.is_empty() { &checkout.task.path } else { path });
    let opened = reach::folder(checkout, &folder).map_err(&failed)?;
    for name in opened.names().map_err(&failed)? {
        // It has just gone.
        let Ok(kind) = opened.stat(&name).map(|facts| beneath::kind(&facts)) else { continue };
        match name.into_string() {
            Ok(name) if paths::is_git(&name) => {}
            Ok(name) => {
                let link = (kind == FileType::Symlink).then(|| {
                    opened.place(name.as_ref()).and_then(|link| link.read_link()).unwrap_or_default()
                });
                entries.push(Entry {
                    folder: kind == FileType::Directory || link.is_some() && folder.join(&name).is_dir(),
                    name,
                    link: link.map(|target| target.to_string_lossy().into_owned()),
                    mark: (!folder.starts_with(&checkout.root)).then_some(Mark::Ignored),
                });
            }
            Err(_) => nameless += 1,
        }
    }
    entries.sort_by_cached_key(|entry| (!entry.folder, entry.name.to_lowercase(), entry.name.clone()));
    let problem = match entries.len().saturating_sub(MAX_ENTRIES) {
        0 if nameless == 0 => None,
        0 => Some(format!("{nameless} more cannot be listed, for a name that is not UTF-8")),
        more => Some(format!("{more} more are not listed. Go to one by its name")),
    };
    entries.truncate(MAX_ENTRIES);
    let home = repository_of(checkout, &folder).and_then(|repository| {
        Some((repository.to_owned(), folder.strip_prefix(repository).ok()?.to_owned()))
    });
    Ok((Listing { path: path.to_owned(), entries, problem }, home))
}

/// The nearest around a place, if that is the task's own or one of its submodules. Any other may have come with
/// an archive or from an agent, and git runs the commands that a repository's configuration names.
pub(super) fn repository_of<'a>(checkout: &Checkout, place: &'a Path) -> Option<&'a Path> {
    let mut within = place.ancestors().take_while(|folder| folder.starts_with(&checkout.root));
    let nearest = within.find(|folder| overpane_base::files::is_checkout(folder))?;
    let is_submodule = || {
        let pointer =
            String::from_utf8(document::load(checkout, &nearest.join(".git"), "", 4096).ok()?.1?).ok()?;
        let store = nearest.join(pointer.strip_prefix("gitdir: ")?.trim_end()).canonicalize().ok()?;
        Some(store.starts_with(checkout.project_root.join(".git")))
    };
    (nearest == checkout.root || is_submodule() == Some(true)).then_some(nearest)
}
