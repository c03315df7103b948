//! What the palette offers for what has been typed.

use overpane_shared::pane::PaneId;

use super::commands::{Command, entries};
use super::{Desk, words};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pick {
    Pane(PaneId),
    Command(Command),
    /// An entry of this pane's conversation.
    Entry(PaneId, u64),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Choice {
    pub pick: Pick,
    pub label: String,
    pub detail: String,
}

/// Lists the best matches first. Among equals, panes come before commands.
pub fn choices(desk: &Desk, query: &str) -> Vec<Choice> {
    let panes = desk.panes().iter().map(|pane| Choice {
        pick: Pick::Pane(pane.id),
        label: pane.name.clone(),
        detail: format!("{} · {}", words::summary(pane), desk.place(&pane.host, &pane.cwd)),
    });
    let usable = |command: Command| match command {
        Command::Palette => false,
        _ if !desk.offers(command) => false,
        Command::Answer => desk.panes().iter().any(|pane| !pane.decisions.is_empty()),
        Command::ResumeAll => !desk.dormant().is_empty(),
        Command::OnPane(command) => desk.focused().is_some_and(|pane| command.suits(pane)),
        _ => true,
    };
    let commands = entries().filter(|entry| usable(entry.command)).map(|entry| Choice {
        pick: Pick::Command(entry.command),
        label: entry.label.to_owned(),
        detail: String::new(),
    });
    let query = query.trim().to_lowercase();
    let mut ranks: [Vec<Choice>; 5] = Default::default();
    for choice in panes.chain(commands) {
        if let Some(rank) = rank(&choice, &query) {
            ranks[rank].push(choice);
        }
    }
    ranks.into_iter().flatten().collect()
}

fn rank(choice: &Choice, query: &str) -> Option<usize> {
    let (label, detail) = (choice.label.to_lowercase(), choice.detail.to_lowercase());
    let mut letters = label.chars();
    let tests = [
        label == query,
        label.starts_with(query),
        query.split_whitespace().all(|word| label.contains(word)),
        query.split_whitespace().all(|word| label.contains(word) || detail.contains(word)),
        query.chars().all(|wanted| letters.any(|letter| letter == wanted)),
    ];
    tests.iter().position(|passed| *passed)
}

#[cfg(test)]
mod tests {
    use super::super::tests::{desk, pane};
    use super::*;

    fn labels(desk: &Desk, query: &str) -> Vec<String> {
        choices(desk, query).into_iter().map(|choice| choice.label).collect()
    }

    #[test]
    fn closer_matches_come_first() {
        let desk = desk(vec![pane(1, "unsplit"), pane(2, "api")]);
        assert_eq!(labels(&desk, " SPLIT"), ["Split right", "Split down", "unsplit"]);
        assert_eq!(labels(&desk, "spdn"), ["Split down"]);
        assert_eq!(labels(&desk, "api shop"), ["api"]);
    }

    #[test]
    fn commands_that_cannot_act_are_left_out() {
        assert!(labels(&desk(vec![]), "split").is_empty());
        assert!(labels(&desk(vec![pane(1, "api")]), "resume").is_empty());
    }
}
