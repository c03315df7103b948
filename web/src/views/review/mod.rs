//! A task's changes, and the way from them to a merge. This holds the state, and keeps it current.

mod actions;
mod condition;
mod diff;
mod file;
mod list;
mod palette;
mod sheets;
mod turn;
mod view;
mod writing;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use futures_util::future::join;
use gloo_events::EventListener;
use overpane_shared::checkpoints::Turns;
use overpane_shared::review::{Branch, Change, Changes, Comment, Content, Diff, Scope};
use overpane_shared::workspace::Task;
use yew::prelude::*;

use self::actions::{Action, FollowUp, Outcome};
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
use crate::model::review::{Subject, kept, layout};
use crate::views::context::sender;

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
    Diffed(Subject, Result<Diff, Error>),
    Branched(Result<Branch, Error>),
    Commented(Result<Vec<Comment>, Error>),
    Scope(Scope),
    Split(bool),
    Choose(String),
    /// A line's place in the diff, and whether it extends the comment that is being written.
    Pick(usize, bool),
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
    split: bool,
    listing: Listing,
    changes: Option<Rc<Changes>>,
    /// Why the list is old, or missing.
    stale: Option<String>,
    chosen: Option<String>,
    asked: Option<Subject>,
    diff: Option<(Subject, Result<Rc<Diff>, String>)>,
    branch: Branch,
    /// False while `branch` is being read again.
    knows_branch: bool,
    turns: Turns,
    /// It asks an agent to resolve what an update or a continuation stopped at.
    conflict_prompt: Option<String>,
    /// A command from the palette waits here until it can be carried out.
    command: Option<GitCommand>,
    comments: Vec<Comment>,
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
    _on_return: EventListener,
}

impl ChangesView {
    fn change(&self) -> Option<&Change> {
        self.changes.as_ref()?.files.iter().find(|file| Some(&file.path) == self.chosen.as_ref())
    }

    /// The chosen file's, though perhaps not yet its latest.
    fn shown(&self) -> Option<&(Subject, Result<Rc<Diff>, String>)> {
        self.diff
            .as_ref()
            .filter(|(subject, _)| Some(&subject.path) == self.chosen.as_ref() && subject.scope == self.scope)
    }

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
        (self.scope, self.changes) = (scope, None);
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
        context.link().send_future(async move { Msg::Commented(api.comments().await) });
    }

    fn fetch_diff(&mut self, context: &Context<Self>) {
        let Some((changes, change)) = self.changes.as_ref().zip(self.change()) else { return };
        let subject = Subject::of(self.scope, changes, change);
        let is_coming = self.asked.as_ref().is_some_and(|asked| asked.path == subject.path);
        if is_coming || self.diff.as_ref().is_some_and(|(shown, _)| *shown == subject) {
            return;
        }
        self.asked = Some(subject.clone());
        let api = self.api.clone();
        context.link().send_future(async move {
            let diff = api.diff(subject.scope, &subject.path, subject.from.as_deref()).await;
            Msg::Diffed(subject, diff)
        });
    }

    fn listed(&mut self, changes: Result<Changes, Error>) {
        self.stale = changes.as_ref().err().map(|error| error.message.clone());
        // Or it would run long after it was asked for.
        self.command.take_if(|_| changes.is_err());
        if let Ok(changes) = changes {
            self.chosen = kept(&changes.files, self.chosen.as_deref()).map(|file| file.path.clone());
            self.changes = Some(Rc::new(changes));
        }
    }

    fn pick(&mut self, at: usize, extend: bool) -> Option<()> {
        let (subject, diff) = self.shown()?;
        let Content::Lines(lines) = &diff.as_ref().ok()?.content else { return None };
        let draft = &self.drafts.comment;
        let extended = (extend && self.sheet == Some(Sheet::Comment)).then_some(draft);
        let mut comment = layout::begin(&subject.path, lines, at, extended)?;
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
            split: SPLIT.get().is_some_and(|split| split == "true"),
            listing: Listing::Idle,
            changes: None,
            stale: None,
            chosen: None,
            asked: None,
            diff: None,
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
                self.diff.take_if(|(_, diff)| diff.is_err());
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
            Msg::Diffed(subject, diff) => {
                if self.asked.take_if(|asked| *asked == subject).is_some() {
                    self.diff = Some((subject, diff.map(Rc::new).map_err(|error| error.message)));
                }
            }
            // The list fails for the same reasons, and says so.
            Msg::Commented(Err(_)) => return false,
            Msg::Branched(Err(_)) => self.knows_branch = true,
            Msg::Branched(Ok(branch)) => (self.branch, self.knows_branch) = (branch, true),
            Msg::Commented(Ok(comments)) => self.take_comments(comments),
            Msg::Scope(scope) if scope == self.scope => return false,
            Msg::Scope(scope) => self.set_scope(context, scope),
            Msg::Split(split) => {
                self.split = split;
                SPLIT.set(&split.to_string());
            }
            Msg::Choose(path) => {
                let listed =
                    self.changes.iter().flat_map(|changes| &changes.files).any(|file| file.path == path);
                self.chosen = listed.then_some(path).or(self.chosen.take());
            }
            Msg::Edit(_) if self.has_unsaved_comment() => self.notice = Some(Err(UNSAVED.to_owned())),
            Msg::Pick(_, false) if self.has_unsaved_comment() && self.drafts.comment.id != 0 => {
                self.notice = Some(Err(UNSAVED.to_owned()));
            }
            Msg::Pick(at, extend) => _ = self.pick(at, extend),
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
        self.fetch_diff(context);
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
        if has_closed && dom::document().active_element().is_none_or(|element| element.tag_name() == "BODY") {
            sheets::focus(&self.root, ".review-actions");
        }
    }
}
