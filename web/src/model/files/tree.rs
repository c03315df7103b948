//! The folders that are open, as rows.

use std::collections::{BTreeMap, BTreeSet};

use overpane_shared::files::{Entry, Listing};

use super::{folder_of, join, name_of};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    pub path: String,
    pub depth: usize,
    pub entry: Entry,
    pub open: bool,
    /// Stands in for the rows of an open folder that has none.
    pub aside: &'static str,
}

#[derive(Default)]
pub struct Tree {
    open: BTreeSet<String>,
    listings: BTreeMap<String, Listing>,
}

impl Tree {
    pub fn toggle(&mut self, folder: &str) {
        if !self.open.remove(folder) {
            self.open.insert(folder.to_owned());
        }
    }

    /// Opens the folders above it.
    pub fn reveal(&mut self, path: &str) {
        self.open.extend(above(path).map(str::to_owned));
    }

    /// The folders whose content shows.
    pub fn wanted(&self) -> Vec<String> {
        let shown = self.open.iter().filter(|folder| above(folder).all(|above| self.open.contains(above)));
        [String::new()].into_iter().chain(shown.cloned()).collect()
    }

    /// A folder that cannot be read keeps its old entries. One that its parent no longer lists is forgotten.
    pub fn take(&mut self, listings: Vec<Listing>) {
        for Listing { path, entries, problem } in listings {
            let is_failure = problem.is_some() && entries.is_empty();
            if is_failure && !path.is_empty() && self.entry(&path).is_none() {
                self.open.remove(&path);
                self.listings.remove(&path);
                continue;
            }
            let old = self.listings.remove(&path).filter(|_| is_failure);
            self.listings.insert(
                path.clone(),
                Listing { path, entries: old.map_or(entries, |old| old.entries), problem },
            );
        }
    }

    /// The request itself failed.
    pub fn fail(&mut self, why: &str) {
        let problem = Some(format!("cannot read the task's folder: {why}"));
        self.take(vec![Listing { problem, ..Listing::default() }]);
    }

    pub fn entry(&self, path: &str) -> Option<&Entry> {
        self.listings.get(folder_of(path))?.entries.iter().find(|entry| entry.name == name_of(path))
    }

    pub fn is_read(&self) -> bool {
        self.listings.contains_key("")
    }

    /// What is wrong with a folder is not said again of those in it.
    pub fn problems(&self) -> Vec<&str> {
        let problem = |folder: &str| self.listings.get(folder)?.problem.as_deref();
        let reason = |folder: &str| problem(folder).and_then(|text| text.rsplit(": ").next());
        let is_new = |folder: &&String| folder.is_empty() || reason(folder) != reason(folder_of(folder));
        self.wanted().iter().filter(is_new).filter_map(|folder| problem(folder)).collect()
    }

    pub fn rows(&self) -> Vec<Row> {
        let mut rows = Vec::new();
        self.add_rows("", 0, &mut rows);
        rows
    }

    fn add_rows(&self, folder: &str, depth: usize, rows: &mut Vec<Row>) {
        for entry in self.listings.get(folder).iter().flat_map(|listing| &listing.entries) {
            let path = join(folder, &entry.name);
            let open = entry.folder && self.open.contains(&path);
            let aside = match self.listings.get(&path) {
                _ if !open => "",
                None if self.problems().is_empty() => "reading…",
                Some(Listing { entries, .. }) if !entries.is_empty() => "",
                Some(Listing { problem: None, .. }) => "empty",
                _ => "not read",
            };
            rows.push(Row { path: path.clone(), depth, entry: entry.clone(), open, aside });
            if open {
                self.add_rows(&path, depth + 1, rows);
            }
        }
    }
}

fn above(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(at, _)| &path[..at])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listing(path: &str, names: &[&str]) -> Listing {
        let entry =
            |name: &&str| Entry { name: name.to_string(), folder: !name.contains('.'), ..Entry::default() };
        Listing { path: path.into(), entries: names.iter().map(entry).collect(), problem: None }
    }

    fn failure(path: &str) -> Listing {
        Listing { problem: Some(format!("cannot read {path}")), ..listing(path, &[]) }
    }

    fn paths(tree: &Tree) -> Vec<String> {
        tree.rows().into_iter().map(|row| row.path).collect()
    }

    #[test]
    fn only_the_folders_that_show_are_asked_for() {
        let mut tree = Tree::default();
        tree.reveal("a/b/c.rs");
        assert_eq!(tree.wanted(), ["", "a", "a/b"]);
        tree.toggle("a");
        assert_eq!(tree.wanted(), [""]);
    }

    #[test]
    fn a_folder_that_cannot_be_read_keeps_its_listing_and_one_that_has_gone_is_forgotten() {
        let mut tree = Tree::default();
        tree.reveal("a/x.rs");
        tree.take(vec![listing("", &["a", "z.rs"]), listing("a", &["x.rs"])]);
        tree.take(vec![listing("", &["a", "z.rs"]), failure("a")]);
        assert_eq!(paths(&tree), ["a", "a/x.rs", "z.rs"]);
        assert_eq!(tree.problems(), ["cannot read a"]);

        tree.take(vec![listing("", &["z.rs"]), failure("a")]);
        assert_eq!((paths(&tree), tree.problems().len(), tree.wanted().len()), (vec!["z.rs".into()], 0, 1));
    }

    #[test]
    fn a_request_that_fails_leaves_no_folder_waiting() {
        let mut tree = Tree::default();
        tree.take(vec![listing("", &["a"])]);
        tree.toggle("a");
        assert_eq!(tree.rows()[0].aside, "reading…");
        tree.fail("no answer");
        assert_eq!((tree.rows()[0].aside, tree.problems().len()), ("not read", 1));
    }
}
