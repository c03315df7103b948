//! The two sides of one changed file.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use overpane_shared::review::{Blob, Content, Diff, Scope};

use super::disk::{self, Entry, MAX_FILE};
use super::listing::{DIFF, SUBMODULE};
use super::{against, blocking, lines, text};
use crate::git::Git;
use crate::{Checkout, Error, paths};

/// A browser cannot scroll through many more.
const MAX_LINES: u32 = 100_000;

/// For a patch whose context takes in the whole file.
pub const WHOLE: [&str; 2] = ["--text", "--unified=1000000"];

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

    /// With both sides it needs their [`WHOLE`] patch. It blocks.
    pub fn lines(self, path: &str, patch: Option<Vec<u8>>) -> Content {
        let rows = match (patch, self.old) {
            (Some(patch), _) => lines::of_patch(&patch),
            (_, Some(old)) => lines::all(b'-', &old),
            _ => lines::all(b'+', &self.new.unwrap_or_default()),
        };
        Content::Lines(lines::dress(path, &rows))
    }
}

/// `from` is its path before a rename.
pub async fn of(checkout: &Checkout, scope: Scope, path: &str, from: Option<&str>) -> Result<Diff, Error> {
    let from = from.unwrap_or(path);
    paths::entry(checkout, path)?;
    paths::entry(checkout, from)?;
    let stored = stored(checkout, &against(checkout, scope).await?, from).await?;
    let (root, name) = (checkout.root.clone(), path.to_owned());
    let entry = blocking(move || Entry::at(&root, &name)).await?;
    let new = entry.as_ref().map(|entry| Blob { mode: entry.mode().to_owned(), bytes: entry.metadata.len() });
    let (id, old) = stored.unzip();
    let any = |test: fn(&Blob) -> bool| old.iter().chain(&new).any(test);
    let content = match () {
        _ if !any(|_| true) => return Err(Error::NotFound(format!("there is no file {path}"))),
        _ if any(|blob| blob.mode == SUBMODULE) => submodule(checkout, id, entry).await,
        _ if any(|blob| blob.bytes > MAX_FILE) => Content::TooLarge,
        _ => content(checkout, path, id, entry).await?,
    };
    Ok(Diff { old, new, content })
}

/// A file's object in a commit.
async fn stored(checkout: &Checkout, commit: &str, path: &str) -> Result<Option<(String, Blob)>, Error> {
    Ok(read_entry(&checkout.git().args(["ls-tree", "-z", "--long", commit, "--", path]).run().await?))
}

/// The id and the facts of the file in a record of `git ls-tree --long`.
pub fn read_entry(record: &[u8]) -> Option<(String, Blob)> {
    match text(record).split_whitespace().collect::<Vec<_>>()[..] {
        [mode, "blob" | "commit", id, bytes, ..] => {
            Some((id.to_owned(), Blob { mode: mode.to_owned(), bytes: bytes.parse().unwrap_or(0) }))
        }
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

async fn content(
    checkout: &Checkout,
    path: &str,
    id: Option<String>,
    entry: Option<Entry>,
) -> Result<Content, Error> {
    let old = match &id {
        Some(id) => Some(checkout.git().args(["cat-file", "blob", id]).run().await?),
        None => None,
    };
    let new = blocking(move || entry.map(|entry| entry.read()).transpose()).await?;
    let new = new.map_err(|error| Error::Failed(format!("{path} cannot be read: {error}")))?;
    let (id, sides) = (id.filter(|_| new.is_some()), Sides { old, new });
    let (other, sides) = blocking(move || (sides.without_lines(), sides)).await?;
    if let Some(content) = other {
        return Ok(content);
    }
    // Git compares, so that its filters and line-ending settings count as they will in the commit.
    let compare = checkout.git().args(DIFF).args(checkout.caution()).args(WHOLE);
    let patch = match id {
        Some(id) => Some(compare.args([&id, "--", path]).run().await?),
        None => None,
    };
    let path = path.to_owned();
    blocking(move || sides.lines(&path, patch)).await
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
