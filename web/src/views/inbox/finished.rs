//! The turns that a pane has finished unseen, with their prompts, answers, changes and cost.

use std::rc::Rc;

use icondata_lu as lu;
use overpane_shared::agent::{Agent, AgentState};
use overpane_shared::inbox::{Cause, Exchange, Item, Work};
use overpane_shared::pane::{Pane, PaneId};
use overpane_shared::people::Right;
use overpane_shared::review::counted;
use yew::prelude::*;

use super::heading;
use crate::connection::inbox;
use crate::model::attention::account;
use crate::model::attention::seen::unseen_revision;
use crate::model::desk::Desk;
use crate::views::agent::elapsed;
use crate::views::answer::{use_answer, use_attempt};
use crate::views::checks;
use crate::views::context::{use_desk, use_send};
use crate::views::controls::{icon_button, line_counts};
use crate::views::markdown::markdown;

/// The first and the last unseen turn of each pane that has some, by revision.
type Unseen = Vec<(PaneId, u64, u64)>;

/// What the server adds up for each pane. It is asked again for a new turn, but only once it has answered.
#[hook]
pub fn use_works(desk: &Desk) -> Vec<(PaneId, Rc<Work>)> {
    let ends = |pane: &Rc<Pane>| {
        let turns = &pane.finished.as_ref().filter(|_| desk.you.may(Right::ReadHistory))?.turns;
        Some((pane.id, turns.first()?.revision, turns.last()?.revision))
    };
    let unseen: Unseen = desk.panes().iter().filter_map(ends).collect();
    let (asked, is_asking) = (use_mut_ref(Unseen::new), use_mut_ref(|| false));
    if !*is_asking.borrow() && unseen.iter().any(|each| !asked.borrow().contains(each)) {
        asked.replace(unseen.clone());
    }
    let wanted = asked.borrow().clone();
    let (answer, _) = use_answer(wanted.clone(), move || async move {
        is_asking.replace(true);
        let items = if wanted.is_empty() { Ok(Vec::new()) } else { inbox::list().await };
        is_asking.replace(false);
        let with_work = |item: Item| {
            let (pane, first, _) = *wanted.iter().find(|(pane, ..)| Some(*pane) == item.pane)?;
            Some((pane, first, Rc::new(item.work?)))
        };
        Ok(items?.into_iter().filter_map(with_work).collect::<Vec<_>>())
    });
    // What was added up for turns that have since been seen is not passed off as a later turn's.
    let is_current = |pane, first| unseen.iter().any(|(other, own, _)| (*other, *own) == (pane, first));
    let works = answer.iter().flatten().flatten().filter(|(pane, first, _)| is_current(*pane, *first));
    works.map(|(pane, _, work)| (*pane, work.clone())).collect()
}

#[derive(Properties, PartialEq)]
pub struct Props {
    pub item: Item,
    pub pane: Rc<Pane>,
    pub work: Option<Rc<Work>>,
    pub online: bool,
}

#[component]
pub fn FinishedView(Props { item, pane, work, online }: &Props) -> Html {
    let (desk, send, attempt, id) = (&use_desk(), &use_send(), use_attempt(), pane.id);
    let last_turn = pane.finished.as_ref().and_then(|finished| finished.turns.last());
    let revision = last_turn.map(|turn| turn.revision).or_else(|| unseen_revision(pane)).unwrap_or(0);
    // An agent's state is of a later revision than the end of its turn.
    let is_done = |agent: &&Agent| agent.state == AgentState::Done;
    let revision = pane
        .agent
        .iter()
        .chain(&pane.guests)
        .filter(is_done)
        .fold(revision, |most, it| most.max(it.revision));
    let dismissal = attempt.clone();
    let dismiss = move |_| dismissal.make(inbox::see(id, revision), Callback::noop());
    let prompt = pane.finished.as_ref().and_then(|finished| finished.prompt.as_deref());
    let turns = work.as_ref().map_or(&[][..], |work| &work.turns);
    let checked = desk.task_of(pane).and_then(|task| Some((task, task.check.as_ref()?)));
    // Its item under Stopped has that button.
    let offers_log = *online && pane.stop.as_ref().is_none_or(|stop| stop.cause != Cause::CheckFailed);
    let detail = account::turns(pane, work.as_deref()) + &desk.place_after_a_dot(pane);
    html! {
        <li class="card finished" data-waiting={id.to_string()}>
            <header>
                {heading(pane, AgentState::Done, detail.into(), send)}
                if let Some(lines) = work.as_ref().and_then(|work| work.changes) { {line_counts(lines.added, lines.removed)} }
                {elapsed(&item.since)}
                if *online { {icon_button(lu::LuX, "Mark as seen", dismiss.into())} }
            </header>
            if let Some(prompt) = prompt { <span class="detail">{prompt}</span> }
            if let Some(answer) = &item.message { <div class="gist">{markdown(answer, false)}</div> }
            if let Some((task, check)) = checked {
                <div class="check"><header>{checks::result(check)}if offers_log { {checks::send_log(task)} }</header></div>
            }
            if turns.len() > 1 {
                <details>
                    <summary>{"Read "}{counted(turns.len(), "turn")}</summary>
                    <ol>{for turns.iter().map(exchange)}</ol>
                </details>
            }
            {attempt.failure()}
        </li>
    }
}

fn exchange(Exchange { prompt, answer }: &Exchange) -> Html {
    html! {
        <li>
            if let Some(prompt) = prompt { <p class="aside gist">{prompt}</p> }
            if let Some(answer) = answer { {markdown(answer, false)} }
        </li>
    }
}
