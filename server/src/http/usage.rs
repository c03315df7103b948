//! The routes that add up tokens and their cost, and set budgets for them.

use std::cmp::Reverse;

use axum::extract::State;
use axum::{Extension, Json};
use overpane_base::Error;
use overpane_conversations::{Facts, Prices};
use overpane_shared::hosts::LOCAL;
use overpane_shared::pane::Pane;
use overpane_shared::people::Person;
use overpane_shared::routes;
use overpane_shared::routes::queries::UsageQuery;
use overpane_shared::usage::{Budget, Grouping, UsageReport, UsageRow};
use overpane_shared::workspace::Task;

use super::error::{ApiError, Body, Query, Reply};
use super::everywhere::Everywhere;
use super::workspace::InTask;
use super::{App, Shared};
use crate::caller::Caller;
use crate::panes::Handle;
use crate::people::Access;

pub async fn show(
    State(app): Shared,
    Extension(access): Extension<Access>,
    everywhere: Everywhere,
    Query(query): Query<UsageQuery>,
) -> Reply<UsageReport> {
    let (hosts, gaps) = by_host(&app, &access.person, &everywhere, &query).await?;
    let mut report = UsageReport { rows: Vec::new(), prices_of: Prices::date().to_owned(), gaps };
    hosts.into_iter().flat_map(|(_, rows)| rows).for_each(|row| report.add(row));
    match query.by {
        Grouping::Day => report.rows.sort_by(|one, other| one.name.cmp(&other.name)),
        _ => report.rows.sort_by_key(|row| Reverse((row.usage.known_cost_usd, row.usage.tokens()))),
    }
    Ok(Json(report))
}

/// Each host's name and rows, and why these may not be all.
pub async fn by_host(
    app: &App,
    person: &Person,
    everywhere: &Everywhere,
    query: &UsageQuery,
) -> Result<(Vec<(String, Vec<UsageRow>)>, Vec<String>), Error> {
    let grant = person.grant.clone();
    // By what the index has of a pane, since it may have been removed.
    let is_in_reach = move |pane, facts: &Facts| {
        let is_inside =
            |folder: &String| grant.projects.iter().any(|it| std::path::Path::new(folder).starts_with(it));
        !grant.is_limited() || grant.panes.contains(&pane) || facts.folders.iter().any(is_inside)
    };
    let own = async {
        let gap = caught_up(app).await;
        app.services.conversations.usage(query.by, query.seconds, is_in_reach).await.map(|rows| (rows, gap))
    };
    let (own, (others, mut gaps)) = tokio::join!(own, everywhere.ask(routes::SHOW_USAGE.query(query)));
    let (rows, gap) = own?;
    let mut all = vec![(LOCAL.to_owned(), rows)];
    gaps.extend(gap);
    for (host, report) in others {
        gaps.extend(report.gaps.iter().map(|gap| format!("On {host}: {gap}")));
        all.push((host, report.rows));
    }
    Ok((all, gaps))
}

/// Reads what the agents have written by now, or says that it could not.
pub async fn caught_up(app: &App) -> Option<String> {
    let is_whole = app.services.conversations.catch_up(None).await;
    (!is_whole).then(|| "A long conversation is still being read.".to_owned())
}

pub async fn set_budget(pane: Handle, Body(budget): Body<Budget>) -> Reply<Pane> {
    budget.check().map_err(ApiError::bad)?;
    pane.set_budget(budget).await?;
    Ok(Json(pane.info()))
}

pub async fn set_task_budget(
    State(app): Shared,
    Extension(caller): Extension<Caller>,
    InTask(checkout): InTask,
    Body(budget): Body<Budget>,
) -> Reply<Task> {
    budget.check().map_err(ApiError::bad)?;
    let task = app.workspace.set_budget(checkout.task.id, budget, &caller.name()).await?;
    if let Some(folder) = app.panes.task_of(&task.path) {
        app.panes.apply_budget(&folder).await?;
    }
    Ok(Json(task))
}
