//! The routes that prompt and interrupt agents, and keep their queues and the saved prompts.

use axum::extract::State;
use axum::http::StatusCode;
use axum::{Extension, Json};
use overpane_pane::check_prompt;
use overpane_shared::pane::Pane;
use overpane_shared::prompt::{Delivery, Prompt, QueueChange, Receipt, SavedPrompt};
use serde_json::json;

use super::Shared;
use super::error::{ApiError, Body, Reply};
use super::openapi::{Either, Prepared, Refused};
use crate::caller::Caller;
use crate::panes::Handle;

const SAVED: &str = "saved_prompts";
const MAX_SAVED: usize = 200;
const MAX_ID: usize = 100;

pub async fn send(
    State(app): Shared,
    pane: Handle,
    Extension(caller): Extension<Caller>,
    Body(prompt): Body<Prompt>,
) -> Result<Prepared<Either<Json<Receipt>, Refused<Receipt>>>, ApiError> {
    check_request_id(prompt.request_id.as_deref())?;
    let waits = prompt.wait;
    let receipt = app.panes.prompt(&pane, prompt, &caller).await?;
    if waits && receipt.outcome == Delivery::NeedsYou {
        app.panes.until_card(pane.id).await;
    }
    if waits && !receipt.timed_out {
        app.services.turns.catch_up_with(pane.info()).await;
    }
    if receipt.outcome != Delivery::Refused {
        return Ok(Prepared::new(Json(receipt)));
    }
    let mut body = json!(receipt);
    body["error"] = format!("not sent to {}: {}", pane.id, receipt.reason.unwrap_or_default()).into();
    Ok(Prepared::new((StatusCode::CONFLICT, Json(body))))
}

pub fn check_request_id(id: Option<&str>) -> Result<(), ApiError> {
    match id.is_none_or(|id| (1..=MAX_ID).contains(&id.len())) {
        true => Ok(()),
        false => Err(ApiError::bad(format!("`request_id` must take 1 to {MAX_ID} bytes"))),
    }
}

pub async fn change_queue(
    pane: Handle,
    Extension(caller): Extension<Caller>,
    Body(change): Body<QueueChange>,
) -> Reply<Pane> {
    pane.change_queue(change, caller.name()).await?;
    Ok(Json(pane.info()))
}

pub async fn interrupt(pane: Handle, Extension(caller): Extension<Caller>) -> Reply<Pane> {
    pane.interrupt(caller.name()).await?;
    Ok(Json(pane.info()))
}

pub async fn saved(State(app): Shared) -> Reply<Vec<SavedPrompt>> {
    let saved = app.services.store.setting(SAVED).await?;
    let unreadable = |error| ApiError(StatusCode::INTERNAL_SERVER_ERROR, format!("saved prompts: {error}"));
    Ok(Json(serde_json::from_str(saved.as_deref().unwrap_or("[]")).map_err(unreadable)?))
}

pub async fn save(State(app): Shared, Body(saved): Body<Vec<SavedPrompt>>) -> Reply<Vec<SavedPrompt>> {
    if saved.len() > MAX_SAVED {
        return Err(ApiError::bad(format!("at most {MAX_SAVED} prompts can be saved")));
    }
    saved.iter().try_for_each(|prompt| check_prompt(&prompt.text)).map_err(ApiError::bad)?;
    app.services.store.set_setting(SAVED, json!(saved).to_string()).await?;
    Ok(Json(saved))
}
