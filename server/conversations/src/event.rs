//! The one vocabulary into which each agent's record is turned. A record may be read twice, so each thing has a key.

use overpane_shared::conversation::{Role, Step};
use overpane_shared::usage::Quota;
use serde_json::Value;

pub struct Timed {
    /// Unix milliseconds.
    pub at: u64,
    /// Of its line in its file.
    pub offset: u64,
    pub event: Event,
}

pub enum Event {
    Prompt(Prompt),
    /// An answer, a note or a failure.
    Text {
        key: String,
        role: Role,
        text: String,
    },
    Call {
        key: String,
        name: String,
        input: Value,
    },
    Outcome(Outcome),
    /// The to-do list after the call with this key.
    Plan {
        key: String,
        steps: Vec<Step>,
    },
    Request {
        key: String,
        model: String,
        counts: Counts,
    },
    /// How many tokens the model's context holds.
    Window(u64),
    Quotas(Vec<Quota>),
    Rewind {
        key: String,
        to_before: Target,
    },
    /// Something that no reader knows.
    Skipped,
}

#[derive(Default)]
pub struct Prompt {
    pub key: String,
    pub text: String,
    /// As `data:` URLs.
    pub pictures: Vec<String>,
    /// Its place in the agent's history. A later prompt in the same place takes it back, and all that followed.
    pub anchor: Option<String>,
    /// It went into a turn that was running.
    pub is_interjection: bool,
}

/// The result of the call with this key.
#[derive(Default)]
pub struct Outcome {
    pub key: String,
    pub output: String,
    pub is_failure: bool,
    /// Another account of the same result is better, whether that comes earlier or later.
    pub is_second_best: bool,
    pub diff: Option<String>,
    pub subagent: Option<String>,
}

/// A prompt that is taken back, with all that followed it.
pub enum Target {
    Key(String),
    /// The first whose anchor sorts at or after this.
    Anchor(String),
    /// So many from the end.
    Last(u64),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// Without the cache's.
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    /// Those of `cache_write` that are kept for an hour, which costs more.
    pub cache_write_1h: u64,
}

/// Far beyond any request, and small enough that no sum overflows.
const MAX_COUNT: u64 = 1 << 32;

pub fn count(value: &Value) -> u64 {
    value.as_u64().filter(|count| *count <= MAX_COUNT).unwrap_or(0)
}

pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// A text, or the texts of a list of blocks.
pub fn joined(content: &Value) -> String {
    let blocks = items(content).filter_map(|block| block["text"].as_str());
    content.as_str().into_iter().chain(blocks).collect::<Vec<_>>().join("\n")
}

pub fn note(key: String, text: &str) -> Event {
    Event::Text { key, role: Role::Note, text: text.to_owned() }
}

pub const COMPACTED: &str = "The conversation was compacted.";
pub const INTERRUPTED: &str = "Interrupted.";

/// An error's message, where it is wrapped in the JSON of an API's answer.
pub fn failure(key: String, message: &str) -> Event {
    let wrapped = message
        .find('{')
        .and_then(|at| serde_json::Deserializer::from_str(&message[at..]).into_iter().next());
    let wrapped: Value = wrapped.and_then(Result::ok).unwrap_or_default();
    let text = wrapped["error"]["message"].as_str().unwrap_or(message).to_owned();
    Event::Text { key, role: Role::Failure, text }
}
