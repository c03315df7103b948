//! The state machine and the manifests, with no process around them.

mod activity;
mod manifests;
mod marked;
mod recordings;
mod states;

use std::sync::Arc;

use overpane_agents::machine::{Effect, Machine, Observation};
use overpane_agents::manifest::{Catalog, Manifest};
use overpane_keeper::emulator::Emulator;
use overpane_shared::agent::AgentState;
use overpane_shared::geometry::{Epoch, Size};
use serde_json::{Value, json};

/// The catalog with these files in the user's folder, and its mistakes without the folder's name.
fn catalog(files: &[(&str, &str)]) -> (Catalog, Vec<String>) {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    let (catalog, mistakes) = Catalog::load(folder.path());
    let prefix = format!("{}/", folder.path().display());
    (catalog, mistakes.iter().map(|mistake| mistake.replace(&prefix, "")).collect())
}

/// An agent in a terminal 47 columns wide, on a clock that the test moves.
struct Pane {
    manifest: Arc<Manifest>,
    machine: Machine,
    emulator: Emulator,
    now: u64,
    effects: Vec<Effect>,
}

impl Pane {
    fn new(kind: &str) -> Self {
        Self::with(catalog(&[]).0.get(kind).unwrap(), false)
    }

    fn custom(kind: &str, text: &str) -> Self {
        let (catalog, mistakes) = catalog(&[(&format!("{kind}.toml"), text)]);
        assert_eq!(mistakes, [""; 0]);
        Self::with(catalog.get(kind).unwrap(), false)
    }

    fn with(manifest: Arc<Manifest>, one_shot: bool) -> Self {
        let now = 1_800_000_000_000;
        let emulator = Emulator::new(Size::new(47, 40).unwrap(), 100, Epoch(1));
        Self { machine: Machine::new(&manifest, one_shot, now), manifest, emulator, now, effects: Vec::new() }
    }

    fn step(&mut self, observation: Observation<'_>) -> &mut Self {
        self.effects.extend(self.machine.step(&self.manifest, observation, self.now));
        self
    }

    fn print(&mut self, output: &str) -> &mut Self {
        let output = output.replace('\n', "\r\n");
        self.emulator.feed_all(output.as_bytes());
        for signal in self.emulator.take_effects().signals {
            self.step(Observation::Signal(&signal));
        }
        if self.manifest.wants_lines() {
            self.step(Observation::Output(output.as_bytes()));
        }
        let screen = self.emulator.screen();
        self.step(Observation::Screen(&screen)).wait(10)
    }

    fn draw(&mut self, screen: &str) -> &mut Self {
        self.print(&format!("\x1b[2J\x1b[H{screen}"))
    }

    fn title(&mut self, title: &str) -> &mut Self {
        self.print(&format!("\x1b]0;{title}\x07"))
    }

    fn keys(&mut self, keys: &str) -> &mut Self {
        self.step(Observation::Input(keys.as_bytes())).wait(10)
    }

    /// A hook that returns at once, with no opinion.
    fn hook(&mut self, event: &str, payload: Value) -> &mut Self {
        self.step(Observation::Hook { event, payload: &payload });
        self.step(Observation::HookEnded { event, reply: Some(&json!({})) }).wait(10)
    }

    fn wait(&mut self, milliseconds: u64) -> &mut Self {
        let end = self.now + milliseconds;
        while let Some(tick) = self.machine.next_tick().filter(|&tick| tick <= end) {
            assert!(tick > self.now, "a tick that is due already would spin");
            self.now = tick;
            self.step(Observation::Tick);
        }
        self.now = end;
        self
    }

    #[track_caller]
    fn is(&mut self, state: AgentState) -> &mut Self {
        assert_eq!(self.machine.verdict().state, state, "{:#?}", self.machine.explain(&self.manifest));
        self
    }

    fn alerts(&self) -> Vec<AgentState> {
        let state =
            |effect: &Effect| if let Effect::Alert { state, .. } = effect { Some(*state) } else { None };
        self.effects.iter().filter_map(state).collect()
    }
}
