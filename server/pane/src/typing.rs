//! When a pane may type on others' behalf: only onto a screen that the keeper has just confirmed.

use std::time::{Duration, Instant};

use overpane_agents::machine::has_key;
use overpane_base::Error;
use overpane_keeper::protocol::Query;
use overpane_shared::keys;
use overpane_shared::pane::Happening;

use crate::agent_view::AgentView;
use crate::context::Context;
use crate::queue::Pause;
use crate::{Effect, Now, Purpose};

/// How often the screen is confirmed while something waits to be typed.
const TICK: Duration = Duration::from_millis(50);

#[derive(Default)]
pub struct Typing {
    due: Option<Instant>,
    /// The keeper has yet to confirm the screen.
    is_asking: bool,
    /// When somebody else last pressed a key, in Unix milliseconds.
    keyed: u64,
    /// When this server took the pane over. What the last one had just typed may not be on the screen yet.
    adopted: u64,
}

impl Typing {
    pub fn adopted(&mut self, now: Now) {
        self.adopted = now.millis;
    }

    /// The last moment at which the terminal may have got keys that this pane did not send.
    pub fn last_foreign_key(&self) -> u64 {
        self.keyed.max(self.adopted)
    }

    /// The clock has been set back by this many milliseconds.
    pub fn set_back(&mut self, by: u64) {
        (self.keyed, self.adopted) = (self.keyed.saturating_sub(by), self.adopted.saturating_sub(by));
    }

    pub fn keyed(&self) -> u64 {
        self.keyed
    }

    pub fn somebody_typed(&mut self, bytes: &[u8], now: Now) {
        if has_key(bytes) {
            self.keyed = now.millis;
        }
    }

    /// `is_busy` says that something waits to be typed. `cards_at` is when the cards must be updated.
    pub fn plan(&mut self, is_busy: bool, cards_at: Option<u64>, now: Now) {
        let planned = self.due.filter(|_| is_busy || self.is_asking);
        let times = [is_busy.then(|| now.instant + TICK), cards_at.map(|at| now.instant_of(at)), planned];
        self.due = times.into_iter().flatten().min();
    }

    pub fn wake_at(&self) -> Option<Instant> {
        self.due
    }

    /// Asks the keeper to confirm the screen. Says whether a commit is due instead, so that times run out even if it
    /// never does.
    pub fn tick(&mut self, cx: &mut Context, has_keeper: bool) -> bool {
        let now = cx.now().instant;
        if self.due.take_if(|due| *due <= now).is_none() {
            return false;
        }
        if !has_keeper || self.is_asking {
            return true;
        }
        (self.is_asking, self.due) = (true, Some(now + TICK));
        cx.emit(Effect::Ask(Query::Sync, Purpose::Typing));
        false
    }

    pub fn answered(&mut self) {
        self.is_asking = false;
    }
}

/// Presses one of the keys that stop the agent's turn, and gives the step that follows, if any.
pub fn interrupt(
    cx: &mut Context,
    view: &AgentView,
    step: usize,
    by: String,
) -> Result<Option<usize>, Error> {
    let id = cx.id();
    let refusal = |why: String| Error::Conflict(format!("{id} is not interrupted: {why}"));
    let (agent, manifest) = view.holder.as_ref().map_err(|why| refusal((*why).to_owned()))?;
    // A marked program that is quiet may well be at work, or stuck.
    let is_in_turn = agent.is_in_turn() || agent.is_marked;
    let stop = ["ctrl+c".parse().expect("it names a key")];
    let presses = if agent.one_shot { &stop[..] } else { &manifest.interrupt_keys };
    match presses.get(step) {
        _ if !is_in_turn && step > 0 => return Ok(None),
        _ if !is_in_turn => return Err(refusal(format!("it is {}, not in a turn", agent.state.as_str()))),
        None => return Err(refusal(format!("no manifest gives `interrupt_keys` for {}", agent.label))),
        Some(key) => cx.type_in(keys::encode(key, &view.modes())),
    }
    if step == 0 && view.is_in_insert_mode() {
        return Ok(Some(step));
    }
    if step == 0 {
        cx.record.prompts.pause(Pause::Interrupt, format!("{by} interrupted the turn"));
        cx.log(Happening::Interrupted { by });
    }
    Ok(Some(step + 1).filter(|next| *next < presses.len()))
}
