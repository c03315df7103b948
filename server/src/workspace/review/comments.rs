//! Checks comments on lines, and puts them into one prompt.

use overpane_shared::review::{Comment, Side};

use crate::workspace::{Checkout, Error, paths};

pub const MAX_COMMENTS: usize = 200;
const MAX_BYTES: usize = 64 << 10;

/// Of a longer quote, the prompt has the start.
const LINES_QUOTED: usize = 12;
const BYTES_QUOTED: usize = 200;

pub fn check(checkout: &Checkout, comment: &Comment) -> Result<(), Error> {
    paths::entry(checkout, &comment.path)?;
    let bytes = comment.text.len() + comment.quote.iter().map(|line| line.len() + 1).sum::<usize>();
    let fault = match () {
        _ if comment.text.trim().is_empty() => "the comment is empty",
        _ if comment.line == 0 => "`line` counts from 1",
        _ if bytes > MAX_BYTES => "a comment and its lines may take 64 KiB at most",
        _ => return Ok(()),
    };
    Err(Error::Invalid(fault.to_owned()))
}

pub fn prompt(comments: &[Comment]) -> String {
    let mut prompt = "I reviewed your changes. Please address each of these comments.\n".to_owned();
    for comment in comments {
        let removed =
            if comment.side == Side::Old { " (removed, numbered as before the change)" } else { "" };
        prompt += &format!("\n{}{removed}\n", comment.place());
        for line in comment.quote.iter().take(LINES_QUOTED) {
            let (shown, rest) = line.split_at(line.floor_char_boundary(BYTES_QUOTED));
            prompt += &format!("| {shown}{}\n", if rest.is_empty() { "" } else { "…" });
        }
        if comment.quote.len() > LINES_QUOTED {
            prompt += "| …\n";
        }
        prompt += comment.text.trim();
        prompt.push('\n');
    }
    prompt.trim_end().to_owned()
}
