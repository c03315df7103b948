//! The server's ports.

mod certificate;
mod listener;
mod reach;
mod site;

pub use listener::serve;
pub use reach::Reach;
pub use site::{Flags, Site};
