//! Fetches the diffs of the files in view, and keeps what their rows are made from.

use std::rc::Rc;

use futures_util::future::join_all;
use overpane_shared::review::{Change, Comment, Scope, Staged};
use yew::prelude::*;

use super::scroll::Goal;
use super::sheets::Sheet;
use super::{ChangesView, Msg};
use crate::model::review::reading::{DRAFT, Key, Loaded, Reading};
use crate::model::review::{Subject, tree};

/// They arrive together, so that rows do not jump about under a finger.
const AT_ONCE: usize = 4;

impl ChangesView {
    pub(super) fn change_reading(&mut self, change: impl FnOnce(&mut Reading)) {
        change(Rc::make_mut(&mut self.reading));
    }

    /// After any message.
    pub(super) fn keep_reading(&mut self, context: &Context<Self>) {
        // In the past, a sent comment's lines would seem to have changed.
        let sent = self.sent.iter().filter(|_| self.scope.is_live() || self.scope == Scope::SinceLook);
        let draft =
            self.draft_in_place().map(|draft| Comment { id: DRAFT, text: String::new(), ..draft.clone() });
        let edited = draft.as_ref().map(|_| self.drafts.comment.id);
        let comments =
            sent.chain(&self.comments).filter(|it| Some(it.id) != edited).cloned().chain(draft).collect();
        let (changes, find) =
            (self.changes.clone().unwrap_or_default(), self.finding.query.clone().unwrap_or_default());
        let mut reading = Reading { changes, comments, find, ..(*self.reading).clone() };
        if self.changes.is_some() {
            reading.tidy(&self.in_view);
        }
        if reading != *self.reading {
            self.reading = Rc::new(reading);
        }
        self.fetch_diffs(context);
    }

    /// The comment that is being written, if its file is in the list. Otherwise its box is below.
    pub(super) fn draft_in_place(&self) -> Option<&Comment> {
        let (draft, files) = (&self.drafts.comment, &self.changes.as_ref()?.files);
        let is_listed = files.iter().any(|file| file.path == draft.path)
            && tree::passes(&draft.path, &self.reading.filter);
        (self.sheet == Some(Sheet::Comment) && is_listed && self.resolving.is_none()).then_some(draft)
    }

    /// Scrolls to a row.
    pub(super) fn go_to(&mut self, key: Key) {
        self.goal = Some(Goal { key, count: self.goal.map_or(0, |goal| goal.count + 1) });
    }

    pub(super) fn choose(&mut self, path: String) {
        self.go_to(Key::of_file(&path));
        self.chosen = Some(path);
    }

    fn fetch_diffs(&mut self, context: &Context<Self>) {
        let (reading, revision) = (&self.reading, context.props().task.revision);
        let subject = |change: &Change| Subject {
            revision: if change.staged == Some(Staged::Partly) { revision } else { 0 },
            hides_space: self.hides_space,
            ..Subject::of(self.scope, &reading.changes, change)
        };
        let is_needed =
            |subject: &Subject| reading.loaded.get(&subject.path).is_none_or(|it| it.subject != *subject);
        let mut wanted: Vec<Subject> = reading.wanted(&self.in_view).map(subject).filter(is_needed).collect();
        if self.is_fetching || wanted.is_empty() {
            return;
        }
        // Files that an agent keeps writing must not hold back those that have never shown.
        wanted.sort_by_key(|subject| reading.loaded.contains_key(&subject.path));
        wanted.truncate(AT_ONCE);
        self.is_fetching = true;
        let api = self.api.clone();
        context.link().send_future(async move {
            let load = async |subject: Subject| {
                let diff = api.diff(&subject).await.map(Rc::new).map_err(|error| error.message);
                Loaded { subject, diff }
            };
            Msg::Diffed(join_all(wanted.into_iter().map(load)).await)
        });
    }

    pub(super) fn diffed(&mut self, all: Vec<Loaded>) {
        let scope = self.scope;
        let all =
            all.into_iter().filter(|it| it.subject.scope == scope).map(|it| (it.subject.path.clone(), it));
        self.change_reading(|reading| Rc::make_mut(&mut reading.loaded).extend(all));
        self.is_fetching = false;
    }

    /// It costs a reading of all the task's files, so it waits until the first diffs are on screen.
    pub(super) fn look_once(&mut self, context: &Context<Self>) {
        let is_shown = self
            .changes
            .as_ref()
            .is_some_and(|it| it.files.iter().all(|file| file.viewed) || !self.reading.loaded.is_empty());
        if is_shown && !std::mem::replace(&mut self.has_looked, true) {
            let api = self.api.clone();
            context
                .link()
                .send_future(async move { Msg::Looked(api.look(false).await.map(|it| it.since).ok()) });
        }
    }
}
