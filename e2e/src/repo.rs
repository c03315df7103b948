//! Real repositories below a server's home folder.

use std::collections::BTreeMap;
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use crate::server::Server;

/// A checkout. Its git sees the server's environment and nothing of this machine's.
pub struct Repo<'a> {
    server: &'a Server,
    pub path: PathBuf,
}

impl<'a> Repo<'a> {
    /// On `main`, with no commits.
    pub fn empty(server: &'a Server, name: &str) -> Self {
        let config =
            "[user]\nname = Tester\nemail = tester@example.com\n[protocol \"file\"]\nallow = always\n";
        server.write(".gitconfig", config);
        fs::create_dir_all(server.home().join(name)).unwrap();
        let repo = Self::at(server, server.home().join(name));
        repo.git(&["init", "--initial-branch", "main"]);
        repo
    }

    /// With one commit of these files.
    pub fn with(server: &'a Server, name: &str, files: &[(&str, &str)]) -> Self {
        let repo = Self::empty(server, name);
        repo.commit("First", files);
        repo
    }

    pub fn at(server: &'a Server, path: impl AsRef<Path>) -> Self {
        Self { server, path: path.as_ref().to_owned() }
    }

    pub fn folder(&self) -> &str {
        self.path.to_str().unwrap()
    }

    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        printed(args, self.run("git", args))
    }

    /// For a git that may fail, as one that stops at a conflict does. Says whether it succeeded.
    pub fn try_git(&self, args: &[&str]) -> bool {
        self.run("git", args).status.success()
    }

    /// Runs a script here, in which every command must succeed.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        printed(&[script], self.run("bash", &["-ec", script]))
    }

    fn run(&self, program: &str, args: &[&str]) -> Output {
        let mut command = Command::new(program);
        command.args(args).current_dir(&self.path).env_clear().envs(&self.server.env);
        command.env("GIT_CONFIG_NOSYSTEM", "1").output().unwrap()
    }

    pub fn has(&self, name: &str) -> bool {
        self.path.join(name).symlink_metadata().is_ok()
    }

    /// Every file, link and folder but `.git`, each with its mode and content, in a form that reads well.
    pub fn files(&self) -> BTreeMap<String, String> {
        let (mut files, mut folders) = (BTreeMap::new(), vec![self.path.clone()]);
        while let Some(folder) = folders.pop() {
            let entries = fs::read_dir(folder).into_iter().flatten().flatten();
            for entry in entries.filter(|entry| entry.file_name() != ".git") {
                let (path, facts) = (entry.path(), entry.metadata().unwrap());
                let name = path.strip_prefix(&self.path).unwrap().as_os_str().as_bytes().escape_ascii();
                let content = if facts.is_file() {
                    shown(&fs::read(&path).unwrap())
                } else {
                    fs::read_link(&path).map(|target| target.display().to_string()).unwrap_or_default()
                };
                files.insert(name.to_string(), format!("{:o} {content}", facts.mode()));
                folders.extend(facts.is_dir().then_some(path));
            }
        }
        files
    }

    /// All that an action could disturb: refs, the index, what is under way, and the files.
    pub fn state(&self) -> String {
        let git = self.sh("git show-ref --head; git ls-files --stage -v; git --no-optional-locks status");
        format!("{git}\n{:#?}", self.files())
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path.join(name)).unwrap()
    }

    /// Writes the files, and commits all that has changed.
    #[track_caller]
    pub fn commit(&self, message: &str, files: &[(&str, &str)]) {
        files.iter().for_each(|(name, content)| self.write(name, content));
        self.git(&["add", "--all"]);
        self.git(&["commit", "--message", message]);
    }
}

#[track_caller]
fn printed(args: &[&str], output: Output) -> String {
    assert!(output.status.success(), "{args:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim_end().to_owned()
}

fn shown(content: &[u8]) -> String {
    match content.len() {
        ..2000 => content.escape_ascii().to_string(),
        size => format!("{size} bytes, {:x}", BuildHasherDefault::<DefaultHasher>::new().hash_one(content)),
    }
}
