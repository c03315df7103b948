//! The way between a pane's keeper and its viewers. Keys and frames pass here at once, whatever its rules wait for.

use std::collections::BTreeMap;
use std::future::pending;
use std::path::PathBuf;
use std::sync::Arc;

use overpane_agents::machine::has_key;
use overpane_base::Error;
use overpane_base::home::Home;
use overpane_keeper::archive::Archive;
use overpane_keeper::lines::Lines;
use overpane_keeper::protocol::{Answer, FromKeeper, Greeting, LOCATES_SINCE, Query, Recorded, ToKeeper};
use overpane_keeper::shelf;
use overpane_pane::{Input, Purpose, RecordingState, Reply};
use overpane_shared::api::Look;
use overpane_shared::geometry::Size;
use overpane_shared::pane::{PaneId, RecordingFile};
use overpane_shared::screen::Screen;
use overpane_shared::search::Located;
use overpane_shared::socket::{Fit, Notice};

use super::link::{Link, not_answering};
use super::viewers::{Viewer, Viewers};

/// Who waits for the answer to a query.
pub enum Asker {
    Caller(Reply<Answer>),
    /// A viewer's first screen is the one that the answer confirms.
    Viewer(Arc<Viewer>),
    Rules(Purpose),
    Nobody,
}

/// The link to the keeper has ended, or can no longer be trusted.
pub struct Broken;

pub struct Terminal {
    id: PaneId,
    rows: PathBuf,
    recordings: PathBuf,
    link: Option<Link>,
    /// Of the keeper's protocol, once it has greeted on this link.
    version: Option<u32>,
    screen: Option<Arc<Screen>>,
    viewers: Viewers,
    /// The fit and the time between frames that the keeper was last given.
    fit: Option<Fit>,
    pace: Option<u16>,
    asked: BTreeMap<u64, (Query, Asker)>,
    last_query: u64,
    last_typist: Option<Arc<Viewer>>,
    /// What the pane's rules have yet to be told.
    inputs: Vec<Input>,
}

impl Terminal {
    pub fn new(home: &Home, id: PaneId, link: Option<Link>) -> Self {
        Self {
            id,
            rows: home.rows(id),
            recordings: home.recordings(id),
            link,
            version: None,
            screen: None,
            viewers: Viewers::new(id),
            fit: None,
            pace: None,
            asked: BTreeMap::new(),
            last_query: 0,
            last_typist: None,
            inputs: Vec::new(),
        }
    }

    pub fn take_inputs(&mut self) -> Vec<Input> {
        std::mem::take(&mut self.inputs)
    }

    pub fn has_link(&self) -> bool {
        self.link.is_some()
    }

    /// Says whether the keeper had greeted on the link that this replaces.
    pub fn set_link(&mut self, link: Option<Link>) -> bool {
        self.link = link;
        self.version.take().is_some()
    }

    /// A link starts with no frames.
    pub fn greeted(&mut self, greeting: Greeting, is_adopted: bool) {
        (self.version, self.pace) = (Some(greeting.version), None);
        self.inputs.push(Input::Greeted { greeting, is_adopted });
    }

    pub fn screen(&self) -> Option<Arc<Screen>> {
        self.screen.clone()
    }

    pub fn is_looked_at(&self, by: Option<&str>) -> bool {
        self.viewers.is_looked_at(by)
    }

    pub fn driver_size(&self) -> Option<Size> {
        self.viewers.driver().map(|(_, fit)| fit.size)
    }

    /// With no link it never returns.
    pub async fn receive(&mut self) -> Result<FromKeeper, Broken> {
        match &mut self.link {
            Some(link) => link.receive().await.ok_or(Broken),
            None => pending().await,
        }
    }

    pub fn hear(&mut self, message: FromKeeper) -> Result<(), Broken> {
        match message {
            FromKeeper::Hello(greeting) => self.greeted(greeting, true),
            FromKeeper::Output(bytes) => self.inputs.push(Input::Output(bytes)),
            FromKeeper::Signals { first, signals } => self.inputs.push(Input::Signals { first, signals }),
            FromKeeper::Recorded(recorded) => self.inputs.push(Input::Recording(match recorded {
                Recorded::On { id, keys, evidence } => {
                    let path = shelf::path(&self.recordings, id).to_string_lossy().into_owned();
                    RecordingState::On(RecordingFile { path, on: true, keys, evidence })
                }
                Recorded::Off => RecordingState::Off,
                Recorded::Failed(why) => RecordingState::Failed(why),
            })),
            FromKeeper::Failed(reason) => tracing::warn!("{}: {reason}", self.id),
            FromKeeper::Frame(frame) => {
                // A new link starts with a whole frame.
                let screen = Screen::after(self.screen.as_deref(), frame);
                self.show(
                    screen.inspect_err(|error| tracing::warn!("{}: {error}", self.id)).map_err(|_| Broken)?,
                );
            }
            FromKeeper::Answer { id, answer } => {
                if let Some((_, asker)) = self.asked.remove(&id) {
                    self.answer(asker, Ok(answer));
                }
            }
            FromKeeper::InputRefused(reason) => {
                self.last_typist
                    .iter()
                    .for_each(|typist| typist.refuse(Some(self.id), format!("Not sent: {reason}.")));
            }
        }
        Ok(())
    }

    pub fn show(&mut self, screen: Screen) {
        let screen = self.screen.insert(Arc::new(screen));
        self.viewers.show(screen);
        self.inputs.push(Input::Screen(screen.clone()));
    }

    pub fn send(&self, message: &ToKeeper) -> bool {
        self.link.as_ref().is_some_and(|link| link.send(message))
    }

    pub fn type_in(&mut self, viewer: Arc<Viewer>, bytes: Vec<u8>, is_running: bool) {
        if !is_running {
            viewer.refuse(Some(self.id), "Not sent: the program is not running.");
        } else if let Some(driver) = self.viewers.held_against(&viewer) {
            // Nobody misses a report of the focus or the pointer.
            if has_key(&bytes) {
                viewer.refuse(Some(self.id), format!("Not sent: {driver} drives this pane."));
            }
        } else if self.send(&ToKeeper::Input(bytes.clone())) {
            self.inputs.push(Input::Typed { bytes, by: Some(viewer.person.name.clone()) });
            self.last_typist = Some(viewer);
        } else {
            viewer.refuse(Some(self.id), not_answering(self.id));
        }
    }

    pub fn watch(&mut self, viewer: Arc<Viewer>, interval_ms: u16) {
        self.viewers.watch(viewer.clone(), interval_ms);
        self.ask(Query::Sync, Asker::Viewer(viewer));
    }

    pub fn unwatch(&mut self, viewer: &Arc<Viewer>) {
        self.viewers.unwatch(viewer);
        self.last_typist.take_if(|typist| Arc::ptr_eq(typist, viewer));
    }

    /// Says whether the viewer drives now.
    pub fn drive(&mut self, viewer: &Arc<Viewer>, fit: Fit, is_deliberate: bool) -> bool {
        let size = self.screen.as_ref().map(|screen| screen.head().size).unwrap_or_default();
        self.viewers.drive(viewer, fit, is_deliberate.then_some(size))
    }

    /// Whoever drove the pane stops.
    pub fn resize(&mut self, size: Size) {
        self.viewers.dismiss_drivers();
        self.fit = None;
        self.send(&ToKeeper::Resize(size));
    }

    pub fn forget_fit(&mut self) {
        self.fit = None;
    }

    /// With no driver the pane stays as the last one left it, unless that one had only borrowed it.
    pub fn follow_driver(&mut self, is_running: bool) {
        if let Some(size) = self.viewers.take_size_to_return() {
            self.fit = None;
            self.send(&ToKeeper::Resize(size));
        }
        let Some((_, fit)) = self.viewers.driver().filter(|(_, fit)| is_running && self.fit != Some(*fit))
        else {
            return;
        };
        self.fit = Some(fit);
        self.inputs.push(Input::Look(Look { cell: fit.cell, is_dark: fit.palette.background.is_dark() }));
        self.send(&ToKeeper::Look { cell: fit.cell, palette: fit.palette });
        self.send(&ToKeeper::Resize(fit.size));
        self.ask(Query::Sync, Asker::Nobody);
    }

    pub fn copy_to_driver(&self, text: String) {
        if let Some((driver, _)) = self.viewers.driver() {
            driver.tell(Notice::Clipboard { pane: self.id, text });
        }
    }

    /// Asks for as many frames as the viewers need, and for one in this many milliseconds at least.
    pub fn keep_pace(&mut self, longest_ms: u16) {
        let pace = Some(self.viewers.interval_ms().map_or(longest_ms, |watched| watched.min(longest_ms)));
        if std::mem::replace(&mut self.pace, pace) != pace {
            self.send(&ToKeeper::Pace { interval_ms: pace });
        }
    }

    pub fn ask(&mut self, query: Query, asker: Asker) {
        let is_unknown = matches!(query, Query::Locate(_)) && self.version < Some(LOCATES_SINCE);
        if self.link.is_none() || is_unknown {
            return self.answer_without_keeper(query, asker);
        }
        self.last_query += 1;
        if self.send(&ToKeeper::Ask { id: self.last_query, query: query.clone() }) {
            self.asked.insert(self.last_query, (query, asker));
        } else {
            self.answer(asker, Err(not_answering(self.id)));
        }
    }

    /// For the queries that a broken link has left open.
    pub fn ask_again(&mut self) {
        for (query, asker) in std::mem::take(&mut self.asked).into_values() {
            match query {
                // It may have arrived, and must not be typed twice.
                Query::Input(_) => self.answer(asker, Ok(Answer::Refused("its keeper went away".to_owned()))),
                _ => self.ask(query, asker),
            }
        }
    }

    fn answer(&mut self, asker: Asker, answer: Result<Answer, Error>) {
        match (asker, answer) {
            (Asker::Caller(reply), answer) => reply.send(answer),
            (Asker::Viewer(viewer), Ok(_)) => {
                self.viewers.begin(&viewer, &self.screen.clone().unwrap_or_default())
            }
            (Asker::Viewer(viewer), Err(error)) => viewer.refuse(Some(self.id), error),
            (Asker::Rules(purpose), answer) => self.inputs.push(Input::Answered(purpose, answer)),
            (Asker::Nobody, _) => {}
        }
    }

    fn answer_without_keeper(&mut self, query: Query, asker: Asker) {
        let answer = match query {
            Query::Sync | Query::Tap(_) => Answer::Done,
            Query::Record(_) => return self.answer(asker, Err(not_answering(self.id))),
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
        let path = self.rows.clone();
        tokio::task::spawn_blocking(move || {
            let unreadable = |error| Error::Failed(format!("cannot read {}: {error}", path.display()));
            reply
                .send(Archive::load(&path).map(|saved| read(&saved.unwrap_or_default())).map_err(unreadable));
        });
    }
}
