//! A host's projects and tasks, through a hub.

use overpane_e2e::repo::Repo;
use overpane_e2e::server::{Server, eventually};
use overpane_e2e::stand_in::{boxed, prompts_taken, with_boxed_agent};
use overpane_shared::workspace::Task;
use serde_json::json;

use super::{assert_has, call, request};
use crate::tasks::work::Work;

#[tokio::test]
async fn a_worktree_is_made_measured_and_archived_there_and_the_hubs_own_is_left_alone() {
    let (far, hub) = (Server::start(), Server::start());
    hub.add_host("box", &far);
    let [here, there] = [("local", &hub), ("box", &far)].map(|(host, server)| {
        Repo::with(server, "shop", &[("prices.txt", "figs 3\n")]);
        hub.show(&hub.run(&["--host", host, "--cwd", "shop", "--worktree", "plums", "cat"]))
    });
    assert!(there.cwd.starts_with(far.home().to_str().unwrap()));
    let worktree = Repo::at(&far, &there.cwd);
    worktree.write("prices.txt", "figs 3\nplums 4\n");
    let task = eventually(|| {
        let all: Vec<Task> = serde_json::from_str(&hub.ok(&["task", "ls", "--json"])).unwrap();
        let is_changed = |task: &&Task| task.git.as_ref().is_some_and(|git| git.added == 1);
        all.iter().find(is_changed).cloned().ok_or(format!("{all:?}"))
    });
    assert_eq!((Some(task.id), task.host.as_str()), (there.task, "box"));
    assert_ne!(here.task, there.task);

    let ana = hub.token("ana", "operator");
    let new = json!({"name": "figs", "panes": [{"argv": ["cat"]}]});
    let started = call(&hub, &ana, "POST", &format!("/projects/{}/tasks", task.project), new).await.1;
    assert_eq!(
        (&started[0]["pane"]["id"], &started[0]["pane"]["task"]),
        (&json!("h1p2"), &started[0]["task"]["id"])
    );
    assert_has(&hub.ok(&["task", "show", "box:figs"]), &["ana", "box:/"]);

    far.write("notes/today", "");
    let project = hub.ok(&["project", "add", "--host", "box", "notes"]);
    assert_has(&far.ok(&["project", "ls"]), &["notes"]);
    hub.ok(&["project", "rm", project.trim()]);
    hub.ok(&["task", "archive", "--force", &task.id.to_string()]);
    assert!(!worktree.path.exists() && Repo::at(&hub, &here.cwd).path.exists());
}

#[tokio::test]
async fn files_review_and_recordings_are_the_hosts_own_routes() {
    let far = with_boxed_agent().behind_hub();
    let hub = far.hub.as_deref().unwrap();
    Repo::with(&far, "shop", &[("prices.txt", "figs 3\n")]);
    let pane = hub.show(&boxed(&far, &["--cwd", "shop", "--worktree", "plums", "--record"]));
    let (ana, route) = (hub.token("ana", "operator"), format!("/tasks/{}", pane.task.unwrap()));
    let ask = async |method, path: &str, body| {
        let (status, answer) = call(hub, &ana, method, &format!("{route}{path}"), body).await;
        assert!(status < 300, "{method} {path}: {answer}");
        answer
    };
    let version = ask("GET", "/files?path=prices.txt", json!({})).await["version"].take();
    ask("PUT", "/files", json!({"path": "prices.txt", "text": "figs 3\nplums 4\n", "version": version}))
        .await;
    let looks_like_ids = json!({"host": "local", "pane": "p1", "task": 1});
    ask("POST", "/files?path=ids.json", looks_like_ids.clone()).await;
    assert_eq!(Repo::at(&far, &pane.cwd).read("ids.json"), looks_like_ids.to_string());
    assert_eq!(ask("GET", "/files/download?path=ids.json", json!({})).await, looks_like_ids);
    let located = ask("GET", &format!("/files/locate?path=prices.txt&pane={}", pane.id), json!({})).await;
    assert_eq!(located["path"], "prices.txt");

    assert_eq!(ask("GET", "/changes", json!({})).await["files"].as_array().unwrap().len(), 2);
    assert_has(&ask("GET", "/diff?path=prices.txt", json!({})).await.to_string(), &["plums 4"]);
    let comment = json!({"path": "prices.txt", "line": 2, "quote": ["plums 4"], "text": "Too dear"});
    ask("POST", "/comments", comment).await;
    let here = json!({"pane": hub.run(&["cat"])});
    assert_eq!(call(hub, &ana, "POST", &format!("{route}/comments/send"), here).await.0, 400);
    ask("POST", "/comments/send", json!({"pane": pane.id})).await;
    eventually(|| prompts_taken(&far).concat().contains("Too dear").then_some(()).ok_or(far.read("h1p1")));
    ask("POST", "/commit", json!({"message": "Stock plums", "all": true})).await;
    assert_eq!(Repo::at(&far, &pane.cwd).git(&["log", "-1", "--format=%s"]), "Stock plums");

    let export = request(reqwest::Method::GET, &hub.api(&format!("/panes/{}/recording", pane.id)));
    assert_has(&export.bearer_auth(&ana).send().await.unwrap().text().await.unwrap(), &["Try something"]);
}

#[test]
fn a_hosts_task_is_undone_merged_and_brought_back_by_commands_to_the_hub() {
    let far = with_boxed_agent().behind_hub();
    let project = Repo::with(&far, "shop", &[("prices", "figs 3\n")]);
    project.sh("git init -q --bare ~/far.git; git remote add origin ~/far.git; git branch next");
    let work = Work::new(&far, &project, "plums");
    let pane = work.agent("agent", "");
    work.turn(&pane, "echo plums 4 >>prices");
    work.turn(&pane, "touch regret");
    assert_has(&far.ok(&["task", "diff", "far:plums", "--turn", "1"]), &["+plums 4"]);
    let hub = far.hub.as_deref().unwrap();
    assert_eq!(hub.call("GET", &format!("/tasks/{}/turns", work.id), &json!({})).1["turns"][0]["pane"], pane);
    work.take_back(&work.json(&["undo"]));
    work.ok(&["undo"]);
    assert_eq!((work.has("regret"), work.checkpoints().len()), (false, 7));

    work.ok(&["commit", "-m", "Stock plums"]);
    project.commit("Dearer", &[("prices", "figs 5\n")]);
    work.refuses(&["merge"], &["prices"]);
    work.fails(&["update"], &["prices"]);
    work.ok(&["abort"]);
    work.fails(&["update"], &["prices"]);
    work.sh("echo both >prices; git add prices");
    work.ok(&["continue"]);
    work.ok(&["push"]);
    let task = work.json(&["base", "next"]);
    assert_eq!((&task["id"], &task["host"]), (&json!(work.id), &json!("far")));
    work.ok(&["merge", "--squash"]);
    assert_eq!(project.git(&["show", "next:prices"]), "both");

    work.ok(&["archive"]);
    assert_has(&far.ok(&["task", "ls", "--archived"]), &["plums"]);
    let task: Task = serde_json::from_str(&far.ok(&["task", "unarchive", "far:plums", "--json"])).unwrap();
    assert_eq!((task.id, &*work.read("prices")), (work.id, "both\n"));
}
