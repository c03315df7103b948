//! The page's logic, free of the browser.

pub mod terminal;
