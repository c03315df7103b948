//! A task's files and notes, over HTTP, in real repositories and in a plain folder.

mod swapping;

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use overpane_e2e::repo::Repo;
use overpane_e2e::server::Server;
use reqwest::{Method, RequestBuilder, Url};
use serde_json::{Value, json};

use super::http::{answer, request};
use super::{assert_has, program};

const ODD_NAMES: [&str; 5] = ["a b.txt", "it's \"so\".txt", "-rf", "naïve 日本.txt", "*[x]&y=#%41.txt"];

struct Files {
    base: String,
    token: String,
}

impl Files {
    /// Of a new project's own folder.
    fn of(server: &Server, folder: &Path) -> Self {
        let (status, project) = server.post("/projects", &json!({"path": folder}));
        assert_eq!(status, 200, "{project}");
        Self::of_task(server, &project["tasks"][0])
    }

    fn of_task(server: &Server, task: &Value) -> Self {
        let base = server.api(&format!("/tasks/{}", task["id"]));
        Self { base, token: server.token(&format!("n{}", task["id"]), "operator") }
    }

    fn call(&self, method: Method, route: &str, query: &[(&str, &str)]) -> RequestBuilder {
        let url = Url::parse_with_params(&format!("{}{route}", self.base), query).unwrap();
        request(method, url.as_str()).bearer_auth(&self.token)
    }

    fn get(&self, what: &str, path: &str) -> RequestBuilder {
        self.call(Method::GET, &format!("/files{what}"), &[("path", path)])
    }

    fn create(&self, path: &str, content: &str) -> RequestBuilder {
        self.call(Method::POST, "/files", &[("path", path)]).body(content.to_owned())
    }

    fn rename(&self, from: &str, to: &str) -> RequestBuilder {
        self.call(Method::PATCH, "/files", &[]).json(&json!({"from": from, "to": to}))
    }

    fn delete(&self, path: &str) -> RequestBuilder {
        self.call(Method::DELETE, "/files", &[("path", path)])
    }

    fn save(&self, path: &str, text: &str, version: &Value) -> RequestBuilder {
        self.call(Method::PUT, "/files", &[]).json(&json!({"path": path, "text": text, "version": version}))
    }

    async fn list(&self, folders: &[&str]) -> Value {
        ok(self.call(Method::POST, "/tree", &[]).json(&json!({"folders": folders}))).await
    }

    /// Each name, with its mark if it has one.
    async fn marks(&self, folder: &str) -> Vec<String> {
        let listing = &self.list(&[folder]).await[0];
        assert_eq!(listing["problem"], Value::Null);
        let entry =
            |entry: &Value| format!("{} {}", text(&entry["name"]), text(&entry["mark"])).trim().to_owned();
        listing["entries"].as_array().unwrap().iter().map(entry).collect()
    }

    async fn hits(&self, what: &str, query: &[(&str, &str)]) -> Vec<String> {
        let found = ok(self.call(Method::GET, what, query)).await;
        let hit = |hit: &Value| match hit["line"].as_u64() {
            Some(line) => format!("{}:{line}:{}", text(&hit["path"]), text(&hit["text"])),
            None => text(&hit["path"]).to_owned(),
        };
        found["hits"].as_array().unwrap().iter().map(hit).collect()
    }

    /// The summary of each line's commit.
    async fn blame(&self, path: &str) -> Vec<String> {
        let blame = ok(self.get("/blame", path)).await;
        let summary =
            |place: &Value| place.as_u64().map_or("", |at| text(&blame["commits"][at as usize]["summary"]));
        blame["lines"].as_array().unwrap().iter().map(summary).map(str::to_owned).collect()
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

async fn ok(request: RequestBuilder) -> Value {
    let (status, body) = answer(request).await;
    assert_eq!(status, 200, "{body}");
    body
}

async fn refused(request: RequestBuilder, expected: u16, reason: &str) {
    let (status, body) = answer(request).await;
    assert_eq!(status, expected, "{body}");
    assert_has(text(&body["error"]), &[reason]);
}

#[tokio::test]
async fn files_with_odd_names_are_listed_found_blamed_edited_moved_and_deleted() {
    let server = Server::start();
    let repo = Repo::with(&server, "-my \"répo\"", &ODD_NAMES.map(|name| (name, "one\n")));
    let files = Files::of(&server, &repo.path);
    for name in ODD_NAMES {
        ok(files.save(name, "one\ntwo\n", &ok(files.get("", name)).await["version"])).await;
        assert!(files.marks("").await.contains(&format!("{name} modified")), "{name}");
        assert_eq!(files.blame(name).await, ["First", ""]);
        assert_eq!(files.hits("/files/names", &[("query", name)]).await[0], name);
        assert_eq!(files.hits("/files/search", &[("query", "TWO")]).await, [format!("{name}:2:two")]);

        let moved = format!("{name} d/{name}");
        ok(files.rename(name, &moved)).await;
        assert_eq!(files.marks(&format!("{name} d")).await, [format!("{name} untracked")]);
        assert_eq!(files.get("/download", &moved).send().await.unwrap().text().await.unwrap(), "one\ntwo\n");
        ok(files.delete(&format!("{name} d"))).await;
    }
    assert_eq!(files.marks("").await, [""; 0]);
}

#[tokio::test]
async fn marks_and_blame_hold_with_no_commits_on_a_detached_head_and_in_a_submodule() {
    let server = Server::start();
    let repo = Repo::empty(&server, "shop");
    let files = Files::of(&server, &repo.path);
    for (name, content) in [(".gitignore", "out/\n"), ("src/a.rs", "a\n"), ("out/x/a.o", "a\n")] {
        repo.write(name, content);
    }
    repo.git(&["add", "src"]);
    assert_eq!(files.marks("").await, ["out ignored", "src modified", ".gitignore untracked"]);
    assert_eq!([files.marks("src").await, files.marks("out/x").await], [["a.rs added"], ["a.o ignored"]]);
    assert_eq!(files.blame("src/a.rs").await, [""]);

    repo.commit("First", &[]);
    let inner = Repo::with(&server, "inner", &[("kept.c", "k\n"), ("lib.c", "a\n")]);
    inner.commit("Inner", &[("lib.c", "a\nb\n")]);
    repo.git(&["submodule", "add", inner.folder(), "sub mod"]);
    repo.git(&["checkout", "--detach"]);
    repo.commit("Second", &[("src/a.rs", "b\na\n")]);
    repo.write("sub mod/lib.c", "a\nb\nc");
    assert_eq!(
        files.marks("").await,
        ["out ignored", "src", "sub mod modified", ".gitignore", ".gitmodules"]
    );
    assert_eq!(files.marks("sub mod").await, ["kept.c", "lib.c modified"]);
    assert_eq!(files.blame("src/a.rs").await, ["Second", "First"]);
    assert_eq!(files.blame("sub mod/lib.c").await, ["First", "Inner", ""]);
    assert_eq!(
        files.hits("/files/search", &[("query", "^a$"), ("regex", "true")]).await,
        ["src/a.rs:2:a", "sub mod/lib.c:1:a"]
    );
    refused(files.delete("sub mod"), 400, "holds a repository").await;
    refused(files.rename("sub mod", "moved"), 400, "holds a repository").await;

    Repo::with(&server, "shop/unpacked", &[("a", "a")]).write("a", "b");
    assert_eq!(files.marks("unpacked").await, ["a"]);
    refused(files.get("/blame", "unpacked/a"), 400, "in no repository of the task's").await;
}

#[tokio::test]
async fn a_plain_folder_has_all_but_git_and_says_when_a_folder_has_gone() {
    let server = Server::start();
    server
        .write("plain/src/order_index.rs", format!("\u{feff}fn a() {{}}\r\n{} Needle\r\n", "é".repeat(500)));
    server.write("plain/other/ordinary.rs", b"needle\0");
    let folder = server.home().join("plain");
    let files = Files::of(&server, &folder);
    assert_eq!(files.marks("").await, ["other", "src"]);
    assert_eq!(files.hits("/files/names", &[("query", "ordidx")]).await, ["src/order_index.rs"]);
    let search = async |query| files.hits("/files/search", query).await;
    assert_eq!(
        search(&[("query", "needle")]).await,
        [format!("src/order_index.rs:2:…{} Needle", "é".repeat(6))]
    );
    assert_eq!(search(&[("query", "needle"), ("case", "true")]).await, [""; 0]);
    assert_eq!(search(&[("query", "a(")]).await, ["src/order_index.rs:1:fn a() {}"]);
    refused(
        files.call(Method::GET, "/files/search", &[("query", "a("), ("regex", "true")]),
        400,
        "unclosed group",
    )
    .await;
    assert_eq!(
        ok(files.get("/colours", "src/order_index.rs")).await["lines"][0],
        json!([[0, 2, "keyword"], [3, 4, "function"]])
    );
    refused(files.get("/blame", "src/order_index.rs"), 400, "in no repository").await;

    fs::remove_dir_all(folder.join("other")).unwrap();
    let listed = files.list(&["other", "src/order_index.rs", "src"]).await;
    let problems = [0, 1, 2].map(|at| text(&listed[at]["problem"]));
    assert_eq!(
        problems,
        ["cannot read other: it is not there", "cannot read src/order_index.rs: not a directory", ""]
    );
    fs::remove_dir_all(&folder).unwrap();
    assert_has(text(&files.list(&[""]).await[0]["problem"]), &[folder.to_str().unwrap(), "not there"]);
    refused(files.create("a/b", ""), 404, "the task's folder").await;
    assert!(!folder.exists());
}

#[tokio::test]
async fn saving_changes_only_what_was_edited_and_never_a_file_that_changed_underneath() {
    let server = Server::start();
    let script = server.write("plain/run.sh", "\u{feff}a\r\nb\r\nlast");
    fs::set_permissions(&script, fs::Permissions::from_mode(0o751)).unwrap();
    symlink("run.sh", script.with_file_name("link")).unwrap();
    let files = Files::of(&server, script.parent().unwrap());
    let opened = ok(files.get("", "link")).await;
    assert_eq!(opened["text"], "a\r\nb\r\nlast");
    let known = [("path", "link"), ("known", text(&opened["version"]))];
    assert_eq!(ok(files.call(Method::GET, "/files", &known)).await, Value::Null);

    let saved = ok(files.save("link", "a\nnew\nb\nlast", &opened["version"])).await;
    assert_eq!(fs::read_to_string(&script).unwrap(), "\u{feff}a\r\nnew\r\nb\r\nlast");
    assert_eq!(fs::metadata(&script).unwrap().permissions().mode() & 0o7777, 0o751);
    assert!(script.with_file_name("link").is_symlink());

    // The same length, and within the same tick of the clock.
    fs::write(&script, "\u{feff}A\r\nnew\r\nb\r\nlast").unwrap();
    refused(files.save("run.sh", "mine", &saved["version"]), 409, "has changed on disk").await;
    fs::set_permissions(&script, fs::Permissions::from_mode(0o444)).unwrap();
    refused(files.save("run.sh", "mine", &ok(files.get("", "run.sh")).await["version"]), 400, "read-only")
        .await;
    assert_eq!(fs::read_to_string(&script).unwrap(), "\u{feff}A\r\nnew\r\nb\r\nlast");
    assert_eq!(files.marks("").await, ["link", "run.sh"]);
}

#[tokio::test]
async fn text_that_is_saved_under_another_name_keeps_the_form_of_an_original_that_is_gone() {
    let server = Server::start();
    let old = server.write("plain/old", "\u{feff}a\r\nb\nc\r\nlast");
    let files = Files::of(&server, old.parent().unwrap());
    let opened = ok(files.get("", "old")).await;
    assert_eq!(opened["bom"], true);
    fs::remove_file(&old).unwrap();
    let original = format!("\u{feff}{}", text(&opened["text"]));
    let body = json!({"path": "more/new", "text": "top\na\nB\nc\nlast", "original": original});
    let save = || files.call(Method::POST, "/files/save-as", &[]).json(&body);
    ok(save()).await;
    let saved = fs::read_to_string(old.with_file_name("more/new")).unwrap();
    assert_eq!(saved, "\u{feff}top\r\na\r\nB\nc\r\nlast");
    refused(save(), 409, "that name is taken").await;
    assert_eq!(files.marks("more").await, ["new"]);
}

#[tokio::test]
async fn what_cannot_be_shown_or_edited_says_why_and_downloads_as_it_is() {
    let server = Server::start();
    let large = vec![b'x'; 3 << 20];
    let cases: [(&str, &[u8], &str, bool); 4] = [
        ("latin.txt", b"a\ncaf\xe9\n", "not UTF-8 (byte 0xE9 in line 2)", true),
        ("wide.txt", b"\xff\xfea\0", "UTF-16", false),
        ("a.html", b"<script>\0", "zero bytes", false),
        ("large.log", &large, "too large", false),
    ];
    let folder = server.write("plain/a.svg", "<svg/>").parent().unwrap().to_owned();
    let files = Files::of(&server, &folder);
    for (name, bytes, why, is_shown) in cases {
        fs::write(folder.join(name), bytes).unwrap();
        let document = ok(files.get("", name)).await;
        assert_has(text(&document["limit"]), &[name, why]);
        assert_eq!(document["text"].is_string(), is_shown);
        assert_ne!(answer(files.save(name, "x", &document["version"])).await.0, 200);
        let download = files.get("/download", name).send().await.unwrap();
        assert_eq!(download.headers()["content-type"], "application/octet-stream");
        assert!(download.bytes().await.unwrap() == bytes, "{name}");
    }
    assert_eq!(ok(files.get("", "a.svg")).await["image"], "data:image/svg+xml;base64,PHN2Zy8+");
    assert!(std::process::Command::new("mkfifo").arg(folder.join("pipe")).status().unwrap().success());
    refused(files.get("", "pipe"), 400, "a pipe").await;
    refused(files.get("/download", ""), 400, "a folder").await;
}

#[tokio::test]
async fn nothing_is_overwritten_unasked() {
    let server = Server::start();
    let repo = Repo::with(&server, "shop", &[("a", "first"), ("b", "second")]);
    let files = Files::of(&server, &repo.path);
    refused(files.create("a", "new"), 409, "that name is taken").await;
    refused(files.rename("a", "b"), 409, "that name is taken").await;
    refused(files.create("a/below", ""), 400, "not a directory").await;
    ok(files.call(Method::POST, "/files/folder", &[("path", "c/d")])).await;
    refused(files.rename("c", "c/d/e"), 400, "into itself").await;
    assert_eq!(repo.git(&["status", "--porcelain"]), "");

    // More than a JSON body may hold.
    let long = "x".repeat(17 << 20);
    ok(files.call(Method::POST, "/files", &[("path", "a"), ("replace", "true")]).body(long.clone())).await;
    assert!(repo.read("a") == long);
}

#[tokio::test]
async fn paths_stay_in_the_task_and_out_of_git_and_linked_agent_folders_are_only_read() {
    let server = Server::start();
    let repo = Repo::with(&server, "shop", &[(".gitignore", ".claude/\n"), ("a", "a")]);
    repo.write(".claude/settings.json", "{}");
    let own = Files::of(&server, &repo.path);
    let (status, started) = server.post("/projects/1/tasks", &json!({"name": "fix"}));
    assert_eq!(status, 200, "{started}");
    let (files, root) =
        (Files::of_task(&server, &started[0]["task"]), Path::new(text(&started[0]["task"]["path"])));

    let settings = ok(files.get("", ".claude/settings.json")).await;
    assert_eq!(settings["text"], "{}");
    assert_eq!(files.marks(".claude").await, ["settings.json ignored"]);
    for change in [
        files.save(".claude/settings.json", "x", &settings["version"]),
        files.create("./.claude/new", ""),
        files.rename("a", ".claude/a"),
        files.rename(".claude/settings.json", "b"),
        files.delete(".claude/settings.json"),
        files.delete(".claude"),
        files.call(Method::POST, "/files/editor", &[]).json(&json!({"path": ".claude/settings.json"})),
    ] {
        refused(change, 400, "only read here").await;
    }
    assert_eq!(own.marks(".claude").await, ["settings.json ignored"]);

    let outside = server.write("elsewhere/diary", "private");
    symlink(outside.parent().unwrap(), root.join("out")).unwrap();
    symlink(outside.with_file_name("missing"), root.join("dangling")).unwrap();
    symlink("circle", root.join("circle")).unwrap();
    let points = format!("out is a link to {}", outside.parent().unwrap().display());
    for attempt in [
        files.get("", "out/diary"),
        files.get("/download", "out/diary"),
        files.create("out/new", ""),
        files.delete("out/diary"),
    ] {
        refused(attempt, 400, &points).await;
    }
    assert_has(text(&files.list(&["out"]).await[0]["problem"]), &[&points]);
    assert_eq!(files.hits("/files/search", &[("query", "private")]).await, [""; 0]);
    refused(files.get("", "dangling"), 400, "elsewhere/missing").await;
    refused(files.get("", "circle"), 400, "circle").await;
    for path in ["../shop/a", outside.to_str().unwrap(), "a\0"] {
        refused(files.get("", path), 400, "not a path inside the task").await;
    }
    refused(files.delete("."), 400, "name a file").await;
    ok(files.delete("out")).await;
    assert_eq!(fs::read_to_string(outside).unwrap(), "private");

    symlink(".git/hooks", repo.path.join("hooks")).unwrap();
    for change in [
        own.create(".git/new", ""),
        own.create("hooks/new", ""),
        own.create("deep/.GIT/config", ""),
        own.rename("a", ".git/a"),
        own.delete(".git"),
        files.delete(".git"),
    ] {
        refused(change, 400, "left to git").await;
    }
}

#[tokio::test]
async fn a_path_from_a_terminal_is_sought_from_where_its_shell_is_now() {
    let server = Server::start();
    let names = ["README.md", "web/README.md", "web/mod.rs", "api/mod.rs", "api/deep/only.rs"];
    let repo = Repo::with(&server, "shop", &names.map(|name| (name, "")));
    let (files, pane) = (Files::of(&server, &repo.path), server.shell());
    let locate = |path: &str| files.call(Method::GET, "/files/locate", &[("path", path), ("pane", &pane)]);
    refused(locate("mod.rs"), 409, "api/mod.rs, or web/mod.rs").await;
    server.enter(&pane, "cd shop/web && echo there-$((6*7))");
    server.wait_for(&pane, "there-42");
    for (written, found) in [
        ("README.md", "web/README.md"),
        ("../README.md", "README.md"),
        ("api/mod.rs", "api/mod.rs"),
        ("b/api/mod.rs", "api/mod.rs"),
        ("only.rs", "api/deep/only.rs"),
        ("~/shop/README.md", "README.md"),
    ] {
        assert_eq!(ok(locate(written)).await["path"], found, "{written}");
    }
    refused(locate("../../.bashrc"), 400, "outside the task").await;
    refused(locate("none.rs"), 404, "no file none.rs").await;
}

#[tokio::test]
async fn the_editor_gets_its_own_arguments_the_line_and_the_file_with_no_shell_between() {
    let mut server = Server::prepare();
    let editor = program(&server, "my tools/vim", "#!/bin/sh\nprintf '<%s>\\n' \"$@\"\n");
    server.env.insert("EDITOR".into(), format!("'{}' -n", editor.display()));
    server.serve();
    let name = "-$(echo a) 'b'";
    let repo = Repo::with(&server, "shop", &[(name, "")]);
    let edit = Files::of(&server, &repo.path).call(Method::POST, "/files/editor", &[]);
    let pane = ok(edit.json(&json!({"path": name, "line": 7}))).await;
    server.wait_for(text(&pane["id"]), &format!("<-n>\n<+7>\n<{}/{name}>", repo.folder()));
}

#[tokio::test]
async fn notes_belong_to_their_task_outlast_the_server_and_stay_discarded() {
    let mut server = Server::start();
    let [files, other] =
        ["a", "b"].map(|name| Files::of(&server, server.write(&format!("{name}/x"), "").parent().unwrap()));
    let add = async || ok(files.call(Method::POST, "/notes", &[]).json(&json!({"text": ""}))).await;
    let route = format!("/notes/{}", add().await["id"]);
    let save = |files: &Files, version: u32, text: &str| {
        files.call(Method::PUT, &route, &[]).json(&json!({"version": version, "text": text}))
    };
    for _retry in 0..2 {
        assert_eq!(ok(save(&files, 0, "idée")).await["version"], 1);
    }
    refused(save(&files, 0, "stale"), 409, "changed elsewhere").await;
    refused(save(&other, 1, "another task's"), 404, "discarded").await;
    server.crash();
    server.serve();
    assert_eq!(ok(files.call(Method::GET, "/notes", &[])).await[0]["text"], "idée");

    ok(files.call(Method::DELETE, &route, &[])).await;
    let next = add().await;
    refused(save(&files, 0, "late"), 404, "discarded").await;
    assert_eq!(ok(files.call(Method::GET, "/notes", &[])).await, json!([next]));
}
