//! Keeps a task's Files in step with the server. A job never runs twice at once, so no answer overtakes another.

use std::rc::Rc;

use gloo_timers::future::TimeoutFuture;
use overpane_shared::files::Unsaved;

use super::store::{FileSearch, Files, State};
use crate::connection::api::Error;
use crate::connection::files as api;
use crate::model::files::notes::NoteRequest;
use crate::model::files::tabs::{Draft, Subject, Tab};

/// How long typing is gathered before it is searched for or saved.
const GATHER_MS: u32 = 250;
const RETRY_MS: u32 = 3000;

/// A longer text is not sent after each pause in the typing. Its new lines get their colours once it is saved.
const MOST_COLOURED: usize = 256 << 10;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Job {
    Tree,
    Document,
    Colours,
    DraftColours,
    Blame,
    Names,
    Search,
    Notes,
}

impl Files {
    /// Now, or once more after the run that is under way.
    pub fn run(&self, job: Job) {
        let is_running = self.jobs.borrow().contains_key(&job);
        self.jobs.borrow_mut().insert(job, true);
        if !is_running {
            self.spawn(async move |files| {
                while files.jobs.borrow_mut().insert(job, false) == Some(true) {
                    files.once(job).await;
                }
                files.jobs.borrow_mut().remove(&job);
            });
        }
    }

    pub fn refresh(&self) {
        [Job::Tree, Job::Document].into_iter().for_each(|job| self.run(job));
    }

    pub fn read_again(&self) {
        self.refresh();
        self.run(Job::Notes);
    }

    async fn once(&self, job: Job) {
        match job {
            Job::Tree => {
                let wanted = self.state().tree.wanted();
                match api::tree(self.task_id, wanted).await {
                    Ok(listings) => self.change(|state| state.tree.take(listings)),
                    Err(error) => self.change(|state| state.tree.fail(&error.message)),
                }
            }
            Job::Document => _ = self.read().await,
            Job::Colours => _ = self.colour().await,
            Job::DraftColours => _ = self.colour_draft().await,
            Job::Blame => _ = self.blame().await,
            Job::Names => {
                self.seek(job, |state| &mut state.names).await;
                if self.change(|state| !state.names.waiting && std::mem::take(&mut state.names.entered)) {
                    self.open_name();
                }
            }
            Job::Search => {
                TimeoutFuture::new(GATHER_MS).await;
                self.seek(job, |state| &mut state.search).await;
            }
            Job::Notes => {
                let problem = self.sync_notes().await.err();
                self.change(|state| {
                    state.notes.problem = problem.as_ref().map(|error| error.message.clone())
                });
                let may_pass = problem.is_some_and(|error| error.status.is_none_or(|status| status >= 500));
                if may_pass && self.state().notes.request().is_some() {
                    TimeoutFuture::new(RETRY_MS).await;
                    self.run(job);
                }
            }
        }
    }

    fn shown_file(&self) -> Option<(Tab, String)> {
        let tab = self.state().tabs.shown()?.clone();
        let path = tab.path()?.to_owned();
        Some((tab, path))
    }

    async fn read(&self) -> Option<()> {
        let (asked, path) = self.shown_file()?;
        let answer = api::read(self.task_id, &path, asked.version()).await;
        self.change_tab(asked.id, |tab| {
            // A save or a new name has come in between, and is followed by another look.
            let is_saving = tab.draft.as_ref().is_some_and(|draft| draft.saving);
            if !is_saving && tab.version() == asked.version() && tab.subject == asked.subject {
                tab.problem = answer.as_ref().err().map(|error| error.message.clone());
                answer.into_iter().flatten().for_each(|document| tab.take(document));
            }
        });
        [Job::Colours, Job::DraftColours, Job::Blame].into_iter().for_each(|job| self.run(job));
        Some(())
    }

    /// The text shows without them meanwhile, and if they do not come.
    async fn colour(&self) -> Option<()> {
        let (tab, path) = self.shown_file()?;
        let document = tab.document.filter(|document| document.text.is_some() && tab.problem.is_none())?;
        if tab.colours.is_none_or(|colours| colours.version != document.version) {
            let colours = api::colours(self.task_id, &path).await.ok()?;
            self.change_tab(tab.id, |tab| tab.colours = Some(Rc::new(colours)));
        }
        Some(())
    }

    async fn colour_draft(&self) -> Option<()> {
        TimeoutFuture::new(GATHER_MS).await;
        self.jobs.borrow_mut().insert(Job::DraftColours, false);
        let (tab, path) = self.shown_file()?;
        let is_new = |draft: &Draft| draft.colours.as_ref().is_none_or(|(text, _)| *text != draft.text);
        let text = tab.draft.filter(|draft| is_new(draft) && draft.text.len() <= MOST_COLOURED)?.text;
        let colours =
            api::colours_of_text(self.task_id, &Unsaved { path, text: text.to_string() }).await.ok()?;
        self.change_tab(tab.id, |tab| {
            _ = tab.draft.as_mut().map(|draft| draft.colours = Some((text, Rc::new(colours))))
        });
        Some(())
    }

    /// Also for a file that is unchanged, since it may have been committed.
    async fn blame(&self) -> Option<()> {
        let (tab, path) = self.shown_file().filter(|(tab, _)| tab.blaming && tab.problem.is_none())?;
        match api::blame(self.task_id, &path).await {
            Ok(blame) => self.change_tab(tab.id, |tab| tab.blame = Some(Rc::new(blame))),
            Err(error) => {
                self.change_tab(tab.id, |tab| tab.blaming = false);
                self.fail(error);
            }
        }
        Some(())
    }

    async fn seek(&self, job: Job, which: fn(&mut State) -> &mut FileSearch) {
        let question = |state: &mut State| (which(state).query.clone(), state.regex, state.case);
        self.jobs.borrow_mut().insert(job, false);
        let asked = self.change(question);
        let answer = match &asked {
            (query, ..) if query.is_empty() => Ok(Default::default()),
            (query, ..) if job == Job::Names => api::names(self.task_id, query).await,
            (query, regex, case) => api::search(self.task_id, query, *regex, *case).await,
        };
        self.change(|state| {
            let waiting = question(state) != asked;
            let search = which(state);
            search.problem = answer.as_ref().err().map(|error| error.message.clone());
            (search.found, search.waiting, search.at) = (Rc::new(answer.unwrap_or_default()), waiting, 0);
        });
    }

    /// With nothing to tell the server, or after a refusal, it asks what others have done.
    async fn sync_notes(&self) -> Result<(), Error> {
        if matches!(self.state().notes.request(), Some(NoteRequest::Save(_))) {
            TimeoutFuture::new(GATHER_MS).await;
        }
        self.jobs.borrow_mut().insert(Job::Notes, false);
        let request = self.state().notes.request();
        match request {
            None => self.list_notes().await?,
            Some(NoteRequest::Discard(id)) => {
                let kept = api::discard_note(self.task_id, id).await?;
                self.change(|state| state.notes.discarded(id));
                kept.checkpoint.inspect(|kept| self.offer_undo("Discarded the note.".to_owned(), [*kept]));
            }
            Some(NoteRequest::Save(note)) => match api::save_note(self.task_id, &note).await {
                Ok(note) => self.change(|state| state.notes.saved(note)),
                Err(Error { status: Some(404 | 409), .. }) => self.list_notes().await?,
                Err(error) => return Err(error),
            },
        }
        if self.state().notes.request().is_some() {
            self.run(Job::Notes);
        }
        Ok(())
    }

    async fn list_notes(&self) -> Result<(), Error> {
        let known: Vec<u32> = self.state().notes.all.iter().map(|sheet| sheet.note.id).collect();
        let listed = api::notes(self.task_id).await?;
        self.change(|State { notes, tabs, .. }| {
            notes.take(listed, &known);
            tabs.close(|tab| matches!(tab.subject, Subject::Note(id) if notes.find(id).is_none()));
        });
        Ok(())
    }
}
