//! Projects and tasks in the page.

use overpane_e2e::repo::Repo;

use crate::page::Visit;

#[tokio::test]
async fn a_project_is_added_its_script_approved_and_a_race_is_run_and_its_loser_archived() {
    let visit = Visit::with_boxed(&["loose"]).await;
    let Visit { browser, server, .. } = &visit;
    let script = "setup = 'echo \"<b>\" > ~/set-up-$OVERPANE_TASK'";
    let repo = Repo::with(server, "shop", &[(".overpane.toml", script)]);

    browser.click(".sidebar [aria-label='New task']").await;
    visit.click(".folders", "shop").await;
    browser.until("document.querySelector('dialog [name=folder]').value == '~/shop'").await;
    visit.click(".add-project footer", "Add").await;
    browser.area(".new-task .programs .choice").await;
    visit.click(".new-task", "Read them").await;
    browser.until_text(".proposal pre", "echo \"<b>\"").await;
    visit.click(".proposal", "Approve").await;
    browser.until_count(".proposal", 0).await;
    browser.press("esc").await;
    browser.until_count("dialog", 0).await;

    browser.click("[aria-label='New task in shop']").await;
    browser.area(".new-task .recent .choice").await;
    browser.area(".new-task .programs .choice").await;
    visit.until_keyboard_in("[name=name]").await;
    browser.type_text("<i>Count").await;
    browser.click("[name=race]").await;
    visit.click(".programs", "Codex").await;
    browser.until_count(".programs [aria-pressed=true]", 2).await;
    browser.click("[name=prompt]").await;
    browser.type_text("seq 3 > counted; say Three.\n").await;
    visit.until_shown(&["p2", "p3"]).await;
    assert_eq!(browser.texts(".tab .name").await, ["loose", "<i>Count claude"]);
    browser.until_text("[data-task='2']", "i-count-claude+3").await;
    for set_up in ["p4", "p5"] {
        assert_eq!(server.wait_for_exit(set_up).exit_code, Some(0));
    }
    assert!(server.home().join("set-up-3").exists() && !repo.path.join("counted").exists());

    browser.click("[data-tool=Task]").await;
    browser.until_count(".race article", 2).await;
    browser.until_text(".race article", "Three.").await;
    browser.until_text(".history", "seq 3 > counted").await;
    browser.click(".task .archive").await;
    browser.until_text(".losses", "Uncommitted work, kept for 30 dayscounted").await;
    visit.click(".archiving footer", "Archive").await;
    browser.until_count("dialog, .bench, [data-task='2'], [data-row=p2]", 0).await;
    visit.until_shown(&["p3"]).await;

    browser.click("[aria-label='Settings of shop']").await;
    browser.area(".archived").await;
    super::click_in_view(browser, ".archived button").await;
    browser.until_text("dialog .history", "Three.").await;
    visit.assert_quiet_but_for(&[]).await;
}

#[tokio::test]
async fn a_projects_sandbox_and_recording_reach_its_tasks_unless_one_chooses_otherwise() {
    let visit = Visit::with_boxed(&["loose"]).await;
    let Visit { browser, server, .. } = &visit;
    Repo::with(server, "shop", &[("orders.sql", "SELECT 1;\n")]);
    server.ok(&["project", "add", "shop"]);
    visit.until_screen("Try something").await;
    browser.operate("[aria-label='Settings of shop']", "").await;
    browser.area(".sandbox-choice").await;
    browser.run("document.querySelector('.sandbox-choice').scrollIntoView({block: 'center'})").await;
    browser.operate(".sandbox-choice button", "no network").await;
    browser.until_text(".sandbox-choice [aria-pressed=true]", "no network").await;
    super::click_in_view(browser, "[name=record]").await;
    browser.until_count("[name=record]:checked", 1).await;
    browser.operate(".project footer button", "Save").await;
    browser.until_count("dialog", 0).await;

    let start = async |pane: &str, choices: &[(&str, &str)]| {
        browser.operate("[aria-label='New task in shop']", "").await;
        browser.area(".new-task .recent .choice").await;
        browser.area(".new-task .programs .choice").await;
        browser.until_text(".sandbox-choice [aria-pressed=true]", "no network").await;
        visit.until_keyboard_in("[name=name]").await;
        browser.type_text(&format!("task-{pane}")).await;
        for (row, label) in choices {
            browser
                .run(&format!("document.querySelector('{row}').scrollIntoView({{block: 'nearest'}})"))
                .await;
            browser.operate(&format!("{row} button"), label).await;
            browser.until_text(&format!("{row} [aria-pressed=true]"), label).await;
        }
        browser.operate(".new-task footer button", "Start").await;
        visit.until_focus(pane).await;
        let pane = server.wait_until(pane, |pane| pane.recording.as_ref().is_some_and(|file| file.on));
        (pane.sandbox.map(|sandbox| sandbox.network), pane.recording.unwrap().keys)
    };
    assert_eq!(start("p2", &[]).await, (Some(false), false));
    let choices = [(".record-choice", "Screen and keys"), (".sandbox-choice", "Off")];
    assert_eq!(start("p3", &choices).await, (None, true));

    visit.until_screen("Try something").await;
    browser.operate("[data-tool=Replay]", "").await;
    browser.until_text(".replay-body", "Try something").await;
    browser.operate("[data-tool=Terminals]", "").await;
    visit.until_focus("p3").await;
    visit.assert_quiet_but_for(&[]).await;
}

#[tokio::test]
async fn a_task_that_is_refused_after_its_dialog_has_closed_says_so() {
    let visit = Visit::with_boxed(&["loose"]).await;
    let Visit { browser, server, .. } = &visit;
    Repo::with(server, "shop", &[("orders.sql", "SELECT 1;\n")]);
    server.ok(&["project", "add", "shop"]);
    visit.until_screen("Try something").await;
    browser.operate("[aria-label='New task in shop']", "").await;
    browser.area(".new-task .recent .choice").await;
    browser.area(".new-task .programs .choice").await;
    visit.until_keyboard_in("[name=name]").await;
    browser.type_text("fix").await;
    browser.click("[name=base]").await;
    browser.type_text("no-such-branch").await;
    let hold_requests = "const [send, gate] = [fetch, new Promise((open) => (window.release = open))];
        window.fetch = (...args) => gate.then(() => send(...args))";
    browser.run(hold_requests).await;
    browser.press("enter").await;
    browser.until_text(".new-task footer", "Starting").await;
    browser.press("esc").await;
    browser.until_count("dialog", 0).await;
    browser.run("release()").await;
    browser.until_text(".toast.problem", "no-such-branch").await;
}
