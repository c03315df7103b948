//! Colours that a program chose for another theme.

use overpane_e2e::browser::{Area, Engine, Picture};

use super::stage::Stage;

/// Black, white, a dark blue, faint grey on grey, and then text that is concealed.
const LINES: &str = "\x1b[?25l\x1b[38;2;0;0;0mMMMM\n\x1b[38;2;255;255;255mMMMM\n\x1b[38;5;17mMMMM\n\
    \x1b[2;38;5;244;48;5;243mMMMM\x1b[m\n\x1b[8mMMMM\x1b[m\nend";

fn contrast_of_row(pane: &Picture, row: u8) -> f64 {
    pane.crop(Area { x: 8.0, y: 4.0 + 17.0 * f64::from(row), width: 32.0, height: 17.0 }).contrast()
}

#[tokio::test]
async fn both_renderers_keep_text_readable_in_both_themes_and_concealed_text_hidden() {
    let stage = Stage::open(Engine::Chromium, 1).await;
    stage.panes[0].print(LINES);
    stage.until_text("end").await;
    let heard = stage.browser.run("return document.querySelector('.pane-body').textContent").await;
    assert_eq!(heard.as_str().unwrap().matches("MMMM").count(), 4, "a screen reader hears {heard}");
    stage.spy().await;
    for renderer in ["webgl", "dom"] {
        stage.until_renderer(renderer).await;
        for is_dark in [false, true] {
            stage.browser.prefer_dark(is_dark).await;
            let is_right = |panes: &[Picture]| {
                (panes[0].middle()[0] < 128) == is_dark
                    && (0..4).all(|row| contrast_of_row(&panes[0], row) >= 3.0)
                    && contrast_of_row(&panes[0], 4) == 1.0
            };
            stage.until_panes(&format!("readable text from {renderer}"), is_right).await;
        }
        if renderer == "webgl" {
            stage.browser.run("spy.refuse = true; await spy.lose()").await;
        }
    }
}
