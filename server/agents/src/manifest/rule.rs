//! A manifest's rules, and the parts of a screen that they look at.

use std::ops::Range;

use overpane_shared::agent::AgentState;
use regex::{Regex, RegexBuilder};
use serde::Deserialize;

use super::page::Page;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum On {
    Title,
    Screen,
    Line,
    /// The message of an OSC 7501 report that says `blocked`.
    Status,
    /// The screen at the moment that Enter is pressed.
    Enter,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Region {
    Bottom,
    Top,
    AboveInput,
    Input,
    BelowInput,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum When {
    Always,
    /// Until the agent has first been ready or at work.
    Start,
    Turn,
}

/// A regular expression in which a space also matches the break of a wrapped line, borders included.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern(Regex);

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(source: String) -> Result<Self, String> {
        let (mut widened, mut escaped, mut brackets) = (String::new(), false, 0u32);
        for character in source.chars() {
            match character {
                '[' if !escaped => brackets += 1,
                ']' if !escaped => brackets = brackets.saturating_sub(1),
                ' ' if !escaped && brackets == 0 => {
                    widened.push_str(r"(?:[\s│┃]+)");
                    continue;
                }
                _ => {}
            }
            escaped = !escaped && character == '\\';
            widened.push(character);
        }
        RegexBuilder::new(&widened).multi_line(true).build().map(Self).map_err(|error| {
            // The lines before the last one draw the widened pattern, which the user did not write.
            let error = error.to_string();
            format!("not a pattern: {}", error.lines().last().unwrap_or("").trim_start_matches("error: "))
        })
    }
}

impl Pattern {
    pub fn anything() -> Self {
        Self(Regex::new("").expect("the empty pattern is valid"))
    }

    pub fn matches(&self, text: &str) -> bool {
        self.0.is_match(text)
    }

    /// The group named `message` of the first match, on one line and with no frame. It is empty if there is none.
    pub fn message_in(&self, text: &str) -> Option<String> {
        let words =
            self.find(text)?.1.unwrap_or_default().split(|c: char| c.is_whitespace() || "│┃".contains(c));
        Some(words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" "))
    }

    pub(super) fn last_match(&self, text: &str) -> Option<Range<usize>> {
        self.0.find_iter(text).last().map(|found| found.range())
    }

    /// The first match, or its group named `dialog` if it has one, and its group named `message`.
    pub fn find<'a>(&self, text: &'a str) -> Option<(&'a str, Option<&'a str>)> {
        let groups = self.0.captures(text)?;
        Some((
            groups.name("dialog").or(groups.get(0))?.as_str(),
            groups.name("message").map(|group| group.as_str()),
        ))
    }
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub name: String,
    pub on: On,
    pub state: AgentState,
    pub reason: Option<String>,
    pub when: When,
    pub(super) pattern: Pattern,
    pub(super) unless: Option<Pattern>,
    pub(super) region: Region,
    pub(super) lines: usize,
}

/// A rule that matched, with the text of its group named `message`.
pub struct Match<'a> {
    pub rule: &'a Rule,
    pub message: Option<String>,
}

impl Rule {
    pub(super) fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            on: On::Screen,
            state: AgentState::Unknown,
            reason: None,
            when: When::Always,
            pattern: Pattern::anything(),
            unless: None,
            region: Region::Bottom,
            lines: 12,
        }
    }

    pub fn test(&self, text: &str) -> Option<Match<'_>> {
        if !self.pattern.matches(text) || self.unless.as_ref().is_some_and(|unless| unless.matches(text)) {
            return None;
        }
        let has_message = self.pattern.0.capture_names().any(|name| name == Some("message"));
        let group = has_message.then(|| self.pattern.0.captures(text)?.name("message")).flatten();
        let message = group.map(|group| group.as_str().split_whitespace().collect::<Vec<_>>().join(" "));
        Some(Match { rule: self, message })
    }

    pub fn test_page(&self, page: &Page) -> Option<Match<'_>> {
        let text = page.text.as_str();
        self.test(match (self.region, page.input.clone()) {
            (Region::Bottom, _) => last_lines(text, self.lines),
            (Region::Top, _) => first_lines(text, self.lines),
            (Region::AboveInput, input) => last_lines(text[..input?.start].trim_end(), self.lines),
            (Region::Input, input) => &text[input?],
            (Region::BelowInput, input) => {
                first_lines(text[input?.end..].trim_start_matches('\n'), self.lines)
            }
        })
    }
}

fn last_lines(text: &str, count: usize) -> &str {
    text.rmatch_indices('\n').nth(count - 1).map_or(text, |(at, _)| &text[at + 1..])
}

fn first_lines(text: &str, count: usize) -> &str {
    text.match_indices('\n').nth(count - 1).map_or(text, |(at, _)| &text[..at])
}
