//! Writes a terminal down as asciicast.
//!
//! A file takes a share of the size cap, and then the next one begins and the oldest make room. So the
//! newest output is always there, each file plays by itself, and a seek never has far to go.

use std::fs::File;
use std::io::{self, Write};
use std::time::Instant;

use overpane_base::{clock, files};
use overpane_shared::geometry::Size;

use super::cast::{self, Header};
use super::protocol::Order;
use super::shelf;

const FILES_IN_CAP: u64 = 4;

/// However large the cap, since a seek emulates its file from the start.
const MAX_FILE: u64 = 16 << 20;

pub struct Recorder {
    pub order: Order,
    pub id: u64,
    file: File,
    began: Instant,
    written: u64,
    full_at: u64,
    /// Whole lines that the file has yet to get.
    lines: String,
    /// Output that has yet to become a line. Between lines, the start of a character that a read cut in two.
    output: Vec<u8>,
}

impl Recorder {
    /// `picture` is output that brings a fresh terminal to where this one is.
    pub fn begin(order: Order, size: Size, picture: Vec<u8>) -> io::Result<Self> {
        files::create_folder(&order.folder)?;
        let earlier = shelf::list(&order.folder)?;
        shelf::trim(&earlier, order.max_bytes - file_limit(&order))?;
        let id = clock::millis().max(earlier.last().map_or(0, |last| last.id.saturating_add(1)));
        let header = Header {
            version: 2,
            width: size.cols().into(),
            height: size.rows().into(),
            timestamp: id / 1000,
            title: order.title.clone(),
            one_shot: order.one_shot,
        };
        let (path, lines) = (shelf::path(&order.folder, id), serde_json::to_string(&header)? + "\n");
        let file = files::open(&path)?;
        let (began, full_at) = (Instant::now(), file_limit(&order));
        let mut recorder = Self { order, id, file, began, written: 0, full_at, lines, output: picture };
        recorder.close_output(0);
        recorder.flush().inspect_err(|_| drop(files::remove(&path)))?;
        // Or the picture of a huge screen would fill one file after another.
        recorder.full_at = full_at.max(2 * recorder.written);
        Ok(recorder)
    }

    pub fn output(&mut self, bytes: &[u8]) {
        self.output.extend_from_slice(bytes);
    }

    /// `is_secret` says whether the program reads a password, and is asked only if that matters.
    pub fn input(&mut self, bytes: &[u8], is_secret: impl FnOnce() -> bool) {
        if self.order.keys && !is_secret() {
            self.event("i", &String::from_utf8_lossy(bytes));
        } else if self.order.keys || self.order.evidence {
            self.event("i", &masked(&String::from_utf8_lossy(bytes)));
        }
    }

    pub fn event(&mut self, code: &str, text: &str) {
        let now = self.now();
        self.close_output(now);
        self.lines += &cast::line(now, code, text);
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.close_output(self.now());
        let lines = std::mem::take(&mut self.lines);
        // A full disk must not leave half a line, at which other players stop.
        self.file.write_all(lines.as_bytes()).inspect_err(|_| drop(self.file.set_len(self.written)))?;
        self.written += lines.len() as u64;
        Ok(())
    }

    pub fn is_full(&self) -> bool {
        self.written >= self.full_at
    }

    fn now(&self) -> u64 {
        self.began.elapsed().as_millis() as u64
    }

    fn close_output(&mut self, at: u64) {
        let cut = self.output.utf8_chunks().last().map_or(0, |last| last.invalid().len());
        let whole = self.output.len() - cut;
        if whole > 0 {
            self.lines += &cast::line(at, "o", &String::from_utf8_lossy(&self.output[..whole]));
            self.output.drain(..whole);
        }
    }
}

fn file_limit(order: &Order) -> u64 {
    (order.max_bytes / FILES_IN_CAP).min(MAX_FILE)
}

/// Only control keys stay as they are.
fn masked(text: &str) -> String {
    // The kitty protocol can send letters as sequences, so Enter and Esc are the only ones kept of those.
    let is_letter = text.ends_with('u') && !text.starts_with("\x1b[13") && !text.starts_with("\x1b[27");
    let is_key = text.starts_with('\x1b') && text.len() <= 10 && !is_letter;
    if is_key { text.to_owned() } else { text.replace(|key: char| !key.is_control(), "*") }
}
