//! The routes of a task's files and notes. `task` is where its routes begin.

use overpane_shared::api::{Text, Upload};
use overpane_shared::checkpoints::Kept;
use overpane_shared::files::{
    Blame, Colours, Document, Edit, Folders, Found, Listing, Move, Note, Save, SaveAs,
};
use overpane_shared::pane::{Pane, PaneId};
use serde::de::DeserializeOwned;
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, File};

use super::api::{Body, Error, call, escape, json, parse, respond};

fn at(task: &str, what: &str, path: &str) -> String {
    format!("{task}/files{what}?path={}", escape(path))
}

async fn get<T: DeserializeOwned>(route: String) -> Result<T, Error> {
    parse(call("GET", &route, Body::None).await?)
}

pub async fn tree(task: &str, folders: Vec<String>) -> Result<Vec<Listing>, Error> {
    parse(call("POST", &format!("{task}/tree"), json(&Folders { folders })).await?)
}

/// None if it still has the version that is known.
pub async fn read(task: &str, path: &str, known: Option<&str>) -> Result<Option<Document>, Error> {
    get(format!("{}&known={}", at(task, "", path), known.unwrap_or_default())).await
}

pub async fn colours(task: &str, path: &str) -> Result<Colours, Error> {
    get(at(task, "/colours", path)).await
}

pub async fn blame(task: &str, path: &str) -> Result<Blame, Error> {
    get(at(task, "/blame", path)).await
}

pub async fn names(task: &str, query: &str) -> Result<Found, Error> {
    get(format!("{task}/files/names?query={}", escape(query))).await
}

pub async fn search(task: &str, query: &str, regex: bool, case: bool) -> Result<Found, Error> {
    get(format!("{task}/files/search?query={}&regex={regex}&case={case}", escape(query))).await
}

pub async fn locate(task: &str, path: &str, pane: PaneId) -> Result<String, Error> {
    Ok(get::<Upload>(format!("{}&pane={pane}", at(task, "/locate", path))).await?.path)
}

pub async fn download(task: &str, path: &str) -> Result<Blob, Error> {
    let response = respond("GET", &format!("/api/v1{}", at(task, "/download", path)), Body::Awaited).await?;
    Ok(JsFuture::from(response.blob()?).await?.unchecked_into())
}

pub async fn save(task: &str, save: &Save) -> Result<Document, Error> {
    parse(call("PUT", &format!("{task}/files"), json(save)).await?)
}

pub async fn save_as(task: &str, save: &SaveAs) -> Result<(), Error> {
    call("POST", &format!("{task}/files/save-as"), json(save)).await.map(drop)
}

pub async fn upload(task: &str, path: &str, file: &File, replace: bool) -> Result<Kept, Error> {
    parse(call("POST", &format!("{}&replace={replace}", at(task, "", path)), Body::File(file)).await?)
}

pub async fn create(task: &str, path: &str, text: &str) -> Result<(), Error> {
    upload(task, path, &File::new_with_str_sequence(&js_sys::Array::of1(&text.into()), "")?, false)
        .await
        .map(drop)
}

pub async fn create_folder(task: &str, path: &str) -> Result<(), Error> {
    call("POST", &at(task, "/folder", path), Body::None).await.map(drop)
}

pub async fn rename(task: &str, paths: &Move) -> Result<(), Error> {
    call("PATCH", &format!("{task}/files"), json(paths)).await.map(drop)
}

pub async fn delete(task: &str, path: &str) -> Result<Kept, Error> {
    parse(call("DELETE", &at(task, "", path), Body::Awaited).await?)
}

pub async fn editor(task: &str, edit: &Edit) -> Result<Pane, Error> {
    parse(call("POST", &format!("{task}/files/editor"), json(edit)).await?)
}

pub async fn notes(task: &str) -> Result<Vec<Note>, Error> {
    get(format!("{task}/notes")).await
}

pub async fn add_note(task: &str) -> Result<Note, Error> {
    parse(call("POST", &format!("{task}/notes"), json(&Text { text: String::new() })).await?)
}

pub async fn save_note(task: &str, note: &Note) -> Result<Note, Error> {
    parse(call("PUT", &format!("{task}/notes/{}", note.id), json(note)).await?)
}

pub async fn discard_note(task: &str, note: u32) -> Result<Kept, Error> {
    parse(call("DELETE", &format!("{task}/notes/{note}"), Body::None).await?)
}
