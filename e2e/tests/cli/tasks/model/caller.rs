//! One person of the model, with a task and an agent of their own. They stop when the server is gone.

use std::collections::BTreeSet;
use std::io::Write;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::{fs, thread};

use overpane_e2e::repo::Repo;
use overpane_e2e::server::{Server, eventually};
use overpane_shared::workspace::TaskId;
use serde_json::{Value, json};

use super::Ledger;
use crate::tasks::work::Work;

/// A path and its text.
pub type Version = (String, String);

pub fn versions(repo: &Repo) -> BTreeSet<Version> {
    let text = |path: String| Some((path.clone(), fs::read_to_string(repo.path.join(path)).ok()?));
    repo.files().into_keys().filter_map(text).collect()
}

pub struct Caller {
    pub task: TaskId,
    /// What overpane has taken off the disk or out of the index, unless a commit held it.
    pub removed: BTreeSet<Version>,
    folder: PathBuf,
    random: fastrand::Rng,
    lines: u32,
    agent: Option<String>,
    /// The files before the last action, until it has been answered.
    in_doubt: Option<Before>,
    /// The files from before an archive, until the task is back.
    archived: Option<BTreeSet<Version>>,
}

struct Before {
    files: BTreeSet<Version>,
    uncommitted: BTreeSet<Version>,
}

impl Caller {
    pub fn new(work: &Work, random: fastrand::Rng) -> Self {
        let (task, folder, removed) = (work.id, work.path.clone(), BTreeSet::new());
        Self { task, removed, folder, random, lines: 0, agent: None, in_doubt: None, archived: None }
    }

    fn at<'a>(&'a mut self, server: &'a Server, ledger: &'a Ledger) -> Session<'a> {
        Session { repo: Repo::at(server, &self.folder), caller: self, server, ledger }
    }

    pub fn work(&mut self, server: &Server, ledger: &Ledger) {
        let mut session = self.at(server, ledger);
        while session.step().is_some() {}
    }

    /// After a restart: settles the action that had no answer, and finishes an archive or a turn.
    pub fn recover(&mut self, server: &Server, ledger: &Ledger) {
        let mut session = self.at(server, ledger);
        if session.caller.archived.is_some() {
            session.archive().unwrap();
        }
        session.settle();
        if session.caller.agent.is_some() {
            session.end_turn().unwrap();
        }
    }
}

/// Each step gives `None` once the server is gone.
struct Session<'a> {
    caller: &'a mut Caller,
    server: &'a Server,
    ledger: &'a Ledger,
    repo: Repo<'a>,
}

impl Session<'_> {
    fn step(&mut self) -> Option<()> {
        let changes = self.get("/changes?scope=uncommitted")?;
        if !["clean", "detached"].contains(&changes["condition"].as_str().unwrap()) {
            return self.step_under_way(&changes);
        }
        match self.caller.random.u8(..13) {
            0 => self.edit(),
            1 => self.stop_git(),
            2 | 3 => self.discard()?,
            4 => self.race_a_discard_with_a_commit()?,
            5 => {
                let path = self.write_any();
                self.act_and_maybe_take_back("DELETE", &format!("/files?path={path}"), json!({}))?;
            }
            6 | 7 => {
                self.turn()?;
                if self.caller.random.bool() {
                    self.edit();
                }
                self.act_and_maybe_take_back("POST", "/undo", json!({}))?;
            }
            8..=10 => self.merge()?,
            11 => drop(self.act("POST", "/update", json!({}))?),
            _ => self.archive()?,
        }
        Some(())
    }

    fn step_under_way(&mut self, changes: &Value) -> Option<()> {
        match self.caller.random.u8(..8) {
            0 => self.discard()?,
            1 => drop(self.act("POST", "/commit", json!({"message": "Unresolved", "all": true}))?),
            2 => assert_eq!(self.act("POST", "/merge", json!({}))?, Value::Null),
            3 | 4 => {
                self.edit();
                self.act("POST", "/abort", json!({}))?;
            }
            _ => {
                for file in
                    changes["files"].as_array().unwrap().iter().filter(|it| it["kind"] == "conflicted")
                {
                    self.write(file["path"].as_str().unwrap());
                }
                self.repo.git(&["add", "--all"]);
                self.act("POST", "/continue", json!({"allow_markers": true}))?;
            }
        }
        Some(())
    }

    /// Gives a file a last line that no other version has.
    fn write(&mut self, path: &str) {
        self.caller.lines += 1;
        let line = format!("line {} of task {}", self.caller.lines, self.caller.task);
        self.ledger.written.lock().unwrap().insert((path.to_owned(), line.clone()));
        let old = fs::read_to_string(self.repo.path.join(path)).unwrap_or_default();
        let kept = old.lines().filter(|line| line.starts_with("line")).take(self.caller.random.usize(..6));
        self.repo.write(path, kept.chain([&*line, ""]).collect::<Vec<_>>().join("\n"));
    }

    fn write_any(&mut self) -> String {
        let path = match self.caller.random.choice(["a", "b", "deep/c", "deep/d", "local.db", ""]).unwrap() {
            "" => "shared".to_owned(),
            name => format!("{}/{name}", self.caller.task),
        };
        self.write(&path);
        path
    }

    fn edit(&mut self) {
        let path = self.write_any();
        match self.caller.random.u8(..6) {
            0 => fs::remove_file(self.repo.path.join(path)).unwrap(),
            1 => drop(self.write_any()),
            _ => {}
        }
    }

    /// Leaves a merge, a rebase or a pick stopped at a conflict.
    fn stop_git(&mut self) {
        let path = format!("{}/clash", self.caller.task);
        self.write(&path);
        self.repo.commit("Before", &[]);
        self.write(&path);
        self.repo.commit("Theirs", &[]);
        let theirs = self.repo.sh("git rev-parse HEAD; git reset -q --hard HEAD~");
        self.write(&path);
        self.repo.commit("Ours", &[]);
        self.repo.try_git(&[self.caller.random.choice(["merge", "rebase", "cherry-pick"]).unwrap(), &theirs]);
    }

    fn all_changes(&self) -> Option<Value> {
        let changes = self.get("/changes?scope=uncommitted")?;
        let sighted = |file: &Value| json!({"path": file["path"], "version": file["version"]});
        Some(json!({"files": changes["files"].as_array().unwrap().iter().map(sighted).collect::<Vec<_>>()}))
    }

    fn discard(&mut self) -> Option<()> {
        let path = self.write_any();
        let staged = (path.clone(), self.repo.read(&path));
        let is_staged = self.caller.random.bool() && self.repo.try_git(&["add", &path]);
        self.write(&path);
        if self.act_and_maybe_take_back("POST", "/discard", self.all_changes()?)? && is_staged {
            self.caller.removed.insert(staged);
        }
        Some(())
    }

    /// Whichever comes first, the text is in a commit or in a checkpoint.
    fn race_a_discard_with_a_commit(&mut self) -> Option<()> {
        self.edit();
        let (seen, commit) = (self.all_changes()?, json!({"message": "Raced", "all": true}));
        let (server, route) = (self.server, format!("/tasks/{}", self.caller.task));
        self.caller.in_doubt = Some(self.before());
        thread::scope(|scope| {
            let other = scope.spawn(|| call(server, "POST", &format!("{route}/commit"), &commit));
            call(server, "POST", &format!("{route}/discard"), &seen).and(other.join().unwrap())
        })?;
        self.settle();
        Some(())
    }

    fn merge(&mut self) -> Option<()> {
        let landing = format!("landed/{}-{}", self.caller.task, self.caller.lines);
        self.write(&landing);
        self.edit();
        self.act("POST", "/commit", json!({"message": "Work", "all": true, "allow_markers": true}))?;
        let options = json!({"squash": self.caller.random.u8(..4) == 0, "allow_markers": true});
        match self.act("POST", "/merge", options)?["outcome"].as_str() {
            Some("merged") => drop(self.ledger.landed.lock().unwrap().insert(landing)),
            _ => drop(self.act("POST", "/update", json!({}))?),
        }
        Some(())
    }

    fn turn(&mut self) -> Option<()> {
        if self.caller.agent.is_none() {
            let output = self.server.cli(&["run", "--cwd", self.repo.folder(), "claude"]);
            let pane = String::from_utf8(output.stdout).unwrap().trim().to_owned();
            self.caller.agent = Some(output.status.success().then_some(pane)?);
        }
        self.order("hook UserPromptSubmit Work; status working")?;
        self.until_turn_runs(true)?;
        self.edit();
        self.end_turn()
    }

    fn end_turn(&self) -> Option<()> {
        self.order("hook Stop Done; status done")?;
        self.until_turn_runs(false)
    }

    /// Returns once the agent has carried it out.
    fn order(&self, line: &str) -> Option<()> {
        let done = self.server.home().join(format!("done-{}", fastrand::u64(..)));
        let line = format!("{line}; touch {}\r", done.display());
        self.server.cli(&["send", self.caller.agent.as_ref()?, &line]).status.success().then_some(())?;
        eventually(|| {
            if done.exists() {
                Ok(Some(()))
            } else {
                self.get("/turns").map_or(Ok(None), |_| Err(line.clone()))
            }
        })
    }

    fn until_turn_runs(&self, wanted: bool) -> Option<()> {
        eventually(|| {
            let Some(turns) = self.get("/turns") else { return Ok(None) };
            let runs = turns["turns"].as_array().unwrap().iter().any(|turn| turn["ended_at"].is_null());
            if runs == wanted { Ok(Some(())) } else { Err(turns.to_string()) }
        })
    }

    /// Archives the task and brings it back, or goes on with that.
    fn archive(&mut self) -> Option<()> {
        if self.caller.archived.is_none() {
            self.edit();
            self.caller.archived = Some(versions(&self.repo));
        }
        self.caller.agent = None;
        if self.get("")?["archived_at"].is_null() {
            let accept = json!({"accept": self.get("/losses")?["digest"]});
            let (status, answer) = self.send("POST", "/archive", &accept)?;
            // The agent may have come to rest since the look.
            if status == 409 && self.get("/losses")?["digest"] != accept["accept"] {
                return self.archive();
            }
            assert_eq!(status, 200, "{answer}");
        }
        let (status, answer) = self.send("POST", "/unarchive", &json!({}))?;
        assert_eq!(status, 200, "{answer}");
        assert_eq!(Some(versions(&self.repo)), self.caller.archived.take());
        Some(())
    }

    /// Says whether the action was done.
    fn act_and_maybe_take_back(&mut self, method: &str, route: &str, body: Value) -> Option<bool> {
        let before = versions(&self.repo);
        let checkpoint = self.act(method, route, body)?["checkpoint"].take();
        if !checkpoint.is_null() && self.caller.random.bool() {
            let restored =
                self.act("POST", "/restore", json!({"checkpoint": checkpoint, "only_removed": true}))?;
            assert!(
                restored.is_null() || versions(&self.repo) == before,
                "{route} was not taken back to {before:#?}"
            );
        }
        Some(!checkpoint.is_null())
    }

    /// The answer is null if the action was refused, which must change nothing.
    fn act(&mut self, method: &str, route: &str, body: Value) -> Option<Value> {
        let before = self.before();
        let files = before.files.clone();
        self.caller.in_doubt = Some(before);
        let (status, answer) = self.send(method, route, &body)?;
        let is_clash = answer["outcome"] == "conflict" && route == "/undo";
        if status != 200 || is_clash || ["/merge", "/commit"].contains(&route) {
            assert_eq!(versions(&self.repo), files, "{route} changed files: {answer}");
        }
        self.settle();
        Some(if status == 200 { answer } else { Value::Null })
    }

    fn before(&self) -> Before {
        let files = versions(&self.repo);
        let listed = self.repo.sh("git diff-index --name-only HEAD; git ls-files --others");
        let uncommitted = files.iter().filter(|(path, _)| listed.lines().any(|line| line == path));
        Before { uncommitted: uncommitted.cloned().collect(), files }
    }

    /// Notes what the last action removed.
    fn settle(&mut self) {
        let Some(before) = self.caller.in_doubt.take() else { return };
        self.ledger.assert_all_was_written(&self.repo);
        for (path, text) in before.uncommitted.difference(&versions(&self.repo)) {
            let committed = self
                .repo
                .sh(&format!("for at in HEAD HEAD@{{1}}; do git show $at:{path} || true; echo .; done"));
            if !committed.split(".\n").any(|it| it.trim_end_matches('.') == text) {
                self.caller.removed.insert((path.clone(), text.clone()));
            }
        }
    }

    fn send(&self, method: &str, route: &str, body: &Value) -> Option<(u16, Value)> {
        self.ledger.actions.fetch_add(1, Ordering::Relaxed);
        let answer = call(self.server, method, &format!("/tasks/{}{route}", self.caller.task), body);
        println!("task {}: {method} {route} {body}: {answer:?}", self.caller.task);
        answer
    }

    fn get(&self, route: &str) -> Option<Value> {
        let (status, answer) =
            call(self.server, "GET", &format!("/tasks/{}{route}", self.caller.task), &json!({}))?;
        assert_eq!(status, 200, "{route}: {answer}");
        Some(answer)
    }
}

/// `None` if the server gave no whole answer.
fn call(server: &Server, method: &str, path: &str, body: &Value) -> Option<(u16, Value)> {
    let (mut socket, body) =
        (UnixStream::connect(server.state().join("run/server.sock")).ok()?, body.to_string());
    let head =
        format!("{method} /api/v1{path} HTTP/1.1\r\nconnection: close\r\ncontent-length: {}", body.len());
    socket.write_all(format!("{head}\r\n\r\n{body}").as_bytes()).ok()?;
    let answer = std::io::read_to_string(socket).ok()?;
    let status = answer.get(9..12)?.parse().ok()?;
    assert!(status < 500, "{method} {path}: {answer}");
    Some((status, serde_json::from_str(answer.split_once("\r\n\r\n")?.1).ok()?))
}
