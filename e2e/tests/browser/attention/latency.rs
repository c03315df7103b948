//! The benchmark from an agent's report to its badge. Give it a release build in `OVERPANE_BIN`.

use overpane_e2e::patience::until_seen;
use overpane_e2e::stand_in::order;
use overpane_shared::agent::AgentState;

use crate::page::Visit;
use crate::percentile;

const CHANGES: usize = 120;

const OBSERVER: &str = "window.changes = [];
    const badge = () => document.querySelector('[data-row=p1] .badge').textContent;
    let last = badge();
    const observer = new MutationObserver(() => {
        if (badge() != last) changes.push([Date.now(), last = badge()]);
        window.wake?.();
    });
    observer.observe(document.querySelector('.sidebar'), {subtree: true, childList: true, characterData: true});";

/// When each change of the agent's state reaches the page's socket, and the time that the server gave it.
const TAP: &str = "window.arrivals = [];
    window.WebSocket = class extends WebSocket {
        constructor(...args) {
            super(...args);
            this.addEventListener('message', ({data}) => {
                const agent = typeof data == 'string' && JSON.parse(data).pane?.agent;
                if (agent && agent.state != this.state) arrivals.push([Date.parse(agent.since), Date.now()]);
                if (agent) this.state = agent.state;
            });
        }
    };";

const STAGES: [&str; 4] = ["in all", "until the server has it", "from there to the page", "in the page"];

const TOOL: &str = r#"'"tool_name": "Bash", "tool_input": {"command": "make"}'"#;

#[tokio::test]
#[ignore = "a benchmark"]
async fn report_to_badge() {
    let osc = ["status blocked:kind=permission", "status working"].map(str::to_owned);
    let hooks = ["PermissionRequest", "PostToolUse"].map(|event| format!("event {event} {TOOL}"));
    for (name, start, reports) in
        [("OSC 7501", "status working", osc), ("hooks", "status clear; hook UserPromptSubmit go", hooks)]
    {
        let reports = measure(start, reports).await;
        for (stage, words) in STAGES.iter().enumerate() {
            let times: Vec<f64> = reports.iter().map(|stages| stages[stage]).collect();
            let [median, p95, most] = [50, 95, 100].map(|percent| percentile(&times, percent));
            println!(
                "{name}, {words}: median {median:.0} ms, p95 {p95:.0} ms, most {most:.0} ms, of {CHANGES}"
            );
        }
    }
}

/// The agent reads its clock just before each report, so a hook's own start is counted.
async fn measure(start: &str, [ask, go_on]: [String; 2]) -> Vec<[f64; 4]> {
    let visit = Visit::with_agents(&["agent"]).await;
    let Visit { browser, server, .. } = &visit;
    browser.before_load(TAP).await;
    browser.open("about:blank").await;
    // Straight to the server, with no relay between.
    browser.open(&server.link(Some("p1"))).await;
    let flood = server.script("seq -f 'flood %.0f, and some more text to fill the row' inf");
    browser.until_count("[data-row]", 2).await;
    visit.command("tile all").await;
    visit.until_shown(&["p1", &flood]).await;
    visit.act("p1", start, AgentState::Working);
    visit.until_state("p1", "working").await;
    browser.run(&format!("{OBSERVER} arrivals.length = 0")).await;

    // The word to go on comes by a pipe, since a key in the terminal is evidence too.
    // Each report waits for the badge of the one before, and then for a time that is in step with no frame.
    let timed = |report| {
        format!("read -ru 4; sleep 0.0$((RANDOM % 50 + 30)); echo $EPOCHREALTIME >> ~/sent; {report}")
    };
    server.write("reports", format!("exec 4<> ~/orders; while :; do {}; {}; done", timed(ask), timed(go_on)));
    server.enter("p1", ". ~/reports");
    let before = server.read(&flood);
    for count in 1..=CHANGES {
        order(server, "");
        browser
            .run(&format!("while (changes.length < {count}) await new Promise(go => window.wake = go)"))
            .await;
    }
    until_seen("the flood to go on", async || server.read(&flood), |now| *now != before).await;

    let shown: Vec<(f64, String)> = serde_json::from_value(browser.run("return changes").await).unwrap();
    let sent = std::fs::read_to_string(server.home().join("sent")).unwrap();
    let sent: Vec<f64> = sent.lines().map(|seconds| seconds.parse::<f64>().unwrap() * 1000.0).collect();
    let words: Vec<_> = shown.iter().map(|(_, word)| word.as_str()).collect();
    assert_eq!((words, sent.len()), (["needs you", "working"].repeat(CHANGES / 2), CHANGES));
    let arrivals: Vec<(f64, f64)> = serde_json::from_value(browser.run("return arrivals").await).unwrap();
    assert_eq!(arrivals.len(), CHANGES);
    let stages = |at: usize| {
        let (sent, (known, arrived), shown) = (sent[at], arrivals[at], shown[at].0);
        assert!(shown - sent > -1.0, "a badge changed before its report");
        [shown - sent, known - sent, arrived - known, shown - arrived]
    };
    (0..CHANGES).map(stages).collect()
}
