//! The coding agents that overpane knows by name.

mod dialects;
pub mod machine;
pub mod manifest;
pub mod replay;

use std::path::Path;

pub struct Known {
    /// Also the name of its program.
    pub kind: &'static str,
    pub label: &'static str,
}

pub const KNOWN: [Known; 4] = [
    Known { kind: "claude", label: "Claude Code" },
    Known { kind: "codex", label: "Codex" },
    Known { kind: "gemini", label: "Gemini CLI" },
    Known { kind: "opencode", label: "opencode" },
];

pub fn by_kind(kind: &str) -> Option<&'static Known> {
    KNOWN.iter().find(|known| known.kind == kind)
}

/// The agent that a command line runs, directly or as a script of `node` or `bun`.
pub fn recognise(argv: &[String]) -> Option<&'static Known> {
    let mut names = argv.iter().map(|word| Path::new(word).file_stem().and_then(|stem| stem.to_str()));
    match names.next()?? {
        "node" | "bun" => by_kind(names.next()??),
        program => by_kind(program),
    }
}
