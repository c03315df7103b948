//! The chrome around the terminals, drawn by Yew.

mod agent;
mod app;
mod banners;
mod compose;
mod controls;
mod decision;
mod details;
mod dialogs;
mod inbox;
mod pane;
mod preview;
mod search_bar;
mod sidebar;
mod stage;
mod top_bar;

use std::rc::Rc;

use crate::connection::Connection;
use crate::dom;

pub fn start(connection: Rc<Connection>) {
    if let Some(root) = dom::document().get_element_by_id("app") {
        yew::Renderer::<app::App>::with_root_and_props(root, app::Props { connection }).render();
    }
}
