//! The turns that every agent is taken through, and what must show in each.

use std::fs;

use overpane_e2e::model_api::{FAILURE, Gate, Reply, Script};
use overpane_e2e::patience::{until, until_seen};
use overpane_shared::agent::AgentState::{self, Done, Exited, Failed, NeedsYou, Ready, Working};
use serde_json::Value;

use super::desk::{Desk, PANE};
use super::profiles::OWN_LOG;

const CHECK: (&str, &str) = ("Check the basket", "All twelve checks pass.");
const GREET: (&str, &str) = ("Greet the shop", "Good morning.");
const PONDER: (&str, &str) = ("Ponder the prices", "There is much to weigh.\n\nFirst of all");
const BREAK: &str = "Ask for too much";
const DELEGATE: (&str, &str) = ("Have the stock counted", "The count is in.");
const HANDED_OVER: &str = "A subagent is on it.";
const CHILD: (&str, &str) = ("Count every shelf", "Forty crates in all.");

/// It runs until the test lets it end.
const COMMAND: &str = "sh checks.sh";
const CHECKS: &str =
    "touch begun; until rm may-end 2>/dev/null; do sleep 0.1; done; rm begun; echo 12 passed\n";

#[derive(Default)]
pub struct Gates {
    tool: Gate,
    answer: Gate,
    failure: Gate,
    child: Gate,
}

impl Gates {
    pub fn script(&self) -> Script {
        let delegate = Reply::Delegate { label: "Count the stock", prompt: CHILD.0 };
        vec![
            (CHECK.0, vec![Reply::Run(COMMAND).after(&self.tool), Reply::say(CHECK.1).after(&self.answer)]),
            (GREET.0, vec![Reply::say(GREET.1)]),
            (PONDER.0, vec![Reply::Stall(PONDER.1)]),
            (BREAK, vec![Reply::Fail.after(&self.failure)]),
            (DELEGATE.0, vec![delegate, Reply::say(HANDED_OVER)]),
            (CHILD.0, vec![Reply::Run(COMMAND).after(&self.child), Reply::say(CHILD.1)]),
            // The parent is told of its child's answer as if by the user.
            (CHILD.1, vec![Reply::say(DELEGATE.1)]),
        ]
    }
}

/// How long the logs were before a step.
struct Mark {
    states: usize,
    alerts: usize,
    turns: usize,
}

impl Desk {
    pub async fn turn_with_a_tool(&self) {
        self.server.write("shop/checks.sh", CHECKS);
        let mark = self.mark();
        assert_eq!((mark.alerts, mark.turns), (0, 0), "starting is no turn");
        self.begin(CHECK.0, &self.gates.tool).await;

        self.until_asking().await;
        self.until_tool(".tool").await;
        self.keep_picture("waiting").await;
        self.approve().await;
        let tool = self.until_agent(|agent| agent.activity.tool.is_some()).activity.tool.unwrap();
        assert_eq!((&*tool.name, &*tool.argument), (self.profile.shell_tool, COMMAND));
        self.until_tool(".tool").await;
        self.keep_picture("working").await;

        self.server.write("shop/may-end", "");
        self.gates.answer.until_reached().await;
        self.until_agent(|agent| agent.state == Working && agent.activity.tool.is_none());
        self.browser.until_count(".tool", 0).await;
        self.gates.answer.open();
        self.until_answered(CHECK, &mark).await;
        self.assert_since(&mark, &[Working, NeedsYou, Working, Done], &[NeedsYou, Done]);
        assert_eq!(
            fs::read_to_string(self.server.home().join(OWN_LOG)).unwrap(),
            "\n",
            "the user's own hook"
        );
    }

    /// The parent's own turn ends long before its child does, and that is not `done`.
    pub async fn turn_with_a_background_subagent(&self) {
        let mark = self.mark();
        self.submit(DELEGATE.0).await;
        self.gates.child.until_reached().await;
        self.until_screen(HANDED_OVER);
        self.browser.until_text(".subagent", "Count the stock").await;
        self.until_state(Working).await;
        self.gates.child.open();

        self.until_asking().await;
        self.approve().await;
        self.until_agent(|agent| match &agent.activity.subagents[..] {
            [child] => {
                child.state == Working && child.tool.as_ref().is_some_and(|tool| tool.argument == COMMAND)
            }
            _ => false,
        });
        self.until_tool(".subagent").await;
        self.keep_picture("subagent").await;

        self.server.write("shop/may-end", "");
        self.until_answered(DELEGATE, &mark).await;
        self.browser.until_count(".subagent", 0).await;
        self.assert_since(&mark, &[Working, NeedsYou, Working, Done], &[NeedsYou, Done]);
    }

    pub async fn interrupt_fail_and_kill(&self) {
        let mark = self.mark();
        self.submit(PONDER.0).await;
        self.until_screen(PONDER.1.lines().next().unwrap());
        self.until_state(Working).await;
        for (key, taken) in self.profile.interrupt {
            self.browser.press(key).await;
            self.until_screen(taken);
        }
        self.until_state(Ready).await;
        self.until_agent(|agent| agent.reason.as_deref() == Some("interrupted"));

        self.begin(BREAK, &self.gates.failure).await;
        self.until_state(Failed).await;
        // One that is read from the screen breaks where its lines do.
        let words = |text: &str| text.split_whitespace().collect::<String>();
        self.until_agent(|agent| {
            agent.activity.message.as_deref().is_some_and(|why| words(why).contains(&words(FAILURE)))
        });
        self.keep_picture("failed").await;

        self.kill();
        self.until_state(Exited).await;
        assert_eq!(self.pane().exit_code, Some(137));
        self.assert_since(&mark, &[Working, Ready, Working, Failed, Exited], &[Failed]);
        let prompts: Vec<String> = self.turns().drain(mark.turns..).map(|(prompt, _)| prompt).collect();
        assert_eq!(prompts, [PONDER.0, BREAK]);
        assert_eq!(self.browser.errors().await, [""; 0]);
    }

    pub async fn installed_and_injected_hooks_count_once(&self) {
        self.install_hooks();
        self.server.ok(&["restart", PANE]);
        self.until_ready().await;
        self.browser.click(".pane-body").await;
        self.until_keyboard().await;
        self.server.ok(&["record", PANE, "--evidence"]);
        let mark = self.mark();
        self.submit(GREET.0).await;
        self.until_answered(GREET, &mark).await;
        self.assert_since(&mark, &[Working, Done], &[Done]);

        self.server.ok(&["record", PANE, "--stop"]);
        let cast = fs::read_to_string(self.pane().recording.unwrap().path).unwrap();
        let lines = cast.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        let hooks = lines.filter(|line| line[1] == "h");
        let hooks = hooks.map(|line| serde_json::from_str::<Value>(line[2].as_str().unwrap()).unwrap());
        let prompts =
            hooks.filter(|hook| hook["event"] == self.profile.prompt_event && hook["payload"].is_object());
        assert_eq!(prompts.count(), 1);
    }

    /// The turn shows, with its prompt, while the model is still silent.
    async fn begin(&self, prompt: &str, gate: &Gate) {
        self.submit(prompt).await;
        gate.until_reached().await;
        self.until_state(Working).await;
        self.until_agent(|agent| agent.activity.prompt.as_deref() == Some(prompt));
        gate.open();
    }

    async fn until_asking(&self) {
        self.until_screen(self.profile.question);
        assert_eq!(self.until_state(NeedsYou).await.reason.as_deref(), Some("permission"));
    }

    /// No hook tells of an approval until the command has ended.
    async fn approve(&self) {
        self.answer(&[self.profile.approve]).await;
        until("the command to start", async || self.server.home().join("shop/begun").exists()).await;
        self.until_state(Working).await;
    }

    async fn until_tool(&self, place: &str) {
        self.browser.until_text(place, self.profile.shell_tool).await;
        self.browser.until_text(place, COMMAND).await;
    }

    async fn until_answered(&self, (prompt, answer): (&str, &str), mark: &Mark) {
        self.until_screen(answer);
        self.until_state(Done).await;
        self.until_agent(|agent| agent.activity.answer.as_deref() == Some(answer));
        let turn = [(prompt.to_owned(), answer.to_owned())];
        until_seen("the turn in the list", async || self.turns(), |turns| turns[mark.turns..] == turn).await;
    }

    fn mark(&self) -> Mark {
        Mark { states: self.states().len(), alerts: self.alerts().len(), turns: self.turns().len() }
    }

    /// Also catches a wrong state that lasted only a moment.
    #[track_caller]
    fn assert_since(&self, mark: &Mark, states: &[AgentState], alerts: &[AgentState]) {
        assert_eq!((&self.states()[mark.states..], &self.alerts()[mark.alerts..]), (states, alerts));
    }
}
