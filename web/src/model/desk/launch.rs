//! Turns what was entered in the launcher into a request.

use overpane_shared::api::{Launch, Program};
use overpane_shared::geometry::Size;
use overpane_shared::replay::Recording;
use overpane_shared::sandbox::SandboxMode;

use super::layout::{Layout, Place};
use super::tree::Rect;
use super::words::last_part;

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
    /// With no id or size yet.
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

/// About what the pane will hold, for the program's first output. The terminal sets the exact size once it shows.
pub fn starting_size(layout: &Layout, place: Place, stage: Rect, font_size: u8) -> Size {
    /// A pane's padding across, and its padding and header down, in CSS pixels.
    const CHROME: (f64, f64) = (18.0, 40.0);
    /// A typical cell, in units of the font size.
    const CELL: (f64, f64) = (8.0 / 13.0, 17.0 / 13.0);
    let room = match place {
        Place::Beside(pane, side) => layout.arrange().rect(pane).unwrap_or(Rect::STAGE).half(side),
        Place::NewTab => Rect::STAGE,
    };
    let cells =
        |pixels: f64, chrome: f64, cell: f64| ((pixels - chrome) / (cell * f64::from(font_size))) as u64;
    Size::nearest(
        cells(room.width * stage.width, CHROME.0, CELL.0),
        cells(room.height * stage.height, CHROME.1, CELL.1),
    )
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
