//! The rules for agents that spawn and message each other. No I/O and no clock. Times are Unix milliseconds.

pub mod inherit;
pub mod messages;
