//! Claude Code. Its `PermissionRequest` hook waits for a card's answer, and also carries its questions and plans.

use std::path::Path;

use overpane_base::environment::Environment;
use overpane_shared::agent::ApprovalMode;
use overpane_shared::decision::{Answer, Choice, Detail, Kind};
use serde_json::{Map, Value, json};

use super::{
    ExtraFlag, Form, Installation, Integration, claude_policy, claude_status, command_hooks, own_folder,
};
use crate::events::Heard;
use crate::request::{Request, RequestEvent, items, text};

const EVENTS: &[&str] = &[
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PermissionRequest",
    "PostToolUse",
    "PostToolUseFailure",
    "PostToolBatch",
    "Notification",
    "Stop",
    "StopFailure",
    "Interrupt",
    "SubagentStart",
    "SubagentStop",
];

/// After this long Claude Code ends a hook that waits for a card. Its dialog stays.
const WAIT_SECONDS: u32 = 86_400;

const EDITS: &str = "all file edits and common file commands";

const PLUGINS_VARIABLE: &str = "CLAUDE_CODE_PLUGIN_DIRS";

pub struct Claude;

impl Integration for Claude {
    fn name(&self) -> &'static str {
        "claude"
    }

    fn manifest(&self) -> &'static str {
        include_str!("../../manifests/claude.toml")
    }

    fn events(&self) -> &'static [&'static str] {
        EVENTS
    }

    fn launch_files(&self, command: &str) -> Vec<(&'static str, String)> {
        let plugin = json!({"name": "overpane", "description": "Tells overpane what this agent is doing"});
        vec![
            ("claude/.claude-plugin/plugin.json", plugin.to_string()),
            ("claude/hooks/hooks.json", command_hooks::settings(self, command)),
        ]
    }

    fn obstacle(&self, _: &Path, env: &Environment) -> Option<&'static str> {
        claude_policy::forbids_plugins(env).then_some(
            "Its managed setting `disableSideloadFlags` forbids the plugin that brings them. If your organisation allows \
             hooks of your own, run `overpane hooks install claude`.",
        )
    }

    /// A plugin adds to every other source of hooks, where a second --settings would replace the user's.
    fn inject(&self, folder: &Path, _: &str, env: &mut Environment) -> Vec<String> {
        set_plugins(env, &folder.join("claude"), false);
        vec![format!("--plugin-dir={}", folder.join("claude").display())]
    }

    /// Its own installer used to make an alias that names a path.
    fn inject_in_shell(&self, folder: &Path, _: &str, env: &mut Environment) -> Vec<String> {
        set_plugins(env, &folder.join("claude"), true);
        Vec::new()
    }

    fn extra_flag(&self, folder: &Path) -> Option<ExtraFlag> {
        let unless = &["--setting", "--restricted", "--safe-mode", "--bare"];
        Some(ExtraFlag {
            flag: format!("--settings={}", claude_status::settings(folder)?),
            unless,
            known_by: None,
        })
    }

    fn approval_mode(&self, reported: &str) -> Option<ApprovalMode> {
        Some(match reported {
            "bypassPermissions" => ApprovalMode::Never,
            "acceptEdits" | "auto" => ApprovalMode::Edits,
            _ => ApprovalMode::Ask,
        })
    }

    fn read<'a>(&self, event: &str, payload: &'a Value) -> Heard<'a> {
        Heard {
            quotas: claude_status::quotas(&payload["rate_limits"]),
            ..command_hooks::read(event, payload)
        }
    }

    fn installation(&self) -> Result<Installation, &'static str> {
        Ok(Installation {
            file: own_folder("CLAUDE_CONFIG_DIR", ".claude").join("settings.json"),
            form: Form::Settings,
        })
    }

    fn hook_group(&self, event: &str, command: &str) -> Value {
        if event != "PermissionRequest" {
            return command_hooks::group(command);
        }
        json!({"hooks": [{"type": "command", "command": format!("{command} wait"), "timeout": WAIT_SECONDS}]})
    }

    fn request(&self, event: &str, payload: &Value) -> Option<RequestEvent> {
        (event == "PermissionRequest").then(|| request(payload))?.map(RequestEvent::from)
    }

    fn reply(&self, request: &Request, answer: &Answer, by: &str) -> Option<Value> {
        Some(reply(request, answer, by))
    }

    fn queues_prompts(&self) -> bool {
        true
    }
}

/// Puts our plugin into the list that the variable holds, or takes it out.
fn set_plugins(env: &mut Environment, ours: &Path, is_wanted: bool) {
    let (before, ours) = (env.remove(PLUGINS_VARIABLE).unwrap_or_default(), ours.to_string_lossy());
    let others = before.split(':').filter(|folder| !folder.is_empty() && *folder != ours);
    let all: Vec<&str> = others.chain(is_wanted.then_some(&*ours)).collect();
    env.extend((!all.is_empty()).then(|| (PLUGINS_VARIABLE.to_owned(), all.join(":"))));
}

fn request(payload: &Value) -> Option<Request> {
    let (tool, input) = (payload["tool_name"].as_str()?, &payload["tool_input"]);
    let field = |key: &str| input[key].as_str();
    let mut permissions = payload["permission_suggestions"].clone();
    let request = match (tool, field("command"), field("file_path")) {
        ("AskUserQuestion", ..) => {
            return Some(repeating(Request::questions(&input["questions"])?, input, Value::Null));
        }
        ("ExitPlanMode", ..) => {
            let plan = field("plan").unwrap_or_default();
            let title = plan.lines().find(|line| !line.trim().is_empty()).unwrap_or("The plan");
            permissions = json!([{"type": "setMode", "mode": "acceptEdits", "destination": "session"}]);
            let detail = Detail::Plan { markdown: plan.to_owned() };
            Request::new(Kind::Plan, title.trim_start_matches('#'), detail, "Ready to code?")
        }
        ("Bash", Some(command), _) => Request::command(tool, command, &input["description"]),
        ("Write", _, Some(path)) => Request::whole_file(tool, path, field("content").unwrap_or_default()),
        ("Edit", _, Some(path)) => {
            let [old, new] = ["old_string", "new_string"].map(|key| field(key).unwrap_or_default());
            Request::replacement(tool, path, (old, new), input["replace_all"] == true)
        }
        _ => Request::tool(tool, input),
    };
    let described: Option<Vec<String>> = items(&permissions).map(describe).collect();
    let request = request.offering_always(described.filter(|all| !all.is_empty()).map(|all| all.join("; ")));
    let input = if request.card.kind == Kind::Plan { input } else { &Value::Null };
    Some(repeating(request, input, permissions))
}

fn repeating(request: Request, input: &Value, permissions: Value) -> Request {
    Request { context: json!({"input": input, "permissions": permissions}), ..request }
}

/// `None` for a suggestion that cannot be put into words. Then none is offered.
fn describe(suggestion: &Value) -> Option<String> {
    let list = |key: &str, name: &dyn Fn(&Value) -> Option<String>| {
        Some(items(&suggestion[key]).map(name).collect::<Option<Vec<_>>>()?.join(", "))
    };
    let rule = |rule: &Value| {
        let tool = rule["toolName"].as_str()?;
        Some(
            rule["ruleContent"]
                .as_str()
                .map_or_else(|| format!("any use of {tool}"), |on| format!("{tool}({on})")),
        )
    };
    let what = match suggestion["type"].as_str()? {
        "addRules" if suggestion["behavior"] == "allow" => list("rules", &rule)?,
        "addDirectories" => format!("access to {}", list("directories", &text)?),
        "setMode" if suggestion["mode"] == "acceptEdits" => EDITS.to_owned(),
        _ => return None,
    };
    let scope = match suggestion["destination"].as_str()? {
        "session" => "for this session",
        "localSettings" => "in this project, from now on",
        "projectSettings" => "for everybody in this project, from now on",
        "userSettings" => "in every project, from now on",
        _ => return None,
    };
    Some(format!("{what}, {scope}"))
}

/// A denial never interrupts: one that came just after a Yes in the terminal would abort the running tool.
fn reply(request: &Request, answer: &Answer, by: &str) -> Value {
    let mut decision = json!({"behavior": "allow"});
    // A bare allow is ignored for questions and plans.
    if request.context["input"].is_object() {
        decision["updatedInput"] = request.context["input"].clone();
        if let Detail::Questions { questions } = &request.card.detail {
            let pairs = questions.iter().zip(&answer.answers);
            let answers: Map<String, Value> =
                pairs.map(|(asked, given)| (asked.question.clone(), given.join(", ").into())).collect();
            decision["updatedInput"]["answers"] = answers.into();
        }
    }
    match answer.choice {
        Choice::Allow | Choice::Project => {}
        Choice::Always => decision["updatedPermissions"] = request.context["permissions"].clone(),
        Choice::Deny => {
            let message = answer.message.clone().unwrap_or_else(|| format!("The user ({by}) declined this."));
            decision = json!({"behavior": "deny", "message": message});
        }
    }
    json!({"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}})
}
