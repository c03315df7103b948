//! A pane's decisions: which are open, how each can be answered, and how the last ones ended.
//!
//! A card comes from a hook that waits for its answer. With no such hook it comes from the dialog on screen,
//! and is answered with a key only while that very dialog shows.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use overpane_agents::request::{Request, RequestEvent};
use overpane_base::clock;
use overpane_shared::agent::{Agent, AgentState};
use overpane_shared::decision::{Answer, Answered, Card, Choice, Decision, Detail};
use overpane_shared::pane::{Happening, PaneId};
use serde::{Deserialize, Serialize};

use crate::agent_view::AgentView;
use crate::dialog::{Dialog, by_keys, card_of_screen};

// All in milliseconds.
/// Reports and screens from just before a request can arrive after it, and dialogs vanish while redrawn.
const FLICKER: u64 = 400;
/// How long a hook is given to bring a card that can be answered.
const HOOK_TIME: u64 = 1500;
/// A request that brings no dialog in this long was settled some other way.
const NO_DIALOG: u64 = 10_000;
/// A dialog that goes later than this after a key was not answered by it.
const KEY_TIME: u64 = 15_000;

const MAX_REQUESTS: usize = 16;
const ENDINGS_KEPT: usize = 16;

const BY_KEYS: &str = "it was answered in the terminal";
const IN_TERMINAL: &str = "it was answered in the terminal, or the agent took it back";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct OpenDecisions {
    last: u64,
    /// The agent that all of this is about.
    entry: u64,
    /// Requests with no card yet, each with when it came.
    requests: Vec<(Source, u64)>,
    open: Vec<Open>,
    endings: VecDeque<Ending>,
    /// The dialog that a hook's answer is about to close, and when that was given.
    spent: Option<(Option<String>, u64)>,
    /// What waits for a card, and since when.
    candidate: Option<(Option<String>, u64)>,
    #[serde(skip)]
    outbox: Outbox,
}

/// What is left for the pane to do.
#[derive(Clone, Debug, Default)]
struct Outbox {
    events: Vec<Happening>,
    /// Hooks to let go with no opinion.
    released: Vec<PathBuf>,
    /// The messages of denials that a key has given, each with its card's id and its sender.
    messages: Vec<(String, String, String)>,
    is_changed: bool,
    /// When to update it again.
    due: Option<u64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Source {
    pub request: Request,
    /// Where its hook waits for a reply.
    pub hold: Option<PathBuf>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Open {
    pub id: String,
    pub since: u64,
    pub source: Source,
    /// The fingerprint of the dialog that a key would answer.
    pub dialog: Option<String>,
    /// The answer that is about to be given, and by whom.
    pub reserved: Option<(Answer, String)>,
    /// The answer whose key was pressed. It counts once the dialog has gone.
    pub pressed: Option<(Answer, String)>,
    missing_since: Option<u64>,
    /// Who last pressed a key in the terminal while it was open, and when.
    typist: Option<(String, u64)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ending {
    pub id: String,
    pub request_id: Option<String>,
    /// The answer, or why there was none.
    pub outcome: Result<Answered, String>,
}

impl Open {
    /// Whether the last update found no sign of it.
    pub fn is_missing(&self) -> bool {
        self.missing_since.is_some()
    }
}

impl OpenDecisions {
    pub fn decisions(&self, pane: PaneId) -> Vec<Decision> {
        let decision = |open: &Open| Decision {
            id: open.id.clone(),
            pane,
            since: clock::text(open.since),
            card: open.source.request.card.clone(),
        };
        self.open.iter().map(decision).collect()
    }

    /// Takes each answer that was about to be given for one that was, and lists them with their cards' ids.
    pub fn after_restart(&mut self) -> Vec<(String, Answer, String)> {
        let given = self.open.iter_mut().filter_map(|open| {
            open.pressed = open.pressed.take().or(open.reserved.clone());
            open.pressed.clone().map(|(answer, by)| (open.id.clone(), answer, by))
        });
        given.collect()
    }

    /// The events to log, the hooks to let go with no opinion, and whether anything else has changed.
    pub fn take_outcomes(&mut self) -> (Vec<Happening>, Vec<PathBuf>, bool) {
        let Outbox { events, released, is_changed, .. } = &mut self.outbox;
        (std::mem::take(events), std::mem::take(released), std::mem::take(is_changed))
    }

    pub fn take_messages(&mut self) -> Vec<(String, String, String)> {
        std::mem::take(&mut self.outbox.messages)
    }

    /// When to update it again.
    pub fn due(&self) -> Option<u64> {
        self.outbox.due
    }

    pub fn get(&mut self, id: &str) -> Option<&mut Open> {
        self.open.iter_mut().find(|open| open.id == id)
    }

    pub fn ending(&self, id: &str) -> Option<&Ending> {
        self.endings.iter().find(|ending| ending.id == id)
    }

    /// A person has pressed a key in the terminal, which can answer only the oldest.
    pub fn keyed_by(&mut self, name: &str, now: u64) {
        self.open.iter_mut().take(1).for_each(|open| open.typist = Some((name.to_owned(), now)));
    }

    /// Where hooks wait for a reply.
    pub fn holds(&self) -> impl Iterator<Item = &PathBuf> {
        let sources =
            self.requests.iter().map(|(source, _)| source).chain(self.open.iter().map(|open| &open.source));
        sources.filter_map(|source| source.hold.as_ref())
    }

    pub fn hear(&mut self, entry: u64, event: RequestEvent, hold: Option<PathBuf>, now: u64) {
        self.follow_entry(entry);
        self.forget_typists(now);
        match event {
            RequestEvent::Settled(key) => {
                self.withdraw(IN_TERMINAL, |source| source.request.key.as_ref() == Some(&key))
            }
            RequestEvent::Asked(request) => {
                // Claude Code asks one thing at a time, and leaves its hook waiting after a Yes in the terminal.
                let is_before = |old: &Source| match (&hold, &old.hold) {
                    (Some(_), Some(_)) => old.request.key.is_none(),
                    (None, None) => old.request.mark == request.mark,
                    _ => false,
                };
                self.withdraw(IN_TERMINAL, is_before);
                if self.requests.len() == MAX_REQUESTS {
                    self.outbox.released.extend(self.requests.remove(0).0.hold);
                }
                self.requests.push((Source { request: *request, hold }, now));
            }
        }
        self.outbox.is_changed = true;
    }

    /// `is_waiting` tells whether a hook is still there.
    pub fn update(&mut self, pane: PaneId, view: &AgentView, is_waiting: impl Fn(&Path) -> bool) {
        self.outbox.due = None;
        self.forget_typists(view.now);
        let Some(agent) = view.agent() else { return self.withdraw("the agent is gone", |_| true) };
        self.follow_entry(agent.entry);
        let is_stuck = agent.state == AgentState::Blocked && agent.has_reason("unknown_screen");
        let dialog = if is_stuck || agent.is_asking() { view.dialog() } else { None };
        let is_asking = agent.is_asking() || dialog.is_some();
        if !is_asking
            && !matches!(agent.state, AgentState::Working | AgentState::NeedsYou | AgentState::Unknown)
        {
            (self.spent, self.candidate) = (None, None);
            return self.withdraw(IN_TERMINAL, |_| true);
        }
        let is_gone = |source: &Source| source.hold.as_deref().is_some_and(|hold| !is_waiting(hold));
        self.withdraw("it was answered in the terminal, or its request ran out", is_gone);

        self.close_missing(is_asking, dialog.as_ref(), view.now);
        if is_asking {
            self.open_held(pane, dialog.as_ref(), view.now);
            self.open_shown(pane, agent, dialog.as_ref(), view.now);
        } else {
            (self.spent, self.candidate) = (None, None);
        }
        for (source, at) in std::mem::take(&mut self.requests) {
            if !is_asking && self.has_passed(at, NO_DIALOG, view.now) {
                self.outbox.released.extend(source.hold);
            } else {
                self.requests.push((source, at));
            }
        }
    }

    /// For an answer that its hook has been given.
    pub fn answered(&mut self, id: &str, answer: Answer, by: String, view: &AgentView) {
        if let Some(at) = self.open.iter().position(|open| open.id == id) {
            let mut open = self.open.remove(at);
            (open.pressed, open.source.hold) = (Some((answer, by)), None);
            self.spent = Some((view.dialog().map(|dialog| dialog.print), view.now));
            self.close(open, "");
        }
    }

    pub fn withdraw(&mut self, why: &str, is_meant: impl Fn(&Source) -> bool) {
        let requests = self.requests.extract_if(.., |(source, _)| is_meant(source));
        self.outbox.released.extend(requests.filter_map(|(source, _)| source.hold));
        for open in self.open.extract_if(.., |open| is_meant(&open.source)).collect::<Vec<_>>() {
            self.close(open, why);
        }
    }

    fn forget_typists(&mut self, now: u64) {
        self.open
            .iter_mut()
            .for_each(|open| drop(open.typist.take_if(|(_, at)| clock::has_passed(*at, KEY_TIME, now))));
    }

    fn follow_entry(&mut self, entry: u64) {
        if std::mem::replace(&mut self.entry, entry) != entry {
            self.withdraw("the agent was replaced", |_| true);
        }
    }

    fn close_missing(&mut self, is_asking: bool, dialog: Option<&Dialog>, now: u64) {
        for mut open in std::mem::take(&mut self.open) {
            let is_there = match (&open.source, &open.dialog) {
                // Its agent will tell of its end.
                (Source { request: Request { key: Some(_), .. }, hold: Some(_) }, _) => true,
                (_, Some(print)) => dialog.is_some_and(|dialog| dialog.print == *print),
                _ => is_asking,
            };
            open.missing_since = (!is_there).then(|| open.missing_since.unwrap_or(now));
            let is_certain = open.pressed.is_some()
                || clock::has_passed(open.since, FLICKER, now) && (!is_asking || dialog.is_some());
            match open.missing_since {
                Some(since) if is_certain || self.has_passed(since, FLICKER, now) => {
                    self.close(open, IN_TERMINAL)
                }
                _ => self.open.push(open),
            }
        }
    }

    fn open_held(&mut self, pane: PaneId, dialog: Option<&Dialog>, now: u64) {
        for (source, _) in
            self.requests.extract_if(.., |(source, _)| source.hold.is_some()).collect::<Vec<_>>()
        {
            // The screen was quicker than the hook.
            let is_its_dialog = dialog.is_none_or(|dialog| dialog.is_menu() || dialog.shows(&source.request));
            match self.open.iter_mut().find(|open| open.source.hold.is_none()) {
                Some(open) if is_its_dialog && open.pressed.is_none() => {
                    *open = Open {
                        id: std::mem::take(&mut open.id),
                        since: open.since,
                        source,
                        ..Open::default()
                    };
                    self.outbox.is_changed = true;
                }
                _ => {
                    self.withdraw_shown();
                    self.add(pane, source, None, now);
                }
            }
        }
    }

    fn open_shown(&mut self, pane: PaneId, agent: &Agent, dialog: Option<&Dialog>, now: u64) {
        let print = dialog.map(|dialog| dialog.print.clone());
        if let Some((spent, at)) = self.spent.take()
            && (print.is_none() || print == spent)
            && !self.has_passed(at, NO_DIALOG, now)
        {
            return self.spent = Some((spent, at));
        }
        let is_read_only = |open: &Open| open.source.hold.is_none() && open.dialog.is_none();
        if self.open.iter().any(|open| dialog.is_none() || !is_read_only(open)) {
            self.candidate = None;
            // The screen was quicker than the hook.
            if let Some(at) =
                self.open.iter().position(|open| open.dialog == print && open.source.request.mark.is_empty())
                && let Some(source) = self.take_request(agent, dialog)
            {
                (self.open[at].source, self.outbox.is_changed) = (source, true);
            }
            return;
        }
        let since = self.candidate.take().filter(|(seen, _)| *seen == print).map_or(now, |(_, since)| since);
        let is_final = dialog.is_some_and(|dialog| !dialog.is_menu() || agent.is_marked);
        if !self.has_passed(since, if is_final { FLICKER } else { HOOK_TIME }, now) {
            return self.candidate = Some((print, since));
        }
        let source = self.take_request(agent, dialog).unwrap_or_else(|| {
            let mut source = Source::default();
            source.request.card = card_of_screen(agent, dialog);
            source
        });
        self.withdraw_shown();
        self.add(pane, source, print, now);
    }

    /// The request that a dialog shows most of. With no dialog to go by, the newest.
    fn take_request(&mut self, agent: &Agent, dialog: Option<&Dialog>) -> Option<Source> {
        let told = self.requests.iter().map(|(source, _)| &source.request).enumerate();
        let told = told.filter(|(_, request)| dialog.is_none_or(|dialog| dialog.shows(request)));
        let (at, _) = told.max_by_key(|(_, request)| dialog.map(|_| request.mark.len()))?;
        let (mut source, _) = self.requests.remove(at);
        source.request.card = by_keys(source.request.card, agent, dialog);
        Some(source)
    }

    fn withdraw_shown(&mut self) {
        for open in self.open.extract_if(.., |open| open.source.hold.is_none()).collect::<Vec<_>>() {
            self.close(open, "another dialog took its place");
        }
    }

    fn add(&mut self, pane: PaneId, source: Source, dialog: Option<String>, since: u64) {
        self.last += 1;
        let (id, card) = (format!("{pane}-d{}", self.last), &source.request.card);
        self.outbox.events.push(Happening::Asked {
            id: id.clone(),
            kind: card.kind,
            summary: card.summary.clone(),
        });
        self.open.push(Open { id, since, source, dialog, ..Open::default() });
    }

    fn close(&mut self, Open { id, source, dialog, pressed, typist, .. }: Open, why: &str) {
        let message =
            pressed.as_ref().and_then(|(answer, by)| Some((id.clone(), by.clone(), answer.message.clone()?)));
        self.outbox.messages.extend(message.filter(|_| dialog.is_some()));
        self.outbox.released.extend(source.hold);
        let (event, request_id, outcome) = match pressed {
            Some((Answer { request_id, choice, message, answers }, by)) => {
                let message = message.or_else(|| {
                    answers.iter().map(|given| given.join(", ")).reduce(|all, next| format!("{all}; {next}"))
                });
                let answered = Answered { id: id.clone(), choice, by: by.clone() };
                let summary = source.request.card.summary;
                (
                    Happening::Answered { id: id.clone(), summary, by, choice, message },
                    request_id,
                    Ok(answered),
                )
            }
            None => {
                let by = typist.filter(|_| why.starts_with(BY_KEYS)).map(|(name, _)| name);
                let summary = source.request.card.summary;
                (
                    Happening::Withdrawn { id: id.clone(), reason: why.to_owned(), summary, by },
                    None,
                    Err(why.to_owned()),
                )
            }
        };
        self.outbox.events.push(event);
        self.endings.push_back(Ending { id, request_id, outcome });
        self.endings.drain(..self.endings.len().saturating_sub(ENDINGS_KEPT));
    }

    fn has_passed(&mut self, from: u64, wait: u64, now: u64) -> bool {
        let has_passed = clock::has_passed(from, wait, now);
        if !has_passed {
            self.outbox.due = Some(self.outbox.due.unwrap_or(u64::MAX).min(from + wait));
        }
        has_passed
    }
}

/// Whether a card can take an answer at all.
pub fn check(card: &Card, answer: &Answer) -> Result<(), String> {
    if let Detail::Menu { options, .. } = &card.detail {
        let is_one =
            matches!(&answer.answers[..], [given] if given.len() == 1 && options.contains(&given[0]));
        let why = || format!("it is a menu. Choose one of: {}", options.join("; "));
        return (is_one && answer.choice == Choice::Allow && answer.message.is_none())
            .then_some(())
            .ok_or_else(why);
    }
    let asked = match &card.detail {
        Detail::Questions { questions } if answer.choice != Choice::Deny => &questions[..],
        _ => &[],
    };
    let is_unanswered = |given: &Vec<String>| given.iter().all(|text| text.trim().is_empty());
    Err(match () {
        () if !card.choices.contains(&answer.choice) => card.read_only.clone().unwrap_or_else(|| {
            let choices: Vec<&str> = card.choices.iter().map(|choice| choice.as_str()).collect();
            format!("its choices are {}", choices.join(", "))
        }),
        () if answer.message.is_some() && answer.choice != Choice::Deny => {
            "only `deny` takes a message".to_owned()
        }
        () if answer.answers.len() != asked.len() || answer.answers.iter().any(is_unanswered) => {
            format!("it has {} questions, and each needs one entry in `answers`", asked.len())
        }
        () => {
            match asked.iter().zip(&answer.answers).find(|(asked, given)| !asked.multiple && given.len() > 1)
            {
                Some((asked, _)) => format!("{:?} takes one answer", asked.question),
                None => return Ok(()),
            }
        }
    })
}
