//! The sections of the configuration that belong to one part of the server.

use std::num::NonZero;

use overpane_base::bounded::Within;
use overpane_shared::pane::Limits;
use serde::Deserialize;

/// A year.
const MAX_SECONDS: u32 = 365 * 24 * 3600;

const DEFAULT_CONTACT: &str = "mailto:overpane@example.com";

/// The configuration's `[together]`.
#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Together {
    pub max_running: Within<0, 1000>,
    pub max_held: Within<0, 1000>,
    pub max_depth: Within<0, 100>,
    pub max_messages: Within<0, 1_000_000>,
    pub idle_seconds: Option<Within<1, MAX_SECONDS>>,
    pub total_seconds: Option<Within<1, MAX_SECONDS>>,
}

impl Default for Together {
    fn default() -> Self {
        Self {
            max_running: Within(8),
            max_held: Within(32),
            max_depth: Within(3),
            max_messages: Within(50),
            idle_seconds: None,
            total_seconds: None,
        }
    }
}

impl Together {
    /// The longest that a spawned pane may have.
    pub fn limits(&self) -> Limits {
        let seconds = |most: Option<Within<1, MAX_SECONDS>>| NonZero::new(most?.0);
        Limits { idle_seconds: seconds(self.idle_seconds), total_seconds: seconds(self.total_seconds) }
    }
}

/// The configuration's `[alerts]`.
#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Alerts {
    /// How long an alert that somebody had on screen waits. They count as present this long after they walk off.
    pub watched_seconds: Within<0, 86_400>,
    /// How long a host must be unreachable before that alerts.
    pub lost_host_seconds: Within<0, 86_400>,
    /// Origins, besides those of the browsers' makers.
    pub push_services: Vec<String>,
    /// Push services want an address to complain to.
    push_contact: String,
}

impl Alerts {
    /// One that a push service would refuse must not cost a person their alerts.
    pub fn contact(&self) -> &str {
        if is_contact(&self.push_contact) { &self.push_contact } else { DEFAULT_CONTACT }
    }

    pub fn contact_problem(&self) -> Option<String> {
        (!is_contact(&self.push_contact)).then(|| {
            format!(
                "The configuration's `push_contact` is {:?}, which push services refuse, so {DEFAULT_CONTACT} is sent \
                 instead. Write a mailto: or an https:// address with a public domain, and restart the server.",
                self.push_contact
            )
        })
    }
}

/// RFC 8292 asks for one of the two schemes, and Apple for a domain that can exist.
fn is_contact(contact: &str) -> bool {
    let mailbox = contact.strip_prefix("mailto:").and_then(|mailbox| mailbox.split_once('@'));
    let host = match mailbox.filter(|(name, _)| !name.is_empty()) {
        Some((_, host)) => Some(host),
        None => contact.strip_prefix("https://").and_then(|rest| rest.split(['/', ':']).next()),
    };
    let is_public =
        |top: &str| top.starts_with(char::is_alphabetic) && !["local", "localhost", "invalid"].contains(&top);
    let top = host.and_then(|host| host.rsplit_once('.')).filter(|(name, _)| !name.is_empty());
    !contact.contains([' ', '<', '>']) && top.is_some_and(|(_, top)| is_public(&top.to_lowercase()))
}

impl Default for Alerts {
    fn default() -> Self {
        Self {
            watched_seconds: Within(120),
            lost_host_seconds: Within(30),
            push_services: Vec::new(),
            push_contact: DEFAULT_CONTACT.to_owned(),
        }
    }
}

/// The configuration's `[recording]`.
#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Recording {
    /// For all of one pane's recordings together.
    pub max_mib: Within<1, 1_000_000>,
    pub keep_days: Within<1, 36_500>,
}

impl Default for Recording {
    fn default() -> Self {
        Self { max_mib: Within(64), keep_days: Within(14) }
    }
}

/// The configuration's `[overnight]`.
#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Overnight {
    /// Dormant agents are resumed when the server starts, and their work goes on.
    pub resume: bool,
    /// How long a first prompt waits for its task's set-up script.
    pub setup_seconds: Within<0, 86_400>,
}

impl Default for Overnight {
    fn default() -> Self {
        Self { resume: false, setup_seconds: Within(600) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_push_contact_is_a_mailbox_or_a_site_that_can_exist() {
        assert!(
            [DEFAULT_CONTACT, "https://example.com", "https://example.com:8443/a"]
                .into_iter()
                .all(is_contact)
        );
        let wrong = [
            "",
            "ops@example.com",
            "mailto:",
            "mailto:@example.com",
            "mailto: ops@example.com",
            "mailto:<ops@example.com>",
            "mailto:ops@localhost",
            "mailto:ops@box.local",
            "http://example.com",
            "https://localhost:7340",
            "https://10.0.0.1",
        ];
        assert_eq!(wrong.into_iter().find(|contact| is_contact(contact)), None);
    }
}
