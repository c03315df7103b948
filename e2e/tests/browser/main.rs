//! The real binary in real browsers. One program, so that it is linked once.

mod attention;
mod chaos;
mod clis;
mod driving;
mod files;
mod harness;
mod page;
mod people;
mod review;
mod terminal;
mod wall;
