//! One reader for each kind of agent. To add one, write its module and list it here.
//!
//! All of it blocks. A file is named from the agent's own folder, and is found by a conversation's id alone: no path
//! that a hook or a record names is ever followed.

pub mod claude;
pub mod codex;
pub mod copilot;
pub mod gemini;
pub mod kimi;
pub mod lines;
pub mod opencode;
pub mod opencode_2;
pub mod pi;
pub mod qwen;

use std::io;
use std::path::{Path, PathBuf};

use overpane_agents::manifest::Manifest;
use overpane_base::environment::Environment;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::event::{Event, Timed};

pub const ALL: &[&dyn Reader] = &[
    &claude::Claude,
    &codex::Codex,
    &gemini::Gemini,
    &opencode::Opencode,
    &copilot::Copilot,
    &qwen::Qwen,
    &kimi::Kimi,
    &pi::Pi,
];

pub trait Reader: Sync {
    /// That of its agent's built-in manifest and hooks.
    fn name(&self) -> &'static str;

    /// The files of a conversation, oldest first.
    fn find(&self, root: &Path, id: &str) -> io::Result<Vec<String>>;

    /// The records of its subagents. `named` are those that its calls have started, and that are yet to be found.
    fn subagents(&self, root: &Path, of: &Record, named: &[String]) -> Vec<Record>;

    /// Every conversation that has changed since then, with the time of that.
    fn list(&self, root: &Path, since: u64) -> io::Result<Vec<(u64, Record)>>;

    /// `None` for one that has no prompt, or is a subagent's.
    fn heading(&self, root: &Path, record: &Record) -> Option<Heading>;

    /// Differs once there may be more to read.
    fn stamp(&self, root: &Path, file: &str) -> String {
        overpane_base::files::stamp(&root.join(file))
    }

    fn open(&self, root: &Path, record: &Record) -> io::Result<Box<dyn Source>>;
}

pub trait Source {
    /// In bytes. `None` if it can only be read from its start.
    fn length(&self) -> io::Result<Option<u64>>;

    /// Reads on for about this many bytes, and says whether more is left.
    fn read(&mut self, place: &mut Place, bytes: u64, events: &mut Vec<Timed>) -> io::Result<bool>;

    /// Whether opening it again would cost much.
    fn is_costly(&self) -> bool {
        false
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    /// Of a conversation or a subagent. A list may leave it empty, for the heading to tell.
    pub id: String,
    pub file: String,
}

pub struct Heading {
    pub id: String,
    pub folder: String,
    pub first_prompt: String,
    /// Unix milliseconds.
    pub began: u64,
}

/// How far a record has been read. It is stored, so a field that is added needs a default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Place {
    pub offset: u64,
    /// The hash of the last bytes before it, which tells whether the file is still the same.
    pub mark: Option<String>,
    /// It is within a line that is not wanted.
    pub is_skipping: bool,
    /// The last time that the record gave.
    pub at: u64,
    /// What its reader must remember between lines.
    pub memory: Value,
}

/// An agent's reader, and the folder that it works in.
#[derive(Clone)]
pub struct Shelf {
    pub kind: String,
    pub label: String,
    pub reader: &'static dyn Reader,
    pub root: PathBuf,
}

impl Shelf {
    pub fn of(manifest: &Manifest, variables: &Environment) -> Option<Self> {
        let (kind, label) = (manifest.kind.clone(), manifest.label.clone());
        Some(Self {
            kind,
            label,
            reader: reader_of(manifest)?,
            root: manifest.state.first()?.find(variables)?,
        })
    }
}

pub fn reader_of(manifest: &Manifest) -> Option<&'static dyn Reader> {
    let name = manifest.hooks.map_or(manifest.kind.as_str(), |dialect| dialect.name());
    ALL.iter().copied().find(|reader| reader.name() == name).filter(|_| !manifest.state.is_empty())
}

fn first_prompt(events: &[Timed]) -> Option<(u64, &str)> {
    events.iter().find_map(|each| match &each.event {
        Event::Prompt(prompt) => Some((each.at, prompt.text.as_str())),
        _ => None,
    })
}
