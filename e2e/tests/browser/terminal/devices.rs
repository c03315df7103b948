//! A desk, a tablet and a phone on one pane.

use overpane_e2e::browser::{Browser, Engine, PHONE, TABLET, VIEWPORT};
use overpane_e2e::patience::until_seen;
use overpane_e2e::viewer::Viewer;
use serde_json::json;

use super::stage::{SELECTED, Stage, background};

const DESK: (usize, usize) = (166, 50);
const ROWS: &str = "[...document.querySelector('.rows').children].map(row => row.textContent)";

/// Every part of it names it, so that any row at any width tells which line it is from.
fn line(number: usize) -> String {
    format!("<{number:04}> ").repeat(20) + "end"
}

impl Stage {
    async fn at_a_desk() -> Self {
        let stage = Self::open(Engine::Chromium, 1).await;
        let (cols, rows) = stage.size();
        let (wider, higher) = (8 * (DESK.0 - cols) as u32, 17 * (DESK.1 - rows) as u32);
        stage.browser.set_viewport(VIEWPORT.0 + wider, VIEWPORT.1 + higher).await;
        stage.until_size(|size| size == DESK).await;
        stage
    }

    async fn until_size(&self, good: impl Fn((usize, usize)) -> bool) {
        until_seen("the pane's size", async || self.size(), |size| good(*size)).await;
    }

    async fn add_device(&self, screen: (u32, u32)) -> Browser {
        let device = Browser::start(Engine::Chromium).await;
        device.prefer_dark(true).await;
        device.become_touch_screen(screen).await;
        device.open(&self.server.link(Some("p1"))).await;
        device.allow_clipboard().await;
        device.area(".fit").await;
        device
    }
}

/// The number of the line that is at the top, once it is as wanted.
async fn until_top(browser: &Browser, good: impl Fn(u64) -> bool) -> u64 {
    let top = format!("Number({ROWS}.join('').match(/(\\d{{4}})/)[1])");
    browser.until_value(&top, |top| top.as_u64().is_some_and(&good)).await.as_u64().unwrap()
}

/// Waits until the rows fill the box's width, in a font of 12 pixels or more, whose cell is over 7 wide.
async fn until_readable(device: &Browser) {
    let width = "document.querySelector('.terminal').clientWidth";
    let cell = format!("{width} / Math.max(...{ROWS}.map(row => row.length))");
    device.until_value(&cell, |cell| cell.as_f64().is_some_and(|cell| (7.2..10.0).contains(&cell))).await;
}

#[tokio::test]
async fn each_device_scrolls_selects_types_and_turns_and_the_desk_notices_nothing() {
    let stage = Stage::at_a_desk().await;
    let (desk, pane) = (&stage.browser, &stage.panes[0]);
    desk.allow_clipboard().await;
    pane.print(&(0..600).map(|number| line(number) + "\n").collect::<String>());
    stage.until_text("<0599>").await;
    desk.type_text("d").await;
    pane.gets("d").await;
    desk.press("shift+pageup").await;
    let desk_top = until_top(desk, |top| top < 520).await;
    desk.drag(stage.cell(0, 3).await, stage.cell(13, 3).await).await;
    let selected = &line(desk_top as usize + 3)[..13];
    stage.copies(selected).await;
    let desk_rows = desk.run(&format!("return {ROWS}")).await;
    // Even a resize that is taken back at once begins another.
    let epoch = || Viewer::watching(&stage.server, "p1").screen("p1").head().epoch;
    let first_epoch = epoch();

    let devices = [(stage.add_device(TABLET).await, TABLET), (stage.add_device(PHONE).await, PHONE)];
    for (device, (width, height)) in &devices {
        device.until_text(".rows", "<0599> end").await;
        until_readable(device).await;
        device.keep_picture(&format!("devices-{width}")).await;
        let (bottom, area) = (until_top(device, |_| true).await, device.area(".terminal").await);
        device.swipe(area.at(0.5, 0.1), area.at(0.5, 0.9), false).await;
        let rows = (area.height * 0.8 / 17.0) as u64;
        let rows_of_a_line = 143u64.div_ceil((area.width as u64 - 18) / 8);
        let top = until_top(device, |top| top.abs_diff(bottom - rows / rows_of_a_line) <= 1).await;

        device.touch("Start", &[(area.x + 30.0, area.y + 60.0)]).await;
        device.until_picture("a selection", |picture| picture.count(SELECTED) > 100).await;
        device.touch("End", &[]).await;
        device.operate(".terminal-menu button", "Copy").await;
        let copied =
            device.until_value("await navigator.clipboard.readText()", |text| text != selected).await;

        for screen in [(*height, *width), (*width, *height)] {
            let before = device.run(&format!("return {ROWS}.length")).await;
            device.become_touch_screen(screen).await;
            device.until_value(&format!("{ROWS}.length"), |rows| *rows != before).await;
            until_top(device, |now| now.abs_diff(top) <= 1).await;
            device.keep_picture(&format!("devices-{width}-turned-{}", screen.0)).await;
        }
        assert!(copied.as_str().is_some_and(|word| word.contains('0') && word.len() <= 6), "{copied}");

        device.tap(".key-bar [data-key=esc]").await;
        device.tap(".key-bar .type").await;
        device.cdp("Input.insertText", json!({"text": "t"})).await;
        pane.gets("\x1bt").await;
        device.until_text(".rows", "<0599> end").await;

        assert_eq!((stage.size(), desk.run(&format!("return {ROWS}")).await), (DESK, desk_rows.clone()));
        desk.run("await navigator.clipboard.writeText('')").await;
        stage.copies(selected).await;
        assert_eq!(device.errors().await, [""; 0]);
    }
    assert_eq!(epoch(), first_epoch);
}

#[tokio::test]
async fn a_phone_follows_a_programs_cursor_and_borrows_the_size_only_when_asked() {
    const GREEN: [u8; 3] = [0, 255, 0];
    let stage = Stage::at_a_desk().await;
    let (phone, pane) = (stage.add_device(PHONE).await, &stage.panes[0]);
    let until_whole_cells = async |count: usize| {
        let is_whole = |pixels: usize| (count * 7 * 14..=count * 8 * 17).contains(&pixels);
        phone.until_picture("the cells at the cursor", |picture| is_whole(picture.count(GREEN))).await;
    };
    pane.print(&format!("\x1b[?1049h\x1b[2;2H{}    \x1b[m", background(GREEN)));
    until_whole_cells(4).await;
    pane.print(&format!("\x1b[49;150H{}          \x1b[m", background(GREEN)));
    until_whole_cells(10).await;
    phone.keep_picture("devices-panned").await;
    assert_eq!(stage.size(), DESK);

    phone.tap(".fit").await;
    stage.until_size(|(cols, _)| cols == 46).await;
    stage.browser.area(".fit").await;
    stage.browser.type_text("x").await;
    pane.gets("x").await;
    assert_eq!(stage.size().0, 46);
    phone.open("about:blank").await;
    stage.until_size(|size| size == DESK).await;
    stage.browser.until_count(".fit", 0).await;
}
