//! A scripted GitHub with the one repository `acme/shop`, and the real `gh` set up to use it.
//!
//! gh sends every request to a Unix socket, and git's ssh is a script, so neither can reach anything else.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::net::UnixListener;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard};

use axum::extract::{Query, State};
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use serde_json::{Value, json};

use crate::model_api::unix_seconds;
use crate::repo::Repo;
use crate::server::Server;

const URL: &str = "https://github.com/acme/shop";
const SIGNED_IN: &str =
    "github.com:\n  user: ada\n  oauth_token: dummy\n  users:\n    ada:\n      oauth_token: dummy\n";

/// Its thread ends with the test's process.
#[derive(Clone)]
pub struct GitHub {
    home: PathBuf,
    facts: Arc<Mutex<Facts>>,
}

#[derive(Default)]
pub struct Facts {
    /// Pull requests and issues, by number.
    pub items: BTreeMap<u64, Value>,
    /// By their path below the repository's, such as `pulls/1/comments`.
    pub lists: BTreeMap<String, Vec<Value>>,
    /// The ids of the comments whose threads are resolved.
    pub resolved: BTreeSet<u64>,
    /// By job.
    pub logs: BTreeMap<u64, String>,
    /// When its rate limit ends, in Unix seconds.
    pub limited_until: u64,
    /// A secondary rate limit on the addresses that hold this text, which asks for a pause of this many seconds.
    pub retry_after: Option<(&'static str, u64)>,
    pub is_token_revoked: bool,
    /// How many requests it has had, apart from those for the rate limit.
    pub requests: usize,
}

impl GitHub {
    /// Restarts the server with gh on its PATH, signed in.
    pub fn beside(server: &mut Server) -> Self {
        let (home, gh) =
            (server.home().to_owned(), std::env::var("TEST_GH").expect("`./x test` installs gh"));
        let socket = home.join("github.sock");
        server.stop();
        server.write(
            ".config/gh/config.yml",
            format!("version: \"1\"\nhttp_unix_socket: {}\n", socket.display()),
        );
        std::fs::create_dir(home.join("gh")).unwrap();
        std::os::unix::fs::symlink(gh, home.join("gh/gh")).unwrap();
        let path = format!("{}/gh:{}", home.display(), server.env["PATH"]);
        let profile = std::fs::read_to_string(home.join(".profile")).unwrap_or_default();
        server.write(".profile", format!("{profile}\nPATH={path}\n"));
        let variables = [("PATH", &*path), ("GH_TELEMETRY", "0"), ("DO_NOT_TRACK", "1")];
        server.env.extend(variables.map(|(name, value)| (name.to_owned(), value.to_owned())));
        let github = Self { home, facts: Arc::default() };
        github.set_signed_in(true);

        let (listener, routes) =
            (UnixListener::bind(socket).unwrap(), Router::new().fallback(answer).with_state(github.clone()));
        listener.set_nonblocking(true).unwrap();
        std::thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
            runtime.block_on(async {
                axum::serve(tokio::net::UnixListener::from_std(listener).unwrap(), routes).await
            })
        });
        server.serve();
        github
    }

    /// Makes it the project's `origin`, and pushes `main` there.
    pub fn host(&self, project: &Repo<'_>) {
        std::fs::write(self.home.join("ssh"), "cd ~/github && eval \"$2\"").unwrap();
        project.sh("git init -q --bare -b main ~/github/acme/shop.git
            git config core.sshCommand \"sh $HOME/ssh\"
            git config ssh.variant simple
            git remote add origin git@github.com:acme/shop.git
            git push -q -u origin main");
    }

    pub fn facts(&self) -> MutexGuard<'_, Facts> {
        self.facts.lock().unwrap()
    }

    pub fn set_signed_in(&self, is_signed_in: bool) {
        overpane_base::files::replace(
            &self.home.join(".config/gh/hosts.yml"),
            if is_signed_in { SIGNED_IN.as_bytes() } else { b"" },
        )
        .unwrap();
    }

    /// For a branch that it has. A fork's becomes `refs/pull/N/head` alone. Gives the number.
    pub fn open(&self, title: &str, branch: &str, owner: &str) -> u64 {
        let number = self.add_issue(title, "");
        let head =
            json!({"ref": branch, "user": {"login": owner}, "repo": {"full_name": format!("{owner}/shop")}});
        let pull = json!({"title": title, "state": "open", "pull_request": {}, "head": head, "updated_at": "0",
            "base": {"ref": "main", "repo": {"full_name": "acme/shop"}}});
        self.git(&["update-ref", &format!("refs/pull/{number}/head"), branch]);
        if owner != "acme" {
            self.git(&["branch", "-D", branch]);
        }
        self.facts().items.insert(number, pull);
        number
    }

    pub fn add_issue(&self, title: &str, body: &str) -> u64 {
        let items = &mut self.facts().items;
        let number = items.len() as u64 + 1;
        items.insert(number, json!({"title": title, "body": body}));
        number
    }

    /// Sets the jobs of a pull request's last commit. Each has a name, a conclusion or nothing, and a log.
    pub fn set_jobs(&self, number: u64, jobs: &[(&str, Option<&str>, &str)]) {
        let head = self.head(number);
        let mut facts = self.facts();
        let run = |(name, conclusion, log): &(&str, Option<&str>, &str)| {
            let id = facts.logs.len() as u64 + 1;
            facts.logs.insert(
                id,
                log.lines().map(|line| format!("2026-01-02T03:04:05.0000000Z {line}\r\n")).collect(),
            );
            json!({"id": id, "name": name, "status": conclusion.map_or("in_progress", |_| "completed"), "conclusion": conclusion,
                "app": {"slug": "github-actions"}, "html_url": format!("{URL}/actions/runs/1/job/{id}"), "output": {}})
        };
        let runs = jobs.iter().map(run).collect();
        facts.lists.insert(format!("commits/{head}/check-runs"), runs);
    }

    /// On the first line of `README.md`. `standing` is such as `MEMBER` or `NONE`.
    pub fn comment(&self, number: u64, author: &str, standing: &str, text: &str) {
        let mut facts = self.facts();
        let list = facts.lists.entry(format!("pulls/{number}/comments")).or_default();
        let id = list.len();
        list.push(json!({"id": id, "node_id": format!("C{id}"), "user": {"login": author}, "author_association": standing, "body": text,
            "path": "README.md", "line": 1, "created_at": "2026-01-02T03:04:05Z"}));
        facts.items.get_mut(&number).unwrap()["updated_at"] = json!(format!("{id}+"));
    }

    pub fn git(&self, arguments: &[&str]) -> String {
        let mut git = Command::new("git");
        git.env_clear().env("PATH", std::env::var("PATH").unwrap()).env("HOME", &self.home);
        let output =
            git.current_dir(self.home.join("github/acme/shop.git")).args(arguments).output().unwrap();
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    fn head(&self, number: u64) -> String {
        let head = self.facts().items[&number]["head"].clone();
        let name = if head["user"]["login"] == "acme" {
            head["ref"].as_str().unwrap().to_owned()
        } else {
            format!("refs/pull/{number}/head")
        };
        self.git(&["rev-parse", &name])
    }

    fn graphql(&self, request: &Value) -> Value {
        let variables = &request["variables"];
        if let Some(input) = variables.get("input") {
            let number =
                self.open(input["title"].as_str().unwrap(), input["headRefName"].as_str().unwrap(), "acme");
            return json!({"createPullRequest": {"pullRequest": {"id": "P", "url": format!("{URL}/pull/{number}")}}});
        }
        if request["query"].as_str().unwrap().contains("reviewThreads") {
            return self.threads(variables);
        }
        let node = |(number, pull): (&u64, &Value)| {
            let branch = pull["head"].get("ref").filter(|branch| **branch == variables["headRefName"])?;
            Some(
                json!({"url": format!("{URL}/pull/{number}"), "state": pull["state"].as_str()?.to_uppercase(),
                "headRefName": branch, "baseRefName": "main", "createdAt": "2026-01-02T03:04:05Z"}),
            )
        };
        let nodes: Vec<Value> = self.facts().items.iter().filter_map(node).collect();
        json!({"repository": {"id": "R", "name": "shop", "owner": {"login": "acme"}, "url": URL, "viewerPermission": "WRITE",
            "defaultBranchRef": {"name": "main"}, "pullRequests": {"nodes": nodes}}})
    }

    /// A hundred of them, from the cursor on.
    fn threads(&self, variables: &Value) -> Value {
        let facts = self.facts();
        let all = &facts.lists[&format!("pulls/{}/comments", variables["number"].as_u64().unwrap())];
        let start = variables["endCursor"].as_str().map_or(0, |cursor| cursor.parse().unwrap());
        let thread = |first: &Value| {
            let is_resolved = facts.resolved.contains(&first["id"].as_u64().unwrap());
            json!({"isResolved": is_resolved, "comments": {"nodes": [{"id": first["node_id"]}]}})
        };
        let openings = all.iter().skip(start).take(100).filter(|it| it["in_reply_to_id"].is_null());
        let (nodes, end): (Vec<Value>, _) = (openings.map(thread).collect(), start + 100);
        let page = json!({"hasNextPage": end < all.len(), "endCursor": end.to_string()});
        json!({"repository": {"pullRequest": {"reviewThreads": {"pageInfo": page, "nodes": nodes}}}})
    }

    /// As a squash.
    fn merge(&self, number: u64, wish: &Value) -> Response {
        let head = self.head(number);
        if wish["sha"] != head {
            return refusal(
                StatusCode::CONFLICT,
                "Head branch was modified. Review and try the merge again.",
            );
        }
        let commit = self.git(&["commit-tree", &format!("{head}^{{tree}}"), "-p", "main", "-m", "Squashed"]);
        self.git(&["update-ref", "refs/heads/main", &commit]);
        let mut facts = self.facts();
        let pull = facts.items.get_mut(&number).unwrap();
        (pull["state"], pull["merged_at"]) = (json!("closed"), json!("2026-01-02T03:04:05Z"));
        Json(json!({"merged": true, "sha": commit})).into_response()
    }

    /// With a link to the next page.
    fn page(&self, path: &str, query: &BTreeMap<String, usize>) -> Response {
        let all = self.facts().lists.get(path).cloned().unwrap_or_default();
        let (size, page) = (
            query.get("per_page").map_or(30, |size| 100.min(*size)),
            query.get("page").copied().unwrap_or(1),
        );
        let (part, mut headers) =
            (json!(all.chunks(size).nth(page - 1).unwrap_or_default()), HeaderMap::new());
        if all.len() > size * page {
            let next = format!(
                "<https://api.github.com/repos/acme/shop/{path}?per_page={size}&page={}>; rel=\"next\"",
                page + 1
            );
            headers.insert("link", next.parse().unwrap());
        }
        let body = match path.rsplit('/').next() {
            Some("check-runs") => json!({"total_count": all.len(), "check_runs": part}),
            Some("status") => json!({"state": "pending", "statuses": part}),
            _ => part,
        };
        (headers, Json(body)).into_response()
    }
}

fn refusal(status: StatusCode, message: &str) -> Response {
    (status, Json(json!({"message": message}))).into_response()
}

async fn answer(
    State(github): State<GitHub>,
    method: Method,
    uri: Uri,
    Query(query): Query<BTreeMap<String, usize>>,
    body: String,
) -> Response {
    let (body, reset) = (serde_json::from_str(&body).unwrap_or_default(), github.facts().limited_until);
    let is_limited = unix_seconds() < reset;
    if uri.path() == "/rate_limit" {
        return Json(
            json!({"resources": {"core": {"remaining": if is_limited { 0 } else { 5000 }, "reset": reset}}}),
        )
        .into_response();
    }
    github.facts().requests += 1;
    if let Some((_, seconds)) = github.facts().retry_after.filter(|(part, _)| uri.to_string().contains(part))
    {
        let refused = refusal(StatusCode::FORBIDDEN, "You have exceeded a secondary rate limit.");
        return ([("retry-after", seconds.to_string())], refused).into_response();
    }
    let path = uri.path().trim_start_matches("/repos/acme/shop/");
    let item = |number: &str| github.facts().items.get(&number.parse().ok()?).cloned();
    let is_revoked = github.facts().is_token_revoked;
    match path.split('/').collect::<Vec<_>>()[..] {
        _ if is_revoked => refusal(StatusCode::UNAUTHORIZED, "Bad credentials"),
        _ if is_limited => refusal(StatusCode::FORBIDDEN, "API rate limit exceeded for user ID 1."),
        ["", "user"] => Json(json!({"login": "ada"})).into_response(),
        ["", "graphql"] => Json(json!({"data": github.graphql(&body)})).into_response(),
        ["pulls", number, "merge"] if method == Method::PUT => github.merge(number.parse().unwrap(), &body),
        [kind @ ("issues" | "pulls"), number] => match item(number) {
            Some(mut item) if kind == "pulls" => {
                item["head"]["sha"] = json!(github.head(number.parse().unwrap()));
                Json(item).into_response()
            }
            Some(item) => Json(item).into_response(),
            None => refusal(StatusCode::NOT_FOUND, "Not Found"),
        },
        ["actions", "jobs", job, "logs"] => {
            (StatusCode::FOUND, [("location", format!("https://logs.github.test/log/{job}"))]).into_response()
        }
        ["", "log", job] => github.facts().logs[&job.parse().unwrap()].clone().into_response(),
        _ => github.page(path, &query),
    }
}
