//! A pane's life, from the launcher to closing.

use overpane_e2e::browser::Engine;
use overpane_e2e::patience::until;
use overpane_e2e::server::Server;
use overpane_shared::pane::Status;

use super::{OUTAGE, Visit};

#[tokio::test]
async fn the_launcher_starts_any_command_in_a_picked_folder_and_explains_a_refusal() {
    let visit = Visit::with_shells(&[]).await;
    let Visit { browser, server, .. } = &visit;
    server.write("src/my shop/README", "");
    browser.until_text(".message", "No panes yet").await;
    visit.keep_pictures("empty").await;
    visit.click(".message", "New pane").await;
    visit.until_launcher().await;
    browser.until_text(".programs", "bash").await;

    browser.type_text("echo 'open\n").await;
    browser.until_text("dialog .failure", "quote").await;
    visit.fill("command", "no-such-program\n").await;
    browser.until_text("dialog .failure", "no-such-program").await;
    visit.click("dialog", "Browse").await;
    // Typing drops a listing that is still on its way, and then there is no old one to stay.
    browser.until_text(".folders", "src").await;
    visit.fill("folder", "~/missing").await;
    browser.until_text(".folders .failure", "missing").await;
    visit.click(".folders", "src").await;
    visit.click(".folders", "my shop").await;
    browser.until_text(".folders", "No folders in here").await;
    visit.fill("command", r#"sh -c 'stty size; echo "in $PWD"; exec cat'"#).await;
    visit.fill("name", "picked\n").await;

    let id = browser.until_value("document.querySelector('[data-pane]').dataset.pane", |_| true).await;
    let id = id.as_str().unwrap();
    visit.until_focus(id).await;
    visit.until_screen("src/my shop").await;
    let pane = server.show("picked");
    assert!(
        server.read(id).starts_with(&format!("{} {}\n", pane.rows, pane.cols)),
        "it began at another size"
    );

    browser.press("ctrl+shift+o").await;
    browser.until_text(".recent", "~/src/my shop").await;
    visit.keep_pictures("launcher").await;
    visit.click("dialog", "Browse").await;
    browser.until_text(".folders", "src").await;
    visit.keep_pictures("launcher-browse").await;
    visit.assert_quiet_but_for(&["status of 4"]).await;
}

#[tokio::test]
async fn a_launch_whose_reply_was_lost_is_not_made_twice() {
    let visit = Visit::with_shells(&["first"]).await;
    let lose_one_reply = "const real = fetch;
        window.fetch = async (...args) => {
            const reply = await real(...args);
            if (!args[0].endsWith('/panes')) return reply;
            window.fetch = real;
            throw new TypeError('lost');
        }";
    visit.browser.run(lose_one_reply).await;
    visit.browser.press("ctrl+shift+o").await;
    visit.until_launcher().await;
    visit.browser.type_text("cat\n").await;
    visit.browser.until_text("dialog .failure", "did not answer").await;
    visit.browser.press("enter").await;
    visit.until_focus("p2").await;
    assert_eq!(visit.server.panes().len(), 2);
}

#[tokio::test]
async fn a_pane_is_renamed_restarted_resumed_and_closed() {
    let visit = Visit::with_shells(&["first", "second"]).await;
    let Visit { browser, server, .. } = &visit;
    browser.click(".pane-header [aria-label=More]").await;
    visit.until_keyboard_in(".menu").await;
    visit.keep_pictures("menu").await;
    visit.click(".menu", "Rename").await;
    visit.until_keyboard_in(".rename input").await;
    browser.type_text("second\n").await;
    browser.until_text("dialog .failure", "second").await;
    visit.keep_pictures("rename").await;
    browser.press("esc").await;
    visit.until_focus("p1").await;
    let (x, y) = browser.area(".grip").await.middle();
    browser.actions().move_to(x as i64, y as i64).double_click().perform().await.unwrap();
    visit.fill("name", "api\n").await;
    browser.until_value("document.title", |title| title == "api · overpane").await;
    visit.until_focus("p1").await;
    visit.round_trip("before").await;

    let pid = server.show("api").pid;
    visit.command("Restart").await;
    browser.until_text(".confirm", "This ends bash").await;
    browser.press("enter").await;
    visit.until_focus("p1").await;
    visit.round_trip("cancelled").await;
    assert_eq!(server.show("api").pid, pid);
    visit.command("Restart").await;
    visit.click(".confirm", "Restart").await;
    server.wait_until("api", |pane| pane.status == Status::Running && pane.pid != pid);
    assert!(server.history("api").contains("before-42"));

    server.enter("api", "exit 3");
    browser.until_text(".pane[data-state=exited] .pane-banner", "Exited with code 3").await;
    browser.until_text("[data-item=p1]", "exit 3").await;
    visit.keep_pictures("exited").await;
    visit.click(".pane-banner", "Resume").await;
    browser.until_count(".pane[data-state=running]", 1).await;
    visit.round_trip("resumed").await;

    visit.command("Close pane").await;
    browser.until_text(".confirm", "deletes the pane's screen and history").await;
    visit.keep_pictures("confirm").await;
    visit.click(".confirm", "Close").await;
    visit.until_focus("p2").await;
    assert_eq!(server.panes().len(), 1);
    visit.command("End program").await;
    visit.click(".confirm", "End").await;
    browser.until_count(".pane[data-state=exited]", 1).await;
    visit.assert_quiet_but_for(&["status of 4"]).await;
}

#[tokio::test]
async fn what_a_program_says_of_itself_stays_text() {
    const MARKUP: &str = "<img src=x onerror=alert(1)><b>bold</b>";
    let visit = Visit::with_shells(&["first", "second"]).await;
    let Visit { browser, server, .. } = &visit;
    server.enter("p1", &format!(r"printf '\033]0;{MARKUP}\a'"));
    server.enter("p2", &format!(r"printf '\033]777;notify;Build;{MARKUP}\a'"));
    browser.until_text(".toast", &format!("Build: {MARKUP}")).await;
    browser.until_text(".pane-header", MARKUP).await;
    browser.until_text("[data-item=p1]", MARKUP).await;
    browser.until_count("[data-item=p2] .calling", 1).await;
    assert_eq!(browser.texts("#app img, #app b").await, [""; 0]);

    browser.click("[data-item=p2]").await;
    visit.until_focus("p2").await;
    browser.until_count(".calling, .toast", 0).await;
    visit.assert_quiet_but_for(&[]).await;
}

#[tokio::test]
async fn after_a_reboot_the_layout_is_back_and_resume_all_starts_every_pane() {
    let mut visit = Visit::with_shells(&["api", "web"]).await;
    visit.command("Tile all").await;
    visit.until_shown(&["p1", "p2"]).await;
    visit.round_trip("earlier").await;

    visit.server.reboot();
    visit.browser.until_count(".pane[data-state=dormant]", 2).await;
    visit.browser.reload().await;
    visit.browser.until_count(".pane[data-state=dormant]", 2).await;
    visit.until_screen("earlier-42").await;
    visit.browser.until_text(".pane-banner", &visit.server.show("p1").note.unwrap()).await;
    visit.keep_pictures("dormant").await;

    visit.click(".sidebar", "Resume all").await;
    visit.browser.until_count(".pane[data-state=running]", 2).await;
    visit.round_trip("later").await;
    let history = visit.server.history("p1");
    assert!(history.find("earlier-42").unwrap() < history.find("later-42").unwrap());
    visit.assert_quiet_but_for(OUTAGE).await;
}

#[tokio::test]
async fn the_servers_problems_show_as_a_banner() {
    let mut visit = Visit::prepare(Engine::Chromium, Server::start).await;
    visit.server.stop();
    visit
        .server
        .write("state/overpane.db", "this is not a database, and it is long enough to be read as one");
    visit.server.serve();
    visit.sign_in(Some(&visit.server.shell())).await;
    until("the banner", async || {
        visit.browser.texts(".banner.problem").await.concat().contains("overpane.db")
    })
    .await;
    visit.keep_pictures("problem").await;
}

#[tokio::test]
async fn the_text_of_a_program_that_has_ended_stays_legible_and_wraps_to_the_screen() {
    let visit = Visit::prepare(Engine::Chromium, Server::start).await;
    let Visit { browser, server, .. } = &visit;
    let pane = server.script(r"printf 'left\033[111G\033[48;2;0;255;0m         .\033[m\n'");
    server.wait_for_exit(&pane);
    browser.set_viewport(500, 700).await;
    browser.open(&server.link(Some(&pane))).await;
    visit.until_screen("left").await;
    browser.until_picture("ten cells of 7 by 14 or more", |picture| picture.count(super::GREEN) >= 980).await;
}

#[tokio::test]
async fn a_pane_from_the_launcher_has_the_pages_colours_and_size_from_its_start_and_names_what_runs() {
    let visit = Visit::with_shells(&["first"]).await;
    let Visit { browser, server, .. } = &visit;
    let script = r#"stty -echo; printf '\e]11;?\a'; read -rd $'\a' color; echo "${color#*:} $(stty size)."; stty echo; exec bash"#;
    server.write("asks.sh", script);
    visit.take_theme("light").await;
    for (keys, id) in [("ctrl+shift+o", "p2"), ("ctrl+shift+d", "p3"), ("ctrl+shift+s", "p4")] {
        browser.press(keys).await;
        visit.until_launcher().await;
        visit.fill("command", "bash asks.sh\n").await;
        visit.until_focus(id).await;
        visit.until_screen("$").await;
        visit.round_trip(id).await;
        let pane = server.show(id);
        assert_eq!(
            server.read(id).lines().next().unwrap(),
            format!("ffff/ffff/ffff {} {}.", pane.rows, pane.cols)
        );
    }
    browser.type_text("vim -u NONE\n").await;
    browser.until_text(".focused .pane-header", "vim").await;
}
