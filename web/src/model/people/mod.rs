//! The people around the panes: who watches and drives, whom the page follows, and who did what.

pub mod audit;
pub mod following;
pub mod invite;
pub mod presence;

use overpane_shared::people::{Grant, Right};

/// A part of the dialog about people.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    Devices,
    Phone,
    People,
    Invite,
    Activity,
}

impl Section {
    pub const ALL: [Self; 5] = [Self::Devices, Self::Phone, Self::People, Self::Invite, Self::Activity];

    pub fn label(self) -> &'static str {
        match self {
            Self::Devices => "Devices",
            Self::Phone => "Phone",
            Self::People => "People",
            Self::Invite => "Invite",
            Self::Activity => "Activity",
        }
    }

    pub fn right(self) -> Right {
        match self {
            Self::Devices | Self::Phone => Right::Personal,
            Self::People | Self::Invite => Right::Own,
            Self::Activity => Right::ReadHistory,
        }
    }

    /// The activity is that of all panes, so a limited grant has none.
    pub fn is_open_to(self, grant: &Grant) -> bool {
        grant.allows(self.right()) && !(self == Self::Activity && grant.is_limited())
    }
}

/// The first letters of up to two words of a name, or of an address before its `@`.
pub fn initials(name: &str) -> String {
    let words = name.split('@').next().unwrap_or(name).split(|letter: char| !letter.is_alphanumeric());
    words.filter_map(|word| word.chars().next()).take(2).flat_map(char::to_uppercase).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn initials_come_from_the_name_and_not_the_domain() {
        assert_eq!(["owner", "night.shift@example.com", "équipe de nuit"].map(initials), ["O", "NS", "ÉD"]);
    }
}
