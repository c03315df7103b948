//! The real binary in real browsers. One program, so that it is linked once.

mod harness;
mod page;
