//! Fingers on a terminal, and keyboards on the screen.

pub mod fingers;
pub mod mirror;
pub mod momentum;
