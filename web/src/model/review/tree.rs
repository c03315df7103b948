//! The changed files under their folders.

use std::collections::BTreeSet;

use overpane_shared::review::Change;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Node {
    /// By its place in the list.
    File(usize),
    /// `path` ends in `/`. A folder that holds only another is named together with it.
    Folder { path: String, name: String, is_closed: bool },
}

/// Whether a path has each word of a filter, in any case.
pub fn passes(path: &str, filter: &str) -> bool {
    filter.is_empty()
        || filter.split_whitespace().all(|word| path.to_lowercase().contains(&word.to_lowercase()))
}

/// Each with its depth, in the order of the list.
pub fn nodes(files: &[Change], filter: &str, closed: &BTreeSet<String>) -> Vec<(usize, Node)> {
    let listed = files.iter().map(|file| file.path.as_str()).enumerate();
    let mut all = Vec::new();
    add(&listed.filter(|(_, path)| passes(path, filter)).collect::<Vec<_>>(), (0, 0), closed, &mut all);
    all
}

/// `known` is how many bytes of each path the folders above have named.
fn add(
    mut files: &[(usize, &str)],
    (depth, known): (usize, usize),
    closed: &BTreeSet<String>,
    all: &mut Vec<(usize, Node)>,
) {
    while let Some((index, path)) = files.first() {
        let mut ends = path[known..].match_indices('/').map(|(at, _)| known + at + 1).peekable();
        let Some(first) = ends.peek().copied() else {
            all.push((depth, Node::File(*index)));
            files = &files[1..];
            continue;
        };
        let (own, rest) =
            files.split_at(files.partition_point(|(_, other)| other.starts_with(&path[..first])));
        let end = ends
            .take_while(|end| own.iter().all(|(_, other)| other.starts_with(&path[..*end])))
            .last()
            .unwrap_or(first);
        let is_closed = closed.contains(&path[..end]);
        all.push((
            depth,
            Node::Folder { path: path[..end].to_owned(), name: path[known..end - 1].to_owned(), is_closed },
        ));
        if !is_closed {
            add(own, (depth + 1, end), closed, all);
        }
        files = rest;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn drawn(filter: &str, closed: &[&str]) -> String {
        let files = ["a.b", "a/b/c/1", "a/b/c/d/2", "a/e", "z"]
            .map(|path| Change { path: path.to_owned(), ..Change::default() });
        let line = |(depth, node)| match node {
            Node::File(index) => format!("{depth}:{index}"),
            Node::Folder { name, .. } => format!("{depth}:{name}/"),
        };
        let closed = closed.iter().map(|path| path.to_string()).collect();
        nodes(&files, filter, &closed).into_iter().map(line).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn folders_nest_join_close_and_follow_the_filter() {
        assert_eq!(drawn("", &[]), "0:0 0:a/ 1:b/c/ 2:1 2:d/ 3:2 1:3 0:4");
        assert_eq!(drawn("", &["a/b/c/"]), "0:0 0:a/ 1:b/c/ 1:3 0:4");
        assert_eq!(drawn("2 D/", &[]), "0:a/b/c/d/ 1:2");
    }
}
