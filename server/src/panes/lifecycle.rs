//! A pane's task through starts, exits, lost keepers and removal.

use std::path::Path;
use std::time::Duration;

use overpane_shared::pane::{Happening, Status};
use overpane_shared::screen::{Head, Screen};
use overpane_shared::search::Located;
use tokio::task::spawn_blocking;
use tokio::time::Instant;

use super::PaneError;
use super::launch::new_token;
use super::link::Link;
use super::task::{Asker, Task};
use crate::files;
use crate::keeper::archive::Archive;
use crate::keeper::lines::Lines;
use crate::keeper::protocol::{Answer, Greeting, Query, Signal, ToKeeper};
use crate::store::{Record, StoreError};

const RETRY_DELAY: Duration = Duration::from_secs(1);

impl Task {
    pub async fn greet(&mut self, greeting: Greeting) {
        self.greeted = true;
        self.taping.keeper_version = greeting.version;
        if self.state.greeted(greeting) {
            self.find_sandboxed_program().await;
            self.agents_launched();
            self.panes.announce(self.id);
        }
        (self.fit, self.acknowledged) = (None, 0);
        self.send(&self.panes.agents_for(&self.state.record));
        self.reset_feed();
        self.follow_driver();
        self.take_all_hooks().await;
    }

    /// Stores what has happened, and only then lets the keeper forget it. If the database fails, the pane
    /// goes on and this is tried again.
    pub async fn commit(&mut self) {
        (self.retry_at, self.is_behind) = (None, false);
        self.steer();
        if self.state.has_unstored() && self.store(self.state.record.clone(), None).await.is_err() {
            self.retry_at = Some(Instant::now() + RETRY_DELAY);
        } else {
            if std::mem::replace(&mut self.acknowledged, self.state.record.last_signal) != self.acknowledged {
                self.send(&ToKeeper::Acknowledge(self.acknowledged));
            }
            self.lookout.delivered.retain(|path| files::remove(path).is_err());
        }
        self.adjust_feed();
        self.publish();
        self.wind_up();
    }

    /// The record becomes the pane's only if it is stored, along with all that was waiting and one more event.
    async fn store(&mut self, record: Record, event: Option<Happening>) -> Result<(), StoreError> {
        self.mark_recording();
        let state = &mut self.state;
        let events = state.unstored.iter().cloned().chain(event).collect();
        self.panes.store.save_pane(record.clone(), events, state.unstored_turns.clone()).await?;
        (state.unstored, state.unstored_turns, state.dirty, self.taping.marked) = Default::default();
        state.record = record;
        Ok(())
    }

    /// After the exit the keeper goes, unless it holds the only copy of something.
    pub fn wind_up(&mut self) {
        if self.state.record.status == Status::Running {
            return;
        }
        let all_saved = !self.state.has_unstored() && self.state.unsaved.is_none();
        if self.link.is_some() && (all_saved || self.must_release) {
            // Those who wait are answered when its socket closes.
            self.send(&ToKeeper::Release);
        } else {
            self.must_release = false;
            self.killers.drain(..).for_each(|killer| drop(killer.send(Ok(()))));
        }
    }

    pub async fn link_lost(&mut self) {
        self.link = None;
        if std::mem::take(&mut self.greeted) && self.state.record.status == Status::Running {
            self.link = Link::connect(&self.panes.home, self.id).await.ok();
        }
        if self.link.is_none() {
            self.go_on_without_keeper("Its keeper process was killed or crashed, which ended the program")
                .await;
        } else if !self.killers.is_empty() {
            self.send(&ToKeeper::Kill);
        }
        for (query, asker) in std::mem::take(&mut self.asked).into_values() {
            match query {
                // It may have arrived, and must not be typed twice.
                Query::Input(_) => self.answer(asker, Ok(Answer::Refused("its keeper went away".to_owned()))),
                _ => self.ask(query, asker),
            }
        }
    }

    /// Shows the saved rows from now on. `why` explains a program that was running and left no exit.
    pub async fn go_on_without_keeper(&mut self, why: &str) {
        // The replica is at most half a second old, and so newer than the last save.
        let replica = self.screen.clone().filter(|_| self.is_running());
        let path = self.panes.home.rows(self.id);
        if !self.state.announced && !path.exists() {
            // Its server died in mid-launch, before the keeper was told what to run.
            let _ = self.panes.remove_files(self.id);
            return self.forget();
        }
        let loaded = spawn_blocking(move || match (Archive::load(&path)?, replica) {
            (saved, Some(replica)) => {
                let archive = saved.unwrap_or_default().with_screen(&replica);
                let _ = archive.save(&path);
                Ok(Some(archive))
            }
            (saved, _) => std::io::Result::Ok(saved),
        });
        let archive = loaded.await.map_err(std::io::Error::other).flatten();
        self.state.unreadable = archive.as_ref().err().map(ToString::to_string);
        let archive = archive.ok().flatten();
        let blank = || Screen::new(Head { size: self.state.record.size, ..Head::default() }, []);
        self.show(archive.as_ref().map_or_else(blank, Archive::screen));
        if self.is_running() {
            let code = |signal: &Signal| if let Signal::Exit(code) = signal { Some(*code) } else { None };
            self.agents_lost_their_pane(archive.iter().flat_map(|saved| &saved.latest).find_map(code));
        }
        self.find_recording();
        self.state.keeper_gone(archive.map(|archive| archive.latest).unwrap_or_default(), why);
        self.hear_supervisor();
        self.commit().await;
    }

    pub fn answer_from_archive(&mut self, query: Query, asker: Asker) {
        let answer = match query {
            Query::Sync | Query::Tap(_) | Query::Record(_) => Answer::Done,
            Query::Foreground => Answer::Foreground(None),
            Query::Locate(_) => {
                let epoch = self.screen.as_ref().map(|screen| screen.head().epoch);
                Answer::Located(Located::nowhere(epoch.unwrap_or_default()))
            }
            Query::Input(_) => {
                Answer::Refused("it is not running. `overpane resume` starts it again".to_owned())
            }
            Query::History(range) => return self.read_archive(asker, move |archive| archive.history(range)),
            Query::Search(search) => return self.read_archive(asker, move |archive| archive.search(&search)),
            Query::Transcript => {
                return self.read_archive(asker, |archive| Answer::Text(archive.transcript()));
            }
        };
        self.answer(asker, Ok(answer));
    }

    fn read_archive(&self, asker: Asker, read: impl FnOnce(&Archive) -> Answer + Send + 'static) {
        let Asker::Caller(reply) = asker else { return };
        let path = self.panes.home.rows(self.id);
        spawn_blocking(move || {
            let unreadable = |error| PaneError::Failed(format!("cannot read {}: {error}", path.display()));
            let _ = reply
                .send(Archive::load(&path).map(|saved| read(&saved.unwrap_or_default())).map_err(unreadable));
        });
    }

    pub async fn rename(&mut self, name: String) -> Result<(), PaneError> {
        let mut record = self.state.record.clone();
        record.name.clone_from(&name);
        self.store(record, Some(Happening::Renamed { name })).await?;
        // The copy only serves a recovery, in which an old name does little harm.
        let _ = self.panes.save_copy(&self.state.record);
        self.commit().await;
        Ok(())
    }

    pub async fn resume(&mut self) -> Result<(), PaneError> {
        self.require_no_keeper()?;
        let rows = self.panes.home.rows(self.id);
        if self.state.unreadable.is_some() {
            // The new keeper would save over it.
            let aside = std::fs::rename(&rows, rows.with_added_extension("unreadable"));
            aside.map_err(|error| {
                PaneError::Failed(format!("cannot set {} aside: {error}", rows.display()))
            })?;
            self.state.unreadable = None;
        }
        if let Some((_, fit)) = self.viewers.driver() {
            self.state.record.size = fit.size;
        }
        // Stored first, so that the new run's hooks count even if this server dies before it hears of the start.
        let token = new_token(&mut self.state.record);
        self.state.dirty = true;
        self.commit().await;
        let record = &self.state.record;
        // A bare shell goes on where its person was. Anything with a path among its words needs its first folder.
        let is_bare = |(at, word): (usize, &String)| {
            if at == 0 { !word.contains('/') || word.starts_with('/') } else { word.starts_with('-') }
        };
        let moves =
            record.agent.is_none() && record.sandbox.is_none() && record.argv.iter().enumerate().all(is_bare);
        let cwd = self
            .state
            .cwd
            .as_ref()
            .filter(|cwd| moves && Path::new(cwd).is_dir())
            .unwrap_or(&record.cwd)
            .clone();
        let base = match self.tenure.environment.take() {
            Some(held) => held,
            None => self.panes.login.get().await.clone(),
        };
        let (link, greeting) = self.panes.start_keeper(&mut self.state.record, &cwd, base, token).await?;
        self.link = Some(link);
        (self.state.record.cwd, self.state.record.pid) = (cwd, None);
        self.greet(greeting).await;
        let _ = self.panes.save_copy(&self.state.record);
        Ok(())
    }

    pub async fn remove(&mut self) -> Result<(), PaneError> {
        self.require_no_keeper()?;
        let failed = |error| PaneError::Failed(format!("cannot remove the files of {}: {error}", self.id));
        self.panes.remove_files(self.id).map_err(failed)?;
        self.commit().await;
        self.panes.store.remove_pane(self.id).await?;
        self.forget();
        Ok(())
    }

    fn forget(&mut self) {
        self.panes.handles().remove(&self.id);
        self.panes.announce(self.id);
        self.removed = true;
    }

    fn require_no_keeper(&self) -> Result<(), PaneError> {
        match self.link {
            Some(_) => Err(PaneError::Conflict(format!("{} has just been started again", self.id))),
            None => Ok(()),
        }
    }
}
