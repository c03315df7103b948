//! The readers with no files, for the fuzzer and for tests.

use overpane_shared::conversation::{MAX_ENTRIES, Page};
use overpane_shared::pane::PaneId;
use overpane_shared::routes::queries::ConversationQuery;
use serde_json::Value;

use crate::Prices;
use crate::event::{Timed, items};
use crate::index::{Batch, Index};
use crate::readers::{Place, claude, codex, copilot, gemini, kimi, lines, opencode, opencode_2, pi, qwen};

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
        "copilot" => copilot::parse,
        "gemini" => gemini::parse,
        "kimi" => kimi::parse,
        "pi" => pi::parse,
        "qwen" => qwen::parse,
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
    let (id, created) = (row["id"].to_string(), row["time"]["created"].as_u64().unwrap_or(0));
    let events = match row["type"].as_str() {
        Some(kind) => opencode_2::parse(&id, kind, &row, created),
        None => opencode::parse(&id, &row, &parts, created),
    };
    events.into_iter().map(|(at, event)| Timed { at, offset: 0, event }).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// The same whether the record is read once or again.
    fn outline(kind: &str, lines: &[Value]) -> String {
        let record: String = lines.iter().map(|line| format!("{line}\n")).collect();
        let [once, twice] = [1, 2].map(|times| read(kind, record.as_bytes(), times).entries);
        assert_eq!(once, twice);
        once.iter().map(|entry| entry.text.as_str()).collect::<Vec<_>>().join(" | ")
    }

    const REWOUND: &str = "One | Rewound by 1 prompt. | Three | The conversation was compacted.";

    #[test]
    fn claude_code_rewinds_by_giving_a_prompt_an_earlier_ones_parent() {
        let prompt = |text: &str, parent| json!({"type": "user", "uuid": text, "parentUuid": parent, "message": {"content": text}});
        let mut summary = prompt("Summary", "c");
        summary["isCompactSummary"] = true.into();
        let boundary = json!({"type": "system", "subtype": "compact_boundary", "uuid": "c"});
        assert_eq!(
            outline(
                "claude",
                &[prompt("One", "0"), prompt("Two", "One"), prompt("Three", "One"), boundary, summary]
            ),
            REWOUND
        );
    }

    #[test]
    fn codex_rewinds_by_going_on_from_an_earlier_ordinal() {
        let prompt = |text: &str, ordinal| {
            let item =
                json!({"type": "UserMessage", "id": text, "content": [{"type": "text", "text": text}]});
            json!({"type": "event_msg", "ordinal": ordinal, "payload": {"type": "item_completed", "item": item}})
        };
        let base = json!({"id": "t", "history_base": {"thread_id": "t", "end_ordinal_exclusive": 2}});
        let lines = [
            prompt("One", 1),
            prompt("Two", 2),
            json!({"type": "session_meta", "payload": base}),
            prompt("Three", 3),
            json!({"type": "compacted", "ordinal": 4}),
        ];
        assert_eq!(outline("codex", &lines), REWOUND);
    }

    #[test]
    fn gemini_cli_names_the_prompt_that_it_rewinds_and_repeats_its_history_to_compact() {
        let (prompt, set) = (
            |id: &str, text: &str| json!({"type": "user", "id": id, "content": [{"text": text}]}),
            json!({"$set": {}}),
        );
        let lines = [
            prompt("1", "One"),
            set.clone(),
            prompt("2", "Two"),
            set.clone(),
            json!({"$rewindTo": "2"}),
            prompt("3", "Three"),
            set,
            prompt("4", "Three"),
            json!({"type": "info", "id": "5", "content": ""}),
        ];
        assert_eq!(outline("gemini", &lines), REWOUND);
    }
}
