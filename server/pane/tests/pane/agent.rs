//! Stands in for Claude Code in its keeper: an input box, a dialog, hooks and reports on the terminal.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;

use overpane_keeper::emulator::Emulator;
use overpane_keeper::protocol::Signal;
use overpane_shared::geometry::{Epoch, Size};
use overpane_shared::screen::Screen;
use serde_json::{Value, json};

pub const PID: u32 = 7;
pub const TOKEN: &str = "token";

/// How long a turn takes, in milliseconds.
const TURN: u64 = 400;

/// A prompt of `ask` is asked about through a hook that waits, and one of `show` only by a dialog.
#[derive(Default)]
pub struct Agent {
    /// How long it takes to read its terminal, in milliseconds.
    pub lag: u64,
    /// How far the calendar's clock has been set back, in milliseconds.
    pub set_back: u64,
    /// What each turn fails with.
    pub failure: Option<&'static str>,
    /// All that has reached it.
    pub prompts: Vec<String>,
    pub answers: Vec<String>,
    /// Each file with its text and its time.
    pub spool: Vec<(PathBuf, String, u64)>,
    /// Where a hook waits.
    pub hold: Option<PathBuf>,
    /// Each with its number. They stay until they are acknowledged.
    pub signals: Vec<(u64, Signal)>,
    last_signal: u64,
    last_hook: u64,
    unread: VecDeque<(u64, String)>,
    draft: String,
    is_asking: bool,
    done_at: Option<u64>,
}

impl Agent {
    pub fn new(lag: u64) -> Self {
        Self { lag, ..Self::default() }
    }

    pub fn is_asking(&self) -> bool {
        self.is_asking
    }

    /// Whether time alone changes nothing about it.
    pub fn is_still(&self) -> bool {
        self.unread.is_empty() && self.done_at.is_none() && self.signals.is_empty() && self.spool.is_empty()
    }

    pub fn signal(&mut self, signal: Signal) {
        self.last_signal += 1;
        self.signals.push((self.last_signal, signal));
    }

    pub fn receive(&mut self, input: String, now: u64) {
        self.unread.push_back((now + self.lag, input));
    }

    pub fn text(&self) -> String {
        match self.is_asking {
            true => {
                "────────\r\n Bash command\r\n ls\r\n Do you want to proceed?\r\n ❯ 1. Yes\r\n   2. No".into()
            }
            false => format!("────────\r\n❯ {}\r\n────────", self.draft),
        }
    }

    pub fn screen(&self) -> Arc<Screen> {
        let mut emulator = Emulator::new(Size::new(40, 8).unwrap(), 0, Epoch(1));
        emulator.feed_all(format!("\x1b[?2004h{}", self.text()).as_bytes());
        Arc::new(emulator.screen())
    }

    pub fn run(&mut self, now: u64) {
        while let Some((_, input)) = self.unread.pop_front_if(|(at, _)| *at <= now) {
            match input.as_str() {
                _ if input.contains("hookSpecificOutput") && !self.is_asking => self.answers.push(input),
                _ if self.is_asking => {
                    (self.is_asking, self.hold, self.done_at) = (false, None, Some(now + TURN));
                    self.answers.push(input);
                    self.status("working");
                }
                "\r" => self.submit(now),
                "\x15" => self.draft.clear(),
                "\x0b" => {}
                "\x7f" => drop(self.draft.pop()),
                // A key that was meant for a dialog.
                "1" => self.answers.push(input),
                _ => self.draft += input.trim_start_matches("\x1b[200~").trim_end_matches("\x1b[201~"),
            }
        }
        if self.done_at.take_if(|at| *at <= now).is_some() {
            let (event, state) =
                if self.failure.is_some() { ("StopFailure", "error") } else { ("Stop", "done") };
            self.hook(event, json!({"last_assistant_message": self.failure.unwrap_or("done")}), now);
            self.status(state);
        }
    }

    fn submit(&mut self, now: u64) {
        let prompt = std::mem::take(&mut self.draft);
        self.hook("UserPromptSubmit", json!({"prompt": prompt}), now);
        self.status("working");
        self.is_asking = ["ask", "show"].contains(&prompt.as_str());
        if prompt == "ask" {
            let request = json!({"tool_name": "Bash", "tool_input": {"command": "ls"}});
            self.hold = Some(self.hook("PermissionRequest", request, now).with_extension("reply"));
        }
        match self.is_asking {
            true => self.status("blocked:kind=permission"),
            false => self.done_at = Some(now + TURN),
        }
        self.prompts.push(prompt);
    }

    pub fn status(&mut self, state: &str) {
        self.signal(Signal::Status(format!("state={state}")));
    }

    fn hook(&mut self, event: &str, mut payload: Value, now: u64) -> PathBuf {
        self.last_hook += 1;
        (payload["hook_event_name"], payload["session_id"]) = (event.into(), "session".into());
        let path = PathBuf::from(format!("p1.{}.hook", self.last_hook));
        self.spool.push((
            path.clone(),
            format!("{TOKEN} claude launch {PID}:claude\n{payload}"),
            now - self.set_back,
        ));
        path
    }
}
