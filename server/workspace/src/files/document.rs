//! Reads a file for the viewer, and saves it from the editor.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use overpane_base::beneath::{Place, kind};
use overpane_shared::files::{Colours, Document, Save, SaveAs};
use rustix::fs::FileType;
use sha2::{Digest, Sha256};

use super::change::{self, Arrival};
use super::{cannot, endings, reach};
use crate::paths::{self, Access};
use crate::{Checkout, Error, highlight};

pub(super) const MAX_TEXT: u64 = 2 << 20;
const MAX_IMAGE: u64 = 8 << 20;
pub(super) const BOM: &str = "\u{feff}";

/// `real` has its links resolved, and `path` is its name in messages.
pub fn open(checkout: &Checkout, real: &Path, path: &str) -> Result<(File, fs::Metadata), Error> {
    if real == checkout.root {
        return Err(no_file(path, FileType::Directory));
    }
    open_at(&reach::place(checkout, real).map_err(cannot("read", path))?, path)
}

/// Refuses a pipe or a device, which could keep its reader waiting for ever.
fn open_at(place: &Place, path: &str) -> Result<(File, fs::Metadata), Error> {
    let failed = cannot("read", path);
    let insist = |kind| if kind == FileType::RegularFile { Ok(()) } else { Err(no_file(path, kind)) };
    // Opening a device may do something by itself.
    insist(kind(&place.stat().map_err(&failed)?))?;
    let file = place.open().map_err(&failed)?;
    let facts = file.metadata().map_err(&failed)?;
    insist(FileType::from_raw_mode(facts.mode() as _))?;
    Ok((file, facts))
}

fn no_file(path: &str, kind: FileType) -> Error {
    let what = match kind {
        FileType::Directory => "a folder",
        FileType::Symlink => "a link",
        _ => "a pipe, a socket or a device",
    };
    Error::Invalid(format!("{path:?} is {what}, not a file"))
}

/// Its size, and its content unless that is larger than `most`.
pub(super) fn load(
    checkout: &Checkout,
    real: &Path,
    path: &str,
    most: u64,
) -> Result<(u64, Option<Vec<u8>>), Error> {
    let (file, facts) = open(checkout, real, path)?;
    content(file, &facts, path, most)
}

fn content(file: File, facts: &fs::Metadata, path: &str, most: u64) -> Result<(u64, Option<Vec<u8>>), Error> {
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
    let (file, facts) = open(checkout, &place, path)?;
    let (size, bytes) = content(file, &facts, path, most)?;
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
        limit: limit.or_else(|| Some(text.as_ref().and(writable(checkout, path, &facts).err())?.to_string())),
        bom: text.is_some() && bytes.starts_with(BOM.as_bytes()),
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
    let (real, failed) = (paths::inside(checkout, path, Access::Write)?, cannot("save", path));
    let place = reach::place(checkout, &real).map_err(cannot("read", path))?;
    let unchanged = || {
        let (file, facts) = open_at(&place, path)?;
        let changed = || format!("{path} has changed on disk since it was opened, and is not saved");
        let bytes = content(file, &facts, path, MAX_TEXT)?.1.filter(|bytes| version(bytes) == *known);
        bytes.map(|bytes| (bytes, facts)).ok_or_else(|| Error::Conflict(changed()))
    };
    let (old, facts) = unchanged()?;
    writable(checkout, path, &facts)?;
    if let (_, Some(limit)) = decode(path, &old) {
        return Err(Error::Invalid(limit));
    }
    let new = in_form_of(&String::from_utf8_lossy(&old), text);

    let mut draft = place.draft(0o600).map_err(&failed)?;
    // Only root may give a file away, and only root is likely to be writing another's.
    let _ = std::os::unix::fs::fchown(&draft.file, Some(facts.uid()), Some(facts.gid()));
    draft.file.set_permissions(facts.permissions()).map_err(&failed)?;
    draft.file.write_all(new.as_bytes()).and_then(|()| draft.file.sync_all()).map_err(&failed)?;
    // An agent may have written while the disk was busy.
    unchanged()?;
    draft.replace().map_err(failed)?;
    read(checkout, path)
}

pub fn save_as(checkout: &Checkout, SaveAs { path, text, original }: &SaveAs) -> Result<Document, Error> {
    let arrival = Arrival::begin(checkout, path.clone())?;
    let (mut file, new) = (&arrival.draft.file, in_form_of(original, text));
    file.write_all(new.as_bytes()).and_then(|()| file.sync_all()).map_err(cannot("create", path))?;
    arrival.finish(false)?;
    read(checkout, path)
}

/// Edited text, with the byte order mark and the line endings of what it was made from.
fn in_form_of(original: &str, text: &str) -> String {
    let (bom, old) = original.strip_prefix(BOM).map_or(("", original), |rest| (BOM, rest));
    bom.to_owned() + &endings::restore(old, text)
}

fn writable(checkout: &Checkout, path: &str, facts: &fs::Metadata) -> Result<(), Error> {
    paths::inside(checkout, path, Access::Write)?;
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
