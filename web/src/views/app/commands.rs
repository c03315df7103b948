//! Carries out the commands.

use overpane_shared::hosts::LOCAL;
use overpane_shared::pane::{Pane, PaneId, Status};
use overpane_shared::people::Right;
use overpane_shared::replay::Recording;
use wasm_bindgen_futures::spawn_local;

use super::{App, ComposeMsg, Msg, cards, window};
use crate::connection::{api, replay};
use crate::dom;
use crate::model::desk::commands::{Command, PaneCommand};
use crate::model::desk::faces::Face;
use crate::model::desk::layout::Place;
use crate::model::desk::route::Route;
use crate::model::desk::toasts::Tone;
use crate::model::desk::view::View;
use crate::model::desk::words;
use crate::model::focus::{Focus, Target};
use crate::views::dialogs::Dialog;
use crate::views::dialogs::budget::Spender;
use crate::views::dialogs::past::Whereabouts;
use crate::views::dialogs::work::Work;
use crate::views::task_panel::TaskPanelMsg;

impl App {
    pub(super) fn run(&mut self, command: Command) {
        self.close_dialog();
        if !self.desk.you.may(command.right()) {
            return;
        }
        // These would act on panes that the inbox or a replay hides.
        if matches!(command, Command::OnPane(_) | Command::TurnTab(_) | Command::Tile) {
            self.desk_mut().view.close_inbox();
        }
        if matches!(command, Command::Answer | Command::TurnTab(_) | Command::Tile) {
            self.desk_mut().view.close_replay();
        }
        match command {
            Command::Inbox => self.desk_mut().view.toggle_inbox(),
            Command::NextWaiting => {
                let current = self.desk.layout.focus().filter(|_| !self.desk.view.is_inbox());
                match self.desk.inbox().next_after(current) {
                    Some(pane) => self.show(pane),
                    None => self.desk_mut().toasts.add(Tone::Passing, None, "Nothing waits for you.".into()),
                }
            }
            Command::Answer => self.go_to_card(),
            Command::Palette => self.dialog = Some(Dialog::Palette),
            Command::NewPane => self.dialog = Some(Dialog::Launcher(Place::NewTab)),
            Command::NewTask => self.dialog = Some(Dialog::Work(Work::NewTask(None))),
            Command::AddProject => self.dialog = Some(Dialog::Work(Work::AddProject(None))),
            Command::Tool(tool) => {
                let is_open = matches!(self.desk.view, View::Task(panel) if panel.tool == tool);
                let task = self.desk.current_task().filter(|_| !is_open);
                self.on_task_panel(
                    task.map_or(TaskPanelMsg::Close, |task| TaskPanelMsg::Open(task.id, tool)),
                );
            }
            Command::OnTask(command) => self.run_on_task(command),
            Command::Unarchive => self.dialog = Some(Dialog::Work(Work::AllArchived)),
            Command::Settings => self.dialog = Some(Dialog::Settings),
            Command::People(section) => self.dialog = Some(Dialog::People(section)),
            Command::Hosts => self.dialog = Some(Dialog::Hosts),
            Command::PastConversations => {
                let (host, folder) =
                    self.desk.focused().map_or((LOCAL, ""), |pane| (&pane.host, &pane.folder));
                let (host, folder) = (host.to_owned(), words::short_path(folder, self.desk.home_on(host)));
                self.dialog = Some(Dialog::Past(Whereabouts { host, folder, place: Place::NewTab }));
            }
            Command::Spending => self.dialog = Some(Dialog::Spending),
            Command::Activity => self.dialog = Some(Dialog::Activity),
            Command::Timeline => self.dialog = Some(Dialog::Timeline),
            Command::Alerts => self.dialog = Some(Dialog::Alerts),
            Command::Wall => _ = dom::window().open_with_url(&(dom::root() + &Route::Wall.path())),
            Command::Shortcuts => self.dialog = Some(Dialog::Shortcuts),
            Command::Diagnostics => {
                let report = format!(
                    "{}\n{}",
                    self.services.terminals.diagnostics(),
                    self.services.connection.diagnostics()
                );
                self.dialog = Some(Dialog::Diagnostics(report));
            }
            Command::ResumeAll => {
                self.desk.dormant().into_iter().for_each(|pane| self.run_on(pane, PaneCommand::Resume));
            }
            Command::Tile => {
                let panes: Vec<PaneId> = self.desk.panes().iter().map(|pane| pane.id).collect();
                self.desk_mut().layout.tile(&panes);
            }
            Command::TurnTab(by) => self.desk_mut().layout.turn_tab(by),
            Command::ToggleSidebar => self.desk_mut().toggle_sidebar(),
            Command::NextPart => self.focus = Focus::To(Target::NextPart),
            Command::FullScreen => window::toggle_full_screen(self.send.reform(Msg::Failed)),
            Command::OnPane(command) => match (self.desk.layout.focus(), command) {
                (Some(pane), _) => self.run_on(pane, command),
                (None, PaneCommand::Split(_)) => self.run(Command::NewPane),
                (None, _) => {}
            },
        }
    }

    pub(super) fn run_on(&mut self, id: PaneId, command: PaneCommand) {
        let Some(pane) = self.desk.pane(id).filter(|_| self.desk.you.may(command.right())).cloned() else {
            return;
        };
        match words::warning(command, &pane) {
            Some(warning) => self.dialog = Some(Dialog::Confirm(Box::new(pane), command, warning)),
            None => self.carry_out(&pane, command),
        }
    }

    pub(super) fn carry_out(&mut self, pane: &Pane, command: PaneCommand) {
        self.close_dialog();
        let id = pane.id;
        if command.right() == Right::Operate {
            self.desk_mut().stop_following(Some(id));
        }
        // Most commands act on what a replay hides.
        self.desk_mut().view.close_replay();
        if command == PaneCommand::Find && self.desk.face(id) == Face::Conversation {
            return self.run(Command::Palette);
        } else if command.needs_terminal() {
            self.desk_mut().set_face(id, Face::Terminal);
        }
        let layout = &mut self.desk_mut().layout;
        match command {
            PaneCommand::Split(side) => {
                layout.show(id);
                self.dialog = Some(Dialog::Launcher(Place::Beside(id, side)));
            }
            PaneCommand::Focus(side) => layout.move_focus(side),
            PaneCommand::Grow(along, steps) => layout.grow(along, steps),
            PaneCommand::Zoom => {
                layout.show(id);
                layout.toggle_zoom();
            }
            PaneCommand::ToNewTab => layout.put(id, Place::NewTab),
            PaneCommand::Hide => layout.hide(id),
            PaneCommand::HideTab => layout.hide_tab(id),
            PaneCommand::TakeOver | PaneCommand::Fit => {
                layout.show(id);
                self.services.terminals.take_over(id);
            }
            PaneCommand::Face(face) => {
                self.show(id);
                self.desk_mut().set_face(id, face);
            }
            PaneCommand::HandOver => self.dialog = Some(Dialog::HandOver(id)),
            PaneCommand::Mark(on) => {
                self.request(pane, if on { "mark" } else { "unmark" }, api::mark(id, on))
            }
            PaneCommand::Budget => self.dialog = Some(Dialog::Budget(Spender::Pane(id))),
            PaneCommand::Audience => self.dialog = Some(Dialog::Audience(id)),
            PaneCommand::Rename => self.dialog = Some(Dialog::Rename(id, pane.name.clone())),
            PaneCommand::Resume => self.request(pane, "resume", api::resume(id)),
            PaneCommand::Restart => self.request(pane, "restart", api::restart(id)),
            PaneCommand::End => self.request(pane, "end", api::kill(id)),
            // A program that was started after the question is not one that the person agreed to end.
            PaneCommand::Close => {
                self.request(pane, "close", api::remove(id, pane.status == Status::Running))
            }
            PaneCommand::Compose if command.suits(pane) => {
                match dom::focus_is_in(&format!("[data-pane={id}] .compose")) {
                    true => self.on_compose(id, ComposeMsg::Close),
                    false => self.open_compose_box(id),
                }
            }
            PaneCommand::Compose => {
                self.desk_mut().toasts.add(Tone::Passing, Some(id), "No agent is in this pane.".into())
            }
            PaneCommand::Interrupt => {
                self.request(pane, "interrupt", api::interrupt(id));
                // The correction that is typed next is for the open box, not for the terminal under it.
                if self.drafts.shown(id, &self.desk).is_some() {
                    self.open_compose_box(id);
                }
            }
            PaneCommand::Details(topic) => {
                let is_open =
                    self.overlays.details().is_some_and(|open| (open.pane, open.topic) == (id, topic));
                self.show(id);
                self.set_details((!is_open).then_some((id, topic)));
            }
            PaneCommand::Replay => {
                self.show(id);
                self.desk_mut().view = View::Replay(id);
            }
            PaneCommand::Record { keys } => {
                self.request(pane, "record", replay::record(id, Recording { keys, ..Recording::PLAIN }))
            }
            PaneCommand::StopRecording => {
                self.request(pane, "stop recording", replay::record(id, Recording::default()))
            }
            PaneCommand::Find => {
                self.show(id);
                self.overlays.open_search(id);
                self.focus.withdraw_terminal();
            }
            PaneCommand::Terminal(command) => self.services.terminals.command(id, command),
        }
    }

    /// Gives the keyboard to the focused pane's card, or else the oldest. In the inbox it goes round them.
    fn go_to_card(&mut self) {
        let (decisions, in_inbox) = (self.cards.decisions(), self.desk.view.is_inbox());
        let chosen = match in_inbox {
            true => decisions.after(cards::focused_card().as_deref()),
            false => decisions.nearest(self.desk.layout.focus()),
        };
        let Some((id, pane)) = chosen.map(|decision| (decision.id.clone(), decision.pane)) else {
            return self.desk_mut().toasts.add(Tone::Passing, None, "No decision is open.".into());
        };
        if in_inbox {
            self.focus = Focus::To(Target::Card(id));
        } else {
            self.cards.unfold(&id);
            self.show(pane);
            // A screen reader gets the text of the terminal that asks.
            self.services.terminals.aim_at(pane);
            self.focus = Focus::To(Target::CardOf(pane));
        }
    }

    /// Reports only a failure. Success shows when the socket tells of the pane.
    fn request(&self, pane: &Pane, verb: &str, call: impl Future<Output = Result<(), api::Error>> + 'static) {
        let (send, attempt) = (self.send.clone(), format!("Could not {verb} {}", pane.name));
        spawn_local(async move {
            if let Err(error) = call.await {
                send.emit(Msg::Failed(format!("{attempt}: {}", error.message)));
            }
        });
    }
}
