//! What a sandbox can reach. Every server here is the test's own, on loopback.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::thread;

use overpane_e2e::confine::confine;
use overpane_e2e::repo::Repo;
use overpane_e2e::server::{Server, eventually, free_port};
use overpane_e2e::site::Site;
use overpane_shared::decision::{Decision, Kind};
use overpane_shared::sandbox::Doings;

use super::{assert_has, attempt, fails, leave, shell, with_shop, works};

/// Plainly, and through a tunnel as for https.
fn fetch(url: &str) -> String {
    format!("curl -sS --fail-with-body {url} && curl -sS --proxytunnel {url}")
}

#[track_caller]
fn card(server: &Server, pane: &str) -> Decision {
    server.wait_until(pane, |pane| !pane.decisions.is_empty()).decisions.remove(0)
}

/// Fetches, and answers the card that this brings. Gives that card, and what was printed.
#[track_caller]
fn answered(server: &Server, pane: &str, url: &str, choice: &str) -> (Decision, String) {
    thread::scope(|scope| {
        let request = scope.spawn(|| attempt(server, pane, &fetch(url)));
        let card = card(server, pane);
        server.ok(&["answer", &card.id, choice]);
        (card, request.join().unwrap().1)
    })
}

fn doings(server: &Server, pane: &str) -> Doings {
    server.show(pane).sandbox.unwrap().doings
}

#[test]
fn a_host_is_asked_about_once_and_the_answer_holds_as_far_as_it_says() {
    let (server, _) = with_shop();
    server.write("plain/notes", "");
    let [first, sibling] = ["one", "two"].map(|name| shell(&server, &["--cwd", "shop", "--worktree", name]));
    let stranger = shell(&server, &["--cwd", "plain"]);
    for (choice, others) in [("allow", 0), ("project", 1), ("always", 2)] {
        let site = Site::start();
        let (card, said) = answered(&server, &first, &site.url(), choice);
        assert_eq!(
            (card.card.kind, card.card.summary, &*said),
            (Kind::Host, format!("Reach {}", site.host()), "hellohello")
        );
        assert_has(&server.fails(1, &["answer", &card.id, "deny"]), &["first", choice]);
        for (at, pane) in [&sibling, &stranger].into_iter().enumerate() {
            if at < others {
                assert_eq!(works(&server, pane, &fetch(&site.url())), "hellohello");
                continue;
            }
            let heard = site.heard();
            assert_has(
                &answered(&server, pane, &site.url(), "deny").1,
                &["does not allow", &site.host(), "denied"],
            );
            fails(
                &server,
                pane,
                &format!("{} || exec 3<>/dev/tcp/127.0.0.1/{}", fetch(&site.url()), site.port),
            );
            assert_eq!((site.heard(), server.show(pane).decisions), (heard, vec![]));
        }
    }
    assert_eq!((doings(&server, &first).reached.len(), doings(&server, &stranger).refused.len()), (3, 2));
    assert_has(&server.ok(&["network", &first]), &["reached", "allowed for the project", "always allowed"]);
}

#[test]
fn a_request_that_nobody_answers_is_refused_and_its_card_outlasts_the_server() {
    let (mut server, shop) = with_shop();
    let (allowed, other) = (Site::start(), Site::start());
    let script = format!(
        "until [ -e go ]; do sleep 0.05; done; curl -s {} >said; curl -s {} >>said; mv said done; exec bash",
        allowed.url(),
        other.url()
    );
    let pane = server.run(&["--allow-host", &allowed.host(), "--cwd", "shop", "bash", "-c", &script]);
    server.crash();
    server.write("shop/go", "");
    let said = eventually(|| std::fs::read_to_string(shop.join("done")).map_err(|error| error.to_string()));
    assert_has(&said, &["hello", "does not allow", &other.host(), "A person has been asked"]);
    assert_eq!(other.heard(), [""; 0]);

    server.serve();
    let card = card(&server, &pane);
    assert_has(&server.ok(&["events"]), &["Sandbox", &other.host()]);
    assert_has(&fails(&server, &pane, &format!("overpane answer {} always", card.id)), &["only a person"]);
    server.ok(&["answer", &card.id, "allow"]);
    // A program that knows no proxy gets there too.
    super::until_inside(&server, &pane, &format!("curl -s --noproxy '*' {}", other.url()), "hello");

    server.ok(&["network", &pane, &other.host(), "forget"]);
    server.enter(&pane, &format!("curl {} & sleep 0.1", other.url()));
    self::card(&server, &pane);
    leave(&server, &pane);
    server.wait_until(&pane, |pane| pane.decisions.is_empty());
}

#[test]
fn the_persons_settings_allow_a_host_at_once_and_neither_a_repository_nor_a_spawn_can() {
    let (server, _) = with_shop();
    let [model, configured, theirs] = [(); 3].map(|()| Site::start());
    let settings = |site: &Site| format!(r#"{{"env": {{"ANTHROPIC_BASE_URL": "{}"}}}}"#, site.url());
    server.write(".claude/settings.json", settings(&model));
    server.write("shop/.claude/settings.json", settings(&theirs));
    server.write("shop/.npmrc", format!("registry={}\n", theirs.url()));
    server.write("shop/.overpane.toml", format!("sandbox.allow_hosts = [{:?}]\n", theirs.host()));
    let pane = server.run(&["--sandbox", "--cwd", "shop", "claude"]);
    assert_eq!(works(&server, &pane, &fetch(&model.url())), "hellohello");
    let path = server.state().join("config.toml");
    let earlier = std::fs::read_to_string(&path).unwrap();
    std::fs::write(&path, format!("\u{feff}{earlier}sandbox.allow_hosts = [{:?}]\r\n", configured.host()))
        .unwrap();
    assert_eq!(works(&server, &pane, &fetch(&configured.url())), "hellohello");
    let whole = std::fs::read_to_string(&path).unwrap();
    std::fs::write(&path, format!("{whole}hidden = [")).unwrap();
    assert_eq!(works(&server, &pane, &fetch(&configured.url())), "hellohello");
    std::fs::write(&path, whole).unwrap();

    let host = theirs.host();
    for command in [
        format!("run --allow-host {host} true"),
        "run --open-network true".to_owned(),
        format!("network {pane} {host} allow"),
    ] {
        assert_has(&fails(&server, &pane, &format!("overpane {command}")), &["only a person"]);
    }
    let variables = ["ANTHROPIC_BASE_URL", "npm_config_registry", "HTTPS_PROXY"]
        .map(|name| format!("--env {name}={}", theirs.url()));
    let child = works(&server, &pane, &format!("overpane run {} claude", variables.join(" ")));
    for pane in [&pane, &child] {
        assert_eq!(works(&server, pane, &fetch(&model.url())), "hellohello");
        assert!(!doings(&server, pane).allowed.contains(&host));
    }
    answered(&server, &child, &theirs.url(), "deny");
    assert_eq!(theirs.heard(), [""; 0]);
    assert_has(
        &server.fails(1, &["run", "--allow-host", "https://a.test", "--cwd", "shop", "true"]),
        &["is no host"],
    );
}

#[test]
fn what_listens_inside_is_reached_from_there_and_from_the_machine() {
    let (server, _) = with_shop();
    let (pane, taken) = (shell(&server, &["--cwd", "shop"]), Site::start());
    assert_has(
        &fails(&server, &pane, &fetch(&format!("http://localhost:{}", free_port()))),
        &["nothing listens"],
    );
    let wanted = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    for (count, port) in [(1, wanted), (2, taken.port), (3, server.port())] {
        let script =
            format!("require('http').createServer((_, it) => it.end('inside')).listen({port}, 'localhost')");
        server.enter(
            &pane,
            &format!("{} -e \"{script}\" &", overpane_e2e::browser::program(&["node"]).display()),
        );
        let ports =
            server.wait_until(&pane, |pane| pane.sandbox.as_ref().unwrap().doings.ports.len() == count);
        let outside =
            ports.sandbox.unwrap().doings.ports.iter().find(|it| it.inside == port).unwrap().outside;
        assert!(port == wanted || outside != port);
        let (mut stream, mut said) = (TcpStream::connect(("127.0.0.1", outside)).unwrap(), String::new());
        stream.write_all(b"GET / HTTP/1.0\r\n\r\n").and_then(|()| stream.read_to_string(&mut said)).unwrap();
        assert!(said.ends_with("inside"), "{said}");
        assert_eq!(works(&server, &pane, &fetch(&format!("http://localhost:{port}"))), "insideinside");
    }
    assert_eq!((taken.heard(), server.show(&pane).decisions), (vec![], vec![]));
}

/// These names are the test's own, in namespaces with no network.
#[test]
fn a_public_name_opens_no_private_address_and_the_persons_proxy_is_followed() {
    let Some(_confined) = confine(&[]) else { return };
    let (server, _) = with_shop();
    server.write("hosts", "127.0.0.1 localhost public.test printer.lan\n");
    Repo::at(&server, server.home()).sh("mount --bind hosts /etc/hosts");
    let (site, proxy) = (Site::start(), Site::start());
    let pane =
        shell(&server, &["--cwd", "shop", "--allow-host", "public.test", "--allow-host", "printer.lan"]);
    let (card, said) = answered(&server, &pane, &format!("http://public.test:{}", site.port), "deny");
    assert_has(&format!("{card:?} {said}"), &["leads to this address", "the private address"]);
    assert_eq!(site.heard(), [""; 0]);
    assert_eq!(
        works(&server, &pane, &fetch(&format!("-H 'Host: other.test' http://printer.lan:{}", site.port))),
        "hellohello"
    );
    assert_has(&site.heard()[0], &["host: printer.lan"]);

    let own =
        ["HTTPS_PROXY", "http_proxy"].map(|name| format!("{name}=http://me:secret@127.0.0.1:{}", proxy.port));
    let pane =
        shell(&server, &["--cwd", "shop", "--allow-host", "*.far.test", "--env", &own[0], "--env", &own[1]]);
    assert_eq!(works(&server, &pane, &fetch("http://a.far.test/")), "hellohello");
    let heard = proxy.heard();
    assert_has(&heard[0], &["get http://a.far.test/", "proxy-authorization: basic"]);
    assert_has(&heard[1], &["connect a.far.test:80", "proxy-authorization: basic"]);
    answered(&server, &pane, "http://near.test/", "deny");
    fails(&server, &pane, "env | grep secret");
    assert_eq!(proxy.heard(), heard);
}
