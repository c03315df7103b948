//! The real Claude Code and the real Codex, side by side.

use overpane_e2e::browser::{Area, Engine, Picture, Turn};
use overpane_e2e::confine::confine;
use overpane_e2e::model_api::{ModelApi, Reply};
use overpane_e2e::patience::until_seen;
use overpane_e2e::server::Server;

use super::Visit;

/// The default font's cell.
const CELL: (usize, usize) = (8, 17);

struct Agent {
    label: &'static str,
    pane: &'static str,
    /// On its screen once it takes a prompt.
    ready: &'static str,
    prompt: &'static str,
    /// Its answer has a bar of this many full blocks, which nothing else on its screen has.
    bar: usize,
}

const AGENTS: [Agent; 2] = [
    Agent { label: "Claude Code", pane: "p1", ready: "❯", prompt: "Draw a bar of thirty blocks", bar: 30 },
    Agent {
        label: "Codex",
        pane: "p2",
        ready: "scripted default",
        prompt: "Draw a bar of forty blocks",
        bar: 40,
    },
];

/// The length in cells of the longest bright bar that is a whole cell high.
fn longest_bar(picture: &Picture) -> usize {
    let solid = |x, top| (top..top + CELL.1).all(|y| picture.pixel(x, y).iter().all(|part| *part > 180));
    let runs = (0..picture.height - CELL.1).flat_map(|top| {
        (0..picture.width).scan(0, move |run, x| {
            *run = if solid(x, top) { *run + 1 } else { 0 };
            Some(*run)
        })
    });
    runs.max().unwrap() / CELL.0
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn claude_code_and_codex_answer_side_by_side_and_survive_a_reload() {
    let _turn = Turn::take().await;
    let Some(confined) = confine(&["claude", "codex", "node", "chromedriver"]) else { return };
    let answer =
        |agent: &Agent| format!("Here it is, {} blocks long:\n\n{}", agent.bar, "█".repeat(agent.bar));
    let api =
        ModelApi::start(AGENTS.iter().map(|agent| (agent.prompt, vec![Reply::Say(answer(agent))])).collect())
            .await;
    let visit = Visit::prepare(Engine::Chromium, || {
        let mut server = Server::prepare();
        api.set_up_agents(&confined, &mut server);
        server.serve();
        server
    })
    .await;
    let Visit { browser, server, .. } = &visit;
    visit.sign_in(None).await;

    for agent in &AGENTS {
        browser.press("ctrl+shift+d").await;
        visit.click(".programs", agent.label).await;
        visit.fill("folder", "~/shop").await;
        visit.keep_pictures("agents-launcher").await;
        visit.click("dialog", "Start").await;
        visit.until_focus(agent.pane).await;
        browser.until_text(".focused[data-state=ready][data-renderer=webgl] .pane-header", agent.label).await;
        server.wait_for(agent.pane, agent.ready);
    }
    let mut bodies: Vec<Area> = Vec::new();
    for agent in &AGENTS {
        let body = browser.area(&format!("[data-pane={}] .pane-body", agent.pane)).await;
        assert!(longest_bar(&browser.picture().await.crop(body)) < 20);
        browser.click(&format!("[data-item={}]", agent.pane)).await;
        visit.until_focus(agent.pane).await;
        browser.type_text(agent.prompt).await;
        visit.until_screen(agent.prompt).await;
        // Codex takes an Enter that comes right behind fast typing as part of a paste, which any other key ends.
        browser.press("end").await;
        browser.press("enter").await;
        server.wait_for(agent.pane, "Here it is");
        browser.until_picture("the answer", |picture| longest_bar(&picture.crop(body)) == agent.bar).await;
        bodies.push(body);
    }
    assert_eq!(bodies[0].at(1.0, 0.0), bodies[1].at(0.0, 0.0));

    // An agent may redraw a hint at any time, so only a reload during which neither did is compared.
    let screens = || AGENTS.each_ref().map(|agent| server.read(agent.pane));
    let pids = || AGENTS.each_ref().map(|agent| server.show(agent.pane).pid);
    let pictures = async || {
        let page = browser.picture().await;
        bodies.iter().map(|body| page.crop(*body)).collect::<Vec<_>>()
    };
    let pids_before = pids();
    let same_after_reload = async || {
        let (text, before) = (screens(), pictures().await);
        browser.reload().await;
        visit.until_focus("p2").await;
        let look = async || (pictures().await == before, screens() != text);
        until_seen("the same pixels", look, |(same, redrawn)| *same || *redrawn).await.0
    };
    until_seen("a quiet reload", same_after_reload, |same| *same).await;
    assert_eq!(pictures().await.iter().map(longest_bar).collect::<Vec<_>>(), AGENTS.map(|agent| agent.bar));
    assert_eq!(pids(), pids_before);
    visit.keep_pictures("agents").await;
    visit.assert_quiet_but_for(&[]).await;
}
