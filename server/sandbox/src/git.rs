//! Puts a private repository in the place of a checkout's own, and protects what git would run outside later.
//!
//! An earlier sandbox may have written anything in the folder, so no pointer there is taken at its word.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use overpane_base::git_layout::{line, read_worktrees};

use super::plan::{Guard, Mount, Plan, real};
use super::repository::{REAL, SETTINGS};
use super::tenancy::Tenancy;

/// Signing needs a key, and tidying up is for the real repository.
pub const OVERRIDES: [(&str, &str); 4] =
    [("commit.gpgsign", "false"), ("tag.gpgsign", "false"), ("gc.auto", "0"), ("maintenance.auto", "false")];

/// A checkout's own git folder, and the one that all the repository's checkouts share.
pub struct Layout {
    pub own: PathBuf,
    pub common: PathBuf,
    /// The folders of objects that the repository borrows.
    pub borrowed: Vec<PathBuf>,
}

/// `None` for a folder that is no checkout.
pub fn arrange(
    plan: &mut Plan,
    folder: &Path,
    git: Option<&Path>,
    tenancy: &Tenancy,
) -> io::Result<Option<Layout>> {
    let pointer = folder.join(".git");
    let Some(((own, common), git)) = locate(folder).zip(git) else {
        // A repository that was made inside would have settings that git obeys outside.
        plan.reserve(&pointer, Guard::ReadOnly);
        return Ok(None);
    };
    let ask = |arguments: &[&str]| {
        let mut command = Command::new(git);
        command.args(["-c", "core.quotePath=false"]).args(arguments).current_dir(folder).env("GIT_DIR", &own);
        io::Result::Ok(String::from_utf8_lossy(&command.stdin(Stdio::null()).output()?.stdout).into_owned())
    };
    if own != pointer {
        plan.protect(&pointer);
        // The project's checkout, which linked agent folders lead to.
        plan.reveal(common.parent().filter(|_| common.ends_with(".git")).unwrap_or(&common));
    }
    if own != common && plan.is_writable(&common) {
        plan.pin_folders_above(&common);
        plan.add(&common, Mount::ReadOnly);
    }
    let counts = if common.join("objects/info/alternates").exists() {
        ask(&["count-objects", "-v"])?
    } else {
        String::new()
    };
    let borrowed: Vec<PathBuf> =
        counts.lines().filter_map(|line| Some(line.strip_prefix("alternate: ")?.into())).collect();
    borrowed.iter().for_each(|objects| plan.reveal(objects));
    plan.add(REAL, Mount::From(common.clone(), false));
    plan.add(SETTINGS, Mount::From(tenancy.folder().join("settings"), false));
    plan.add(&own, Mount::From(tenancy.git_folder(), true));
    // Their own files name them by these paths.
    for path in
        ["modules", "hooks"].map(|name| own.join(name)).into_iter().take(if own == common { 2 } else { 1 })
    {
        plan.add(&path, if is_plain_folder(&path) { Mount::ReadOnly } else { Mount::Blank });
    }
    protect_what_settings_name(plan, folder, ask)?;
    for listed in read_worktrees(
        &ask(&["worktree", "list", "--porcelain", "-z"])?.split('\0').map(str::to_owned).collect::<Vec<_>>(),
    ) {
        // Another task's files, in this one's folder.
        if Path::new(&listed.path) != folder && Path::new(&listed.path).starts_with(folder) {
            plan.protect(listed.path.as_ref());
        }
    }
    Ok(Some(Layout { own, common, borrowed }))
}

/// Those two folders, if that repository acknowledges this checkout.
fn locate(folder: &Path) -> Option<(PathBuf, PathBuf)> {
    let pointer = folder.join(".git");
    if is_plain_folder(&pointer) {
        return overpane_base::files::is_checkout(folder).then(|| (pointer.clone(), pointer));
    }
    let own = folder.join(line(folder, ".git")?.strip_prefix("gitdir: ")?).canonicalize().ok()?;
    if own.starts_with(folder) {
        return None;
    }
    if let Some(back) = line(&own, "gitdir") {
        let common = own.parent().filter(|above| above.ends_with("worktrees"))?.parent()?.to_owned();
        return (real(&own.join(back)) == pointer).then_some((own, common));
    }
    let is_submodule = folder.ancestors().skip(1).any(|above| own.starts_with(above.join(".git/modules")));
    (is_submodule && own.join("HEAD").is_file()).then(|| (own.clone(), own))
}

/// Included files, `core.hooksPath`, and hooks that are links into the checkout.
fn protect_what_settings_name(
    plan: &mut Plan,
    folder: &Path,
    ask: impl Fn(&[&str]) -> io::Result<String>,
) -> io::Result<()> {
    let origins = ask(&["config", "--list", "--show-origin", "--name-only", "-z"])?;
    for file in origins.split('\0').filter_map(|origin| origin.strip_prefix("file:")) {
        plan.protect(&real(&folder.join(file)));
    }
    let hooks = real(&folder.join(ask(&["rev-parse", "--git-path", "hooks"])?.trim_end_matches('\n')));
    if hooks == folder {
        return Ok(());
    }
    // husky's hooks are one folder above those that git runs.
    plan.protect(&folder.join(".husky"));
    plan.reserve(&hooks, Guard::ReadOnly);
    fs::read_dir(&hooks).into_iter().flatten().flatten().for_each(|hook| plan.protect(&hook.path()));
    Ok(())
}

fn is_plain_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|file| file.is_dir())
}
