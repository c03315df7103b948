//! The terminal in the page: its pixels, its input and its recovery.

mod clipboard;
mod colors;
mod devices;
mod fonts;
mod glyphs;
mod history;
mod keys;
mod mouse;
mod recovery;
mod stage;
mod touch;
mod watching;
