//! The command that opens a file in the person's own editor.

use std::path::Path;

use crate::Error;

const FALLBACKS: [&str; 2] = ["nano", "vi"];

/// Any other might take `+12` for the name of a file.
const TAKE_A_LINE: [&str; 12] =
    ["vi", "vim", "nvim", "nano", "pico", "emacs", "emacsclient", "micro", "kak", "hx", "joe", "mg"];

/// The variable is split into words as a shell would, but no shell runs. `file` is absolute, so it is no option.
pub fn command(
    variable: impl Fn(&str) -> Option<String>,
    file: &Path,
    line: Option<u32>,
) -> Result<Vec<String>, Error> {
    let is_installed = |program: &&str| which::which_in(program, variable("PATH"), "/").is_ok();
    let named = ["EDITOR", "VISUAL"].into_iter().filter_map(&variable).find(|text| !text.trim().is_empty());
    let text = named.or_else(|| FALLBACKS.into_iter().find(is_installed).map(str::to_owned));
    let advice =
        "there is no editor. Set EDITOR in your shell's profile, or under [env] in the configuration";
    let text = text.ok_or_else(|| Error::Invalid(advice.to_owned()))?;
    let words = shlex::split(&text).filter(|words| !words.is_empty());
    let mut argv = words.ok_or_else(|| Error::Invalid(format!("EDITOR is {text:?}, which is no command")))?;
    let takes_a_line = argv[0].rsplit('/').next().is_some_and(|name| TAKE_A_LINE.contains(&name));
    argv.extend(line.filter(|_| takes_a_line).map(|line| format!("+{line}")));
    argv.push(file.to_string_lossy().into_owned());
    Ok(argv)
}
