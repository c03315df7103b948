//! Fingers, the key bar, and keyboards on the screen.

use overpane_e2e::browser::{Browser, Color, Engine, PHONE, Picture, near};
use overpane_e2e::patience::until_seen;
use serde_json::{Value, json};

use super::stage::{SELECTED, Stage, background};

const GREEN: Color = [0, 255, 0];
const IPAD: &str = "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 Safari/605.1.15";
const ANDROID: &str = "Mozilla/5.0 (Linux; Android 14; K) AppleWebKit/537.36 Mobile Safari/537.36";

/// The number in the first row on the page.
const TOP_LINE: &str = "parseInt(document.querySelector('.rows').firstChild.textContent.slice(5))";

fn has(picture: &Picture, color: Color) -> bool {
    picture.pixels.iter().any(|pixel| near(*pixel, color))
}

impl Stage {
    async fn on_touch_screen(agent: &str, size: (u32, u32)) -> Self {
        let stage = Self::open(Engine::Chromium, 1).await;
        stage.browser.cdp("Emulation.setUserAgentOverride", json!({"userAgent": agent})).await;
        stage.browser.become_touch_screen(size).await;
        stage.browser.area(".key-bar").await;
        stage.until_fitted(17.0).await;
        stage
    }

    /// Waits until the terminal fills its box with rows this high, on the page too.
    async fn until_fitted(&self, row: f64) {
        let look = async || {
            let shown = self.browser.run("return document.querySelector('.rows').children.length").await;
            (self.browser.area(".terminal").await, self.size(), shown)
        };
        until_seen("the terminal to fit", look, |(area, (cols, rows), shown)| {
            let width = (row * 8.0 / 17.0).round();
            (*cols, *rows) == (((area.width - 18.0) / width) as usize, ((area.height - 8.0) / row) as usize)
                && *shown == *rows
        })
        .await;
    }

    async fn bar(&self, key: &str) {
        self.browser.tap(&format!(".key-bar [data-key='{key}']")).await;
    }

    async fn until_held(&self, count: usize) {
        self.browser.until_count(".key-bar [aria-pressed=true]", count).await;
    }

    async fn print_lines(&self) {
        self.panes[0].print(&(0..900).map(|line| format!("line {line}\n")).collect::<String>());
        self.until_text("line 899").await;
    }

    async fn until_top_line(&self, good: impl Fn(i64) -> bool) -> i64 {
        let is_good = |line: &Value| line.as_i64().is_some_and(&good);
        self.browser.until_value(TOP_LINE, is_good).await.as_i64().unwrap()
    }

    /// Waits until the program has read a text that many times or more, and then for a key that must follow at once.
    async fn gets_only(&self, repeated: &str, least: usize) {
        let pane = &self.panes[0];
        until_seen(repeated, async || pane.unread(), |read| read.matches(repeated).count() >= least).await;
        self.bar("tab").await;
        let read = until_seen("a tab", async || pane.unread(), |read| read.contains('\t')).await;
        pane.gets(&(repeated.repeat(read.matches(repeated).count()) + "\t")).await;
    }
}

async fn insert(browser: &Browser, text: &str) {
    browser.cdp("Input.insertText", json!({"text": text})).await;
}

/// Over that many characters at the start of the box, as when a keyboard reopens a word.
async fn compose(browser: &Browser, text: &str, reopened: usize) {
    let end = text.chars().count();
    let mut word = json!({"text": text, "selectionStart": end, "selectionEnd": end});
    if reopened > 0 {
        (word["replacementStart"], word["replacementEnd"]) = (json!(0), json!(reopened));
    }
    browser.cdp("Input.imeSetComposition", word).await;
}

#[tokio::test]
async fn an_ipad_gets_a_key_bar_and_every_keyboard_types_each_key_once() {
    let stage = Stage::on_touch_screen(IPAD, (1024, 700)).await;
    let (browser, pane) = (&stage.browser, &stage.panes[0]);
    for (key, bytes) in [("esc", "\x1b"), ("tab", "\t"), ("⇧tab", "\x1b[Z"), ("enter", "\r")] {
        stage.bar(key).await;
        pane.gets(bytes).await;
    }
    stage.bar("ctrl").await;
    stage.until_held(1).await;
    insert(browser, "c").await;
    insert(browser, "c").await;
    pane.gets("\x03c").await;
    stage.until_held(0).await;
    stage.bar("ctrl").await;
    stage.bar("alt").await;
    stage.until_held(2).await;
    stage.bar("ctrl").await;
    stage.until_held(1).await;
    browser.press("b").await;
    pane.gets("\x1bb").await;

    stage.set_modes("\x1b[?1h").await;
    for (key, bytes) in [("left", "\x1bOD"), ("down", "\x1bOB"), ("right", "\x1bOC")] {
        stage.bar(key).await;
        stage.gets_only(bytes, 1).await;
    }
    browser.touch("Start", &[browser.area("[data-key=up]").await.middle()]).await;
    until_seen("a held arrow to repeat", async || pane.unread(), |read| read.len() >= 9).await;
    browser.touch("End", &[]).await;
    stage.gets_only("\x1bOA", 3).await;

    // Dictation revises what it has heard, and an input method's text waits until it is chosen.
    insert(browser, "git statue").await;
    browser.run("document.activeElement.setSelectionRange(4, 10)").await;
    insert(browser, "status").await;
    compose(browser, "ni", 0).await;
    insert(browser, "你").await;
    browser.press("backspace").await;
    browser.press("enter").await;
    browser.press("backspace").await;
    pane.gets("git statue\x7fs你\x7f\r\x7f").await;

    // A keyboard that is attached needs no tap first.
    for (key, bytes) in [("esc", "\x1b"), ("x", "x")] {
        browser.run("document.activeElement.blur()").await;
        browser.press(key).await;
        pane.gets(bytes).await;
    }

    browser.cdp("Emulation.setUserAgentOverride", json!({"userAgent": ANDROID})).await;
    browser.press("enter").await;
    compose(browser, "hel", 0).await;
    pane.gets("\rhel").await;
    compose(browser, "hello", 0).await;
    insert(browser, "hello").await;
    pane.gets("lo").await;
    browser.press("backspace").await;
    compose(browser, "hell", 4).await;
    insert(browser, "hell").await;
    pane.gets("\x7f").await;
    // Other keyboards reopen the word first, and delete within it.
    compose(browser, "hel", 4).await;
    insert(browser, "hel").await;
    stage.bar("ctrl").await;
    stage.until_held(1).await;
    compose(browser, "d", 0).await;
    stage.bar("esc").await;
    pane.gets("\x7f\x04\x1b").await;
    assert_eq!(browser.errors().await, [""; 0]);
}

#[tokio::test]
async fn a_finger_scrolls_with_momentum_selects_and_turns_a_programs_wheel() {
    let stage = Stage::on_touch_screen(ANDROID, PHONE).await;
    let (browser, pane) = (&stage.browser, &stage.panes[0]);
    browser.allow_clipboard().await;
    stage.print_lines().await;
    let (bottom, start) = (stage.until_top_line(|_| true).await, stage.cell(20, 10).await);
    let ten_rows_down = (start.0, start.1 + 170.0);
    browser.swipe(start, ten_rows_down, false).await;
    stage.until_top_line(|line| line == bottom - 10).await;
    browser.swipe(start, ten_rows_down, true).await;
    stage.until_top_line(|line| line < bottom - 50).await;
    browser.tap(".terminal-to-bottom").await;
    stage.until_top_line(|line| line == bottom).await;

    pane.print("\x1b[2J\x1b[Hsee src/main.rs and then\nhttps://example.invalid/a");
    stage.until_text("example").await;
    let hold = async |from, to: Option<_>| {
        browser.touch("Start", &[from]).await;
        stage.until_panes("a selection", |panes| has(&panes[0], SELECTED)).await;
        if let Some(to) = to {
            browser.touch("Move", &[to]).await;
        }
        browser.touch("End", &[]).await;
    };
    let choose = async |label| {
        browser.tap_button(browser.area_with(".terminal-menu button", label).await.middle()).await;
        browser.until_count(".terminal-menu", 0).await;
    };
    hold(stage.cell(8, 0).await, Some(stage.cell(17, 0).await)).await;
    choose("Copy").await;
    stage.until_clipboard("src/main.rs and").await;
    browser.tap_at(start).await;
    stage.until_panes("no selection", |panes| !has(&panes[0], SELECTED)).await;
    hold(stage.cell(8, 1).await, None).await;
    browser.until_text(".terminal-menu", "Open example.invalid/a").await;
    browser.keep_picture("long-press").await;
    choose("Paste").await;
    pane.gets("src/main.rs and").await;

    // Ten rows are the finger's own, and the rest is momentum, which a key ends.
    stage.set_modes("\x1b[?1049h").await;
    browser.swipe(start, ten_rows_down, true).await;
    stage.gets_only("\x1b[A", 20).await;
    stage.set_modes("\x1b[?1000h\x1b[?1006h").await;
    browser.tap_at(start).await;
    pane.gets("\x1b[<0;21;11M\x1b[<0;21;11m").await;
    browser.swipe(ten_rows_down, start, true).await;
    let last = "\x1b[<65;21;11M";
    let read = until_seen("momentum", async || pane.unread(), |read| read.matches(last).count() > 8).await;
    assert!(read.split_terminator('M').all(|report| report.starts_with("\x1b[<65;21;")), "{read:?}");
    assert_eq!(browser.errors().await, [""; 0]);
}

#[tokio::test]
async fn a_terminal_follows_rotation_notches_the_keyboard_and_a_pinch() {
    let stage = Stage::on_touch_screen(ANDROID, (PHONE.1, PHONE.0)).await;
    let (browser, pane) = (&stage.browser, &stage.panes[0]);
    browser.until_count(".narrow", 1).await;
    browser.keep_picture("sideways").await;
    browser.become_touch_screen(PHONE).await;
    browser.cdp("Emulation.setSafeAreaInsetsOverride", json!({"insets": {"top": 47, "bottom": 34}})).await;
    let edges = "[document.querySelector('.pane').getBoundingClientRect().top,
        document.querySelector('.key-bar').getBoundingClientRect().bottom]";
    browser.until_value(edges, |edges| *edges == json!([47, 810])).await;
    stage.until_fitted(17.0).await;

    // As iOS does it: the layout keeps its height, and is pushed up a little.
    let keyboard = async |height: u32, top: u32| {
        let script = format!(
            "for (const [name, value] of [['height', {height}], ['offsetTop', {top}]])
                Object.defineProperty(visualViewport, name, {{value, configurable: true}});
            visualViewport.dispatchEvent(new Event('resize'))"
        );
        browser.run(&script).await;
    };
    stage.print_lines().await;
    pane.print(&format!("{}prompt\x1b[m", background(GREEN)));
    keyboard(500, 30).await;
    browser.until_value(edges, |edges| *edges == json!([77, 530])).await;
    stage.until_fitted(17.0).await;
    stage.until_panes("the cursor's row", |panes| has(&panes[0], GREEN)).await;
    keyboard(PHONE.1, 0).await;
    browser.until_value(edges, |edges| *edges == json!([47, 810])).await;

    // Another's size stands, so a program's own screen is panned, and a pinch magnifies it.
    stage.server.ok(&["resize", &pane.id, "120x40"]);
    pane.print(&format!("\x1b[?1049h\x1b[1;111H{}\x1b[K\x1b[m\x1b[Hfull screen", background(GREEN)));
    stage.until_text("full screen").await;
    let green = |panes: &[Picture]| panes[0].pixels.iter().filter(|pixel| near(**pixel, GREEN)).count();
    stage.until_panes("the right edge out of sight", |panes| green(panes) == 0).await;
    for _ in 0..2 {
        browser.swipe((370.0, 300.0), (20.0, 300.0), false).await;
    }
    stage.until_panes("ten cells of 8 by 17", |panes| green(panes) == 1360).await;
    let corner = browser.area(".terminal").await.at(0.5, 0.0);
    browser.pinch((corner.0, corner.1 + 5.0), 160.0, 60.0).await;
    stage.until_panes("ten cells of 3 by 6", |panes| green(panes) == 180).await;
    assert_eq!(stage.size(), (120, 40));

    // Its driver gets a larger font instead.
    stage.bar("esc").await;
    stage.until_fitted(17.0).await;
    browser.pinch((195.0, 300.0), 100.0, 200.0).await;
    stage.until_fitted(34.0).await;
    browser.until("JSON.parse(localStorage['overpane.settings']).font_size == 26").await;
    assert_eq!(browser.run("return visualViewport.scale").await, 1);
    assert_eq!(browser.errors().await, [""; 0]);
}

/// Its driver has no fingers, so a script makes their events, and a mouse presses the buttons.
#[tokio::test]
async fn the_touch_views_work_in_webkit() {
    let stage = Stage::open(Engine::WebKit, 1).await;
    let (browser, pane) = (&stage.browser, &stage.panes[0]);
    stage.command("Settings").await;
    browser.click_at(browser.area_with("dialog .touch-keys button", "On").await.middle()).await;
    browser.area(".key-bar").await;
    browser.press("esc").await;
    browser.until_count("dialog", 0).await;
    browser.set_viewport(600, 720).await;
    browser.until_count(".narrow .key-bar", 1).await;
    stage.until_fitted(17.0).await;
    browser.click("[data-key=esc]").await;
    browser.click("[data-key=ctrl]").await;
    stage.until_held(1).await;
    browser.type_text("cab").await;
    browser.press("backspace").await;
    pane.gets("\x1b\x03ab\x7f").await;

    stage.print_lines().await;
    let bottom = stage.until_top_line(|_| true).await;
    let finger = async |steps: &str| {
        let script = format!(
            "for (const [kind, clientY, value] of {steps}) {{
                const init = {{pointerType: 'touch', pointerId: 7, isPrimary: true, clientX: 20, clientY, bubbles: true}};
                const event = Object.defineProperty(new PointerEvent('pointer' + kind, init), 'timeStamp', {{value}});
                document.querySelector('.terminal').dispatchEvent(event);
            }}"
        );
        browser.run(&script).await;
    };
    finger("[['down', 200, 0]]").await;
    stage.until_panes("a selection", |panes| has(&panes[0], SELECTED)).await;
    finger("[['up', 200, 600]]").await;
    browser.until_text(".terminal-menu", "Copy").await;
    browser.keep_picture("webkit-pane").await;
    finger("[['down', 200, 0], ['move', 285, 30], ['move', 370, 60], ['up', 370, 70]]").await;
    stage.until_top_line(|line| line < bottom - 40).await;

    browser.click("[aria-label=Back]").await;
    browser.until_text(".inbox", "Nothing waits").await;
    browser.click(".views button").await;
    browser.area("[data-item=p1]").await;
    browser.keep_picture("webkit-panes").await;
    browser.click("[data-item=p1]").await;
    browser.until_count(".narrow .key-bar", 1).await;
}
