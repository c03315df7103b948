//! The menus and the questions of Files.

use web_sys::{Element, HtmlInputElement};
use yew::prelude::*;

use super::store::{Files, State};
use crate::connection::api::Error;
use crate::views::controls::{button, failure, on_enter, step_focus, text_box, typed};
use crate::views::dialogs::Modal;

pub type Item = (String, Callback<()>);

#[derive(Clone)]
pub enum Ask {
    Menu { at: (i32, i32), items: Vec<Item> },
    Path { title: String, verb: &'static str, first: String, then: Callback<String> },
    Loss { question: String, loss: String, verb: &'static str, then: Callback<()> },
}

impl Files {
    pub fn ask(&self, ask: Ask) {
        self.change(|state| (state.ask, state.refusal) = (Some(ask), None));
    }

    pub fn item(&self, label: &str, act: impl Fn(&Self) + 'static) -> Item {
        (label.to_owned(), self.on(move |files, ()| act(files)))
    }

    pub fn menu(&self, event: &MouseEvent, items: Vec<Item>) {
        event.prevent_default();
        // A button that is pressed with a key gives no point.
        let target = event.target_unchecked_into::<Element>().get_bounding_client_rect();
        let at = Some((event.client_x(), event.client_y())).filter(|point| *point != (0, 0));
        self.ask(Ask::Menu { at: at.unwrap_or((target.left() as i32, target.bottom() as i32)), items });
    }

    /// The question stays, with the reason, until `act` succeeds.
    pub fn ask_path(
        &self,
        title: String,
        verb: &'static str,
        first: String,
        act: impl AsyncFnOnce(Self, String) -> Result<(), Error> + Clone + 'static,
    ) {
        let then = self.on(move |files, path: String| {
            let act = act.clone();
            files.spawn(async move |files| {
                match act(files.clone(), path).await {
                    Ok(()) => files.change(|state| state.ask = None),
                    Err(error) if files.state().ask.is_none() => files.fail(error),
                    Err(error) => files.change(|state| state.refusal = Some(error.message)),
                }
                files.refresh();
            })
        });
        self.ask(Ask::Path { title, verb, first, then });
    }

    pub fn confirm(&self, question: String, loss: String, verb: &'static str, act: impl Fn(&Self) + 'static) {
        self.ask(Ask::Loss { question, loss, verb, then: self.on(move |files, ()| act(files)) });
    }
}

pub fn dialog(files: &Files, state: &State, ask: &Ask) -> Html {
    let (close, cancel) = (Some(files.set(|state| state.ask = None)), files.set(|state| state.ask = None));
    let finish = |then: &Callback<()>| {
        let then = then.clone();
        files.on(move |files, _| {
            files.change(|state| state.ask = None);
            then.emit(());
        })
    };
    match ask.clone() {
        Ask::Menu { at, items } => {
            let item = |(label, then): &Item| {
                html! { <button type="button" class="row" role="menuitem" onclick={finish(then)}>{label}</button> }
            };
            html! {
                <Modal key="menu" class="menu" label="Actions" bare=true {at} {close}>
                    <div role="menu" onkeydown={step_focus}>{for items.iter().map(item)}</div>
                </Modal>
            }
        }
        Ask::Path { title, verb, first, then } => html! {
            <Modal key="path" class="rename" label={title} {close}>
                <PathForm {verb} {first} {then} {cancel} refusal={state.refusal.clone()} />
            </Modal>
        },
        Ask::Loss { question, loss, verb, then } => html! {
            <Modal key="loss" class="confirm" label={question} {close}>
                <p>{loss}</p>
                <footer>{button("button", "Cancel", cancel)}{button("button danger", verb, finish(&then))}</footer>
            </Modal>
        },
    }
}

#[derive(Properties, PartialEq)]
struct Props {
    verb: &'static str,
    first: String,
    refusal: Option<String>,
    then: Callback<String>,
    cancel: Callback<MouseEvent>,
}

#[component]
fn PathForm(Props { verb, first, refusal, then, cancel }: &Props) -> Html {
    let (path, input) = (use_state(|| first.clone()), use_node_ref());
    // The name is selected, without its folder and its type.
    use_effect_with((input.clone(), first.clone()), |(input, first)| {
        let start = first.rfind('/').map_or(0, |slash| slash + 1);
        let end = first.rfind('.').filter(|dot| *dot > start).unwrap_or(first.len());
        let [start, end] = [start, end].map(|byte| first[..byte].encode_utf16().count() as u32);
        input.cast::<HtmlInputElement>().inspect(|input| _ = input.set_selection_range(start, end));
    });
    let submit = {
        let input = input.clone();
        // The last render may be some keys behind.
        then.reform(move |()| typed(&input))
    };
    html! {
        <>
            <div onkeydown={on_enter(submit.clone())}>{text_box(&input, "path", &path, "folder/name", path.setter().into())}</div>
            {failure(refusal.as_deref())}
            <footer>{button("button", "Cancel", cancel.clone())}{button("button primary", verb, submit.reform(drop))}</footer>
        </>
    }
}
