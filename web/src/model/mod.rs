//! The page's logic, free of the browser.

pub mod desk;
pub mod link;
pub mod terminal;
