//! Puts the page together from its parts.

use overpane_shared::people::Right;
use yew::prelude::*;

use super::{App, DragHandle, Msg};
use crate::model::desk::commands::Command;
use crate::model::desk::tree::Axis;
use crate::model::link::reattach::Status;
use crate::model::people::presence::PanePresence;
use crate::views::announcements::announcements;
use crate::views::banners::{self, ToastView};
use crate::views::details::details;
use crate::views::dialogs::Dialog;
use crate::views::dialogs::activity::activity;
use crate::views::dialogs::alerts::AlertsView;
use crate::views::dialogs::alerts::audience::AudienceView;
use crate::views::dialogs::confirm::confirm;
use crate::views::dialogs::diagnostics::Diagnostics;
use crate::views::dialogs::hosts::HostsView;
use crate::views::dialogs::launcher::LauncherView;
use crate::views::dialogs::menu::menu;
use crate::views::dialogs::palette::Palette;
use crate::views::dialogs::people::PeopleView;
use crate::views::dialogs::rename::Rename;
use crate::views::dialogs::sandbox::confinement;
use crate::views::dialogs::settings::settings;
use crate::views::dialogs::shortcuts::shortcuts;
use crate::views::dialogs::work::work;
use crate::views::inbox::{digest, inbox};
use crate::views::other_person::OtherPerson;
use crate::views::pane::PaneView;
use crate::views::presence;
use crate::views::preview::Preview;
use crate::views::replay::ReplayView;
use crate::views::sidebar::sidebar;
use crate::views::stage::{self, DividerView, DropHint};
use crate::views::task_panel::{task_bar, task_panel};
use crate::views::top_bar::{tab_list, top_bar};

impl App {
    pub(super) fn page(&self) -> Html {
        let (desk, send) = (&*self.desk, &self.send);
        match &self.status {
            Status::SignedOut => return banners::signed_out(self.sign_in_failure.as_deref()),
            status if !desk.greeted() => return banners::not_connected(status, send),
            _ => {}
        }
        let toasts = desk.toasts.shown().iter().map(|toast| {
            let about = toast.pane.and_then(|pane| desk.pane(pane)).map(|pane| pane.name.clone());
            html! { <ToastView key={toast.id} toast={toast.clone()} {about} {send} /> }
        });
        // It keeps the pointer from the terminals, which would report it to their programs.
        let shield = self.drag.as_ref().filter(|drag| drag.moving).map(|drag| match drag.handle {
            DragHandle::Pane(_) => "shield moving",
            DragHandle::Divider(divider) if divider.axis == Axis::Across => "shield across",
            DragHandle::Divider(_) => "shield down",
        });
        let preview = self.preview.filter(|_| shield.is_none() && self.status == Status::Live);
        let preview = preview.and_then(|(pane, top)| Some((desk.pane(pane)?.clone(), top)));
        let open =
            self.details.and_then(|open| Some(details(open, desk.pane(open.pane)?, &desk.you.grant, send)));
        let is_covered = desk.is_covered() && !desk.inbox;
        let missed = &self.attention.digest;
        html! {
            <div class={classes!("desk", desk.narrow.then_some("narrow"), desk.upright.then_some("upright"))}>
                if self.sidebar { {sidebar(desk, send)} }
                if self.sidebar && desk.upright {
                    <div class="scrim" onclick={send.reform(|_| Msg::Run(Command::ToggleSidebar))} />
                }
                <main>
                    {top_bar(desk, send)}
                    {banners::problems(desk)}
                    {presence::following(desk, send)}
                    {task_bar(desk, send)}
                    <div class={classes!("floor", is_covered.then_some("covered"))}>
                        <div class="stage" ref={&self.stage}>
                            if desk.inbox {
                                {inbox(desk, &self.cards.decisions, missed, self.status == Status::Live, send)}
                            } else if !is_covered {
                                {self.panes()}
                            }
                            <div>{for open}</div>
                            {banners::offline(&self.status, send)}
                        </div>
                        {task_panel(&self.desk, send)}
                    </div>
                    // Under the inbox they take room of their own, and so cover no card.
                    <div class={classes!("toasts", (desk.inbox && !(desk.narrow && self.sidebar)).then_some("below"))} role="status">
                        <>{for toasts}</>
                        if !missed.is_empty() && !desk.inbox { {digest(missed, desk, send)} }
                    </div>
                    {self.bottom_bar()}
                </main>
                {announcements(desk, &self.cards.decisions)}
                if let Some((pane, top)) = preview { <Preview {pane} {top} terminals={self.terminals.clone()} /> }
                if let Some(class) = shield { <div {class} /> }
                // A bare `Option` would change the number of children, and Yew would build the panes anew.
                if let Some(dialog) = &self.dialog { {self.dialog_view(dialog)} }
                if let Some(sign_in_link) = self.sign_in_link.clone() {
                    <OtherPerson {sign_in_link} connection={&self.connection} close={send.reform(|()| Msg::SignInAnswered)} />
                }
            </div>
        }
    }

    /// One flat list in order of id, so that no change of layout moves or remounts a pane's element.
    fn panes(&self) -> Html {
        let (desk, send) = (&*self.desk, &self.send);
        if let Some(pane) = desk.replay.and_then(|pane| desk.pane(pane)) {
            let (may_operate, terminals) = (desk.you.may(Right::Operate), self.terminals.clone());
            return html! { <ReplayView key={pane.id.0} pane={pane.clone()} {may_operate} {terminals} {send} /> };
        }
        let (arrangement, lifted) = (desk.arrange(), self.lifted());
        let stale_since = if let Status::Down { since, .. } = self.status { since } else { None };
        let panes = desk.panes().iter().filter_map(|pane| {
            let rect = arrangement.rect(pane.id)?;
            Some(html! {
                <PaneView key={pane.id.0} pane={pane.clone()} {rect} {stale_since} {send}
                    focused={desk.layout.focus() == Some(pane.id)}
                    zoomed={desk.layout.zoomed() && !desk.narrow}
                    alone={arrangement.panes.len() == 1}
                    presence={PanePresence::of(desk, pane)}
                    grant={desk.you.grant.clone()}
                    renderer={self.renderer}
                    search={self.finding.clone().filter(|finding| finding.pane == pane.id)}
                    dock={self.dock(pane, lifted)} is_lifted={lifted == Some(pane.id)}
                    terminals={self.terminals.clone()} />
            })
        });
        let dividers = arrangement.dividers.iter().map(|&divider| html! { <DividerView {divider} {send} /> });
        html! {
            <>
                <div>{for panes}</div>
                <div>{for dividers}</div>
                if arrangement.panes.is_empty() { {stage::empty(desk, send)} }
                if let Some((place, rect)) = self.drag.as_ref().and_then(|drag| drag.target) {
                    <DropHint {place} {rect} />
                }
            </>
        }
    }

    fn dialog_view(&self, dialog: &Dialog) -> Html {
        let (desk, send) = (&self.desk, &self.send);
        let appearance = self.settings.over(&self.defaults);
        match dialog.clone() {
            Dialog::Palette => html! { <Palette {desk} {send} /> },
            Dialog::Launcher(place) => {
                html! { <LauncherView {place} {desk} room={self.room()} {send} /> }
            }
            Dialog::Work(which) => work(which, desk, self.room(), send),
            Dialog::Tabs(at) => tab_list(desk, at, send),
            Dialog::Menu(pane, at) => menu(desk, pane, at, send),
            Dialog::Rename(pane, name) => html! { <Rename {pane} {name} {send} /> },
            Dialog::Confirm(pane, command, warning) => confirm(pane, command, warning, send),
            Dialog::Settings => settings(&self.settings, &appearance, self.terminals.lacks_font(), send),
            Dialog::People(section) => html! { <PeopleView {section} {desk} {send} /> },
            Dialog::Activity | Dialog::Timeline => activity(*dialog == Dialog::Timeline, desk, send),
            Dialog::Sandbox(id) => {
                desk.pane(id).map(|pane| confinement(pane, desk, send)).unwrap_or_default()
            }
            Dialog::Shortcuts => shortcuts(&desk.you, send),
            Dialog::Hosts => html! { <HostsView {desk} {send} /> },
            Dialog::Alerts => html! { <AlertsView you={desk.you.clone()} {send} /> },
            Dialog::Audience(id) => html! {
                if let Some(pane) = desk.pane(id).cloned() { <AudienceView {pane} you={desk.you.clone()} {send} /> }
            },
            Dialog::Diagnostics(report) => html! { <Diagnostics {report} {send} /> },
        }
    }
}
