//! Knows the coding agents: which are in a pane, and what state each is in.

pub mod conversation;
pub mod dialects;
pub mod hooks;
pub mod machine;
pub mod manifest;
pub mod replay;
pub mod roster;
