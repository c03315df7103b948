//! Turns a patch into numbered lines, with their colours and their changed words. It blocks.

use std::time::{Duration, Instant};

use overpane_shared::review::{Line, Side};
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use crate::highlight;

/// Longer lines are not compared word by word.
const MAX_COMPARED: usize = 1000;

/// Lines after this much time get no marks on their words.
const WORDS_TIME: Duration = Duration::from_secs(2);

/// A sign as in a patch, and the line with its ending.
pub type Row = (u8, Vec<u8>);

pub fn all(sign: u8, text: &[u8]) -> Vec<Row> {
    text.split_inclusive(|byte| *byte == b'\n').map(|line| (sign, line.to_vec())).collect()
}

/// Of a patch whose context takes in the whole file. A file that became a link has two parts.
pub fn of_patch(patch: &[u8]) -> Vec<Row> {
    let (mut rows, mut is_in_hunk) = (Vec::<Row>::new(), false);
    for line in patch.split_inclusive(|byte| *byte == b'\n') {
        match line {
            [b'@', ..] => is_in_hunk = true,
            _ if !is_in_hunk => {}
            [sign @ (b' ' | b'+' | b'-'), rest @ ..] => rows.push((*sign, rest.to_vec())),
            // With `diff.suppressBlankEmpty`.
            [b'\n'] => rows.push((b' ', line.to_vec())),
            [b'\\', ..] => _ = rows.last_mut().map(|(_, line)| line.pop()),
            _ => is_in_hunk = false,
        }
    }
    rows
}

pub fn dress(path: &str, rows: &[Row]) -> Vec<Line> {
    let (mut old, mut new) = (1.., 1..);
    let line = |(sign, bytes): &Row| Line {
        old: (*sign != b'+').then(|| old.next()).flatten(),
        new: (*sign != b'-').then(|| new.next()).flatten(),
        text: readable(&bytes[..bytes.len() - ending(bytes).len()]),
        remark: (*sign != b' ' && ending(bytes).is_empty()).then(|| "no newline at the end".to_owned()),
        ..Line::default()
    };
    let mut lines: Vec<Line> = rows.iter().map(line).collect();
    colour(path, &mut lines);

    let deadline = Instant::now() + WORDS_TIME;
    for (removed, added) in pairs(rows) {
        let endings = [removed, added].map(|at| ending(&rows[at].1));
        if let ["\n", "\r\n"] | ["\r\n", "\n"] = endings {
            let name = |ending| if ending == "\n" { "ends in LF" } else { "ends in CRLF" };
            [lines[removed].remark, lines[added].remark] =
                endings.map(|ending| Some(name(ending).to_owned()));
        }
        let has_mark = [removed, added].map(|at| lines[at].text.starts_with('\u{feff}'));
        if has_mark[0] != has_mark[1] {
            lines[if has_mark[0] { removed } else { added }].remark =
                Some("begins with a byte order mark".to_owned());
        }
        if Instant::now() < deadline {
            [lines[removed].words, lines[added].words] =
                words(&lines[removed].text, &lines[added].text, deadline);
        }
    }
    lines
}

/// A byte that is no UTF-8 is written as `\xE9`, so that two different ones do not look the same.
fn readable(line: &[u8]) -> String {
    let escaped = |bytes: &[u8]| bytes.iter().map(|byte| format!("\\x{byte:02X}")).collect::<String>();
    line.utf8_chunks().map(|chunk| chunk.valid().to_owned() + &escaped(chunk.invalid())).collect()
}

fn ending(line: &[u8]) -> &'static str {
    ["\r\n", "\n"].into_iter().find(|ending| line.ends_with(ending.as_bytes())).unwrap_or_default()
}

/// This takes most of a diff's time, so the two sides are read at once.
fn colour(path: &str, lines: &mut [Line]) {
    let read = |lines: &[Line], side: Side| {
        let own = lines.iter().filter(|line| line.number(side).is_some());
        highlight::lines(path, &own.flat_map(|line| [&line.text, "\n"]).collect::<String>())
    };
    let removed = lines.iter().rposition(|line| line.new.is_none()).map_or(0, |last| last + 1);
    let sides = std::thread::scope(|scope| {
        let old = scope.spawn(|| read(&lines[..removed], Side::Old));
        let new = read(lines, Side::New);
        [(Side::Old, old.join().unwrap_or_default()), (Side::New, new)]
    });
    for (side, spans) in sides {
        for (line, spans) in lines.iter_mut().filter(|line| line.number(side).is_some()).zip(spans) {
            line.spans = spans;
        }
    }
}

/// Each removed line with the added one that takes its place, as a split view has them side by side.
fn pairs(rows: &[Row]) -> Vec<(usize, usize)> {
    let (mut pairs, mut at, mut removed) = (Vec::new(), 0, 0..0);
    for run in rows.chunk_by(|one, next| one.0 == next.0) {
        let own = at..at + run.len();
        at = own.end;
        if run[0].0 == b'+' {
            pairs.extend(removed.zip(own.clone()));
        }
        removed = if run[0].0 == b'-' { own } else { 0..0 };
    }
    pairs
}

/// None where the lines have too little in common for marks to help.
fn words(old: &str, new: &str, deadline: Instant) -> [Vec<(usize, usize)>; 2] {
    if old.len().max(new.len()) > MAX_COMPARED {
        return between_what_is_shared(old, new);
    }
    let sides = [tokens(old), tokens(new)];
    let length = |tokens: &[&str]| tokens.iter().map(|token| token.len()).sum::<usize>();
    let (mut marks, mut at, mut shared) = ([Vec::new(), Vec::new()], [0, 0], 0);
    for step in capture_diff_slices_deadline(Algorithm::Myers, &sides[0], &sides[1], Some(deadline)) {
        if step.tag() == DiffTag::Equal {
            shared += sides[0][step.old_range()].iter().map(|token| token.trim().len()).sum::<usize>();
        }
        for (side, range) in [step.old_range(), step.new_range()].into_iter().enumerate() {
            let start = at[side];
            at[side] += length(&sides[side][range]);
            match marks[side].last_mut() {
                _ if step.tag() == DiffTag::Equal || start == at[side] => {}
                Some((_, end)) if [old, new][side][*end..start].trim().is_empty() => *end = at[side],
                _ => marks[side].push((start, at[side])),
            }
        }
    }
    if shared * 4 < old.trim().len().min(new.trim().len()) { Default::default() } else { marks }
}

/// For long lines: all from the first difference to the last.
fn between_what_is_shared(old: &str, new: &str) -> [Vec<(usize, usize)>; 2] {
    fn shared(one: impl Iterator<Item = char>, other: impl Iterator<Item = char>) -> usize {
        one.zip(other).take_while(|(one, other)| one == other).map(|(letter, _)| letter.len_utf8()).sum()
    }
    let start = shared(old.chars(), new.chars());
    let end = shared(old[start..].chars().rev(), new[start..].chars().rev());
    [old, new].map(|line| Vec::from_iter((start + end > 0).then_some((start, line.len() - end))))
}

/// Words, runs of blanks, and each other character alone.
fn tokens(mut rest: &str) -> Vec<&str> {
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let mut tokens = Vec::new();
    while let Some(first) = rest.chars().next() {
        let goes_on =
            |next: char| is_word(first) && is_word(next) || first.is_whitespace() && next.is_whitespace();
        let end =
            rest.char_indices().skip(1).find(|(_, next)| !goes_on(*next)).map_or(rest.len(), |(at, _)| at);
        tokens.push(&rest[..end]);
        rest = &rest[end..];
    }
    tokens
}

#[cfg(test)]
mod tests {
    use super::*;

    fn dressed(hunk: &str) -> Vec<Line> {
        dress("a", &of_patch(format!("diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n{hunk}").as_bytes()))
    }

    fn marked(line: &Line) -> Vec<&str> {
        line.words.iter().map(|(start, end)| &line.text[*start..*end]).collect()
    }

    #[test]
    fn changed_words_are_marked_unless_the_whole_line_is_new() {
        let lines = dressed(
            " same\n-let größe = old one + 1;\n--- gone\n+let größe = new two + 1;\n+++ other\n+more\n",
        );
        let numbers: Vec<_> =
            lines.iter().map(|line| (line.old.unwrap_or(0), line.new.unwrap_or(0))).collect();
        assert_eq!(numbers, [(1, 1), (2, 0), (3, 0), (0, 2), (0, 3), (0, 4)]);
        let marks: Vec<_> = lines.iter().map(marked).collect();
        assert_eq!(marks, [vec![], vec!["old one"], vec![], vec!["new two"], vec![], vec![]]);
    }

    #[test]
    fn a_change_in_a_long_line_is_marked() {
        let long = "é".repeat(20_000);
        let lines = dressed(&format!("-{long}old{long}\n+{long}ñew{long}\n"));
        assert_eq!(lines.iter().map(marked).collect::<Vec<_>>(), [["old"], ["ñew"]]);
    }

    #[test]
    fn a_change_that_the_text_hides_is_remarked_on() {
        let lines = dressed("-a\r\n-b\n+a\n+b\n\\ No newline at end of file\n");
        let seen: Vec<_> =
            lines.iter().map(|line| (&*line.text, line.remark.as_deref().unwrap_or(""))).collect();
        assert_eq!(
            seen,
            [("a", "ends in CRLF"), ("b", ""), ("a", "ends in LF"), ("b", "no newline at the end")]
        );
    }
}
