//! The dialogs. One is open at a time, and it alone has the keyboard.

pub mod activity;
pub mod alerts;
pub mod budget;
pub mod confirm;
pub mod diagnostics;
mod folders;
pub mod hand_over;
pub mod hosts;
pub mod launcher;
pub mod menu;
pub mod palette;
pub mod past;
pub mod people;
mod record;
pub mod rename;
pub mod sandbox;
pub mod settings;
pub mod shortcuts;
pub mod spending;
pub mod work;

use icondata_lu as lu;
use overpane_shared::pane::{Pane, PaneId};
use web_sys::{HtmlDialogElement, HtmlElement};
use yew::prelude::*;

use super::app::Msg;
use super::controls::icon_button;
use crate::dom;
use crate::model::desk::commands::PaneCommand;
use crate::model::desk::layout::Place;
use crate::model::desk::route::Route;
use crate::model::desk::words::Warning;
use crate::model::people::Section;
use crate::views::context::use_send;

#[derive(Clone, PartialEq)]
pub enum Dialog {
    Palette,
    Launcher(Place),
    Past(past::Whereabouts),
    HandOver(PaneId),
    Budget(budget::Spender),
    Spending,
    /// A pane's menu opens at a point of the viewport.
    Menu(PaneId, (i32, i32)),
    Tabs((i32, i32)),
    Rename(PaneId, String),
    Confirm(Box<Pane>, PaneCommand, Warning),
    Work(work::Work),
    Settings,
    People(Section),
    Alerts,
    Hosts,
    Audience(PaneId),
    Sandbox(PaneId),
    Activity,
    Timeline,
    Shortcuts,
    Diagnostics(String),
}

impl Dialog {
    /// The dialog that an address opens, if any.
    pub fn at(path: &str) -> Option<Self> {
        let route = Route::parse(path, &[]).ok()?;
        [Self::Spending, Self::Activity, Self::Timeline]
            .into_iter()
            .find(|dialog| dialog.route() == Some(route))
    }

    /// Most dialogs have no address, and leave that of the view under them.
    pub fn route(&self) -> Option<Route> {
        match self {
            Self::Spending => Some(Route::Spending),
            Self::Activity => Some(Route::Activity),
            Self::Timeline => Some(Route::Timeline),
            _ => None,
        }
    }

    /// The pane without which it makes no sense.
    pub fn pane(&self) -> Option<PaneId> {
        match self {
            Self::Menu(pane, _) | Self::Rename(pane, _) | Self::Audience(pane) | Self::Sandbox(pane) => {
                Some(*pane)
            }
            Self::HandOver(pane) | Self::Budget(budget::Spender::Pane(pane)) => Some(*pane),
            Self::Confirm(pane, ..) => Some(pane.id),
            _ => None,
        }
    }
}

#[derive(Properties, PartialEq)]
pub struct Props {
    pub class: &'static str,
    pub label: AttrValue,
    /// The dialog has no heading and no close button.
    #[prop_or_default]
    pub bare: bool,
    /// Opens by this point, instead of in the middle.
    #[prop_or_default]
    pub at: Option<(i32, i32)>,
    /// Is called when the person closes it. By default that closes the app's dialog.
    #[prop_or_default]
    pub close: Option<Callback<()>>,
    pub children: Html,
}

/// The browser traps the focus in it and makes the rest of the page inert. Give each use a key of its own,
/// since only a new one opens and takes the focus.
#[component]
pub fn Modal(props: &Props) -> Html {
    let node = use_node_ref();
    use_effect_with((node.clone(), props.at), |(node, at)| {
        let Some(dialog) = node.cast::<HtmlDialogElement>() else { return };
        let _ = dialog.show_modal();
        dom::focus_first(&dialog, &["[data-first] input", "nav [aria-pressed=true]"]);
        if let Some(((x, y), page)) = at.zip(dom::document().document_element()) {
            let x = x.min(page.client_width() - dialog.offset_width() - 8);
            let y = y.min(page.client_height() - dialog.offset_height() - 8);
            let _ = dialog.style().set_property("margin", &format!("{}px 0 0 {}px", y.max(0), x.max(0)));
        }
    });
    let send = use_send();
    let close = props.close.clone().unwrap_or_else(|| send.reform(|()| Msg::CloseDialog));
    // The content fills the dialog, so a press on the dialog itself is one on its backdrop.
    let outside = {
        let (node, close) = (node.clone(), close.clone());
        move |event: MouseEvent| {
            if event.target_dyn_into::<HtmlElement>() == node.cast() {
                event.prevent_default();
                close.emit(());
            }
        }
    };
    html! {
        <dialog ref={node} class={props.class} aria-label={&props.label} onmousedown={outside}
            oncancel={close.reform(drop)} onclose={close.reform(drop)}>
            <div class="sheet">
                if !props.bare { <h2>{&props.label}</h2> }
                {props.children.clone()}
                if !props.bare { {icon_button(lu::LuX, "Close (Esc)", close.reform(drop))} }
            </div>
        </dialog>
    }
}

/// The place in a list of that length after an arrow key, if it was one.
fn stepped(key: &str, at: usize, length: usize) -> Option<usize> {
    match key {
        "ArrowDown" => (at + 1).checked_rem(length),
        "ArrowUp" => (at + length).checked_sub(1)?.checked_rem(length),
        _ => None,
    }
}
