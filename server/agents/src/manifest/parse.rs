//! Reads a manifest's file key by key, so that one mistake costs one key or one rule.

use std::num::NonZero;

use overpane_shared::agent::AgentState;
use overpane_shared::keys::KeyPress;
use serde::de::{DeserializeOwned, IntoDeserializer};
use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue};

use super::rule::Region;
use super::{Manifest, Pattern, Rule};

type Key<'a> = Spanned<DeString<'a>>;
type Value<'a> = Spanned<DeValue<'a>>;

pub struct File<'a> {
    pub name: &'a str,
    pub text: &'a str,
    /// Each as `file:line: key: what`.
    pub mistakes: &'a mut Vec<String>,
}

impl File<'_> {
    /// Sets the keys that the file has. False if it is not TOML at all.
    pub fn apply(&mut self, manifest: &mut Manifest) -> bool {
        let table = match DeTable::parse(self.text) {
            Ok(table) => table,
            Err(error) => {
                self.report(error.span().map_or(0, |span| span.start), "TOML", error.message());
                return false;
            }
        };
        // Rules come last, since they may need `input_box`.
        let (rules, keys): (Vec<_>, Vec<_>) =
            in_order(table.get_ref()).into_iter().partition(|(key, _)| key.get_ref() == "rules");
        for (key, value) in keys.into_iter().chain(rules) {
            if let Err(what) = self.set(manifest, key.get_ref(), value) {
                self.report(key.span().start, key.get_ref(), &what);
            }
        }
        true
    }

    fn set(&mut self, manifest: &mut Manifest, key: &str, value: &Value) -> Result<(), String> {
        let is_off = value.get_ref().as_bool() == Some(false);
        match key {
            "label" => manifest.label = read(value)?,
            "version" => manifest.version = read(value)?,
            "tested" => manifest.tested = read(value)?,
            "banner" => manifest.banner = Some(read(value)?),
            "status_reports" => manifest.status_reports = read(value)?,
            "coloured_placeholder" => manifest.coloured_placeholder = read(value)?,
            "detect" => manifest.detect = read(value)?,
            "hooks" if is_off => manifest.hooks = None,
            "hooks" if value.get_ref().is_bool() && manifest.hooks.is_some() => {}
            "hooks" => manifest.hooks = Some(read(value)?),
            "programs" => {
                let programs = Some(read::<Vec<String>>(value)?).filter(|programs| !programs.is_empty());
                manifest.programs = programs.ok_or("name at least one, or set `detect = false`")?;
            }
            "packages" => manifest.packages = read(value)?,
            "one_shot" => manifest.one_shot = read(value)?,
            "not_agent" => manifest.not_agent = read(value)?,
            "value_flags" => manifest.value_flags = read(value)?,
            "approval" => manifest.approval = read(value)?,
            "notifications" => manifest.notifications = self.patterns(key, value)?,
            "bell" => manifest.bell = read(value)?,
            "shell_marks" => manifest.shell_marks = read(value)?,
            "quiet_seconds" => manifest.quiet_ms = Some(milliseconds(value)?),
            "ceiling_seconds" => manifest.ceiling_ms = milliseconds(value)?,
            "input_box" => manifest.input_box = Some(read(value)?),
            "empty_input" => manifest.empty_input = Some(read(value)?),
            "pasted_input" => manifest.pasted_input = Some(read(value)?),
            "interrupt_keys" => manifest.interrupt_keys = named_keys(value)?,
            "insert_mode" => manifest.insert_mode = Some(read(value)?),
            "clear_keys" => manifest.clear_keys = named_keys(value)?,
            "steers" => manifest.steers = read(value)?,
            "rate_limit" => manifest.rate_limit = Some(read(value)?),
            "continues_itself" => manifest.continues_itself = Some(read(value)?),
            "retry_dialog" => manifest.retry_dialog = Some(read(value)?),
            "retry_key" => manifest.retry_key = Some(named_key(&read::<String>(value)?)?),
            "once_flags" => manifest.once_flags = read(value)?,
            "dialog" => manifest.dialog = Some(read(value)?),
            "allow_key" => manifest.allow_key = Some(named_key(&read::<String>(value)?)?),
            "deny_key" => manifest.deny_key = Some(named_key(&read::<String>(value)?)?),
            "always_option" => manifest.always_option = Some(read(value)?),
            "always_key" => manifest.always_key = Some(named_key(&read::<String>(value)?)?),
            "denial_ends_turn" => manifest.denial_ends_turn = read(value)?,
            "message_key" => manifest.message_key = Some(named_key(&read::<String>(value)?)?),
            "message_box" => manifest.message_box = Some(read(value)?),
            "resume" => manifest.resume = read(value)?,
            "new_session" => manifest.new_session = read(value)?,
            "session_words" => manifest.session_words = read(value)?,
            "prompt_flags" => manifest.prompt_flags = read(value)?,
            "still_starting" => manifest.still_starting = Some(read(value)?),
            "still_resuming" => manifest.still_resuming = Some(read(value)?),
            "keep_env" => manifest.keep_env = read(value)?,
            "state" => manifest.state = read(value)?,
            "network" => manifest.network = read(value)?,
            "rules" => self.rules(manifest, value.get_ref().as_table().ok_or("write each as [rules.NAME]")?),
            _ => return Err("no such key".to_owned()),
        }
        Ok(())
    }

    fn patterns(&mut self, key: &str, value: &Value) -> Result<Vec<Pattern>, String> {
        let items = value.get_ref().as_array().ok_or("expected a list of patterns")?;
        let pattern =
            |item: &Value| read(item).map_err(|what| self.report(item.span().start, key, &what)).ok();
        Ok(items.iter().filter_map(pattern).collect())
    }

    /// New rules go before the ones that the manifest had, and the others keep their places.
    fn rules(&mut self, manifest: &mut Manifest, table: &DeTable) {
        let mut added = 0;
        for (name, value) in in_order(table) {
            let at = manifest.rules.iter().position(|rule| rule.name == *name.get_ref());
            if let (Some(at), Some(false)) = (at, value.get_ref().as_bool()) {
                manifest.rules.remove(at);
                continue;
            }
            let old = at.map(|at| manifest.rules[at].clone());
            match (self.rule(name, value, old, manifest.input_box.is_some()), at) {
                (Some(rule), Some(at)) => manifest.rules[at] = rule,
                (Some(rule), None) => {
                    manifest.rules.insert(added, rule);
                    added += 1;
                }
                (None, _) => {}
            }
        }
    }

    fn rule(&mut self, name: &Key, value: &Value, old: Option<Rule>, has_input_box: bool) -> Option<Rule> {
        let (path, mistakes_before) = (format!("rules.{}", name.get_ref()), self.mistakes.len());
        let Some(table) = value.get_ref().as_table() else {
            self.report(name.span().start, &path, "expected a table, or `false` for a built-in rule");
            return None;
        };
        for needed in ["state", "pattern"] {
            if old.is_none() && !table.contains_key(needed) {
                self.report(name.span().start, &path, &format!("`{needed}` is missing"));
            }
        }
        let mut rule = old.unwrap_or_else(|| Rule::new(name.get_ref()));
        for (key, value) in in_order(table) {
            if let Err(what) = set_in_rule(&mut rule, key.get_ref(), value) {
                self.report(key.span().start, &format!("{path}.{}", key.get_ref()), &what);
            }
        }
        if !has_input_box && !matches!(rule.region, Region::Bottom | Region::Top) {
            self.report(name.span().start, &path, "its region needs the manifest to have an `input_box`");
        }
        (self.mistakes.len() == mistakes_before).then_some(rule)
    }

    fn report(&mut self, offset: usize, key: &str, what: &str) {
        let line = 1 + self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
        self.mistakes.push(format!("{}:{line}: {key}: {what}", self.name));
    }
}

fn set_in_rule(rule: &mut Rule, key: &str, value: &Value) -> Result<(), String> {
    match key {
        "on" => rule.on = read(value)?,
        "state" => match read::<String>(value)?.parse()? {
            AgentState::Exited | AgentState::Unknown => return Err("no rule can give that state".to_owned()),
            state => rule.state = state,
        },
        "reason" => rule.reason = Some(read(value)?),
        "when" => rule.when = read(value)?,
        "pattern" => rule.pattern = read(value)?,
        "unless" => rule.unless = Some(read(value)?),
        "region" => rule.region = read(value)?,
        "lines" => rule.lines = read::<NonZero<usize>>(value)?.get(),
        _ => return Err("no such key".to_owned()),
    }
    Ok(())
}

fn read<T: DeserializeOwned>(value: &Value) -> Result<T, String> {
    T::deserialize(value.clone().into_deserializer()).map_err(|error| error.message().to_owned())
}

fn named_key(name: &str) -> Result<KeyPress, String> {
    name.parse::<KeyPress>().map_err(|error| error.to_string())
}

fn named_keys(value: &Value) -> Result<Vec<KeyPress>, String> {
    read::<Vec<String>>(value)?.iter().map(|name| named_key(name)).collect()
}

fn milliseconds(seconds: &Value) -> Result<u64, String> {
    Ok(u64::from(read::<NonZero<u32>>(seconds)?.get()) * 1000)
}

fn in_order<'t, 'a>(table: &'t DeTable<'a>) -> Vec<(&'t Key<'a>, &'t Value<'a>)> {
    let mut entries: Vec<_> = table.iter().collect();
    entries.sort_by_key(|(key, _)| key.span().start);
    entries
}
