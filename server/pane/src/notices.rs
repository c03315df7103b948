//! What a pane's agent must be told with its next prompt, such as that a turn was undone.
//!
//! It waits in a file in the spool. Whoever takes that file tells the agent: the hook that reports a prompt, or the
//! pane as it types one. The text that the pane types is the record's, since a sandbox can write the file.

use overpane_base::inert;

use crate::Job;
use crate::context::Context;

const OPENING: &str = "[overpane: ";

/// Older ones are dropped.
const MOST_WAITING: usize = 5;

/// A prompt as its sender wrote it.
pub fn without(prompt: &str) -> &str {
    prompt.split_once(OPENING).map_or(prompt, |(own, _)| own.trim_end())
}

/// For each survey. With the file gone, a hook has told the agent.
pub(crate) fn follow_file(cx: &mut Context, is_there: bool) {
    if !is_there && !cx.record.notices.is_empty() {
        cx.record.notices.clear();
        cx.journal.mark_changed();
    }
}

pub(crate) fn add(cx: &mut Context, notice: &str) {
    let waiting = &mut cx.record.notices;
    waiting.push(inert::printable(notice));
    waiting.drain(..waiting.len().saturating_sub(MOST_WAITING));
    cx.journal.mark_changed();
    cx.start_job(Job::WriteNotice(Some(line(&cx.record.notices))));
}

/// A line for the prompt that is being typed.
pub(crate) fn take(cx: &mut Context) -> Option<String> {
    let waiting = Some(std::mem::take(&mut cx.record.notices)).filter(|waiting| !waiting.is_empty())?;
    cx.journal.mark_changed();
    cx.start_job(Job::WriteNotice(None));
    Some(line(&waiting))
}

fn line(notices: &[String]) -> String {
    format!("{OPENING}{}]", notices.join(" Then "))
}
