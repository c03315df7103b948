//! Staging, discarding and committing.

use std::fs;

use overpane_shared::review::Staged;

use super::*;
use crate::program;

const WHO: &str = "--format=%an <%ae>, by %cn: %B";

#[tokio::test]
async fn a_commit_takes_what_is_staged_and_names_who_made_it() {
    let server = Server::start();
    let project = Repo::with(&server, "shop", &[(ODD, "1\n"), ("b.rs", "1\n")]);
    let ada = Reviewer::at_task(&server, &project);
    ada.refused("/commit", json!({"message": "x", "all": true}), &["nothing to commit"]).await;
    for path in [ODD, "b.rs", "*"] {
        ada.work.write(path, "2\n");
    }
    ada.refused("/commit", json!({"message": "x"}), &["nothing is staged"]).await;
    ada.refused("/stage", json!({"paths": ["../x"], "staged": true}), &["no uncommitted change"]).await;
    ada.post("/stage", json!({"paths": [ODD, "*"], "staged": true})).await;
    ada.post("/stage", json!({"paths": ["*"], "staged": false})).await;
    ada.work.write(ODD, "three\n");
    let staged: Vec<_> =
        ada.changes("uncommitted").await.files.iter().map(|file| file.staged.unwrap()).collect();
    assert_eq!(staged, [Staged::No, Staged::Partly, Staged::No]);

    ada.refused("/commit", json!({"message": " \n"}), &["needs a message"]).await;
    let message = "--amend $(touch x) \"é\"\n\n#12 stays";
    ada.post("/commit", json!({"message": message})).await;
    assert_eq!(
        ada.work.git(&["log", "-1", WHO]),
        format!("Ada L <ada.l@overpane.invalid>, by Tester: {message}")
    );
    assert_eq!(
        ada.work.git(&["show", "--format=", "--shortstat"]).trim(),
        "1 file changed, 1 insertion(+), 1 deletion(-)"
    );

    let hook = "#!/bin/sh\ngit diff --cached --quiet -- '*.rs' || { echo 'the lint failed'; exit 1; }\n";
    let hook = program(&server, "shop/.git/hooks/pre-commit", hook);
    ada.refused("/commit", json!({"message": "x", "all": true}), &["the lint failed"]).await;
    fs::remove_file(hook).unwrap();
    ada.colleague("owner", "owner").commit_all("The rest").await;
    assert_eq!(ada.work.git(&["log", "-1", WHO]), "Tester <tester@example.com>, by Tester: The rest");
    assert_eq!(ada.listed("uncommitted").await, [""; 0]);
    assert_has(&ada.get("", &[]).await["history"].to_string(), &["Ada L", "The rest"]);
}

#[tokio::test]
async fn a_discard_loses_only_what_was_named_as_it_was_seen() {
    let server = Server::start();
    let files =
        [(ODD, "1\n"), ("gone", "x\n"), ("kept", "1\n"), ("moved", &numbers(20)), ("was a file", "y\n")];
    let project = Repo::with(&server, "shop", &files);
    let ada = Reviewer::at(&server, &project);
    project.git(&["mv", "moved", "there"]);
    project.git(&["rm", "gone", "was a file"]);
    for path in [ODD, "kept", "*", "deep/er/new", "was a file/inside"] {
        project.write(path, "2\n");
    }
    project.git(&["add", "deep"]);

    let seen = ada.sighted(ODD).await;
    project.write(ODD, "the agent went on\n");
    ada.refused("/discard", json!({"files": [ada.sighted("*").await, seen]}), &[ODD, "has changed since"])
        .await;
    ada.refused(
        "/discard",
        json!({"files": [ada.sighted("was a file").await]}),
        &["was a file/inside is in the way"],
    )
    .await;
    assert_eq!(ada.changes("uncommitted").await.files.len(), 8);

    let all = ada.changes("uncommitted").await.files;
    let files: Vec<Sighted> = all.iter().filter(|file| file.path != "kept").map(Into::into).collect();
    ada.post("/discard", json!({"files": files})).await;
    assert_eq!(project.git(&["status", "--porcelain"]), " M kept");
    assert!(!project.path.join("deep").exists());
}

#[tokio::test]
async fn a_repository_with_no_commits_and_no_identity_gets_its_first() {
    let server = Server::start();
    let project = Repo::empty(&server, "shop");
    server.write(".gitconfig", "");
    let ada = Reviewer::at(&server, &project);
    project.write(ODD, "1\n");
    project.write("b", "1\n");
    assert_eq!(ada.listed("branch").await, [format!("Added {ODD} +1 -0"), "Added b +1 -0".to_owned()]);
    assert_eq!(ada.get("/branch", &[]).await["commits"], json!([]));
    ada.refused("/push", json!({}), &["no commit"]).await;
    ada.post("/stage", json!({"paths": [ODD, "b"], "staged": true})).await;
    ada.post("/stage", json!({"paths": [ODD], "staged": false})).await;
    assert_eq!(ada.patch("b").await, ["+1"]);
    ada.post("/discard", json!({"files": [ada.sighted("b").await]})).await;
    ada.commit_all("First").await;
    assert_eq!(project.git(&["log", WHO]), "Ada L <ada.l@overpane.invalid>, by Ada L: First");
    assert_eq!(project.git(&["ls-files", "-z"]), format!("{ODD}\0"));
}

#[tokio::test]
async fn a_plain_folder_leaves_the_repository_around_it_alone() {
    let server = Server::start();
    let around = Repo::with(&server, "shop", &[("plain/a", "1\n")]);
    fs::rename(around.path.join(".git"), around.path.join("later")).unwrap();
    let ada = Reviewer::at(&server, &Repo::at(&server, around.path.join("plain")));
    fs::rename(around.path.join("later"), around.path.join(".git")).unwrap();
    around.write("plain/a", "2\n");
    ada.refused("/commit", json!({"message": "x", "all": true}), &["not a git repository"]).await;
    assert_eq!(ada.call(Method::GET, "/changes", &[], Value::Null).await.0, 409);
}
