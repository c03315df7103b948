//! Installed fonts, and a font that comes late.

use std::path::{Path, PathBuf};

use overpane_e2e::browser::{Browser, Engine, Options, Picture};
use serde_json::json;

use super::stage::{PAGE, Stage};

const FAMILY: &str = "Tested Nerd Font";

/// With a glyph from the private use area, where a Nerd Font has its icons.
const TEXT: &str = "\x1b[?25lHamburgefonstiv \u{f6c5}";

/// Makes a font that only the test's browser has: DejaVu's heavy slanted face under another name.
fn unusual_font(folder: &Path) -> PathBuf {
    let mut font = dejavu::sans_mono::bold_oblique().to_vec();
    let utf16 = |name: &str| name.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>();
    let old = "DejaVu Sans Mono";
    for (old, new) in [(old.into(), FAMILY.into()), (utf16(old), utf16(FAMILY))] {
        while let Some(at) = font.windows(old.len()).position(|bytes| bytes == old) {
            font[at..at + old.len()].copy_from_slice(&new);
        }
    }
    let path = folder.join("tested.ttf");
    std::fs::write(&path, font).unwrap();
    path
}

fn ink(pane: &Picture) -> usize {
    pane.pixels.iter().map(|pixel| usize::from(pixel[0].saturating_sub(PAGE[0]))).sum::<usize>() / 255
}

#[tokio::test]
async fn an_installed_font_shows_its_glyphs_in_every_engine() {
    let folder = tempfile::tempdir().unwrap();
    for engine in Engine::ALL {
        let stage =
            Stage::open(Options { fonts: vec![unusual_font(folder.path())], ..engine.into() }, 1).await;
        let show = async |style: &str, mark: &str| {
            stage.panes[0].print(&format!("\x1b[2J\x1b[H\x1b[{style}m{TEXT}{mark}\x1b[0m"));
            stage.until_text(mark).await;
            stage.browser.until("document.fonts.status == 'loaded'").await;
            ink(&stage.until_panes("text", |_| true).await[0])
        };
        let (heavy, regular) = (show("1;3", ".").await, show("0", ",").await);
        assert!(heavy > regular * 5 / 4, "{engine:?}: {heavy} against {regular}");
        stage.choose_font(FAMILY).await;
        stage.until_panes("the installed font", |panes| ink(&panes[0]).abs_diff(heavy) < heavy / 12).await;
    }
}

#[tokio::test]
async fn a_font_that_arrives_after_the_output_replaces_every_glyph() {
    let folder = tempfile::tempdir().unwrap();
    let browser = Browser::start(Options {
        fonts: vec![unusual_font(folder.path())],
        waits_for_load: false,
        ..Engine::Chromium.into()
    })
    .await;
    browser.cdp("Page.setFontFamilies", json!({"fontFamilies": {"fixed": FAMILY}})).await;
    // Holds the request until it is disabled.
    browser.cdp("Fetch.enable", json!({"patterns": [{"urlPattern": "*.ttf"}]})).await;
    let stage = Stage::open_in(browser, 1).await;
    stage.panes[0].print(TEXT);
    stage.until_text("Hamburg").await;
    let fallback = stage.until_panes("text in the fallback font", |panes| ink(&panes[0]) > 100).await;

    stage.browser.cdp("Fetch.disable", json!({})).await;
    let late = stage.until_panes("other glyphs", |panes| ink(&panes[0]) < ink(&fallback[0]) * 4 / 5).await;
    stage.browser.reload().await;
    stage.until_panes("the same pixels as when the font is there first", |panes| panes == late).await;
}

#[tokio::test]
async fn settings_say_when_a_font_is_not_installed() {
    let folder = tempfile::tempdir().unwrap();
    let stage =
        Stage::open(Options { fonts: vec![unusual_font(folder.path())], ..Engine::Chromium.into() }, 1).await;
    stage.choose_font("Tested Nerd").await;
    stage.command("Settings").await;
    stage.browser.until_text(".settings .failure", "Tested Nerd is not installed").await;
    stage.browser.keep_picture("font-missing").await;
    stage.browser.click("dialog input[name=font]").await;
    stage.browser.type_text(" Font\t").await;
    stage.browser.until_count(".settings .failure", 0).await;
}
