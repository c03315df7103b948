//! Hosts, the patterns that allow them, and which addresses are private. No I/O.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::str::FromStr;

use http::Uri;
use serde::{Deserialize, Serialize};

/// The one name of the machine's loopback.
const LOCALHOST: &str = "localhost";

/// Endings that no public name has.
const LOCAL_ENDINGS: [&str; 6] = [".local", ".internal", ".lan", ".home.arpa", ".home", ".corp"];

/// Where a connection is to go. Each host has one spelling.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Target {
    name: String,
    pub port: u16,
}

/// `NAME`, for any port, `NAME:PORT`, or either with `*.` before it for the names below.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Pattern {
    name: String,
    port: Option<u16>,
}

impl Target {
    /// Of a URL, or of a `CONNECT`.
    pub fn of(uri: &Uri) -> Option<Self> {
        let usual = match uri.scheme_str() {
            Some("http") => Some(80),
            Some("https") => Some(443),
            _ => None,
        };
        Some(Self {
            name: canonical(uri.host()?)?,
            port: uri.port_u16().or(usual).filter(|port| *port != 0)?,
        })
    }

    pub fn at(address: IpAddr, port: u16) -> Self {
        Self { name: spelled(address), port }
    }

    /// As a resolver takes it.
    pub fn name(&self) -> &str {
        self.name.trim_matches(['[', ']'])
    }

    pub fn is_loopback(&self) -> bool {
        self.name == LOCALHOST
    }

    /// Whoever allows it knows that it is not on the internet, or has named the very address.
    pub fn is_plainly_local(&self) -> bool {
        !self.name.contains('.')
            || self.name().parse::<IpAddr>().is_ok()
            || LOCAL_ENDINGS.iter().any(|ending| self.name.ends_with(ending))
    }
}

impl fmt::Display for Target {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}", self.name, self.port)
    }
}

impl Pattern {
    pub fn covers(&self, target: &Target) -> bool {
        let is_named = self.name.strip_prefix('*').map_or(self.name == target.name, |end| {
            target.name.ends_with(end) && target.name().parse::<IpAddr>().is_err()
        });
        is_named && self.port.is_none_or(|port| port == target.port)
    }

    /// `None` unless it names one host and one port.
    pub fn target(&self) -> Option<Target> {
        Some(Target { name: self.name.clone(), port: self.port.filter(|_| !self.name.starts_with('*'))? })
    }
}

impl From<Target> for Pattern {
    fn from(Target { name, port }: Target) -> Self {
        Self { name, port: Some(port) }
    }
}

impl FromStr for Pattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let read = || {
            let (name, port) = match text.rsplit_once(':') {
                Some((name, port)) if !name.contains(':') || name.ends_with(']') => {
                    (name, Some(port.parse::<u16>().ok().filter(|port| *port != 0)?))
                }
                _ => (text, None),
            };
            let name = match name.strip_prefix("*.") {
                Some(rest) => format!("*.{}", canonical(rest).filter(|rest| rest.contains('.'))?),
                None => canonical(name)?,
            };
            Some(Self { name, port })
        };
        let shown: String = text.chars().take(100).collect();
        read().ok_or_else(|| {
            format!("{shown:?} is no host. Write example.org, example.org:443 or *.example.org")
        })
    }
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.to_string()
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.name)?;
        self.port.map_or(Ok(()), |port| write!(out, ":{port}"))
    }
}

fn canonical(name: &str) -> Option<String> {
    let bare = name.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(name);
    if let Ok(address) = bare.parse() {
        return Some(spelled(address));
    }
    let name = name.strip_suffix('.').unwrap_or(name).to_ascii_lowercase();
    let is_label = |label: &str| {
        (1..64).contains(&label.len())
            && label.bytes().all(|it| it.is_ascii_alphanumeric() || b"-_".contains(&it))
    };
    let is_name = name.len() < 254 && name.split('.').all(is_label);
    is_name.then(|| if name.ends_with(".localhost") { LOCALHOST.to_owned() } else { name })
}

fn spelled(address: IpAddr) -> String {
    match address.to_canonical() {
        any if any.is_unspecified() => LOCALHOST.to_owned(),
        IpAddr::V4(Ipv4Addr::LOCALHOST) | IpAddr::V6(Ipv6Addr::LOCALHOST) => LOCALHOST.to_owned(),
        IpAddr::V4(address) => address.to_string(),
        IpAddr::V6(address) => format!("[{address}]"),
    }
}

/// Whether an address is of this machine or of a network that is not the internet.
pub fn is_private(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => {
            address.is_private()
                || address.is_loopback()
                || address.is_link_local()
                // "This network", carriers' and Tailscale's, protocol assignments, multicast and reserved.
                || matches!(address.octets(), [0, ..] | [100, 64..128, ..] | [192, 0, 0, _] | [224..=255, ..])
        }
        IpAddr::V6(address) => {
            let within = |high: u16, low: u16| Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)).into();
            match address.segments() {
                // NAT64 and 6to4 hold an IPv4 address.
                [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
                    is_private(within(high, low))
                }
                [first, ..] => !(0x2000..0x4000).contains(&first),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn covers(pattern: &str, url: &str) -> bool {
        pattern.parse::<Pattern>().unwrap().covers(&Target::of(&url.parse().unwrap()).unwrap())
    }

    #[test]
    fn a_pattern_covers_its_host_in_any_spelling_and_no_other() {
        for (pattern, url) in [
            ("example.org", "https://EXAMPLE.org./a"),
            ("example.org:80", "http://user@example.org"),
            ("*.example.org", "a.b.example.org:22"),
            ("127.0.0.1:8", "http://[::1]:8"),
            ("::1", "http://app.localhost"),
            ("10.0.0.1", "[::ffff:10.0.0.1]:1"),
        ] {
            assert!(covers(pattern, url), "{pattern} {url}");
        }
        for (pattern, url) in [
            ("example.org", "https://example.org.other.test"),
            ("example.org", "https://example.org@other.test"),
            ("example.org:443", "http://example.org"),
            ("*.example.org", "https://myexample.org"),
            ("*.0.1", "http://10.0.0.1"),
            ("localhost", "http://127.0.0.2"),
        ] {
            assert!(!covers(pattern, url), "{pattern} {url}");
        }
        for text in ["", "*", "*.org", "https://example.org", "a b", "a:0", "a:65536", "a..b", "bücher.test"]
        {
            assert!(text.parse::<Pattern>().unwrap_err().contains("is no host"), "{text}");
        }
    }

    #[test]
    fn private_addresses_are_known_however_they_are_wrapped() {
        let private =
            "127.0.0.9 10.1.1.1 172.16.0.1 192.168.0.1 169.254.1.1 100.100.1.1 0.0.0.0 ::1 :: fd00::1
            fe80::1 ::ffff:127.0.0.1 64:ff9b::a00:1 2002:c0a8:1:: 224.0.0.1";
        private.split_whitespace().for_each(|text| assert!(is_private(text.parse().unwrap()), "{text}"));
        let public = "203.0.113.7 100.128.0.1 2001:db8::1 64:ff9b::cb00:7107";
        public.split_whitespace().for_each(|text| assert!(!is_private(text.parse().unwrap()), "{text}"));
    }
}
