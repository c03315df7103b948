//! Stores a pasted or dropped file where a pane's program can read it. It goes when the pane is removed.

use std::path::Path;

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::http::StatusCode;
use overpane_base::files;
use overpane_shared::api::Upload;
use overpane_shared::routes::queries::UploadQuery;

use super::error::{ApiError, Query, Reply};
use super::{Shared, bodies};
use crate::panes::Handle;

pub async fn save(
    State(app): Shared,
    pane: Handle,
    Query(naming): Query<UploadQuery>,
    body: Body,
) -> Reply<Upload> {
    let failed = |error: std::io::Error| {
        ApiError(StatusCode::INTERNAL_SERVER_ERROR, format!("cannot store the file: {error}"))
    };
    let uploads = app.services.home.pane(pane.id).join("uploads");
    files::create_folder(&uploads).map_err(failed)?;
    // Until it is kept, this takes a half-written file with it on any way out.
    let folder = tempfile::Builder::new().prefix("").tempdir_in(&uploads).map_err(failed)?;
    let path = folder.path().join(plain_name(&naming.name));
    bodies::save(body, files::open(&path).map_err(failed)?, failed).await?;
    let _ = folder.keep();
    Ok(Json(Upload { path: path.to_string_lossy().into_owned() }))
}

/// The file's own name, with nothing in it that a shell or an agent's prompt would read as more.
fn plain_name(name: &str) -> String {
    let name = Path::new(name).file_name().map_or("file".into(), |name| name.to_string_lossy());
    let name = name.replace(|character: char| !character.is_alphanumeric() && !".-".contains(character), "_");
    // From the end, to keep the extension.
    name[name.ceil_char_boundary(name.len().saturating_sub(120))..].to_owned()
}
