//! How readiness, the queue and a prompt's outcome are put to a person.

use overpane_shared::pane::Pane;
use overpane_shared::prompt::Takes;

use super::Outcome;

pub fn readiness(pane: &Pane) -> String {
    let takes = match pane.readiness.takes {
        Takes::Now => return "Takes a prompt now".to_owned(),
        Takes::Later => "Goes in the queue",
        Takes::Nothing => "Takes no prompt",
    };
    pane.readiness.reason.iter().fold(takes.to_owned(), |takes, reason| format!("{takes}: {reason}"))
}

/// What the button says. It names any receiver but the box's own pane.
pub fn action(own: &Pane, receivers: &[&Pane]) -> String {
    let later = !receivers.is_empty() && receivers.iter().all(|pane| pane.readiness.takes == Takes::Later);
    let (verb, link) = if later { ("Queue", "for") } else { ("Send", "to") };
    match receivers {
        [] => verb.to_owned(),
        [only] if only.id == own.id => verb.to_owned(),
        [only] => format!("{verb} {link} {}", only.name),
        _ => format!("{verb} {link} {}", receivers.len()),
    }
}

pub fn outcome(outcome: &Outcome) -> String {
    match outcome {
        Outcome::Sending => "Sending…".to_owned(),
        Outcome::Queued => "Queued".to_owned(),
        Outcome::Sent => "Sent".to_owned(),
        Outcome::Refused(why) => format!("Not sent: {why}"),
        Outcome::Unconfirmed => {
            "Entered, but no turn began. Look at its terminal before you send it again.".to_owned()
        }
        Outcome::Lost => "No reply came. Send it again unchanged: it will arrive only once.".to_owned(),
    }
}

/// None while there is nothing to say of it.
pub fn queue(pane: &Pane) -> Option<String> {
    let count = pane.queue.prompts.len();
    let paused = match pane.queue.prompts.iter().any(|queued| queued.held_by.is_some()) {
        _ if pane.queue.paused.is_some() => ", paused",
        _ if pane.queue.awaits_setup => ", waiting for the set-up",
        true => ", waiting for an edit",
        false => "",
    };
    (count > 0).then(|| format!("{count} queued{paused}"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::desk::tests::pane;

    #[test]
    fn the_button_says_when_and_to_whom_a_prompt_goes() {
        let (mut own, mut other) = (pane(1, "api"), pane(2, "docs"));
        (own.readiness.takes, other.readiness.takes) = (Takes::Now, Takes::Later);
        assert_eq!(action(&own, &[&own]), "Send");
        assert_eq!(action(&other, &[&other]), "Queue");
        assert_eq!(action(&own, &[&other]), "Queue for docs");
        assert_eq!(action(&own, &[&own, &other]), "Send to 2");
    }
}
