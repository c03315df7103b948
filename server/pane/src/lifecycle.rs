//! A pane's program and its keeper, from the start to the release.

use overpane_keeper::protocol::{Greeting, Signal, ToKeeper};
use overpane_shared::pane::{Happening, Status};

use crate::context::Context;
use crate::flood::FloodControl;
use crate::{PaneRecord, Reply};

/// The same driver is logged again after this many milliseconds.
const DRIVE_SPACING: u64 = 60 * 60 * 1000;

/// How many frames of a spinner in the title a keeper is left to hold, to spare it a wake-up for each.
const UNACKNOWLEDGED_SPINS: u64 = 64;

const LOST_ENVIRONMENT: &str =
    "The server restarted while it was held, so it gets the login shell's environment and not its parent's";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Keeper {
    None,
    Connecting,
    Greeted,
}

pub struct Lifecycle {
    keeper: Keeper,
    /// Whether the launch is in the log, or on its way there.
    is_announced: bool,
    /// The last signal that the keeper was told is stored.
    acknowledged: u64,
    /// The last signal that was more than a spinner's frame.
    last_telling: u64,
    /// Callers who wait for the program's end.
    killers: Vec<Reply<()>>,
    /// Let the keeper go at the exit, whatever it could not save.
    must_release: bool,
    title: String,
    cwd: Option<String>,
    /// Why the keeper cannot save the rows.
    unsaved: Option<String>,
    /// Why the saved rows cannot be read.
    unreadable: Option<String>,
}

impl Lifecycle {
    pub fn new(is_stored: bool, has_keeper: bool) -> Self {
        Self {
            keeper: if has_keeper { Keeper::Connecting } else { Keeper::None },
            is_announced: is_stored,
            acknowledged: 0,
            last_telling: 0,
            killers: Vec::new(),
            must_release: false,
            title: String::new(),
            cwd: None,
            unsaved: None,
            unreadable: None,
        }
    }

    pub fn has_keeper(&self) -> bool {
        self.keeper != Keeper::None
    }

    pub fn is_greeted(&self) -> bool {
        self.keeper == Keeper::Greeted
    }

    pub fn is_announced(&self) -> bool {
        self.is_announced
    }

    pub fn has_unreadable_rows(&self) -> bool {
        self.unreadable.is_some()
    }

    pub fn title(&self) -> &str {
        &self.title
    }

    /// Where its program last said that it is.
    pub fn cwd(&self) -> Option<&str> {
        self.cwd.as_deref()
    }

    pub fn notes(&self) -> [Option<String>; 2] {
        [
            self.unsaved.as_ref().map(|why| format!("Its history cannot be saved: {why}.")),
            self.unreadable.as_ref().map(|why| format!("Its saved history cannot be read: {why}.")),
        ]
    }

    /// A pid that the record does not have is a start that no server has logged, whichever one made it.
    pub fn is_new_run(&self, record: &PaneRecord, greeting: &Greeting) -> bool {
        record.pid != Some(greeting.pid) || !self.is_announced
    }

    pub fn greeted(&mut self, cx: &mut Context, flood: &mut FloodControl, greeting: Greeting) {
        if self.is_new_run(&cx.record, &greeting) {
            let (record, pid) = (&cx.record, greeting.pid);
            let (name, argv, cwd) = (record.name.clone(), record.argv.clone(), record.cwd.clone());
            cx.log(match std::mem::replace(&mut self.is_announced, true) {
                true => Happening::Resumed { pid },
                false => Happening::Launched { name, argv, cwd, pid, by: record.launched_by.clone() },
            });
            (cx.record.pid, cx.record.last_signal) = (Some(pid), 0);
            (cx.record.spawn.began, cx.record.spawn.fate) = (cx.now().millis, None);
            (self.title, self.cwd, self.unsaved) = Default::default();
            set_status(&mut cx.record, Status::Running);
        }
        (self.keeper, self.acknowledged, self.last_telling) = (Keeper::Greeted, 0, cx.record.last_signal);
        // The exit comes as a numbered signal too, after all that the program said before it.
        for signal in greeting.latest.into_iter().filter(|signal| !matches!(signal, Signal::Exit(_))) {
            self.describe(cx, flood, signal);
        }
    }

    /// `number` must be above the last one's.
    pub fn signal(&mut self, cx: &mut Context, flood: &mut FloodControl, number: u64, signal: Signal) {
        let unheard = number - std::mem::replace(&mut cx.record.last_signal, number);
        self.last_telling = number;
        match signal {
            Signal::Bell => flood.bell(cx),
            Signal::Notification { title, body } => flood.alert(cx, Happening::Notification { title, body }),
            Signal::Lost(count) => flood.lost(cx, count.min(unheard)),
            other => self.describe(cx, flood, other),
        }
    }

    /// In place of [`Self::signal`], for a spinner's frame.
    pub fn spin(&mut self, cx: &mut Context, flood: &mut FloodControl, number: u64, signal: Signal) {
        cx.record.last_signal = number;
        self.describe(cx, flood, signal);
    }

    /// The signals of this run up to this number are stored.
    pub fn acknowledge(&mut self, cx: &mut Context, (run, number): (Option<u32>, u64)) {
        let is_due =
            self.acknowledged < self.last_telling || number >= self.acknowledged + UNACKNOWLEDGED_SPINS;
        if is_due
            && self.is_greeted()
            && run == cx.record.pid
            && std::mem::replace(&mut self.acknowledged, number) != number
        {
            cx.send(ToKeeper::Acknowledge(number));
        }
    }

    pub fn reconnected(&mut self, cx: &mut Context) {
        self.keeper = Keeper::Connecting;
        if !self.killers.is_empty() {
            cx.send(ToKeeper::Kill);
        }
    }

    pub fn keeper_gone(
        &mut self,
        cx: &mut Context,
        flood: &mut FloodControl,
        why: String,
        saved: Result<Vec<Signal>, String>,
    ) {
        self.unreadable = saved.as_ref().err().cloned();
        saved.into_iter().flatten().for_each(|signal| self.describe(cx, flood, signal));
        (self.keeper, self.unsaved, self.is_announced) = (Keeper::None, None, true);
        if cx.record.is_running() {
            set_status(&mut cx.record, Status::Dormant);
            (cx.record.pid, cx.record.dormant_because) = (None, Some(why.clone()));
            flood.log_withheld(cx);
            cx.log(Happening::Dormant { reason: why });
        }
    }

    /// The runner has set rows that could not be read aside.
    pub fn restarting(&mut self) {
        self.unreadable = None;
    }

    /// In place of a greeting, for a pane that has no keeper yet.
    pub fn hold(&mut self, cx: &mut Context) {
        if !std::mem::take(&mut self.is_announced) {
            cx.log(Happening::Held { name: cx.record.name.clone(), argv: cx.record.argv.clone() });
        } else if !cx.record.spawn.lacks.iter().any(|lack| lack == LOST_ENVIRONMENT) {
            cx.record.spawn.lacks.push(LOST_ENVIRONMENT.to_owned());
            cx.journal.mark_changed();
        }
    }

    pub fn kill(&mut self, cx: &mut Context, release: bool, reply: Reply<()>) {
        cancel(cx, "It was cancelled before it started".to_owned());
        if cx.record.is_running() {
            cx.record.course.end_on_purpose();
            cx.journal.mark_changed();
        }
        self.must_release |= release;
        self.killers.push(reply);
        cx.send(ToKeeper::Kill);
    }

    /// After the exit the keeper goes, unless it holds the only copy of something. For when no write is under way.
    pub fn wind_up(&mut self, cx: &mut Context) {
        // A keeper that has yet to greet may have a run that the record does not know.
        if cx.record.is_running() || self.keeper == Keeper::Connecting {
            return;
        }
        let is_all_saved = !cx.journal.has_unstored() && self.unsaved.is_none();
        if self.has_keeper() && (is_all_saved || self.must_release) {
            // Those who wait are answered when its socket closes.
            cx.send(ToKeeper::Release);
        } else {
            self.must_release = false;
            self.killers.drain(..).for_each(|killer| cx.emit(killer.with(Ok(()))));
        }
    }

    fn describe(&mut self, cx: &mut Context, flood: &mut FloodControl, signal: Signal) {
        match signal {
            Signal::Title(title) => self.title = title,
            Signal::Cwd(cwd) => self.cwd = Some(cwd),
            Signal::Unsaved(why) => self.unsaved = why,
            Signal::Exit(exit_code) if cx.record.is_running() => {
                set_status(&mut cx.record, Status::Exited);
                cx.record.exit_code = Some(exit_code);
                flood.log_withheld(cx);
                cx.log(Happening::Exited { exit_code });
            }
            _ => {}
        }
    }
}

/// Does nothing to a pane that is not held.
pub fn cancel(cx: &mut Context, reason: String) {
    if cx.record.status == Status::Held {
        (cx.record.status, cx.record.spawn.fate) = (Status::Exited, Some(reason.clone()));
        cx.log(Happening::Cancelled { reason });
    }
}

/// Logs another driver than the last, or the same after a long time. Says whether it did.
pub fn log_driver(cx: &mut Context, by: &str) -> bool {
    let now = cx.now().millis;
    let is_logged = |(last, at): &(String, u64)| last == by && now < at + DRIVE_SPACING;
    let is_news = cx.record.is_running() && !cx.record.driven_by.as_ref().is_some_and(is_logged);
    if is_news {
        cx.record.driven_by = Some((by.to_owned(), now));
        cx.log(Happening::Drove { by: by.to_owned() });
    }
    is_news
}

fn set_status(record: &mut PaneRecord, status: Status) {
    (record.status, record.exit_code, record.dormant_because) = (status, None, None);
}
