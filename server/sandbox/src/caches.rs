//! A project's caches for package managers. Only its sandboxes use them, so nothing outside runs what is in them.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use overpane_base::beneath::Folder;
use overpane_base::environment::Environment;
use overpane_base::home::Home;
use overpane_base::{files, secrets};

use super::plan::{Mount, Plan};
use super::state::expand;

const INSIDE: &str = "/run/cache";

/// Each with its folder.
const VARIABLES: [(&str, &str); 9] = [
    ("npm_config_cache", "npm"),
    ("YARN_CACHE_FOLDER", "yarn"),
    ("BUN_INSTALL_CACHE_DIR", "bun"),
    ("CARGO_HOME", "cargo"),
    ("PIP_CACHE_DIR", "pip"),
    ("UV_CACHE_DIR", "uv"),
    ("GOCACHE", "go-build"),
    ("GOPATH", "go"),
    ("GOMODCACHE", "go/pkg/mod"),
];

/// With no network, these stay the person's own until the project's hold that folder. They can be read as they are.
const DOWNLOADS: [(&str, &str); 3] =
    [("CARGO_HOME", "cargo/registry"), ("GOPATH", "go/pkg/mod"), ("GOMODCACHE", "go/pkg/mod")];

/// The keys of `~/.npmrc` that hold no secret and that an installation goes by.
const NPM_KEYS: [&str; 6] =
    ["registry", "cafile", "strict-ssl", "ignore-scripts", "save-exact", "min-release-age"];

const UNUSED_LIFE: Duration = Duration::from_secs(30 * 86_400);

pub struct Caches(PathBuf);

impl Caches {
    pub fn of(home: &Home, project: &Path) -> Self {
        Self(all(home).join(&secrets::hash(&project.to_string_lossy())[..16]))
    }

    /// `own` are the person's variables. Gives those that lead to the caches.
    pub fn arrange(&self, plan: &mut Plan, own: &Environment, is_offline: bool) -> io::Result<Environment> {
        files::create_folder(&self.0)?;
        fs::File::open(&self.0)?.set_modified(SystemTime::now())?;
        plan.add(INSIDE, Mount::From(self.0.clone(), true));
        // A sandbox may have put something else in its way, which harms only the next one.
        let _ = self.link_cargos_settings(own, &plan.cwd);
        let stays =
            |name: &str| is_offline && DOWNLOADS.iter().any(|it| it.0 == name && !self.0.join(it.1).exists());
        let moved = VARIABLES.iter().filter(|(name, _)| !stays(name));
        let moved = moved.map(|(name, folder)| ((*name).to_owned(), format!("{INSIDE}/{folder}")));
        Ok(moved.chain([("UV_LINK_MODE".to_owned(), "copy".to_owned())]).collect())
    }

    /// Cargo finds them by itself from below their home, and would then read them twice.
    fn link_cargos_settings(&self, own: &Environment, cwd: &Path) -> io::Result<()> {
        let settings =
            ["$CARGO_HOME/config.toml", "~/.cargo/config.toml"].iter().find_map(|path| expand(path, own));
        let is_found =
            |path: &PathBuf| cwd.ancestors().any(|above| above.join(".cargo/config.toml") == *path);
        let link = Folder::open(&self.0)?.make_place("cargo/config.toml".as_ref())?;
        match settings.filter(|path| path.exists() && !is_found(path)) {
            Some(settings) => link.link_to(&settings),
            None => link.remove_file(),
        }
    }

    /// Removes those of projects in which no sandbox has started for a long time.
    pub fn expire(home: &Home) {
        let Ok(folder) = Folder::open(&all(home)) else { return };
        for entry in fs::read_dir(all(home)).into_iter().flatten().flatten() {
            let age = entry.metadata().and_then(|it| it.modified()).ok().and_then(|at| at.elapsed().ok());
            if age.is_some_and(|age| age > UNUSED_LIFE) {
                let _ = folder.place(entry.file_name().as_ref()).and_then(|place| place.remove_all());
            }
        }
    }
}

/// `~/.npmrc` is hidden for its tokens, and without the rest of it npm would not know its registry.
pub fn npm_settings_without_secrets(text: &str) -> String {
    let is_harmless = |line: &&str| {
        let (key, value) = line.split_once('=').unwrap_or_default();
        let key = key.trim();
        let name =
            key.strip_prefix('@').and_then(|scoped| scoped.split_once(':')).map_or(key, |(_, name)| name);
        NPM_KEYS.contains(&name) && !value.split('/').nth(2).unwrap_or_default().contains('@')
    };
    text.lines().filter(is_harmless).map(|line| format!("{line}\n")).collect()
}

fn all(home: &Home) -> PathBuf {
    home.sandboxes().join("caches")
}

#[cfg(test)]
mod tests {
    #[test]
    fn npms_registries_are_kept_and_its_secrets_are_not() {
        let kept = "registry = https://npm.test/\n@shop:registry=https://shop.test/a@b\n";
        let secrets =
            "//npm.test/:_authToken=1\n_auth=2\n@old:registry=https://me:3@old.test/\nproxy=http://4\n";
        assert_eq!(super::npm_settings_without_secrets(&format!("{secrets}{kept}")), kept);
    }
}
