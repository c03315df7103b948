//! The form that invites a person or makes a token.

use std::collections::BTreeSet;

use overpane_shared::pane::PaneId;
use overpane_shared::people::{Invite, Role, SHELL_WARNING};

const HOUR: u64 = 60 * 60;

/// How long a link may wait to be used, in seconds.
pub const LIVES: [(u64, &str); 3] = [(HOUR, "An hour"), (24 * HOUR, "A day"), (7 * 24 * HOUR, "A week")];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Form {
    pub name: String,
    pub role: Role,
    pub panes: BTreeSet<PaneId>,
    pub projects: BTreeSet<String>,
    pub status_only: bool,
    /// None for a token.
    pub life: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Edit {
    Name(String),
    Role(Role),
    Pane(PaneId),
    Project(String),
    Everything,
    StatusOnly(bool),
    Life(Option<u64>),
}

impl Default for Form {
    fn default() -> Self {
        let (name, panes, projects) = Default::default();
        Self { name, role: Role::Viewer, panes, projects, status_only: false, life: Some(LIVES[2].0) }
    }
}

impl Form {
    pub fn edit(&mut self, edit: Edit) {
        match edit {
            Edit::Name(name) => self.name = name,
            Edit::Role(role) => self.role = role,
            Edit::Pane(pane) => _ = self.panes.remove(&pane) || self.panes.insert(pane),
            Edit::Project(folder) => _ = self.projects.remove(&folder) || self.projects.insert(folder),
            Edit::Everything => (self.panes, self.projects) = Default::default(),
            Edit::StatusOnly(only) => self.status_only = only,
            Edit::Life(life) => self.life = life,
        }
    }

    /// A shell in one pane reaches all the others.
    pub fn takes_limits(&self) -> bool {
        self.role < Role::Operator
    }

    pub fn invite(&self) -> Invite {
        let limited = self.takes_limits();
        let name = self.name.trim();
        Invite {
            name: (!name.is_empty() || self.role != Role::Kiosk).then(|| name.to_owned()),
            role: self.role,
            panes: self.panes.iter().filter(|_| limited).map(PaneId::to_string).collect(),
            projects: self.projects.iter().filter(|_| limited).cloned().collect(),
            status_only: self.status_only && limited,
            expires_in: self.life,
        }
    }
}

pub fn meaning(role: Role) -> String {
    match role {
        Role::Kiosk => "An unattended screen that shows the wall.".to_owned(),
        Role::Viewer => "Watches and searches, and changes nothing.".to_owned(),
        Role::Operator => format!("Launches, types, prompts and answers. {SHELL_WARNING}"),
        Role::Owner => format!("An operator who also invites and revokes. {SHELL_WARNING}"),
    }
}

/// Whether a link can work only on the server's own machine.
pub fn is_local(url: &str) -> bool {
    ["://127.", "://[::1]"].iter().any(|loopback| url.contains(loopback))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn limits_that_the_form_hides_are_not_sent() {
        let mut form = Form::default();
        let edits =
            [Edit::Pane(PaneId(1)), Edit::Pane(PaneId(2)), Edit::Pane(PaneId(1)), Edit::StatusOnly(true)];
        edits.into_iter().for_each(|edit| form.edit(edit));
        assert_eq!((form.invite().panes, form.invite().status_only), (vec!["p2".to_owned()], true));
        form.edit(Edit::Role(Role::Operator));
        assert_eq!((form.invite().panes, form.invite().status_only), (vec![], false));
    }
}
