//! Records a pane as an asciicast that `explain --cast` can replay, for a bug report.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::time::Instant;

use overpane_shared::agent::Report;
use overpane_shared::geometry::Size;
use overpane_shared::modes::ModeFlags;
use overpane_shared::screen::Screen;
use serde_json::{Value, json};

use super::PaneError;
use super::task::Task;
use crate::files;
use crate::keeper::ansi;

const MAX_BYTES: usize = 64 << 20;

pub struct Recorder {
    file: File,
    began: Instant,
    written: usize,
    /// The start of a character that a read cut in two.
    partial: Vec<u8>,
}

impl Recorder {
    /// It starts with output that draws the screen as it is, with the title and the last status report.
    fn begin(
        path: &Path,
        screen: &Screen,
        title: &str,
        status: Option<&str>,
        one_shot: bool,
    ) -> io::Result<Self> {
        files::remove(path)?;
        let mut recorder =
            Self { file: files::open(path)?, began: Instant::now(), written: 0, partial: Vec::new() };
        let head = screen.head();
        recorder.line(&json!({"version": 2, "width": head.size.cols(), "height": head.size.rows(), "one_shot": one_shot}))?;
        let mut out =
            String::from(if head.modes.flags.contains(ModeFlags::ALT_SCREEN) { "\x1b[?1049h" } else { "" });
        for (row, number) in screen.rows().iter().zip(1..) {
            out += &format!("\x1b[{number}H");
            ansi::write_row(&mut out, row);
        }
        out += &format!("\x1b[{};{}H\x1b]0;{title}\x07", head.cursor.row + 1, head.cursor.col + 1);
        out.extend(status.map(|status| format!("\x1b]7501;{status}\x07")));
        recorder.event("o", &out).map(|()| recorder)
    }

    pub fn output(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.partial.extend_from_slice(bytes);
        let cut = self.partial.utf8_chunks().last().map_or(0, |last| last.invalid().len());
        let whole: Vec<u8> = self.partial.drain(..self.partial.len() - cut).collect();
        self.event("o", &String::from_utf8_lossy(&whole))
    }

    /// Typed text may be a password, so only control keys are kept as they are.
    pub fn input(&mut self, bytes: &[u8]) -> io::Result<()> {
        let text = String::from_utf8_lossy(bytes);
        // The kitty protocol can send letters as sequences, so Enter and Esc are the only ones kept of those.
        let is_letter = text.ends_with('u') && !text.starts_with("\x1b[13") && !text.starts_with("\x1b[27");
        let is_key = text.starts_with('\x1b') && text.len() <= 10 && !is_letter;
        self.event(
            "i",
            &if is_key { text.into_owned() } else { text.replace(|key: char| !key.is_control(), "*") },
        )
    }

    pub fn hook(&mut self, event: &str, payload: &Value) -> io::Result<()> {
        self.event("h", &json!({"event": event, "payload": payload}).to_string())?;
        self.event("h", &json!({"event": event, "reply": {}}).to_string())
    }

    pub fn report(&mut self, report: &Report) -> io::Result<()> {
        self.event(
            "s",
            &json!({"state": report.state, "reason": report.reason, "message": report.message}).to_string(),
        )
    }

    pub fn resize(&mut self, size: Size) -> io::Result<()> {
        self.event("r", &size.to_string())
    }

    fn event(&mut self, code: &str, text: &str) -> io::Result<()> {
        self.line(&json!([self.began.elapsed().as_millis() as f64 / 1000.0, code, text]))
    }

    fn line(&mut self, value: &Value) -> io::Result<()> {
        let line = format!("{value}\n");
        self.written += line.len();
        if self.written > MAX_BYTES {
            return Err(io::Error::other("it reached 64 MiB"));
        }
        self.file.write_all(line.as_bytes())
    }
}

impl Task {
    /// The replica must be current, and raw output must follow from here.
    pub fn begin_recording(&mut self) -> Result<(), PaneError> {
        if !self.is_running() {
            return Err(PaneError::Conflict(format!(
                "{} is not running, so there is nothing to record",
                self.id
            )));
        }
        let (path, screen) = (self.panes.home.recording(self.id), self.screen.clone().unwrap_or_default());
        let one_shot = self.info.borrow().agent.as_ref().is_some_and(|agent| agent.one_shot);
        let begun =
            Recorder::begin(&path, &screen, &self.state.title, self.state.status.as_deref(), one_shot);
        self.recorder = Some(
            begun.map_err(|error| PaneError::Failed(format!("cannot write {}: {error}", path.display())))?,
        );
        self.state.recording = Some(path.to_string_lossy().into_owned());
        self.state.unrecorded = None;
        self.adjust_feed();
        self.publish();
        Ok(())
    }

    pub fn end_recording(&mut self, exit: Option<i32>) {
        if let Some(code) = exit {
            self.record(|recorder| recorder.event("x", &code.to_string()));
        }
        self.recorder = None;
    }

    /// A recording that cannot go on ends, and the pane says why.
    pub fn record(&mut self, write: impl FnOnce(&mut Recorder) -> io::Result<()>) {
        if let Some(Err(error)) = self.recorder.as_mut().map(write) {
            (self.recorder, self.state.unrecorded) = (None, Some(error.to_string()));
            self.publish();
        }
    }
}
