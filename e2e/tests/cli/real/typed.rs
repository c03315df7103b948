//! The real agents typed into a shell, steered, and cleared of a prompt that they have put back.

use overpane_e2e::model_api::{Gate, Reply};
use overpane_e2e::server::eventually;
use overpane_shared::conversation::{Entry, Role};
use overpane_shared::inbox::Cause;
use rustix::process::Signal;

use super::Shop;
use crate::assert_has;
use crate::overnight::{until_finished, until_stopped};

async fn is_a_full_agent(command: &'static str, shell: &str) {
    let (kind, gate, opening) = (command.split(' ').next().unwrap(), Gate::default(), Gate::default());
    let script = vec![
        ("Open the shutters", vec![Reply::say("They are open.").after(&opening)]),
        ("Weigh the crates", vec![Reply::say("Weighed.").after(&gate)]),
    ];
    let Some(mut shop) = Shop::prepare(kind, script).await else { return };
    shop.server.write(".zshrc", "");
    shop.server.run(&[shell]);
    shop.server.enter("p1", &format!("cd shop; {command} 'Open the shutters'"));
    opening.until_reached().await;
    shop.server.wait_until("p1", |pane| pane.state() == "working");
    opening.open();
    until_finished(&shop.server, "p1", "They are open.");
    shop.until_at_rest();
    assert_eq!(shop.server.ok(&["prompt", "p1", "Greet the shop", "--wait"]), "Good morning.\n");
    shop.server.wait_until("p1", |pane| pane.agent.as_ref().unwrap().activity.usage.is_some());
    eventually(|| {
        let said = shop.server.ok(&["conversation", "p1"]);
        said.contains("Good morning.").then_some(()).ok_or(said)
    });
    shop.allow("Mark it allowed");
    assert!(shop.has("allowed"));

    shop.server.power_off(Signal::KILL);
    shop.server.serve();
    until_stopped(&shop.server, "p1", Cause::Dormant);
    shop.server.ok(&["continue", "p1"]);
    assert_eq!(shop.server.ok(&["prompt", "p1", "Take your leave", "--wait"]), "Good night.\n");
    assert_has(&shop.last_request(), &["Good morning.", "It is marked."]);
    assert_eq!(shop.last_request().matches("Open the shutters").count(), 1);

    // Some agents put a prompt back into their input box that is interrupted before any output.
    shop.server.ok(&["prompt", "p1", "Weigh the crates\nand the\nsacks"]);
    gate.until_reached().await;
    shop.server.ok(&["prompt", "p1", "Greet the shop again", "--queue"]);
    shop.server.ok(&["interrupt", "p1"]);
    until_stopped(&shop.server, "p1", Cause::Paused);
    shop.server.ok(&["queue", "p1", "resume"]);
    until_finished(&shop.server, "p1", "Good morning.");
    let all: Vec<Entry> = serde_json::from_str(&shop.server.ok(&["conversation", "p1", "--json"])).unwrap();
    assert_eq!(all.iter().rfind(|entry| entry.role == Role::User).unwrap().text, "Greet the shop again");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn claude_code_in_zsh() {
    is_a_full_agent("claude --permission-mode manual", "zsh").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn codex_in_fish() {
    is_a_full_agent("codex", "fish").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn gemini_cli_in_bash() {
    is_a_full_agent("gemini", "bash").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn opencode_in_bash() {
    is_a_full_agent("opencode --prompt", "bash").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn opencode_2_in_a_shell() {
    is_a_full_agent("opencode2 --prompt", "zsh").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn pi_in_a_shell() {
    is_a_full_agent("pi", "fish").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn copilot_cli_in_a_shell() {
    is_a_full_agent("copilot -i", "bash").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn qwen_code_in_a_shell() {
    is_a_full_agent("qwen --approval-mode default -i", "bash").await;
}

async fn is_steered(kind: &'static str) {
    let gate = Gate::default();
    let script = vec![
        ("Sort the crates", vec![Reply::Run("ls").after(&gate), Reply::say("Sorted anyhow.")]),
        ("By colour", vec![Reply::Run("touch sorted"), Reply::say("Sorted by colour.")]),
    ];
    let Some(shop) = Shop::prepare(kind, script).await else { return };
    shop.launch(&[], &[]);
    shop.server.ok(&["prompt", "p1", "Sort the crates"]);
    gate.until_reached().await;
    assert_has(&shop.server.ok(&["message", "p1", "By colour", "--steer", "--json"]), &["submitted"]);
    gate.open();
    let asked =
        shop.server.wait_until("p1", |pane| pane.decisions.iter().any(|it| !it.card.choices.is_empty()));
    assert_has(&shop.server.ok(&["message", "p1", "Take your leave", "--steer", "--json"]), &["queued"]);
    assert!(!shop.has("sorted"));
    shop.server.ok(&["answer", &asked.decisions[0].id, "allow"]);
    until_finished(&shop.server, "p1", "Good night.");
    let last = shop.last_request();
    assert_eq!(
        ["By colour", "Sorted anyhow.", "Sorted by colour."].map(|it| last.matches(it).count()),
        [1, 0, 1]
    );
}

/// The dialog comes up around the moments of the paste and of its Enter.
async fn never_approves_by_steering(kind: &'static str) {
    let rounds = [("Race one", 0), ("Race two", 150), ("Race three", 250), ("Race four", 320)];
    let gates = rounds.map(|_| Gate::default());
    let replies = |gate| vec![Reply::Run("touch raced").after(gate)];
    let script = rounds.iter().zip(&gates).map(|((prompt, _), gate)| (*prompt, replies(gate))).collect();
    let Some(shop) = Shop::prepare(kind, script).await else { return };
    for (number, ((prompt, lead), gate)) in (1..).zip(rounds.iter().zip(&gates)) {
        let pane = format!("p{number}");
        shop.launch(&[], &[]);
        shop.server.ok(&["prompt", &pane, prompt]);
        gate.until_reached().await;
        let mut steering = shop.server.command(&["message", &pane, "Greet the shop", "--steer"]);
        let steering = steering.stderr(std::process::Stdio::piped()).spawn().unwrap();
        std::thread::sleep(std::time::Duration::from_millis(*lead));
        gate.open();
        // A dialog that opens just after Enter covers the input box, so the message can only be called unconfirmed.
        let said = steering.wait_with_output().unwrap();
        let why = String::from_utf8_lossy(&said.stderr);
        assert!(said.status.success() || why.contains("Enter was sent, but"), "{why}");
        shop.server.wait_until(&pane, |pane| ["needs_you", "done"].contains(&pane.state()));
        assert!(!shop.has("raced"), "{}", shop.server.read(&pane));
        shop.server.ok(&["kill", &pane]);
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn steering_approves_no_dialog_that_claude_code_opens_meanwhile() {
    never_approves_by_steering("claude").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn steering_approves_no_dialog_that_codex_opens_meanwhile() {
    never_approves_by_steering("codex").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_message_steers_claude_codes_turn_but_never_goes_into_its_dialog() {
    is_steered("claude").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_message_steers_codexs_turn_but_never_goes_into_its_dialog() {
    is_steered("codex").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn claude_code_goes_on_in_the_worktree_that_it_has_made_and_makes_no_second() {
    let Some(mut shop) = Shop::prepare("claude", vec![]).await else { return };
    overpane_e2e::repo::Repo::with(&shop.server, "shop", &[("stock", "figs")]);
    shop.launch(&[], &["-w"]);
    shop.server.ok(&["prompt", "p1", "Greet the shop", "--wait"]);
    shop.server.reboot();
    shop.server.ok(&["continue", "p1"]);
    let asked = shop.ask("Mark it allowed", |asked| !asked.card.choices.is_empty());
    shop.server.ok(&["answer", &asked.id, "allow"]);
    shop.until_at_rest();
    assert_has(&shop.last_request(), &["Good morning."]);
    let made = std::fs::read_dir(shop.server.home().join("shop/.claude/worktrees")).unwrap();
    assert_eq!(made.map(|it| it.unwrap().path().join("allowed").exists()).collect::<Vec<_>>(), [true]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_message_steers_qwen_code_but_never_goes_into_its_dialog() {
    is_steered("qwen").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_message_steers_pis_turn() {
    let gate = Gate::default();
    let script = vec![
        ("Sort the crates", vec![Reply::Run("ls").after(&gate), Reply::say("Sorted anyhow.")]),
        ("By colour", vec![Reply::say("Sorted by colour.")]),
    ];
    let Some(shop) = Shop::prepare("pi", script).await else { return };
    shop.launch(&[], &[]);
    shop.server.ok(&["prompt", "p1", "Sort the crates"]);
    gate.until_reached().await;
    assert_has(&shop.server.ok(&["message", "p1", "By colour", "--steer", "--json"]), &["submitted"]);
    gate.open();
    until_finished(&shop.server, "p1", "Sorted by colour.");
    assert_eq!(["By colour", "Sorted anyhow."].map(|it| shop.last_request().matches(it).count()), [1, 0]);
}
