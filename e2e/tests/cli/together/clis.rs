//! The real Claude Code and the real Codex, working together through MCP.

use overpane_e2e::browser::Turn;
use overpane_e2e::confine::confine;
use overpane_e2e::model_api::{ModelApi, Reply};
use overpane_e2e::server::Server;
use overpane_shared::pane::Status;
use serde_json::{Value, json};

use crate::assert_has;

const TASK: &str = "Get a second opinion on the till";
const QUESTION: &str = "What is wrong with the till?";
const ANSWER: &str = "It rounds each line before it adds them up.";

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn through_mcp_claude_code_spawns_codex_prompts_it_and_receives_its_answer() {
    let _turn = Turn::take().await;
    let Some(confined) = confine(&["claude", "codex", "node"]) else { return };
    let leading = vec![
        Reply::Call("mcp__overpane__spawn", json!({"kind": "codex", "name": "reviewer"})),
        Reply::Call(
            "mcp__overpane__prompt",
            json!({"agent": "@reviewer", "text": QUESTION, "timeout_seconds": 240}),
        ),
        Reply::Call("mcp__overpane__end", json!({"agent": "@reviewer"})),
        Reply::say("The reviewer has answered."),
    ];
    let api = ModelApi::start(vec![(TASK, leading), (QUESTION, vec![Reply::say(ANSWER)])]).await;
    let mut server = Server::prepare();
    let project = api.set_up_agents(&confined, &mut server);
    server.write(".claude/settings.json", json!({"permissions": {"allow": ["mcp__overpane"]}}).to_string());
    let mut add = std::process::Command::new("claude");
    add.args(["mcp", "add", "--scope", "user", "overpane", "--"]).arg(&server.program).arg("mcp");
    assert!(add.env_clear().envs(&server.env).current_dir(server.home()).output().unwrap().status.success());
    server.serve();

    let lead =
        server.run(&["--name", "lead", "--cwd", &project, "claude", "--permission-mode", "acceptEdits"]);
    let output = server.cli(&["prompt", &lead, TASK, "--wait", "--timeout", "300"]);
    assert_eq!(output.stdout, b"The reviewer has answered.\n", "{output:?}\n{}", server.read(&lead));

    let requests: Vec<String> =
        api.conversations().into_iter().map(|messages| Value::from(messages).to_string()).collect();
    let Some(of_codex) = requests.iter().position(|request| !request.contains(TASK)) else {
        panic!("{:?}", requests.last())
    };
    assert_has(&requests[of_codex], &[r#"[From the agent \"lead\" in pane p1"#, QUESTION, "workspace-write"]);
    assert!(!requests[..of_codex].iter().any(|request| request.contains(ANSWER)));
    let next = requests[of_codex..].iter().find(|request| request.contains(TASK)).unwrap();
    assert_has(next, &[&format!(r"@reviewer answered:\n{ANSWER}")]);
    let reviewer = server.show("reviewer");
    assert_eq!(
        (reviewer.parent, reviewer.status, reviewer.cwd),
        (lead.parse().ok(), Status::Exited, project)
    );
}
