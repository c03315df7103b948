//! How a pane is described to a person.

use std::borrow::Borrow;

use overpane_shared::pane::{Pane, Status};

use super::commands::PaneCommand;

/// The exit code after SIGHUP, which is how a person ends a pane's program.
const HUNG_UP: i32 = 129;

/// The shape and colour beside a pane's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    /// Running, and nothing more is known.
    Quiet,
    Done,
    Failed,
    Ended,
    Dormant,
    Unreachable,
}

impl Mark {
    pub fn of(pane: &Pane) -> Self {
        match (pane.status, pane.exit_code) {
            _ if pane.unreachable => Self::Unreachable,
            (Status::Running, _) => Self::Quiet,
            (Status::Exited, Some(0)) => Self::Done,
            (Status::Exited, Some(HUNG_UP)) => Self::Ended,
            (Status::Exited, _) => Self::Failed,
            (Status::Dormant | Status::Held, _) => Self::Dormant,
        }
    }
}

/// The state in a word, unless there is nothing to say.
pub fn state(pane: &Pane) -> Option<String> {
    match (pane.status, pane.exit_code) {
        _ if pane.unreachable => Some(pane.state().to_owned()),
        (Status::Running, _) => None,
        (Status::Exited, Some(HUNG_UP)) => Some("ended".to_owned()),
        (Status::Exited, Some(code @ 1..)) => Some(format!("exit {code}")),
        (status, _) => Some(status.as_str().to_owned()),
    }
}

/// Writes the home folder as `~`.
pub fn short_path(path: &str, home: &str) -> String {
    match path.strip_prefix(home.trim_end_matches('/')) {
        Some(rest) if home.len() > 1 && (rest.is_empty() || rest.starts_with('/')) => format!("~{rest}"),
        _ => path.to_owned(),
    }
}

pub fn last_part(path: &str) -> &str {
    path.rsplit('/').find(|part| !part.is_empty()).unwrap_or(path)
}

/// The panes' names, sorted, so that the one most like a given name is its neighbour.
pub struct Names<'a>(Vec<&'a str>);

impl<'a> Names<'a> {
    pub fn of(panes: &'a [impl Borrow<Pane>]) -> Self {
        let mut names = Vec::with_capacity(panes.len());
        // Inserting in order keeps another copy of the sorting code out of the page's download.
        for name in panes.iter().map(|pane| pane.borrow().name.as_str()) {
            names.insert(names.partition_point(|other| *other < name), name);
        }
        Self(names)
    }

    /// How many bytes of a name are the start that it shares with another. It is cut between words.
    pub fn shared_start(&self, name: &str) -> usize {
        let (before, after) = self.0.split_at(self.0.partition_point(|other| *other < name));
        let neighbours = before.last().into_iter().chain(after.iter().find(|other| **other != name));
        let shared =
            neighbours.map(|other| name.bytes().zip(other.bytes()).take_while(|(a, b)| a == b).count()).max();
        let shared = name.floor_char_boundary(shared.unwrap_or(0).min(name.len().saturating_sub(1)));
        let word = name[..shared].rfind(['-', '_', ' ', '/', '.']).filter(|at| shared - at <= 8);
        let at = word.map_or(name.floor_char_boundary(shared.saturating_sub(2)), |at| at + 1);
        if at < 6 { 0 } else { at }
    }
}

/// The agent's label, or else the program's name.
pub fn program(pane: &Pane) -> &str {
    match &pane.agent {
        Some(agent) => &agent.label,
        None => pane.argv.first().map_or("", |program| last_part(program)),
    }
}

/// What runs in the pane, and what it says of itself.
pub fn summary(pane: &Pane) -> String {
    let job = pane.foreground.as_deref().filter(|_| pane.agent.is_none());
    let (program, title) = (job.unwrap_or(program(pane)), pane.title.trim());
    match title {
        "" if pane.agent.is_some() || job.is_some() => program.to_owned(),
        "" => pane.argv.iter().skip(1).fold(program.to_owned(), |line, word| line + " " + word),
        _ if title.contains(program) => title.to_owned(),
        _ => format!("{program} · {title}"),
    }
}

/// What the strip under a pane says, if it needs one.
pub fn banner(pane: &Pane) -> Option<String> {
    let state = match (pane.status, pane.exit_code) {
        _ if pane.unreachable => {
            let host = super::hosts::other(&pane.host).unwrap_or("Its host");
            return Some(format!(
                "{host} is unreachable. The screen is not live, and keys are not sent. Reconnecting…"
            ));
        }
        (Status::Running, _) => return pane.note.clone(),
        (Status::Exited, Some(HUNG_UP)) => format!("Ended, with code {HUNG_UP}"),
        (Status::Exited, Some(code)) => format!("Exited with code {code}"),
        (Status::Exited, None) => "Exited".to_owned(),
        (Status::Dormant, _) => "Dormant".to_owned(),
        (Status::Held, _) => "Held".to_owned(),
    };
    Some(pane.note.iter().fold(state, |state, note| format!("{state}: {note}")))
}

/// A question that comes before a destructive command.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    pub question: String,
    pub loss: String,
    pub verb: &'static str,
}

pub fn warning(command: PaneCommand, pane: &Pane) -> Option<Warning> {
    let ends = format!("This ends {} and whatever it is doing", program(pane));
    let (verb, loss) = match command {
        PaneCommand::Restart => ("Restart", format!("{ends}, then starts it again. The history stays.")),
        PaneCommand::End => ("End", format!("{ends}. The pane and its history stay.")),
        PaneCommand::Close if pane.status == Status::Running => (
            "Close",
            format!("{ends}, and deletes the pane's screen and history. Hiding it would keep it running."),
        ),
        PaneCommand::Close => ("Close", "This deletes the pane's screen and history.".to_owned()),
        _ => return None,
    };
    let is_recorded = command == PaneCommand::Close && pane.recording.is_some();
    let loss = if is_recorded { format!("{loss} Closing deletes its recordings too.") } else { loss };
    Some(Warning { question: format!("{verb} {}?", pane.name), loss, verb })
}

#[cfg(test)]
mod tests {
    use super::super::tests::pane;
    use super::*;

    #[test]
    fn long_names_that_start_alike_are_cut_where_they_part() {
        let panes = ["payments-refactor-api", "payments-refactor-ui", "pa"].map(|name| pane(1, name));
        let cut = panes.each_ref().map(|pane| pane.name.split_at(Names::of(&panes).shared_start(&pane.name)));
        assert_eq!(cut, [("payments-refactor-", "api"), ("payments-refactor-", "ui"), ("", "pa")]);
    }

    #[test]
    fn only_the_home_folder_itself_is_shortened() {
        assert_eq!(short_path("/home/al/src", "/home/al"), "~/src");
        assert_eq!(short_path("/home/al", "/home/al/"), "~");
        assert_eq!(short_path("/home/alice", "/home/al"), "/home/alice");
        assert_eq!(short_path("/etc", "/"), "/etc");
    }

    #[test]
    fn a_pane_that_is_not_running_says_why() {
        let failed = Pane { status: Status::Exited, exit_code: Some(3), ..pane(1, "a") };
        assert_eq!(
            (Mark::of(&failed), banner(&failed).unwrap().as_str()),
            (Mark::Failed, "Exited with code 3")
        );
        let ended = Pane { exit_code: Some(129), ..failed };
        assert_eq!((Mark::of(&ended), state(&ended).unwrap().as_str()), (Mark::Ended, "ended"));
        let dormant = Pane { status: Status::Dormant, note: Some("its keeper died".into()), ..pane(1, "a") };
        assert_eq!(banner(&dormant).unwrap(), "Dormant: its keeper died");
        assert_eq!(banner(&pane(1, "a")), None);
    }

    #[test]
    fn closing_names_the_program_only_while_it_runs() {
        let loss = |pane| warning(PaneCommand::Close, &pane).unwrap().loss;
        assert!(loss(pane(1, "a")).contains("ends bash"));
        assert!(!loss(Pane { status: Status::Exited, ..pane(1, "a") }).contains("ends"));
    }
}
