//! Who gets through to a pane's port, and what the app learns of them.

use std::time::Instant;

use overpane_e2e::confine::confine;
use overpane_e2e::repo::Repo;
use overpane_e2e::server::{Server, eventually};
use reqwest::{Client, Method, RequestBuilder};
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::client::ClientRequestBuilder;

use crate::assert_has;

/// It answers with the request's head. `/stream` and a WebSocket never end.
const APP: &str = r#"
    const server = require('http').createServer((request, answer) => {
        if (request.url == '/stream') return answer.write('first');
        if (request.url == '/small') return answer.writeHead(413, { connection: 'close' }).end();
        if (request.url == '/echo') return request.pipe(answer);
        answer.end(JSON.stringify({ url: request.url, ...request.headers }));
    });
    server.on('upgrade', ({ headers }, socket) => {
        const accept = require('crypto').hash('sha1', headers['sec-websocket-key'] + '258EAFA5-E914-47DA-95CA-C5AB0DC85B11', 'base64');
        socket.write(`HTTP/1.1 101 OK\r\nconnection: upgrade\r\nupgrade: websocket\r\nsec-websocket-accept: ${accept}\r\n\r\n`);
        socket.write(Buffer.from([0x81, 2, 104, 105]));
    });
    server.listen(process.env.OVERPANE_PORT_API ?? 3000, 'localhost', () => console.log('listening'));"#;

/// `None` outside the namespaces, in which the ports after the server's are free.
fn with_app(config: &str) -> Option<Server> {
    confine(&["node"])?;
    let mut server = Server::prepare();
    server.env.insert("PATH".into(), std::env::var("PATH").unwrap());
    server.write("state/config.toml", config);
    server.serve();
    server.wait_for(&server.run(&["node", "-e", APP]), "listening");
    Some(server)
}

/// What a browser holds once it has used a link.
struct Entered {
    origin: String,
    cookie: String,
    /// Where a proxy would send it.
    behind: String,
}

impl Entered {
    async fn by(link: &str, behind: Option<String>) -> Result<Self, u16> {
        let (origin, secret) = link.trim().split_once("/.overpane/enter#").unwrap();
        let mut entered =
            Self { origin: origin.into(), cookie: String::new(), behind: behind.unwrap_or(origin.into()) };
        let answer =
            entered.request(Method::POST, "/.overpane/enter").body(secret.to_owned()).send().await.unwrap();
        let cookie = answer.headers().get("set-cookie").ok_or(answer.status().as_u16())?;
        entered.cookie = cookie.to_str().unwrap().split(';').next().unwrap().to_owned();
        Ok(entered)
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = Client::new().request(method, format!("{}{path}", self.behind));
        request.header("host", self.origin.split_once("://").unwrap().1).header("cookie", &self.cookie)
    }

    async fn status(&self, headers: &[(&str, &str)]) -> u16 {
        let request = headers
            .iter()
            .fold(self.request(Method::GET, "/"), |request, (name, value)| request.header(*name, *value));
        request.send().await.unwrap().status().as_u16()
    }
}

async fn call(server: &Server, token: &str, method: Method, path: &str, body: Value) -> (u16, Value) {
    let answer =
        Client::new().request(method, server.api(path)).bearer_auth(token).json(&body).send().await.unwrap();
    (answer.status().as_u16(), answer.json().await.unwrap_or_default())
}

async fn enter_as(server: &Server, token: &str) -> Result<Entered, u16> {
    let (status, link) = call(server, token, Method::POST, "/panes/p1/preview", json!({"port": 3000})).await;
    Entered::by(link["url"].as_str().ok_or(status)?, None).await
}

#[tokio::test]
async fn a_link_works_once_and_strangers_other_apps_and_other_ports_get_nothing() {
    let Some(server) = with_app("") else { return };
    let link = server.ok(&["preview", "p1"]);
    assert!(link.starts_with(&format!("http://127.0.0.1:{}/", server.port() + 1)), "{link}");
    let entered = Entered::by(&link, None).await.unwrap();
    assert_eq!(Entered::by(&link, None).await.err(), Some(401));
    assert_eq!(reqwest::get(&entered.origin).await.unwrap().status(), 401);
    let request = entered.request(Method::GET, "/a?b").header("cookie", "own=1; overpane-x=secret");
    let seen: Value = request.send().await.unwrap().json().await.unwrap();
    assert_eq!([&seen["url"], &seen["cookie"], &seen["host"]], ["/a?b", "own=1", "localhost:3000"]);
    for header in
        [("origin", "http://127.0.0.1:3001"), ("sec-fetch-site", "same-site"), ("service-worker", "script")]
    {
        assert_eq!(entered.status(&[header]).await, 403, "{header:?}");
    }

    let other = server.shell();
    assert_has(&server.fails(1, &["preview", &other]), &["listens on no port"]);
    assert_has(&server.fails(1, &["preview", &other, "--port", "3000"]), &["no process of p2 listens"]);
    assert_has(
        &server.fails(1, &["preview", "p1", "--port", &server.port().to_string()]),
        &["no process of p1 listens"],
    );
    server.ok(&["kill", "p1"]);
    server.wait_for(&server.run(&["node", "-e", APP]), "listening");
    assert_eq!(entered.status(&[]).await, 502, "another pane has taken the port");
}

#[tokio::test]
async fn a_viewer_gets_in_only_while_it_is_shared_and_a_revocation_ends_streams_and_websockets() {
    let Some(server) = with_app("") else { return };
    let [operator, viewer] = ["operator", "viewer"].map(|role| server.token(&format!("a-{role}"), role));
    let share = async |on: bool| {
        call(&server, &operator, Method::PUT, "/panes/p1/shared-port", json!({"port": 3000, "on": on})).await
    };
    let listed = async || call(&server, &viewer, Method::GET, "/ports", json!({})).await.1;
    assert_eq!((enter_as(&server, &viewer).await.err(), listed().await), (Some(403), json!([])));
    share(true).await;
    assert_eq!(listed().await, json!([{"pane": "p1", "port": 3000, "is_shared": true}]));
    let watching = enter_as(&server, &viewer).await.unwrap();
    assert_eq!(watching.status(&[]).await, 200);
    share(false).await;
    share(true).await;
    assert_eq!(watching.status(&[]).await, 401);

    let entered = enter_as(&server, &operator).await.unwrap();
    let mut stream = entered.request(Method::GET, "/stream").send().await.unwrap();
    assert_eq!(stream.chunk().await.unwrap().unwrap(), "first");
    let request = ClientRequestBuilder::new(entered.origin.replace("http", "ws").parse().unwrap())
        .with_header("cookie", &entered.cookie);
    let tcp = std::net::TcpStream::connect(entered.origin.strip_prefix("http://").unwrap()).unwrap();
    let (mut socket, _) = tokio_tungstenite::tungstenite::client(request, tcp).unwrap();
    assert_eq!(socket.read().unwrap().to_text().unwrap(), "hi");
    server.ok(&["revoke", "a-operator"]);
    assert!(socket.read().is_err());
    assert_eq!((stream.chunk().await.is_err(), entered.status(&[]).await), (true, 401));
}

#[tokio::test]
async fn an_upload_arrives_whole_or_gets_its_early_refusal_and_the_port_closes_with_the_pane() {
    let Some(server) = with_app("") else { return };
    let entered = Entered::by(&server.ok(&["preview", "p1"]), None).await.unwrap();
    let upload: Vec<u8> = (0..4_000_000_u32).map(|at| (at % 251) as u8).collect();
    let post = async |path| entered.request(Method::POST, path).body(upload.clone()).send().await.unwrap();
    assert!(post("/echo").await.bytes().await.unwrap() == upload);
    for _ in 0..10 {
        assert_eq!(post("/small").await.status(), 413);
    }
    server.ok(&["rm", "-f", "p1"]);
    let address = entered.origin.strip_prefix("http://").unwrap();
    eventually(|| std::net::TcpStream::connect(address).err().ok_or("it still listens".to_owned()));
}

#[tokio::test]
async fn behind_a_proxy_it_has_a_wildcard_name_or_says_what_to_set_up() {
    let public = "public_url = 'https://panes.test'\n";
    let Some(mut server) = with_app(public) else { return };
    assert_has(&server.fails(1, &["preview", "p1"]), &["wildcard", "preview.url"]);
    server.reconfigure(&format!("{public}preview.url = 'https://*.apps.test'"));
    let link = server.ok(&["preview", "p1"]);
    assert!(link.starts_with("https://p1-3000-"), "{link}");
    let entered = Entered::by(&link, Some(server.origin())).await.unwrap();
    let answer = entered.request(Method::GET, "/api/v1/panes").send().await.unwrap();
    assert_eq!(answer.headers()["content-security-policy"], "frame-ancestors 'self'");
    assert_eq!(answer.json::<Value>().await.unwrap()["url"], "/api/v1/panes");
    assert_eq!(Entered { origin: "https://p1-3000-0.apps.test".into(), ..entered }.status(&[]).await, 404);
}

#[tokio::test]
async fn a_task_has_the_ports_that_its_project_names() {
    let Some(server) = with_app("") else { return };
    let project = Repo::with(&server, "shop", &[(".overpane.toml", "ports = ['web', 'the api']")]);
    server.ok(&["project", "add", "shop"]);
    assert_has(&server.fails(1, &["project", "approve", "shop", "--yes"]), &["cannot name a port"]);
    project.write(".overpane.toml", "ports = ['web', 'api']");
    server.ok(&["project", "approve", "shop", "--yes"]);
    server.run(&["--cwd", "shop", "--worktree", "figs", "--name", "app", "node", "-e", APP]);
    let link = eventually(|| {
        serde_json::from_slice::<Value>(&server.cli(&["preview", "figs", "--json"]).stdout)
            .map_err(|it| it.to_string())
    });
    assert_eq!([&link["pane"], &link["port"]], [&json!("p2"), &json!(20111)]);
    assert_has(&server.fails(1, &["preview", "figs", "--port", "3000"]), &["no pane of the task figs"]);
}

#[tokio::test]
#[ignore = "a benchmark"]
async fn a_request_through_a_preview_beside_a_direct_one() {
    let Some(server) = with_app("") else { return };
    let (entered, client) = (Entered::by(&server.ok(&["preview", "p1"]), None).await.unwrap(), Client::new());
    let mut medians = Vec::new();
    for origin in ["http://localhost:3000", &entered.origin] {
        let mut times = Vec::new();
        for _ in 0..2000 {
            let start = Instant::now();
            let answer = client.get(origin).header("cookie", &entered.cookie).send().await.unwrap();
            answer.error_for_status().unwrap().bytes().await.unwrap();
            times.push(start.elapsed().as_secs_f64() * 1000.0);
        }
        times.sort_by(f64::total_cmp);
        medians.push(times[times.len() / 2]);
    }
    println!("a request takes {:.2} ms directly, and {:.2} ms through a preview", medians[0], medians[1]);
    assert!(medians[1] - medians[0] < 2.0);
}
