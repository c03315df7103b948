//! The state of a program that a person has marked as an agent: a guess from whether it prints.

use overpane_shared::agent::Agent;
use overpane_shared::agent::AgentState::{NeedsYou, Ready, Starting, Working};
use overpane_shared::screen::Screen;
use serde::{Deserialize, Serialize};

use super::claim::{Claim, Source, Timer};
use super::keys::Key;
use super::{ECHO, Machine};
use crate::manifest::Manifest;

// In milliseconds.
const QUIET: u64 = 5000;
/// A menu that stands still for this long is waiting.
const MENU_STILL: u64 = 700;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Guess {
    /// When it last printed or was sent a line, unless a person has dealt with the quiet after that.
    active: Option<u64>,
    /// When a key that is no Enter was last pressed, or the size changed. What it prints then is only the echo.
    prodded: u64,
    size: (u16, u16),
}

impl Machine {
    pub(super) fn hear_printing(&mut self, screen: &Screen, has_changed: bool) {
        let size = (screen.head().size.cols(), screen.head().size.rows());
        if ![size, (0, 0)].contains(&std::mem::replace(&mut self.guess.size, size)) {
            self.guess.prodded = self.clock;
        }
        let is_echo = self.clock < self.guess.prodded + ECHO && self.shown.state != Working;
        if has_changed && self.view.has_drawn && !is_echo {
            self.guess.active = Some(self.clock);
        }
    }

    pub(super) fn hear_key(&mut self, key: Key) {
        let is_asked = self.view.menu().is_some();
        if key == Key::Enter || is_asked && key != Key::Stop {
            (self.guess.active, self.guess.prodded) = (Some(self.clock), 0);
            self.turn.is_submitted |= !self.turn.is_open;
        } else {
            self.guess.prodded = self.clock;
            self.guess.active.take_if(|_| self.shown.state != Working);
        }
    }

    pub(super) fn guess(&mut self, manifest: &Manifest, timer: &mut Timer) -> Claim {
        let menu = self
            .view
            .menu()
            .filter(|_| self.shown.state == NeedsYou || timer.passed(self.view.moved, MENU_STILL));
        if let Some(menu) = menu {
            return menu.clone();
        }
        let is_untouched = !self.view.has_drawn && self.guess.prodded == 0;
        let Some(active) = self.guess.active.or(is_untouched.then_some(self.born)) else {
            return Claim::new(Ready, Source::Silence, timer.now);
        };
        if self.guess.active.is_none() && !timer.passed(active, QUIET) {
            return Claim::new(Starting, Source::Silence, timer.now);
        }
        if !timer.passed(active, QUIET) {
            let claim = Claim::new(Working, Source::Screen, timer.now).by("printing");
            if self.turn.is_submitted {
                self.work(manifest, &claim, timer.now);
            }
            return claim;
        }
        if self.turn.is_open {
            self.close_turn(None, timer.now);
        }
        let said = format!(
            "It has printed nothing for {} s. That it has finished or waits is only a guess.",
            QUIET / 1000
        );
        Claim::new(NeedsYou, Source::Silence, timer.now).because(Some(Agent::QUIET)).saying(Some(&said))
    }
}
