//! Turns a keeper's start into one in a sandbox, and tries that out.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use overpane_agents::manifest::Catalog;
use overpane_base::environment::Environment;
use overpane_base::files;
use overpane_base::home::Home;
use overpane_base::task_folder::TaskFolder;
use overpane_keeper::protocol::Start;
use overpane_shared::pane::PaneId;
use overpane_shared::sandbox::Doings;
use serde::{Deserialize, Serialize};
use tokio::time::timeout;

use super::caches::Caches;
use super::git::{self, Layout};
use super::network::answers::Whereabouts;
use super::network::{self, Policy, registries};
use super::plan::{Guard, Plan, real};
use super::repository::Setup;
use super::tenancy::{Needs, Tenancy};
use super::{Confinement, Settings, report, secrets};

/// Holds the plan on its way to `enter`, the guard and `init`.
pub const PLAN_VARIABLE: &str = "OVERPANE_SANDBOX_PLAN";

/// Holds the orders on their way to `enter` and the supervisor. They never get inside.
pub const ORDERS_VARIABLE: &str = "OVERPANE_SANDBOX_ORDERS";

/// Goes before the name of each of the program's variables, so that `LD_PRELOAD` and its like do nothing outside.
pub const DISGUISE: &str = "INSIDE_";

const STEP_LIMIT: Duration = Duration::from_secs(60);

/// Threads count too.
const MAX_PROCESSES: u32 = 4096;

/// What git needs outside, to find its settings and its filters.
const GIT_VARIABLES: [&str; 5] =
    ["HOME", "PATH", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM"];

pub struct Request {
    pub pane: PaneId,
    pub home: Home,
    pub catalog: Arc<Catalog>,
    pub agent: Option<String>,
    /// The variables that the launch or the configuration set by name. They are never dropped.
    pub chosen: Vec<String>,
    pub site: Option<TaskFolder>,
    /// Variables and arguments in which no sandbox has had a say.
    pub own_variables: Environment,
    pub own_arguments: Vec<String>,
    /// Ports of the machine that are never given to what listens inside.
    pub reserved_ports: Vec<u16>,
    pub settings: Settings,
}

/// What is to be done for a sandbox from outside.
#[derive(Serialize, Deserialize)]
pub struct Orders {
    pub tenancy: Tenancy,
    pub needs: Needs,
    /// `None` with no network, and with the machine's own.
    pub policy: Option<Policy>,
    pub report: PathBuf,
    pub max_processes: u32,
    pub max_memory: u64,
    /// `busctl`, and the folder with the socket of the user's systemd.
    pub systemd: Option<(PathBuf, String)>,
}

/// Fails with the reason if the sandbox cannot be made, or the program cannot be found in it.
pub async fn wrap(request: Request, confinement: &mut Confinement, start: Start) -> Result<Start> {
    ensure!(overpane_base::platform::HAS_SANDBOX, "sandboxes need Linux");
    let mut next = confinement.clone();
    let planning =
        tokio::task::spawn_blocking(move || request.confine(&mut next, start).map(|start| (start, next)));
    let mut start;
    (start, *confinement) = timeout(STEP_LIMIT, planning).await.context("git did not answer")???;
    rehearse(&start).await?;
    start.argv.splice(0..0, ["/proc/self/exe", "sandbox", "enter", "--"].map(str::to_owned));
    Ok(start)
}

impl Request {
    fn confine(&self, confinement: &mut Confinement, mut start: Start) -> Result<Start> {
        let (settings, folder) = (self.settings.clone(), PathBuf::from(&confinement.shown.folder));
        let places = confinement.places.get_or_insert_with(|| self.places(&settings, &start.env));
        let (mut plan, layout) = self.plan(&settings, &folder, &start.cwd, places)?;
        let shown = &mut confinement.shown;
        [shown.writable, shown.protected, shown.hidden] = plan.summary();
        (shown.filtered, shown.doings) = (shown.network && !confinement.is_open, Doings::default());
        plan.shares_network = shown.network && confinement.is_open;
        plan.max_processes = settings.max_processes.map_or(MAX_PROCESSES, |most| most.0);
        confinement.whereabouts = self.whereabouts(&folder, layout.as_ref());

        let own = registries::variables(&self.own_variables, |path| self.is_own(&folder, path));
        let caches = Caches::of(&self.home, &confinement.whereabouts.project);
        let caches = caches
            .arrange(&mut plan, &own, !confinement.shown.network)
            .context("cannot prepare its caches")?;
        self.set_variables(&mut start.env, &settings, caches, confinement.shown.filtered);
        let repository = layout.zip(self.tool(&folder, "git"));
        let repository = repository.map(|(layout, git)| self.repository(&folder, &plan, layout, &git, &own));
        let orders = Orders {
            tenancy: Tenancy::of(&self.home, &folder),
            needs: Needs { placeholders: plan.placeholders.clone(), repository },
            policy: confinement.shown.filtered.then(|| self.policy(confinement, &own)),
            report: report::path(&self.home, self.pane),
            max_processes: plan.max_processes,
            max_memory: settings
                .max_memory_gb
                .map_or_else(most_of_the_memory, |most| u64::from(most.0) << 30),
            systemd: self.tool(&folder, "busctl").zip(own.get("XDG_RUNTIME_DIR").cloned()),
        };
        files::remove(&orders.report)?;
        start.env = start.env.into_iter().map(|(name, value)| (format!("{DISGUISE}{name}"), value)).collect();
        start.env.insert(PLAN_VARIABLE.to_owned(), serde_json::to_string(&plan)?);
        start.env.insert(ORDERS_VARIABLE.to_owned(), serde_json::to_string(&orders)?);
        Ok(start)
    }

    fn set_variables(
        &self,
        env: &mut Environment,
        settings: &Settings,
        mut caches: Environment,
        is_filtered: bool,
    ) {
        let kept = [&settings.keep_env[..], &self.chosen].concat();
        env.retain(|name, _| !secrets::is_dropped(name, &kept));
        caches.retain(|name, _| !self.chosen.iter().any(|chosen| chosen.eq_ignore_ascii_case(name)));
        env.retain(|name, _| !caches.keys().any(|own| own.eq_ignore_ascii_case(name)));
        env.extend(caches);
        override_git(env, is_filtered);
        if is_filtered {
            network::point_at_proxy(env);
        }
    }

    fn whereabouts(&self, folder: &Path, layout: Option<&Layout>) -> Whereabouts {
        let of_repository =
            layout.map(|it| it.common.parent().filter(|_| it.common.ends_with(".git")).unwrap_or(&it.common));
        let project = self.site.as_ref().map(|site| &*site.project).or(of_repository).unwrap_or(folder);
        Whereabouts {
            folder: folder.to_owned(),
            task: self.site.as_ref().map(|site| site.task),
            project: project.to_owned(),
        }
    }

    fn repository(
        &self,
        folder: &Path,
        plan: &Plan,
        Layout { own, common, borrowed }: Layout,
        git: &Path,
        variables: &Environment,
    ) -> Setup {
        let private = plan.guarded_in(folder, Guard::Private);
        let variables = variables.iter().filter(|(name, _)| GIT_VARIABLES.contains(&name.as_str()));
        Setup {
            folder: folder.to_owned(),
            queue: self.home.repository_lock(&common),
            is_projects_own: own == common || self.site.as_ref().is_some_and(|site| site.project == folder),
            protected: &plan.guarded_in(folder, Guard::ReadOnly) | &private,
            variables: variables.map(|(name, value)| (name.clone(), value.clone())).collect(),
            bwrap: plan.bwrap.clone(),
            git: git_itself(git),
            own,
            common,
            borrowed,
            private,
        }
    }

    fn policy(&self, confinement: &mut Confinement, own: &Environment) -> Policy {
        let is_own = |path: &Path| self.is_own(&confinement.whereabouts.folder, path);
        let manifest = self.agent.as_ref().and_then(|kind| self.catalog.get(kind));
        let sources = manifest.map(|manifest| manifest.network.clone()).unwrap_or_default();
        let mut own_hosts = [
            network::sources::Sources(&sources).named(own, &self.own_arguments, is_own),
            registries::written(own, is_own),
        ]
        .concat();
        if confinement.is_first {
            confinement.own_hosts.clone_from(&own_hosts);
        }
        own_hosts.extend(confinement.own_hosts.clone());
        let mut variables = own.clone();
        variables.retain(|name, _| network::is_proxy_variable(name) || registries::needs(name));
        Policy {
            hosts: [sources.hosts, confinement.hosts.clone()].concat(),
            own_hosts,
            quiet: sources.quiet,
            quiet_at_start: sources.quiet_at_start,
            whereabouts: confinement.whereabouts.clone(),
            answers: self.home.host_answers(),
            configuration: self.home.config.clone(),
            variables,
            reserved: self.reserved_ports.clone(),
        }
    }
}

/// What is on the PATH may be a script that starts it.
fn git_itself(git: &Path) -> PathBuf {
    let said = std::process::Command::new(git).arg("--exec-path").stdin(Stdio::null()).output();
    let own = said.map(|said| Path::new(String::from_utf8_lossy(&said.stdout).trim_end()).join("git"));
    real(&own.ok().filter(|own| own.is_absolute() && own.exists()).unwrap_or_else(|| git.to_owned()))
}

/// Three quarters.
fn most_of_the_memory() -> u64 {
    let Ok(mut system) = sysinfo::System::new() else { return u64::MAX };
    system.refresh_memory();
    system.total_memory() / 4 * 3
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

/// A proxy in the person's settings for git would be out of reach.
fn override_git(env: &mut BTreeMap<String, String>, is_filtered: bool) {
    let proxy = format!("http://127.0.0.1:{}", network::PROXY_PORT);
    let overrides: Vec<(&str, &str)> =
        git::OVERRIDES.into_iter().chain(is_filtered.then_some(("http.proxy", &*proxy))).collect();
    let first =
        env.get("GIT_CONFIG_COUNT").and_then(|count| count.parse::<u16>().ok()).map_or(0, usize::from);
    for (at, (key, value)) in (first..).zip(overrides.iter().copied()) {
        env.insert(format!("GIT_CONFIG_KEY_{at}"), key.to_owned());
        env.insert(format!("GIT_CONFIG_VALUE_{at}"), value.to_owned());
    }
    env.insert("GIT_CONFIG_COUNT".to_owned(), (first + overrides.len()).to_string());
}
