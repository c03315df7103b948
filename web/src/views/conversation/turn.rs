//! What closes a turn: its time, its cost and its changes, with Review and Undo.

use overpane_shared::checkpoints::Turn;
use overpane_shared::checks::Check;
use overpane_shared::conversation::TurnSummary;
use overpane_shared::review::counted;
use overpane_shared::workspace::TaskId;
use yew::prelude::*;

use crate::connection::{api, checkpoints};
use crate::dom;
use crate::model::attention::words::elapsed;
use crate::model::recovery::Done;
use crate::model::review::words::failure;
use crate::views::answer::use_attempt;
use crate::views::app::Msg;
use crate::views::checks;
use crate::views::context::{use_desk, use_send};
use crate::views::controls::{button, line_counts};
use crate::views::task_panel::TaskPanelMsg;

/// A task's turns, as far as they are one pane's.
#[derive(PartialEq)]
pub struct Checkpoints {
    pub task: TaskId,
    pub turns: Vec<Turn>,
}

#[derive(Properties, PartialEq)]
pub struct Props {
    pub summary: TurnSummary,
    /// Its task, and the turn as that knows it.
    pub checkpointed: Option<(TaskId, Turn)>,
}

#[component]
pub fn EndOfTurn(Props { summary, checkpointed }: &Props) -> Html {
    let (send, attempt) = (use_send(), use_attempt());
    let began = dom::parse_time(&summary.began_at);
    // A turn that has only its prompt does not tell how long it took.
    let took = dom::parse_time(&summary.ended_at).saturating_sub(began);
    let took = (took > 0).then(|| elapsed(took).0);
    let usage = (summary.usage.tokens() > 0).then(|| summary.usage.describe());
    let figures = took.into_iter().chain(usage).collect::<Vec<_>>().join(" · ");
    let figures = html! { <span class="aside figures" title={dom::date_and_time(began)}>{figures}</span> };
    let Some((task, turn)) = checkpointed.clone().filter(|(_, turn)| turn.files > 0) else {
        return html! { <footer class="turn-end" data-turn={summary.turn.to_string()}>{figures}</footer> };
    };
    let Turn { number, undone_by, .. } = turn;
    let review = send.reform(move |_| Msg::TaskPanel(TaskPanelMsg::ShowTurn(task, number)));
    let (tell, own) = (send.reform(Msg::from), attempt.clone());
    let change = Callback::from(move |_| own.make(undo_or_redo(task, number, undone_by), tell.clone()));
    html! {
        <footer class="turn-end changed" data-turn={summary.turn.to_string()}>
            <strong>{counted(turn.files as usize, "file")}{undone_by.map(|_| ", undone")}</strong>
            {line_counts(turn.lines.added, turn.lines.removed)}
            if let Some(check) = &turn.check { {checks::result(check)} }
            {figures}
            {for turn.caveats().into_iter().map(|caveat| html! { <p class="aside">{caveat}</p> })}
            <div class="choices">
                if turn.check.is_some() { <LastFailure {task} check={turn.check.clone()} /> }
                {button("button", "Review", review)}
                {button("button undo-turn", if undone_by.is_some() { "Redo this turn" } else { "Undo this turn" }, change)}
            </div>
            {attempt.failure()}
        </footer>
    }
}

#[derive(Properties, PartialEq)]
struct FailureProps {
    task: TaskId,
    check: Option<Check>,
}

/// Only the task's last check has its log kept.
#[component]
fn LastFailure(FailureProps { task, check }: &FailureProps) -> Html {
    use_desk()
        .tasks()
        .find(|it| it.id == *task && it.check == *check)
        .map(checks::send_log)
        .unwrap_or_default()
}

async fn undo_or_redo(task: TaskId, turn: u32, undone_by: Option<u32>) -> Result<Done, api::Error> {
    let outcome = match undone_by {
        Some(checkpoint) => {
            let redone = checkpoints::restore(task, checkpoint, true).await;
            redone.map(|restored| Ok(Done::kept(format!("Redid turn {turn}."), task, restored.checkpoint)))
        }
        None => checkpoints::undo(task, Some(turn)).await.map(|undone| Done::undone(task, &undone)),
    };
    let what = if undone_by.is_some() { "Not redone" } else { "Not undone" };
    let refusal = |why: String| api::Error { status: None, message: failure(what, &why) };
    outcome.map_err(|error| error.message).flatten().map_err(refusal)
}
