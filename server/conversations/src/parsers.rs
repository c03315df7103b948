//! The readers with no files, for the fuzzer and for tests.

use overpane_shared::conversation::{MAX_ENTRIES, Page};
use overpane_shared::pane::PaneId;
use overpane_shared::routes::queries::ConversationQuery;
use serde_json::Value;

use crate::Prices;
use crate::event::{Timed, items};
use crate::index::{Batch, Index};
use crate::readers::{Place, claude, codex, gemini, lines, opencode};

/// Reads a record this many times over, and gives its last entries. opencode's has a message and its parts on each line.
pub fn read(kind: &str, record: &[u8], times: usize) -> Page {
    let (index, pane) = (Index::temporary().expect("SQLite works"), PaneId(1));
    let batch = Batch {
        pane,
        kind,
        label: kind,
        conversation: "one",
        thread: "",
        since: 0,
        first_id: None,
        place: None,
    };
    for _ in 0..times {
        index.store(&batch, events(kind, record)).expect("any events can be stored");
    }
    let query = ConversationQuery {
        limit: Some(MAX_ENTRIES),
        details: true,
        pictures: true,
        ..ConversationQuery::default()
    };
    index.page(pane, &query, &Prices::default()).expect("what was stored can be read")
}

fn events(kind: &str, mut record: &[u8]) -> Vec<Timed> {
    let parse: lines::Parse = match kind {
        "claude" => claude::parse,
        "codex" => codex::parse,
        "gemini" => gemini::parse,
        _ => return record.split(|byte| *byte == b'\n').flat_map(message).collect(),
    };
    let mut events = Vec::new();
    lines::read(&mut record, parse, &mut Place::default(), u64::MAX, &mut events).expect("bytes can be read");
    events
}

fn message(line: &[u8]) -> Vec<Timed> {
    let row: Value = serde_json::from_slice(line).unwrap_or_default();
    let parts: Vec<(String, Value)> =
        items(&row["parts"]).map(|part| (part["id"].to_string(), part.clone())).collect();
    let events =
        opencode::parse(&row["id"].to_string(), &row, &parts, row["time"]["created"].as_u64().unwrap_or(0));
    events.into_iter().map(|(at, event)| Timed { at, offset: 0, event }).collect()
}
