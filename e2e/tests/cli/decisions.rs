//! Cards, and answers through waiting hooks and through keys.

use std::fs;

use overpane_e2e::server::{Server, eventually};
use overpane_e2e::stand_in::{boxed, typed, wait_for_agent, with_boxed_agent};
use overpane_shared::agent::AgentState::Done;
use overpane_shared::decision::{Choice, Decision, Detail, Kind};
use overpane_shared::pane::Happening;
use serde_json::{Value, json};

use crate::assert_has;

/// Has the agent run a command, and returns the first card that is as wanted.
#[track_caller]
fn card(server: &Server, command: &str, wanted: impl Fn(&Decision) -> bool) -> Decision {
    server.write("script", command);
    server.ok(&["prompt", "p1", ". ~/script"]);
    until_card(server, wanted)
}

#[track_caller]
fn until_card(server: &Server, wanted: impl Fn(&Decision) -> bool) -> Decision {
    eventually(|| open(server).into_iter().find(&wanted).ok_or_else(|| format!("{:?}", open(server))))
}

fn open(server: &Server) -> Vec<Decision> {
    serde_json::from_str(&server.ok(&["decisions", "--json"])).unwrap()
}

fn is_held(decision: &Decision) -> bool {
    decision.card.takes_message
}

/// What the waiting hook printed, once its turn is over.
fn reply(server: &Server) -> Value {
    wait_for_agent(server, "p1", "claude", Done);
    let read = || fs::read_to_string(server.home().join("reply")).map_err(|error| error.to_string());
    serde_json::from_str::<Value>(&eventually(read)).unwrap_or_default()["hookSpecificOutput"]["decision"]
        .take()
}

fn requesting(tool: &str, input: Value) -> String {
    format!("request '\"tool_name\": \"{tool}\", \"tool_input\": {input}' {tool}")
}

fn agent() -> Server {
    let server = with_boxed_agent();
    boxed(&server, &[]);
    server
}

#[test]
fn a_hook_gets_the_first_answer_once_even_after_a_restart_and_the_log_says_whose() {
    let mut server = agent();
    let rule = json!([{
        "type": "addRules", "rules": [{"toolName": "Bash", "ruleContent": "make *"}],
        "behavior": "allow", "destination": "session",
    }]);
    let asked = card(&server, &format!("ask 'make all' ', \"permission_suggestions\": {rule}'"), is_held);
    assert_eq!(
        (&*asked.card.summary, &asked.card.choices[..]),
        ("Bash: make all", &[Choice::Allow, Choice::Always, Choice::Deny][..])
    );
    assert_has(&server.ok(&["decisions"]), &[&asked.id, "Always allows Bash(make *), for this session."]);
    server.post("/panes/p1/seen", &json!({"revision": 99}));
    server.crash();
    server.serve();
    assert_eq!(open(&server), std::slice::from_ref(&asked));

    let path = format!("/decisions/{}/answer", asked.id);
    let answers = ["one", "two"].map(|id| json!({"request_id": id, "choice": "always"}));
    let results = std::thread::scope(|scope| {
        answers
            .each_ref()
            .map(|answer| scope.spawn(|| server.post(&path, answer)))
            .map(|one| one.join().unwrap())
    });
    let winner = results.iter().position(|result| result.0 == 200).unwrap();
    assert_eq!(
        results[1 - winner],
        (409, json!({"error": format!("owner answered {} first: always", asked.id)}))
    );
    assert_eq!(server.post(&path, &answers[winner]), results[winner]);
    assert_eq!(reply(&server), json!({"behavior": "allow", "updatedPermissions": rule}));
    let logged = server.events(None).into_iter().filter_map(|event| match event.what {
        Happening::Answered { id, by, choice, .. } => Some((id, by, choice)),
        _ => None,
    });
    assert_eq!(logged.collect::<Vec<_>>(), [(asked.id, "owner".to_owned(), Choice::Always)]);
}

#[test]
fn an_answer_in_the_terminal_or_a_hook_that_ran_out_ends_the_card_and_approves_nothing() {
    let server = agent();
    let asked = card(&server, "ask make; hold", is_held);
    assert_has(&server.fails(1, &["answer", &asked.id, "always"]), &["its choices are allow, deny"]);
    server.ok(&["keys", "p1", "1"]);
    assert_has(&server.fails(1, &["answer", &asked.id, "allow"]), &["answered in the terminal"]);
    server.write("go", "");
    assert_eq!(reply(&server), Value::Null);

    let asked = card(&server, "ask make", is_held);
    let spool = fs::read_dir(server.state().join("hooks/spool")).unwrap().map(|file| file.unwrap().path());
    let holds: Vec<_> = spool.filter(|path| path.extension().is_some_and(|end| end == "reply")).collect();
    assert_eq!(holds.len(), 1, "the first hook was let go");
    fs::write(&holds[0], "\n").unwrap();
    eventually(|| (!holds[0].exists()).then_some(()).ok_or(String::new()));
    assert_has(&server.fails(1, &["answer", &asked.id, "allow"]), &["ran out"]);
    let by_keys = until_card(&server, |decision| decision.id != asked.id);
    assert_eq!(by_keys.card.choices, [Choice::Allow, Choice::Deny]);
    assert_has(&server.fails(1, &["answer", "p1-d99", "allow"]), &["no decision"]);
    assert_has(&server.fails(1, &["answer", "nonsense", "allow"]), &["no decision"]);
}

#[test]
fn edits_questions_and_plans_have_their_own_cards_and_replies() {
    let server = agent();
    let edit = json!({"file_path": "/shop/a.txt", "old_string": "one\ntwo", "new_string": "one\n2"});
    let asked = card(&server, &requesting("Edit", edit), is_held);
    let diff = "@@ one occurrence\n one\n-two\n+2\n".to_owned();
    assert_eq!(asked.card.detail, Detail::Diff { path: "/shop/a.txt".to_owned(), diff });
    server.ok(&["answer", &asked.id, "deny", "--message", "Spell \"it\"\nout"]);
    assert_eq!(reply(&server), json!({"behavior": "deny", "message": "Spell \"it\"\nout"}));

    let options = json!([{"label": "A"}, {"label": "B"}]);
    let questions = json!([
        {"question": "Which?", "header": "One", "options": options},
        {"question": "And?", "options": options, "multiSelect": true},
    ]);
    let asked = card(&server, &requesting("AskUserQuestion", json!({"questions": questions})), is_held);
    assert_eq!(asked.card.kind, Kind::Question);
    assert_has(&server.fails(1, &["answer", &asked.id, "allow"]), &["2 questions"]);
    assert_has(
        &server.fails(1, &["answer", &asked.id, "--answers", r#"{"One": "A"}"#]),
        &["nothing for \"And?\""],
    );
    assert_has(
        &server.fails(1, &["answer", &asked.id, "--answers", r#"[["A", "B"], "A"]"#]),
        &["takes one answer"],
    );
    server.ok(&["answer", &asked.id, "--answers", r#"{"And?": ["A", "B"], "One": "my own"}"#]);
    let answered = json!({"questions": questions, "answers": {"Which?": "my own", "And?": "A, B"}});
    assert_eq!(reply(&server), json!({"behavior": "allow", "updatedInput": answered}));

    // Longer than a pipe holds, and than a card shows.
    let plan = json!({"plan": format!("# Restock\n{}", "Count. ".repeat(12_000))});
    let asked = card(&server, &requesting("ExitPlanMode", plan.clone()), is_held);
    assert_eq!((asked.card.kind, &*asked.card.summary, asked.card.is_cut), (Kind::Plan, "Restock", true));
    server.ok(&["answer", &asked.id, "allow"]);
    assert_eq!(reply(&server), json!({"behavior": "allow", "updatedInput": plan}));
}

#[test]
fn a_key_answers_only_the_very_dialog_and_other_dialogs_are_read_only() {
    let server = agent();
    let from_subagent = r#"ask 'rm a' ', "agent_id": "a1"'"#;
    let asked = card(&server, from_subagent, |decision| !decision.card.choices.is_empty());
    assert_eq!(asked.card.detail, Detail::Command { command: "rm a".to_owned(), description: None });
    assert_eq!(
        (&asked.card.choices[..], asked.card.takes_message),
        (&[Choice::Allow, Choice::Deny][..], false)
    );
    server.ok(&["answer", &asked.id, "allow"]);
    assert_eq!((reply(&server), typed(&server).pop()), (Value::Null, Some('1')));

    let script =
        "dialog 'rm b'; hold; dialog 'rm c'; key; draw 'Pick one'; status blocked:kind=question; hold";
    let first = card(&server, script, |decision| !decision.card.choices.is_empty());
    let before = typed(&server);
    server.write("go", "");
    server.wait_for("p1", "rm c");
    assert_has(&server.fails(1, &["answer", &first.id, "allow"]), &["no longer open"]);
    let second = until_card(&server, |decision| decision.id != first.id);
    assert!(matches!(&second.card.detail, Detail::Text { text } if text.contains("rm c")), "{second:?}");
    assert_eq!(typed(&server), before);
    server.ok(&["answer", &second.id, "deny"]);
    assert_eq!(typed(&server), before + "\x1b");

    let question = until_card(&server, |decision| decision.card.kind == Kind::Question);
    assert_eq!(question.card.choices, []);
    assert_has(&server.fails(1, &["answer", &question.id, "deny"]), &["only in its terminal"]);
    server.ok(&["kill", "p1"]);
    assert_eq!(open(&server), []);
}
