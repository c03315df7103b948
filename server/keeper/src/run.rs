//! The keeper's loop: one blocking poll, with no timer while nothing happens.

use std::io::{self, Read};
use std::os::fd::AsFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use overpane_base::platform;
use overpane_shared::screen::Screen;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::Signal as ProcessSignal;
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGTERM};

use super::lines::Lines;
use super::link::Link;
use super::pacer::Pacer;
use super::protocol::{Answer, FromKeeper, Greeting, Query, Recorded, Signal, Start, ToKeeper, VERSION};
use super::saver::Saver;
use super::terminal::Terminal;

/// How long output may keep the loop from looking at input.
const TURN: Duration = Duration::from_millis(2);

/// How long a program has between the hang-up and the kill.
const KILL_AFTER: Duration = Duration::from_secs(2);

/// How long output is still taken after the exit, in case something in the background keeps writing.
const LAST_OUTPUT: Duration = Duration::from_millis(500);

pub fn main() -> Result<()> {
    platform::become_keeper();
    let listener = UnixListener::from(io::stdin().as_fd().try_clone_to_owned()?);
    let (wakeups, waker) = UnixStream::pair()?;
    let ending = Arc::new(AtomicBool::new(false));
    for signal in [SIGTERM, SIGHUP, SIGINT] {
        signal_hook::flag::register(signal, ending.clone())?;
    }
    for signal in [SIGTERM, SIGHUP, SIGINT, SIGCHLD] {
        signal_hook::low_level::pipe::register(signal, waker.try_clone()?)?;
    }

    let mut link = Link::new(listener.accept().context("this is started by the server, not by hand")?.0)?;
    let (early, start) = receive_start(&mut link)?;
    let terminal = match Terminal::start(&start) {
        Ok(terminal) => terminal,
        Err(error) => {
            link.send(&FromKeeper::Failed(format!("{error:#}")));
            return Ok(link.flush()?);
        }
    };
    listener.set_nonblocking(true)?;
    let mut keeper = Keeper {
        listener,
        wakeups,
        terminal,
        saver: Saver::new(start.archive.clone(), waker),
        link: None,
        replica: None,
        recorded: None,
        pacer: Pacer::default(),
        kill_at: None,
        unsaved: false,
        exited: false,
        released: false,
    };
    if start.archive.exists() {
        // The file still holds the last run's exit, which must not pass for this one's.
        keeper.saver.start(keeper.terminal.archive());
    }
    drop(start);
    keeper.greet(link);
    early.into_iter().for_each(|message| keeper.handle(message));
    keeper.changed();
    while !keeper.released {
        keeper.turn(&ending)?;
    }
    Ok(())
}

/// With the messages that came before it.
fn receive_start(link: &mut Link) -> Result<(Vec<ToKeeper>, Start)> {
    let mut early = Vec::new();
    loop {
        wait(&mut [PollFd::new(&link.stream, PollFlags::IN)], None)?;
        for message in link.receive()? {
            match message {
                ToKeeper::Start(start) => return Ok((early, start)),
                other => early.push(other),
            }
        }
    }
}

fn wait(sources: &mut [PollFd<'_>], until: Option<Instant>) -> Result<()> {
    let timeout = until.map(|until| Timespec::try_from(until.saturating_duration_since(Instant::now())));
    match poll(sources, timeout.transpose()?.as_ref()) {
        Ok(_) | Err(rustix::io::Errno::INTR) => Ok(()),
        Err(error) => Err(error.into()),
    }
}

struct Keeper {
    listener: UnixListener,
    /// Readable after a signal, and when a save has ended.
    wakeups: UnixStream,
    terminal: Terminal,
    saver: Saver,
    link: Option<Link>,
    /// The screen as the server has it.
    replica: Option<Screen>,
    /// What it was last told of the recording.
    recorded: Option<Recorded>,
    pacer: Pacer,
    kill_at: Option<Instant>,
    unsaved: bool,
    exited: bool,
    released: bool,
}

impl Keeper {
    fn turn(&mut self, ending: &AtomicBool) -> Result<()> {
        let [connecting, woken, output, requests] = self.wait()?;
        if ending.load(Ordering::Relaxed) {
            // The machine is shutting down. With no exit on record, the pane comes back dormant.
            self.released = true;
            return Ok(self.saver.save_now(&self.terminal.archive())?);
        }
        if requests {
            match self.link.as_mut().map(Link::receive) {
                Some(Ok(messages)) => messages.into_iter().for_each(|message| self.handle(message)),
                _ => self.link = None,
            }
        }
        if connecting && let Ok(link) = self.listener.accept().and_then(|(stream, _)| Link::new(stream)) {
            self.greet(link);
        }
        self.terminal.pty.flush();
        if output || self.terminal.has_unread() {
            self.consume_output();
        }
        if woken {
            let _ = self.wakeups.read(&mut [0; 64]);
            self.notice_exit();
        }
        self.run_timers();
        self.report();
        Ok(())
    }

    /// Blocks until there is something to do, and says which sources are ready.
    fn wait(&self) -> Result<[bool; 4]> {
        let also_out = |wanted: bool| if wanted { PollFlags::IN | PollFlags::OUT } else { PollFlags::IN };
        let pty = &self.terminal.pty;
        let mut sources = vec![
            PollFd::new(&self.listener, PollFlags::IN),
            PollFd::new(&self.wakeups, PollFlags::IN),
            match self.exited {
                true => PollFd::new(&self.wakeups, PollFlags::empty()),
                false => PollFd::new(&pty.file, also_out(pty.has_input())),
            },
        ];
        sources.extend(self.link.as_ref().map(|link| PollFd::new(&link.stream, also_out(!link.is_idle()))));
        let unread = self.terminal.has_unread().then(Instant::now);
        let deadlines = [unread, self.frame_due(), self.saver.due(), self.kill_at];
        wait(&mut sources, deadlines.into_iter().flatten().min())?;
        let ready = |at: usize| sources.get(at).is_some_and(|fd| !(fd.revents() - PollFlags::OUT).is_empty());
        Ok([0, 1, 2, 3].map(ready))
    }

    /// A new server takes the place of the last.
    fn greet(&mut self, mut link: Link) {
        link.send(&FromKeeper::Hello(Greeting {
            version: VERSION,
            keeper_pid: std::process::id(),
            pid: self.terminal.pty.pid(),
            latest: self.terminal.signals.latest(),
        }));
        (self.link, self.replica, self.recorded) = (Some(link), None, None);
        self.pacer.set_interval(None);
        self.terminal.tapped = None;
        self.terminal.signals.resend();
        self.send_frame();
    }

    fn handle(&mut self, message: ToKeeper) {
        match message {
            ToKeeper::Start(_) => {}
            ToKeeper::Input(bytes) => {
                if let Err(reason) = self.input(&bytes) {
                    self.send(&FromKeeper::InputRefused(reason));
                }
            }
            ToKeeper::Resize(size) => {
                self.terminal.resize(size);
                self.changed();
            }
            ToKeeper::Look { cell, palette } => self.terminal.set_look(cell, palette),
            ToKeeper::Pace { interval_ms } => {
                self.pacer.set_interval(interval_ms.map(|ms| Duration::from_millis(ms.into())));
            }
            ToKeeper::Ask { id, query } => {
                let answer = self.answer(query);
                self.send(&FromKeeper::Answer { id, answer });
            }
            ToKeeper::Acknowledge(number) => self.terminal.signals.acknowledge(number),
            ToKeeper::Kill if self.exited => {}
            ToKeeper::Kill => {
                self.terminal.pty.signal(ProcessSignal::HUP);
                self.terminal.pty.signal(ProcessSignal::CONT);
                self.kill_at.get_or_insert(Instant::now() + KILL_AFTER);
            }
            ToKeeper::Release => self.released = self.exited,
            ToKeeper::Note { code, text } => self.terminal.note(&code, &text),
            ToKeeper::Agents(agents) => self.terminal.set_agents(agents),
        }
    }

    fn answer(&mut self, query: Query) -> Answer {
        match query {
            Query::Sync => {
                self.send_signals();
                self.send_frame();
                self.flush_recording();
                Answer::Done
            }
            Query::Record(order) => {
                self.terminal.record(order);
                self.flush_recording();
                match self.terminal.recorded() {
                    Recorded::Failed(why) => Answer::Refused(why),
                    _ => Answer::Done,
                }
            }
            Query::Tap(on) => {
                self.terminal.tapped = on.then(Vec::new);
                self.answer(Query::Sync)
            }
            Query::Input(bytes) => self.input(&bytes).map_or_else(Answer::Refused, |()| Answer::Done),
            Query::History(range) => self.terminal.read(|emulator| emulator.history(range)),
            Query::Search(search) => self.terminal.read(|emulator| emulator.search(&search)),
            Query::Locate(locate) => Answer::Located(self.terminal.read(|emulator| emulator.locate(&locate))),
            Query::Transcript => {
                let text = self.terminal.archive().transcript();
                platform::give_back_memory();
                Answer::Text(text)
            }
            Query::Foreground => {
                Answer::Foreground(self.terminal.pty.foreground().map(|group| group.as_raw_pid() as u32))
            }
        }
    }

    fn input(&mut self, bytes: &[u8]) -> Result<(), String> {
        if self.exited {
            return Err("its program has exited".to_owned());
        }
        self.pacer.input();
        self.terminal.input(bytes)
    }

    fn consume_output(&mut self) {
        let until = Instant::now() + TURN;
        while self.terminal.consume() {
            self.changed();
            let now = Instant::now();
            if now >= until || self.frame_due().is_some_and(|due| due <= now) {
                break;
            }
        }
        self.send_tapped();
    }

    fn send_tapped(&mut self) {
        let output = self.terminal.tapped.as_mut().map(std::mem::take).unwrap_or_default();
        if !output.is_empty() && !self.link.as_ref().is_some_and(Link::is_far_behind) {
            self.send(&FromKeeper::Output(output));
        }
    }

    fn changed(&mut self) {
        let now = Instant::now();
        self.pacer.changed(now);
        self.saver.changed(now, self.terminal.emulator.history_size());
    }

    fn notice_exit(&mut self) {
        let Some(code) = self.terminal.pty.exit_code().filter(|_| !self.exited) else { return };
        let until = Instant::now() + LAST_OUTPUT;
        while (Instant::now() < until || self.terminal.has_unread()) && self.terminal.consume() {
            self.terminal.flush_recording();
        }
        self.send_tapped();
        self.terminal.note("x", &code.to_string());
        (self.exited, self.kill_at) = (true, None);
        self.terminal.emulator.abandon_update();

        // The save may find something to signal, which must come before the exit.
        let mut archive = self.terminal.archive();
        archive.latest.push(Signal::Exit(code));
        let saved = self.saver.save_now(&archive);
        self.note_save(saved);
        self.send_frame();
        self.terminal.signals.push(Signal::Exit(code));
    }

    fn run_timers(&mut self) {
        let now = Instant::now();
        if self.kill_at.take_if(|at| *at <= now).is_some() {
            self.terminal.pty.signal(ProcessSignal::KILL);
        }
        if self.saver.due().is_some_and(|due| due <= now) {
            self.saver.start(self.terminal.archive());
        }
        if let Some(result) = self.saver.finished() {
            self.note_save(result);
        }
    }

    fn note_save(&mut self, result: io::Result<()>) {
        if result.is_err() {
            self.changed();
        }
        if result.is_err() != self.unsaved {
            self.unsaved = result.is_err();
            self.terminal.signals.push(Signal::Unsaved(result.err().map(|error| error.to_string())));
        }
    }

    /// While the socket is backed up no frame is made, so a slow server gets fewer and newer ones.
    fn frame_due(&self) -> Option<Instant> {
        self.link.as_ref().filter(|link| link.is_idle())?;
        self.pacer.due(self.terminal.emulator.is_mid_update())
    }

    fn report(&mut self) {
        self.flush();
        let frame_is_due = self.frame_due().is_some_and(|due| due <= Instant::now());
        if self.link.as_ref().is_some_and(Link::is_idle) {
            self.send_signals();
        }
        if frame_is_due {
            self.terminal.emulator.abandon_update();
            self.send_frame();
        }
        self.flush();
        // After the frame, so that an echo does not wait for the disk.
        self.flush_recording();
    }

    fn flush_recording(&mut self) {
        self.terminal.flush_recording();
        let recorded = self.terminal.recorded();
        if self.recorded.as_ref() != Some(&recorded) {
            self.send(&FromKeeper::Recorded(recorded.clone()));
            self.recorded = Some(recorded);
        }
    }

    fn send_signals(&mut self) {
        if let Some(signals) = self.terminal.signals.take_unsent() {
            self.send(&signals);
        }
    }

    fn send_frame(&mut self) {
        let screen = self.terminal.screen();
        if self.replica.as_ref() != Some(&screen) {
            self.send(&FromKeeper::Frame(screen.frame_since(self.replica.as_ref())));
            self.replica = Some(screen);
        }
        self.pacer.sent(Instant::now());
    }

    fn send(&mut self, message: &FromKeeper) {
        if let Some(link) = &mut self.link {
            link.send(message);
        }
    }

    fn flush(&mut self) {
        self.link.take_if(|link| link.flush().is_err());
    }
}
