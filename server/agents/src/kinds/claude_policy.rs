//! What an organisation's managed settings forbid Claude Code.

use std::fs;
use std::path::{Path, PathBuf};

use overpane_base::environment::Environment;

use super::{folder_in, settings_in};

const SETTING: &str = "disableSideloadFlags";

const FOLDERS: [&str; 2] = ["/etc/claude-code", "/Library/Application Support/ClaudeCode"];

/// Where device management puts them on a Mac.
const PROFILE: &str = "/Library/Managed Preferences/com.anthropic.claudecode.plist";

/// It then refuses to start with a plugin that a flag or a variable names.
pub fn forbids_plugins(env: &Environment) -> bool {
    let in_folder = |folder: &str| {
        let more = fs::read_dir(Path::new(folder).join("managed-settings.d")).into_iter().flatten().flatten();
        more.map(|file| file.path())
            .chain([Path::new(folder).join("managed-settings.json")])
            .collect::<Vec<PathBuf>>()
    };
    let from_server = folder_in(env, "CLAUDE_CONFIG_DIR", ".claude").join("remote-settings.json");
    let mut files = FOLDERS.into_iter().flat_map(in_folder).chain([from_server]);
    files.any(|file| settings_in(&file)[SETTING] == true)
        || fs::read(PROFILE).is_ok_and(|profile| memchr::memmem::find(&profile, SETTING.as_bytes()).is_some())
}
