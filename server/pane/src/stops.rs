//! Says why a pane's work has stopped, and alerts once for each stop.

use overpane_base::clock;
use overpane_shared::agent::{Agent, AgentState};
use overpane_shared::inbox::{Cause, Stop};
use overpane_shared::pane::{Happening, Status};
use overpane_shared::workspace::Script;

use crate::agent_view::{AgentView, Obstacle};
use crate::context::Context;
use crate::continuation::Outlook;
use crate::saved::SetupState;
use crate::saved::TypedAgent;
use crate::{failed_checks, typed};

// All in milliseconds.

/// How long something may be in the way of the queue, with nobody typing, before that is a stall.
const STALL: u64 = 15_000;
/// The same for a prompt that somebody has begun to edit.
const EDIT: u64 = 10 * 60_000;
/// A retry that is further off than this is a wait for a usage limit's end.
const LONG_RETRY: u64 = 5 * 60_000;

/// What the other parts know.
pub struct Signs {
    pub limit: Option<Outlook>,
    /// A prompt or a key is on its way to the agent.
    pub is_moving: bool,
}

struct Finding {
    cause: Cause,
    message: Option<String>,
    until: Option<u64>,
    continues_at: Option<u64>,
    is_lasting: bool,
    /// It is neither a person's own doing, nor told by another alert.
    alerts: bool,
}

impl Finding {
    fn new(cause: Cause, message: Option<String>) -> Self {
        Self { cause, message, until: None, continues_at: None, is_lasting: true, alerts: true }
    }
}

pub struct Stops {
    /// Since when the queue has had something in its way.
    hindered: Option<u64>,
    due: Option<u64>,
    /// It had ended before this server started, so its end is no news.
    was_over: bool,
}

impl Stops {
    pub fn new(cx: &Context) -> Self {
        let was_stalled = |stop: &Stop| matches!(stop.cause, Cause::Draft | Cause::Stalled | Cause::Paused);
        let hindered = cx.record.stop.as_ref().is_some_and(was_stalled).then_some(0);
        Self { hindered, due: None, was_over: matches!(cx.record.status, Status::Exited | Status::Dormant) }
    }

    pub fn wake_at(&self) -> Option<u64> {
        self.due
    }

    pub fn update(&mut self, cx: &mut Context, view: &AgentView, signs: Signs) {
        self.was_over &= !cx.record.is_running();
        let (hindered, _) = (self.hindered.take(), self.due.take());
        let found = match cx.record.status {
            Status::Held => None,
            Status::Exited | Status::Dormant => after_the_end(cx).or_else(|| failed_run(cx)),
            Status::Running => of_agent(cx, view, &signs)
                .or_else(|| self.of_queue(cx, view, hindered.unwrap_or(view.now), signs.is_moving))
                .or_else(|| failed_run(cx)),
        };
        failed_checks::keep_stop(cx);
        let before = cx.record.stop.clone();
        // A prompt that cannot go at its time is news, even to whoever has dismissed the stop.
        let since = before.as_ref().and_then(|stop| clock::parse(&stop.since));
        let is_missed =
            !signs.is_moving && since.is_some_and(|at| cx.record.prompts.has_fallen_due(at, view.now));
        // So is a failed check that the stop hides.
        let is_dismissed = before.as_ref().is_some_and(|stop| !stop.dismissed_by.is_empty());
        let hides_news = failed_checks::take_news(cx) && is_dismissed;
        let found = found.map(|found| Finding {
            message: failed_checks::with_messages(cx, found.message),
            is_lasting: found.is_lasting || !cx.record.failed_checks.is_empty(),
            ..found
        });
        cx.record.stop = found.map(|found| match is_missed || hides_news {
            true => self.stop(cx, Finding { alerts: true, ..found }, None),
            false => self.stop(cx, found, before.clone()),
        });
        if cx.record.stop.is_some() {
            cx.record.prompts.tell_pause();
        } else {
            cx.record.stop = failed_checks::stop(cx);
        }
        if cx.record.stop != before {
            cx.journal.mark_changed();
        }
    }

    fn stop(&self, cx: &mut Context, found: Finding, before: Option<Stop>) -> Stop {
        let Finding { cause, message, is_lasting, alerts, .. } = found;
        let (until, continues_at) = (found.until.map(clock::text), found.continues_at.map(clock::text));
        let is_known = cause == Cause::Budget && before.as_ref().is_some_and(|it| it.cause == Cause::Dormant);
        if let Some(same) = before.filter(|before| before.cause == cause) {
            return Stop { message, until, continues_at, is_lasting, ..same };
        }
        if alerts && !is_known && !self.was_over {
            cx.log(Happening::Stopped { cause, message: message.clone(), watched: cx.is_watched() });
        }
        let (since, revision) = (clock::text(cx.now().millis), cx.record.roster.next_revision());
        Stop {
            cause,
            since,
            message,
            until,
            continues_at,
            revision,
            is_lasting,
            dismissed_by: Default::default(),
        }
    }

    fn of_queue(
        &mut self,
        cx: &Context,
        view: &AgentView,
        hindered: u64,
        is_moving: bool,
    ) -> Option<Finding> {
        let (record, prompts) = (&cx.record, &cx.record.prompts);
        // An agent that waits for a person is in the inbox for that.
        let is_occupied = |agent: &Agent| agent.is_in_turn() || agent.state == AgentState::Blocked;
        if view.agent().is_some_and(is_occupied) || typed::is_coming(cx) {
            return None;
        }
        if record.course.is_cut_off() && view.agent().is_some() && !is_moving {
            let found = Finding::new(Cause::Interrupted, Some("Its last turn was cut off".to_owned()));
            return Some(Finding { alerts: false, ..found });
        }
        let is_gone =
            view.agent().is_none() && record.typed.as_ref().is_some_and(|typed| typed.command.is_some());
        let has_work = prompts.has_prompts() || record.course.is_unfinished();
        if view.agent().is_none() && typed::is_suspended(cx) {
            let why = "Its agent is suspended. Type `fg` in its terminal";
            return has_work.then(|| Finding::new(Cause::Stalled, Some(why.to_owned())));
        }
        if is_gone && (record.course.is_cut_off() || prompts.has_prompts() && prompts.queue.paused.is_some())
        {
            return Some(Finding::new(
                Cause::Ended,
                Some("Its agent has ended, and left the shell".to_owned()),
            ));
        }
        if let Some(why) = prompts.queue.paused.as_ref().filter(|_| !is_moving) {
            return Some(Finding {
                alerts: prompts.is_pause_news(),
                ..Finding::new(Cause::Paused, Some(sentence(why)))
            });
        }
        if let Some(SetupState::Failed(why)) = record.setup.as_ref().filter(|_| prompts.has_prompts()) {
            return Some(Finding { alerts: false, ..Finding::new(Cause::AwaitsSetup, Some(why.clone())) });
        }
        let (cause, why, patience) = match (prompts.due(view.now)?.held_by.as_ref(), view.obstacle()) {
            (Some(by), _) => (Cause::Paused, format!("it waits for an edit by {by}"), EDIT),
            (_, Some(draft @ Obstacle::Draft)) => (Cause::Draft, draft.reason(), STALL),
            (_, Some(other @ (Obstacle::Unsure(_) | Obstacle::Closed(_)))) => {
                (Cause::Stalled, other.reason(), STALL)
            }
            _ => return None,
        };
        self.hindered = Some(hindered);
        let since = hindered.max(view.keyed);
        let is_known = record.stop.as_ref().is_some_and(|stop| stop.cause == cause);
        if is_known || clock::has_passed(since, patience, view.now) {
            return Some(Finding::new(cause, Some(sentence(&why))));
        }
        self.due = Some(since + patience);
        None
    }
}

fn of_agent(cx: &Context, view: &AgentView, signs: &Signs) -> Option<Finding> {
    if let Some(why) = cx.record.overrun.reason() {
        return Some(Finding::new(Cause::Budget, Some(sentence(why))));
    }
    let agent = cx.agent()?;
    let mut message = agent.activity.message.clone();
    if agent.has_reason(Agent::RETRYING) {
        let is_known = cx.record.stop.as_ref().is_some_and(|stop| stop.cause == Cause::RateLimit);
        let until = agent.retry_at.as_deref().and_then(clock::parse);
        let until = until.filter(|at| is_known || *at > view.now + LONG_RETRY);
        return until.map(|_| Finding {
            until,
            continues_at: until,
            ..Finding::new(Cause::RateLimit, message)
        });
    }
    if agent.state != AgentState::Failed || signs.is_moving {
        return None;
    }
    let Some(Outlook { until, continues_at, has_given_up }) = signs.limit else {
        let is_lasting = cx.record.prompts.has_prompts();
        return Some(Finding { is_lasting, alerts: false, ..Finding::new(Cause::Failed, message) });
    };
    if has_given_up {
        message = Some(format!("It is not tried again unasked. {}", message.unwrap_or_default()));
    }
    let continues_at =
        continues_at.filter(|_| view.continues_itself() || !cx.record.prompts.is_paused_for_a_person());
    Some(Finding { until, continues_at, alerts: false, ..Finding::new(Cause::RateLimit, message) })
}

fn failed_run(cx: &Context) -> Option<Finding> {
    let message = Some(cx.record.course.failure()?.to_owned()).filter(|message| !message.is_empty());
    Some(Finding { is_lasting: false, alerts: false, ..Finding::new(Cause::Failed, message) })
}

fn after_the_end(cx: &Context) -> Option<Finding> {
    let (record, is_asked) = (&cx.record, cx.record.course.is_ended_on_purpose());
    let status = record.exit_code.map(|code| format!("It ended with status {code}"));
    let message = record.dormant_because.clone().or_else(|| record.spawn.fate.clone()).or(status);
    let has_failed = record.exit_code != Some(0) && !is_asked;
    if record.script == Some(Script::Setup) {
        return has_failed
            .then(|| Finding { is_lasting: false, ..Finding::new(Cause::SetupFailed, message) });
    }
    let is_lasting = record.prompts.has_prompts();
    let had_agent = record.agent.is_some() || record.typed.as_ref().is_some_and(TypedAgent::is_wanted);
    if !had_agent && !is_lasting || cx.agent().is_some_and(|agent| agent.one_shot) {
        return None;
    }
    if record.status == Status::Dormant {
        return Some(Finding::new(Cause::Dormant, message));
    }
    // An idle limit ends an agent that has nothing left to do.
    let is_mishap = record.course.is_cut_off() || has_failed && record.spawn.fate.is_none();
    let is_mishap = is_mishap && !is_asked && record.exit_code.is_some();
    (is_mishap || is_lasting).then(|| Finding {
        is_lasting,
        alerts: !is_asked,
        ..Finding::new(Cause::Ended, message)
    })
}

/// A clause may also begin with a person's name, which stays as it is.
fn sentence(clause: &str) -> String {
    match clause.split_once(' ') {
        Some((word @ ("an" | "it" | "its" | "no" | "somebody" | "the" | "there"), _)) => {
            word[..1].to_uppercase() + &clause[1..]
        }
        _ => clause.to_owned(),
    }
}
