//! The short messages in the corner.

use overpane_shared::pane::PaneId;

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
        if self.shown.iter().any(|toast| toast.text == text && toast.pane == pane) {
            return;
        }
        if self.shown.len() == MOST {
            self.shown.remove(self.shown.iter().position(|toast| toast.tone == Tone::Passing).unwrap_or(0));
        }
        self.made += 1;
        self.shown.push(Toast { id: self.made, tone, pane, text });
    }

    pub fn dismiss(&mut self, id: u32) {
        self.shown.retain(|toast| toast.id != id);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_of_notifications_does_not_push_out_a_failure() {
        let mut toasts = Toasts::default();
        toasts.add(Tone::Failure, None, "not sent".into());
        (0..100).for_each(|n| toasts.add(Tone::Passing, None, (n / 2).to_string()));
        let texts: Vec<&str> = toasts.shown().iter().map(|toast| toast.text.as_str()).collect();
        assert_eq!(texts, ["not sent", "47", "48", "49"]);
    }
}
