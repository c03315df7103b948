//! Records with one JSON value on each line, which grow at their end.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::SystemTime;

use memchr::memmem;
use overpane_base::beneath::Folder;
use overpane_base::{clock, secrets};
use ruzstd::decoding::StreamingDecoder;
use serde_json::Value;

use super::{Heading, Place, Source, first_prompt};
use crate::event::{Event, Timed};

/// A longer line is skipped. The largest picture that a model takes fits.
pub const MAX_LINE: u64 = 8 << 20;

/// How far into a record its first prompt is looked for.
const MAX_HEAD: u64 = 4 << 20;

const MAX_UNPACKED: u64 = 4 << 30;

/// How many places in a damaged line are tried as the start of a whole one.
const MAX_RESTARTS: usize = 100;

const MARK_BYTES: u64 = 256;

/// Takes a line and its reader's memory. It gives `None` for a line that it does not know.
pub type Parse = fn(&Value, &mut Value, &mut Vec<Event>) -> Option<()>;

struct LineFile {
    file: File,
    parse: Parse,
    is_unpacked: bool,
    thread: Option<String>,
}

pub fn open(root: &Path, name: &str, parse: Parse) -> io::Result<Box<dyn Source>> {
    if !is_packed(name) {
        return open_thread(root, name, parse, None);
    }
    let mut file = tempfile::tempfile()?;
    io::copy(&mut stream(root, name)?.take(MAX_UNPACKED), &mut file)?;
    Ok(Box::new(LineFile { file, parse, is_unpacked: true, thread: None }))
}

/// A person may have made the first folder a link. Below it a sandbox can write, so no link is followed there.
pub fn open_beneath(root: &Path, name: &str) -> io::Result<File> {
    let (first, rest) = name.split_once('/').ok_or(ErrorKind::InvalidInput)?;
    let file = Folder::open(&root.join(first))?.place(rest.as_ref())?.open()?;
    if file.metadata()?.is_file() { Ok(file) } else { Err(io::Error::other("it is no plain file")) }
}

fn is_packed(name: &str) -> bool {
    name.ends_with(".zst")
}

fn stream(root: &Path, name: &str) -> io::Result<Box<dyn Read>> {
    let file = open_beneath(root, name)?;
    Ok(match is_packed(name) {
        true => Box::new(StreamingDecoder::new(BufReader::new(file)).map_err(io::Error::other)?),
        false => Box::new(file),
    })
}

/// The same for a file that holds several threads. Its reader's memory names the wanted one as `thread`.
pub fn open_thread(
    root: &Path,
    name: &str,
    parse: Parse,
    thread: Option<&str>,
) -> io::Result<Box<dyn Source>> {
    let thread = thread.map(str::to_owned);
    Ok(Box::new(LineFile { file: open_beneath(root, name)?, parse, is_unpacked: false, thread }))
}

/// The time and the text of the first prompt. `wanted` sees each line up to it, and can end the search.
pub fn head(
    root: &Path,
    name: &str,
    parse: Parse,
    mut wanted: impl FnMut(&Value) -> bool,
) -> Option<(u64, String)> {
    let (mut place, mut events) = (Place::default(), Vec::new());
    for line in BufReader::new(stream(root, name).ok()?.take(MAX_HEAD)).split(b'\n') {
        let Ok(value) = serde_json::from_slice(&line.ok()?) else { continue };
        wanted(&value).then_some(())?;
        take_value(&value, parse, &mut place, &mut events);
        if let Some((at, text)) = first_prompt(&events) {
            return Some((at, text.to_owned()));
        }
    }
    None
}

/// For a record in which a line up to the first prompt names the folder.
pub fn heading(
    root: &Path,
    name: &str,
    parse: Parse,
    id: &str,
    folder_in: fn(&Value) -> Option<&str>,
) -> Option<Heading> {
    let mut folder = String::new();
    let (began, first_prompt) = head(root, name, parse, |line| {
        folder_in(line).into_iter().for_each(|named| named.clone_into(&mut folder));
        line["isSidechain"] != true
    })?;
    Some(Heading { id: id.to_owned(), folder, first_prompt, began })
}

impl Source for LineFile {
    fn length(&self) -> io::Result<Option<u64>> {
        Ok(Some(self.file.metadata()?.len()))
    }

    fn read(&mut self, place: &mut Place, bytes: u64, events: &mut Vec<Timed>) -> io::Result<bool> {
        if place.mark.is_some() && self.mark(place.offset).ok() != place.mark {
            *place = Place::default();
        }
        if let Some(thread) = &self.thread {
            place.memory = serde_json::json!({ "thread": thread });
        }
        self.file.seek(SeekFrom::Start(place.offset))?;
        let has_more =
            read(&mut BufReader::with_capacity(64 << 10, &self.file), self.parse, place, bytes, events)?;
        place.mark = Some(self.mark(place.offset)?);
        Ok(has_more)
    }

    fn is_costly(&self) -> bool {
        self.is_unpacked
    }
}

impl LineFile {
    fn mark(&self, offset: u64) -> io::Result<String> {
        let mut last = vec![0; offset.min(MARK_BYTES) as usize];
        self.file.read_exact_at(&mut last, offset - offset.min(MARK_BYTES))?;
        Ok(secrets::hash(&String::from_utf8_lossy(&last)))
    }
}

/// `input` stands at the place. A last line with no end is left for the next time.
pub fn read(
    input: &mut impl BufRead,
    parse: Parse,
    place: &mut Place,
    bytes: u64,
    events: &mut Vec<Timed>,
) -> io::Result<bool> {
    let (end, mut line) = (place.offset.saturating_add(bytes), Vec::new());
    while place.offset < end {
        line.clear();
        let most = if place.is_skipping { 64 << 10 } else { MAX_LINE };
        let length = input.by_ref().take(most).read_until(b'\n', &mut line)? as u64;
        let is_whole = line.ends_with(b"\n");
        if !is_whole && length < most {
            return Ok(false);
        } else if !place.is_skipping && is_whole {
            take_line(&line, parse, place, events);
        } else if !place.is_skipping {
            events.push(Timed { at: place.at, offset: place.offset, event: Event::Skipped });
        }
        (place.offset, place.is_skipping) = (place.offset + length, !is_whole);
    }
    Ok(!input.fill_buf()?.is_empty())
}

fn take_line(line: &[u8], parse: Parse, place: &mut Place, events: &mut Vec<Timed>) {
    let text = String::from_utf8_lossy(line);
    let text = text.trim_start_matches('\u{feff}');
    if let Ok(value) = serde_json::from_str(text) {
        return take_value(&value, parse, place, events);
    } else if text.trim().is_empty() {
        return;
    }
    // JavaScript writes half of a pair of surrogates where it has cut a text, and no string here can hold one.
    if let Ok(value) = serde_json::from_str(&without_surrogates(text)) {
        return take_value(&value, parse, place, events);
    }
    events.push(Timed { at: place.at, offset: place.offset, event: Event::Skipped });
    // An agent that died in the middle of a line writes its next one straight after that.
    let starts = memmem::find_iter(text.as_bytes(), b"{\"").take(MAX_RESTARTS);
    if let Some(value) = starts.into_iter().find_map(|at| serde_json::from_str(&text[at..]).ok()) {
        take_value(&value, parse, place, events);
    }
}

fn without_surrogates(json: &str) -> String {
    let mut pieces = json.split("\\ud");
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |all, piece| match piece.get(3..).filter(|_| piece >= "8") {
        Some(rest) => all + "\\ufffd" + rest,
        None => all + "\\ud" + piece,
    })
}

fn take_value(value: &Value, parse: Parse, place: &mut Place, events: &mut Vec<Timed>) {
    let mut found = Vec::new();
    if !place.memory.is_object() {
        place.memory = serde_json::Map::new().into();
    }
    if parse(value, &mut place.memory, &mut found).is_none() {
        found.push(Event::Skipped);
    }
    place.at =
        value["timestamp"].as_str().and_then(clock::parse).or(value["time"].as_u64()).unwrap_or(place.at);
    events.extend(found.into_iter().map(|event| Timed { at: place.at, offset: place.offset, event }));
}

/// The names in a folder below the root, in order, each with the folder's before it. A missing folder is empty.
pub fn list(root: &Path, folder: &str) -> io::Result<Vec<String>> {
    let entries = match fs::read_dir(root.join(folder)) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(Vec::new());
        }
        entries => entries?,
    };
    let names =
        entries.flatten().filter_map(|entry| Some(format!("{folder}/{}", entry.file_name().to_str()?)));
    let mut names: Vec<String> = names.collect();
    names.sort();
    Ok(names)
}

/// The same for each of several folders, of which some may be closed.
pub fn list_each(root: &Path, folders: impl IntoIterator<Item = String>) -> Vec<String> {
    folders.into_iter().flat_map(|folder| list(root, &folder).unwrap_or_default()).collect()
}

pub fn last_part(name: &str) -> &str {
    name.rsplit('/').next().unwrap_or(name)
}

/// In Unix milliseconds.
pub fn modified(root: &Path, name: &str) -> Option<u64> {
    let time = root.join(name).symlink_metadata().ok()?.modified().ok()?;
    Some(time.duration_since(SystemTime::UNIX_EPOCH).ok()?.as_millis() as u64)
}

/// The files that have changed since then, as a reader lists them.
pub fn changed(
    root: &Path,
    files: impl IntoIterator<Item = String>,
    since: u64,
) -> Vec<(u64, super::Record)> {
    let dated = |file: String| Some((modified(root, &file)?, super::Record { id: String::new(), file }));
    files.into_iter().filter_map(dated).filter(|(at, _)| *at >= since).collect()
}
