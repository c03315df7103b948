//! A host behind a real sshd, with a real Claude Code on it.

use overpane_e2e::confine::confine;
use overpane_e2e::model_api::{Gate, ModelApi, Reply};
use overpane_e2e::server::Server;
use overpane_e2e::sshd::Sshd;
use overpane_shared::agent::AgentState;
use overpane_shared::pane::{Happening, Status};

use super::{assert_has, assert_same_events};

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn claude_codes_card_is_answered_on_the_hub_and_its_turn_outlives_the_link() {
    let Some(confined) = confine(&["claude", "node", "ssh", "sshd"]) else { return };
    let gate = Gate::default();
    let replies = vec![Reply::Run("touch allowed"), Reply::say("It is marked.").after(&gate)];
    let api = ModelApi::start(vec![("Mark it", replies)]).await;
    let (mut far, mut hub) = (Server::prepare(), Server::prepare());
    api.set_up_agents(&confined, &mut far);
    let sshd = Sshd::start(&confined, &mut hub, &far);
    hub.serve();

    let refusal = |target| hub.fails(1, &["host", "add", "box", target]);
    assert_has(&refusal("box"), &["overpane is not installed there", "~/.local/bin", "--install"]);
    assert_has(&refusal("locked"), &["passphrase", "ssh-add"]);
    assert_has(&refusal("stranger"), &["Run `ssh stranger` once"]);
    let installed = crate::program(&far, ".local/bin/overpane", "#!/bin/sh\necho overpane-link 0.0.1");
    assert_has(&refusal("box"), &["0.0.1, which does not fit", "--install"]);
    hub.ok(&["host", "add", "box", "box", "--install"]);
    assert_eq!(installed.metadata().unwrap().len(), hub.program.metadata().unwrap().len());
    assert_has(&std::fs::read_to_string(installed.with_extension("previous")).unwrap(), &["0.0.1"]);
    hub.ok(&["host", "install", "box"]);

    let pane = hub.run(&["--host", "box", "--cwd", "shop", "claude", "--permission-mode", "manual"]);
    hub.fails(3, &["prompt", &pane, "Mark it", "--wait"]);
    let asking = hub.wait_until(&pane, |pane| pane.decisions.iter().any(|one| !one.card.choices.is_empty()));
    assert_has(&hub.ok(&["decisions"]), &[&asking.decisions[0].id, "touch allowed"]);
    hub.ok(&["answer", &asking.decisions[0].id, "allow"]);
    gate.until_reached().await;
    assert!(far.home().join("shop/allowed").exists());
    hub.ok(&["wait", &pane, "--until", "working", "--timeout", "60"]);
    let cursor = hub.cursor();

    sshd.kill_logins();
    assert_eq!(hub.wait_until(&pane, |pane| pane.unreachable).status, Status::Running);
    gate.open();
    far.ok(&["wait", "p1", "--until", "done", "--timeout", "60"]);
    assert_eq!(hub.show(&pane).agent.unwrap().state, AgentState::Working);
    sshd.go_on();
    hub.ok(&["wait", &pane, "--until", "done", "--after", &cursor, "--timeout", "60"]);
    let back = hub.show(&pane);
    assert_eq!((back.unreachable, back.pid), (false, asking.pid));
    assert_eq!(back.agent.unwrap().activity.answer.as_deref(), Some("It is marked."));
    assert_same_events(&hub, &far);
    let is_done = |what: &Happening| matches!(what, Happening::Alert { state: AgentState::Done, .. });
    assert!(hub.events(Some(&cursor)).iter().any(|event| is_done(&event.what)));
}
