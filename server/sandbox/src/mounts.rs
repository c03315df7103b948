//! Decides what a sandbox sees of the machine's files. All of it blocks.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use overpane_agents::hooks::Hooks;
use overpane_base::files;
use overpane_base::home::{Home, user_home};

use super::git::{self, Layout};
use super::plan::{BLANKS, Mount, Plan, real};
use super::state::{self, expand};
use super::tenancy::Tenancy;
use super::{Request, STATE_LINK, Settings, caches, secrets};

/// Empty inside. They hold other programs' sockets.
const PRIVATE: [&str; 3] = ["/tmp", "/var/tmp", "/run"];

/// Links that lead into those on some systems, and that programs need.
const NEEDED: [&str; 2] = ["/etc/resolv.conf", "/run/current-system"];

impl Request {
    pub(super) fn places(
        &self,
        settings: &Settings,
        env: &BTreeMap<String, String>,
    ) -> BTreeMap<String, String> {
        let of_agents = self.catalog.all().flat_map(|agent| &agent.state).flat_map(|place| &place.path);
        let Settings { writable, hidden, visible, .. } = settings;
        let named = of_agents.chain(writable).chain(hidden).chain(visible).map(String::as_str);
        let names = named.chain(secrets::FILES.split_whitespace()).filter_map(state::variable);
        let given = names.filter_map(|name| Some((name.to_owned(), env.get(name)?.clone())));
        [("HOME".to_owned(), user_home().to_string_lossy().into_owned())].into_iter().chain(given).collect()
    }

    pub(super) fn plan(
        &self,
        settings: &Settings,
        folder: &Path,
        cwd: &Path,
        places: &BTreeMap<String, String>,
    ) -> Result<(Plan, Option<Layout>)> {
        // The launch's home can differ from the account's, and both have keys.
        let own_places = self.places(settings, &overpane_base::environment::own());
        let everywhere = |paths: &mut dyn Iterator<Item = &str>| -> Vec<PathBuf> {
            let found = paths.flat_map(|path| [expand(path, places), expand(path, &own_places)]);
            found.flatten().map(|path| real(&path)).collect()
        };
        let listed = |paths: &[String]| everywhere(&mut paths.iter().map(String::as_str));
        let (homes, cwd) = (everywhere(&mut ["~"].into_iter()), real(cwd));
        self.check(folder, &cwd, &homes)?;

        let mut plan = Plan::default();
        plan.bwrap =
            self.tool(folder, "bwrap").context("bwrap is not on the server's PATH. Install bubblewrap")?;
        for private in PRIVATE.map(Path::new).into_iter().filter(|path| path.is_dir()) {
            plan.add(real(private), Mount::Private);
        }
        plan.add(format!("/run/user/{}", rustix::process::getuid().as_raw()), Mount::Private);
        let needed =
            NEEDED.map(|path| if path.starts_with("/run") { path.into() } else { real(Path::new(path)) });
        homes.iter().chain(&needed).for_each(|path| plan.reveal(path));
        plan.add(folder, Mount::Writable);
        for path in listed(&settings.writable).into_iter().filter(|path| path.exists()) {
            plan.add(path, Mount::Writable);
        }

        let mut hidden = everywhere(&mut secrets::FILES.split_whitespace());
        hidden.extend(listed(&settings.hidden));
        for agent in self.catalog.all() {
            for place in &agent.state {
                hidden.extend(state::hidden(place, places));
                if self.agent.as_ref() == Some(&agent.kind) {
                    let failed = || format!("cannot prepare the state of {}", agent.label);
                    state::arrange(place, &mut plan, places).with_context(failed)?;
                } else {
                    hidden.extend(state::secrets(place, places));
                }
            }
        }
        let in_folder = || format!("cannot prepare {folder:?}");
        let (git, tenancy) = (self.tool(folder, "git"), Tenancy::of(&self.home, folder));
        let layout = git::arrange(&mut plan, folder, git.as_deref(), &tenancy).with_context(in_folder)?;
        [folder, &cwd].iter().for_each(|at| state::protect_project(&mut plan, at));

        let blank = self.arrange_own(&mut plan).context("cannot prepare its folder")?;
        let visible = listed(&settings.visible);
        hidden.extend(secrets::sockets().into_iter().filter(|socket| !socket.starts_with(folder)));
        hidden.retain(|path| !visible.iter().any(|shown| path.starts_with(shown)));
        ensure!(!hidden.iter().any(|path| path == folder), "{folder:?} is among the folders that are hidden");
        hidden.extend([self.home.config.clone(), self.home.manifests()]);
        hidden.sort();
        hidden.dedup();
        hidden.iter().for_each(|path| plan.hide(path, &blank));
        for path in visible.into_iter().filter(|path| path.exists()) {
            if !plan.is_visible(&path) {
                plan.add(path, Mount::ReadOnly);
            }
        }
        for (number, path) in homes.iter().map(|home| real(&home.join(".npmrc"))).enumerate() {
            if let Some(text) = files::read_text(&path).ok().filter(|_| hidden.contains(&path)) {
                let copy = self.home.pane(self.pane).join(format!("sandbox/npmrc-{number}"));
                fs::write(&copy, caches::npm_settings_without_secrets(&text))
                    .context("cannot prepare its folder")?;
                plan.add(path, Mount::From(copy, false));
            }
        }
        plan.cwd = cwd;
        Ok((plan, layout))
    }

    /// Whether a path is out of the reach of this sandbox, and of any that there has been.
    pub(super) fn is_own(&self, folder: &Path, path: &Path) -> bool {
        let path = real(path);
        !path.starts_with(folder) && !path.ancestors().any(|above| super::trace(&self.home, above).exists())
    }

    /// A program in the folder is the sandbox's to change.
    pub(super) fn tool(&self, folder: &Path, name: &str) -> Option<PathBuf> {
        which::which_all(name).ok()?.find(|program| self.is_own(folder, program))
    }

    fn check(&self, folder: &Path, cwd: &Path, homes: &[PathBuf]) -> Result<()> {
        ensure!(real(folder) == folder && cwd.starts_with(folder), "{cwd:?} is no longer inside {folder:?}");
        ensure!(cwd.is_dir(), "cannot start in {cwd:?}: it is not a folder");
        ensure!(
            !homes.iter().any(|home| home.starts_with(folder)),
            "{folder:?} would be writable, and with it the start-up files in your home. Start in a project's folder"
        );
        let is_private = PRIVATE.iter().any(|private| Path::new(private).starts_with(folder));
        let state = real(&self.home.state);
        let is_state = folder == state
            || ["run", "panes", "hooks"].iter().any(|own| folder.starts_with(state.join(own)));
        ensure!(!is_private && !is_state, "{folder:?} is hidden from sandboxes. Start in a project's folder");
        Ok(())
    }

    /// Hides the state folder but for the pane's own parts. Gives an empty file.
    fn arrange_own(&self, plan: &mut Plan) -> Result<PathBuf> {
        let home = Home { state: real(&self.home.state), ..self.home.clone() };
        let (hooks, pane) = (Hooks::of(&home), home.pane(self.pane));
        let (spool, run) = (super::spool(&home, self.pane), super::run_folder(&home, self.pane));
        let (blanks, uploads) = (pane.join("sandbox/blank"), pane.join("uploads"));
        [&spool, &run, &uploads, &blanks.join("folder")]
            .into_iter()
            .try_for_each(|path| files::create_folder(path))?;
        fs::write(blanks.join("file"), "")?;

        plan.hide(&home.state, &blanks);
        plan.add(&home.state, Mount::Blank);
        // A link on the way to it that is in a private folder.
        if matches!(plan.over(&self.home.state), Some((_, Mount::Private))) {
            plan.add(&self.home.state, Mount::Link(home.state.clone()));
        }
        plan.add(home.run(), Mount::From(run, false));
        plan.add(hooks.folder(), Mount::ReadOnly);
        plan.add(hooks.spool(), Mount::From(spool, true));
        plan.add(uploads, Mount::ReadOnly);
        plan.add(BLANKS, Mount::From(blanks.clone(), false));
        plan.add(STATE_LINK, Mount::Link(home.state));
        Ok(blanks.join("file"))
    }
}
