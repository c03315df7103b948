//! Installing hooks in the agents' own settings, upgrading them, and taking them out.

use std::fs;
use std::os::unix::fs::symlink;

use overpane_e2e::server::{Server, eventually};
use overpane_e2e::stand_in::{act, ready_claude, with_agents};
use overpane_shared::agent::AgentState::{Done, Working};
use serde_json::Value;

use super::{assert_has, program};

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

#[test]
fn hooks_go_into_toml_and_out_again_with_the_rest_untouched() {
    let server = Server::prepare();
    let own =
        "# mine\ndefault_model = 'k2'   # fast\n\n[[hooks]]\nevent = \"Stop\"\ncommand = \"say done\"\n";
    for text in [own.to_owned(), format!("\u{feff}{}", own.replace('\n', "\r\n"))] {
        let file = server.write(".kimi-code/config.toml", &text);
        server.ok(&["hooks", "install", "kimi"]);
        assert_has(&fs::read_to_string(&file).unwrap(), &["say done", "PermissionResult", "$OVERPANE_HOOK"]);
        server.ok(&["hooks", "uninstall", "kimi"]);
        assert_eq!(fs::read_to_string(&file).unwrap(), text);
    }
    server.write(".kimi-code/config.toml", "a = ");
    assert_has(&server.fails(1, &["hooks", "install", "kimi"]), &["config.toml is left as it is"]);
}

#[test]
fn hooks_that_were_deleted_are_put_back() {
    let server = with_agents();
    server.ok(&["hooks", "install", "claude", "pi"]);
    let pane = ready_claude(&server, &[]);
    let (settings, extension) =
        (server.write(".claude/settings.json", "{}"), server.home().join(".pi/agent/extensions/overpane.js"));
    fs::remove_file(&extension).unwrap();
    server.cli(&["doctor"]);
    assert_has(&fs::read_to_string(settings).unwrap(), &["$OVERPANE_HOOK"]);
    assert!(extension.exists());

    act(&server, &pane, r#"echo "$OVERPANE_HOOK" >~/script; status working"#, Working);
    let script = std::path::PathBuf::from(fs::read_to_string(server.home().join("script")).unwrap().trim());
    fs::rename(script.parent().unwrap(), server.home().join("elsewhere")).unwrap();
    eventually(|| script.exists().then_some(()).ok_or("no script".to_owned()));
    fs::remove_file(&script).unwrap();
    eventually(|| script.exists().then_some(()).ok_or("no script".to_owned()));
    server.enter(&pane, "hook UserPromptSubmit 'Heard again'");
    server.wait_until(&pane, |pane| {
        pane.agent.as_ref().unwrap().activity.prompt.as_deref() == Some("Heard again")
    });
}

#[test]
fn the_pane_and_doctor_tell_of_silent_hooks_and_of_a_version_past_the_tested_one() {
    let server = with_agents();
    program(&server, "bin/pi", "#!/bin/sh\necho 12.0.1");
    server.write(".profile", "PATH=$HOME/bin:$PATH");
    let pane = ready_claude(&server, &[]);
    act(&server, &pane, "echo 'Claude Code v9.1.0'", overpane_shared::agent::AgentState::Ready);
    server.wait_for(&pane, "v9.1.0");
    act(&server, &pane, "status working", Working);
    act(&server, &pane, "status done", Done);
    let warnings = ["No hook of Claude Code has reported", "Claude Code 9.1.0 is newer than"];
    assert_has(&server.ok(&["show", &pane]), &warnings);
    assert_has(
        &String::from_utf8_lossy(&server.cli(&["doctor"]).stdout),
        &[warnings[0], warnings[1], "pi 12.0.1 is newer than"],
    );
    act(&server, &pane, "hook UserPromptSubmit Go; status working", Working);
    server.wait_until(&pane, |pane| pane.agent.as_ref().unwrap().warnings.len() == 1);
}
