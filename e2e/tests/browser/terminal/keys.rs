//! Keys and input methods, against the bytes that a program reads.

use overpane_e2e::browser::{Browser, Engine};
use serde_json::{Value, json};

use super::stage::Stage;

const CTRL: u8 = 2;

/// A key as some platform reports it. `text` is what the browser then types, if it is let.
async fn raw_key(browser: &Browser, key: &str, code: &str, key_code: u8, more: Value) {
    for kind in ["keyDown", "keyUp"] {
        let mut event = json!({"type": kind, "key": key, "code": code, "windowsVirtualKeyCode": key_code});
        event.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        browser.cdp("Input.dispatchKeyEvent", event).await;
    }
}

async fn compose(browser: &Browser, text: &str) {
    browser
        .cdp("Input.imeSetComposition", json!({"text": text, "selectionStart": 1, "selectionEnd": 1}))
        .await;
}

async fn commit(browser: &Browser, text: &str) {
    browser.cdp("Input.insertText", json!({"text": text})).await;
}

#[tokio::test]
async fn keys_reach_the_program_in_the_encoding_that_it_asked_for() {
    for engine in Engine::ALL {
        let stage = Stage::open(engine, 1).await;
        let (browser, pane) = (&stage.browser, &stage.panes[0]);
        let presses = async |cases: &[(&str, &str)]| {
            for (chord, bytes) in cases {
                browser.press(chord).await;
                pane.gets(bytes).await;
            }
        };
        browser.type_text("Hi there!\n").await;
        pane.gets("Hi there!\r").await;
        presses(&[("esc", "\x1b"), ("tab", "\t"), ("ctrl+c", "\x03"), ("shift+enter", "\n")]).await;
        presses(&[("backspace", "\x7f"), ("alt+b", "\x1bb"), ("ctrl+alt+w", "\x17"), ("up", "\x1b[A")]).await;
        stage.set_modes("\x1b[?1h\x1b[>4;2m").await;
        presses(&[("up", "\x1bOA"), ("shift+enter", "\x1b[27;2;13~")]).await;
        stage.set_modes("\x1b[>1u").await;
        presses(&[("esc", "\x1b[27u"), ("ctrl+c", "\x1b[99;5u"), ("shift+enter", "\x1b[13;2u"), ("a", "a")])
            .await;
        stage.set_modes("\x1b[=31u").await;
        presses(&[("a", "\x1b[97;;97u\x1b[97;1:3u")]).await;
    }
}

#[tokio::test]
async fn composed_text_is_sent_once_and_only_when_committed() {
    let stage = Stage::open(Engine::Chromium, 1).await;
    let (browser, pane) = (&stage.browser, &stage.panes[0]);
    for step in ["ㄱ", "가", "간"] {
        compose(browser, step).await;
        browser.until_text(".terminal-preedit", step).await;
    }
    browser.keep_picture("composing").await;
    raw_key(browser, "Enter", "Enter", 229, json!({})).await;
    commit(browser, "간").await;
    pane.gets("간").await;
    assert_eq!(browser.texts(".terminal-preedit").await, [""]);

    // The input method is on, but idle.
    browser.until("document.activeElement.value == ''").await;
    raw_key(browser, "Process", "Escape", 229, json!({})).await;
    raw_key(browser, "Process", "KeyC", 229, json!({"modifiers": CTRL})).await;
    raw_key(browser, "Process", "Comma", 229, json!({})).await;
    commit(browser, "，").await;
    raw_key(browser, "c", "KeyC", 13, json!({"modifiers": CTRL})).await;
    pane.gets("\x1b\x03，\x03").await;

    for (modes, hash, accented) in
        [("", "#", "ê"), ("\x1b[>1u", "#", "ê"), ("\x1b[=24u", "\x1b[35;;35u", "\x1b[0;;234u")]
    {
        stage.set_modes(modes).await;
        // AltGr+3 on a Spanish layout. DevTools cannot hold AltGr, which Linux reports with no other modifier.
        raw_key(browser, "AltGraph", "AltRight", 225, json!({})).await;
        raw_key(browser, "#", "Digit3", 51, json!({"text": "#"})).await;
        pane.gets(hash).await;
        // A dead key as Windows reports it, then as the others do.
        raw_key(browser, "Dead", "BracketLeft", 219, json!({})).await;
        raw_key(browser, "e", "KeyE", 69, json!({"text": "ê"})).await;
        pane.gets(accented).await;
        raw_key(browser, "Dead", "BracketLeft", 229, json!({})).await;
        compose(browser, "^").await;
        raw_key(browser, "e", "KeyE", 229, json!({})).await;
        commit(browser, "ê").await;
        pane.gets(accented).await;
    }
    browser.press("tab").await;
    pane.gets("\x1b[9u").await;
}

#[tokio::test]
async fn ctrl_and_alt_together_type_a_character_on_windows() {
    let browser = Browser::start(Engine::Chromium).await;
    browser
        .cdp("Emulation.setUserAgentOverride", json!({"userAgent": "Mozilla/5.0 (Windows NT 10.0)"}))
        .await;
    let stage = Stage::open_in(browser, 1).await;
    raw_key(&stage.browser, "#", "Digit3", 51, json!({"modifiers": 3, "text": "#"})).await;
    stage.browser.press("enter").await;
    stage.panes[0].gets("#\r").await;
}
