//! Loading manifests, and recognising agents by their arguments.

use overpane_shared::agent::AgentState::{Done, NeedsYou, Ready, Working};

use super::{Pane, catalog};

#[test]
fn a_mistake_is_reported_with_its_line_and_the_rest_works() {
    let text = "\u{feff}label = 'Mine'\r\n[rules.bad]\r\nstate = 'working'\r\npattern = '(open'\r\n\
                [rules.good]\r\nstate = 'needs_you'\r\npattern = 'Allow'\r\n";
    let (catalog, mistakes) =
        catalog(&[("mine.toml", text), ("claude.toml", "\nlabel ="), ("codex.toml", "colour = 1")]);
    assert!(mistakes[0].starts_with("claude.toml:2: "), "{mistakes:?}");
    assert_eq!(
        mistakes[1..],
        [
            "codex.toml:1: colour: no such key",
            "mine.toml:4: rules.bad.pattern: not a pattern: unclosed group"
        ]
    );
    assert_eq!(catalog.get("claude").unwrap().origin, "built-in");
    Pane::with(catalog.get("mine").unwrap(), false).print("Allow?").is(NeedsYou);
}

#[test]
fn a_pattern_of_several_lines_matches_from_a_file_saved_on_windows() {
    let text = "[rules.ask]\r\nstate = 'needs_you'\r\npattern = '''\r\nAllow it\r\nYes'''\r\n";
    Pane::custom("mine", text).print("Allow it\nYes").is(NeedsYou);
}

#[test]
fn a_users_file_overrides_a_built_in_one_key_by_key() {
    let claude = catalog(&[("claude.toml", "detect = false\nhooks = false")]).0.get("claude").unwrap();
    assert_eq!((claude.detect, claude.hooks, claude.label.as_str()), (false, None, "Claude Code"));
    Pane::custom("claude", "rules.busy_title.pattern = '^busy'")
        .keys("\r")
        .title("busy")
        .wait(600)
        .is(Working);
}

#[test]
fn the_manuals_example_works() {
    let manual = include_str!("../../../../docs/manifests.md");
    let example = manual.split("```toml\n").nth(1).unwrap().split("```").next().unwrap();
    assert!(example.lines().count() <= 20);
    let mut pane = Pane::custom("scribe", example);
    pane.print("scribe> ").is(Ready).keys("Go\r").print("Go\nThinking...").is(Working);
    pane.print("\nRun make? [y/n] ").is(NeedsYou).keys("y\r").print("y\nThinking...").is(Working);
    assert_eq!(pane.print("\nAll built.\nscribe> ").wait(2000).is(Done).alerts(), [NeedsYou, Done]);
}

#[test]
fn agents_are_recognised_through_wrappers_and_only_as_agents() {
    let (catalog, mistakes) = catalog(&[]);
    assert_eq!(mistakes, [""; 0]);
    let cases = [
        ("/opt/claude.exe --model mcp", Some(("claude", false, 0))),
        ("claude -p hello", Some(("claude", true, 0))),
        ("node --max-old-space-size=9 /x/gemini.js --prompt=hi", Some(("gemini", true, 2))),
        ("node -r x /n/@anthropic-ai/claude-code/cli.js", Some(("claude", false, 3))),
        ("node /bin/npx -y @openai/codex@latest -c a=b exec", Some(("codex", true, 3))),
        ("codex -p work", Some(("codex", false, 0))),
        ("sh /bin/opencode run", Some(("opencode", true, 1))),
        ("codex mcp-server", None),
        ("codex app-server", None),
        ("claude mcp serve", None),
        ("claude --version", None),
        ("vim claude", None),
        ("sh -c claude", None),
        ("node", None),
    ];
    for (line, expected) in cases {
        let found = catalog.recognise(&line.split(' ').map(str::to_owned).collect::<Vec<_>>());
        assert_eq!(
            found.as_ref().map(|found| (found.manifest.kind.as_str(), found.one_shot, found.program_at)),
            expected,
            "{line}"
        );
    }
}

#[test]
fn each_approval_mode_is_recognised_from_the_arguments_that_select_it() {
    use overpane_agents::manifest::ApprovalMode::{Ask, Edits, Never};
    let (catalog, _) = catalog(&[]);
    let modes = |kind: &str, arguments: &[String]| -> Vec<_> {
        catalog.get(kind).unwrap().approval_signs(arguments).into_iter().map(|sign| sign.mode).collect()
    };
    for kind in ["claude", "codex", "gemini", "opencode"] {
        for mode in [Ask, Edits, Never] {
            match catalog.get(kind).unwrap().approval_arguments(mode) {
                Some(arguments) => assert_eq!(modes(kind, arguments), [Some(mode)], "{kind}"),
                None => assert!(kind == "opencode" && mode != Never),
            }
        }
    }
    let cases = [
        ("claude", "--permission-mode=bypassPermissions", vec![Some(Never)]),
        ("claude", "--permission-mode auto --allowedTools Bash", vec![None, None]),
        ("claude", "--system-prompt --dangerously-skip-permissions -- --settings", vec![]),
        ("codex", "-sread-only -s=workspace-write -s danger-full-access", vec![Some(Ask), Some(Edits), None]),
        ("codex", "-m large exec -c approval_policy=never -é -", vec![None]),
        ("gemini", "-y --approval-mode", vec![Some(Never), None]),
    ];
    for (kind, line, expected) in cases {
        assert_eq!(modes(kind, &line.split(' ').map(str::to_owned).collect::<Vec<_>>()), expected, "{line}");
    }
}
