//! What the terminal shows: progress and shell marks, the title, the screen and lines of output.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::LazyLock;

use overpane_shared::agent::{Agent, AgentState};
use overpane_shared::screen::{CursorShape, Screen};
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::claim::{Claim, MAX_NAME, Source, cut, renew};
use super::turn::Turn;
use crate::manifest::{Manifest, On, Page, Rule, When};
use crate::menu::{Menu, Position};

/// The rest of a longer line is not matched.
const MAX_LINE: usize = 4096;

/// Names the claim that a manifest's `retry_dialog` makes.
const RETRY_DIALOG: &str = "retry_dialog";

/// Names the claim of a menu that no rule knows.
pub const MENU: &str = "menu";

static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\x1b(\[[ -?]*[@-~]|\][^\x07\x1b]*(\x07|\x1b\\)|[ -/]*[0-~])").expect("the pattern is valid")
});

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct View {
    sequence: Option<Claim>,
    title: Option<Claim>,
    screen: Option<Claim>,
    line: Option<Claim>,
    /// What Enter would mean on the present screen.
    pub on_enter: Option<Claim>,
    /// When the screen or the title last changed.
    pub moved: u64,
    /// When the screen last came to say something else, or nothing.
    pub screen_changed_claim: u64,
    /// False for a guest, which has no terminal.
    pub has_screen: bool,
    /// The agent has put something on the screen.
    pub has_drawn: bool,
    /// The agent's, as it showed that when it started.
    pub version: Option<String>,
    /// Fingerprints, cut to 32 bits so that any reader of JSON keeps them.
    title_print: u32,
    screen_print: u32,
    #[serde(skip)]
    partial_line: Vec<u8>,
}

/// What the sources in a [`View`] say together.
pub struct Reading {
    pub claim: Claim,
    /// It says idle, but the screen does not show the prompt: an unknown dialog looks like this.
    pub in_doubt: bool,
    /// A stronger source says idle, and has since then.
    pub overrules_idle: Option<u64>,
}

/// A source whose claim changed, and the new one.
pub type News = Option<(Source, Option<Claim>)>;

impl View {
    pub fn sequence(&mut self, claim: Claim) -> News {
        // The prompt that follows a command says nothing new on how it ended.
        if claim.is_idle() && self.sequence.as_ref().is_some_and(Claim::is_ending) {
            return None;
        }
        news(&mut self.sequence, claim.source, Some(claim))
    }

    pub fn title(&mut self, manifest: &Manifest, phase: When, title: &str, now: u64) -> News {
        if std::mem::replace(&mut self.title_print, fingerprint(title)) != self.title_print {
            self.moved = now;
        }
        let claim = first_match(manifest, On::Title, phase, title, Source::Title, now);
        news(&mut self.title, Source::Title, claim)
    }

    /// Whether a title would say what the last one did.
    pub fn has_said(&self, manifest: &Manifest, phase: When, title: &str) -> bool {
        let claim = first_match(manifest, On::Title, phase, title, Source::Title, 0);
        self.title.as_ref().zip(claim).is_some_and(|(old, new)| old.says_the_same(&new))
    }

    pub fn claims(&self) -> impl Iterator<Item = &Claim> {
        [&self.sequence, &self.title, &self.screen, &self.line].into_iter().flatten()
    }

    pub fn screen(&mut self, manifest: &Manifest, turn: &Turn, screen: &Screen, now: u64) -> News {
        let (phase, seeks_version) = (turn.phase(), turn.began == 0);
        let page = Page::new(screen, manifest);
        let changed = std::mem::replace(&mut self.screen_print, fingerprint(&page.text)) != self.screen_print;
        let is_first = !std::mem::replace(&mut self.has_screen, true);
        if changed {
            self.moved = now;
            self.has_drawn |= !(page.text.is_empty() || is_first && is_left_by_shell(manifest, screen));
        }
        let read = |on, source| {
            let found = rules(manifest, on, phase).find_map(|rule| rule.test_page(&page))?;
            Some(Claim::from_rule(found.rule, source, now).saying(found.message.as_deref()))
        };
        if !self.has_drawn {
            return None;
        }
        if let Some(banner) = manifest.banner.as_ref().filter(|_| seeks_version && self.version.is_none()) {
            self.version = banner.message_in(&page.text).map(|version| cut(&version, MAX_NAME));
        }
        self.on_enter = read(On::Enter, Source::Input);
        let dialog = manifest.retry_dialog.as_ref().and_then(|dialog| dialog.message_in(&page.text));
        let dialog = dialog.map(|said| {
            Claim::new(AgentState::Failed, Source::Screen, now).by(RETRY_DIALOG).saying(Some(&said))
        });
        let claim = dialog
            .or_else(|| read(On::Screen, Source::Screen))
            .or_else(|| menu(manifest, phase, screen, now))
            .map(|claim| Claim { heard: self.moved, ..claim });
        news(&mut self.screen, Source::Screen, claim).inspect(|_| self.screen_changed_claim = now)
    }

    pub fn output(&mut self, manifest: &Manifest, phase: When, output: &[u8], now: u64) -> News {
        let mut last = None;
        for piece in output.split_inclusive(|byte| b"\r\n".contains(byte)) {
            let room = MAX_LINE - self.partial_line.len();
            self.partial_line.extend(piece.iter().take(room));
            if matches!(piece.last(), Some(b'\r' | b'\n')) {
                let line = String::from_utf8_lossy(&self.partial_line);
                let line = ESCAPES.replace_all(line.trim_end(), "");
                last = first_match(manifest, On::Line, phase, &line, Source::Line, now).or(last);
                self.partial_line.clear();
            }
        }
        self.moved = now;
        let claim = last?;
        // A line is an event, so one that ends a turn does so each time.
        self.line.take_if(|old| old.is_ending());
        news(&mut self.line, Source::Line, Some(claim))
    }

    /// A line that asked something is not taken back by the program, so the answer does that.
    pub fn key_pressed(&mut self) {
        self.line.take_if(|line| matches!(line.state, AgentState::NeedsYou | AgentState::Blocked));
    }

    /// The strongest source that says more than "at rest" wins, since titles and progress say idle during
    /// dialogs too. Endings from before `turn_began` are another turn's.
    pub fn reading(&self, manifest: &Manifest, turn_began: u64) -> Option<Reading> {
        // The title goes on saying that the agent works.
        if let Some(claim) = self.screen.clone().filter(|claim| claim.rule.as_deref() == Some(RETRY_DIALOG)) {
            return Some(Reading { claim, in_doubt: false, overrules_idle: None });
        }
        let stronger = [&self.sequence, &self.title, &self.screen].into_iter().flatten();
        let rested = stronger.clone().filter(|claim| claim.is_at_rest()).map(|claim| claim.since).max();
        let line = self.line.as_ref().filter(|line| line.is_at_rest() || rested < Some(line.heard));
        let claims = stronger.chain(line);
        if let Some(active) = claims.clone().find(|claim| !claim.is_at_rest()) {
            let detail =
                claims.clone().find(|claim| claim.state == active.state && claim.source == Source::Screen);
            let idle = claims.clone().find(|claim| claim.is_at_rest() && claim.source > active.source);
            let mut claim = active.clone();
            if let Some(detail) = detail.filter(|detail| detail.reason.is_some()) {
                (claim.reason, claim.message) = (detail.reason.clone(), detail.message.clone());
            }
            return Some(Reading { claim, in_doubt: false, overrules_idle: idle.map(|idle| idle.since) });
        }
        let ending = claims.clone().find(|claim| claim.is_ending() && claim.since >= turn_began).cloned();
        let in_doubt =
            ending.is_none() && self.has_screen && self.screen.is_none() && manifest.knows_its_prompt();
        let claim = ending.or_else(|| Some(claims.clone().next()?.clone().idle()))?;
        let since = claims.map(|claim| claim.since).max()?;
        Some(Reading { claim: Claim { since, ..claim }, in_doubt, overrules_idle: None })
    }

    /// Whether only the screen says that the agent is at rest. It can look so between two frames of a turn.
    pub fn has_only_screen(&self) -> bool {
        self.sequence.is_none() && self.title.is_none() && self.line.is_none()
    }

    /// A menu that no rule knows, if the screen ends in one.
    pub fn menu(&self) -> Option<&Claim> {
        self.screen.as_ref().filter(|claim| claim.rule.as_deref() == Some(MENU))
    }

    /// What the screen gives as the cause of a failure.
    pub fn failure(&self) -> Option<String> {
        self.screen.as_ref().filter(|claim| claim.state == AgentState::Failed)?.message.clone()
    }

    /// What the screen says of a request that is being made again.
    pub fn retry(&self) -> Option<&Claim> {
        self.screen.as_ref().filter(|claim| claim.reason.as_deref() == Some(Agent::RETRYING))
    }

    /// An ending counts once; from then on its source only says idle.
    pub fn spend_endings(&mut self) {
        for slot in [&mut self.sequence, &mut self.line] {
            *slot = slot.take().map(|claim| if claim.is_ending() { claim.idle() } else { claim });
        }
    }

    pub fn forget_line(&mut self) {
        self.line = None;
    }
}

fn news(slot: &mut Option<Claim>, source: Source, claim: Option<Claim>) -> News {
    renew(slot, claim).then(|| (source, slot.clone()))
}

/// Between turns a menu is one that a person has opened. An agent's answer may end in a list, but has no pointer in it.
fn menu(manifest: &Manifest, phase: When, screen: &Screen, now: u64) -> Option<Claim> {
    let (state, reason) = match phase {
        _ if manifest.is_guessed => (AgentState::NeedsYou, "question"),
        When::Turn if manifest.knows_its_prompt() => (AgentState::NeedsYou, "question"),
        When::Start if manifest.knows_its_prompt() => (AgentState::Blocked, "unknown_screen"),
        _ => return None,
    };
    let menu = Menu::on(screen)
        .filter(|menu| manifest.is_guessed || matches!(menu.position, Position::PointsAt(_)))?;
    Some(Claim::new(state, Source::Screen, now).by(MENU).because(Some(reason)).saying(menu.question()))
}

fn rules(manifest: &Manifest, on: On, phase: When) -> impl Iterator<Item = &Rule> {
    manifest.rules(on).filter(move |rule| rule.when == When::Always || rule.when == phase)
}

fn first_match(
    manifest: &Manifest,
    on: On,
    phase: When,
    text: &str,
    source: Source,
    now: u64,
) -> Option<Claim> {
    let found = rules(manifest, on, phase).find_map(|rule| rule.test(text))?;
    Some(Claim::from_rule(found.rule, source, now).saying(found.message.as_deref()))
}

/// Whether the cursor waits at the start of the row under the command that started the agent. All on such a
/// screen is older than the agent, even a dialog that looks like its own.
fn is_left_by_shell(manifest: &Manifest, screen: &Screen) -> bool {
    let cursor = screen.head().cursor;
    let above = usize::from(cursor.row).checked_sub(1).and_then(|row| screen.rows().get(row));
    let names_it = |text: String| manifest.programs.iter().any(|program| text.contains(program));
    cursor.col == 0 && cursor.shape != CursorShape::Hidden && above.is_some_and(|row| names_it(row.text()))
}

fn fingerprint(text: &str) -> u32 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(text) as u32
}
