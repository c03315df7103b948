//! The saved prompts: to use, to add the draft to, and to delete.

use icondata_lu as lu;
use overpane_shared::prompt::SavedPrompt;
use yew::prelude::*;

use crate::connection::api;
use crate::model::compose::saved::{Change, own_name};
use crate::views::controls::{button, failure, icon_button, on_enter, prose_box};

#[derive(Properties, PartialEq)]
pub struct Props {
    /// The draft.
    pub text: String,
    pub choose: Callback<String>,
}

pub enum Step {
    Name(String),
    Save,
    Change(Change),
    /// The list has arrived, after the change that was made, if any.
    Listed(Result<Vec<SavedPrompt>, String>, Option<Change>),
}

#[derive(Default)]
pub struct Saved {
    list: Option<Vec<SavedPrompt>>,
    name: String,
    /// The last one, to put back.
    deleted: Option<SavedPrompt>,
    /// Each change replaces the whole list, so they go one at a time.
    waiting: Vec<Change>,
    failure: Option<String>,
}

impl Component for Saved {
    type Message = Step;
    type Properties = Props;

    fn create(context: &Context<Self>) -> Self {
        context.link().send_future(async { Step::Listed(list().await, None) });
        Self::default()
    }

    fn update(&mut self, context: &Context<Self>, step: Step) -> bool {
        match step {
            Step::Name(name) => self.name = name,
            Step::Save => {
                let text = context.props().text.clone();
                let name =
                    if self.name.trim().is_empty() { own_name(&text) } else { self.name.trim().to_owned() };
                context.link().send_message(Step::Change(Change::Add(SavedPrompt { name, text })));
            }
            Step::Change(change) => {
                self.waiting.push(change);
                if self.waiting.len() == 1 {
                    self.begin(context);
                }
            }
            Step::Listed(list, change) => {
                if change.is_some() {
                    self.waiting.remove(0);
                    self.begin(context);
                }
                match (&list, change) {
                    (Ok(_), Some(Change::Delete(old))) => self.deleted = Some(old),
                    (Ok(_), Some(Change::Add(_))) => (self.name, self.deleted) = (String::new(), None),
                    _ => {}
                }
                self.failure = list.map(|list| self.list = Some(list)).err();
            }
        }
        true
    }

    fn view(&self, context: &Context<Self>) -> Html {
        let (Props { text, choose }, link) = (context.props(), context.link());
        let change = |change: Change| link.callback(move |_| Step::Change(change.clone()));
        let row = |saved: &SavedPrompt| {
            let text = saved.text.clone();
            html! {
                <li>
                    <button type="button" class="row" title={text.clone()} onclick={choose.reform(move |_| text.clone())}>
                        <span class="name">{&saved.name}</span><span class="detail">{&saved.text}</span>
                    </button>
                    {icon_button(lu::LuTrash2, format!("Delete {}", saved.name), change(Change::Delete(saved.clone())))}
                </li>
            }
        };
        let hint = if text.trim().is_empty() { "A name for the draft".to_owned() } else { own_name(text) };
        html! {
            <section class="saved">
                <header>
                    <h3>{"Saved prompts"}</h3>
                    if let Some(old) = &self.deleted {
                        <span class="detail">{format!("Deleted {}", old.name)}</span>
                        {button("button", "Undo", change(Change::Add(old.clone())))}
                    }
                </header>
                <ul>{for self.list.iter().flatten().map(row)}</ul>
                if self.list.as_ref().is_some_and(Vec::is_empty) {
                    <p class="aside">{"None yet. Write a prompt below, then save it here."}</p>
                }
                <div class="pair" onkeydown={on_enter(link.callback(|()| Step::Save))}>
                    {prose_box("saved-name", &self.name, &hint, link.callback(Step::Name))}
                    {button("button", "Save the draft", link.callback(|_| Step::Save))}
                </div>
                {failure(self.failure.as_deref())}
            </section>
        }
    }
}

impl Saved {
    /// On the server's list as it is now, which another page may have changed.
    fn begin(&self, context: &Context<Self>) {
        let Some(change) = self.waiting.first().cloned() else { return };
        context.link().send_future(async move {
            let changed = async {
                let list = change.clone().apply(list().await?)?;
                api::save_prompts(&list).await.map_err(|error| format!("Not changed: {}", error.message))?;
                Ok(list)
            };
            Step::Listed(changed.await, Some(change))
        });
    }
}

async fn list() -> Result<Vec<SavedPrompt>, String> {
    api::saved_prompts().await.map_err(|error| format!("No saved prompts: {}", error.message))
}
