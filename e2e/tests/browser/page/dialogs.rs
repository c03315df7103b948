//! The palette, the settings, the search bar, and who gets the keyboard.

use serde_json::json;

use super::Visit;

const ASKS_BEFORE_LEAVING: &str = "return !dispatchEvent(new Event('beforeunload', {cancelable: true}))";

#[tokio::test]
async fn keys_go_only_to_the_focused_thing() {
    let visit = Visit::with_shells(&["first", "second"]).await;
    let Visit { browser, server, .. } = &visit;
    visit.command("second").await;
    visit.until_focus("p2").await;
    assert_eq!(browser.run(ASKS_BEFORE_LEAVING).await, true);

    visit.command("Rename").await;
    visit.until_keyboard_in(".rename input").await;
    assert_eq!(browser.run(ASKS_BEFORE_LEAVING).await, false);
    for keys in ["ctrl+shift+x", "ctrl+shift+h", "ctrl+shift+d", "ctrl+shift+k"] {
        browser.press(keys).await;
    }
    browser.type_text("one two").await;
    browser.press("ctrl+shift+left").await;
    browser.type_text("three").await;
    assert_eq!(browser.run("return document.activeElement.value").await, "one three");

    // The Enter that confirms a conversion, as Chromium and then as Safari reports it.
    browser
        .cdp("Input.imeSetComposition", json!({"text": "か", "selectionStart": 1, "selectionEnd": 1}))
        .await;
    let enter =
        |code| json!({"type": "rawKeyDown", "key": "Enter", "code": "Enter", "windowsVirtualKeyCode": code});
    browser.cdp("Input.dispatchKeyEvent", enter(13)).await;
    browser.cdp("Input.insertText", json!({"text": "蚊"})).await;
    browser.cdp("Input.dispatchKeyEvent", enter(229)).await;
    browser.press("esc").await;
    visit.until_focus("p2").await;

    browser.type_text("echo lost").await;
    visit.command("Send Ctrl-W").await;
    visit.until_focus("p2").await;
    browser.type_text("$((6*7))\n").await;
    assert_eq!(server.wait_for("p2", "42\n$").trim(), "$ echo $((6*7))\n42\n$");
    assert_eq!(server.read("p1").trim(), "$");
    assert_eq!(server.show("p2").name, "second");
    assert_eq!(browser.texts(".tab .name").await, ["first", "second"]);

    browser.type_text("exit\n").await;
    browser.until_count(".pane[data-state=exited]", 1).await;
    assert_eq!(browser.run(ASKS_BEFORE_LEAVING).await, false);
    visit.assert_quiet_but_for(&[]).await;
}

#[tokio::test]
async fn the_palette_leads_to_the_sheet_the_diagnostics_and_full_screen() {
    let visit = Visit::with_shells(&["api", "web"]).await;
    let browser = &visit.browser;
    browser.press("ctrl+shift+k").await;
    visit.until_keyboard_in(".palette").await;
    visit.keep_pictures("palette").await;
    browser.press("down").await;
    browser.press("enter").await;
    visit.until_focus("p2").await;
    visit.command("zzzz").await;
    browser.until_text(".palette", "No pane or command matches").await;
    browser.click_at((5.0, 400.0)).await;
    visit.until_focus("p2").await;

    visit.command("shortcuts").await;
    for row in ["Search or runCtrl+Shift+K", "CopyCtrl+Shift+C", "Send Ctrl-WCtrl+Alt+W"] {
        browser.until_text(".shortcuts", row).await;
    }
    visit.keep_pictures("shortcuts").await;
    browser.press("esc").await;

    browser.allow_clipboard().await;
    visit.command("Diagnostics").await;
    visit.click(".diagnostics", "Copy").await;
    browser.until_text(".diagnostics", "Copied").await;
    let copied = browser.run("return navigator.clipboard.readText()").await.to_string();
    assert!(copied.contains("Renderer") && copied.contains("Connection: connected"), "{copied}");
    visit.keep_pictures("diagnostics").await;
    browser.press("esc").await;

    let spy = "const lock = navigator.keyboard.lock.bind(navigator.keyboard);
        navigator.keyboard.lock = () => (window.locked = true, lock())";
    browser.run(spy).await;
    visit.command("Full screen").await;
    browser.until("document.fullscreenElement && window.locked").await;
    visit.round_trip("full").await;
    visit.assert_quiet_but_for(&[]).await;
}

#[tokio::test]
async fn settings_apply_at_once_and_stay_in_this_browser() {
    let visit = Visit::with_shells(&["first"]).await;
    let Visit { browser, server, .. } = &visit;
    let until_page =
        async |color| browser.until_picture("the theme", |picture| picture.middle() == color).await;
    let (dark, light) = ([0x0e, 0x11, 0x16], [0xff; 3]);
    browser.prefer_dark(false).await;
    until_page(light).await;
    browser.prefer_dark(true).await;
    until_page(dark).await;

    let cols = server.wait_until("p1", |pane| pane.cols > 120).cols;
    visit.command("Settings").await;
    visit.keep_pictures("settings").await;
    visit.fill("size", "2").await;
    // A pane that changes must not undo what is being typed.
    server.enter("p1", r"printf '\033]0;busy\a'");
    browser.until_text(".pane-header", "busy").await;
    browser.type_text("6\n").await;
    server.wait_until("p1", |pane| pane.cols.abs_diff(cols / 2) < 4);
    visit.click(".settings", "Light").await;
    visit.click(".settings", "Done").await;
    browser.reload().await;
    visit.until_focus("p1").await;
    until_page(light).await;

    visit.command("Settings").await;
    browser.until_value("document.querySelector('[name=size]').value", |size| size == "26").await;
    visit.click(".settings", "Use the defaults").await;
    server.wait_until("p1", |pane| pane.cols == cols);
    browser.press("esc").await;
    until_page(dark).await;
    visit.assert_quiet_but_for(&[]).await;
}

#[tokio::test]
async fn the_search_bar_counts_and_steps_through_history() {
    let visit = Visit::with_shells(&["first"]).await;
    let browser = &visit.browser;
    browser.type_text("printf 'Need%s\\n' le1; seq 200; printf 'need%s\\n' le2 le3\n").await;
    visit.until_screen("needle3").await;
    browser.press("ctrl+shift+f").await;
    visit.until_keyboard_in(".search-bar").await;
    browser.type_text("needle").await;
    browser.until_text(".search-bar output", "3 of 3").await;
    visit.keep_pictures("search").await;
    browser.type_text("\n\n").await;
    browser.until_text(".search-bar output", "1 of 3").await;
    browser.press("shift+enter").await;
    browser.until_text(".search-bar output", "2 of 3").await;
    browser.click("[aria-label='Match case']").await;
    browser.until_text(".search-bar output", "of 2").await;

    browser.press("ctrl+shift+f").await;
    browser.type_text("edle[13]").await;
    browser.until_text(".search-bar output", "No matches").await;
    browser.click("[aria-label='Regular expression']").await;
    browser.until_text(".search-bar output", "of 2").await;
    browser.press("ctrl+shift+f").await;
    browser.type_text("(").await;
    browser.until_text(".search-bar .failure", "unclosed").await;
    browser.press("esc").await;
    visit.until_focus("p1").await;
    browser.until_count(".search-bar", 0).await;
    visit.assert_quiet_but_for(&[]).await;
}
