//! Prints results, for people or as JSON. Only [`write`] and [`write_error`] let anything steer the terminal.

use std::io::{self, IsTerminal, Write};

use anyhow::Result;
use overpane_base::inert;
pub use overpane_base::inert::printable;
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
        let text = match self.json {
            true => inert::json(&serde_json::to_string(value)?) + "\n",
            false => inert::printable_block(&for_people(value)),
        };
        write(text.as_bytes())
    }
}

pub fn write(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout().lock();
    Ok(stdout.write_all(bytes).and_then(|()| stdout.flush()).map_err(Unprinted)?)
}

pub fn write_error(text: &str) {
    let _ = writeln!(io::stderr(), "{text}");
}

/// One line for people, on standard error.
pub fn note(text: &str) {
    write_error(&printable(text));
}

/// On standard error. Later lines, such as a hook's output, are indented so that none passes for overpane's own.
pub fn fail(text: &str) {
    write_error(&text.split('\n').map(printable).collect::<Vec<_>>().join("\n    "));
}

/// With no terminal to ask on, the answer is no.
pub fn agrees(question: &str) -> Result<bool> {
    if !io::stdin().is_terminal() {
        return Ok(false);
    }
    note(&format!("{question} [y/N]"));
    let answer = io::stdin().lines().next().transpose()?.unwrap_or_default();
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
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

/// Text of several lines, which ends in a line break.
pub fn printable_lines(text: &str) -> String {
    text.lines().map(|line| inert::printable_block(line) + "\n").collect()
}
