//! Asciicast: a line of JSON as the header, and then a line for each event. Version 2 is written, and 3 is read too.

use std::io::BufRead;

use anyhow::{Context, Result, ensure};
use overpane_shared::geometry::Size;
use serde::{Deserialize, Serialize};

const MAX_SECONDS: f64 = 1e9;

#[derive(Serialize)]
pub struct Header {
    pub version: u32,
    pub width: u64,
    pub height: u64,
    /// In Unix seconds.
    pub timestamp: u64,
    pub title: String,
    /// The agent is a run such as `claude -p`.
    pub one_shot: bool,
}

/// What is read of either version's header.
#[derive(Deserialize)]
struct Opening {
    version: u32,
    width: Option<u64>,
    height: Option<u64>,
    term: Option<Term>,
    #[serde(default)]
    one_shot: bool,
}

#[derive(Deserialize)]
struct Term {
    cols: u64,
    rows: u64,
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
    /// The last event's time, in version 3. That gives each as the seconds since the last, and has comments.
    elapsed: Option<f64>,
}

impl<R: BufRead> Reader<R> {
    pub fn new(mut source: R) -> Result<Self> {
        let mut line = Vec::new();
        ensure!(source.read_until(b'\n', &mut line).context("line 1")? > 0, "line 1: the file is empty");
        let read = || {
            let Opening { version, width, height, term, one_shot } = parse(&line)?;
            ensure!((2..=3).contains(&version), "its version is {version}");
            let size = term.filter(|_| version == 3).map(|term| (term.cols, term.rows)).or(width.zip(height));
            let (cols, rows) = size.context("it gives no width and height")?;
            Ok((Size::new(cols, rows)?, one_shot, (version == 3).then_some(0.0)))
        };
        let (size, one_shot, elapsed) =
            read().context("line 1: not the header of an asciicast v2 or v3 file")?;
        Ok(Self { source, size, one_shot, line_number: 1, line: Vec::new(), elapsed })
    }

    /// Half a line at the end is no error: it is being written, or the power failed while it was.
    pub fn event(&mut self) -> Result<Option<Event>> {
        while self.source.read_until(b'\n', &mut self.line)? > 0 {
            let (is_whole, text) = (self.line.ends_with(b"\n"), self.line.trim_ascii());
            let is_comment = self.elapsed.is_some() && text.starts_with(b"#");
            let event =
                (!text.is_empty() && !is_comment).then(|| read_event(text, &mut self.elapsed)).transpose();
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

fn read_event(line: &[u8], elapsed: &mut Option<f64>) -> Result<Event> {
    let (seconds, code, text): (f64, String, String) =
        parse(line).context("expected [seconds, code, text]")?;
    let at = elapsed.unwrap_or(0.0) + seconds;
    ensure!(seconds >= 0.0 && at < MAX_SECONDS, "{seconds} is no time in a recording");
    *elapsed = elapsed.and(Some(at));
    Ok(Event { at: (at * 1000.0).round() as u64, code, text })
}

/// The parser's own line numbers count from the start of the text, and would mislead.
pub fn parse<'a, T: Deserialize<'a>>(json: &'a [u8]) -> Result<T> {
    serde_json::from_slice(json)
        .map_err(|error| anyhow::anyhow!(error.to_string().replace(" line 1 column", " column")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn version_3_counts_from_the_last_event_and_has_comments() {
        let text = "{\"version\": 3, \"term\": {\"cols\": 80, \"rows\": 24}}\n# a note\n[1.5, \"o\", \"a\"]\n[0.25, \"x\", \"0\"]\n";
        let mut reader = Reader::new(text.as_bytes()).unwrap();
        let times: Vec<u64> = std::iter::from_fn(|| reader.event().unwrap()).map(|event| event.at).collect();
        assert_eq!((reader.size, times), (Size::new(80, 24).unwrap(), vec![1500, 1750]));
    }
}
