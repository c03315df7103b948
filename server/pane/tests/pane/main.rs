//! A pane's rules on a made-up clock, with a made-up keeper, agent and database around them.

mod agent;
mod crashes;
mod format;
mod overnight;
mod storing;
mod typed;
mod world;
