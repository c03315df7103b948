//! Each agent's requests as cards, and answers as its hook or plugin must give them.

mod claude;
mod others;

use overpane_shared::decision::{Answer, Card, Choice, Detail, Kind, Offer, Question};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::sight::squashed;
use crate::agents::dialects::Dialect;

/// The most bytes of a card's detail, which goes to every page.
const MAX_DETAIL: usize = 64 << 10;
const MAX_SUMMARY: usize = 300;

/// What a hook says that its agent is about to ask.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Request {
    /// With the choices that a waiting hook can give.
    pub card: Card,
    /// The agent's own name for it, if it will tell of its answer.
    pub key: Option<String>,
    /// Text that its dialog shows, squashed.
    pub mark: String,
    /// What a reply must repeat.
    context: Value,
}

pub enum Word {
    Asked(Box<Request>),
    /// The request with this key is over.
    Settled(String),
}

pub fn read(dialect: Dialect, event: &str, payload: &Value) -> Option<Word> {
    let request = match (dialect, event) {
        (Dialect::Claude, "PermissionRequest") => claude::request(payload)?,
        (Dialect::Codex, "PermissionRequest") => others::codex(payload)?,
        (Dialect::Gemini, "Notification") => others::gemini(payload)?,
        (Dialect::Opencode, "permission.asked") => others::opencode_permission(payload)?,
        (Dialect::Opencode, "question.asked") => others::opencode_question(payload)?,
        (Dialect::Opencode, "permission.replied" | "question.replied" | "question.rejected") => {
            return Some(Word::Settled(text(&payload["requestID"])?));
        }
        _ => return None,
    };
    Some(Word::Asked(Box::new(request)))
}

impl Request {
    fn new(kind: Kind, summary: &str, mut detail: Detail, mark: &str) -> Self {
        let is_cut = match &mut detail {
            Detail::Command { command: text, .. }
            | Detail::Diff { diff: text, .. }
            | Detail::Text { text }
            | Detail::Plan { markdown: text } => {
                let whole = text.len();
                text.truncate(text.floor_char_boundary(MAX_DETAIL));
                text.len() < whole
            }
            Detail::None | Detail::Questions { .. } | Detail::Host { .. } => false,
        };
        let card = Card {
            kind,
            summary: one_line(summary),
            choices: vec![Choice::Allow, Choice::Deny],
            takes_message: true,
            detail,
            is_cut,
            ..Card::default()
        };
        Self { card, mark: squashed(&mark[..mark.floor_char_boundary(MAX_DETAIL)]), ..Self::default() }
    }

    fn command(tool: &str, command: &str, description: &Value) -> Self {
        let detail = Detail::Command { command: command.to_owned(), description: text(description) };
        Self::new(Kind::Permission, &format!("{tool}: {command}"), detail, command)
    }

    /// `diff` may begin with the headers of a patch file.
    fn edit(tool: &str, path: &str, diff: &str) -> Self {
        let hunks = diff.find("\n@@").filter(|_| !diff.starts_with('@')).map_or(diff, |at| &diff[at + 1..]);
        let detail = Detail::Diff { path: path.to_owned(), diff: hunks.to_owned() };
        Self::new(
            Kind::Permission,
            &format!("{tool}: {path}"),
            detail,
            path.rsplit('/').next().unwrap_or(path),
        )
    }

    fn tool(tool: &str, input: &Value) -> Self {
        let summary = format!("{tool}: {}", crate::agents::dialects::main_argument(input));
        Self::new(Kind::Permission, &summary, Detail::Text { text: format!("{input:#}") }, tool)
    }

    fn questions(list: &Value) -> Option<Self> {
        let offer = |offer: &Value| {
            Some(Offer { label: text(&offer["label"])?, description: text(&offer["description"]) })
        };
        let question = |one: &Value| {
            Some(Question {
                question: text(&one["question"])?,
                header: text(&one["header"]),
                options: items(&one["options"]).filter_map(offer).collect(),
                multiple: one["multiSelect"] == true || one["multiple"] == true,
            })
        };
        let questions: Vec<Question> = items(list).map(question).collect::<Option<_>>()?;
        let first = questions.first().filter(|_| list.to_string().len() <= MAX_DETAIL)?.question.clone();
        Some(Self::new(Kind::Question, &first, Detail::Questions { questions }, &first))
    }

    fn offering_always(mut self, what: Option<String>) -> Self {
        if what.is_some() {
            (self.card.choices, self.card.always) = (vec![Choice::Allow, Choice::Always, Choice::Deny], what);
        }
        self
    }

    /// What its waiting hook is to say. Only opencode's requests have keys.
    pub fn reply(&self, answer: &Answer, by: &str) -> Value {
        match self.key {
            Some(_) => others::opencode_reply(answer),
            None => claude::reply(self, answer, by),
        }
    }
}

pub fn one_line(text: &str) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let end = line.floor_char_boundary(MAX_SUMMARY);
    format!("{}{}", &line[..end], if end < line.len() { "…" } else { "" })
}

fn text(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned)
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
