//! The pixels of text, on both renderers.

use overpane_e2e::browser::{Color, Engine, Options, Picture};
use overpane_e2e::patience::until_seen;

use super::stage::{PAGE, Stage, background};

const RED: Color = [255, 0, 0];
const WHITE: &str = "\x1b[38;2;255;255;255m";

const SAMPLER: &str = "\x1b[0m\x1b[2J\x1b[H\
    plain \x1b[1mbold\x1b[3m both\x1b[22m italic\x1b[0m \x1b[2mdim\x1b[0m \x1b[7minverse\x1b[0m \x1b[9mstruck\x1b[0m \
    \x1b[4msingle\x1b[0m \x1b[4:2mdouble\x1b[0m \x1b[4:3;58;2;255;0;0mcurly\x1b[0m \x1b[4:4mdotted\x1b[0m \x1b[4:5mdashed\x1b[0m\n\
    \x1b[31mred \x1b[32mgreen \x1b[33myellow \x1b[34mblue \x1b[35mmagenta \x1b[36mcyan \x1b[90mgrey\x1b[0m ÅÉgjy_ e\u{301} ⏺ ⏵⏵ ⏸ ✳ ⚠ ✻ ⎿ ❯ ✓ → λ ж\n\
    日本語のテキスト 中文汉字 한국어 ，。 😀 🚀 ❤️ 👍🏽 🇩🇪 👨‍👩‍👧 |\n\
    ╭──┬──╮ ┏━━┳━━┓ ╔══╦══╗ ╒═╤╕╓─╥╖ ┄┄┈┈╌╌ ▁▂▃▄▅▆▇█ ▏▎▍▌▋▊▉ ░▒▓ ╲╱╳\n\
    ├──┼──┤ ┣━━╋━━┫ ╠══╬══╣ ╞═╪╡╟─╫╢ ┆┊╎┇┋╏ ▖▗▘▙▚▛▜▝▞▟ ⠋⠙⠹⣿⣶⣤⣀ 🬀🬋🬗🬻 ╱╲╳\n\
    ╰──┴──╯ ┗━━┻━━┛ ╚══╩══╝ ╘═╧╛╙─╨╜ \x1b[44;30m main \x1b[34;42m\u{e0b0}\x1b[30m ok \u{e0b1} \x1b[0;32m\u{e0b4} \u{e0b6}\u{e0b0}\u{e0b2}\u{e0b3}\u{e0b5}\u{e0b7}\u{e0b8}\u{e0b9}\u{e0ba}\u{e0bb}\u{e0bc}\u{e0bd}\u{e0be}\u{e0bf}\x1b[0m\n\
    end of sampler ";

/// The box around the pixels of exactly one colour: left, top, width and height.
fn extent(picture: &Picture, color: Color) -> Option<[usize; 4]> {
    let places = || (0..picture.pixels.len()).filter(|&at| picture.pixels[at] == color);
    let (xs, ys) = (|| places().map(|at| at % picture.width), || places().map(|at| at / picture.width));
    let (left, top) = (xs().min()?, ys().min()?);
    Some([left, top, xs().max()? + 1 - left, ys().max()? + 1 - top])
}

fn exactly(picture: &Picture, color: Color) -> usize {
    picture.pixels.iter().filter(|pixel| **pixel == color).count()
}

/// How many pixels stand out from the background in one picture, with nothing like them close by in the other.
fn unmatched(one: &Picture, other: &Picture) -> usize {
    let distance = |a: Color, b: Color| a.iter().zip(b).map(|(a, b)| a.abs_diff(b)).max().unwrap();
    let places = (1..one.height - 1).flat_map(|y| (1..one.width - 1).map(move |x| (x, y)));
    let alone = |&(x, y): &(usize, usize)| {
        (0..9).all(|step| distance(one.pixel(x, y), other.pixel(x + step % 3 - 1, y + step / 3 - 1)) > 110)
    };
    places.filter(alone).count()
}

async fn lines_and_blocks_join(stage: &Stage) {
    let (width, height) = stage.cell_pixels().await;
    let rows =
        format!("{WHITE}{}\n\x1b[38;2;255;0;0m{}", "─".repeat(60), format!("{}\n", "█".repeat(60)).repeat(5));
    stage.panes[0].print(&format!("\x1b[0m\x1b[?25l\x1b[2J\x1b[H{rows}"));
    let solid = |picture: &Picture, color| {
        extent(picture, color).map(|[.., w, h]| (w, h)).filter(|(w, h)| exactly(picture, color) == w * h)
    };
    let look = async || {
        let pane = stage.until_panes("the pane", |_| true).await.remove(0);
        let blurred = pane.pixels.iter().filter(|pixel| ![RED, [255; 3], PAGE].contains(pixel)).count();
        (solid(&pane, RED), solid(&pane, [255; 3]).map(|(w, _)| w), blurred)
    };
    let sharp = (Some((60 * width, 5 * height)), Some(60 * width), 0);
    until_seen("solid blocks, an unbroken line and no blur", look, |seen| *seen == sharp).await;
}

#[tokio::test]
async fn both_renderers_draw_the_same_sharp_picture_at_any_pixel_ratio() {
    compare_renderers(&[1.0, 1.25, 2.0].map(|ratio| (Engine::Chromium, ratio))).await;
}

#[tokio::test]
async fn both_renderers_draw_the_same_sharp_picture_in_the_other_engines() {
    compare_renderers(&[(Engine::Firefox, 1.5), (Engine::WebKit, 1.0)]).await;
}

async fn compare_renderers(cases: &[(Engine, f64)]) {
    for &(engine, pixel_ratio) in cases {
        let stage = Stage::open(Options { pixel_ratio, ..Options::with_gpu_compositing(engine) }, 1).await;
        stage.spy().await;
        let mut samplers = Vec::new();
        for renderer in ["webgl", "dom"] {
            stage.until_renderer(renderer).await;
            lines_and_blocks_join(&stage).await;
            stage.panes[0].print(&format!("{SAMPLER}\x1b[?25h"));
            stage.until_text("end of sampler").await;
            stage.browser.until("document.fonts.status == 'loaded'").await;
            let alike = |dom: &[Picture]| {
                samplers.iter().all(|gl| unmatched(gl, &dom[0]) + unmatched(&dom[0], gl) < 150)
            };
            let picture = stage.until_panes("the same sampler on both", alike).await.remove(0);
            stage.browser.keep_picture(&format!("sampler-{engine:?}-{pixel_ratio}-{renderer}")).await;
            samplers.push(picture);
            stage.browser.run("spy.refuse = true; if (spy.canvas()) await spy.lose()").await;
        }
    }
}

#[tokio::test]
async fn a_live_page_follows_zoom_and_theme() {
    let stage = Stage::open(Options::with_gpu_compositing(Engine::Chromium), 1).await;
    stage.browser.set_pixel_ratio(2.0).await;
    stage.browser.until("document.querySelector('canvas.terminals').width == 2560").await;
    lines_and_blocks_join(&stage).await;
    stage.panes[0].print(SAMPLER);
    stage.browser.prefer_dark(false).await;
    stage
        .until_panes("dark text on white", |panes| {
            panes[0].middle() == [255; 3] && panes[0].count([0x1c, 0x24, 0x30]) > 2000
        })
        .await;
    stage.browser.keep_picture("sampler-light").await;
}

#[tokio::test]
async fn wide_cells_end_where_the_emulator_says_and_leave_no_residue() {
    let stage = Stage::open(Engine::Chromium, 1).await;
    let (pane, (cols, _)) = (&stage.panes[0], stage.size());
    // Mode 2027 has clusters measured whole, as agents do.
    pane.print("\x1b[?25l\x1b[?2027h");
    let empty =
        stage.until_panes("an empty pane", |panes| exactly(&panes[0], PAGE) == panes[0].pixels.len()).await;
    for wide in ["❤️", "🇩🇪", "👨‍👩‍👧", "😀", "日"] {
        // Twice: at the start of a row, and from the last column, where it has to wrap.
        pane.print(&format!(
            "\x1b[H{wide}{} \x1b[0m\x1b[1;{cols}H{wide}{0} \x1b[0m",
            background([0, 0, 255])
        ));
        let marked =
            stage.until_panes(wide, |panes| extent(&panes[0], [0, 0, 255]) == Some([8 + 16, 4, 8, 34])).await;
        let picture = &marked[0];
        let inked: Vec<_> = (0..picture.pixels.len())
            .filter(|&at| ![PAGE, [0, 0, 255]].contains(&picture.pixels[at]))
            .collect();
        assert!(
            inked.len() > 100 && inked.iter().all(|at| (7..24).contains(&(at % picture.width))),
            "{wide}"
        );
        if matches!(wide, "❤️" | "🇩🇪" | "😀") {
            assert!(
                picture.pixels.iter().any(|[red, _, blue]| red.saturating_sub(*blue) > 150),
                "{wide} has no colour"
            );
        }
        pane.print("\x1b[2J");
        stage.until_panes("no residue", |panes| panes == empty).await;
    }

    for (shape, size) in [(2, (8, 17)), (4, (8, 2)), (6, (2, 17))] {
        pane.print(&format!("\x1b]12;#ff0000\x07\x1b[?25h\x1b[{shape} q"));
        stage
            .until_panes("the cursor's shape", |panes| {
                extent(&panes[0], RED).map(|[.., w, h]| (w, h)) == Some(size)
            })
            .await;
    }
}

#[tokio::test]
async fn endless_styles_and_glyphs_leave_every_pane_right() {
    let stage = Stage::open(Options { pixel_ratio: 2.0, ..Engine::Chromium.into() }, 2).await;
    let (busy, calm) = (&stage.panes[0], &stage.panes[1]);
    stage.focus(0).await;
    stage.spy().await;
    calm.print("\x1b[?25lcalm 日本語 😀 ╭─╮");
    let styles: String =
        (0..100_000u32).map(|n| background([(n >> 16) as u8, (n >> 8) as u8, n as u8]) + " ").collect();
    busy.print(&format!("\x1b[?25l{styles}\x1b[0m\nstyled"));
    stage.until_text("styled").await;
    let (width, height) = stage.cell_pixels().await;
    stage.until_panes("the last style", |panes| exactly(&panes[0], [1, 0x86, 0x9f]) == width * height).await;

    // Each screenful is new to the atlas, and together they overflow the largest.
    let (cols, rows) = stage.size();
    let mut ideographs = '一'..='鿐';
    for screen in 0..8000usize.div_ceil(cols / 2 * (rows - 1)) {
        let text: String = ideographs.by_ref().take(cols / 2 * (rows - 1)).collect();
        busy.print(&format!("\x1b[2J\x1b[H{text}\nscreen {screen}"));
        stage.until_text(&format!("screen {screen}")).await;
    }
    calm.print(" more");
    stage.focus(1).await;
    stage.until_text("more").await;
    assert!(stage.diagnostic("Atlas resets").await >= 3);
    let strained = stage.until_panes("both panes", |_| true).await;
    stage.browser.run("await spy.lose()").await;
    stage.browser.until("spy.canvas()").await;
    stage.until_panes("the same pixels from a fresh atlas", |panes| panes == strained).await;
}
