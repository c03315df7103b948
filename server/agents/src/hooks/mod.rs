//! Gets agents to tell of their turns: per launch where they allow it, else through installed settings.

pub mod hold;
pub mod install;
pub mod shells;
pub mod spool;

use std::path::{Path, PathBuf};
use std::{fs, io};

use overpane_base::environment::Environment;
use overpane_base::files;
use overpane_base::home::Home;

use crate::hook_names::PROGRAM_LINK;
pub use crate::hook_names::{HOOK_VARIABLE, LAUNCH_VARIABLE};
use crate::kinds::Dialect;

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
        if fs::read_link(&link).ok().as_ref() != Some(&program) {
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

    /// Adds our hooks to a launch, beside the user's own. Flags go in after `program_at`; behind a wrapper,
    /// where there is no such place, only variables can be used.
    pub fn inject(
        &self,
        dialect: Dialect,
        argv: &mut Vec<String>,
        program_at: Option<usize>,
        env: &mut Environment,
    ) {
        let mut flags = dialect.integration().inject(&self.folder, &self.command(dialect), env);
        let is_given = |start: &&str| argv.iter().any(|word| word.starts_with(start));
        let extra = dialect.integration().extra_flag(&self.folder);
        flags.extend(extra.filter(|extra| !extra.unless.iter().any(is_given)).map(|extra| extra.flag));
        if let Some(at) = program_at {
            let is_rival =
                |word: &String| dialect.integration().rival_flags().iter().any(|it| word.starts_with(it));
            let options = argv[at + 1..].split(|word| word == "--").next().unwrap_or_default();
            let at = at + 1 + options.iter().rposition(is_rival).unwrap_or(0);
            argv.splice(at..at, flags);
        }
    }

    fn command(&self, dialect: Dialect) -> String {
        let script = self.script().to_string_lossy().into_owned();
        shlex::try_join(["sh", &script, dialect.name(), "launch"]).unwrap_or_default()
    }
}
