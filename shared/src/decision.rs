//! What an agent asks of a person, and the answer, as the API shows them.

use serde::{Deserialize, Serialize};

use crate::ids::PaneId;

/// `GET /decisions` gives the open ones, oldest first. Its content may grow more exact while it is open.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Decision {
    #[cfg_attr(feature = "schema", schemars(extend("x-hub" = "pane")))]
    pub id: String,
    pub pane: PaneId,
    pub since: String,
    #[serde(flatten)]
    pub card: Card,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Card {
    pub kind: Kind,
    /// One line.
    pub summary: String,
    /// Only those that this agent takes. None if it must be answered in its terminal.
    pub choices: Vec<Choice>,
    /// What `always` will allow.
    pub always: Option<String>,
    /// Whether `deny` can pass a message to the agent.
    pub takes_message: bool,
    /// Why there are no choices.
    pub read_only: Option<String>,
    pub detail: Detail,
    /// The detail was too long, and only the terminal has all of it.
    pub is_cut: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "DecisionKind"))]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    #[default]
    Permission,
    Question,
    Plan,
    /// A sandbox wants to reach a host.
    Host,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Detail {
    #[default]
    None,
    Command {
        command: String,
        description: Option<String>,
    },
    /// Each line of `diff` starts with `+`, `-`, a space, or `@` for a heading.
    Diff {
        path: String,
        diff: String,
    },
    /// A tool's input, or a dialog as the terminal shows it.
    Text {
        text: String,
    },
    /// Answered with `allow` and [`Answer::answers`].
    Questions {
        questions: Vec<Question>,
    },
    /// A menu as the terminal shows it. Answered with `allow`, and one option as the only entry of [`Answer::answers`].
    Menu {
        text: String,
        options: Vec<String>,
    },
    Plan {
        markdown: String,
    },
    Host {
        host: String,
        note: String,
    },
}

/// A free answer is always possible beside its options.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Question {
    pub question: String,
    pub header: Option<String>,
    pub options: Vec<Offer>,
    pub multiple: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Offer {
    pub label: String,
    pub description: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Choice {
    Allow,
    /// Only for a host: it is allowed in every task of the project.
    Project,
    Always,
    #[default]
    Deny,
}

impl Choice {
    pub const ALL: [Self; 4] = [Self::Allow, Self::Project, Self::Always, Self::Deny];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Allow => "allow",
            Self::Project => "project",
            Self::Always => "always",
            Self::Deny => "deny",
        }
    }
}

/// `POST /decisions/ID/answer` answers with [`Answered`]. Status 409 says who or what came first.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Answer {
    /// Chosen by the client. Sending the answer again with the same id succeeds, and does nothing more.
    #[serde(default)]
    pub request_id: Option<String>,
    pub choice: Choice,
    #[serde(default)]
    pub message: Option<String>,
    /// For each question in order, the labels chosen and any free text.
    #[serde(default)]
    pub answers: Vec<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Answered {
    #[cfg_attr(feature = "schema", schemars(extend("x-hub" = "pane")))]
    pub id: String,
    pub choice: Choice,
    pub by: String,
}
