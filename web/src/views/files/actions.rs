//! What a person can do with a file.

use overpane_shared::files::{Edit, Move, Save, SaveAs};
use wasm_bindgen::JsCast;
use web_sys::{File, HtmlElement, HtmlInputElement};

use super::asking::Item;
use super::jobs::Job;
use super::store::Files;
use crate::connection::api::Error;
use crate::connection::files as api;
use crate::dom;
use crate::model::desk::layout::Place;
use crate::model::files::tabs::{Draft, Subject, Tab};
use crate::model::files::{below, folder_of, join, name_of, resolve};
use crate::model::recovery::{Done, assurance, named};
use crate::views::app::Msg;

/// As the tree writes it. What the server will refuse is left as it is.
fn tidy(path: String) -> String {
    resolve("", &path).filter(|_| !path.starts_with('/')).unwrap_or(path)
}

impl Files {
    pub fn fail(&self, error: Error) {
        self.send(Msg::Failed(error.message));
    }

    pub fn open(&self, path: &str, line: Option<u32>) {
        self.change(|state| {
            state.tree.reveal(path);
            state.tabs.open(Subject::File(path.to_owned()), line);
            state.reading = true;
        });
        self.refresh();
    }

    pub fn open_name(&self) {
        if self.state().names.waiting {
            return self.change(|state| state.names.entered = true);
        }
        let names = self
            .change(|state| (!state.names.found.hits.is_empty()).then(|| std::mem::take(&mut state.names)));
        if let Some(hit) = names.as_ref().and_then(|names| names.found.hits.get(names.at)) {
            self.open(&hit.path, None);
        }
    }

    /// Acts at once, or after a question if the tab has edits.
    pub fn give_up_edits(&self, id: u32, act: impl Fn(&Self) + 'static) {
        let unsaved = self.state().tabs.all.iter().find(|tab| tab.id == id && tab.is_unsaved()).cloned();
        let Some(path) = unsaved.as_ref().and_then(Tab::path) else { return act(self) };
        let loss = format!("Your edits to {path} are not saved.");
        self.confirm("Discard your edits?".into(), loss, "Discard", act);
    }

    pub fn close(&self, id: u32) {
        self.give_up_edits(id, move |files| {
            files.change(|state| state.tabs.close(|tab| tab.id == id));
            files.run(Job::Document);
        });
    }

    pub fn save(&self, id: u32) {
        let begun = self.change(|state| {
            let tab = state.tabs.get(id).filter(|tab| tab.is_unsaved())?;
            if tab.is_overtaken() && !(tab.merge() && tab.is_unsaved()) {
                return None;
            }
            let (path, draft) = (tab.path()?.to_owned(), tab.draft.as_mut().filter(|draft| !draft.saving)?);
            (draft.saving, draft.refusal) = (true, None);
            Some(Save { path, text: draft.text.to_string(), version: draft.version.clone() })
        });
        let Some(save) = begun else { return };
        self.spawn(async move |files| {
            let answer = api::save(files.task_id, &save).await;
            files.change_tab(id, |tab| match (answer, &mut tab.draft) {
                (Ok(document), _) => tab.saved(save.text.into(), document),
                (Err(error), Some(draft)) => (draft.saving, draft.refusal) = (false, Some(error.message)),
                (Err(_), None) => {}
            });
            files.refresh();
        });
    }

    /// Asks where, and moves from the editor to the new file.
    pub fn save_as(&self, id: u32) {
        let Some(tab) = self.state().tabs.all.iter().find(|tab| tab.id == id).cloned() else { return };
        let first = tab.path().unwrap_or_default().to_owned();
        let Some(Draft { text, original, .. }) = tab.draft else { return };
        let title = "Save your text as another file".to_owned();
        self.ask_path(title, "Create", first, async move |files: Self, path: String| {
            let save = SaveAs { path: tidy(path), text: text.to_string(), original: original.to_string() };
            api::save_as(files.task_id, &save).await?;
            files.change_tab(id, |tab| tab.draft = None);
            files.open(&save.path, None);
            Ok(())
        });
    }

    /// Asks where, and opens the new file.
    pub fn write_new(
        &self,
        title: &str,
        first: String,
        text: String,
        then: impl Fn(&Self) + Clone + 'static,
    ) {
        self.ask_path(title.to_owned(), "Create", first, async move |files: Self, path: String| {
            let path = tidy(path);
            api::create(files.task_id, &path, &text).await?;
            then(&files);
            files.open(&path, None);
            Ok(())
        });
    }

    pub fn new_file(&self, folder: &str) {
        self.write_new("New file", join(folder, ""), String::new(), |_| {});
    }

    pub fn new_folder(&self, folder: &str) {
        self.ask_path("New folder".into(), "Create", join(folder, ""), async |files: Self, path: String| {
            api::create_folder(files.task_id, &path).await?;
            files.change(|state| state.tree.reveal(&tidy(path)));
            Ok(())
        });
    }

    fn rename(&self, path: &str) {
        let (title, from) = (format!("Rename or move {}", name_of(path)), path.to_owned());
        self.ask_path(title, "Rename", from.clone(), async move |files: Self, to: String| {
            let paths = Move { from, to: tidy(to) };
            api::rename(files.task_id, &paths).await?;
            files.change(|state| {
                state.tabs.rename(&paths.from, &paths.to);
                state.tree.reveal(&paths.to);
            });
            Ok(())
        });
    }

    fn delete(&self, path: &str) {
        let (entry, top) = (self.state().tree.entry(path).cloned().unwrap_or_default(), path.to_owned());
        let goes = move |tab: &Tab| tab.path().is_some_and(|path| below(path, &top).is_some());
        let mut loss = match entry.link {
            Some(target) => format!("The link {path} is removed. {target} stays."),
            None if entry.folder => format!("{path} and all that is in it are deleted. {}", assurance()),
            None => format!("{path} is deleted. {}", assurance()),
        };
        if self.state().tabs.all.iter().any(|tab| goes(tab) && tab.is_unsaved()) {
            loss += " Your unsaved edits go too, and are not kept.";
        }
        let path = path.to_owned();
        self.confirm(format!("Delete {}?", name_of(&path)), loss, "Delete", move |files| {
            let (path, goes) = (path.clone(), goes.clone());
            files.spawn(async move |files| {
                match api::delete(files.task_id, &path).await {
                    Ok(kept) => {
                        files.change(|state| state.tabs.close(goes));
                        files.offer_undo(format!("Deleted {}.", named(&[path])), kept.checkpoint);
                    }
                    Err(error) => files.fail(error),
                }
                files.refresh();
            })
        });
    }

    pub fn offer_undo(&self, said: String, checkpoints: impl IntoIterator<Item = u32>) {
        self.send(Done::kept(said, self.task_id, checkpoints).into());
    }

    async fn transfer<T>(&self, words: String, work: impl Future<Output = T>) -> T {
        self.change(|state| state.transfers.push(words.clone()));
        let result = work.await;
        self.change(|state| state.transfers.retain(|other| *other != words));
        result
    }

    /// Opens the browser's picker, which comes back with the folder.
    pub fn pick_files(&self, folder: &str) {
        if let Ok(Some(picker)) = dom::document().query_selector(".files [type=file]") {
            picker.unchecked_ref::<HtmlInputElement>().set_name(folder);
            picker.unchecked_ref::<HtmlElement>().click();
        }
    }

    pub fn upload(&self, folder: String, chosen: Vec<File>, replace: bool) {
        self.spawn(async move |files| {
            let (mut taken, mut replaced, mut checkpoints) = (Vec::new(), Vec::new(), Vec::new());
            for file in chosen {
                let path = join(&folder, &file.name());
                match files
                    .transfer(format!("Uploading {path}…"), api::upload(files.task_id, &path, &file, replace))
                    .await
                {
                    Ok(kept) => {
                        files.change(|state| state.tree.reveal(&path));
                        replaced.extend(kept.checkpoint.map(|_| path));
                        checkpoints.extend(kept.checkpoint);
                    }
                    Err(Error { status: Some(409), .. }) if !replace => taken.push(file),
                    Err(error) => {
                        files.send(Msg::Failed(format!("{path} was not uploaded: {}", error.message)))
                    }
                }
                files.refresh();
            }
            if !replaced.is_empty() {
                files.offer_undo(format!("Replaced {}.", named(&replaced)), checkpoints);
            }
            if !taken.is_empty() {
                let paths: Vec<String> = taken.iter().map(|file| join(&folder, &file.name())).collect();
                let loss = format!("The upload takes the place of {}. {}", paths.join(", "), assurance());
                let again = move |files: &Self| files.upload(folder.clone(), taken.clone(), true);
                files.confirm("Replace what is there?".into(), loss, "Replace", again);
            }
        });
    }

    /// A plain link would not carry the page's key.
    pub fn download(&self, path: &str) {
        let path = path.to_owned();
        let download = async move |files: &Self| -> Result<(), Error> {
            let blob =
                files.transfer(format!("Downloading {path}…"), api::download(files.task_id, &path)).await?;
            Ok(dom::save(&blob, name_of(&path))?)
        };
        self.spawn(async move |files| download(&files).await.unwrap_or_else(|error| files.fail(error)));
    }

    pub fn edit_in_pane(&self, path: &str, line: Option<u32>) {
        let edit = Edit { path: path.to_owned(), line, size: None };
        self.spawn(async move |files| match api::editor(files.task_id, &edit).await {
            Ok(pane) => files.send(Msg::Launched(pane.into(), Place::NewTab)),
            Err(error) => files.fail(error),
        });
    }

    pub fn items(&self, path: &str, is_folder: bool, line: Option<u32>) -> Vec<Item> {
        let item = |label, act: fn(&Self, &str)| {
            let path = path.to_owned();
            self.item(label, move |files| act(files, &path))
        };
        let own = path.to_owned();
        let mut items = match is_folder {
            true => vec![
                item("New file", Self::new_file),
                item("New folder", Self::new_folder),
                item("Upload files", Self::pick_files),
            ],
            false => vec![
                self.item("Open in $EDITOR", move |files| files.edit_in_pane(&own, line)),
                item("Download", Self::download),
                item("New file beside it", |files, path| files.new_file(folder_of(path))),
            ],
        };
        if !path.is_empty() {
            items.extend([item("Rename or move", Self::rename), item("Delete", Self::delete)]);
        }
        items
    }
}
