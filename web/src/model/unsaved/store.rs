//! Keeps unsaved text in storage that all of a browser's tabs share, so that none wipes another's.
//!
//! A page writes only under keys of its own. It removes another page's record only once it has taken up that very
//! text and the person has changed, saved or discarded it. If the other page is still open, it writes its text again.

use std::collections::BTreeMap;

use super::Text;

/// Well beyond the time for which an archived task can be brought back.
const MAX_AGE_MS: u64 = 90 * 24 * 60 * 60 * 1000;

/// Of all records together. The sign-in and the settings need the rest of a browser's 5 MiB.
const MAX_BYTES: usize = 4 << 20;

const PREFIX: &str = "overpane.unsaved ";

/// A browser's `localStorage` or `sessionStorage`.
pub trait Storage {
    fn keys(&self) -> Vec<String>;
    fn get(&self, key: &str) -> Option<String>;
    /// Says whether it was kept.
    fn set(&self, key: &str, value: &str) -> bool;
    fn remove(&self, key: &str);
}

/// One page's hold on the texts of one scope.
pub struct Store<S> {
    shared: S,
    /// This browser tab's own, which lists the keys that it held before a reload.
    tab: S,
    /// How the scope's keys begin.
    start: String,
    /// Differs for each load of the page.
    page: String,
    /// The records that this page holds, by subject.
    held: BTreeMap<String, Record>,
}

struct Record {
    key: String,
    /// The time of writing, a space, and the text as JSON.
    value: String,
    text: Text,
    /// It was typed in this browser tab.
    is_own: bool,
}

impl<S: Storage> Store<S> {
    /// Takes up one text for each subject, and gives them oldest first: this tab's own, or else the newest.
    /// `scope` is one line, which says whose texts they are and where they belong.
    pub fn open(shared: S, tab: S, scope: &str, page: String, now: u64) -> (Self, Vec<Text>) {
        expire(&shared, now);
        let mut store =
            Self { shared, tab, start: format!("{PREFIX}{scope}\n"), page, held: BTreeMap::new() };
        let mut records = store.records();
        records.sort_by_key(|record| (record.is_own, written_at(&record.value)));
        store.held = records.into_iter().map(|record| (record.text.subject(), record)).collect();
        let mut held: Vec<&Record> = store.held.values().collect();
        held.sort_by_key(|record| written_at(&record.value));
        let texts = held.into_iter().map(|record| record.text.clone()).collect();
        (store, texts)
    }

    /// The texts that any page has stored.
    pub fn all(&self) -> Vec<Text> {
        self.records().into_iter().map(|record| record.text).collect()
    }

    /// Makes these the page's texts, and says whether all are kept. For one that is not, its last state stays.
    pub fn keep(&mut self, texts: &[Text], now: u64) -> bool {
        let (mut before, mut is_kept) = (std::mem::take(&mut self.held), true);
        let wanted: Vec<_> = texts.iter().map(|text| (text, before.remove(&text.subject()))).collect();
        before.values().for_each(|record| _ = self.release(record));
        for (text, old) in wanted {
            let is_current = |old: &Record| old.text == *text && (!old.is_own || self.is_stored(old));
            let record = if old.as_ref().is_some_and(is_current) {
                old
            } else {
                let new = self.write(text, old.as_ref(), now);
                is_kept &= new.is_some();
                new.or(old)
            };
            self.held.extend(record.map(|record| (text.subject(), record)));
        }
        let own: Vec<&String> = self.held.values().filter(|it| it.is_own).map(|record| &record.key).collect();
        if own.is_empty() {
            self.tab.remove(&self.start);
        } else {
            self.tab.set(&self.start, &serde_json::json!(own).to_string());
        }
        is_kept
    }

    fn write(&self, text: &Text, old: Option<&Record>, now: u64) -> Option<Record> {
        let key = format!("{}{} {}", self.start, self.page, text.subject());
        let value = format!("{now} {}", serde_json::to_string(text).ok()?);
        // There may be no room for both.
        let released = old.filter(|old| old.key != key && self.release(old));
        let others =
            self.shared.keys().into_iter().filter(|other| other.starts_with(PREFIX) && *other != key);
        let used: usize = others.filter_map(|other| Some(other.len() + self.shared.get(&other)?.len())).sum();
        if used + key.len() + value.len() <= MAX_BYTES && self.shared.set(&key, &value) {
            return Some(Record { key, value, text: text.clone(), is_own: true });
        }
        released.inspect(|old| _ = self.shared.set(&old.key, &old.value));
        None
    }

    fn is_stored(&self, record: &Record) -> bool {
        self.shared.get(&record.key).is_some_and(|value| value == record.value)
    }

    /// Removes it, unless its page has written more since.
    fn release(&self, record: &Record) -> bool {
        let is_stored = self.is_stored(record);
        if is_stored {
            self.shared.remove(&record.key);
        }
        is_stored
    }

    fn records(&self) -> Vec<Record> {
        let own = self.tab.get(&self.start).and_then(|keys| serde_json::from_str(&keys).ok());
        let own: Vec<String> = own.unwrap_or_default();
        let read = |key: String| {
            let value = self.shared.get(&key)?;
            let text = serde_json::from_str(value.split_once(' ')?.1).ok()?;
            Some(Record { is_own: own.contains(&key), key, value, text })
        };
        self.shared.keys().into_iter().filter(|key| key.starts_with(&self.start)).filter_map(read).collect()
    }
}

/// Removes old records, whoever's they are.
pub fn expire(shared: &impl Storage, now: u64) {
    for key in shared.keys().iter().filter(|key| key.starts_with(PREFIX)) {
        if shared.get(key).is_some_and(|value| now.saturating_sub(written_at(&value)) > MAX_AGE_MS) {
            shared.remove(key);
        }
    }
}

fn written_at(value: &str) -> u64 {
    value.split_once(' ').and_then(|(time, _)| time.parse().ok()).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use std::cell::{Cell, RefCell};

    use super::super::Edit;
    use super::*;

    #[derive(Clone, Default)]
    struct Memory {
        values: RefCell<BTreeMap<String, String>>,
        /// The longest value that it takes.
        most: Cell<Option<usize>>,
    }

    impl Storage for &Memory {
        fn keys(&self) -> Vec<String> {
            self.values.borrow().keys().cloned().collect()
        }

        fn get(&self, key: &str) -> Option<String> {
            self.values.borrow().get(key).cloned()
        }

        fn set(&self, key: &str, value: &str) -> bool {
            let fits = self.most.get().is_none_or(|most| value.len() <= most);
            self.values.borrow_mut().extend(fits.then(|| (key.to_owned(), value.to_owned())));
            fits
        }

        fn remove(&self, key: &str) {
            self.values.borrow_mut().remove(key);
        }
    }

    fn file(path: &str, text: &str) -> Text {
        Text::File {
            path: path.into(),
            version: "v".into(),
            edit: Edit { original: "".into(), text: text.into() },
        }
    }

    fn load<'a>(shared: &'a Memory, tab: &'a Memory, page: &str) -> (Store<&'a Memory>, Vec<Text>) {
        Store::open(shared, tab, "ada", page.to_owned(), 10)
    }

    #[test]
    fn each_browser_tab_gets_its_own_text_back_and_a_new_one_the_newest() {
        let [shared, left, right, fresh] = Default::default();
        let (mut one, mut other) = (load(&shared, &left, "1").0, load(&shared, &right, "2").0);
        assert!(one.keep(&[file("a", "left")], 1) && other.keep(&[file("a", "right")], 2));
        assert_eq!(load(&shared, &left, "3").1, [file("a", "left")]);
        assert_eq!(load(&shared, &fresh, "4").1, [file("a", "right")]);
        assert_eq!(Store::open(&shared, &left, "ad", "5".into(), 10).1, []);
        other.keep(&[], 3);
        assert_eq!(other.all(), [file("a", "left")]);
    }

    #[test]
    fn a_duplicated_tab_takes_nothing_from_the_one_that_is_still_open() {
        let [shared, tab] = Default::default();
        let mut first = load(&shared, &tab, "1").0;
        first.keep(&[file("a", "first")], 1);
        let copy = tab.clone();
        load(&shared, &copy, "2").0.keep(&[file("a", "first, second")], 2);
        first.keep(&[file("a", "first")], 3);
        assert_eq!(load(&shared, &tab, "3").1, [file("a", "first")]);
        assert_eq!(load(&shared, &copy, "4").1, [file("a", "first, second")]);
    }

    #[test]
    fn a_tab_that_only_looked_neither_removes_newer_text_nor_brings_back_saved_text() {
        let [shared, left, right] = Default::default();
        let mut typing = load(&shared, &left, "1").0;
        typing.keep(&[file("a", "1"), file("b", "1")], 1);
        let mut looking = load(&shared, &right, "2").0;
        typing.keep(&[file("a", "12")], 2);
        assert!(looking.keep(&[file("b", "1")], 3));
        assert_eq!(looking.all(), [file("a", "12")]);
    }

    #[test]
    fn text_that_is_saved_after_a_reload_leaves_nothing_behind() {
        let [shared, tab] = Default::default();
        load(&shared, &tab, "1").0.keep(&[file("a", "1")], 1);
        let mut store = load(&shared, &tab, "2").0;
        store.keep(&[file("a", "12")], 2);
        store.keep(&[], 3);
        assert_eq!(((&shared).keys().len(), (&tab).keys().len()), (0, 0));
    }

    #[test]
    fn text_that_does_not_fit_is_reported_and_pushes_nothing_out() {
        let [shared, tab] = Default::default();
        load(&shared, &tab, "1").0.keep(&[file("a", "short")], 1);
        let mut store = load(&shared, &tab, "2").0;
        assert!(!store.keep(&[file("a", "short"), file("b", &"x".repeat(MAX_BYTES))], 2));
        shared.most.set(Some(200));
        assert!(!store.keep(&[file("a", &"x".repeat(200))], 3));
        assert_eq!(store.all(), [file("a", "short")]);
        assert!(store.keep(&[file("a", "fits")], 4));
        assert_eq!(store.all(), [file("a", "fits")]);
    }

    #[test]
    fn only_old_text_expires() {
        let [shared, tab] = Default::default();
        let mut store = load(&shared, &tab, "1").0;
        (&shared).set("overpane.key", "secret");
        store.keep(&[file("a", "old")], 1);
        store.keep(&[file("a", "old"), file("b", "new")], 2);
        expire(&&shared, MAX_AGE_MS + 2);
        assert_eq!((store.all(), (&shared).keys().len()), (vec![file("b", "new")], 2));
    }
}
