//! Panes and projects on another host.

use overpane_e2e::browser::Engine;
use overpane_e2e::repo::Repo;
use overpane_e2e::server::Server;

use super::Visit;

#[tokio::test]
async fn a_host_is_added_and_launched_on_and_its_pane_looks_unreachable_until_the_link_is_back() {
    let far = Server::start();
    far.write(".bash_profile", ". ~/.bashrc");
    far.write("only-there/file", "");
    let visit = Visit::with_shells(&["here"]).await;
    let browser = &visit.browser;
    visit.command("Hosts").await;
    visit.until_keyboard_in("dialog.hosts").await;
    visit.click("dialog", "A command").await;
    visit.fill("name", "box").await;
    visit.fill("target", "exit\n").await;
    browser.until_text("dialog .failure", "box cannot be reached").await;
    let script = far.write("link.sh", far.stdio_command());
    visit.fill("target", &format!("sh {}\n", script.display())).await;
    browser.until_text("[data-host=box]", "0 panes").await;
    browser.press("esc").await;
    visit.until_focus("p1").await;

    browser.press("ctrl+shift+d").await;
    visit.until_launcher().await;
    visit.click(".host-choices", "box").await;
    visit.until_launcher().await;
    visit.click("dialog", "Browse").await;
    visit.click(".folders", "only-there").await;
    browser.until("document.querySelector('dialog [name=folder]').value == '~/only-there'").await;
    visit.fill("command", "bash").await;
    visit.keep_pictures("hosts-launcher").await;
    browser.press("enter").await;
    visit.until_focus("h1p1").await;
    visit.until_screen("$").await;
    browser.type_text("echo in ${PWD##*/}\n").await;
    visit.until_screen("in only-there").await;
    browser.until_text(".sections h2 .host-tag", "box").await;

    far.cut_link();
    browser.until_count(".pane.stale[data-pane=h1p1][data-state=unreachable]", 1).await;
    browser.until_text("[data-row=h1p1]", "unreachable").await;
    visit.until_screen("in only-there").await;
    browser.type_text("x").await;
    browser.until_text(".toasts", "Not sent: box is unreachable").await;
    visit.keep_pictures("hosts-unreachable").await;
    visit.click(".sidebar", "box is unreachable").await;
    browser.until_text("[data-host=box]", "unreachable since").await;
    visit.keep_pictures("hosts-dialog").await;
    browser.press("esc").await;
    far.enter("p1", "echo mean$((6*7))");
    far.mend_link();
    visit.server.ok(&["host", "retry", "box"]);
    visit.until_screen("mean42").await;
    browser.until_count(".pane.stale", 0).await;

    visit.open("/wall").await;
    browser.until_text(".tile[data-pane=h1p1]", "box").await;
    far.cut_link();
    browser.until_count(".tile[data-pane=h1p1][data-state=unreachable]", 1).await;
    browser.keep_picture("hosts-wall").await;
    visit.assert_quiet_but_for(&["409"]).await;
}

#[tokio::test]
async fn a_hosts_task_is_listed_and_kept_measured() {
    let far = Server::start();
    Repo::with(&far, "shop", &[("prices.txt", "figs 3\n")]);
    let visit = Visit::prepare(Engine::Chromium, Server::start).await;
    let (browser, hub) = (&visit.browser, &visit.server);
    hub.add_host("box", &far);
    let pane = hub.run(&["--host", "box", "--cwd", "shop", "--worktree", "plums", "cat"]);
    visit.sign_in(Some(&pane)).await;
    browser.until_text(".project-row", "box").await;
    let pane = hub.show(&pane);
    Repo::at(&far, &pane.cwd).write("prices.txt", "figs 3\nplums 4\n");
    let row = format!(".task-row[data-task='{}']", pane.task.unwrap());
    browser.until_text(&row, "+1").await;
    browser.click(&row).await;
    browser.until_count(".bench", 1).await;
    visit.keep_pictures("hosts-task").await;
    visit.assert_quiet_but_for(&[]).await;
}

#[tokio::test]
async fn changes_that_were_opened_while_their_host_was_away_are_read_again_when_it_returns() {
    let far = Server::start();
    Repo::with(&far, "shop", &[("prices.txt", "figs 3\n")]);
    let visit = Visit::prepare(Engine::Chromium, Server::start).await;
    let (browser, hub) = (&visit.browser, &visit.server);
    hub.add_host("box", &far);
    let pane = hub.run(&["--host", "box", "--cwd", "shop", "--worktree", "plums", "cat"]);
    Repo::at(&far, hub.show(&pane).cwd).commit("Add plums", &[("prices.txt", "figs 3\nplums 4\n")]);
    visit.sign_in(Some(&pane)).await;
    browser.operate("[data-tool=Changes]", "").await;
    browser.operate(".diff-line.added .diff-gutter", "").await;
    visit.until_keyboard_in(".review-sheet textarea").await;
    browser.type_text("Too dear").await;
    browser.operate(".review-comment button", "Add comment").await;
    browser.until_text(".diff-comment", "Too dear").await;
    browser.operate("[data-tool=Terminals]", "").await;

    far.cut_link();
    hub.wait_for_host("box", false);
    browser.reload().await;
    visit.until_keyboard_in(".pane-body").await;
    browser.type_text("x").await;
    browser.until_text(".toasts", "box is unreachable").await;
    browser.operate("[data-tool=Changes]", "").await;
    browser.until_text(".bench", "box is unreachable").await;
    far.mend_link();
    hub.ok(&["host", "retry", "box"]);
    browser.until_text(".diff-comment", "Too dear").await;
    browser.area_with(".review button:not(:disabled)", "Merge").await;
    browser.until("!document.querySelector('#app').textContent.includes('box is unreachable')").await;
}

#[tokio::test]
async fn a_host_that_lacks_overpane_is_offered_a_copy() {
    let far = Server::start();
    let hub = || {
        let mut hub = Server::prepare();
        // The tests of the commands have a real sshd. This runs ssh's last argument in the far home.
        let login = format!(
            "HOME={} OVERPANE_HOME={} PATH=/usr/bin:/bin",
            far.home().display(),
            far.state().display()
        );
        let source = hub.write(
            "bin/ssh.text",
            format!("#!/bin/sh\nfor last; do :; done\nexec env -i {login} sh -c \"$last\""),
        );
        assert!(
            std::process::Command::new("install")
                .arg(&source)
                .arg(source.with_extension(""))
                .status()
                .unwrap()
                .success()
        );
        hub.env.insert("PATH".into(), format!("{}/bin:/usr/bin:/bin", hub.home().display()));
        hub.serve();
        hub
    };
    let visit = Visit::prepare(Engine::Chromium, hub).await;
    visit.sign_in(None).await;
    visit.command("Hosts").await;
    visit.until_keyboard_in("dialog.hosts").await;
    visit.fill("name", "box").await;
    visit.fill("target", "box\n").await;
    visit.browser.until_text("dialog .failure", "can be copied").await;
    visit.keep_pictures("hosts-offer").await;
    visit.click("dialog", "Copy it there").await;
    visit.browser.until_text("[data-host=box]", "0 panes").await;
    assert!(far.home().join(".local/bin/overpane").exists());
}
