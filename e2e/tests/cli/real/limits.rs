//! The real agents at a provider's limits, and at a budget.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use overpane_e2e::model_api::{Reply, Trouble, unix_seconds};
use overpane_e2e::repo::Repo;
use overpane_shared::agent::{Agent, AgentState};
use overpane_shared::inbox::Cause;
use overpane_shared::usage::Budget;

use super::Shop;
use crate::assert_has;
use crate::overnight::{CONTINUE, until_finished, until_stopped};

/// With these Claude Code takes itself for a subscriber's.
const SUBSCRIBER: [&str; 4] = ["--env", "ANTHROPIC_API_KEY=", "--env", "CLAUDE_CODE_OAUTH_TOKEN=dummy"];

impl Shop {
    /// Every request meets it until the flag is set.
    fn trouble(&self, trouble: Trouble) -> Arc<AtomicBool> {
        let is_over = Arc::new(AtomicBool::new(false));
        let flag = is_over.clone();
        self.api.set_troubles(move |_| (!flag.load(Ordering::Relaxed)).then_some(trouble));
        is_over
    }

    fn until_reason(&self, state: AgentState, reason: &str) -> Agent {
        let is_so = |agent: &Agent| agent.state == state && agent.has_reason(reason);
        self.server.wait_until("p1", |pane| pane.agent.as_ref().is_some_and(is_so)).agent.unwrap()
    }

    fn queue_two(&self) {
        self.server.ok(&["prompt", "p1", "Greet the shop"]);
        self.server.ok(&["prompt", "p1", "Take your leave", "--queue"]);
    }

    /// The first prompt has been answered, and then the second.
    fn assert_both_were_answered(&self) {
        until_finished(&self.server, "p1", "Good night.");
        let last = self.last_request();
        let counts =
            ["Greet the shop", "Good morning.", "Take your leave"].map(|text| last.matches(text).count());
        assert_eq!(counts, [1; 3], "{last}");
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn claude_code_is_retrying_at_a_429_and_then_at_a_rate_limit() {
    let Some(shop) = Shop::prepare("claude", vec![]).await else { return };
    let is_over = shop.trouble(Trouble::TooMany);
    shop.launch(&["--env", "CLAUDE_CODE_MAX_RETRIES=4"], &[]);
    shop.queue_two();
    shop.until_reason(AgentState::Working, "retrying");
    shop.until_reason(AgentState::Failed, "rate_limit");
    assert_has(&until_stopped(&shop.server, "p1", Cause::RateLimit).message.unwrap(), &["429"]);
    is_over.store(true, Ordering::Relaxed);
    shop.server.ok(&["continue", "p1"]);
    shop.assert_both_were_answered();
}

async fn stops_at_a_usage_limit_and_is_retried(kind: &'static str, flags: &[&str]) {
    let Some(shop) = Shop::prepare(kind, vec![]).await else { return };
    let end = unix_seconds() + 7200;
    let is_over = shop.trouble(Trouble::UsageLimit(end));
    shop.launch(flags, &[]);
    shop.queue_two();
    until_stopped(&shop.server, "p1", Cause::RateLimit);
    let stop =
        shop.server.wait_until("p1", |pane| pane.stop.as_ref().is_some_and(|stop| stop.until.is_some()));
    let until = stop.stop.unwrap().until.unwrap();
    assert!((overpane_base::clock::parse(&until).unwrap() / 1000).abs_diff(end) <= 120, "{until}");
    is_over.store(true, Ordering::Relaxed);
    shop.server.ok(&["continue", "p1"]);
    shop.assert_both_were_answered();
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn claude_code_at_a_usage_limit() {
    stops_at_a_usage_limit_and_is_retried("claude", &SUBSCRIBER).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn codex_at_a_usage_limit() {
    stops_at_a_usage_limit_and_is_retried("codex", &[]).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn gemini_cli_at_a_usage_limit() {
    stops_at_a_usage_limit_and_is_retried("gemini", &[]).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn opencode_at_a_usage_limit() {
    stops_at_a_usage_limit_and_is_retried("opencode", &[]).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
#[ignore = "it waits minutes for Claude Code's own clock"]
async fn claude_code_that_continues_by_itself_is_left_to_it() {
    let Some(shop) = Shop::prepare("claude", vec![]).await else { return };
    let end = unix_seconds() + 30;
    shop.api.set_troubles(move |_| (unix_seconds() < end).then_some(Trouble::UsageLimit(end)));
    shop.launch(&[&SUBSCRIBER[..], &["--keep-going"]].concat(), &[]);
    shop.queue_two();
    shop.server.wait_for("p1", "Continuing automatically");
    shop.server.ok(&["wait", "p1", "--until", "done", "--timeout", "400"]);
    shop.assert_both_were_answered();
    assert!(!shop.last_request().contains(CONTINUE));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn claude_code_tells_its_quota_and_keeps_the_users_own_status_line() {
    let Some(shop) = Shop::prepare("claude", vec![]).await else { return };
    let own = r#"{"statusLine": {"type": "command", "command": "grep -o '\"session_id' | sed s/./mine-/"}}"#;
    shop.server.write(".claude/settings.json", own);
    shop.launch(&SUBSCRIBER, &[]);
    shop.server.ok(&["prompt", "p1", "Greet the shop", "--wait"]);
    let pane = shop.server.wait_until("p1", |pane| !pane.agent.as_ref().unwrap().activity.quotas.is_empty());
    let quota = pane.agent.unwrap().activity.quotas.remove(0);
    assert_eq!((quota.used_percent, quota.window_minutes), (42, Some(300)));
    assert!(quota.resets_at.is_some());
    shop.server.wait_for("p1", "mine-session_id");
    assert_eq!(shop.server.show("p1").readiness.takes, overpane_shared::prompt::Takes::Now);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_panes_budget_and_a_tasks_interrupt_the_turn_and_hold_the_queue_until_they_are_raised() {
    let toil = |number| vec![Reply::Run("true"), Reply::Run("true"), Reply::Stall(number)];
    let script =
        vec![("Toil once", toil("One")), ("Toil twice", toil("Two")), (CONTINUE, vec![Reply::say("Over.")])];
    let Some(mut shop) = Shop::prepare("claude", script).await else { return };
    Repo::with(&shop.server, "shop", &[("stock", "figs")]);
    let server = &shop.server;
    let flags = ["--cwd", "shop", "--worktree", "job", "--budget-tokens", "2k", "--prompt", "Toil once"];
    server.run(&[&flags[..], &["claude", "--allowedTools", "Bash"]].concat());
    server.ok(&["prompt", "p1", "Greet the shop", "--queue"]);
    assert_has(&until_stopped(server, "p1", Cause::Budget).message.unwrap(), &["budget"]);
    shop.until_reason(AgentState::Ready, "interrupted");
    shop.server.reboot();
    let server = &shop.server;
    server.ok(&["continue", "--all"]);
    server.wait_until("p1", |pane| pane.state() == "ready");
    assert_eq!(server.ok(&["budget", "p1"]), "2.0k tokens\n");
    assert_eq!(until_stopped(server, "p1", Cause::Budget).queued, 1);
    server.ok(&["budget", "p1", "--none"]);
    until_stopped(server, "p1", Cause::Interrupted);
    server.ok(&["continue", "p1"]);
    until_finished(server, "p1", "Good morning.");

    server.ok(&["task", "budget", "job", "--tokens", "8k"]);
    server.ok(&["prompt", "p1", "Toil twice"]);
    assert_has(&until_stopped(server, "p1", Cause::Budget).message.unwrap(), &["Its task"]);
    shop.until_reason(AgentState::Ready, "interrupted");
    server.ok(&["continue", "p1"]);
    until_finished(server, "p1", "Over.");
    let raised: Budget = serde_json::from_str(&server.ok(&["task", "budget", "job", "--json"])).unwrap();
    assert!(raised.tokens.unwrap().get() >= 16_000, "{raised}");
}
