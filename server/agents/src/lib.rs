//! Knows the coding agents: which are in a pane, and what state each is in.

pub mod conversation;
mod events;
mod hook_names;
pub mod hooks;
pub mod kinds;
pub mod machine;
pub mod manifest;
pub mod menu;
pub mod replay;
pub mod request;
mod retry_time;
pub mod roster;

pub use events::main_argument;
