//! Finds the `path:line` that a compiler, a test or an agent has written.

use std::fmt;
use std::ops::Range;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mention {
    pub path: String,
    pub line: u32,
}

impl fmt::Display for Mention {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.path, self.line)
    }
}

/// What may stand between a path and its line: the usual colon, TypeScript's bracket, and Python's words.
const JOINTS: [&str; 4] = [":", "(", "\":", "\", line "];

/// The one that covers a byte of the text, with the bytes that it covers.
pub fn at(text: &str, byte: usize) -> Option<(Range<usize>, Mention)> {
    let joints = JOINTS.into_iter().flat_map(|joint| text.match_indices(joint));
    joints.filter_map(|(end, joint)| around(text, end, joint)).find(|(bytes, _)| bytes.contains(&byte))
}

fn around(text: &str, end: usize, joint: &str) -> Option<(Range<usize>, Mention)> {
    let (before, after) = (&text[..end], &text[end + joint.len()..]);
    let mut rest = after.trim_start_matches(|digit: char| digit.is_ascii_digit());
    let line = after[..after.len() - rest.len()].parse().ok().filter(|line| *line > 0)?;
    if let Some(column) =
        rest.strip_prefix([':', ',']).filter(|it| it.starts_with(|digit: char| digit.is_ascii_digit()))
    {
        rest = column.trim_start_matches(|digit: char| digit.is_ascii_digit());
    } else if joint == "(" {
        return None;
    }
    let is_in_path =
        |letter: char| letter.is_alphanumeric() || "/._-~+@#%$[]\u{300}\u{301}\u{308}".contains(letter);
    let path = match joint.starts_with('"') {
        true => before.rsplit_once('"')?.1,
        false => before[before.trim_end_matches(is_in_path).len()..].trim_start_matches(['[', '@']),
    };
    let name = path.rsplit('/').next()?;
    let has_type = name.rsplit_once('.').is_some_and(|(_, end)| end.starts_with(char::is_alphabetic));
    let is_file = has_type || name.ends_with("file") || name != path && name.contains(char::is_alphabetic);
    let mention = || (end - path.len()..text.len() - rest.len(), Mention { path: path.to_owned(), line });
    (is_file && !path.starts_with("//")).then(mention)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What is found at the `|`.
    fn found(text: &str) -> Option<String> {
        at(&text.replace('|', ""), text.find('|').unwrap()).map(|(_, mention)| mention.to_string())
    }

    #[test]
    fn the_forms_of_common_tools_are_found() {
        for (text, wanted) in [
            ("  --> src/|main.rs:12:5", "src/main.rs:12"),
            ("a.rs:1:see -|é.rs:2.", "-é.rs:2"),
            ("at go (/app/[id]/x.js:3:|9)", "/app/[id]/x.js:3"),
            ("|x.ts(4,2): error", "x.ts:4"),
            ("File \"a b/it's.py\", |line 7, in f", "a b/it's.py:7"),
            ("make: *** [|Makefile:8: all]", "Makefile:8"),
        ] {
            assert_eq!(found(text).as_deref(), Some(wanted), "{text}");
        }
    }

    #[test]
    fn times_addresses_and_calls_are_not() {
        for text in
            ["at |12:30:05", "|127.0.0.1:80", "|localhost:80", "|a.push(1)", "a.rs:1 |b", "|a.rs:0", "|1/2:3"]
        {
            assert_eq!(found(text), None, "{text}");
        }
    }
}
