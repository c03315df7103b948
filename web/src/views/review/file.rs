//! A file's rows besides its lines: its heading, its pictures, or a word on why it has neither.

use icondata_lu as lu;
use overpane_shared::review::{Blob, Change, Content, Diff, Form, Kind, Sighted, Staged, Viewed};
use web_sys::HtmlElement;
use yew::prelude::*;

use super::Msg;
use super::actions::Action;
use super::diff::{Drawing, Props};
use crate::dom;
use crate::model::decisions::words::plainly;
use crate::model::review::{condition, reading, words};
use crate::views::app;
use crate::views::controls::{button, icon, icon_button};
use crate::views::task_panel::{FileLocation, TaskPanelMsg};

impl Drawing {
    pub fn heading(&self, change: &Change) -> Html {
        let Props { task, reading, scope, condition: now, is_busy, send, .. } = &self.props;
        let (task, path) = (*task, || Some(change.path.clone()));
        // The mark is for what is on screen, which may be behind the list.
        let shown = reading.loaded.get(&change.path).filter(|_| !reading.is_closed(change));
        let version = shown.map_or(&change.version, |shown| &shown.subject.version).clone();
        let mark = Viewed { file: Sighted { version, ..change.into() }, viewed: !change.viewed };
        let (file, diff) = (change.path.clone(), reading.diff(&change.path).cloned());
        let open = self.props.app.reform(move |_| {
            let lines = diff.as_deref().map_or(&[][..], reading::lines);
            let line = lines.iter().skip_while(|line| !line.is_changed()).find_map(|line| line.new);
            app::Msg::TaskPanel(TaskPanelMsg::OpenFile(task, FileLocation { path: file.clone(), line }))
        });
        let (is_file, is_closed) = (change.form != Form::Submodule, reading.is_closed(change));
        let (own, conflicted) = (change.path.clone(), change.path.clone());
        let (picture, label) = if is_closed {
            (lu::LuChevronRight, "Show its changes")
        } else {
            (lu::LuChevronDown, "Hide its changes")
        };
        html! {
            <>
                {icon_button(picture, label, send.reform(move |_| Msg::Close(own.clone(), !is_closed)))}
                <h3 class="name" title={change.path.clone()}><bdi>{plainly(&change.path)}</bdi></h3>
                if is_file && change.kind != Kind::Deleted { {icon_button(lu::LuFileText, "Open in Files", open)} }
                if is_file && change.kind == Kind::Conflicted {
                    {button("button resolve", "Resolve…", send.reform(move |_| Msg::Resolve(Some(conflicted.clone()))))}
                }
                if is_file && condition::can_discard(*now, change) { {self.action("link discard", "Discard…", Action::AskDiscard(path()))} }
                if now.underway().is_none() && matches!(change.staged, Some(Staged::Wholly | Staged::Partly)) { {self.action("link unstage", "Unstage", Action::Stage(path(), false))} }
                if matches!(change.staged, Some(Staged::No | Staged::Partly)) { {self.action("link stage-file", "Stage", Action::Stage(path(), true))} }
                if scope.is_live() {
                    <button type="button" class="choice mark-viewed" aria-pressed={change.viewed.to_string()} disabled={*is_busy}
                        aria-label="Viewed" onclick={send.reform(move |_| Msg::Act(Action::View(mark.clone())))}>
                        {icon(if change.viewed { lu::LuSquareCheck } else { lu::LuSquare })}<span>{"Viewed"}</span>
                    </button>
                }
            </>
        }
    }

    pub fn aside(&self, change: &Change) -> Html {
        let diff = self.props.reading.diff(&change.path).map(AsRef::as_ref);
        html! { <p class="aside diff-aside">{words::aside(change, diff).as_deref().map(plainly)}</p> }
    }

    /// `lines` is how many are expected, while they are on their way.
    pub fn body(&self, change: &Change, lines: u32) -> Html {
        match self.props.reading.loaded.get(&change.path).map(|loaded| &loaded.diff) {
            None => html! { <Room pixels={lines * if dom::is_touch() { 44 } else { 20 }} /> },
            Some(Ok(diff)) => self.content(change, diff),
            Some(Err(why)) => html! {
                <div class="diff-word">
                    <p class="failure" role="alert">{words::failure("Not shown", why)}</p>
                    {button("button", "Try again", self.props.send.reform(|_| Msg::Refresh))}
                </div>
            },
        }
    }

    fn content(&self, change: &Change, diff: &Diff) -> Html {
        let said = |heading: &str, detail: String, offers: bool| {
            // A download is of the file as it is now.
            let offers = offers && diff.new.is_some() && self.props.scope.is_live();
            html! {
                <div class="diff-word">
                    <p><strong>{heading}</strong>{" "}<span class="aside">{detail}</span></p>
                    if offers { {self.action("button", "Download", Action::Download(change.path.clone()))} }
                </div>
            }
        };
        match &diff.content {
            Content::Lines(_) if diff.old.is_none() || diff.new.is_none() => {
                said("An empty file", words::sizes(diff), false)
            }
            Content::Lines(_) if self.props.hides_space => {
                said("No change but in whitespace", words::sizes(diff), false)
            }
            Content::Lines(_) => said("The same content", words::sizes(diff), false),
            Content::Images { old, new } => html! {
                <div class="review-images">{picture("Before", old, &diff.old)}{picture("After", new, &diff.new)}</div>
            },
            Content::Submodule { old, new, dirty } => {
                let commits: Vec<String> =
                    old.iter().chain(new).map(|commit| format!("{commit:.10}")).collect();
                let inside = if *dirty { ", with uncommitted changes inside" } else { "" };
                said("A submodule", commits.join(" → ") + inside, false)
            }
            Content::Binary => said("A binary file", words::sizes(diff), true),
            Content::TooLarge => said("Too large to show", words::sizes(diff), true),
        }
    }
}

#[derive(Properties, PartialEq)]
struct RoomProps {
    pixels: u32,
}

#[component]
fn Room(RoomProps { pixels }: &RoomProps) -> Html {
    let node = use_node_ref();
    use_effect_with((node.clone(), *pixels), |(node, pixels)| {
        let _ = node
            .cast::<HtmlElement>()
            .map(|room| room.style().set_property("height", &format!("{pixels}px")));
    });
    html! { <div ref={node} class="diff-room late"><p class="aside">{"Comparing…"}</p></div> }
}

fn picture(label: &'static str, address: &Option<String>, blob: &Option<Blob>) -> Option<Html> {
    let caption = format!("{label}, {}", crate::model::files::size(blob.as_ref()?.bytes));
    Some(
        html! { <figure><figcaption>{caption}</figcaption><img src={address.clone()?} alt={label} /></figure> },
    )
}
