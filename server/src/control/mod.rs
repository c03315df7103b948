//! Driving agents: the readiness gate, the queue and decisions. It has no I/O and no clock. Times are Unix
//! milliseconds.

pub mod deck;
pub mod errand;
pub mod post;
pub mod providers;
pub mod sight;
