//! Keeps the branches, tags and stashes that were made inside under refs of overpane's own, and brings them back.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use overpane_base::clock;
use overpane_shared::checkpoints::DAYS_KEPT;

use super::exchange::update_refs;
use super::side::{DETACHED, Seen, file_in, is_id};
use super::{Repository, State};

/// Of what is made inside, and apart from that of the tips that were rewound.
const MOST_REFS: usize = 1000;

/// Below the prefix. Each tip is kept for [`DAYS_KEPT`], under the time at which it lost its branch.
const REWOUND: &str = "rewound/";
const STASHES: &str = "stashes/";
const LOOSE_HEAD: &str = "detached";

/// Its reflog holds what was deleted inside, for as long as git keeps that.
const DROPPED: &str = "dropped";

impl Repository {
    /// Gives the refs that there are now.
    pub(super) fn mirror(&self, outside: &Seen, inside: &Seen, state: &State) -> Result<Vec<String>> {
        let (mut made, prefix) = (self.made_inside(outside, inside, state), self.prefix());
        ensure!(made.len() <= MOST_REFS, "it has more than {MOST_REFS} new branches, tags and stashes");
        let is_young = |name: &str| {
            let at = name.strip_prefix(REWOUND).and_then(|at| at.parse::<u64>().ok());
            name == DROPPED || at.is_some_and(|at| at + DAYS_KEPT * 86_400_000 > clock::millis())
        };
        made.extend(
            self.below(outside, "")
                .filter(|(name, _)| is_young(name))
                .map(|(name, id)| (name.to_owned(), id.to_owned())),
        );
        let made: BTreeMap<String, String> =
            made.into_iter().map(|(name, id)| (prefix.clone() + &name, id)).collect();
        let mut changes: BTreeMap<String, Option<String>> = BTreeMap::new();
        changes.extend(
            made.iter()
                .filter(|(name, id)| outside.refs.get(*name) != Some(id))
                .map(|(name, id)| (name.clone(), Some(id.clone()))),
        );
        self.receive(outside, changes.values().flatten().map(String::as_str))?;
        for (name, id) in
            outside.refs.iter().filter(|(name, id)| name.starts_with(&prefix) && made.get(*name) != Some(id))
        {
            changes.entry(name.clone()).or_default();
            let lives_on = made.values().any(|other| other == id)
                || made.get(name).is_some_and(|new| self.is_ancestor(id, new).unwrap_or(false));
            if !lives_on && !name.starts_with(&(prefix.clone() + REWOUND)) {
                self.outside(&["update-ref", "--create-reflog", "-m", name, &(prefix.clone() + DROPPED), id])
                    .run()?;
            }
        }
        ensure!(
            update_refs(|| self.outside(&[]), &changes),
            "its branches and stashes cannot all be kept under {prefix}"
        );
        Ok(self.kept_refs(&made))
    }

    pub(super) fn kept_refs(&self, refs: &BTreeMap<String, String>) -> Vec<String> {
        let prefix = self.prefix();
        let is_listed = |name: &&String| {
            name.strip_prefix(&prefix).is_some_and(|it| it != DROPPED && !it.starts_with(REWOUND))
        };
        refs.keys().filter(is_listed).take(100).cloned().collect()
    }

    /// For a commit that is about to lose its branch. Gives the ref.
    pub(super) fn keep(&self, outside: &Seen, commit: &str) -> Result<String> {
        let rewound: Vec<(&str, &str)> = self.below(outside, REWOUND).collect();
        let known = rewound.iter().find(|(_, id)| *id == commit).map(|(at, _)| (*at).to_owned());
        ensure!(
            known.is_some() || rewound.len() < MOST_REFS,
            "its branch was rewound {MOST_REFS} times in {DAYS_KEPT} days"
        );
        let name =
            format!("{}{REWOUND}{}", self.prefix(), known.unwrap_or_else(|| clock::millis().to_string()));
        self.outside(&["update-ref", &name, commit]).run().map(|()| name)
    }

    /// The branches and tags of earlier sandboxes. One whose name is taken outside has to give way.
    pub(super) fn restored_refs(&self, outside: &Seen) -> Result<BTreeMap<String, String>> {
        let mut refs = BTreeMap::new();
        for (name, id) in self.below(outside, "").filter(|(name, _)| {
            name.starts_with("heads/") || name.starts_with("tags/") || *name == LOOSE_HEAD
        }) {
            let own = format!("refs/{name}");
            let is_above = |one: &str, other: &str| {
                other.strip_prefix(one).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
            };
            if name == LOOSE_HEAD
                || outside.refs.keys().any(|other| is_above(&own, other) || is_above(other, &own))
            {
                self.keep(outside, id)?;
            } else {
                refs.insert(own, id.to_owned());
            }
        }
        Ok(refs)
    }

    pub(super) fn restore_stashes(&self, outside: &Seen) -> Result<()> {
        let mut stashes: Vec<(&str, &str)> = self.below(outside, STASHES).collect();
        stashes.sort_by_key(|(number, _)| number.parse::<u32>().ok());
        for (_, id) in stashes {
            let subject = self
                .outside(&["log", "-1", "--no-show-signature", "--format=%<(200,trunc)%s", id, "--"])
                .text()?;
            self.inside(&[
                "update-ref",
                "--create-reflog",
                "-m",
                &format!("{} ", subject.trim()),
                "refs/stash",
                id,
            ])
            .run()?;
        }
        Ok(())
    }

    /// By their names below the prefix. Stashes are numbered from the oldest.
    fn made_inside(&self, outside: &Seen, inside: &Seen, state: &State) -> BTreeMap<String, String> {
        let is_made = |(name, id): &(&String, &String)| {
            [&outside.refs, &state.refs].iter().all(|it| it.get(*name) != Some(id))
        };
        let below = |(name, id): (&String, &String)| match name.strip_prefix("refs/") {
            Some(name) => (name.starts_with("heads/") || name.starts_with("tags/"))
                .then(|| (name.to_owned(), id.clone())),
            None => (name == DETACHED).then(|| (LOOSE_HEAD.to_owned(), id.clone())),
        };
        let mut made: BTreeMap<String, String> =
            inside.refs.iter().filter(is_made).filter_map(below).collect();
        let log = file_in(&self.private, "logs/refs/stash")
            .filter(|_| inside.refs.contains_key("refs/stash"))
            .unwrap_or_default();
        let stashes = log.lines().filter_map(|line| line.split(' ').nth(1)).filter(|id| is_id(id));
        made.extend(
            stashes.zip(1..).map(|(id, number): (&str, u32)| (format!("{STASHES}{number}"), id.to_owned())),
        );
        made
    }

    /// The rest of the name, and the id, of each ref below the prefix and this folder.
    fn below<'a>(
        &self,
        outside: &'a Seen,
        folder: &str,
    ) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        let start = self.prefix() + folder;
        outside.refs.iter().filter_map(move |(name, id)| Some((name.strip_prefix(&start)?, id.as_str())))
    }
}
