//! What a pane shows of its agent at one moment, and whether that is fit to type into.

use std::sync::Arc;

use overpane_agents::manifest::{Manifest, Page};
use overpane_agents::request::squashed;
use overpane_base::clock;
use overpane_shared::agent::{Agent, AgentState};
use overpane_shared::keys::KeyPress;
use overpane_shared::modes::{ModeFlags, Modes};
use overpane_shared::prompt::{Readiness, Takes};
use overpane_shared::screen::Screen;

use crate::dialog::Dialog;
use crate::queue::Leftover;

/// What a person has typed this recently may not be on the screen yet.
const TYPING: u64 = 700;

/// How many characters from either end of a prompt are looked for in its echo.
const ECHO_SAMPLE: usize = 16;

/// How long an agent that shows its input box may say that it is still starting, in milliseconds.
const SLOW_START: u64 = 60_000;

const GUESSED_LINES: usize = 8;

pub const STARTING: Obstacle = Obstacle::Starting("the agent is still starting");

pub struct AgentView {
    /// The agent that holds the terminal, or why there is none.
    pub holder: Result<(Agent, Arc<Manifest>), &'static str>,
    pub screen: Option<Arc<Screen>>,
    /// The keeper has just confirmed the screen. Nothing is typed on any other.
    pub is_fresh: bool,
    /// The pane's program was started to go on with a conversation.
    pub is_resumed: bool,
    /// Its last turn was cut off before the agent had saved a conversation.
    pub is_resumed_afresh: bool,
    /// What keeps prompts back, whatever the agent's state.
    pub hold: Option<Obstacle>,
    pub leftover: Option<Leftover>,
    /// When somebody else last pressed a key.
    pub keyed: u64,
    pub now: u64,
}

/// Why a prompt cannot go in now.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// It passes by itself, however long that takes.
    Starting(&'static str),
    /// The input box holds text that overpane may clear.
    Leftover,
    Draft,
    /// It often passes in a moment.
    Unsure(&'static str),
    Busy(String),
    Closed(String),
}

impl Obstacle {
    pub fn reason(&self) -> String {
        match self {
            Self::Leftover => "an earlier prompt is back in its input box".to_owned(),
            Self::Draft => "there is a draft in its input box".to_owned(),
            Self::Starting(why) | Self::Unsure(why) => (*why).to_owned(),
            Self::Busy(why) | Self::Closed(why) => why.clone(),
        }
    }
}

impl AgentView {
    /// With `is_fresh`, the keeper has just confirmed it.
    pub fn confirmed(self, is_fresh: bool) -> Self {
        Self { is_fresh, ..self }
    }

    pub fn agent(&self) -> Option<&Agent> {
        self.holder.as_ref().ok().map(|(agent, _)| agent)
    }

    /// Whether the screen may be acted on.
    pub fn is_settled(&self) -> bool {
        self.is_fresh && self.now >= self.keyed + TYPING
    }

    /// `None` only with positive evidence that the input box is up and empty.
    pub fn obstacle(&self) -> Option<Obstacle> {
        self.state_obstacle().or_else(|| self.input_obstacle())
    }

    /// Whether the agent works, and takes a prompt into that turn.
    pub fn takes_steering(&self) -> bool {
        let is_steered = |(agent, manifest): &(Agent, Arc<Manifest>)| {
            manifest.steers
                && manifest.takes_prompts()
                && agent.state == AgentState::Working
                && !agent.one_shot
        };
        self.holder.as_ref().is_ok_and(is_steered) && self.hold.is_none()
    }

    pub fn input_obstacle(&self) -> Option<Obstacle> {
        match self.input() {
            None => Some(Obstacle::Unsure("its input box is not on the screen")),
            Some((true, _)) => None,
            Some((false, _)) if self.shows_leftover() && self.clear_key(0).is_some() => {
                Some(Obstacle::Leftover)
            }
            Some((false, _)) => Some(Obstacle::Draft),
        }
    }

    pub fn shows_leftover(&self) -> bool {
        match &self.leftover {
            Some(Leftover::Prompt(ends)) => self.shows_echo(ends),
            Some(Leftover::Anything) => true,
            None => false,
        }
    }

    /// The input box and what is under it.
    pub fn draft(&self) -> Option<String> {
        self.input().map(|(_, text)| text)
    }

    /// The key for one step in emptying the input box.
    pub fn clear_key(&self, step: usize) -> Option<KeyPress> {
        let (_, manifest) = self.holder.as_ref().ok()?;
        manifest.clear_keys.get(step.checked_rem(manifest.clear_keys.len())?).cloned()
    }

    /// The key that has the agent try again, while its dialog for that shows.
    pub fn retry_key(&self) -> Option<KeyPress> {
        let (page, manifest) =
            self.agent().filter(|agent| agent.state == AgentState::Failed).and_then(|_| self.page())?;
        manifest.retry_key.filter(|_| manifest.retry_dialog.as_ref().is_some_and(|it| it.matches(&page.text)))
    }

    /// Whether the agent shows that it goes on by itself after a limit.
    pub fn continues_itself(&self) -> bool {
        let page = self.agent().filter(|agent| agent.state == AgentState::Failed).and_then(|_| self.page());
        page.is_some_and(|(page, manifest)| {
            manifest
                .continues_itself
                .as_ref()
                .zip(page.input_and_below())
                .is_some_and(|(it, text)| it.matches(text))
        })
    }

    pub fn is_in_insert_mode(&self) -> bool {
        self.page().is_some_and(|(page, manifest)| {
            manifest
                .insert_mode
                .as_ref()
                .zip(page.input_and_below())
                .is_some_and(|(it, text)| it.matches(text))
        })
    }

    pub fn state_obstacle(&self) -> Option<Obstacle> {
        let (agent, manifest) = match &self.holder {
            Ok(holder) => holder,
            Err(_) if self.hold == Some(STARTING) => return Some(STARTING),
            Err(why) => return Some(Obstacle::Closed((*why).to_owned())),
        };
        let (label, reason) = (&agent.label, agent.reason.as_deref().unwrap_or("no reason given"));
        Some(match agent.state {
            AgentState::Exited => Obstacle::Closed(format!("{label} has ended")),
            _ if agent.one_shot => Obstacle::Closed(format!("a one-shot run of {label} takes no prompts")),
            AgentState::Blocked => Obstacle::Closed(format!(
                "{label} is blocked ({reason}) until a person deals with its screen"
            )),
            _ if !manifest.takes_prompts() => Obstacle::Closed(format!(
                "no manifest says what the input box of {label} looks like (`input_box` and `empty_input`)"
            )),
            AgentState::Starting => STARTING,
            AgentState::Ready if agent.reason.is_none() && self.is_still_resuming() => STARTING,
            AgentState::Ready if self.is_still_starting(agent) => STARTING,
            AgentState::Working if manifest.is_guessed => Obstacle::Starting("the program is still printing"),
            AgentState::NeedsYou if agent.has_reason(Agent::QUIET) => return self.hold.clone(),
            AgentState::Working => Obstacle::Busy(format!("{label} is working")),
            AgentState::NeedsYou => Obstacle::Busy(format!("{label} needs a person ({reason})")),
            AgentState::Unknown => Obstacle::Unsure("its state is unknown"),
            AgentState::Ready | AgentState::Done | AgentState::Failed => return self.hold.clone(),
        })
    }

    pub fn readiness(&self) -> Readiness {
        let obstacle = self.obstacle().filter(|obstacle| *obstacle != Obstacle::Leftover);
        let takes = match obstacle {
            None => Takes::Now,
            Some(Obstacle::Closed(_)) => Takes::Nothing,
            Some(_) => Takes::Later,
        };
        Readiness { takes, reason: obstacle.as_ref().map(Obstacle::reason), steers: self.takes_steering() }
    }

    /// Without brackets, each line of a paste would be submitted.
    pub fn takes_pastes(&self) -> bool {
        self.modes().flags.contains(ModeFlags::BRACKETED_PASTE)
    }

    pub fn modes(&self) -> Modes {
        self.screen.as_ref().map(|screen| screen.head().modes).unwrap_or_default()
    }

    /// Whether the input box shows this text, or the mark that stands for a long paste.
    pub fn shows_echo(&self, text: &str) -> bool {
        let (Ok((_, manifest)), Some((is_empty, input))) = (&self.holder, self.input()) else { return false };
        if is_empty && !manifest.is_guessed {
            return false;
        }
        let shown = squashed(&input);
        ends_of(text).iter().any(|end| shown.contains(end))
            || manifest.pasted_input.as_ref().is_some_and(|mark| mark.matches(&input))
    }

    /// Whether the input box is empty, and the screen from there down.
    fn input(&self) -> Option<(bool, String)> {
        let (page, manifest) = self.page()?;
        // Nothing is known of a marked program's input box. What is typed shows somewhere near the end.
        if manifest.is_guessed {
            let start = page.text.rmatch_indices('\n').nth(GUESSED_LINES).map_or(0, |(at, _)| at);
            return Some((true, page.text[start..].to_owned()));
        }
        Some((manifest.empty_input.as_ref()?.matches(&page.typed()?), page.input_and_below()?.to_owned()))
    }

    pub fn dialog(&self) -> Option<Dialog> {
        let (page, manifest) = self.page()?;
        Dialog::with_keys(&page, manifest).or_else(|| Dialog::menu(self.screen.as_ref()?))
    }

    /// The screen, while the box for a denial's message is open.
    pub fn message_box(&self) -> Option<String> {
        let (page, manifest) = self.page()?;
        manifest.message_box.as_ref()?.matches(&page.text).then_some(page.text)
    }

    fn is_still_starting(&self, agent: &Agent) -> bool {
        let Ok((_, manifest)) = &self.holder else { return false };
        let is_new =
            clock::parse(&agent.since).is_some_and(|at| !clock::has_passed(at, SLOW_START, self.now));
        let early = manifest.still_starting.as_ref().filter(|_| is_new);
        early.is_some_and(|early| self.page().is_some_and(|(page, _)| early.matches(&page.text)))
    }

    fn is_still_resuming(&self) -> bool {
        let page = self.is_resumed.then(|| self.page()).flatten();
        page.is_some_and(|(page, manifest)| {
            manifest.still_resuming.iter().any(|early| early.matches(&page.text))
        })
    }

    fn page(&self) -> Option<(Page, &Manifest)> {
        let (_, manifest) = self.holder.as_ref().ok()?;
        Some((Page::new(self.screen.as_ref()?, manifest), manifest))
    }
}

/// As much of a prompt as its echo is known by.
pub fn ends_of(text: &str) -> [String; 2] {
    let letters: Vec<char> = squashed(text).chars().collect();
    let length = letters.len().min(ECHO_SAMPLE);
    [&letters[..length], &letters[letters.len() - length..]].map(String::from_iter)
}

/// A short text with the same ends.
pub fn sample_of(text: &str) -> String {
    let [first, last] = ends_of(text);
    if first == last { first } else { first + &last }
}

#[cfg(test)]
mod tests {
    use overpane_agents::manifest::Catalog;
    use overpane_keeper::emulator::Emulator;
    use overpane_shared::geometry::{Epoch, Size};

    use super::*;

    fn opencode(model: &str, now: u64) -> AgentView {
        let mut emulator = Emulator::new(Size::new(40, 8).unwrap(), 0, Epoch(1));
        emulator.feed_all(format!(" ┃\r\n ┃  Ask anything…\r\n ┃\r\n ┃  {model}\r\n ╹▀▀▀▀").as_bytes());
        let agent = Agent { state: AgentState::Ready, since: clock::text(0), ..Agent::default() };
        AgentView {
            holder: Ok((agent, Catalog::built_in().get("opencode").unwrap())),
            screen: Some(Arc::new(emulator.screen())),
            is_fresh: true,
            is_resumed: false,
            is_resumed_afresh: false,
            hold: None,
            leftover: None,
            keyed: 0,
            now,
        }
    }

    #[test]
    fn a_prompt_waits_for_opencode_to_name_its_model_but_not_for_ever() {
        assert_eq!(opencode("", 10_000).obstacle(), Some(STARTING));
        assert_eq!(opencode("Build · Sonnet", 10_000).obstacle(), None);
        assert_eq!(opencode("", SLOW_START).obstacle(), Some(Obstacle::Draft));
    }
}
