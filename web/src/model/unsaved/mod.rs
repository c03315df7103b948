//! Text that has been typed and that the server does not have, in the form in which the browser keeps it.

pub mod store;

use std::rc::Rc;

use overpane_shared::review::Comment;
use serde::{Deserialize, Serialize};

use super::files::tabs::as_in_text_box;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Text {
    File { path: String, version: String, edit: Edit },
    Note { id: u32, version: u32, edit: Edit },
    Comment { comment: Comment, is_open: bool },
}

impl Text {
    /// What it is about. A page has one text for each subject.
    pub fn subject(&self) -> String {
        match self {
            Self::File { path, .. } => format!("file {path}"),
            Self::Note { id, .. } => format!("note {id}"),
            Self::Comment { comment, .. } => format!("comment {}", comment.id),
        }
    }

    /// Names the text in a list that a person reads.
    pub fn label(&self) -> String {
        match self {
            Self::File { path, .. } => path.clone(),
            Self::Note { edit, .. } => format!("The note “{}”", super::files::notes::title(&edit.text)),
            Self::Comment { comment, .. } => format!("A comment on {}", comment.place()),
        }
    }
}

/// A text, and what it was made from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "Splice", try_from = "Splice")]
pub struct Edit {
    pub original: Rc<str>,
    pub text: Rc<str>,
}

/// An edit with what its texts share held once, since a large file would not fit twice.
#[derive(Serialize, Deserialize)]
struct Splice {
    original: Rc<str>,
    /// The bytes that are unchanged at each end of the original, as a text box has it.
    head: usize,
    tail: usize,
    middle: String,
}

impl From<Edit> for Splice {
    fn from(Edit { original, text }: Edit) -> Self {
        let old = as_in_text_box(&original);
        let head = old.bytes().zip(text.bytes()).take_while(|(old, new)| old == new).count();
        let head = text.floor_char_boundary(head);
        let from_the_end = old[head..].bytes().rev().zip(text[head..].bytes().rev());
        let end =
            text.ceil_char_boundary(text.len() - from_the_end.take_while(|(old, new)| old == new).count());
        Self { original, head, tail: text.len() - end, middle: text[head..end].to_owned() }
    }
}

impl TryFrom<Splice> for Edit {
    type Error = &'static str;

    fn try_from(Splice { original, head, tail, middle }: Splice) -> Result<Self, Self::Error> {
        let old = as_in_text_box(&original);
        let ends = old.get(..head).zip(old.len().checked_sub(tail).and_then(|end| old.get(end..)));
        let (head, tail) = ends.ok_or("it does not fit its original")?;
        Ok(Self { text: [head, &middle, tail].concat().into(), original })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_comes_back_as_it_was_and_takes_little_more_than_its_original() {
        let texts = ["", "a", "aa", "é", "è", "ĩ", "aéb", "\u{feff}a\r\nb\r", "a\nb\n", "a\na\nb\n"];
        for (original, text) in texts.iter().flat_map(|original| texts.map(|text| (*original, text))) {
            let edit = Edit { original: original.into(), text: text.into() };
            assert_eq!(serde_json::from_value::<Edit>(serde_json::json!(edit)).unwrap(), edit);
        }
        let half = "word ".repeat(1000);
        let edit =
            Edit { original: format!("{half}\r\n{half}").into(), text: format!("{half}\nnew{half}").into() };
        assert!(serde_json::json!(edit).to_string().len() < 2 * half.len() + 100);
    }
}
