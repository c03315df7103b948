//! A program with its emulator: takes input, consumes output and collects signals.

use std::panic::{self, AssertUnwindSafe};
use std::time::SystemTime;

use anyhow::Result;
use overpane_shared::geometry::{CellPixels, Epoch, Size};
use overpane_shared::palette::Palette;
use overpane_shared::screen::Screen;
use rustix::process::{self, Pid};

use super::archive::{Archive, RESTART_MARK};
use super::emulator::Emulator;
use super::protocol::{Agents, Order, Recorded, Signal, Start};
use super::pty::Pty;
use super::recorder::Recorder;
use super::signals::Signals;
use super::widths::{self, Widths};

pub struct Terminal {
    pub pty: Pty,
    pub emulator: Emulator,
    pub signals: Signals,
    /// The output taken since this was last emptied, while a server wants it.
    pub tapped: Option<Vec<u8>>,
    pub recorder: Option<Recorder>,
    /// Why the recording could not begin or go on.
    unrecorded: Option<String>,
    history_lines: u32,
    output: Box<[u8; 4096]>,
    /// The part of `output` that the emulator has yet to take.
    unread: std::ops::Range<usize>,
    /// The job that last turned on a mouse, focus or keyboard mode.
    modes_owner: Option<Pid>,
    widths: Widths,
    /// Whether the recording's file says that clusters are counted, as a new one does.
    records_clusters: bool,
}

impl Terminal {
    pub fn start(start: &Start) -> Result<Self> {
        let mut terminal = Self {
            pty: Pty::spawn(start)?,
            emulator: Emulator::new(start.size, start.history_lines, fresh_epoch()),
            signals: Signals::default(),
            tapped: None,
            recorder: None,
            unrecorded: None,
            history_lines: start.history_lines,
            output: Box::new([0; 4096]),
            unread: 0..0,
            modes_owner: None,
            widths: Widths::default(),
            records_clusters: true,
        };
        if let Ok(Some(archive)) = Archive::load(&start.archive) {
            terminal.guarded(|terminal| {
                terminal.emulator.restore(archive.into_history());
                terminal.emulator.feed_all(format!("\x1b[2m{RESTART_MARK}\x1b[m\r\n").as_bytes());
            });
        }
        Ok(terminal)
    }

    pub fn has_unread(&self) -> bool {
        !self.unread.is_empty()
    }

    /// Gives the emulator a bounded amount of output, and says whether there was any.
    pub fn consume(&mut self) -> bool {
        if !self.has_unread() {
            self.unread = 0..self.pty.read(&mut self.output[..]);
            if !self.has_unread() {
                return false;
            }
            self.drop_orphaned_modes();
            if widths::may_differ(&self.output[self.unread.clone()]) {
                self.agree_on_widths();
            }
        }
        let output = self.unread.clone();
        let taken = self.guarded(|terminal| terminal.emulator.feed(&terminal.output[output]));
        let end = taken.map_or(self.unread.end, |taken| self.unread.start + taken);
        if let Some(tapped) = &mut self.tapped {
            tapped.extend_from_slice(&self.output[self.unread.start..end]);
        }
        if let Some(recorder) = &mut self.recorder {
            recorder.output(&self.output[self.unread.start..end]);
        }
        self.unread.start = end;
        self.carry_out_effects();
        true
    }

    pub fn input(&mut self, bytes: &[u8]) -> Result<(), String> {
        // The sender encoded this for modes that have just turned out to be nobody's.
        if self.drop_orphaned_modes() && bytes.starts_with(b"\x1b[") && !bytes.starts_with(b"\x1b[200~") {
            return Ok(());
        }
        if let Some(recorder) = &mut self.recorder {
            recorder.input(bytes, || self.pty.reads_password());
        }
        self.pty.queue_input(bytes)
    }

    pub fn resize(&mut self, size: Size) {
        if size != self.emulator.size() {
            self.note("r", &size.to_string());
        }
        self.guarded(|terminal| terminal.emulator.resize(size));
        self.emulator.resize(size);
        self.pty.resize(size, self.emulator.cell());
    }

    pub fn set_agents(&mut self, agents: Agents) {
        self.emulator.assume_clusters(agents.is_launched);
        self.widths.set_agents(agents);
    }

    pub fn set_look(&mut self, cell: CellPixels, palette: Palette) {
        self.emulator.set_look(cell, palette);
        self.pty.resize(self.emulator.size(), cell);
        self.carry_out_effects();
    }

    pub fn archive(&mut self) -> Archive {
        // Many shells never report their folder, and a resume should start where the person was.
        if let Some(cwd) = self.pty.changed_folder() {
            self.signals.push(Signal::Cwd(cwd));
        }
        Archive::new(self.read(Emulator::above), &self.screen(), self.signals.latest())
    }

    pub fn screen(&mut self) -> Screen {
        self.read(|emulator| emulator.screen())
    }

    /// After a fault, the answer is the fresh emulator's.
    pub fn read<T>(&mut self, look: impl Fn(&mut Emulator) -> T) -> T {
        self.guarded(|terminal| look(&mut terminal.emulator)).unwrap_or_else(|| look(&mut self.emulator))
    }

    /// The order that is in force already changes nothing. Any other begins a new file.
    pub fn record(&mut self, order: Option<Order>) {
        self.flush_recording();
        if order.is_none() || self.recorder.as_ref().map(|recorder| &recorder.order) != order.as_ref() {
            (self.recorder, self.unrecorded) = (None, None);
            order.into_iter().for_each(|order| self.begin_file(order));
        }
    }

    pub fn note(&mut self, code: &str, text: &str) {
        self.recorder.iter_mut().for_each(|recorder| recorder.event(code, text));
    }

    /// A recording that cannot go on ends, and the program runs on.
    pub fn flush_recording(&mut self) {
        if let Some(Err(error)) = self.recorder.as_mut().map(Recorder::flush) {
            (self.recorder, self.unrecorded) = (None, Some(error.to_string()));
        }
        if let Some(full) = self.recorder.take_if(|recorder| recorder.is_full()) {
            self.begin_file(full.order);
        }
    }

    pub fn recorded(&self) -> Recorded {
        match &self.recorder {
            Some(Recorder { id, order, .. }) => {
                Recorded::On { id: *id, keys: order.keys, evidence: order.evidence }
            }
            None => self.unrecorded.clone().map_or(Recorded::Off, Recorded::Failed),
        }
    }

    fn begin_file(&mut self, order: Order) {
        let said = self.signals.latest().into_iter().filter_map(|signal| match signal {
            Signal::Title(title) => Some(format!("\x1b]0;{title}\x07")),
            Signal::Status(status) => Some(format!("\x1b]7501;{status}\x07")),
            _ => None,
        });
        let said: String = said.collect();
        let picture = self.guarded(|terminal| terminal.emulator.picture(&said)).unwrap_or_default();
        match Recorder::begin(order, self.emulator.size(), picture) {
            Ok(recorder) => (self.recorder, self.records_clusters) = (Some(recorder), true),
            Err(error) => self.unrecorded = Some(error.to_string()),
        }
    }

    fn agree_on_widths(&mut self) {
        let clusters =
            self.widths.counts_clusters(self.pty.foreground().map(|group| group.as_raw_pid() as u32));
        self.emulator.assume_clusters(clusters);
        if std::mem::replace(&mut self.records_clusters, clusters) != clusters {
            self.note(widths::EVENT, widths::word(clusters));
        }
    }

    fn carry_out_effects(&mut self) {
        let effects = self.emulator.take_effects();
        self.pty.queue_reply(&effects.replies);
        effects.signals.into_iter().for_each(|signal| self.signals.push(signal));
        if effects.input_modes_set {
            self.modes_owner = self.pty.foreground();
        }
    }

    /// Turns off the modes of a job that is gone. This comes before the next output is read, since that may
    /// be a shell turning on its own.
    fn drop_orphaned_modes(&mut self) -> bool {
        let is_gone = |owner: &mut Pid| {
            self.pty.foreground() != Some(*owner)
                && process::test_kill_process_group(*owner) == Err(rustix::io::Errno::SRCH)
        };
        let orphaned = self.modes_owner.take_if(is_gone).is_some();
        if orphaned {
            self.guarded(|terminal| terminal.emulator.reset_input_modes());
        }
        orphaned
    }

    /// A fault in the emulator costs the screen and history, but not the program.
    fn guarded<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let size = self.emulator.size();
        let result = panic::catch_unwind(AssertUnwindSafe(|| work(self))).ok();
        if result.is_none() {
            self.emulator = Emulator::new(size, self.history_lines, fresh_epoch());
            self.emulator
                .feed_all(b"overpane: the emulator failed and lost this screen. The program runs on.\r\n");
        }
        result
    }
}

/// From the clock, so that it differs from every epoch of the pane's earlier keepers.
fn fresh_epoch() -> Epoch {
    Epoch(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64)
}
