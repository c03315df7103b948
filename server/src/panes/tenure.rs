//! A pane's task while its start is held back, and when its time is up.

use std::time::Duration;

use overpane_shared::pane::{Happening, Limits, Status};
use overpane_shared::prompt::Prompt;
use overpane_shared::screen::{Head, Screen};
use tokio::time::Instant;

use super::PaneError;
use super::environment::Environment;
use super::task::Task;
use crate::clock;
use crate::keeper::protocol::ToKeeper;
use crate::together::spawn::idle_since;

/// Who signs what the server itself tells an agent.
const SENDER: &str = "overpane";

const LOST_ENVIRONMENT: &str =
    "The server restarted while it was held, so it gets the login shell's environment and not its parent's";

#[derive(Default)]
pub struct Tenure {
    /// What a held pane is to start with. It holds secrets, so it is never stored.
    pub environment: Option<Environment>,
    /// The start of the run that the keeper has been told to end.
    ended: Option<u64>,
}

impl Task {
    pub fn is_held(&self) -> bool {
        self.state.record.status == Status::Held
    }

    /// In place of a greeting, for a pane that has no keeper yet.
    pub async fn hold(&mut self) {
        let record = &mut self.state.record;
        if !std::mem::take(&mut self.state.announced) {
            self.state
                .unstored
                .push(Happening::Held { name: record.name.clone(), argv: record.argv.clone() });
        } else if !record.spawn.lacks.iter().any(|lack| lack == LOST_ENVIRONMENT) {
            record.spawn.lacks.push(LOST_ENVIRONMENT.to_owned());
            self.state.dirty = true;
        }
        let size = record.size;
        self.show(Screen::new(Head { size, ..Head::default() }, []));
        self.commit().await;
        self.panes.announce(self.id);
    }

    /// Starts a held pane, unless its parent is gone.
    pub async fn release(&mut self, is_wanted: bool) -> Result<(), PaneError> {
        if !is_wanted {
            self.cancel("It was cancelled, since its parent ended first".to_owned()).await;
        } else if self.is_held()
            && let Err(error) = self.resume().await
        {
            let why = format!("It could not be started: {error}");
            self.tell_parent(&why);
            self.cancel(why).await;
            return Err(error);
        }
        Ok(())
    }

    /// Does nothing to a pane that is not held.
    pub async fn cancel(&mut self, reason: String) {
        if self.is_held() {
            (self.state.record.status, self.state.record.spawn.fate) = (Status::Exited, Some(reason.clone()));
            self.state.unstored.push(Happening::Cancelled { reason });
            self.commit().await;
        }
    }

    pub fn time_is_up_at(&self) -> Option<Instant> {
        let (at, _) = self.deadline()?;
        Some(Instant::now() + Duration::from_millis(at.saturating_sub(clock::millis())))
    }

    /// The reason is stored first, so a server that dies here leaves the next one to finish.
    pub async fn end_if_time_is_up(&mut self) {
        self.take_all_hooks().await;
        self.look().await;
        let Some((_, reason)) = self.deadline().filter(|(at, _)| *at <= clock::millis()) else { return };
        if self.state.record.spawn.fate.replace(reason.clone()).is_none() {
            self.state.unstored.push(Happening::OutOfTime { reason: reason.clone() });
        }
        self.commit().await;
        self.tell_parent(&reason);
        self.tenure.ended = Some(self.state.record.spawn.began);
        self.send(&ToKeeper::Kill);
    }

    /// `None` also while the pane's state may be behind.
    fn deadline(&self) -> Option<(u64, String)> {
        let (spawn, post) = (&self.state.record.spawn, &self.state.record.post);
        let is_current = self.is_running() && self.greeted && !self.lookout.catching_up;
        if spawn.limits == Limits::default() || !is_current || self.tenure.ended == Some(spawn.began) {
            return None;
        }
        let sight = self.sight();
        let has_work = !self.courier.errands.is_empty() || post.next().is_some();
        let idle = sight.agent().and_then(idle_since).filter(|_| !has_work);
        spawn.deadline(idle.map(|since| since.max(sight.keyed)))
    }

    /// It goes through the parent's queue. The parent's log has it if that refuses.
    fn tell_parent(&self, news: &str) {
        let record = &self.state.record;
        let Some(parent) = record.parent.and_then(|parent| self.panes.get(parent)) else { return };
        let text = format!(
            "[From overpane, about {:?} in pane {}, which you spawned.] {news}.",
            record.name, self.id
        );
        let request_id = Some(format!("fate-{}-{}", self.id, record.spawn.began));
        let prompt = Prompt { request_id, text, queue: true, ..Prompt::default() };
        tokio::spawn(async move { parent.prompt(prompt, SENDER.to_owned()).await });
    }
}
