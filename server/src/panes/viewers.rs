//! Who watches a pane, and which of them drives it.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use overpane_base::sync::locked;
use overpane_shared::geometry::Size;
use overpane_shared::pane::PaneId;
use overpane_shared::people::{Person, Right};
use overpane_shared::screen::Screen;
use overpane_shared::socket::{Driver, FASTEST_MS, Fit, Notice, Rows};
use tokio::sync::Notify;

/// Only a client that has stopped reading lets this many pile up, and it is about to be dropped.
const MAX_NOTICES: usize = 4096;

/// One client's mailbox. Posting never waits, and a newer screen replaces one that was not yet taken.
#[derive(Default)]
pub struct Viewer {
    pub person: Person,
    mail: Mutex<Mail>,
    arrived: Notify,
    /// Whether a person is there.
    pub present: AtomicBool,
    /// Whether it has pressed a key in the last few seconds.
    pub typing: AtomicBool,
}

#[derive(Default)]
pub struct Mail {
    pub notices: VecDeque<Notice>,
    pub screens: BTreeMap<PaneId, Arc<Screen>>,
    /// What other hosts have answered.
    pub answers: Vec<Rows>,
}

impl Viewer {
    pub fn new(person: Person) -> Self {
        Self { person, ..Self::default() }
    }

    pub async fn take(&self) -> Mail {
        self.arrived.notified().await;
        std::mem::take(&mut self.mail())
    }

    pub fn tell(&self, notice: Notice) {
        let mut mail = self.mail();
        if mail.notices.len() < MAX_NOTICES {
            mail.notices.push_back(notice);
        }
        self.arrived.notify_one();
    }

    pub fn refuse(&self, pane: Option<PaneId>, message: impl ToString) {
        self.tell(Notice::Refused { pane, message: message.to_string() });
    }

    pub fn answer(&self, rows: Rows) {
        self.mail().answers.push(rows);
        self.arrived.notify_one();
    }

    pub fn show(&self, pane: PaneId, screen: &Arc<Screen>) {
        self.mail().screens.insert(pane, screen.clone());
        self.arrived.notify_one();
    }

    fn mail(&self) -> MutexGuard<'_, Mail> {
        locked(&self.mail)
    }
}

struct Watch {
    viewer: Arc<Viewer>,
    interval_ms: u16,
    /// It gets no screen until the replica is known to be current.
    current: bool,
    fit: Option<Fit>,
    told: Option<Driver>,
}

/// In the order in which they last drove, so the last one with a fit is the driver.
pub struct Viewers {
    pane: PaneId,
    watches: Vec<Watch>,
    /// The size from before a viewer made the pane fit, until another viewer drives it.
    lent: Option<Size>,
}

impl Viewers {
    pub fn new(pane: PaneId) -> Self {
        Self { pane, watches: Vec::new(), lent: None }
    }

    pub fn watch(&mut self, viewer: Arc<Viewer>, interval_ms: u16) {
        let mut watch = Watch { viewer, interval_ms, current: false, fit: None, told: None };
        match self.position(&watch.viewer) {
            Some(at) => {
                watch.fit = self.watches[at].fit;
                self.watches[at] = watch;
            }
            None => self.watches.push(watch),
        }
        self.tell_who_drives();
    }

    /// Starts a viewer's screens with this one.
    pub fn begin(&mut self, viewer: &Arc<Viewer>, screen: &Arc<Screen>) {
        if let Some(at) = self.position(viewer) {
            self.watches[at].current = true;
            viewer.show(self.pane, screen);
        }
    }

    pub fn unwatch(&mut self, viewer: &Arc<Viewer>) {
        let drove = self.driver().is_some_and(|(driver, _)| std::ptr::eq(driver, &**viewer));
        self.watches.retain(|watch| !Arc::ptr_eq(&watch.viewer, viewer));
        if drove && self.driver().is_some() {
            self.lent = None;
        }
        self.tell_who_drives();
    }

    /// The name of the person who keeps a viewer from driving: another than its own, who is active.
    pub fn held_against(&self, viewer: &Viewer) -> Option<&str> {
        let driver = self.other_driver(viewer)?;
        let is_active = driver.present.load(Ordering::Relaxed) || driver.typing.load(Ordering::Relaxed);
        is_active.then_some(&driver.person.name)
    }

    /// Says whether the viewer drives now. A deliberate request comes with the size that it takes the pane from.
    pub fn drive(&mut self, viewer: &Arc<Viewer>, fit: Fit, taken_from: Option<Size>) -> bool {
        let Some(at) = self.position(viewer) else { return false };
        let may = taken_from.is_some() || self.held_against(viewer).is_none();
        if may {
            let drives_already = self.driver().is_some_and(|(driver, _)| std::ptr::eq(driver, &**viewer));
            if !drives_already {
                self.lent = taken_from;
            }
            if let Some(former) = self.other_driver(viewer) {
                former.tell(Notice::TakenOver { pane: self.pane, by: viewer.person.name.clone() });
            }
            self.watches[at].fit = Some(fit);
            self.watches[at..].rotate_left(1);
        } else {
            // It takes itself for the driver until it is told again.
            self.watches[at].told = None;
        }
        self.tell_who_drives();
        may
    }

    /// Once the viewer that made the pane fit has gone, and nobody else drives.
    pub fn take_size_to_return(&mut self) -> Option<Size> {
        let is_free = self.driver().is_none();
        self.lent.take_if(|_| is_free)
    }

    pub fn dismiss_drivers(&mut self) {
        self.lent = None;
        for watch in &mut self.watches {
            (watch.fit, watch.told) = (None, Some(Driver::Nobody));
            watch.viewer.tell(Notice::Driver { pane: self.pane, driver: Driver::Dismissed });
        }
    }

    pub fn driver(&self) -> Option<(&Viewer, Fit)> {
        self.watches.iter().rev().find_map(|watch| Some((&*watch.viewer, watch.fit?)))
    }

    /// Whether a present person who could answer, or else the one named, has the pane on screen. A preview, which asks for fewer
    /// frames, does not count.
    pub fn is_looked_at(&self, by: Option<&str>) -> bool {
        let attends = |viewer: &Viewer| {
            viewer.present.load(Ordering::Relaxed)
                && by.map_or(viewer.person.may(Right::Operate), |name| name == viewer.person.name)
        };
        self.watches.iter().any(|watch| watch.interval_ms <= FASTEST_MS && attends(&watch.viewer))
    }

    /// The rate that satisfies them all; `None` if nobody watches.
    pub fn interval_ms(&self) -> Option<u16> {
        self.watches.iter().map(|watch| watch.interval_ms.max(FASTEST_MS)).min()
    }

    pub fn show(&self, screen: &Arc<Screen>) {
        self.watches
            .iter()
            .filter(|watch| watch.current)
            .for_each(|watch| watch.viewer.show(self.pane, screen));
    }

    fn other_driver(&self, viewer: &Viewer) -> Option<&Viewer> {
        self.driver().map(|(driver, _)| driver).filter(|driver| driver.person.name != viewer.person.name)
    }

    fn position(&self, viewer: &Arc<Viewer>) -> Option<usize> {
        self.watches.iter().position(|watch| Arc::ptr_eq(&watch.viewer, viewer))
    }

    fn tell_who_drives(&mut self) {
        let driving = self.watches.iter().rposition(|watch| watch.fit.is_some());
        for (at, watch) in self.watches.iter_mut().enumerate() {
            let driver =
                driving.map_or(Driver::Nobody, |other| if other == at { Driver::You } else { Driver::Other });
            if watch.told.replace(driver) != Some(driver) {
                watch.viewer.tell(Notice::Driver { pane: self.pane, driver });
            }
        }
    }
}
