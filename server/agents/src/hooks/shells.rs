//! Gives hooks to agents that are typed into a pane's shell, with no change to the user's files.
//!
//! The shell first reads the user's own start-up files. Then, before each prompt, it puts a folder of shims at the
//! front of its PATH. So aliases and functions apply first, and a shim passes on to whatever the user's PATH has.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use overpane_base::environment::Environment;

use super::Hooks;
use crate::kinds::{Dialect, ExtraFlag};
use crate::manifest::{Catalog, Manifest};

/// In an agent's environment: the arguments that its shim was given, with [`SEPARATOR`] between them.
pub const ARGUMENTS_VARIABLE: &str = "OVERPANE_ARGUMENTS";
/// In a resumed shell's: the command that starts its agent again, and that command's arguments.
pub const RESUME_VARIABLE: &str = "OVERPANE_RESUME";
pub const RESUME_ARGUMENTS_VARIABLE: &str = "OVERPANE_RESUME_ARGUMENTS";
pub const SEPARATOR: &str = "\x1f";

const SHIMS_VARIABLE: &str = "OVERPANE_SHIMS";

const START_UP_FILES: [(&str, &str); 3] = [
    ("shell/bashrc", include_str!("shell/bashrc")),
    ("shell/.zshenv", include_str!("shell/zshenv")),
    ("shell/init.fish", include_str!("shell/init.fish")),
];

#[derive(Clone, Copy)]
enum Shell {
    Bash,
    Zsh,
    Fish,
}

/// Whether a command line starts a shell that gets the shims. Flags beyond these choose its start-up files.
fn shell_of(argv: &[String]) -> Option<Shell> {
    let (program, flags) = argv.split_first()?;
    let shell = match program.rsplit('/').next()? {
        "bash" => Shell::Bash,
        "zsh" => Shell::Zsh,
        "fish" => Shell::Fish,
        _ => return None,
    };
    flags.iter().all(|flag| flag == "-i" || is_login_flag(flag)).then_some(shell)
}

fn is_login_flag(flag: &str) -> bool {
    ["-l", "--login", "-il", "-li"].contains(&flag)
}

impl Hooks {
    /// Brings the start-up files and the shims up to these manifests.
    pub fn write_shims(&self, catalog: &Catalog) -> io::Result<()> {
        START_UP_FILES.iter().try_for_each(|(name, text)| self.write_file(name, text).map(drop))?;
        let mut wanted = Vec::new();
        for (manifest, dialect) in with_hooks(catalog) {
            for program in
                manifest.programs.iter().filter(|name| !name.starts_with('.') && !name.contains('/'))
            {
                let path = self.write_file(&format!("bin/{program}"), &self.shim(manifest, dialect))?;
                fs::set_permissions(&path, fs::Permissions::from_mode(0o700))?;
                wanted.push(path);
            }
        }
        let present = fs::read_dir(self.shims()).into_iter().flatten().flatten().map(|entry| entry.path());
        present.filter(|path| !wanted.contains(path)).try_for_each(fs::remove_file)
    }

    /// For any pane, since its environment may come from a shell that has the shims.
    pub fn take_shims_out(&self, env: &mut Environment) {
        if let Some(path) = env.get_mut("PATH") {
            *path = path
                .split(':')
                .filter(|folder| Path::new(folder) != self.shims())
                .collect::<Vec<_>>()
                .join(":");
        }
    }

    /// Does nothing to a command that is no such shell.
    pub fn inject_in_shell(&self, catalog: &Catalog, argv: &mut Vec<String>, env: &mut Environment) {
        let text = |path: PathBuf| path.to_string_lossy().into_owned();
        let folder = self.folder.join("shell");
        // With no start-up file of ours, the shell would read none of the user's either.
        let Some(shell) = shell_of(argv).filter(|_| self.shims().exists()) else { return };
        env.insert(SHIMS_VARIABLE.to_owned(), text(self.shims()));
        for (_, dialect) in with_hooks(catalog) {
            if dialect.obstacle(&self.folder, env).is_none() {
                dialect.integration().inject_in_shell(&self.folder, &self.command(dialect), env);
            }
        }
        match shell {
            Shell::Bash => {
                let is_login = argv.split_off(1).iter().any(|flag| is_login_flag(flag));
                env.extend(is_login.then(|| ("OVERPANE_LOGIN".to_owned(), "1".to_owned())));
                argv.extend(["--rcfile".to_owned(), text(folder.join("bashrc"))]);
            }
            Shell::Zsh => {
                let own = env.insert("ZDOTDIR".to_owned(), text(folder));
                env.extend(own.map(|own| ("OVERPANE_ZDOTDIR".to_owned(), own)));
            }
            Shell::Fish => argv.push(format!("--init-command=source ${SHIMS_VARIABLE}/../shell/init.fish")),
        }
    }

    fn shims(&self) -> PathBuf {
        self.folder.join("bin")
    }

    fn shim(&self, manifest: &Manifest, dialect: Dialect) -> String {
        let integration = dialect.integration();
        let flags =
            integration.inject_in_shell(&self.folder, &self.command(dialect), &mut Environment::new());
        let extra = integration.extra_flag(&self.folder).map(|ExtraFlag { flag, unless, known_by }| {
            let given = unless.iter().map(|start| format!("*\"$IFS\"{}*", quoted([*start])));
            let given = given.collect::<Vec<_>>().join(" | ");
            let test = known_by
                .map(|text| format!("! LC_ALL=C grep -qsF {text} \"$(command -v \"$program\")\" || "));
            let (test, flag) = (test.unwrap_or_default(), quoted([flag.as_str()]));
            format!("case $IFS$* in {given}) ;; *) {test}set -- {flag} \"$@\" ;; esac")
        });
        let others: Vec<String> = manifest.not_agent.iter().map(|word| quoted([word.as_str()])).collect();
        let rivals = integration.rival_flags().iter().map(|start| format!("{start}*"));
        // dash drops exported functions. With `-p`, bash passes them on and reads no start-up file.
        let shell = if Path::new("/bin/bash").exists() { "/bin/bash -p" } else { "/bin/sh" };
        include_str!("shell/shim.sh")
            .replace("@SHELL@", shell)
            .replace("@RIVALS@", &rivals.chain(["--".to_owned()]).collect::<Vec<_>>().join(" | "))
            .replace("@SEPARATOR@", SEPARATOR)
            .replace("@NOT_AGENT@", &[others, vec!["--help".to_owned()]].concat().join(" | "))
            .replace("@EXTRA@", &extra.unwrap_or_default())
            .replace("@FLAGS@", &quoted(flags.iter().map(String::as_str)))
    }
}

fn with_hooks(catalog: &Catalog) -> impl Iterator<Item = (&Manifest, Dialect)> {
    catalog
        .all()
        .filter(|manifest| manifest.detect)
        .filter_map(|manifest| Some((&**manifest, manifest.hooks?)))
}

/// For sh, bash, zsh and fish alike.
pub fn quoted<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    shlex::try_join(words).unwrap_or_default()
}
