//! Turns a host's ids into the hub's and back, in any JSON whose schema is known. No I/O.
//!
//! The types say by `x-hub` which values are ids, so a new route needs no code here. Whatever number an id from a host
//! holds is replaced by that host's, so it cannot name what is not its own.

use overpane_shared::hosts::{host_of, on_host};
use overpane_shared::pane::PaneId;
use serde_json::Value;

/// A schema, and the document into which its references point.
#[derive(Clone, Copy)]
pub struct Schema<'a> {
    pub document: &'a Value,
    pub at: &'a Value,
}

/// The pane that an id is or begins with.
pub fn pane_in(id: &str) -> Option<PaneId> {
    id.split('-').next()?.parse().ok()
}

/// The same id, on this host.
pub fn moved(id: &str, host: u32) -> Option<String> {
    Some(format!("{}{}", pane_in(id)?.on(host), &id[id.find('-').unwrap_or(id.len())..]))
}

/// Puts what a host says into the hub's terms.
pub fn adopt(value: &mut Value, schema: Schema<'_>, host: u32, name: &str) {
    schema.visit(value, &mut |mark, value| match (mark, &mut *value) {
        ("host", Value::String(text)) => name.clone_into(text),
        ("sentence", Value::String(text)) => *text = retold(text, host),
        _ => drop(move_id(mark, value, host)),
    });
}

/// Moves the ids in a request to this host, and says which each was on.
pub fn move_request(body: &mut Value, schema: Schema<'_>, host: u32) -> Vec<u32> {
    let mut hosts = Vec::new();
    schema.visit(body, &mut |mark, value| hosts.extend(move_id(mark, value, host)));
    hosts
}

/// Gives the host that it was on.
fn move_id(mark: &str, value: &mut Value, host: u32) -> Option<u32> {
    let (before, after) = match (mark, &*value) {
        ("pane", Value::String(id)) => (pane_in(id)?.host(), moved(id, host)?.into()),
        ("number", Value::Number(id)) => {
            let id = u32::try_from(id.as_u64()?).ok()?;
            (host_of(id), on_host(id, host).into())
        }
        _ => return None,
    };
    *value = after;
    Some(before)
}

/// A sentence with the hub's id for each pane that it names.
pub fn retold(text: &str, host: u32) -> String {
    let word = |word: &str| {
        let core = word.trim_matches(|letter| " `\"().,:;".contains(letter));
        moved(core, host).map_or_else(|| word.to_owned(), |id| word.replacen(core, &id, 1))
    };
    text.split_inclusive(' ').map(word).collect()
}

impl Schema<'_> {
    /// Calls `found` with each marked value and its mark.
    fn visit(self, value: &mut Value, found: &mut dyn FnMut(&str, &mut Value)) {
        let (schema, below) = (self.at, |at| Self { at, ..self });
        if let Some(mark) = schema["x-hub"].as_str() {
            return found(mark, value);
        }
        let fields = || schema["properties"].as_object().into_iter().flatten();
        if fields().any(|(name, field)| field.get("const").is_some_and(|tag| value[name] != *tag)) {
            return;
        }
        let named = schema["$ref"].as_str().and_then(|name| self.document.pointer(name.strip_prefix('#')?));
        let parts =
            ["allOf", "anyOf", "oneOf"].into_iter().filter_map(|key| schema[key].as_array()).flatten();
        named.into_iter().chain(parts).for_each(|part| below(part).visit(value, found));
        match value {
            Value::Array(items) if let Some(each) = schema.get("items") => {
                items.iter_mut().for_each(|item| below(each).visit(item, found));
            }
            Value::Object(all) => {
                for (name, value) in all {
                    let field = schema["properties"].get(name).or(schema.get("additionalProperties"));
                    field.into_iter().for_each(|field| below(field).visit(value, found));
                }
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use overpane_shared::pane::{Event, Pane};
    use overpane_shared::review::SendComments;
    use overpane_shared::workspace::Project;
    use serde_json::json;

    use super::*;

    fn adopted<T: schemars::JsonSchema>(mut said: Value) -> Value {
        let document = &schemars::schema_for!(T).to_value();
        adopt(&mut said, Schema { document, at: document }, 2, "box");
        said
    }

    #[test]
    fn every_id_from_a_host_becomes_one_of_that_host_and_other_text_stays() {
        let pane = |on: &str, host: &str, task: u32| {
            let detail = json!({"type": "host", "host": "example.com", "note": "p7"});
            json!({
                "id": format!("{on}p7"), "host": host, "parent": format!("{on}p1"), "task": task, "argv": ["cat", "p7"],
                "decisions": [{"id": format!("{on}p7-d1"), "pane": format!("{on}p7"), "detail": detail}],
                "queue": {"prompts": [{"id": "p1"}]},
                "note": format!("{on}p7 runs in /src/p7. Use `overpane rm {on}p7`."),
            })
        };
        for on in ["", "h9"] {
            assert_eq!(
                adopted::<Pane>(pane(on, "elsewhere", on_host(3, 9))),
                pane("h2", "box", on_host(3, 2))
            );
        }
        let project = adopted::<Project>(json!({"id": 5, "tasks": [{"id": 6, "project": 5, "port": 7}]}));
        assert_eq!(project["tasks"], json!([{"id": on_host(6, 2), "project": project["id"], "port": 7}]));
        let events = json!([{"type": "asked", "id": "p7-d1"}, {"type": "prompt", "id": "p7-d1"}]);
        let events = adopted::<Vec<Event>>(events);
        assert_eq!([&events[0]["id"], &events[1]["id"]], ["h2p7-d1", "p7-d1"]);
    }

    #[test]
    fn a_request_says_which_hosts_it_names() {
        let document = &schemars::schema_for!(SendComments).to_value();
        let mut body = json!({"pane": "h2p1", "request_id": "h3p1"});
        assert_eq!(move_request(&mut body, Schema { document, at: document }, 0), [2]);
        assert_eq!(body, json!({"pane": "p1", "request_id": "h3p1"}));
    }
}
