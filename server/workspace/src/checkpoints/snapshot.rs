//! Commits the files on disk to the checkpoints' repository, reading only those that have changed. All of it blocks.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsStr;
use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use overpane_base::beneath::DRAFT_PREFIX;
use overpane_base::clock;
use overpane_shared::workspace::TaskId;
use serde::{Deserialize, Serialize};

use super::repository::{Attributes, Import, LINK, LeftOut, Repository, Written};
use super::scan::{self, Found, MOST_FILES, Reach, Root, Scan};

/// Of a file that is kept only because it is there.
const LARGEST_FILE: u64 = 16 << 20;

/// Of all such files, and apart from those of all that one action removes.
pub const MOST_BYTES: u64 = 2 << 30;

/// A file that changed this shortly before it was read could change again with the same stamp.
const TICK_MS: u64 = 20;
const COARSE_TICK_MS: u64 = 2000;

/// A file that is being written is read this many times.
const TRIES: usize = 3;

/// A draft from before this is one that a crash left behind.
pub static STARTED: LazyLock<u64> = LazyLock::new(clock::millis);

/// A snapshot is made a little after the moment that it is meant to show. A file that has changed since then is
/// taken as the last snapshot has it.
#[derive(Clone, Copy, Debug)]
pub enum Moment {
    Now,
    /// Before anything that was written at this time, in Unix milliseconds.
    Before(u64),
    /// After all that was written at this time. Files that are gone are taken to have gone by then.
    After(u64),
}

/// What the last snapshot of a task held. If its file is lost, the next snapshot reads everything.
#[derive(Default, Serialize, Deserialize)]
struct Cache {
    written: Written,
    attributes: Attributes,
    files: Vec<Cached>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Cached {
    path: Vec<u8>,
    /// Zero if it must be read again.
    stamp: u64,
    permissions: Option<u32>,
}

#[derive(Default)]
pub struct Snapshot {
    pub written: Written,
    pub attributes: Attributes,
    /// The files that had changed since its moment.
    pub late: Vec<PathBuf>,
    files: Vec<Cached>,
}

/// What a snapshot is to hold besides the sources.
pub enum Extra {
    /// Whatever is there, or else it fails.
    Paths(Vec<PathBuf>),
    /// As much as the limits allow, and names the rest.
    Archive,
    /// Each path with this mode and content, in place of what is on disk.
    Texts(Vec<(PathBuf, u32, Vec<u8>)>),
}

/// Takes the snapshots of one task, one at a time.
pub struct Camera {
    pub repository: Repository,
    pub root: Root,
    pub task: TaskId,
}

impl Camera {
    /// The files that git lists in `listing`, or with none those that no `.gitignore` names. Unless it is
    /// `for_checkpoint` it lasts only until the next, and may be the last one again.
    pub fn take(&self, listing: Option<&[u8]>, moment: Moment, for_checkpoint: bool) -> io::Result<Snapshot> {
        let began = clock::millis();
        let mut scan = match listing {
            Some(listing) => self.root.scan(scan::listed(listing), Reach::Sources),
            None => self.root.scan([Path::new("")], Reach::Sources),
        };
        scan.files.retain(|file| !self.is_draft(file));
        let bytes: u64 = scan.files.iter().map(|file| file.size).filter(|size| *size <= LARGEST_FILE).sum();
        if scan.is_cut_short || bytes > MOST_BYTES {
            return Err(too_much("it holds", "that are not ignored"));
        }
        let path = cache_path(&self.repository, self.task);
        let cache: Option<Cache> = fs::read(&path).ok().and_then(|bytes| postcard::from_bytes(&bytes).ok());
        let commit = |cache| self.commit(&scan, cache, moment, began, for_checkpoint);
        let (snapshot, is_new) = match cache {
            // Its tree may have gone with the repository.
            Some(cache) => commit(Some(cache)).or_else(|_| commit(None))?,
            None => commit(None)?,
        };
        let Snapshot { written, attributes, files, late } = snapshot;
        let cache = Cache { written, attributes, files };
        if is_new {
            let draft = path.with_extension("new");
            fs::write(&draft, postcard::to_stdvec(&cache).map_err(io::Error::other)?)?;
            fs::rename(draft, path)?;
        }
        Ok(Snapshot { written: cache.written, attributes: cache.attributes, files: cache.files, late })
    }

    /// A checkpoint's commit: a snapshot with more in it. Also gives the stamp of each file that was added.
    pub fn extend(
        &self,
        base: Option<&Snapshot>,
        extra: Extra,
    ) -> io::Result<(Snapshot, HashMap<PathBuf, u64>)> {
        let whole = Attributes { usual_mode: 0o644, is_partial: true, ..Attributes::default() };
        let mut attributes = base.map_or(whole, |base| base.attributes.clone());
        let (mut import, mut stamps) = (self.repository.import()?, HashMap::new());
        let added = match extra {
            Extra::Texts(texts) => texts.iter().try_for_each(|(path, mode, bytes)| {
                attributes.left_out.remove(&*path.to_string_lossy());
                if !attributes.modes.contains_key(&*path.to_string_lossy()) && mode & 0o100 != 0 {
                    attributes.modes.insert(path.to_string_lossy().into_owned(), 0o755);
                }
                import.put(path, *mode, bytes.len() as u64, &bytes[..]).map(drop)
            }),
            Extra::Paths(paths) => {
                let scan = self.root.scan(paths.iter().map(PathBuf::as_path), Reach::Everything);
                if scan.is_cut_short || scan.files.iter().map(|file| file.size).sum::<u64>() > MOST_BYTES {
                    return Err(too_much("that is", "to keep"));
                }
                let added = self.add(&mut import, &scan, &mut attributes, &mut stamps);
                let mut lacked = scan.files.iter().map(|file| &file.path).chain(&scan.unreadable);
                let lacked =
                    lacked.find_map(|path| attributes.left_out.get_key_value(&*path.to_string_lossy()));
                added.and(
                    lacked
                        .map_or(Ok(()), |(path, out)| Err(io::Error::other(format!("{path}: {}", out.why)))),
                )
            }
            Extra::Archive => {
                let held = base.map_or(&[][..], |base| &base.files);
                let mut scan = self.root.scan([Path::new("")], Reach::Archive);
                scan.files.retain(|file| find(held, &file.path).is_none_or(|held| held.stamp != file.stamp));
                for file in past_the_limit(&mut scan.files) {
                    leave_out(&mut attributes, &file.path, TOO_LARGE_TO_ARCHIVE, file.stamp);
                }
                self.add(&mut import, &scan, &mut attributes, &mut stamps)
            }
        };
        if let Err(error) = added {
            return Err(import.explain(error));
        }
        let written =
            import.finish(&prefix(self.task, true), base.map(|base| &*base.written.tree), &attributes)?;
        Ok((Snapshot { written, attributes, ..Snapshot::default() }, stamps))
    }

    fn add(
        &self,
        import: &mut Import,
        scan: &Scan,
        attributes: &mut Attributes,
        stamps: &mut HashMap<PathBuf, u64>,
    ) -> io::Result<()> {
        attributes.folders.extend(scan.folders.clone());
        scan.unreadable.iter().for_each(|path| leave_out(attributes, path, UNREADABLE, 0));
        for file in &scan.files {
            let name = file.path.to_string_lossy().into_owned();
            attributes.left_out.remove(&name);
            match self.put(import, file)? {
                Ok(Some(read)) => {
                    match read.is_link || read.permissions == attributes.usual_mode {
                        true => attributes.modes.remove(&name),
                        false => attributes.modes.insert(name, read.permissions),
                    };
                    stamps.insert(read.path, read.stamp);
                }
                Ok(None) => {}
                Err(why) => leave_out(attributes, &file.path, why, file.stamp),
            }
        }
        Ok(())
    }

    /// Also says whether it differs from the cache.
    fn commit(
        &self,
        scan: &Scan,
        cache: Option<Cache>,
        moment: Moment,
        began: u64,
        for_checkpoint: bool,
    ) -> io::Result<(Snapshot, bool)> {
        let held = cache.as_ref().map_or(&[][..], |cache| &cache.files);
        let now = clock::millis();
        // A time in the future is another machine's, as on a network disk, and says nothing.
        let is_late = |at: u64| match moment {
            Moment::Now => false,
            Moment::Before(time) => (time..=now).contains(&at),
            Moment::After(time) => (time + 1..=now).contains(&at),
        };
        let was_left_out = |path: &Path| {
            let name = path.to_string_lossy();
            cache.as_ref().is_some_and(|cache| cache.attributes.left_out.contains_key(&*name))
        };
        let (mut next, mut unread, mut gone) = (Snapshot::default(), Vec::new(), Vec::new());
        let mut rest = held.iter().peekable();
        for file in &scan.files {
            let name = file.path.as_os_str().as_bytes();
            gone.extend(std::iter::from_fn(|| rest.next_if(|old| *old.path < *name)));
            match rest.next_if(|old| old.path == name) {
                Some(old) if old.stamp == file.stamp => next.files.push(old.clone()),
                // One that has grown too large only since the moment is late, like any other.
                old if file.size > LARGEST_FILE
                    && (!is_late(file.changed_at) || was_left_out(&file.path)) =>
                {
                    let why = format!("over {} MiB", LARGEST_FILE >> 20);
                    leave_out(&mut next.attributes, &file.path, &why, file.stamp);
                    gone.extend(old);
                }
                None if is_late(file.changed_at) && cache.is_none() => {
                    leave_out(&mut next.attributes, &file.path, "changed before the first checkpoint", 0);
                }
                old if is_late(file.changed_at) => {
                    next.files.extend(old.cloned());
                    next.late.push(file.path.clone());
                }
                _ => unread.push(file),
            }
        }
        gone.extend(rest);
        scan.unreadable.iter().for_each(|path| leave_out(&mut next.attributes, path, UNREADABLE, 0));
        let went_late = |path: &Path| {
            matches!(moment, Moment::Before(_)) && self.root.folder_changed_at(path).is_some_and(is_late)
        };
        let is_kept = |old: &mut &Cached| !next.attributes.leaves_out(old.path()) && went_late(old.path());
        next.files.extend(gone.extract_if(.., is_kept).cloned());
        // One that was left out was there all the same. If it were missing here, an undo would delete it.
        for (name, left_out) in cache.iter().flat_map(|cache| &cache.attributes.left_out) {
            let path = Path::new(name);
            if self.root.find(path).map_or_else(|| went_late(path), |file| is_late(file.changed_at)) {
                next.attributes.left_out.entry(name.clone()).or_insert_with(|| left_out.clone());
            }
        }
        if let Some(cache) =
            cache.as_ref().filter(|_| !for_checkpoint && unread.is_empty() && gone.is_empty())
            && cache.attributes.left_out == next.attributes.left_out
        {
            next.files.sort_by(|one, other| one.path.cmp(&other.path));
            return Ok((
                Snapshot { written: cache.written.clone(), attributes: cache.attributes.clone(), ..next },
                false,
            ));
        }

        let mut import = self.repository.import()?;
        gone.iter().for_each(|old| import.remove(old.path()));
        for file in unread {
            match self.put(&mut import, file) {
                Ok(Ok(Some(read))) => next.files.push(Cached::of(&read, began)),
                Ok(Ok(None)) => import.remove(&file.path),
                Ok(Err(why)) => {
                    import.remove(&file.path);
                    leave_out(&mut next.attributes, &file.path, why, file.stamp);
                }
                Err(error) => return Err(import.explain(error)),
            }
        }
        next.files.sort_by(|one, other| one.path.cmp(&other.path));
        note_permissions(&next.files, &mut next.attributes);
        let tree = cache.as_ref().map(|cache| &*cache.written.tree);
        next.written = import.finish(&prefix(self.task, for_checkpoint), tree, &next.attributes)?;
        Ok((next, true))
    }

    /// Gives the file as it was read, `None` if it has gone, or why it cannot be kept.
    fn put(&self, import: &mut Import, file: &Found) -> io::Result<Result<Option<Found>, &'static str>> {
        let unopened = |error: io::Error| match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory => Ok(Ok(None)),
            _ => Ok(Err(UNREADABLE)),
        };
        let place = match self.root.folder.place(&file.path) {
            Ok(place) => place,
            Err(error) => return unopened(error),
        };
        if file.is_link {
            return match place.read_link() {
                Ok(_) if file.path.ends_with(".gitmodules") => Ok(Err("git takes no link of this name")),
                Ok(target) => {
                    let target = target.as_os_str().as_bytes();
                    import.put(&file.path, LINK, target.len() as u64, target).map(|_| Ok(Some(file.clone())))
                }
                Err(error) => unopened(error),
            };
        }
        for _ in 0..TRIES {
            let opened = match place.open() {
                Ok(opened) => opened,
                Err(error) => return unopened(error),
            };
            let Some(read) = Found::of(&file.path, &rustix::fs::fstat(&opened)?) else { return Ok(Ok(None)) };
            let mode = if read.permissions & 0o100 == 0 { 0o100_644 } else { 0o100_755 };
            if import.put(&file.path, mode, read.size, opened)? {
                return Ok(Ok(Some(read)));
            }
        }
        Ok(Err("it kept changing"))
    }

    /// It removes one that an earlier server left.
    fn is_draft(&self, file: &Found) -> bool {
        let name = file.path.as_os_str().as_bytes().rsplit(|byte| *byte == b'/').next().unwrap_or_default();
        let random = name.strip_prefix(DRAFT_PREFIX.as_bytes());
        let is_draft = random.is_some_and(|rest| rest.len() == 16 && rest.iter().all(u8::is_ascii_hexdigit));
        if is_draft && file.changed_at + TICK_MS < *STARTED {
            let _ = self.root.folder.place(&file.path).and_then(|place| place.remove_file());
        }
        is_draft
    }
}

const UNREADABLE: &str = "it cannot be read";
pub const TOO_LARGE_TO_ARCHIVE: &str = "past the 2 GiB that an archive keeps";

impl Cached {
    fn of(file: &Found, began: u64) -> Self {
        let tick = if file.changed_at.is_multiple_of(1000) { COARSE_TICK_MS } else { TICK_MS };
        Self {
            path: file.path.as_os_str().as_bytes().to_vec(),
            stamp: if file.changed_at + tick < began { file.stamp } else { 0 },
            permissions: (!file.is_link).then_some(file.permissions),
        }
    }

    fn path(&self) -> &Path {
        OsStr::from_bytes(&self.path).as_ref()
    }
}

/// Takes out the largest, until the rest is within [`MOST_BYTES`].
pub fn past_the_limit(files: &mut Vec<Found>) -> Vec<Found> {
    files.sort_by_key(|file| file.size);
    let mut total = 0;
    let fitting = files.iter().take_while(|file| {
        total += file.size;
        total <= MOST_BYTES
    });
    let count = fitting.count();
    files.split_off(count)
}

/// How the refs of a task's commits begin. A time in milliseconds follows.
pub fn prefix(task: TaskId, for_checkpoint: bool) -> String {
    format!("refs/{}/{task}/", if for_checkpoint { "checkpoints" } else { "baselines" })
}

pub fn cache_path(repository: &Repository, task: TaskId) -> PathBuf {
    repository.folder.join(format!("task-{task}.cache"))
}

fn find<'a>(files: &'a [Cached], path: &Path) -> Option<&'a Cached> {
    files.binary_search_by(|file| file.path[..].cmp(path.as_os_str().as_bytes())).ok().map(|at| &files[at])
}

fn leave_out(attributes: &mut Attributes, path: &Path, why: &str, stamp: u64) {
    attributes.left_out.insert(path.to_string_lossy().into_owned(), LeftOut { why: why.to_owned(), stamp });
}

fn note_permissions(files: &[Cached], attributes: &mut Attributes) {
    let mut counts = BTreeMap::<u32, usize>::new();
    files.iter().filter_map(|file| file.permissions).for_each(|mode| *counts.entry(mode).or_default() += 1);
    let usual = counts.into_iter().max_by_key(|(_, count)| *count).map_or(0o644, |(mode, _)| mode);
    let unusual = |file: &Cached| {
        let mode = file.permissions.filter(|mode| *mode != usual)?;
        Some((file.path().to_string_lossy().into_owned(), mode))
    };
    (attributes.usual_mode, attributes.modes) = (usual, files.iter().filter_map(unusual).collect());
}

fn too_much(start: &str, end: &str) -> io::Error {
    let why = format!("{start} more than {MOST_FILES} files or {} GiB {end}", MOST_BYTES >> 30);
    io::Error::new(ErrorKind::FileTooLarge, why)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use overpane_base::beneath::Folder;

    use super::*;

    /// Further from what came before and comes after than a file's time is coarse.
    fn moment() -> u64 {
        std::thread::sleep(Duration::from_millis(2 * TICK_MS));
        let now = clock::millis();
        std::thread::sleep(Duration::from_millis(2 * TICK_MS));
        now
    }

    #[test]
    fn a_file_that_was_left_out_is_still_named_if_it_has_changed_since_the_moment() {
        let (work, state) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let (path, state) = (work.path(), state.path().to_owned());
        let repository = Repository { folder: state.join("r"), search_path: std::env::var("PATH").ok() };
        let root = Root { path: path.to_owned(), folder: Folder::open(path).unwrap(), state };
        let camera = Camera { repository, root, task: TaskId(1) };
        let left_out = |moment| -> Vec<String> {
            camera.take(None, moment, true).unwrap().attributes.left_out.into_keys().collect()
        };
        for name in ["goes", "shrinks"] {
            fs::File::create(path.join(name)).unwrap().set_len(LARGEST_FILE + 1).unwrap();
        }
        let first = moment();
        fs::write(path.join("unread"), "mine").unwrap();
        assert_eq!(left_out(Moment::Before(first)), ["goes", "shrinks", "unread"]);

        let second = moment();
        fs::remove_file(path.join("goes")).unwrap();
        ["shrinks", "unread"].iter().for_each(|name| fs::write(path.join(name), "small").unwrap());
        assert_eq!(left_out(Moment::Before(second)), ["goes", "shrinks", "unread"]);
        assert_eq!(left_out(Moment::After(second)), ["shrinks", "unread"]);
        assert_eq!(left_out(Moment::Now), [""; 0]);
    }
}
