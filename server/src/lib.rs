//! overpane hosts the terminals of coding agents and shows them in a browser.

mod activity;
pub mod agents;
mod alerts;
pub mod caller;
pub mod cli;
mod clock;
pub mod config;
pub mod control;
mod files;
mod home;
mod hosts;
mod http;
pub mod keeper;
mod panes;
mod people;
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
