//! Fuzz targets. Each takes any bytes, and panics only if overpane does or if it breaks a promise.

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

pub static TARGETS: [Target; 6] =
    [terminal::TARGET, frames::TARGET, keeper::TARGET, hooks::TARGET, recordings::TARGET, git::TARGET];
