//! Finds files by their names, by what they hold, and by a path that a terminal shows.

use std::cmp::Reverse;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};
use overpane_shared::files::{Found, Hit};
use overpane_shared::routes::queries::SearchQuery;
use regex::{Regex, RegexBuilder};

use super::document::{self, BOM, MAX_TEXT};
use super::{cannot, reach};
use crate::paths::{self, Access};
use crate::{Checkout, Error};

const MAX_NAMES: usize = 100;
const MAX_HITS: usize = 2000;
const PATIENCE: Duration = Duration::from_secs(15);

/// How much of a line is given before its first match, and in all, in bytes.
const LEAD: usize = 12;
const EXCERPT: usize = 240;

/// Every file that git would not ignore, in order. It follows no link but one that is swapped in meanwhile, so a
/// name is shown only if it [`is_within`] the task.
fn walk(root: &Path) -> Result<impl Iterator<Item = String>, Error> {
    std::fs::read_dir(root).map_err(cannot("read", ""))?;
    let mut walk = ignore::WalkBuilder::new(root);
    walk.hidden(false)
        .parents(false)
        .require_git(overpane_base::files::is_checkout(root))
        .sort_by_file_name(Ord::cmp);
    walk.filter_entry(|found| !found.file_name().to_str().is_some_and(paths::is_git));
    let files = walk.build().flatten().filter(|found| found.file_type().is_some_and(|kind| kind.is_file()));
    Ok(files.filter_map(move |found| Some(found.path().strip_prefix(root).ok()?.to_str()?.to_owned())))
}

fn is_within(checkout: &Checkout, path: &str) -> bool {
    reach::place(checkout, &checkout.root.join(path)).and_then(|place| place.stat()).is_ok()
}

/// The best first.
pub fn names(checkout: &Checkout, query: &str) -> Result<Found, Error> {
    let pattern = Pattern::new(query, CaseMatching::Ignore, Normalization::Smart, AtomKind::Fuzzy);
    let (mut matcher, mut letters) = (Matcher::new(Config::DEFAULT.match_paths()), Vec::new());
    let mut matches = pattern.match_list(walk(&checkout.root)?, &mut matcher);
    matches.sort_by_key(|(path, score)| (Reverse(*score), path.len()));
    let limit = (matches.len() > MAX_NAMES).then(|| format!("The best {MAX_NAMES} of {}", matches.len()));
    let hit = |(path, _): (String, u32)| {
        let mut places = Vec::new();
        letters.clear();
        letters.extend(path.chars());
        let name =
            if path.is_ascii() { Utf32Str::Ascii(path.as_bytes()) } else { Utf32Str::Unicode(&letters) };
        pattern.indices(name, &mut matcher, &mut places);
        let matched = path.char_indices().zip(0..).filter(|(_, place)| places.contains(place));
        let marks = matched.map(|((at, letter), _)| at..at + letter.len_utf8()).collect();
        Hit { text: path.clone(), path, line: None, marks }
    };
    let matches = matches.into_iter().filter(|(path, _)| is_within(checkout, path));
    Ok(Found { hits: matches.take(MAX_NAMES).map(hit).collect(), limit })
}

pub fn search(checkout: &Checkout, wanted: &SearchQuery) -> Result<Found, Error> {
    if wanted.query.is_empty() {
        return Err(Error::Invalid("`query` says what to search for".to_owned()));
    }
    let pattern = if wanted.regex { wanted.query.clone() } else { regex::escape(&wanted.query) };
    let pattern =
        RegexBuilder::new(&pattern).case_insensitive(!wanted.case).multi_line(true).crlf(true).build();
    let pattern = pattern.map_err(|error| {
        let why = error.to_string();
        let why = why.lines().last().unwrap_or_default().trim_start_matches("error: ");
        Error::Invalid(format!("that is not a regular expression: {why}"))
    })?;
    let (mut hits, mut skipped, began) = (Vec::new(), 0, Instant::now());
    for path in walk(&checkout.root)? {
        if began.elapsed() > PATIENCE {
            let limit = Some(format!("The search took too long, and stopped at {path}"));
            return Ok(Found { hits, limit });
        }
        let Ok((_, Some(bytes))) = document::load(checkout, &checkout.root.join(&path), &path, MAX_TEXT)
        else {
            skipped += 1;
            continue;
        };
        if memchr::memchr(0, &bytes).is_some() {
            continue;
        }
        let text = String::from_utf8_lossy(bytes.strip_prefix(BOM.as_bytes()).unwrap_or(&bytes));
        let lines = pattern.is_match(&text).then(|| text.lines().zip(1..)).into_iter().flatten();
        for ((text, marks), line) in lines.filter_map(|(text, line)| Some((excerpt(text, &pattern)?, line))) {
            if hits.len() == MAX_HITS {
                return Ok(Found {
                    hits,
                    limit: Some(format!("Only the first {MAX_HITS} lines are listed")),
                });
            }
            hits.push(Hit { path: path.clone(), line: Some(line), text, marks });
        }
    }
    let limit = (skipped > 0).then(|| format!("Files not searched, as too large or unreadable: {skipped}"));
    Ok(Found { hits, limit })
}

fn excerpt(line: &str, pattern: &Regex) -> Option<(String, Vec<Range<usize>>)> {
    let (first, indent) = (pattern.find(line)?.start(), line.len() - line.trim_start().len());
    let start = line.floor_char_boundary(first.saturating_sub(LEAD)).max(indent.min(first));
    let end = line.floor_char_boundary(start + EXCERPT);
    let cut = if start > indent { "…" } else { "" };
    let place = |at: usize| at.min(end) - start + cut.len();
    let marks = pattern.find_iter(line).take_while(|found| found.start() < end);
    let marks = marks.map(|found| place(found.start())..place(found.end())).collect();
    Some((cut.to_owned() + &line[start..end], marks))
}

/// The file that a program means, which ran in one of `folders`. Failing those it is sought from the task's
/// folder, without a diff's `a/` or `b/`, and at last as the end of exactly one path.
pub fn locate(checkout: &Checkout, written: &str, folders: &[PathBuf]) -> Result<String, Error> {
    let (root, given) = (&checkout.root, overpane_base::home::expand_tilde(written));
    let in_diff = written.strip_prefix("a/").or(written.strip_prefix("b/")).map(|path| root.join(path));
    let mut tries = folders.iter().chain([root]).map(|folder| folder.join(&given)).chain(in_diff);
    if let Some(place) = tries.find(|place| place.is_file()) {
        let real = place.canonicalize().map_err(cannot("read", written))?;
        let linked = |link: &String| {
            Some(Path::new(link).join(real.strip_prefix(checkout.project_root.join(link)).ok()?))
        };
        let path = real
            .strip_prefix(root)
            .ok()
            .map(Path::to_owned)
            .or_else(|| checkout.links.iter().find_map(linked));
        let outside =
            || Error::Invalid(format!("{written} is {}, which is outside the task", real.display()));
        let path = path.ok_or_else(outside)?.to_string_lossy().into_owned();
        return paths::inside(checkout, &path, Access::Read).map(|_| path);
    }
    let end = written.trim_start_matches("./");
    let is_meant = |path: &String| Path::new(path).ends_with(end) && is_within(checkout, path);
    let mut ends: Vec<String> = walk(root)?.filter(is_meant).take(2).collect();
    match ends.len() {
        0 => Err(Error::NotFound(format!("the task has no file {written}"))),
        1 => Ok(ends.remove(0)),
        _ => Err(Error::Conflict(format!("{written} may be more than one file: {}", ends.join(", or ")))),
    }
}
