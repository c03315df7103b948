//! An agent's request as a card, whichever kind of agent makes it.

use std::time::Duration;

use overpane_shared::decision::{Card, Choice, Detail, Kind, Offer, Question};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use similar::TextDiff;

use crate::events::main_argument;

/// The most bytes of a card's detail, which goes to every page.
const MAX_DETAIL: usize = 64 << 10;
const MAX_SUMMARY: usize = 300;

/// A longer search gives a coarser diff, which is still right.
const DIFF_TIME: Duration = Duration::from_millis(20);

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
    pub(crate) context: Value,
}

pub enum RequestEvent {
    Asked(Box<Request>),
    /// The request with this key is over.
    Settled(String),
}

impl From<Request> for RequestEvent {
    fn from(request: Request) -> Self {
        Self::Asked(Box::new(request))
    }
}

impl Request {
    pub(crate) fn new(kind: Kind, summary: &str, mut detail: Detail, mark: &str) -> Self {
        let is_cut = match &mut detail {
            Detail::Command { command: text, .. }
            | Detail::Diff { diff: text, .. }
            | Detail::Text { text }
            | Detail::Plan { markdown: text } => {
                let whole = text.len();
                text.truncate(text.floor_char_boundary(MAX_DETAIL));
                text.len() < whole
            }
            Detail::None | Detail::Questions { .. } | Detail::Menu { .. } | Detail::Host { .. } => false,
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

    pub(crate) fn command(tool: &str, command: &str, description: &Value) -> Self {
        let detail = Detail::Command { command: command.to_owned(), description: text(description) };
        Self::new(Kind::Permission, &format!("{tool}: {command}"), detail, command)
    }

    /// `diff` may begin with the headers of a patch file.
    pub(crate) fn edit(tool: &str, path: &str, diff: &str) -> Self {
        let hunks = diff.find("\n@@").filter(|_| !diff.starts_with('@')).map_or(diff, |at| &diff[at + 1..]);
        let detail = Detail::Diff { path: path.to_owned(), diff: hunks.to_owned() };
        Self::new(
            Kind::Permission,
            &format!("{tool}: {path}"),
            detail,
            path.rsplit('/').next().unwrap_or(path),
        )
    }

    pub(crate) fn whole_file(tool: &str, path: &str, content: &str) -> Self {
        let lines: String = content.lines().map(|line| format!("+{line}\n")).collect();
        Self::edit(tool, path, &format!("@@ the whole file\n{lines}"))
    }

    /// The lines' places in the file are not known.
    pub(crate) fn replacement(tool: &str, path: &str, (old, new): (&str, &str), is_everywhere: bool) -> Self {
        let changes = TextDiff::configure().timeout(DIFF_TIME).diff_lines(old, new);
        let lines = changes
            .iter_all_changes()
            .map(|change| format!("{}{}\n", change.tag(), change.value().trim_end_matches('\n')));
        let heading = if is_everywhere { "every occurrence" } else { "one occurrence" };
        Self::edit(tool, path, &format!("@@ {heading}\n{}", lines.collect::<String>()))
    }

    pub(crate) fn tool(tool: &str, input: &Value) -> Self {
        let summary = format!("{tool}: {}", main_argument(input));
        Self::new(Kind::Permission, &summary, Detail::Text { text: format!("{input:#}") }, tool)
    }

    pub(crate) fn questions(list: &Value) -> Option<Self> {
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

    pub(crate) fn offering_always(mut self, what: Option<String>) -> Self {
        if what.is_some() {
            (self.card.choices, self.card.always) = (vec![Choice::Allow, Choice::Always, Choice::Deny], what);
        }
        self
    }
}

pub fn one_line(text: &str) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let end = line.floor_char_boundary(MAX_SUMMARY);
    format!("{}{}", &line[..end], if end < line.len() { "…" } else { "" })
}

pub(crate) fn text(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned)
}

pub(crate) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// Text without what wrapping, frames and a moving selection add to it.
pub fn squashed(text: &str) -> String {
    let is_layout =
        |c: &char| c.is_whitespace() || c.is_control() || matches!(c, '─'..='▟' | '❯' | '›' | '●' | '▶');
    text.chars().filter(|c| !is_layout(c)).collect()
}
