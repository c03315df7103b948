//! The configuration's `[preview]`: where previews get their origins from.

use std::ops::RangeInclusive;

use serde::Deserialize;

use super::public_url::PublicUrl;

/// By default, this many ports after the server's own.
const USUAL_COUNT: u16 = 20;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    ports: Option<PortRange>,
    pub url: Option<Wildcard>,
}

impl Settings {
    pub fn ports_beside(&self, own: u16) -> RangeInclusive<u16> {
        self.ports.clone().map_or(own.saturating_add(1)..=own.saturating_add(USUAL_COUNT), |range| range.0)
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
struct PortRange(RangeInclusive<u16>);

impl TryFrom<String> for PortRange {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let ends = text.split_once('-').unwrap_or((&text, &text));
        let range =
            ends.0.trim().parse().ok().zip(ends.1.trim().parse().ok()).map(|(first, last)| first..=last);
        let range = range
            .filter(|range: &RangeInclusive<u16>| *range.start() > 0 && (1..=1000).contains(&range.len()));
        range
            .map(Self)
            .ok_or_else(|| format!("{text:?} is not a range of up to 1000 ports, such as \"7341-7360\""))
    }
}

/// Such as `https://*.preview.example.com`.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Wildcard {
    /// The origin, with the star in it.
    pattern: String,
    /// What a host's name has after its first label, with the dot.
    suffix: String,
}

impl Wildcard {
    pub fn origin(&self, label: &str) -> String {
        self.pattern.replacen('*', label, 1)
    }

    /// The first label of a Host header that fits.
    pub fn label_in(&self, host: &str) -> Option<String> {
        let name = host.split(':').next()?.to_ascii_lowercase();
        name.strip_suffix(&self.suffix).filter(|label| !label.contains('.')).map(str::to_owned)
    }
}

impl TryFrom<String> for Wildcard {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let sample =
            text.contains("://*.").then(|| PublicUrl::parse(&text.replacen('*', "x", 1)).ok()).flatten();
        let sample = sample.filter(|sample| sample.path.is_empty() && !sample.host.contains('*'));
        let sample = sample
            .ok_or_else(|| format!("{text:?} is not an address such as https://*.preview.example.com"))?;
        Ok(Self { pattern: sample.origin.replacen("://x", "://*", 1), suffix: sample.host[1..].to_owned() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wildcard_stands_for_one_label() {
        let wildcard = Wildcard::try_from("https://*.Apps.example.com:8443/".to_owned()).unwrap();
        assert_eq!(wildcard.origin("a"), "https://a.apps.example.com:8443");
        let hosts = ["A.apps.example.com:8443", "b.a.apps.example.com", "apps.example.com"];
        assert_eq!(hosts.map(|host| wildcard.label_in(host)), [Some("a".to_owned()), None, None]);
        for wrong in
            ["https://example.com", "*.example.com", "https://*.example.com/apps", "https://*.*.example.com"]
        {
            assert!(Wildcard::try_from(wrong.to_owned()).is_err(), "{wrong}");
        }
    }
}
