//! `explain --cast`: the states that a recording goes through. It needs no server.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use anyhow::{Context, Result};
use overpane_agents::machine::{Effect, Verdict};
use overpane_agents::manifest::{Catalog, Manifest};
use overpane_agents::replay::replay;
use overpane_base::home::Home;
use overpane_shared::agent::AgentState;
use serde::Serialize;

use super::output::{self, Output};

#[derive(Serialize)]
struct Change {
    /// Seconds since the start.
    t: f64,
    state: AgentState,
    reason: Option<String>,
    source: String,
    rule: Option<String>,
}

pub fn explain_cast(home: &Home, cast: &Path, kind: &str, output: Output) -> Result<()> {
    let (catalog, mistakes) = Catalog::load(&home.manifests());
    mistakes.iter().for_each(|mistake| output::note(mistake));
    let known: Vec<_> = catalog.all().cloned().chain([Manifest::generic()]).collect();
    let manifest = known.iter().find(|manifest| manifest.kind == kind).with_context(|| {
        let kinds: Vec<_> = known.iter().map(|manifest| manifest.kind.as_str()).collect();
        format!("no agent is called {kind:?}. They are {}", kinds.join(", "))
    })?;
    let file = File::open(cast).with_context(|| format!("cannot open {}", cast.display()))?;
    let mut changes = Vec::new();
    replay(BufReader::new(file), manifest, |at, machine, effects| {
        if effects.contains(&Effect::Changed) {
            let Verdict { state, reason, source, rule, .. } = machine.verdict().clone();
            changes.push(Change { t: at as f64 / 1000.0, state, reason, source, rule });
        }
    })
    .with_context(|| format!("cannot replay {}", cast.display()))?;
    if output.json {
        return changes.iter().try_for_each(|change| output.print(change, |_| String::new()));
    }
    let row = |Change { t, state, reason, source, rule }| {
        [
            format!("{t:.2}"),
            state.as_str().to_owned(),
            reason.unwrap_or_default(),
            source,
            rule.unwrap_or_default(),
        ]
    };
    let heading = ["SECONDS", "STATE", "REASON", "SOURCE", "RULE"].map(str::to_owned);
    let rows: Vec<_> = [heading].into_iter().chain(changes.into_iter().map(row)).collect();
    output::write(output::table(&rows).as_bytes())
}
