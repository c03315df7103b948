//! overpane hosts the terminals of coding agents and shows them in a browser.

mod activity;
mod alerts;
mod caller;
pub mod cli;
mod config;
mod connections;
mod hosts;
mod http;
mod panes;
mod people;
mod preview;
mod qr;
mod remote;
mod replay;
mod request_head;
mod serve;
mod services;
mod timeline;
mod together;
