//! The open files and notes. A file that is only looked at gives its tab to the next one.

use std::rc::Rc;

use overpane_shared::files::{Blame, Colours, Document};

use super::below;
use crate::model::clashes::{self, Part};
use crate::model::unsaved::{Edit, Text};

const BOM: &str = "\u{feff}";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Subject {
    File(String),
    Note(u32),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tab {
    pub id: u32,
    pub subject: Subject,
    pub kept: bool,
    /// The text, where there is also a preview.
    pub source: bool,
    /// From 1, and how often the tab has been sent to a line.
    pub line: Option<u32>,
    pub jumps: u32,
    pub document: Option<Rc<Document>>,
    /// Why the document is missing or out of date.
    pub problem: Option<String>,
    pub colours: Option<Rc<Colours>>,
    pub blaming: bool,
    pub blame: Option<Rc<Blame>>,
    pub draft: Option<Draft>,
}

/// What is in the editor.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Draft {
    pub text: Rc<str>,
    /// What it was made from, with the file's own line endings and byte order mark.
    pub original: Rc<str>,
    /// The same, as a text box has it.
    base: Rc<str>,
    pub version: String,
    pub saving: bool,
    pub refusal: Option<String>,
    /// How often the text was replaced other than by typing.
    pub loads: u32,
    /// The last that the server has found, with the text that they are of.
    pub colours: Option<(Rc<str>, Rc<Colours>)>,
    /// The file as it was when the edits were found to clash with it, and how they do.
    pub clash: Option<(Rc<Document>, Rc<[Part]>)>,
}

impl Draft {
    fn of(document: &Document, loads: u32) -> Option<Self> {
        let original = original(document).filter(|_| document.limit.is_none())?;
        let (text, version): (Rc<str>, _) = (as_in_text_box(&original).into(), document.version.clone());
        Some(Self { original, base: text.clone(), text, version, loads, ..Self::default() })
    }
}

fn original(document: &Document) -> Option<Rc<str>> {
    Some([if document.bom { BOM } else { "" }, document.text.as_ref()?].concat().into())
}

/// Gives the text plain line endings and no byte order mark.
pub fn as_in_text_box(text: &str) -> String {
    text.strip_prefix(BOM).unwrap_or(text).replace("\r\n", "\n").replace('\r', "\n")
}

impl Tab {
    pub fn path(&self) -> Option<&str> {
        if let Subject::File(path) = &self.subject { Some(path) } else { None }
    }

    pub fn version(&self) -> Option<&str> {
        self.document.as_ref().map(|document| document.version.as_str())
    }

    pub fn is_unsaved(&self) -> bool {
        self.draft.as_ref().is_some_and(|draft| draft.text != draft.base)
    }

    /// The file has changed underneath the edits.
    pub fn is_overtaken(&self) -> bool {
        self.draft
            .as_ref()
            .zip(self.version())
            .is_some_and(|(draft, now)| !draft.saving && draft.version != now)
    }

    /// Begins from the document, and drops any edits.
    pub fn edit(&mut self) {
        let loads = self.draft.as_ref().map_or(0, |draft| draft.loads + 1);
        (self.draft, self.kept) =
            (self.document.as_ref().and_then(|document| Draft::of(document, loads)), true);
    }

    /// An editor with no edits follows the disk. One whose text is on disk is saved, even if no answer said so.
    pub fn take(&mut self, document: Document) {
        if let Some(draft) = &mut self.draft
            && let Some(stored) = Draft::of(&document, draft.loads).filter(|stored| stored.text == draft.text)
        {
            *draft = stored;
        }
        self.document = Some(Rc::new(document));
        if self.is_overtaken() && !self.is_unsaved() {
            self.edit();
        }
    }

    /// Brings what has changed on disk into the edits. Says whether that is done, or else leaves the clash in the draft.
    pub fn merge(&mut self) -> bool {
        let Some((draft, document)) = self.draft.as_mut().zip(self.document.clone()) else { return false };
        let Some(theirs) = Draft::of(&document, 0) else {
            draft.refusal.clone_from(&document.limit);
            return false;
        };
        let parts = clashes::merge(&draft.base, &draft.text, &theirs.text);
        let joined = clashes::joined(&parts, &[]);
        draft.clash = Some((document, parts.into()));
        joined.map(|joined| self.resolve(joined)).is_some()
    }

    /// Ends a clash with its parts as they have been joined.
    pub fn resolve(&mut self, joined: String) {
        let Some(draft) = &mut self.draft else { return };
        if let Some(theirs) =
            draft.clash.take().and_then(|(document, _)| Draft::of(&document, draft.loads + 1))
        {
            *draft = Draft { text: clashes::merged(joined).into(), colours: draft.colours.take(), ..theirs };
        }
    }

    /// What was typed since `text` was sent is still unsaved.
    pub fn saved(&mut self, text: Rc<str>, document: Document) {
        if let Some(draft) = &mut self.draft {
            (draft.base, draft.version, draft.saving) = (text, document.version.clone(), false);
            draft.original = original(&document).unwrap_or_else(|| draft.original.clone());
        }
        self.document = Some(Rc::new(document));
    }
}

#[derive(Default)]
pub struct Tabs {
    pub all: Vec<Tab>,
    shown: u32,
    last_id: u32,
}

impl Tabs {
    pub fn shown(&self) -> Option<&Tab> {
        self.all.iter().find(|tab| tab.id == self.shown)
    }

    pub fn get(&mut self, id: u32) -> Option<&mut Tab> {
        self.all.iter_mut().find(|tab| tab.id == id)
    }

    pub fn open(&mut self, subject: Subject, line: Option<u32>) -> &mut Tab {
        let at = self.all.iter().position(|tab| tab.subject == subject).unwrap_or_else(|| self.add(subject));
        let tab = &mut self.all[at];
        if line.is_some() {
            (tab.line, tab.jumps, tab.source) = (line, tab.jumps + 1, true);
        }
        self.shown = tab.id;
        tab
    }

    fn add(&mut self, subject: Subject) -> usize {
        let kept = matches!(subject, Subject::Note(_));
        let reused = self.all.iter().position(|tab| !tab.kept && !kept);
        self.last_id += 1;
        let tab = Tab {
            id: self.last_id,
            subject,
            kept,
            source: false,
            line: None,
            jumps: 0,
            document: None,
            problem: None,
            colours: None,
            blaming: false,
            blame: None,
            draft: None,
        };
        match reused {
            Some(at) => self.all[at] = tab,
            None => self.all.push(tab),
        }
        reused.unwrap_or(self.all.len() - 1)
    }

    pub fn close(&mut self, goes: impl Fn(&Tab) -> bool) {
        let before = self.all.iter().take_while(|tab| tab.id != self.shown).filter(|tab| !goes(tab)).count();
        self.all.retain(|tab| !goes(tab));
        self.shown = self.all.get(before).or(self.all.last()).map_or(0, |tab| tab.id);
    }

    pub fn unsaved(&self) -> impl Iterator<Item = Text> {
        self.all.iter().filter(|tab| tab.is_unsaved()).filter_map(|tab| {
            let Draft { text, original, version, .. } = tab.draft.clone()?;
            Some(Text::File { path: tab.path()?.to_owned(), version, edit: Edit { original, text } })
        })
    }

    /// Opens the editor with text from before a reload. The file is yet to be read.
    pub fn restore(&mut self, path: String, version: String, Edit { original, text }: Edit) {
        let (tab, base) = (self.open(Subject::File(path), None), as_in_text_box(&original).into());
        (tab.draft, tab.kept) = (Some(Draft { text, original, base, version, ..Draft::default() }), true);
    }

    /// Tabs follow a file, or a folder above it.
    pub fn rename(&mut self, from: &str, to: &str) {
        for tab in &mut self.all {
            if let Some(rest) = tab.path().and_then(|path| below(path, from)) {
                tab.subject = Subject::File(format!("{to}{rest}"));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(path: &str) -> Subject {
        Subject::File(path.into())
    }

    fn document(text: &str) -> Document {
        Document { text: Some(text.into()), version: text.into(), ..Document::default() }
    }

    fn subjects(tabs: &Tabs) -> Vec<Subject> {
        tabs.all.iter().map(|tab| tab.subject.clone()).collect()
    }

    #[test]
    fn the_tab_that_is_reused_is_never_a_note_or_an_edited_file() {
        let mut tabs = Tabs::default();
        tabs.open(Subject::Note(1), None);
        tabs.open(file("a"), None).edit();
        tabs.open(file("b"), None);
        tabs.open(Subject::Note(2), None);
        tabs.open(file("c"), None);
        assert_eq!(subjects(&tabs), [Subject::Note(1), file("a"), file("c"), Subject::Note(2)]);
        tabs.close(|tab| tab.path().is_some());
        assert_eq!(tabs.shown().unwrap().subject, Subject::Note(2));
    }

    #[test]
    fn tabs_follow_a_renamed_folder_and_not_one_that_begins_alike() {
        let mut tabs = Tabs::default();
        tabs.open(file("a/x"), None).kept = true;
        tabs.open(file("ab/x"), None);
        tabs.rename("a", "z");
        assert_eq!(subjects(&tabs), [file("z/x"), file("ab/x")]);
    }

    #[test]
    fn edits_from_before_a_reload_keep_their_original_and_notice_a_change_on_disk() {
        let (mut before, first) = (Tabs::default(), Document { bom: true, ..document("1\r\n") });
        let tab = before.open(file("a"), None);
        tab.take(first.clone());
        tab.edit();
        assert_eq!(before.unsaved().count(), 0);
        before.all[0].draft.as_mut().unwrap().text = "mine\n".into();
        let Some(Text::File { path, version, edit }) = before.unsaved().next() else { panic!() };

        let mut after = Tabs::default();
        after.restore(path, version, edit);
        assert!(after.unsaved().eq(before.unsaved()));
        let tab = &mut after.all[0];
        assert!(!tab.is_overtaken());
        tab.take(first);
        assert!(tab.is_unsaved() && !tab.is_overtaken());
        tab.take(document("theirs\n"));
        assert_eq!((&*tab.draft.as_ref().unwrap().original, tab.is_overtaken()), ("\u{feff}1\r\n", true));
    }

    #[test]
    fn edits_are_merged_with_the_disk_and_a_clash_is_resolved_against_what_was_shown() {
        let mut tabs = Tabs::default();
        let tab = tabs.open(file("a"), None);
        tab.take(document("1\r\n2\r\n3\r\n"));
        tab.edit();
        tab.draft.as_mut().unwrap().text = "one\n2\n3\n".into();
        tab.take(document("1\r\n2\r\nthree\r\n"));
        assert!(tab.merge() && !tab.is_overtaken());
        assert_eq!(&*tab.draft.as_ref().unwrap().text, "one\n2\nthree\n");

        tab.take(document("uno\r\n2\r\nthree\r\n"));
        assert!(!tab.merge());
        tab.take(document("uno\r\n2\r\nthree\r\n4\r\n"));
        let parts = tab.draft.as_ref().unwrap().clash.clone().unwrap().1;
        tab.resolve(clashes::joined(&parts, &[Some("eins".into())]).unwrap());
        assert!(tab.is_overtaken() && tab.merge());
        assert_eq!(&*tab.draft.as_ref().unwrap().text, "eins\n2\nthree\n4\n");
    }

    #[test]
    fn a_change_on_disk_replaces_no_edits() {
        let mut tabs = Tabs::default();
        let tab = tabs.open(file("a"), None);
        tab.take(document("1\r\n"));
        tab.edit();
        tab.take(document("2\r\n"));
        assert_eq!((&*tab.draft.as_ref().unwrap().text, tab.is_unsaved()), ("2\n", false));

        tab.draft.as_mut().unwrap().text = "mine and more".into();
        tab.saved("mine".into(), document("mine"));
        assert!(tab.is_unsaved() && !tab.is_overtaken());
        tab.take(document("theirs"));
        assert_eq!((&*tab.draft.as_ref().unwrap().text, tab.is_overtaken()), ("mine and more", true));
        tab.take(document("mine and more"));
        assert!(!tab.is_unsaved() && !tab.is_overtaken());
    }
}
