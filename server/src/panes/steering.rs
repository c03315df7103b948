//! A pane's task as it types on others' behalf: only onto a screen that the keeper has just confirmed.

use std::time::Duration;

use overpane_shared::agent::AgentState;
use overpane_shared::keys::{self, KeyPress};
use overpane_shared::pane::Happening;
use overpane_shared::prompt::{Readiness, Takes};
use tokio::time::Instant;

use super::handle::Command;
use super::prompts::SENDING;
use super::task::{Asker, Task};
use super::{Handle, PaneError};
use crate::agents::machine::has_key;
use crate::clock;
use crate::control::errand::Errand;
use crate::control::sight::Sight;
use crate::keeper::protocol::{Query, ToKeeper};

/// How often the screen is confirmed while something waits to be typed.
const TICK: Duration = Duration::from_millis(50);

/// Two Escapes with less between them read as one key.
const BETWEEN_KEYS: Duration = Duration::from_millis(300);

#[derive(Default)]
pub struct Steering {
    pub due: Option<Instant>,
    pub is_fresh: bool,
    /// When somebody last pressed a key, in Unix milliseconds.
    keyed: u64,
}

impl Handle {
    /// Presses the keys that stop the agent's turn.
    pub async fn interrupt(&self, by: String) -> Result<(), PaneError> {
        for step in 0.. {
            self.sync().await;
            let by = by.clone();
            if !self.request(|reply| Command::Interrupt { step, by, reply }).await? {
                break;
            }
            tokio::time::sleep(BETWEEN_KEYS).await;
        }
        Ok(())
    }
}

impl Task {
    pub fn sight(&self) -> Sight {
        let roster = &self.state.record.roster;
        let holder = match roster.holder(&self.panes.catalog()) {
            _ if self.is_held() => Err("it is held, and has yet to start"),
            _ if !self.is_running() => Err("the pane's program is not running"),
            Some(holder) => Ok(holder),
            None => Err("no agent holds the pane's terminal"),
        };
        let screen = self.screen.clone().filter(|_| !self.lookout.screen_is_old);
        let Steering { is_fresh, keyed, .. } = self.steering;
        let record = &self.state.record;
        let is_resumed = holder.as_ref().is_ok_and(|(_, manifest)| {
            let word = manifest.resume.first();
            record.conversation.id().is_some() || word.is_some_and(|word| record.argv.contains(word))
        });
        Sight { holder, screen, is_fresh, is_resumed, keyed, now: clock::millis() }
    }

    /// Comes before each commit.
    pub fn steer(&mut self) {
        if self.lookout.catching_up && self.link.is_some() {
            return;
        }
        let sight = self.sight();
        self.steering.is_fresh = false;
        self.keep_decisions(&sight);
        self.carry_prompts(&sight);
        self.state.readiness = match self.courier.errands.iter().any(Errand::holds_input) {
            true => Readiness { takes: Takes::Later, reason: Some(SENDING.to_owned()) },
            false => sight.readiness(),
        };
        let is_busy = !self.answering.is_empty() || self.courier.errands.iter().any(Errand::is_timed);
        let for_cards =
            self.state.record.deck.outbox.due.map(|at| Duration::from_millis(at.saturating_sub(sight.now)));
        let delays = [is_busy.then_some(TICK), for_cards].into_iter().flatten();
        self.steering.due = delays.map(|delay| Instant::now() + delay).chain(self.steering.due).min();
    }

    /// The keeper's answer brings [`Self::steer_afresh`]. If none comes, times still run out.
    pub async fn steering_is_due(&mut self) {
        self.steering.due = None;
        if self.link.is_some() && !self.asked.values().any(|(_, asker)| matches!(asker, Asker::Steering)) {
            self.ask(Query::Sync, Asker::Steering);
            self.steering.due = Some(Instant::now() + TICK);
        } else {
            self.commit().await;
        }
    }

    pub async fn steer_afresh(&mut self) {
        self.steering.is_fresh = true;
        self.look().await;
        self.steering.is_fresh = false;
    }

    pub fn somebody_typed(&mut self, bytes: &[u8]) {
        if has_key(bytes) {
            self.steering.keyed = clock::millis();
        }
        self.agents_see_input(bytes);
    }

    pub fn type_for_control(&mut self, bytes: Vec<u8>) {
        self.agents_see_input(&bytes);
        self.send(&ToKeeper::Input(bytes));
    }

    pub fn press_for_control(&mut self, key: &KeyPress) {
        let modes = self.screen.as_ref().map(|screen| screen.head().modes).unwrap_or_default();
        self.type_for_control(keys::encode(key, &modes));
    }

    /// Presses one of the keys, and says whether more follow.
    pub async fn interrupt(&mut self, step: usize, by: String) -> Result<bool, PaneError> {
        self.look().await;
        let refusal = |why: String| PaneError::Conflict(format!("{} is not interrupted: {why}", self.id));
        let (agent, manifest) = self.sight().holder.map_err(|why| refusal(why.to_owned()))?;
        let is_in_turn = matches!(agent.state, AgentState::Working | AgentState::NeedsYou);
        let stop = ["ctrl+c".parse().expect("it names a key")];
        let keys = if agent.one_shot { &stop[..] } else { &manifest.interrupt_keys };
        match keys.get(step) {
            _ if !is_in_turn && step > 0 => return Ok(false),
            _ if !is_in_turn => {
                return Err(refusal(format!("it is {}, not in a turn", agent.state.as_str())));
            }
            None => return Err(refusal(format!("no manifest gives `interrupt_keys` for {}", agent.label))),
            Some(key) => self.press_for_control(key),
        }
        if step == 0 {
            self.state.record.post.pause(format!("{by} interrupted the turn"));
            self.state.unstored.push(Happening::Interrupted { by });
            self.commit().await;
        }
        Ok(step + 1 < keys.len())
    }
}
