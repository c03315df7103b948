//! What people have said of hosts. The server writes the file, and each sandbox's proxy reads it.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use overpane_base::files;
use overpane_base::host_pattern::{Pattern, Target};
use overpane_shared::decision::Choice;
use overpane_shared::sandbox::HostRule;
use overpane_shared::workspace::TaskId;
use serde::{Deserialize, Serialize};

/// Past it the oldest answer for a task goes.
const MOST: usize = 5000;

/// Where a sandbox is.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Whereabouts {
    pub folder: PathBuf,
    /// Tells a task from an earlier one in the same folder.
    pub task: Option<TaskId>,
    pub project: PathBuf,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Answer {
    host: Pattern,
    choice: Choice,
    given_in: Whereabouts,
}

/// Running sandboxes go on reading it after an upgrade, so it may only gain fields.
#[derive(Default, Serialize, Deserialize)]
pub struct Answers(Vec<Answer>);

impl Answer {
    fn counts_in(&self, here: &Whereabouts) -> bool {
        let Whereabouts { folder, task, project } = &self.given_in;
        match self.choice {
            Choice::Always => true,
            Choice::Project => *project == here.project,
            Choice::Allow | Choice::Deny => *folder == here.folder && (task.is_none() || *task == here.task),
        }
    }
}

impl Answers {
    pub fn load(path: &Path) -> io::Result<Self> {
        match std::fs::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self::default()),
            bytes => Ok(serde_json::from_slice(&bytes?)?),
        }
    }

    pub fn save(&self, path: &Path) -> io::Result<()> {
        path.parent().map_or(Ok(()), files::create_folder)?;
        files::replace(path, &serde_json::to_vec(self)?)
    }

    /// In place of what counted here for that host. A denial leaves other tasks their wider answer.
    pub fn set(&mut self, here: &Whereabouts, host: Pattern, choice: Option<Choice>) {
        let is_wide = |answer: &Answer| matches!(answer.choice, Choice::Project | Choice::Always);
        let stays = |old: &Answer| choice == Some(Choice::Deny) && is_wide(old);
        self.0.retain(|old| old.host != host || !old.counts_in(here) || stays(old));
        self.0.extend(choice.map(|choice| Answer { host, choice, given_in: here.clone() }));
        if self.0.len() > MOST {
            self.0.remove(self.0.iter().position(|answer| !is_wide(answer)).unwrap_or(0));
        }
    }

    /// `None` if nobody has said. A denial comes first.
    pub fn allow(&self, here: &Whereabouts, target: &Target) -> Option<bool> {
        let said = self.0.iter().filter(|answer| answer.counts_in(here) && answer.host.covers(target));
        said.map(|answer| answer.choice != Choice::Deny).min()
    }

    pub fn counting_in(&self, here: &Whereabouts) -> Vec<HostRule> {
        let rule = |answer: &Answer| HostRule { host: answer.host.to_string(), choice: Some(answer.choice) };
        self.0.iter().filter(|answer| answer.counts_in(here)).map(rule).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_counts_as_far_as_it_was_meant_to() {
        let at = |folder: &str, task, project: &str| Whereabouts {
            folder: folder.into(),
            task: Some(task),
            project: project.into(),
        };
        let places = [at("/a", TaskId(1), "/p"), at("/a", TaskId(2), "/p"), at("/c", TaskId(3), "/q")];
        let (host, mut answers) = ("example.org:443".parse::<Pattern>().unwrap(), Answers::default());
        let mut after = |choice| {
            answers.set(&places[0], host.clone(), choice);
            places.each_ref().map(|here| answers.allow(here, &host.target().unwrap()))
        };
        assert_eq!(after(Some(Choice::Allow)), [Some(true), None, None]);
        assert_eq!(after(Some(Choice::Project)), [Some(true), Some(true), None]);
        assert_eq!(after(Some(Choice::Always)), [Some(true); 3]);
        assert_eq!(after(Some(Choice::Deny)), [Some(false), Some(true), Some(true)]);
        assert_eq!(after(None), [None; 3]);
    }
}
