//! The routes that list, read, find and change a task's files.

use std::path::PathBuf;
use std::sync::Arc;

use axum::extract::State;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::{Extension, Json, body};
use overpane_shared::api::{Launch, Upload};
use overpane_shared::checkpoints::{Cause, Kept};
use overpane_shared::files::{
    Blame, Colours, Document, Edit, Folders, Found, Listing, Move, Save, SaveAs, Unsaved,
};
use overpane_shared::pane::Pane;
use overpane_shared::routes::queries::{DestinationQuery, FileQuery, PathQuery, SearchQuery};
use overpane_workspace::files::change::{self, Arrival};
use overpane_workspace::files::find;
use overpane_workspace::files::{self, cannot, document, editor};
use overpane_workspace::paths::{self, Access};
use overpane_workspace::{Checkout, Error, Loss, blocking, to_the_end};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use tokio_util::codec::{BytesCodec, FramedRead};

use super::error::{ApiError, Body, Query, Reply};
use super::openapi::{Octets, Prepared};
use super::workspace::InTask;
use super::{App, Shared, bodies};
use crate::caller::Caller;

type By = Extension<Caller>;

type Large<T> = Result<Prepared<Json<T>>, ApiError>;

pub async fn tree(InTask(checkout): InTask, Body(Folders { folders }): Body<Folders>) -> Reply<Vec<Listing>> {
    Ok(Json(files::tree::list(checkout, folders).await?))
}

pub async fn read(InTask(checkout): InTask, Query(place): Query<FileQuery>) -> Large<Option<Document>> {
    let is_news = move |document: &Document| place.known.as_ref() != Some(&document.version);
    large(move || Ok(Some(document::read(&checkout, &place.path)?).filter(is_news))).await
}

pub async fn colours(InTask(checkout): InTask, Query(place): Query<FileQuery>) -> Large<Colours> {
    large(move || document::colours(&checkout, &place.path)).await
}

pub async fn colours_of_text(_: InTask, Body(Unsaved { path, text }): Body<Unsaved>) -> Large<Colours> {
    large(move || {
        Ok(Colours { version: String::new(), lines: overpane_workspace::highlight::lines(&path, &text) })
    })
    .await
}

pub async fn blame(InTask(checkout): InTask, Query(place): Query<FileQuery>) -> Reply<Blame> {
    Ok(Json(files::blame::blame(checkout, place.path).await?))
}

pub async fn names(InTask(checkout): InTask, Query(wanted): Query<SearchQuery>) -> Reply<Found> {
    Ok(Json(blocking(move || find::names(&checkout, &wanted.query)).await?))
}

pub async fn search(InTask(checkout): InTask, Query(wanted): Query<SearchQuery>) -> Large<Found> {
    large(move || find::search(&checkout, &wanted)).await
}

pub async fn locate(
    State(app): Shared,
    InTask(checkout): InTask,
    Query(place): Query<FileQuery>,
) -> Reply<Upload> {
    let pane = place.pane.map(|pane| app.panes.find(&pane)).transpose()?.map(|pane| pane.info());
    let path = blocking(move || {
        // Few shells tell their terminal of a `cd`.
        let now = pane.as_ref().and_then(|pane| overpane_base::platform::processes::folder(pane.pid?));
        let folders: Vec<PathBuf> = now.into_iter().chain(pane.map(|pane| pane.cwd.into())).collect();
        find::locate(&checkout, &place.path, &folders)
    });
    Ok(Json(Upload { path: path.await? }))
}

/// Always as plain bytes, so that no browser runs it.
pub async fn download(
    InTask(checkout): InTask,
    Query(FileQuery { path, .. }): Query<FileQuery>,
) -> Result<Prepared<Octets>, ApiError> {
    let name = utf8_percent_encode(path.rsplit('/').next().unwrap_or_default(), NON_ALPHANUMERIC);
    let headers = [
        (CONTENT_TYPE, "application/octet-stream".to_owned()),
        (CONTENT_DISPOSITION, format!("attachment; filename*=UTF-8''{name}")),
    ];
    let (file, _) =
        blocking(move || document::open(&checkout, &paths::inside(&checkout, &path, Access::Read)?, &path))
            .await?;
    let chunks = FramedRead::with_capacity(tokio::fs::File::from_std(file), BytesCodec::new(), 64 << 10);
    Ok(Prepared::new((headers, body::Body::from_stream(chunks))))
}

pub async fn save(
    State(app): Shared,
    InTask(checkout): InTask,
    by: By,
    Body(save): Body<Save>,
) -> Reply<Document> {
    let loss = Loss { cause: Cause::Save, path: save.path.clone(), by: by.name() };
    Ok(Json(alter(app, checkout, Some(loss), move |checkout| document::save(checkout, &save)).await?.0))
}

pub async fn save_as(
    State(app): Shared,
    InTask(checkout): InTask,
    Body(save): Body<SaveAs>,
) -> Reply<Document> {
    Ok(Json(alter(app, checkout, None, move |checkout| document::save_as(checkout, &save)).await?.0))
}

/// The body is the new file's content.
pub async fn create(
    State(app): Shared,
    InTask(checkout): InTask,
    by: By,
    Query(place): Query<DestinationQuery>,
    body: body::Body,
) -> Reply<Kept> {
    let loss = place.replace.then(|| Loss { cause: Cause::Replace, path: place.path.clone(), by: by.name() });
    let failed = cannot("create", &place.path);
    let (checkout, arrival) =
        blocking(move || Arrival::begin(&checkout, place.path).map(|arrival| (checkout, arrival))).await?;
    let file = arrival.draft.file.try_clone().map_err(&failed)?;
    bodies::save(body, file, |error| failed(error).into()).await?;
    Ok(Json(alter(app, checkout, loss, move |_| arrival.finish(place.replace)).await?.1))
}

pub async fn create_folder(
    State(app): Shared,
    InTask(checkout): InTask,
    Query(place): Query<PathQuery>,
) -> Reply<()> {
    alter(app, checkout, None, move |checkout| change::create_folder(checkout, &place.path)).await?;
    Ok(Json(()))
}

pub async fn rename(State(app): Shared, InTask(checkout): InTask, Body(paths): Body<Move>) -> Reply<()> {
    alter(app, checkout, None, move |checkout| change::rename(checkout, &paths)).await?;
    Ok(Json(()))
}

pub async fn delete(
    State(app): Shared,
    InTask(checkout): InTask,
    by: By,
    Query(place): Query<PathQuery>,
) -> Reply<Kept> {
    let loss = Loss { cause: Cause::Delete, path: place.path.clone(), by: by.name() };
    Ok(Json(alter(app, checkout, Some(loss), move |checkout| change::delete(checkout, &place.path)).await?.1))
}

pub async fn edit(
    State(app): Shared,
    Extension(caller): Extension<Caller>,
    InTask(checkout): InTask,
    Body(Edit { path, line, size }): Body<Edit>,
) -> Reply<Pane> {
    let (mut variables, cwd) = (app.services.login.get().await.clone(), Some(checkout.task.path.clone()));
    variables.extend(app.services.config.env.clone());
    let argv = blocking(move || {
        let file = paths::inside(&checkout, &path, Access::Write)?;
        document::open(&checkout, &file, &path)?;
        editor::command(|name| variables.get(name).cloned(), &file, line)
    });
    let launch = Launch { argv: argv.await?, cwd, size, by: Some(caller.name()), ..Launch::default() };
    Ok(Json(app.panes.launch(launch).await?.info()))
}

/// For an answer so long that even writing it as JSON would hold up the terminals.
async fn large<T: serde::Serialize + 'static>(
    work: impl FnOnce() -> Result<T, Error> + Send + 'static,
) -> Large<T> {
    Ok(blocking(|| Ok(Prepared::new(Json(work()?)))).await?)
}

/// Makes a change in its turn, once what it would lose is kept. Pages hear of it even if it fails, since a part may
/// have been done.
async fn alter<T: Send + 'static>(
    app: Arc<App>,
    checkout: Checkout,
    loss: Option<Loss>,
    work: impl FnOnce(&Checkout) -> Result<T, Error> + Send + 'static,
) -> Result<(T, Kept), Error> {
    let task = checkout.task.id;
    to_the_end(async move {
        let checkout = app.workspace.queued_for_files(task).await?;
        let checkpoint = match loss {
            Some(loss) => app.workspace.keep_path(&checkout, loss).await?,
            None => None,
        };
        let held = checkout.clone();
        let result = blocking(move || work(&checkout)).await;
        if let (Some(checkpoint), Err(Error::Invalid(_) | Error::Conflict(_))) = (checkpoint, &result) {
            app.workspace.forget_unneeded(&held, checkpoint).await;
        }
        app.workspace.touch(task);
        Ok((result?, Kept { checkpoint }))
    })
    .await
}
