//! Finds the link under the pointer.

use std::ops::Range;

use linkify::{LinkFinder, LinkKind};
use overpane_shared::geometry::Point;

use super::buffer::{Buffer, Placed, stretch};
use super::local;
use super::paths::{self, Mention};

/// Any other could run a script in this page's origin or start a program.
const SCHEMES: [&str; 3] = ["http://", "https://", "mailto:"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    pub target: String,
    pub points: Range<Point>,
    /// If it names a file instead of an address.
    pub file: Option<Mention>,
}

impl Link {
    /// The OSC 8 link at a point, or else the URL or the `path:line` written there.
    pub fn at(point: Point, buffer: &Buffer) -> Option<Self> {
        let (cells, index) = buffer.cells_around(point)?;
        let (target, span, file) = match &cells[index].1.run.link {
            Some(target) => {
                let span = stretch(&cells, index, |(_, cell)| cell.run.link.as_ref() == Some(target));
                // A program may mark a `path:line` as a link to the file, which a page could not follow.
                let is_file = target.starts_with("file:");
                let shown =
                    is_file.then(|| written(&cells, index)).flatten().filter(|shown| shown.2.is_some());
                shown.unwrap_or((target.clone(), span, None))
            }
            None => written(&cells, index)?,
        };
        Some(Self {
            target,
            file,
            points: cells.get(span.start)?.0.start..cells.get(span.end.checked_sub(1)?)?.0.end,
        })
    }

    pub fn may_open(&self) -> bool {
        let begins =
            |scheme: &str| self.target.get(..scheme.len()).is_some_and(|it| it.eq_ignore_ascii_case(scheme));
        self.file.is_some() || SCHEMES.into_iter().any(begins)
    }
}

fn written(cells: &[Placed], index: usize) -> Option<(String, Range<usize>, Option<Mention>)> {
    let (mut text, mut offsets) = (String::new(), Vec::new());
    for (_, cell) in cells {
        offsets.push(text.len());
        // A frame's edge or a full-width stop can stand right after a URL.
        text += if cell.text.starts_with(|first| matches!(first, '─'..='▟' | '　'..='〿' | '！'..='／'))
        {
            " "
        } else {
            cell.text
        };
    }
    let mut finder = LinkFinder::new();
    let mut urls = finder.kinds(&[LinkKind::Url]).links(&text);
    let url = urls.find(|url| (url.start()..url.end()).contains(&offsets[index]));
    let bare = url.is_none().then(|| local::bare_at(&text, offsets[index])).flatten();
    let scheme = if bare.is_some() { "http://" } else { "" };
    let (bytes, file) = match url.map(|url| url.start()..url.end()).or(bare) {
        Some(bytes) => (bytes, None),
        None => paths::at(&text, offsets[index]).map(|(bytes, file)| (bytes, Some(file)))?,
    };
    let target =
        file.as_ref().map_or_else(|| format!("{scheme}{}", &text[bytes.clone()]), Mention::to_string);
    let cell_at = |byte| offsets.partition_point(|&offset| offset < byte);
    Some((target, cell_at(bytes.start)..cell_at(bytes.end), file))
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::super::fixtures::{at, buffer, frame};
    use super::*;

    #[test]
    fn a_url_is_found_across_wrapped_rows_without_the_punctuation_around_it() {
        let buffer = buffer(frame(0, &["日 (https://a.test/x\\", "_(y)?z=1).", "│http://b.test/c│"]));
        let link = Link { target: "https://a.test/x_(y)?z=1".into(), points: at(0, 4)..at(1, 8), file: None };
        assert_eq!(Link::at(at(1, 2), &buffer), Some(link));
        assert_eq!(Link::at(at(2, 5), &buffer).unwrap().target, "http://b.test/c");
        assert_eq!(Link::at(at(0, 1), &buffer), None);
    }

    #[test]
    fn a_path_with_a_line_is_a_link_to_a_file_and_a_port_is_not() {
        let buffer = buffer(frame(0, &["日 src/ma\\", "in.rs:7:2 x", "http://a.test:80"]));
        let link = Link::at(at(1, 1), &buffer).unwrap();
        assert_eq!(
            (&*link.target, link.may_open(), link.points.clone()),
            ("src/main.rs:7", true, at(0, 3)..at(1, 9))
        );
        assert_eq!(Link::at(at(2, 9), &buffer).unwrap().file, None);
    }

    #[test]
    fn a_marked_link_shows_its_real_target_and_opens_only_with_a_safe_scheme() {
        let targets =
            [("HTTPS://a.test/;x", true), ("mailto:a@b.test", true), ("javascript:x//http://", false)];
        for (target, may_open) in targets.into_iter().chain([("file:///etc", false), ("é", false)]) {
            let mut frame = frame(0, &["https://shown.test"]);
            Arc::make_mut(&mut frame.rows[0].1)
                .runs
                .iter_mut()
                .for_each(|run| run.link = Some(target.into()));
            let link = Link::at(at(0, 3), &buffer(frame)).unwrap();
            assert_eq!((link.target.as_str(), link.may_open()), (target, may_open));
        }
    }
}
