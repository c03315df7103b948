//! Puts our hooks into agents' own settings, for agents that a person types into a shell.
//!
//! Which files the user agreed to is kept, and each server start brings those up to its release. The command
//! that is installed names no path: outside a pane it does nothing.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstRootNode};
use overpane_base::files;
use serde_json::Value;

use super::{HOOK_VARIABLE, Hooks, install_toml};
use crate::kinds::{Dialect, Form};

/// Each file that the user agreed to, with its dialect's name.
type Consents = BTreeMap<PathBuf, String>;

/// The agents that take installed hooks, each with the file that it reads them from.
pub fn installable() -> impl Iterator<Item = (Dialect, PathBuf)> {
    Dialect::all().filter_map(|dialect| Some((dialect, dialect.installation().ok()?.file)))
}

impl Hooks {
    pub fn install(&self, dialect: Dialect, file: &Path) -> Result<()> {
        let mut consents = self.consents()?;
        apply(dialect, file, true)?;
        consents.insert(std::path::absolute(file)?, dialect.name().to_owned());
        self.save(&consents)
    }

    /// Returns the files that had them.
    pub fn uninstall(&self, dialect: Dialect) -> Result<Vec<PathBuf>> {
        let mut consents = self.consents()?;
        let agreed = consents.extract_if(.., |_, agreed| agreed == dialect.name()).map(|(file, _)| file);
        let mut changed = Vec::new();
        for file in agreed.chain(dialect.installation().map(|usual| usual.file)).collect::<Vec<_>>() {
            if apply(dialect, &file, false)? {
                changed.push(file);
            }
        }
        self.save(&consents).map(|()| changed)
    }

    pub fn installed(&self) -> Result<Vec<(Dialect, PathBuf)>> {
        Ok(self
            .consents()?
            .into_iter()
            .filter_map(|(file, agreed)| Some((Dialect::named(&agreed)?, file)))
            .collect())
    }

    /// Goes by what was agreed to, not by what is in the files, unless the agent's whole folder is gone. One that fails
    /// does not hold back the rest.
    pub fn upgrade_installed(&self) -> Result<()> {
        let present =
            self.installed()?.into_iter().filter(|(_, file)| file.parent().is_some_and(Path::exists));
        let results: Vec<Result<bool>> = present.map(|(dialect, file)| apply(dialect, &file, true)).collect();
        results.into_iter().try_for_each(|result| result.map(drop))
    }

    fn consents(&self) -> Result<Consents> {
        let path = self.folder.join("installed.json");
        let text = read_if_there(&path)?.unwrap_or_else(|| "{}".to_owned());
        serde_json::from_str(&text).with_context(|| format!("cannot read {}", path.display()))
    }

    fn save(&self, consents: &Consents) -> Result<()> {
        files::create_folder(&self.folder)?;
        Ok(files::replace(&self.folder.join("installed.json"), &serde_json::to_vec_pretty(consents)?)?)
    }
}

/// Says whether the file changed.
fn apply(dialect: Dialect, file: &Path, wanted: bool) -> Result<bool> {
    let before = read_if_there(file)?;
    let left = || format!("{} is left as it is", file.display());
    let events = if wanted { dialect.integration().events() } else { &[] };
    let command =
        format!(r#"[ ! -r "${HOOK_VARIABLE}" ] || exec sh "${HOOK_VARIABLE}" {} installed"#, dialect.name());
    let after = match (dialect.installation().map_err(anyhow::Error::msg)?.form, before.as_deref()) {
        (Form::Plugin(plugin), _) => wanted.then_some(plugin),
        (_, None) if !wanted => None,
        (Form::Settings, text) => {
            Some(edit(text.unwrap_or("{}\n"), dialect, events, &command).with_context(left)?)
        }
        (Form::Tables, text) => {
            Some(install_toml::edit(text.unwrap_or_default(), events, &command).with_context(left)?)
        }
    };
    if after != before {
        write(file, after).with_context(|| format!("cannot write {}", file.display()))?;
        return Ok(true);
    }
    Ok(false)
}

/// A link, as into a repository of dotfiles, stays a link, and a file keeps its permissions.
fn write(file: &Path, text: Option<String>) -> std::io::Result<()> {
    let Some(text) = text else { return files::remove(file) };
    file.parent().map_or(Ok(()), fs::create_dir_all)?;
    let target = fs::canonicalize(file).unwrap_or_else(|_| file.to_owned());
    let permissions = fs::metadata(&target).map(|file| file.permissions());
    files::replace(&target, text.as_bytes())?;
    permissions.map_or(Ok(()), |permissions| fs::set_permissions(&target, permissions))
}

fn read_if_there(path: &Path) -> Result<Option<String>> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        read => read.map(Some).with_context(|| format!("cannot read {}", path.display())),
    }
}

/// Changes our entries and nothing else: not the order of keys, the comments or the white space.
fn edit(text: &str, dialect: Dialect, events: &[&str], command: &str) -> Result<String> {
    let json = text.trim_start_matches('\u{feff}');
    let root = CstRootNode::parse(json, &Default::default())?;
    let settings = root.object_value_or_create().context("it does not hold a JSON object")?;
    let ours = |event: &str| dialect.integration().hook_group(event, command);

    if let Some(hooks) = settings.object_value("hooks")
        && remove_outdated(&hooks, events, &ours)
        && hooks.properties().is_empty()
        && events.is_empty()
    {
        settings.get("hooks").into_iter().for_each(|hooks| hooks.remove());
    }
    for event in events {
        let hooks = settings.object_value_or_create("hooks").context("its `hooks` is not an object")?;
        let Some(groups) = hooks.array_value_or_create(event) else {
            bail!("its `hooks.{event}` is not a list")
        };
        if !groups.elements().iter().any(is_ours) {
            // Appending an object at once would spread a list that is on one line over several.
            if let Some(place) = groups.append(CstInputValue::Null).as_null_keyword() {
                place.replace_with(input(&ours(event)));
            }
        }
    }
    Ok(format!("{}{root}", &text[..text.len() - json.len()]))
}

/// Removes our entries that this release would not write, and lists left empty by that. Says if there were any.
fn remove_outdated(hooks: &CstObject, events: &[&str], current: &dyn Fn(&str) -> Value) -> bool {
    let mut removed = false;
    for property in hooks.properties() {
        let Some(groups) = property.array_value() else { continue };
        let event = property.name().and_then(|name| name.decoded_value().ok()).unwrap_or_default();
        let is_current = |group: &CstNode| {
            events.contains(&event.as_str()) && group.to_serde_value() == Some(current(&event))
        };
        let outdated: Vec<CstNode> =
            groups.elements().into_iter().filter(|group| is_ours(group) && !is_current(group)).collect();
        removed |= !outdated.is_empty();
        if !outdated.is_empty() && outdated.len() == groups.elements().len() {
            property.remove();
        } else {
            outdated.into_iter().for_each(CstNode::remove);
        }
    }
    removed
}

/// A group to which the user has added a hook of their own is theirs.
fn is_ours(group: &CstNode) -> bool {
    let is_our_hook =
        |hook: &Value| hook["command"].as_str().is_some_and(|command| command.contains(HOOK_VARIABLE));
    let group = group.to_serde_value().unwrap_or_default();
    group["hooks"].as_array().is_some_and(|hooks| !hooks.is_empty() && hooks.iter().all(is_our_hook))
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(key, value)| (key.clone(), input(value))).collect())
        }
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        other => other.as_str().map_or(CstInputValue::Null, CstInputValue::from),
    }
}
