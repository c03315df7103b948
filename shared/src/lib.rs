//! What the keeper, the server and the page all speak. No I/O; builds natively and for wasm.

pub mod agent;
pub mod alerts;
pub mod api;
pub mod code;
pub mod decision;
pub mod files;
pub mod geometry;
pub mod hosts;
pub mod keys;
pub mod modes;
pub mod mouse;
pub mod palette;
pub mod pane;
pub mod paste;
pub mod people;
pub mod presence;
pub mod prompt;
pub mod replay;
pub mod review;
pub mod row;
pub mod sandbox;
pub mod screen;
pub mod search;
pub mod socket;
pub mod timeline;
pub mod workspace;
