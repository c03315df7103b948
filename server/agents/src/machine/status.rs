//! An agent's own word on its state: OSC 7501 and `overpane report`.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT as BASE64;
use overpane_shared::agent::AgentState;

use super::Machine;
use super::claim::{Claim, Source, renew};
use crate::manifest::{Manifest, On};

impl Machine {
    pub(super) fn status(&mut self, manifest: &Manifest, report: &str, now: u64) {
        let field = |key: &str| report.split(':').find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='));
        let text = |key| Some(String::from_utf8_lossy(&BASE64.decode(field(key)?).ok()?).into_owned());
        let (id, message) = (field("id").filter(|id| !id.is_empty()), text("msg"));
        // Codex files its start-up dialogs under ids of their own.
        let dialog = id.and_then(|id| id.strip_prefix("startup/"));
        let subagent = id.filter(|_| dialog.is_none());
        let says = |state| Claim::new(state, Source::Osc7501, now);
        let claim = match field("state") {
            Some("idle") => says(AgentState::Ready),
            Some("working") => says(AgentState::Working),
            Some("done") => says(AgentState::Done),
            Some("error") => says(AgentState::Failed),
            Some("blocked") if dialog.is_some() => says(AgentState::Blocked).because(dialog),
            Some("blocked") if field("kind") == Some("auth") => {
                says(AgentState::Blocked).because(Some("login"))
            }
            // Claude Code says this of any other dialog, such as an offer that it makes at start-up.
            Some("blocked") if field("kind").is_none() && !self.turn.is_open && !manifest.is_generic() => {
                says(AgentState::Blocked).because(Some("unknown_screen"))
            }
            Some("blocked") => {
                match manifest.rules(On::Status).find_map(|rule| rule.test(message.as_deref()?)) {
                    Some(found) => Claim::from_rule(found.rule, Source::Osc7501, now),
                    None => says(AgentState::NeedsYou).because(field("kind")),
                }
            }
            Some("clear") => {
                match subagent {
                    Some(id) => self.doing.end_subagent(id),
                    // An agent also clears as it exits, which does not undo its last turn.
                    None => self.take_back(Source::Osc7501, manifest.is_generic(), now),
                }
                return;
            }
            _ => return,
        };
        match subagent {
            Some(id) => self.doing.report_subagent(id, text("title").as_deref(), claim.state, now),
            None => self.own_word(claim.saying(message.as_deref())),
        }
    }

    pub(super) fn own_word(&mut self, claim: Claim) {
        self.notice = None;
        let (source, now, what) = (claim.source, claim.since, claim.describe());
        if renew(&mut self.own, Some(claim)) {
            self.note(source, &what, now);
        }
    }

    /// With `wholly`, how the last turn ended is forgotten too.
    pub(super) fn take_back(&mut self, source: Source, wholly: bool, now: u64) {
        self.note(source, "cleared", now);
        if self.own.take().is_some() {
            self.doing.end_subagents();
            if wholly {
                self.abandon_turn(now);
            }
        }
    }
}
