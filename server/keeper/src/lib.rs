//! The process that owns one pane: its PTY, emulator, history and exit status.
//!
//! The server binds the pane's socket and starts `overpane keeper` with it as standard input. The first
//! connection brings the launch, so the environment never touches the disk. A keeper outlives servers, and
//! knows nothing of agents, HTTP or SQLite.

pub mod ansi;
pub mod archive;
pub mod cast;
pub mod emulator;
mod filter;
pub mod history;
pub mod lines;
pub mod link;
mod osc;
mod pacer;
pub mod paint;
pub mod player;
pub mod protocol;
mod pty;
mod recorder;
mod run;
mod saver;
pub mod shelf;
mod signals;
mod terminal;
pub mod widths;

pub use run::main;
