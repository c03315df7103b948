//! Puts spawned panes under their parents in the sidebar.

use overpane_shared::pane::Pane;

/// The folder that a pane is listed under: that of its furthest ancestor among these.
pub fn folder<'a>(pane: &'a Pane, listed: &[&'a Pane]) -> &'a str {
    &line(pane, listed).last().unwrap_or(pane).cwd
}

/// Puts each pane after its parent, and otherwise in order of id.
pub fn arrange(panes: &mut [&Pane]) {
    let listed = panes.to_vec();
    panes.sort_by_cached_key(|pane| {
        let ids: Vec<_> = line(pane, &listed).map(|pane| pane.id).collect();
        ids.into_iter().rev().collect::<Vec<_>>()
    });
}

/// How far a row is indented. It is 0 for one whose parent is listed elsewhere, or is gone.
pub fn depth(pane: &Pane, listed: &[&Pane]) -> usize {
    line(pane, listed).count() - 1
}

/// The pane, its parent, and so on. A parent's id is always the lower, so it ends.
fn line<'a>(pane: &'a Pane, listed: &[&'a Pane]) -> impl Iterator<Item = &'a Pane> {
    std::iter::successors(Some(pane), |child| {
        let parent = child.parent?;
        listed.iter().copied().find(|pane| pane.id == parent)
    })
}

#[cfg(test)]
mod tests {
    use overpane_shared::agent::AgentState::NeedsYou;
    use overpane_shared::pane::PaneId;

    use super::super::tests::{desk, pane};
    use super::*;
    use crate::model::attention::tests::agent;

    #[test]
    fn children_follow_their_parent_from_any_folder_unless_they_need_a_person() {
        let child = |id, parent| Pane { parent: Some(PaneId(parent)), cwd: "/tmp".into(), ..pane(id, "a") };
        let asking = Pane { agent: Some(agent(NeedsYou, 0)), ..child(7, 2) };
        let desk = desk(vec![
            pane(2, "a"),
            pane(3, "b"),
            child(4, 2),
            child(5, 2),
            child(6, 4),
            asking,
            child(8, 1),
        ]);
        let rows = |panes: &[&Pane]| panes.iter().map(|pane| (pane.id.0, depth(pane, panes))).collect();
        let sections: Vec<Vec<_>> = desk.sections().iter().map(|section| rows(&section.panes)).collect();
        assert_eq!(sections, [vec![(7, 0)], vec![(2, 0), (4, 1), (6, 2), (5, 1), (3, 0)], vec![(8, 0)]]);
    }
}
