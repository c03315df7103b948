//! Follows the records of one conversation of a pane.

use std::collections::BTreeMap;
use std::io;

use overpane_pane::conversations::Held;
use overpane_shared::pane::PaneId;

use crate::index::{self, Batch, Index};
use crate::past::unreadable;
use crate::readers::{Record, Shelf, Source};

/// How much of one conversation is read before the others get their turn, in bytes.
const AT_ONCE: u64 = 1 << 20;

/// Of one conversation. Later ones are not read.
const MAX_SUBAGENTS: usize = 2000;

pub struct Following {
    pub held: Held,
    pub shelf: Shelf,
    files: Vec<String>,
    subagents: Vec<Record>,
    /// Those of the records that have been read to their end.
    stamps: BTreeMap<String, String>,
    /// A record that is half read, and costs much to open.
    open: Option<(String, Box<dyn Source>)>,
}

#[derive(Default)]
pub struct Round {
    pub has_changed: bool,
    /// How many bytes of the conversation's own records are left.
    pub unread: u64,
    pub has_more: bool,
    pub problem: Option<String>,
}

enum Fault {
    Record(io::Error),
    Index(rusqlite::Error),
}

impl Following {
    pub fn new(held: Held, shelf: Shelf) -> Self {
        Self { held, shelf, files: Vec::new(), subagents: Vec::new(), stamps: BTreeMap::new(), open: None }
    }

    pub fn is_found(&self) -> bool {
        !self.files.is_empty()
    }

    /// Reads one batch. With `searches` it first looks for the conversation's files, which costs more.
    pub fn read_on(&mut self, index: &Index, pane: PaneId, searches: bool) -> index::Result<Round> {
        let mut round = Round::default();
        match self.read_records(index, pane, searches, &mut round) {
            Err(Fault::Index(error)) => return Err(error),
            Err(Fault::Record(error)) => round.problem = Some(unreadable(&self.shelf, &error)),
            Ok(()) => {}
        }
        Ok(round)
    }

    fn read_records(
        &mut self,
        index: &Index,
        pane: PaneId,
        searches: bool,
        round: &mut Round,
    ) -> Result<(), Fault> {
        let (Shelf { reader, root, .. }, id) = (self.shelf.clone(), self.held.id.clone());
        if searches {
            self.files = reader.find(&root, &id).map_err(Fault::Record)?;
        }
        let own: Vec<Record> =
            self.files.iter().map(|file| Record { id: id.clone(), file: file.clone() }).collect();
        for record in &own {
            self.read_record(index, pane, record, "", round)?;
            if round.has_more {
                return Ok(());
            }
        }
        let Some(first) = own.first() else { return Ok(()) };
        if searches || round.has_changed {
            let mut named = index.subagents(pane, &id).map_err(Fault::Index)?;
            named.retain(|id| self.subagents.iter().all(|found| found.id != *id));
            for record in reader.subagents(&root, first, &named) {
                if !self.subagents.contains(&record) && self.subagents.len() < MAX_SUBAGENTS {
                    self.subagents.push(record);
                }
            }
        }
        for record in self.subagents.clone() {
            match self.read_record(index, pane, &record, &record.id, round) {
                Err(Fault::Record(error)) if error.kind() == io::ErrorKind::NotFound => {}
                other => other?,
            }
            if round.has_more {
                round.unread = 0;
                break;
            }
        }
        Ok(())
    }

    fn read_record(
        &mut self,
        index: &Index,
        pane: PaneId,
        record: &Record,
        thread: &str,
        round: &mut Round,
    ) -> Result<(), Fault> {
        let Shelf { kind, label, reader, root } = &self.shelf;
        // A record that has been packed is still the same.
        let name = format!("{} {}", record.id, record.file.trim_end_matches(".zst"));
        let stamp = reader.stamp(root, &record.file);
        if self.stamps.get(&name) == Some(&stamp) {
            return Ok(());
        }
        let mut source = match self.open.take().filter(|(open, _)| *open == name) {
            Some((_, source)) => source,
            None => reader.open(root, record).map_err(Fault::Record)?,
        };
        let (mut place, mut events) = (index.place(pane, &name).map_err(Fault::Index)?, Vec::new());
        round.has_more = source.read(&mut place, AT_ONCE, &mut events).map_err(Fault::Record)?;
        let (conversation, since) = (self.held.id.as_str(), self.held.since);
        let batch = Batch {
            pane,
            kind,
            label,
            conversation,
            thread,
            since,
            first_id: None,
            place: Some((&name, &place)),
        };
        round.has_changed |= index.store(&batch, events).map_err(Fault::Index)?;
        if round.has_more {
            round.unread = source.length().map_err(Fault::Record)?.unwrap_or(0).saturating_sub(place.offset);
            self.open = source.is_costly().then_some((name, source));
        } else {
            self.stamps.insert(name, stamp);
        }
        Ok(())
    }
}
