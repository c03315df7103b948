//! Turns a keeper's start into one in a sandbox, and tries that out.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use overpane_shared::pane::PaneId;
use tokio::time::timeout;

use super::plan::{BLANKS, Mount, Plan, real};
use super::state::{self, expand};
use super::{Confinement, STATE_LINK, Settings, git, secrets};
use crate::agents::hooks::Hooks;
use crate::agents::manifest::Catalog;
use crate::files;
use crate::home::{Home, user_home};
use crate::keeper::protocol::Start;

/// Holds the plan on its way to `enter` and `init`.
pub const PLAN_VARIABLE: &str = "OVERPANE_SANDBOX_PLAN";

/// Goes before the name of each of the program's variables, so that `LD_PRELOAD` and its like do nothing outside.
pub const DISGUISE: &str = "INSIDE_";

const STEP_LIMIT: Duration = Duration::from_secs(60);

/// Empty inside. They hold other programs' sockets.
const PRIVATE: [&str; 3] = ["/tmp", "/var/tmp", "/run"];

/// Links that lead into those on some systems, and that programs need.
const NEEDED: [&str; 2] = ["/etc/resolv.conf", "/run/current-system"];

pub struct Request {
    pub pane: PaneId,
    pub home: Home,
    pub settings: Settings,
    pub catalog: Arc<Catalog>,
    pub agent: Option<String>,
    /// The variables that the launch or the configuration set by name. They are never dropped.
    pub chosen: Vec<String>,
}

/// Fails with the reason if the sandbox cannot be made, or the program cannot be found in it.
pub async fn wrap(request: Request, confinement: &mut Confinement, mut start: Start) -> Result<Start> {
    ensure!(crate::platform::HAS_SANDBOX, "sandboxes need Linux");
    let places = confinement.places.get_or_insert_with(|| request.places(&start.env)).clone();
    let kept = [&request.settings.keep_env[..], &request.chosen].concat();
    start.env.retain(|name, _| !secrets::is_dropped(name, &kept));
    override_git(&mut start.env);

    let (folder, cwd) = (PathBuf::from(&confinement.shown.folder), start.cwd.clone());
    let planning = tokio::task::spawn_blocking(move || request.plan(&folder, &cwd, &places));
    let mut plan = timeout(STEP_LIMIT, planning).await.context("git did not answer")???;
    let shown = &mut confinement.shown;
    plan.network = shown.network;
    [shown.writable, shown.protected, shown.hidden] = plan.summary();

    start.env = start.env.into_iter().map(|(name, value)| (format!("{DISGUISE}{name}"), value)).collect();
    start.env.insert(PLAN_VARIABLE.to_owned(), serde_json::to_string(&plan)?);
    rehearse(&start).await?;
    start.argv.splice(0..0, ["/proc/self/exe", "sandbox", "enter", "--"].map(str::to_owned));
    Ok(start)
}

async fn rehearse(start: &Start) -> Result<()> {
    let mut command = tokio::process::Command::new("/proc/self/exe");
    command.args(["sandbox", "rehearse", "--"]).args(start.argv.first()).env_clear().envs(&start.env);
    let output = command.stdin(Stdio::null()).kill_on_drop(true).output();
    let output = timeout(STEP_LIMIT, output).await.context("bwrap did not answer")??;
    let said = String::from_utf8_lossy(&output.stderr);
    let said = said.trim().trim_start_matches("overpane: ");
    let is_denied = said.starts_with("bwrap")
        && ["namespace", "uid map", "RTM_NEW"].iter().any(|word| said.contains(word));
    let advice =
        if is_denied { ". bubblewrap needs user namespaces, which this system may forbid" } else { "" };
    ensure!(output.status.success(), "{}{advice}", if said.is_empty() { "bwrap failed" } else { said });
    Ok(())
}

fn override_git(env: &mut BTreeMap<String, String>) {
    let first =
        env.get("GIT_CONFIG_COUNT").and_then(|count| count.parse::<u16>().ok()).map_or(0, usize::from);
    for (at, (key, value)) in (first..).zip(git::OVERRIDES) {
        env.insert(format!("GIT_CONFIG_KEY_{at}"), key.to_owned());
        env.insert(format!("GIT_CONFIG_VALUE_{at}"), value.to_owned());
    }
    env.insert("GIT_CONFIG_COUNT".to_owned(), (first + git::OVERRIDES.len()).to_string());
}

impl Request {
    fn places(&self, env: &BTreeMap<String, String>) -> BTreeMap<String, String> {
        let of_agents = self.catalog.all().flat_map(|agent| &agent.state).flat_map(|place| &place.path);
        let Settings { writable, hidden, visible, .. } = &self.settings;
        let named = of_agents.chain(writable).chain(hidden).chain(visible).map(String::as_str);
        let names = named.chain(secrets::FILES.split_whitespace()).filter_map(state::variable);
        let given = names.filter_map(|name| Some((name.to_owned(), env.get(name)?.clone())));
        [("HOME".to_owned(), user_home().to_string_lossy().into_owned())].into_iter().chain(given).collect()
    }

    fn plan(&self, folder: &Path, cwd: &Path, places: &BTreeMap<String, String>) -> Result<Plan> {
        // The launch's home can differ from the account's, and both have keys.
        let own_places = self.places(&crate::panes::environment::own());
        let everywhere = |paths: &mut dyn Iterator<Item = &str>| -> Vec<PathBuf> {
            let found = paths.flat_map(|path| [expand(path, places), expand(path, &own_places)]);
            found.flatten().map(|path| real(&path)).collect()
        };
        let listed = |paths: &[String]| everywhere(&mut paths.iter().map(String::as_str));
        let (homes, cwd) = (everywhere(&mut ["~"].into_iter()), real(cwd));
        self.check(folder, &cwd, &homes)?;
        // A program in the folder is the sandbox's to change.
        let tool = |name| which::which_all(name).ok()?.find(|program| !real(program).starts_with(folder));

        let mut plan = Plan::default();
        plan.bwrap = tool("bwrap").context("bwrap is not on the server's PATH. Install bubblewrap")?;
        for private in PRIVATE.map(Path::new).into_iter().filter(|path| path.is_dir()) {
            plan.add(real(private), Mount::Private);
        }
        plan.add(format!("/run/user/{}", rustix::process::getuid().as_raw()), Mount::Private);
        let needed =
            NEEDED.map(|path| if path.starts_with("/run") { path.into() } else { real(Path::new(path)) });
        homes.iter().chain(&needed).for_each(|path| plan.reveal(path));
        plan.add(folder, Mount::Writable);
        for path in listed(&self.settings.writable).into_iter().filter(|path| path.exists()) {
            plan.add(path, Mount::Writable);
        }

        let mut hidden = everywhere(&mut secrets::FILES.split_whitespace());
        hidden.extend(listed(&self.settings.hidden));
        for agent in self.catalog.all() {
            for place in &agent.state {
                if self.agent.as_ref() == Some(&agent.kind) {
                    let failed = || format!("cannot prepare the state of {}", agent.label);
                    place.arrange(&mut plan, places).with_context(failed)?;
                } else {
                    hidden.extend(place.secrets(places));
                }
            }
        }
        let in_folder = || format!("cannot prepare {folder:?}");
        git::arrange(&mut plan, folder, tool("git").as_deref()).with_context(in_folder)?;
        [folder, &cwd]
            .iter()
            .try_for_each(|at| state::protect_project(&mut plan, at))
            .with_context(in_folder)?;

        let blank = self.arrange_own(&mut plan).context("cannot prepare its folder")?;
        let visible = listed(&self.settings.visible);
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
        plan.cwd = cwd;
        Ok(plan)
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
