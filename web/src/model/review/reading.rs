//! Lays all changed files out as one list of rows, and finds text in it.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::rc::Rc;

use overpane_shared::review::{Change, Changes, Comment, Content, Diff, Hunk, Line};

use super::layout::{self, Row, Unfolded};
use super::{Subject, tree, words};
use crate::model::code::MAX_LINE;
use crate::model::files::text::{self, MAX_MATCHES};

/// How many files a find goes through.
pub const MOST_SEARCHED: usize = 500;

/// Past this many lines, the diffs that are not in view are let go.
const MOST_HELD: usize = 300_000;

/// A file's diff, though perhaps not yet its latest.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Loaded {
    pub subject: Subject,
    pub diff: Result<Rc<Diff>, String>,
}

/// All that the rows depend on. What is kept for a file goes by its path.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reading {
    pub changes: Rc<Changes>,
    pub loaded: Rc<BTreeMap<String, Loaded>>,
    pub filter: String,
    pub split: bool,
    /// A file that is not named here is closed if it has been viewed.
    pub closed: BTreeMap<String, bool>,
    pub unfolded: BTreeMap<String, Unfolded>,
    /// Those that wait and those that were sent. The one that is being written has [`DRAFT`] as its id, and no text.
    pub comments: Vec<Comment>,
    pub find: String,
}

pub const DRAFT: u32 = u32::MAX;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Item {
    Heading,
    /// What has changed beside the content.
    Aside,
    /// In place of lines: pictures, a word on why there are none, or room for those that are on their way.
    Body,
    /// A comment's index is its place among all.
    Row(Row),
}

/// Names a row from one layout to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    pub file: u64,
    pub row: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// Its place in the list of changes.
    pub file: usize,
    pub item: Item,
    pub key: Key,
    /// To guess its height by: the letters of its longest line, or how many lines it stands for.
    pub size: u32,
    /// It has half the width for its text.
    pub is_split: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Match {
    pub entry: usize,
    pub line: usize,
    pub bytes: Range<usize>,
}

impl Key {
    pub fn of_file(path: &str) -> Self {
        let mut hasher = DefaultHasher::new();
        path.hash(&mut hasher);
        Self { file: hasher.finish(), row: 0 }
    }

    pub fn of_draft(path: &str) -> Self {
        Self::of_file(path).with(6, DRAFT)
    }

    fn with(self, kind: u64, number: u32) -> Self {
        Self { row: kind << 32 | u64::from(number), ..self }
    }
}

pub fn lines(diff: &Diff) -> &[Line] {
    if let Content::Lines(lines) = &diff.content { lines } else { &[] }
}

/// A lone hunk is the whole file, which has its own buttons.
pub fn hunks(diff: &Diff) -> &[Hunk] {
    diff.hunks.as_ref().map(|hunks| &hunks.all[..]).filter(|all| all.len() > 1).unwrap_or_default()
}

impl Reading {
    pub fn files(&self) -> impl Iterator<Item = (usize, &Change)> {
        self.changes.files.iter().enumerate().filter(|(_, file)| tree::passes(&file.path, &self.filter))
    }

    pub fn diff(&self, path: &str) -> Option<&Rc<Diff>> {
        self.loaded.get(path)?.diff.as_ref().ok()
    }

    pub fn is_closed(&self, change: &Change) -> bool {
        let has_draft = self.comments.last().is_some_and(|it| it.id == DRAFT && it.path == change.path);
        self.find.is_empty() && !has_draft && self.closed.get(&change.path).copied().unwrap_or(change.viewed)
    }

    pub fn entries(&self) -> Vec<Entry> {
        let mut all = Vec::new();
        for (file, change) in self.files() {
            let (key, diff) = (Key::of_file(&change.path), self.diff(&change.path).map(Rc::as_ref));
            let is_split = self.split && diff.is_some_and(|diff| diff.old.is_some() && diff.new.is_some());
            let mut add = |item, key, size| all.push(Entry { file, item, key, size, is_split });
            add(Item::Heading, key, 0);
            if self.is_closed(change) {
                continue;
            }
            if words::aside(change, diff).is_some() {
                add(Item::Aside, key.with(1, 0), 0);
            }
            if !self.loaded.contains_key(&change.path) {
                add(Item::Body, key.with(2, 0), change.added.saturating_add(change.removed).min(50_000) + 6);
                continue;
            }
            let lines = diff.map_or(&[][..], lines);
            if lines.is_empty() {
                add(Item::Body, key.with(2, 1), 4);
            }
            let (places, own): (Vec<usize>, Vec<&Comment>) =
                (0..).zip(&self.comments).filter(|(_, it)| it.path == change.path).unzip();
            let (none, hunks) = (Vec::new(), diff.map_or(&[][..], hunks));
            // A line's old number holds while the file is edited.
            let of_line = |at: usize| {
                lines[at].old.map_or(key.with(4, lines[at].new.unwrap_or(0)), |old| key.with(3, old))
            };
            let width = |at: usize| lines[at].text.len().min(MAX_LINE) as u32;
            for row in
                layout::rows(lines, hunks, is_split, self.unfolded.get(&change.path).unwrap_or(&none), &own)
            {
                let (row, key, size) = match row {
                    Row::Line(at) => (row, of_line(at), width(at)),
                    Row::Pair(old, new) => (
                        row,
                        old.or(new).map_or(key, of_line),
                        old.map(width).max(new.map(width)).unwrap_or(0),
                    ),
                    Row::Fold(ref range) => (row.clone(), key.with(5, range.start as u32), 0),
                    Row::Comment { index, outdated } => {
                        (Row::Comment { index: places[index], outdated }, key.with(6, own[index].id), 0)
                    }
                    Row::Hunk(index) => (row, key.with(7, index as u32), 0),
                };
                add(Item::Row(row), key, size);
            }
        }
        all
    }

    /// In the lines that show, in their order.
    pub fn matches(&self, entries: &[Entry]) -> Vec<Match> {
        let in_entry = |(entry, Entry { file, item, .. }): (usize, &Entry)| {
            let places = match *item {
                Item::Row(Row::Line(at)) => [Some(at), None],
                Item::Row(Row::Pair(old, new)) => [old, new.filter(|_| new != old)],
                _ => [None, None],
            };
            let lines = self.diff(&self.changes.files[*file].path).map_or(&[][..], |diff| lines(diff));
            places.into_iter().flatten().flat_map(move |line| {
                text::matches(&lines[line].text, &self.find).into_iter().map(move |bytes| Match {
                    entry,
                    line,
                    bytes,
                })
            })
        };
        entries
            .iter()
            .filter(|_| !self.find.is_empty())
            .enumerate()
            .flat_map(in_entry)
            .take(MAX_MATCHES)
            .collect()
    }

    /// The files whose diffs are needed: those in view, and then those that a find goes through.
    pub fn wanted<'a>(&'a self, in_view: &'a [String]) -> impl Iterator<Item = &'a Change> {
        let drafted = self.comments.last().filter(|it| it.id == DRAFT).map(|it| &it.path);
        let is_seen = move |file: &&Change| {
            (in_view.contains(&file.path) || Some(&file.path) == drafted) && !self.is_closed(file)
        };
        let all = || self.files().map(|(_, file)| file);
        let searched = all().take(if self.find.is_empty() { 0 } else { MOST_SEARCHED });
        all().filter(is_seen).chain(searched.filter(move |file| !is_seen(file)))
    }

    /// Lets go of the diffs of files that have left the list, and of those out of view if there are too many lines.
    pub fn tidy(&mut self, in_view: &[String]) {
        let held: usize = self.loaded.values().flat_map(|it| &it.diff).map(|diff| lines(diff).len()).sum();
        let is_too_much = held > MOST_HELD && self.find.is_empty();
        let stays = |path: &String| {
            self.changes.files.binary_search_by(|file| file.path.cmp(path)).is_ok()
                && (!is_too_much || in_view.contains(path))
        };
        if !self.loaded.keys().all(stays) {
            Rc::make_mut(&mut self.loaded).retain(|path, _| stays(path));
        }
    }
}

/// Where to begin a line that is too long to show whole, so that the part at this byte shows.
pub fn start_for(text: &str, wanted: usize) -> usize {
    if wanted < MAX_LINE / 2 || text.len() <= MAX_LINE { 0 } else { text.floor_char_boundary(wanted - 200) }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use overpane_shared::review::Scope;

    use super::*;

    fn reading() -> Reading {
        let file =
            |path: &str, viewed| Change { path: path.to_owned(), viewed, added: 2, ..Change::default() };
        let changes = Changes {
            files: vec![file("a", false), file("b", true), file("c", false)],
            ..Changes::default()
        };
        let line = |new, text: &str| Line { new: Some(new), text: text.to_owned(), ..Line::default() };
        let content = Content::Lines(vec![line(1, "Tea for two"), line(2, "and two for tea")]);
        let diff = Ok(Rc::new(Diff { old: None, new: None, content, hunks: None }));
        let loaded = |file: &Change| {
            (
                file.path.clone(),
                Loaded { subject: Subject::of(Scope::Branch, &changes, file), diff: diff.clone() },
            )
        };
        let loaded = Rc::new(changes.files[..2].iter().map(loaded).collect());
        Reading { changes: Rc::new(changes), loaded, ..Reading::default() }
    }

    #[test]
    fn a_viewed_file_is_closed_and_one_that_is_not_loaded_keeps_room() {
        let entries = reading().entries();
        let seen: Vec<_> = entries.iter().map(|entry| (entry.file, entry.item.clone())).collect();
        let line = |at| (0, Item::Row(Row::Line(at)));
        assert_eq!(
            seen,
            [(0, Item::Heading), line(0), line(1), (1, Item::Heading), (2, Item::Heading), (2, Item::Body)]
        );
        assert_eq!(entries.iter().map(|entry| entry.key).collect::<HashSet<_>>().len(), entries.len());
    }

    #[test]
    fn a_find_goes_through_every_file_that_passes_the_filter() {
        let mut reading = Reading { find: "TEA".to_owned(), ..reading() };
        let found: Vec<_> =
            reading.matches(&reading.entries()).into_iter().map(|it| (it.entry, it.bytes)).collect();
        assert_eq!(found, [(1, 0..3), (2, 12..15), (4, 0..3), (5, 12..15)]);
        let wanted = |reading: &Reading| {
            reading.wanted(&["c".to_owned()]).map(|file| file.path.clone()).collect::<String>()
        };
        assert_eq!(wanted(&reading), "cab");
        reading.filter = "b".to_owned();
        assert_eq!(wanted(&reading), "b");
    }
}
