//! The commands by purpose: for `overpane --help`, and as the reference in `docs/commands.md`.

use std::fmt::Write;

use clap::{Command, CommandFactory};

use super::args::Cli;

/// Every command that is not hidden is in one.
const GROUPS: &[(&str, &[&str])] = &[
    ("Run the server", &["serve", "stop", "service", "doctor"]),
    ("Start and end panes", &["run", "ls", "show", "rename", "kill", "resume", "restart", "rm"]),
    ("Use a terminal", &["attach", "read", "send", "keys", "resize"]),
    (
        "Drive an agent",
        &["prompt", "queue", "interrupt", "decisions", "answer", "network", "wait", "hand-over", "mark"],
    ),
    ("Leave agents working", &["inbox", "continue", "dismiss", "keep-going", "budget", "assign", "webhook"]),
    ("Work in git", &["project", "task", "diff", "preview"]),
    ("Read conversations", &["conversation", "search", "conversations", "usage"]),
    ("Look back", &["turns", "events", "explain", "record", "recordings", "export"]),
    ("Let people and devices in", &["url", "invite", "approve", "token", "people", "revoke"]),
    ("Use other machines", &["host", "stdio"]),
    ("Connect agents and scripts", &["hooks", "report", "message", "mcp", "skill", "openapi", "completions"]),
];

/// The command line, with its commands listed in their groups.
pub fn command() -> Command {
    let (root, mut template) =
        (Cli::command(), "{about-with-newline}\n{usage-heading} {usage}\n\n".to_owned());
    let (heading, literal) = (*root.get_styles().get_header(), *root.get_styles().get_literal());
    for (purpose, commands) in groups(&root) {
        let _ = writeln!(template, "{heading}{purpose}:{heading:#}");
        for command in commands {
            let (name, about) = (command.get_name(), command.get_about().cloned().unwrap_or_default());
            let _ = writeln!(template, "  {literal}{name:<12}{literal:#} {about}");
        }
        template.push('\n');
    }
    let _ = write!(
        template,
        "{heading}Options:{heading:#}\n{{options}}\n\n`overpane COMMAND --help` describes a command.\n"
    );
    root.help_template(template)
}

/// Markdown, with the help of every command.
pub fn reference() -> String {
    let mut root = Cli::command().disable_help_subcommand(true).disable_help_flag(true);
    root = root.mut_arg("json", |json| json.hide(true));
    root.build();
    let mut text = "# Commands\n\nThis page is made from the program's own help by `overpane reference`. PANE is an id, such as \
        `p7`, or a name. Every command takes `--json` and `--help`. [Scripting](scripting.md) has the JSON fields and the \
        exit codes.\n"
        .to_owned();
    for (purpose, commands) in groups(&root) {
        let _ = write!(text, "\n## {purpose}\n");
        commands.for_each(|command| describe(command, &mut text));
    }
    text
}

fn groups(root: &Command) -> impl Iterator<Item = (&str, impl Iterator<Item = &Command>)> {
    GROUPS
        .iter()
        .map(|(purpose, names)| (*purpose, names.iter().filter_map(|name| root.find_subcommand(name))))
}

fn describe(command: &Command, text: &mut String) {
    let name = command.get_bin_name().unwrap_or_default().trim_start_matches("overpane ");
    let about = command.get_long_about().or(command.get_about()).cloned().unwrap_or_default().to_string();
    let _ = write!(text, "\n### {name}\n\n{}.\n\n", about.trim_end_matches('.'));
    let usage =
        command.clone().help_template("{usage}\n\n{all-args}").term_width(0).render_help().to_string();
    for line in usage.trim_end().lines() {
        let _ = writeln!(text, "{}", format!("    {line}").trim_end());
    }
    command.get_subcommands().for_each(|below| describe(below, text));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_is_in_one_group() {
        let root = Cli::command();
        let mut shown: Vec<_> =
            root.get_subcommands().filter(|it| !it.is_hide_set()).map(Command::get_name).collect();
        let mut grouped: Vec<_> = GROUPS.iter().flat_map(|(_, names)| names.iter().copied()).collect();
        shown.sort();
        grouped.sort();
        assert_eq!(grouped, shown);
    }
}
