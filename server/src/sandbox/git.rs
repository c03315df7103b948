//! What a commit needs to write, and what git would run outside later.
//!
//! An earlier sandbox may have written anything in the folder, so no pointer there is taken at its word.

use std::fs;
use std::io::{self, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::plan::{Guard, Mount, Plan, real};

/// In the folder that all of a repository's worktrees share.
const STORES: [&str; 6] = ["objects", "refs", "logs", "reftable", "lfs", "rr-cache"];

/// Settings, and the pointers to them.
const SETTINGS: [&str; 8] =
    ["config", "config.worktree", "commondir", "gitdir", "hooks", "info", "modules", "worktrees"];

const PACKED_REFS: &str = "packed-refs";

/// Inside, where the real common folder is.
const MIRRORED: &str = "/run/repository";

/// Signing needs a key, and tidying up would prune the worktrees that cannot be seen.
pub const OVERRIDES: [(&str, &str); 4] =
    [("commit.gpgsign", "false"), ("tag.gpgsign", "false"), ("gc.auto", "0"), ("maintenance.auto", "false")];

pub fn arrange(plan: &mut Plan, folder: &Path, git: Option<&Path>) -> io::Result<()> {
    let pointer = folder.join(".git");
    let Some((own, common)) = locate(folder) else {
        // A repository that was made inside would have settings that git obeys outside.
        or_exists(fs::create_dir(&pointer))?;
        plan.protect(&pointer);
        return Ok(());
    };
    if own != pointer {
        plan.protect(&pointer);
        // The project's checkout, which linked agent folders lead to.
        plan.reveal(common.parent().filter(|_| common.ends_with(".git")).unwrap_or(&common));
    }
    let _ = fs::create_dir(common.join("logs"));
    if own != common {
        mirror(plan, &common)?;
    }
    plan.make_writable(&own);
    for store in STORES.map(|name| common.join(name)).into_iter().filter(|store| is_plain_folder(store)) {
        plan.make_writable(&store);
    }
    // Only what exists can be made read-only. None of these changes what git does.
    let folders: &[&str] =
        if own == common { &["hooks", "info", "modules", "worktrees"] } else { &["modules"] };
    folders.iter().try_for_each(|name| or_exists(fs::create_dir(own.join(name))))?;
    for (name, text) in [("config.worktree", ""), ("commondir", ".\n")] {
        or_exists(fs::File::create_new(own.join(name)).and_then(|mut file| file.write_all(text.as_bytes())))?;
    }
    SETTINGS.iter().for_each(|name| plan.protect(&own.join(name)));
    if let Some(git) = git {
        protect_what_settings_name(plan, folder, git)?;
    }
    Ok(())
}

/// Shows the common folder read-only, and yet lets git lock `packed-refs`. Without that it cannot delete even
/// `CHERRY_PICK_HEAD`, and complains after each commit.
///
/// Git puts a lock beside the file that up to five links lead to, and reads through any number. So the fifth link
/// is in a private folder. It cannot be replaced, so no ref is ever packed into a file that goes with the sandbox.
fn mirror(plan: &mut Plan, common: &Path) -> io::Result<()> {
    plan.add(common, Mount::Blank);
    plan.add(MIRRORED, Mount::From(common.to_owned(), false));
    for entry in fs::read_dir(common)?.flatten().filter(|entry| entry.file_name() != PACKED_REFS) {
        // A file is a link, since it is replaced when it changes.
        match is_plain_folder(&entry.path()) {
            true if plan.is_writable(&entry.path()) => {}
            true => plan.add(entry.path(), Mount::ReadOnly),
            false => plan.add(entry.path(), Mount::Link(Path::new(MIRRORED).join(entry.file_name()))),
        }
    }
    let mut link = common.join(PACKED_REFS);
    for next in (1..=5).map(|number| PathBuf::from(format!("/run/{PACKED_REFS}/{number}"))) {
        plan.add(std::mem::replace(&mut link, next.clone()), Mount::Link(next));
    }
    plan.add(&link, Mount::Link(Path::new(MIRRORED).join(PACKED_REFS)));
    plan.guard(&link, Guard::ReadOnly);
    Ok(())
}

/// The checkout's own git folder and the common one, if that repository acknowledges this checkout.
fn locate(folder: &Path) -> Option<(PathBuf, PathBuf)> {
    let pointer = folder.join(".git");
    if is_plain_folder(&pointer) {
        return crate::files::is_checkout(folder).then(|| (pointer.clone(), pointer));
    }
    let own = folder.join(line(&pointer)?.strip_prefix("gitdir: ")?).canonicalize().ok()?;
    if own.starts_with(folder) {
        return None;
    }
    if let Some(back) = line(&own.join("gitdir")) {
        let common = own.parent().filter(|above| above.ends_with("worktrees"))?.parent()?.to_owned();
        return (real(&own.join(back)) == pointer).then_some((own, common));
    }
    let is_submodule = folder.ancestors().skip(1).any(|above| own.starts_with(above.join(".git/modules")));
    (is_submodule && own.join("HEAD").is_file()).then(|| (own.clone(), own))
}

/// Included files, `core.hooksPath`, and hooks that are links into the checkout.
fn protect_what_settings_name(plan: &mut Plan, folder: &Path, git: &Path) -> io::Result<()> {
    let ask = |arguments: &[&str]| {
        let output = Command::new(git).args(arguments).current_dir(folder).stdin(Stdio::null()).output()?;
        io::Result::Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    };
    let origins = ask(&["config", "--list", "--show-origin", "--name-only", "-z"])?;
    for file in origins.split('\0').filter_map(|origin| origin.strip_prefix("file:")) {
        plan.protect(&real(&folder.join(file)));
    }
    let hooks = real(&folder.join(ask(&["rev-parse", "--git-path", "hooks"])?.trim_end_matches('\n')));
    if hooks == folder {
        return Ok(());
    }
    if plan.is_writable(&hooks) {
        fs::create_dir_all(&hooks)?;
    }
    // husky's hooks are one folder above those that git runs.
    plan.protect(&folder.join(".husky"));
    plan.protect(&hooks);
    fs::read_dir(&hooks).into_iter().flatten().flatten().for_each(|hook| plan.protect(&hook.path()));
    Ok(())
}

fn is_plain_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|file| file.is_dir())
}

fn line(path: &Path) -> Option<String> {
    let file = fs::File::options().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path);
    Some(io::read_to_string(file.ok()?.take(8192)).ok()?.trim_end().to_owned())
}

pub fn or_exists(made: io::Result<()>) -> io::Result<()> {
    made.or_else(|error| if error.kind() == io::ErrorKind::AlreadyExists { Ok(()) } else { Err(error) })
}
