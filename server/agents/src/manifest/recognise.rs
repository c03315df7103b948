//! Tells from a process's arguments which agent it is.

use std::sync::Arc;

use super::{Catalog, Manifest};

#[derive(Clone, Debug)]
pub struct Recognised {
    pub manifest: Arc<Manifest>,
    pub one_shot: bool,
    /// The index of the agent's own program or script.
    pub program_at: usize,
}

/// A program that runs the one named in its arguments.
struct Runner {
    names: &'static [&'static str],
    /// Flags whose value is the next word.
    value_flags: &'static [&'static str],
    /// Flags that give it code to run, instead of a program.
    code_flags: &'static [&'static str],
    /// Words that may come before the program.
    verbs: &'static [&'static str],
}

const RUNNERS: [Runner; 5] = [
    Runner {
        names: &["node", "nodejs", "bun", "deno"],
        value_flags: &["-r", "--require", "--import", "--loader", "--env-file", "-C", "--conditions"],
        code_flags: &["-e", "--eval", "-p", "--print"],
        verbs: &["run", "x"],
    },
    Runner {
        names: &["npx", "npx-cli", "bunx", "pnpx", "uvx"],
        value_flags: &["-p", "--package", "--from", "--with", "--python"],
        code_flags: &["-c", "--call"],
        verbs: &[],
    },
    Runner {
        names: &["sh", "bash", "dash", "zsh", "ksh"],
        value_flags: &["-o", "-O", "--rcfile"],
        code_flags: &["-c", "-lc", "-ic", "-ec", "-lic", "-ilc"],
        verbs: &[],
    },
    Runner { names: &["python", "Python"], value_flags: &["-W", "-X"], code_flags: &["-c"], verbs: &[] },
    Runner { names: &["env"], value_flags: &["-u", "-C"], code_flags: &["-S"], verbs: &[] },
];

impl Catalog {
    /// `None` also for an agent's program that is run as something else, such as a server or for its help.
    pub fn recognise(&self, argv: &[String]) -> Option<Recognised> {
        let mut at = 0;
        loop {
            let (word, arguments) = argv.get(at..)?.split_first()?;
            // From the end, so that a user's manifest can claim a built-in one's program.
            if let Some(manifest) = self.all().rev().find(|manifest| manifest.is_named_by(word)) {
                let one_shot = manifest.has_any(&manifest.one_shot, arguments);
                let is_agent = !manifest.has_any(&manifest.not_agent, arguments);
                return is_agent.then(|| Recognised { manifest: manifest.clone(), one_shot, program_at: at });
            }
            at += 1 + run_by(word, arguments)?;
        }
    }
}

/// The place among a runner's arguments of the program that it runs.
fn run_by(program: &str, arguments: &[String]) -> Option<usize> {
    let name = program_name(program).trim_end_matches(|last: char| last.is_ascii_digit() || last == '.');
    RUNNERS.iter().find(|runner| runner.names.contains(&name))?.program_in(arguments)
}

/// What a person would call a process: its script, if it is an interpreter.
pub fn script_name(argv: &[String]) -> Option<&str> {
    let (program, arguments) = argv.split_first()?;
    run_by(program, arguments).and_then(|at| script_name(&arguments[at..])).or(Some(program_name(program)))
}

impl Runner {
    fn program_in(&self, arguments: &[String]) -> Option<usize> {
        let mut words = arguments.iter().map(String::as_str).enumerate();
        loop {
            let (at, word) = words.next()?;
            let is_variable = word.split_once('=').is_some_and(|(name, _)| !name.contains('/'));
            if self.code_flags.contains(&word) {
                return None;
            } else if self.value_flags.contains(&word) {
                words.next();
            } else if !word.starts_with('-') && !is_variable && !self.verbs.contains(&word) {
                return Some(at);
            }
        }
    }
}

impl Manifest {
    fn is_named_by(&self, word: &str) -> bool {
        let name = program_name(word);
        let is_package = |package: &String| {
            let is_entry = ["cli", "index"].contains(&name) && word.contains(&format!("/{package}/"));
            is_entry
                || word.strip_prefix(package).is_some_and(|rest| rest.is_empty() || rest.starts_with('@'))
        };
        let is_program = |program: &String| program == name || word.rsplit('/').next() == Some(program);
        self.programs.iter().any(is_program) || self.packages.iter().any(is_package)
    }

    /// Whether the arguments have one of these flags, or one of these words as their subcommand.
    fn has_any(&self, wanted: &[String], arguments: &[String]) -> bool {
        let mut words = arguments.iter().take_while(|word| *word != "--");
        let mut had_subcommand = false;
        while let Some(word) = words.next() {
            let is_flag = word.starts_with('-');
            let name = word.split_once('=').filter(|_| is_flag).map_or(word.as_str(), |(name, _)| name);
            if (is_flag || !had_subcommand) && wanted.iter().any(|wanted| wanted == name) {
                return true;
            }
            had_subcommand |= !is_flag;
            if self.value_flags.contains(word) {
                words.next();
            }
        }
        false
    }
}

fn program_name(path: &str) -> &str {
    let file = path.rsplit('/').next().unwrap_or(path);
    match file.rsplit_once('.') {
        Some((stem, "exe" | "js" | "mjs" | "cjs" | "ts" | "py" | "sh")) => stem,
        _ => file,
    }
}
