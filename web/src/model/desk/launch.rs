//! Turns what was entered in the launcher into a request.

use overpane_shared::api::{Launch, Look, Program};
use overpane_shared::pane::PaneId;
use overpane_shared::replay::Recording;
use overpane_shared::sandbox::SandboxMode;

use super::layout::{Layout, Place};
use super::tree::{Node, Rect};
use super::words::last_part;
use crate::model::terminal::metrics::{self, Metrics};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Form {
    pub host: String,
    pub command: String,
    /// `None` leaves it to the project.
    pub sandbox: Option<SandboxMode>,
    pub name: String,
    pub folder: String,
    pub prompt: String,
    /// None leaves it to the project.
    pub record: Option<Recording>,
}

impl Form {
    /// The launch that the form describes, with no id or size yet.
    pub fn launch(&self) -> Result<Launch, &'static str> {
        let argv = shlex::split(&self.command).ok_or("The command has a quote that is never closed.")?;
        if argv.is_empty() {
            return Err("Choose a program, or type a command.");
        }
        let given = |text: &str| Some(text.trim().to_owned()).filter(|text| !text.is_empty());
        let (name, cwd, prompt) = (given(&self.name), given(&self.folder), given(&self.prompt));
        Ok(Launch {
            argv,
            name,
            cwd,
            prompt,
            record: self.record,
            sandbox: self.sandbox,
            ..Launch::default()
        })
    }

    /// Whether the command starts one of the listed agents. A prompt that is written never goes unseen.
    pub fn shows_prompt(&self, programs: &[Program]) -> bool {
        let name = |argv: &[String]| argv.first().map(|program| last_part(program).to_owned());
        let own = name(&shlex::split(&self.command).unwrap_or_default());
        !self.prompt.is_empty() || programs.iter().any(|each| each.agent.is_some() && name(&each.argv) == own)
    }
}

/// The command that splits back into a program's arguments.
pub fn command_line(program: &Program) -> String {
    shlex::try_join(program.argv.iter().map(String::as_str)).unwrap_or_default()
}

/// The page as it will be once it shows a new pane. A program asks for its size and colours before that.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Room {
    /// In CSS pixels, as is a pane's header.
    pub stage: Rect,
    pub header: f64,
    pub ratio: f64,
    pub metrics: Metrics,
    pub is_dark: bool,
    /// It shows one pane at a time.
    pub is_narrow: bool,
}

impl Room {
    /// Fits a launch to a pane that takes this part of the stage.
    pub fn fit(&self, launch: Launch, part: Rect) -> Launch {
        let (stage, part) = (self.stage, if self.is_narrow { Rect::STAGE } else { part });
        let (left, top) = (stage.x + part.x * stage.width, stage.y + part.y * stage.height);
        let edges =
            [left, top + self.header, left + part.width * stage.width, top + part.height * stage.height];
        let area = metrics::Rect::from_css(edges, self.ratio).inside_margins(self.ratio);
        let look = Look { is_dark: self.is_dark, cell: self.metrics.cell() };
        Launch { size: self.metrics.size_in(area), look: Some(look), ..launch }
    }
}

/// The part of the stage that a new pane gets.
pub fn part(layout: &Layout, place: Place) -> Rect {
    let (mut layout, new) = (layout.clone(), PaneId(u32::MAX));
    layout.put(new, place);
    layout.arrange().rect(new).unwrap_or(Rect::STAGE)
}

/// The parts of so many that race.
pub fn parts(count: usize) -> Vec<Rect> {
    let panes: Vec<PaneId> = (0..count as u32).map(PaneId).collect();
    Node::grid(&panes).iter().flat_map(|grid| grid.arrange().panes).map(|(_, rect)| rect).collect()
}

pub fn subfolder(parent: &str, name: &str) -> String {
    format!("{}/{name}", parent.trim_end_matches('/'))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn argv(command: &str) -> Result<Vec<String>, &'static str> {
        Form { command: command.into(), ..Form::default() }.launch().map(|launch| launch.argv)
    }

    #[test]
    fn a_command_is_split_as_a_shell_would_but_nothing_is_expanded() {
        assert_eq!(argv(r#"echo "a b" $HOME\ x"#).unwrap(), ["echo", "a b", "$HOME x"]);
        assert!(argv("echo 'a").unwrap_err().contains("quote"));
        assert!(argv("  ").is_err());
    }

    #[test]
    fn a_listed_program_survives_the_text_box() {
        let program =
            Program { label: String::new(), argv: vec!["/my bin/sh".into(), "it's".into()], agent: None };
        assert_eq!(argv(&command_line(&program)), Ok(program.argv));
    }
}
