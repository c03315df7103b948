//! Shows a pane's agents what happens on its terminal and among its processes, and decides when to look again.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use overpane_agents::machine::{Effect, Observation};
use overpane_agents::roster::{Moment, News, Roster};
use overpane_base::platform::snapshot::Snapshot;
use overpane_keeper::protocol::{Query, Signal};
use overpane_shared::agent::AgentState;
use overpane_shared::screen::Screen;

use crate::context::Context;
use crate::{Now, Purpose, command_line, typed};

/// How long after activity the pane is looked at. The later looks find a program that starts in silence.
const LOOKS: [Duration; 3] =
    [Duration::from_millis(60), Duration::from_millis(300), Duration::from_millis(1500)];

/// For agents in the background, whose end shows nowhere. It is also how old the processes may be known while the
/// pane's own program is its only agent.
const POLL: Duration = Duration::from_secs(1);

/// How old they may be known while that agent works steadily.
const STEADY_POLL: Duration = Duration::from_secs(5);

/// How long a new frame of a spinner in the title may wait to be shown.
const SPIN_DELAY: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct Detection {
    screen: Option<Arc<Screen>>,
    has_screen_changed: bool,
    /// Until a new run's first frame, the screen is the last run's.
    is_screen_old: bool,
    /// The signals that an adopted keeper sends first may be old.
    is_catching_up: bool,
    /// Whether the keeper sends its raw output.
    is_tapped: bool,
    processes: Snapshot,
    surveyed_at: Option<Instant>,
    numbers_inside: BTreeMap<u32, u32>,
    foreground: Option<String>,
    look_at: Option<Instant>,
    looks_done: usize,
    /// What the agents have made of it all, until the pane takes it.
    news: Vec<News>,
}

impl Detection {
    /// The present run's.
    pub fn screen(&self) -> Option<&Arc<Screen>> {
        self.screen.as_ref().filter(|_| !self.is_screen_old)
    }

    /// The program that a shell has given the terminal to.
    pub fn foreground(&self) -> Option<&str> {
        self.foreground.as_deref()
    }

    pub fn is_catching_up(&self) -> bool {
        self.is_catching_up
    }

    /// Says whether it was catching up.
    pub fn catch_up(&mut self) -> bool {
        std::mem::take(&mut self.is_catching_up)
    }

    pub fn take_news(&mut self) -> Vec<News> {
        std::mem::take(&mut self.news)
    }

    pub fn set_processes(&mut self, processes: Snapshot, numbers_inside: BTreeMap<u32, u32>, now: Now) {
        (self.processes, self.numbers_inside, self.surveyed_at) =
            (processes, numbers_inside, Some(now.instant));
    }

    /// Whether the processes that were last seen are still good enough for a look.
    pub fn knows_processes(&self, cx: &Context) -> bool {
        let age = if cx.record.roster.is_steady() { STEADY_POLL } else { POLL };
        self.surveyed_at.is_some_and(|at| cx.now().instant < at + age) && is_one_agent(cx)
    }

    /// Whether these signals can have no effect but on the title.
    pub fn are_spins(&self, cx: &Context, signals: &[Signal]) -> bool {
        !self.is_catching_up && self.knows_processes(cx) && cx.record.roster.are_spins(signals, cx.catalog())
    }

    /// The title has changed, and nothing else.
    pub fn spin(&mut self, now: Now) {
        let later = now.instant + SPIN_DELAY;
        self.look_at = Some(self.look_at.map_or(later, |due| due.min(later)));
    }

    /// Runs `work` on the roster, with the processes of the last survey.
    pub fn with_roster<T>(
        &mut self,
        cx: &mut Context,
        work: impl FnOnce(&mut Roster, &mut Moment<'_>) -> T,
    ) -> T {
        let (root, now) = (cx.record.program().unwrap_or(0), cx.now().millis);
        let (record, catalog) = cx.record_and_catalog();
        record.roster.follow_clock(now);
        let mut moment = Moment { catalog, table: &self.processes, root, now, news: Vec::new() };
        let result = work(&mut record.roster, &mut moment);
        let news = moment.news;
        news.iter().filter(|each| !each.guest).for_each(|each| follow_conversation(cx, each));
        self.news.extend(news);
        let record = &mut cx.record;
        if record
            .sandbox
            .as_mut()
            .is_some_and(|it| it.pids.remember(&record.roster.pids(), &self.numbers_inside))
        {
            cx.journal.mark_changed();
        }
        result
    }

    /// A new link to a keeper starts with no output.
    pub fn connected(&mut self, is_adopted: bool) {
        (self.is_tapped, self.is_catching_up) = (false, is_adopted);
    }

    pub fn launched(&mut self, cx: &mut Context) {
        self.is_screen_old = true;
        let direct = cx.catalog().recognise(&cx.record.argv);
        let named = cx.record.agent.as_ref().and_then(|kind| cx.catalog().get(kind));
        let one_shot = direct.as_ref().is_some_and(|agent| agent.one_shot);
        let agent = named.as_deref().map(|manifest| (manifest, one_shot));
        self.with_roster(cx, |roster, moment| roster.launched(agent, direct.is_none(), moment));
        // The agent may have rewritten its command line already, and a wrapper passes on its arguments.
        if named.is_some_and(|manifest| manifest.turns_approvals_off(&cx.record.argv, cx.catalog())) {
            cx.record.roster.launched_with_approvals_off();
        }
        cx.record.no_hooks.into_iter().for_each(|why| cx.record.roster.launched_without_hooks(why));
    }

    pub fn show(&mut self, screen: Arc<Screen>, now: Now) {
        (self.screen, self.is_screen_old) = (Some(screen), false);
        self.stir(true, now);
    }

    /// Something has happened on the terminal.
    pub fn stir(&mut self, has_screen_changed: bool, now: Now) {
        let soon = now.instant + LOOKS[0];
        self.look_at = Some(self.look_at.map_or(soon, |due| due.min(soon)));
        self.looks_done = 0;
        self.has_screen_changed |= has_screen_changed;
    }

    pub fn signal(&mut self, cx: &mut Context, signal: &Signal) {
        let is_stale = self.is_catching_up;
        match signal {
            _ if !cx.record.is_running() => {}
            Signal::Exit(code) => {
                self.with_roster(cx, |roster, moment| roster.program_ended(Some(*code), moment))
            }
            _ => {
                // Once acknowledged these are gone, and they may matter later without changing the state now.
                if self.with_roster(cx, |roster, moment| roster.signal(signal, is_stale, moment)) {
                    cx.journal.mark_changed();
                }
            }
        }
    }

    pub fn wake_at(&self, cx: &Context) -> Option<Instant> {
        let tick = cx.record.roster.next_tick(cx.catalog()).map(|at| cx.now().instant_of(at));
        self.look_at.into_iter().chain(tick).min().filter(|_| cx.record.is_running())
    }

    pub fn is_due(&self, cx: &Context) -> bool {
        self.wake_at(cx).is_some_and(|at| at <= cx.now().instant)
    }

    pub fn look(&mut self, cx: &mut Context) {
        let has_changed = std::mem::take(&mut self.has_screen_changed);
        let screen = self.screen().filter(|_| has_changed).cloned();
        self.foreground = self.with_roster(cx, |roster, moment| {
            roster.discover(moment);
            roster.reap(moment);
            screen.iter().for_each(|screen| roster.terminal(Observation::Screen(screen), moment));
            roster.tick(moment);
            moment.table.job_of(moment.root)
        });
        // No program can start in the foreground of an agent, so its last look is enough.
        self.looks_done += if is_one_agent(cx) && self.looks_done == 0 { LOOKS.len() - 1 } else { 1 };
        let delay = LOOKS.get(self.looks_done).copied().or(cx.record.roster.needs_polling().then_some(POLL));
        self.look_at = delay.map(|delay| cx.now().instant + delay);
    }

    /// Asks the keeper for its raw output while the rules of a manifest need it.
    pub fn adjust_tap(&mut self, cx: &mut Context) {
        let is_wanted = cx.record.roster.wants_output(cx.catalog());
        if std::mem::replace(&mut self.is_tapped, is_wanted) != is_wanted {
            cx.emit(crate::Effect::Ask(Query::Tap(is_wanted), Purpose::Nothing));
        }
    }
}

fn is_one_agent(cx: &Context) -> bool {
    cx.record.program().is_some_and(|root| cx.record.roster.is_only(root))
}

fn follow_conversation(cx: &mut Context, News { agent, effect, .. }: &News) {
    typed::notice(cx, agent);
    let (record, catalog) = cx.record_and_catalog();
    if record.own_kind() != Some(&agent.kind) {
        return;
    }
    record.is_untried &= matches!(agent.state, AgentState::Starting | AgentState::Exited);
    if let Effect::TurnBegan { .. } = effect {
        let (_, key) = command_line::with_conversation(record, catalog);
        record.conversation.turn_began(key == Some("new_session"));
    }
    if let Effect::TurnBegan { prompt: Some(prompt) } | Effect::TurnPrompt(prompt) = effect {
        let arguments = record.own_arguments().to_vec();
        record.conversation.prompted(prompt, &arguments);
    }
}
