//! The short messages in the corner.

use overpane_shared::pane::PaneId;

use crate::model::recovery::{Done, Undo};

/// More would cover the terminals.
const MOST: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    /// Leaves by itself.
    Passing,
    /// Something did not happen. It stays until dismissed.
    Failure,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Toast {
    pub id: u32,
    pub tone: Tone,
    /// The pane that it is about, to go to.
    pub pane: Option<PaneId>,
    pub text: String,
    pub undo: Option<Undo>,
}

impl Toast {
    /// How long it shows, unless it waits to be dismissed. Finding a mistake takes longer than reading.
    pub fn lifetime_ms(&self) -> Option<u32> {
        (self.tone == Tone::Passing).then_some(if self.undo.is_some() { 30_000 } else { 8000 })
    }
}

/// By the words of a hub whose host is away, and of the page when its server is.
pub fn is_about_an_outage(failure: &str) -> bool {
    ["is unreachable", "the server did not answer"].iter().any(|words| failure.contains(words))
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Toasts {
    shown: Vec<Toast>,
    made: u32,
}

impl Toasts {
    pub fn shown(&self) -> &[Toast] {
        &self.shown
    }

    /// A message that shows already is not shown twice, and passing ones make room first.
    pub fn add(&mut self, tone: Tone, pane: Option<PaneId>, text: String) {
        if !self.shown.iter().any(|toast| toast.text == text && toast.pane == pane) {
            self.push(tone, pane, text, None);
        }
    }

    /// Only the last action has an Undo, so that they do not pile up over the work. Checkpoints has the rest.
    pub fn offer(&mut self, tone: Tone, Done { text, undo }: Done) {
        self.shown.retain(|toast| toast.undo.is_none() || toast.tone == Tone::Failure);
        self.push(tone, None, text, undo);
    }

    fn push(&mut self, tone: Tone, pane: Option<PaneId>, text: String, undo: Option<Undo>) {
        if self.shown.len() == MOST {
            let worth = |at: &usize| (self.shown[*at].tone == Tone::Failure, self.shown[*at].undo.is_some());
            self.shown.remove((0..MOST).min_by_key(worth).unwrap_or(0));
        }
        self.made += 1;
        self.shown.push(Toast { id: self.made, tone, pane, text, undo });
    }

    /// Drops the toasts about an outage, once the server or a host is back.
    pub fn forget_outage(&mut self) {
        self.shown.retain(|toast| toast.undo.is_some() || !is_about_an_outage(&toast.text));
    }

    pub fn undo_of(&self, id: u32) -> Option<&Undo> {
        self.shown.iter().find(|toast| toast.id == id)?.undo.as_ref()
    }

    pub fn dismiss(&mut self, id: u32) {
        self.shown.retain(|toast| toast.id != id);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use overpane_shared::workspace::TaskId;

    #[test]
    fn a_flood_of_notifications_does_not_push_out_a_failure() {
        let mut toasts = Toasts::default();
        toasts.add(Tone::Failure, None, "not sent".into());
        (0..100).for_each(|n| toasts.add(Tone::Passing, None, (n / 2).to_string()));
        let texts: Vec<&str> = toasts.shown().iter().map(|toast| toast.text.as_str()).collect();
        assert_eq!(texts, ["not sent", "47", "48", "49"]);
    }

    #[test]
    fn the_last_undo_replaces_the_one_before_and_outlasts_a_flood() {
        let mut toasts = Toasts::default();
        let deleted = |checkpoint| Done::kept("Deleted a.".into(), TaskId(1), [checkpoint]);
        [1, 2].into_iter().for_each(|checkpoint| toasts.offer(Tone::Passing, deleted(checkpoint)));
        (0..10).for_each(|n| toasts.add(Tone::Passing, None, n.to_string()));
        let undos: Vec<_> = toasts.shown().iter().map(|toast| toast.undo.clone()).collect();
        assert_eq!(undos, [deleted(2).undo, None, None, None]);
    }
}
