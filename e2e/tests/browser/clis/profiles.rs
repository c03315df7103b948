//! What differs between the agents, for a person at the keyboard.

use std::fs;

use overpane_e2e::server::Server;
use serde_json::{Value, json};

/// The user's own hook adds a line to this file in the home folder at each prompt.
pub const OWN_LOG: &str = "own-hook.log";

pub struct Profile {
    /// Also its command.
    pub kind: &'static str,
    /// What it calls the tool that runs a command.
    pub shell_tool: &'static str,
    /// On its screen while it asks whether to run a command.
    pub question: &'static str,
    pub approve: &'static str,
    /// Each key, and what the screen says once it has been taken.
    pub interrupt: &'static [(&'static str, &'static str)],
    /// The hook that tells of a prompt.
    pub prompt_event: &'static str,
    /// What it asks when it first starts, and the keys that answer.
    pub first_dialog: Option<(&'static str, &'static [&'static str])>,
    /// Adds the user's own settings, a hook among them.
    pub customise: fn(&Server),
}

pub const CLAUDE: Profile = Profile {
    kind: "claude",
    shell_tool: "Bash",
    question: "Do you want to proceed?",
    approve: "1",
    interrupt: &[("esc", "Interrupted")],
    prompt_event: "UserPromptSubmit",
    // An offer that follows from the setting below.
    first_dialog: Some(("Make auto mode your default", &["down", "enter"])),
    customise: |server| {
        server.write(".claude/settings.json", json!({"permissions": {"defaultMode": "default"}}).to_string());
        add_hook(server, ".claude/settings.json", "UserPromptSubmit");
    },
};

pub const CODEX: Profile = Profile {
    kind: "codex",
    shell_tool: "Bash",
    question: "Would you like to run the following command?",
    approve: "y",
    interrupt: &[("esc", "Conversation interrupted")],
    prompt_event: "UserPromptSubmit",
    // Only the user's own hook is new to it. Ours come trusted.
    first_dialog: Some(("1 hook is new", &["2", "enter"])),
    customise: |server| {
        let config = fs::read_to_string(server.home().join(".codex/config.toml")).unwrap();
        let hook = format!("{{type = 'command', command = '{}'}}", own_command());
        server.write(
            ".codex/config.toml",
            format!("hooks.UserPromptSubmit = [{{hooks = [{hook}]}}]\n{config}"),
        );
    },
};

pub const GEMINI: Profile = Profile {
    kind: "gemini",
    shell_tool: "run_shell_command",
    question: "Allow execution of",
    approve: "1",
    interrupt: &[("esc", "Request cancelled")],
    prompt_event: "BeforeAgent",
    first_dialog: None,
    customise: |server| add_hook(server, ".gemini/settings.json", "BeforeAgent"),
};

pub const OPENCODE: Profile = Profile {
    kind: "opencode",
    shell_tool: "bash",
    question: "Permission required",
    approve: "enter",
    interrupt: &[("esc", "again to interrupt"), ("esc", "interrupted")],
    prompt_event: "chat.message",
    first_dialog: None,
    customise: |server| {
        let plugin = format!(
            r#"import fs from "node:fs";
            export const Own = async () => ({{
              "chat.message": async () => fs.appendFileSync(`${{process.env.HOME}}/{OWN_LOG}`, "\n"),
            }});"#
        );
        let url = format!("file://{}", server.write("own.js", plugin).display());
        add_setting(server, ".config/opencode/opencode.json", "plugin", json!([url]));
    },
};

fn own_command() -> String {
    format!("cat >/dev/null; echo >>$HOME/{OWN_LOG}")
}

fn add_hook(server: &Server, file: &str, event: &str) {
    add_setting(
        server,
        file,
        "hooks",
        json!({event: [{"hooks": [{"type": "command", "command": own_command()}]}]}),
    );
}

fn add_setting(server: &Server, file: &str, key: &str, value: Value) {
    let mut settings: Value = serde_json::from_slice(&fs::read(server.home().join(file)).unwrap()).unwrap();
    settings[key] = value;
    server.write(file, settings.to_string());
}
