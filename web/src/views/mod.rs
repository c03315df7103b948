//! The chrome around the terminals, drawn by Yew.

mod agent;
mod answer;
mod app;
mod band;
mod banners;
mod bench;
mod code;
mod company;
mod compose;
mod controls;
mod decision;
mod details;
mod dialogs;
mod files;
mod hosts;
mod inbox;
mod key_bar;
mod pane;
mod preview;
mod replay;
mod review;
pub mod rows;
mod sandbox;
mod search_bar;
mod sidebar;
mod sign_in;
mod spoken;
mod stage;
mod task;
mod top_bar;
mod wall;

use std::rc::Rc;

use crate::connection::Connection;
use crate::dom;

pub fn start(connection: Rc<Connection>) {
    let Some(root) = dom::document().get_element_by_id("app") else { return };
    if dom::path() == wall::PATH {
        yew::Renderer::<wall::Wall>::with_root_and_props(root, app::Props { connection }).render();
    } else {
        yew::Renderer::<app::App>::with_root_and_props(root, app::Props { connection }).render();
    }
}
