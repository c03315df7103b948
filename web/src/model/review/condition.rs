//! What a checkout's condition allows, and what is said about it.

use overpane_shared::review::{Change, Changes, Condition, Kind, MARKERS_LEFT, Staged, counted};

/// The short name of a condition, for the sidebar and the task's bar.
pub fn tag(condition: Condition) -> Option<&'static str> {
    match condition {
        Condition::Clean | Condition::Detached => None,
        Condition::Merging => Some("merging"),
        Condition::Rebasing => Some("rebasing"),
        Condition::Picking => Some("cherry-picking"),
        Condition::Reverting => Some("reverting"),
        Condition::Applying => Some("applying patches"),
        Condition::Bisecting => Some("bisecting"),
    }
}

/// What is so, and what to do about it.
pub fn explained(condition: Condition, conflicted: u32) -> Option<(String, String)> {
    if condition == Condition::Detached {
        let advice = "To keep its commits on one, run git switch -c NAME in a terminal.";
        return Some(("This checkout is on no branch.".to_owned(), advice.to_owned()));
    }
    let advice = match conflicted {
        _ if condition == Condition::Bisecting => "Finish it in a terminal, or abort it.".to_owned(),
        0 => "No conflict is left. Continue it, or abort it.".to_owned(),
        1 => "1 file has a conflict. Resolve it and stage it, then continue.".to_owned(),
        count => format!("{count} files have conflicts. Resolve and stage each, then continue."),
    };
    Some((format!("A {} is under way.", condition.underway()?), advice))
}

pub fn can_continue(condition: Condition) -> bool {
    condition.underway().is_some() && condition != Condition::Bisecting
}

/// A commit concludes a merge, even one that leaves every file as it was.
pub fn can_commit(changes: &Changes) -> bool {
    changes.condition == Condition::Merging
        || changes.condition.underway().is_none() && changes.uncommitted > 0
}

/// While something is under way, a tracked file holds its result.
pub fn can_discard(condition: Condition, change: &Change) -> bool {
    let is_untracked = change.kind == Kind::Added && change.staged == Some(Staged::No);
    change.staged.is_some() && (is_untracked || condition.underway().is_none())
}

/// Whether there is no choice between what is staged and every change.
pub fn must_commit_all(changes: &Changes) -> bool {
    changes.staged == 0 && changes.condition != Condition::Merging
}

/// The staged files that have changed on disk since.
pub fn partly_staged(changes: &Changes) -> Vec<String> {
    let partly = changes.files.iter().filter(|file| file.staged == Some(Staged::Partly));
    partly.map(|file| file.path.clone()).collect()
}

pub fn is_all_staged(changes: &Changes) -> bool {
    changes.staged == changes.uncommitted && partly_staged(changes).is_empty()
}

pub fn commit_heading(changes: &Changes, all: bool) -> String {
    let (count, noun) = if all { (changes.uncommitted, "file") } else { (changes.staged, "staged file") };
    match (changes.condition, counted(count as usize, noun)) {
        (Condition::Merging, _) if count == 0 => "Conclude the merge".to_owned(),
        (Condition::Merging, files) => format!("Conclude the merge, with {files}"),
        (_, files) => format!("Commit {files}"),
    }
}

/// The files that a refusal over conflict markers names, without the advice that follows them.
pub fn marked_files(error: &str) -> Option<&str> {
    let rest = error.strip_prefix(MARKERS_LEFT)?.trim();
    Some(rest.rsplit_once(". ").map_or(rest, |(files, _)| files))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_merge_that_changes_no_file_can_be_committed_and_a_rebase_cannot() {
        let changes = |condition, uncommitted| Changes { condition, uncommitted, ..Changes::default() };
        let merging = changes(Condition::Merging, 0);
        assert!(can_commit(&merging) && !must_commit_all(&merging));
        assert_eq!(commit_heading(&merging, false), "Conclude the merge");
        assert!(!can_commit(&changes(Condition::Rebasing, 1)) && !can_commit(&changes(Condition::Clean, 0)));
    }

    #[test]
    fn only_an_untracked_file_can_be_discarded_during_a_merge() {
        let added = |staged| Change { kind: Kind::Added, staged, ..Change::default() };
        let files = [Some(Staged::No), Some(Staged::Wholly), None].map(added);
        let allowed = |condition| files.each_ref().map(|file| can_discard(condition, file));
        assert_eq!(allowed(Condition::Merging), [true, false, false]);
        assert_eq!(allowed(Condition::Detached), [true, true, false]);
    }

    #[test]
    fn a_bisection_is_not_offered_to_be_continued() {
        assert!(!can_continue(Condition::Bisecting) && can_continue(Condition::Picking));
        assert_eq!(explained(Condition::Bisecting, 0).unwrap().1, "Finish it in a terminal, or abort it.");
        assert_eq!(explained(Condition::Clean, 0), None);
    }

    #[test]
    fn only_a_refusal_over_markers_names_marked_files() {
        assert_eq!(marked_files(&format!("{MARKERS_LEFT} a.rs, b. c. Remove them")), Some("a.rs, b. c"));
        assert_eq!(marked_files(&format!("the hook said: {MARKERS_LEFT} a.rs")), None);
    }
}
