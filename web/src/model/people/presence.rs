//! Who is at a pane, who drives it, and whether this page may type there.

use std::collections::BTreeMap;

use overpane_shared::pane::{Pane, PaneId, Status};
use overpane_shared::people::Right;
use overpane_shared::presence::Visitor;
use overpane_shared::socket::Driver;

use crate::model::desk::Desk;

/// A person does the busiest thing that any of their devices does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Engagement {
    Away,
    Watching,
    Typing,
}

impl Engagement {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Away => "away",
            Self::Watching => "watching",
            Self::Typing => "typing",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Colleague {
    pub name: String,
    pub doing: Engagement,
    pub drives: bool,
}

/// Why keys do not go to a pane.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ReadOnly {
    Role,
    Following(String),
    /// The active person of this name drives the pane.
    Held(String),
}

impl ReadOnly {
    pub fn explain(&self) -> String {
        match self {
            Self::Role => "You may watch, but not type. An owner can invite you as an operator.".to_owned(),
            Self::Following(name) => format!("Not sent: you are following {name}. Stop following to type."),
            Self::Held(name) => format!("Not sent: {name} drives this pane. Choose Take over to type."),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PanePresence {
    /// The other people who have the pane on screen.
    pub faces: Vec<Colleague>,
    /// Who drives, where that is not plain, and the size.
    pub standing: String,
    pub read_only: Option<ReadOnly>,
    /// An active colleague drives, and this page could.
    pub may_take_over: bool,
    /// Its size is from elsewhere, and this page could set it with no one put out.
    pub may_fit: bool,
}

impl PanePresence {
    pub fn of(desk: &Desk, pane: &Pane) -> Self {
        let (id, faces) = (pane.id, faces(desk, Some(pane.id)));
        let told = if pane.status == Status::Running { desk.driver(id) } else { Driver::Nobody };
        let driver = desk.visitors.iter().find(|other| told == Driver::Other && other.driving.contains(&id));
        let colleague = driver.filter(|driver| driver.name != desk.you.name);
        let who = match (told, colleague) {
            (_, Some(colleague)) => format!("{} drives · ", colleague.name),
            (Driver::Other, None) if driver.is_some() => "You drive elsewhere · ".to_owned(),
            (Driver::You, _) if !faces.is_empty() => "You drive · ".to_owned(),
            _ => String::new(),
        };
        let may_operate = desk.you.may(Right::Operate);
        let read_only = match &desk.following {
            _ if !may_operate => Some(ReadOnly::Role),
            Some(following) => Some(ReadOnly::Following(following.name.clone())),
            None => colleague
                .filter(|driver| driver.is_active())
                .map(|driver| ReadOnly::Held(driver.name.clone())),
        };
        // A status-only grant is told no size.
        let standing = if pane.cols == 0 { who } else { format!("{who}{}×{}", pane.cols, pane.rows) };
        let may_take_over = may_operate && colleague.is_some_and(Visitor::is_active);
        Self {
            faces,
            standing,
            may_fit: read_only.is_none() && desk.sized_elsewhere.contains(&id),
            read_only,
            may_take_over,
        }
    }
}

/// The other people at one pane or anywhere. They are in order of name, so that none moves as they come and go.
pub fn faces(desk: &Desk, pane: Option<PaneId>) -> Vec<Colleague> {
    let is_there = |other: &&Visitor| pane.is_none_or(|pane| other.watching.contains(&pane));
    let mut people = BTreeMap::new();
    for other in desk.visitors.iter().filter(|other| other.name != desk.you.name).filter(is_there) {
        let doing = match other.typing {
            Some(typed) if pane.is_none_or(|pane| pane == typed) => Engagement::Typing,
            _ if other.is_active() => Engagement::Watching,
            _ => Engagement::Away,
        };
        let face =
            people.entry(&other.name).or_insert(Colleague { name: other.name.clone(), doing, drives: false });
        face.doing = face.doing.max(doing);
        face.drives |= pane.is_some_and(|pane| other.driving.contains(&pane));
    }
    people.into_values().collect()
}

#[cfg(test)]
pub mod tests {
    use overpane_shared::people::{Grant, Role};

    use super::*;
    use crate::model::desk::tests::{desk, pane};

    /// Present, with the focus on the last of the panes.
    pub fn visitor(name: &str, panes: &[u32]) -> Visitor {
        let (watching, focus) =
            (panes.iter().copied().map(PaneId).collect(), panes.last().copied().map(PaneId));
        Visitor { name: name.to_owned(), present: true, watching, focus, ..Visitor::default() }
    }

    fn driven_by(name: &str, present: bool) -> Desk {
        let mut desk = desk(vec![pane(1, "api")]);
        desk.set_driver(PaneId(1), Driver::Other);
        desk.visitors = vec![Visitor { present, driving: [PaneId(1)].into(), ..visitor(name, &[1]) }];
        desk
    }

    #[test]
    fn only_another_person_who_is_active_holds_a_pane() {
        let presence = |desk: Desk| PanePresence::of(&desk, &desk.panes()[0]);
        let held = presence(driven_by("guest", true));
        assert_eq!(
            (held.read_only, &*held.standing),
            (Some(ReadOnly::Held("guest".into())), "guest drives · 80×24")
        );
        assert_eq!(presence(driven_by("guest", false)).read_only, None);
        let own = presence(driven_by("owner", true));
        assert_eq!((own.read_only, own.faces, &*own.standing), (None, vec![], "You drive elsewhere · 80×24"));

        let mut viewing = driven_by("guest", false);
        viewing.you.grant = Grant::of(Role::Viewer);
        let viewing = presence(viewing);
        assert_eq!((viewing.read_only, viewing.may_take_over), (Some(ReadOnly::Role), false));
    }

    #[test]
    fn a_person_has_one_face_and_types_only_where_they_type() {
        let mut desk = driven_by("guest", false);
        desk.visitors.push(Visitor { typing: Some(PaneId(2)), ..visitor("guest", &[1, 2]) });
        let seen =
            |pane| -> Vec<_> { faces(&desk, pane).iter().map(|face| (face.doing, face.drives)).collect() };
        assert_eq!(seen(Some(PaneId(1))), [(Engagement::Watching, true)]);
        assert_eq!(seen(Some(PaneId(2))), [(Engagement::Typing, false)]);
        assert_eq!(seen(Some(PaneId(3))), []);
    }
}
