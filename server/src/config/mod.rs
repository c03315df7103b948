//! The configuration file, in which everything is optional.

pub mod preview;
pub mod profiles;
mod public_url;
pub mod sections;

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use overpane_base::bounded::Within;
use overpane_base::{files, secrets};
use overpane_shared::api::{Appearance, Theme};
use overpane_shared::people::Role;
use serde::Deserialize;

use self::profiles::Profile;
pub use self::public_url::PublicUrl;

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub listen: Listen,
    pub public_url: Option<PublicUrl>,
    pub tls: bool,
    pub tls_cert: Option<String>,
    pub tls_key: Option<String>,
    pub plain_http_allows_eavesdropping: bool,
    pub history_lines: Within<0, 200_000>,
    pub events_kept: Within<10, 10_000_000>,
    pub max_panes: Within<1, 100_000>,
    pub requests_per_second: Within<1, 1_000_000>,
    /// Where panes start unless told otherwise.
    pub folder: String,
    /// Set in every pane.
    pub env: BTreeMap<String, String>,
    pub page: Page,
    pub together: sections::Together,
    pub sandbox: overpane_sandbox::Settings,
    pub alerts: sections::Alerts,
    pub overnight: sections::Overnight,
    pub recording: sections::Recording,
    pub preview: preview::Settings,
    pub prices: overpane_conversations::Prices,
    pub sso: Option<Sso>,
    pub profiles: BTreeMap<String, Profile>,
}

/// Single sign-on: a proxy that knows the secret says who a request is from.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sso {
    pub header: String,
    pub secret_sha256: Sha256,
    /// Given to those who have not been invited. Without it they are refused.
    pub role: Option<Role>,
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Sha256(pub String);

impl TryFrom<String> for Sha256 {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let hash = text.to_ascii_lowercase();
        match hex::decode(&hash) {
            _ if hash == secrets::hash("") => Err("this is the hash of an empty secret"),
            Ok(bytes) if bytes.len() == 32 => Ok(Self(hash)),
            _ => Err("give the 64 digits that `printf %s SECRET | sha256sum` prints"),
        }
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Page {
    font: String,
    font_size:
        Option<Within<{ *Appearance::FONT_SIZES.start() as u32 }, { *Appearance::FONT_SIZES.end() as u32 }>>,
    theme: Theme,
    option_is_alt: bool,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Listen(pub SocketAddr);

impl Listen {
    pub fn parse(text: &str) -> Result<Self, String> {
        let address = text.replacen("localhost:", "127.0.0.1:", 1).parse::<SocketAddr>();
        address
            .map(Self)
            .map_err(|_| format!("{text:?} is not an address with a port, such as 127.0.0.1:7340"))
    }
}

impl TryFrom<String> for Listen {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Self::parse(&text)
    }
}

impl Default for Config {
    fn default() -> Self {
        Self {
            listen: Listen((Ipv4Addr::LOCALHOST, 7340).into()),
            public_url: None,
            tls: false,
            tls_cert: None,
            tls_key: None,
            plain_http_allows_eavesdropping: false,
            history_lines: Within(10_000),
            events_kept: Within(50_000),
            max_panes: Within(10_000),
            requests_per_second: Within(2000),
            folder: "~".to_owned(),
            env: BTreeMap::new(),
            page: Page::default(),
            alerts: Default::default(),
            overnight: Default::default(),
            recording: Default::default(),
            preview: Default::default(),
            sandbox: Default::default(),
            prices: Default::default(),
            sso: None,
            profiles: BTreeMap::new(),
            together: Default::default(),
        }
    }
}

impl Config {
    pub fn load(path: &Path) -> Result<Self> {
        match files::read_text(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self::default()),
            read => {
                let text = read.with_context(|| format!("cannot read {}", path.display()))?;
                Self::parse(&text).map_err(|mistake| anyhow!("{}:{mistake}", path.display()))
            }
        }
    }

    /// A mistake comes back as `LINE: KEY: what is wrong`.
    fn parse(text: &str) -> Result<Self, String> {
        let describe = |error: &toml::de::Error, key: Option<String>| {
            let start = text.floor_char_boundary(error.span().map_or(0, |span| span.start));
            let number = text[..start].matches('\n').count();
            let line = text.lines().nth(number).unwrap_or_default();
            let key = key.unwrap_or_else(|| line.split('=').next().unwrap_or_default().trim().to_owned());
            format!("{}: {}: {}", number + 1, key.escape_debug(), error.message())
        };
        let document = toml::Deserializer::parse(text).map_err(|error| describe(&error, None))?;
        serde_path_to_error::deserialize(document)
            .map_err(|error| describe(error.inner(), Some(error.path().to_string())))
    }

    pub fn appearance(&self) -> Appearance {
        let Page { font, font_size, theme, option_is_alt } = &self.page;
        let font_size = font_size.map_or(Appearance::default().font_size, |size| size.0 as u8);
        Appearance { font: font.clone(), font_size, theme: *theme, option_is_alt: *option_is_alt }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mistake_names_its_line_and_key() {
        let cases = [
            ("\nhistory_lines = \"many\"", "2: history_lines: invalid type"),
            ("history_lines = -1", "1: history_lines: -1 is not between 0 and 200000"),
            ("[page]\n\nfont_sise = 3", "3: page.font_sise: unknown field"),
            ("[page]\ntheme = \"blue\"", "2: page.theme: unknown variant"),
            ("listen = \"7340\"", "1: listen: \"7340\" is not an address"),
            ("[env]\nA = 1", "2: env.A: invalid type"),
            ("# mine\nfolder = ~/src", "2: folder: "),
        ];
        for (text, expected) in cases {
            let mistake = Config::parse(text).unwrap_err();
            assert!(mistake.starts_with(expected), "{mistake}");
        }
    }

    #[test]
    fn a_file_saved_on_windows_loads_and_one_in_another_encoding_says_so() {
        let load = |bytes: &[u8]| {
            let file = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(&file, bytes).unwrap();
            Config::load(file.path()).map_err(|error| format!("{error:#}"))
        };
        let text = "\u{feff}history_lines = 5\r\nenv.A = '''\r\na\r\nb'''\r\n[page]\r\nfont_size = 16\r\n";
        let config = load(text.as_bytes()).unwrap();
        assert_eq!(
            (config.history_lines.0, config.appearance().font_size, &*config.env["A"]),
            (5, 16, "a\nb")
        );
        let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert!(load(&utf16).unwrap_err().ends_with("line 1 is not UTF-8. Save the file as UTF-8"));
        assert!(load(b"tls = true\n# caf\xe9").unwrap_err().contains("line 2 is not UTF-8"));
    }
}
