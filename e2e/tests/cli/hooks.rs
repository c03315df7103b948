//! Installing hooks in the agents' own settings, upgrading them, and taking them out.

use std::fs;
use std::os::unix::fs::symlink;

use overpane_e2e::server::Server;
use serde_json::Value;

use super::assert_has;

const BY_HAND: &str = "{\n\t\"zebra\": 1, // mine\n\t\"hooks\": {\n\t\t\"Stop\": [{\"hooks\": [{\"type\": \"command\", \"command\": \"say done\"}]}]\n\t},\n\t\"apple\": [1,2]\n}\n";

#[test]
fn installing_changes_only_our_entries_and_uninstalling_restores_the_file() {
    let server = Server::prepare();
    for text in [
        BY_HAND.to_owned(),
        format!("\u{feff}{}", BY_HAND.replace('\n', "\r\n")),
        "{\n  \"a\": 1\n}".to_owned(),
    ] {
        let real = server.write("dotfiles/claude.json", &text);
        fs::create_dir_all(server.home().join(".claude")).unwrap();
        let _ = symlink(&real, server.home().join(".claude/settings.json"));
        server.ok(&["hooks", "install", "claude"]);
        let installed = fs::read_to_string(&real).unwrap();
        assert_has(&installed, &["UserPromptSubmit", "$OVERPANE_HOOK"]);
        assert_eq!((&installed[..6], installed.ends_with('\n')), (&text[..6], text.ends_with('\n')));
        server.ok(&["hooks", "install", "claude"]);
        assert_eq!(fs::read_to_string(&real).unwrap(), installed);
        server.ok(&["hooks", "uninstall"]);
        assert_eq!(fs::read_to_string(&real).unwrap(), text);
    }
    server.write(".gemini/settings.json", "{\n\"a\": ");
    assert_has(
        &server.fails(1, &["hooks", "install", "gemini"]),
        &["settings.json is left as it is", "line 2"],
    );
    assert_has(&server.fails(1, &["hooks", "install", "codex"]), &["shared server"]);
}

#[test]
fn a_server_upgrades_the_hooks_that_the_user_agreed_to_and_no_others() {
    let mut server = Server::prepare();
    server.ok(&["hooks", "install", "gemini", "opencode"]);
    let files = [".gemini/settings.json", ".config/opencode/plugins/overpane.js"];
    let current = files.map(|file| fs::read_to_string(server.home().join(file)).unwrap());
    let earlier =
        r#"{"hooks": {"Retired": [{"hooks": [{"type": "command", "command": "sh $OVERPANE_HOOK old"}]}]}}"#;
    for file in [files[0], files[1], ".claude/settings.json"] {
        server.write(file, earlier);
    }
    server.serve();
    let [gemini, opencode, claude] = [files[0], files[1], ".claude/settings.json"]
        .map(|file| fs::read_to_string(server.home().join(file)).unwrap());
    assert_eq!(
        serde_json::from_str::<Value>(&gemini).unwrap(),
        serde_json::from_str::<Value>(&current[0]).unwrap()
    );
    assert_eq!([opencode.as_str(), claude.as_str()], [current[1].as_str(), earlier]);
}
