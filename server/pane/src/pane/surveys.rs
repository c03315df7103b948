//! Decides what the backlog must know of the world, asks for it, and takes it in.

use overpane_keeper::protocol::Signal;

use super::{MAX_REPORTERS, Pane};
use crate::{Input, Job, Purpose, RecordingState, Request, Survey, SurveyRequest, notices};

/// What an input must know of the world. Each takes in those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    Nothing,
    Hooks,
    Processes,
    Files,
}

impl Pane {
    pub(super) fn needs_survey(&self, input: &Input) -> bool {
        self.need(input) > Need::Nothing
    }

    fn need(&self, input: &Input) -> Need {
        let is_known =
            self.detection.knows_processes(&self.cx) && self.cx.record.decisions.holds().next().is_none();
        let is_exit = |signal: &Signal| matches!(signal, Signal::Exit(_));
        match input {
            Input::Stirred | Input::KeeperGone { .. } | Input::Request(Request::RecordingsDeleted(_)) => {
                Need::Files
            }
            Input::Recording(RecordingState::Off | RecordingState::Failed(_)) => Need::Files,
            Input::Signals { signals, .. } if signals.iter().any(is_exit) => Need::Files,
            Input::Signals { signals, .. } if self.detection.are_spins(&self.cx, signals) => Need::Nothing,
            // So that they go to whoever holds the terminal now, and after the hooks that came before them.
            Input::Signals { .. } if self.cx.record.is_running() && !self.flood.is_behind() => match is_known
            {
                true => Need::Hooks,
                false => Need::Processes,
            },
            Input::Tick if self.is_out_of_time() || self.detection.is_due(&self.cx) && !is_known => {
                Need::Processes
            }
            Input::Greeted { .. } if self.new_run(input).is_some() || self.cx.record.is_from_backup => {
                Need::Processes
            }
            Input::Answered(Purpose::Typing, _) | Input::NextCommand(_) => Need::Processes,
            Input::Answered(..) if self.detection.is_catching_up() => Need::Processes,
            Input::Request(
                Request::Prompt { .. }
                | Request::Interrupt { .. }
                | Request::Continue { .. }
                | Request::Mark(..)
                | Request::Report(..),
            ) => Need::Processes,
            // These may add a notice, and must know whether the last one was taken.
            Input::Request(Request::Notice(..) | Request::HostRule { .. }) => Need::Hooks,
            Input::Request(Request::Answer { .. }) if self.cx.record.sandbox.is_some() => Need::Hooks,
            _ => Need::Nothing,
        }
    }

    pub(super) fn survey(&mut self) {
        let mut backlog = std::mem::take(&mut self.backlog);
        let (mut need, mut reporters, mut new_run) = (Need::Nothing, Vec::new(), None);
        for input in backlog.cover() {
            (need, new_run) = (need.max(self.need(input)), self.new_run(input));
            if let Input::Request(Request::Report(report, _)) = input {
                reporters.extend(report.ancestors.iter().take(MAX_REPORTERS));
            }
        }
        self.backlog = backlog;
        let record = &self.cx.record;
        let root = self.found.as_ref().map(|pids| pids.program).or(new_run);
        let root = root.or(record.program().filter(|_| record.is_running()));
        // A new run's hooks count only after its greeting.
        self.surveying = (new_run.is_none(), need == Need::Files);
        let request = SurveyRequest {
            scope: root.map(|root| record.roster.scope(root)),
            needs_processes: need >= Need::Processes || !self.detection.knows_processes(&self.cx),
            needs_hooks: self.surveying.0,
            needs_files: self.surveying.1,
            has_notice: !record.notices.is_empty(),
            delivered: self.spool.delivered(),
            holds: record.decisions.holds().cloned().collect(),
            reporters,
            sandbox: self
                .found
                .clone()
                .or_else(|| record.sandbox.as_ref().map(|sandbox| sandbox.pids.clone())),
        };
        self.cx.start_job(Job::Survey(request));
    }

    pub(super) fn surveyed(&mut self, survey: Survey) {
        let (has_hooks, has_files) = self.surveying;
        if let Some(processes) = survey.processes {
            self.detection.set_processes(processes, survey.numbers_inside, self.cx.now());
        }
        if has_files {
            self.recorder.set_newest(survey.newest_recording);
            self.network.set_files(survey.sandbox);
        }
        self.reporters = survey.reporters;
        self.decisions.set_dead_holds(survey.dead_holds);
        notices::follow_file(&mut self.cx, survey.has_notice);
        let is_news = !survey.hooks.is_empty();
        survey.hooks.into_iter().for_each(|hook| self.hook(hook));
        if survey.has_more_hooks {
            self.backlog.uncover();
        } else if has_hooks {
            self.spool.forget_removed(&mut self.cx);
        }
        if is_news {
            self.commit();
        }
    }
}
