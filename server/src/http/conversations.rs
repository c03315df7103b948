//! The routes that read, search, list and hand over conversations.

use std::cmp::Reverse;

use axum::extract::{Path, State};
use axum::{Extension, Json};
use overpane_base::Error;
use overpane_base::environment::Environment;
use overpane_conversations::{Shelf, past};
use overpane_shared::agent::AgentState;
use overpane_shared::code::Span;
use overpane_shared::conversation::{
    HandOver, MAX_ENTRIES, Page, PastConversation, SearchResults, Snippet, TurnSummary,
};
use overpane_shared::pane::{Pane, Status};
use overpane_shared::people::Right;
use overpane_shared::routes;
use overpane_shared::routes::queries::{ConversationQuery, PastQuery, WordsQuery};
use overpane_workspace::{highlight, to_the_end};

use super::error::{ApiError, Body, Query, Reply};
use super::everywhere::Everywhere;
use super::{App, Shared};
use crate::caller::Caller;
use crate::panes::Handle;
use crate::people::{Access, Visibility};

const MAX_HITS: usize = 200;

/// In bytes.
const MAX_WORDS: usize = 500;

pub async fn show(
    State(app): Shared,
    pane: Handle,
    Extension(access): Extension<Access>,
    Extension(caller): Extension<Caller>,
    Query(mut query): Query<ConversationQuery>,
) -> Reply<Page> {
    // They hold the contents of files.
    query.details &= access.person.may(Right::Operate) && matches!(caller, Caller::Person { .. });
    let is_whole = query.after.or(query.before).or(query.around).is_none() && query.subagent.is_none();
    if is_whole {
        pane.sync().await;
    }
    let page = app.services.conversations.page(pane.id, query).await;
    let page = page.unwrap_or_else(|error| Page { problem: Some(error.to_string()), ..Page::default() });
    let mut page = match is_whole && (page.entries.is_empty() || page.problem.is_some()) && !page.is_reading {
        true => with_reported_turns(&app, &pane.info(), page).await?,
        false => page,
    };
    if !access.person.may(Right::Operate) {
        // It may name any file.
        page.problem = page.problem.map(|_| "The agent's own record cannot be read.".to_owned());
    }
    Ok(Json(page))
}

/// Adds what hooks have told since the last entry that could be read.
async fn with_reported_turns(app: &App, pane: &Pane, mut page: Page) -> Result<Page, Error> {
    let mut reported = app.panes.reported_entries(pane.id).await?;
    if let Some(last) = page.entries.last() {
        let (at, turn) = (last.at.clone(), last.turn);
        reported.retain(|entry| entry.at > at && page.entries.iter().all(|read| read.text != entry.text));
        let first = reported.first().map_or(0, |first| first.turn);
        reported.iter_mut().for_each(|entry| entry.turn = entry.turn - first + turn + 1);
    }
    if reported.is_empty() {
        return Ok(page);
    }
    // An agent writes its first prompt down a moment after its hook has told of it.
    let is_early = pane.status == Status::Running
        && reported.len() == 1
        && pane
            .agent
            .as_ref()
            .is_some_and(|it| matches!(it.state, AgentState::Working | AgentState::NeedsYou));
    let missing =
        "The agent's own record was not found, so these are only the prompts and answers that it reported.";
    page.problem = page.problem.or_else(|| (!is_early).then(|| missing.to_owned()));
    reported.drain(..reported.len().saturating_sub(MAX_ENTRIES as usize));
    page.turns.extend(reported.chunk_by(|one, next| one.turn == next.turn).map(|entries| TurnSummary {
        turn: entries[0].turn,
        began_at: entries[0].at.clone(),
        ended_at: entries[entries.len() - 1].at.clone(),
        ..TurnSummary::default()
    }));
    page.entries.extend(reported);
    Ok(Page { revision: None, ..page })
}

pub async fn hand_over(
    State(app): Shared,
    pane: Handle,
    Extension(caller): Extension<Caller>,
    Body(to): Body<HandOver>,
) -> Reply<Pane> {
    Ok(Json(to_the_end(async move { app.panes.hand_over(&pane, to, caller.name()).await }).await?.info()))
}

async fn shelves(app: &App) -> Vec<Shelf> {
    app.panes.shelves(app.services.login.get().await, &Environment::new())
}

pub async fn list_past(State(app): Shared, Query(query): Query<PastQuery>) -> Reply<Vec<PastConversation>> {
    let (shelves, folder) = (shelves(&app).await, query.cwd.map(|cwd| app.panes.folder(Some(&cwd))));
    let listing = tokio::task::spawn_blocking(move || past::list(&shelves, folder.as_deref()));
    let mut all = listing.await.map_err(ApiError::bad)??;
    all.iter_mut().for_each(|past| past.pane = app.panes.holder(&past.id));
    Ok(Json(all))
}

pub async fn show_past(
    State(app): Shared,
    Path(id): Path<String>,
    Query(query): Query<ConversationQuery>,
) -> Reply<Page> {
    Ok(Json(app.services.conversations.past_page(shelves(&app).await, id, query).await?))
}

pub async fn search(
    State(app): Shared,
    mut visibility: Visibility,
    everywhere: Everywhere,
    Query(query): Query<WordsQuery>,
) -> Reply<SearchResults> {
    if query.text.trim().is_empty() || query.text.len() > MAX_WORDS || query.text.contains('\0') {
        return Err(ApiError::bad(format!("give some words to search for, of at most {MAX_WORDS} bytes")));
    }
    let panes =
        app.panes.all().into_iter().map(|pane| pane.id).filter(|id| visibility.reaches(*id)).collect();
    let own = async {
        let gap = super::usage::caught_up(&app).await;
        app.services
            .conversations
            .search(query.text.clone(), panes, MAX_HITS + 1)
            .await
            .map(|hits| (hits, gap))
    };
    let (own, (others, mut gaps)) =
        tokio::join!(own, everywhere.ask(routes::SEARCH_CONVERSATIONS.query(&query)));
    let (mut hits, gap) = own?;
    gaps.extend(gap);
    for (host, results) in others {
        hits.extend(results.hits);
        gaps.extend(results.gaps.iter().map(|gap| format!("On {host}: {gap}")));
    }
    let has_more = hits.len() > MAX_HITS;
    hits.sort_by_cached_key(|hit| Reverse((hit.at.clone(), hit.text.clone(), hit.pane)));
    // A conversation that has been continued is in each pane that has held it.
    hits.dedup_by(|one, kept| (&one.at, &one.text) == (&kept.at, &kept.text) && one.pane != kept.pane);
    if has_more {
        hits.truncate(MAX_HITS);
        gaps.push("These are only the newest. Add a word to find older ones.".to_owned());
    }
    Ok(Json(SearchResults { hits, gaps }))
}

pub async fn colours(Body(code): Body<Snippet>) -> Reply<Vec<Vec<Span>>> {
    /// Colouring is slow, and a page of answers asks for much of it at once.
    static ONE_AT_A_TIME: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());
    let turn = ONE_AT_A_TIME.lock().await;
    let colouring = tokio::task::spawn_blocking(move || {
        let _turn = turn;
        highlight::snippet(&code.language, &code.text[..code.text.floor_char_boundary(Snippet::MAX_TEXT)])
    });
    Ok(Json(colouring.await.map_err(ApiError::bad)?))
}
