//! What the page knows of the panes, and how it has them arranged.

pub mod apps;
pub mod choices;
pub mod commands;
pub mod drag;
pub mod faces;
pub mod history;
pub mod hosts;
pub mod launch;
pub mod layout;
mod navigation;
pub mod nesting;
pub mod pace;
pub mod route;
pub mod saver;
pub mod settings;
pub mod task_commands;
pub mod toasts;
pub mod tree;
pub mod view;
pub mod words;
pub mod work;

use std::collections::BTreeMap;
use std::rc::Rc;

use overpane_shared::hosts::Host;
use overpane_shared::inbox::Kind;
use overpane_shared::pane::{Event, Happening, Pane, PaneId, Status};
use overpane_shared::people::{Person, Right};
use overpane_shared::presence::Visitor;
use overpane_shared::socket::{Driver, Hello};
use overpane_shared::workspace::Project;

use self::commands::{Command, PaneCommand};
use self::faces::Face;
use self::layout::Layout;
use self::toasts::{Toasts, Tone};
use self::tree::{Arrangement, Node};
use self::view::View;
use super::attention::{self, Inbox};
use super::people::following::Following;
use super::people::presence::PanePresence;
use crate::model::decisions::words::plainly;

/// The layout names only panes that exist.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Desk {
    /// In order of id, so that nothing moves when one changes. Copies of the desk and views share each pane.
    panes: Vec<Rc<Pane>>,
    drivers: Vec<(PaneId, Driver)>,
    /// The panes that rang or notified since they last had the focus.
    rung: Vec<PaneId>,
    faces: BTreeMap<PaneId, Face>,
    /// The entry at which a pane's conversation is opened.
    sought: Option<(PaneId, u64)>,
    greeted: bool,
    /// A person who is not told of projects has None.
    projects: Option<Vec<Project>>,
    pub view: View,
    /// The person, or the screen's shape, has closed the sidebar. A narrow screen ignores this.
    is_sidebar_hidden: bool,
    /// A narrow screen showed the list of panes more recently than the inbox.
    came_from_list: bool,
    /// The palette leaves a command here until the Changes view takes it.
    pub git_command: Option<task_commands::GitCommand>,
    /// The screen has room for one pane, and the inbox is its home.
    pub narrow: bool,
    /// The screen is too narrow for a terminal beside the task panel.
    pub cramped: bool,
    /// The sidebar lies over the panes while it is open, and leaves them their size.
    pub upright: bool,
    /// The panes whose size is from elsewhere, and not this page's.
    pub sized_elsewhere: Vec<PaneId>,
    pub layout: Layout,
    pub toasts: Toasts,
    pub home: String,
    pub problems: Vec<String>,
    pub hosts: Vec<Host>,
    pub ports: Vec<overpane_shared::preview::PanePort>,
    /// The one whose preview lies beside the terminals.
    pub shown_app: Option<apps::ShownApp>,
    pub is_app_wide: bool,
    /// By this page's clock, in Unix milliseconds. It changes only with a restart.
    pub server_started: u64,
    pub you: Person,
    /// Every other page and attached terminal, this person's own too.
    pub visitors: Vec<Visitor>,
    pub following: Option<Following>,
}

/// A heading of the sidebar, and what is under it.
#[derive(Debug, PartialEq)]
pub struct Section<'a> {
    /// None for the panes that need a person.
    pub folder: Option<&'a str>,
    pub host: &'a str,
    pub panes: Vec<&'a Pane>,
}

impl Desk {
    /// Whether the server has been heard from at all.
    pub fn greeted(&self) -> bool {
        self.greeted
    }

    /// Whether a greeting is the first for its person, as after another has signed in here.
    pub fn is_new_to(&self, hello: &Hello) -> bool {
        !self.greeted || self.you.name != hello.you.name
    }

    /// Whether the person has the right to a command.
    pub fn offers(&self, command: Command) -> bool {
        match command {
            Command::People(section) => section.is_open_to(&self.you.grant),
            Command::Activity | Command::Timeline if self.you.grant.is_limited() => false,
            Command::Tool(_) => self.current_task().is_some(),
            Command::OnTask(command) => self.current_task().is_some_and(|task| command.suits(task)),
            Command::Unarchive => !self.projects().is_empty(),
            Command::Hosts => self.you.may(Right::Own) || !self.hosts.is_empty(),
            Command::OnPane(command) if let Some(pane) = self.focused() => self.offers_on(pane, command),
            _ => self.you.may(command.right()),
        }
    }

    /// Whether the person has the right to it, and this screen can do it.
    pub fn offers_on(&self, pane: &Pane, command: PaneCommand) -> bool {
        self.you.may(command.right())
            && match command {
                PaneCommand::TakeOver => PanePresence::of(self, pane).may_take_over,
                PaneCommand::Fit => PanePresence::of(self, pane).may_fit,
                PaneCommand::Face(face) => self.has_conversation(pane) && self.face(pane.id) != face,
                PaneCommand::Split(_) | PaneCommand::Focus(_) | PaneCommand::Grow(..) => !self.narrow,
                PaneCommand::Zoom | PaneCommand::ToNewTab | PaneCommand::Hide | PaneCommand::HideTab => {
                    !self.narrow
                }
                _ => true,
            }
    }

    pub fn panes(&self) -> &[Rc<Pane>] {
        &self.panes
    }

    pub fn pane(&self, id: PaneId) -> Option<&Pane> {
        self.shared_pane(id).map(Rc::as_ref)
    }

    /// The pane as a view's props should hold it, since an unchanged one then compares equal by its address.
    pub fn shared_pane(&self, id: PaneId) -> Option<&Rc<Pane>> {
        self.panes.binary_search_by_key(&id, |pane| pane.id).ok().map(|at| &self.panes[at])
    }

    pub fn focused(&self) -> Option<&Pane> {
        self.pane(self.layout.focus()?)
    }

    pub fn inbox(&self) -> Inbox {
        Inbox::of(&self.panes, &self.hosts)
    }

    pub fn dormant(&self) -> Vec<PaneId> {
        self.panes
            .iter()
            .filter(|pane| pane.status == Status::Dormant && !pane.unreachable)
            .map(|pane| pane.id)
            .collect()
    }

    pub fn driver(&self, pane: PaneId) -> Driver {
        self.drivers.iter().find(|(id, _)| *id == pane).map(|(_, driver)| *driver).unwrap_or_default()
    }

    pub fn has_rung(&self, pane: PaneId) -> bool {
        self.rung.contains(&pane)
    }

    /// Lists the panes that need a person, and then by folder those that are in no task.
    pub fn sections(&self) -> Vec<Section<'_>> {
        let waiting = self.inbox().panes().into_iter().filter(|(_, kind)| *kind == Kind::NeedsYou);
        let first: Vec<_> = waiting.filter_map(|(pane, _)| self.pane(pane)).collect();
        let mut sections = vec![Section { folder: None, host: "", panes: first.clone() }];
        let is_rest = |pane: &&Pane| {
            first.iter().all(|other| other.id != pane.id)
                && self.task_of(pane).is_none()
                && !self.is_archived(pane)
        };
        let rest: Vec<_> = self.panes.iter().map(Rc::as_ref).filter(is_rest).collect();
        for pane in self.panes.iter().map(Rc::as_ref) {
            let folder = Some(nesting::folder(pane, &rest));
            let own = Some(pane).filter(is_rest);
            match sections.iter_mut().find(|section| (section.folder, section.host) == (folder, &pane.host)) {
                Some(section) => section.panes.extend(own),
                None => sections.push(Section { folder, host: &pane.host, panes: Vec::from_iter(own) }),
            }
        }
        sections.iter_mut().skip(1).for_each(|section| nesting::arrange(&mut section.panes));
        sections.retain(|section| !section.panes.is_empty());
        sections
    }

    /// A narrow screen leaves the layout's splits as they are, for a wider one.
    pub fn arrange(&self) -> Arrangement {
        match self.layout.focus() {
            Some(pane) if self.narrow => Node::Pane(pane).arrange(),
            _ => self.layout.arrange(),
        }
    }

    /// The panes on the stage.
    pub fn shown(&self) -> Vec<PaneId> {
        let is_in_sight = self.view.has_terminals() && !self.is_covered() && !self.is_covered_by_app();
        self.arrange().panes.iter().map(|(pane, _)| *pane).filter(|_| is_in_sight).collect()
    }

    /// Starts a connection. Only the first takes the saved layout and the address: after that, this page's
    /// own arrangement stands, whatever other pages save.
    pub fn greet(&mut self, hello: &Hello, path: &str) {
        let first = self.is_new_to(hello);
        (self.greeted, self.you, self.visitors) = (true, hello.you.clone(), Vec::new());
        let had_none = first || self.panes.is_empty();
        if first {
            (self.following, self.projects, self.view) = (None, None, View::Terminals);
            self.layout = hello.layout.as_deref().map(Layout::load).unwrap_or_default();
        }
        self.panes.clear();
        hello.panes.iter().for_each(|pane| self.store(pane.clone()));
        self.layout.retain(&mut |id| hello.panes.iter().any(|pane| pane.id == id));
        self.drivers.clear();
        self.hosts.clear();
        self.ports.clear();
        (self.home, self.problems) = (hello.home.clone(), hello.problems.clone());
        if first {
            self.visit(path);
        }
        if had_none {
            self.fill_empty_stage();
        }
    }

    pub fn update(&mut self, pane: Pane) {
        let had_none = self.panes.is_empty();
        self.store(pane);
        if had_none {
            self.fill_empty_stage();
        }
    }

    /// Adds a pane from the reply to a request. The socket may have told of it already, and more recently.
    pub fn add_if_new(&mut self, pane: Pane) {
        if self.pane(pane.id).is_none() {
            self.update(pane);
        }
    }

    pub fn remove(&mut self, id: PaneId) {
        let had_tabs = self.layout.focus().is_some();
        self.panes.retain(|pane| pane.id != id);
        self.drivers.retain(|(pane, _)| *pane != id);
        self.rung.retain(|pane| *pane != id);
        self.faces.remove(&id);
        self.layout.hide(id);
        if had_tabs {
            self.fill_empty_stage();
        }
    }

    pub fn set_driver(&mut self, pane: PaneId, driver: Driver) {
        self.drivers.retain(|(id, _)| *id != pane);
        self.drivers.push((pane, driver));
    }

    pub fn set_sized_elsewhere(&mut self, pane: PaneId, is_elsewhere: bool) {
        self.sized_elsewhere.retain(|other| *other != pane);
        self.sized_elsewhere.extend(is_elsewhere.then_some(pane));
    }

    pub fn fail(&mut self, text: String) {
        self.toasts.add(Tone::Failure, None, text);
    }

    /// Tells the person whatever in an event is news to them.
    pub fn tell(&mut self, event: Event) {
        if let (Some(pane), Happening::Bell | Happening::Notification { .. }) = (event.pane, &event.what) {
            // The server makes alerts of those of an agent's that matter.
            if self.pane(pane).is_some_and(|pane| pane.silenced || attention::main_agent(pane).is_some()) {
                return;
            }
            if !self.has_rung(pane) {
                self.rung.push(pane);
            }
        }
        let text = match event.what {
            Happening::Notification { title, body } if title.is_empty() || body.is_empty() => title + &body,
            Happening::Notification { title, body } => format!("{title}: {body}"),
            Happening::SignalsLost { count } => {
                format!("{count} signals were lost while the server was away.")
            }
            Happening::OutOfTime { reason } | Happening::Cancelled { reason } => format!("{reason}."),
            Happening::Gap { reason } => format!("Some events were missed: {reason}"),
            _ => return,
        };
        self.toasts.add(Tone::Passing, event.pane, text);
    }

    /// Forgets that the focused pane rang, since the person has now seen it.
    pub fn clear_bell(&mut self) {
        let focus = self.layout.focus();
        self.rung.retain(|pane| Some(*pane) != focus);
    }

    fn store(&mut self, mut pane: Pane) {
        // Titles, questions and notifications go on after the name, which must not turn them round.
        pane.name = plainly(&pane.name);
        if pane.unreachable {
            pane.decisions.clear();
        }
        for decision in pane.decisions.iter_mut().filter(|_| !self.you.may(Right::Operate)) {
            decision.card.choices.clear();
            decision.card.read_only = Some("Only an operator can answer.".to_owned());
        }
        match self.panes.binary_search_by_key(&pane.id, |pane| pane.id) {
            Ok(at) => self.panes[at] = Rc::new(pane),
            Err(at) => self.panes.insert(at, Rc::new(pane)),
        }
    }

    /// Prefers the newest pane that runs.
    fn fill_empty_stage(&mut self) {
        let best = self.panes.iter().max_by_key(|pane| pane.status == Status::Running);
        if let (None, Some(pane)) = (self.layout.focus(), best) {
            self.layout.show(pane.id);
        }
    }
}

#[cfg(test)]
pub mod tests {
    use overpane_shared::agent::AgentState::{Blocked, Done, NeedsYou};

    use super::attention::tests::{agent, held};
    use super::layout::Place;
    use super::tree::Side;
    use super::*;

    pub fn pane(id: u32, name: &str) -> Pane {
        let fields = serde_json::json!({
            "id": PaneId(id), "name": name, "host": "local", "argv": ["/bin/bash"], "cwd": "/src/shop",
            "cols": 80, "rows": 24, "title": "", "status": "running", "created_at": "", "guests": [],
        });
        serde_json::from_value(fields).unwrap()
    }

    fn hello(panes: Vec<Pane>, layout: Option<&Layout>) -> Hello {
        let (build, cursor, home) = Default::default();
        let layout = layout.map(Layout::save);
        Hello {
            build,
            now: 0,
            panes,
            cursor,
            layout,
            appearance: Default::default(),
            home,
            problems: vec![],
            you: Person::owner(),
        }
    }

    pub fn desk(panes: Vec<Pane>) -> Desk {
        let mut desk = Desk::default();
        desk.greet(&hello(panes, None), "/");
        desk
    }

    fn split(left: u32, right: u32) -> Layout {
        let mut layout = Layout::default();
        layout.show(PaneId(left));
        layout.put(PaneId(right), Place::Beside(PaneId(left), Side::Right));
        layout
    }

    fn opened(layout: &Layout, path: &str) -> Desk {
        let mut desk = Desk::default();
        desk.greet(&hello(vec![pane(1, "a"), pane(2, "b"), pane(3, "c")], Some(layout)), path);
        desk
    }

    fn shown(desk: &Desk) -> Vec<u32> {
        desk.shown().iter().map(|id| id.0).collect()
    }

    #[test]
    fn a_saved_layout_of_panes_that_are_gone_still_shows_one() {
        assert_eq!(shown(&opened(&split(1, 8), "/")), [1]);
        assert_eq!(shown(&opened(&split(7, 8), "/")), [3]);
    }

    #[test]
    fn an_address_opens_its_pane_where_it_is_or_alone() {
        let desk = opened(&split(1, 2), "/pane/p1");
        assert_eq!((shown(&desk), desk.route().path().as_str()), (vec![1, 2], "/pane/p1"));
        assert_eq!(shown(&opened(&split(1, 2), "/pane/c")), [3]);
        assert!(opened(&split(1, 2), "/pane/p9").toasts.shown()[0].text.contains("no pane p9"));
    }

    #[test]
    fn the_inbox_takes_the_stage_and_leaves_the_layout_alone() {
        let desk = opened(&split(1, 2), "/inbox");
        assert_eq!(
            (shown(&desk), desk.route().path().as_str(), desk.layout),
            (vec![], "/inbox", split(1, 2))
        );
    }

    #[test]
    fn a_narrow_screen_opens_on_the_inbox_and_shows_one_pane_of_a_split() {
        let mut desk = Desk { narrow: true, ..Desk::default() };
        desk.greet(&hello(vec![pane(1, "a"), pane(2, "b")], Some(&split(1, 2))), "/");
        assert!(desk.view.is_inbox());
        desk.visit("/pane/p2");
        assert_eq!((shown(&desk), desk.layout), (vec![2], split(1, 2)));
    }

    #[test]
    fn panes_that_need_a_person_leave_their_folder_for_the_top_oldest_first() {
        let states = [(1, Done, 0), (2, NeedsYou, 9), (3, Blocked, 5)];
        let desk = desk(states.map(|(id, state, at)| held(id, agent(state, at))).into());
        let ids = |section: &Section| section.panes.iter().map(|pane| pane.id.0).collect::<Vec<_>>();
        let sections: Vec<_> = desk.sections().iter().map(|section| (section.folder, ids(section))).collect();
        assert_eq!(sections, [(None, vec![3, 2]), (Some("/src/shop"), vec![1])]);
    }

    #[test]
    fn only_a_pane_with_no_agent_notifies_for_itself() {
        let mut desk = desk(vec![held(1, agent(Done, 0)), pane(2, "shell")]);
        for id in [1, 2] {
            let what = Happening::Notification { title: String::new(), body: "hello".into() };
            desk.tell(Event { cursor: String::new(), at: String::new(), pane: Some(PaneId(id)), what });
        }
        let about: Vec<_> = desk.toasts.shown().iter().map(|toast| toast.pane).collect();
        assert_eq!((about, desk.rung), (vec![Some(PaneId(2))], vec![PaneId(2)]));
    }

    #[test]
    fn a_reconnect_keeps_this_pages_arrangement_but_drops_what_is_gone() {
        let mut desk = opened(&split(1, 2), "/");
        desk.greet(&hello(vec![pane(2, "b"), pane(3, "c")], Some(&split(3, 2))), "/pane/p3");
        assert_eq!(shown(&desk), [2]);
    }

    #[test]
    fn another_person_in_this_browser_gets_their_own_layout() {
        let mut desk = opened(&split(1, 2), "/");
        let mut theirs = hello(vec![pane(1, "a"), pane(2, "b"), pane(3, "c")], Some(&split(3, 2)));
        theirs.you.name = "guest".into();
        desk.greet(&theirs, "/");
        assert_eq!(shown(&desk), [3, 2]);
    }

    #[test]
    fn only_the_first_pane_opens_by_itself_and_a_hidden_one_stays_hidden() {
        let mut desk = desk(vec![]);
        desk.update(pane(1, "a"));
        desk.update(pane(2, "b"));
        assert_eq!((shown(&desk), desk.layout.tabs().len()), (vec![1], 1));
        desk.layout.hide(PaneId(1));
        desk.update(pane(1, "renamed"));
        assert!(shown(&desk).is_empty());
    }
}
