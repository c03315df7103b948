//! What the launcher offers: programs and folders.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use overpane_agents::manifest::Manifest;
use overpane_base::environment::user_shell;
use overpane_shared::api::{Folder, Launcher, Program};
use overpane_shared::routes::queries::FolderQuery;

use super::Shared;
use super::error::{ApiError, Query, Reply};

const SHELLS: [&str; 5] = ["bash", "zsh", "fish", "nu", "sh"];

pub async fn choices(State(app): Shared) -> Reply<Launcher> {
    let panes = &app.panes;
    let path = app.services.config.env.get("PATH").or(app.services.login.get().await.get("PATH"));
    let is_installed = |program: &str| which::which_in(program, path, "/").is_ok();
    let agent = |known: &Arc<Manifest>| {
        let program = known.programs.iter().find(|program| is_installed(program))?;
        Some(Program {
            label: known.label.clone(),
            argv: vec![program.clone()],
            agent: Some(known.kind.clone()),
        })
    };
    let mut programs: Vec<Program> = panes.catalog().all().filter_map(agent).collect();
    programs.extend(app.services.config.profiles.iter().map(|(name, profile)| Program {
        label: name.clone(),
        argv: vec![format!("@{name}")],
        agent: Some(profile.agent.clone()),
    }));
    let (own, mut listed) = (user_shell(), BTreeSet::new());
    for shell in [own.as_str()].into_iter().chain(SHELLS).filter(|shell| is_installed(shell)) {
        let label = shell.rsplit('/').next().unwrap_or(shell);
        if listed.insert(label) {
            programs.push(Program { label: label.to_owned(), argv: vec![shell.to_owned()], agent: None });
        }
    }
    let mut recent_folders = app.services.store.recent_folders().await?;
    recent_folders.retain(|folder| Path::new(folder).is_dir());
    Ok(Json(Launcher { programs, folder: text(&panes.folder(None)), recent_folders }))
}

pub async fn folder(State(app): Shared, Query(place): Query<FolderQuery>) -> Reply<Folder> {
    let path = app.panes.folder(place.path.as_deref());
    let listing = tokio::task::spawn_blocking(move || {
        let entries =
            fs::read_dir(&path).map_err(|error| ApiError::bad(format!("cannot open {path:?}: {error}")))?;
        let inner = entries.flatten().filter(|entry| entry.path().is_dir());
        let mut folders: Vec<String> =
            inner.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        folders.sort_by_cached_key(|name| name.to_lowercase());
        Ok(Json(Folder { path: text(&path), parent: path.parent().map(text), folders }))
    });
    listing.await.map_err(ApiError::bad)?
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}
