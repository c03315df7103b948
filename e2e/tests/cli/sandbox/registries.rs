//! Real package managers in a sandbox, against a registry of the test's own.

use std::path::Path;

use overpane_e2e::browser::program;
use overpane_e2e::repo::Repo;
use overpane_e2e::server::Server;
use overpane_e2e::site::Site;
use serde_json::json;

use super::{fails, shell, works};

/// With npm, cargo and a linker on its PATH, wherever those are installed.
fn with_tools() -> Server {
    let mut server = Server::prepare();
    let tools = [program(&["npm"]), program(&["node"]), env!("CARGO").into()];
    let folders = tools.each_ref().map(|tool| tool.parent().unwrap());
    let path = folders.map(|folder| folder.display().to_string()).join(":");
    server.env.insert("PATH".into(), format!("{path}:/usr/bin:/bin"));
    let installations: Vec<&Path> =
        folders.iter().filter_map(|it| it.parent()).filter(|it| it.starts_with("/tmp")).collect();
    server.write("state/config.toml", format!("sandbox.visible = {installations:?}"));
    server.serve();
    server
}

fn archive(server: &Server, top: &str, files: &[(&str, &str)]) -> (Vec<u8>, String) {
    files.iter().for_each(|(name, text)| drop(server.write(&format!("source/{top}/{name}"), text)));
    let sum = Repo::at(server, server.home().join("source"))
        .sh(&format!("tar -czf packed {top}; sha256sum packed"));
    (std::fs::read(server.home().join("source/packed")).unwrap(), sum[..64].to_owned())
}

#[test]
fn npm_installs_from_the_persons_registry_into_a_cache_that_lasts_for_the_project() {
    let (server, site) = (with_tools(), Site::start());
    let manifest = r#"{"name": "fig", "version": "1.0.0"}"#;
    site.put(
        "/fig.tgz",
        archive(&server, "package", &[("package.json", manifest), ("index.js", "console.log('ripe')")]).0,
    );
    let version = json!({"name": "fig", "version": "1.0.0", "dist": {"tarball": site.url() + "/fig.tgz"}});
    site.put(
        "/fig",
        json!({"name": "fig", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": version}}).to_string(),
    );
    server.write(
        ".npmrc",
        format!("registry={}/\r\n//127.0.0.1:{}/:_authToken=decoy\r\n", site.url(), site.port),
    );
    Repo::with(&server, "shop", &[("package.json", "{}")]);

    let install = |flags| {
        format!(
            "npm install --silent --no-audit --no-fund {flags} fig && node -e 'require(\"fig\")' 2>/dev/null"
        )
    };
    let pane = shell(&server, &["--cwd", "shop", "--worktree", "one"]);
    assert_eq!(works(&server, &pane, &install("")), "ripe");
    fails(&server, &pane, "grep decoy ~/.npmrc");
    let offline = shell(&server, &["--cwd", "shop", "--worktree", "two", "--no-network"]);
    assert_eq!(works(&server, &offline, &install("--offline")), "ripe");
    assert!(!server.home().join(".npm").exists() && !site.heard().concat().contains("decoy"));
    assert_eq!(server.show(&pane).decisions, []);
}

#[test]
fn cargo_builds_with_a_new_dependency() {
    let (server, site) = (with_tools(), Site::start());
    let package =
        |name: &str| format!("[package]\nname = \"{name}\"\nversion = \"1.0.0\"\nedition = \"2021\"\n");
    let (packed, sum) = archive(
        &server,
        "fig-1.0.0",
        &[("Cargo.toml", &package("fig")), ("src/lib.rs", "pub const IS: &str = \"ripe\";")],
    );
    site.put("/config.json", json!({"dl": site.url() + "/crates"}).to_string());
    site.put(
        "/3/f/fig",
        json!({"name": "fig", "vers": "1.0.0", "deps": [], "cksum": sum, "features": {}}).to_string(),
    );
    site.put("/crates/fig/1.0.0/download", packed);
    let settings =
        format!("source.crates-io.replace-with = 'own'\nsource.own.registry = 'sparse+{}/'\n", site.url());
    server.write(".cargo/config.toml", settings);
    let manifest = package("shop") + "[dependencies]\nfig = \"1\"\n[workspace]\n";
    Repo::with(
        &server,
        "shop",
        &[("Cargo.toml", &manifest), ("src/main.rs", "fn main() { print!(\"{}\", fig::IS) }")],
    );

    let pane = shell(&server, &["--cwd", "shop"]);
    assert_eq!(works(&server, &pane, "cargo build --quiet && target/debug/shop"), "ripe");
    assert_eq!(Repo::at(&server, server.home()).sh("ls -A .cargo"), "config.toml");
    assert_eq!(server.show(&pane).sandbox.unwrap().doings.reached, [site.host()]);
}
