//! What is read of the real agents' records, beside what the model's API saw.

use overpane_e2e::model_api::{Counts, Gate, Reply, Script, show_agents_to_sandboxes};
use overpane_e2e::server::eventually;
use overpane_shared::conversation::{Entry, Role, ToolStatus};
use overpane_shared::prompt::Takes;
use serde_json::json;

use super::Shop;
use crate::assert_has;
use crate::conversations::{entries, usage};

/// A turn with a plan, an edit and a command that fails, and one with a subagent.
fn script(kind: &str, counting: &Gate) -> Script {
    let (task, list) = ("Count every shelf", "figs\nplums\n");
    // Those that have no tool for a plan, or for a subagent, run a command in its place.
    let none = || ("bash", json!({"command": "true", "description": "Nothing"}));
    let [plan, write, delegate] = match kind {
        "claude" => [
            ("TaskCreate", json!({"subject": "List figs", "description": "all"})),
            ("Write", json!({"file_path": "list.txt", "content": list})),
            ("Agent", json!({"description": "Count", "prompt": task, "subagent_type": "general-purpose", "run_in_background": false})),
        ],
        "codex" => [
            ("update_plan", json!({"plan": [{"step": "List figs", "status": "in_progress"}]})),
            ("exec_command", json!({"cmd": "apply_patch <<'E'\n*** Begin Patch\n*** Add File: list.txt\n+figs\n+plums\n*** End Patch\nE"})),
            ("multi_agent_v1/spawn_agent", json!({"message": task})),
        ],
        "gemini" => [
            ("write_todos", json!({"todos": [{"description": "List figs", "status": "in_progress"}]})),
            ("write_file", json!({"file_path": "list.txt", "content": list})),
            ("invoke_agent", json!({"agent_name": "generalist", "prompt": task})),
        ],
        "opencode2" => [
            ("shell", json!({"command": "true"})),
            ("write", json!({"path": "list.txt", "content": list})),
            ("subagent", json!({"description": "Count", "prompt": task, "agent": "general"})),
        ],
        "pi" => [none(), ("write", json!({"path": "list.txt", "content": list})), none()],
        "copilot" => [
            none(),
            ("create", json!({"path": "/proc/self/cwd/list.txt", "file_text": list})),
            ("task", json!({"description": "Count", "prompt": task, "agent_type": "general-purpose", "name": "count"})),
        ],
        "qwen" => [
            ("run_shell_command", none().1),
            ("write_file", json!({"file_path": "/proc/self/cwd/list.txt", "content": list})),
            ("agent", json!({"description": "Count", "prompt": task, "run_in_background": false})),
        ],
        "kimi" => [
            ("TodoList", json!({"todos": [{"title": "List figs", "status": "in_progress"}]})),
            ("Write", json!({"path": "list.txt", "content": list})),
            ("Agent", json!({"description": "Count", "prompt": task})),
        ],
        _ => [
            ("todowrite", json!({"todos": [{"content": "List figs", "status": "in_progress", "priority": "high"}]})),
            ("write", json!({"filePath": "list.txt", "content": list})),
            ("task", json!({"description": "Count", "prompt": task, "subagent_type": "general"})),
        ],
    }
    .map(|(name, input)| Reply::Call(name, input));
    let count = match kind {
        "gemini" => Reply::Call("complete_task", json!({"result": {"response": "Forty crates."}})),
        _ => Reply::say("Forty crates."),
    };
    vec![
        (
            "Make the list",
            vec![plan, write, Reply::Run("echo no-$((1+1)); touch x; exit 3"), Reply::say("Listed.")],
        ),
        ("Have it counted", vec![delegate, Reply::say("Counted.")]),
        (task, vec![count.after(counting)]),
    ]
}

impl Shop {
    /// Allows all that the turn asks for.
    fn converse(&self, pane: &str, prompt: &str, answer: &str) {
        self.server.wait_until(pane, |pane| pane.readiness.takes == Takes::Now);
        self.server.ok(&["prompt", pane, prompt]);
        eventually(|| {
            let (shown, all) = (self.server.show(pane), entries(&self.server, pane));
            for asked in shown.decisions.iter().filter(|asked| !asked.card.choices.is_empty()) {
                self.server.cli(&["answer", &asked.id, "allow"]);
            }
            let mut turn = all.iter().rev().take_while(|entry| entry.text != prompt);
            let is_over =
                all.iter().any(|entry| entry.text == prompt) && turn.any(|entry| entry.text == answer);
            (is_over && shown.readiness.takes == Takes::Now).then_some(()).ok_or(format!("{all:#?}"))
        });
    }

    #[track_caller]
    fn assert_counted(&self) {
        eventually(|| {
            let sum = usage(&self.server, "day").iter().fold(Counts::default(), |sum, row| Counts {
                input: sum.input + row.usage.input_tokens,
                output: sum.output + row.usage.output_tokens,
                cache_read: sum.cache_read + row.usage.cache_read_tokens,
                cache_write: sum.cache_write + row.usage.cache_write_tokens,
            });
            (sum == self.api.counted())
                .then_some(())
                .ok_or(format!("{sum:?}, and the API saw {:?}", self.api.counted()))
        });
    }
}

/// Each turn's number with its prompt and its answers.
fn speech(all: &[Entry]) -> Vec<String> {
    all.iter()
        .filter(|entry| entry.role != Role::Tool)
        .map(|entry| format!("{} {}", entry.turn, entry.text))
        .collect()
}

async fn is_read_as_the_api_saw_it(kind: &'static str, clear: &str) {
    let counting = Gate::default();
    let Some(mut shop) = Shop::prepare(kind, script(kind, &counting)).await else { return };
    shop.launch(&["--env", "CLAUDE_CODE_ENABLE_TODO_TOOLS=1"], &[]);
    shop.converse("p1", "Make the list", "Listed.");
    let tools: Vec<_> = entries(&shop.server, "p1").into_iter().filter_map(|entry| entry.tool).collect();
    let [plan, write, command] = &tools[..] else { panic!("{tools:#?}") };
    let has_plan = !["opencode2", "pi", "copilot", "qwen"].contains(&kind);
    assert_eq!(plan.plan.first().map(|step| &*step.text), has_plan.then_some("List figs"));
    assert_eq!((write.added, command.status), (2, ToolStatus::Failed));
    assert_has(write.diff.as_deref().unwrap(), &["+figs\n+plums"]);
    assert_has(command.output.as_deref().unwrap(), &["no-2"]);
    shop.assert_counted();
    let activity = shop.server.show("p1").agent.unwrap().activity;
    assert!(activity.context_tokens.is_some() && activity.usage.is_some(), "{activity:?}");
    assert_eq!(activity.quotas.first().map(|quota| quota.used_percent), (kind == "codex").then_some(42));

    // The turn ends while there is no server.
    shop.server.ok(&["prompt", "p1", "Greet the shop"]);
    shop.server.crash();
    eventually(|| {
        shop.last_request().contains("Greet the shop").then_some(()).ok_or("no request".to_owned())
    });
    shop.server.serve();
    shop.server.wait_for("p1", "Good morning.");
    shop.until_at_rest();
    // An agent may write its answer down after its turn has ended, and a restart would cut that off.
    eventually(|| {
        let said = speech(&entries(&shop.server, "p1"));
        said.iter().any(|line| line == "2 Good morning.").then_some(()).ok_or(format!("{said:?}"))
    });
    shop.server.ok(&["restart", "p1"]);
    shop.converse("p1", "Take your leave", "Good night.");
    assert_has(&shop.last_request(), &["Listed."]);
    shop.assert_counted();

    shop.server.ok(&["prompt", "p1", clear]);
    shop.until_at_rest();
    if kind == "qwen" {
        let asked = shop.ask("Have it counted", |asked| !asked.card.choices.is_empty());
        shop.server.ok(&["answer", &asked.id, "allow"]);
    } else {
        shop.server.ok(&["prompt", "p1", "Have it counted"]);
    }
    if kind != "pi" {
        counting.until_reached().await;
    }
    // These two go on while their subagent works, and Claude Code answers once more when that has finished.
    let answers = |count| {
        let said = entries(&shop.server, "p1").into_iter().filter(|entry| entry.text == "Counted.").count();
        (said == count).then_some(()).ok_or(format!("{said} answers"))
    };
    if ["claude", "codex"].contains(&kind) {
        eventually(|| answers(1));
    }
    counting.open();
    eventually(|| answers(1 + usize::from(kind == "claude")));
    shop.assert_counted();
    let all = entries(&shop.server, "p1");
    let said = [
        "Make the list",
        "Listed.",
        "Greet the shop",
        "Good morning.",
        "Take your leave",
        "Good night.",
        "Have it counted",
        "Counted.",
    ];
    let expected: Vec<_> = said.iter().zip(2..).map(|(text, at)| format!("{} {text}", at / 2)).collect();
    assert!(speech(&all).starts_with(&expected), "{:?}", speech(&all));
    assert_eq!(speech(&all).len(), expected.len() + usize::from(kind == "claude"));
    let subagent = all.iter().find_map(|entry| entry.tool.as_ref()?.subagent.clone());
    assert_eq!(subagent.is_some(), kind != "pi");
    if let Some(subagent) = subagent {
        assert_has(
            &shop.server.ok(&["conversation", "p1", "--subagent", &subagent, "--json"]),
            &["Forty crates."],
        );
    }

    shop.server.ok(&["kill", "p1"]);
    let past: Vec<serde_json::Value> =
        serde_json::from_str(&shop.server.ok(&["conversations", "--cwd", "shop", "--json"])).unwrap();
    assert_eq!(past.iter().map(|it| &it["title"]).collect::<Vec<_>>(), ["Have it counted", "Make the list"]);
    shop.server.run(&["--continue", past[1]["id"].as_str().unwrap()]);
    shop.converse("p2", "Greet the shop again", "Good morning.");
    assert_has(&shop.last_request(), &["Listed.", "Good night."]);
    shop.assert_counted();
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn claude_code() {
    is_read_as_the_api_saw_it("claude", "/clear").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn codex() {
    is_read_as_the_api_saw_it("codex", "/new").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn gemini_cli() {
    is_read_as_the_api_saw_it("gemini", "/clear").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn opencode() {
    is_read_as_the_api_saw_it("opencode", "/new").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn opencode_2() {
    is_read_as_the_api_saw_it("opencode2", "/new").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn pi() {
    is_read_as_the_api_saw_it("pi", "/new").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn copilot_cli() {
    is_read_as_the_api_saw_it("copilot", "/clear").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn qwen_code() {
    is_read_as_the_api_saw_it("qwen", "/clear").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn kimi_code() {
    is_read_as_the_api_saw_it("kimi", "/clear").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn work_that_is_handed_over_or_continued_stays_in_its_sandbox() {
    let Some(mut shop) = Shop::prepare("claude", vec![("say so and wait", vec![Reply::say("Taken.")])]).await
    else {
        return;
    };
    show_agents_to_sandboxes(&mut shop.server);
    shop.launch(&["--sandbox"], &[]);
    shop.converse("p1", "Greet the shop", "Good morning.");
    assert_eq!(shop.server.ok(&["hand-over", "p1", "--to", "codex"]), "p2\n");
    shop.server.wait_for("p2", "Taken.");
    assert_has(&shop.last_request(), &["User: Greet the shop", "Assistant: Good morning."]);
    assert!(shop.server.show("p2").sandbox.is_some());
    shop.assert_counted();

    shop.server.ok(&["rm", "-f", "p1"]);
    let past: Vec<serde_json::Value> =
        serde_json::from_str(&shop.server.ok(&["conversations", "--json"])).unwrap();
    let id = past.iter().find(|past| past["kind"] == "claude").unwrap()["id"].as_str().unwrap();
    let again = shop.server.show(&shop.server.run(&["--continue", id]));
    assert!(again.sandbox.is_some() && again.argv.contains(&"--permission-mode".to_owned()), "{again:?}");
}
