//! Fuzz targets. Each takes any bytes, and panics only if overpane does or if it breaks a promise.

mod conversations;
mod fixtures;
mod frames;
mod git;
mod hooks;
mod keeper;
mod recordings;
mod terminal;

pub struct Target {
    pub name: &'static str,
    pub run: fn(&[u8]),
    /// Valid inputs to start from.
    pub seeds: fn() -> Vec<Vec<u8>>,
    /// What the fuzzer would be slow to guess.
    pub words: fn() -> Vec<String>,
}

pub static TARGETS: [Target; 7] = [
    terminal::TARGET,
    frames::TARGET,
    keeper::TARGET,
    hooks::TARGET,
    recordings::TARGET,
    git::TARGET,
    conversations::TARGET,
];
