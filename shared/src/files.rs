//! A task's files and notes, as the API shows them. Every path is relative to the task's folder.

use serde::{Deserialize, Serialize};

use crate::code::Span;
use crate::geometry::Size;

/// `POST /tasks/ID/tree` answers with a [`Listing`] for each.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Folders {
    pub folders: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Listing {
    pub path: String,
    /// Folders first, then by name.
    pub entries: Vec<Entry>,
    /// Why it cannot be read, or what is missing from it.
    pub problem: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "FileEntry"))]
pub struct Entry {
    pub name: String,
    pub folder: bool,
    /// Where it points, if it is a link.
    pub link: Option<String>,
    pub mark: Option<Mark>,
}

/// How something differs from the last commit. A folder that holds a change is `modified`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    Modified,
    Added,
    Untracked,
    Conflicted,
    Ignored,
}

/// `GET /tasks/ID/files?path=P`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Document {
    pub size: u64,
    /// Differs whenever the content does.
    pub version: String,
    /// With its own line endings, and with no byte order mark.
    pub text: Option<String>,
    /// Whether a byte order mark comes before the text.
    #[serde(default)]
    pub bom: bool,
    /// A `data:` address.
    pub image: Option<String>,
    /// Why it cannot be edited here, or not even shown.
    pub limit: Option<String>,
}

/// `PUT /tasks/ID/files` answers with the [`Document`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Save {
    pub path: String,
    /// Its lines get the file's own endings.
    pub text: String,
    /// The one that the text was made from.
    pub version: String,
}

/// `POST /tasks/ID/files/save-as` makes a new file, and answers with the [`Document`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct SaveAs {
    pub path: String,
    /// It gets the original's line endings and byte order mark.
    pub text: String,
    /// What the text was made from, with U+FEFF first if that had a byte order mark. Its file may be gone by now.
    pub original: String,
}

/// `PATCH /tasks/ID/files`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Move {
    pub from: String,
    pub to: String,
}

/// What is known of each line in one version of a file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Lines<T> {
    pub version: String,
    pub lines: Vec<T>,
}

pub type Colours = Lines<Vec<Span>>;

/// `POST /tasks/ID/files/colours` answers with the [`Colours`] of a text that is not saved.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Unsaved {
    /// It tells the language.
    pub path: String,
    pub text: String,
}

/// `GET /tasks/ID/files/blame?path=P`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Blame {
    pub commits: Vec<Commit>,
    /// Places in `commits`. Null for a line that is not committed.
    #[serde(flatten)]
    pub of: Lines<Option<usize>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "BlamedCommit"))]
pub struct Commit {
    pub id: String,
    pub author: String,
    /// Such as `2026-03-14`, in UTC.
    pub day: String,
    pub summary: String,
}

/// The answer to a search of names or of contents.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Found {
    pub hits: Vec<Hit>,
    /// What was left out.
    pub limit: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Hit {
    pub path: String,
    /// From 1. Null where the name matched.
    pub line: Option<u32>,
    /// The path, or the part of the line around the match.
    pub text: String,
    /// What matched, in bytes of `text`.
    pub marks: Vec<std::ops::Range<usize>>,
}

/// `POST /tasks/ID/files/editor` answers with the new pane.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Edit {
    pub path: String,
    pub line: Option<u32>,
    pub size: Option<Size>,
}

/// A scratch note. `PUT /tasks/ID/notes/N` takes its new text with the version that was changed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Note {
    pub id: u32,
    pub version: u32,
    pub text: String,
}
