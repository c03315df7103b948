//! Who is at a pane, who drives it, and whether this page may type there.

use std::collections::BTreeMap;

use overpane_shared::pane::{Pane, PaneId, Status};
use overpane_shared::people::Right;
use overpane_shared::presence::Visitor;
use overpane_shared::socket::Driver;

use crate::model::desk::Desk;

/// A person does the busiest thing that any of their devices does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doing {
    Away,
    Watching,
    Typing,
}

impl Doing {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Away => "away",
            Self::Watching => "watching",
            Self::Typing => "typing",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Face {
    pub name: String,
    pub doing: Doing,
    pub drives: bool,
}

/// Why keys do not go to a pane.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Bar {
    Role,
    Following(String),
    /// By an active person.
    Held(String),
}

impl Bar {
    pub fn explain(&self) -> String {
        match self {
            Self::Role => "You may watch, but not type. An owner can invite you as an operator.".to_owned(),
            Self::Following(name) => format!("Not sent: you are following {name}. Stop following to type."),
            Self::Held(name) => format!("Not sent: {name} drives this pane. Choose Take over to type."),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Crowd {
    /// The other people who have the pane on screen.
    pub faces: Vec<Face>,
    /// Who drives, where that is not plain, and the size.
    pub standing: String,
    pub bar: Option<Bar>,
    /// An active colleague drives, and this page could.
    pub may_take_over: bool,
    /// Its size is from elsewhere, and this page could set it with no one put out.
    pub may_fit: bool,
}

impl Crowd {
    pub fn of(desk: &Desk, pane: &Pane) -> Self {
        let (id, faces) = (pane.id, faces(desk, Some(pane.id)));
        let told = if pane.status == Status::Running { desk.driver(id) } else { Driver::Nobody };
        let driver = desk.company.iter().find(|other| told == Driver::Other && other.driving.contains(&id));
        let colleague = driver.filter(|driver| driver.name != desk.you.name);
        let who = match (told, colleague) {
            (_, Some(colleague)) => format!("{} drives · ", colleague.name),
            (Driver::Other, None) if driver.is_some() => "You drive elsewhere · ".to_owned(),
            (Driver::You, _) if !faces.is_empty() => "You drive · ".to_owned(),
            _ => String::new(),
        };
        let may_operate = desk.you.may(Right::Operate);
        let bar = match &desk.following {
            _ if !may_operate => Some(Bar::Role),
            Some(following) => Some(Bar::Following(following.name.clone())),
            None => {
                colleague.filter(|driver| driver.is_active()).map(|driver| Bar::Held(driver.name.clone()))
            }
        };
        // A status-only grant is told no size.
        let standing = if pane.cols == 0 { who } else { format!("{who}{}×{}", pane.cols, pane.rows) };
        let may_take_over = may_operate && colleague.is_some_and(Visitor::is_active);
        Self { faces, standing, may_fit: bar.is_none() && desk.misfits.contains(&id), bar, may_take_over }
    }
}

/// The other people at one pane or anywhere. They are in order of name, so that none moves as they come and go.
pub fn faces(desk: &Desk, pane: Option<PaneId>) -> Vec<Face> {
    let is_there = |other: &&Visitor| pane.is_none_or(|pane| other.watching.contains(&pane));
    let mut people = BTreeMap::new();
    for other in desk.company.iter().filter(|other| other.name != desk.you.name).filter(is_there) {
        let doing = match other.typing {
            Some(typed) if pane.is_none_or(|pane| pane == typed) => Doing::Typing,
            _ if other.is_active() => Doing::Watching,
            _ => Doing::Away,
        };
        let face =
            people.entry(&other.name).or_insert(Face { name: other.name.clone(), doing, drives: false });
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
        desk.company = vec![Visitor { present, driving: [PaneId(1)].into(), ..visitor(name, &[1]) }];
        desk
    }

    #[test]
    fn only_another_person_who_is_active_holds_a_pane() {
        let crowd = |desk: Desk| Crowd::of(&desk, &desk.panes()[0]);
        let held = crowd(driven_by("guest", true));
        assert_eq!((held.bar, &*held.standing), (Some(Bar::Held("guest".into())), "guest drives · 80×24"));
        assert_eq!(crowd(driven_by("guest", false)).bar, None);
        let own = crowd(driven_by("owner", true));
        assert_eq!((own.bar, own.faces, &*own.standing), (None, vec![], "You drive elsewhere · 80×24"));

        let mut viewing = driven_by("guest", false);
        viewing.you.grant = Grant::of(Role::Viewer);
        let viewing = crowd(viewing);
        assert_eq!((viewing.bar, viewing.may_take_over), (Some(Bar::Role), false));
    }

    #[test]
    fn a_person_has_one_face_and_types_only_where_they_type() {
        let mut desk = driven_by("guest", false);
        desk.company.push(Visitor { typing: Some(PaneId(2)), ..visitor("guest", &[1, 2]) });
        let seen =
            |pane| -> Vec<_> { faces(&desk, pane).iter().map(|face| (face.doing, face.drives)).collect() };
        assert_eq!(seen(Some(PaneId(1))), [(Doing::Watching, true)]);
        assert_eq!(seen(Some(PaneId(2))), [(Doing::Typing, false)]);
        assert_eq!(seen(Some(PaneId(3))), []);
    }
}
