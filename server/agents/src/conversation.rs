//! The conversation that a pane's agent goes on with when the pane is resumed.

use serde::{Deserialize, Serialize};

use super::manifest::Manifest;

/// Stands for the id in a manifest's arguments.
const PLACE: &str = "{session}";

const MAX_ID: usize = 128;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Conversation {
    /// Only once a prompt has gone in: until then agents have saved nothing to resume.
    id: Option<String>,
    /// The id that the launch gave. It counts from the first turn, unless a hook names another.
    offered: Option<String>,
    is_reported: bool,
    /// The argument that was the first prompt, and must not be sent again.
    opening: Option<String>,
    /// Where its first hook was run. A flag may have moved the agent there.
    folder: Option<String>,
}

impl Conversation {
    pub fn id(&self) -> Option<&str> {
        self.id.as_deref()
    }

    /// What hooks have said: `None` for a conversation with nothing in it yet, as after `/clear`.
    pub fn reported(&mut self, id: Option<&str>) {
        (self.id, self.offered, self.is_reported) =
            (id.filter(|id| is_plain_id(id)).map(str::to_owned), None, true);
    }

    pub fn held_in(&mut self, folder: &str) {
        self.folder.get_or_insert_with(|| folder.to_owned());
    }

    /// Where a resume must start, if a flag that it leaves out has moved the agent.
    pub fn moved_to(&self, manifest: &Manifest, arguments: &[String]) -> Option<&str> {
        let is_once = |word: &String| manifest.once_flags.iter().any(|flag| name(word) == flag);
        self.folder.as_deref().filter(|_| self.has_begun(manifest) && arguments.iter().any(is_once))
    }

    /// After `/clear` there is nothing to resume, but the first prompt has been sent all the same.
    fn has_begun(&self, manifest: &Manifest) -> bool {
        self.resuming(manifest).is_some() || self.opening.is_some()
    }

    /// What the agent's records have shown, where no hook tells.
    pub fn found(&mut self, id: &str) {
        self.id = Some(id.to_owned()).filter(|id| is_plain_id(id)).or(self.id.take());
    }

    /// Comes before each start.
    pub fn offer(&mut self, unused: String) {
        self.offered = Some(unused);
    }

    /// `was_offered` says whether the start gave the agent the id that was on offer.
    pub fn turn_began(&mut self, was_offered: bool) {
        self.id = self.offered.take().filter(|_| was_offered).or(self.id.take());
    }

    pub fn prompted(&mut self, prompt: &str, arguments: &[String]) {
        let said = arguments.iter().find(|word| word.trim() == prompt.trim());
        self.opening = self.opening.take().or(said.cloned());
    }

    /// The arguments that go on with it.
    pub fn resuming(&self, manifest: &Manifest) -> Option<Vec<String>> {
        filled(&manifest.resume, self.id.as_ref()?)
    }

    /// Changes the words after the program's name for a start. Returns the manifest's key that added some.
    pub fn arrange(&self, manifest: &Manifest, arguments: &mut Vec<String>) -> Option<&'static str> {
        let resuming = self.resuming(manifest);
        if self.has_begun(manifest) {
            *arguments = self.without_the_start(manifest, arguments);
        }
        let names_session = |word: &String| manifest.session_words.iter().any(|known| name(word) == known);
        let (key, words) = match resuming {
            Some(words) => ("resume", words),
            None if arguments.iter().any(names_session) => return None,
            None => ("new_session", filled(&manifest.new_session, self.offered.as_ref()?)?),
        };
        // At the end, since Codex takes its options before its subcommand.
        let at = arguments.iter().position(|word| word == "--").unwrap_or(arguments.len());
        arguments.splice(at..at, words);
        Some(key)
    }

    /// Leaves out what chose the first conversation, what gave it its first prompt, and what must happen only once.
    fn without_the_start(&self, manifest: &Manifest, arguments: &[String]) -> Vec<String> {
        let is_flag = |word: &String| word.starts_with('-');
        let mut words = arguments.iter().take_while(|word| *word != "--").peekable();
        let mut kept: Vec<String> = Vec::new();
        while let Some(word) = words.next() {
            let mut of_the_start =
                manifest.session_words.iter().chain(&manifest.prompt_flags).chain(&manifest.once_flags);
            // With no hook to tell of the prompt, a sentence that is no option's value is taken for it.
            let is_sentence = !self.is_reported && !is_flag(word) && word.contains(char::is_whitespace);
            if of_the_start.any(|known| name(word) == known) {
                words.next_if(|value| !word.contains('=') && !is_flag(value));
            } else if manifest.takes_value(word) {
                kept.extend([word].into_iter().chain(words.next()).cloned());
            } else if Some(word) != self.opening.as_ref() && !is_sentence {
                kept.push(word.clone());
            }
        }
        kept
    }
}

/// Whether an id is safe on a command line and in a file's name.
pub fn is_plain_id(id: &str) -> bool {
    let is_word = id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    is_word && (1..=MAX_ID).contains(&id.len()) && !id.starts_with('-')
}

fn name(word: &str) -> &str {
    word.split_once('=').filter(|_| word.starts_with('-')).map_or(word, |(name, _)| name)
}

fn filled(template: &[String], id: &str) -> Option<Vec<String>> {
    (!template.is_empty()).then(|| template.iter().map(|word| word.replace(PLACE, id)).collect())
}
