//! Finds the hosts that a person's own settings name. A repository's settings are never read.

use std::path::Path;
use std::sync::LazyLock;

use overpane_agents::manifest::Network;
use overpane_base::environment::Environment;
use overpane_base::files;
use overpane_base::host_pattern::{Pattern, Target};
use regex::Regex;
use serde_json::Value;

use crate::plan::real;
use crate::secrets::fits;
use crate::state::expand;

/// Where a manifest says to look.
pub struct Sources<'a>(pub &'a Network);

impl Sources<'_> {
    /// In the variables, in arguments such as `a.key=URL`, and in those of the files that `is_own` takes.
    pub fn named(&self, env: &Environment, argv: &[String], is_own: impl Fn(&Path) -> bool) -> Vec<Pattern> {
        let mut found: Vec<Pattern> =
            env.iter().filter(|(name, _)| self.is_key(name)).flat_map(|(_, value)| hosts_in(value)).collect();
        found.extend(argv.iter().flat_map(|word| self.assigned(word)));
        let paths =
            self.0.files.iter().filter_map(|path| expand(path, env)).filter(|path| is_own(&real(path)));
        // The program that the file belongs to says what is wrong with it.
        for (text, path) in paths.filter_map(|path| Some((files::read_text(&path).ok()?, path))) {
            let settings: Option<Value> = match path.extension().and_then(|ending| ending.to_str()) {
                Some("toml") => toml::from_str(&text).ok(),
                Some(_) => jsonc_parser::parse_to_serde_value(&text, &Default::default()).ok(),
                None => {
                    found.extend(
                        text.lines()
                            .filter(|line| !line.trim_start().starts_with('#'))
                            .flat_map(|line| self.assigned(line)),
                    );
                    None
                }
            };
            settings.inspect(|settings| self.search(settings, "", &mut found));
        }
        found
    }

    fn is_key(&self, name: &str) -> bool {
        self.0.keys.iter().any(|pattern| fits(pattern, name))
    }

    fn assigned(&self, text: &str) -> Vec<Pattern> {
        let text = text.strip_prefix('-').and_then(|flag| Some(flag.split_once('=')?.1)).unwrap_or(text);
        let is_meant = |(key, _): &(&str, &str)| {
            key.trim().rsplit(['.', ' ']).next().is_some_and(|key| self.is_key(key))
        };
        text.split_once('=').filter(is_meant).map(|(_, value)| hosts_in(value)).unwrap_or_default()
    }

    fn search(&self, value: &Value, key: &str, found: &mut Vec<Pattern>) {
        match value {
            Value::String(text) if self.is_key(key) => found.extend(hosts_in(text)),
            Value::Array(all) => all.iter().for_each(|each| self.search(each, key, found)),
            Value::Object(all) => all.iter().for_each(|(key, each)| self.search(each, key, found)),
            _ => {}
        }
    }
}

/// Those of the URLs in a text.
pub fn hosts_in(text: &str) -> Vec<Pattern> {
    static URL: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r#"https?://[^\s/"',|<>()\\]+"#).ok());
    let urls = URL.iter().flat_map(|url| url.find_iter(text));
    urls.filter_map(|url| Some(Target::of(&url.as_str().parse().ok()?)?.into())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_named_keys_count_in_variables_arguments_and_files_as_people_save_them() {
        let home = tempfile::tempdir().unwrap();
        let files = [
            (
                "a.json",
                "\u{feff}{\r\n// mine\r\n\"env\": {\"API\": \"http://json.test:8/v1\", \"b\": \"http://no.test\"},}",
            ),
            ("b.toml", "[p.x]\r\nbase_url = 'https://me:secret@toml.test/v1'\n# base_url = 'http://no.test'"),
            (".env", "# API=http://no.test\r\nexport API=\"http://env.test\"\r\n"),
            ("theirs.json", r#"{"API": "http://no.test"}"#),
        ];
        files.iter().for_each(|(name, text)| std::fs::write(home.path().join(name), text).unwrap());
        let network = Network {
            keys: vec!["API".into(), "*base_url".into()],
            files: files.iter().map(|(name, _)| format!("~/{name}")).collect(),
            ..Network::default()
        };
        let env =
            [("HOME", home.path().to_str().unwrap()), ("API", "http://127.0.0.1:9"), ("B", "http://no.test")];
        let argv = ["--config=p.x.base_url=http://flag.test", "Read http://no.test"].map(String::from);
        let env = env.map(|(name, value)| (name.to_owned(), value.to_owned())).into();
        let found = Sources(&network).named(&env, &argv, |path| !path.ends_with("theirs.json"));
        assert_eq!(
            found.iter().map(Pattern::to_string).collect::<Vec<_>>(),
            ["localhost:9", "flag.test:80", "json.test:8", "toml.test:443", "env.test:80"]
        );
    }
}
