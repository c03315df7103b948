//! Puts the page together from its parts.

use std::rc::Rc;

use overpane_shared::pane::{Pane, PaneId};
use yew::prelude::*;

use super::later::LaterView;
use super::{App, Msg, screen};
use crate::model::decisions::lifting::lifted;
use crate::model::desk::commands::Command;
use crate::model::desk::drag::{Drag, DragHandle};
use crate::model::desk::faces::Face;
use crate::model::desk::launch::Room;
use crate::model::desk::tree::Axis;
use crate::model::desk::view::View;
use crate::model::people::presence::PanePresence;
use crate::views::announcements::announcements;
use crate::views::banners::{self, ToastView};
use crate::views::bottom_bar::bottom_bar;
use crate::views::compose::ComposeView;
use crate::views::decision::{CardView, Placement};
use crate::views::details::details;
use crate::views::dialogs::Dialog;
use crate::views::dialogs::alerts::audience::AudienceView;
use crate::views::dialogs::confirm::confirm;
use crate::views::dialogs::diagnostics::Diagnostics;
use crate::views::dialogs::launcher::LauncherView;
use crate::views::dialogs::menu::menu;
use crate::views::dialogs::palette::Palette;
use crate::views::dialogs::rename::Rename;
use crate::views::dialogs::sandbox::confinement;
use crate::views::dialogs::settings::settings;
use crate::views::dialogs::shortcuts::shortcuts;
use crate::views::inbox::inbox;
use crate::views::pane::PaneView;
use crate::views::presence;
use crate::views::preview::Preview;
use crate::views::sidebar::sidebar;
use crate::views::stage::{self, DividerView, DropHint};
use crate::views::task_panel::task_bar;
use crate::views::top_bar::{tab_list, top_bar};

impl App {
    pub(super) fn page(&self) -> Html {
        let (desk, send) = (&*self.desk, &self.send);
        if self.session.is_signed_out() {
            return self.session.sign_in_page();
        }
        if !desk.greeted() {
            return banners::not_connected(self.session.status(), send);
        }
        let toasts = desk.toasts.shown().iter().map(|toast| {
            let about = toast.pane.and_then(|pane| desk.pane(pane)).map(|pane| pane.name.clone());
            html! { <ToastView key={toast.id} toast={toast.clone()} {about} /> }
        });
        // It keeps the pointer from the terminals, which would report it to their programs.
        let shield = self.pointer.drag().and_then(Drag::moving).map(|handle| match handle {
            DragHandle::Pane(_) => "shield moving",
            DragHandle::Divider(divider) if divider.axis == Axis::Across => "shield across",
            DragHandle::Divider(_) => "shield down",
        });
        let preview = self.preview.filter(|_| shield.is_none() && self.session.is_live());
        let preview = preview.and_then(|(pane, top)| Some((desk.pane(pane)?.clone(), top)));
        let open = self
            .overlays
            .details()
            .and_then(|open| Some(details(open, desk.pane(open.pane)?, &desk.you.grant, send)));
        let (in_inbox, has_sidebar) = (desk.view.is_inbox(), desk.has_sidebar());
        let is_covered = desk.is_covered() && !in_inbox;
        let is_composing = desk.layout.focus().is_some_and(|pane| self.drafts.shown(pane, desk).is_some());
        html! {
            <div class={self.classes()}>
                if has_sidebar { {sidebar(desk, send)} }
                if has_sidebar && desk.upright {
                    <div class="scrim" onclick={send.reform(|_| Msg::Run(Command::ToggleSidebar))} />
                }
                <main>
                    {top_bar(desk, send)}
                    {banners::problems(desk)}
                    {presence::following(desk, send)}
                    {task_bar(desk, send)}
                    <div class={classes!("floor", is_covered.then_some("covered"))}>
                        <div class="stage" ref={&self.stage}>
                            {self.stage_view()}
                            <div>{for open}</div>
                            {banners::offline(self.session.status(), send)}
                        </div>
                        if let View::Task(_) = desk.view { {self.later(LaterView::TaskPanel)} }
                        if let Some(app) = desk.shown_app.as_ref().filter(|app| desk.pane(app.pane).is_some()) {
                            {self.later(LaterView::App(app))}
                        }
                    </div>
                    // Under the inbox they take room of their own, and so cover no card.
                    <div class={classes!("toasts", matches!(desk.view, View::Inbox(_)).then_some("below"))} role="status">
                        {for toasts}
                    </div>
                    {bottom_bar(desk, self.sticky, is_composing, send)}
                </main>
                {announcements(desk, self.cards.decisions())}
                if let Some((pane, top)) = preview { <Preview {pane} {top} /> }
                if let Some(class) = shield { <div {class} /> }
                // A bare `Option` would change the number of children, and Yew would build the panes anew.
                if let Some(dialog) = &self.dialog { {self.dialog_view(dialog)} }
                {self.session.link_dialog(send.reform(|()| Msg::SignInAnswered))}
            </div>
        }
    }

    /// A `:has()` so high in the page would have the browser work out every style anew at each change below it.
    fn classes(&self) -> Classes {
        let desk = &*self.desk;
        let is_docked = |pane: PaneId| {
            let has_card = self.cards.decisions().top(pane).is_some();
            has_card || self.drafts.shown(pane, desk).is_some() || desk.face(pane) == Face::Conversation
        };
        let all = [
            ("desk", true),
            ("narrow", desk.narrow),
            ("upright", desk.upright),
            ("docked", desk.shown().into_iter().any(is_docked)),
            ("with-task-panel", matches!(desk.view, View::Task(_))),
            ("follower", desk.following.is_some()),
            ("searching", self.overlays.search().is_some()),
        ];
        all.into_iter().filter_map(|(class, applies)| applies.then_some(class)).collect()
    }

    fn stage_view(&self) -> Html {
        let desk = &*self.desk;
        match desk.view {
            View::Task(_) if desk.is_covered() => Html::default(),
            View::Terminals if desk.is_covered_by_app() => Html::default(),
            View::Terminals | View::Task(_) => self.panes(),
            View::Replay(pane) => html! {
                if let Some(pane) = desk.pane(pane) {
                    {self.later(LaterView::Replay(pane))}
                }
            },
            View::Inbox(_) | View::PaneList(_) => inbox(desk, self.cards.decisions(), self.session.is_live()),
        }
    }

    /// One flat list in order of id, so that no change of layout moves or remounts a pane's element.
    fn panes(&self) -> Html {
        let (desk, send) = (&*self.desk, &self.send);
        let (arrangement, is_composing) = (desk.arrange(), |pane| self.drafts.shown(pane, desk).is_some());
        let lifted = lifted(desk, self.cards.decisions(), is_composing, || screen::measure(&self.stage));
        let stale_since = self.session.stale_since();
        let panes = desk.panes().iter().filter_map(|pane| {
            let rect = arrangement.rect(pane.id)?;
            Some(html! {
                <PaneView key={pane.id.0} pane={pane.clone()} {rect} {stale_since}
                    focused={desk.layout.focus() == Some(pane.id)}
                    zoomed={desk.layout.zoomed() && !desk.narrow}
                    alone={arrangement.panes.len() == 1}
                    presence={PanePresence::of(desk, pane)}
                    ports={desk.ports_of(pane.id)}
                    grant={desk.you.grant.clone()}
                    renderer={self.renderer}
                    search={self.overlays.search().filter(|search| search.pane == pane.id).cloned()}
                    face={desk.has_conversation(pane).then(|| desk.face(pane.id))}
                    dock={self.dock(pane, lifted)} is_lifted={lifted == Some(pane.id)} />
            })
        });
        let dividers = arrangement.dividers.iter().map(|&divider| html! { <DividerView {divider} /> });
        html! {
            <>
                <div>{for panes}</div>
                <div>{for dividers}</div>
                if arrangement.panes.is_empty() { {stage::empty(desk, send)} }
                if let Some((place, rect)) = self.pointer.drag().and_then(Drag::target) {
                    <DropHint {place} {rect} />
                }
            </>
        }
    }

    /// What floats at the bottom of a pane: one card, and under it the compose box. A conversation fills the rest.
    fn dock(&self, pane: &Rc<Pane>, lifted: Option<PaneId>) -> Html {
        let (online, draft) = (self.session.is_live(), self.drafts.shown(pane.id, &self.desk));
        // The box and its queue push the card up.
        let position = (draft.map_or(0, |draft| 1 + draft.outcomes.len() + pane.queue.prompts.len()), 0);
        html! {
            <>
                if self.desk.face(pane.id) == Face::Conversation { {self.later(LaterView::Conversation(pane))} }
                if let Some((slot, more)) = self.cards.decisions().top(pane.id) {
                    <CardView key={slot.decision.id.as_str()} {slot} {position} {online} placement={match lifted {
                        None => Placement::Pane(more),
                        Some(id) if id == pane.id => Placement::Lifted(pane.name.clone(), more),
                        Some(_) => Placement::Behind,
                    }} />
                }
                if let Some(draft) = draft { <ComposeView {draft} {online} /> }
            </>
        }
    }

    pub(super) fn room(&self) -> Room {
        screen::room(&self.stage, &self.desk, &self.services.terminals, self.preferences.is_dark())
    }

    fn dialog_view(&self, dialog: &Dialog) -> Html {
        let (desk, send) = (&self.desk, &self.send);
        match dialog.clone() {
            Dialog::Palette => html! { <Palette {desk} /> },
            Dialog::Launcher(place) => {
                html! { <LauncherView {place} {desk} room={self.room()} /> }
            }
            Dialog::Tabs(at) => tab_list(desk, at, send),
            Dialog::Menu(pane, at) => menu(desk, pane, at, send),
            Dialog::Rename(pane, name) => html! { <Rename {pane} {name} /> },
            Dialog::Confirm(pane, command, warning) => confirm(pane, command, warning, send),
            Dialog::Settings => {
                let (preferences, lacks_font) = (&self.preferences, self.services.terminals.lacks_font());
                settings(preferences.settings(), &preferences.appearance(), lacks_font, send)
            }
            Dialog::Sandbox(id) => desk.pane(id).map(|pane| confinement(pane, desk)).unwrap_or_default(),
            Dialog::Shortcuts => shortcuts(&desk.you),
            Dialog::Audience(id) => html! {
                if let Some(pane) = desk.pane(id).cloned() { <AudienceView {pane} you={desk.you.clone()} /> }
            },
            Dialog::Diagnostics(report) => html! { <Diagnostics {report} /> },
            Dialog::Past(_)
            | Dialog::HandOver(_)
            | Dialog::Budget(_)
            | Dialog::Spending
            | Dialog::Work(_)
            | Dialog::People(_)
            | Dialog::Activity
            | Dialog::Timeline
            | Dialog::Hosts
            | Dialog::Alerts => self.later(LaterView::Dialog(dialog)),
        }
    }
}
