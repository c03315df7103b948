//! Who is connected, and what each of them does.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::pane::PaneId;

/// One page or attached terminal. A person may have several.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Visitor {
    pub name: String,
    pub present: bool,
    /// The panes on its screen. Previews do not count.
    pub watching: BTreeSet<PaneId>,
    pub driving: BTreeSet<PaneId>,
    /// Where it pressed a key in the last few seconds.
    pub typing: Option<PaneId>,
    /// None while it shows no pane, or follows somebody.
    pub focus: Option<PaneId>,
}

impl Visitor {
    /// A pane is taken from such a driver only by a deliberate act.
    pub fn is_active(&self) -> bool {
        self.present || self.typing.is_some()
    }
}
