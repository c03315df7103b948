//! One entry of a conversation: a prompt, an answer, or a call that opens to its details.

use std::rc::Rc;

use icondata_lu as lu;
use overpane_shared::conversation::{Entry, Role, Step, StepStatus, ToolCall, ToolStatus};
use web_sys::Element;
use yew::prelude::*;

use super::thread::Thread;
use crate::connection::conversations::Source;
use crate::dom;
use crate::model::attention::words::elapsed;
use crate::model::decisions::words::plainly;
use crate::views::answer::{answered, use_answer};
use crate::views::controls::icon;
use crate::views::decision::diff;
use crate::views::markdown::markdown;

/// A prompt of so many lines scrolls, which not every browser shows.
const LONG: usize = 16;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub entry: Rc<Entry>,
    pub source: Source,
    /// For the entries of the subagent that it started.
    pub revision: u64,
    pub is_sought: bool,
}

#[component]
pub fn EntryView(Props { entry, source, revision, is_sought }: &Props) -> Html {
    let (sought, text, is_open) = (is_sought.then_some("sought-entry"), &entry.text, use_state_eq(|| false));
    let whole = html! { <Whole entry={entry.clone()} source={source.clone()} /> };
    match (entry.role, &entry.tool) {
        (_, Some(tool)) if !tool.plan.is_empty() => {
            html! { <ul class={classes!("plan", sought)}>{for tool.plan.iter().map(step)}</ul> }
        }
        (_, Some(tool)) => {
            let opened = is_open.setter();
            let ontoggle = move |event: Event| {
                // Yew passes a nested one's event on, though the browser does not.
                event.stop_propagation();
                opened.set(event.target_unchecked_into::<Element>().has_attribute("open"));
            };
            let subagent = tool.subagent.clone().map(|id| Source { subagent: Some(id), ..source.clone() });
            html! {
                <details class={classes!("call", sought)} {ontoggle}>
                    {folded(line(entry, tool))}
                    if *is_open {
                        if let Some(source) = subagent { <Thread {source} {revision} /> } else { {whole} }
                    }
                </details>
            }
        }
        (Role::User, _) => html! {
            <div class={classes!("said", sought)} title={dom::date_and_time(dom::parse_time(&entry.at))}>
                <p dir="auto">{text}</p>
                if let lines @ LONG.. = text.lines().count() { <span class="aside">{format!("{lines} lines")}</span> }
                if entry.picture_count > 0 { {whole} }
            </div>
        },
        (Role::Assistant, _) => {
            html! { <div class={classes!("answer", sought)} dir="auto">{markdown(text, true)}</div> }
        }
        (Role::Failure, _) => html! { <p class={classes!("failure", sought)}>{text}</p> },
        (Role::Note | Role::Tool, _) => html! { <p class="aside note">{text}</p> },
    }
}

pub fn folded(line: Html) -> Html {
    html! { <summary>{icon(lu::LuChevronRight)}{line}</summary> }
}

fn line(entry: &Entry, tool: &ToolCall) -> Html {
    let took =
        tool.ended_at.as_ref().map(|end| dom::parse_time(end).saturating_sub(dom::parse_time(&entry.at)));
    html! {
        <>
            <span class="what"><strong>{plainly(&tool.name)}</strong>{" "}{plainly(&entry.text)}</span>
            if tool.added > 0 { <span class="added">{format!("+{}", tool.added)}</span> }
            if tool.removed > 0 { <span class="removed">{format!("−{}", tool.removed)}</span> }
            if tool.status == ToolStatus::Failed { <span class="removed">{"failed"}</span> }
            if let Some(took) = took.filter(|took| *took >= 2000) { <span>{elapsed(took).0}</span> }
        </>
    }
}

fn step(step: &Step) -> Html {
    let (status, picture) = match step.status {
        StepStatus::Pending => ("to do", lu::LuCircle),
        StepStatus::InProgress => ("under way", lu::LuCircleDot),
        StepStatus::Completed => ("done", lu::LuCheck),
        StepStatus::Cancelled => ("cancelled", lu::LuX),
    };
    html! { <li data-step={status}><span role="img" aria-label={status}>{icon(picture)}</span><span>{&step.text}</span></li> }
}

#[derive(Properties, PartialEq)]
struct WholeProps {
    entry: Rc<Entry>,
    source: Source,
}

/// The pictures and a tool's details are asked for only once they are to be shown.
#[component]
fn Whole(WholeProps { entry, source }: &WholeProps) -> Html {
    let (source, id) = (source.clone(), entry.id);
    let (whole, again) = use_answer(entry.clone(), move || source.whole_entry(id));
    answered(&whole, &again, |whole| {
        let enlarge =
            |event: MouseEvent| _ = event.target_unchecked_into::<Element>().class_list().toggle("large");
        let picture = |url: &String| html! { <img class="attached" src={url.clone()} alt="An attached picture" onclick={enlarge} /> };
        html! { <>{for whole.pictures.iter().map(picture)}{for whole.tool.iter().map(|tool| details(whole, tool))}</> }
    })
}

fn details(entry: &Entry, tool: &ToolCall) -> Html {
    let block = |class: &'static str, text: &str| html! { <pre {class} tabindex="0">{plainly(text.trim_end())}</pre> };
    let output = tool.output.as_deref().filter(|output| !output.trim().is_empty());
    html! {
        <div class="particulars">
            if let Some(lines) = &tool.diff {
                <code>{plainly(&entry.text)}</code>
                {diff(lines)}
            } else {
                {block("input", tool.input.as_deref().unwrap_or(&entry.text))}
            }
            if let Some(output) = output.filter(|_| tool.diff.is_none() || tool.status == ToolStatus::Failed) {
                {block("output", output)}
            }
            if tool.input.is_none() { <p class="aside">{"Only an operator can see a tool's output and changes."}</p> }
        </div>
    }
}
