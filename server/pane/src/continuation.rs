//! Has an agent go on with a turn that failed or was cut off: when a person asks, or by itself after a usage limit.

use overpane_agents::request::squashed;
use overpane_base::clock;
use overpane_shared::agent::{Agent, AgentState};
use overpane_shared::keys;
use overpane_shared::prompt::Queued;
use overpane_shared::usage::Quota;

use crate::agent_view::AgentView;
use crate::context::Context;

/// Who signs what the server itself tells an agent.
pub const SENDER: &str = "overpane";

const PROMPT: &str = "Continue where you stopped.";

/// What the id of a queued continuation begins with.
const ID: &str = "continue-";

/// How much of a prompt's start is looked for in a record, which cuts long texts. In characters.
const COMPARED: usize = 200;

/// The least pause before each try that nobody has asked for, in seconds. There are no more until a turn finishes.
const PAUSES: [u64; 6] = [15, 60, 300, 900, 1800, 3600];

/// Agents show a limit's end without its seconds. All in milliseconds.
const MINUTE: u64 = 60_000;
/// For a clock that is a little ahead of the provider's.
const MARGIN: u64 = 2000;
/// How long a dialog is given to go after its key.
const KEY_TIME: u64 = 5000;

/// What is to come of a usage limit. Times are Unix milliseconds.
pub struct Outlook {
    pub until: Option<u64>,
    pub continues_at: Option<u64>,
    pub has_given_up: bool,
}

#[derive(Default)]
pub struct Continuation {
    /// From the agent's record.
    quotas: Vec<Quota>,
    /// The last prompt, if the record lacks it. An agent that dies just after a prompt may not have written it down.
    unrecorded: Option<String>,
    /// The key of a dialog is to be pressed.
    wants_key: bool,
    pressed: Option<u64>,
    due: Option<u64>,
}

impl Continuation {
    pub fn set_quotas(&mut self, quotas: Vec<Quota>) {
        self.quotas = quotas;
    }

    pub fn hear_prompts(&mut self, cx: &Context, recorded: &[String]) {
        let is_lacking = |sent: &&str| {
            let start: String = squashed(sent).chars().take(COMPARED).collect();
            // A command is recorded in words of the agent's own.
            !start.starts_with(['/', '!']) && recorded.iter().all(|text| !squashed(text).contains(&start))
        };
        let sent = cx.record.prompts.last_sent().filter(|_| !recorded.is_empty());
        self.unrecorded = sent.filter(is_lacking).map(str::to_owned);
    }

    /// Puts that prompt in the place of a continuation that waits for its agent, which would not know what is meant.
    /// Call it only while no prompt is being typed.
    pub fn repeat_unrecorded(&mut self, cx: &mut Context, view: &AgentView) {
        let state = view.agent().map(|agent| agent.state);
        // An agent that has lived on writes it down in its own time.
        if matches!(state, Some(AgentState::Working | AgentState::Failed)) {
            self.unrecorded = None;
        }
        let first = cx.record.prompts.queue.prompts.first_mut();
        if let Some(first) = first.filter(|first| first.id.starts_with(ID) && first.text == PROMPT)
            && let Some(text) = self.unrecorded.take()
        {
            first.text = text;
            cx.journal.mark_changed();
        }
    }

    /// Whether it waits for a screen to type on.
    pub fn is_busy(&self) -> bool {
        self.wants_key
    }

    pub fn is_under_way(&self) -> bool {
        self.wants_key || self.pressed.is_some()
    }

    pub fn wake_at(&self) -> Option<u64> {
        self.due.into_iter().chain(self.pressed.map(|at| at + KEY_TIME)).min()
    }

    /// `None` unless the agent has failed at a limit.
    pub fn outlook(&self, cx: &Context, view: &AgentView) -> Option<Outlook> {
        let agent = view.agent().filter(|agent| agent.has_reason(Agent::RATE_LIMIT))?;
        let (plan, since) = (&cx.record.plan, clock::parse(&agent.since)?);
        let said = agent.retry_at.as_deref().and_then(clock::parse);
        let spent =
            self.quotas.iter().chain(&agent.activity.quotas).filter(|quota| quota.used_percent >= 100);
        let resets = spent.filter_map(|quota| clock::parse(quota.resets_at.as_deref()?));
        let exact = resets.filter(|at| said.map_or(*at > since, |said| said.abs_diff(*at) < MINUTE)).max();
        let safe =
            exact.or(said.map(|at| if at % MINUTE == 0 { at + MINUTE } else { at })).map(|at| at + MARGIN);
        let pause = PAUSES.get(plan.tries).filter(|_| cx.record.keep_going);
        let continues_at = match pause {
            _ if view.continues_itself() => exact.or(said),
            _ if plan.is_asked => safe,
            Some(seconds) => Some(safe.unwrap_or(0).max(since + seconds * 1000)),
            None => None,
        };
        let has_given_up = cx.record.keep_going && continues_at.is_none();
        Some(Outlook { until: exact.or(said), continues_at, has_given_up })
    }

    /// `is_busy` says that a prompt is on its way already.
    pub fn carry(&mut self, cx: &mut Context, view: &AgentView, is_busy: bool) {
        let is_free = !is_busy && !self.is_under_way() && !view.continues_itself();
        let is_free =
            is_free && cx.record.overrun.reason().is_none() && !cx.record.prompts.is_paused_for_a_person();
        self.due = self.outlook(cx, view).and_then(|outlook| outlook.continues_at).filter(|_| is_free);
        if self.due.take_if(|at| *at <= view.now).is_some() {
            cx.record.plan.tries += usize::from(!cx.record.plan.is_asked);
            self.go_on(cx, view, SENDER);
        }
        let key = view.retry_key();
        self.wants_key &= key.is_some();
        self.pressed.take_if(|at| key.is_none() || clock::has_passed(*at, KEY_TIME, view.now));
        if let Some(key) = key.filter(|_| self.wants_key && view.is_settled()) {
            (self.wants_key, self.pressed) = (false, Some(view.now));
            cx.type_in(keys::encode(&key, &view.modes()));
        }
    }

    /// The queue follows the turn.
    pub fn go_on(&mut self, cx: &mut Context, view: &AgentView, by: &str) {
        cx.record.plan.is_asked = false;
        cx.journal.mark_changed();
        if view.retry_key().is_some() {
            self.wants_key = true;
            return cx.record.prompts.resume();
        }
        // A prompt that is back in the input box, or that began no conversation, has not reached the agent.
        let is_lost = view.shows_leftover() || view.is_resumed_afresh;
        let text = cx.record.prompts.last_sent().filter(|_| is_lost).unwrap_or(PROMPT).to_owned();
        let (id, at) = (format!("{ID}{}", cx.record.roster.next_revision()), clock::text(view.now));
        cx.record.prompts.put_first(Queued { id, text, by: by.to_owned(), at, ..Queued::default() });
    }
}
