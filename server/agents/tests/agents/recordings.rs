//! Real agents' recordings, against the markers in them that say what was true.

use overpane_agents::machine::Effect;
use overpane_agents::manifest::Manifest;
use overpane_agents::replay::replay;

use super::catalog;

/// The milliseconds by which the screen may trail or precede a marker.
const LAG: u64 = 1000;
const LEAD: u64 = 600;

#[test]
fn every_recording_gives_its_true_states_with_and_without_hooks() {
    let (catalog, mut spans) = (catalog(&[]).0, 0);
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/recordings")).unwrap() {
        let entry = entry.unwrap();
        let (name, text) =
            (entry.file_name().into_string().unwrap(), std::fs::read_to_string(entry.path()).unwrap());
        let event = |line| serde_json::from_str::<(f64, String, String)>(line).ok();
        let markers = text.lines().filter_map(event).filter(|(_, code, _)| code == "m");
        let truths: Vec<_> = markers
            .map(|(at, _, text)| {
                ((at * 1000.0) as u64, text.split(':').nth(1).unwrap().replace("interrupted", "ready"))
            })
            .collect();
        for dropped in [&["m"][..], &["m", "h"]] {
            let kept = text
                .lines()
                .filter(|line| event(line).is_none_or(|(_, code, _)| !dropped.contains(&code.as_str())));
            let (cast, mut changes, mut alerts) =
                (kept.collect::<Vec<_>>().join("\n"), Vec::new(), Vec::new());
            let manifest = catalog.get(name.split('-').next().unwrap()).unwrap();
            replay(cast.as_bytes(), &manifest, |at, machine, effects| {
                for effect in effects {
                    match effect {
                        Effect::Changed => changes.push((at, machine.verdict().state.as_str())),
                        Effect::Alert { state, .. } => alerts.push(state.as_str()),
                        _ => {}
                    }
                }
            })
            .unwrap();
            for (index, (start, truth)) in truths.iter().enumerate() {
                let (from, to) =
                    (start + LAG, truths.get(index + 1).map_or(u64::MAX, |next| next.0.saturating_sub(LEAD)));
                if from < to {
                    let standing = changes.iter().rfind(|(at, _)| *at <= from);
                    let mut seen =
                        standing.into_iter().chain(changes.iter().filter(|(at, _)| (from..to).contains(at)));
                    assert!(
                        seen.all(|(_, state)| state == truth),
                        "{name} less {dropped:?}: {truth} at {start}: {changes:?}"
                    );
                    spans += 1;
                }
            }
            let alarming = truths
                .iter()
                .map(|(_, truth)| truth.as_str())
                .filter(|truth| ["needs_you", "done", "failed"].contains(truth));
            let is_blocked = truths.iter().any(|(_, truth)| truth == "blocked");
            assert_eq!(alerts.extract_if(.., |state| *state == "blocked").count() > 0, is_blocked, "{name}");
            assert_eq!(alerts, alarming.collect::<Vec<_>>(), "{name} less {dropped:?}");
        }
    }
    assert!(spans > 300, "only {spans} spans");
}

#[test]
fn a_bad_recording_is_refused_with_its_line() {
    let header = "{\"version\":2,\"width\":80,\"height\":24}\n[0,\"r\",\"47x20\"]\n[0,\"s\",\"{\\\"state\\\":\\\"done\\\"}\"]\n";
    let bad_events = ["[1,\"o\"]", "[-1,\"o\",\"\"]", "[1,\"r\",\"0x0\"]", "[1,\"h\",\"{\"]"];
    let cases = bad_events.map(|event| (format!("{header}{event}"), "line 4"));
    for (cast, line) in cases.into_iter().chain([(String::new(), "line 1"), ("{}".to_owned(), "line 1")]) {
        let error = replay(cast.as_bytes(), &Manifest::generic(), |_, _, _| {}).unwrap_err();
        assert!(error.to_string().starts_with(line), "{cast}: {error:#}");
    }
}
