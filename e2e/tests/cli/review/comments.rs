//! Comments on lines, on their way to an agent.

use overpane_e2e::server::eventually;
use overpane_e2e::stand_in::{boxed, prompts_taken, wait_for_agent, with_boxed_agent};
use overpane_shared::agent::AgentState;

use super::*;

const PROMPT: &str = "I reviewed your changes. Please address each of these comments.

a:7-8
| two
| three
Join these

b:7 (removed, numbered as before the change)
| seven
Keep größe";

#[tokio::test]
async fn comments_are_kept_until_they_go_through_the_gate_as_one_prompt() {
    let server = with_boxed_agent();
    let project = Repo::with(&server, "shop", &[("a", "1\n")]);
    let ada = Reviewer::at_task(&server, &project);
    let (agent, stranger) = (boxed(&server, &["--cwd", ada.work.folder()]), boxed(&server, &[]));
    let no_agent = server.run(&["--cwd", ada.work.folder(), "--", "cat"]);
    ada.refused("/comments/send", json!({"pane": agent}), &["no comments"]).await;
    ada.refused("/comments", json!({"path": "a", "line": 1, "text": " "}), &["empty"]).await;
    ada.refused("/comments", json!({"path": "../a", "line": 1, "text": "x"}), &["not a path inside"]).await;

    ada.post(
        "/comments",
        json!({"path": "b", "side": "old", "line": 7, "quote": ["seven"], "text": "Keep größe"}),
    )
    .await;
    ada.post("/comments", json!({"path": "a", "line": 9, "text": "Withdrawn"})).await;
    let mut listed =
        ada.post("/comments", json!({"path": "a", "line": 2, "quote": ["two", "three"], "text": "x"})).await;
    listed[0]["text"] = json!("Join these");
    ada.post("/comments", listed[0].clone()).await;
    let bo = ada.colleague("bo", "operator");
    bo.post("/comments", json!({"path": "a", "line": 1, "text": "Not Ada's"})).await;
    for (person, comment) in [(&ada, &listed[1]), (&bo, &listed[0])] {
        person.call(Method::DELETE, "/comments", &[("id", &comment["id"].to_string())], Value::Null).await;
    }

    ada.refused("/comments/send", json!({"pane": stranger}), &["not a pane of fix"]).await;
    ada.refused("/comments/send", json!({"pane": no_agent}), &["not sent"]).await;
    ada.work.write("a", numbers(6) + "two\nthree\n");
    server.ok(&["prompt", &agent, "hold"]);
    wait_for_agent(&server, &agent, "claude", AgentState::Working);
    assert_eq!(ada.post("/comments/send", json!({"pane": agent})).await["outcome"], "queued");
    assert_eq!(
        (ada.get("/comments", &[]).await, &*server.show(&agent).queue.prompts[0].by),
        (json!([]), "Ada L")
    );
    server.write("go", "");
    eventually(|| {
        let taken = prompts_taken(&server);
        (taken == ["hold", PROMPT]).then_some(()).ok_or(format!("{taken:?}"))
    });
    assert_eq!(bo.get("/comments", &[]).await[0]["text"], "Not Ada's");
}
