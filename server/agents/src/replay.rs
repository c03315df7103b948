//! Runs a recording through the emulator and the state machine, as a pane would have.

use std::io::BufRead;

use anyhow::{Context, Result, bail, ensure};
use overpane_keeper::cast::{Event, Reader, parse};
use overpane_keeper::emulator::Emulator;
use overpane_shared::agent::AgentState;
use overpane_shared::geometry::Epoch;
use serde::Deserialize;
use serde_json::Value;

use super::machine::{Effect, Machine, Observation};
use super::manifest::Manifest;

/// The least time between two screens, as for a live pane.
const SCREEN_INTERVAL: u64 = 100;

/// The machine's clock at the start of a recording. It takes zero for "never".
pub const START: u64 = 1_000_000_000;

#[derive(Deserialize)]
struct Hook {
    event: String,
    payload: Option<Value>,
    reply: Option<Value>,
    #[serde(default)]
    cancelled: bool,
}

#[derive(Deserialize)]
struct Report {
    state: Option<AgentState>,
    reason: Option<String>,
    message: Option<String>,
}

/// Replays an asciicast. `watch` gets the milliseconds since its start, the machine and the effects: first
/// for the new machine, as a change, and then for each step.
pub fn replay(
    cast: impl BufRead,
    manifest: &Manifest,
    mut watch: impl FnMut(u64, &Machine, &[Effect]),
) -> Result<()> {
    let mut reader = Reader::new(cast)?;
    let machine = Machine::new(manifest, reader.one_shot, START);
    watch(0, &machine, &[Effect::Changed]);
    let emulator = Emulator::new(reader.size, 0, Epoch(1));
    let mut player =
        Player { manifest, machine, emulator, watch, now: START, looked: START, look_at: Some(START) };
    while let Some(event) = reader.event()? {
        player.play(event).with_context(|| format!("line {}", reader.line_number))?;
    }
    ensure!(!reader.is_cut_short(), "line {}: expected [seconds, code, text]", reader.line_number + 1);
    // What the last event set going may take a moment to land.
    player.run_until(player.now + 1000);
    Ok(())
}

struct Player<'a, W> {
    manifest: &'a Manifest,
    machine: Machine,
    emulator: Emulator,
    watch: W,
    now: u64,
    looked: u64,
    /// When the machine is next given the screen, if it may have changed.
    look_at: Option<u64>,
}

impl<W: FnMut(u64, &Machine, &[Effect])> Player<'_, W> {
    fn play(&mut self, Event { at, code, text }: Event) -> Result<()> {
        self.run_until(START + at);
        match code.as_str() {
            "o" => self.output(text.as_bytes()),
            "i" => self.step(Observation::Input(text.as_bytes())),
            "r" => {
                self.emulator.resize(text.parse()?);
                self.output(&[]);
            }
            "h" => match parse(text.as_bytes()).context("not a hook's event")? {
                Hook { event, reply, cancelled, .. } if cancelled || reply.is_some() => {
                    self.step(Observation::HookEnded { event: &event, reply: reply.as_ref() });
                }
                Hook { event, payload, .. } => {
                    self.step(Observation::Hook { event: &event, payload: &payload.unwrap_or_default() });
                }
            },
            "s" => {
                let Report { state, reason, message } = parse(text.as_bytes()).context("not a report")?;
                self.step(Observation::Report {
                    state,
                    reason: reason.as_deref(),
                    message: message.as_deref(),
                });
            }
            "x" => self.step(Observation::Exited(text.parse().ok())),
            "m" => {}
            _ => bail!("{code:?} is not a kind of event. They are o, i, r, h, s, x and m"),
        }
        Ok(())
    }

    fn output(&mut self, output: &[u8]) {
        self.emulator.feed_all(output);
        for signal in self.emulator.take_effects().signals {
            self.step(Observation::Signal(&signal));
        }
        if self.manifest.wants_lines() && !output.is_empty() {
            self.step(Observation::Output(output));
        }
        // A keeper holds a frame back during a synchronized update, but not for ever.
        let delay = if self.emulator.is_mid_update() { SCREEN_INTERVAL } else { 0 };
        let due = (self.looked + SCREEN_INTERVAL).max(self.now + delay);
        self.look_at = Some(if delay > 0 { due } else { self.look_at.map_or(due, |at| at.min(due)) });
    }

    /// Gives the machine the screens and ticks that fall due up to then.
    fn run_until(&mut self, time: u64) {
        while let Some(due) =
            self.look_at.into_iter().chain(self.machine.next_tick()).min().filter(|&due| due <= time)
        {
            self.now = self.now.max(due);
            if self.look_at.take_if(|at| *at == due).is_some() {
                self.looked = self.now;
                let screen = self.emulator.screen();
                self.step(Observation::Screen(&screen));
            } else {
                self.step(Observation::Tick);
            }
        }
        self.now = self.now.max(time);
    }

    fn step(&mut self, observation: Observation<'_>) {
        let effects = self.machine.step(self.manifest, observation, self.now);
        (self.watch)(self.now - START, &self.machine, &effects);
    }
}
