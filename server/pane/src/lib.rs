//! A pane's rules, with no I/O and no clock: [`Pane::step`] takes an [`Input`] and gives [`Effect`]s.
//!
//! The server's runner carries those out. It passes keys and frames by itself, so neither waits for anything here.
//! Nothing is acknowledged, deleted, shown or typed before the write that makes it safe has ended.

mod agent_view;
mod backlog;
mod budget;
pub mod command_line;
mod context;
mod continuation;
pub mod conversations;
mod course;
mod decisions;
mod detection;
mod dialog;
mod failed_checks;
mod flood;
mod journal;
mod lifecycle;
mod limits;
pub mod markers;
mod messages;
mod network;
pub mod notices;
mod open_decisions;
mod pane;
mod prompts;
mod queue;
mod record;
mod recording;
mod reply;
mod reports;
mod saved;
mod setup;
pub mod spawn;
mod spool;
mod stops;
mod survey;
pub mod turns;
mod typed;
mod typing;
mod withheld;

pub use continuation::SENDER;
pub use decisions::pane_of;
pub use messages::{Done, Effect, Input, Job, Now, Purpose, RecordingState, Request, Surroundings, Write};
pub use pane::Pane;
pub use prompts::is_sending;
pub use queue::{PromptQueue, check as check_prompt};
pub use record::PaneRecord;
pub use reply::{Caller, Reply};
pub use saved::{FailedCheck, SetupState, TypedCommand};
pub use survey::{SandboxFiles, SpooledHook, Survey, SurveyRequest};
