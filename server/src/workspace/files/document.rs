//! Reads a file for the viewer, and saves it from the editor.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use overpane_shared::files::{Colours, Document, Save};
use sha2::{Digest, Sha256};

use super::{cannot, change, endings};
use crate::workspace::paths::{self, Access};
use crate::workspace::{Checkout, Error, highlight};

pub(super) const MAX_TEXT: u64 = 2 << 20;
const MAX_IMAGE: u64 = 8 << 20;
pub(super) const BOM: &str = "\u{feff}";

/// Refuses a pipe or a device, which could keep its reader waiting for ever.
pub fn open(place: &Path, path: &str) -> Result<(File, fs::Metadata), Error> {
    let facts = fs::metadata(place).map_err(cannot("read", path))?;
    if !facts.is_file() {
        let what = if facts.is_dir() { "a folder" } else { "a pipe, a socket or a device" };
        return Err(Error::Invalid(format!("{path:?} is {what}, not a file")));
    }
    Ok((File::open(place).map_err(cannot("read", path))?, facts))
}

/// Its size, and its content unless that is larger than `most`.
pub(super) fn load(place: &Path, path: &str, most: u64) -> Result<(u64, Option<Vec<u8>>), Error> {
    let (file, facts) = open(place, path)?;
    if facts.len() > most {
        return Ok((facts.len(), None));
    }
    let mut bytes = Vec::new();
    let size = file.take(most + 1).read_to_end(&mut bytes).map_err(cannot("read", path))? as u64;
    Ok((size, (size <= most).then_some(bytes)))
}

pub(super) fn version(bytes: &[u8]) -> String {
    hex::encode(&Sha256::digest(bytes)[..12])
}

pub fn read(checkout: &Checkout, path: &str) -> Result<Document, Error> {
    let (place, image) = (paths::inside(checkout, path, Access::Read)?, image_type(path));
    let most = if image.is_some() { MAX_IMAGE } else { MAX_TEXT };
    let (size, bytes) = load(&place, path, most)?;
    let Some(bytes) = bytes else {
        let limit = Some(format!("{path} is too large to show: the limit is {} MiB", most >> 20));
        return Ok(Document { size, version: size.to_string(), limit, ..Document::default() });
    };
    let (text, limit) = match image {
        Some(kind) if !kind.contains("svg") || size > MAX_TEXT => (None, None),
        _ => decode(path, &bytes),
    };
    Ok(Document {
        size,
        version: version(&bytes),
        image: image.map(|kind| format!("data:image/{kind};base64,{}", BASE64_STANDARD.encode(&bytes))),
        limit: limit.or_else(|| Some(text.as_ref().and(writable(checkout, path).err())?.to_string())),
        text,
    })
}

pub fn colours(checkout: &Checkout, path: &str) -> Result<Colours, Error> {
    let Document { version, text, .. } = read(checkout, path)?;
    Ok(Colours { version, lines: highlight::lines(path, &text.unwrap_or_default()) })
}

/// The file afterwards holds all of the new text or all of the old, and has the mode that it had.
pub fn save(checkout: &Checkout, Save { path, text, version: known }: &Save) -> Result<Document, Error> {
    let _turn = change::turn();
    let (place, failed) = (paths::inside(checkout, path, Access::Write)?, cannot("save", path));
    let unchanged = || match load(&place, path, MAX_TEXT)? {
        (_, Some(bytes)) if version(&bytes) == *known => Ok(bytes),
        _ => {
            Err(Error::Conflict(format!("{path} has changed on disk since it was opened, and is not saved")))
        }
    };
    let old = unchanged()?;
    writable(checkout, path)?;
    let (old_text, limit) = decode(path, &old);
    if let Some(limit) = limit {
        return Err(Error::Invalid(limit));
    }
    let bom = if old.starts_with(BOM.as_bytes()) { BOM } else { "" };
    let new = bom.to_owned() + &endings::restore(&old_text.unwrap_or_default(), text);

    let (facts, mut draft) =
        (fs::metadata(&place).map_err(&failed)?, change::draft(&place).map_err(&failed)?);
    // Only root may give a file away, and only root is likely to be writing another's.
    let _ = std::os::unix::fs::fchown(draft.as_file(), Some(facts.uid()), Some(facts.gid()));
    draft.as_file().set_permissions(facts.permissions()).map_err(&failed)?;
    draft.write_all(new.as_bytes()).and_then(|()| draft.as_file().sync_all()).map_err(&failed)?;
    // An agent may have written while the disk was busy.
    unchanged()?;
    draft.persist(&place).map_err(|error| failed(error.error))?;
    read(checkout, path)
}

fn writable(checkout: &Checkout, path: &str) -> Result<(), Error> {
    let facts = fs::metadata(paths::inside(checkout, path, Access::Write)?).map_err(cannot("read", path))?;
    if facts.permissions().readonly() { Err(Error::Invalid(format!("{path} is read-only"))) } else { Ok(()) }
}

/// The text to show, and why saving it would not give the same bytes.
fn decode(path: &str, bytes: &[u8]) -> (Option<String>, Option<String>) {
    if matches!(bytes, [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0, 0, 0xfe, 0xff, ..]) {
        return (None, Some(format!("{path} is not UTF-8: it begins as UTF-16 or UTF-32 does")));
    }
    if bytes.contains(&0) {
        return (None, Some(format!("{path} is not UTF-8 text: it holds zero bytes")));
    }
    let bytes = bytes.strip_prefix(BOM.as_bytes()).unwrap_or(bytes);
    let limit = str::from_utf8(bytes).err().map(|error| {
        let (good, bad) = bytes.split_at(error.valid_up_to());
        let line = 1 + memchr::memchr_iter(b'\n', good).count();
        format!("{path} is not UTF-8 (byte 0x{:02X} in line {line}), so it cannot be edited here", bad[0])
    });
    (Some(String::from_utf8_lossy(bytes).into_owned()), limit)
}

fn image_type(path: &str) -> Option<&'static str> {
    Some(match path.rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
        "png" => "png",
        "jpg" | "jpeg" => "jpeg",
        "gif" => "gif",
        "webp" => "webp",
        "avif" => "avif",
        "bmp" => "bmp",
        "ico" => "x-icon",
        "svg" => "svg+xml",
        _ => return None,
    })
}
