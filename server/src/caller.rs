//! Who a request is from.

use overpane_shared::pane::PaneId;
pub use overpane_shared::people::OWNER;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Caller {
    Person {
        name: String,
    },
    /// A process that descends from an agent in this pane, which has this name.
    Agent {
        pane: PaneId,
        name: String,
    },
}

impl Caller {
    pub fn owner() -> Self {
        Self::Person { name: OWNER.to_owned() }
    }

    /// As the event log names them.
    pub fn name(&self) -> String {
        match self {
            Self::Person { name } => name.clone(),
            Self::Agent { name, .. } => format!("@{name}"),
        }
    }
}
