//! The banner that says what git is in the middle of, and the questions that come with it.

use icondata_lu as lu;
use overpane_shared::checks::{Outcome, Subject};
use overpane_shared::pulls::State;
use overpane_shared::review::Condition;
use yew::prelude::*;

use super::actions::{Action, Guarded};
use super::sheets::{Parts, Sheet};
use super::{ChangesView, Msg, Props};
use crate::model::decisions::words::plainly;
use crate::model::recovery::assurance;
use crate::model::review::{agents, condition};
use crate::views::app;
use crate::views::checks::{SendToAgent, Unconfirmed, send_log};
use crate::views::controls::{button, icon};
use crate::views::dialogs::Dialog;
use crate::views::dialogs::work::Work;
use crate::views::task_panel::{TaskPanelMsg, Tool};

fn banner(fact: &str, advice: &str, buttons: Html) -> Html {
    html! {
        <div class="review-condition" role="status">
            {icon(lu::LuTriangleAlert)}
            <p><strong>{fact}</strong>{" "}{advice}</p>
            <div>{buttons}</div>
        </div>
    }
}

impl ChangesView {
    /// The list's, which is read again after each action, or else the task's.
    pub(super) fn condition(&self, props: &Props) -> Condition {
        let listed = self.changes.as_ref().map(|changes| changes.condition);
        listed.or(props.task.git.as_ref().map(|git| git.condition)).unwrap_or_default()
    }

    pub(super) fn banners(&self, props: &Props) -> Html {
        let (task, is_gone) = (props.task.id, props.task.git.as_ref().is_some_and(|git| git.base_is_gone));
        let choose = self.app.reform(move |_| app::Msg::Open(Dialog::Work(Work::Base(task))));
        html! {
            <>
                if let Some(owner) = &props.task.unconfirmed { <Unconfirmed {task} owner={owner.clone()} /> }
                if let Some(stopped) = self.stopped(props) { {stopped} }
                if let Some(news) = self.news(props).filter(|_| self.resolving.is_none()) { {news} }
                if let Some(base) = props.task.base.as_ref().filter(|_| is_gone) {
                    {banner(
                        &format!("Its base, {base}, is gone."),
                        "Until it has another, it is compared with its own last commit.",
                        self.control("button to-base", "Change base…", true, choose),
                    )}
                }
            </>
        }
    }

    /// What a check or a pull request calls for.
    fn news(&self, props: &Props) -> Option<Html> {
        let (task, id) = (&props.task, props.task.id);
        let details = button(
            "button",
            "Details",
            self.app.reform(move |_| app::Msg::TaskPanel(TaskPanelMsg::Open(id, Tool::Task))),
        );
        let has_failed = task.check.as_ref().is_some_and(|check| check.outcome == Outcome::Failed);
        match task.pull_request.as_ref() {
            Some(pull) if pull.state == State::Merged && task.worktree => {
                let archive = self.app.reform(move |_| app::Msg::Open(Dialog::Work(Work::Archive(id))));
                Some(banner(
                    &format!("Pull request #{} is merged.", pull.number),
                    "",
                    button("button archive", "Archive task…", archive),
                ))
            }
            _ if has_failed => {
                Some(banner("The check has failed.", "", html! { <>{details}{send_log(task)}</> }))
            }
            Some(pull) if pull.state.is_open() && pull.checks == Some(Outcome::Failed) => {
                let send = html! { <SendToAgent key={pull.head.as_str()} task={id} about={Subject::PullChecks} what="the failure" /> };
                Some(banner(
                    &format!("Checks of pull request #{} have failed.", pull.number),
                    "",
                    html! { <>{details}{send}</> },
                ))
            }
            _ => None,
        }
    }

    fn stopped(&self, props: &Props) -> Option<Html> {
        let (now, conflicted) = self.changes.as_ref().map(|it| (it.condition, it.conflicted))?;
        let (fact, advice) = condition::explained(now, conflicted)?;
        let hand_over = self.conflict_prompt.iter().filter(|_| conflicted > 0).flat_map(|prompt| {
            agents(props.desk.panes(), props.task.id).into_iter().map(|pane| {
                self.action(
                    "button",
                    format!("Hand to {}", pane.name),
                    Action::HandOver(pane.id, prompt.clone()),
                )
            })
        });
        let resume = self.send.reform(|_| Msg::Act(Action::Continue));
        let buttons = html! {
            <>
                <>{for hand_over}</>
                if let Some(what) = now.underway() {
                    {self.control("button to-abort", "Abort…", true, self.send.reform(move |_| Msg::Show(Some(Sheet::Abort(what)))))}
                }
                if condition::can_continue(now) {
                    {self.control("button primary continue", "Continue", conflicted == 0, resume)}
                }
            </>
        };
        Some(banner(&fact, &advice, buttons))
    }

    pub(super) fn abort_sheet(&self, what: &'static str) -> Parts {
        let loss = "The branch and its files go back to how they were before it began, without what you have resolved.";
        Parts {
            class: "review-abort",
            heading: format!("Abort the {what}?"),
            body: html! { <><p>{loss}</p><p class="aside">{assurance()}</p></> },
            buttons: self.action("button danger", "Abort", Action::Abort(what)),
        }
    }

    pub(super) fn markers_sheet(&self, files: &str, refused: Guarded) -> Parts {
        let label = match refused {
            Guarded::Commit => "Commit anyway",
            Guarded::Merge => "Merge anyway",
            Guarded::Continue => "Continue anyway",
        };
        Parts {
            class: "review-markers",
            heading: "Conflict markers are left".to_owned(),
            body: html! {
                <>
                    <code>{plainly(files)}</code>
                    <p class="aside">{"Lines such as <<<<<<< mostly mean that a conflict is not resolved. Nothing was done."}</p>
                </>
            },
            buttons: self.action("button danger", label, Action::Anyway(refused)),
        }
    }
}
