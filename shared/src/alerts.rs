//! Who gets a pane's alerts, and the ways in which they travel beyond the page.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

/// A link to a decision's card ends in `#card=ID`.
pub const CARD_FRAGMENT: &str = "#card=";

/// By name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Audience {
    pub assignee: Option<String>,
    pub followers: BTreeSet<String>,
    /// The API shows each person only their own name here.
    pub muted: BTreeSet<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Interest {
    Usual,
    Follow,
    Mute,
}

impl Audience {
    /// Until a pane is assigned, its alerts are for everybody. So following one takes them from nobody.
    pub fn includes(&self, name: &str) -> bool {
        match self.interest(name) {
            Interest::Usual => self.assignee.as_ref().is_none_or(|assignee| assignee == name),
            interest => interest == Interest::Follow,
        }
    }

    pub fn interest(&self, name: &str) -> Interest {
        match (self.muted.contains(name), self.followers.contains(name)) {
            (true, _) => Interest::Mute,
            (_, true) => Interest::Follow,
            _ => Interest::Usual,
        }
    }

    pub fn set_interest(&mut self, name: &str, interest: Interest) {
        for (names, of) in [(&mut self.followers, Interest::Follow), (&mut self.muted, Interest::Mute)] {
            let _ = if interest == of { names.insert(name.to_owned()) } else { names.remove(name) };
        }
    }

    /// A new assignee's mute ends, or the pane's alerts might reach nobody.
    pub fn assign(&mut self, name: Option<String>) {
        if self.assignee != name {
            self.muted.retain(|muted| Some(muted) != name.as_ref());
            self.assignee = name;
        }
    }

    pub fn forget(&mut self, name: &str) {
        self.assignee.take_if(|assignee| assignee == name);
        self.set_interest(name, Interest::Usual);
    }
}

/// `PUT /panes/ID/assignee`. `GET /panes/ID/assignees` gives the names that it takes.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Assign {
    /// Null for nobody.
    pub name: Option<String>,
}

/// `PUT /panes/ID/interest`, for the caller.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Heed {
    pub interest: Interest,
}

/// `PUT /alerts`, for all of the caller's alerts on all their devices.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Mute {
    pub muted: bool,
}

/// `GET /alerts`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Channels {
    pub muted: bool,
    /// The server's public key, which a browser subscribes with.
    pub push_key: Vec<u8>,
    /// The caller's subscriptions.
    pub pushes: Vec<Push>,
    /// The caller's, or for an owner all.
    pub webhooks: Vec<Webhook>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Push {
    pub endpoint: String,
    /// Why the last attempt failed, if it did.
    pub failure: Option<String>,
}

/// `PUT /push`, as a browser's `PushSubscription.toJSON` gives it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Subscription {
    pub endpoint: String,
    pub keys: PushKeys,
    /// Not kept: the push service says when a subscription has ended.
    #[serde(default, skip_serializing, rename = "expirationTime")]
    pub expiration_time: Option<u64>,
}

/// `POST /push/renew`. A service worker has no sign-in, so the old subscription's secret vouches for the new one.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Renewal {
    pub old: Subscription,
    pub new: Subscription,
}

/// In base64url.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct PushKeys {
    pub p256dh: String,
    pub auth: String,
}

/// `DELETE /push` and `POST /push/test`. They take a whole subscription too.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Endpoint {
    pub endpoint: String,
    #[serde(default, skip_serializing)]
    pub keys: Option<PushKeys>,
    #[serde(default, skip_serializing, rename = "expirationTime")]
    pub expiration_time: Option<u64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    #[default]
    Json,
    Ntfy,
    Slack,
}

/// `POST /webhooks` answers with a [`Webhook`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct NewWebhook {
    pub url: String,
    #[serde(default)]
    pub shape: Shape,
    /// It gets every pane's alerts, whoever they are for and whoever is present. Otherwise it gets what its
    /// maker would get by push.
    #[serde(default)]
    pub team: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Webhook {
    pub id: String,
    /// Who made it.
    pub person: String,
    /// The rest of its address is a secret.
    pub host: String,
    pub shape: Shape,
    pub team: bool,
    /// Why the last attempt failed, if it did.
    pub failure: Option<String>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_assignee_narrows_the_audience_and_a_follower_does_not() {
        let mut audience = Audience::default();
        let told = |audience: &Audience| ["a", "b", "c"].map(|name| audience.includes(name));
        audience.set_interest("b", Interest::Follow);
        audience.set_interest("a", Interest::Mute);
        assert_eq!(told(&audience), [false, true, true]);
        audience.assign(Some("a".into()));
        assert_eq!(told(&audience), [true, true, false]);
        audience.set_interest("b", Interest::Mute);
        audience.forget("a");
        assert_eq!(told(&audience), [true, false, true]);
    }
}
