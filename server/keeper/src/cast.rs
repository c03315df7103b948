//! Asciicast v2: a line of JSON as the header, and then a line for each event.

use std::io::BufRead;

use anyhow::{Context, Result, ensure};
use overpane_shared::geometry::Size;
use serde::{Deserialize, Serialize};

const MAX_SECONDS: f64 = 1e9;

#[derive(Serialize, Deserialize)]
pub struct Header {
    pub version: u32,
    pub width: u64,
    pub height: u64,
    /// In Unix seconds.
    #[serde(skip_deserializing)]
    pub timestamp: u64,
    #[serde(skip_deserializing)]
    pub title: String,
    /// The agent is a run such as `claude -p`.
    #[serde(default)]
    pub one_shot: bool,
}

pub struct Event {
    /// In milliseconds.
    pub at: u64,
    /// `o` is output, `i` input, `r` a resize, `m` a marker and `x` the exit. Ours are `h`, a hook, and `s`, a report.
    pub code: String,
    pub text: String,
}

pub fn line(at: u64, code: &str, text: &str) -> String {
    serde_json::json!([at as f64 / 1000.0, code, text]).to_string() + "\n"
}

/// It can go on after the end, in a file that grows.
pub struct Reader<R> {
    source: R,
    pub size: Size,
    pub one_shot: bool,
    /// Of the line that was read last.
    pub line_number: usize,
    line: Vec<u8>,
}

impl<R: BufRead> Reader<R> {
    pub fn new(mut source: R) -> Result<Self> {
        let mut line = Vec::new();
        ensure!(source.read_until(b'\n', &mut line).context("line 1")? > 0, "line 1: the file is empty");
        let read = || {
            let header: Header = parse(&line)?;
            ensure!(header.version == 2, "its version is {}", header.version);
            Ok((Size::new(header.width, header.height)?, header.one_shot))
        };
        let (size, one_shot) = read().context("line 1: not the header of an asciicast v2 file")?;
        Ok(Self { source, size, one_shot, line_number: 1, line: Vec::new() })
    }

    /// Half a line at the end is no error: it is being written, or the power failed while it was.
    pub fn event(&mut self) -> Result<Option<Event>> {
        while self.source.read_until(b'\n', &mut self.line)? > 0 {
            let (is_whole, text) = (self.line.ends_with(b"\n"), self.line.trim_ascii());
            let event = (!text.is_empty()).then(|| read_event(text)).transpose();
            if event.is_err() && !is_whole {
                break;
            }
            self.line.clear();
            self.line_number += 1;
            if let Some(event) = event.with_context(|| format!("line {}", self.line_number))? {
                return Ok(Some(event));
            }
        }
        Ok(None)
    }

    /// Whether it has stopped at half a line.
    pub fn is_cut_short(&self) -> bool {
        !self.line.is_empty()
    }
}

fn read_event(line: &[u8]) -> Result<Event> {
    let (seconds, code, text): (f64, String, String) =
        parse(line).context("expected [seconds, code, text]")?;
    ensure!((0.0..MAX_SECONDS).contains(&seconds), "{seconds} is no time in a recording");
    Ok(Event { at: (seconds * 1000.0).round() as u64, code, text })
}

/// The parser's own line numbers count from the start of the text, and would mislead.
pub fn parse<'a, T: Deserialize<'a>>(json: &'a [u8]) -> Result<T> {
    serde_json::from_slice(json)
        .map_err(|error| anyhow::anyhow!(error.to_string().replace(" line 1 column", " column")))
}
