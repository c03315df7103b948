//! The states that each agent goes through, in a narrow pane: from its first screen to a failure and a kill.

use overpane_e2e::model_api::{FAILURE, Gate, Reply};
use overpane_e2e::server::eventually;
use overpane_shared::agent::Agent;
use overpane_shared::agent::AgentState::{self, Blocked, Done, Exited, Failed, NeedsYou, Ready, Working};
use overpane_shared::decision::Detail;
use overpane_shared::pane::Happening;
use serde_json::json;

use super::Shop;
use crate::assert_has;

const NARROW: [&str; 2] = ["--size", "40x30"];

fn question(kind: &str) -> Reply {
    let options = ["Wire", "Wicker"].map(|label| json!({"label": label, "description": "In stock"}));
    let mut asked =
        json!({"questions": [{"question": "Which basket?", "header": "Basket", "options": options}]});
    let form = json!({"properties": {"basket": {"type": "string", "enum": ["Wire", "Wicker"]}}});
    match kind {
        "copilot" => Reply::Call("ask_user", json!({"message": "Which basket?", "requestedSchema": form})),
        "codex" => {
            asked["questions"][0]["id"] = "basket".into();
            Reply::Call("request_user_input", asked)
        }
        "gemini" => {
            asked["questions"][0]["type"] = "choice".into();
            Reply::Call("ask_user", asked)
        }
        "qwen" => Reply::Call("ask_user_question", asked),
        "kimi" => Reply::Call("AskUserQuestion", asked),
        _ => Reply::Call("question", asked),
    }
}

impl Shop {
    #[track_caller]
    fn until_state(&self, pane: &str, state: AgentState) -> Agent {
        self.server.wait_until(pane, |pane| pane.state() == state.as_str()).agent.unwrap()
    }

    /// With no repeats in a row. This also catches a wrong state that lasted only a moment.
    fn states_after(&self, cursor: &str) -> Vec<AgentState> {
        let events = self.server.events(Some(cursor)).into_iter();
        let mut states: Vec<_> = events
            .filter_map(
                |event| if let Happening::State { state, .. } = event.what { Some(state) } else { None },
            )
            .collect();
        states.dedup();
        states
    }

    /// With a home of its own, and none of the variables that name a model.
    fn is_blocked_at_its_login(&self, arguments: &[&str]) {
        self.server.write("stranger/.config/opencode/opencode.json", r#"{"enabled_providers": []}"#);
        self.server.write(
            "stranger/.copilot/config.json",
            json!({"trustedFolders": [self.server.home()]}).to_string(),
        );
        self.server.write(".qwen/.env", "");
        let unset = "-u ANTHROPIC_API_KEY -u GEMINI_API_KEY -u COPILOT_PROVIDER_BASE_URL -u COPILOT_OFFLINE -u COPILOT_MODEL -u KIMI_MODEL_NAME -u KIMI_MODEL_API_KEY";
        let own = "XDG_CACHE_HOME=$HOME/.cache HOME=$HOME/stranger";
        let command = format!("exec env {unset} {own} {} {}", self.kind, arguments.join(" "));
        let pane = self.server.run(&[&NARROW[..], &["sh", "-c", &command]].concat());
        if self.kind == "kimi" {
            assert_eq!(self.until_state(&pane, Blocked).reason.as_deref(), Some("trust"));
            self.server.ok(&["keys", &pane, "enter"]);
        }
        // The first frame of a dialog may not be the one that stays.
        for _ in 0..2 {
            self.server
                .wait_until(&pane, |pane| pane.agent.as_ref().is_some_and(|agent| agent.has_reason("login")));
            std::thread::sleep(std::time::Duration::from_secs(1));
        }
        assert_has(&self.server.fails(5, &["prompt", &pane, "Greet the shop"]), &["blocked (login)"]);
    }
}

async fn goes_through_every_state(kind: &'static str) {
    let [answer, thanks, failure] = [(); 3].map(|()| Gate::default());
    let script = vec![
        ("Check the basket", vec![Reply::Run("sh checks.sh"), Reply::say("All pass.").after(&answer)]),
        ("Ask me once", vec![question(kind), Reply::say("Wicker it is.").after(&thanks)]),
        ("Ask for too much", vec![Reply::Fail.after(&failure)]),
    ];
    let Some(shop) = Shop::prepare(kind, script).await else { return };
    let server = &shop.server;
    server.write("shop/checks.sh", "until rm may-end 2>/dev/null; do sleep 0.1; done\n");
    if kind == "kimi" {
        server.ok(&["hooks", "install", "--yes", kind]);
    }
    shop.launch(&NARROW, &[]);
    shop.until_state("p1", Ready);
    shop.until_at_rest();
    let (start, mut expected) = (server.cursor(), vec![Working]);

    server.ok(&["prompt", "p1", "Check the basket"]);
    if kind != "pi" {
        let asking =
            server.wait_until("p1", |pane| pane.decisions.iter().any(|it| !it.card.choices.is_empty()));
        assert!(
            matches!(&asking.decisions[0].card.detail, Detail::Command { command, .. } if command == "sh checks.sh")
        );
        server.ok(&["answer", &asking.decisions[0].id, "allow"]);
        expected.extend([NeedsYou, Working]);
    }
    let activity = shop.until_state("p1", Working).activity;
    assert_eq!(activity.prompt.as_deref(), Some("Check the basket"));
    server.wait_until("p1", |pane| {
        pane.agent.as_ref().unwrap().activity.tool.as_ref().is_some_and(|it| it.argument == "sh checks.sh")
    });
    server.write("shop/may-end", "");
    answer.until_reached().await;
    answer.open();
    let agent = server.wait_until("p1", |pane| {
        pane.finished.as_ref().is_some_and(|it| it.answer.as_deref() == Some("All pass."))
    });
    assert_eq!(agent.agent.unwrap().warnings, [""; 0]);
    expected.push(Done);

    if kind != "pi" {
        let asked = shop.ask("Ask me once", |asked| !asked.card.choices.is_empty());
        match asked.card.detail {
            Detail::Menu { .. } => server.ok(&["answer", &asked.id, "2"]),
            _ => server.ok(&["answer", &asked.id, "--answers", r#"["Wicker"]"#]),
        };
        if kind == "kimi" {
            // It asks once more before it sends the answers.
            let is_next = |pane: &overpane_shared::pane::Pane| {
                pane.decisions.iter().any(|it| it.id != asked.id && !it.card.choices.is_empty())
            };
            server.ok(&["answer", &server.wait_until("p1", is_next).decisions[0].id, "1"]);
        }
        shop.until_state("p1", Working);
        thanks.open();
        server.wait_for("p1", "Wicker it is.");
        shop.until_state("p1", Done);
        assert_has(&shop.api.conversations().pop().unwrap().pop().unwrap().to_string(), &["Wicker"]);
        expected.extend([Working, NeedsYou, Working, Done]);
    }

    server.ok(&["prompt", "p1", "Ponder the prices"]);
    server.wait_for("p1", "There is much to weigh.");
    server.ok(&["interrupt", "p1"]);
    assert_eq!(shop.until_state("p1", Ready).reason.as_deref(), Some("interrupted"));

    server.ok(&["prompt", "p1", "Ask for too much"]);
    failure.until_reached().await;
    failure.open();
    let words = |text: &str| text.split_whitespace().collect::<String>();
    eventually(|| {
        let why = shop.until_state("p1", Failed).activity.message.unwrap_or_default();
        words(&why).contains(&words(FAILURE)).then_some(()).ok_or(why)
    });
    server.ok(&["kill", "p1"]);
    shop.until_state("p1", Exited);
    expected.extend([Working, Ready, Working, Failed, Exited]);
    assert_eq!(shop.states_after(&start), expected);
    shop.is_blocked_at_its_login(&[]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn opencode_2() {
    goes_through_every_state("opencode2").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn pi() {
    goes_through_every_state("pi").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn copilot_cli() {
    goes_through_every_state("copilot").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn qwen_code() {
    goes_through_every_state("qwen").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn kimi_code() {
    goes_through_every_state("kimi").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn codex_is_blocked_at_its_login() {
    let Some(shop) = Shop::prepare("codex", vec![]).await else { return };
    shop.server.write("stranger/.codex/config.toml", "check_for_update_on_startup = false");
    shop.is_blocked_at_its_login(&["-c", "analytics.enabled=false"]);
}

async fn has_its_question_answered_as_a_menu(kind: &'static str, arguments: &[&str]) {
    let script = vec![("Ask me once", vec![question(kind), Reply::say("Wicker it is.")])];
    let Some(shop) = Shop::prepare(kind, script).await else { return };
    shop.launch(&[], arguments);
    let asked = shop.ask("Ask me once", |asked| matches!(asked.card.detail, Detail::Menu { .. }));
    shop.server.ok(&["answer", &asked.id, "2"]);
    shop.server.wait_for("p1", "Wicker it is.");
    assert_has(&shop.api.conversations().pop().unwrap().pop().unwrap().to_string(), &["Wicker"]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn codex_has_its_question_answered_as_a_menu() {
    has_its_question_answered_as_a_menu("codex", &["--enable", "default_mode_request_user_input"]).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn gemini_cli_has_its_question_answered_as_a_menu() {
    has_its_question_answered_as_a_menu("gemini", &[]).await;
}
