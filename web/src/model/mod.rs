//! The page's logic, free of the browser.

pub mod attention;
pub mod desk;
pub mod link;
pub mod terminal;
