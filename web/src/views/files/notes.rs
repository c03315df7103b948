//! Scratch notes: their list, and one that is open.

use icondata_lu as lu;
use overpane_shared::pane::PaneId;
use yew::prelude::*;

use super::editor::TextArea;
use super::jobs::Job;
use super::store::{Files, State};
use super::trouble;
use crate::connection::files as api;
use crate::model::attention::main_agent;
use crate::model::desk::commands::PaneCommand;
use crate::model::files::notes::{Conflict, Sheet};
use crate::model::files::tabs::Subject;
use crate::model::recovery::assurance;
use crate::views::app::{ComposeMsg, Msg};
use crate::views::controls::{button, icon, icon_button};

impl Files {
    pub fn open_note(&self, id: u32) {
        self.change(|state| {
            state.tabs.open(Subject::Note(id), None);
            state.reading = true;
        });
        self.run(Job::Notes);
    }

    fn new_note(&self) {
        self.spawn(async |files| match api::add_note(files.task_id).await {
            Ok(note) => {
                let id = note.id;
                files.change(|state| state.notes.add(note));
                files.open_note(id);
            }
            Err(error) => files.fail(error),
        });
    }

    fn change_note(&self, id: u32, change: impl FnOnce(&mut Sheet)) {
        self.change(|state| state.notes.get(id).map(change));
        self.run(Job::Notes);
    }

    fn note_text(&self, id: u32) -> String {
        self.state().notes.find(id).map(|sheet| sheet.note.text.clone()).unwrap_or_default()
    }

    fn discard_note(&self, id: u32) {
        self.change(|state| {
            state.notes.discard(id);
            state.tabs.close(|tab| tab.subject == Subject::Note(id));
        });
        [Job::Notes, Job::Document].into_iter().for_each(|job| self.run(job));
    }

    fn ask_to_discard(&self, id: u32) {
        let title =
            self.state().notes.find(id).filter(|sheet| !sheet.note.text.trim().is_empty()).map(Sheet::title);
        let Some(title) = title else { return self.discard_note(id) };
        let loss = format!("“{title}” is removed for everyone on this task. {}", assurance());
        self.confirm("Discard this note?".into(), loss, "Discard", move |files| files.discard_note(id));
    }

    /// It goes into an agent's compose box, from where the person sends it.
    fn note_to_prompt(&self, id: u32, event: &MouseEvent) {
        let desk = self.around.borrow().desk.clone();
        let agents =
            desk.panes().iter().filter(|pane| pane.task == Some(self.task) && main_agent(pane).is_some());
        let give = move |pane: PaneId| {
            move |files: &Self| {
                files.send(Msg::RunOn(pane, PaneCommand::Compose));
                files.send(Msg::Compose(pane, ComposeMsg::Insert(files.note_text(id))));
            }
        };
        let items: Vec<_> = agents.map(|pane| self.item(&pane.name, give(pane.id))).collect();
        match &items[..] {
            [] => self.send(Msg::Failed("No agent runs in this task. Start one, then try again.".into())),
            [(_, only)] => only.emit(()),
            _ => self.menu(event, items),
        }
    }
}

fn problem(files: &Files, state: &State, what: &str) -> Option<Html> {
    let retry = files.on(|files, _| files.run(Job::Notes));
    Some(trouble(&format!("{what}: {}", state.notes.problem.as_ref()?), [("Retry", retry)]))
}

pub fn side(files: &Files, state: &State) -> Html {
    let row = |sheet: &Sheet| {
        let id = sheet.note.id;
        let is_shown = state.tabs.shown().is_some_and(|tab| tab.subject == Subject::Note(id));
        html! {
            <div key={id} class={classes!("file-row", is_shown.then_some("shown"))}>
                <button type="button" onclick={files.on(move |files, _| files.open_note(id))}>
                    {icon(lu::LuStickyNote)}<span class="label">{sheet.title()}</span>
                </button>
            </div>
        }
    };
    html! {
        <div key="notes" class="files-list">
            <header>{button("button", "New note", files.on(|files, _| files.new_note()))}</header>
            if let Some(problem) = problem(files, state, "The notes may be out of date") {
                {problem}
            } else if state.notes.all.is_empty() {
                <p class="aside">{"A note is kept with the task, and not in its folder. It can become a file or a prompt."}</p>
            }
            <div class="note-list">{for state.notes.all.iter().rev().map(row)}</div>
        </div>
    }
}

pub fn note(files: &Files, state: &State, id: u32) -> Html {
    let Some(sheet) = state.notes.find(id) else { return Html::default() };
    let typed = files.on(move |files, text| files.change_note(id, |sheet| sheet.note.text = text));
    let to_file = files.on(move |files, _| {
        let gone = move |files: &Files| files.discard_note(id);
        files.write_new("Turn the note into a file", "note.md".into(), files.note_text(id), gone)
    });
    let settle = |mine| files.on(move |files, _| files.change_note(id, |sheet| sheet.settle(mine)));
    let conflict = sheet.conflict.as_ref().map(|conflict| match conflict {
        Conflict::Changed(_) => trouble(
            "This note was changed elsewhere meanwhile.",
            [("Keep mine", settle(true)), ("Take theirs", settle(false))],
        ),
        Conflict::Discarded => trouble(
            "This note was discarded elsewhere. Your text is only here.",
            [("Make a file", to_file.clone())],
        ),
    });
    let trouble = conflict.or_else(|| problem(files, state, "Not saved").filter(|_| sheet.is_unsaved()));
    let standing = match (sheet.is_unsaved(), &trouble) {
        (false, _) => "Saved",
        (true, None) => "Saving…",
        (true, Some(_)) => "Not saved",
    };
    html! {
        <div class="document">
            <header>
                <span class="standing" role="status">{standing}</span>
                {button("button", "Make a file", to_file)}
                {button("button", "Use as a prompt", files.on(move |files, event| files.note_to_prompt(id, &event)))}
                {icon_button(lu::LuTrash2, "Discard the note", files.on(move |files, _| files.ask_to_discard(id)))}
            </header>
            if let Some(trouble) = trouble { {trouble} }
            <div class="document-body">
                <TextArea name="note" text={std::rc::Rc::<str>::from(&*sheet.note.text)} loads={sheet.loads} {typed}
                    save={files.on(|files, ()| files.run(Job::Notes))} />
            </div>
        </div>
    }
}
