//! The JavaScript that agents load in place of a hook script.

use serde_json::{Value, json};

/// One file: the code that writes to the spool, and then the agent's own part.
pub fn source(dialect: &str, events: &[&str], route: &str, own: &str) -> String {
    let spool = include_str!("spool.js").replace("/* events */", &json!(events).to_string());
    format!("{}\n{own}", spool.replace("/* dialect */", dialect).replace("/* route */", route))
}

/// The event's name and its payload, as that code writes them.
pub fn split(mut body: Value) -> Option<(String, Value)> {
    Some((body.get("event")?.as_str()?.to_owned(), body.get_mut("payload")?.take()))
}
