//! A pane's queue: to edit, reorder, remove from, pause and resume.

use icondata_lu as lu;
use overpane_shared::pane::PaneId;
use overpane_shared::prompt::{Queue, QueueChange, Queued};
use web_sys::HtmlTextAreaElement;
use yew::prelude::*;

use crate::connection::api;
use crate::views::app::{ComposeMsg, Msg};
use crate::views::controls::{button, failure, icon_button, own_key, submits};

#[derive(Properties, PartialEq)]
pub struct Props {
    pub pane: PaneId,
    pub queue: Queue,
    pub online: bool,
    pub send: Callback<Msg>,
}

pub enum Step {
    Change(QueueChange),
    /// With whether it was an edit.
    Changed(Result<(), api::Error>, bool),
    Edit(Queued),
    Save,
    /// The prompt left the queue while it was edited.
    Rescue,
    Cancel,
}

#[derive(Default)]
pub struct QueueView {
    /// As it was when the editing began.
    editing: Option<Queued>,
    editor: NodeRef,
    to_editor: bool,
    failure: Option<String>,
}

impl Component for QueueView {
    type Message = Step;
    type Properties = Props;

    fn create(_: &Context<Self>) -> Self {
        Self::default()
    }

    fn update(&mut self, context: &Context<Self>, step: Step) -> bool {
        let (pane, link) = (context.props().pane, context.link());
        let text = self.editor.cast::<HtmlTextAreaElement>().map(|editor| editor.value()).unwrap_or_default();
        match step {
            Step::Change(change) => link.send_future(async move {
                Step::Changed(
                    api::change_queue(pane, &change).await,
                    matches!(change, QueueChange::Edit { .. }),
                )
            }),
            Step::Changed(Err(error), _) => {
                self.failure = Some(format!("The queue was not changed: {}", error.message))
            }
            Step::Changed(Ok(()), true) | Step::Cancel => self.stop_editing(context, String::new()),
            Step::Changed(Ok(()), false) => self.failure = None,
            Step::Edit(queued) => (self.editing, self.to_editor) = (Some(queued), true),
            Step::Save => {
                let edit = self.editing.clone().map(|queued| QueueChange::Edit { id: queued.id, text });
                link.send_message_batch(Vec::from_iter(edit.map(Step::Change)));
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
            editor.set_value(&queued.text);
            let _ = editor.focus();
        }
    }

    fn view(&self, context: &Context<Self>) -> Html {
        let (Props { queue, online, .. }, link) = (context.props(), context.link());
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
                        <span class="label">{&queued.text}</span>
                    </button>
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
                <textarea ref={&self.editor} name="queued" aria-label="Queued prompt" rows="2" {onkeydown} />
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
        (self.editing, self.failure) = (None, None);
        context.props().send.emit(Msg::Compose(context.props().pane, ComposeMsg::Insert(text)));
    }
}
