//! Selecting, copying and pasting.

use overpane_e2e::browser::Engine;
use overpane_e2e::patience::until_seen;
use serde_json::json;
use thirtyfour::Key;

use super::stage::{SELECTED, Stage};

#[tokio::test]
async fn what_is_selected_is_copied_and_nothing_is_sent() {
    let stage = Stage::open(Engine::Chromium, 1).await;
    let (browser, pane) = (&stage.browser, &stage.panes[0]);
    browser.allow_clipboard().await;
    let wrapped = "w".repeat(200);
    pane.print(&format!("日本 (src/main.rs) x\nabcdef\nghijkl\n{wrapped} end"));
    stage.until_text("end").await;

    browser.drag(stage.cell(0, 0).await, stage.cell(4, 0).await).await;
    stage.until_panes("a highlight", |panes| panes[0].count(SELECTED) > 200).await;
    let watch = "addEventListener('keydown', event => window.kept = event.defaultPrevented)";
    browser.run(watch).await;
    stage.copies("日本").await;
    assert_eq!(browser.run("return kept").await, true, "the browser must not open its developer tools");

    stage.hover(stage.cell(8, 0).await).await;
    browser.actions().double_click().perform().await.unwrap();
    stage.copies("src/main.rs").await;
    stage.hover(stage.cell(8, 4).await).await;
    browser.actions().click().click().click().perform().await.unwrap();
    stage.copies(&format!("{wrapped} end")).await;
    stage.drag_with(Key::Alt, (1, 1), (3, 2)).await;
    stage.copies("bc\nhi").await;
    // As behind a proxy that serves plain HTTP, where a page has no `navigator.clipboard`.
    browser.run("await navigator.clipboard.writeText(''); Object.defineProperty(window, 'isSecureContext', {value: false, configurable: true})").await;
    stage.copies("bc\nhi").await;
    browser.run("Object.defineProperty(window, 'isSecureContext', {value: true})").await;

    // Once other text is there, the selection is gone.
    pane.print("\x1b[2;1HABCDEF");
    stage.until_text("ABCDEF").await;
    stage.until_panes("no highlight", |panes| panes[0].count(SELECTED) < 20).await;

    pane.print("\x1b]52;c;c2V0IGJ5IHRoZSBwcm9ncmFt\x07\x1b]52;c;?\x07");
    stage.until_clipboard("set by the program").await;
    browser.type_text("!").await;
    pane.gets("!").await;
}

#[tokio::test]
async fn a_copy_can_be_pasted_back_in_every_engine() {
    for engine in Engine::ALL {
        let stage = Stage::open(engine, 1).await;
        stage.set_modes("\x1b[?2004h").await;
        stage.browser.drag(stage.cell(0, 0).await, stage.cell(5, 0).await).await;
        // A browser fills the clipboard in its own time, and a paste can overtake that.
        let watch = "const write = Clipboard.prototype.writeText;
            Clipboard.prototype.writeText = function (text) { return write.call(this, text).then(() => { window.copied = true }) }";
        stage.browser.run(watch).await;
        stage.browser.press("ctrl+shift+c").await;
        stage.browser.until("window.copied").await;
        stage.browser.press("ctrl+shift+v").await;
        stage.panes[0].gets("\x1b[200~modes\x1b[201~").await;
    }
}

#[tokio::test]
async fn pasted_text_arrives_whole_in_one_bracket_and_files_arrive_as_paths() {
    let stage = Stage::open(Engine::Chromium, 1).await;
    let (browser, pane) = (&stage.browser, &stage.panes[0]);
    browser.allow_clipboard().await;
    stage.set_modes("\x1b[?2004h").await;
    browser.run(r"await navigator.clipboard.writeText('a\x1b[201~b\n')").await;
    browser.press("ctrl+shift+v").await;
    pane.gets("\x1b[200~a[201~b\r\x1b[201~").await;

    // The program reads nothing until it has been seen that its output still flows.
    pane.pause_reading();
    browser.run("await navigator.clipboard.writeText('0123456789'.repeat(100000))").await;
    browser.press("ctrl+shift+v").await;
    pane.print("still flowing");
    stage.until_text("still flowing").await;
    pane.resume_reading();
    pane.gets(&format!("\x1b[200~{}\x1b[201~", "0123456789".repeat(100_000))).await;

    let pasted_file = async || {
        let pasted = until_seen("a path", async || pane.unread(), |bytes| bytes.ends_with("\x1b[201~")).await;
        pane.gets(&pasted).await;
        // A shell must read it as one word.
        let command = format!("cat {}", &pasted[6..pasted.len() - 6]);
        std::process::Command::new("sh").args(["-c", &command]).output().unwrap().stdout
    };
    let copy_image = "const image = new OffscreenCanvas(4, 4);
        image.getContext('2d').fillRect(0, 0, 2, 2);
        await navigator.clipboard.write([new ClipboardItem({'image/png': await image.convertToBlob()})])";
    browser.run(copy_image).await;
    browser.press("ctrl+shift+v").await;
    assert!(pasted_file().await.starts_with(b"\x89PNG"));

    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("it's my notes.txt");
    std::fs::write(&file, "dropped").unwrap();
    let (x, y) = stage.cell(5, 5).await;
    for step in ["dragEnter", "dragOver", "drop"] {
        let data = json!({"items": [], "files": [file], "dragOperationsMask": 1});
        browser.cdp("Input.dispatchDragEvent", json!({"type": step, "x": x, "y": y, "data": data})).await;
    }
    assert_eq!(pasted_file().await, b"dropped");
}

#[tokio::test]
async fn tabs_are_copied_as_tabs_from_the_screen_and_from_history() {
    let stage = Stage::open(Engine::Chromium, 1).await;
    stage.browser.allow_clipboard().await;
    let text = "all:\n\tcc\t\t-o shop        shop.c\n".repeat(40) + "end";
    stage.panes[0].print(&text);
    stage.until_text("end").await;
    stage.command("Select all").await;
    stage.browser.until("document.activeElement.matches('.terminal-input')").await;
    stage.copies(&text).await;
}
