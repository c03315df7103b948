//! Conversations that are in no index: listing them, and reading a part of one straight from its record.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use overpane_agents::conversation::is_plain_id;
use overpane_agents::request::one_line;
use overpane_base::{Error, clock};
use overpane_shared::conversation::{Page, PastConversation};
use overpane_shared::pane::PaneId;
use overpane_shared::routes::queries::ConversationQuery;

use crate::Prices;
use crate::index::{self, Batch, Index};
use crate::readers::{Heading, Place, Record, Shelf, Source};

const MAX_LISTED: usize = 200;

/// No more records than the newest of these many are opened for a list.
const MAX_OPENED: usize = 20_000;

// In bytes.
/// A record up to this size is read whole, so that its turns have their numbers.
const SMALL: u64 = 4 << 20;
/// Of a larger one this much is read, and more only if that has too few entries.
const FIRST_WINDOW: u64 = 1 << 20;
const LAST_WINDOW: u64 = 256 << 20;
/// How far beyond a page the results of its calls are looked for.
const OVERLAP: u64 = 512 << 10;
const AT_ONCE: u64 = 1 << 20;

const ENOUGH_ENTRIES: usize = 20;

/// Newest first.
pub fn list(shelves: &[Shelf], folder: Option<&Path>) -> Result<Vec<PastConversation>, Error> {
    let mut all = Vec::new();
    for shelf in shelves {
        let listed =
            shelf.reader.list(&shelf.root, 0).map_err(|error| Error::Failed(unreadable(shelf, &error)))?;
        all.extend(listed.into_iter().map(|(at, record)| (at, shelf, record)));
    }
    all.sort_by_key(|(at, ..)| Reverse(*at));
    let real = folder.and_then(|folder| folder.canonicalize().ok());
    let is_there =
        |own: &str| folder.is_none_or(|folder| folder == own || real.as_deref() == Some(own.as_ref()));
    let mut seen = BTreeSet::new();
    let described = all.into_iter().take(MAX_OPENED).filter_map(|(at, shelf, record)| {
        let heading = shelf.reader.heading(&shelf.root, &record)?;
        let is_wanted =
            is_plain_id(&heading.id) && is_there(&heading.folder) && seen.insert(heading.id.clone());
        is_wanted.then(|| describe(shelf, heading, at))
    });
    Ok(described.take(MAX_LISTED).collect())
}

fn describe(shelf: &Shelf, Heading { id, folder, first_prompt, .. }: Heading, at: u64) -> PastConversation {
    let (kind, label) = (shelf.kind.clone(), shelf.label.clone());
    PastConversation {
        id,
        kind,
        label,
        folder,
        title: one_line(&first_prompt),
        updated_at: clock::text(at),
        pane: None,
    }
}

/// The agent that has it, and the folder that it was held in.
pub fn find<'a>(shelves: &'a [Shelf], id: &str) -> Result<(&'a Shelf, String), Error> {
    let with_folder = |shelf: &'a Shelf| {
        let file = shelf.reader.find(&shelf.root, id).ok()?.into_iter().next()?;
        Some((shelf, shelf.reader.heading(&shelf.root, &Record { id: id.to_owned(), file })?.folder))
    };
    let found = shelves.iter().filter(|_| is_plain_id(id)).find_map(with_folder);
    found.ok_or_else(|| {
        Error::NotFound(format!("there is no conversation {id:?}. `overpane conversations` lists them"))
    })
}

pub fn unreadable(shelf: &Shelf, error: &io::Error) -> String {
    format!("{}'s records in {} cannot be read: {error}", shelf.label, shelf.root.display())
}

/// An entry's id is `first_id` plus its place in the record, so each page needs only its own part of that.
pub fn page(
    shelf: &Shelf,
    id: &str,
    first_id: u64,
    query: &ConversationQuery,
    prices: &Prices,
) -> Result<Page, Error> {
    let failed = |error: io::Error| Error::Failed(unreadable(shelf, &error));
    let open = |record: &Record| shelf.reader.open(&shelf.root, record);
    let mut parts: Vec<_> =
        records(shelf, id, query).and_then(|all| all.iter().map(open).collect()).map_err(failed)?;
    let lengths: io::Result<Option<Vec<u64>>> = parts.iter().map(|part| part.length()).collect();
    let lengths = lengths.map_err(failed)?;
    let total: u64 = lengths.iter().flatten().sum();
    let end = query.before.map_or(total, |before| before.saturating_sub(first_id).min(total));
    let query = ConversationQuery { after: None, around: None, subagent: None, ..query.clone() };
    let mut window = FIRST_WINDOW;
    loop {
        let range = if total <= SMALL { 0..u64::MAX } else { end.saturating_sub(window)..end + OVERLAP };
        let index = Index::temporary().map_err(index::failed)?;
        let (kind, label, pane) = (&*shelf.kind, &*shelf.label, PaneId(0));
        let mut base = 0;
        for (at, part) in parts.iter_mut().enumerate() {
            let length = lengths.as_ref().map(|lengths| lengths[at]);
            let first_id = Some(first_id + base);
            let batch = Batch {
                pane,
                kind,
                label,
                conversation: id,
                thread: "",
                since: u64::MAX,
                first_id,
                place: None,
            };
            if length.is_none_or(|length| range.start < base + length && base < range.end) {
                take_in(
                    &mut **part,
                    range.start.saturating_sub(base)..range.end - base,
                    &index,
                    &batch,
                    shelf,
                )?;
            }
            base += length.unwrap_or(0);
        }
        let mut page = Page { revision: None, ..index.page(pane, &query, prices).map_err(index::failed)? };
        if range.start == 0 {
            return Ok(page);
        } else if page.earlier.is_some() || page.entries.len() >= ENOUGH_ENTRIES || window >= LAST_WINDOW {
            page.earlier = Some(page.entries.first().map_or(first_id + range.start, |first| first.id));
            page.entries.iter_mut().for_each(|entry| entry.turn = 0);
            return Ok(Page { turns: Vec::new(), ..page });
        }
        window *= 4;
    }
}

fn records(shelf: &Shelf, id: &str, query: &ConversationQuery) -> io::Result<Vec<Record>> {
    let files = shelf.reader.find(&shelf.root, id)?;
    let own: Vec<Record> = files.into_iter().map(|file| Record { id: id.to_owned(), file }).collect();
    let Some(subagent) = &query.subagent else { return Ok(own) };
    let named = Vec::from_iter(Some(subagent.clone()).filter(|id| is_plain_id(id)));
    let all = own.first().map(|first| shelf.reader.subagents(&shelf.root, first, &named)).unwrap_or_default();
    Ok(all.into_iter().filter(|record| record.id == *subagent).collect())
}

fn take_in(
    part: &mut dyn Source,
    range: std::ops::Range<u64>,
    index: &Index,
    batch: &Batch<'_>,
    shelf: &Shelf,
) -> Result<(), Error> {
    // One byte early, so that a line that begins right there is not taken for the end of another.
    let mut place =
        Place { offset: range.start.saturating_sub(1), is_skipping: range.start > 0, ..Place::default() };
    let mut all = Vec::new();
    while place.offset < range.end {
        let bytes = AT_ONCE.min(range.end - place.offset);
        let has_more = part.read(&mut place, bytes, &mut all);
        let has_more = has_more.map_err(|error| Error::Failed(unreadable(shelf, &error)))?;
        index.store(batch, std::mem::take(&mut all)).map_err(index::failed)?;
        if !has_more {
            break;
        }
    }
    Ok(())
}
