//! A task's changes, and the way from them to a merge. This holds the state, and keeps it current.

mod actions;
mod condition;
mod diff;
mod file;
mod list;
mod loading;
mod palette;
mod resolving;
mod scopes;
mod scroll;
mod sheets;
mod view;
mod writing;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use futures_util::future::join;
use gloo_events::EventListener;
use overpane_shared::checkpoints::Turns;
use overpane_shared::review::{Branch, Changes, Comment, Kind, Scope};
use overpane_shared::workspace::Task;
use wasm_bindgen::JsCast;
use web_sys::HtmlElement;
use yew::prelude::*;

use self::actions::{Action, FollowUp, Outcome};
use self::scroll::Goal;
use self::sheets::{Drafts, Sheet};
use super::app;
use super::unsaved::{self, Source, Unsaved};
use crate::connection::api::Error;
use crate::connection::checkpoints;
use crate::connection::review::Api;
use crate::dom::{self, Stored};
use crate::model::desk::Desk;
use crate::model::desk::task_commands::GitCommand;
use crate::model::desk::toasts::is_about_an_outage;
use crate::model::review::layout::Unfolded;
use crate::model::review::reading::{self, Key, Loaded, Reading};
use crate::model::review::{kept, layout};
use crate::views::context::sender;
use crate::views::finding::{Find, Finding};

const SPLIT: Stored = Stored::Lasting("overpane.split-diff");

/// Where a person was in a task's changes, and what they had typed, when they looked elsewhere.
struct SavedState {
    scope: Scope,
    chosen: Option<String>,
    sheet: Option<Sheet>,
    drafts: Drafts,
}

const UNSAVED: &str = "Save or cancel your comment first.";

thread_local!(static SAVED_STATES: RefCell<BTreeMap<String, SavedState>> = RefCell::default());

#[derive(Properties, PartialEq)]
pub struct Props {
    pub task: Task,
    pub desk: Rc<Desk>,
}

pub enum Msg {
    Refresh,
    /// The server or a host is back.
    Returned,
    Listed(Scope, Result<Changes, Error>, Option<Turns>),
    Diffed(Vec<Loaded>),
    /// With the time from which what is unseen is counted.
    Looked(Option<String>),
    Branched(Result<Branch, Error>),
    /// Those that wait, and those that were sent.
    Commented(Result<Vec<Comment>, Error>, Result<Vec<Comment>, Error>),
    Scope(Scope),
    Split(bool),
    Choose(String),
    HideSpace(bool),
    Filter(String),
    Find(Find),
    /// The files in view, and the one that the person has scrolled to.
    Sighted(Vec<String>, Option<String>),
    /// Hides or shows a file's lines.
    Close(String, bool),
    Unfold(String, Unfolded),
    /// Opens a file's conflicts, or closes them.
    Resolve(Option<String>),
    /// A line's file and its place in the diff, and whether it extends the comment that is being written.
    Pick(String, usize, bool),
    Edit(Comment),
    Show(Option<Sheet>),
    /// Closes the sheet, and keeps what is written in it.
    PutAside,
    Draft(Box<dyn FnOnce(&mut Drafts)>),
    Act(Action),
    Acted(Result<Outcome, String>),
    Dismiss,
}

#[derive(Clone, Copy, PartialEq)]
enum Listing {
    Idle,
    Asked,
    /// The answer on its way is out of date already.
    Overtaken,
}

pub struct ChangesView {
    api: Api,
    app: Callback<app::Msg>,
    /// One callback, so that the parts' props compare equal.
    send: Callback<Msg>,
    scope: Scope,
    hides_space: bool,
    listing: Listing,
    changes: Option<Rc<Changes>>,
    /// Why the list is old, or missing.
    stale: Option<String>,
    chosen: Option<String>,
    reading: Rc<Reading>,
    in_view: Vec<String>,
    is_fetching: bool,
    goal: Option<Goal>,
    finding: Rc<Finding>,
    /// The file whose conflicts take the place of the diffs.
    resolving: Option<String>,
    has_looked: bool,
    looked_at: Option<String>,
    branch: Branch,
    /// False while `branch` is being read again.
    knows_branch: bool,
    turns: Turns,
    /// It asks an agent to resolve what an update or a continuation stopped at.
    conflict_prompt: Option<String>,
    /// A command from the palette waits here until it can be carried out.
    command: Option<GitCommand>,
    comments: Vec<Comment>,
    sent: Vec<Comment>,
    sheet: Option<Sheet>,
    drafts: Drafts,
    /// Whose drafts they are, and of which task.
    owner: String,
    unsaved: Rc<Unsaved>,
    /// What is under way.
    busy: Option<&'static str>,
    /// How the last action went.
    notice: Option<Result<(String, Option<FollowUp>), String>>,
    root: NodeRef,
    /// The keyboard goes to the sheet after the next render.
    focuses_sheet: bool,
    had_sheet: bool,
    /// The number of the line that is being commented on, which gets the keyboard back.
    picked: Option<HtmlElement>,
    _on_return: EventListener,
}

impl ChangesView {
    /// One request at a time, however fast an agent writes.
    fn list(&mut self, context: &Context<Self>) {
        if self.listing != Listing::Idle {
            self.listing = Listing::Overtaken;
            return;
        }
        self.listing = Listing::Asked;
        let (api, scope) = (self.api.clone(), self.scope);
        context.link().send_future(async move {
            let (changes, turns) = join(api.changes(scope), checkpoints::turns(api.0)).await;
            Msg::Listed(scope, changes, turns.ok())
        });
    }

    fn set_scope(&mut self, context: &Context<Self>, scope: Scope) {
        (self.scope, self.changes, self.resolving) = (scope, None, None);
        self.change_reading(|reading| {
            (reading.loaded, reading.unfolded, reading.closed) = Default::default()
        });
        self.list(context);
    }

    fn fetch_branch(&mut self, context: &Context<Self>) {
        self.knows_branch = false;
        let api = self.api.clone();
        context.link().send_future(async move { Msg::Branched(api.branch().await) });
    }

    fn refresh(&mut self, context: &Context<Self>) {
        self.list(context);
        self.fetch_branch(context);
        let api = self.api.clone();
        context.link().send_future(async move {
            let (waiting, sent) = join(api.comments(), api.sent_comments()).await;
            Msg::Commented(waiting, sent)
        });
    }

    fn listed(&mut self, changes: Result<Changes, Error>) {
        self.stale = changes.as_ref().err().map(|error| error.message.clone());
        // Or it would run long after it was asked for.
        self.command.take_if(|_| changes.is_err());
        if let Ok(changes) = changes {
            self.chosen = kept(&changes.files, self.chosen.as_deref()).map(|file| file.path.clone());
            self.resolving.take_if(|path| {
                !changes.files.iter().any(|it| it.path == *path && it.kind == Kind::Conflicted)
            });
            if self.changes.replace(Rc::new(changes)).is_none() {
                let draft = self.draft_in_place().map(|draft| Key::of_draft(&draft.path));
                draft
                    .or(self.chosen.as_deref().map(Key::of_file))
                    .into_iter()
                    .for_each(|key| self.go_to(key));
            }
        }
    }

    fn pick(&mut self, path: &str, at: usize, extend: bool) -> Option<()> {
        let lines = reading::lines(self.reading.diff(path)?);
        let draft = &self.drafts.comment;
        let extended = (extend && self.sheet == Some(Sheet::Comment)).then_some(draft);
        let mut comment = layout::begin(path, lines, at, extended)?;
        if extended.is_none() {
            self.take_up_comment(0);
        }
        // Words that are not saved yet move with the choice of line.
        (comment.id, comment.text) = (self.drafts.comment.id, self.drafts.comment.text.clone());
        self.drafts.comment = comment;
        self.show(Some(Sheet::Comment));
        Some(())
    }

    fn has_unsaved_comment(&self) -> bool {
        self.sheet == Some(Sheet::Comment) && self.is_unsaved(&self.drafts.comment)
    }

    fn show(&mut self, sheet: Option<Sheet>) {
        (self.focuses_sheet, self.notice) = (sheet.is_some(), None);
        self.sheet = sheet;
        if let Some(key) = self.draft_in_place().map(|draft| Key::of_draft(&draft.path)) {
            self.focuses_sheet = false;
            self.go_to(key);
        }
    }
}

impl Component for ChangesView {
    type Message = Msg;
    type Properties = Props;

    fn create(context: &Context<Self>) -> Self {
        let (task, returned) = (&context.props().task, context.link().callback(|()| Msg::Returned));
        let mut view = Self {
            api: Api(task.id),
            app: sender(context),
            send: context.link().callback(|message| message),
            scope: if task.base.is_some() { Scope::Branch } else { Scope::Uncommitted },
            hides_space: false,
            listing: Listing::Idle,
            changes: None,
            stale: None,
            chosen: None,
            reading: Rc::new(Reading {
                split: SPLIT.get().is_some_and(|split| split == "true"),
                ..Reading::default()
            }),
            in_view: Vec::new(),
            is_fetching: false,
            goal: None,
            finding: Rc::default(),
            resolving: None,
            has_looked: false,
            looked_at: None,
            sent: Vec::new(),
            branch: Branch::default(),
            knows_branch: false,
            turns: Turns::default(),
            conflict_prompt: None,
            command: None,
            comments: Vec::new(),
            sheet: None,
            drafts: Drafts::kept(task.id),
            owner: unsaved::owner(task),
            unsaved: Unsaved::of(task, Source::Changes),
            busy: None,
            notice: None,
            root: NodeRef::default(),
            focuses_sheet: false,
            had_sheet: false,
            picked: None,
            _on_return: dom::on_return(move || returned.emit(())),
        };
        if let Some(left) = SAVED_STATES.with_borrow_mut(|all| all.remove(&view.owner)) {
            (view.scope, view.chosen, view.sheet, view.drafts) =
                (left.scope, left.chosen, left.sheet, left.drafts);
        } else {
            view.restore_comments();
        }
        view.refresh(context);
        view.take_command(context);
        view
    }

    fn destroy(&mut self, _: &Context<Self>) {
        // A question is asked anew, and a form that is on its way has served.
        let is_form = |sheet: &Sheet| matches!(sheet, Sheet::Comment | Sheet::Commit | Sheet::PullRequest);
        let sheet = self.sheet.take().filter(|sheet| is_form(sheet) && self.busy.is_none());
        let left = SavedState {
            scope: self.scope,
            chosen: self.chosen.take(),
            sheet,
            drafts: std::mem::take(&mut self.drafts),
        };
        SAVED_STATES.with_borrow_mut(|all| all.insert(self.owner.clone(), left));
    }

    fn changed(&mut self, context: &Context<Self>, old: &Props) -> bool {
        let task = &context.props().task;
        let commits = |task: &Task| task.git.as_ref().map(|git| (git.branch.clone(), git.ahead));
        if commits(task) != commits(&old.task) {
            self.fetch_branch(context);
        }
        if task.base != old.task.base {
            self.refresh(context);
        } else if task.revision != old.task.revision {
            self.list(context);
        }
        let is_stopped =
            |task: &Task| task.git.as_ref().is_some_and(|git| git.condition.underway().is_some());
        if is_stopped(&old.task) && !is_stopped(task) {
            self.conflict_prompt = None;
        }
        if context.props().desk.git_command != old.desk.git_command {
            self.take_command(context);
        }
        true
    }

    fn update(&mut self, context: &Context<Self>, message: Msg) -> bool {
        match message {
            Msg::Refresh => {
                self.change_reading(|reading| {
                    Rc::make_mut(&mut reading.loaded).retain(|_, it| it.diff.is_ok())
                });
                self.refresh(context);
            }
            Msg::Returned => {
                self.notice.take_if(|notice| notice.as_ref().is_err_and(|why| is_about_an_outage(why)));
                context.link().send_message(Msg::Refresh);
            }
            Msg::Listed(scope, changes, turns) => {
                if let Some(turns) = turns {
                    self.turns = turns;
                }
                if scope == self.scope {
                    self.listed(changes);
                }
                if std::mem::replace(&mut self.listing, Listing::Idle) == Listing::Overtaken {
                    self.list(context);
                }
            }
            Msg::Diffed(all) => self.diffed(all),
            Msg::Looked(since) => {
                self.looked_at = since;
                if self.scope == Scope::SinceLook {
                    self.list(context);
                }
            }
            // The list fails for the same reasons, and says so.
            Msg::Commented(Err(_), _) => return false,
            Msg::Branched(Err(_)) => self.knows_branch = true,
            Msg::Branched(Ok(branch)) => (self.branch, self.knows_branch) = (branch, true),
            Msg::Commented(Ok(comments), sent) => {
                self.sent = sent.unwrap_or_default();
                self.sent.retain(|sent| comments.iter().all(|waiting| waiting.id != sent.id));
                self.take_comments(comments);
            }
            Msg::Scope(scope) if scope == self.scope => return false,
            Msg::Scope(scope) => self.set_scope(context, scope),
            Msg::Split(split) => {
                self.change_reading(|reading| reading.split = split);
                SPLIT.set(&split.to_string());
            }
            Msg::Choose(path) if self.reading.files().all(|(_, file)| file.path != path) => return false,
            Msg::Choose(path) => {
                self.change_reading(|reading| _ = reading.closed.insert(path.clone(), false));
                self.resolving = None;
                self.choose(path);
            }
            Msg::HideSpace(hides) => self.hides_space = hides,
            Msg::Filter(filter) => self.change_reading(|reading| reading.filter = filter),
            Msg::Find(action) => self.finding = self.finding.clone().reduce(action),
            Msg::Sighted(paths, top)
                if paths == self.in_view
                    && top.as_ref().is_none_or(|top| Some(top) == self.chosen.as_ref()) =>
            {
                return false;
            }
            Msg::Sighted(paths, top) => (self.in_view, self.chosen) = (paths, top.or(self.chosen.take())),
            Msg::Close(path, is_closed) => {
                self.change_reading(|reading| _ = reading.closed.insert(path, is_closed))
            }
            Msg::Unfold(path, more) => {
                self.change_reading(|reading| reading.unfolded.entry(path).or_default().extend(more))
            }
            Msg::Resolve(path) => {
                std::mem::replace(&mut self.resolving, path).into_iter().for_each(|last| self.choose(last));
                self.list(context);
            }
            Msg::Edit(_) if self.has_unsaved_comment() => self.notice = Some(Err(UNSAVED.to_owned())),
            Msg::Pick(_, _, false) if self.has_unsaved_comment() && self.drafts.comment.id != 0 => {
                self.notice = Some(Err(UNSAVED.to_owned()));
            }
            Msg::Pick(path, at, extend) => _ = self.pick(&path, at, extend),
            Msg::Edit(comment) => {
                if !self.take_up_comment(comment.id) {
                    self.drafts.comment = comment;
                }
                self.show(Some(Sheet::Comment));
            }
            Msg::PutAside => self.show(None),
            Msg::Show(sheet) => self.open(context, sheet),
            Msg::Draft(change) => {
                change(&mut self.drafts);
                self.drafts.keep(context.props().task.id);
            }
            Msg::Act(action) => self.act(context, action),
            Msg::Acted(outcome) => self.acted(context, outcome),
            Msg::Dismiss => self.notice = None,
        }
        self.run_command(context);
        self.keep_comments();
        self.keep_reading(context);
        self.look_once(context);
        true
    }

    fn view(&self, context: &Context<Self>) -> Html {
        self.whole(context.props())
    }

    fn rendered(&mut self, _: &Context<Self>, _: bool) {
        if std::mem::take(&mut self.focuses_sheet) {
            sheets::focus(&self.root, ".review-sheet :is(input, textarea, footer button)");
        }
        // With the focus nowhere, the next key would go to the terminal.
        let has_closed = std::mem::replace(&mut self.had_sheet, self.sheet.is_some()) && self.sheet.is_none();
        let picked = dom::document().query_selector(".diff-line.picked .diff-gutter").ok().flatten();
        let picked = std::mem::replace(&mut self.picked, picked.map(JsCast::unchecked_into));
        if has_closed && (dom::focus_is_lost() || dom::focus_is_in(".review-comment")) {
            match picked.filter(|line| line.is_connected()) {
                Some(line) => _ = line.focus(),
                None => sheets::focus(&self.root, ".review-actions"),
            }
        }
    }
}
