//! Harnesses that run the real binary, real browsers and agents, and what stands in for the world around them.

pub mod browser;
pub mod confine;
pub mod github;
pub mod hub;
pub mod model_api;
pub mod nginx;
pub mod patience;
pub mod processes;
pub mod receiver;
pub mod record;
pub mod relay;
pub mod repo;
pub mod server;
pub mod site;
pub mod sshd;
pub mod stand_in;
pub mod viewer;
