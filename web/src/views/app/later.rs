//! The views that a first screen does not need. Their code is a file of its own, which is loaded just after that screen.
//!
//! The build moves out whatever only [`draw`] can reach, so name a view nowhere else to keep it out of the first load.

use std::cell::Cell;
use std::rc::Rc;

use gloo_timers::future::TimeoutFuture;
use overpane_shared::pane::Pane;
use overpane_shared::people::Right;
use wasm_bindgen_futures::spawn_local;
use wasm_split_helpers::SplitLoaderError;
use yew::prelude::*;

use super::{App, Msg};
use crate::model::desk::apps::ShownApp;
use crate::views::app_preview::AppPreview;
use crate::views::conversation::ConversationView;
use crate::views::dialogs::activity::activity;
use crate::views::dialogs::alerts::AlertsView;
use crate::views::dialogs::budget::BudgetView;
use crate::views::dialogs::hand_over::HandOverView;
use crate::views::dialogs::hosts::HostsView;
use crate::views::dialogs::past::PastView;
use crate::views::dialogs::people::PeopleView;
use crate::views::dialogs::spending::SpendingView;
use crate::views::dialogs::work::work;
use crate::views::dialogs::{Dialog, Modal};
use crate::views::replay::ReplayView;
use crate::views::task_panel::task_panel;

/// How often it looks whether to load. The first wait leaves the link to the first screen.
const STEP_MS: u32 = 50;
const UNASKED_MS: u32 = 1000;
const RETRY_MS: u32 = 3000;

#[derive(Clone, Copy)]
pub enum LaterView<'a> {
    TaskPanel,
    App(&'a ShownApp),
    Replay(&'a Pane),
    Conversation(&'a Rc<Pane>),
    Dialog(&'a Dialog),
}

type Draw = fn(&App, LaterView<'_>) -> Html;

#[derive(Default)]
pub struct Later {
    draw: Cell<Option<Draw>>,
    is_wanted: Cell<bool>,
    has_failed: Cell<bool>,
}

impl Later {
    /// Loads them once one is wanted or the page has had its start, and goes on trying until that works.
    pub fn start(send: Callback<Msg>) -> Rc<Self> {
        let later = Rc::new(Self::default());
        let own = later.clone();
        spawn_local(async move {
            for _ in (0..UNASKED_MS / STEP_MS).take_while(|_| !own.is_wanted.get()) {
                TimeoutFuture::new(STEP_MS).await;
            }
            loop {
                own.draw.set(load().await.ok());
                own.has_failed.set(own.draw.get().is_none());
                if own.is_wanted.get() {
                    send.emit(Msg::Loaded);
                }
                if !own.has_failed.get() {
                    return;
                }
                TimeoutFuture::new(RETRY_MS).await;
            }
        });
        later
    }
}

impl App {
    pub(super) fn later(&self, view: LaterView<'_>) -> Html {
        if let Some(draw) = self.later.draw.get() {
            return draw(self, view);
        }
        self.later.is_wanted.set(true);
        let words = match self.later.has_failed.get() {
            true => {
                html! { <p class="failure">{"This part of the page could not be loaded. It is being tried again."}</p> }
            }
            false => html! { <div class="late"><p class="aside">{"Loading…"}</p></div> },
        };
        match view {
            LaterView::Dialog(_) => {
                html! { <Modal key="unloaded" class="unloaded" label="Loading" bare=true>{words}</Modal> }
            }
            _ => html! { <div class="unloaded">{words}</div> },
        }
    }
}

#[cfg(feature = "split")]
#[wasm_split_helpers::wasm_split(later, fallible)]
fn load() -> Result<Draw, SplitLoaderError> {
    Ok(draw)
}

/// Trunk builds the page in one piece.
#[cfg(not(feature = "split"))]
async fn load() -> Result<Draw, SplitLoaderError> {
    Ok(draw)
}

fn draw(app: &App, view: LaterView<'_>) -> Html {
    let (desk, send) = (&app.desk, &app.send);
    match view {
        LaterView::TaskPanel => task_panel(desk),
        LaterView::App(app) => html! { <AppPreview app={app.clone()} /> },
        LaterView::Replay(pane) => html! {
            <ReplayView key={pane.id.0} pane={pane.clone()} may_operate={desk.you.may(Right::Operate)} />
        },
        LaterView::Conversation(pane) => html! { <ConversationView {pane} /> },
        LaterView::Dialog(dialog) => match dialog.clone() {
            Dialog::Past(at) => html! { <PastView {at} room={app.room()} /> },
            Dialog::HandOver(id) => html! {
                if let Some(pane) = desk.shared_pane(id) { <HandOverView {pane} room={app.room()} /> }
            },
            Dialog::Budget(of) => html! { <BudgetView {of} /> },
            Dialog::Spending => html! { <SpendingView /> },
            Dialog::Work(which) => work(which, desk, app.room()),
            Dialog::People(section) => html! { <PeopleView {section} /> },
            Dialog::Activity | Dialog::Timeline => activity(*dialog == Dialog::Timeline, desk, send),
            Dialog::Hosts => html! { <HostsView /> },
            Dialog::Alerts => html! { <AlertsView you={desk.you.clone()} /> },
            // The page has the others from the start.
            _ => Html::default(),
        },
    }
}
