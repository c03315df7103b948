//! The frame of the view: the bar above, the list beside the file, and what can be done below.

use icondata_lu as lu;
use overpane_shared::review::{Changes, CommitId, Scope, counted};
use yew::prelude::*;

use super::actions::{Action, FollowUp};
use super::diff::Diffs;
use super::list::List;
use super::resolving::Resolving;
use super::sheets::Sheet;
use super::{ChangesView, Msg, Props};
use crate::dom;
use crate::model::desk::task_commands::GitCommand;
use crate::model::review::{condition, turns, words};
use crate::views::controls::{button, choice, icon, icon_button, line_counts, send_if};
use crate::views::dialogs::Dialog;
use crate::views::dialogs::work::Work;
use crate::views::finding::Find;
use crate::views::{app, code};

impl ChangesView {
    pub(super) fn whole(&self, props: &Props) -> Html {
        let retry = button("button", "Try again", self.send.reform(|_| Msg::Refresh));
        let body = match (&self.changes, &self.stale) {
            (None, None) => html! { <div class="message late"><p>{"Looking for changes…"}</p></div> },
            (None, Some(why)) => html! {
                <div class="message"><p class="failure" role="alert">{words::failure("No list of changes", why)}</p>{retry.clone()}</div>
            },
            (Some(changes), _) if changes.files.is_empty() => self.nothing(props),
            (Some(changes), _) => html! {
                <>
                    <List changes={changes.clone()} filter={self.reading.filter.clone()} chosen={self.chosen.clone()} comments={self.comments.clone()} send={&self.send} />
                    {self.diffs(props, changes)}
                </>
            },
        };
        let mut files = self.changes.iter().flat_map(|changes| &changes.files);
        let is_resolving = files.any(|file| Some(&file.path) == self.resolving.as_ref());
        // Until the list has come, it is not known where a comment's box belongs.
        let is_waiting = self.changes.is_none() && self.stale.is_none() && self.sheet == Some(Sheet::Comment);
        html! {
            <section ref={&self.root} class={classes!("review", is_resolving.then_some("is-resolving"))} aria-label="Changes" onkeydown={send_if(&self.send, find_on_key)}>
                {self.bar(props)}
                {self.banners(props)}
                {self.scope_bar(props)}
                if let (Some(_), Some(why)) = (&self.changes, &self.stale) {
                    <div class="review-notice" role="alert"><p class="failure">{words::failure("This list is old", why)}</p>{retry}</div>
                }
                <div class="review-body">{body}</div>
                if self.draft_in_place().is_none() && !is_waiting { {self.sheet(props)} }
                {self.notice(props)}
                if let Some(changes) = self.changes.as_ref().filter(|_| self.sheet.is_none()) { {self.footer(props, changes)} }
            </section>
        }
    }

    fn diffs(&self, props: &Props, changes: &Changes) -> Html {
        let (task, condition) = (props.task.id, changes.condition);
        if let Some(file) = changes.files.iter().find(|file| Some(&file.path) == self.resolving.as_ref()) {
            let close = self.send.reform(|()| Msg::Resolve(None));
            return html! { <Resolving key={file.path.as_str()} {task} path={file.path.clone()} version={file.version.clone()} {condition} {close} /> };
        }
        let draft = self.draft_in_place().and_then(|_| self.sheet(props));
        html! {
            <Diffs {task} reading={self.reading.clone()} scope={self.scope} {condition} hides_space={self.hides_space} is_busy={self.busy.is_some()}
                finding={(*self.finding).clone()} goal={self.goal} {draft} send={&self.send} app={&self.app} />
        }
    }

    fn bar(&self, props: &Props) -> Html {
        let scope =
            |label, scope| choice(label, self.scope == scope, self.send.reform(move |_| Msg::Scope(scope)));
        let split = |label, split| {
            choice(label, self.reading.split == split, self.send.reform(move |_| Msg::Split(split)))
        };
        let summary = self.changes.as_ref().filter(|changes| !changes.files.is_empty()).map(|changes| {
            let files = &changes.files;
            let (added, removed) =
                files.iter().fold((0, 0), |sum, file| (sum.0 + file.added, sum.1 + file.removed));
            let viewed = files.iter().filter(|file| file.viewed).count();
            html! {
                <>
                    {line_counts(added, removed)}
                    <span class="detail">
                        if !self.scope.is_live() { {counted(files.len(), "file")} } else { {format!("{viewed} of {} viewed", files.len())} }
                        if changes.left_out > 0 { {format!(", {} more not listed", changes.left_out)} }
                    </span>
                </>
            }
        });
        let turn = self.turn().or(turns::first_shown(&self.turns.turns));
        let newest = self.branch.commits.first().and_then(|commit| CommitId::of(&commit.id));
        let (commit, hides) =
            (if let Scope::Commit(id) = self.scope { Some(id) } else { newest }, self.hides_space);
        let open = |work: Work| self.app.reform(move |_| app::Msg::Open(Dialog::Work(work.clone())));
        html! {
            <header class="review-bar">
                <div class="choices scopes">
                    if props.task.base.is_some() { {scope("Whole branch", Scope::Branch)} }
                    {scope("Uncommitted", Scope::Uncommitted)}
                    {scope("Since I looked", Scope::SinceLook)}
                    if let Some(turn) = turn { {scope("Turns", Scope::Turn(turn.number))} }
                    if let Some(commit) = commit { {scope("Commits", Scope::Commit(commit))} }
                </div>
                <p class="review-summary">{summary}</p>
                <div class="choices">
                    if let Some(base) = &props.task.base {
                        {icon_button(lu::LuGitCompare, format!("Change the base, now {base}"), open(Work::Base(props.task.id)))}
                    }
                    {icon_button(lu::LuHistory, "Checkpoints", open(Work::Checkpoints(props.task.id)))}
                    {icon_button(lu::LuSearch, "Find", self.send.reform(|_| Msg::Find(Find::Open)))}
                    <button type="button" class="icon-button" title="Hide whitespace" aria-label="Hide whitespace" aria-pressed={hides.to_string()}
                        onclick={self.send.reform(move |_| Msg::HideSpace(!hides))}>{icon(lu::LuSpace)}</button>
                </div>
                <div class="choices">{split("Unified", false)}{split("Split", true)}</div>
            </header>
        }
    }

    fn nothing(&self, props: &Props) -> Html {
        if self.turn().is_some_and(|turn| turn.ended_at.is_some()) {
            return html! { <div class="message"><h2>{"This turn changed no file"}</h2><p>{"Choose another above."}</p></div> };
        }
        let heading = match &props.task.base {
            _ if matches!(self.scope, Scope::Turn(_)) => "This turn has changed no file yet".to_owned(),
            _ if self.scope == Scope::SinceLook => "Nothing new since you looked".to_owned(),
            _ if !self.scope.is_live() => {
                return html! { <div class="message"><h2>{"This commit changed no file"}</h2></div> };
            }
            Some(base) if self.scope == Scope::Branch => format!("Nothing that {base} lacks"),
            _ => "Nothing uncommitted".to_owned(),
        };
        html! { <div class="message"><h2>{heading}</h2><p>{"Changes appear here as they are made."}</p></div> }
    }

    fn notice(&self, props: &Props) -> Html {
        let task = props.task.id;
        let archive = self.app.reform(move |_| app::Msg::Open(Dialog::Work(Work::Archive(task))));
        let close = icon_button(lu::LuX, "Dismiss", self.send.reform(|_| Msg::Dismiss));
        match &self.notice {
            None => Html::default(),
            Some(Err(why)) => {
                html! { <div class="review-notice" role="alert"><p class="failure" tabindex="0">{code::printed(why)}</p>{close}</div> }
            }
            Some(Ok((said, follow_up))) => html! {
                <div class="review-notice" role="status">
                    <p>
                        {said}
                        if let Some(FollowUp::Address(url)) = follow_up {
                            {" "}<a href={url.clone()} target="_blank" rel="noopener noreferrer">{url}</a>
                        }
                    </p>
                    if let Some(FollowUp::Archiving) = follow_up { {button("button archive", "Archive task…", archive)} }
                    {close}
                </div>
            },
        }
    }

    fn footer(&self, props: &Props, changes: &Changes) -> Html {
        let show = |sheet: Sheet| self.send.reform(move |_| Msg::Show(Some(sheet.clone())));
        let (is_dirty, has_commits) = (changes.uncommitted > 0, !self.branch.commits.is_empty());
        let can_push = self.branch.remote.is_some() && self.branch.name.is_some();
        let stages = changes.staged < changes.uncommitted;
        // The next step stands out.
        let step = |class: &'static str, is_next: bool| classes!(class, is_next.then_some("primary"));
        let is_quiet = self.comments.is_empty();
        let is_settled = changes.condition.underway().is_none();
        let can = |command: GitCommand| is_settled && command.suits(&props.task);
        let (can_commit, can_merge) =
            (condition::can_commit(changes), has_commits && can(GitCommand::Merge { squash: false }));
        let is_behind = props.task.git.as_ref().is_some_and(|git| git.behind > 0);
        html! {
            <footer class="review-actions" tabindex="-1">
                if is_dirty && self.scope.is_live() {
                    if stages || is_settled {
                        {self.action("link", if stages { "Stage all" } else { "Unstage all" }, Action::Stage(None, stages))}
                    }
                    if is_settled { {self.action("link", "Discard all…", Action::AskDiscard(None))} }
                }
                if self.busy.is_none() && is_quiet && !changes.files.is_empty() {
                    <span class="detail">{"To comment, choose a line's number"}</span>
                } else {
                    {self.progress()}
                }
                <div>
                    if !is_quiet {
                        {self.control("button primary to-send", format!("Send {}…", counted(self.comments.len(), "comment")), true, show(Sheet::Send))}
                    }
                    if is_behind && can(GitCommand::Update) { {self.action("button update", "Update from base", Action::Update)} }
                    {self.control(step("button to-commit", is_quiet && is_dirty && is_settled), "Commit…", can_commit, show(Sheet::Commit))}
                    if props.task.base.is_some() {
                        {self.control(step("button to-merge", is_quiet && !is_dirty && can_merge), "Merge…", can_merge, show(Sheet::Merge))}
                    }
                    if can_push { {self.control("button push", "Push", is_settled, self.send.reform(|_| Msg::Act(Action::Push)))} }
                    if can_push && self.branch.gh && props.task.base.is_some() {
                        {self.control("button to-pull-request", "Pull request…", can_merge, show(Sheet::PullRequest))}
                    }
                </div>
            </footer>
        }
    }

    pub(super) fn progress(&self) -> Html {
        html! { <span class="late">if let Some(doing) = self.busy { <p class="aside" role="status">{doing}</p> }</span> }
    }

    pub(super) fn action(&self, class: &'static str, label: impl Into<AttrValue>, action: Action) -> Html {
        self.control(class, label, true, self.send.reform(move |_| Msg::Act(action.clone())))
    }

    /// A button that waits while something is under way.
    pub(super) fn control(
        &self,
        class: impl Into<Classes>,
        label: impl Into<AttrValue>,
        enabled: bool,
        onclick: Callback<MouseEvent>,
    ) -> Html {
        let (class, label): (Classes, AttrValue) = (class.into(), label.into());
        html! { <button type="button" {class} disabled={!enabled || self.busy.is_some()} onclick={onclick}>{label}</button> }
    }
}

/// The browser's own Find would see only the lines in view.
fn find_on_key(event: KeyboardEvent) -> Option<Msg> {
    ((event.ctrl_key() || event.meta_key()) && event.key() == "f").then(|| {
        event.prevent_default();
        dom::focus_first(&gloo_utils::document_element(), &[".review [name=Find]"]);
        Msg::Find(Find::Open)
    })
}
