//! Decides when a page from another build than the server's may reload itself.

use serde::Deserialize;

/// The build in a greeting, read so that nothing else in it has to be understood.
pub fn greeting_build(notice: &str) -> Option<String> {
    #[derive(Deserialize)]
    struct Greeting {
        hello: Build,
    }
    #[derive(Deserialize)]
    struct Build {
        build: String,
    }
    serde_json::from_str::<Greeting>(notice).ok().map(|greeting| greeting.hello.build)
}

#[derive(Debug, PartialEq, Eq)]
pub enum Verdict {
    /// A reload would not bring the new build yet.
    Wait,
    /// Remember this as what has been tried, then reload.
    Reload { tried: String },
    /// Reloading for this build did not help before, so it would loop.
    Stuck,
}

/// `page` is what the page's address serves now. `tried` lists the builds that this tab has reloaded for
/// since it last matched its server.
pub fn judge(build: &str, page: Option<&str>, tried: &str) -> Verdict {
    if tried.split(' ').any(|tried| tried == build) {
        Verdict::Stuck
    } else if page.is_some_and(|page| page.contains(&format!(r#"<meta name="build" content="{build}">"#))) {
        Verdict::Reload { tried: format!("{tried} {build}") }
    } else {
        Verdict::Wait
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn page(build: &str) -> String {
        format!(r#"<head><meta name="build" content="{build}"></head>"#)
    }

    #[test]
    fn the_build_is_read_from_a_greeting_of_any_shape() {
        assert_eq!(greeting_build(r#"{"hello":{"panes":7,"build":"b"}}"#).as_deref(), Some("b"));
        assert_eq!(greeting_build(r#"{"beat":{"now":1}}"#), None);
    }

    #[test]
    fn a_reload_waits_for_the_new_page() {
        assert_eq!(judge("new", None, ""), Verdict::Wait);
        assert_eq!(judge("new", Some(&page("old")), ""), Verdict::Wait);
    }

    #[test]
    fn two_builds_that_take_turns_cause_no_loop() {
        let mut tried = String::new();
        for build in ["b", "a"] {
            let Verdict::Reload { tried: more } = judge(build, Some(&page(build)), &tried) else { panic!() };
            tried = more;
        }
        assert_eq!(judge("b", Some(&page("b")), &tried), Verdict::Stuck);
    }
}
