//! Finds the link under the pointer.

use std::ops::Range;

use linkify::{LinkFinder, LinkKind};
use overpane_shared::geometry::Point;

use super::buffer::{Buffer, Placed, stretch};

/// Any other could run a script in this page's origin or start a program.
const SCHEMES: [&str; 3] = ["http://", "https://", "mailto:"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    pub target: String,
    pub points: Range<Point>,
}

impl Link {
    /// The OSC 8 link at a point, or else the URL written there.
    pub fn at(point: Point, buffer: &Buffer) -> Option<Self> {
        let (cells, index) = buffer.cells_around(point)?;
        let (target, span) = match &cells[index].1.run.link {
            Some(target) => {
                (target.clone(), stretch(&cells, index, |(_, cell)| cell.run.link.as_ref() == Some(target)))
            }
            None => written(&cells, index)?,
        };
        Some(Self {
            target,
            points: cells.get(span.start)?.0.start..cells.get(span.end.checked_sub(1)?)?.0.end,
        })
    }

    pub fn may_open(&self) -> bool {
        let begins =
            |scheme: &str| self.target.get(..scheme.len()).is_some_and(|it| it.eq_ignore_ascii_case(scheme));
        SCHEMES.into_iter().any(begins)
    }
}

fn written(cells: &[Placed], index: usize) -> Option<(String, Range<usize>)> {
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
    let url = urls.find(|url| (url.start()..url.end()).contains(&offsets[index]))?;
    let cell_at = |byte| offsets.partition_point(|&offset| offset < byte);
    Some((url.as_str().to_owned(), cell_at(url.start())..cell_at(url.end())))
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::super::fixtures::{at, buffer, frame};
    use super::*;

    #[test]
    fn a_url_is_found_across_wrapped_rows_without_the_punctuation_around_it() {
        let buffer = buffer(frame(0, &["日 (https://a.test/x\\", "_(y)?z=1).", "│http://b.test/c│"]));
        let link = Link { target: "https://a.test/x_(y)?z=1".into(), points: at(0, 4)..at(1, 8) };
        assert_eq!(Link::at(at(1, 2), &buffer), Some(link));
        assert_eq!(Link::at(at(2, 5), &buffer).unwrap().target, "http://b.test/c");
        assert_eq!(Link::at(at(0, 1), &buffer), None);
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
