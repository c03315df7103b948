//! The repository's own test data and sources, from which seeds and words are made.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use overpane_agents::manifest::{Catalog, Manifest};
use overpane_keeper::cast::{Event, Reader};

/// The built-in agents, and then any other program.
pub static MANIFESTS: LazyLock<Vec<Arc<Manifest>>> = LazyLock::new(|| {
    Catalog::load(&path("fuzz/no-manifests")).0.all().cloned().chain([Manifest::generic()]).collect()
});

pub fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(name)
}

/// Each real agent's recording, with the place of its manifest in [`MANIFESTS`].
pub fn recordings() -> Vec<(u8, Vec<Event>)> {
    let entries = fs::read_dir(path("server/tests/recordings")).unwrap();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let read = |path: &PathBuf| {
        let (name, bytes) = (path.file_name().unwrap().to_string_lossy(), fs::read(path).unwrap());
        let agent = MANIFESTS.iter().position(|manifest| name.starts_with(&manifest.kind)).unwrap();
        let mut reader = Reader::new(&bytes[..]).unwrap();
        (agent as u8, std::iter::from_fn(|| reader.event().unwrap()).collect())
    };
    paths.iter().map(read).collect()
}

/// Every message of the keeper protocol, each with its length in front.
pub fn keeper_messages() -> Vec<Vec<u8>> {
    let golden = fs::read_to_string(path("server/keeper/tests/keeper/protocol.golden")).unwrap();
    golden.lines().map(|line| hex::decode(line.split_once(' ').unwrap().1).unwrap()).collect()
}

/// The bodies of messages that are framed that way. The last may be cut short.
pub fn bodies(mut input: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let (length, rest) = input.split_first_chunk()?;
        let body;
        (body, input) = rest.split_at((u32::from_be_bytes(*length) as usize).min(rest.len()));
        Some(body)
    })
}

/// The string literals in some source files that could be keys or names, with their quotes.
pub fn names_in(files: &[&str]) -> Vec<String> {
    let is_name = |text: &&str| {
        (2..40).contains(&text.len()) && text.chars().all(|c| c.is_ascii_alphabetic() || "._".contains(c))
    };
    let sources: String = files.iter().map(|file| fs::read_to_string(path(file)).unwrap()).collect();
    let mut names: Vec<String> = sources.split('"').filter(is_name).map(|name| format!("{name:?}")).collect();
    names.sort();
    names.dedup();
    names
}

pub fn words(list: &[&str]) -> Vec<String> {
    list.iter().map(|word| word.to_string()).collect()
}
