//! Remembers an agent that was typed into the pane's shell, and types it again when the pane is resumed.

use overpane_agents::conversation::Conversation;
use overpane_agents::hooks::shells::RESUME_VARIABLE;
use overpane_agents::manifest::GENERIC;
use overpane_base::clock;
use overpane_base::platform::processes::is_interactive_shell;
use overpane_shared::agent::{Agent, AgentState};

use crate::Job;
use crate::agent_view::AgentView;
use crate::context::Context;
use crate::saved::{Stage, TypedAgent, TypedCommand};

// All in milliseconds.

/// An agent that ends this soon after a key was ended by the person, unless a turn has begun since.
const ENDED_BY_KEY: u64 = 10_000;
/// A shell that has not shown that it reads a line by then gets the command all the same.
const SHELL_START: u64 = 10_000;
/// How long the agent is waited for, from the start of its shell.
const AGENT_START: u64 = 60_000;

/// Whether an agent is about to hold the terminal.
pub(crate) fn is_coming(cx: &Context) -> bool {
    is_resuming(cx) || cx.record.roster.awaits_handover(cx.now().millis)
}

/// Whether the process of a resumed agent has yet to show up.
fn is_resuming(cx: &Context) -> bool {
    let is_awaited = |typed: &TypedAgent| matches!(typed.stage, Stage::AwaitsShell | Stage::AwaitsAgent);
    cx.record.typed.as_ref().is_some_and(is_awaited)
        && cx.record.is_running()
        && !clock::has_passed(cx.record.spawn.began, AGENT_START, cx.now().millis)
}

/// Whether it lives on, though it has given up the terminal.
pub(crate) fn is_suspended(cx: &Context) -> bool {
    cx.record.typed.as_ref().is_some_and(|typed| cx.record.roster.has_entry(typed.entry))
}

/// For any news of the agent that is the pane's own.
pub(crate) fn notice(cx: &mut Context, agent: &Agent) {
    let record = &cx.record;
    let is_typed = record.agent.is_none() && agent.kind != GENERIC && !agent.one_shot;
    let is_new = record.typed.as_ref().is_none_or(|typed| typed.entry < agent.entry);
    let Some(pid) = agent.pid.filter(|_| is_typed && is_interactive_shell(&record.argv)) else {
        return;
    };
    if !is_new {
        let is_unread = |typed: &TypedAgent| typed.entry == agent.entry && typed.command.is_none();
        if record.typed.as_ref().is_some_and(is_unread) && agent.state != AgentState::Exited {
            cx.start_job(Job::ReadCommand { pid, kind: agent.kind.clone() });
        }
        return;
    }
    let is_resumed = is_resuming(cx) && record.typed.as_ref().is_some_and(|typed| typed.kind == agent.kind);
    let command = cx.record.typed.take().and_then(|last| last.command).filter(|_| is_resumed);
    if !is_resumed {
        cx.record.conversation = Conversation::default();
    }
    let (kind, entry) = (agent.kind.clone(), agent.entry);
    cx.record.typed = Some(TypedAgent { kind: kind.clone(), entry, command, stage: Stage::Wanted });
    cx.journal.mark_changed();
    if !is_resumed {
        cx.start_job(Job::ReadCommand { pid, kind });
    }
}

pub(crate) fn set_command(cx: &mut Context, command: Option<TypedCommand>) {
    if let Some(typed) = cx.record.typed.as_mut().filter(|_| command.is_some()) {
        typed.command = command;
        cx.journal.mark_changed();
    }
}

/// For a change of state while the shell lives on. `keyed` is when somebody last pressed a key.
pub(crate) fn follow_state(cx: &mut Context, agent: &Agent, keyed: u64) {
    let has_ended = agent.state == AgentState::Exited && agent.reason.is_none();
    let is_by_key = !clock::has_passed(keyed, ENDED_BY_KEY, cx.now().millis);
    let course = &cx.record.course;
    let is_by_key = is_by_key && !course.is_ended_on_purpose() && !course.has_turn_after(keyed);
    if has_ended && is_by_key && cx.record.typed.as_ref().is_some_and(|typed| typed.entry == agent.entry) {
        leave(cx);
    }
}

/// Somebody has pressed a key.
pub(crate) fn keyed(cx: &mut Context) {
    let is_gone = |typed: &TypedAgent| {
        matches!(typed.stage, Stage::Wanted | Stage::AwaitsShell) && !cx.record.roster.has_entry(typed.entry)
    };
    if cx.record.typed.as_ref().is_some_and(is_gone) {
        leave(cx);
    }
}

fn leave(cx: &mut Context) {
    cx.record.typed.iter_mut().for_each(|typed| typed.stage = Stage::Left);
    cx.record.course.take_cut_off();
    cx.journal.mark_changed();
}

pub(crate) fn new_run(cx: &mut Context) {
    cx.record
        .typed
        .iter_mut()
        .filter(|typed| typed.is_wanted())
        .for_each(|typed| typed.stage = Stage::AwaitsShell);
}

/// Says whether it still waits for the shell.
pub(crate) fn carry(cx: &mut Context, view: &AgentView) -> bool {
    let reads_line = view.takes_pastes() || clock::has_passed(cx.record.spawn.began, SHELL_START, view.now);
    let is_running = cx.record.is_running();
    let Some(typed) =
        cx.record.typed.as_mut().filter(|typed| typed.stage == Stage::AwaitsShell && is_running)
    else {
        return false;
    };
    if !view.is_fresh || !reads_line {
        return true;
    }
    typed.stage = Stage::AwaitsAgent;
    cx.journal.mark_changed();
    // The command itself may hold anything, and a line editor would act on some of that.
    cx.type_in(format!("eval \"${RESUME_VARIABLE}\"\r").into_bytes());
    false
}
