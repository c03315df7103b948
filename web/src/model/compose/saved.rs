//! Changes to the list of saved prompts.

use overpane_shared::prompt::SavedPrompt;

/// A name that is made from a prompt has at most this many characters.
const LONGEST_OWN_NAME: usize = 40;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    Add(SavedPrompt),
    Delete(SavedPrompt),
}

/// Makes a name for a prompt that is given none.
pub fn own_name(text: &str) -> String {
    let start: String = text.trim().lines().take(1).flat_map(str::chars).take(LONGEST_OWN_NAME).collect();
    start.trim_end().to_owned()
}

impl Change {
    pub fn apply(self, mut list: Vec<SavedPrompt>) -> Result<Vec<SavedPrompt>, String> {
        match self {
            Self::Add(new) if new.text.trim().is_empty() => return Err("Write the prompt first.".to_owned()),
            Self::Add(new) if list.contains(&new) => {}
            Self::Add(new) if list.iter().any(|old| old.name == new.name) => {
                return Err(format!("Another prompt is saved as “{}”. Choose another name.", new.name));
            }
            Self::Add(new) => list.push(new),
            Self::Delete(old) => list.retain(|each| *each != old),
        }
        Ok(list)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn saving_never_replaces_or_doubles_a_prompt() {
        let saved = |text: &str| SavedPrompt { name: own_name(text), text: text.into() };
        let list = Change::Add(saved("\nReview \nthe diff")).apply(Vec::new()).unwrap();
        assert_eq!(Change::Add(list[0].clone()).apply(list.clone()).unwrap(), list);
        assert!(Change::Add(saved("Review\nit all")).apply(list.clone()).unwrap_err().contains("“Review”"));
        assert_eq!(Change::Delete(list[0].clone()).apply(list), Ok(Vec::new()));
    }
}
