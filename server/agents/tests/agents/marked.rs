//! Programs that a person has marked as agents, and menus that no rule knows.

use overpane_agents::menu::{Menu, Position, Press};
use overpane_shared::agent::AgentState::{NeedsYou, Ready, Working};

use super::Pane;

fn menu_on(screen: &str) -> Option<Menu> {
    Menu::on(&Pane::new("program").draw(screen).emulator.screen())
}

#[test]
fn it_works_while_it_prints_alerts_once_for_each_quiet_and_is_never_done() {
    let mut pane = Pane::new("program");
    for _ in 0..2 {
        pane.keys("go\r");
        for step in 0..10 {
            pane.print(&format!("step {step}\n")).wait(1000).is(Working);
        }
        pane.print("\x1b]133;D;0\x07\x1b]9;4;0\x07").wait(60_000).is(NeedsYou);
        assert_eq!(pane.machine.verdict().reason.as_deref(), Some("quiet"));
    }
    assert_eq!(pane.alerts(), [NeedsYou, NeedsYou]);
    // The echo of a person's keys is no work.
    pane.keys("a").print("a").wait(60_000).is(Ready);
    assert_eq!(pane.alerts().len(), 2);
}

#[test]
fn one_that_never_prints_is_quiet_too() {
    assert_eq!(Pane::new("program").draw("").wait(6000).is(NeedsYou).alerts(), [NeedsYou]);
}

#[test]
fn menus_are_found_by_their_shape() {
    let cases: [(&str, &[&str]); 9] = [
        ("(1/1) Stage this hunk [y,n,q,a,d,e,?]? ", &["Yes", "No"]),
        ("1) figs\n2) plums\n#? 2\ntook plums\n#? ", &["1) figs", "2) plums"]),
        ("? Which? (Use arrow keys)\n❯ figs\n  plums\n", &["figs", "plums"]),
        ("Apply it? [y/N] ", &["Yes", "No"]),
        ("Add the file? (Y)es/(N)o/(D)on't ask again [Yes]: ", &["Yes", "No"]),
        ("Which?\n1) figs\n2) plums\n#? ", &["1) figs", "2) plums"]),
        ("╭────────╮\n│ Go on? │\n│ ❯ 1. Yes\n│   2. No\n╰────────╯\n", &["1. Yes", "2. No"]),
        (
            "Go on?\n> 1. Yes, and do\n     not ask\n  2. No\nEnter to choose",
            &["1. Yes, and do not ask", "2. No"],
        ),
        ("\x1b[?25lPick one\n\n  figs\n❯ plums\n  quinces\n", &["figs", "plums", "quinces"]),
    ];
    for (screen, options) in cases {
        assert_eq!(menu_on(screen).expect(screen).options, options);
    }
}

#[test]
fn lists_prompts_and_answered_menus_are_none() {
    for screen in [
        "Steps:\n1. Wash\n2. Dry\n",
        "Steps:\n1. Wash\n2. Dry\n> ",
        "Steps:\n1. Wash\n2. Dry\n$ ",
        "Plan:\n1. build\n2. test\nHow many servers? ",
        "Apply it? [y/N] y\nApplied.\n",
        "> a quote\n  goes on\n",
    ] {
        assert_eq!(menu_on(screen), None, "{screen}");
    }
}

#[test]
fn enter_is_pressed_only_on_the_chosen_option() {
    let menu = menu_on("Go on?\n  1. a\n❯ 2. b\n  3. c\n").unwrap();
    assert_eq!([0, 1, 2].map(|at| menu.next_press(at).unwrap()), [Press::Up, Press::Enter, Press::Down]);
    let typed = menu_on("1) a\n2) b\nChoice: 2").unwrap();
    assert_eq!(typed.position, Position::Typed("2".into()));
    assert_eq!([typed.next_press(0), typed.next_press(1)], [None, Some(Press::Enter)]);
}
