//! Resolves one file's conflicts, and stages it.

use std::rc::Rc;

use overpane_shared::files::Save;
use overpane_shared::review::{Condition, Stage};
use overpane_shared::workspace::TaskId;
use yew::prelude::*;

use crate::connection::review::Api;
use crate::connection::{api, files};
use crate::model::clashes::{self, Part};
use crate::model::decisions::words::plainly;
use crate::model::files::tabs::as_in_text_box;
use crate::views::answer::{answered, use_answer, use_attempt};
use crate::views::clashes::Clashes;
use crate::views::controls::button;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub task: TaskId,
    pub path: String,
    /// Of the file in the list, so that it is read again once it has changed.
    pub version: String,
    pub condition: Condition,
    pub close: Callback<()>,
}

#[component]
pub fn Resolving(Props { task, path, version, condition, close }: &Props) -> Html {
    let (task, own, attempt) = (*task, path.clone(), use_attempt());
    let (answer, again) =
        use_answer((path.clone(), version.clone()), async move || files::read(task, &own, None).await);
    // With no text it stays as it is, unless it is to go.
    let conclude = {
        let (attempt, path, close) = (attempt.clone(), path.clone(), close.clone());
        Callback::from(move |(save, goes): (Option<Save>, bool)| {
            let path = path.clone();
            let work = async move {
                if let Some(save) = save {
                    files::save(task, &save).await?;
                } else if goes {
                    files::delete(task, &path).await?;
                }
                Api(task).stage(&Stage { paths: vec![path], staged: true }).await
            };
            attempt.make::<()>(work, close.clone());
        })
    };
    let whole = |why: &str, is_there: bool| {
        html! {
            <div class="message">
                <p>{why}</p>
                <div class="choices">
                    {button("button", "Back", close.reform(drop))}
                    if is_there { {button("button danger", "Delete it", conclude.reform(|_| (None, true)))} }
                    {button("button primary", "Stage it as it is", conclude.reform(|_| (None, false)))}
                </div>
            </div>
        }
    };
    let body = match &*answer {
        Some(Err(api::Error { status: Some(404), .. })) => {
            whole("The file is not there. Staging it keeps it deleted.", false)
        }
        _ => answered(&answer, &again, |document| {
            let document = document.clone().unwrap_or_default();
            if let Some(limit) = &document.limit {
                return whole(
                    &format!(
                        "{limit}. To take one side, run git checkout --ours or --theirs on it in a terminal."
                    ),
                    true,
                );
            }
            let parts: Option<Rc<[Part]>> = document
                .text
                .map_or(Some(Vec::new()), |text| clashes::of_markers(&as_in_text_box(&text)))
                .map(Rc::from);
            let Some(parts) = parts else {
                return whole(
                    "Its conflict markers can be read in more than one way. Edit it in Files.",
                    true,
                );
            };
            if parts.len() < 2 {
                return whole(
                    "It has no conflict markers. One side has deleted it, it is no text, or it is resolved already.",
                    true,
                );
            }
            let sides = if *condition == Condition::Rebasing {
                ["The base", "This task"]
            } else {
                ["This task", "Coming in"]
            };
            let path = path.clone();
            let done = conclude.reform(move |text| {
                (Some(Save { path: path.clone(), text, version: document.version.clone() }), false)
            });
            html! { <Clashes {parts} sides={sides.map(AttrValue::from)} action="Save and stage" {done} cancel={close} /> }
        }),
    };
    html! {
        <article class="review-diff resolving">
            <header class="diff-heading"><h3 class="name" title={path.clone()}><bdi>{plainly(path)}</bdi></h3></header>
            {attempt.failure()}
            <div class="review-content">{body}</div>
        </article>
    }
}
