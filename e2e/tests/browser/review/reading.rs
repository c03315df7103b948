//! All files as one scroll: the tree, the filter, find, scopes and hunks.

use overpane_e2e::browser::{Engine, PHONE};
use overpane_e2e::repo::Repo;
use overpane_e2e::server::Server;

use crate::page::Visit;

fn lines(edit: impl Fn(usize) -> Option<String>) -> String {
    (1..=60).map(|line| edit(line).unwrap_or_else(|| format!("let value_{line} = {line};")) + "\n").collect()
}

/// Changes is open on a task whose project has these files.
async fn at_changes<'a>(visit: &'a Visit, names: &[String], change: impl Fn(&Repo)) -> Repo<'a> {
    let text = lines(|_| None);
    let project = Repo::with(
        &visit.server,
        "shop",
        &names.iter().map(|name| (name.as_str(), text.as_str())).collect::<Vec<_>>(),
    );
    let pane = visit.server.run(&["--cwd", project.folder(), "--worktree", "fix", "--", "cat"]);
    let work = Repo::at(&visit.server, visit.server.show(&pane).cwd);
    change(&work);
    visit.sign_in(Some(&pane)).await;
    visit.browser.operate(".to-tool", "Changes").await;
    work
}

/// Waits until something with this text is what a finger would hit in its middle.
async fn until_in_sight(visit: &Visit, selector: &str, text: &str) {
    let is_hit = "(e, _, __, r = e.getClientRects()[0]) => e.contains(document.elementFromPoint(r.x + r.width / 2, r.y + r.height / 2))";
    let all =
        format!("[...document.querySelectorAll('{selector}')].filter(e => e.textContent.includes('{text}'))");
    visit.browser.until(&format!("{all}.some({is_hit})")).await;
}

#[tokio::test]
async fn files_scroll_as_one_and_stay_put_while_those_above_change() {
    let visit = Visit::prepare(Engine::Chromium, Server::start).await;
    let browser = &visit.browser;
    browser.set_viewport(1900, 900).await;
    let names: Vec<String> =
        (10..30).map(|file| format!("src/{}/{file}.rs", if file < 20 { "cart" } else { "orders" })).collect();
    let edited = |name: &str| {
        lines(|line| {
            (line % 9 == 0).then(|| format!("changed(\"{name}\", {line}); // {}", "It wraps. ".repeat(line)))
        })
    };
    let work =
        at_changes(&visit, &names, |work| names.iter().for_each(|name| work.write(name, edited(name)))).await;
    browser.until_text(".diff-line.added", "cart/10.rs").await;
    browser.click(".task-bar > .icon-button").await;
    browser.until("document.querySelector('.review').offsetWidth > 1500").await;
    assert_eq!(browser.texts(".review-folder").await, ["src", "cart", "orders"]);
    browser.operate(".review-file", "21.rs").await;
    until_in_sight(&visit, ".diff-line.added", "orders/21.rs").await;
    browser.run("document.querySelector('.diff-lines').scrollTop -= 250").await;
    browser.until_text(".review-file[aria-current]", "20.rs").await;
    until_in_sight(&visit, ".diff-heading h3", "orders/20.rs").await;
    until_in_sight(&visit, ".diff-line.added", "orders/20.rs").await;
    visit.keep_pictures("reading-desk").await;

    let before = browser.area_with(".diff-heading", "orders/21.rs").await;
    work.write("a new file", lines(|_| None));
    browser.until_text(".review-summary", "of 21").await;
    assert_eq!(browser.area_with(".diff-heading", "orders/21.rs").await, before);

    // A comment leaves the view and the keyboard at its line.
    browser.run("[...document.querySelectorAll('.diff-line.added')].find(e => e.textContent.includes('21.rs')).firstChild.click()").await;
    visit.until_keyboard_in(".review-sheet textarea").await;
    browser.type_text("Why?").await;
    browser.press("ctrl+enter").await;
    until_in_sight(&visit, ".diff-comment", "Why?").await;
    visit.until_keyboard_in(".diff-line.added .diff-gutter").await;
    assert_eq!(browser.area_with(".diff-heading", "orders/21.rs").await, before);

    // The match is in a file that has not been loaded, far into a line that is too long to show whole.
    work.write(&names[19], format!("{0}the needle{0}\n", "x ".repeat(15_000)));
    browser.operate(".review-bar [aria-label=Find]", "").await;
    visit.until_keyboard_in("[name=Find]").await;
    browser.type_text("NEEDLE").await;
    until_in_sight(&visit, "mark.current", "needle").await;
    browser.until("document.querySelector('.finding output').textContent == '1 of 1'").await;
    visit.keep_pictures("reading-find").await;
    browser.press("esc").await;

    browser.operate(".review-filter input", "").await;
    browser.type_text("CART 5").await;
    browser.until_count(".review-file", 1).await;
    browser.until_count(".diff-heading", 1).await;
    until_in_sight(&visit, ".diff-heading h3", "cart/15.rs").await;
    visit.assert_quiet_but_for(&[]).await;
}

#[tokio::test]
async fn on_a_phone_hunks_are_staged_and_discarded_and_each_scope_shows_its_part() {
    let visit = Visit::prepare(Engine::Chromium, Server::start).await;
    let browser = &visit.browser;
    let edited = |at: &[usize]| {
        lines(|line| {
            at.contains(&line).then(|| format!("let value_{line} = prices.of(&order).unwrap_or_default();"))
        })
    };
    let work = at_changes(&visit, &["a.rs".to_owned()], |work| work.write("a.rs", edited(&[1, 30]))).await;
    browser.become_touch_screen(PHONE).await;
    visit.open("/task/2/changes").await;
    browser.operate(".stage-hunk", "").await;
    browser.until_text(".diff-hunk", "1 of 2, staged").await;
    assert_eq!(work.git(&["show", ":a.rs"]), edited(&[1]).trim_end());
    visit.keep_pictures("reading-hunks").await;
    browser.operate(".discard-hunk", "").await;
    browser.until_text(".toast", "Discarded a hunk of a.rs").await;
    assert_eq!((work.read("a.rs"), work.git(&["diff", "--cached"])), (edited(&[30]), String::new()));
    browser.operate(".toast [aria-label=Dismiss]", "").await;

    browser.operate(".scopes button", "Since I looked").await;
    browser.until_text(".review-turn", "Since ").await;
    browser.operate(".seen-all", "").await;
    browser.until_text(".review h2", "Nothing new since you looked").await;
    work.commit("Dearer", &[]);
    work.write("a.rs", edited(&[30]).replace("let value_5 ", "  let  value_5 "));
    browser.until_text(".diff-line.added", "let  value_5").await;
    assert_eq!(browser.texts(".diff-line.added").await.len(), 1);
    browser.operate("[aria-label='Hide whitespace']", "").await;
    browser.until_text(".diff-word", "No change but in whitespace").await;

    browser.operate(".scopes button", "Commits").await;
    browser.until_text(".review-turn option", "Dearer").await;
    browser.until_text(".diff-line.added", "value_30").await;
    visit.keep_pictures("reading-commit").await;
    visit.assert_quiet_but_for(&[]).await;
}
