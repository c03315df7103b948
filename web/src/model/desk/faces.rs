//! Whether a pane shows its terminal or its agent's conversation.

use overpane_shared::pane::{Pane, PaneId, Status};
use overpane_shared::people::Right;

use super::Desk;
use crate::model::attention::main_agent;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Face {
    Conversation,
    Terminal,
}

impl Desk {
    pub fn has_conversation(&self, pane: &Pane) -> bool {
        pane.conversation_revision.is_some() && self.you.may(Right::ReadHistory)
    }

    pub fn face(&self, id: PaneId) -> Face {
        match self.pane(id).filter(|pane| self.has_conversation(pane)) {
            Some(_) => self.faces.get(&id).copied().unwrap_or_else(|| self.usual_face(id)),
            None => Face::Terminal,
        }
    }

    /// A phone opens the conversation, unless its agent has left the pane to a shell.
    pub(super) fn usual_face(&self, id: PaneId) -> Face {
        let is_agents = |pane: &Pane| main_agent(pane).is_some() || pane.status != Status::Running;
        match self.narrow && self.pane(id).is_some_and(|pane| self.has_conversation(pane) && is_agents(pane))
        {
            true => Face::Conversation,
            false => Face::Terminal,
        }
    }

    pub fn set_face(&mut self, pane: PaneId, face: Face) {
        self.faces.insert(pane, face);
        self.sought = None;
    }

    /// Opens a pane's conversation at one entry.
    pub fn seek(&mut self, pane: PaneId, entry: u64) {
        self.set_face(pane, Face::Conversation);
        self.sought = Some((pane, entry));
    }

    pub fn sought(&self, pane: PaneId) -> Option<u64> {
        self.sought.filter(|(own, _)| *own == pane).map(|(_, entry)| entry)
    }

    /// A pane keeps its face while it is on screen, whatever starts or ends in it. A phone forgets it afterwards.
    pub(super) fn settle_faces(&mut self) {
        let shown = self.shown();
        self.sought.take_if(|(pane, _)| !shown.contains(pane));
        if self.narrow {
            let open = self.layout.focus().filter(|_| !self.view.is_inbox());
            self.faces.retain(|pane, _| Some(*pane) == open);
        }
        for pane in shown {
            self.faces.insert(pane, self.face(pane));
        }
    }
}

#[cfg(test)]
mod tests {
    use overpane_shared::agent::AgentState;

    use super::super::tests::{desk, pane};
    use super::*;
    use crate::model::attention::tests::{agent, held};

    fn talking(id: u32) -> Pane {
        Pane { conversation_revision: Some(0), ..held(id, agent(AgentState::Done, 0)) }
    }

    fn after(desk: &mut Desk, path: &str) -> (Face, String) {
        desk.visit(path);
        desk.settle_view();
        (desk.face(desk.layout.focus().unwrap()), desk.route().path())
    }

    #[test]
    fn a_phone_opens_the_conversation_and_a_desk_the_terminal_unless_the_address_says_otherwise() {
        let mut desk = desk(vec![talking(1)]);
        assert_eq!(after(&mut desk, "/pane/p1"), (Face::Terminal, "/pane/p1".into()));
        let path = "/pane/p1/conversation";
        assert_eq!(after(&mut desk, path), (Face::Conversation, path.into()));
        desk.fit_screen(true, false);
        assert_eq!(after(&mut desk, "/pane/p1/terminal"), (Face::Terminal, "/pane/p1/terminal".into()));
        after(&mut desk, "/inbox");
        assert_eq!(after(&mut desk, "/pane/p1"), (Face::Conversation, "/pane/p1".into()));
    }

    #[test]
    fn an_agent_that_is_typed_into_a_shell_does_not_take_the_terminal_away() {
        let mut desk = desk(vec![pane(1, "shell")]);
        desk.fit_screen(true, false);
        after(&mut desk, "/pane/p1");
        desk.update(talking(1));
        desk.settle_view();
        assert_eq!(desk.face(PaneId(1)), Face::Terminal);
    }
}
