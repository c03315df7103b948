//! The routes that list, start, read, feed and end panes.

use axum::extract::State;
use axum::{Extension, Json};
use overpane_base::Error;
use overpane_shared::api::{Keys, Launch, Rename, Resume, Text};
use overpane_shared::geometry::Size;
use overpane_shared::keys::{self, KeyPress};
use overpane_shared::pane::Pane;
use overpane_shared::people::Right;
use overpane_shared::routes::queries::{ReadingQuery, RemovalQuery};
use overpane_shared::sandbox::HostRule;
use overpane_workspace::to_the_end;

use super::Shared;
use super::error::{ApiError, Body, Query, Reply};
use super::guard::insist;
use super::hosts::Anywhere;
use crate::caller::Caller;
use crate::panes::Handle;
use crate::people::{Access, Visibility};

pub async fn list(State(app): Shared, mut visibility: Visibility) -> Json<Vec<Pane>> {
    Json(visibility.panes(app.panes.everywhere().await))
}

pub async fn launch(
    State(app): Shared,
    Extension(caller): Extension<Caller>,
    Body(mut launch): Body<Launch>,
) -> Reply<Pane> {
    launch.by = Some(caller.name());
    if let Caller::Agent { pane, .. } = caller {
        launch.parent = Some(pane);
        // Making one runs git's hooks and the set-up script, and would take the spawn out of the folder.
        if launch.worktree.is_some() && app.panes.get(pane).is_none_or(|own| own.info().sandbox.is_some()) {
            return Err(ApiError::bad("not spawned: a worktree would be outside its parent's sandbox"));
        }
    }
    if launch.worktree.is_some() && launch.conversation.is_some() {
        return Err(ApiError::bad("a conversation goes on in its own folder, so it takes no `worktree`"));
    }
    if let Some(branch) = launch.worktree.take() {
        return Ok(Json(to_the_end(async move { app.workspace.launch_on(&branch, launch).await }).await?));
    }
    Ok(Json(app.panes.launch(launch).await?.info()))
}

pub async fn show(State(app): Shared, Anywhere(id): Anywhere, mut visibility: Visibility) -> Reply<Pane> {
    if let Some(pane) = app.panes.get(id) {
        pane.sync().await;
        if pane.info().conversation_revision.is_some() {
            app.services.conversations.catch_up(Some(id)).await;
            pane.settled().await;
        }
    }
    let pane = app.panes.info(id).and_then(|pane| visibility.pane(pane));
    Ok(Json(pane.ok_or_else(|| Error::NoPane(id.to_string()))?))
}

pub async fn rename(State(app): Shared, pane: Handle, Body(rename): Body<Rename>) -> Reply<Pane> {
    app.panes.rename(&pane, rename.name).await?;
    Ok(Json(pane.info()))
}

pub async fn text(
    pane: Handle,
    Extension(access): Extension<Access>,
    Query(reading): Query<ReadingQuery>,
) -> Reply<Text> {
    if reading.history {
        insist(&access.person, Right::ReadHistory)?;
    }
    let text = match reading.history {
        false => pane.screen().await?.text(),
        true => pane.transcript().await?,
    };
    Ok(Json(Text { text }))
}

pub async fn input(
    pane: Handle,
    Extension(caller): Extension<Caller>,
    Body(input): Body<Text>,
) -> Reply<Pane> {
    pane.driven_by(caller.name());
    pane.input(input.text.into_bytes()).await?;
    Ok(Json(pane.info()))
}

pub async fn keys(
    pane: Handle,
    Extension(caller): Extension<Caller>,
    Body(named): Body<Keys>,
) -> Reply<Pane> {
    let presses: Result<Vec<KeyPress>, _> = named.keys.iter().map(|name| name.parse()).collect();
    let (presses, screen) = (presses.map_err(ApiError::bad)?, pane.screen().await?);
    pane.driven_by(caller.name());
    pane.input(presses.iter().flat_map(|press| keys::encode(press, &screen.head().modes)).collect()).await?;
    Ok(Json(pane.info()))
}

pub async fn resize(pane: Handle, Body(size): Body<Size>) -> Reply<Pane> {
    pane.resize(size).await?;
    Ok(Json(pane.info()))
}

pub async fn rule_on_host(
    pane: Handle,
    Extension(caller): Extension<Caller>,
    Body(rule): Body<HostRule>,
) -> Reply<Pane> {
    pane.rule_on_host(rule, caller.name()).await?;
    Ok(Json(pane.info()))
}

pub async fn kill(pane: Handle) -> Reply<Pane> {
    pane.kill().await?;
    Ok(Json(pane.info()))
}

pub async fn resume(pane: Handle, Body(resume): Body<Option<Resume>>) -> Reply<Pane> {
    start_again(pane, false, resume.unwrap_or_default()).await
}

pub async fn restart(pane: Handle, Body(resume): Body<Option<Resume>>) -> Reply<Pane> {
    start_again(pane, true, resume.unwrap_or_default()).await
}

async fn start_again(pane: Handle, force: bool, Resume { fresh }: Resume) -> Reply<Pane> {
    let work = async move {
        if fresh {
            pane.resume_fresh(force).await?
        } else {
            pane.resume(force).await?
        };
        Ok(Json(pane.info()))
    };
    Ok(to_the_end(work).await?)
}

/// The caller may be in the pane that it removes, and go with it.
pub async fn remove(pane: Handle, Query(removal): Query<RemovalQuery>) -> Reply<Pane> {
    Ok(to_the_end(async move { pane.remove(removal.force).await.map(|()| Json(pane.info())) }).await?)
}
