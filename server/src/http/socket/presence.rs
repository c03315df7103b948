//! Tells each client who else is connected, and what they do.

use std::collections::BTreeMap;
use std::future::pending;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use overpane_shared::pane::PaneId;
use overpane_shared::people::{Right, Role};
use overpane_shared::presence::Visitor;
use overpane_shared::socket::{Driver, Notice};
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};

use crate::panes::viewers::Viewer;
use crate::people::Visibility;

/// How long after a key a person counts as typing.
const TYPING: Duration = Duration::from_secs(3);

type Visitors = BTreeMap<u64, Visitor>;

#[derive(Default)]
pub struct Presence {
    visitors: watch::Sender<Visitors>,
    seated: AtomicU64,
}

/// One client's place in the presence, which it leaves on drop.
pub struct Seat {
    number: u64,
    viewer: Arc<Viewer>,
    own: Visitor,
    typing_until: Option<Instant>,
    visitors: watch::Sender<Visitors>,
    changes: watch::Receiver<Visitors>,
    told: Vec<Visitor>,
}

impl Presence {
    pub fn seat(&self, viewer: Arc<Viewer>) -> Seat {
        let mut seat = Seat {
            number: self.seated.fetch_add(1, Ordering::Relaxed),
            own: Visitor { name: viewer.person.name.clone(), ..Visitor::default() },
            viewer,
            typing_until: None,
            visitors: self.visitors.clone(),
            changes: self.visitors.subscribe(),
            told: Vec::new(),
        };
        seat.change(|_| {});
        seat
    }
}

impl Seat {
    pub fn change(&mut self, change: impl FnOnce(&mut Visitor)) {
        change(&mut self.own);
        let Visitor { watching, driving, typing, .. } = &mut self.own;
        driving.retain(|pane| watching.contains(pane));
        self.viewer.typing.store(typing.is_some(), Ordering::Relaxed);
        // Nobody sits at a kiosk.
        if self.viewer.person.grant.role != Role::Kiosk {
            self.visitors.send_if_modified(|all| {
                let differs = all.get(&self.number) != Some(&self.own);
                if differs {
                    all.insert(self.number, self.own.clone());
                }
                differs
            });
        }
    }

    pub fn set_watching(&mut self, pane: PaneId, watching: bool) {
        self.change(|own| _ = if watching { own.watching.insert(pane) } else { own.watching.remove(&pane) });
    }

    pub fn typed(&mut self, pane: PaneId) {
        self.typing_until = Some(Instant::now() + TYPING);
        self.change(|own| own.typing = Some(pane));
    }

    /// Learns from what a pane tells the client whether it drives.
    pub fn overhear(&mut self, notice: &Notice) {
        if let Notice::Driver { pane, driver } = *notice {
            let drives = driver == Driver::You;
            self.change(|own| _ = if drives { own.driving.insert(pane) } else { own.driving.remove(&pane) });
        }
    }

    /// Returns when there may be [`Self::news`]. It can be cancelled at any time.
    pub async fn stirred(&mut self) {
        let until = self.typing_until;
        tokio::select! {
            _ = self.changes.changed() => {}
            () = async { match until { Some(until) => sleep_until(until).await, None => pending().await } } => {
                self.typing_until = None;
                self.change(|own| own.typing = None);
            }
        }
    }

    /// The others as this client may see them, unless that is what it was told last.
    pub fn news(&mut self, visibility: &mut Visibility) -> Option<Notice> {
        let person = &self.viewer.person;
        if !person.may(Right::ReadHistory) {
            return None;
        }
        let mut others = self.changes.borrow().clone();
        others.remove(&self.number);
        let in_sight = |mut other: Visitor| {
            other.watching.retain(|pane| visibility.reaches(*pane));
            other.driving.retain(|pane| visibility.reaches(*pane));
            other.typing.take_if(|pane| !visibility.reaches(*pane));
            other.focus.take_if(|pane| !other.watching.contains(pane));
            (!person.grant.is_limited() || !other.watching.is_empty()).then_some(other)
        };
        let others: Vec<_> = others.into_values().filter_map(in_sight).collect();
        (std::mem::replace(&mut self.told, others) != self.told).then(|| Notice::Presence(self.told.clone()))
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.visitors.send_if_modified(|all| all.remove(&self.number).is_some());
    }
}
