//! Panes and events as one person may see them. Whatever lists them passes through here.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use overpane_base::problems::Problems;
use overpane_shared::pane::{Event, Happening, Pane, PaneId};
use overpane_shared::people::{Person, Right};

use super::status;
use crate::panes::{Handle, Panes};

pub struct Visibility {
    person: Person,
    panes: Arc<Panes>,
    /// The panes that were in reach, so that their removal can be told too.
    known: BTreeSet<PaneId>,
}

impl Visibility {
    pub fn new(person: &Person, panes: &Arc<Panes>) -> Self {
        Self { person: person.clone(), panes: panes.clone(), known: BTreeSet::new() }
    }

    /// A pane's id and its folder never change, so one that is in reach stays so.
    pub fn reaches(&mut self, id: PaneId) -> bool {
        let grant = &self.person.grant;
        if !grant.is_limited() || grant.panes.contains(&id) || self.known.contains(&id) {
            return true;
        }
        let is_inside = |pane: Handle| {
            let folder = pane.info().folder;
            // A task's worktree lies outside its project's folder.
            let home = self.panes.task_of(&folder).map(|site| site.project);
            let holds = |project| {
                Path::new(&folder).starts_with(project) || home.iter().any(|home| home.starts_with(project))
            };
            grant.projects.iter().any(holds)
        };
        self.panes.get(id).is_some_and(is_inside) && self.known.insert(id)
    }

    /// With this person's seen marks and mutes. `None` if it is out of reach.
    pub fn pane(&mut self, mut pane: Pane) -> Option<Pane> {
        if !self.reaches(pane.id) {
            return None;
        }
        let name = &self.person.name;
        pane.show_to(name);
        let (interest, is_told) = (pane.audience.interest(name), pane.audience.includes(name));
        let mut pane = if self.person.may(Right::ReadScreens) { pane } else { status::pane(pane) };
        pane.audience.muted.clear();
        pane.audience.set_interest(name, interest);
        Some(Pane { silenced: !is_told || self.panes.has_muted(name), ..pane })
    }

    pub fn panes(&mut self, panes: impl IntoIterator<Item = Pane>) -> Vec<Pane> {
        panes.into_iter().filter_map(|pane| self.pane(pane)).collect()
    }

    /// The panes that there are now.
    pub fn all(&mut self) -> Vec<Pane> {
        let all = self.panes.all();
        self.panes(all.iter().map(Handle::info).chain(self.panes.remote.all()))
    }

    pub fn event(&mut self, event: Event) -> Option<Event> {
        let what = match (event.what, event.pane) {
            (Happening::Snapshot { panes }, _) => Happening::Snapshot { panes: self.panes(panes) },
            (gap @ Happening::Gap { .. }, _) => gap,
            (_, Some(pane)) if !self.reaches(pane) => return None,
            (_, None) if self.person.grant.is_limited() => return None,
            (Happening::Host { name, reachable, .. }, _) if !self.person.may(Right::Operate) => self
                .person
                .may(Right::ReadHistory)
                .then_some(Happening::Host { name, reachable, reason: None })?,
            (what, _) if self.person.may(Right::ReadScreens) => what,
            (what, _) => status::happening(what)?,
        };
        Some(Event { what, ..event })
    }

    /// They may name any file or pane.
    pub fn problems(&self, all: &Problems) -> Vec<String> {
        if self.person.may(Right::Operate) { all.list() } else { Vec::new() }
    }
}
