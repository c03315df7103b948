//! Where state, configuration and sockets are.

use std::env;
use std::fs::{self, File, Permissions, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::os::unix::net::UnixListener;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result};
use overpane_shared::pane::PaneId;

use crate::{files, secrets};

pub const HOME_VARIABLE: &str = "OVERPANE_HOME";

/// A socket's address holds 104 bytes on macOS and 108 on Linux, and our sockets' names take up to 20.
const MAX_RUN_FOLDER: usize = 80;

#[derive(Clone, Debug)]
pub struct Home {
    pub state: PathBuf,
    pub config: PathBuf,
    /// Whether [`HOME_VARIABLE`] chose it.
    pub is_custom: bool,
}

impl Home {
    pub fn find() -> Result<Self> {
        if let Some(folder) = env::var_os(HOME_VARIABLE).filter(|folder| !folder.is_empty()) {
            let state = path::absolute(folder.to_str().map_or_else(|| (&folder).into(), expand_tilde))?;
            return Ok(Self { config: state.join("config.toml"), state, is_custom: true });
        }
        Ok(Self {
            state: xdg_folder("XDG_STATE_HOME", ".local/state").join("overpane"),
            config: xdg_folder("XDG_CONFIG_HOME", ".config").join("overpane/config.toml"),
            is_custom: false,
        })
    }

    pub fn create(&self) -> Result<()> {
        for folder in [self.run(), self.panes()] {
            files::create_folder(&folder)
                .and_then(|()| fs::set_permissions(&folder, Permissions::from_mode(0o700)))
                .with_context(|| format!("cannot create {}", folder.display()))?;
        }
        Ok(())
    }

    /// Whoever holds the returned file is this state folder's server. `None` if another process is.
    pub fn try_lock(&self) -> Result<Option<File>> {
        let path = self.run().join("server.lock");
        let failed = || format!("cannot lock {}", path.display());
        let file = files::open(&path).with_context(failed)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error).with_context(failed),
        }
    }

    pub fn manifests(&self) -> PathBuf {
        self.config.with_file_name("agents")
    }

    pub fn database(&self) -> PathBuf {
        self.state.join("overpane.db")
    }

    pub fn conversations(&self) -> PathBuf {
        self.state.join("conversations.db")
    }

    pub fn checkpoints(&self) -> PathBuf {
        self.state.join("checkpoints")
    }

    pub fn sandboxes(&self) -> PathBuf {
        self.state.join("sandboxes")
    }

    pub fn host_answers(&self) -> PathBuf {
        self.sandboxes().join("hosts.json")
    }

    /// Every change to a repository holds this file's lock. `shared` is its common git folder.
    pub fn repository_lock(&self, shared: &Path) -> PathBuf {
        self.run().join(format!("git-{}.lock", &crate::secrets::hash(&shared.to_string_lossy())[..16]))
    }

    pub fn panes(&self) -> PathBuf {
        self.state.join("panes")
    }

    pub fn pane(&self, id: PaneId) -> PathBuf {
        self.panes().join(id.to_string())
    }

    pub fn rows(&self, id: PaneId) -> PathBuf {
        self.pane(id).join("rows")
    }

    pub fn recordings(&self, id: PaneId) -> PathBuf {
        self.pane(id).join("recordings")
    }

    pub fn server_socket(&self) -> io::Result<PathBuf> {
        Ok(self.short_run()?.join("server.sock"))
    }

    pub fn keeper_socket(&self, id: PaneId) -> io::Result<PathBuf> {
        Ok(self.short_run()?.join(format!("{id}.sock")))
    }

    /// Not under `XDG_RUNTIME_DIR`, which is emptied at logout while keepers live on.
    pub fn run(&self) -> PathBuf {
        self.state.join("run")
    }

    /// The run folder, through a link in a private folder under `/tmp` if its own path is too long.
    fn short_run(&self) -> io::Result<PathBuf> {
        let run = self.run();
        if run.as_os_str().len() <= MAX_RUN_FOLDER {
            return Ok(run);
        }
        let user = rustix::process::geteuid().as_raw();
        let links = PathBuf::from(format!("/tmp/overpane-{user}"));
        files::create_folder(&links)?;
        let folder = fs::symlink_metadata(&links)?;
        if folder.uid() != user || folder.mode() & 0o077 != 0 {
            return Err(io::Error::other(format!("{} is not private to this user", links.display())));
        }
        let link = links.join(&secrets::hash(&run.to_string_lossy())[..24]);
        match symlink(&run, &link) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error),
            _ => Ok(link),
        }
    }
}

/// Listens at a path, in place of whatever a dead process left there.
pub fn listen(socket: &Path) -> io::Result<UnixListener> {
    files::remove(socket)?;
    let listener = UnixListener::bind(socket)?;
    fs::set_permissions(socket, Permissions::from_mode(0o600))?;
    Ok(listener)
}

pub fn user_home() -> PathBuf {
    env::home_dir().unwrap_or_else(|| "/".into())
}

pub fn xdg_folder(variable: &str, default: &str) -> PathBuf {
    let given = env::var_os(variable).map(PathBuf::from).filter(|folder| folder.is_absolute());
    given.unwrap_or_else(|| user_home().join(default))
}

/// Expands `~` alone or before a slash, at the start. Nothing else is interpreted.
pub fn expand_tilde(text: &str) -> PathBuf {
    match text.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/')) {
        Some(rest) => {
            let mut path = user_home().into_os_string();
            path.push(rest);
            path.into()
        }
        None => text.into(),
    }
}
