//! The routes of a task's files and notes.

use overpane_shared::api::Text;
use overpane_shared::checkpoints::Kept;
use overpane_shared::files::{
    Blame, Colours, Document, Edit, Folders, Found, Listing, Move, Note, Save, SaveAs, Unsaved,
};
use overpane_shared::pane::{Pane, PaneId};
use overpane_shared::routes;
use overpane_shared::routes::queries::{DestinationQuery, FileQuery, PathQuery, SearchQuery};
use overpane_shared::workspace::TaskId;
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, File};

use super::api::{Error, Mode, call, call_patiently, call_with_file, open, perform};

fn file(path: &str) -> FileQuery {
    FileQuery { path: path.to_owned(), ..FileQuery::default() }
}

pub async fn tree(task: TaskId, folders: Vec<String>) -> Result<Vec<Listing>, Error> {
    call(routes::LIST_FILES.of(task).body(&Folders { folders })).await
}

/// None if it still has the version that is known.
pub async fn read(task: TaskId, path: &str, known: Option<&str>) -> Result<Option<Document>, Error> {
    call(routes::READ_FILE.of(task).query(&FileQuery { known: known.map(str::to_owned), ..file(path) })).await
}

pub async fn colours(task: TaskId, path: &str) -> Result<Colours, Error> {
    call(routes::COLOUR_FILE.of(task).query(&file(path))).await
}

pub async fn colours_of_text(task: TaskId, unsaved: &Unsaved) -> Result<Colours, Error> {
    call(routes::COLOUR_TEXT.of(task).body(unsaved)).await
}

pub async fn blame(task: TaskId, path: &str) -> Result<Blame, Error> {
    call(routes::BLAME_FILE.of(task).query(&file(path))).await
}

pub async fn names(task: TaskId, query: &str) -> Result<Found, Error> {
    call(routes::FIND_FILES.of(task).query(&SearchQuery { query: query.to_owned(), ..Default::default() }))
        .await
}

pub async fn search(task: TaskId, query: &str, regex: bool, case: bool) -> Result<Found, Error> {
    call(routes::SEARCH_FILES.of(task).query(&SearchQuery { query: query.to_owned(), regex, case })).await
}

pub async fn locate(task: TaskId, path: &str, pane: PaneId) -> Result<String, Error> {
    let query = FileQuery { pane: Some(pane.to_string()), ..file(path) };
    Ok(call(routes::LOCATE_FILE.of(task).query(&query)).await?.path)
}

pub async fn download(task: TaskId, path: &str) -> Result<Blob, Error> {
    let response = open(routes::DOWNLOAD_FILE.of(task).query(&file(path)), Mode::Patient).await?;
    Ok(JsFuture::from(response.blob()?).await?.unchecked_into())
}

pub async fn save(task: TaskId, save: &Save) -> Result<Document, Error> {
    call(routes::SAVE_FILE.of(task).body(save)).await
}

pub async fn save_as(task: TaskId, save: &SaveAs) -> Result<(), Error> {
    perform(routes::SAVE_FILE_AS.of(task).body(save)).await
}

pub async fn upload(task: TaskId, path: &str, file: &File, replace: bool) -> Result<Kept, Error> {
    call_with_file(
        routes::UPLOAD_FILE.of(task).query(&DestinationQuery { path: path.to_owned(), replace }),
        file,
    )
    .await
}

pub async fn create(task: TaskId, path: &str, text: &str) -> Result<(), Error> {
    let file = File::new_with_str_sequence(&js_sys::Array::of1(&text.into()), "")?;
    upload(task, path, &file, false).await.map(drop)
}

pub async fn create_folder(task: TaskId, path: &str) -> Result<(), Error> {
    perform(routes::CREATE_FOLDER.of(task).query(&PathQuery { path: path.to_owned() })).await
}

pub async fn rename(task: TaskId, paths: &Move) -> Result<(), Error> {
    perform(routes::RENAME_FILE.of(task).body(paths)).await
}

pub async fn delete(task: TaskId, path: &str) -> Result<Kept, Error> {
    call_patiently(routes::DELETE_FILE.of(task).query(&PathQuery { path: path.to_owned() })).await
}

pub async fn editor(task: TaskId, edit: &Edit) -> Result<Pane, Error> {
    call(routes::EDIT_FILE.of(task).body(edit)).await
}

pub async fn notes(task: TaskId) -> Result<Vec<Note>, Error> {
    call(routes::LIST_NOTES.of(task)).await
}

pub async fn add_note(task: TaskId) -> Result<Note, Error> {
    call(routes::ADD_NOTE.of(task).body(&Text { text: String::new() })).await
}

pub async fn save_note(task: TaskId, note: &Note) -> Result<Note, Error> {
    call(routes::SAVE_NOTE.of(task).of(note.id).body(note)).await
}

pub async fn discard_note(task: TaskId, note: u32) -> Result<Kept, Error> {
    call(routes::DISCARD_NOTE.of(task).of(note)).await
}
