//! The real binary in real browsers. One program, so that it is linked once.

mod chaos;
mod harness;
mod page;
