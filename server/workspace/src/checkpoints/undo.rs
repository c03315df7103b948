//! Takes back what one turn did to the files, and keeps what has been done since.

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use overpane_base::clock;
use overpane_shared::checkpoints::{Cause, Restored, Undone};
use overpane_shared::review::counted;
use overpane_store::TurnRecord;

use super::edits::{Content, Edit, Edits, IgnoredThen};
use super::repository::{Attributes, Blob, Difference, EMPTY, LINK, Repository};
use super::restore::half_done;
use super::scan::Root;
use super::snapshot::{Camera, Extra, Snapshot};
use super::turns::no_turn;
use super::{Occasion, Session, unreadable};
use crate::{Checkout, Error, Workspace, blocking, condition, named};

/// A file's times can be this far behind the clock.
const CLOCK_TICK: Duration = Duration::from_millis(20);

/// What a turn did to the files that both its checkpoints cover.
pub(super) struct Work {
    pub differences: Vec<Difference>,
    pub before: Attributes,
    pub after: Attributes,
}

impl Work {
    pub fn between(repository: &Repository, start: &str, end: &str) -> io::Result<Self> {
        let (before, after) = (repository.attributes(start)?, repository.attributes(end)?);
        let mut differences = repository.differences(start, end)?;
        let ignored = IgnoredThen::of(repository, &differences)?;
        differences.retain(|Difference { path, old, .. }| {
            !before.leaves_out(path) && !after.leaves_out(path) && (old.is_some() || !ignored.holds(path))
        });
        Ok(Self { differences, before, after })
    }

    /// What undoing it did to these files.
    fn undone_in(self, paths: &BTreeSet<PathBuf>) -> Self {
        // The database has names as text.
        let undone =
            self.differences.into_iter().filter(|it| paths.contains(Path::new(&*it.path.to_string_lossy())));
        let differences = undone.map(|Difference { path, old, new }| Difference { path, old: new, new: old });
        Self { differences: differences.collect(), before: self.after, after: self.before }
    }

    /// Takes out and returns the new files that are older than the turn. It moved them from where no checkpoint
    /// looks, such as an ignored name, so an undo would remove the only copy.
    fn take_moved_in(&mut self, root: &Root, began: SystemTime) -> Vec<PathBuf> {
        let paired = moves(&self.differences);
        let is_paired = |path: &PathBuf| paired.iter().any(|(from, to)| from == path || to == path);
        // Any of them could be a file that was moved and edited.
        if self.differences.iter().any(|each| each.new.is_none() && !is_paired(&each.path)) {
            return Vec::new();
        }
        let born = |path: &Path| root.folder.place(path).ok()?.open().ok()?.metadata().ok()?.created().ok();
        let is_moved_in = |each: &mut Difference| {
            each.old.is_none()
                && !is_paired(&each.path)
                && born(&each.path).is_some_and(|born| born + CLOCK_TICK < began)
        };
        self.differences.extract_if(.., is_moved_in).map(|each| each.path).collect()
    }

    /// The edits that take it out of `present`, and the files in which that clashes with later changes.
    fn reverse(self, camera: &Camera, end: &str, present: &Snapshot) -> io::Result<(Edits, Vec<PathBuf>)> {
        let since = camera.repository.differences(end, &present.written.commit)?;
        let mut since: HashMap<PathBuf, Option<Blob>> =
            since.into_iter().map(|each| (each.path, each.new)).collect();
        let (mut edits, mut clashes) = (Edits::default(), Vec::new());
        let mut differences = self.differences;
        // What has been written since to a file that the turn only moved goes back with it.
        for (from, to) in moves(&differences) {
            let (was_refilled, now) = (since.contains_key(&from), since.get(&to).cloned().flatten());
            if let Some(now) = now.filter(|now| !was_refilled && now.mode != LINK) {
                let write =
                    Edit::Write { content: Content::Kept(now), permissions: present.attributes.mode_of(&to) };
                differences.retain(|each| each.path != from && each.path != to);
                edits.0.extend([(from, write), (to, Edit::Remove)]);
            }
        }
        for Difference { path, old, new } in differences {
            let now = since.remove(&path).unwrap_or_else(|| new.clone());
            let edit = match (old, new, now) {
                (old, _, now) if old == now => continue,
                (Some(old), Some(new), Some(now))
                    if [&old, &new, &now].iter().all(|blob| blob.mode != LINK) =>
                {
                    let [first, then, last] =
                        [&self.before, &self.after, &present.attributes].map(|it| it.mode_of(&path));
                    let permissions = if last == then { first } else { last };
                    let content = match () {
                        () if old.id == new.id || old.id == now.id => Some(Content::Kept(now.clone())),
                        () if new.id == now.id => Some(Content::Kept(old)),
                        () => camera.repository.merge(&now, &new, &old)?.map(Content::Merged),
                    };
                    let is_as_it_is = match &content {
                        Some(Content::Kept(blob)) => blob.id == now.id,
                        Some(Content::Merged(bytes)) => {
                            *bytes == camera.repository.reader()?.read(&now.id)?
                        }
                        None => false,
                    };
                    if is_as_it_is && permissions == last {
                        continue;
                    }
                    content.map(|content| Edit::Write { content, permissions })
                }
                (old, new, now) => (new == now).then(|| Edit::to(old, &path, &self.before)),
            };
            match edit {
                Some(edit) => drop(edits.0.insert(path, edit)),
                None => clashes.push(path),
            }
        }
        clashes.extend(edits.obstacles(&camera.root));
        Ok((edits, clashes))
    }
}

/// Each file that has gone, with the only new one of the same content. Empty files are too alike.
fn moves(differences: &[Difference]) -> Vec<(PathBuf, PathBuf)> {
    let mut by_content = HashMap::<&str, (Vec<&PathBuf>, Vec<&PathBuf>)>::new();
    for Difference { path, old, new } in differences {
        match (old, new) {
            (Some(old), None) => by_content.entry(&old.id).or_default().0.push(path),
            (None, Some(new)) => by_content.entry(&new.id).or_default().1.push(path),
            _ => {}
        }
    }
    by_content.remove(EMPTY);
    let pairs = by_content.into_values().filter(|(gone, new)| gone.len() == 1 && new.len() == 1);
    pairs.map(|(gone, new)| (gone[0].clone(), new[0].clone())).collect()
}

pub(super) fn refuse_running<'a>(mut turns: impl Iterator<Item = &'a TurnRecord>) -> Result<(), Error> {
    turns.find(|turn| turn.end.is_none()).map_or(Ok(()), |running| {
        let (number, agent) = (running.shown.number, &running.shown.agent);
        Err(Error::Conflict(format!("turn {number} is still running in {agent}. Wait, or interrupt it")))
    })
}

/// What came of taking work out of the files.
enum Reversal {
    Clash(Vec<String>),
    NothingLeft,
    Done { files: Vec<String>, checkpoint: u32 },
}

impl Workspace {
    /// With no number, the last turn of which something is left to take back.
    pub async fn undo_turn(
        &self,
        checkout: &Checkout,
        number: Option<u32>,
        by: &str,
    ) -> Result<Undone, Error> {
        condition::require_none_underway(checkout).await?;
        self.catch_up_with_turns(checkout.task.id).await;
        let turns = self.store.task_turns(checkout.task.id).await?;
        let find =
            |number| turns.iter().find(|turn| turn.shown.number == number).ok_or_else(|| no_turn(number));
        let chosen = number.map(find).transpose()?;
        refuse_running(turns.iter().filter(|turn| chosen.is_none_or(|it| it.shown.pane == turn.shown.pane)))?;
        let mut candidates: Vec<&TurnRecord> = match chosen {
            Some(turn) => vec![turn],
            None => {
                turns.iter().filter(|turn| turn.shown.files > 0 && turn.shown.undone_by.is_none()).collect()
            }
        };
        candidates.sort_by_key(|turn| turn.end.as_ref().map(|end| end.id));
        for turn in candidates.into_iter().rev() {
            if let Some(outcome) = self.take_back(checkout, turn, by).await? {
                return Ok(outcome);
            }
        }
        Err(Error::Conflict(match chosen.map(|turn| &turn.shown) {
            Some(turn) if turn.files == 0 => format!("turn {} changed no file", turn.number),
            Some(turn) => format!("all that turn {} changed has been undone already", turn.number),
            None => "there is no turn whose changes could be taken back".to_owned(),
        }))
    }

    /// `None` if nothing of it is left.
    async fn take_back(
        &self,
        checkout: &Checkout,
        turn: &TurnRecord,
        by: &str,
    ) -> Result<Option<Undone>, Error> {
        let Some(end) = turn.end.as_ref().map(|end| end.commit.clone()) else { return Ok(None) };
        let (session, task, number) = (self.session(checkout).await?, checkout.task.id, turn.shown.number);
        let (camera, commits) = (session.camera.clone(), (turn.start.commit.clone(), end.clone()));
        let began = UNIX_EPOCH + Duration::from_millis(clock::parse(&turn.shown.began_at).unwrap_or(0));
        let (work, moved_in) = blocking(move || {
            let mut work = Work::between(&camera.repository, &commits.0, &commits.1).map_err(unreadable)?;
            let moved_in = work.take_moved_in(&camera.root, began);
            Ok((work, moved_in))
        })
        .await?;
        let left = (!moved_in.is_empty()).then(|| {
            let names = named(moved_in.iter().map(|path| path.display()));
            format!("Left alone, since the turn moved it here from where no checkpoint looks: {names}.")
        });
        let occasion = Occasion { cause: Cause::Undo, by, turn: Some(number) };
        let (files, checkpoint) = match (self.reverse(&session, work, end, occasion).await?, &left) {
            (Reversal::Clash(files), _) => return Ok(Some(Undone::Conflict { turn: number, files })),
            (Reversal::NothingLeft, None) => return Ok(None),
            (Reversal::NothingLeft, Some(left)) => {
                return Err(Error::Conflict(format!("nothing of turn {number} can be taken back. {left}")));
            }
            (Reversal::Done { files, checkpoint }, _) => (files, checkpoint),
        };
        let marked =
            self.store.change_turn(task, number, move |turn| turn.shown.undone_by = Some(checkpoint));
        marked.await?;
        self.note(task, by, format!("Undid turn {number}, in {}", counted(files.len(), "file"))).await;
        // Its prompt is not quoted, since that could be taken for an order to do it again.
        let what = format!("{by} undid what an earlier turn changed in these files");
        self.tell_agents(task, Some(turn.shown.pane), &what, &files).await;
        let caveats = turn.shown.caveats().into_iter().chain(left).collect();
        Ok(Some(Undone::Undone { turn: number, files, checkpoint, caveats }))
    }

    /// Does an undone turn again, and keeps what has been done since. `undone` are the files that the undo changed.
    pub(super) async fn redo(
        &self,
        session: &Session,
        turn: &TurnRecord,
        undone: BTreeSet<PathBuf>,
        by: &str,
    ) -> Result<Restored, Error> {
        let Some(end) = turn.end.as_ref().map(|end| end.commit.clone()) else {
            return Ok(Restored::default());
        };
        let (camera, start) = (session.camera.clone(), turn.start.commit.clone());
        let work = blocking(move || Work::between(&camera.repository, &start, &end).map_err(unreadable));
        let (work, occasion) =
            (work.await?.undone_in(&undone), Occasion { cause: Cause::Restore, by, turn: None });
        match self.reverse(session, work, turn.start.commit.clone(), occasion).await? {
            Reversal::Clash(files) => Err(Error::Conflict(format!(
                "nothing was changed, since turn {} clashes with later changes to {}",
                turn.shown.number,
                named(files)
            ))),
            Reversal::NothingLeft => Ok(Restored::default()),
            Reversal::Done { files, checkpoint } => {
                Ok(Restored { files, checkpoint: Some(checkpoint), left_out: Vec::new() })
            }
        }
    }

    /// `end` holds the files as the work left them.
    async fn reverse(
        &self,
        session: &Session,
        work: Work,
        end: String,
        occasion: Occasion<'_>,
    ) -> Result<Reversal, Error> {
        let touched = work.differences.iter().map(|each| each.path.clone()).collect();
        let (present, stamps) = session.extend(session.sources().await?, Extra::Paths(touched)).await?;
        let camera = session.camera.clone();
        let reversed =
            blocking(move || Ok((work.reverse(&camera, &end, &present).map_err(unreadable)?, present)));
        let ((edits, clashes), present) = reversed.await?;
        if !clashes.is_empty() {
            return Ok(Reversal::Clash(
                clashes.iter().map(|path| path.to_string_lossy().into_owned()).collect(),
            ));
        }
        let files = edits.names();
        if files.is_empty() {
            return Ok(Reversal::NothingLeft);
        }
        let (checkpoint, edits) = self.keep_for(session, occasion, edits, &present, stamps).await?;
        let camera = session.camera.clone();
        let write = move || {
            edits.apply(&camera.repository, &camera.root).map_err(|it| half_done(&it, Some(checkpoint)))
        };
        blocking(write).await?;
        Ok(Reversal::Done { files, checkpoint })
    }
}
