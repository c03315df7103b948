//! The real agents, driven by commands alone, with a scripted model and no network.

mod conversations;
mod limits;
mod night;
mod sandboxed;
mod settings;
mod states;
mod stress;
mod typed;
mod undo;

use overpane_e2e::confine::confine;
use overpane_e2e::model_api::{ModelApi, Reply, Script};
use overpane_e2e::server::{Server, eventually};
use overpane_shared::agent::AgentState;
use overpane_shared::decision::{Decision, Detail, Kind};
use overpane_shared::pane::Status;
use overpane_shared::prompt::Takes;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::assert_has;

const LETTER: &str = "Greet the shop\nin two lines,\n\n\tand mind the \"quotes\" é\nat $5 each";

struct Shop {
    server: Server,
    api: ModelApi,
    kind: &'static str,
}

impl Shop {
    /// `None` outside the namespaces, once the test has passed inside them.
    async fn prepare(kind: &'static str, more: Script) -> Option<Self> {
        let confined = confine(&[kind, "node"])?;
        let script = vec![
            ("Greet the shop", vec![Reply::say("Good morning.")]),
            ("Take your leave", vec![Reply::say("Good night.")]),
            ("Mark it allowed", vec![Reply::Run("touch allowed"), Reply::say("It is marked.")]),
            ("Mark it denied", vec![Reply::Run("touch denied"), Reply::say("It is not marked.")]),
            (
                "Count it twice",
                vec![Reply::Run("touch tally"), Reply::Run("touch tally"), Reply::say("Counted twice.")],
            ),
            ("Use a pencil", vec![Reply::say("As you wish.")]),
            ("Ponder the prices", vec![Reply::Stall("There is much to weigh.\n\nFirst of all")]),
        ];
        // With no hooks, only its spinner tells of a turn, and a screen is looked at ten times a second.
        let latency = std::time::Duration::from_millis(if kind == "kimi" { 700 } else { 0 });
        let api = ModelApi::start_with_latency([script, more].concat(), latency).await;
        let mut server = Server::prepare();
        api.set_up_agents(&confined, &mut server);
        server.serve();
        Some(Self { server, api, kind })
    }

    fn launch(&self, flags: &[&str], arguments: &[&str]) {
        let asking: &[&str] = match self.kind {
            "claude" => &["--permission-mode", "manual"],
            "qwen" => &["--approval-mode", "default"],
            _ => &[],
        };
        self.server.run(&[&["--cwd", "shop"], flags, &[self.kind], asking, arguments].concat());
    }

    /// The model's last request, as JSON.
    fn last_request(&self) -> String {
        json!(self.api.conversations().pop()).to_string()
    }

    /// Sends a prompt that leads to a decision, and returns that once it can be answered as well as it ever will.
    fn ask(&self, prompt: &str, is_whole: impl Fn(&Decision) -> bool) -> Decision {
        self.server.fails(3, &["prompt", "p1", prompt, "--wait"]);
        self.server.wait_until("p1", |pane| pane.decisions.iter().any(&is_whole)).decisions.remove(0)
    }

    /// Has a prompt's command run, and waits for the end of the turn. pi asks for no permission.
    fn allow(&self, prompt: &str) {
        if self.kind == "pi" {
            self.server.ok(&["prompt", "p1", prompt, "--wait"]);
        } else {
            let asked = self.ask(prompt, |asked| !asked.card.choices.is_empty());
            self.server.ok(&["answer", &asked.id, "allow"]);
        }
        self.until_at_rest();
    }

    fn until_at_rest(&self) {
        self.server.wait_until("p1", |pane| pane.readiness.takes == Takes::Now);
    }

    fn has(&self, file: &str) -> bool {
        self.server.home().join("shop").join(file).exists()
    }

    fn prompts_answers_and_resumes(&mut self) {
        self.launch(&[], &[]);
        assert_eq!(self.server.ok(&["prompt", "p1", LETTER, "--wait"]), "Good morning.\n");
        assert_has(
            &self.last_request(),
            &["Greet the shop\\nin two lines,\\n\\n", r#"\"quotes\" é\nat $5 each"#],
        );
        assert_eq!(self.api.conversations().len(), 1);

        for (file, choice) in
            [("denied", "deny"), ("allowed", "allow")].into_iter().filter(|_| self.kind != "pi")
        {
            let asked = self.ask(&format!("Mark it {file}"), |asked| {
                !asked.card.choices.is_empty() && asked.card.summary.contains(&format!("touch {file}"))
            });
            assert_has(&self.server.fails(5, &["prompt", "p1", "Take your leave"]), &["needs a person"]);
            self.server.ok(&["answer", &asked.id, choice]);
            self.until_at_rest();
            assert_eq!((self.has(file), self.server.show("p1").decisions), (choice == "allow", vec![]));
        }

        self.server.ok(&["prompt", "p1", "Ponder the prices"]);
        self.server.wait_for("p1", "There is much to weigh.");
        self.server.ok(&["interrupt", "p1"]);
        self.until_at_rest();

        self.server.power_off(Signal::KILL);
        self.server.serve();
        assert_eq!(self.server.show("p1").status, Status::Dormant);
        self.server.ok(&["resume", "p1"]);
        assert_eq!(self.server.ok(&["prompt", "p1", "Take your leave", "--wait"]), "Good night.\n");
        assert_has(&self.last_request(), &["in two lines", "Good morning.", "Take your leave"]);
    }

    fn resumes_what_followed(&self, clear: &str) {
        self.server.ok(&["prompt", "p1", clear, "--wait"]);
        self.server.ok(&["prompt", "p1", "Greet the shop anew", "--wait"]);
        eventually(|| {
            let said = self.server.ok(&["conversation", "p1"]);
            said.contains("anew").then_some(()).ok_or(said)
        });
        self.server.ok(&["restart", "p1"]);
        self.server.ok(&["prompt", "p1", "Take your leave", "--wait"]);
        assert!(self.last_request().contains("anew") && !self.last_request().contains("in two lines"));
    }

    fn is_told_why_and_allowed_always(&self) {
        let asked = self.ask("Mark it denied", |asked| asked.card.takes_message);
        self.server.ok(&["answer", &asked.id, "deny", "--message", "Use a pencil"]);
        eventually(|| self.last_request().contains("Use a pencil").then_some(()).ok_or(self.last_request()));
        self.until_at_rest();
        assert_eq!((self.has("denied"), self.last_request().matches("Use a pencil").count()), (false, 1));

        let asked = self.ask("Count it twice", |asked| asked.card.always.is_some());
        self.server.ok(&["answer", &asked.id, "always"]);
        self.server.wait_for("p1", "Counted twice.");
        self.until_at_rest();
        assert!(self.has("tally"));
    }

    fn answers_two_questions(&self) {
        let asked = self.ask("Ask me twice", |asked| matches!(asked.card.detail, Detail::Questions { .. }));
        self.server.ok(&["answer", &asked.id, "--answers", r#"["Wicker", ["Figs", "Quinces"]]"#]);
        self.until_at_rest();
        let result = self.api.conversations().pop().unwrap().pop().unwrap().to_string();
        assert_has(&result, &["Wicker", "Figs, Quinces"]);
    }
}

impl Drop for Shop {
    fn drop(&mut self) {
        if std::thread::panicking() {
            for command in [&["read", "p1"][..], &["explain", "p1"], &["events"]] {
                eprintln!("{}", String::from_utf8_lossy(&self.server.cli(command).stdout));
            }
        }
    }
}

fn two_questions(several: &str) -> Value {
    let options = |labels: [&str; 2]| labels.map(|label| json!({"label": label, "description": "In stock"}));
    json!({"questions": [
        {"question": "Which basket?", "header": "Basket", "options": options(["Wire", "Wicker"]), several: false},
        {"question": "Which fruit?", "header": "Fruit", "options": options(["Figs", "Plums"]), several: true},
    ]})
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn claude_code_takes_prompts_and_answers_and_resumes_after_clear_too() {
    let delegate = Reply::Delegate { label: "Count the stock", prompt: "Count every shelf" };
    let script = vec![
        ("Ask me twice", vec![Reply::Call("AskUserQuestion", two_questions("multiSelect"))]),
        ("Have it counted", vec![delegate, Reply::say("A subagent is on it.")]),
        ("Count every shelf", vec![Reply::Run("touch counted"), Reply::say("Forty crates.")]),
        ("Forty crates.", vec![Reply::say("The count is in.")]),
        ("Mark it always", vec![Reply::Run("touch once"), Reply::Run("touch again"), Reply::say("Both.")]),
    ];
    let Some(mut shop) = Shop::prepare("claude", script).await else { return };
    shop.prompts_answers_and_resumes();
    shop.answers_two_questions();

    // A waiting hook would hide this dialog, so a key answers it.
    let asked = shop.ask("Have it counted", |asked| {
        matches!(asked.card.detail, Detail::Command { .. }) && !asked.card.choices.is_empty()
    });
    assert!(!asked.card.takes_message);
    shop.server.ok(&["answer", &asked.id, "allow"]);
    shop.server.wait_for("p1", "The count is in.");
    shop.until_at_rest();
    assert!(shop.has("counted"));

    let asked = shop.ask("Mark it always", |asked| asked.card.always.is_some());
    shop.server.ok(&["answer", &asked.id, "always"]);
    shop.until_at_rest();
    assert!(shop.has("once") && shop.has("again"));

    shop.resumes_what_followed("/clear");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn claude_code_keeps_a_first_prompt_through_its_trust_dialog_and_has_its_plan_sent_back_and_approved() {
    let plan = || Reply::Call("ExitPlanMode", json!({}));
    let write = Reply::WritePlan("# Restock\n\n1. Count the figs.");
    let script = vec![("Plan the week", vec![write, plan(), plan(), Reply::say("The plan stands.")])];
    let Some(shop) = Shop::prepare("claude", script).await else { return };
    let server = &shop.server;
    server.write("new/README.md", "");
    server.run(&["--cwd", "new", "--prompt", "Plan the week", "claude", "--permission-mode", "plan"]);
    server.wait_until("p1", |pane| pane.agent.as_ref().unwrap().reason.as_deref() == Some("trust"));
    assert_has(&server.fails(5, &["prompt", "p1", "Greet the shop"]), &["blocked (trust)"]);
    // It drops keys while a dialog is new.
    eventually(|| {
        server.ok(&["keys", "p1", "down"]);
        std::thread::sleep(std::time::Duration::from_secs(1));
        server.read("p1").contains("❯ Yes").then_some(()).ok_or(server.read("p1"))
    });
    server.ok(&["keys", "p1", "enter"]);

    let is_plan = |asked: &Decision| asked.card.kind == Kind::Plan && asked.card.takes_message;
    let first = server.wait_until("p1", |pane| pane.decisions.iter().any(is_plan)).decisions.remove(0);
    server.ok(&["answer", &first.id, "deny", "--message", "Count the plums too"]);
    let second = server.wait_until("p1", |pane| pane.decisions.iter().any(is_plan)).decisions.remove(0);
    assert_has(&shop.last_request(), &["Count the plums too"]);
    server.ok(&["answer", &second.id, "allow"]);
    server.wait_for("p1", "The plan stands.");
    assert_has(&shop.last_request(), &["approved"]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn claude_codes_waiting_hook_holds_up_neither_its_twin_nor_a_users_own_nor_a_one_shot_run() {
    let Some(shop) = Shop::prepare("claude", vec![]).await else { return };
    let server = &shop.server;
    let allow = json!({"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}});
    let command = format!("! grep -q 'touch allowed' || echo '{allow}'");
    let hooks =
        json!({"hooks": {"PermissionRequest": [{"hooks": [{"type": "command", "command": command}]}]}});
    server.write("shop/.claude/settings.json", hooks.to_string());
    server.ok(&["hooks", "install", "--yes", "claude"]);
    shop.launch(&[], &[]);

    let asked = shop.ask("Mark it denied", |asked| asked.card.takes_message);
    server.ok(&["answer", &asked.id, "deny"]);
    server.wait_for("p1", "It is not marked.");
    server.ok(&["prompt", "p1", "Mark it allowed", "--queue"]);
    server.wait_for("p1", "It is marked.");
    shop.until_at_rest();
    assert_eq!((shop.has("allowed"), server.show("p1").decisions), (true, vec![]));

    shop.launch(&[], &["-p", "Mark it denied"]);
    assert_eq!((server.wait_for_exit("p2").exit_code, shop.has("denied")), (Some(0), false));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn codex_takes_prompts_and_answers_and_resumes() {
    takes_prompts_and_answers_and_resumes("codex").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn gemini_cli_with_no_hooks_takes_prompts_and_answers_and_resumes_but_not_at_its_login() {
    let Some(mut shop) = Shop::prepare("gemini", vec![]).await else { return };
    shop.prompts_answers_and_resumes();
    shop.is_told_why_and_allowed_always();
    shop.resumes_what_followed("/clear");
    shop.server.ok(&["kill", "p1"]);

    let quiet = r#"{"general": {"enableAutoUpdate": false}, "privacy": {"usageStatisticsEnabled": false}}"#;
    shop.server.write("other/.gemini/settings.json", quiet);
    shop.launch(&["--env", "GEMINI_CLI_HOME=~/other"], &[]);
    assert_has(&shop.server.fails(5, &["prompt", "p2", "Greet the shop"]), &["blocked (login)"]);
    let pane = shop.server.show("p2");
    assert_eq!((pane.status, pane.agent.unwrap().state), (Status::Running, AgentState::Blocked));
    assert!(!shop.server.read("p2").contains("Greet"));
}

async fn opencode_takes_prompts_and_answers_and_resumes(program: &'static str) {
    let script = vec![("Ask me twice", vec![Reply::Call("question", two_questions("multiple"))])];
    let Some(mut shop) = Shop::prepare(program, script).await else { return };
    shop.prompts_answers_and_resumes();
    shop.answers_two_questions();
    shop.is_told_why_and_allowed_always();
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn opencode_1_takes_prompts_and_answers_and_resumes() {
    opencode_takes_prompts_and_answers_and_resumes("opencode").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn opencode_2_takes_prompts_and_answers_and_resumes() {
    opencode_takes_prompts_and_answers_and_resumes("opencode2").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn pi_takes_prompts_and_resumes() {
    let Some(mut shop) = Shop::prepare("pi", vec![]).await else { return };
    shop.prompts_answers_and_resumes();
}

async fn takes_prompts_and_answers_and_resumes(kind: &'static str) {
    let Some(mut shop) = Shop::prepare(kind, vec![]).await else { return };
    shop.prompts_answers_and_resumes();
    shop.is_told_why_and_allowed_always();
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn copilot_cli_takes_prompts_and_answers_and_resumes() {
    takes_prompts_and_answers_and_resumes("copilot").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn qwen_code_takes_prompts_and_answers_and_resumes() {
    takes_prompts_and_answers_and_resumes("qwen").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn kimi_code_with_no_hooks_takes_prompts_and_answers_and_resumes() {
    takes_prompts_and_answers_and_resumes("kimi").await;
}
