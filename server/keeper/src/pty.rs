//! A program on a pseudo-terminal.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::os::fd::BorrowedFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use anyhow::{Context, Result, anyhow, bail, ensure};
use overpane_shared::geometry::{CellPixels, Size};
use portable_pty::{MasterPty, PtyPair, PtySize};
use rustix::fs::{Mode, OFlags};
use rustix::process::{self, Pid, Signal};
use rustix::termios::{self, InputModes, LocalModes, OptionalActions};

use super::protocol::Start;

/// How much input may wait for a program that is not reading.
const MAX_WAITING_INPUT: usize = 32 << 20;

/// Replies are dropped beyond this, since a program that only asks would otherwise crowd out the keyboard.
const MAX_WAITING_REPLIES: usize = MAX_WAITING_INPUT / 2;

pub struct Pty {
    pub file: File,
    master: Box<dyn MasterPty + Send>,
    /// Held open so that the master never reports a hang-up while the program lives.
    _slave: File,
    child: Child,
    input: VecDeque<u8>,
    folder: Option<PathBuf>,
}

impl Pty {
    pub fn spawn(start: &Start) -> Result<Self> {
        let pair = portable_pty::native_pty_system().openpty(pty_size(start.size, CellPixels::default()));
        // macOS forgets a terminal's size when its last slave is closed, so this one stays until ours is open.
        let PtyPair { master, slave: _first_slave } = pair.context("cannot open a pseudo-terminal")?;
        let fd = master.as_raw_fd().context("the pseudo-terminal has no descriptor")?;
        // SAFETY: `master` owns the descriptor and outlives the borrow.
        let file = File::from(unsafe { BorrowedFd::borrow_raw(fd) }.try_clone_to_owned()?);
        rustix::io::ioctl_fionbio(&file, true)?;
        let name = master.tty_name().context("the pseudo-terminal has no name")?;
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let slave = File::from(rustix::fs::open(name, flags, Mode::empty())?);
        let mut modes = termios::tcgetattr(&slave)?;
        modes.input_modes |= InputModes::IUTF8;
        termios::tcsetattr(&slave, OptionalActions::Now, &modes)?;
        let child = spawn_on(&slave, start)?;
        Ok(Self {
            file,
            master,
            _slave: slave,
            child,
            input: VecDeque::new(),
            folder: start.cwd.canonicalize().ok(),
        })
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// Reads what is there; 0 if nothing is.
    pub fn read(&mut self, buffer: &mut [u8]) -> usize {
        self.file.read(buffer).unwrap_or(0)
    }

    pub fn queue_input(&mut self, bytes: &[u8]) -> Result<(), String> {
        if self.input.len() + bytes.len() > MAX_WAITING_INPUT {
            return Err("the program is not reading, and 32 MiB of input already wait for it".to_owned());
        }
        self.input.extend(bytes);
        self.flush();
        Ok(())
    }

    pub fn queue_reply(&mut self, bytes: &[u8]) {
        if self.input.len() < MAX_WAITING_REPLIES {
            self.input.extend(bytes);
            self.flush();
        }
    }

    pub fn has_input(&self) -> bool {
        !self.input.is_empty()
    }

    /// Writes as much waiting input as the terminal will take.
    pub fn flush(&mut self) {
        while self.has_input() {
            let Ok(count @ 1..) = self.file.write(self.input.as_slices().0) else { return };
            self.input.drain(..count);
        }
        self.input.shrink_to(1024);
    }

    pub fn resize(&self, size: Size, cell: CellPixels) {
        // It can only fail once the terminal is gone.
        let _ = self.master.resize(pty_size(size, cell));
    }

    /// Whether whole lines are read with no echo, as `sudo` and `ssh` ask for a password.
    pub fn reads_password(&self) -> bool {
        let modes = termios::tcgetattr(&self.file).map(|modes| modes.local_modes);
        modes.is_ok_and(|modes| modes.contains(LocalModes::ICANON) && !modes.contains(LocalModes::ECHO))
    }

    pub fn foreground(&self) -> Option<Pid> {
        self.master.process_group_leader().and_then(Pid::from_raw)
    }

    /// The program's folder, if it has changed since the last call.
    pub fn changed_folder(&mut self) -> Option<String> {
        let folder = overpane_base::platform::processes::folder(self.pid())?;
        let before = self.folder.replace(folder.clone());
        folder.to_str().filter(|_| before != self.folder).map(str::to_owned)
    }

    /// Signals the program's group, and the job that holds the terminal if that is another.
    pub fn signal(&self, signal: Signal) {
        let own = Pid::from_child(&self.child);
        for group in self.foreground().filter(|group| *group != own).into_iter().chain([own]) {
            let _ = process::kill_process_group(group, signal);
        }
    }

    pub fn exit_code(&mut self) -> Option<i32> {
        let status = self.child.try_wait().ok()??;
        status.code().or(status.signal().map(|signal| 128 + signal))
    }
}

fn pty_size(size: Size, cell: CellPixels) -> PtySize {
    PtySize {
        cols: size.cols(),
        rows: size.rows(),
        pixel_width: size.cols().saturating_mul(cell.width),
        pixel_height: size.rows().saturating_mul(cell.height),
    }
}

fn spawn_on(terminal: &File, start: &Start) -> Result<Child> {
    let name = start.argv.first().context("no program was given")?;
    let folder = std::fs::metadata(&start.cwd).with_context(|| format!("cannot start in {:?}", start.cwd))?;
    ensure!(folder.is_dir(), "cannot start in {:?}: it is not a folder", start.cwd);
    let program = find(name, start)?;

    let mut command = Command::new(&program);
    command.arg0(name).args(&start.argv[1..]).current_dir(&start.cwd).env_clear().envs(&start.env);
    command.stdin(terminal.try_clone()?).stdout(terminal.try_clone()?).stderr(terminal.try_clone()?);
    // SAFETY: only async-signal-safe calls are made between fork and exec.
    unsafe {
        command.pre_exec(|| {
            // An ignored signal would be inherited, as SIGHUP is from a server under `nohup`.
            for signal in 1..32 {
                libc::signal(signal, libc::SIG_DFL);
            }
            process::setsid()?;
            Ok(process::ioctl_tiocsctty(rustix::stdio::stdin())?)
        })
    };
    command.spawn().map_err(|error| explain(name, &program, &error))
}

fn find(name: &str, start: &Start) -> Result<PathBuf> {
    if name.contains('/') {
        return Ok(start.cwd.join(name));
    }
    let path = start.env.get("PATH").map_or("/usr/local/bin:/usr/bin:/bin", String::as_str);
    match which::which_in(name, Some(path), &start.cwd) {
        Ok(program) => Ok(program),
        Err(_) if name.contains(' ') => {
            bail!("cannot run {name:?}: no such program on PATH. Give each argument apart, or use `sh -c`")
        }
        Err(_) => bail!("cannot run {name:?}: no such program on PATH. Install it, or give its full path"),
    }
}

/// "No such file" for a file that is there means that its interpreter is not.
fn explain(name: &str, program: &Path, error: &io::Error) -> anyhow::Error {
    let mut first_line = String::new();
    if let (ErrorKind::NotFound, Ok(file)) = (error.kind(), File::open(program)) {
        let _ = BufReader::new(file.take(256)).read_line(&mut first_line);
    }
    match first_line.strip_prefix("#!").map(|line| line.trim_end_matches('\n')) {
        Some(line) => anyhow!("cannot run {name:?}: its #! line names {line:?}, which does not exist"),
        None => anyhow!("cannot run {name:?}: {error}"),
    }
}
