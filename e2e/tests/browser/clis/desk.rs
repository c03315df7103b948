//! One agent in one pane, with a page open on it, cut off from the network.

use std::time::Duration;

use overpane_e2e::browser::{Browser, Engine, Options, Turn as BrowserTurn};
use overpane_e2e::confine::confine;
use overpane_e2e::model_api::ModelApi;
use overpane_e2e::processes;
use overpane_e2e::server::Server;
use overpane_shared::agent::{Agent, AgentState, Turn};
use overpane_shared::pane::{Happening, Pane};
use rustix::process::{Signal, kill_process_group};

use super::profiles::Profile;
use super::steps::Gates;
use super::{cards, sandbox, screenshots, undo, workbench};

pub const PANE: &str = "p1";

/// For up to this long after fast typing, agents take Enter as a new line in a paste. Nothing shows its end.
const PASTE_WINDOW: Duration = Duration::from_millis(200);

/// Claude Code drops keys while a dialog is new, in case they were meant for its prompt. That does not show either.
pub const READING_TIME: Duration = Duration::from_millis(800);

pub struct Desk {
    pub profile: &'static Profile,
    pub browser: Browser,
    pub server: Server,
    pub gates: Gates,
    pub api: ModelApi,
}

impl Desk {
    /// `None` outside the namespaces, once the test has passed inside them.
    pub async fn prepare(profile: &'static Profile) -> Option<Self> {
        Self::prepare_with(profile, &[], Engine::Chromium.into()).await
    }

    /// With flags for the server.
    pub async fn prepare_with(profile: &'static Profile, flags: &[&str], browser: Options) -> Option<Self> {
        let _turn = BrowserTurn::take().await;
        let confined = confine(&[profile.kind, "node", "chromedriver"])?;
        let gates = Gates::default();
        let scripts = [
            gates.script(),
            cards::script(),
            workbench::script(),
            super::shipping::script(),
            undo::script(),
            sandbox::script(),
            screenshots::script(),
        ];
        let api = ModelApi::start(scripts.concat()).await;
        let mut server = Server::prepare();
        api.set_up_agents(&confined, &mut server);
        (profile.customise)(&server);
        server.flags = flags.iter().map(|flag| flag.to_string()).collect();
        server.serve();
        let browser = Browser::start(browser).await;
        browser.prefer_dark(true).await;
        Some(Self { profile, browser, server, gates, api })
    }

    /// Starts a program in the project, and gives it the page's keyboard.
    pub async fn open(&self, program: &str) {
        let project = self.server.home().join("shop");
        assert_eq!(self.server.run(&["--cwd", project.to_str().unwrap(), "--", program]), PANE);
        self.browser.open(&self.server.link(Some(PANE))).await;
        self.until_keyboard().await;
    }

    pub async fn launch(&self) {
        self.open(self.profile.kind).await;
        self.first_start().await;
    }

    pub async fn first_start(&self) {
        if let Some((question, keys)) = self.profile.first_dialog {
            self.until_screen(question);
            self.until_state(AgentState::Blocked).await;
            self.answer(keys).await;
        }
        self.until_ready().await;
        assert_eq!(self.states()[0], AgentState::Starting);
    }

    /// Claude Code would open with one, which takes keys.
    pub fn skip_claudes_offer(&self) {
        let known = std::fs::read(self.server.home().join(".claude.json")).unwrap();
        let mut known: serde_json::Value = serde_json::from_slice(&known).unwrap();
        known["hasSeenAutoDefaultNudge"] = true.into();
        self.server.write(".claude.json", known.to_string());
    }

    pub fn install_hooks(&self) {
        self.server.ok(&["hooks", "install", "--yes", self.profile.kind]);
    }

    pub async fn until_keyboard(&self) {
        self.browser.until(&format!("document.activeElement.closest('[data-pane={PANE}] .pane-body')")).await;
    }

    pub async fn until_ready(&self) {
        assert_eq!(self.until_state(AgentState::Ready).await.kind, self.profile.kind);
    }

    /// Waits for the commands and then for the page.
    pub async fn until_state(&self, state: AgentState) -> Agent {
        let agent = self.until_agent(|agent| agent.state == state);
        self.until_shown(state.as_str()).await;
        agent
    }

    #[track_caller]
    pub fn until_agent(&self, wanted: impl Fn(&Agent) -> bool) -> Agent {
        self.server.wait_until(PANE, |pane| pane.agent.as_ref().is_some_and(&wanted)).agent.unwrap()
    }

    /// On the pane and in the sidebar.
    pub async fn until_shown(&self, state: &str) {
        for place in ["data-pane", "data-row"] {
            self.browser.until_count(&format!("[{place}={PANE}][data-state={state}]"), 1).await;
        }
    }

    #[track_caller]
    pub fn until_screen(&self, text: &str) {
        self.server.wait_for(PANE, text);
    }

    pub async fn submit(&self, line: &str) {
        self.browser.type_text(line).await;
        self.until_screen(line);
        tokio::time::sleep(PASTE_WINDOW).await;
        self.browser.press("enter").await;
    }

    pub async fn answer(&self, keys: &[&str]) {
        tokio::time::sleep(READING_TIME).await;
        for key in keys {
            self.browser.press(key).await;
        }
    }

    /// `kill -9` of the job, since some agents are a wrapper and a child.
    pub fn kill(&self) {
        let pid = self.pane().agent.unwrap().pid.unwrap();
        kill_process_group(processes::pid(pid), Signal::KILL).unwrap();
    }

    pub fn pane(&self) -> Pane {
        self.server.show(PANE)
    }

    /// Each one's prompt and answer.
    pub fn turns(&self) -> Vec<(String, String)> {
        let turns: Vec<Turn> = serde_json::from_str(&self.server.ok(&["turns", PANE, "--json"])).unwrap();
        let texts = |turn: Turn| (turn.prompt.unwrap_or_default(), turn.answer.unwrap_or_default());
        turns.into_iter().map(texts).collect()
    }

    /// Those of turns, not of the screens that an agent may start with.
    pub fn alerts(&self) -> Vec<AgentState> {
        let events = self.server.events(None).into_iter();
        let alerts = events.filter_map(|event| match event.what {
            Happening::Alert { state, .. } if state != AgentState::Blocked => Some(state),
            _ => None,
        });
        alerts.collect()
    }

    /// Every state that the agent has been in, with no repeats in a row.
    pub fn states(&self) -> Vec<AgentState> {
        let events = self.server.events(None).into_iter();
        let states = events.filter_map(|event| match event.what {
            Happening::State { state, .. } => Some(state),
            _ => None,
        });
        let mut states: Vec<AgentState> = states.collect();
        states.dedup();
        states
    }

    pub async fn keep_picture(&self, name: &str) {
        self.browser.keep_picture(&format!("{}-{name}", self.profile.kind)).await;
    }
}

impl Drop for Desk {
    fn drop(&mut self) {
        if std::thread::panicking() {
            for command in ["read", "explain"] {
                eprintln!("{}", String::from_utf8_lossy(&self.server.cli(&[command, PANE]).stdout));
            }
        }
    }
}
