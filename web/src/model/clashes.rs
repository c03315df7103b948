//! A text in which two sides have changed the same lines: from git's conflict markers, or from a merge of edits.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use serde::{Deserialize, Serialize};

/// How many clashes keep what was chosen for them, besides those of the text at hand.
const MOST_KEPT: usize = 200;

/// Git's shortest marker.
const MARKER: usize = 7;

/// For the editor's merge, so that no line of the file passes for a marker.
const LONG_MARKER: usize = 97;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Part {
    Same(String),
    /// Our lines, and theirs.
    Clash([String; 2]),
}

/// What a person has put in the place of clashes, newest first. A clash is known by its own lines, so a change
/// elsewhere in the file loses nothing.
#[derive(Default, Serialize, Deserialize)]
pub struct Choices(Vec<(u64, String)>);

impl Choices {
    pub fn of(&self, parts: &[Part]) -> Vec<Option<String>> {
        let text = |key| self.0.iter().find(|(own, _)| *own == key).map(|(_, text)| text.clone());
        keys(parts).map(text).collect()
    }

    pub fn choose(&mut self, parts: &[Part], clash: usize, text: String) {
        let Some(key) = keys(parts).nth(clash) else { return };
        self.0.retain(|(own, _)| *own != key);
        self.0.insert(0, (key, text));
        self.0.truncate(parts.len() + MOST_KEPT);
    }
}

/// Clashes that are alike are told apart by their order.
fn keys(parts: &[Part]) -> impl Iterator<Item = u64> {
    let mut counts = HashMap::<&[String; 2], u32>::new();
    parts.iter().filter_map(move |part| {
        let Part::Clash(both) = part else { return None };
        let earlier = *counts.entry(both).and_modify(|count| *count += 1).or_default();
        Some(BuildHasherDefault::<DefaultHasher>::new().hash_one((both, earlier)))
    })
}

/// `None` if its markers can be read in more than one way, or in none.
pub fn of_markers(text: &str) -> Option<Vec<Part>> {
    parse(text, MARKER)
}

/// Both sides' changes to `base`, or else the parts of which some clash.
pub fn merge(base: &str, ours: &str, theirs: &str) -> Vec<Part> {
    // A marker needs a line of its own, also after a last line that has no ending.
    let [base, ours, theirs] = [base, ours, theirs].map(|text| format!("{text}\n"));
    let merged =
        diffy::MergeOptions::new().set_conflict_marker_length(LONG_MARKER).merge(&base, &ours, &theirs);
    match merged {
        Ok(text) => vec![Part::Same(text)],
        Err(marked) => parse(&marked, LONG_MARKER).unwrap_or_else(|| vec![Part::Clash([ours, theirs])]),
    }
}

/// The text that [`merge`] was after, from its parts once they are [`joined`].
pub fn merged(mut joined: String) -> String {
    joined.truncate(joined.strip_suffix('\n').unwrap_or(&joined).len());
    joined
}

/// With these lines in place of each clash. `None` while one has none.
pub fn joined(parts: &[Part], chosen: &[Option<String>]) -> Option<String> {
    let (mut text, mut chosen) = (String::new(), chosen.iter());
    for part in parts {
        match part {
            Part::Same(same) => text += same,
            Part::Clash(_) => {
                let lines = chosen.next()?.as_ref()?;
                text += lines;
                text.extend((!lines.is_empty() && !lines.ends_with('\n')).then_some('\n'));
            }
        }
    }
    Some(text)
}

fn parse(text: &str, shortest: usize) -> Option<Vec<Part>> {
    let marker = |line: &str, sign: char| {
        let rest = line.trim_start_matches(sign);
        Some(line.len() - rest.len())
            .filter(|length| *length >= shortest && (rest.is_empty() || rest.starts_with([' ', '\n'])))
    };
    let (mut parts, mut same, mut lines) = (Vec::new(), String::new(), text.split_inclusive('\n'));
    while let Some(line) = lines.next() {
        let Some(length) = marker(line, '<') else {
            same += line;
            continue;
        };
        // Ours, then perhaps the base's, then theirs.
        let (mut sides, mut at) = ([String::new(), String::new(), String::new()], 0);
        loop {
            let line = lines.next()?;
            match (['<', '|', '=', '>'].into_iter().find(|sign| marker(line, *sign) == Some(length)), at) {
                (None, _) => sides[at] += line,
                (Some('|'), 0) => at = 1,
                (Some('='), 0 | 1) => at = 2,
                (Some('>'), 2) => break,
                _ => return None,
            }
        }
        let [ours, _, theirs] = sides;
        parts.extend([Part::Same(std::mem::take(&mut same)), Part::Clash([ours, theirs])]);
    }
    parts.push(Part::Same(same));
    Some(parts)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn clashes(parts: &[Part]) -> Vec<[&str; 2]> {
        parts
            .iter()
            .filter_map(|part| {
                if let Part::Clash([ours, theirs]) = part { Some([&**ours, &**theirs]) } else { None }
            })
            .collect()
    }

    #[test]
    fn markers_are_read_with_or_without_the_base_and_never_guessed_at() {
        let parts = of_markers("a\n<<<<<<< HEAD\nb\n||||||| 1\nc\n=======\n>>>>>>> main\n=======\n").unwrap();
        assert_eq!(clashes(&parts), [["b\n", ""]]);
        assert_eq!(joined(&parts, &[None]), None);
        assert_eq!(joined(&parts, &[Some("x".into())]).unwrap(), "a\nx\n=======\n");
        assert_eq!(of_markers("<<<<<<< a\nTitle\n=======\n=======\nb\n>>>>>>> b\n"), None);
        assert_eq!(of_markers("<<<<<<< a\nb\n"), None);
    }

    #[test]
    fn a_choice_stays_with_its_clash_when_other_lines_change() {
        let clash = "<<<<<<< a\n1\n=======\n2\n>>>>>>> b\n";
        let parts = |between| of_markers(&format!("{clash}{between}\n{clash}")).unwrap();
        let mut choices = Choices::default();
        choices.choose(&parts("old"), 1, "3".into());
        assert_eq!(choices.of(&parts("new")), [None, Some("3".into())]);
    }

    #[test]
    fn edits_that_do_not_clash_are_merged_and_the_others_are_kept_apart() {
        let parts = merge("1\n<<<<<<<\n3\n4", "one\n<<<<<<<\n3\n4", "1\n<<<<<<<\n3\nfour");
        assert_eq!(merged(joined(&parts, &[]).unwrap()), "one\n<<<<<<<\n3\nfour");
        let parts = merge("1\n2\n3", "one\n2\nmine", "1\n2\ntheirs");
        assert_eq!(clashes(&parts), [["mine\n", "theirs\n"]]);
        assert_eq!(merged(joined(&parts, &[Some("theirs\n".into())]).unwrap()), "one\n2\ntheirs");
    }
}
