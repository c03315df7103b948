//! A task's changes, from the list to the merge, on real repositories.

mod comments;
mod committing;
mod hunks;
mod listing;
mod merging;
mod scopes;

use overpane_e2e::repo::Repo;
use overpane_e2e::server::Server;
use overpane_shared::review::{Change, Changes, Content, Diff, Line, Sighted};
use overpane_shared::workspace::{Project, Started};
use reqwest::{Method, Url};
use serde_json::{Value, from_value, json};

use crate::assert_has;
use crate::http::{answer, request};

/// A leading dash, a space, both quotes, a pattern, and letters beyond ASCII.
const ODD: &str = "-it's \"größer\" * 名.rs";

/// A person at one task.
struct Reviewer<'a> {
    server: &'a Server,
    route: String,
    token: String,
    work: Repo<'a>,
}

impl<'a> Reviewer<'a> {
    /// Ada, at a project's own checkout.
    fn at(server: &'a Server, project: &Repo) -> Self {
        let project: Project =
            from_value(server.post("/projects", &json!({"path": project.path})).1).unwrap();
        let (task, token) = (&project.tasks[0], server.token("Ada L", "operator"));
        Self { server, route: format!("/tasks/{}", task.id), token, work: Repo::at(server, &task.path) }
    }

    /// Ada, at a new task on the branch `fix`.
    fn at_task(server: &'a Server, project: &Repo) -> Self {
        let own = Self::at(server, project);
        let (_, started) = server.post("/projects/1/tasks", &json!({"name": "fix"}));
        let task = from_value::<Vec<Started>>(started.clone())
            .unwrap_or_else(|_| panic!("{started}"))
            .remove(0)
            .task;
        Self { route: format!("/tasks/{}", task.id), work: Repo::at(server, task.path), ..own }
    }

    fn colleague(&self, name: &str, role: &str) -> Self {
        let (server, route) = (self.server, self.route.clone());
        Self { server, route, token: server.token(name, role), work: Repo::at(server, &self.work.path) }
    }

    async fn call(&self, method: Method, route: &str, query: &[(&str, &str)], body: Value) -> (u16, Value) {
        let url = Url::parse_with_params(&self.server.api(&format!("{}{route}", self.route)), query);
        let call = request(method, url.unwrap().as_str()).bearer_auth(&self.token);
        answer(if body.is_null() { call } else { call.json(&body) }).await
    }

    async fn get(&self, route: &str, query: &[(&str, &str)]) -> Value {
        let (status, body) = self.call(Method::GET, route, query, Value::Null).await;
        assert_eq!(status, 200, "{route} {query:?}: {body}");
        body
    }

    async fn post(&self, route: &str, body: Value) -> Value {
        let (status, body) = self.call(Method::POST, route, &[], body).await;
        assert_eq!(status, 200, "{route}: {body}");
        body
    }

    async fn refused(&self, route: &str, body: Value, words: &[&str]) {
        let (status, body) = self.call(Method::POST, route, &[], body).await;
        assert!([400, 409].contains(&status), "{route}: {status} {body}");
        assert_has(body["error"].as_str().unwrap(), words);
    }

    async fn changes(&self, scope: &str) -> Changes {
        from_value(self.get("/changes", &[("scope", scope)]).await).unwrap()
    }

    /// Such as `Modified a.rs +1 -0`.
    async fn listed(&self, scope: &str) -> Vec<String> {
        let line = |file: &Change| format!("{:?} {} +{} -{}", file.kind, file.path, file.added, file.removed);
        self.changes(scope).await.files.iter().map(line).collect()
    }

    async fn change(&self, scope: &str, path: &str) -> Change {
        self.changes(scope).await.files.into_iter().find(|file| file.path == path).expect(path)
    }

    async fn sighted(&self, path: &str) -> Sighted {
        (&self.change("uncommitted", path).await).into()
    }

    async fn diff(&self, path: &str) -> Diff {
        let from = self.change("branch", path).await.from.unwrap_or(path.to_owned());
        from_value(self.get("/diff", &[("path", path), ("from", &from)]).await).unwrap()
    }

    async fn lines(&self, path: &str) -> Vec<Line> {
        match self.diff(path).await.content {
            Content::Lines(lines) => lines,
            other => panic!("{path}: {other:?}"),
        }
    }

    /// The changed lines, as a patch has them.
    async fn patch(&self, path: &str) -> Vec<String> {
        let signed = |line: Line| format!("{}{}", if line.old.is_some() { '-' } else { '+' }, line.text);
        self.lines(path).await.into_iter().filter(Line::is_changed).map(signed).collect()
    }

    async fn commit_all(&self, message: &str) -> Value {
        self.post("/commit", json!({"message": message, "all": true})).await
    }
}

fn numbers(count: u32) -> String {
    (1..=count).map(|number| format!("line {number}\n")).collect()
}
