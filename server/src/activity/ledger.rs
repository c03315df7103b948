//! Says whose each process is, and what each owner has spent from one sample to the next. No I/O.

use std::collections::{BTreeMap, BTreeSet};

use overpane_base::platform::usage::{Row, Rows};
use overpane_shared::pane::PaneId;

/// More than any real line of ancestors. It ends a walk that the reuse of pids has made circular.
const MAX_LINE: usize = 1024;

type Roots = BTreeMap<PaneId, Option<u32>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Owner {
    Overpane,
    Pane(PaneId),
}

/// Times are milliseconds of CPU.
#[derive(Debug, Default)]
pub struct Share {
    pub spent: u64,
    pub total: u64,
    pub members: Vec<Member>,
}

#[derive(Debug)]
pub struct Member {
    pub pid: u32,
    pub row: Row,
    pub spent: u64,
}

#[derive(Default)]
pub struct Ledger {
    rows: Rows,
    owners: BTreeMap<u32, Owner>,
    totals: BTreeMap<Owner, u64>,
}

impl Ledger {
    /// A process is its parent's owner's. One that has left its parent is known by its session, by having been
    /// seen in a pane before, or by the pane's token, which `giver` looks for in its environment.
    pub fn owners(
        &self,
        rows: &Rows,
        roots: &Roots,
        giver: impl Fn(u32) -> Option<PaneId>,
    ) -> BTreeMap<u32, Owner> {
        let programs: BTreeMap<u32, PaneId> =
            roots.iter().filter_map(|(pane, pid)| Some(((*pid)?, *pane))).collect();
        // Not process 1, which has a program for the moment after its keeper is killed.
        let keepers = programs.keys().filter_map(|pid| Some(rows.get(pid)?.parent));
        let keepers = keepers.filter(|pid| rows.get(pid).is_some_and(|row| row.name.starts_with("overpane")));
        let mut found: BTreeMap<u32, Option<Owner>> =
            keepers.chain([std::process::id()]).map(|pid| (pid, Some(Owner::Overpane))).collect();
        found.extend(programs.iter().map(|(pid, pane)| (*pid, Some(Owner::Pane(*pane)))));
        let by_itself = |pid: u32, row: &Row| {
            let known = || match self.before(pid, row).map(|before| (before.parent, self.owners.get(&pid))) {
                Some((_, Some(Owner::Pane(pane)))) => Some(*pane),
                Some((parent, _)) if parent == row.parent => None,
                _ => giver(pid),
            };
            programs
                .get(&row.session)
                .copied()
                .or_else(known)
                .filter(|pane| roots.contains_key(pane))
                .map(Owner::Pane)
        };
        for pid in rows.keys() {
            let line =
                std::iter::successors(rows.get_key_value(pid), |(_, row)| rows.get_key_value(&row.parent));
            let unknown: Vec<_> =
                line.take(MAX_LINE).take_while(|(pid, _)| !found.contains_key(*pid)).collect();
            for (pid, row) in unknown.into_iter().rev() {
                // In a container the server can be process 1, and so every orphan's parent.
                let parents = found.get(&row.parent).copied().flatten().filter(|_| row.parent != 1);
                let owner = parents.or_else(|| by_itself(*pid, row));
                found.insert(*pid, owner);
            }
        }
        found.into_iter().filter_map(|(pid, owner)| Some((pid, owner?))).collect()
    }

    /// Takes the next sample.
    pub fn enter(
        &mut self,
        rows: Rows,
        roots: &Roots,
        giver: impl Fn(u32) -> Option<PaneId>,
    ) -> BTreeMap<Owner, Share> {
        let owners = self.owners(&rows, roots, giver);
        let mut shares: BTreeMap<Owner, Share> = BTreeMap::new();
        let mut reaped: BTreeMap<Owner, u64> = BTreeMap::new();
        let mut survivors = BTreeSet::new();
        for (pid, owner, row) in owners.iter().filter_map(|(pid, owner)| Some((*pid, *owner, rows.get(pid)?)))
        {
            let before = self.before(pid, row).inspect(|_| _ = survivors.insert(pid));
            let spent = row.own.saturating_sub(before.map_or(0, |before| before.own));
            let share = shares.entry(owner).or_default();
            share.spent += spent;
            share.members.extend((!row.is_zombie).then(|| Member { pid, row: row.clone(), spent }));
            // What a keeper reaps is its pane's.
            if owner != Owner::Overpane {
                *reaped.entry(owner).or_default() +=
                    row.reaped.saturating_sub(before.map_or(0, |before| before.reaped));
            }
        }
        // A parent is credited with its child's whole life, of which the part that was seen has been counted.
        for (pid, owner) in self.owners.iter().filter(|(pid, _)| !survivors.contains(*pid)) {
            let Some((gone, reaped)) = self.rows.get(pid).zip(reaped.get_mut(owner)) else { continue };
            let line = std::iter::successors(Some(gone.parent), |pid| Some(self.rows.get(pid)?.parent));
            let mut kin = line.take(MAX_LINE).take_while(|pid| self.owners.get(pid) == Some(owner));
            if kin.any(|pid| survivors.contains(&pid)) {
                *reaped = reaped.saturating_sub(gone.own + gone.reaped);
            }
        }
        self.totals.retain(|owner, _| !matches!(owner, Owner::Pane(pane) if !roots.contains_key(pane)));
        for (owner, share) in &mut shares {
            share.spent += reaped.get(owner).unwrap_or(&0);
            let total = self.totals.entry(*owner).or_default();
            *total += share.spent;
            share.total = *total;
        }
        (self.rows, self.owners) = (rows, owners);
        shares
    }

    /// The same process in the last sample.
    fn before(&self, pid: u32, row: &Row) -> Option<&Row> {
        self.rows.get(&pid).filter(|before| before.started == row.started)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// No real pid is this high.
    const BASE: u32 = 1 << 30;

    /// Each process as pid, parent, own time and reaped time. 10 is the pane's program, and 30 has its token.
    fn sample(ledger: &mut Ledger, processes: &[(u32, u32, u64, u64)]) -> (u64, Vec<u32>) {
        let row = |&(pid, parent, own, reaped): &(u32, u32, u64, u64)| {
            (BASE + pid, Row { parent: BASE + parent, own, reaped, ..Row::default() })
        };
        let (pane, rows) = (PaneId(1), processes.iter().map(row).collect());
        let shares =
            ledger.enter(rows, &[(pane, Some(BASE + 10))].into(), |pid| (pid == BASE + 30).then_some(pane));
        let share = &shares[&Owner::Pane(pane)];
        (share.spent, share.members.iter().map(|member| member.pid - BASE).collect())
    }

    #[test]
    fn children_that_come_and_go_are_counted_once() {
        let ledger = &mut Ledger::default();
        assert_eq!(sample(ledger, &[(10, 9, 5, 0), (11, 10, 100, 0), (12, 11, 40, 0)]).0, 145);
        // Those two spent 20 more, and one that was never seen spent 300.
        assert_eq!(sample(ledger, &[(10, 9, 5, 460)]).0, 320);
    }

    #[test]
    fn a_daemon_stays_its_panes_and_its_end_takes_nothing_away() {
        let ledger = &mut Ledger::default();
        sample(ledger, &[(10, 9, 0, 0), (11, 10, 100, 0), (20, 1, 0, 0)]);
        let all = [(10, 9, 0, 0), (11, 1, 150, 0), (20, 1, 999, 0), (30, 1, 7, 0), (31, 30, 0, 0)];
        assert_eq!(sample(ledger, &all), (57, vec![10, 11, 30, 31]));
        assert_eq!(sample(ledger, &[(10, 9, 0, 25)]).0, 25);
    }
}
