//! Adds a repository or a plain folder.

use overpane_shared::hosts::LOCAL;
use overpane_shared::workspace::Project;
use yew::prelude::*;

use super::Work;
use crate::connection::workspace;
use crate::model::desk::words;
use crate::views::answer::use_attempt;
use crate::views::app::Msg;
use crate::views::context::{use_desk, use_send};
use crate::views::controls::{button, on_enter, text_box, typed};
use crate::views::dialogs::folders::Folders;
use crate::views::dialogs::{Dialog, Modal};
use crate::views::hosts;

#[derive(Properties, PartialEq)]
pub struct Props {
    /// A host and a folder.
    pub place: Option<(String, String)>,
}

#[component]
pub fn AddProject(Props { place }: &Props) -> Html {
    let (desk, send) = (&use_desk(), &use_send());
    let (host, folder) = place.clone().unwrap_or_else(|| (LOCAL.to_owned(), String::new()));
    let folder = use_state(|| words::short_path(&folder, desk.home_on(&host)));
    let (host, attempt) = (use_state(|| host), use_attempt());
    let (set_host, set_folder) = (host.setter(), folder.setter());
    let move_to = Callback::from(move |host| {
        set_host.set(host);
        set_folder.set(String::new());
    });
    let (path, input) = (or_home(&folder), use_node_ref());
    let added = send.reform(|project: Project| match project.tasks.iter().any(|task| task.git.is_some()) {
        true => Msg::Open(Dialog::Work(Work::NewTask(Some(project.id)))),
        false => Msg::CloseDialog,
    });
    let submit = {
        let (attempt, host, input) = (attempt.clone(), (*host).clone(), input.clone());
        Callback::from(move |()| {
            attempt.make(workspace::add_project(host.clone(), or_home(&typed(&input))), added.clone())
        })
    };
    let (home, setter) = (desk.home_on(&host).to_owned(), folder.setter());
    let choose = Callback::from(move |path: String| setter.set(words::short_path(&path, &home)));
    html! {
        <Modal class="launcher add-project" label="Add a project">
            <p class="aside">{"Choose a git repository, to give each task a worktree of its own, or any folder."}</p>
            {hosts::field(desk, &host, &move_to)}
            <div onkeydown={on_enter(submit.clone())}>
                {text_box(&input, "folder", &folder, "~", folder.setter().into())}
            </div>
            <Folders host={(*host).clone()} {path} {choose} />
            {attempt.failure()}
            <footer>
                {button("button", "Cancel", send.reform(|_| Msg::CloseDialog))}
                {button("button primary", if attempt.is_busy() { "Adding…" } else { "Add" }, submit.reform(drop))}
            </footer>
        </Modal>
    }
}

fn or_home(folder: &str) -> String {
    if folder.trim().is_empty() { "~" } else { folder.trim() }.to_owned()
}
