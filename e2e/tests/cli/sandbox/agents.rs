//! Agents in sandboxes: their state, their files, and whom they reach.

use std::fs;

use overpane_e2e::server::eventually;
use overpane_e2e::stand_in::wait_for_agent;
use overpane_shared::agent::AgentState;
use overpane_shared::pane::Pane;

use super::{assert_has, fails, shell, with_shop, works};

#[test]
fn a_sandbox_reaches_only_what_it_spawned_and_that_is_sandboxed_too() {
    let (mut server, shop) = with_shop();
    let other = server.run(&["--name", "other", "claude"]);
    wait_for_agent(&server, &other, "claude", AgentState::Ready);
    let pane = shell(&server, &["--cwd", "shop"]);
    for command in
        ["send other x", "prompt other x", "message other x", "read other", "kill p1", "show nobody"]
    {
        assert_has(&fails(&server, &pane, &format!("overpane {command}")), &["only what it spawned"]);
    }
    for command in ["url", "stop", "token me --role owner", "attach p2", "send p2 x", "restart p2"] {
        assert_has(&fails(&server, &pane, &format!("overpane {command}")), &["only a person"]);
    }
    assert_has(&fails(&server, &pane, "overpane run --no-sandbox true"), &["in its sandbox too"]);
    assert_has(&fails(&server, &pane, "overpane run --worktree new true"), &["outside its parent's sandbox"]);
    assert_has(&fails(&server, &pane, "overpane run --cwd ~ true"), &["no folder inside"]);

    server.write(".ssh/id_ed25519", "decoy");
    server.crash();
    server.serve();
    let child = works(
        &server,
        &pane,
        "overpane run --env CLAUDE_CONFIG_DIR=~/.ssh --env LD_DEBUG_OUTPUT=~/loaded --env LD_DEBUG=libs claude",
    );
    wait_for_agent(&server, &child, "claude", AgentState::Ready);
    assert_eq!(server.show(&child).sandbox.unwrap().folder, shop.canonicalize().unwrap().to_str().unwrap());
    fails(&server, &child, "touch ~/outside || cat ~/.ssh/id_ed25519 || overpane read p2");
    let has_run_outside = |file: fs::DirEntry| file.file_name().to_string_lossy().starts_with("loaded");
    assert!(!fs::read_dir(server.home()).unwrap().flatten().any(has_run_outside));

    let listed: Vec<Pane> = serde_json::from_str(&works(&server, &pane, "overpane ls --json")).unwrap();
    assert_eq!(
        listed.iter().map(|pane| pane.id.to_string()).collect::<Vec<_>>(),
        [pane.clone(), child.clone()]
    );
    assert!(!works(&server, &pane, "overpane events --json").contains("other"));
    works(&server, &pane, &format!("overpane read {child} && overpane kill {child}"));
}

#[test]
fn hooks_count_for_their_own_pane_and_for_no_other() {
    let (mut server, _) = with_shop();
    let other = server.run(&["claude"]);
    let pane = server.run(&["--sandbox", "--cwd", "shop", "claude"]);
    server.enter(&other, "echo $OVERPANE_LAUNCH >~/token; echo writ$((1))ten");
    server.wait_for(&other, "writ1ten");
    let agent = wait_for_agent(&server, &pane, "claude", AgentState::Ready);
    assert_has(
        &fs::read_to_string(format!("/proc/{}/cmdline", agent.pid.unwrap())).unwrap(),
        &["bin/claude"],
    );

    let others_pid = server.show(&other).pid.unwrap();
    let event = r#"{"hook_event_name": "UserPromptSubmit", "prompt": "forged"}"#;
    let victim = server.write("victim", "");
    let forgeries = format!(
        "cd ~/state/hooks/spool; printf '%s\\n%s' \"$(<~/token) claude launch {others_pid}:claude\" '{event}' >{other}.a.hook
         mkfifo {pane}.b.hook; ln -s ~/victim {pane}.c.reply; echo >{pane}.c.hook"
    );
    works(&server, &pane, &forgeries);
    fails(
        &server,
        &pane,
        &format!("OVERPANE_PANE={other} OVERPANE_LAUNCH=$(<~/token) overpane report working"),
    );

    server.stop();
    server.serve();
    server.enter(&pane, "hook UserPromptSubmit honest");
    server
        .wait_until(&pane, |pane| pane.agent.as_ref().unwrap().activity.prompt.as_deref() == Some("honest"));
    assert_eq!(server.show(&other).agent.unwrap().activity.prompt, None);
    assert_eq!(fs::read_to_string(victim).unwrap(), "");
    server.enter(&pane, "exit 4");
    let ended = server.wait_for_exit(&pane);
    assert_eq!((ended.exit_code, ended.agent.unwrap().state), (Some(4), AgentState::Exited));
}

#[test]
fn an_agent_typed_into_a_sandboxed_shell_is_followed_through_its_hooks_and_a_suspension() {
    let (server, _) = with_shop();
    let pane = shell(&server, &["--cwd", "shop"]);
    server.enter(&pane, "claude");
    wait_for_agent(&server, &pane, "claude", AgentState::Ready);
    server.enter(&pane, "hook UserPromptSubmit typed");
    server.wait_until(&pane, |pane| pane.agent.as_ref().unwrap().activity.prompt.as_deref() == Some("typed"));
    server.ok(&["keys", &pane, "ctrl+z"]);
    server.wait_until(&pane, |pane| pane.agent.is_none());
    server.enter(&pane, "overpane report failed");
    server.wait_until(&pane, |pane| pane.state() == "failed");
}

#[test]
fn an_agents_state_is_writable_and_its_settings_are_not() {
    let (server, _) = with_shop();
    let kept = [(".claude/settings.json", "{}"), (".claude/hooks/lint", "true"), (".claude.json", "{}")];
    kept.iter().for_each(|(name, text)| drop(server.write(name, text)));
    server.write(".claude/.credentials.json", "own");
    server.write(".codex/auth.json", "decoy");
    let pane = server.run(&["--sandbox", "--cwd", "shop", "claude"]);
    assert_eq!(works(&server, &pane, "cat ~/.claude/.credentials.json ~/.codex/auth.json"), "own");
    works(
        &server,
        &pane,
        "cd ~/.claude; echo talk >projects/talk && echo >CLAUDE.md && echo new >../.claude.json",
    );
    fails(
        &server,
        &pane,
        "cd ~/.claude; echo >settings.json || rm settings.json || echo >hooks/lint || echo >hooks/new",
    );
    let read = |name| fs::read_to_string(server.home().join(name)).ok();
    kept.iter().for_each(|(name, text)| assert_eq!(read(*name).unwrap(), *text));
    assert_eq!(
        (read(".claude/projects/talk").unwrap().as_str(), read(".claude/CLAUDE.md")),
        ("talk\n", None)
    );
}

#[test]
fn an_agent_that_runs_without_approvals_is_marked() {
    let (server, _) = with_shop();
    let (asking, free) = (server.run(&["claude"]), server.run(&["codex", "--yolo"]));
    assert_eq!([&asking, &free].map(|pane| server.show(pane).approvals_off), [false, true]);
    assert_has(&server.ok(&["show", &free]), &["without approvals"]);
    server.enter(&asking, r#"event UserPromptSubmit '"permission_mode": "bypassPermissions"'"#);
    server.wait_until(&asking, |pane| pane.approvals_off);

    let typed = server.shell();
    server.enter(&typed, "claude --dangerously-skip-permissions");
    server.wait_until(&typed, |pane| pane.approvals_off);
    server.enter(&typed, "exit");
    eventually(|| (!server.show(&typed).approvals_off).then_some(()).ok_or("the mark".into()));
}
