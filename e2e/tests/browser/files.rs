//! A task's Files in the page, on a desk and on a tablet.

use std::fs;

use overpane_e2e::browser::{Area, Browser, Color, Engine, TABLET};
use overpane_e2e::patience::until_seen;
use overpane_e2e::repo::Repo;
use overpane_e2e::server::Server;
use overpane_e2e::stand_in::{boxed, prompts_taken, with_boxed_agent};
use serde_json::json;

use crate::page::Visit;

/// In the dark theme.
const CURRENT_MATCH: Color = [0x5a, 0xa9, 0xff];
const KEYWORD: Color = [0xb9, 0xa2, 0xf7];

const SHOWN: &str = ".opened.shown";

fn project<'a>(server: &'a Server, files: &[(&str, &str)]) -> Repo<'a> {
    let repo = Repo::with(server, "shop", files);
    assert_eq!(server.post("/projects", &json!({"path": repo.path})).0, 200);
    repo
}

fn with_cat_as_editor() -> Server {
    let mut server = Server::prepare();
    server.env.insert("EDITOR".into(), "cat".into());
    server.serve();
    server
}

fn row(path: &str) -> String {
    format!(".file-row[data-path={}]", json!(path))
}

fn shown(selector: &str) -> String {
    format!("{SHOWN} {selector}")
}

async fn until_file(repo: &Repo<'_>, name: &str, text: &str) {
    let read = async || fs::read_to_string(repo.path.join(name)).ok();
    until_seen(name, read, |seen| seen.as_deref() == Some(text)).await;
}

async fn until_tabs(browser: &Browser, names: &[&str]) {
    let tabs = "[...document.querySelectorAll('.open-tabs .label')].map(tab => tab.textContent)";
    browser.until_value(tabs, |tabs| *tabs == json!(names)).await;
}

/// Waits until something is what a finger would hit in its middle, and so is neither hidden nor scrolled away.
async fn until_in_sight(browser: &Browser, selector: &str) -> Area {
    let hit = "document.elementFromPoint(r.x + Math.min(r.width / 2, 20), r.y + r.height / 2)";
    let check = format!("(e, r = e.getBoundingClientRect()) => e.contains({hit})");
    browser.until(&format!("({check})(document.querySelector({}))", json!(selector))).await;
    browser.area(selector).await
}

async fn go_to(visit: &Visit, letters: &str) {
    visit.browser.click("[name='Go to file']").await;
    visit.browser.type_text(&format!("{letters}\n")).await;
}

#[tokio::test]
async fn a_path_in_a_terminal_opens_its_line_and_an_edit_never_overwrites_anothers() {
    let visit = Visit::prepare(Engine::Chromium, with_cat_as_editor).await;
    let (browser, server) = (&visit.browser, &visit.server);
    browser.set_viewport(1600, 800).await;
    let line =
        |number| format!("pub fn order_{number}() -> &'static str {{ \"é\" }} // {}\r\n", "wide ".repeat(60));
    let long: String = (1..=300).map(line).chain([format!("{:400}// far end", "")]).collect();
    let repo = project(server, &[("src/orders.rs", &long), ("it's \"é\".txt", "one\r\ntwo")]);
    (0..200).for_each(|number| repo.write(&format!("many/{number:03}.txt"), ""));
    let pane = server.run(&["--cwd", "shop/src", "--", "sh", "-c", "echo orders.rs:200:4; cat"]);
    visit.sign_in(Some(&pane)).await;
    visit.until_screen("orders.rs:200").await;
    let terminal = browser.area(".focused .terminal-text").await;
    browser.actions().move_to(terminal.x as i64 + 30, terminal.y as i64 + 10).perform().await.unwrap();
    browser.until_text(".terminal-link", "orders.rs:200").await;
    let control = thirtyfour::Key::Control;
    browser.actions().key_down(control.clone()).click().key_up(control).perform().await.unwrap();

    let aimed = until_in_sight(browser, ".source .aimed[data-line='200']").await;
    browser.until_picture("syntax colours", |picture| picture.crop(aimed).count(KEYWORD) > 0).await;
    assert!(browser.texts(".source [data-line]").await.len() < 100);

    // A long line passes under the gutter, whose pixels stay as they are.
    let gutter = browser.area(".aimed .gutter").await;
    let beside = Area { x: gutter.x + gutter.width, width: 200.0, ..gutter };
    let before = browser.picture().await;
    browser.run("document.querySelector('.source').scrollLeft = 333").await;
    let after = browser
        .until_picture("the line to move", |picture| picture.crop(beside) != before.crop(beside))
        .await;
    assert_eq!(browser.area(".aimed .gutter").await, gutter);
    assert!(after.crop(gutter) == before.crop(gutter));
    browser.run("document.querySelector('.source').scrollLeft = 0; document.querySelector('.source').scrollTop = 0").await;
    visit.click(SHOWN, "Blame").await;
    browser.until_text(".origin", "Tester · First").await;
    visit.keep_pictures("files-source").await;

    // A list that is taller than the window ends within it, and holds only the rows in view.
    browser.click(&row("many")).await;
    until_in_sight(browser, &row("many/000.txt")).await;
    assert!(browser.texts(".file-row").await.len() < 100);
    browser.run("document.querySelector('.file-tree .long-list').scrollTop = 1e6").await;
    let odd = "it's \"é\".txt";
    let last = until_in_sight(browser, &row(odd)).await;
    assert!(last.y + last.height <= 801.0, "{last:?}");

    browser.click(&row(odd)).await;
    until_tabs(browser, &[odd]).await;
    visit.click(SHOWN, "Edit").await;
    visit.until_keyboard_in("[name=file]").await;
    browser.type_text("new\n").await;
    browser.press("ctrl+s").await;
    until_file(&repo, odd, "new\r\none\r\ntwo").await;
    browser.until_count(&format!("{}[data-mark=modified]", row(odd)), 1).await;
    browser.until_count(".open-tabs [title='Not saved']", 0).await;

    // Edits outlast a look at the terminals, and a change on disk.
    browser.type_text("mine ").await;
    browser.click("[data-tool=Terminals]").await;
    browser.until_count(".files", 0).await;
    browser.click("[data-tool=Files]").await;
    browser.until_count("[name=file]", 1).await;
    repo.write(odd, "theirs");
    browser.until_text(".files-trouble", "has changed on disk").await;
    visit.keep_pictures("files-editor").await;
    visit.click(SHOWN, "Save as…").await;
    visit.until_keyboard_in("dialog [name=path]").await;
    browser.press("ctrl+a").await;
    browser.type_text("mine.txt\n").await;
    until_file(&repo, "mine.txt", "new\r\nmine one\r\ntwo").await;
    assert_eq!(repo.read(odd), "theirs");
    browser.until_count("dialog", 0).await;

    visit.click(".files-side > nav", "Search").await;
    visit.until_keyboard_in("[name='Search in files']").await;
    browser.type_text("order_29").await;
    browser.until_count(".file-row.hit", 11).await;
    browser.click(".file-row.hit").await;
    until_in_sight(browser, &shown(".aimed[data-line='29']")).await;
    visit.keep_pictures("files-search").await;
    browser.press("ctrl+f").await;
    visit.until_keyboard_in("[name=Find]").await;
    browser.type_text("far end").await;
    browser.until_text("[data-line='301'] mark.current", "far end").await;
    until_in_sight(browser, "mark.current").await;

    // The old listing stays while the folder is away.
    visit.click(".files-side > nav", "Files").await;
    until_in_sight(browser, &row("src/orders.rs")).await;
    let away = server.home().join("away");
    fs::rename(&repo.path, &away).unwrap();
    visit.click(".files-side > nav", "Files").await;
    browser.until_text(".files-troubles", "/shop: it is not there").await;
    browser.until_count(&row("src/orders.rs"), 1).await;
    visit.keep_pictures("files-gone").await;
    fs::rename(&away, &repo.path).unwrap();
    browser.run("document.querySelector('.files-troubles button')?.click()").await;
    browser.until_count(".files-troubles > *", 0).await;
    browser.run("document.querySelector('.file-tree .long-list').scrollTop = 1e6").await;
    until_in_sight(browser, &row("mine.txt")).await;

    browser.click(&format!("{} .icon-button", row(odd))).await;
    visit.click("dialog", "Open in $EDITOR").await;
    visit.until_screen("theirs").await;
    visit.assert_quiet_but_for(&["status of 404"]).await;
}

#[tokio::test]
async fn previews_run_nothing_and_find_brings_its_match_into_sight() {
    let visit = Visit::prepare(Engine::Chromium, Server::start).await;
    let (browser, server) = (&visit.browser, &visit.server);
    browser.set_viewport(1600, 800).await;
    let script = "<script>window.ran = true</script>";
    let svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="80" height="60">{script}<rect width="80" height="60" fill="#0f0"/></svg>"##
    );
    let guide = format!(
        "# The guide\n\nA first needle here, with `code` and [a page](../page.html).\n\n![Logo](my%20logo.svg)\n\n{script}\n\n\
         - one\n- **two**\n\n|a|b|\n|-|-|\n|1|2|\n\n{}The last **Needle** here.\n",
        "Words.\n\n".repeat(80)
    );
    let large = "x".repeat(3 << 20);
    let files = [
        ("docs/guide.md", &*guide),
        ("docs/my logo.svg", &svg),
        ("page.html", script),
        ("large.log", &large),
    ];
    project(server, &files);
    visit.sign_in(Some(&server.run(&["--cwd", "shop", "--", "cat"]))).await;
    visit.until_focus("p1").await;
    browser.operate("[data-tool=Files]", "").await;
    browser.click("[name='Go to file']").await;
    browser.type_text("dg").await;
    browser.until_count(".file-row.named", 2).await;
    visit.keep_pictures("files-names").await;
    go_to(&visit, "ui").await;
    browser.until_text(".prose pre", script).await;
    let logo = until_in_sight(browser, ".prose img").await;
    browser.until_picture("the logo", |picture| picture.at(logo.middle()) == [0, 255, 0]).await;

    browser.click(&shown("[aria-label=Find]")).await;
    visit.until_keyboard_in("[name=Find]").await;
    browser.type_text("needle here").await;
    browser.until_text("mark.current", "needle here").await;
    browser.until_text(".finding output", "1 of 2").await;
    visit.keep_pictures("files-markdown").await;
    browser.press("enter").await;
    browser.until_text("strong mark.current", "Needle").await;
    let found = until_in_sight(browser, "mark.current").await;
    browser
        .until_picture("the match to be marked", |picture| picture.crop(found).count(CURRENT_MATCH) > 200)
        .await;
    browser.press("enter").await;
    until_in_sight(browser, ".prose [role=link]").await;

    browser.click(".prose [role=link]").await;
    browser.until_text(&shown(".code"), script).await;
    go_to(&visit, "logo").await;
    browser.until_text(&shown("figcaption"), "80 × 60").await;
    until_tabs(browser, &["guide.md", "my logo.svg"]).await;
    visit.keep_pictures("files-image").await;

    let downloads = server.home().join("downloads");
    browser.download_into(&downloads).await;
    go_to(&visit, "large").await;
    browser.until_text(&shown(".message"), "too large to show").await;
    visit.keep_pictures("files-large").await;
    visit.click(SHOWN, "Download 3.0 MiB").await;
    let size = async || fs::metadata(downloads.join("large.log")).ok().map(|facts| facts.len());
    until_seen("the download", size, |size| *size == Some(3 << 20)).await;
    assert_eq!(browser.run("return window.ran ?? false").await, false);
    visit.assert_quiet_but_for(&[]).await;
}

#[tokio::test]
async fn on_a_tablet_files_are_managed_and_notes_become_a_prompt_or_a_file_or_stay_discarded() {
    let visit = Visit::prepare(Engine::Chromium, with_boxed_agent).await;
    let (browser, server) = (&visit.browser, &visit.server);
    browser.become_touch_screen(TABLET).await;
    let repo = project(server, &[("src/a.rs", "fn a() {}\n")]);
    visit.sign_in(Some(&boxed(server, &["--cwd", "shop"]))).await;
    let tap = async |within: &str, label: &str| {
        browser.operate(&format!("{within} button"), label).await;
    };
    let back = async || {
        until_in_sight(browser, "[aria-label='Back to the list']").await;
        browser.tap("[aria-label='Back to the list']").await;
        until_in_sight(browser, ".files-side > nav").await;
    };
    browser.tap("[data-tool=Files]").await;
    assert!(browser.area(&row("src")).await.height >= 44.0);

    browser.tap("[aria-label='New or upload']").await;
    tap("dialog", "New file").await;
    visit.until_keyboard_in("dialog [name=path]").await;
    browser.type_text("src\n").await;
    browser.until_text("dialog .failure", "that name is taken").await;
    browser.press("ctrl+a").await;
    browser.type_text("-é b.txt\n").await;
    browser.until_text(SHOWN, "This file is empty").await;
    back().await;
    browser.pick_files(".files [type=file]", &[server.write("-é b.txt", "uploaded")]).await;
    tap("dialog.confirm", "Replace").await;
    until_file(&repo, "-é b.txt", "uploaded").await;
    browser.tap(&format!("{}[data-mark=untracked] .icon-button", row("-é b.txt"))).await;
    tap("dialog", "Rename or move").await;
    visit.until_keyboard_in("dialog [name=path]").await;
    browser.type_text("src/c\n").await;
    until_file(&repo, "src/c.txt", "uploaded").await;
    browser.until_count("dialog", 0).await;
    browser.until_count(&row("-é b.txt"), 0).await;
    visit.keep_pictures("files-tablet-tree").await;
    browser.tap(&format!("{} .icon-button", row("src/c.txt"))).await;
    tap("dialog", "Delete").await;
    tap("dialog.confirm", "Delete").await;
    browser.until_count(&row("src/c.txt"), 0).await;
    browser.tap(&row("src/a.rs")).await;
    browser.until_text(&shown(".c-keyword"), "fn").await;
    visit.keep_pictures("files-tablet-source").await;
    back().await;

    let write = async |text: &str| {
        tap(".files-side > nav", "Notes").await;
        tap(".files-side", "New note").await;
        visit.until_keyboard_in(&shown("[name=note]")).await;
        browser.type_text(text).await;
        browser.until_text(".open-tabs .shown", text).await;
    };
    write("Add an index").await;
    browser.until_text(&shown(".standing"), "Saved").await;
    until_tabs(browser, &["a.rs", "Add an index"]).await;
    visit.keep_pictures("files-tablet-note").await;
    tap(SHOWN, "Use as a prompt").await;
    browser.until("document.querySelector('.compose [name=prompt]').value.includes('Add an index')").await;
    browser.tap(".compose .primary").await;
    until_seen("the prompt", async || prompts_taken(server), |taken| taken == &["Add an index"]).await;
    back().await;

    // Its save is held up until after it has been discarded.
    let hold = "const real = fetch, held = new Promise(go => window.release = go);
        window.fetch = async (url, init) => {
            if (init.method == 'PUT' && url.includes('/notes/')) { window.holding = true; await held }
            const answer = await real(url, init);
            if (init.method == 'DELETE') window.discarded = true;
            return answer;
        }";
    browser.run(hold).await;
    write("Never mind").await;
    browser.until("window.holding").await;
    browser.tap(&shown("[aria-label='Discard the note']")).await;
    tap("dialog.confirm", "Discard").await;
    until_tabs(browser, &["a.rs", "Add an index"]).await;
    browser.run("release()").await;
    browser.until("window.discarded").await;

    browser.reload().await;
    browser.operate("[data-tool=Files]", "").await;
    tap(".files-side > nav", "Notes").await;
    browser.until_text(".note-list", "Add an index").await;
    assert_eq!(browser.texts(".note-list .label").await, ["Add an index"]);
    browser.tap(".note-list button").await;
    until_in_sight(browser, &shown("[name=note]")).await;
    tap(SHOWN, "Make a file").await;
    tap("dialog", "Create").await;
    until_file(&repo, "note.md", "Add an index").await;
    until_tabs(browser, &["note.md"]).await;
    // An open file may be read again between its renaming and the answer to that.
    visit.assert_quiet_but_for(&["status of 409", "status of 404"]).await;
}

#[tokio::test]
async fn the_editor_has_numbers_colours_and_find_and_merges_what_the_agent_has_changed() {
    let visit = Visit::prepare(Engine::Chromium, Server::start).await;
    let (browser, server) = (&visit.browser, &visit.server);
    browser.set_viewport(1600, 800).await;
    let text = |edits: &[(&str, &str)]| {
        let lines: String = (1..=300).map(|line| format!("\tlet value_{line} = {line};\r\n")).collect();
        edits.iter().fold(lines, |text, (old, new)| text.replacen(old, new, 1))
    };
    let repo = project(server, &[("a.rs", &text(&[]))]);
    let pane = server.run(&["--cwd", "shop", "cat"]);
    visit.sign_in(Some(&pane)).await;
    browser.operate(".to-tool", "Files").await;
    browser.operate(&row("a.rs"), "").await;
    visit.click(SHOWN, "Edit").await;
    visit.until_keyboard_in("[name=file]").await;
    let replace = async |found: &str, with: &str| {
        browser.press("ctrl+f").await;
        visit.until_keyboard_in("[name=Find]").await;
        browser.type_text(found).await;
        let marked = "[...document.querySelectorAll('mark.current')].map(e => e.textContent).join('')";
        browser.until(&format!("{marked} == '{found}'")).await;
        browser.until_text(".finding output", "1 of 1").await;
        browser.press("esc").await;
        visit.until_keyboard_in("[name=file]").await;
        browser.type_text(with).await;
    };
    replace("200;", "true;\nreturn").await;
    browser.until_text(".source [data-line='201'] .c-keyword", "return").await;

    // A click on what is drawn puts the caret at the same letter of the unseen text.
    let drawn = browser.area(".source [data-line='200'] .c-keyword").await;
    browser.click_at(drawn.at(0.95, 0.5)).await;
    browser.type_text(" mut").await;
    browser.until_text(".source [data-line='200']", "let mut value_200 = true;").await;
    visit.keep_pictures("files-editing").await;

    let (mine, theirs) =
        (("let value_200 = 200;", "let mut value_200 = true;\r\nreturn"), ("= 3;", "= three;"));
    repo.write("a.rs", text(&[theirs]));
    browser.until_text(".files-trouble", "Save merges your edits").await;
    browser.press("ctrl+s").await;
    until_file(&repo, "a.rs", &text(&[mine, theirs])).await;
    browser.until_count(".open-tabs [title='Not saved'], .files-trouble", 0).await;

    replace("three;", "mine;").await;
    repo.write("a.rs", text(&[mine, ("= 3;", "= theirs;"), ("= 9;", "= nine;")]));
    browser.until_text(".files-trouble", "Save merges your edits").await;
    browser.press("ctrl+s").await;
    browser.until_text(".clash .sides > :last-child", "On disk\tlet value_3 = theirs;").await;
    browser.operate(".clash .sides > :first-child button", "Take this").await;
    visit.keep_pictures("files-clash").await;
    browser.operate(".clashes .primary", "Save").await;
    until_file(&repo, "a.rs", &text(&[mine, ("= 3;", "= mine;"), ("= 9;", "= nine;")])).await;
    visit.assert_quiet_but_for(&[]).await;
}
