//! Finds the checkpoints of a conversation's turns. The agent's record and the task number their turns apart.

use std::collections::BTreeMap;

use overpane_shared::checkpoints::Turn;
use overpane_shared::conversation::TurnSummary;

/// In milliseconds: how far apart the two may date a turn's start.
const APART: u64 = 10_000;

/// How many characters of the two prompts must agree.
const MATCHED: usize = 20;

/// By the conversation's numbers. Undo rests on this, so a turn that is in doubt gets none. `of_pane` are the task's
/// turns of this pane, and `millis` reads a time.
pub fn checkpointed<'a>(
    spoken: &[(&TurnSummary, Option<&str>)],
    of_pane: &'a [Turn],
    millis: impl Fn(&str) -> u64,
) -> BTreeMap<u32, &'a Turn> {
    let letters =
        |text: &str| text.chars().filter(|it| it.is_alphanumeric()).take(MATCHED).collect::<String>();
    let starts: Vec<u64> = of_pane.iter().map(|turn| millis(&turn.began_at)).collect();
    let mut pairs: Vec<(u64, u32, &Turn)> = Vec::new();
    for (summary, prompt) in spoken {
        let began = millis(&summary.began_at);
        let agrees = |turn: &Turn| {
            prompt.zip(turn.prompt.as_deref()).is_none_or(|(one, other)| letters(one) == letters(other))
        };
        let near =
            starts.iter().zip(of_pane).map(|(start, turn)| (start.abs_diff(began), summary.turn, turn));
        pairs.extend(near.filter(|(apart, _, turn)| *apart <= APART && agrees(turn)));
    }
    pairs.sort_by_key(|(apart, ..)| *apart);
    let mut found: BTreeMap<u32, &Turn> = BTreeMap::new();
    for (_, number, turn) in pairs {
        if found.values().all(|taken| taken.number != turn.number) {
            found.entry(number).or_insert(turn);
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use overpane_shared::pane::PaneId;

    use super::*;

    #[test]
    fn quick_turns_keep_their_own_checkpoints_and_one_with_another_prompt_gets_none() {
        let turn = |(number, at, prompt): (u32, u64, Option<&str>)| Turn {
            number,
            pane: PaneId(1),
            agent: String::new(),
            prompt: prompt.map(str::to_owned),
            began_at: at.to_string(),
            ended_at: None,
            files: 0,
            shared_with: Vec::new(),
            lines: Default::default(),
            left_out: Vec::new(),
            check: None,
            undone_by: None,
        };
        let of_pane =
            [(7, 100, None), (8, 2100, Some("Go on")), (9, 4000, Some("/review")), (10, 90_000, None)]
                .map(turn);
        let summaries = [0, 2000, 4000, 60_000].map(|at| TurnSummary {
            turn: at,
            began_at: at.to_string(),
            ..Default::default()
        });
        let spoken: Vec<_> =
            summaries.iter().zip([Some("Go on"), Some("Go  on"), Some("Other"), None]).collect();
        let found = checkpointed(&spoken, &of_pane, |at| at.parse().unwrap());
        assert_eq!(
            found.iter().map(|(own, turn)| (*own, turn.number)).collect::<Vec<_>>(),
            [(0, 7), (2000, 8)]
        );
    }
}
