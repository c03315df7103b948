//! Fits the page to a narrow screen, to fingers, and to a keyboard that covers part of it.

use gloo_events::EventListener;
use overpane_shared::keys::Mods;
use overpane_shared::pane::{PaneId, Status};
use overpane_shared::people::Right;
use wasm_bindgen::JsCast;
use web_sys::{File, HtmlElement};
use yew::prelude::*;

use super::{App, ComposeMsg, Msg, window};
use crate::dom::{self, CRAMPED, NARROW, UPRIGHT};
use crate::model::attention::Inbox;
use crate::model::desk::commands::PaneCommand;
use crate::model::desk::launch::Room;
use crate::views::agent::counts;
use crate::views::key_bar::KeyBar;

const COARSE: &str = "(pointer: coarse)";

pub enum TouchMsg {
    /// To a narrow screen's list of panes.
    Panes,
    Inbox,
    /// To whichever of those the pane was opened from.
    Back,
    /// The system's own way back, or forward.
    Travelled,
    /// The part of the page that is in sight has changed.
    Viewport,
    /// Opens the compose box, and attaches these.
    Write(PaneId, Vec<File>),
}

#[derive(Default)]
pub struct Touch {
    pub sticky: Mods,
    came_from_list: bool,
}

pub fn listen(send: &Callback<Msg>) -> Vec<EventListener> {
    let on = |target: &web_sys::EventTarget, name, message: fn() -> Msg| {
        let send = send.clone();
        EventListener::new(target, name, move |_| send.emit(message()))
    };
    let mut listeners = vec![on(&dom::window(), "popstate", || Msg::Touch(TouchMsg::Travelled))];
    let queries = [COARSE, CRAMPED, NARROW, UPRIGHT].into_iter().filter_map(dom::media);
    listeners.extend(queries.map(|query| on(&query, "change", || Msg::SurroundingsChanged)));
    if let Some(viewport) = dom::window().visual_viewport() {
        listeners
            .extend(["resize", "scroll"].map(|name| on(&viewport, name, || Msg::Touch(TouchMsg::Viewport))));
    }
    listeners
}

/// A keyboard on the screen leaves the layout its height and slides over it, so the page is told what is left.
fn follow_viewport() -> Option<()> {
    let viewport = dom::window().visual_viewport()?;
    let root: HtmlElement = dom::document().document_element()?.unchecked_into();
    let covered = f64::from(root.client_height()) - viewport.height();
    // A page that is zoomed in is partly out of sight by the person's wish.
    let is_covered = covered > 1.0 && viewport.scale() < 1.01;
    let above = viewport.offset_top();
    for (name, pixels) in [("--above", above), ("--below", covered - above)] {
        root.style().set_property(name, &format!("{}px", if is_covered { pixels } else { 0.0 })).ok()?;
    }
    root.toggle_attribute_with_force("data-keyboard", is_covered).ok().map(drop)
}

impl App {
    /// For after a change of the settings or the screen.
    pub(super) fn adapt(&mut self) {
        dom::set_touch(self.settings.touch.unwrap_or_else(|| dom::matches(COARSE)));
        self.desk_mut().cramped = dom::matches(CRAMPED);
        let narrow = dom::matches(NARROW);
        let upright = !narrow && dom::matches(UPRIGHT);
        if (narrow, upright) != (self.desk.narrow, self.desk.upright) {
            let desk = self.desk_mut();
            (desk.narrow, desk.upright) = (narrow, upright);
            self.sidebar = !narrow && !upright;
        }
    }

    /// For after every change. On a narrow screen the list of panes lies over the inbox, and never over a pane.
    pub(super) fn keep_one_view(&mut self) {
        if !self.desk.narrow || !self.desk.greeted() {
            return;
        }
        if self.desk.inbox {
            self.touch.came_from_list = self.sidebar;
        } else if self.desk.layout.focus().is_some() || self.desk.task_panel.is_some() {
            self.sidebar = false;
        } else {
            self.on_touch(TouchMsg::Panes);
        }
    }

    pub(super) fn on_touch(&mut self, message: TouchMsg) {
        match message {
            TouchMsg::Panes => (self.desk_mut().inbox, self.sidebar) = (true, true),
            TouchMsg::Inbox => (self.desk_mut().inbox, self.sidebar) = (true, false),
            TouchMsg::Back => (self.desk_mut().inbox, self.sidebar) = (true, self.touch.came_from_list),
            TouchMsg::Travelled => self.travel(),
            TouchMsg::Viewport => {
                follow_viewport();
                self.terminals.relayout();
            }
            TouchMsg::Write(pane, photos) => {
                self.open_box(pane);
                self.on_compose(pane, ComposeMsg::Attach(photos));
            }
        }
    }

    /// How a new pane would lie on the page.
    pub(super) fn room(&self) -> Room {
        let (mut stage, desk, (metrics, ratio)) = (self.stage_box(), &self.desk, self.terminals.metrics());
        let floor =
            dom::document().query_selector(".floor").ok().flatten().map(|it| it.get_bounding_client_rect());
        if let Some(floor) = floor.filter(|_| !desk.fits_both() || desk.is_covered()) {
            (stage.x, stage.y, stage.width, stage.height) =
                (floor.x(), floor.y(), floor.width(), floor.height());
        }
        let control = if dom::is_touch() { 44.0 } else { 28.0 };
        let task_bar =
            if desk.projects().is_empty() { 0.0 } else { control + 4.0 } - dom::height_of(".task-bar");
        let key_bar = if !dom::is_touch() {
            0.0
        } else if stage.width < 692.0 {
            101.0
        } else {
            53.0
        };
        let covered = dom::window().visual_viewport().map_or(0.0, |shown| {
            (f64::from(gloo_utils::document_element().client_height()) - shown.height() * shown.scale())
                .max(0.0)
        });
        let leaving: f64 = [".views", ".key-bar", ".toasts.below"].map(dom::height_of).iter().sum();
        (stage.y, stage.height) = (stage.y + task_bar, stage.height + covered + leaving - task_bar - key_bar);
        let is_dark = self.applied.as_ref().is_none_or(|(_, is_dark)| *is_dark);
        Room { stage, header: (control + 1.0f64).max(32.0), ratio, metrics, is_dark, is_narrow: desk.narrow }
    }

    /// On a touch screen the focus would call up a keyboard, so a terminal gets it only from another.
    pub(super) fn give_keyboard(&self, pane: PaneId) {
        if !dom::is_touch() || window::focus_is_in(".pane-body") {
            return self.terminals.focus(pane);
        }
        self.terminals.aim_at(pane);
        if let Some(element) =
            dom::document().active_element().and_then(|it| it.dyn_into::<HtmlElement>().ok())
        {
            let _ = element.blur();
        }
    }

    /// The key bar, or on a narrow screen with no pane the way between the views.
    pub(super) fn bottom_bar(&self) -> Html {
        let (desk, send) = (&self.desk, &self.send);
        if desk.narrow && desk.inbox {
            let tab = |label: Html, is_current: bool, message: fn() -> TouchMsg| {
                html! {
                    <button type="button" aria-current={is_current.then_some("page")}
                        onclick={send.reform(move |_| Msg::Touch(message()))}>{label}</button>
                }
            };
            let waiting = self.sidebar.then(|| counts(&Inbox::of(desk.panes()).counts()));
            return html! {
                <nav class="views" aria-label="Views">
                    {tab(html! { "Panes" }, self.sidebar, || TouchMsg::Panes)}
                    {tab(html! { <>{"Inbox"}{waiting}</> }, !self.sidebar, || TouchMsg::Inbox)}
                    <a href="wall">{"Wall"}</a>
                </nav>
            };
        }
        let has_keys = dom::is_touch() && !desk.shown().is_empty() && desk.you.may(Right::Operate);
        // It keeps its room for a pane that has ended, so that the others keep their size.
        let Some(pane) = desk.focused().filter(|_| has_keys) else { return Html::default() };
        let takes_prompts = PaneCommand::Compose.suits(pane) && self.drafts.shown(pane.id).is_none();
        html! {
            <fieldset disabled={pane.status != Status::Running}>
                <KeyBar pane={pane.id} {takes_prompts} sticky={self.touch.sticky}
                    terminals={self.terminals.clone()} {send} />
            </fieldset>
        }
    }
}
