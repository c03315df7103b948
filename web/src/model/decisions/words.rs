//! How a decision is put to a person.

use overpane_shared::decision::{Card, Choice, Detail, Kind};
use overpane_shared::review::counted;

pub fn heading(card: &Card) -> String {
    match (&card.detail, card.kind) {
        (Detail::Command { .. }, _) => "Run this command?".to_owned(),
        (Detail::Diff { .. }, _) => "Make this change?".to_owned(),
        (Detail::Questions { questions }, _) => counted(questions.len(), "question"),
        (Detail::Menu { .. }, _) => "A menu in its terminal".to_owned(),
        (_, Kind::Host) => "Let the sandbox reach this host?".to_owned(),
        (_, Kind::Permission) => "Allow this?".to_owned(),
        (_, Kind::Question) => "A question".to_owned(),
        (_, Kind::Plan) => "Go ahead with this plan?".to_owned(),
    }
}

pub fn button(kind: Kind, choice: Choice) -> &'static str {
    match (kind, choice) {
        (Kind::Permission, Choice::Allow) => "Allow",
        (Kind::Host, Choice::Allow) => "Allow for this task",
        (_, Choice::Project) => "For the project",
        (Kind::Permission | Kind::Host, Choice::Deny) => "Deny",
        (Kind::Question, Choice::Allow) => "Answer",
        (Kind::Question, Choice::Deny) => "Decline",
        (Kind::Plan, Choice::Allow) => "Approve",
        (Kind::Plan, Choice::Always) => "Approve and allow",
        (Kind::Plan, Choice::Deny) => "Send back",
        (_, Choice::Always) => "Always allow",
    }
}

/// The hint in the box whose text goes with a denial.
pub fn message_hint(kind: Kind) -> &'static str {
    match kind {
        Kind::Permission | Kind::Host => "Why you deny it (optional)",
        Kind::Question => "Why you decline (optional)",
        Kind::Plan => "What should change, to send it back",
    }
}

pub fn verdict(by: &str, kind: Kind, choice: Choice) -> String {
    let verb = match (kind, choice) {
        (Kind::Permission, Choice::Allow) => "allowed it",
        (Kind::Host, Choice::Allow) => "allowed it for this task",
        (_, Choice::Project) => "allowed it for the project",
        (Kind::Permission | Kind::Host, Choice::Always) => "allowed it from now on",
        (Kind::Permission | Kind::Host, Choice::Deny) => "denied it",
        (Kind::Question, Choice::Deny) => "declined to answer",
        (Kind::Question, _) => "answered",
        (Kind::Plan, Choice::Deny) => "sent it back",
        (Kind::Plan, _) => "approved it",
    };
    format!("{by} {verb}.")
}

/// Spells out what would hide or reorder part of a command, so that what is read is what runs.
pub fn plainly(text: &str) -> String {
    let misleads = |letter: char| {
        letter.is_control() && !matches!(letter, '\n' | '\t')
            || matches!(letter, '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}')
            || matches!(letter, '\u{2060}'..='\u{2069}' | '\u{feff}')
    };
    text.chars().fold(String::new(), |mut shown, letter| {
        if misleads(letter) {
            shown.extend(letter.escape_default())
        } else {
            shown.push(letter)
        }
        shown
    })
}

/// Gives each line of a diff its CSS class.
pub fn diff_lines(diff: &str) -> impl Iterator<Item = (&'static str, String)> {
    diff.lines().map(|line| {
        let class = match line.as_bytes().first() {
            Some(b'+') => "added",
            Some(b'-') => "removed",
            Some(b'@') => "hunk",
            _ => "context",
        };
        (class, plainly(line))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_cannot_hide_or_reorder_its_text() {
        assert_eq!(plainly("ls \u{202e}mr\r\x1b[K\n\té 日本"), "ls \\u{202e}mr\\r\\u{1b}[K\n\té 日本");
    }

    #[test]
    fn a_diff_is_coloured_by_each_lines_first_character() {
        let classes: Vec<_> = diff_lines("@@ 1\n -a\r\n-+b\n+c\n\n").map(|(class, _)| class).collect();
        assert_eq!(classes, ["hunk", "context", "removed", "added", "context"]);
    }
}
