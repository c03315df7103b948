//! One task, as a script drives it.

use std::ops::Deref;

use overpane_e2e::repo::Repo;
use overpane_e2e::server::{Server, eventually};
use overpane_e2e::stand_in::boxed;
use overpane_shared::checkpoints::{Cause, Checkpoint, Turn, Turns};
use overpane_shared::review::{Changes, Condition, Sighted};
use overpane_shared::workspace::{Losses, Task, TaskId};
use serde_json::{Value, from_value, json};

use super::details;
use crate::assert_has;

/// For the boxed agent's `START`: it runs its prompts, but not the lines that overpane adds to them.
const SKIPS_NOTICES: &str = r#"eval() { builtin eval "$(grep -v '^\[overpane:' <<<"$1")"; }"#;

/// It stands for the task's folder too.
pub struct Work<'a> {
    pub server: &'a Server,
    pub id: TaskId,
    repo: Repo<'a>,
}

impl<'a> Deref for Work<'a> {
    type Target = Repo<'a>;

    fn deref(&self) -> &Self::Target {
        &self.repo
    }
}

impl<'a> Work<'a> {
    /// A new task that starts from the branch of this checkout.
    #[track_caller]
    pub fn new(server: &'a Server, from: &Repo, branch: &str) -> Self {
        let pane = server.run(&["--cwd", from.folder(), "--worktree", branch, "--", "true"]);
        Self::of(server, server.wait_for_exit(&pane).task.unwrap())
    }

    /// A project's own folder.
    #[track_caller]
    pub fn own(server: &'a Server, project: &Repo) -> Self {
        let (_, project) = server.post("/projects", &json!({"path": project.path}));
        Self::of(server, serde_json::from_value(project["tasks"][0]["id"].clone()).unwrap())
    }

    #[track_caller]
    pub fn of(server: &'a Server, id: TaskId) -> Self {
        Self { server, id, repo: Repo::at(server, details(server, &format!("id={id}")).task.path) }
    }

    /// Runs `overpane task` with the first of these, the task, and the rest.
    fn command<T>(&self, args: &[&str], run: impl FnOnce(&[&str]) -> T) -> T {
        run(&[&["task", args[0], &format!("id={}", self.id)], &args[1..]].concat())
    }

    #[track_caller]
    pub fn ok(&self, args: &[&str]) -> String {
        let output = self.command(args, |args| self.server.cli(args));
        let (folder, error) = (self.folder(), String::from_utf8_lossy(&output.stderr));
        assert!(output.status.success(), "{args:?} in {folder}: {error}");
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    /// Both outputs of a command, whatever became of it.
    pub fn said(&self, args: &[&str]) -> String {
        let output = self.command(args, |args| self.server.cli(args));
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned()
    }

    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.ok(&[args, &["--json"]].concat())).unwrap()
    }

    #[track_caller]
    pub fn fails(&self, args: &[&str], words: &[&str]) {
        let output = self.command(args, |args| self.server.cli(args));
        let (folder, error) = (self.folder(), String::from_utf8_lossy(&output.stderr));
        assert_eq!(output.status.code(), Some(1), "{args:?} in {folder}: {error}");
        assert_has(&error, words);
    }

    /// The command fails, and has changed nothing.
    #[track_caller]
    pub fn refuses(&self, args: &[&str], words: &[&str]) {
        let before = self.state();
        self.fails(args, words);
        assert_eq!(self.state(), before, "after {args:?}");
    }

    pub fn call(&self, method: &str, route: &str, body: Value) -> (u16, Value) {
        self.server.call(method, &format!("/tasks/{}{route}", self.id), &body)
    }

    #[track_caller]
    pub fn ask(&self, method: &str, route: &str, body: Value) -> Value {
        let (status, answer) = self.call(method, route, body);
        assert_eq!(status, 200, "{method} {route} in {}: {answer}", self.folder());
        answer
    }

    #[track_caller]
    pub fn get(&self, route: &str) -> Value {
        self.ask("GET", route, json!({}))
    }

    #[track_caller]
    pub fn task(&self) -> Task {
        from_value(self.json(&["show"])).unwrap()
    }

    #[track_caller]
    pub fn changes(&self, scope: &str) -> Changes {
        from_value(self.get(&format!("/changes?scope={scope}"))).unwrap()
    }

    #[track_caller]
    pub fn changed(&self, scope: &str) -> Vec<String> {
        self.changes(scope).files.into_iter().map(|file| file.path).collect()
    }

    #[track_caller]
    pub fn condition(&self) -> Condition {
        self.changes("uncommitted").condition
    }

    #[track_caller]
    pub fn losses(&self) -> Losses {
        from_value(self.get("/losses")).unwrap()
    }

    /// The body of a request to discard every uncommitted change.
    #[track_caller]
    pub fn all_changes(&self) -> Value {
        json!({"files": self.changes("uncommitted").files.iter().map(Sighted::from).collect::<Vec<_>>()})
    }

    #[track_caller]
    pub fn checkpoints(&self) -> Vec<Checkpoint> {
        from_value(self.json(&["checkpoints"])).unwrap()
    }

    /// The id of the newest checkpoint with this cause.
    #[track_caller]
    pub fn last(&self, cause: Cause) -> String {
        let all = self.checkpoints();
        let found = all.iter().rfind(|checkpoint| checkpoint.cause == cause);
        found.unwrap_or_else(|| panic!("no {cause:?} in {all:?}")).id.to_string()
    }

    /// Undoes the action that gave this answer, as the toast does.
    #[track_caller]
    pub fn take_back(&self, answer: &Value) -> Value {
        self.json(&["restore", &answer["checkpoint"].to_string(), "--only-removed"])
    }

    /// Starts the boxed agent here, which runs `start` first.
    #[track_caller]
    pub fn agent(&self, name: &str, start: &str) -> String {
        let start = format!("START={SKIPS_NOTICES}; {start}");
        boxed(self.server, &["--cwd", self.folder(), "--name", name, "--env", &start])
    }

    /// Has an agent run a script as one turn.
    #[track_caller]
    pub fn turn(&self, pane: &str, script: &str) {
        self.server.ok(&["prompt", pane, "--wait", script]);
    }

    #[track_caller]
    pub fn turns(&self) -> Vec<Turn> {
        let turns: Turns = from_value(self.get("/turns")).unwrap();
        assert_eq!(turns.problem, None);
        turns.turns
    }

    /// Waits until this many turns have begun, and this many of them have ended.
    #[track_caller]
    pub fn until_turns(&self, begun: usize, ended: usize) -> Vec<Turn> {
        eventually(|| {
            let turns = self.turns();
            let counts = (turns.len(), turns.iter().filter(|turn| turn.ended_at.is_some()).count());
            if counts == (begun, ended) { Ok(turns) } else { Err(format!("{turns:#?}")) }
        })
    }
}
