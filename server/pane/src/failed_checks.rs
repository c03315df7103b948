//! Shows a failed check of the pane's task as its stop, while nothing goes on there. Another stop comes first.

use overpane_shared::inbox::Stop;
use overpane_shared::pane::Happening;

use crate::context::Context;
use crate::saved::{FailedCheck, KnownFailure};

/// In place of the earlier ones, oldest first.
pub(crate) fn set(cx: &mut Context, all: Vec<FailedCheck>) {
    let before = std::mem::take(&mut cx.record.failed_checks);
    let known = |check: FailedCheck| {
        let is_same =
            |old: &&KnownFailure| (old.check.cause, &old.check.since) == (check.cause, &check.since);
        match before.iter().find(is_same).cloned() {
            Some(old) => KnownFailure { check: FailedCheck { alerts: old.check.alerts, ..check }, ..old },
            None => KnownFailure { is_new: check.alerts, check, stop: None },
        }
    };
    cx.record.failed_checks = all.into_iter().map(known).collect();
    if cx.record.failed_checks != before {
        cx.journal.mark_changed();
    }
}

/// For before the pane's stop is replaced. One that comes back is still dismissed, and does not alert again.
pub(crate) fn keep_stop(cx: &mut Context) {
    let Some(stop) = &cx.record.stop else { return };
    let is_its =
        |known: &&mut KnownFailure| known.stop.as_ref().is_some_and(|it| it.revision == stop.revision);
    if let Some(known) = cx.record.failed_checks.iter_mut().find(is_its) {
        known.stop = Some(stop.clone());
    }
}

/// Whether one has come since the last call.
pub(crate) fn take_news(cx: &mut Context) -> bool {
    cx.record.failed_checks.iter_mut().map(|known| std::mem::take(&mut known.is_new)).max().unwrap_or(false)
}

/// A stop tells of all that it hides, so that nobody dismisses a failure unread.
pub(crate) fn with_messages(cx: &Context, own: Option<String>) -> Option<String> {
    let failures = cx.record.failed_checks.iter().rev().map(|known| known.check.message.clone());
    own.into_iter().chain(failures).reduce(|all, next| format!("{}. {next}", all.trim_end_matches('.')))
}

/// That of the newest.
pub(crate) fn stop(cx: &mut Context) -> Option<Stop> {
    let KnownFailure { check, stop, .. } = cx.record.failed_checks.last()?.clone();
    let is_queued = cx.record.prompts.due(cx.now().millis).is_some();
    if is_queued || cx.agent().is_some_and(|agent| agent.is_in_turn()) {
        return None;
    }
    let (cause, message) = (check.cause, with_messages(cx, None));
    if let Some(stop) = stop {
        return Some(Stop { message, ..stop });
    }
    if check.alerts {
        cx.log(Happening::Stopped { cause, message: message.clone(), watched: cx.is_watched() });
    }
    let stop = Stop {
        cause,
        since: check.since,
        message,
        until: None,
        continues_at: None,
        revision: cx.record.roster.next_revision(),
        is_lasting: true,
        dismissed_by: Default::default(),
    };
    cx.record.failed_checks.last_mut()?.stop = Some(stop.clone());
    Some(stop)
}
