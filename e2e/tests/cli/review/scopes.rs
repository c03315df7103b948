//! One commit, what is new since a look, hidden whitespace and encodings.

use overpane_e2e::repo::Repo;
use overpane_e2e::server::Server;
use reqwest::Method;
use serde_json::{Value, json};

use super::{ODD, Reviewer, numbers};

fn changed(diff: &Value) -> Vec<&str> {
    let lines = diff["content"]["lines"].as_array().unwrap().iter();
    lines
        .filter(|line| line["old"].is_null() || line["new"].is_null())
        .map(|line| line["text"].as_str().unwrap())
        .collect()
}

#[tokio::test]
async fn a_commit_is_compared_with_its_parent_and_the_first_with_nothing() {
    let server = Server::start();
    let ada = Reviewer::at_task(&server, &Repo::with(&server, "shop", &[("a", &numbers(20))]));
    ada.work.git(&["mv", "--", "a", ODD]);
    ada.work.commit("Move", &[(ODD, &numbers(21))]);
    ada.work.commit("More", &[(ODD, &numbers(22))]);
    let scope = |name| format!("commit-{}", ada.work.git(&["rev-parse", name]));
    assert_eq!(ada.listed(&scope("HEAD~2")).await, ["Added a +20 -0"]);
    assert_eq!(ada.listed(&scope("HEAD^")).await, [format!("Renamed {ODD} +1 -0")]);
    assert_eq!(
        changed(&ada.get("/diff", &[("scope", &scope("HEAD^")), ("path", ODD), ("from", "a")]).await),
        ["line 21"]
    );
    assert!(server.ok(&["task", "diff", "fix", "--commit", &scope("HEAD")[7..14]]).ends_with("\n+line 22\n"));
    for (scope, status) in [("commit-0000000", 404), ("commit---all", 400)] {
        assert_eq!(ada.call(Method::GET, "/changes", &[("scope", scope)], Value::Null).await.0, status);
    }
}

#[tokio::test]
async fn what_is_new_counts_from_each_persons_last_look_at_other_files() {
    let server = Server::start();
    let ada = Reviewer::at_task(&server, &Repo::with(&server, "shop", &[("a", "1\n")]));
    let grace = ada.colleague("Grace", "operator");
    ada.work.write("a", "1\n2\n");
    assert_eq!(ada.listed("since-look").await, [""; 0]);
    ada.post("/look", json!({})).await;
    ada.work.commit("Amended later", &[("a", "1\n2\n3\n")]);
    grace.post("/look", json!({})).await;
    ada.work.write("b", "new\n");

    // As with a reload, a second look at the same files takes nothing away.
    for _ in 0..2 {
        ada.post("/look", json!({})).await;
        assert_eq!(ada.listed("since-look").await, ["Modified a +1 -0", "Added b +1 -0"]);
    }
    assert_eq!(changed(&ada.get("/diff", &[("scope", "since-look"), ("path", "a")]).await), ["3"]);
    assert_eq!(grace.listed("since-look").await, ["Added b +1 -0"]);
    ada.work.write("c", "new\n");
    ada.post("/look", json!({})).await;
    assert_eq!(ada.listed("since-look").await, ["Added c +1 -0"]);
    ada.post("/look", json!({"is_done": true})).await;
    assert_eq!(ada.listed("since-look").await, [""; 0]);
}

#[tokio::test]
async fn whitespace_can_be_hidden_and_an_encoding_hides_nothing() {
    let server = Server::start();
    let project = Repo::with(&server, "shop", &[("a", "if\nthen\nend\n"), ("wide", "a\n")]);
    project.write("old", b"caf\xe9\n");
    project.commit("Latin-1", &[]);
    let ada = Reviewer::at_task(&server, &project);
    ada.work.write("a", "if\n\tthen \nfin\n");
    ada.work.write("old", b"caf\xe8\n");
    ada.work.write("wide", b"\xff\xfea\0\n\0");
    assert_eq!(changed(&ada.get("/diff", &[("path", "a"), ("hide_space", "true")]).await), ["end", "fin"]);
    assert_eq!(ada.patch("old").await, [r"-caf\xE9", r"+caf\xE8"]);
    let wide = ada.diff("wide").await;
    assert_eq!(
        [wide.old.unwrap().encoding.as_deref(), wide.new.unwrap().encoding.as_deref()],
        [None, Some("UTF-16")]
    );
}
