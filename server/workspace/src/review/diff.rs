//! The two sides of one changed file.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use overpane_shared::review::{Blob, Content, Diff};
use overpane_shared::routes::queries::DiffQuery;

use super::disk::{self, Entry, MAX_FILE};
use super::listing::{DIFF, SUBMODULE};
use super::{against, blocking, hunks, lines, text};
use crate::git::Git;
use crate::{Checkout, Error, paths};

/// A browser cannot scroll through many more.
const MAX_LINES: u32 = 100_000;

/// For a patch whose context takes in the whole file.
pub fn whole(hide_space: bool) -> &'static [&'static str] {
    &["--text", "--unified=1000000", "--ignore-all-space"][..2 + usize::from(hide_space)]
}

/// A file's content before and after. One side at least exists.
pub struct Sides {
    pub old: Option<Vec<u8>>,
    pub new: Option<Vec<u8>>,
}

impl Sides {
    /// How it is shown, unless that is as lines. It blocks.
    pub fn without_lines(&self) -> Option<Content> {
        let sides = || self.old.iter().chain(&self.new);
        match () {
            () if sides().all(|bytes| image_type(bytes).is_some()) => Some(Content::Images {
                old: self.old.as_deref().map(address),
                new: self.new.as_deref().map(address),
            }),
            () if sides().any(|bytes| disk::is_binary(bytes)) => Some(Content::Binary),
            () if sides().any(|bytes| disk::count_lines(bytes) > MAX_LINES) => Some(Content::TooLarge),
            () => None,
        }
    }

    pub fn with_encodings(&self, old: Option<Blob>, new: Option<Blob>) -> (Option<Blob>, Option<Blob>) {
        let named = |blob: Option<Blob>, bytes: &Option<Vec<u8>>| {
            Some(Blob { encoding: bytes.as_deref().and_then(encoding).map(str::to_owned), ..blob? })
        };
        (named(old, &self.old), named(new, &self.new))
    }

    /// With both sides it needs their [`whole`] patch. It blocks.
    pub fn lines(self, path: &str, patch: Option<Vec<u8>>) -> Content {
        let rows = match (patch, self.old) {
            (Some(patch), _) => lines::of_patch(&patch),
            (_, Some(old)) => lines::all(b'-', &old),
            _ => lines::all(b'+', &self.new.unwrap_or_default()),
        };
        Content::Lines(lines::dress(path, &rows))
    }
}

/// For a scope that ends at the files on disk.
pub async fn of(checkout: &Checkout, query: &DiffQuery) -> Result<Diff, Error> {
    let (path, from) = (&query.path, query.from.as_ref().unwrap_or(&query.path));
    paths::entry(checkout, path)?;
    paths::entry(checkout, from)?;
    let stored = stored(checkout, &against(checkout, query.scope).await?, from).await?;
    let (root, name) = (checkout.root.clone(), path.to_owned());
    let entry = blocking(move || Entry::at(&root, &name)).await?;
    let new = entry.as_ref().map(|it| Blob {
        mode: it.mode().to_owned(),
        bytes: it.metadata.len(),
        encoding: None,
    });
    let (id, old) = stored.unzip();
    let any = |test: fn(&Blob) -> bool| old.iter().chain(&new).any(test);
    let content = match () {
        _ if !any(|_| true) => return Err(Error::NotFound(format!("there is no file {path}"))),
        _ if any(|blob| blob.mode == SUBMODULE) => submodule(checkout, id, entry).await,
        _ if any(|blob| blob.bytes > MAX_FILE) => Content::TooLarge,
        _ => return compared(checkout, query, [old, new], id, entry).await,
    };
    Ok(Diff { old, new, content, hunks: None })
}

/// A file's object in a commit.
pub(super) async fn stored(
    checkout: &Checkout,
    commit: &str,
    path: &str,
) -> Result<Option<(String, Blob)>, Error> {
    Ok(read_entry(&checkout.git().args(["ls-tree", "-z", "--long", commit, "--", path]).run().await?))
}

/// The id and the facts of the file in a record of `git ls-tree --long`.
pub fn read_entry(record: &[u8]) -> Option<(String, Blob)> {
    match text(record).split_whitespace().collect::<Vec<_>>()[..] {
        [mode, "blob" | "commit", id, bytes, ..] => Some((
            id.to_owned(),
            Blob { mode: mode.to_owned(), bytes: bytes.parse().unwrap_or(0), encoding: None },
        )),
        _ => None,
    }
}

async fn submodule(checkout: &Checkout, old: Option<String>, entry: Option<Entry>) -> Content {
    let Some(entry) = entry.filter(|entry| entry.metadata.is_dir()) else {
        return Content::Submodule { old, new: None, dirty: false };
    };
    let new = Git::at(&entry.path).args(["rev-parse", "--verify", "HEAD"]).text().await.ok();
    let status = Git::at(&entry.path).args(["status", "--porcelain"]);
    let dirty = !checkout.was_sandboxed && status.run().await.is_ok_and(|status| !text(&status).is_empty());
    Content::Submodule { old, new, dirty }
}

async fn compared(
    checkout: &Checkout,
    query: &DiffQuery,
    [old, new]: [Option<Blob>; 2],
    id: Option<String>,
    entry: Option<Entry>,
) -> Result<Diff, Error> {
    let (path, version) = (query.path.clone(), disk::version(entry.as_ref()));
    let on_disk = blocking(move || entry.map(|entry| entry.read()).transpose()).await?;
    let on_disk = on_disk.map_err(|error| Error::Failed(format!("{path} cannot be read: {error}")))?;
    let sides = Sides { old: read(checkout, id.as_deref()).await?, new: on_disk };
    let id = id.filter(|_| sides.new.is_some());
    let (other, (old, new), sides) =
        blocking(move || (sides.without_lines(), sides.with_encodings(old, new), sides)).await?;
    if let Some(content) = other {
        return Ok(Diff { old, new, content, hunks: None });
    }
    let patch = match &id {
        Some(id) => Some(whole_patch(checkout, &[id, "--", &path], query.hide_space).await?),
        None => None,
    };
    let is_plain = old.iter().chain(&new).all(|blob| blob.mode.starts_with("100"));
    let has_hunks = is_plain && !query.hide_space && query.from.as_ref().is_none_or(|from| *from == path);
    let compared = id.filter(|_| has_hunks).and_then(|id| Some((id, patch.clone()?)));
    let hunks = async {
        let Some((id, patch)) = compared else { return Ok(None) };
        hunks::list(checkout, &query.path, &id, &version, patch).await
    };
    // Git reads the index while the lines are coloured.
    let (content, hunks) = tokio::try_join!(blocking(move || sides.lines(&path, patch)), hunks)?;
    Ok(Diff { old, new, content, hunks })
}

pub(super) async fn read(checkout: &Checkout, id: Option<&str>) -> Result<Option<Vec<u8>>, Error> {
    let Some(id) = id else { return Ok(None) };
    checkout.git().args(["cat-file", "blob", id]).run().await.map(Some)
}

/// Git compares, so that its filters and line-ending settings count as they will in the commit.
pub(super) async fn whole_patch(
    checkout: &Checkout,
    sides: &[&str],
    hide_space: bool,
) -> Result<Vec<u8>, Error> {
    checkout.git().args(DIFF).args(checkout.caution()).args(whole(hide_space)).args(sides).run().await
}

/// `None` for plain UTF-8, and for what is no text.
fn encoding(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => Some("UTF-32"),
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => Some("UTF-16"),
        _ if disk::is_binary(bytes) || image_type(bytes).is_some() => None,
        _ if str::from_utf8(bytes).is_err() => Some("not UTF-8"),
        [0xef, 0xbb, 0xbf, ..] => Some("UTF-8 with a byte order mark"),
        _ => None,
    }
}

/// By its content and never its name. SVG is left out, since it can hold scripts: it is shown as text.
fn image_type(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0x89, b'P', b'N', b'G', ..] => Some("png"),
        [0xff, 0xd8, 0xff, ..] => Some("jpeg"),
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => Some("gif"),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some("webp"),
        _ => None,
    }
}

fn address(bytes: &[u8]) -> String {
    format!("data:image/{};base64,{}", image_type(bytes).unwrap_or_default(), STANDARD.encode(bytes))
}
