//! How changes, losses and outcomes are put to a person.

use overpane_shared::prompt::{Delivery, Receipt};
use overpane_shared::review::{Blob, Branch, Change, Content, Diff, Form, Kind, PullRequest, counted};

use crate::model::files::size;

/// The letter in the list, and the word for it.
pub fn kind(kind: Kind) -> (&'static str, &'static str) {
    match kind {
        Kind::Added => ("A", "added"),
        Kind::Modified => ("M", "modified"),
        Kind::Deleted => ("D", "deleted"),
        Kind::Renamed => ("R", "renamed"),
        Kind::Conflicted => ("!", "conflicted"),
    }
}

/// The folder and the name.
pub fn parts(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

/// What discarding an uncommitted change does.
pub fn loss(change: &Change) -> String {
    let lines = |count: u32, noun| counted(count as usize, noun);
    let edits = match change.form {
        Form::Text if change.added + change.removed > 0 => {
            format!("{} and {} go", lines(change.added, "added line"), lines(change.removed, "removal"))
        }
        _ => "its changes go".to_owned(),
    };
    match (change.kind, &change.from) {
        (Kind::Added, _) if change.form == Form::Text => {
            format!("deleted, with its {}", lines(change.added, "line"))
        }
        (Kind::Added, _) => "deleted".to_owned(),
        (Kind::Deleted, _) => "comes back".to_owned(),
        (_, Some(from)) => format!("goes back to {from}, and {edits}"),
        _ => edits,
    }
}

pub fn sizes(diff: &Diff) -> String {
    diff.old.iter().chain(&diff.new).map(|blob| size(blob.bytes)).collect::<Vec<_>>().join(" → ")
}

/// What has changed beside the content.
pub fn aside(change: &Change, diff: Option<&Diff>) -> Option<String> {
    let mode = |blob: &Option<Blob>| match blob.as_ref()?.mode.as_str() {
        "100755" => Some("executable"),
        "120000" => Some("a link"),
        "160000" => Some("a submodule"),
        _ => Some("a plain file"),
    };
    let mode = match diff.map(|diff| (mode(&diff.old), mode(&diff.new))) {
        Some((Some(old), Some(new))) if old != new => Some(format!("Was {old}, is now {new}.")),
        Some((_, Some("a link"))) => Some("A link. Its target is shown, and not followed.".to_owned()),
        _ => None,
    };
    let from = change.from.as_ref().map(|from| format!("Renamed from {from}."));
    let conflict =
        (change.kind == Kind::Conflicted).then(|| "It has a conflict. Resolve it, then stage it.".to_owned());
    [conflict, from, mode, diff.and_then(encoding)]
        .into_iter()
        .flatten()
        .reduce(|all, next| format!("{all} {next}"))
}

/// An encoding that hides a change, or a change of encoding.
fn encoding(diff: &Diff) -> Option<String> {
    let [old, new] =
        [&diff.old, &diff.new].map(|blob| blob.as_ref().map(|it| it.encoding.as_deref().unwrap_or("UTF-8")));
    let is_text = matches!(diff.content, Content::Lines(_));
    let named = diff.old.iter().chain(&diff.new).filter_map(|blob| blob.encoding.as_deref());
    let effect = named.rev().find_map(|name| match name {
        "UTF-16" | "UTF-32" if !is_text => Some(format!("Git compares no lines in {name}.")),
        "not UTF-8" if is_text => Some("Bytes that are not UTF-8 are written as \\xE9.".to_owned()),
        _ => None,
    });
    let change =
        old.zip(new).filter(|(old, new)| old != new).map(|(old, new)| format!("Was {old}, is now {new}."));
    change.into_iter().chain(effect).reduce(|change, effect| format!("{change} {effect}"))
}

/// An error if the agent may not have it.
pub fn delivery(what: &str, agent: &str, receipt: &Receipt) -> Result<String, String> {
    match receipt.outcome {
        Delivery::Queued => Ok(format!("Queued {what} for {agent}, who is busy.")),
        Delivery::Refused | Delivery::Unconfirmed | Delivery::Ended => {
            Err(format!("{agent} was not seen to take {what}. Look at its terminal before sending again"))
        }
        _ => Ok(format!("Sent {what} to {agent}.")),
    }
}

/// A first wording, from the commits.
pub fn pull_request(task: &str, branch: &Branch) -> PullRequest {
    let listed = || branch.commits.iter().rev().map(|commit| format!("- {}\n", commit.subject)).collect();
    let (title, body) =
        if let [only] = &branch.commits[..] { (&*only.subject, String::new()) } else { (task, listed()) };
    PullRequest { title: title.to_owned(), body, draft: false }
}

pub fn no_checkpoint(why: &str) -> String {
    failure("The last turn has no checkpoint, so it cannot be shown or undone", why)
}

/// The start of what went wrong when a task was made.
pub fn warning(task: &str, warning: &str) -> String {
    const LONGEST: usize = 160;
    let warning = crate::model::styled::plain(warning);
    let start: String = warning.trim().chars().take(LONGEST).collect();
    let rest = if start == warning.trim() { "" } else { "… The rest is under Task." };
    format!("{task} has started, but {start}{rest}")
}

/// The server's errors begin in lower case, often with a name that must stay as it is.
pub fn failure(what: &str, error: &str) -> String {
    format!("{what}: {}{}", error, if error.ends_with(['.', '!', '?']) { "" } else { "." })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_discard_names_what_goes() {
        let change = |kind, added, removed| Change { kind, added, removed, ..Change::default() };
        assert_eq!(loss(&change(Kind::Added, 12, 0)), "deleted, with its 12 lines");
        assert_eq!(loss(&change(Kind::Modified, 1, 2)), "1 added line and 2 removals go");
        let renamed =
            Change { from: Some("a".to_owned()), form: Form::Binary, ..change(Kind::Renamed, 0, 0) };
        assert_eq!(loss(&renamed), "goes back to a, and its changes go");
    }
}
