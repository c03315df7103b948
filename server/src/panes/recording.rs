//! A pane's task as it has its keeper record, and adds what only a server knows: markers, hooks and reports.

use overpane_shared::agent::Report;
use overpane_shared::pane::RecordingFile;
use overpane_shared::replay::Recording;
use serde_json::{Value, json};

use super::handle::Reply;
use super::task::{Asker, Task};
use super::{PaneError, Panes};
use crate::keeper::protocol::{Answer, Order, Query, Recorded, ToKeeper};
use crate::keeper::shelf;
use crate::replay::markers;
use crate::store::Record;

/// The first version of the keeper protocol that has recording.
const RECORDS_SINCE: u32 = 2;

#[derive(Default)]
pub struct Taping {
    pub keeper_version: u32,
    /// How many of the unstored events and turns have had their markers.
    pub marked: (usize, usize),
}

impl Panes {
    pub(super) fn recording_order(&self, record: &Record, wish: Recording) -> Option<Order> {
        wish.on.then(|| Order {
            folder: self.home.recordings(record.id),
            max_bytes: u64::from(self.config.recording.max_mib.0) << 20,
            keys: wish.keys,
            evidence: wish.evidence,
            title: record.name.clone(),
            one_shot: self.catalog().recognise(&record.argv).is_some_and(|agent| agent.one_shot),
        })
    }
}

impl Task {
    pub async fn set_recording(&mut self, wish: Recording, reply: Reply<()>) {
        let refuse =
            |reply: Reply<()>, why| drop(reply.send(Err(PaneError::Conflict(format!("{} {why}", self.id)))));
        match (self.is_running(), self.taping.keeper_version >= RECORDS_SINCE) {
            (true, true) => {
                let one_shot = self.info.borrow().agent.as_ref().is_some_and(|agent| agent.one_shot);
                let order = self.panes.recording_order(&self.state.record, wish);
                let order = order.map(|order| Order { one_shot, ..order });
                self.ask(Query::Record(order), Asker::Recorder(wish, reply));
            }
            _ if !wish.on => self.recording_was_set(wish, Answer::Done, reply).await,
            (false, _) => refuse(reply, "is not running, so there is nothing to record"),
            (true, false) => {
                refuse(reply, "was started by an earlier release. Restart the pane to record it")
            }
        }
    }

    /// The wish is stored, so that it holds for the pane's later runs too.
    pub async fn recording_was_set(&mut self, wish: Recording, answer: Answer, reply: Reply<()>) {
        if let Answer::Refused(why) = answer {
            return drop(reply.send(Err(PaneError::Failed(format!("cannot record {}: {why}", self.id)))));
        }
        (self.state.record.recording, self.state.dirty) = (wish, true);
        self.state.unrecorded = None;
        self.commit().await;
        let _ = reply.send(Ok(()));
    }

    /// The keeper's word on its recording, which it gives after its greeting and at each change.
    pub fn hear_of_recording(&mut self, recorded: Recorded) {
        self.state.unrecorded = None;
        match recorded {
            Recorded::On { id, keys, evidence } => {
                let path =
                    shelf::path(&self.panes.home.recordings(self.id), id).to_string_lossy().into_owned();
                self.state.recording = Some(RecordingFile { path, on: true, keys, evidence });
                // Each file says how the agent stood at its start.
                let agent = self.state.record.roster.agents(&self.panes.catalog()).into_iter().next();
                agent
                    .iter()
                    .for_each(|agent| self.note("m", markers::state(agent.state, agent.reason.as_deref())));
            }
            Recorded::Off => self.find_recording(),
            Recorded::Failed(why) => {
                self.find_recording();
                self.state.unrecorded = Some(why);
            }
        }
        self.publish();
    }

    /// For when nothing is being written: the newest file that is left.
    pub fn find_recording(&mut self) {
        let newest = shelf::list(&self.panes.home.recordings(self.id)).unwrap_or_default().pop();
        let path = newest.map(|newest| newest.path.to_string_lossy().into_owned());
        self.state.recording = path.map(|path| RecordingFile { path, ..RecordingFile::default() });
    }

    pub fn recordings_were_deleted(&mut self) {
        if self.recording().is_none() {
            self.find_recording();
            self.publish();
        }
    }

    /// Comes before the database's write, so that a slow disk does not move a marker.
    pub fn mark_recording(&mut self) {
        let (events, turns) = (&self.state.unstored, &self.state.unstored_turns);
        let marked = std::mem::replace(&mut self.taping.marked, (events.len(), turns.len()));
        if self.recording().is_some() {
            let turns = turns.iter().skip(marked.1).filter_map(|change| markers::of_turn(&change.step));
            let events = events.iter().skip(marked.0).filter_map(markers::of_event);
            turns.chain(events).for_each(|label| self.note("m", label));
        }
    }

    pub fn record_hook(&self, event: &str, payload: &Value) {
        if self.recording().is_some_and(|file| file.evidence) {
            self.note("h", json!({"event": event, "payload": payload}).to_string());
            self.note("h", json!({"event": event, "reply": {}}).to_string());
        }
    }

    pub fn record_report(&self, Report { state, reason, message, .. }: &Report) {
        if self.recording().is_some_and(|file| file.evidence) {
            self.note("s", json!({"state": state, "reason": reason, "message": message}).to_string());
        }
    }

    fn recording(&self) -> Option<&RecordingFile> {
        self.state.recording.as_ref().filter(|file| file.on)
    }

    fn note(&self, code: &str, text: String) {
        self.send(&ToKeeper::Note { code: code.to_owned(), text });
    }
}
