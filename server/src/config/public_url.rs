//! The address by which people reach the server through a proxy.

use std::fmt;

use axum::http::Uri;
use serde::Deserialize;

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct PublicUrl {
    /// As a browser writes it: in lower case, and without a default port.
    pub origin: String,
    pub host: String,
    /// Empty, or such as `/agents`.
    pub path: String,
}

impl PublicUrl {
    pub fn parse(text: &str) -> Result<Self, String> {
        let wrong = || format!("{text:?} is not an address such as https://example.com/agents/");
        let uri: Uri = text.parse().ok().filter(|_| !text.contains(['?', '#', '@'])).ok_or_else(wrong)?;
        let (scheme, default_port) = match uri.scheme_str() {
            Some("http") => ("http", 80),
            Some("https") => ("https", 443),
            _ => return Err(wrong()),
        };
        let host = uri.host().filter(|host| !host.is_empty()).ok_or_else(wrong)?.to_ascii_lowercase();
        if uri.port().is_none() && uri.authority().is_some_and(|all| all.as_str().len() > host.len()) {
            return Err(wrong());
        }
        let port = uri.port_u16().filter(|port| *port != default_port).map(|port| format!(":{port}"));
        let path = uri.path().trim_end_matches('/').to_owned();
        let is_plain = |part: &str| {
            !part.trim_matches('.').is_empty()
                && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._~".contains(&byte))
        };
        if !path.split('/').skip(1).all(is_plain) {
            return Err(format!(
                "the path of {text:?} may hold only letters, digits and -._~ between slashes"
            ));
        }
        Ok(Self { origin: format!("{scheme}://{host}{}", port.unwrap_or_default()), host, path })
    }
}

impl TryFrom<String> for PublicUrl {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Self::parse(&text)
    }
}

impl fmt::Display for PublicUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.origin, self.path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_kept_as_a_browser_would_write_it_or_refused() {
        for (given, kept) in [
            ("https://Example.com:443/a/b/", "https://example.com/a/b"),
            ("http://[::1]:8080", "http://[::1]:8080"),
        ] {
            assert_eq!(PublicUrl::parse(given).unwrap().to_string(), kept);
        }
        for wrong in [
            "example.com",
            "ftp://a",
            "https://a/?b",
            "https://u@a",
            "https://a/b;c",
            "https://a/../b",
            "http://a:99999",
        ] {
            assert!(PublicUrl::parse(wrong).unwrap_err().contains(wrong), "{wrong}");
        }
    }
}
