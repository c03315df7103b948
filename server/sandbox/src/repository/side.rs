//! Runs git on the real repository, or in a jail on the private one, and reads where each stands.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use overpane_base::beneath::Folder;
use rustix::process::{Pid, Resource, Rlimit, Signal, kill_process_group, setrlimit};

use super::{REAL, Repository, SETTINGS};

pub const DETACHED: &str = "HEAD";

const TIME_LIMIT: Duration = Duration::from_secs(120);

/// Of what comes out of the jail at once, and of what is read into memory.
const MOST_BYTES: u64 = 2 << 30;
const MOST_TEXT: u64 = 256 << 20;

/// Of a file in a git folder that is read directly.
const LONGEST_FILE: u64 = 1 << 20;

/// All that the jail has of the machine, besides git's own installation.
const SYSTEM: [&str; 8] =
    ["/usr", "/bin", "/lib", "/lib32", "/lib64", "/nix/store", "/gnu/store", "/etc/ld.so.cache"];

/// Signs of a rebase, a pick or a bisection. A merge is not among them, since both sides get to see it.
const UNDER_WAY: [&str; 6] =
    ["rebase-merge", "rebase-apply", "CHERRY_PICK_HEAD", "REVERT_HEAD", "sequencer", "BISECT_LOG"];

/// Nothing that the folder holds is run.
const QUIET: [&str; 6] =
    ["-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false", "-c", "submodule.recurse=false"];

pub struct Git {
    command: Command,
    scratch: PathBuf,
    input: Option<io::Result<File>>,
}

/// git itself has given up, as opposed to what it was run in.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Fatal(String);

/// Where a repository stands.
#[derive(Default)]
pub struct Seen {
    /// The ref that is checked out, or [`DETACHED`], which is then among `refs`.
    pub head: String,
    pub refs: BTreeMap<String, String>,
    /// Each with the ref that it stands for.
    pub symbolic: Vec<(String, String)>,
    pub merging: Option<String>,
    pub is_busy: bool,
}

impl Repository {
    pub(super) fn outside(&self, arguments: &[&str]) -> Git {
        let mut command = Command::new(&self.setup.git);
        command
            .args(QUIET)
            .args(arguments)
            .current_dir(&self.setup.folder)
            .env_clear()
            .envs(&self.setup.variables);
        command.env("GIT_DIR", &self.setup.own).env("GIT_WORK_TREE", &self.setup.folder);
        command.envs([
            ("GIT_LITERAL_PATHSPECS", "1"),
            ("GIT_NO_REPLACE_OBJECTS", "1"),
            ("GIT_TERMINAL_PROMPT", "0"),
        ]);
        Git { command, scratch: self.store.clone(), input: None }
    }

    /// Its settings can name programs for git to run. Those find no network there, and no file of the person's.
    pub(super) fn inside(&self, arguments: &[&str]) -> Git {
        let mut command = Command::new(&self.setup.bwrap);
        command.args([
            "--unshare-user",
            "--unshare-all",
            "--die-with-parent",
            "--new-session",
            "--cap-drop",
            "ALL",
        ]);
        let installation =
            self.setup.git.ancestors().filter(|above| above.ends_with("bin") || above.ends_with("libexec"));
        let installation =
            installation.filter_map(Path::parent).take(1).filter(|prefix| !prefix.starts_with("/usr"));
        let installation = installation.flat_map(|prefix| ["lib", "lib64"].map(|name| prefix.join(name)));
        let shown = SYSTEM.map(PathBuf::from).into_iter().chain(installation).chain([self.setup.git.clone()]);
        for path in shown.chain(self.setup.borrowed.clone()) {
            command.arg("--ro-bind-try").args([&path, &path]);
        }
        command.arg("--ro-bind").arg(self.setup.common.join("objects")).arg(format!("{REAL}/objects"));
        command.arg("--ro-bind").arg(self.store.join("settings")).arg(SETTINGS);
        command.arg("--bind").arg(&self.private).arg("/git");
        for name in self.mount_points() {
            command.args(["--tmpfs", &format!("/git/{name}")]);
        }
        command.args(["--dev", "/dev", "--dir", "/work", "--chdir", "/work", "--remount-ro", "/", "--"]);
        command.arg(&self.setup.git).args(QUIET).args(arguments).current_dir("/").env_clear();
        command.envs([("GIT_DIR", "/git"), ("GIT_WORK_TREE", "/work"), ("GIT_NO_REPLACE_OBJECTS", "1")]);
        command.envs([("GIT_COMMITTER_NAME", "overpane"), ("GIT_COMMITTER_EMAIL", "")]);
        let most = Rlimit { current: Some(MOST_BYTES), maximum: Some(MOST_BYTES) };
        // It fails only where the limit is lower already.
        let limit = move || setrlimit(Resource::Fsize, most).or(Ok(()));
        // SAFETY: this is one bare system call.
        unsafe { command.pre_exec(limit) };
        Git { command, scratch: self.store.clone(), input: None }
    }

    pub(super) fn see_outside(&self) -> Result<Seen> {
        let mut seen = Seen::of(self.outside(&[]), &self.setup.own)?;
        match self.outside(&["symbolic-ref", "--quiet", "HEAD"]).answer()? {
            Some(head) => seen.head = head,
            None => seen.detach(self.outside(&["rev-parse", "--verify", "HEAD"]).text()?),
        }
        Ok(seen)
    }

    /// `None` if it is no repository of this one's making any more.
    pub(super) fn see_inside(&self) -> Result<Option<Seen>> {
        let is_ours =
            file_in(&self.private, "objects/info/alternates").is_some_and(|it| it.starts_with(REAL));
        let Some(head) = self.inside_head().filter(|_| is_ours) else { return Ok(None) };
        let mut seen = match Seen::of(self.inside(&[]), &self.private) {
            Err(error) if error.is::<Fatal>() => return Ok(None),
            seen => seen?,
        };
        if is_id(&head) {
            seen.detach(head)
        } else {
            seen.head = head
        }
        Ok(Some(seen))
    }

    /// A ref or a commit.
    pub(super) fn inside_head(&self) -> Option<String> {
        let text = file_in(&self.private, "HEAD")?;
        let head = text.trim_end();
        head.strip_prefix("ref: ").or(is_id(head).then_some(head)).map(str::to_owned)
    }

    pub(super) fn is_ancestor(&self, older: &str, newer: &str) -> Result<bool> {
        Ok(self.outside(&["merge-base", "--is-ancestor", older, newer]).answer()?.is_some())
    }
}

impl Seen {
    fn of(git: Git, folder: &Path) -> Result<Self> {
        let mut seen = Self::default();
        for line in git.args(["for-each-ref", "--format=%(objectname) %(refname) %(symref)"]).text()?.lines()
        {
            match line.split(' ').collect::<Vec<_>>()[..] {
                [id, name, _]
                    if !is_id(id) || name.contains(|it: char| it == '\u{fffd}' || it.is_control()) => {}
                [id, name, ""] => drop(seen.refs.insert(name.to_owned(), id.to_owned())),
                [_, name, target] => seen.symbolic.push((name.to_owned(), target.to_owned())),
                _ => {}
            }
        }
        seen.merging = file_in(folder, "MERGE_HEAD").filter(|ids| !ids.is_empty() && ids.lines().all(is_id));
        seen.is_busy = UNDER_WAY.iter().any(|name| folder.join(name).symlink_metadata().is_ok());
        Ok(seen)
    }

    fn detach(&mut self, commit: String) {
        self.head = DETACHED.to_owned();
        self.refs.insert(DETACHED.to_owned(), commit);
    }
}

impl Git {
    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(arguments);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn input(self, bytes: impl AsRef<[u8]>) -> Self {
        let file = tempfile::tempfile_in(&self.scratch)
            .and_then(|mut file| file.write_all(bytes.as_ref()).map(|()| file));
        Self { input: Some(file), ..self }
    }

    pub fn input_from(self, file: File) -> Self {
        Self { input: Some(Ok(file)), ..self }
    }

    /// What it prints.
    pub fn file(self) -> Result<File> {
        self.finish()?.context("git has failed")
    }

    pub fn bytes(self) -> Result<Vec<u8>> {
        whole(self.file()?)
    }

    pub fn text(self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes()?).trim_end_matches('\n').to_owned())
    }

    pub fn run(self) -> Result<()> {
        self.file().map(drop)
    }

    /// For a question that git answers with its exit status: the text, or `None` for no.
    pub fn answer(self) -> Result<Option<String>> {
        let bytes = self.finish()?.map(whole).transpose()?;
        Ok(bytes.map(|bytes| String::from_utf8_lossy(&bytes).trim_end().to_owned()))
    }

    /// `None` if it exits with 1 and says nothing.
    fn finish(mut self) -> Result<Option<File>> {
        let scratch = || tempfile::tempfile_in(&self.scratch);
        let (mut input, mut output, mut errors) =
            (self.input.unwrap_or_else(scratch)?, scratch()?, scratch()?);
        input.rewind()?;
        self.command.stdin(input).stdout(output.try_clone()?).stderr(errors.try_clone()?).process_group(0);
        let mut child =
            self.command.spawn().with_context(|| format!("cannot run {:?}", self.command.get_program()))?;
        let (group, (done, waiting)) = (Pid::from_child(&child), mpsc::channel::<()>());
        let timer = std::thread::Builder::new().spawn(move || {
            let is_late = waiting.recv_timeout(TIME_LIMIT) == Err(mpsc::RecvTimeoutError::Timeout);
            is_late && kill_process_group(group, Signal::TERM).is_ok()
        });
        let status = child.wait()?;
        drop(done);
        ensure!(!timer?.join().unwrap_or(false), "git took more than {} s", TIME_LIMIT.as_secs());
        ensure!(
            output.stream_position()? < MOST_BYTES,
            "they are more than {} GiB at once",
            MOST_BYTES >> 30
        );
        let mut said = Vec::new();
        errors.rewind().and_then(|()| errors.take(4096).read_to_end(&mut said))?;
        let said = String::from_utf8_lossy(&said);
        let said = overpane_base::inert::printable(
            said.lines().find(|line| !line.starts_with("warning:")).unwrap_or_default(),
        );
        let said: String = said.chars().take(300).collect();
        match status.code() {
            Some(0) => Ok(Some(output.rewind().map(|()| output)?)),
            Some(1) if said.is_empty() => Ok(None),
            Some(128) => Err(Fatal(said).into()),
            _ => bail!("{said} ({status})"),
        }
    }
}

fn whole(mut file: File) -> Result<Vec<u8>> {
    ensure!(file.metadata()?.len() < MOST_TEXT, "git has printed more than {} MiB", MOST_TEXT >> 20);
    let mut bytes = Vec::new();
    Ok(file.read_to_end(&mut bytes).map(|_| bytes)?)
}

/// No link is followed, and no pipe is waited for.
pub fn file_in(folder: &Path, name: &str) -> Option<String> {
    let file = Folder::open(folder).ok()?.place(name.as_ref()).ok()?.open().ok()?;
    let mut bytes = Vec::new();
    file.take(LONGEST_FILE).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// The same for writing. With no text, it removes the file.
pub fn put_in(folder: &Path, name: &str, text: Option<&str>) -> io::Result<()> {
    let place = Folder::open(folder)?.make_place(name.as_ref())?;
    let Some(text) = text else { return if place.stat().is_ok() { place.remove_all() } else { Ok(()) } };
    let mut draft = place.draft(0o666)?;
    draft.file.write_all(text.as_bytes()).and_then(|()| draft.replace())
}

pub fn is_id(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && text.bytes().all(|letter| letter.is_ascii_hexdigit())
}
