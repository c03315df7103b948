//! The bare repository that holds one project's checkpoints. All of it blocks.
//!
//! It shares no object, setting or filter with the user's repository, so files are kept byte for byte. A commit
//! has no parent, so that it can be dropped alone, and its message is its [`Attributes`] as JSON.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, Output, Stdio};

use overpane_base::{clock, files, secrets};
use serde::{Deserialize, Serialize};

pub const LINK: u32 = 0o120_000;

/// The id of a file with nothing in it.
pub const EMPTY: &str = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391";

/// Packs are synced before a ref names them, and a name is not refused for what another system makes of it.
const SETTINGS: [&str; 8] = [
    "fastimport.unpackLimit=0",
    "core.fsync=all",
    "core.fsyncMethod=fsync",
    "core.protectNTFS=false",
    "core.protectHFS=false",
    "core.ignoreCase=false",
    "core.precomposeUnicode=false",
    "pack.threads=1",
];

/// A tree cannot hold the name `.git`, so that name gets one more of these at its end.
const ESCAPE: u8 = 1;

#[derive(Clone)]
pub struct Repository {
    pub folder: PathBuf,
    /// Where git is sought.
    pub search_path: Option<String>,
}

/// What git's trees do not hold. It is stored, so a field that is added needs a default.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Attributes {
    /// The permissions of each file that `modes` does not list.
    pub usual_mode: u32,
    pub modes: BTreeMap<String, u32>,
    /// The permissions of the folders that were kept whole, empty ones too.
    pub folders: BTreeMap<String, u32>,
    pub left_out: BTreeMap<String, LeftOut>,
    /// It holds only what an action removed, since the whole folder was past a limit.
    pub is_partial: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LeftOut {
    pub why: String,
    /// Differs once the file has been written again.
    pub stamp: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Blob {
    /// As git has it.
    pub mode: u32,
    pub id: String,
}

pub struct Difference {
    pub path: PathBuf,
    pub old: Option<Blob>,
    pub new: Option<Blob>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Written {
    pub reference: String,
    pub commit: String,
    pub tree: String,
}

/// A commit on its way in. If it is dropped, nothing comes of it.
pub struct Import {
    git: Child,
    stream: Option<BufWriter<ChildStdin>>,
    edits: Vec<u8>,
    blobs: u32,
}

/// Reads objects one after another.
pub struct Reader {
    git: Child,
    answers: BufReader<ChildStdout>,
}

impl Attributes {
    pub fn mode_of(&self, path: &Path) -> u32 {
        self.modes.get(&*path.to_string_lossy()).copied().unwrap_or(self.usual_mode)
    }

    pub fn leaves_out(&self, path: &Path) -> bool {
        path.ancestors().any(|path| self.left_out.contains_key(&*path.to_string_lossy()))
    }
}

impl Repository {
    pub fn import(&self) -> io::Result<Import> {
        if !self.folder.join("HEAD").exists() {
            files::create_folder(&self.folder)?;
            self.run(&["init", "--quiet", "--bare", "--template=", "--object-format=sha1"])?;
        }
        let mut git = self.git(&["fast-import", "--quiet", "--done", "--depth=0"]);
        let mut git = spawn(git.stdin(Stdio::piped()))?;
        let stream = git.stdin.take().map(|input| BufWriter::with_capacity(1 << 16, input));
        Ok(Import { git, stream, edits: Vec::new(), blobs: 0 })
    }

    pub fn reader(&self) -> io::Result<Reader> {
        let mut git = spawn(self.git(&["cat-file", "--batch"]).stdin(Stdio::piped()))?;
        let answers = BufReader::new(git.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?);
        Ok(Reader { git, answers })
    }

    pub fn attributes(&self, commit: &str) -> io::Result<Attributes> {
        let text = self.run(&["cat-file", "commit", commit])?;
        let message = memchr::memmem::find(&text, b"\n\n").map_or(&[][..], |at| &text[at..]);
        Ok(serde_json::from_slice(message)?)
    }

    /// From one commit to another, with no renames.
    pub fn differences(&self, old: &str, new: &str) -> io::Result<Vec<Difference>> {
        let output = self.run(&["diff-tree", "-r", "-z", "--no-renames", old, new])?;
        let fields: Vec<&[u8]> = output.split(|byte| *byte == 0).collect();
        let blob = |mode: &str, id: &str| {
            let mode = u32::from_str_radix(mode, 8).ok().filter(|mode| *mode != 0)?;
            Some(Blob { mode, id: id.to_owned() })
        };
        let difference = |record: &[&[u8]]| {
            let words: Vec<&str> = str::from_utf8(record[0]).ok()?.strip_prefix(':')?.split(' ').collect();
            let [old_mode, new_mode, old, new, ..] = words[..] else { return None };
            Some(Difference {
                path: unescaped(record[1]),
                old: blob(old_mode, old),
                new: blob(new_mode, new),
            })
        };
        Ok(fields.chunks_exact(2).filter_map(difference).collect())
    }

    /// Makes the changes from `base` to `theirs` in `ours`. `None` if they clash, or one of them is no text.
    pub fn merge(&self, ours: &Blob, base: &Blob, theirs: &Blob) -> io::Result<Option<Vec<u8>>> {
        let (folder, mut reader) = (tempfile::tempdir_in(&self.folder)?, self.reader()?);
        let mut git = self.git(&["merge-file", "--stdout", "--quiet"]);
        for (name, blob) in [("ours", ours), ("base", base), ("theirs", theirs)] {
            let path = folder.path().join(name);
            reader.copy(&blob.id, &mut fs::File::create(&path)?)?;
            git.arg(path);
        }
        let output = spawn(&mut git)?.wait_with_output()?;
        Ok(output.status.success().then_some(output.stdout))
    }

    pub fn references(&self) -> io::Result<Vec<String>> {
        let names = self.run(&["for-each-ref", "--format=%(refname)"])?;
        Ok(String::from_utf8_lossy(&names).lines().map(str::to_owned).collect())
    }

    /// Deletes these refs and all that only they hold. No commit may be on its way in meanwhile.
    pub fn drop_commits(&self, references: &[String]) -> io::Result<()> {
        for some in references.chunks(500) {
            let mut git = spawn(self.git(&["update-ref", "--stdin"]).stdin(Stdio::piped()))?;
            let orders: String = some.iter().map(|name| format!("delete {name}\n")).collect();
            git.stdin.take().map_or(Ok(()), |mut input| input.write_all(orders.as_bytes()))?;
            succeeded(git.wait_with_output()?)?;
        }
        self.run(&["repack", "-q", "-a", "-d", "-n", "--window=0", "--no-write-bitmap-index"])?;
        // It also clears away the packs that a crash left unfinished.
        self.run(&["prune"]).map(drop)
    }

    /// Joins the small packs, of which each commit adds one. It can run beside anything but [`Self::drop_commits`].
    pub fn compact(&self) -> io::Result<()> {
        self.run(&["repack", "-q", "-d", "-n", "--geometric=2", "--no-write-bitmap-index"]).map(drop)
    }

    /// The size of each pack, in bytes.
    pub fn packs(&self) -> Vec<u64> {
        let all = fs::read_dir(self.folder.join("objects/pack")).into_iter().flatten().flatten();
        let packs = all.filter(|file| file.path().extension().is_some_and(|ending| ending == "pack"));
        packs.filter_map(|pack| Some(pack.metadata().ok()?.len())).collect()
    }

    pub fn run(&self, args: &[&str]) -> io::Result<Vec<u8>> {
        succeeded(spawn(&mut self.git(args))?.wait_with_output()?)
    }

    fn git(&self, args: &[&str]) -> Command {
        let mut git = Command::new("git");
        git.env_clear().envs(self.search_path.iter().map(|folders| ("PATH", folders)));
        git.env("GIT_DIR", &self.folder).envs([("GIT_CONFIG_NOSYSTEM", "1"), ("GIT_LITERAL_PATHSPECS", "1")]);
        git.args(SETTINGS.iter().flat_map(|setting| ["-c", setting])).args(args).current_dir(&self.folder);
        git.process_group(0).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        git
    }
}

impl Import {
    /// Exactly `size` bytes are read. If the content ends sooner the file is left as it was, and this says false.
    pub fn put(&mut self, path: &Path, mode: u32, size: u64, content: impl Read) -> io::Result<bool> {
        self.blobs += 1;
        let (mark, stream) = (self.blobs, self.stream()?);
        write!(stream, "blob\nmark :{mark}\ndata {size}\n")?;
        let (mut content, mut buffer, mut left) = (content.take(size), [0; 1 << 14], size);
        while let Ok(count @ 1..) = content.read(&mut buffer) {
            stream.write_all(&buffer[..count])?;
            left -= count as u64;
        }
        io::copy(&mut io::repeat(0).take(left), stream)?;
        if left == 0 {
            self.edits.extend(format!("M {mode:o} :{mark} {}\n", quoted(path)).bytes());
        }
        Ok(left == 0)
    }

    /// It must come before anything is put at that path, above it or below it.
    pub fn remove(&mut self, path: &Path) {
        self.edits.extend(format!("D {}\n", quoted(path)).bytes());
    }

    /// Commits the edits on top of a tree, under a new ref that begins with `prefix`.
    pub fn finish(
        mut self,
        prefix: &str,
        tree: Option<&str>,
        attributes: &Attributes,
    ) -> io::Result<Written> {
        let now = clock::millis();
        let reference = format!("{prefix}{now}-{}", secrets::random::<4>());
        let (message, mark) = (serde_json::to_string(attributes)?, self.blobs + 1);
        let start = tree.map(|tree| format!("M 040000 {tree} \"\"\n")).unwrap_or_default();
        let head = format!(
            "commit {reference}\nmark :{mark}\ncommitter overpane <> {} +0000\ndata {}\n{message}\n{start}",
            now / 1000,
            message.len()
        );
        let end = format!("\nget-mark :{mark}\nls :{mark} \"\"\ndone\n");
        let parts = [head.into_bytes(), std::mem::take(&mut self.edits), end.into_bytes()];
        let sent = parts.iter().try_for_each(|part| self.stream()?.write_all(part));
        let sent = sent.and_then(|()| self.stream()?.flush());
        // What git says of a failure is more telling than a broken pipe.
        let said = String::from_utf8_lossy(&self.wait()?).into_owned();
        sent?;
        match said.split_whitespace().collect::<Vec<_>>()[..] {
            [commit, _, "tree", tree, ..] => {
                Ok(Written { reference, commit: commit.to_owned(), tree: tree.to_owned() })
            }
            _ => Err(io::Error::other(format!("git fast-import said {said:?}"))),
        }
    }

    /// For after a failure to write: why git has gone.
    pub fn explain(mut self, error: io::Error) -> io::Error {
        self.wait().err().filter(|_| error.kind() == io::ErrorKind::BrokenPipe).unwrap_or(error)
    }

    fn stream(&mut self) -> io::Result<&mut BufWriter<ChildStdin>> {
        Ok(self.stream.as_mut().ok_or(io::ErrorKind::BrokenPipe)?)
    }

    fn wait(&mut self) -> io::Result<Vec<u8>> {
        self.stream = None;
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        self.git.stderr.take().map_or(Ok(0), |mut pipe| pipe.read_to_end(&mut stderr))?;
        self.git.stdout.take().map_or(Ok(0), |mut pipe| pipe.read_to_end(&mut stdout))?;
        succeeded(Output { status: self.git.wait()?, stdout, stderr })
    }
}

impl Drop for Import {
    fn drop(&mut self) {
        let _ = self.git.kill();
        let _ = self.git.wait();
    }
}

impl Reader {
    pub fn copy(&mut self, object: &str, to: &mut impl Write) -> io::Result<()> {
        self.git
            .stdin
            .as_ref()
            .ok_or(io::ErrorKind::BrokenPipe)?
            .write_all(format!("{object}\n").as_bytes())?;
        let mut head = String::new();
        self.answers.read_line(&mut head)?;
        let damaged = || io::Error::other(format!("the checkpoint is damaged: {object} cannot be read"));
        let size: u64 =
            head.split_whitespace().nth(2).and_then(|size| size.parse().ok()).ok_or_else(damaged)?;
        if io::copy(&mut self.answers.by_ref().take(size), to)? < size {
            return Err(damaged());
        }
        self.answers.read_exact(&mut [0])
    }

    pub fn read(&mut self, object: &str) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.copy(object, &mut bytes).map(|()| bytes)
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        let _ = self.git.kill();
        let _ = self.git.wait();
    }
}

fn spawn(git: &mut Command) -> io::Result<Child> {
    git.spawn().map_err(|error| io::Error::other(format!("git cannot be run: {error}")))
}

fn succeeded(output: Output) -> io::Result<Vec<u8>> {
    let said = String::from_utf8_lossy(&output.stderr);
    let why = said.lines().next().map_or_else(|| output.status.to_string(), str::to_owned);
    if output.status.success() { Ok(output.stdout) } else { Err(io::Error::other(format!("git: {why}"))) }
}

/// Whether a name is `.git`, followed by any number of escapes.
fn needs_escape(name: &[u8]) -> bool {
    let (start, rest) = name.split_at(name.len().min(4));
    start.eq_ignore_ascii_case(b".git") && rest.iter().all(|byte| *byte == ESCAPE)
}

/// As fast-import reads a path.
fn quoted(path: &Path) -> String {
    let mut text = String::from('"');
    for (at, name) in path.as_os_str().as_bytes().split(|byte| *byte == b'/').enumerate() {
        text.extend((at > 0).then_some('/'));
        for byte in name.iter().copied().chain(needs_escape(name).then_some(ESCAPE)) {
            match byte {
                b' '..=b'~' if !b"\"\\".contains(&byte) => text.push(byte.into()),
                _ => text += &format!("\\{byte:03o}"),
            }
        }
    }
    text + "\""
}

fn unescaped(path: &[u8]) -> PathBuf {
    let names = path.split(|byte| *byte == b'/');
    let names = names
        .map(|name| if needs_escape(name) { name.strip_suffix(&[ESCAPE]).unwrap_or(name) } else { name });
    OsString::from_vec(names.collect::<Vec<_>>().join(&b'/')).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_comes_back_and_a_file_that_shrank_is_not_kept() {
        let folder = tempfile::tempdir().unwrap();
        let repository =
            Repository { folder: folder.path().join("r"), search_path: std::env::var("PATH").ok() };
        let empty = repository.import().unwrap().finish("refs/a/", None, &Attributes::default()).unwrap();
        let names: [&[u8]; 4] = [b"\"a\\\n\xff b", b"x/.GIT\x01/f", b"x/.git/HEAD", b"x/.gitignore"];
        let names = names.map(|name| PathBuf::from(OsString::from_vec(name.to_vec())));
        let mut import = repository.import().unwrap();
        names.iter().for_each(|name| assert!(import.put(name, 0o100_644, 3, &b"a\r\nmore"[..]).unwrap()));
        assert!(!import.put("short".as_ref(), 0o100_644, 3, &b"a"[..]).unwrap());
        let attributes = Attributes { usual_mode: 0o600, ..Attributes::default() };
        let full = import.finish("refs/a/", Some(&empty.tree), &attributes).unwrap();

        let differences = repository.differences(&empty.commit, &full.commit).unwrap();
        assert_eq!(differences.iter().map(|each| each.path.clone()).collect::<Vec<_>>(), names);
        assert_eq!(
            repository.reader().unwrap().read(&differences[0].new.as_ref().unwrap().id).unwrap(),
            b"a\r\n"
        );
        assert_eq!(repository.attributes(&full.commit).unwrap(), attributes);
        repository.drop_commits(&[empty.reference]).unwrap();
        assert_eq!(repository.references().unwrap(), [full.reference]);
        repository.run(&["fsck", "--strict"]).unwrap();
    }
}
