//! What changes in a request and in its answer, so that an app believes that it is on localhost, and learns and changes
//! nothing of overpane's.

use axum::http::header::{self, HeaderName};
use axum::http::{HeaderMap, HeaderValue};

use crate::request_head::header;

/// Cookies are shared by all ports of a host, and so are some other things that a header can set.
const COOKIE_PREFIX: &[u8] = b"overpane-";
const HOST_WIDE: [&str; 3] = ["clear-site-data", "strict-transport-security", "alt-svc"];

const HOP_BY_HOP: [&str; 7] = [
    "connection",
    "keep-alive",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "transfer-encoding",
    "upgrade",
];

/// A proxy's word on the outer address would not fit the Host that the app gets.
const OUTER: [&str; 4] = ["forwarded", "x-forwarded-host", "x-forwarded-port", "x-forwarded-proto"];

const LOOPBACK_NAMES: [&str; 4] = ["localhost", "127.0.0.1", "0.0.0.0", "[::1]"];

/// Each as `name=value`.
pub fn cookies(headers: &HeaderMap) -> impl Iterator<Item = &[u8]> {
    let lines = headers.get_all(header::COOKIE).into_iter();
    lines.flat_map(|line| line.as_bytes().split(|byte| *byte == b';')).map(<[u8]>::trim_ascii)
}

/// `origin` is the one that the browser has used.
pub fn for_app(headers: &mut HeaderMap, origin: &str, port: u16) {
    let kept: Vec<&[u8]> = cookies(headers).filter(|cookie| !cookie.starts_with(COOKIE_PREFIX)).collect();
    let kept = HeaderValue::from_bytes(&kept.join(&b"; "[..])).ok().filter(|kept| !kept.is_empty());
    let is_ours = |name: &&HeaderName| name.as_str().starts_with("x-overpane-");
    let ours: Vec<String> = headers.keys().filter(is_ours).map(ToString::to_string).collect();
    remove(headers, ours.iter().map(String::as_str).chain(HOP_BY_HOP).chain(OUTER).chain(["cookie"]));
    headers.extend(kept.map(|kept| (header::COOKIE, kept)));
    for name in [header::ORIGIN, header::REFERER] {
        let inner = header(headers, &name).and_then(|url| path_after(url, origin));
        set(headers, name, inner.map(|path| format!("http://localhost:{port}{path}")));
    }
    set(headers, header::HOST, Some(format!("localhost:{port}")));
}

/// `framer` is the origin of the page that may show it in a frame.
pub fn for_browser(headers: &mut HeaderMap, origin: &str, port: u16, framer: Option<&str>) {
    let is_its_own = |cookie: &&HeaderValue| {
        // One with no name is sent back as its bare value, which could look like any other.
        let text = cookie.as_bytes().trim_ascii();
        !text.starts_with(COOKIE_PREFIX) && !text.starts_with(b"=")
    };
    let kept: Vec<HeaderValue> =
        headers.get_all(header::SET_COOKIE).iter().filter(is_its_own).cloned().collect();
    remove(headers, HOP_BY_HOP.into_iter().chain(HOST_WIDE).chain(["set-cookie", "x-frame-options"]));
    kept.into_iter().for_each(|cookie| _ = headers.append(header::SET_COOKIE, cookie));
    let moved = header(headers, header::LOCATION).and_then(|url| {
        LOOPBACK_NAMES
            .iter()
            .find_map(|name| path_after(url.trim_start_matches("http:"), &format!("//{name}:{port}")))
    });
    set(headers, header::LOCATION, moved.map(|path| format!("{origin}{path}")));
    if let Ok(policy) = format!("frame-ancestors 'self' {}", framer.unwrap_or_default()).trim_end().parse() {
        headers.append(header::CONTENT_SECURITY_POLICY, policy);
    }
}

fn path_after<'a>(url: &'a str, origin: &str) -> Option<&'a str> {
    url.strip_prefix(origin).filter(|rest| rest.is_empty() || rest.starts_with(['/', '?', '#']))
}

fn remove<'a>(headers: &mut HeaderMap, names: impl Iterator<Item = &'a str>) {
    names.for_each(|name| drop(headers.remove(name)));
}

fn set(headers: &mut HeaderMap, name: HeaderName, value: Option<String>) {
    if let Some(value) = value.and_then(|value| value.parse().ok()) {
        headers.insert(name, value);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(change: impl Fn(&mut HeaderMap), given: &[(&'static str, &'static str)]) -> Vec<String> {
        let pair = |&(name, value): &(&'static str, &'static str)| {
            (HeaderName::from_static(name), HeaderValue::from_static(value))
        };
        let mut headers: HeaderMap = given.iter().map(pair).collect();
        change(&mut headers);
        let mut all: Vec<_> =
            headers.iter().map(|(name, value)| format!("{name}: {}", value.to_str().unwrap())).collect();
        all.sort();
        all
    }

    #[test]
    fn the_app_gets_its_own_cookies_and_a_local_address() {
        let given = [
            ("cookie", "a=1; overpane-x=secret"),
            ("cookie", "overpane-x-preview-1=secret"),
            ("cookie", "b=2"),
            ("x-overpane-proxy-secret", "secret"),
            ("origin", "https://box:7341"),
            ("referer", "https://box:73410/"),
        ];
        let wanted = [
            "cookie: a=1; b=2",
            "host: localhost:80",
            "origin: http://localhost:80",
            "referer: https://box:73410/",
        ];
        assert_eq!(after(|headers| for_app(headers, "https://box:7341", 80), &given), wanted);
    }

    #[test]
    fn an_answer_sets_nothing_of_overpanes_and_redirects_to_the_preview() {
        let given = [
            ("set-cookie", "a=1"),
            ("set-cookie", "overpane-x=forged"),
            ("set-cookie", "=overpane-x=forged"),
            ("clear-site-data", "\"*\""),
            ("location", "http://localhost:80//b"),
        ];
        let wanted = [
            "content-security-policy: frame-ancestors 'self' https://box",
            "location: https://box:7341//b",
            "set-cookie: a=1",
        ];
        assert_eq!(
            after(|headers| for_browser(headers, "https://box:7341", 80, Some("https://box")), &given),
            wanted
        );
    }
}
