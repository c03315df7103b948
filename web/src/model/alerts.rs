//! Why push cannot be had and what to do about it, where a notification leads, and who gets a pane's alerts.

use overpane_shared::alerts::{Audience, CARD_FRAGMENT, Interest};
use overpane_shared::pane::{Pane, PaneId};

/// What a browser says of itself before anything is asked of it.
#[derive(Clone, Copy, Debug)]
pub struct Abilities {
    pub is_secure: bool,
    pub has_push: bool,
    /// An iPhone or an iPad, outside an installed app.
    pub is_ios_tab: bool,
    pub is_denied: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    Insecure,
    NotInstalled,
    Unsupported,
    Denied,
    /// The browser would not run the service worker.
    Untrusted,
    NoService,
}

impl Abilities {
    /// The first one to clear.
    pub fn obstacle(self) -> Option<Obstacle> {
        match self {
            Self { is_secure: false, .. } => Some(Obstacle::Insecure),
            Self { has_push: false, is_ios_tab: true, .. } => Some(Obstacle::NotInstalled),
            Self { has_push: false, .. } => Some(Obstacle::Unsupported),
            Self { is_denied, .. } => is_denied.then_some(Obstacle::Denied),
        }
    }
}

impl Obstacle {
    pub fn advice(self) -> &'static str {
        match self {
            Self::Insecure => {
                "Push needs HTTPS, and this page came over plain HTTP. Put overpane behind Tailscale Serve or \
                 another proxy with a trusted certificate, or use an ntfy webhook."
            }
            Self::NotInstalled => {
                "On an iPhone or iPad only an installed app gets push. Choose Share, then Add to Home Screen, \
                 and turn push on in that app."
            }
            Self::Unsupported => {
                "This browser has no push, or none in a private window. Use an ordinary window of Chrome, \
                 Edge, Firefox or Safari, or an ntfy webhook."
            }
            Self::Denied => {
                "The browser does not allow this site to notify you. Allow notifications in its site settings, \
                 then turn push on."
            }
            Self::Untrusted => {
                "The browser refused the service worker, as it does with a self-signed certificate. Use a \
                 certificate that this device trusts, such as Tailscale's or Caddy's, or an ntfy webhook."
            }
            Self::NoService => {
                "The browser could not reach its push service. Check the network, and that the browser's \
                 privacy settings leave push messaging on. An ntfy webhook works without it."
            }
        }
    }
}

/// The pane and the decision that a path with its fragment names.
pub fn destination(link: &str) -> (Option<PaneId>, Option<&str>) {
    let (path, card) = link.split_once(CARD_FRAGMENT).map_or((link, None), |(path, card)| (path, Some(card)));
    (path.strip_prefix("/pane/").and_then(|pane| pane.parse().ok()), card)
}

/// Says who is told, and whether the reader is.
pub fn told(pane: &Pane, you: &str) -> String {
    let Audience { assignee, followers, .. } = &pane.audience;
    let names = assignee.iter().chain(followers.iter().filter(|name| Some(*name) != assignee.as_ref()));
    let names: Vec<&str> = names.map(|name| if name == you { "you" } else { name }).collect();
    let who = match names.split_last().filter(|_| assignee.is_some()) {
        None => "everybody".to_owned(),
        Some((only, [])) => (*only).to_owned(),
        Some((last, others)) => format!("{} and {last}", others.join(", ")),
    };
    let but = match pane.audience.interest(you) {
        Interest::Mute => " You have muted it.",
        _ if pane.silenced && pane.audience.includes(you) => " You have muted all alerts.",
        _ => "",
    };
    format!("Its alerts go to {who}.{but}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_iphone_is_told_to_install_only_once_that_would_help() {
        let iphone = Abilities { is_secure: true, has_push: false, is_ios_tab: true, is_denied: false };
        assert_eq!(iphone.obstacle(), Some(Obstacle::NotInstalled));
        assert_eq!(Abilities { is_secure: false, ..iphone }.obstacle(), Some(Obstacle::Insecure));
        assert_eq!(Abilities { has_push: true, ..iphone }.obstacle(), None);
    }

    #[test]
    fn the_audience_is_named_from_the_readers_side() {
        let mut pane = Pane::default();
        pane.audience.followers = ["a", "b", "c"].map(String::from).into();
        assert_eq!(told(&pane, "a"), "Its alerts go to everybody.");
        (pane.audience.assignee, pane.silenced) = (Some("b".into()), true);
        assert_eq!(told(&pane, "a"), "Its alerts go to b, you and c. You have muted all alerts.");
        assert_eq!(told(&pane, "d"), "Its alerts go to b, a and c.");
    }
}
