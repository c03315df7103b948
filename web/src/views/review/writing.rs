//! Comments that are being written. Their words stay when the box is closed with Esc, and over a reload.

use overpane_shared::review::Comment;

use super::ChangesView;
use super::sheets::Sheet;
use crate::model::unsaved::Text;

impl ChangesView {
    /// Gives the box the comment with this id, or the new one for 0, as far as it has been written.
    /// Says whether there were such words. What the box held is put aside.
    pub(super) fn take_up_comment(&mut self, id: u32) -> bool {
        let held = std::mem::take(&mut self.drafts.comment);
        if self.is_unsaved(&held) {
            self.drafts.aside.push(held);
        }
        let at = self.drafts.aside.iter().position(|comment| comment.id == id);
        self.drafts.comment = at.map(|at| self.drafts.aside.remove(at)).unwrap_or_default();
        at.is_some()
    }

    pub(super) fn is_unsaved(&self, comment: &Comment) -> bool {
        !comment.text.is_empty() && !self.comments.contains(comment)
    }

    /// Takes the server's list. An edit to a comment that has been sent or deleted has nowhere to go, unless its box is
    /// open: then it becomes a new comment.
    pub(super) fn take_comments(&mut self, comments: Vec<Comment>) {
        let is_gone =
            |draft: &Comment| draft.id != 0 && comments.iter().all(|comment| comment.id != draft.id);
        self.drafts.aside.retain(|draft| !is_gone(draft));
        if is_gone(&self.drafts.comment) {
            let mut draft = std::mem::take(&mut self.drafts.comment);
            if self.sheet == Some(Sheet::Comment) {
                if self.take_up_comment(0) {
                    draft.text = format!("{}\n\n{}", draft.text, self.drafts.comment.text);
                }
                self.drafts.comment = Comment { id: 0, ..draft };
            }
        }
        self.comments = comments;
    }

    /// The box may have been closed meanwhile, or given another comment.
    pub(super) fn comment_saved(&mut self, id: u32, comments: Vec<Comment>) {
        self.drafts.aside.retain(|draft| draft.id != id);
        if self.drafts.comment.id == id {
            self.drafts.comment = Comment::default();
            self.sheet.take_if(|sheet| *sheet == Sheet::Comment);
        }
        self.comments = comments;
    }

    pub(super) fn keep_comments(&self) {
        let aside = self.drafts.aside.iter().map(|comment| (comment, false));
        let all = aside.chain([(&self.drafts.comment, self.sheet == Some(Sheet::Comment))]);
        let unsaved = all.filter(|(comment, _)| self.is_unsaved(comment));
        self.unsaved.set(
            unsaved.map(|(comment, is_open)| Text::Comment { comment: comment.clone(), is_open }).collect(),
        );
    }

    /// Takes up what was written before the page was loaded.
    pub(super) fn restore_comments(&mut self) {
        for text in self.unsaved.texts() {
            match text {
                Text::Comment { comment, is_open: true } if self.sheet.is_none() => {
                    (self.chosen, self.sheet) = (Some(comment.path.clone()), Some(Sheet::Comment));
                    self.drafts.comment = comment;
                }
                Text::Comment { comment, .. } => self.drafts.aside.push(comment),
                Text::File { .. } | Text::Note { .. } => {}
            }
        }
    }
}
