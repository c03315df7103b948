//! The routes that list what waits for a person, and have stopped work go on.

use axum::extract::State;
use axum::{Extension, Json};
use futures_util::{StreamExt, stream};
use overpane_base::{Error, clock};
use overpane_shared::api::KeepGoing;
use overpane_shared::checks::{Feedback, Subject};
use overpane_shared::inbox::{self, Cause, Continue, Item, Kind, Stop, Work};
use overpane_shared::pane::{Pane, PaneId};
use overpane_shared::people::{Person, Right};
use overpane_shared::routes;
use overpane_shared::workspace::TaskId;
use overpane_workspace::to_the_end;

use super::error::{Body, Reply};
use super::everywhere::Everywhere;
use super::{App, Shared};
use crate::caller::Caller;
use crate::panes::Handle;
use crate::people::{Access, Visibility};

/// How many of a pane's unseen turns are quoted, and how many characters of each text.
const QUOTED_TURNS: u32 = 20;
const QUOTED_TEXT: u32 = 2000;

/// How many panes' work is added up at once.
const AT_ONCE: usize = 4;

/// An agent dates its records by its own clock, a little before the pane hears of them. In milliseconds.
const LEEWAY: u64 = 200;

pub async fn list(
    State(app): Shared,
    Extension(access): Extension<Access>,
    Extension(caller): Extension<Caller>,
    mut visibility: Visibility,
    everywhere: Everywhere,
) -> Json<Vec<Item>> {
    let person = &access.person;
    let (mut panes, mut hosts) = (visibility.panes(app.panes.everywhere().await), app.hosts.list(person));
    if access.is_from_hub || matches!(caller, Caller::Agent { .. }) {
        panes.retain(|pane| pane.id.host() == 0);
        hosts.clear();
    }
    let mut items = inbox::items(&panes, &hosts);
    let mut finished: Vec<&mut Item> = items
        .iter_mut()
        .filter(|item| item.kind == Kind::Finished && person.may(Right::ReadHistory))
        .collect();
    let is_remote = |item: &&mut Item| item.pane.is_some_and(|pane| pane.host() != 0);
    let mut works = Vec::new();
    if finished.iter().any(is_remote) {
        let (answers, _) = everywhere.ask(routes::LIST_INBOX).await;
        works.extend(answers.into_iter().flat_map(|(_, items)| items).filter_map(|it| it.pane.zip(it.work)));
    }
    panes.retain(|pane| pane.id.host() == 0 && finished.iter().any(|item| item.pane == Some(pane.id)));
    let own = stream::iter(panes).map(|pane| {
        let (app, person) = (app.clone(), person.clone());
        async move { Some((pane.id, work_of(&app, &pane, &person).await?)) }
    });
    works.extend(own.buffered(AT_ONCE).collect::<Vec<_>>().await.into_iter().flatten());
    for item in &mut finished {
        item.work = works.iter().find(|(pane, _)| Some(*pane) == item.pane).map(|(_, work)| work.clone());
    }
    Json(items)
}

/// A part that cannot be read is left out, since the item matters more.
async fn work_of(app: &App, pane: &Pane, person: &Person) -> Option<Work> {
    let endings = &pane.finished.as_ref()?.turns;
    let (from, to) = (&endings.first()?.began_at, &endings.last()?.at);
    let since = clock::parse(from)?.saturating_sub(LEEWAY);
    let turns = app
        .services
        .store
        .exchanges(pane.id, clock::text(since + LEEWAY - 1), QUOTED_TURNS, QUOTED_TEXT)
        .await;
    app.services.conversations.catch_up(Some(pane.id)).await;
    let usage = app.services.conversations.usage_between(pane.id, since, clock::parse(to)? + LEEWAY).await;
    let changes = match pane.task.filter(|_| person.may(Right::Operate)) {
        Some(task) => app.workspace.lines_changed(task, pane.id, from, to).await.ok(),
        None => None,
    };
    Some(Work { turns: turns.unwrap_or_default(), usage: usage.unwrap_or_default(), changes })
}

pub async fn go_on(
    State(app): Shared,
    pane: Handle,
    Extension(caller): Extension<Caller>,
    Body(wish): Body<Option<Continue>>,
) -> Reply<Pane> {
    let (mut wish, by) = (wish.unwrap_or_default(), caller.name());
    let work = async move {
        let shown = pane.settled().await;
        let stop = shown.stop.as_ref().filter(|_| !wish.is_outdated(shown.stop.as_ref()));
        if stop.is_some_and(|stop| stop.cause == Cause::Budget) && !wish.at_reset {
            wish.cause = None;
            raise_task_budget(&app, &shown.folder, &by).await?;
            // With no turn to go on with, that may be all.
            if pane.settled().await.stop.is_none() {
                return Ok(Json(pane.info()));
            }
        }
        if let Some((stop, task)) = stop.filter(|stop| stop.cause.is_check()).zip(shown.task)
            && shown.has_running_agent()
            && !wish.at_reset
        {
            send_failure(&app, task, pane.id, stop, &by).await?;
            return Ok(Json(pane.info()));
        }
        pane.go_on(wish, by).await?;
        Ok(Json(pane.info()))
    };
    Ok(to_the_end(work).await?)
}

/// Once for a stop, however many people ask.
async fn send_failure(app: &App, task: TaskId, pane: PaneId, stop: &Stop, by: &str) -> Result<(), Error> {
    let about = if stop.cause == Cause::CheckFailed { Subject::Check } else { Subject::PullChecks };
    let (checkout, id) = (app.workspace.checkout(task).await?, format!("failure-{}", stop.revision));
    let receipt = app.workspace.send_feedback(&checkout, Feedback { pane, about }, Some(id), by).await?;
    match receipt.is_in_doubt() {
        true => {
            Err(Error::Conflict(format!("{pane} may not have it: {}", receipt.reason.unwrap_or_default())))
        }
        false => Ok(()),
    }
}

/// Does nothing unless the folder's task has used its budget up.
async fn raise_task_budget(app: &App, folder: &str, by: &str) -> Result<(), Error> {
    let Some(mut task) = app.panes.task_of(folder).filter(|task| task.budget.is_set()) else { return Ok(()) };
    let spent = app.panes.spent_in(&task).await?;
    if task.budget.overrun(&spent).is_some() {
        task.budget = app.workspace.set_budget(task.task, task.budget.raised(&spent), by).await?.budget;
    }
    app.panes.apply_budget(&task).await
}

pub async fn set_keep_going(pane: Handle, Body(KeepGoing { on }): Body<KeepGoing>) -> Reply<Pane> {
    pane.set_keep_going(on).await?;
    Ok(Json(pane.info()))
}
