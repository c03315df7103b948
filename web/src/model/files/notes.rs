//! Scratch notes, and what of them the server has yet to hear.

use overpane_shared::files::Note;

use crate::model::unsaved::{Edit, Text};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sheet {
    /// The note has the text as typed, and the version that was last stored.
    pub note: Note,
    stored: String,
    /// It stops being saved until the person decides.
    pub conflict: Option<Conflict>,
    /// How often the text was replaced other than by typing.
    pub loads: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Conflict {
    Changed(Note),
    Discarded,
}

impl Sheet {
    pub fn is_unsaved(&self) -> bool {
        self.note.text != self.stored
    }

    pub fn title(&self) -> String {
        title(&self.note.text)
    }

    pub fn settle(&mut self, keep_mine: bool) {
        let Some(Conflict::Changed(theirs)) = self.conflict.take() else { return };
        (self.note.version, self.stored) = (theirs.version, theirs.text.clone());
        if !keep_mine {
            (self.note, self.loads) = (theirs, self.loads + 1);
        }
    }
}

pub fn title(text: &str) -> String {
    let first = text.lines().map(|line| line.trim_matches(['#', ' ', '\t'])).find(|line| !line.is_empty());
    first.unwrap_or("Empty note").chars().take(60).collect()
}

/// One request at a time, so that none overtakes another.
#[derive(Debug, PartialEq, Eq)]
pub enum NoteRequest {
    Discard(u32),
    Save(Note),
}

#[derive(Default)]
pub struct Notes {
    pub all: Vec<Sheet>,
    /// Gone from the page, and not yet from the server.
    discarding: Vec<u32>,
    pub problem: Option<String>,
    /// Some come from before a reload, and the server's list has yet to be seen.
    is_restored: bool,
}

impl Notes {
    pub fn get(&mut self, id: u32) -> Option<&mut Sheet> {
        self.all.iter_mut().find(|sheet| sheet.note.id == id)
    }

    pub fn find(&self, id: u32) -> Option<&Sheet> {
        self.all.iter().find(|sheet| sheet.note.id == id)
    }

    pub fn add(&mut self, note: Note) {
        if self.find(note.id).is_none() && !self.discarding.contains(&note.id) {
            self.all.push(Sheet { stored: note.text.clone(), note, ..Sheet::default() });
        }
    }

    pub fn discard(&mut self, id: u32) {
        self.all.retain(|sheet| sheet.note.id != id);
        self.discarding.push(id);
    }

    pub fn unsaved(&self) -> impl Iterator<Item = Text> {
        self.all.iter().filter(|sheet| sheet.is_unsaved()).map(|Sheet { note, stored, .. }| {
            let edit = Edit { original: stored.as_str().into(), text: note.text.as_str().into() };
            Text::Note { id: note.id, version: note.version, edit }
        })
    }

    /// Takes up text from before a reload.
    pub fn restore(&mut self, id: u32, version: u32, Edit { original, text }: Edit) {
        let note = Note { id, version, text: text.to_string() };
        self.all.push(Sheet { note, stored: original.to_string(), ..Sheet::default() });
        self.is_restored = true;
    }

    /// None if the list is what to ask for.
    pub fn request(&self) -> Option<NoteRequest> {
        if self.is_restored {
            return None;
        }
        let unsaved = self.all.iter().filter(|sheet| sheet.is_unsaved() && sheet.conflict.is_none());
        // One that is refused as too large must not hold up the others.
        let unsaved = unsaved.min_by_key(|sheet| sheet.note.text.len());
        self.discarding
            .first()
            .copied()
            .map(NoteRequest::Discard)
            .or(unsaved.map(|sheet| NoteRequest::Save(sheet.note.clone())))
    }

    pub fn discarded(&mut self, id: u32) {
        self.discarding.retain(|other| *other != id);
    }

    pub fn saved(&mut self, note: Note) {
        if let Some(sheet) = self.get(note.id) {
            (sheet.note.version, sheet.stored) = (note.version, note.text);
        }
    }

    /// The server's list, which replaces nothing that is unsaved. `known` are the notes that the page had when it asked.
    pub fn take(&mut self, listed: Vec<Note>, known: &[u32]) {
        self.all.retain_mut(|sheet| {
            let is_unsaved = sheet.is_unsaved();
            match listed.iter().find(|note| note.id == sheet.note.id) {
                Some(note) if note.version == sheet.note.version => {}
                Some(note) => {
                    sheet.conflict = Some(Conflict::Changed(note.clone()));
                    if !is_unsaved || note.text == sheet.note.text {
                        sheet.settle(is_unsaved);
                    }
                }
                None if !known.contains(&sheet.note.id) => {}
                None if is_unsaved => sheet.conflict = Some(Conflict::Discarded),
                None => return false,
            }
            true
        });
        listed.into_iter().for_each(|note| self.add(note));
        self.all.sort_by_key(|sheet| sheet.note.id);
        self.is_restored = false;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn note(version: u32, text: &str) -> Note {
        Note { id: 1, version, text: text.into() }
    }

    fn typed(text: &str) -> Notes {
        let mut notes = Notes::default();
        notes.add(note(0, ""));
        notes.get(1).unwrap().note.text = text.into();
        notes
    }

    #[test]
    fn a_note_that_is_discarded_with_a_save_on_its_way_stays_discarded() {
        let mut notes = typed("a");
        assert_eq!(notes.request(), Some(NoteRequest::Save(note(0, "a"))));
        notes.discard(1);
        notes.saved(note(1, "a"));
        notes.take(vec![note(1, "a")], &[]);
        assert_eq!((notes.all.len(), notes.request()), (0, Some(NoteRequest::Discard(1))));
        notes.discarded(1);
        assert_eq!(notes.request(), None);
    }

    #[test]
    fn text_from_before_a_reload_is_saved_unless_the_note_has_changed() {
        for (listed, request, is_unsaved) in [
            (note(0, ""), Some(NoteRequest::Save(note(0, "mine"))), true),
            (note(1, "mine"), None, false),
            (note(1, "theirs"), None, true),
        ] {
            let Some(Text::Note { id, version, edit }) = typed("mine").unsaved().next() else { panic!() };
            let mut notes = Notes::default();
            notes.restore(id, version, edit);
            assert_eq!(notes.request(), None);
            notes.take(vec![listed], &[1]);
            let sheet = &notes.all[0];
            assert_eq!(
                (&*sheet.note.text, notes.request(), sheet.is_unsaved()),
                ("mine", request, is_unsaved)
            );
        }
    }

    #[test]
    fn what_is_typed_during_a_save_is_saved_next() {
        let mut notes = typed("ab");
        notes.saved(note(1, "a"));
        assert_eq!(notes.request(), Some(NoteRequest::Save(note(1, "ab"))));
    }

    #[test]
    fn a_change_from_another_device_waits_for_a_decision_only_where_there_is_typing_to_lose() {
        let mut notes = typed("");
        notes.take(vec![note(1, "theirs")], &[1]);
        assert_eq!((&notes.all[0].note, notes.request()), (&note(1, "theirs"), None));

        let mut notes = typed("mine");
        notes.take(vec![note(1, "theirs")], &[1]);
        assert_eq!((&*notes.all[0].note.text, notes.request()), ("mine", None));
        notes.all[0].settle(true);
        assert_eq!(notes.request(), Some(NoteRequest::Save(note(1, "mine"))));
        notes.take(Vec::new(), &[1]);
        assert_eq!((&notes.all[0].conflict, notes.request()), (&Some(Conflict::Discarded), None));
    }
}
