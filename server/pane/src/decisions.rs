//! Keeps a pane's cards, and carries one answer to each of them to its agent.
//!
//! Who has won a card is stored before the agent is told. So after a crash the answer is not given a second time, and
//! the log names who gave it.

use std::path::PathBuf;

use overpane_agents::hooks::spool::Hook;
use overpane_agents::menu::{Position, Press};
use overpane_agents::request::squashed;
use overpane_base::{Error, clock};
use overpane_shared::decision::{Answer, Answered, Choice};
use overpane_shared::keys::{self, KeyPress};
use overpane_shared::pane::PaneId;
use overpane_shared::paste;

use crate::agent_view::{AgentView, ends_of};
use crate::context::Context;
use crate::dialog::Shape;
use crate::{Effect, Job, Reply};

// In milliseconds.
/// Claude Code drops keys while a dialog is new, in case they were meant for its input box.
const READING_TIME: u64 = 600;
/// For the screen to be still enough to answer, and again for the dialog to go.
const PATIENCE: u64 = 8000;
const SAME_MENU: u64 = 2000;

#[derive(Default)]
pub struct Decisions {
    answers: Vec<Answering>,
    /// Where no hook waited any more at the last survey.
    dead_holds: Vec<PathBuf>,
    feedback: Option<Feedback>,
}

/// A denial's message, on its way into the box that the agent has opened for it.
struct Feedback {
    text: String,
    since: u64,
    is_pasted: bool,
}

/// An answer that has won its card, and is on its way.
struct Answering {
    id: String,
    answer: Answer,
    by: String,
    since: u64,
    stage: Stage,
    /// How a menu stood when the last key towards its option was pressed.
    pressed_at: Option<Position>,
    replies: Vec<Reply<Answered>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Waiting,
    /// The write with this number says that it may be given.
    Reserved(u64),
    Given,
}

/// The pane that a decision's id names.
pub fn pane_of(decision: &str) -> Option<PaneId> {
    decision.split_once('-')?.0.parse().ok()
}

impl Decisions {
    /// An answer that the last server may have given counts if its dialog goes, and lapses if that stays.
    pub fn new(cx: &mut Context) -> Self {
        let since = cx.now().millis;
        let orphan = |(id, answer, by)| Answering {
            id,
            answer,
            by,
            since,
            stage: Stage::Given,
            pressed_at: None,
            replies: Vec::new(),
        };
        Self {
            answers: cx.record.decisions.after_restart().into_iter().map(orphan).collect(),
            ..Self::default()
        }
    }

    pub fn is_answering(&self) -> bool {
        !self.answers.is_empty() || self.feedback.is_some()
    }

    pub fn set_dead_holds(&mut self, holds: Vec<PathBuf>) {
        self.dead_holds = holds;
    }

    pub fn take_answer(
        &mut self,
        cx: &mut Context,
        id: String,
        answer: Answer,
        by: String,
        reply: Reply<Answered>,
    ) {
        let first = self.answers.iter_mut().find(|first| first.id == id);
        let refusal = match (first, cx.record.decisions.get(&id)) {
            (Some(first), _)
                if answer.request_id.is_some() && first.answer.request_id == answer.request_id =>
            {
                return first.replies.push(reply);
            }
            (Some(first), _) => Err(beaten(&id, &first.by, first.answer.choice)),
            (None, None) => ending(cx, &id, &answer),
            (None, Some(open)) => match crate::open_decisions::check(&open.source.request.card, &answer) {
                Err(why) => Err(Error::Invalid(format!("{id} is not answered: {why}"))),
                Ok(()) => {
                    let (since, stage) = (cx.now().millis, Stage::Waiting);
                    return self.answers.push(Answering {
                        id,
                        answer,
                        by,
                        since,
                        stage,
                        pressed_at: None,
                        replies: vec![reply],
                    });
                }
            },
        };
        cx.reply(reply, refusal);
    }

    pub fn hook_answered(
        &mut self,
        cx: &mut Context,
        view: &AgentView,
        id: &str,
        result: Result<(), String>,
    ) {
        let decisions = &mut cx.record.decisions;
        let (Some(Answering { answer, by, .. }), Some(open)) =
            (self.answers.iter().find(|it| it.id == id), decisions.get(id))
        else {
            return;
        };
        let hold = open.source.hold.clone();
        match result {
            Ok(()) => decisions.answered(id, answer.clone(), by.clone(), view),
            Err(why) => decisions.withdraw(&format!("its hook is gone: {why}"), |source| source.hold == hold),
        }
    }

    /// Updates the cards, and moves every answer as far as it can go now.
    pub fn carry(&mut self, cx: &mut Context, view: &AgentView) {
        if view.screen.is_some() || view.holder.is_err() {
            let id = cx.id();
            cx.record.decisions.update(id, view, |hold| self.dead_holds.iter().all(|dead| dead != hold));
        }
        for mut answering in std::mem::take(&mut self.answers) {
            match answering.carry(cx, view) {
                None => self.answers.push(answering),
                Some(result) => {
                    answering.replies.into_iter().for_each(|reply| cx.reply(reply, result.clone()))
                }
            }
        }
        for (id, by, text) in cx.record.decisions.take_messages() {
            match view.holder.as_ref().is_ok_and(|(_, manifest)| manifest.message_key.is_some()) {
                true => self.feedback = Some(Feedback { text, since: view.now, is_pasted: false }),
                false => cx.record.prompts.put_correction(&id, by, text, view.now),
            }
        }
        self.feedback.take_if(|feedback| feedback.carry(cx, view));
        let (events, released, is_changed) = cx.record.decisions.take_outcomes();
        events.into_iter().for_each(|event| cx.log(event));
        released.into_iter().for_each(|hold| cx.emit(Effect::ReleaseHook(hold)));
        if is_changed {
            cx.journal.mark_changed();
        }
    }
}

impl Feedback {
    /// Says whether it is over. Enter goes only into that box, since in another dialog it would approve something.
    fn carry(&mut self, cx: &mut Context, view: &AgentView) -> bool {
        let line = self.text.split_whitespace().collect::<Vec<_>>().join(" ");
        match view.message_box().filter(|_| view.is_settled()) {
            Some(_) if !self.is_pasted => {
                self.is_pasted = true;
                cx.type_in(paste::encode(&line, &view.modes()));
            }
            Some(shown) if ends_of(&line).iter().any(|end| squashed(&shown).contains(end)) => {
                cx.type_in(b"\r".to_vec());
                return true;
            }
            _ => {}
        }
        clock::has_passed(self.since, PATIENCE, view.now)
    }
}

impl Answering {
    /// `None` while it is on its way.
    fn carry(&mut self, cx: &mut Context, view: &AgentView) -> Option<Result<Answered, Error>> {
        let Self { id, answer, by, since, stage, pressed_at, .. } = self;
        let Some(open) = cx.record.decisions.get(id) else {
            let own = cx.record.decisions.ending(id).and_then(|ending| ending.outcome.clone().ok());
            return Some(own.map_or_else(|| ending(cx, id, answer), Ok));
        };
        // A marked program may draw the same menu again at once.
        let is_marked = view.agent().is_some_and(|agent| agent.is_marked);
        if is_marked
            && *stage == Stage::Given
            && pressed_at.is_some()
            && clock::has_passed(*since, SAME_MENU, view.now)
        {
            cx.record.decisions.answered(id, answer.clone(), by.clone(), view);
            return None;
        }
        if clock::has_passed(*since, PATIENCE, view.now) {
            (open.reserved, open.pressed) = (None, None);
            let why = match (*stage, &open.source.hold) {
                (Stage::Given, None) => {
                    format!("the key for {id} was pressed, but its dialog is still there. Use the terminal")
                }
                (Stage::Given, Some(_)) => {
                    format!("{id} is not answered, since the server stopped meanwhile. Answer it again")
                }
                _ => format!(
                    "{id} is not answered: somebody is typing in its terminal, or its dialog does not show"
                ),
            };
            cx.journal.mark_changed();
            return Some(Err(Error::Conflict(why)));
        }
        let is_readable = open.source.hold.is_some() || clock::has_passed(open.since, READING_TIME, view.now);
        if *stage == Stage::Given || !view.is_settled() || open.is_missing() || !is_readable {
            return None;
        }
        // The log must not say that a message was given to a dialog that takes none.
        let message = answer
            .message
            .clone()
            .filter(|_| open.source.hold.is_some() || open.source.request.card.takes_message);
        let has_message = message.is_some();
        let given = Some((Answer { message, ..answer.clone() }, by.clone()));
        let (_, manifest) = view.holder.as_ref().ok()?;
        match (*stage, &open.source.hold) {
            // The card may have been made anew, when its hook came after its dialog.
            _ if open.reserved.is_none() => {
                open.reserved = given;
                *stage = Stage::Reserved(cx.journal.next_write());
                cx.journal.mark_changed();
            }
            (Stage::Reserved(write), _) if !cx.journal.has_ended(write) => {}
            (_, Some(hold)) => {
                let reply = manifest.hooks?.reply(&open.source.request, answer, by)?;
                let job = Job::AnswerHook { decision: id.clone(), hold: hold.clone(), reply };
                *stage = Stage::Given;
                cx.start_job(job);
            }
            (_, None) => {
                let named =
                    |name: &str| name.parse::<KeyPress>().ok().map(|key| keys::encode(&key, &view.modes()));
                let shown = view.dialog().filter(|dialog| open.dialog.as_ref() == Some(&dialog.print))?;
                let (bytes, is_last) = match shown.shape {
                    Shape::Permission { .. } => {
                        let key = match answer.choice {
                            Choice::Allow | Choice::Project => manifest.allow_key.as_ref(),
                            Choice::Always => manifest.always_key.as_ref(),
                            Choice::Deny => manifest
                                .message_key
                                .as_ref()
                                .filter(|_| has_message)
                                .or(manifest.deny_key.as_ref()),
                        };
                        (keys::encode(key?, &view.modes()), true)
                    }
                    Shape::Menu(menu) if pressed_at.as_ref() == Some(&menu.position) => return None,
                    Shape::Menu(menu) => {
                        let label = squashed(answer.answers.first()?.first()?);
                        let option = menu.options.iter().position(|option| squashed(option) == label)?;
                        let press = menu.next_press(option)?;
                        *pressed_at = Some(menu.position);
                        match press {
                            Press::Up => (named("up")?, false),
                            Press::Down => (named("down")?, false),
                            Press::Enter => (named("enter")?, true),
                            // Some programs take it at once, and others wait for Enter.
                            Press::Text(text) => {
                                open.pressed.clone_from(&given);
                                (text.into_bytes(), false)
                            }
                        }
                    }
                };
                if is_last {
                    (open.pressed, *stage, *since) = (given, Stage::Given, view.now);
                }
                cx.journal.mark_changed();
                cx.type_in(bytes);
            }
        }
        None
    }
}

/// For a hook from the agent that holds the terminal.
pub fn hear_hook(cx: &mut Context, hook: &Hook, hold: Option<PathBuf>) {
    let Some(event) = hook.dialect.request(&hook.event, &hook.payload) else { return };
    if let Some((agent, _)) = cx.record.roster.holder(cx.catalog()).filter(|(agent, _)| !agent.one_shot) {
        let now = cx.now().millis;
        cx.record.decisions.hear(agent.entry, event, hold, now);
    }
}

/// For a decision that is not open.
fn ending(cx: &Context, id: &str, answer: &Answer) -> Result<Answered, Error> {
    let ending = cx.record.decisions.ending(id).ok_or_else(|| Error::NoDecision(id.to_owned()))?;
    match &ending.outcome {
        Ok(answered) if answer.request_id.is_some() && ending.request_id == answer.request_id => {
            Ok(answered.clone())
        }
        Ok(answered) => Err(beaten(id, &answered.by, answered.choice)),
        Err(why) => Err(Error::Conflict(format!("{id} is no longer open: {why}"))),
    }
}

fn beaten(id: &str, winner: &str, choice: Choice) -> Error {
    Error::Conflict(format!("{winner} answered {id} first: {}", choice.as_str()))
}
