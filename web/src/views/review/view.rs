//! The frame of the view: the bar above, the list beside the file, and what can be done below.

use icondata_lu as lu;
use overpane_shared::review::{Changes, Scope, counted};
use yew::prelude::*;

use super::actions::{Action, FollowUp};
use super::list::List;
use super::sheets::Sheet;
use super::{ChangesView, Msg, Props};
use crate::model::desk::task_commands::GitCommand;
use crate::model::review::{condition, turns, words};
use crate::views::app;
use crate::views::controls::{button, choice, icon_button, line_counts};
use crate::views::dialogs::Dialog;
use crate::views::dialogs::work::Work;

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
                    <List changes={changes.clone()} chosen={self.chosen.clone()} comments={self.comments.clone()} send={&self.send} />
                    {self.change().map(|change| self.file(props, change))}
                </>
            },
        };
        html! {
            <section ref={&self.root} class="review" aria-label="Changes">
                {self.bar(props)}
                {self.banners(props)}
                {self.turn_bar(props)}
                if let (Some(_), Some(why)) = (&self.changes, &self.stale) {
                    <div class="review-notice" role="alert"><p class="failure">{words::failure("This list is old", why)}</p>{retry}</div>
                }
                <div class="review-body">{body}</div>
                {self.sheet(props)}
                {self.notice(props)}
                {self.changes.as_ref().filter(|_| self.sheet.is_none()).map(|changes| self.footer(props, changes))}
            </section>
        }
    }

    fn bar(&self, props: &Props) -> Html {
        let scope =
            |label, scope| choice(label, self.scope == scope, self.send.reform(move |_| Msg::Scope(scope)));
        let split =
            |label, split| choice(label, self.split == split, self.send.reform(move |_| Msg::Split(split)));
        let summary = self.changes.as_ref().filter(|changes| !changes.files.is_empty()).map(|changes| {
            let files = &changes.files;
            let (added, removed) =
                files.iter().fold((0, 0), |sum, file| (sum.0 + file.added, sum.1 + file.removed));
            let viewed = files.iter().filter(|file| file.viewed).count();
            html! {
                <>
                    {line_counts(added, removed)}
                    <span class="detail">
                        if self.shows_turn() { {counted(files.len(), "file")} } else { {format!("{viewed} of {} viewed", files.len())} }
                        if changes.left_out > 0 { {format!(", {} more not listed", changes.left_out)} }
                    </span>
                </>
            }
        });
        let turn = self.turn().or(turns::first_shown(&self.turns.turns));
        let open = |work: Work| self.app.reform(move |_| app::Msg::Open(Dialog::Work(work.clone())));
        html! {
            <header class="review-bar">
                if props.task.base.is_some() || turn.is_some() || self.shows_turn() {
                    <div class="choices">
                        if props.task.base.is_some() { {scope("Whole branch", Scope::Branch)} }
                        {scope("Uncommitted", Scope::Uncommitted)}
                        if let Some(turn) = turn { {scope("Turns", Scope::Turn(turn.number))} }
                    </div>
                }
                <p class="review-summary">{summary}</p>
                <div class="choices">
                    if let Some(base) = &props.task.base {
                        {icon_button(lu::LuGitCompare, format!("Change the base, now {base}"), open(Work::Base(props.task.id)))}
                    }
                    {icon_button(lu::LuHistory, "Checkpoints", open(Work::Checkpoints(props.task.id)))}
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
            _ if self.shows_turn() => "This turn has changed no file yet".to_owned(),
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
                html! { <div class="review-notice" role="alert"><p class="failure">{why}</p>{close}</div> }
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
                if is_dirty && !self.shows_turn() {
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
