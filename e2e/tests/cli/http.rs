//! The routes on TCP: sign-in, the Host and Origin checks, and bad requests.

use overpane_e2e::server::Server;
use reqwest::{Client, Method, RequestBuilder, Response};
use serde_json::{Value, json};

use super::{assert_has, program};

pub struct Browser {
    origin: String,
    cookie: String,
    key: String,
}

pub fn request(method: Method, url: &str) -> RequestBuilder {
    Client::builder().no_proxy().build().unwrap().request(method, url)
}

pub async fn use_link(server: &Server, link: &str) -> Response {
    let body = json!({"secret": link.split_once("#login=").unwrap().1});
    request(Method::POST, &server.api("/session")).json(&body).send().await.unwrap()
}

pub async fn status(request: RequestBuilder) -> u16 {
    request.send().await.unwrap().status().as_u16()
}

pub async fn answer(request: RequestBuilder) -> (u16, Value) {
    let response = request.send().await.unwrap();
    (response.status().as_u16(), response.json().await.unwrap())
}

impl Browser {
    async fn sign_in(server: &Server) -> Self {
        Self::by_link(server, &server.link(None)).await
    }

    pub async fn by_link(server: &Server, link: &str) -> Self {
        let response = use_link(server, link).await;
        let cookie = response.headers()["set-cookie"].to_str().unwrap().to_owned();
        assert_has(&cookie, &["HttpOnly", "SameSite=Strict"]);
        let key = response.json::<Value>().await.unwrap()["key"].as_str().unwrap().to_owned();
        Self { origin: server.origin(), cookie: cookie.split(';').next().unwrap().to_owned(), key }
    }

    pub fn call(&self, method: Method, path: &str) -> RequestBuilder {
        let request = request(method, &format!("{}/api/v1{path}", self.origin));
        request
            .header("cookie", format!("other=é; {}", self.cookie).into_bytes())
            .header("x-overpane-key", &self.key)
    }
}

#[tokio::test]
async fn nothing_but_the_page_and_health_answers_without_both_halves_of_a_sign_in() {
    let mut server = Server::start();
    let browser = Browser::sign_in(&server).await;
    let get = |path: &str| request(Method::GET, &format!("{}{path}", browser.origin));
    for open in ["/healthz", "/", "/pane/p1"] {
        assert_eq!(status(get(open)).await, 200, "{open}");
    }
    for closed in
        ["/ws", "/api/v1/panes", "/api/v1/panes/p1", "/api/v1/events", "/api/v1/folders", "/api/v1/launcher"]
    {
        assert_eq!(status(get(closed)).await, 401, "{closed}");
        assert_eq!(status(get(closed).header("cookie", &browser.cookie)).await, 401, "{closed}");
        assert_eq!(status(get(closed).header("x-overpane-key", &browser.key)).await, 401, "{closed}");
    }
    assert_eq!(status(request(Method::POST, &format!("{}/api/v1/links", browser.origin))).await, 401);
    server.crash();
    server.serve();
    assert_eq!(answer(browser.call(Method::GET, "/panes")).await, (200, json!([])));
    let stored = std::fs::read(server.state().join("overpane.db-wal")).unwrap();
    assert!(!String::from_utf8_lossy(&stored).contains(&browser.key));
}

#[tokio::test]
async fn a_link_works_once_and_a_preview_does_not_use_it_up() {
    let server = Server::start();
    let link = server.link(Some(&server.shell()));
    assert!(link.starts_with(&format!("{}/pane/p1#login=", server.origin())), "{link}");
    assert_eq!(status(request(Method::GET, &link)).await, 200);
    assert_eq!(use_link(&server, &link).await.status(), 200);
    assert_eq!(use_link(&server, &link).await.status(), 401);
}

#[tokio::test]
async fn a_foreign_host_or_origin_is_refused_even_when_signed_in() {
    let server = Server::start();
    let browser = Browser::sign_in(&server).await;
    let panes = || browser.call(Method::GET, "/panes");
    for host in ["evil.example", "127.0.0.1.evil.example", "localhost.evil.example:80"] {
        assert_eq!(status(panes().header("host", host)).await, 403, "{host}");
    }
    for origin in ["http://evil.example", "http://127.0.0.1:1", "null"] {
        assert_eq!(status(panes().header("origin", origin)).await, 403, "{origin}");
    }
    assert_eq!(status(panes().header("origin", server.origin())).await, 200);
    assert_eq!(
        status(panes().header("host", "localhost:9000").header("origin", "http://localhost:9000")).await,
        200
    );
    let http2 = Client::builder().no_proxy().http2_prior_knowledge().build().unwrap();
    assert_eq!(status(http2.get(format!("{}/healthz", server.origin()))).await, 200);
}

#[tokio::test]
async fn the_page_has_a_strict_policy_and_its_files_come_compressed() {
    let server = Server::start();
    let page = request(Method::GET, &server.origin()).send().await.unwrap();
    let policy = page.headers()["content-security-policy"].to_str().unwrap().to_owned();
    assert_has(&policy, &["default-src 'none'", "frame-ancestors 'none'"]);
    assert!(!policy.contains("unsafe-inline"));
    let html = page.text().await.unwrap();
    let wasm =
        format!("{}/{}", server.origin(), html.split('"').find(|part| part.ends_with(".wasm")).unwrap());
    let mut sizes = Vec::new();
    for (offer, chosen) in [("gzip, br", Some("br")), ("br;q=0, gzip", Some("gzip")), ("identity", None)] {
        let file = request(Method::GET, &wasm).header("accept-encoding", offer).send().await.unwrap();
        assert_eq!(file.headers().get("content-encoding").map(|value| value.to_str().unwrap()), chosen);
        sizes.push(file.bytes().await.unwrap().len());
    }
    assert!(sizes[0].max(sizes[1]) < sizes[2] / 2, "{sizes:?}");
}

#[tokio::test]
async fn malformed_requests_get_a_reason_and_a_retried_launch_acts_once() {
    let mut server = Server::start();
    let browser = Browser::sign_in(&server).await;
    let cases = [
        ("{", "EOF"),
        (r#"{"argv": []}"#, "no program"),
        (r#"{"argv": "sh"}"#, "argv"),
        (r#"{"argv": ["sh", "\u0000"]}"#, "nul"),
        (r#"{"argv": ["sh"], "size": {"cols": 100000, "rows": 1}}"#, "100000x1"),
        (r#"{"argv": ["sh"], "nmae": "x"}"#, "nmae"),
    ];
    for (body, cause) in cases {
        let (status, failure) = answer(browser.call(Method::POST, "/panes").body(body)).await;
        assert_eq!(status, 400, "{body}");
        assert_has(failure["error"].as_str().unwrap(), &[cause]);
    }
    let launch =
        || answer(browser.call(Method::POST, "/panes").json(&json!({"argv": ["cat"], "request_id": "once"})));
    let (first, second) = tokio::join!(launch(), launch());
    server.crash();
    server.serve();
    assert_eq!([&first.1["id"], &second.1["id"], &launch().await.1["id"]], ["p1"; 3]);
    assert_eq!(
        status(browser.call(Method::POST, "/panes/p1/input").json(&json!({"text": "typed"}))).await,
        200
    );
    server.wait_for("p1", "typed");
    assert_eq!(status(browser.call(Method::GET, "/panes/p2")).await, 404);
}

#[tokio::test]
async fn a_server_with_a_bare_path_finds_agents_from_one_look_at_the_login_shell() {
    let mut server = Server::prepare();
    program(&server, "nvm/bin/claude", "#!/bin/sh\necho found me");
    server.write(".bash_profile", "echo noise; echo look >> ~/looks; sleep 5 & . ~/.bashrc");
    server.write(".bashrc", "case $- in *i*) PATH=~/nvm/bin:$PATH;; esac");
    server.write("state/config.toml", "folder = \"~/nvm\"");
    server.serve();
    let browser = Browser::sign_in(&server).await;
    assert_eq!(status(browser.call(Method::POST, "/panes").json(&json!({"argv": ["claude"]}))).await, 200);
    server.wait_for("claude", "found me");

    let (_, launcher) = answer(browser.call(Method::GET, "/launcher")).await;
    assert_eq!(
        launcher["programs"][0],
        json!({"label": "Claude Code", "argv": ["claude"], "agent": "claude"})
    );
    assert_eq!(launcher["recent_folders"], json!([server.home().join("nvm")]));
    assert_eq!(answer(browser.call(Method::GET, "/folders?path=~/nvm")).await.1["folders"], json!(["bin"]));
    assert_eq!(std::fs::read_to_string(server.home().join("looks")).unwrap(), "look\n");
}

#[tokio::test]
async fn an_upload_stays_in_its_panes_folder_and_goes_with_the_pane() {
    let server = Server::start();
    let (browser, pane) = (Browser::sign_in(&server).await, server.shell());
    let (_, upload) =
        answer(browser.call(Method::POST, "/panes/p1/uploads?name=../../my%20$(shot).png").body("pixels"))
            .await;
    let path = std::path::PathBuf::from(upload["path"].as_str().unwrap());
    assert!(
        path.starts_with(server.state().join("panes/p1/uploads")) && path.ends_with("my___shot_.png"),
        "{path:?}"
    );
    assert_eq!(std::fs::read(&path).unwrap(), b"pixels");
    server.ok(&["rm", "--force", &pane]);
    assert!(!path.exists());
}
