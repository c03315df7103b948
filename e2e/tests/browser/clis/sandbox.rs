//! A real Claude Code in a sandbox wants a host that it was not given.

use overpane_e2e::model_api::{Reply, Script, show_agents_to_sandboxes};
use overpane_e2e::site::Site;
use overpane_shared::agent::AgentState::Done;
use serde_json::json;

use super::desk::{Desk, PANE};
use super::profiles::CLAUDE;

const FIRST: (&str, &str) = ("Ask the supplier", "They did not answer.");
const SECOND: (&str, &str) = ("Try the supplier again", "They have answered.");

pub fn script() -> Script {
    [FIRST, SECOND]
        .map(|(prompt, answer)| (prompt, vec![Reply::Run("curl -s $SUPPLIER"), Reply::say(answer)]))
        .into()
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_second_server_is_refused_and_then_allowed_from_its_card() {
    let Some(mut desk) = Desk::prepare(&CLAUDE).await else { return };
    desk.skip_claudes_offer();
    // The desk's own hook writes to the home folder.
    desk.server.write(".claude/settings.json", r#"{"permissions": {"defaultMode": "manual"}}"#);
    show_agents_to_sandboxes(&mut desk.server);
    let (Desk { browser, server, .. }, supplier) = (&desk, Site::start());
    supplier.put("/", "Figs are in");
    let variable = format!("SUPPLIER={}", supplier.url());
    server.run(&["--sandbox", "--cwd", "shop", "--env", &variable, "claude", "--allowedTools", "Bash"]);
    browser.open(&server.link(Some(PANE))).await;
    let turn = |(prompt, answer): (&str, &str)| {
        server.ok(&["prompt", PANE, prompt]);
        desk.until_agent(|it| it.state == Done && it.activity.answer.as_deref() == Some(answer));
        json!(desk.api.conversations().last()).to_string()
    };
    assert!(turn(FIRST).contains("sandbox does not allow"));
    assert_eq!(supplier.heard(), [""; 0]);

    browser.until_text(".decision-card", &supplier.host()).await;
    desk.keep_picture("host-card").await;
    browser.operate("[data-choice=allow][aria-disabled=false]", "Allow for this task").await;
    browser.until_text(".decision-card .outcome", "allowed it for this task").await;
    let heard = turn(SECOND);
    assert!(heard.contains("Figs are in") && heard.contains("[overpane: owner has allowed"), "{heard}");
    assert_eq!(browser.errors().await, [""; 0]);
}
