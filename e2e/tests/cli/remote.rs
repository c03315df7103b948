//! TLS, listening beyond loopback, and the names that the server answers to.

use std::net::TcpStream;
use std::process::Command;

use overpane_e2e::confine::confine;
use overpane_e2e::server::{Server, eventually};

use super::assert_has;

fn run(server: &Server, program: &str, args: &str) -> String {
    let output = Command::new(program).args(args.split(' ')).current_dir(server.home()).output().unwrap();
    assert!(output.status.success(), "{program} {args}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The body, and then the HTTP version and the status.
fn curl(server: &Server, args: &str) -> String {
    run(server, "curl", &format!("-qsS --noproxy * -w HTTP/%{{http_version}}:%{{http_code}} {args}"))
}

#[test]
fn beyond_loopback_it_serves_tls_with_a_kept_certificate_unless_told_the_risk() {
    let Some(_inside) = confine(&["curl", "openssl"]) else { return };
    let mut server = Server::prepare();
    run(&server, "ip", "address add 192.0.2.7/32 dev lo");
    server.ip = "0.0.0.0";
    server.serve();
    let fingerprint = run(&server, "openssl", "x509 -in state/tls/cert.pem -noout -fingerprint -sha256");
    let fingerprint = fingerprint.trim().split_once('=').unwrap().1;
    assert_has(&server.log(), &[fingerprint]);
    server.stop();
    server.serve();
    assert_has(&server.log(), &[fingerprint]);

    let address = format!("192.0.2.7:{}", server.port());
    assert!(server.link(None).starts_with(&format!("https://{address}/#login=")));
    let _stalled = TcpStream::connect(&address).unwrap();
    let trusting = format!("--cacert state/tls/cert.pem https://{address}/healthz");
    assert_has(&curl(&server, &trusting), &["HTTP/2:200"]);
    assert_has(&curl(&server, &format!("--http1.1 {trusting}")), &["HTTP/1.1:200"]);
    assert_has(&curl(&server, &format!("-H host:192.0.2.8 {trusting}")), &[":403", "--public-url"]);
    assert_has(&curl(&server, &format!("-H origin:https://{address} {trusting}")), &[":200"]);
    assert_has(&curl(&server, &format!("-H origin:http://{address} {trusting}")), &[":403"]);
    assert_has(&curl(&server, &format!("http://{address}/healthz")), &[":400", "https://"]);

    server.stop();
    server.flags = vec!["--plain-http-allows-eavesdropping".to_owned()];
    server.serve();
    assert_has(&server.log(), &["WARN", "can read every screen"]);
    assert_has(&curl(&server, &format!("http://{address}/healthz")), &[":200"]);
}

#[test]
fn a_given_certificate_is_served_and_its_names_are_accepted_hosts() {
    let mut server = Server::prepare();
    for name in ["given", "other"] {
        let key = format!("-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout {name}.key");
        let names = "-subj /CN=test -addext subjectAltName=DNS:*.panes.test";
        run(&server, "openssl", &format!("req -x509 {key} {names} -out {name}.pem"));
    }
    let serve = |chain, key| {
        server.fails(
            1,
            &["serve", "--no-open", "--listen", "127.0.0.1:0", "--tls-cert", chain, "--tls-key", key],
        )
    };
    assert_has(&serve("missing.pem", "given.key"), &["missing.pem", "No such file"]);
    assert_has(&serve("given.key", "given.key"), &["PEM certificate", "given.key"]);
    assert_has(&serve("given.pem", "other.key"), &["given.pem", "other.key", "KeyMismatch"]);

    for name in ["given.pem", "given.key"] {
        let text = std::fs::read_to_string(server.home().join(name)).unwrap();
        server.write(&format!("windows-{name}"), format!("\u{feff}{}", text.replace('\n', "\r\n")));
    }
    server
        .write("state/config.toml", "tls_cert = \"~/windows-given.pem\"\ntls_key = \"../windows-given.key\"");
    server.serve();
    let named =
        format!("--cacert given.pem --connect-to ::127.0.0.1:{} https://a.panes.test/", server.port());
    assert_has(&curl(&server, &named), &["HTTP/2:200"]);
    assert_has(&curl(&server, &format!("-H host:panes.test.example {named}")), &[":403"]);
}

#[test]
fn the_public_address_gives_links_their_start_and_is_accepted_with_its_path_or_without() {
    let server = Server::start_with(&["--public-url", "https://panes.test/x/"]);
    let link = server.link(None);
    let secret = link.strip_prefix("https://panes.test/x/#login=").unwrap();
    let get = |headers: &str, path: &str| curl(&server, &format!("{headers} {}{path}", server.origin()));
    for path in ["/healthz", "/x/healthz"] {
        assert_has(&get("-H host:panes.test -H origin:https://panes.test", path), &[":200"]);
        assert_has(&get("-H origin:https://panes.test:8443", path), &[":403", "--public-url"]);
    }
    assert_has(&get("-i", "/x"), &[":307", "location: /x/"]);
    let sign_in = format!(r#"-i -H origin:https://panes.test -d {{"secret":"{secret}"}}"#);
    assert_has(&get(&sign_in, "/x/api/v1/session"), &[":200", "Secure", "Path=/x/"]);
    assert_has(&server.fails(2, &["serve", "--public-url", "panes.test"]), &["https://example.com"]);
}

#[test]
fn an_owner_opens_one_address_with_an_authority_for_this_machine_alone_and_closes_it_again() {
    let Some(_inside) = confine(&["curl", "openssl"]) else { return };
    let mut server = Server::start();
    run(&server, "ip", "address add 192.0.2.7/32 dev lo");
    let [owner, operator] = ["owner", "operator"].map(|role| server.token(&format!("a-{role}"), role));
    let (outer, reach) = (format!("192.0.2.7:{}", server.port()), server.api("/reach"));
    let put = |token: &str, ip: &str| {
        curl(&server, &format!(r#"--oauth2-bearer {token} -X PUT -d {{"ip":"{ip}"}} {reach}"#))
    };
    assert!(TcpStream::connect(&outer).is_err());
    assert_has(&put(&operator, "192.0.2.7"), &[":403"]);
    assert_has(&put(&owner, "0.0.0.0"), &[":400", "not an IPv4 address that this machine has"]);
    assert_has(&put(&owner, "192.0.2.7"), &[":204"]);

    curl(&server, &format!("-k -o authority.der https://{outer}/overpane.crt"));
    let authority = run(&server, "openssl", "x509 -inform der -in authority.der -text");
    assert_has(
        &authority,
        &[
            "CA:TRUE, pathlen:0",
            "Name Constraints: critical",
            "IP:192.0.2.7/255.255.255.255",
            "DNS:localhost",
        ],
    );
    server.write("authority.pem", authority);
    assert_has(
        &run(
            &server,
            "openssl",
            "verify -x509_strict -purpose sslserver -CAfile authority.pem state/tls/cert.pem",
        ),
        &["OK"],
    );
    let link = server.invite("phone", "viewer");
    let secret = link.strip_prefix(&format!("https://{outer}/#login=")).unwrap();
    let trusting = format!("--cacert authority.pem https://{outer}");
    assert_has(
        &curl(&server, &format!(r#"-i -d {{"secret":"{secret}"}} {trusting}/api/v1/session"#)),
        &[":200", "Secure"],
    );
    assert_has(&curl(&server, &format!("{trusting}/api/v1/panes")), &[":401"]);
    assert!(server.link(None).starts_with("http://127.0.0.1:"));

    // After a reboot the network may come later.
    server.stop();
    run(&server, "ip", "address del 192.0.2.7/32 dev lo");
    server.serve();
    eventually(|| {
        let said = curl(&server, &format!("--oauth2-bearer {owner} {reach}"));
        said.contains("does not have the address").then_some(()).ok_or(said)
    });
    run(&server, "ip", "address add 192.0.2.7/32 dev lo");
    eventually(|| TcpStream::connect(&outer).map_err(|error| error.to_string()));
    assert_has(&curl(&server, &format!("{trusting}/healthz")), &[":200"]);

    assert_has(&curl(&server, &format!("--oauth2-bearer {owner} -X DELETE {reach}")), &[":204"]);
    assert!(TcpStream::connect(&outer).is_err());
    server.stop();
    server.serve();
    assert_has(
        &curl(&server, &format!("--oauth2-bearer {owner} {reach}")),
        &[r#""url":null"#, r#""opened":null"#],
    );
}
