//! Addresses that mean the pane's own machine, which need not be the browser's.

use std::ops::Range;

const NAMES: [&str; 5] = ["localhost:", "127.0.0.1:", "0.0.0.0:", "[::1]:", "[::]:"];

/// The port and the path of such an address.
pub fn parts(url: &str) -> Option<(u16, String)> {
    let rest = NAMES.iter().find_map(|name| url.strip_prefix("http://")?.strip_prefix(name))?;
    let (port, path) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    Some((port.parse().ok()?, format!("/{}", path.strip_prefix('/').unwrap_or(path))))
}

/// Where one with no scheme stands around a byte of a text.
pub fn bare_at(text: &str, at: usize) -> Option<Range<usize>> {
    let is_edge = |letter: char| letter.is_whitespace() || "\"'`()<>".contains(letter);
    let start = text[..at].trim_end_matches(|letter| !is_edge(letter)).len();
    let word = text[start..].split(is_edge).next()?.trim_end_matches(['.', ',', ';', ':', '!']);
    parts(&format!("http://{word}")).map(|_| start..start + word.len()).filter(|span| span.contains(&at))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_local_address_has_a_port_and_may_lack_its_scheme() {
        assert_eq!(parts("http://[::1]:80?a"), Some((80, "/?a".to_owned())));
        assert_eq!(
            ["http://localhost:80@example.com", "http://localhost:99999", "https://localhost:80"].map(parts),
            [None, None, None]
        );
        assert_eq!(
            [3, 4, 22, 23].map(|at| bare_at("é (localhost:5173/cart.)", at)),
            [None, Some(4..23), Some(4..23), None]
        );
    }
}
