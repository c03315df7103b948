//! Shows what one turn changed, or what has changed since a person looked, in the forms that a review has.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io;
use std::path::Path;

use overpane_shared::checkpoints::{ChangedLines, Turn};
use overpane_shared::pane::PaneId;
use overpane_shared::review::{Blob, Change, Changes, Content, Diff};
use overpane_shared::routes::queries::DiffQuery;
use overpane_shared::workspace::TaskId;

use super::repository::Repository;
use super::snapshot::Moment;
use super::turns::no_turn;
use super::undo::Work;
use super::{looks, unreadable};
use crate::review::changes::{self, MAX_LISTED};
use crate::review::disk::MAX_FILE;
use crate::review::{diff, listing, patch};
use crate::{Checkout, Error, Workspace, blocking, paths};

/// What is compared.
#[derive(Clone)]
pub enum Period {
    Turn(u32),
    /// From this person's last look until now.
    SinceLook(String),
}

/// A period's first and last commits.
struct Span {
    repository: Repository,
    start: String,
    end: String,
}

impl Span {
    /// By path.
    fn changes(&self) -> io::Result<BTreeMap<String, Change>> {
        let work = Work::between(&self.repository, &self.start, &self.end)?;
        changes_of(&work, &self.repository, self.both())
    }
}

/// By path. `work` is what lies between the two commits.
pub(super) fn changes_of(
    work: &Work,
    repository: &Repository,
    commits: [&str; 2],
) -> io::Result<BTreeMap<String, Change>> {
    let covered: HashSet<_> = work.differences.iter().map(|each| each.path.to_string_lossy()).collect();
    if covered.is_empty() {
        return Ok(BTreeMap::new());
    }
    let mut files =
        listing::diff(&repository.run(&[&["diff-tree", "-r"], &listing::RECORDS[..], &commits].concat())?);
    files.retain(|path, _| covered.contains(path.as_str()));
    Ok(files)
}

impl Workspace {
    pub async fn period_changes(&self, checkout: &Checkout, period: Period) -> Result<Changes, Error> {
        let counts =
            if checkout.is_repository() { changes::counts(checkout).await? } else { Changes::default() };
        self.with_span(checkout, period, move |span| {
            let files = span.changes()?;
            let left_out = files.len().saturating_sub(MAX_LISTED) as u32;
            let files = files.into_values().take(MAX_LISTED);
            let differences = span.repository.differences(&span.start, &span.end)?;
            let blobs: HashMap<_, _> =
                differences.iter().map(|it| (it.path.as_path(), it.new.as_ref())).collect();
            let version = |path: &str| {
                let blob = blobs.get(Path::new(path)).copied().flatten();
                blob.map_or("absent".to_owned(), |blob| format!("{}-{}", blob.mode, blob.id))
            };
            let files = files.map(|change| Change { version: version(&change.path), ..change }).collect();
            Ok(Changes { against: span.start.clone(), files, left_out, ..counts })
        })
        .await
    }

    /// What a pane's turns that ended between two times have changed, unless they were undone.
    pub async fn lines_changed(
        &self,
        task: TaskId,
        pane: PaneId,
        from: &str,
        to: &str,
    ) -> Result<ChangedLines, Error> {
        let is_meant = |turn: &&Turn| {
            let has_ended =
                turn.ended_at.as_deref().is_some_and(|at| at >= from) && turn.began_at.as_str() < to;
            turn.pane == pane && turn.undone_by.is_none() && has_ended
        };
        let turns = self.turns(&self.checkout(task).await?).await?.turns;
        Ok(turns.iter().filter(is_meant).map(|turn| turn.lines).sum())
    }

    pub async fn period_diff(
        &self,
        checkout: &Checkout,
        period: Period,
        query: DiffQuery,
    ) -> Result<Diff, Error> {
        let DiffQuery { path, from, hide_space, .. } = query;
        let from = from.unwrap_or_else(|| path.clone());
        paths::names(&path)?;
        paths::names(&from)?;
        let missing = Error::NotFound(format!("there is no file {path} in {}", query.scope));
        let found = self.with_span(checkout, period, move |span| {
            let stored = |commit: &str, path: &str| -> io::Result<Option<(String, Blob)>> {
                Ok(diff::read_entry(&span.repository.run(&["ls-tree", "-z", "--long", commit, "--", path])?))
            };
            let ((old_id, old), (new_id, new)) =
                (stored(&span.start, &from)?.unzip(), stored(&span.end, &path)?.unzip());
            if old.iter().chain(&new).any(|blob| blob.bytes > MAX_FILE) {
                return Ok(Some(Diff { old, new, content: Content::TooLarge, hunks: None }));
            }
            let mut reader = span.repository.reader()?;
            let mut read = |id: &Option<String>| id.as_ref().map(|id| reader.read(id)).transpose();
            let sides = diff::Sides { old: read(&old_id)?, new: read(&new_id)? };
            let (old, new) = sides.with_encodings(old, new);
            let content = match (sides.without_lines(), old_id.zip(new_id)) {
                _ if old.is_none() && new.is_none() => return Ok(None),
                (Some(content), _) => content,
                (None, None) => sides.lines(&path, None),
                (None, Some((old, new))) => {
                    let patch =
                        span.repository.run(&[&["diff"], diff::whole(hide_space), &[&old, &new]].concat())?;
                    sides.lines(&path, Some(patch))
                }
            };
            Ok(Some(Diff { old, new, content, hunks: None }))
        });
        found.await?.ok_or(missing)
    }

    pub async fn period_patch(
        &self,
        checkout: &Checkout,
        period: Period,
        stat: bool,
    ) -> Result<Vec<u8>, Error> {
        self.with_span(checkout, period, move |span| {
            let work = Work::between(&span.repository, &span.start, &span.end)?;
            let covered: HashSet<_> = work.differences.iter().map(|each| &each.path).collect();
            let all = span.repository.differences(&span.start, &span.end)?;
            let others =
                all.iter().filter(|each| !covered.contains(&each.path)).filter_map(|each| each.path.to_str());
            let others: Vec<String> = others.map(|path| format!(":(exclude,literal){path}")).collect();
            let mut args =
                [&["--no-literal-pathspecs", "diff"], patch::options(stat), &span.both(), &["--"]].concat();
            args.extend(others.iter().map(String::as_str));
            span.repository.run(&args)
        })
        .await
    }

    /// A turn that still runs ends at the files as they are.
    async fn with_span<T: Send + 'static>(
        &self,
        checkout: &Checkout,
        period: Period,
        read: impl FnOnce(&Span) -> io::Result<T> + Send + 'static,
    ) -> Result<T, Error> {
        let task = checkout.task.id;
        let (start, end) = match period {
            Period::Turn(number) => {
                self.catch_up_with_turns(task).await;
                let turns = self.store.task_turns(task).await?;
                let turn = turns
                    .into_iter()
                    .find(|turn| turn.shown.number == number)
                    .ok_or_else(|| no_turn(number))?;
                (Some(turn.start.commit), turn.end.map(|end| end.commit))
            }
            Period::SinceLook(person) => {
                let repository = self.repository(checkout.task.project).await?;
                let since =
                    blocking(move || Ok(looks::since(&repository, task, &person).ok().flatten())).await?;
                (since.map(|mark| mark.commit), None)
            }
        };
        let (end, _session) = match end {
            Some(end) => (end, None),
            None => {
                let session = self.session(checkout).await?;
                (session.take(Moment::Now, false).await?.written.commit, Some(session))
            }
        };
        // Who has never looked has missed nothing.
        let start = start.unwrap_or_else(|| end.clone());
        let span = Span { repository: self.repository(checkout.task.project).await?, start, end };
        blocking(move || read(&span).map_err(unreadable)).await
    }
}

impl Span {
    fn both(&self) -> [&str; 2] {
        [&self.start, &self.end]
    }
}
