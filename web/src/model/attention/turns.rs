//! Finds a turn's prompt in the terminal's history.

use overpane_shared::agent::Turn;
use overpane_shared::search::Search;

/// Agents break a long prompt into rows of their own, so only its start can be matched.
const LONGEST_START: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TurnSearch {
    pub search: Search,
    /// How many later turns the search finds too.
    pub later: usize,
}

/// `all` is every turn of the pane.
pub fn turn_search(turn: &Turn, all: &[Turn]) -> Option<TurnSearch> {
    let pattern = pattern_of(turn)?;
    let alike = |other: &&Turn| other.id > turn.id && pattern_of(other).as_ref() == Some(&pattern);
    let later = all.iter().filter(alike).count();
    Some(TurnSearch { search: Search { pattern, regex: true, match_case: true }, later })
}

/// A row that holds the prompt after no more than a marker or a border, so that `yes` is not found everywhere.
fn pattern_of(turn: &Turn) -> Option<String> {
    let line = turn.prompt.as_deref()?.lines().map(str::trim).find(|line| !line.is_empty())?;
    let start: String = line.chars().take(LONGEST_START).collect();
    let escape = |letter: char| match letter.is_alphanumeric() {
        true => letter.to_string(),
        false => format!("\\x{{{:x}}}", u32::from(letter)),
    };
    let end = if start == line { r"\W*$" } else { "" };
    Some(format!(r"^\W*{}{end}", start.chars().map(escape).collect::<String>()))
}

/// Whether every word is in the prompt or the answer, in any case.
pub fn mentions(turn: &Turn, query: &str) -> bool {
    let texts = || turn.prompt.iter().chain(&turn.answer);
    query.to_lowercase().split_whitespace().all(|word| texts().any(|text| text.to_lowercase().contains(word)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn turn(id: u64, prompt: Option<&str>) -> Turn {
        let (kind, began_at, ended_at) = Default::default();
        let (prompt, answer) = (prompt.map(str::to_owned), Some("All green".into()));
        Turn { id, entry: 1, kind, prompt, answer, began_at, ended_at }
    }

    #[test]
    fn a_repeated_prompt_is_counted_from_the_newest() {
        let all = [turn(1, Some("go?")), turn(2, None), turn(3, Some("\ngo?\nnow")), turn(4, Some("stop"))];
        let found = turn_search(&all[0], &all).unwrap();
        assert_eq!((found.search.pattern.as_str(), found.later), (r"^\W*go\x{3f}\W*$", 1));
        assert_eq!((turn_search(&all[1], &all), turn_search(&all[2], &all).unwrap().later), (None, 0));
        assert_eq!(pattern_of(&turn(5, Some(&"é".repeat(99)))), Some(format!(r"^\W*{}", "é".repeat(32))));
    }

    #[test]
    fn a_search_takes_words_from_the_prompt_and_the_answer() {
        let turn = turn(1, Some("Run the tests"));
        assert_eq!(["", "GREEN run", "run red"].map(|query| mentions(&turn, query)), [true, true, false]);
    }
}
