//! Walks the server's folders.

use icondata_lu as lu;
use overpane_shared::api::Folder;
use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use crate::connection::api;
use crate::model::desk::launch::subfolder;
use crate::views::controls::{button, failure, icon};

#[derive(Properties, PartialEq)]
pub struct Props {
    pub host: String,
    pub path: String,
    pub choose: Callback<String>,
}

/// Lists the folder at `path`. While that cannot be read, as when it is half typed, the old listing stays.
#[component]
pub fn Folders(Props { host, path, choose }: &Props) -> Html {
    let (listing, refusal) = (use_state(|| None::<Folder>), use_state(|| None));
    let attempts = use_state(|| 0);
    let (set_listing, set_refusal) = (listing.setter(), refusal.setter());
    use_effect_with((host.clone(), path.clone(), *attempts), move |(host, path, _)| {
        let (host, path, wanted) = (host.clone(), path.clone(), std::rc::Rc::new(()));
        let still_wanted = std::rc::Rc::downgrade(&wanted);
        spawn_local(async move {
            let answer = api::folder(&host, &path).await;
            if still_wanted.strong_count() > 0 {
                set_refusal.set(answer.as_ref().err().map(|error| error.message.clone()));
                answer.into_iter().for_each(|folder| set_listing.set(Some(folder)));
            }
        });
        move || drop(wanted)
    });

    let row = |picture, name: &str, path: String| {
        let onclick = choose.reform(move |_| path.clone());
        html! { <button type="button" class="row" {onclick}>{icon(picture)}<span class="label">{name}</span></button> }
    };
    let rows = listing.as_ref().map(|folder| {
        let with_dot = |dot| folder.folders.iter().filter(move |name| name.starts_with('.') == dot);
        html! {
            <>
                {folder.parent.clone().map(|parent| row(lu::LuCornerLeftUp, "Up", parent))}
                {for with_dot(false).chain(with_dot(true)).map(|name| row(lu::LuFolder, name, subfolder(&folder.path, name)))}
                if folder.folders.is_empty() { <p class="aside">{"No folders in here."}</p> }
            </>
        }
    });
    html! {
        <div class="folders">
            if let Some(refusal) = refusal.as_deref() {
                <div class="refusal">
                    {failure(Some(refusal))}
                    {button("button", "Retry", Callback::from(move |_| attempts.set(*attempts + 1)))}
                </div>
            } else if listing.is_none() {
                <p class="aside">{"Reading…"}</p>
            }
            {rows}
        </div>
    }
}
