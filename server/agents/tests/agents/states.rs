//! Evidence that misleads, goes missing or comes twice.

use overpane_agents::machine::Observation;
use overpane_agents::manifest::Manifest;
use overpane_shared::agent::AgentState::{
    Blocked, Done, Exited, Failed, NeedsYou, Ready, Starting, Unknown, Working,
};
use serde_json::json;

use super::{Pane, catalog};

const HOUR: u64 = 3_600_000;
const FINISHED: &str = "● Hello.\n\n✻ Worked for 2s · done 5:02 PM";
const BUSY: &str = "❯ Go\n\n✽ Whisking… (0s · ↓ 3 tokens)";
const DIALOG: &str = " Bash command\n\n Do you want to create a-file-with-a-long-name\n .txt?\n ❯ 1. Yes\n   \
                      2. Yes, and always allow access to this\n      project\n   3. No\n\n tab to amend · esc to\n cancel";

/// Claude Code's screen, with nine status lines under the input box.
fn over_input(transcript: &str) -> String {
    let rule = "─".repeat(47);
    format!("{transcript}\n\n{rule}\n❯\u{a0}\n{rule}{}", "\n  a status line".repeat(9))
}

fn ready_claude() -> Pane {
    let mut pane = Pane::new("claude");
    pane.title("✳ Claude Code").draw(&over_input("")).wait(2000).is(Ready);
    pane
}

fn busy_claude() -> Pane {
    let mut pane = ready_claude();
    pane.keys("Go\r").title("◐ Go").draw(&over_input(BUSY)).wait(1000).is(Working);
    pane
}

fn finish(pane: &mut Pane) -> &mut Pane {
    pane.title("✳ Go").draw(&over_input(FINISHED)).wait(500)
}

#[test]
fn only_listed_notifications_alarm_and_a_users_list_wins() {
    let mut pane = ready_claude();
    for text in ["Task finished", "Claude is waiting for your input", "Something new"] {
        pane.print(&format!("\x1b]9;{text}\x07\x07")).is(Ready);
    }
    pane.hook("Notification", json!({"notification_type": "idle_prompt"})).is(Ready);
    pane.print("\x1b]9;Claude needs your permission\x07")
        .is(NeedsYou)
        .keys("\x1b[I")
        .is(NeedsYou)
        .keys("a")
        .is(Ready);
    assert_eq!(pane.alerts(), [NeedsYou]);

    let mut pane = Pane::custom("claude", "notifications = ['finished']");
    pane.print("\x1b]9;Claude needs your permission\x07").is(Starting);
    pane.print("\x1b]9;Task finished\x07").is(NeedsYou).keys("a");
    pane.hook("PermissionRequest", json!({"tool_name": "Bash"})).is(NeedsYou);
}

#[test]
fn background_agents_hold_done_back_until_it_lands_or_the_ceiling_comes() {
    let waiting = over_input("● On it.\n\n✻ Waiting for 1 background agent to\n  finish");
    let mut pane = busy_claude();
    pane.title("✳ Go").draw(&waiting).wait(60_000).is(Working);
    assert_eq!(finish(&mut pane).is(Done).alerts(), [Done]);
    assert_eq!(busy_claude().title("✳ Go").draw(&waiting).wait(HOUR).is(Unknown).alerts(), []);
}

#[test]
fn the_same_words_or_an_old_dialog_higher_up_are_ignored() {
    let mut pane = busy_claude();
    let old = format!("✻ Waiting for 1 background agent to finish\n{DIALOG}\n● esc to interrupt\n{FINISHED}");
    pane.title("✳ Go").draw(&over_input(&old)).wait(500).is(Done);
    let viewer = format!("{DIALOG}\n{}\n  Showing detailed transcript", "─".repeat(47));
    assert_eq!(pane.draw(&viewer).wait(HOUR).is(Done).alerts(), [Done]);
}

#[test]
fn a_dialog_that_an_earlier_agent_left_in_the_shell_is_ignored() {
    assert_eq!(
        Pane::new("claude").print(&format!("{DIALOG}\n $ claude\n")).wait(30_000).is(Starting).alerts(),
        []
    );
}

#[test]
fn flicker_after_a_turn_is_ignored_but_more_work_is_not() {
    let mut pane = busy_claude();
    finish(&mut pane).title("◐ Go").wait(200).is(Done).title("✳ Go").wait(2000).is(Done);
    pane.title("◐ Go").wait(600).is(Working);
}

#[test]
fn a_turn_with_five_stages_alerts_done_once_and_a_dialog_still_alerts() {
    let mut pane = busy_claude();
    for _ in 0..5 {
        finish(&mut pane).is(Done).title("◐ Go").draw(&over_input(BUSY)).wait(2000).is(Working);
    }
    pane.title("✳ Go").draw(DIALOG).is(NeedsYou).keys("\r").title("◐ Go").draw(&over_input(BUSY)).wait(2000);
    assert_eq!(finish(&mut pane).is(Done).alerts(), [Done, NeedsYou]);
    pane.keys("More\r").title("◐ Go").draw(&over_input(BUSY)).wait(1000);
    assert_eq!(finish(&mut pane).alerts(), [Done, NeedsYou, Done]);
}

#[test]
fn a_spinner_at_start_up_brings_no_done() {
    let mut pane = Pane::new("claude");
    pane.title("◐ Claude Code").wait(3000).title("✳ Claude Code").draw(&over_input("")).wait(5000).is(Ready);
    assert_eq!(pane.alerts(), []);
}

#[test]
fn a_busy_title_does_not_outlive_itself() {
    let mut pane = Pane::custom("mine", "rules.busy = { on = 'title', state = 'working', pattern = 'busy' }");
    pane.keys("\r").title("busy").is(Working).title("something else").wait(5000).is(Unknown);
    assert_eq!(pane.title("busy").is(Working).wait(HOUR).is(Unknown).alerts(), []);
}

#[test]
fn a_turn_that_only_a_moments_title_shows_is_done() {
    let mut pane = Pane::new("gemini");
    pane.title("◇ Ready").draw("✦ Weighed.\n────────\n > Type your message").wait(5000).is(Ready);
    pane.keys("again\r").title("✦ Working").is(Working).title("◇ Ready").wait(1000).is(Done);
}

#[test]
fn a_turn_ends_though_no_hook_says_so() {
    let prompted = || {
        let mut pane = busy_claude();
        pane.hook("UserPromptSubmit", json!({"prompt": "Go"})).wait(1000);
        pane
    };
    finish(&mut prompted()).is(Done);
    prompted().title("✳ Go").draw(&over_input("∷ API Error: Request rejected\n  (429)")).wait(500).is(Failed);
    // The prompt goes back into the box, which leaves the turn before as the last thing shown.
    let mut pane = prompted();
    assert_eq!(
        finish(pane.keys("\x1b[27u")).is(Ready).machine.verdict().reason.as_deref(),
        Some("interrupted")
    );
}

#[test]
fn an_idle_title_over_an_unknown_screen_is_not_done() {
    let mut pane = busy_claude();
    assert_eq!(pane.title("✳ Go").draw("Something new").wait(10_000).is(Unknown).alerts(), []);
    finish(&mut pane).is(Done);
}

#[test]
fn line_rules_see_text_that_ends_in_a_carriage_return() {
    let rules = "rules.busy = { on = 'line', state = 'working', pattern = '^Building [0-9]+%' }\n\
                 rules.built = { on = 'line', state = 'done', pattern = '^Built' }";
    Pane::custom("mine", rules)
        .keys("\r")
        .print("\x1b[1mBuil")
        .print("ding 5%\r")
        .is(Working)
        .print("Built\r")
        .wait(500)
        .is(Done);
}

#[test]
fn codexs_own_reviewer_raises_no_alert_but_a_hook_that_waits_does() {
    let (mut pane, call) = (Pane::new("codex"), json!({"tool_name": "Bash"}));
    pane.print("\x1b]7501;state=working\x07").hook("UserPromptSubmit", json!({"prompt": "Go"}));
    pane.hook("PermissionRequest", call.clone())
        .wait(8000)
        .is(Working)
        .hook("PostToolUse", call.clone())
        .is(Working);
    assert_eq!(pane.alerts(), []);
    pane.step(Observation::Hook { event: "PermissionRequest", payload: &call }).wait(HOUR).is(NeedsYou);
}

#[test]
fn a_nested_shells_marks_end_nothing() {
    busy_claude().print("\x1b]133;C\x07\x1b]133;D;0\x07\x1b]133;A\x07").wait(5000).is(Working);
}

#[test]
fn an_unknown_screen_at_start_up_blocks_but_a_guest_is_never_blocked() {
    Pane::new("claude").draw("Something new").wait(20_000).is(Blocked);
    assert_eq!(Pane::new("claude").wait(HOUR).is(Unknown).alerts(), []);
}

#[test]
fn a_start_up_dialog_alerts_once_however_often_it_is_redrawn() {
    let dialog = "│ ● 1. Trust folder (project) │\n│   2. Don't trust │\n╰────╯";
    let mut pane = Pane::new("gemini");
    pane.title("◇  Ready").draw(dialog).is(Blocked).draw("").wait(100).is(Blocked).draw(dialog).wait(1000);
    assert_eq!(pane.is(Blocked).alerts(), [Blocked]);
}

#[test]
fn a_program_with_no_manifest_has_standard_sequences_and_reports() {
    let report = |state| Observation::Report { state, reason: None, message: None };
    let mut pane = Pane::with(Manifest::generic(), false);
    pane.is(Unknown).print("\x1b]9;4;3\x07").is(Working).print("\x1b]9;4;0\x07").wait(500).is(Done);
    pane.print("\x1b]133;C\x07").is(Working).print("\x1b]133;D;1\x07\x1b]133;A\x07").wait(500).is(Failed);
    assert_eq!(pane.alerts(), [Done, Failed]);
    let mut pane = Pane::with(Manifest::generic(), false);
    for state in [Working, NeedsYou, Done, Ready, Working, Done] {
        pane.step(report(Some(state))).is(state).wait(10);
    }
    assert_eq!(pane.step(report(None)).is(Unknown).alerts(), [NeedsYou, Done, Done]);
}

#[test]
fn a_one_shot_works_until_it_exits_and_alerts_once() {
    for (code, alert) in [(0, Done), (1, Failed)] {
        let mut pane = Pane::with(catalog(&[]).0.get("claude").unwrap(), true);
        pane.is(Working)
            .hook("UserPromptSubmit", json!({"prompt": "Go"}))
            .hook("Stop", json!({}))
            .wait(HOUR)
            .is(Working);
        pane.step(Observation::Exited(Some(code))).step(Observation::Exited(Some(code))).is(Exited);
        assert_eq!(pane.alerts(), [alert]);
    }
}

#[test]
fn an_agent_at_rest_costs_no_timer() {
    assert_eq!(ready_claude().machine.next_tick(), None);
    assert_eq!(finish(&mut busy_claude()).wait(5000).machine.next_tick(), None);
}

#[test]
fn kimis_to_do_list_does_not_hide_how_a_turn_ended() {
    let below =
        " ────────\n   Todo\n   ● List figs\n ╭────────╮\n │ >      │\n ╰────────╯\n model\n context: 1%";
    let mut pane = Pane::new("kimi");
    pane.draw(below).wait(1000).keys("\r").draw(&format!(" ✨ Go\n 🌑\n{below}")).is(Working);
    pane.draw(&format!(" ✨ Go\n   Error: [provider.api_error] 400 refused\n{below}")).wait(2000).is(Failed);
}

#[test]
fn a_start_that_never_ends_becomes_unknown() {
    Pane::new("qwen").draw("Qwen Code\n  ⠋ Initializing...").wait(60_000).is(Starting).wait(HOUR).is(Unknown);
}

#[test]
fn qwens_login_is_known_when_its_text_runs_over_its_frame() {
    let dialog = "  ┌──────────────────────┐\n  │ Connect a Provider   │\n  │ support/tos-pri      │\n  └─vacy/────────────────┘";
    Pane::new("qwen").title("Qwen - shop").draw(dialog).wait(20_000).is(Blocked);
}
