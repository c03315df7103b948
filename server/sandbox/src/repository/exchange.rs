//! One exchange: the checked-out branch and its index go to whichever side has not moved, and other refs go in.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::time::Duration;

use anyhow::{Result, bail};
use overpane_base::files;

use super::build::is_shared;
use super::side::{DETACHED, Git, Seen, file_in, put_in};
use super::{Last, Outcome, Repository, STATE, State};

/// What git leaves in its folder while a merge is under way.
const MERGE_FILES: [&str; 3] = ["MERGE_MSG", "MERGE_MODE", "MERGE_HEAD"];

/// For an `rm -r` or an edit to be over, and for another change to the real repository.
const PAUSE: Duration = Duration::from_millis(250);
const TRIES: usize = 4;

/// After one ref has failed the others, they are tried alone.
const MOST_TRIED_ALONE: usize = 50;

/// What becomes of the checked-out branch.
enum Move {
    None,
    In,
    Out(String),
    /// With the reason.
    Held(String),
}

struct Round<'a> {
    repository: &'a Repository,
    outside: Seen,
    inside: Seen,
    state: State,
    /// The repository's turn, once it has been needed.
    turn: OnceCell<Option<File>>,
}

impl Repository {
    pub(super) fn exchange_now(&self, is_queued: bool) -> Result<Last> {
        let (before, outside) = (self.read::<State>(STATE), self.see_outside()?);
        let again = || {
            std::thread::sleep(PAUSE);
            self.see_inside()
        };
        let Some(inside) = self.see_inside()?.map_or_else(again, |seen| Ok(Some(seen)))? else {
            // All that had come out of it is in the new one.
            self.build()?;
            return Ok(Last {
                outcome: Outcome { kept: self.kept_refs(&outside.refs), problem: None },
                is_spent: true,
                stamp: None,
            });
        };
        let turn = if is_queued { OnceCell::from(None) } else { OnceCell::new() };
        let mut round = Round { repository: self, outside, inside, state: before.clone(), turn };
        let last = round.run();
        if round.state != before {
            self.save(&round.state)?;
        }
        last
    }

    pub(super) fn import_merge(&self, outside: &Seen, state: &mut State) -> Result<()> {
        for name in MERGE_FILES {
            put_in(
                &self.private,
                name,
                file_in(&self.setup.own, name).filter(|_| outside.merging.is_some()).as_deref(),
            )?;
        }
        state.merging.clone_from(&outside.merging);
        Ok(())
    }
}

impl Round<'_> {
    fn run(&mut self) -> Result<Last> {
        let (repository, own) = (self.repository, self.outside.head.clone());
        let has_moved_on = own != self.state.head || self.outside.refs.get(&own) != self.state.refs.get(&own);
        let is_new =
            |(name, id): &(&String, &String)| is_shared(name) && self.state.refs.get(*name) != Some(id);
        if !self.state.is_sparse {
            self.state.is_sparse =
                repository.tracks_protected(self.outside.refs.iter().filter(is_new).map(|it| it.1))?;
        }
        repository.write_settings(&self.state)?;
        let held = self.exchange_branch();
        // Whatever has become of that, nothing that was made inside is to be lost.
        let kept = repository.mirror(&self.outside, &self.inside, &self.state)?;
        self.import_refs()?;
        let held = held?;
        let is_plain = held.is_none() && self.inside.head == own && !self.inside.is_busy;
        let problem = held.or(self.state.note.clone()).or_else(|| self.other_branch(&kept));
        let is_spent = is_plain || has_moved_on && !self.inside.is_busy;
        Ok(Last { stamp: None, outcome: Outcome { kept, problem }, is_spent })
    }

    /// Says so if commits are made on a branch that does not come out.
    fn other_branch(&self, kept: &[String]) -> Option<String> {
        let (own, name) = (&self.outside.head, self.inside.head.strip_prefix("refs/heads/")?);
        let kept = kept.iter().find(|kept| **kept == format!("{}heads/{name}", self.repository.prefix()))?;
        let is_ahead =
            self.inside.head != *own && self.inside.refs.get(&self.inside.head) != self.inside.refs.get(own);
        let own = own.trim_start_matches("refs/heads/");
        is_ahead.then(|| {
            format!("The sandbox is on {name}, and only {own} comes out. Its commits are kept as {kept}")
        })
    }

    /// Gives why it is held back. Each side gets the index before the branch, so a commit in between loses nothing.
    fn exchange_branch(&mut self) -> Result<Option<String>> {
        let (repository, own) = (self.repository, self.outside.head.clone());
        let old = self.outside.refs.get(&own).cloned();
        let is_switched = own != self.state.head;
        match if is_switched { Move::In } else { self.decide()? } {
            Move::Held(why) => return Ok(Some(why)),
            // A rebase would fail at its end.
            Move::In if self.inside.is_busy && !is_switched => return Ok(None),
            Move::In => {
                let made_inside =
                    self.inside.refs.get(&own).filter(|id| self.state.refs.get(&own) != Some(id));
                if let Some((made, old)) = made_inside.zip(old.as_ref()).filter(|(made, old)| made != old) {
                    self.give_way(&own, &made.clone(), old)?;
                }
                if is_switched || self.inside.head == own {
                    repository.import_index(&mut self.state)?;
                    repository.import_merge(&self.outside, &mut self.state)?;
                }
                if let Some(id) = &old {
                    let seen = self.inside.refs.get(&own).filter(|_| own != DETACHED);
                    repository
                        .inside(&["update-ref", "--no-deref", "-m", "outside", &own, id])
                        .args(seen)
                        .run()?;
                    self.inside.refs.insert(own.clone(), id.clone());
                }
                if is_switched && own != DETACHED {
                    repository.inside(&["symbolic-ref", "HEAD", &own]).run()?;
                }
                if is_switched {
                    (self.inside.head, self.state.head) = (own.clone(), own.clone());
                }
            }
            Move::Out(new) => {
                if let Some(why) = self.export_index(Some(&new))? {
                    return Ok(Some(why));
                }
                if let Some(old) =
                    old.as_ref().filter(|old| !repository.is_ancestor(old, &new).unwrap_or(false))
                {
                    repository.keep(&self.outside, old)?;
                }
                let update = [
                    "update-ref",
                    "--no-deref",
                    "-m",
                    "sandbox",
                    &own,
                    &new,
                    old.as_deref().unwrap_or_default(),
                ];
                self.change(&update)?.run()?;
                self.outside.refs.insert(own.clone(), new);
                self.state.note = None;
            }
            Move::None if self.inside.head != own => {}
            Move::None if repository.has_index_changed_outside(&mut self.state)? => {
                repository.import_index(&mut self.state)?
            }
            Move::None if self.outside.is_busy || !repository.has_index_changed_inside(&self.state) => {}
            Move::None => {
                if let Some(why) = self.export_index(None)? {
                    return Ok(Some(why));
                }
            }
        }
        self.state.refs.extend(self.outside.refs.get(&own).map(|id| (own.clone(), id.clone())));
        if self.inside.head == own {
            self.exchange_merge()?;
        }
        Ok(None)
    }

    fn decide(&self) -> Result<Move> {
        let (repository, own) = (self.repository, &self.outside.head);
        let [outside, inside, agreed] =
            [&self.outside.refs, &self.inside.refs, &self.state.refs].map(|it| it.get(own));
        let name = own.trim_start_matches("refs/heads/");
        let new = match inside {
            _ if inside == outside => return Ok(Move::None),
            // With no branch there is only HEAD to go by, which is elsewhere for now.
            _ if own == DETACHED && (inside.is_none() || self.inside.is_busy) => return Ok(Move::None),
            Some(new) if inside != agreed => new,
            _ => return Ok(Move::In),
        };
        repository.receive(&self.outside, [new.as_str()])?;
        let is_forward = outside.map_or(Ok(true), |old| repository.is_ancestor(old, new))?;
        let kept = format!("{}heads/{name}", repository.prefix());
        Ok(match () {
            () if outside != agreed && !is_forward => Move::In,
            () if self.outside.is_busy => {
                Move::Held(format!("{name} waits for a rebase or a pick outside the sandbox to end"))
            }
            () if !is_forward && repository.setup.is_projects_own => Move::Held(format!(
                "{name} was rewritten in the sandbox, and only new commits come out into a project's own folder. Outside, \
                 `git reset --soft {kept}` takes it"
            )),
            () => match repository.unvouched_in_commit(&self.outside, new)? {
                Some(path) => {
                    Move::Held(refusal(&format!("{name} does not come out, since a commit"), &path))
                }
                None => Move::Out(new.clone()),
            },
        })
    }

    /// For commits that were made inside while the branch moved outside. Their files are on disk all the same.
    fn give_way(&mut self, name: &str, made: &str, theirs: &str) -> Result<()> {
        self.repository.receive(&self.outside, [made])?;
        if !self.repository.is_ancestor(made, theirs)? {
            let (kept, name) =
                (self.repository.keep(&self.outside, made)?, name.trim_start_matches("refs/heads/"));
            self.state.note = Some(format!(
                "{name} has moved outside the sandbox too, and follows that. What was committed to it inside is kept as {kept}"
            ));
        }
        Ok(())
    }

    /// Gives why it is held back. `tip` is where the branch is about to go.
    fn export_index(&mut self, tip: Option<&str>) -> Result<Option<String>> {
        let repository = self.repository;
        let follows_tip =
            tip.filter(|_| self.inside.head != self.outside.head || !repository.has_index_inside());
        let Some(change) = repository.index_change(&self.outside, follows_tip, &mut self.state)? else {
            return Ok(None);
        };
        let merged: Vec<&str> = self.inside.merging.iter().flat_map(|ids| ids.lines()).collect();
        repository.receive(&self.outside, merged.iter().copied())?;
        let from: Vec<&str> = merged.into_iter().chain(tip).collect();
        if let Some(path) = repository.unvouched_in_index(&self.outside, &change, &from)? {
            return Ok(Some(refusal("What is staged does not come out, since it", &path)));
        }
        self.take_turn()?;
        repository.apply_index_change(change, &mut self.state).map(|()| None)
    }

    fn exchange_merge(&mut self) -> Result<()> {
        let (repository, own) = (self.repository, &self.repository.setup.own);
        if self.inside.merging == self.outside.merging {
            self.state.merging.clone_from(&self.outside.merging);
        } else if self.outside.merging != self.state.merging {
            repository.import_merge(&self.outside, &mut self.state)?;
        } else if self.inside.merging != self.state.merging {
            let ids = self.inside.merging.clone();
            repository.receive(&self.outside, ids.iter().flat_map(|ids| ids.lines()))?;
            self.take_turn()?;
            let message = ids.as_ref().map(|_| file_in(&repository.private, "MERGE_MSG").unwrap_or_default());
            let texts = [message.as_deref(), None, ids.as_deref()];
            MERGE_FILES.iter().zip(texts).try_for_each(|(name, text)| put_in(own, name, text))?;
            self.state.merging = ids;
        }
        Ok(())
    }

    /// All but the branch that is checked out on either side.
    fn import_refs(&mut self) -> Result<()> {
        let names: BTreeSet<String> =
            self.outside.refs.keys().chain(self.state.refs.keys()).cloned().collect();
        let mut changes = BTreeMap::new();
        let own = self.outside.head.clone();
        for name in names.into_iter().filter(|name| is_shared(name) && *name != own) {
            let [outside, inside, agreed] =
                [&self.outside.refs, &self.inside.refs, &self.state.refs].map(|it| it.get(&name).cloned());
            if outside == agreed || name == self.inside.head && inside != outside {
                continue;
            }
            match (&outside, &inside) {
                (Some(theirs), Some(made))
                    if inside != agreed && made != theirs && !name.starts_with("refs/remotes/") =>
                {
                    self.give_way(&name, made, theirs)?;
                }
                _ => {}
            }
            if outside != inside && (outside.is_some() || inside == agreed) {
                changes.insert(name.clone(), outside.clone());
            }
            match outside {
                Some(id) => self.state.refs.insert(name, id),
                None => self.state.refs.remove(&name),
            };
        }
        update_refs(|| self.repository.inside(&[]), &changes);
        Ok(())
    }

    fn change(&self, arguments: &[&str]) -> Result<Git> {
        self.take_turn().map(|()| self.repository.outside(arguments))
    }

    fn take_turn(&self) -> Result<()> {
        for _ in 0..TRIES {
            if self.turn.get().is_some() {
                return Ok(());
            }
            let file = files::open(&self.repository.setup.queue)?;
            if file.try_lock().is_ok() {
                drop(self.turn.set(Some(file)))
            } else {
                std::thread::sleep(PAUSE / 4)
            }
        }
        if self.turn.get().is_none() {
            bail!("they wait for another change to the repository");
        }
        Ok(())
    }
}

/// Sets each, or with no id deletes it. One that cannot be, as when another has its name as a folder, stops no other.
/// Says whether all were.
pub fn update_refs(git: impl Fn() -> Git, changes: &BTreeMap<String, Option<String>>) -> bool {
    let order = |(name, id): (&String, &Option<String>)| match id {
        Some(id) => format!("update {name} {id}\n"),
        None => format!("delete {name}\n"),
    };
    let run = |orders: &[String]| {
        git().args(["update-ref", "--no-deref", "--stdin"]).input(orders.concat()).run().is_ok()
    };
    let (deletions, updates): (Vec<String>, Vec<String>) =
        changes.iter().map(order).partition(|it| it.starts_with('d'));
    let failed = [deletions, updates].into_iter().filter(|orders| !orders.is_empty() && !run(orders));
    failed.map(|orders| orders.chunks(1).take(MOST_TRIED_ALONE).for_each(|one| _ = run(one))).count() == 0
}

fn refusal(start: &str, path: &str) -> String {
    format!("{start} changes {path:?}, which a sandbox may not. Take that change out")
}
