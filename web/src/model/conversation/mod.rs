//! The part of a conversation that the page holds, and the rows in which it is shown.

pub mod spending;
pub mod turns;

use std::collections::BTreeMap;
use std::rc::Rc;

use overpane_shared::conversation::{Entry, Page, Role, ToolStatus, TurnSummary};
use overpane_shared::review::counted;
use overpane_shared::routes::queries::ConversationQuery;

/// While the person is at the end, earlier entries than these many are let go.
const KEPT: usize = 400;

// The four agents' tools that only look.
const READS: [&str; 4] = ["Read", "read", "read_file", "read_many_files"];
const SEARCHES: [&str; 8] =
    ["Glob", "Grep", "glob", "grep", "grep_search", "list", "list_directory", "search_file_content"];

/// Which entries are asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// The end, in place of all that is held.
    Latest,
    /// The same around one entry.
    Around(u64),
    Changes,
    Earlier,
    Later,
}

#[derive(Debug, Default)]
pub struct Transcript {
    entries: BTreeMap<u64, Rc<Entry>>,
    turns: BTreeMap<u32, TurnSummary>,
    /// The last page, without its entries and turns. Its `earlier` and `later` are those of all that is held.
    standing: Page,
}

#[derive(Debug, PartialEq)]
pub enum Row<'a> {
    Entry(&'a Rc<Entry>),
    /// Several calls in a row that only looked.
    Looks(Vec<&'a Rc<Entry>>),
    EndOfTurn(&'a TurnSummary),
}

impl Transcript {
    pub fn standing(&self) -> &Page {
        &self.standing
    }

    pub fn last(&self) -> Option<&Entry> {
        self.entries.values().next_back().map(Rc::as_ref)
    }

    pub fn query(&self, part: Part) -> ConversationQuery {
        let (Page { earlier, later, revision, .. }, all) = (&self.standing, ConversationQuery::default());
        match part {
            Part::Latest => all,
            Part::Around(entry) => ConversationQuery { around: Some(entry), ..all },
            Part::Changes => ConversationQuery { after: *revision, ..all },
            Part::Earlier => ConversationQuery { before: *earlier, ..all },
            Part::Later => ConversationQuery { around: *later, limit: Some(100), ..all },
        }
    }

    /// Takes the answer to [`Self::query`].
    pub fn take(&mut self, part: Part, mut page: Page) {
        let (mut entries, turns) = (std::mem::take(&mut page.entries), std::mem::take(&mut page.turns));
        let Page { earlier, later, revision, .. } = self.standing;
        match part {
            Part::Earlier => self.standing.earlier = page.earlier,
            Part::Later => self.standing.later = page.later,
            // What is not held is read when the person gets there.
            Part::Changes
                if revision.and(page.revision).is_some() && (!page.is_new_start || later.is_some()) =>
            {
                entries.retain(|entry| {
                    earlier.is_none_or(|id| entry.id >= id) && later.is_none_or(|id| entry.id < id)
                });
                self.standing = Page { earlier, later, ..page };
            }
            _ => *self = Self { standing: page, ..Self::default() },
        }
        self.turns.extend(turns.into_iter().map(|turn| (turn.turn, turn)));
        self.entries.extend(entries.into_iter().map(|entry| (entry.id, Rc::new(entry))));
        self.entries.retain(|_, entry| !entry.is_rewound);
    }

    /// For a page that is left open all night.
    pub fn let_go_of_the_oldest(&mut self) {
        if let Some(&first) = self.entries.keys().nth_back(KEPT).filter(|_| self.entries.len() > 2 * KEPT) {
            self.entries = self.entries.split_off(&first);
            self.standing.earlier = Some(first);
        }
    }

    /// `is_running` says that the last turn has not ended.
    pub fn rows(&self, is_running: bool) -> Vec<Row<'_>> {
        let (all, mut rows): (Vec<&Rc<Entry>>, _) = (self.entries.values().collect(), Vec::new());
        let mut turns = all.chunk_by(|one, next| one.turn == next.turn).peekable();
        while let Some(turn) = turns.next() {
            rows.extend(turn.chunk_by(|one, next| only_looks(one) && only_looks(next)).map(
                |run| match run {
                    [one] => Row::Entry(one),
                    _ => Row::Looks(run.to_vec()),
                },
            ));
            let has_ended = turns.peek().is_some() || !is_running && self.standing.later.is_none();
            rows.extend(self.turns.get(&turn[0].turn).filter(|_| has_ended).map(Row::EndOfTurn));
        }
        rows
    }

    /// Each turn that is known, with its prompt if that is held.
    pub fn turns(&self) -> Vec<(&TurnSummary, Option<&str>)> {
        let prompts = self.entries.values().rev().filter(|entry| entry.role == Role::User);
        let prompts: BTreeMap<u32, &str> = prompts.map(|entry| (entry.turn, entry.text.as_str())).collect();
        self.turns.values().map(|turn| (turn, prompts.get(&turn.turn).copied())).collect()
    }
}

fn only_looks(entry: &Entry) -> bool {
    let is_looking = |name: &str| READS.contains(&name) || SEARCHES.contains(&name);
    entry.tool.as_ref().is_some_and(|tool| tool.status == ToolStatus::Done && is_looking(&tool.name))
}

/// Such as `Read 4 files, searched twice`.
pub fn looks(entries: &[&Rc<Entry>]) -> String {
    let reads =
        entries.iter().flat_map(|entry| &entry.tool).filter(|tool| READS.contains(&&*tool.name)).count();
    let times = match entries.len() - reads {
        0 => return format!("Read {}", counted(reads, "file")),
        1 => "once".to_owned(),
        2 => "twice".to_owned(),
        many => format!("{many} times"),
    };
    if reads == 0 {
        format!("Searched {times}")
    } else {
        format!("Read {}, searched {times}", counted(reads, "file"))
    }
}

#[cfg(test)]
mod tests {
    use overpane_shared::conversation::ToolCall;

    use super::*;

    fn entry(id: u64, turn: u32, tool: &str) -> Entry {
        let call = ToolCall { name: tool.to_owned(), status: ToolStatus::Done, ..ToolCall::default() };
        Entry { id, turn, tool: (!tool.is_empty()).then_some(call), ..Entry::default() }
    }

    fn page(entries: Vec<Entry>) -> Page {
        let turns =
            entries.iter().map(|entry| TurnSummary { turn: entry.turn, ..TurnSummary::default() }).collect();
        Page { entries, turns, revision: Some(1), ..Page::default() }
    }

    fn outline(transcript: &Transcript, is_running: bool) -> String {
        let row = |row| match row {
            Row::Entry(entry) => entry.id.to_string(),
            Row::Looks(all) => looks(&all),
            Row::EndOfTurn(turn) => format!("end {}", turn.turn),
        };
        transcript.rows(is_running).into_iter().map(row).collect::<Vec<_>>().join("; ")
    }

    #[test]
    fn calls_that_only_look_share_a_row_and_a_turn_ends_once_it_is_over() {
        let mut transcript = Transcript::default();
        let entries = [(1, ""), (1, "Read"), (1, "Grep"), (1, "Glob"), (1, "Edit"), (1, "Read"), (2, "")];
        transcript.take(
            Part::Latest,
            page(entries.iter().zip(1..).map(|(it, id)| entry(id, it.0, it.1)).collect()),
        );
        assert_eq!(outline(&transcript, true), "1; Read 1 file, searched twice; 5; 6; end 1; 7");
        assert!(outline(&transcript, false).ends_with("7; end 2"));
    }

    #[test]
    fn changes_leave_no_gap_and_take_rewound_entries_away() {
        let mut transcript = Transcript::default();
        let middle =
            Page { earlier: Some(5), later: Some(8), ..page(vec![entry(5, 1, ""), entry(6, 1, "")]) };
        transcript.take(Part::Around(5), middle);
        let rewound = Entry { is_rewound: true, ..entry(6, 1, "") };
        transcript.take(Part::Changes, page(vec![entry(2, 1, ""), rewound, entry(20, 1, "")]));
        assert_eq!(outline(&transcript, false), "5");
        transcript.take(Part::Later, page(vec![entry(8, 1, ""), entry(20, 1, "")]));
        assert_eq!(outline(&transcript, false), "5; 8; 20; end 1");
        transcript.take(Part::Changes, Page { is_new_start: true, ..page(vec![entry(900, 9, "")]) });
        assert_eq!(outline(&transcript, true), "900");
    }
}
