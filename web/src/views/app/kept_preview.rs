//! Lets an open preview outlast a reload, which a tablet also makes when it comes back to a tab.

use crate::dom::{self, Stored};
use crate::model::desk::Desk;
use crate::model::desk::apps::ShownApp;

const SHOWN: Stored = Stored::Tab("overpane.preview");

#[derive(Default)]
pub struct KeptPreview {
    /// The app, and whether it has the whole width.
    stored: Option<(Option<ShownApp>, bool)>,
}

impl KeptPreview {
    /// For the first greeting. Whoever has followed a link wants to see where that leads.
    pub fn restore(desk: &mut Desk) {
        let stored =
            SHOWN.get().filter(|_| dom::was_reloaded()).and_then(|text| serde_json::from_str(&text).ok());
        (desk.shown_app, desk.is_app_wide) = stored.unwrap_or_default();
    }

    /// Must follow every change of the desk.
    pub fn follow(&mut self, desk: &Desk) {
        let shown = (desk.shown_app.clone(), desk.is_app_wide);
        if desk.greeted() && self.stored.as_ref() != Some(&shown) {
            SHOWN.set(&serde_json::to_string(&shown).unwrap_or_default());
            self.stored = Some(shown);
        }
    }
}
