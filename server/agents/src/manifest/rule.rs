//! A manifest's rules, and the parts of a screen that they look at.

use std::ops::Range;
use std::sync::Arc;

use overpane_keeper::archive::RESTART_MARK;
use overpane_shared::agent::AgentState;
use overpane_shared::row::{Attrs, Row};
use overpane_shared::screen::Screen;
use regex::{Regex, RegexBuilder};
use serde::Deserialize;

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

    /// The first match, and its group named `message`.
    pub fn find<'a>(&self, text: &'a str) -> Option<(&'a str, Option<&'a str>)> {
        let groups = self.0.captures(text)?;
        Some((groups.get(0)?.as_str(), groups.name("message").map(|group| group.as_str())))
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

/// A screen as rules see it: no blank lines, so that a region is the same at any height.
pub struct Page {
    pub text: String,
    /// The last match of the manifest's `input_box`.
    input: Option<Range<usize>>,
    /// The parts that are drawn as placeholders and suggestions are.
    faint: Vec<Range<usize>>,
}

impl Page {
    pub fn new(screen: &Screen, input_box: Option<&Pattern>) -> Self {
        let (mut text, mut faint) = (String::new(), Vec::new());
        // What an earlier run left, such as its prompt or a dialog, says nothing of this one.
        let is_mark = |row: &Arc<Row>| row.runs.first().is_some_and(|run| run.text == RESTART_MARK);
        let earlier = screen.rows().iter().rposition(is_mark).map_or(0, |at| at + 1);
        for row in &screen.rows()[earlier..] {
            for (at, run) in row.runs.iter().enumerate() {
                // A drawn cursor stands on a placeholder's first letter.
                let is_dim =
                    |at: usize| row.runs.get(at).is_some_and(|run| run.style.attrs.contains(Attrs::DIM));
                if is_dim(at) || run.style.attrs.contains(Attrs::INVERSE) && is_dim(at + 1) {
                    faint.push(text.len()..text.len() + run.text.trim_end().len());
                }
                text.push_str(&run.text);
            }
            // A border that fills its row wraps too, but what follows it is a line of its own.
            if !row.wrapped || text.ends_with(|last| ('─'..='▟').contains(&last)) {
                text.truncate(text.trim_end().len());
                text.extend((!text.is_empty()).then_some('\n'));
            }
        }
        text.truncate(text.trim_end().len());
        let input =
            input_box.and_then(|pattern| pattern.0.find_iter(&text).last()).map(|found| found.range());
        Self { text, input, faint }
    }

    pub fn input_and_below(&self) -> Option<&str> {
        Some(&self.text[self.input.as_ref()?.start..])
    }

    /// The same without its faint text. Frames stay.
    pub fn typed(&self) -> Option<String> {
        let start = self.input.as_ref()?.start;
        let is_faint = |at: usize| self.faint.iter().any(|range| range.contains(&(start + at)));
        let kept = |(at, shown): &(usize, char)| ('─'..='▟').contains(shown) || !is_faint(*at);
        Some(self.text[start..].char_indices().filter(kept).map(|(_, shown)| shown).collect())
    }
}

fn last_lines(text: &str, count: usize) -> &str {
    text.rmatch_indices('\n').nth(count - 1).map_or(text, |(at, _)| &text[at + 1..])
}

fn first_lines(text: &str, count: usize) -> &str {
    text.match_indices('\n').nth(count - 1).map_or(text, |(at, _)| &text[..at])
}
