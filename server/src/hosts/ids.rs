//! Turns a host's ids into the hub's and back, in any JSON. No I/O.
//!
//! It goes by the names of fields, so a new route needs no code here while it keeps to them. Whatever number
//! an id from a host holds is replaced by that host's, so it cannot name what is not its own.

use overpane_shared::hosts::{host_of, on_host};
use overpane_shared::pane::PaneId;
use serde_json::Value;

/// Their texts may be a pane's id, or begin with one and a dash as a decision's does.
const PANE_FIELDS: [&str; 5] = ["id", "pane", "panes", "parent", "decision"];
/// Their numbers are ids. So is `id` beside a `host`.
const NUMBER_FIELDS: [&str; 3] = ["task", "project", "race"];
/// Sentences, whose advice would otherwise be about a pane of the hub.
const PROSE_FIELDS: [&str; 2] = ["error", "note"];

/// The pane that an id is or begins with.
pub fn pane_in(id: &str) -> Option<PaneId> {
    id.split('-').next()?.parse().ok()
}

/// The same id, on this host.
pub fn moved(id: &str, host: u32) -> Option<String> {
    Some(format!("{}{}", pane_in(id)?.on(host), &id[id.find('-').unwrap_or(id.len())..]))
}

/// Puts what a host says into the hub's terms.
pub fn adopt(value: &mut Value, host: u32, name: &str) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| adopt(item, host, name)),
        Value::Object(fields) => {
            let has_host = fields.contains_key("host");
            for (key, value) in fields {
                match (key.as_str(), &mut *value) {
                    ("host", Value::String(text)) => name.clone_into(text),
                    (key, Value::String(text)) if PROSE_FIELDS.contains(&key) => *text = retold(text, host),
                    (key, _) => {
                        move_field(key, value, has_host, host);
                        adopt(value, host, name);
                    }
                }
            }
        }
        _ => {}
    }
}

/// Moves the ids in a request's own fields to this host, and says which each was on.
pub fn move_request(body: &mut Value, host: u32) -> Vec<u32> {
    let fields = body.as_object_mut().into_iter().flatten();
    fields.flat_map(|(key, value)| move_field(key, value, false, host)).collect()
}

fn move_field(key: &str, value: &mut Value, has_host: bool, host: u32) -> Vec<u32> {
    let move_one = |value: &mut Value| {
        if PANE_FIELDS.contains(&key)
            && let Some(id) = value.as_str()
        {
            let before = pane_in(id)?.host();
            *value = moved(id, host)?.into();
            return Some(before);
        }
        let is_id = NUMBER_FIELDS.contains(&key) || key == "id" && has_host;
        let id = u32::try_from(value.as_u64().filter(|_| is_id)?).ok()?;
        *value = on_host(id, host).into();
        Some(host_of(id))
    };
    match value {
        Value::Array(items) => items.iter_mut().filter_map(move_one).collect(),
        one => std::iter::once(one).filter_map(move_one).collect(),
    }
}

/// A sentence with the hub's id for each pane that it names.
pub fn retold(text: &str, host: u32) -> String {
    let word = |word: &str| {
        let core = word.trim_matches(|letter| " `\"().,:;".contains(letter));
        moved(core, host).map_or_else(|| word.to_owned(), |id| word.replacen(core, &id, 1))
    };
    text.split_inclusive(' ').map(word).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_id_from_a_host_becomes_one_of_that_host_and_other_text_stays() {
        let mut said = json!([{
            "id": "p7", "host": "elsewhere", "parent": "h9p1", "task": on_host(3, 9), "argv": ["cat", "p7"],
            "decisions": [{"id": "p7-d1", "pane": "p1"}], "turn": {"id": 4},
            "note": "p7 runs in /src/p7. Use `overpane rm p7`.",
        }, {"id": 5, "host": "local", "project": 1}]);
        adopt(&mut said, 2, "box");
        let expected = json!([{
            "id": "h2p7", "host": "box", "parent": "h2p1", "task": on_host(3, 2), "argv": ["cat", "p7"],
            "decisions": [{"id": "h2p7-d1", "pane": "h2p1"}], "turn": {"id": 4},
            "note": "h2p7 runs in /src/p7. Use `overpane rm h2p7`.",
        }, {"id": on_host(5, 2), "host": "box", "project": on_host(1, 2)}]);
        assert_eq!(said, expected);
    }

    #[test]
    fn a_request_says_which_hosts_it_names() {
        let mut body = json!({"pane": "p1", "task": on_host(3, 2), "text": "h2p1", "env": {"pane": "h2p1"}});
        assert_eq!(move_request(&mut body, 0), [0, 2]);
        assert_eq!(body, json!({"pane": "p1", "task": 3, "text": "h2p1", "env": {"pane": "h2p1"}}));
    }
}
