//! Adds a repository or a plain folder.

use std::rc::Rc;

use overpane_shared::workspace::Project;
use yew::prelude::*;

use super::Work;
use crate::connection::workspace;
use crate::model::desk::{Desk, words};
use crate::views::answer::use_attempt;
use crate::views::app::Msg;
use crate::views::controls::{button, on_enter, text_box};
use crate::views::dialogs::folders::Folders;
use crate::views::dialogs::{Dialog, Modal};

#[derive(Properties, PartialEq)]
pub struct Props {
    pub folder: String,
    pub desk: Rc<Desk>,
    pub send: Callback<Msg>,
}

#[component]
pub fn AddProject(Props { folder, desk, send }: &Props) -> Html {
    let (folder, attempt) = (use_state(|| words::short_path(folder, &desk.home)), use_attempt());
    let path = if folder.trim().is_empty() { "~".to_owned() } else { folder.trim().to_owned() };
    let added = send.reform(|project: Project| match project.tasks.iter().any(|task| task.git.is_some()) {
        true => Msg::Open(Dialog::Work(Work::NewTask(Some(project.id)))),
        false => Msg::CloseDialog,
    });
    let submit = {
        let (attempt, path) = (attempt.clone(), path.clone());
        Callback::from(move |()| attempt.make(workspace::add_project(path.clone()), added.clone()))
    };
    let (home, setter) = (desk.home.clone(), folder.setter());
    let choose = Callback::from(move |path: String| setter.set(words::short_path(&path, &home)));
    html! {
        <Modal class="launcher add-project" label="Add a project" {send}>
            <p class="aside">{"Choose a git repository, to give each task a worktree of its own, or any folder."}</p>
            <div onkeydown={on_enter(submit.clone())}>
                {text_box(&NodeRef::default(), "folder", &folder, "~", folder.setter().into())}
            </div>
            <Folders {path} {choose} />
            {attempt.failure()}
            <footer>
                {button("button", "Cancel", send.reform(|_| Msg::CloseDialog))}
                {button("button primary", if attempt.is_busy() { "Adding…" } else { "Add" }, submit.reform(drop))}
            </footer>
        </Modal>
    }
}
