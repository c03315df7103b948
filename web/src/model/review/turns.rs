//! How the turns of a task are named, and which one is shown first.

use overpane_shared::checkpoints::Turn;
use overpane_shared::review::counted;

use crate::model::decisions::words::plainly;

/// The most characters of a prompt that a name holds.
const LONGEST: usize = 80;

/// The start of its prompt, on one line.
pub fn gist(turn: &Turn) -> Option<String> {
    let prompt = turn.prompt.as_ref()?.split_whitespace().collect::<Vec<_>>().join(" ");
    let start: String = prompt.chars().take(LONGEST).collect();
    (!start.is_empty()).then(|| plainly(&start) + if start == prompt { "" } else { "…" })
}

/// `when` is the time at which it began.
pub fn name(turn: &Turn, when: &str) -> String {
    let name = match gist(turn) {
        Some(gist) => format!("{}. {gist}", turn.number),
        None => format!("Turn {}, {}, {when}", turn.number, turn.agent),
    };
    if can_undo(turn) { name } else { format!("{name} ({})", state(turn)) }
}

pub fn state(turn: &Turn) -> String {
    match turn.files {
        _ if turn.ended_at.is_none() => "running".to_owned(),
        _ if turn.undone_by.is_some() => "undone".to_owned(),
        0 => "no changes".to_owned(),
        files => counted(files as usize, "file"),
    }
}

pub fn can_undo(turn: &Turn) -> bool {
    turn.ended_at.is_some() && turn.files > 0 && turn.undone_by.is_none()
}

/// The last one that may have something to show, or else the last.
pub fn first_shown(turns: &[Turn]) -> Option<&Turn> {
    turns.iter().rfind(|turn| turn.files > 0 || turn.ended_at.is_none()).or(turns.last())
}

#[cfg(test)]
mod tests {
    use overpane_shared::pane::PaneId;

    use super::*;

    fn turn(number: u32, prompt: Option<&str>, files: u32) -> Turn {
        Turn {
            number,
            pane: PaneId(1),
            agent: "claude".to_owned(),
            prompt: prompt.map(str::to_owned),
            began_at: String::new(),
            ended_at: Some(String::new()),
            files,
            shared_with: vec![],
            lines: Default::default(),
            left_out: vec![],
            undone_by: None,
            check: None,
        }
    }

    #[test]
    fn a_turn_is_named_by_its_prompt_or_else_by_its_agent_and_time() {
        assert_eq!(name(&turn(1, Some("Fix\n  the test"), 2), "9:30"), "1. Fix the test");
        assert_eq!(name(&turn(2, Some(" "), 0), "9:30"), "Turn 2, claude, 9:30 (no changes)");
        let undone = Turn { undone_by: Some(4), ..turn(3, Some(&"é".repeat(81)), 1) };
        assert_eq!(name(&undone, ""), format!("3. {}… (undone)", "é".repeat(80)));
    }

    #[test]
    fn a_turn_that_only_talked_is_passed_over() {
        let turns = [turn(1, None, 2), turn(2, None, 0), Turn { ended_at: None, ..turn(3, None, 0) }];
        let shown = [&turns[..], &turns[..2], &turns[1..2]].map(|turns| first_shown(turns).unwrap().number);
        assert_eq!(shown, [3, 1, 2]);
    }
}
