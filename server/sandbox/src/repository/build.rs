//! Makes a private repository from the real one, and gives it the real one's settings.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};

use anyhow::Result;
use overpane_base::beneath::Folder;
use overpane_base::files;

use super::side::{DETACHED, Seen, file_in, put_in};
use super::{LAST, REAL, Repository, SETTINGS, State};
use crate::secrets::fits;

/// Refs that are copied in. The person's stashes are not.
const SHARED_REFS: [&str; 4] = ["refs/heads/", "refs/tags/", "refs/remotes/", "refs/notes/"];

/// Settings of the real repository's own layout, and those that would lead out of the sandbox.
const LEFT_OUT: &str = "
    core.bare core.worktree core.repositoryformatversion core.splitindex core.fsmonitor index.sparse extensions.*
    include.* includeif.* http.*proxy remote.*.proxy";

pub fn is_shared(name: &str) -> bool {
    SHARED_REFS.iter().any(|start| name.starts_with(start))
}

impl Repository {
    /// The names in it at which the real one's are mounted.
    pub(super) fn mount_points(&self) -> &'static [&'static str] {
        if self.setup.own == self.setup.common { &["modules", "hooks"] } else { &["modules"] }
    }

    /// While a sandbox runs, they cannot be changed.
    pub(super) fn make_mount_points(&self, is_alone: bool) -> io::Result<()> {
        [&self.private, &self.store.join("settings")]
            .into_iter()
            .try_for_each(|it| files::create_folder(it))?;
        fs::set_permissions(&self.private, Permissions::from_mode(0o700))?;
        for name in self.mount_points().iter().filter(|_| is_alone) {
            put_in(&self.private, name, None).and_then(|()| fs::create_dir(self.private.join(name)))?;
        }
        Ok(())
    }

    /// Those of a git that ended with its sandbox.
    pub(super) fn clear_locks(&self) {
        ["index.lock", "HEAD.lock", "packed-refs.lock"]
            .iter()
            .for_each(|name| drop(put_in(&self.private, name, None)));
    }

    /// In place, since a sandbox may have it mounted. What was there is kept until the next time.
    pub(super) fn build(&self) -> Result<()> {
        let outside = self.see_outside()?;
        let mut refs: BTreeMap<String, String> = outside.refs.clone();
        refs.retain(|name, _| is_shared(name) || name == DETACHED);
        let is_sparse = self.tracks_protected(refs.values())?;
        let mut state = State { head: outside.head.clone(), refs, is_sparse, ..State::default() };
        ["draft", "previous", LAST].iter().try_for_each(|name| self.remove_from_store(name))?;
        self.draft(&outside, &state)?;
        self.make_mount_points(false)?;
        let (store, private) = (Folder::open(&self.store)?, Folder::open(&self.private)?);
        let (previous, draft) = (store.make_folder("previous".as_ref())?, store.folder("draft".as_ref())?);
        for name in
            private.names()?.iter().filter(|name| !self.mount_points().iter().any(|fixed| name == fixed))
        {
            let place = private.place(name.as_ref())?;
            place.move_to(&previous.place(name.as_ref())?).or_else(|_| place.remove_all())?;
        }
        for name in draft.names()? {
            draft.place(name.as_ref())?.move_to(&private.place(name.as_ref())?)?;
        }
        self.write_settings(&state)?;
        self.import_index(&mut state)?;
        self.import_merge(&outside, &mut state)?;
        self.restore_stashes(&outside)?;
        Ok(self.save(&state)?)
    }

    fn draft(&self, outside: &Seen, state: &State) -> Result<()> {
        let (draft, common) = (self.store.join("draft"), &self.setup.common);
        ["objects/pack", "refs/heads", "refs/tags", "info"]
            .iter()
            .try_for_each(|it| fs::create_dir_all(draft.join(it)))?;
        let put = |name: &str, text: &str| put_in(&draft, name, Some(text));
        put(
            "HEAD",
            &state.refs.get(DETACHED).map_or(format!("ref: {}\n", state.head), |id| format!("{id}\n")),
        )?;
        let borrowed = self.setup.borrowed.iter().map(|path| format!("{}\n", path.display()));
        put("objects/info/alternates", &(format!("{REAL}/objects\n") + &borrowed.collect::<String>()))?;
        let format = self.outside(&["rev-parse", "--show-object-format"]).text()?;
        let settings = format!(
            "[core]\n\trepositoryformatversion = 1\n\tbare = false\n\tlogallrefupdates = true\n\
             [extensions]\n\tobjectformat = {format}\n[include]\n\tpath = {SETTINGS}/config\n"
        );
        put("config", &settings)?;
        let mut refs = self.restored_refs(outside)?;
        refs.extend(state.refs.clone());
        refs.remove(DETACHED);
        put("packed-refs", &refs.iter().map(|(name, id)| format!("{id} {name}\n")).collect::<String>())?;
        for (name, target) in outside.symbolic.iter().filter(|(name, _)| is_shared(name)) {
            put(name, &format!("ref: {target}\n"))?;
        }
        for name in ["shallow", "info/attributes"] {
            put_in(&draft, name, file_in(common, name).as_deref())?;
        }
        // What an agent writes for itself in those is not the task's work.
        let own = self.setup.private.iter().map(|path| format!("\n/{}/", escaped(path)));
        put(
            "info/exclude",
            &(file_in(common, "info/exclude").unwrap_or_default() + &own.collect::<String>() + "\n"),
        )?;
        symlink(format!("{SETTINGS}/sparse-checkout"), draft.join("info/sparse-checkout"))?;
        if self.setup.own != *common {
            symlink(common.join("hooks"), draft.join("hooks"))?;
        }
        Ok(())
    }

    /// Git cannot write a protected file, and would fail half-way through a merge that changes one. Left out of a
    /// sparse checkout, it changes only in the index, and the exchange writes it.
    pub(super) fn write_settings(&self, state: &State) -> Result<()> {
        let listed = self.outside(&["config", "--list", "--show-scope", "-z"]).text()?;
        let fields: Vec<&str> = listed.split_terminator('\0').collect();
        let own = fields.chunks_exact(2).filter(|pair| ["local", "worktree"].contains(&pair[0]));
        let mut settings: Vec<(&str, &str)> =
            own.map(|pair| pair[1].split_once('\n').unwrap_or((pair[1], "true"))).collect();
        settings.retain(|(key, _)| !LEFT_OUT.split_whitespace().any(|pattern| fits(pattern, key)));
        let was_sparse =
            settings.iter().rfind(|(key, _)| *key == "core.sparsecheckout").is_some_and(|it| it.1 == "true");
        let patterns = file_in(&self.setup.own, "info/sparse-checkout").filter(|_| was_sparse);
        let mut patterns = patterns.unwrap_or_else(|| "/*\n".to_owned());
        if state.is_sparse {
            settings.extend([("core.sparsecheckout", "true"), ("core.sparsecheckoutcone", "false")]);
            settings.push(("sparse.expectfilesoutsideofpatterns", "true"));
            patterns.extend(
                self.setup.protected.iter().map(|path| format!("\n!/{0}\n!/{0}/**\n", escaped(path))),
            );
        }
        let config: String = settings.into_iter().filter_map(|(key, value)| setting(key, value)).collect();
        for (name, text) in [("sparse-checkout", patterns), ("config", config)] {
            let folder = self.store.join("settings");
            if file_in(&folder, name).as_ref() != Some(&text) {
                put_in(&folder, name, Some(&text))?;
            }
        }
        Ok(())
    }
}

/// As a file of git's settings has it.
fn setting(key: &str, value: &str) -> Option<String> {
    let quoted =
        |text: &str| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"));
    let (section, name) = key.rsplit_once('.')?;
    let heading =
        section.split_once('.').map_or(section.to_owned(), |(top, sub)| format!("{top} {}", quoted(sub)));
    Some(format!("[{heading}]\n\t{name} = {}\n", quoted(value)))
}

/// As a pattern that matches only this path.
fn escaped(path: &str) -> String {
    path.chars().flat_map(|it| "\\*?[ ".contains(it).then_some('\\').into_iter().chain([it])).collect()
}
