//! Finds the conversation of an agent that has no hooks, by the prompt with which its turn began.

use std::path::Path;

use overpane_agents::conversation::is_plain_id;
use overpane_agents::request::squashed;
use overpane_base::clock;
use overpane_pane::conversations::{Clue, Held};
use overpane_shared::conversation::Role;
use overpane_shared::routes::queries::ConversationQuery;

use crate::readers::Shelf;
use crate::{Prices, past};

// In milliseconds.
/// A prompt is recorded at most this long before its turn is seen, or after.
pub const BEFORE: u64 = 8000;
const AFTER: u64 = 4000;

/// A screen may show only the start or the end of a long prompt. These many characters must be there.
const MATCHED: usize = 24;

/// Of the records that have just changed.
const MAX_TRIED: usize = 50;

/// Whether a prompt is the one that began the turn.
pub fn fits(clue: &Clue, at: u64, prompt: &str) -> bool {
    let letters: Vec<char> = squashed(prompt).chars().collect();
    let ends = [&letters[..letters.len().min(MATCHED)], &letters[letters.len().saturating_sub(MATCHED)..]];
    let is_shown = ends.iter().any(|end| !end.is_empty() && clue.shown.contains(&String::from_iter(*end)));
    is_shown && (clue.began.saturating_sub(BEFORE)..=clue.began + AFTER).contains(&at)
}

/// The one conversation in the agent's folder that has the prompt, and that no other agent is in.
pub fn follow(
    clue: &Clue,
    shelf: &Shelf,
    folder: Option<&Path>,
    is_taken: &dyn Fn(&str) -> bool,
    created: u64,
) -> Option<Held> {
    let changed = shelf.reader.list(&shelf.root, clue.began.saturating_sub(BEFORE)).ok()?;
    let headings =
        changed.iter().take(MAX_TRIED).filter_map(|(_, record)| shelf.reader.heading(&shelf.root, record));
    let mut fitting: Vec<_> = headings
        .filter(|heading| is_plain_id(&heading.id) && !is_taken(&heading.id))
        .filter(|heading| {
            folder
                .is_none_or(|folder| Path::new(&heading.folder).canonicalize().is_ok_and(|own| own == folder))
        })
        .filter(|heading| {
            fits(clue, heading.began, &heading.first_prompt) || has_later_prompt(clue, shelf, &heading.id)
        })
        .collect();
    fitting.dedup_by(|one, other| one.id == other.id);
    let only = fitting.pop().filter(|_| fitting.is_empty())?;
    // One that is older than the pane was resumed in it.
    let since =
        if only.began >= created { only.began } else { clue.began.saturating_sub(BEFORE).max(created) };
    Some(Held { kind: clue.kind.clone(), id: only.id, since })
}

fn has_later_prompt(clue: &Clue, shelf: &Shelf, id: &str) -> bool {
    let page =
        past::page(shelf, id, 1, &ConversationQuery::default(), &Prices::default()).unwrap_or_default();
    let mut prompts = page.entries.iter().filter(|entry| entry.role == Role::User);
    prompts.any(|prompt| clock::parse(&prompt.at).is_some_and(|at| fits(clue, at, &prompt.text)))
}
