//! Merging, pushing and pull requests.

use std::fs;

use overpane_e2e::stand_in::with_gh;

use super::*;

/// All that a merge could disturb.
fn state(repo: &Repo) -> [String; 3] {
    [&["show-ref", "--head"][..], &["status", "--porcelain=v2"], &["diff", "HEAD"]].map(|args| repo.git(args))
}

#[tokio::test]
async fn a_merge_names_its_person_whether_or_not_the_base_is_checked_out() {
    let server = Server::start();
    let project = Repo::with(&server, "my 'shop'", &[(ODD, "1\n"), ("own", "1\n")]);
    let ada = Reviewer::at_task(&server, &project);
    ada.work.write(ODD, "2\n");
    ada.refused("/merge", json!({}), &["Commit first"]).await;
    ada.commit_all("Two").await;
    project.commit("Meanwhile", &[("other", "1\n")]);

    project.write(ODD, "edited in the main checkout\n");
    let before = state(&project);
    ada.refused("/merge", json!({}), &["main is as it was", "would be overwritten"]).await;
    assert_eq!(state(&project), before);

    project.git(&["restore", "."]);
    project.write("own", "not committed\n");
    assert_eq!(ada.post("/merge", json!({})).await["outcome"], "merged");
    assert_eq!(project.git(&["log", "-1", "--format=%an: %s"]), "Ada L: Merge fix into main");
    assert_eq!((&*project.read(ODD), &*project.git(&["status", "--porcelain"])), ("2\n", " M own"));
    assert_eq!(ada.listed("branch").await, [""; 0]);

    project.git(&["switch", "--detach"]);
    ada.work.git(&["switch", "--detach"]);
    ada.work.write(ODD, "3\n");
    assert_eq!(ada.patch(ODD).await, ["-2", "+3"]);
    ada.commit_all("Three").await;
    ada.refused("/push", json!({}), &["detached"]).await;
    ada.colleague("bo@example.com", "operator").post("/merge", json!({})).await;
    assert_eq!(project.git(&["log", "-1", "--format=%ae", "main"]), "bo@example.com");
    assert_eq!((&*project.git(&["show", &format!("main:{ODD}")]), &*project.read(ODD)), ("3", "2\n"));
}

#[tokio::test]
async fn a_conflict_leaves_both_trees_as_they_were() {
    let server = Server::start();
    let project = Repo::with(&server, "shop", &[(ODD, "1\n")]);
    let ada = Reviewer::at_task(&server, &project);
    ada.work.commit("Ours", &[(ODD, "ours\n"), ("fine", "1\n")]);
    project.commit("Theirs", &[(ODD, "theirs\n")]);
    let before = [&project, &ada.work].map(state);
    let merge = ada.post("/merge", json!({})).await;
    assert_eq!((&merge["outcome"], &merge["files"]), (&json!("conflict"), &json!([ODD])));
    assert_has(merge["prompt"].as_str().unwrap(), &[ODD, "merge main into your branch"]);
    assert_eq!([&project, &ada.work].map(state), before);

    // As the agent would, up to the commit.
    ada.work.git(&["-c", "alias.try=!git merge main; true", "try"]);
    assert_has(&ada.listed("uncommitted").await[0], &["Conflicted"]);
    ada.refused("/commit", json!({"message": "x", "all": true}), &["has a conflict"]).await;
    ada.work.write(ODD, "both\n");
    ada.post("/stage", json!({"paths": [ODD], "staged": true})).await;
    ada.commit_all("Resolve").await;
    ada.post("/merge", json!({})).await;
    assert_eq!(project.read(ODD), "both\n");
}

#[tokio::test]
async fn the_linked_agent_folder_is_never_listed_committed_pushed_or_merged() {
    let server = Server::start();
    let project = Repo::with(&server, "shop", &[(".gitignore", ".claude/\n")]);
    project.write(".claude/settings.json", "{}");
    project.git(&["remote", "add", "origin", "../nowhere"]);
    let ada = Reviewer::at_task(&server, &project);
    assert!(ada.work.path.join(".claude").is_symlink());
    let tree = |branch| project.git(&["ls-tree", "--name-only", branch]);

    ada.work.write("a", "1\n");
    ada.work.git(&["add", "--force", ".claude"]);
    assert_eq!(ada.listed("uncommitted").await, ["Added a +1 -0"]);
    ada.refused("/stage", json!({"paths": [".claude"], "staged": true}), &["no uncommitted change"]).await;
    ada.commit_all("Everything").await;
    assert_eq!(tree("fix"), ".gitignore\na");

    ada.work.git(&["add", "--force", ".claude"]);
    ada.work.commit("The agent commits it", &[]);
    assert_eq!(ada.listed("branch").await, ["Added a +1 -0"]);
    ada.refused("/push", json!({}), &["the link .claude was committed"]).await;
    fs::remove_file(ada.work.path.join(".claude")).unwrap();
    ada.post("/merge", json!({})).await;
    assert_eq!(tree("main"), ".gitignore\na");
    assert_eq!(
        (project.path.join(".claude").is_symlink(), &*project.read(".claude/settings.json")),
        (false, "{}")
    );
}

#[tokio::test]
async fn a_pull_request_pushes_first_and_a_push_is_never_forced() {
    let server = with_gh(Server::start());
    let project = Repo::with(&server, "shop", &[("a", "1\n")]);
    let ada = Reviewer::at_task(&server, &project);
    ada.work.commit("Two", &[("a", "2\n")]);
    ada.refused("/push", json!({}), &["no remote"]).await;
    let remote = Repo::at(&server, server.home().join("far away.git"));
    project.git(&["init", "--bare", remote.folder()]);
    project.git(&["remote", "add", "far", remote.folder()]);
    let branch = ada.get("/branch", &[]).await;
    assert_eq!(
        [&branch["remote"], &branch["gh"], &branch["commits"][0]["subject"]],
        [&json!("far"), &json!(true), &json!("Two")]
    );

    let request = json!({"title": "--web $(x) \"é\"", "body": "one\ntwo", "draft": true});
    assert_eq!(ada.post("/pull-request", request.clone()).await["url"], "https://example.com/pull/7");
    let args = [
        ada.work.folder(),
        "pr",
        "create",
        "--title=--web $(x) \"é\"",
        "--body=one\ntwo",
        "--base=main",
        "--head=fix",
        "--draft",
        "",
    ];
    assert_eq!(fs::read_to_string(server.home().join("gh-args")).unwrap(), args.join("\0"));
    assert_eq!(remote.git(&["log", "-1", "--format=%s", "fix"]), "Two");
    server.write("signed-out", "");
    ada.refused("/pull-request", request, &["gh auth login"]).await;

    ada.work.commit("Three", &[("a", "3\n")]);
    assert_eq!(ada.post("/push", json!({})).await, json!({"remote": "far", "branch": "fix"}));
    ada.work.git(&["commit", "--amend", "--message", "Rewritten"]);
    ada.refused("/push", json!({}), &["was not pushed", "rejected"]).await;
    assert_eq!(remote.git(&["log", "-1", "--format=%s", "fix"]), "Three");
}

#[tokio::test]
async fn a_pull_request_from_a_shallow_fork_names_its_head_its_repository_and_a_bare_base() {
    let server = with_gh(Server::start());
    let source = Repo::with(&server, "source", &[("a", "1\n")]);
    source.git(&["clone", "--bare", ".", "../fork.git"]);
    source.git(&["clone", "--depth=1", &format!("file://{}/../fork.git", source.folder()), "../shop"]);
    let project = Repo::at(&server, server.home().join("shop"));
    project.sh("git config user.name Tester; git config user.email tester@example.com
        git remote set-url origin git@github.example:fork/shop.git
        git remote set-url --push origin $PWD/../fork.git; git remote add upstream https://github.example/team/shop
        git update-ref refs/remotes/upstream/main HEAD");
    let ada = Reviewer::at_task(&server, &project);
    ada.work.commit("Two", &[("a", "2\n")]);
    server.ok(&["task", "base", "fix", "upstream/main"]);
    ada.post("/pull-request", json!({"title": "Two", "body": "", "draft": false})).await;
    let args = fs::read_to_string(server.home().join("gh-args")).unwrap();
    crate::assert_has(&args, &["\0--base=main\0--head=fork:fix\0--repo=github.example/team/shop\0"]);
}
