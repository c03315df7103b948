//! The keeper's emulator, frames and formats, with no process around them.

mod cursor;
mod formats;
mod recordings;
mod replay;
mod replica;
mod resizing;
mod sequences;

use overpane_keeper::emulator::Emulator;
use overpane_shared::geometry::{Epoch, Size};

fn emulator(cols: u64, rows: u64, output: &str) -> Emulator {
    let mut emulator = Emulator::new(Size::new(cols, rows).unwrap(), 10_000, Epoch(1));
    emulator.feed_all(output.as_bytes());
    emulator
}
