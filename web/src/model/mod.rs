//! The page's logic, free of the browser.

pub mod activity;
pub mod alerts;
pub mod attention;
pub mod clashes;
pub mod code;
pub mod compose;
pub mod conversation;
pub mod decisions;
pub mod desk;
pub mod files;
pub mod focus;
pub mod heights;
pub mod link;
pub mod people;
pub mod recovery;
pub mod replay;
pub mod review;
pub mod rows;
pub mod styled;
pub mod terminal;
pub mod timeline;
pub mod touch;
pub mod unsaved;
pub mod wall;
