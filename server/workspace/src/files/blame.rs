//! Which commit each line of a file comes from.

use std::collections::HashMap;

use overpane_shared::files::{Blame, Commit};

use super::document::{self, MAX_TEXT};
use super::tree;
use crate::paths::{self, Access};
use crate::{Checkout, Error, blocking};

pub async fn blame(checkout: Checkout, path: String) -> Result<Blame, Error> {
    let asker = checkout.clone();
    let (repository, name, bytes) = blocking(move || {
        let place = paths::inside(&checkout, &path, Access::Read)?;
        let too_large = || Error::Invalid(format!("{path} is too large to show"));
        let bytes = document::load(&checkout, &place, &path, MAX_TEXT)?.1.ok_or_else(too_large)?;
        let no_git =
            || Error::Invalid(format!("{path} is in no repository of the task's, so it has no blame"));
        let repository = tree::repository_of(&checkout, &place).ok_or_else(no_git)?;
        let name = place.strip_prefix(repository).map_err(|_| no_git())?.to_string_lossy().into_owned();
        Ok((repository.to_owned(), name, bytes))
    })
    .await?;
    let git = || asker.git().arg("-C").arg(&repository);
    let committed = git().args(["cat-file", "-e", &format!("HEAD:{name}")]).output().await?;
    // These very bytes, whatever has become of the file since.
    let command = ["blame", "--porcelain", "--no-textconv", "--contents", "-", "--", &name];
    let report = match committed.status.success() {
        true => git().args(command).input(bytes.clone()).run().await?,
        false => Vec::new(),
    };
    blocking(move || {
        let mut blame = parse(&String::from_utf8_lossy(&report));
        blame.of.lines.resize(bytes.split_inclusive(|byte| *byte == b'\n').count(), None);
        blame.of.version = document::version(&bytes);
        Ok(blame)
    })
    .await
}

/// Each line has a head that names its commit, facts if the commit is new, and its text after a tab.
pub fn parse(report: &str) -> Blame {
    let (mut blame, mut places) = (Blame::default(), HashMap::new());
    let (mut at_head, mut place) = (true, None);
    for line in report.split('\n') {
        let (key, value) = line.split_once(' ').unwrap_or((line, ""));
        if std::mem::replace(&mut at_head, line.starts_with('\t')) {
            place = key.contains(|digit| digit != '0').then(|| {
                *places.entry(key).or_insert_with(|| {
                    blame.commits.push(Commit { id: key.to_owned(), ..Commit::default() });
                    blame.commits.len() - 1
                })
            });
        } else if at_head {
            blame.of.lines.push(place);
        } else if let Some(commit) = place.and_then(|place| blame.commits.get_mut(place)) {
            match key {
                "author" => commit.author = value.to_owned(),
                "summary" => commit.summary = value.to_owned(),
                "author-time" => {
                    let time = value.parse().ok().and_then(|time| jiff::Timestamp::from_second(time).ok());
                    commit.day = time.map(|time| time.strftime("%F").to_string()).unwrap_or_default();
                }
                _ => {}
            }
        }
    }
    blame
}
