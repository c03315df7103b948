//! Real repositories below a server's home folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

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
        let mut git = Command::new("git");
        git.args(args)
            .current_dir(&self.path)
            .env_clear()
            .envs(&self.server.env)
            .env("GIT_CONFIG_NOSYSTEM", "1");
        let output = git.output().unwrap();
        assert!(output.status.success(), "git {args:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).trim_end().to_owned()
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
