//! Has the keeper record, and adds what only a server knows: markers, hooks and reports.

use overpane_base::Error;
use overpane_keeper::protocol::{Answer, Order, Query, ToKeeper};
use overpane_shared::agent::Report;
use overpane_shared::pane::RecordingFile;
use overpane_shared::replay::Recording;
use serde_json::{Value, json};

use crate::context::Context;
use crate::{Effect, Purpose, RecordingState, Reply, markers};

#[derive(Default)]
pub struct Recorder {
    /// The one that is being written, or else the newest.
    file: Option<RecordingFile>,
    /// Why it ended early.
    failure: Option<String>,
    /// The newest file that the last survey of files found.
    newest: Option<String>,
}

impl Recorder {
    pub fn file(&self) -> Option<&RecordingFile> {
        self.file.as_ref()
    }

    pub fn note(&self) -> Option<String> {
        self.failure.as_ref().map(|why| format!("Its recording ended early: {why}."))
    }

    pub fn set_newest(&mut self, path: Option<String>) {
        self.newest = path;
    }

    pub fn request(&mut self, cx: &mut Context, wish: Recording, order: Option<Order>, reply: Reply<()>) {
        if cx.record.is_running() {
            let one_shot = cx.agent().is_some_and(|agent| agent.one_shot);
            let query = Query::Record(order.map(|order| Order { one_shot, ..order }));
            cx.emit(Effect::Ask(query, Purpose::Recording(wish, reply)));
        } else if wish.on {
            let why = format!("{} is not running, so there is nothing to record", cx.id());
            cx.reply(reply, Err(Error::Conflict(why)));
        } else {
            self.answered(cx, wish, Ok(Answer::Done), reply);
        }
    }

    /// The wish is stored, so that it holds for the pane's later runs too.
    pub fn answered(
        &mut self,
        cx: &mut Context,
        wish: Recording,
        answer: Result<Answer, Error>,
        reply: Reply<()>,
    ) {
        let result = answer.and_then(|answer| match answer {
            Answer::Refused(why) => Err(Error::Failed(format!("cannot record {}: {why}", cx.id()))),
            _ => Ok(()),
        });
        if result.is_ok() {
            (cx.record.recording, self.failure) = (wish, None);
            cx.journal.mark_changed();
        }
        cx.reply(reply, result);
    }

    pub fn hear(&mut self, cx: &mut Context, state: RecordingState) {
        self.failure = None;
        match state {
            RecordingState::On(file) => {
                self.file = Some(file);
                // Each file says how the agent stood at its start.
                if let Some(agent) = cx.agent() {
                    note(cx, "m", markers::state(agent.state, agent.reason.as_deref()));
                }
            }
            RecordingState::Off => self.stopped(),
            RecordingState::Failed(why) => {
                self.stopped();
                self.failure = Some(why);
            }
        }
    }

    /// Nothing is being written.
    pub fn stopped(&mut self) {
        self.file = self.newest.clone().map(|path| RecordingFile { path, ..RecordingFile::default() });
    }

    pub fn files_were_deleted(&mut self) {
        if self.writing().is_none() {
            self.stopped();
        }
    }

    /// Comes before the database's write, so that a slow disk does not move a marker.
    pub fn mark(&self, cx: &mut Context) {
        let (events, turns) = cx.journal.take_new();
        if self.writing().is_some() {
            let turns = turns.iter().filter_map(|change| markers::of_turn(&change.step));
            let labels: Vec<String> = turns.chain(events.iter().filter_map(markers::of_event)).collect();
            labels.into_iter().for_each(|label| note(cx, "m", label));
        }
    }

    pub fn hook(&self, cx: &mut Context, event: &str, payload: &Value) {
        if self.writing().is_some_and(|file| file.evidence) {
            note(cx, "h", json!({"event": event, "payload": payload}).to_string());
            note(cx, "h", json!({"event": event, "reply": {}}).to_string());
        }
    }

    pub fn report(&self, cx: &mut Context, Report { state, reason, message, .. }: &Report) {
        if self.writing().is_some_and(|file| file.evidence) {
            note(cx, "s", json!({"state": state, "reason": reason, "message": message}).to_string());
        }
    }

    fn writing(&self) -> Option<&RecordingFile> {
        self.file.as_ref().filter(|file| file.on)
    }
}

fn note(cx: &mut Context, code: &str, text: String) {
    cx.send(ToKeeper::Note { code: code.to_owned(), text });
}
