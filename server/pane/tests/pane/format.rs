//! The names in a pane's stored record. A field that is read by another name would silently get its default.

use std::collections::BTreeSet;

use overpane_pane::{FailedCheck, Request};
use overpane_shared::decision::{Answer, Choice};
use overpane_shared::inbox::Cause;
use serde_json::Value;

use crate::world::{Conditions, World, prompt};

fn add_paths(value: &Value, path: &str, all: &mut BTreeSet<String>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| add_paths(item, path, all)),
        Value::Object(fields) => {
            for (name, field) in fields {
                let path = format!("{path}.{name}");
                add_paths(field, &path, all);
                all.insert(path);
            }
        }
        _ => {}
    }
}

#[test]
fn no_stored_field_is_renamed_or_removed_unnoticed() {
    let (mut world, mut found) = (World::new(Conditions::default()), BTreeSet::new());
    let mut watch = |world: &mut World| {
        for _ in 0..300 {
            world.pass(10);
            add_paths(
                &serde_json::from_str(world.database.record.as_ref().unwrap()).unwrap(),
                "",
                &mut found,
            );
        }
    };
    let _sent = ["one", "ask", "show", "last"].map(|text| world.send(prompt(text, true)));
    for _ in 0..2 {
        world.until("a card", |world| world.shown.decisions.iter().any(|it| !it.card.choices.is_empty()));
        watch(&mut world);
        let (id, answer) = (
            world.shown.decisions[0].id.clone(),
            Answer { request_id: None, choice: Choice::Allow, message: None, answers: Vec::new() },
        );
        let _answered = world.send(|reply| Request::Answer { id, answer, by: "ada".into(), reply });
        watch(&mut world);
    }
    let failed =
        FailedCheck { cause: Cause::CheckFailed, since: "1".into(), message: "No".into(), alerts: true };
    let _told = world.send(|reply| Request::FailedChecks(vec![failed], reply));
    watch(&mut world);
    world.agent.failure = Some("Usage limit reached");
    let _sent = ["again", "behind"].map(|text| world.send(prompt(text, true)));
    watch(&mut world);

    let known: BTreeSet<String> = include_str!("stored_fields.txt").lines().map(str::to_owned).collect();
    let (gone, new): (Vec<_>, Vec<_>) =
        (known.difference(&found).collect(), found.difference(&known).collect());
    assert!(gone.is_empty(), "keep reading these, with `serde(rename)` or a migration: {gone:#?}");
    assert!(new.is_empty(), "give these defaults, and add them to stored_fields.txt: {new:#?}");
}
