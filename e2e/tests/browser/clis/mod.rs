//! Each real agent through every state, with a scripted model, as the page and the commands show it.

mod cards;
mod contrast;
mod conversation;
mod desk;
mod profiles;
mod sandbox;
mod screenshots;
mod shipping;
mod steps;
mod team;
mod undo;
mod workbench;

use overpane_shared::agent::AgentState;

use self::desk::Desk;
use self::profiles::{CLAUDE, CODEX, GEMINI, OPENCODE};

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn claude_code_shows_every_state_and_its_subagent() {
    let Some(desk) = Desk::prepare(&CLAUDE).await else { return };
    desk.launch().await;
    desk.turn_with_a_tool().await;
    desk.turn_with_a_background_subagent().await;
    desk.answer_questions_and_a_plan_from_cards().await;
    desk.deny_and_allow_from_cards().await;
    desk.interrupt_fail_and_kill().await;
    desk.installed_and_injected_hooks_count_once().await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn claude_code_typed_into_a_shell_is_followed_until_it_is_killed() {
    let Some(desk) = Desk::prepare(&CLAUDE).await else { return };
    desk.install_hooks();
    desk.open("bash").await;
    desk.submit("claude").await;
    desk.first_start().await;
    desk.turn_with_a_tool().await;
    desk.kill();
    desk.until_shown("running").await;
    assert_eq!(desk.pane().agent, None);
    assert_eq!(desk.alerts(), [AgentState::NeedsYou, AgentState::Done]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn codex_shows_every_state() {
    let Some(desk) = Desk::prepare(&CODEX).await else { return };
    desk.launch().await;
    desk.turn_with_a_tool().await;
    desk.deny_and_allow_from_cards().await;
    desk.interrupt_fail_and_kill().await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn gemini_cli_shows_every_state() {
    let Some(desk) = Desk::prepare(&GEMINI).await else { return };
    // It refuses a launch's hooks from below a folder that anyone can write to.
    desk.install_hooks();
    desk.launch().await;
    desk.turn_with_a_tool().await;
    desk.deny_and_allow_from_cards().await;
    desk.interrupt_fail_and_kill().await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn opencode_shows_every_state() {
    let Some(desk) = Desk::prepare(&OPENCODE).await else { return };
    desk.launch().await;
    desk.turn_with_a_tool().await;
    desk.deny_and_allow_from_cards().await;
    desk.interrupt_fail_and_kill().await;
    desk.installed_and_injected_hooks_count_once().await;
}
