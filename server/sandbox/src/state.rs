//! An agent's own files: what it keeps is writable, and what it would obey outside later is not.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use overpane_agents::manifest::{StateKind, StatePath};
pub use overpane_agents::manifest::{expand, variable};
use overpane_base::files;

use super::plan::{Guard, Mount, Plan, real};
use super::secrets::fits;
use super::tenancy::or_exists;

/// Folders of a project from which agents take settings and hooks.
const PROJECT_FOLDERS: [&str; 7] =
    [".claude", ".codex", ".gemini", ".kimi-code", ".opencode", ".pi", ".qwen"];

/// The same, but protected only where they exist.
const PROJECT_FILES: [&str; 7] = [
    ".agents",
    ".github/copilot",
    ".github/extensions",
    ".github/hooks",
    ".mcp.json",
    "opencode.json",
    "opencode.jsonc",
];

fn find(state: &StatePath, variables: &BTreeMap<String, String>) -> Option<PathBuf> {
    state.find(variables).map(|path| real(&path))
}

/// What no sandbox may read.
pub(super) fn hidden(state: &StatePath, variables: &BTreeMap<String, String>) -> Vec<PathBuf> {
    find(state, variables).iter().flat_map(|path| state.hidden.iter().map(|name| path.join(name))).collect()
}

/// What other agents' sandboxes must not read.
pub(super) fn secrets(state: &StatePath, variables: &BTreeMap<String, String>) -> Vec<PathBuf> {
    let Some(path) = find(state, variables) else { return Vec::new() };
    match state.kind {
        StateKind::Json => vec![path],
        _ => state.sign_in.iter().map(|name| path.join(name)).collect(),
    }
}

pub(super) fn arrange(
    state: &StatePath,
    plan: &mut Plan,
    variables: &BTreeMap<String, String>,
) -> io::Result<()> {
    let Some(path) = find(state, variables) else { return Ok(()) };
    if state.kind == StateKind::Json {
        path.parent().map_or(Ok(()), files::create_folder)?;
        let file = fs::File::options().write(true).create_new(true).mode(0o600).open(&path);
        or_exists(file.and_then(|mut file| file.write_all(b"{}\n")))?;
        plan.add(path, Mount::Copy);
        return Ok(());
    }
    files::create_folder(&path)?;
    plan.pin_folders_above(&path);
    if state.kind == StateKind::Data {
        plan.add(&path, Mount::Writable);
        for folder in state.private.iter().map(|name| path.join(name)) {
            files::create_folder(&folder)?;
            plan.add(folder, Mount::Private);
        }
        return Ok(());
    }
    plan.add(&path, Mount::Private);
    let mut folders = state.shared.iter().filter(|name| name.ends_with('/'));
    folders.try_for_each(|name| files::create_folder(&path.join(name)))?;
    for entry in fs::read_dir(&path)?.flatten() {
        let (name, entry) = (entry.file_name(), entry.path());
        let is_in = |list: &[String]| {
            list.iter().any(|pattern| fits(pattern.trim_end_matches('/'), &name.to_string_lossy()))
        };
        let is_shared = is_in(&state.shared) || is_in(&state.sign_in);
        if is_in(&state.private) || is_in(&["*.lock".to_owned(), "*.tmp*".to_owned()]) || !entry.exists() {
            continue;
        } else if is_in(&state.copied) && !is_shared && entry.is_file() {
            plan.add(entry, Mount::Copy);
        } else if entry.is_symlink() {
            let target = real(&entry);
            if is_shared {
                plan.add(&target, Mount::Writable)
            } else {
                plan.protect(&target)
            }
            plan.add(entry, Mount::Link(target));
        } else {
            plan.add(entry, if is_shared { Mount::Writable } else { Mount::ReadOnly });
        }
    }
    Ok(())
}

/// Agents' settings in a folder that they work in.
pub fn protect_project(plan: &mut Plan, folder: &Path) {
    PROJECT_FOLDERS.iter().for_each(|name| plan.reserve(&folder.join(name), Guard::Private));
    PROJECT_FILES.iter().for_each(|name| plan.protect(&folder.join(name)));
}
