//! The work on files and on the process table that a pane's rules ask for. All of it blocks.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

use overpane_agents::hooks::shells::{ARGUMENTS_VARIABLE, SEPARATOR};
use overpane_agents::hooks::{Hooks, hold, spool};
use overpane_agents::manifest::Catalog;
use overpane_agents::roster::Scope;
use overpane_base::home::Home;
use overpane_base::host_pattern::Pattern;
use overpane_base::platform::processes::{self, Table};
use overpane_base::{Error, files};
use overpane_keeper::shelf;
use overpane_pane::{SandboxFiles, SpooledHook, Survey, SurveyRequest, TypedCommand};
use overpane_sandbox::network::answers::{Answers, Whereabouts};
use overpane_sandbox::report::Report;
use overpane_shared::decision::Choice;
use overpane_shared::pane::PaneId;
use rustix::process::{Pid, Signal, kill_process};

/// The most hooks taken in one go, so that one pane's long absence does not hold up the others.
const HOOK_BATCH: usize = 256;

/// Where one pane's files are.
pub struct PaneFiles {
    id: PaneId,
    home: Home,
    spool: PathBuf,
}

impl PaneFiles {
    pub fn new(home: &Home, id: PaneId, is_sandboxed: bool) -> Self {
        let spool = if is_sandboxed { overpane_sandbox::spool(home, id) } else { Hooks::of(home).spool() };
        Self { id, home: home.clone(), spool }
    }

    pub fn survey(&self, request: SurveyRequest, catalog: &Catalog) -> Survey {
        let SurveyRequest { scope, sandbox, mut holds, .. } = request;
        let (table, mut survey) = (Table::default(), Survey::default());
        let read_processes = || scope.as_ref().map(|scope| scope.read(&table, catalog));
        survey.processes = request.needs_processes.then(read_processes).flatten();
        if request.needs_hooks {
            let mut waiting = spool::waiting(&self.spool, self.id);
            waiting.retain(|path| !request.delivered.contains(path));
            survey.has_more_hooks = waiting.len() > HOOK_BATCH;
            let read =
                |path: PathBuf| SpooledHook { hook: spool::read(&path), hold: hold::beside(&path), path };
            survey.hooks = waiting.into_iter().take(HOOK_BATCH).map(read).collect();
        }
        if survey.processes.is_none() && !survey.hooks.is_empty() {
            survey.processes = read_processes();
        }

        survey
            .hooks
            .iter_mut()
            .filter_map(|spooled| spooled.hook.as_mut())
            .for_each(|hook| hook.find_ancestors(&table));
        let mut reporters = request.reporters.clone();
        let hooks = survey.hooks.iter_mut().filter_map(|spooled| spooled.hook.as_mut());
        let of_hooks = hooks.flat_map(|hook| hook.ancestors.iter_mut().map(|(pid, _)| pid));
        let mut senders: Vec<&mut u32> = of_hooks.chain(&mut reporters).collect();
        sandbox.iter().for_each(|pids| pids.translate(senders.iter_mut().map(|pid| &mut **pid)));
        if let Some(processes) = &mut survey.processes {
            Scope::add_senders(processes, &table, senders.into_iter().map(|pid| *pid));
            survey.numbers_inside =
                sandbox.iter().flat_map(|pids| pids.numbers_inside(processes.pids())).collect();
        }
        survey.reporters = request.reporters.into_iter().zip(reporters).collect();

        holds.extend(survey.hooks.iter().filter_map(|spooled| spooled.hold.clone()));
        survey.dead_holds = holds.into_iter().filter(|hold| !hold::is_waiting(hold)).collect();
        survey.has_notice = request.has_notice && self.notice().symlink_metadata().is_ok();
        if request.needs_files {
            let newest = shelf::list(&self.home.recordings(self.id)).unwrap_or_default().pop();
            survey.newest_recording = newest.map(|newest| newest.path.to_string_lossy().into_owned());
            survey.sandbox = sandbox.and_then(|_| Report::read(&self.home, self.id)).map(|report| {
                SandboxFiles { report, answers: Answers::load(&self.home.host_answers()).unwrap_or_default() }
            });
        }
        survey
    }

    /// The hook script hands the file's text, a JSON string, to the agent.
    pub fn write_notice(&self, line: Option<String>) -> io::Result<()> {
        let path = self.notice();
        let Some(line) = line else { return files::remove(&path) };
        // A sandbox can put a link in its spool, and this follows none.
        let draft = path.with_added_extension("new");
        files::remove(&draft)?;
        File::create_new(&draft)?.write_all(serde_json::to_string(&line)?.as_bytes())?;
        fs::rename(draft, path)
    }

    /// Only one thread may call this, so that no other pane's rule comes in between.
    pub fn save_host_rule(
        &self,
        whereabouts: &Whereabouts,
        host: Pattern,
        choice: Option<Choice>,
    ) -> Result<(), Error> {
        let path = self.home.host_answers();
        let saved = Answers::load(&path).and_then(|mut answers| {
            answers.set(whereabouts, host, choice);
            answers.save(&path)
        });
        saved.map_err(|error| {
            Error::Failed(format!("the answer cannot be kept in {}: {error}", path.display()))
        })
    }

    fn notice(&self) -> PathBuf {
        self.spool.join(format!("{}.{}", self.id, spool::NOTICE))
    }
}

/// How an agent was typed into a shell. Its shim tells the arguments as they were before any hooks and wrappers.
pub fn typed_command(pid: u32, kind: &str, catalog: &Catalog) -> Option<TypedCommand> {
    let (manifest, (mut argv, mut env)) = (catalog.get(kind)?, processes::started_with(pid)?);
    let (program, arguments) = match env.get(ARGUMENTS_VARIABLE).map(String::as_str) {
        Some("") => (manifest.programs[..1].to_vec(), Vec::new()),
        Some(words) => (manifest.programs[..1].to_vec(), words.split(SEPARATOR).map(str::to_owned).collect()),
        None => {
            let arguments = argv.split_off(catalog.recognise(&argv)?.program_at + 1);
            (argv, arguments)
        }
    };
    // The agent may have changed its folder already.
    let folder = env.get("PWD").cloned().or_else(|| Some(processes::folder(pid)?.to_str()?.to_owned()))?;
    env.retain(|name, _| manifest.keep_env.contains(name));
    Some(TypedCommand { program, arguments, folder, env })
}

/// Lets the keeper of a program go on, if a signal has stopped it.
pub fn wake_keeper(pane: PaneId, program: u32) -> Option<()> {
    let table = Table::default();
    let keeper = table.get(table.get(program)?.parent).filter(|keeper| keeper.stopped)?;
    table.keeper(keeper.pid).filter(|(its, _)| *its == pane)?;
    kill_process(Pid::from_raw(keeper.pid.try_into().ok()?)?, Signal::CONT).ok()
}
