//! Hands each observation to the source that it belongs to.

use overpane_keeper::protocol::Signal;
use overpane_shared::agent::AgentState;

use super::claim::{Claim, Source};
use super::keys::{self, Key};
use super::{ECHO, Machine, Observation, view};
use crate::manifest::{Manifest, On};

impl Machine {
    pub(super) fn observe(&mut self, manifest: &Manifest, observation: Observation<'_>, at: u64) {
        let (phase, now) = (self.turn.phase(), self.clock);
        let mut news = None;
        match (observation, manifest.hooks) {
            (Observation::Signal(signal), _) => news = self.signal(manifest, signal, now),
            (Observation::Screen(screen), _) => {
                let moved = self.view.moved;
                news = self.view.screen(manifest, &self.turn, screen, now);
                if manifest.is_guessed {
                    self.hear_printing(screen, self.view.moved != moved);
                }
            }
            (Observation::Output(output), _) => news = self.view.output(manifest, phase, output, now),
            (Observation::Input(input), _) => self.input(manifest, input, now),
            (Observation::Hook { event, payload }, Some(dialect)) => self.hook(dialect, event, payload, at),
            (Observation::HookEnded { event, reply }, Some(dialect)) => {
                self.hooks
                    .asks
                    .hook_ended(event, reply.is_some_and(|reply| dialect.integration().is_decision(reply)));
            }
            (Observation::Report { state: Some(state), reason, message }, _) => {
                self.own_word(Claim::new(state, Source::Report, now).because(reason).saying(message));
            }
            (Observation::Recorded { answer, at }, _) => self.recorded(manifest, answer, at),
            (Observation::Report { state: None, .. }, _) => self.take_back(Source::Report, true, now),
            _ => {}
        }
        match news {
            Some((source, Some(claim))) => self.note(source, &claim.describe(), now),
            Some((source, None)) => {
                self.lost = now;
                self.note(source, "no rule matches", now);
            }
            None => {}
        }
    }

    fn signal(&mut self, manifest: &Manifest, signal: &Signal, now: u64) -> view::News {
        match signal {
            Signal::Title(title) => return self.view.title(manifest, self.turn.phase(), title, now),
            Signal::Progress { state, .. } => {
                let state = match state {
                    0 => AgentState::Ready,
                    2 => AgentState::Failed,
                    _ => AgentState::Working,
                };
                return self.view.sequence(Claim::new(state, Source::Progress, now));
            }
            // In an agent's pane these come from a shell that it runs, and say nothing of the agent.
            Signal::Shell(mark) if manifest.shell_marks => {
                let state = match mark.split(';').take(2).collect::<Vec<_>>()[..] {
                    ["C", ..] => AgentState::Working,
                    ["D"] | ["D", "0"] if self.turn.is_open => AgentState::Done,
                    ["D", _] if self.turn.is_open => AgentState::Failed,
                    ["A", ..] => AgentState::Ready,
                    _ => return None,
                };
                return self.view.sequence(Claim::new(state, Source::Osc133, now));
            }
            Signal::Status(report) if manifest.status_reports => self.status(manifest, report, now),
            Signal::Notification { title, body } => {
                let text = if title.is_empty() { body.clone() } else { format!("{title}: {body}") };
                let is_listed = manifest.notifications.iter().any(|pattern| pattern.matches(&text));
                self.notified(is_listed, "notifications", Some(&text), now);
            }
            Signal::Bell => self.notified(manifest.bell && now >= self.keyed + ECHO, "bell", None, now),
            _ => {}
        }
        None
    }

    fn notified(&mut self, counts: bool, rule: &str, text: Option<&str>, now: u64) {
        let what = format!("{}{}", if counts { "" } else { "ignored: " }, text.unwrap_or(rule));
        self.note(Source::Notification, &what, now);
        if counts && !self.one_shot && !matches!(self.shown.state, AgentState::NeedsYou | AgentState::Blocked)
        {
            let claim = Claim::new(AgentState::NeedsYou, Source::Notification, now).by(rule);
            self.notice = Some(claim.because(Some("notification")).saying(text));
        }
    }

    fn input(&mut self, manifest: &Manifest, input: &[u8], now: u64) {
        let mut last = None;
        for key in keys::keys(input) {
            (self.keyed, self.notice) = (now, None);
            self.stopped = (key == Key::Stop).then_some(now);
            self.view.key_pressed();
            // With no rule for its prompt, an agent is still taken to be starting when it gets its first.
            let may_be_ready = self.shown.state == AgentState::Starting && !manifest.knows_its_prompt();
            let takes_prompts =
                self.shown.is_at_rest() || self.shown.state == AgentState::Unknown || may_be_ready;
            if manifest.is_guessed {
                self.hear_key(key);
            } else if key == Key::Stop {
                self.note(Source::Input, "Esc or Ctrl+C", now);
                self.entered = None;
            } else if key == Key::Enter && takes_prompts && !self.turn.is_open {
                self.note(Source::Input, "Enter", now);
                self.turn.is_submitted = true;
                // The screen cannot show yet what was pasted in the same write.
                let rule = manifest.rules(On::Enter).next().filter(|_| last == Some(Key::Paste));
                let claim = rule.map(|rule| Claim::from_rule(rule, Source::Input, now));
                self.entered =
                    claim.or(self.view.on_enter.clone()).map(|claim| Claim { since: now, ..claim });
            }
            last = Some(key);
        }
    }
}
