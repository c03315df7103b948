//! Tells how the program in the foreground measures text.
//!
//! Shells and editors add up the widths of code points, so `❤️` is one column to them. Agents count clusters, which
//! makes it two, and never ask for mode 2027. The cursor is only where a program thinks if its terminal agrees.

use std::path::Path;
use std::time::{Duration, Instant};

use memchr::{memchr, memchr3, memmem};
use overpane_base::platform::processes::Table;

use super::protocol::Agents;

/// The event of a recording that says how the output after it was measured.
pub const EVENT: &str = "w";
pub const CLUSTERS: &str = "clusters";
const CODE_POINTS: &str = "code points";

/// What an agent may hand its terminal to.
const EDITORS: [&str; 9] = ["vi", "vim", "view", "nvim", "nano", "emacs", "less", "tmux", "screen"];

/// How long a look at one job's processes holds.
const FRESH: Duration = Duration::from_millis(500);

const MOST_PROCESSES: usize = 32;

#[derive(Default)]
pub struct Widths {
    agents: Agents,
    /// A process group, when it was looked at, and whether it counts clusters.
    last: Option<(u32, Instant, bool)>,
}

impl Widths {
    pub fn set_agents(&mut self, agents: Agents) {
        (self.agents, self.last) = (agents, None);
    }

    pub fn counts_clusters(&mut self, foreground: Option<u32>) -> bool {
        let Some(group) = foreground else { return self.agents.is_launched };
        let known = self.last.filter(|(last, at, _)| *last == group && at.elapsed() < FRESH);
        self.last.insert(known.unwrap_or_else(|| (group, Instant::now(), self.judge(&commands(group))))).2
    }

    fn judge(&self, commands: &[Vec<String>]) -> bool {
        let is_editor =
            |argv: &Vec<String>| argv.first().is_some_and(|program| EDITORS.contains(&stem(program)));
        // Any word counts, for `npx codex` and `ssh host claude`.
        let names = |word: &String| {
            self.agents.programs.iter().any(|program| stem(word) == program)
                || self.agents.packages.iter().any(|package| word.contains(package))
        };
        !commands.iter().any(is_editor) && (self.agents.is_launched || commands.iter().flatten().any(names))
    }
}

/// Whether output may have a character on which the two ways differ: an emoji, a joiner, a selector or an Indic or
/// Korean letter. Box drawing and spinners have none, so most output costs no look at the processes.
pub fn may_differ(output: &[u8]) -> bool {
    !output.is_ascii()
        && (memchr3(0xe0, 0xe1, 0xef, output).is_some()
            || memchr(0xf0, output).is_some()
            || memmem::find(output, "\u{200d}".as_bytes()).is_some())
}

pub fn word(counts_clusters: bool) -> &'static str {
    if counts_clusters { CLUSTERS } else { CODE_POINTS }
}

/// Of a group's leader, and of what descends from it within the group.
fn commands(group: u32) -> Vec<Vec<String>> {
    let (table, mut members, mut next) = (Table::default(), vec![group], 0);
    while let Some(&pid) = members.get(next).filter(|_| next < MOST_PROCESSES) {
        let is_member = |child: &u32| table.get(*child).is_some_and(|child| child.group == group);
        members.extend(table.children(pid).into_iter().take(MOST_PROCESSES).filter(is_member));
        next += 1;
    }
    members.into_iter().take(MOST_PROCESSES).map(|pid| table.argv(pid)).collect()
}

fn stem(word: &str) -> &str {
    Path::new(word).file_stem().and_then(|stem| stem.to_str()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_agent_counts_clusters_behind_any_wrapper_until_it_opens_an_editor() {
        let agents =
            Agents { programs: vec!["codex".into()], packages: vec!["@a/b".into()], is_launched: false };
        let widths = Widths { agents, last: None };
        for (job, wanted) in [
            ("bash", false),
            ("node /usr/bin/codex.js", true),
            ("sh wrapper; node /lib/@a/b/index.js", true),
            ("codex; /usr/bin/vim.basic prompt.md", false),
            ("vim codex", false),
        ] {
            let words = |command: &str| command.split_whitespace().map(str::to_owned).collect();
            assert_eq!(widths.judge(&job.split(';').map(words).collect::<Vec<_>>()), wanted, "{job}");
        }
    }
}
