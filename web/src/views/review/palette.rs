//! Carries out what the palette asked for, as the buttons would.

use overpane_shared::review::Scope;
use yew::prelude::*;

use super::ChangesView;
use super::actions::Action;
use super::sheets::Sheet;
use crate::model::desk::task_commands::GitCommand;
use crate::views::app;
use crate::views::task_panel::TaskPanelMsg;

impl ChangesView {
    /// Takes the command off the desk, so that it is carried out once.
    pub(super) fn take_command(&mut self, context: &Context<Self>) {
        let props = context.props();
        if let Some(command) = props.desk.git_command {
            self.command = Some(command);
            self.app.emit(app::Msg::TaskPanel(TaskPanelMsg::CommandTaken));
            self.fetch_branch(context);
        }
    }

    /// It waits for the list and the branch, which the sheets are filled from.
    pub(super) fn run_command(&mut self, context: &Context<Self>) {
        let is_ready = self.changes.is_some() && self.knows_branch && self.busy.is_none();
        let Some(command) = self.command.take_if(|_| is_ready) else { return };
        match command {
            GitCommand::ShowTurn(turn) => self.set_scope(context, Scope::Turn(turn)),
            GitCommand::Update => self.act(context, Action::Update),
            GitCommand::Continue => self.act(context, Action::Continue),
            GitCommand::Push => self.act(context, Action::Push),
            GitCommand::Commit => self.open(context, Some(Sheet::Commit)),
            GitCommand::Abort => {
                self.open(context, self.condition(context.props()).underway().map(Sheet::Abort))
            }
            GitCommand::Merge { squash } => {
                self.drafts.merge.squash = squash;
                self.open(context, Some(Sheet::Merge));
            }
            GitCommand::PullRequest => self.open(context, Some(Sheet::PullRequest)),
        }
    }
}
