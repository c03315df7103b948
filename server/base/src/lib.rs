//! What every part of the server builds on: the clock, files, the state folder, and what differs between systems.

pub mod beneath;
pub mod bounded;
pub mod clock;
pub mod descriptors;
pub mod environment;
mod error;
pub mod files;
pub mod git_layout;
pub mod home;
pub mod host_pattern;
pub mod inert;
pub mod login;
pub mod platform;
pub mod problems;
pub mod rate_limit;
pub mod secrets;
pub mod sync;
pub mod task_folder;

pub use error::Error;
