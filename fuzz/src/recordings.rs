//! Asciicast files: their markers, their replay as frames, and `explain --cast`.
//!
//! The first byte picks the agent and the cut. The rest is the file.

use overpane_agents::replay::replay;
use overpane_keeper::cast::{self, Event};
use overpane_keeper::player::{Cut, Player};
use overpane_pane::markers;

use crate::fixtures::{self, MANIFESTS};
use crate::{Target, frames, hooks, terminal};

pub const TARGET: Target = Target { name: "recordings", run, seeds, words };

fn run(input: &[u8]) {
    let Some((&choice, cast)) = input.split_first() else { return };
    if let Ok(outline) = markers::outline(1, cast) {
        assert!(outline.markers.iter().all(|marker| marker.at <= outline.length));
    }
    if let Ok(mut player) = Player::new(cast) {
        let mut cut = Cut { from: 0, step: u64::from(choice) * 10, count: 4 };
        while let Ok(clip) = player.clip(cut) {
            let mut replica = None;
            for (_, frame) in clip.frames {
                frames::apply(&mut replica, frame).expect("a clip's frames follow each other");
            }
            if clip.is_last {
                break;
            }
            cut.from = clip.until;
        }
    }
    let manifest = &MANIFESTS[usize::from(choice) % MANIFESTS.len()];
    let mut last = None;
    let _ = replay(cast, manifest, |_, machine, effects| {
        if !effects.is_empty() {
            last = Some(machine.explain(manifest));
        }
    });
}

fn seeds() -> Vec<Vec<u8>> {
    let seed = |agent: u8, lines: String| {
        [&[agent], &b"{\"version\":2,\"width\":60,\"height\":8}\n"[..], lines.as_bytes()].concat()
    };
    let line = |event: &Event| cast::line(event.at, &event.code, &event.text);
    let mut seeds = vec![seed(4, other_lines().concat())];
    for (agent, events) in fixtures::recordings() {
        seeds.extend(events.chunks(6).map(|events| seed(agent, events.iter().map(line).collect())));
    }
    seeds
}

/// The events that the agents' recordings lack.
fn other_lines() -> Vec<String> {
    let markers =
        ["state: done", "turn: ", "prompt: a", "decision: b", "answer: c"].map(|label| ("m", label));
    let others = [("r", "9x3"), ("s", r#"{"state":"working"}"#), ("i", "\r"), ("i", "\x1b"), ("x", "1")];
    markers
        .into_iter()
        .chain(others)
        .zip(1..)
        .map(|((code, text), at)| cast::line(at * 900, code, text))
        .collect()
}

fn words() -> Vec<String> {
    let escaped = |word: String| {
        let quoted = serde_json::to_string(&word).unwrap();
        quoted[1..quoted.len() - 1].to_owned()
    };
    let words = terminal::words().into_iter().chain(hooks::words()).map(escaped);
    words
        .chain(other_lines())
        .chain(fixtures::words(&["\"one_shot\":true,", "9e8"]))
        .filter(|word| word.len() < 64)
        .collect()
}
