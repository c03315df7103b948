//! The chrome around the terminals, drawn by Yew.

mod agent;
mod announcements;
mod answer;
mod app;
mod app_preview;
mod band;
mod banners;
mod bottom_bar;
mod certificate;
mod checks;
mod clashes;
mod code;
mod compose;
mod context;
mod controls;
mod conversation;
mod decision;
mod details;
mod dialogs;
mod field_keys;
mod files;
mod finding;
mod hosts;
mod inbox;
mod key_bar;
mod markdown;
mod other_person;
mod pane;
mod ports;
mod presence;
mod preview;
mod pull;
mod replay;
mod review;
pub mod rows;
mod sandbox;
mod search_bar;
mod services;
mod session;
mod sidebar;
mod sign_in;
mod stage;
mod task;
mod task_panel;
mod top_bar;
mod unsaved;
mod wall;

use std::rc::Rc;

use self::services::RootProps;
use crate::connection::Connection;
use crate::dom;
use crate::model::desk::route::Route;

/// After a panic nothing is drawn any more, and the last picture would pass for a live one.
fn say_stopped(panic: &std::panic::PanicHookInfo<'_>) {
    web_sys::console::error_1(&panic.to_string().into());
    let document = dom::document();
    let (Some(body), Ok(banner)) = (document.body(), document.create_element("p")) else { return };
    banner.set_text_content(Some(
        "This page has stopped, and is out of date. Your programs run on. Reload it.",
    ));
    banner.set_id("stopped");
    let _ = banner.set_attribute("role", "alert");
    if document.get_element_by_id("stopped").is_none() {
        let _ = body.append_child(&banner);
    }
}

pub fn start(connection: Rc<Connection>) {
    yew::set_custom_panic_hook(Box::new(say_stopped));
    let Some(root) = dom::document().get_element_by_id("app") else { return };
    if dom::path() == Route::Wall.path() {
        yew::Renderer::<wall::Wall>::with_root_and_props(root, RootProps { connection }).render();
    } else {
        yew::Renderer::<app::App>::with_root_and_props(root, RootProps { connection }).render();
    }
}
