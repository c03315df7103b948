//! Checks comments on lines, and puts them into one prompt.

use std::path::Path;

use overpane_shared::quote;
use overpane_shared::review::{Comment, Side};

use super::disk::Entry;
use crate::{Checkout, Error, paths};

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

/// With the numbers that the lines have now in the files below `root`. It blocks.
pub fn prompt(root: &Path, comments: &[Comment]) -> String {
    let mut prompt = "I reviewed your changes. Please address each of these comments.\n".to_owned();
    for comment in comments {
        prompt += &format!("\n{}\n", heading(root, comment));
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

fn heading(root: &Path, comment: &Comment) -> String {
    let place = comment.place();
    if comment.side == Side::Old {
        return format!("{place} (removed, numbered as before the change)");
    }
    let Some(entry) = Entry::at(root, &comment.path) else {
        return format!("{place} (this file has since been moved or deleted)");
    };
    let is_sought = entry.is_small() && !comment.quote.is_empty();
    let Some(bytes) = is_sought.then(|| entry.read().ok()).flatten() else { return place };
    let text = String::from_utf8_lossy(&bytes);
    let lines: Vec<(u32, &str)> = (1..).zip(text.lines()).collect();
    match quote::find(comment, &lines) {
        Some(found) => Comment { line: lines[found.start].0, ..comment.clone() }.place(),
        None => format!("{place} (these lines have since been changed or removed)"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comment_is_sent_with_the_place_that_its_lines_have_now() {
        let folder = tempfile::tempdir().unwrap();
        let long = "é".repeat(400);
        let text = format!("same\r\n{}same\r\nnext\r\n{long}", "other\r\n".repeat(14));
        std::fs::write(folder.path().join("a"), text).unwrap();
        let sent = |path: &str, line, quote: &[&str]| {
            let quote = quote.iter().map(|line| line.to_string()).collect();
            heading(folder.path(), &Comment { path: path.into(), line, quote, ..Comment::default() })
        };
        assert_eq!(sent("a", 11, &["same"]), "a:16");
        assert_eq!(sent("a", 3, &["same"]), "a:1");
        assert_eq!(sent("a", 1, &["same", "next"]), "a:16-17");
        assert_eq!([sent("a", 2, &[quote::of(&long)]), sent("a", 2, &[&long])], ["a:18", "a:18"]);
        assert_eq!(sent("a", 99, &[]), "a:99");
        assert_eq!(sent("a", 11, &["gone"]), "a:11 (these lines have since been changed or removed)");
        assert_eq!(sent("b", 11, &["same"]), "b:11 (this file has since been moved or deleted)");
    }
}
