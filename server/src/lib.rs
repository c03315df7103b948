//! overpane hosts the terminals of coding agents and shows them in a browser.

mod activity;
pub mod agents;
mod alerts;
mod allowance;
pub mod caller;
pub mod cli;
mod clock;
pub mod config;
mod connections;
pub mod control;
mod descriptors;
mod files;
mod home;
mod hosts;
mod http;
mod inert;
pub mod keeper;
mod panes;
mod people;
pub mod platform;
mod problems;
pub mod profiles;
mod remote;
pub mod replay;
mod sandbox;
mod secrets;
mod serve;
mod store;
mod sync;
mod timeline;
mod together;
mod workspace;

pub use workspace::parsers as git_parsers;
