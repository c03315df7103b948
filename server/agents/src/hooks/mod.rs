//! Gets agents to tell of their turns: per launch where they allow it, else through installed settings.

pub mod hold;
pub mod install;
mod install_toml;
pub mod shells;
pub mod spool;

use std::io::Read;
use std::path::{Path, PathBuf};
use std::{fs, io};

use overpane_base::environment::Environment;
use overpane_base::files;
use overpane_base::home::Home;

use crate::hook_names::PROGRAM_LINK;
pub use crate::hook_names::{HOOK_VARIABLE, LAUNCH_VARIABLE};
use crate::kinds::Dialect;
use crate::manifest::Catalog;

/// The files that agents are pointed at. Their paths stay the same through moves and upgrades of the binary.
pub struct Hooks {
    folder: PathBuf,
}

impl Hooks {
    pub fn of(home: &Home) -> Self {
        Self { folder: home.state.join("hooks") }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn script(&self) -> PathBuf {
        self.folder.join("overpane-hook")
    }

    pub fn spool(&self) -> PathBuf {
        self.folder.join("spool")
    }

    /// Brings the files up to this release.
    pub fn write(&self) -> io::Result<()> {
        let script = ("overpane-hook", include_str!("overpane-hook.sh").to_owned());
        let of_agents =
            Dialect::all().flat_map(|dialect| dialect.integration().launch_files(&self.command(dialect)));
        files::create_folder(&self.spool())?;
        of_agents.chain([script]).try_for_each(|(name, text)| self.write_file(name, &text).map(drop))?;
        let (link, program) = (self.folder.join(PROGRAM_LINK), std::env::current_exe()?);
        // A binary that has been replaced while it runs has no path any more.
        if program.exists() && fs::read_link(&link).ok().as_ref() != Some(&program) {
            files::remove(&link)?;
            std::os::unix::fs::symlink(program, link)?;
        }
        Ok(())
    }

    fn write_file(&self, name: &str, text: &str) -> io::Result<PathBuf> {
        let path = self.folder.join(name);
        if fs::read(&path).ok().as_deref() != Some(text.as_bytes()) {
            path.parent().map_or(Ok(()), files::create_folder)?;
            files::replace(&path, text.as_bytes())?;
        }
        Ok(path)
    }

    /// Puts back whatever has been deleted. It blocks.
    pub fn repair(&self, catalog: &Catalog) -> anyhow::Result<()> {
        self.write()?;
        self.write_shims(catalog)?;
        self.upgrade_installed()
    }

    /// Why a launch with these variables will have no hooks, neither its own nor installed ones.
    pub fn obstacle(&self, dialect: Dialect, env: &Environment) -> Option<&'static str> {
        let is_installed =
            || self.installed().is_ok_and(|all| all.iter().any(|(installed, _)| *installed == dialect));
        dialect.obstacle(&self.folder, env).filter(|_| !is_installed())
    }

    /// Adds our hooks to a launch, beside the user's own. Flags go in after `program_at`; behind a wrapper,
    /// where there is no such place, only variables can be used. It blocks.
    pub fn inject(
        &self,
        dialect: Dialect,
        argv: &mut Vec<String>,
        program_at: Option<usize>,
        env: &mut Environment,
    ) {
        let mut flags = match dialect.obstacle(&self.folder, env) {
            None => dialect.integration().inject(&self.folder, &self.command(dialect), env),
            Some(_) => Vec::new(),
        };
        let is_given = |start: &&str| argv.iter().any(|word| word.starts_with(start));
        let is_known = |text| program_at.is_some_and(|at| program_holds(&argv[at], env, text));
        let extra = dialect.integration().extra_flag(&self.folder);
        let extra =
            extra.filter(|extra| !extra.unless.iter().any(is_given) && extra.known_by.is_none_or(is_known));
        flags.extend(extra.map(|extra| extra.flag));
        if let Some(at) = program_at {
            let is_rival =
                |word: &String| dialect.integration().rival_flags().iter().any(|it| word.starts_with(it));
            let options = argv[at + 1..].split(|word| word == "--").next().unwrap_or_default();
            let at = at + 1 + options.iter().rposition(is_rival).unwrap_or(0);
            argv.splice(at..at, flags);
        }
    }

    /// A hook that fails can block a prompt or deny a tool, so a script that is missing is no failure.
    fn command(&self, dialect: Dialect) -> String {
        let script = shells::quoted([&*self.script().to_string_lossy()]);
        format!("[ ! -r {script} ] || exec sh {script} {} launch", dialect.name())
    }
}

/// Whether the file that would be run has this text in it.
fn program_holds(program: &str, env: &Environment, text: &str) -> bool {
    let found = which::which_in(program, env.get("PATH"), env.get("PWD").map_or("/", String::as_str));
    let Some(mut file) = found.ok().and_then(|path| fs::File::open(path).ok()) else { return false };
    let (mut window, finder) = (Vec::new(), memchr::memmem::Finder::new(text));
    while (&mut file).take(1 << 20).read_to_end(&mut window).is_ok_and(|count| count > 0) {
        if finder.find(&window).is_some() {
            return true;
        }
        window.drain(..window.len().saturating_sub(text.len()));
    }
    false
}
