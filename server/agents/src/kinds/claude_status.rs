//! Claude Code tells a subscription's quota only to its status line, and has one such setting. So overpane takes that
//! setting for the launch, and runs the user's own command from there.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use overpane_base::{clock, files};
use overpane_shared::usage::Quota;
use serde_json::{Value, json};

use super::own_folder;
use crate::hook_names::{HOOK_VARIABLE, LAUNCH_VARIABLE, PROGRAM_LINK};

/// The windows by their names, in minutes.
const WINDOWS: [(&str, u32); 2] = [("five_hour", 300), ("seven_day", 7 * 1440)];

/// `folder` is the hooks'.
pub(super) fn settings(folder: &Path) -> Option<Value> {
    let command = shlex::try_join([folder.join(PROGRAM_LINK).to_str()?, "status-line"]).ok()?;
    Some(json!({"statusLine": {"type": "command", "command": command}}))
}

pub(super) fn quotas(limits: &Value) -> Vec<Quota> {
    let quota = |(name, minutes): (&str, u32)| {
        Some(Quota {
            used_percent: limits[name]["used_percentage"].as_f64()?.round().min(100.0) as u8,
            window_minutes: Some(minutes),
            resets_at: limits[name]["resets_at"]
                .as_u64()
                .map(|seconds| clock::text(seconds.saturating_mul(1000))),
        })
    };
    WINDOWS.into_iter().filter_map(quota).collect()
}

/// The status line's command. It prints what the user's own prints, if they have one.
pub fn run(input: &str) -> io::Result<()> {
    let status: Value = serde_json::from_str(input).unwrap_or_default();
    // The user's line matters more than the quota.
    let _ = report(&status["rate_limits"]);
    let project = Path::new(status["workspace"]["project_dir"].as_str().unwrap_or("."));
    own_command(project).map_or(Ok(()), |command| feed(Command::new("sh").arg("-c").arg(command), input))
}

/// It runs after every message, so only a change is reported.
fn report(limits: &Value) -> Option<()> {
    let (hook, pane) = (PathBuf::from(env::var_os(HOOK_VARIABLE)?), env::var("OVERPANE_PANE").ok()?);
    let event = json!({"hook_event_name": "StatusLine", "rate_limits": limits.as_object()?}).to_string();
    let last = hook.with_file_name("spool").join(format!("{pane}.quota"));
    let mark = overpane_base::secrets::hash(&(env::var(LAUNCH_VARIABLE).ok()? + &event));
    if fs::read_to_string(&last).is_ok_and(|known| known == mark) {
        return None;
    }
    feed(Command::new("sh").arg(hook).args(["claude", "launch"]), &event).ok()?;
    fs::write(last, mark).ok()
}

/// From the settings that ours has overruled, in Claude Code's order.
fn own_command(project: &Path) -> Option<String> {
    let users = own_folder("CLAUDE_CONFIG_DIR", ".claude").join("settings.json");
    let all = [project.join(".claude/settings.local.json"), project.join(".claude/settings.json"), users];
    all.iter().find_map(|path| {
        let settings: Value = serde_json::from_str(&files::read_text(path).ok()?).ok()?;
        settings["statusLine"]["command"].as_str().map(str::to_owned)
    })
}

fn feed(command: &mut Command, input: &str) -> io::Result<()> {
    let mut child = command.stdin(Stdio::piped()).spawn()?;
    // A command need not read its input.
    let _ = child.stdin.take().map(|mut pipe| pipe.write_all(input.as_bytes()));
    child.wait().map(drop)
}
