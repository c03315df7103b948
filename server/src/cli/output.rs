//! Prints results, for people or as JSON.

use std::io::{self, Write};

use anyhow::Result;
use serde::Serialize;

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

#[derive(Debug, thiserror::Error)]
#[error("cannot print: {0}")]
pub struct Unprinted(pub io::Error);

impl Output {
    /// One line of JSON, or whatever `for_people` makes of the value.
    pub fn print<T: Serialize>(self, value: &T, for_people: impl FnOnce(&T) -> String) -> Result<()> {
        write(if self.json { serde_json::to_string(value)? + "\n" } else { for_people(value) }.as_bytes())
    }
}

pub fn write(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout().lock();
    Ok(stdout.write_all(bytes).and_then(|()| stdout.flush()).map_err(Unprinted)?)
}

/// For people, on standard error.
pub fn note(text: &str) {
    let _ = writeln!(io::stderr(), "{text}");
}

/// Text from programs must not steer the terminal that it is printed on.
pub fn printable(text: &str) -> String {
    let escaped = |character: char| match character.is_control() {
        true => character.escape_default().to_string(),
        false => character.to_string(),
    };
    text.chars().map(escaped).collect()
}

/// Lines of cells, in aligned columns.
pub fn table<const N: usize>(rows: &[[String; N]]) -> String {
    let rows: Vec<[String; N]> = rows.iter().map(|row| row.each_ref().map(|cell| printable(cell))).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: [usize; N] = std::array::from_fn(width);
    let line = |row: &[String; N]| {
        let padded =
            |(cell, width): (&String, usize)| cell.clone() + &" ".repeat(width + 2 - cell.chars().count());
        row.iter().zip(widths).map(padded).collect::<String>().trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}

/// A command line as a shell would take it.
pub fn command_line(argv: &[String]) -> String {
    shlex::Quoter::new().allow_nul(true).join(argv.iter().map(String::as_str)).unwrap_or_default()
}

/// What JSON calls a variant that has no fields.
pub fn word(variant: &impl Serialize) -> String {
    serde_json::to_string(variant).unwrap_or_default().trim_matches('"').to_owned()
}

/// The same for text of several lines, which ends in a line break.
pub fn printable_lines(text: &str) -> String {
    let line = |line: &str| line.split('\t').map(printable).collect::<Vec<_>>().join("\t") + "\n";
    text.lines().map(line).collect()
}
