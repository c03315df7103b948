//! A pane's queue: to edit, reorder, remove from, pause and resume.

use icondata_lu as lu;
use overpane_shared::pane::PaneId;
use overpane_shared::prompt::{Queue, QueueChange, Queued};
use web_sys::HtmlTextAreaElement;
use yew::prelude::*;

use crate::connection::api;
use crate::dom::{self, Stored};
use crate::views::app::{ComposeMsg, Msg};
use crate::views::context::sender;
use crate::views::controls::{button, failure, icon_button, own_key, submits, typed};

#[derive(Properties, PartialEq)]
pub struct Props {
    pub pane: PaneId,
    pub queue: Queue,
    /// The agent is working, and takes a prompt into its turn.
    pub steers: bool,
    pub online: bool,
}

/// The edits that are under way, by the prompts' ids, so that each outlasts its box and a reload.
const EDITS: Stored = Stored::Lasting("overpane.queue-edits");
const MOST_EDITS: usize = 20;

pub enum Step {
    Change(QueueChange),
    /// The server has answered a change. An edit carries the prompt's id.
    Changed(Result<(), api::Error>, Option<String>),
    Edit(Queued),
    Typed,
    Save,
    /// The prompt left the queue while it was edited.
    Rescue,
    Cancel,
}

#[derive(Default)]
pub struct QueueView {
    /// The prompt that is being edited, as it was when the editing began.
    editing: Option<Queued>,
    editor: NodeRef,
    to_editor: bool,
    failure: Option<String>,
}

impl Component for QueueView {
    type Message = Step;
    type Properties = Props;

    fn create(context: &Context<Self>) -> Self {
        let edits = edits();
        let is_edited = |queued: &&Queued| edits.iter().any(|(id, _)| *id == queued.id);
        let editing = context.props().queue.prompts.iter().find(is_edited).cloned();
        Self { to_editor: editing.is_some(), editing, ..Self::default() }
    }

    fn update(&mut self, context: &Context<Self>, step: Step) -> bool {
        let (pane, link, text) = (context.props().pane, context.link(), typed(&self.editor));
        let edited = self.editing.as_ref().map(|queued| queued.id.clone());
        let change = |change| link.send_message(Step::Change(change));
        match step {
            Step::Change(change) => link.send_future(async move {
                let edited = if let QueueChange::Edit { id, .. } = &change { Some(id.clone()) } else { None };
                Step::Changed(api::change_queue(pane, &change).await, edited)
            }),
            Step::Changed(Err(error), _) => {
                self.failure = Some(format!("The queue was not changed: {}", error.message))
            }
            Step::Changed(Ok(()), saved @ Some(_)) if saved == edited => {
                self.stop_editing(context, String::new())
            }
            Step::Changed(Ok(()), saved) => {
                saved.inspect(|id| keep_edit(id, None));
                self.failure = None;
            }
            Step::Edit(queued) if edited.as_ref() == Some(&queued.id) => self.to_editor = true,
            Step::Edit(queued) => {
                edited.into_iter().for_each(|id| change(QueueChange::Edit { id, text: text.clone() }));
                change(QueueChange::Hold { id: queued.id.clone() });
                (self.editing, self.to_editor) = (Some(queued), true);
            }
            Step::Typed => {
                edited.inspect(|id| keep_edit(id, Some(text)));
                return false;
            }
            Step::Save => {
                edited.into_iter().for_each(|id| change(QueueChange::Edit { id, text: text.clone() }))
            }
            Step::Cancel => {
                let is_queued =
                    |id: &String| context.props().queue.prompts.iter().any(|queued| queued.id == *id);
                edited.into_iter().filter(is_queued).for_each(|id| change(QueueChange::Release { id }));
                self.stop_editing(context, String::new());
            }
            Step::Rescue => self.stop_editing(context, text),
        }
        true
    }

    fn rendered(&mut self, _: &Context<Self>, _: bool) {
        if std::mem::take(&mut self.to_editor)
            && let Some((editor, queued)) =
                self.editor.cast::<HtmlTextAreaElement>().zip(self.editing.as_ref())
        {
            let kept = edits().into_iter().find(|(id, _)| *id == queued.id).map(|(_, text)| text);
            editor.set_value(kept.as_ref().unwrap_or(&queued.text));
            keep_edit(&queued.id, Some(editor.value()));
            let _ = editor.focus();
        }
    }

    fn view(&self, context: &Context<Self>) -> Html {
        let (Props { queue, steers, online, .. }, link) = (context.props(), context.link());
        if queue.prompts.is_empty() && queue.paused.is_none() && self.editing.is_none() {
            return Html::default();
        }
        let change = |change: QueueChange| link.callback(move |_| Step::Change(change.clone()));
        let is_edited = |queued: &Queued| self.editing.as_ref().is_some_and(|edited| edited.id == queued.id);
        let row = |(at, queued): (usize, &Queued)| {
            let (id, own) = (|| queued.id.clone(), queued.clone());
            let mover = |picture, label, to: Option<usize>| match to.filter(|to| *to < queue.prompts.len()) {
                Some(to) => icon_button(picture, label, change(QueueChange::Move { id: id(), to })),
                None => html! { <span class="icon-button gap" /> },
            };
            html! {
                <li key={id()} data-queued={id()} aria-current={is_edited(queued).then_some("true")}>
                    <button type="button" class="row" title={format!("Edit this prompt from {}", queued.by)}
                        onclick={link.callback(move |_| Step::Edit(own.clone()))}>
                        <span class="aside">{at + 1}</span>
                        if queued.by.starts_with('@') { <span class="aside">{&queued.by}</span> }
                        if let Some(at) = &queued.not_before { <time datetime={at.clone()}>{dom::clock(at)}</time> }
                        <span class="label">{&queued.text}</span>
                    </button>
                    if *steers { {icon_button(lu::LuCornerDownRight, "Send now, into the running turn", change(QueueChange::Steer { id: id() }))} }
                    {mover(lu::LuArrowUp, "Send earlier", at.checked_sub(1))}
                    {mover(lu::LuArrowDown, "Send later", Some(at + 1))}
                    {icon_button(lu::LuTrash2, "Remove from the queue", change(QueueChange::Remove { id: id() }))}
                </li>
            }
        };
        html! {
            <fieldset class="queue" disabled={!online}>
                <header>
                    <h3>{"Queue"}</h3>
                    if let Some(why) = &queue.paused {
                        <span class="pause">{"Paused: "}{why}</span>
                        {button("button", "Resume", change(QueueChange::Resume))}
                    } else if queue.awaits_setup {
                        <span class="pause">{"It waits for the task's set-up"}</span>
                        {button("button", "Start now", change(QueueChange::Resume))}
                    } else if let Some(by) = queue.prompts.iter().find_map(|queued| queued.held_by.as_ref()) {
                        <span class="pause">{format!("It waits for an edit by {by}")}</span>
                        if self.editing.is_none() { {button("button", "Resume", change(QueueChange::Resume))} }
                    } else {
                        <span class="detail">{"One goes after each finished turn"}</span>
                        {button("button", "Pause", change(QueueChange::Pause))}
                    }
                </header>
                <ul>{for queue.prompts.iter().enumerate().map(row)}</ul>
                if self.editing.is_some() { {self.editor(context, queue.prompts.iter().any(is_edited))} }
                {failure(self.failure.as_deref())}
            </fieldset>
        }
    }
}

impl QueueView {
    fn editor(&self, context: &Context<Self>, is_queued: bool) -> Html {
        let link = context.link();
        let keep = move || if is_queued { Step::Save } else { Step::Rescue };
        let onkeydown = link.batch_callback(move |event: KeyboardEvent| {
            if own_key(&event) == "Escape" {
                event.stop_propagation();
                return Some(Step::Cancel);
            }
            submits(&event).then(keep)
        });
        html! {
            <div class="editor">
                <textarea ref={&self.editor} name="queued" aria-label="Queued prompt" rows="2" {onkeydown}
                    oninput={link.callback(|_| Step::Typed)} />
                <footer>
                    <span class="aside note">{(!is_queued).then_some("It has left the queue, without this edit.")}</span>
                    {button("button", "Cancel", link.callback(|_| Step::Cancel))}
                    {button("button", if is_queued { "Save" } else { "Add to the draft" }, link.callback(move |_| keep()))}
                </footer>
            </div>
        }
    }

    /// The draft gets the text, and the keyboard.
    fn stop_editing(&mut self, context: &Context<Self>, text: String) {
        self.editing.take().inspect(|queued| keep_edit(&queued.id, None));
        self.failure = None;
        sender(context).emit(Msg::Compose(context.props().pane, ComposeMsg::Insert(text)));
    }
}

/// The stored edits, oldest first.
fn edits() -> Vec<(String, String)> {
    EDITS.get().and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
}

fn keep_edit(id: &str, text: Option<String>) {
    let mut all = edits();
    all.retain(|(other, _)| other != id);
    all.extend(text.map(|text| (id.to_owned(), text)));
    EDITS.set(&serde_json::to_string(&all[all.len().saturating_sub(MOST_EDITS)..]).unwrap_or_default());
}
