//! What each agent draws for one theme, as a watcher sees it in both.

use overpane_e2e::browser::{Area, Picture};
use overpane_e2e::patience::until_seen;
use overpane_e2e::viewer::Viewer;
use overpane_shared::agent::AgentState::{Blocked, Ready};
use overpane_shared::prompt::Takes;
use overpane_shared::row::Attrs;
use overpane_shared::screen::Screen;
use serde_json::json;

use super::cards::ALLOW;
use super::desk::{Desk, PANE, READING_TIME};
use super::profiles::{CLAUDE, CODEX, GEMINI, OPENCODE, Profile};

/// Lines and blocks, of which programs make frames and shadows.
const FIGURES: std::ops::RangeInclusive<char> = '\u{2500}'..='\u{259f}';

/// Each cell with text, by its contrast, row and column.
fn contrasts(screen: &Screen, pane: &Picture) -> Vec<(f64, usize, u16, String)> {
    let cells =
        screen.rows().iter().enumerate().flat_map(|(at, row)| row.cells().map(move |cell| (at, cell)));
    let measured = cells.filter_map(|(row, cell)| {
        let has_text = cell.text.chars().any(|each| !each.is_whitespace() && !FIGURES.contains(&each));
        let (x, y) = (8.0 + 8.0 * f64::from(cell.col), 4.0 + 17.0 * row as f64);
        let area = Area { x, y, width: 8.0 * f64::from(cell.width), height: 17.0 };
        (has_text && !cell.run.style.attrs.contains(Attrs::HIDDEN))
            .then(|| (pane.crop(area).contrast(), row, cell.col, cell.text.to_owned()))
    });
    measured.collect()
}

impl Desk {
    /// The watcher may not drive, so the agent never hears of another theme.
    async fn start_for_a_watcher(&self, is_dark: bool) {
        let Self { server, browser, profile, .. } = self;
        let launch = json!({
            "argv": [profile.kind],
            "cwd": server.home().join("shop"),
            "size": {"cols": 110, "rows": 32},
            "look": {"is_dark": is_dark, "cell": {"width": 8, "height": 17}},
        });
        let (status, answer) = server.post("/panes", &launch);
        assert!(status < 300, "{answer}");
        browser.open(&server.invite("guest", "viewer").replace("/#", "/pane/p1#")).await;
        if let Some((question, keys)) = profile.first_dialog {
            self.until_screen(question);
            self.until_state(Blocked).await;
            tokio::time::sleep(READING_TIME).await;
            keys.iter().for_each(|key| _ = server.ok(&["keys", PANE, key]));
        }
        self.until_state(Ready).await;
        server.wait_until(PANE, |pane| pane.readiness.takes == Takes::Now);
        browser.run("document.querySelector('.dock').style.display = 'none'").await;
    }

    async fn until_readable_in_both_themes(&self, name: &str) {
        for theme in ["light", "dark"] {
            self.browser.prefer_dark(theme == "dark").await;
            self.browser.until(&format!("document.documentElement.dataset.theme == '{theme}'")).await;
            let look = async || {
                self.browser.run("for (const _ of [1, 2]) await new Promise(requestAnimationFrame)").await;
                let pane = self.browser.picture().await.crop(self.browser.area(".terminal").await);
                let mut cells = contrasts(Viewer::watching(&self.server, PANE).screen(PANE), &pane);
                cells.sort_by(|one, other| one.0.total_cmp(&other.0));
                (cells.len(), cells.into_iter().take(12).collect::<Vec<_>>())
            };
            let (count, worst) = until_seen("all text to be readable", look, |(count, worst)| {
                *count > 40 && worst[0].0 >= 3.0
            })
            .await;
            eprintln!(
                "{} {name}, watched in {theme}: {count} cells, {:.2} at least",
                self.profile.kind, worst[0].0
            );
            self.keep_picture(&format!("{name}-in-{theme}")).await;
        }
    }
}

async fn is_readable(profile: &'static Profile) {
    for theme in ["dark", "light"] {
        let Some(desk) = Desk::prepare(profile).await else { return };
        desk.start_for_a_watcher(theme == "dark").await;
        desk.until_readable_in_both_themes(&format!("{theme}-prompt")).await;
        desk.server.ok(&["prompt", PANE, ALLOW.0]);
        desk.until_screen(profile.question);
        desk.until_readable_in_both_themes(&format!("{theme}-permission")).await;
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn claude_code_is_readable_in_any_theme() {
    is_readable(&CLAUDE).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn codex_is_readable_in_any_theme() {
    is_readable(&CODEX).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn gemini_cli_is_readable_in_any_theme() {
    is_readable(&GEMINI).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn opencode_is_readable_in_any_theme() {
    is_readable(&OPENCODE).await;
}
