//! Puts our hooks into TOML settings as `[[hooks]]` tables, and leaves the rest of the file as it is.

use anyhow::{Context, Result};
use toml_edit::{ArrayOfTables, DocumentMut, Item, Table, value};

use super::HOOK_VARIABLE;

/// With no events, ours are taken out.
pub fn edit(text: &str, events: &[&str], command: &str) -> Result<String> {
    let mut settings: DocumentMut = text.parse()?;
    let listed = match settings.get("hooks") {
        Some(hooks) if hooks.as_array().is_none_or(|list| !list.is_empty()) => {
            hooks.clone().into_array_of_tables().ok().context("its `hooks` is not a list of tables")?
        }
        _ => ArrayOfTables::new(),
    };
    let field = |hook: &Table, key: &str| hook.get(key).and_then(Item::as_str).unwrap_or_default().to_owned();
    let (ours, theirs): (Vec<Table>, Vec<Table>) =
        listed.into_iter().partition(|hook| field(hook, "command").contains(HOOK_VARIABLE));
    let is_current = ours.iter().all(|hook| field(hook, "command") == command);
    if is_current && ours.iter().map(|hook| field(hook, "event")).eq(events.iter().copied()) {
        return Ok(text.to_owned());
    }
    let hook = |event: &&str| Table::from_iter([("event", value(*event)), ("command", value(command))]);
    settings["hooks"] = Item::ArrayOfTables(theirs.into_iter().chain(events.iter().map(hook)).collect());
    // The editor drops a byte order mark and Windows' line endings.
    let (mark, edited) = (if text.starts_with('\u{feff}') { "\u{feff}" } else { "" }, settings.to_string());
    let ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
    Ok(edited.lines().fold(mark.to_owned(), |all, line| all + line + ending))
}
