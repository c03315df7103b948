//! Remembers which files each person last looked at in a task, as two refs beside its checkpoints.
//!
//! `last` is their latest look, and `since` is the one that their changes are counted from. A ref's name holds its
//! time, so that it goes with the checkpoints of that age.

use std::io;

use overpane_base::{clock, secrets};
use overpane_shared::review::Looked;
use overpane_shared::workspace::TaskId;

use super::repository::Repository;
use super::snapshot::Moment;
use crate::{Checkout, Error, Workspace};

#[derive(Clone)]
pub(super) struct Mark {
    pub commit: String,
    tree: String,
    at: u64,
    reference: String,
}

impl Workspace {
    /// With `is_done`, what they have not seen is counted from now.
    pub async fn look(&self, checkout: &Checkout, person: &str, is_done: bool) -> Result<Looked, Error> {
        let (session, task, person) = (self.session(checkout).await?, checkout.task.id, person.to_owned());
        let written = session.take(Moment::Now, false).await?.written;
        let now = Mark {
            commit: written.commit,
            tree: written.tree,
            at: clock::millis(),
            reference: String::new(),
        };
        let mark = move |repository: &Repository| {
            let old = [read(repository, task, &person, "since")?, read(repository, task, &person, "last")?];
            let since = match old.clone() {
                _ if is_done => now.clone(),
                [Some(since), Some(last)] if last.tree == now.tree => return Ok(since.at),
                [_, last] => last.unwrap_or_else(|| now.clone()),
            };
            for ((which, new), old) in [("since", &since), ("last", &now)].into_iter().zip(old) {
                let name = format!("refs/looks/{task}/{}-{}", new.at, ending(&person, which));
                repository.run(&["update-ref", &name, &new.commit])?;
                if let Some(old) = old.filter(|old| old.reference != name) {
                    repository.run(&["update-ref", "-d", &old.reference])?;
                }
            }
            Ok(since.at)
        };
        Ok(Looked { since: clock::text(session.with(move |camera| mark(&camera.repository)).await?) })
    }
}

pub(super) fn since(repository: &Repository, task: TaskId, person: &str) -> io::Result<Option<Mark>> {
    read(repository, task, person, "since")
}

fn ending(person: &str, which: &str) -> String {
    format!("{:.16}-{which}", secrets::hash(person))
}

fn read(repository: &Repository, task: TaskId, person: &str, which: &str) -> io::Result<Option<Mark>> {
    let pattern = format!("refs/looks/{task}/*-{}", ending(person, which));
    let all = repository.run(&["for-each-ref", "--format=%(objectname) %(tree) %(refname)", &pattern])?;
    let mark = |line: &str| {
        let [commit, tree, reference] = line.split(' ').collect::<Vec<_>>()[..] else { return None };
        let at = reference.rsplit('/').next()?.split('-').next()?.parse().ok()?;
        Some(Mark { commit: commit.to_owned(), tree: tree.to_owned(), at, reference: reference.to_owned() })
    };
    Ok(String::from_utf8_lossy(&all).lines().filter_map(mark).max_by_key(|mark| mark.at))
}
