//! Puts who did what into words.

use overpane_shared::decision::Choice;
use overpane_shared::pane::Happening;
use overpane_shared::prompt::Delivery;

#[derive(Debug, PartialEq, Eq)]
pub struct AuditEntry<'a> {
    pub by: &'a str,
    /// The pane's name comes after it.
    pub verb: &'static str,
    pub detail: String,
}

impl<'a> AuditEntry<'a> {
    /// None for what nobody did.
    pub fn of(what: &'a Happening) -> Option<Self> {
        let with = |text: &str, more: &Option<String>| match more {
            Some(more) => format!("{text} ({more})"),
            None => text.to_owned(),
        };
        let (by, verb, detail) = match what {
            Happening::Launched { by, argv, .. } => (by.as_ref()?, "launched", argv.join(" ")),
            Happening::Drove { by } => (by, "drove", String::new()),
            Happening::Interrupted { by } => (by, "interrupted", String::new()),
            Happening::Prompt { by, text, outcome, reason, .. } => {
                let verb = match outcome {
                    Delivery::Queued => "queued a prompt for",
                    Delivery::Refused => "could not prompt",
                    _ => "prompted",
                };
                (by, verb, with(text, reason))
            }
            Happening::Answered { by, summary, choice, message, .. } => {
                let verb = match choice {
                    Choice::Allow => "said yes to",
                    Choice::Project => "said yes for the project to",
                    Choice::Always => "said always to",
                    Choice::Deny => "said no to",
                };
                (by, verb, with(summary, message))
            }
            Happening::Withdrawn { by, summary, .. } => {
                (by.as_ref()?, "answered in the terminal of", summary.clone())
            }
            _ => return None,
        };
        Some(Self { by, verb, detail })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refused_prompt_is_not_passed_off_as_sent() {
        let refused = Happening::Prompt {
            id: String::new(),
            by: "guest".into(),
            text: "go on".into(),
            outcome: Delivery::Refused,
            reason: Some("it is blocked".into()),
        };
        let entry =
            AuditEntry { by: "guest", verb: "could not prompt", detail: "go on (it is blocked)".into() };
        assert_eq!((AuditEntry::of(&refused), AuditEntry::of(&Happening::Bell)), (Some(entry), None));
    }
}
