//! What hooks alone tell: the states, the turn's texts, the tool and the subagents.

use overpane_agents::machine::{Effect, Observation};
use overpane_shared::agent::AgentState::{Done, NeedsYou, Ready, Working};
use serde_json::json;

use super::Pane;

fn with_a_subagent() -> Pane {
    let mut pane = Pane::new("claude");
    pane.hook("SessionStart", json!({"session_id": "one"})).is(Ready);
    pane.hook("UserPromptSubmit", json!({"prompt": "Go", "model": "opus"}));
    pane.hook("PreToolUse", json!({"tool_name": "Agent", "tool_input": {"description": "Look"}}));
    pane.hook("SubagentStart", json!({"agent_id": "a"}));
    pane
}

#[test]
fn subagents_form_a_tree_with_their_states_and_tools() {
    let mut pane = with_a_subagent();
    let call = json!({"agent_id": "b", "tool_name": "Bash", "tool_input": {"command": "ls"}});
    pane.hook("PreToolUse", json!({"agent_id": "a", "tool_name": "Agent"}))
        .hook("SubagentStart", json!({"agent_id": "b"}));
    pane.hook("PreToolUse", call.clone()).hook("PermissionRequest", call.clone()).is(NeedsYou);
    let activity = pane.machine.activity();
    let [a, b] = &activity.subagents[..] else { panic!("{activity:?}") };
    assert_eq!(
        (a.label.as_str(), a.state, b.parent.as_deref(), b.state),
        ("Look", Working, Some("a"), NeedsYou)
    );
    assert_eq!((b.tool.as_ref().unwrap().argument.as_str(), activity.model.as_deref()), ("ls", Some("opus")));
    let tasks = json!({"background_tasks": [{"id": "a", "type": "subagent", "status": "running"}]});
    pane.hook("PostToolUse", call).hook("Stop", tasks).wait(10_000).is(Working);
    pane.hook("SubagentStop", json!({"agent_id": "a"}))
        .hook("UserPromptSubmit", json!({"prompt": "<task-notification>"}));
    let activity = pane.hook("Stop", json!({})).is(Done).machine.activity();
    assert_eq!((activity.prompt.as_deref(), activity.tool, activity.subagents), (Some("Go"), None, vec![]));
    assert_eq!(pane.alerts(), [NeedsYou, Done]);
}

#[test]
fn no_subagent_outlives_its_session_or_its_process() {
    let mut pane = with_a_subagent();
    assert_eq!(pane.machine.activity().subagents.len(), 1);
    assert_eq!(
        pane.hook("SessionStart", json!({"session_id": "two"})).is(Ready).machine.activity(),
        Default::default()
    );
    assert_eq!(with_a_subagent().step(Observation::Exited(None)).machine.activity().subagents, []);
}

#[test]
fn a_stored_machine_is_small_and_goes_on_with_its_turn() {
    let (mut pane, long) = (Pane::new("claude"), "é".repeat(100_000));
    pane.hook("UserPromptSubmit", json!({"prompt": long}));
    let stored = serde_json::to_string(&pane.machine).unwrap();
    assert!(stored.len() < 8000, "{} bytes", stored.len());
    pane.machine = serde_json::from_str(&stored).unwrap();
    pane.is(Working).hook("Stop", json!({"last_assistant_message": "Hello"})).is(Done);
    assert!(pane.effects.contains(&Effect::TurnBegan { prompt: Some(long) }));
    assert!(pane.effects.contains(&Effect::TurnEnded { answer: Some("Hello".into()) }));
}

#[test]
fn hooks_that_come_after_their_turn_add_only_its_texts() {
    let mut pane = Pane::new("claude");
    pane.print("\x1b]7501;state=working\x07").wait(5000).print("\x1b]7501;state=done\x07").effects.clear();
    pane.now -= 4000;
    pane.hook("UserPromptSubmit", json!({"prompt": "Go"}))
        .hook("Stop", json!({"last_assistant_message": "Hello"}))
        .is(Done);
    assert_eq!(
        pane.effects,
        [Effect::TurnPrompt("Go".into()), Effect::TurnEnded { answer: Some("Hello".into()) }]
    );
}
