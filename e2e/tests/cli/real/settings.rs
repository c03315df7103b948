//! The real agents with settings that people commonly have, and what they hand on to their commands.

use overpane_e2e::model_api::Reply;

use super::Shop;

async fn with_vim_keys(kind: &'static str, file: &str, setting: (&str, serde_json::Value)) {
    let Some(shop) = Shop::prepare(kind, vec![]).await else { return };
    let mut settings: serde_json::Value =
        serde_json::from_slice(&std::fs::read(shop.server.home().join(file)).unwrap()).unwrap();
    settings[setting.0] = setting.1;
    shop.server.write(file, settings.to_string());
    shop.launch(&[], &[]);
    shop.server.wait_for("p1", "INSERT");
    for _ in 0..2 {
        shop.server.ok(&["prompt", "p1", "Ponder the prices"]);
        shop.server.wait_for("p1", "There is much to weigh.");
        shop.server.ok(&["interrupt", "p1"]);
        assert_eq!(shop.server.show("p1").state(), "ready");
        shop.until_at_rest();
    }
    assert_eq!(shop.server.ok(&["prompt", "p1", "Greet the shop", "--wait"]), "Good morning.\n");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn claude_code_with_vim_keys_is_prompted_and_interrupted() {
    with_vim_keys("claude", ".claude.json", ("editorMode", "vim".into())).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn gemini_cli_with_vim_keys_is_prompted_and_interrupted() {
    let general = serde_json::json!({"vimMode": true, "enableAutoUpdate": false});
    with_vim_keys("gemini", ".gemini/settings.json", ("general", general)).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_server_that_claude_code_starts_gives_its_panes_nothing_of_that_session() {
    let script = vec![("Tell all", vec![Reply::Run("env -0 >told"), Reply::say("Told.")])];
    let Some(mut shop) = Shop::prepare("claude", script).await else { return };
    shop.launch(&["--env", "CLAUDE_CODE_USE_BEDROCK=0"], &["--allowedTools", "Bash"]);
    shop.server.ok(&["prompt", "p1", "Tell all", "--wait"]);
    let told = std::fs::read_to_string(shop.server.home().join("shop/told")).unwrap();
    let told = told.split('\0').filter_map(|pair| pair.split_once('='));
    let (before, server) = (shop.server.env.clone(), &mut shop.server);
    server.ok(&["kill", "p1"]);
    server.stop();
    server
        .env
        .extend(told.filter(|(name, _)| !name.starts_with("OVERPANE")).map(|(a, b)| (a.into(), b.into())));
    server.serve();
    let pane = server.script("env | cut -d= -f1");
    server.wait_for_exit(&pane);
    let names = server.history(&pane);
    let is_its =
        |name: &&str| (name.contains("CLAUDE") || name.starts_with("GIT")) && !before.contains_key(*name);
    assert_eq!(names.lines().filter(is_its).collect::<Vec<_>>(), ["CLAUDE_CODE_USE_BEDROCK"]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn codex_has_its_hooks_with_a_setting_after_its_subcommand_whether_launched_or_typed() {
    let Some(shop) = Shop::prepare("codex", vec![]).await else { return };
    let (server, words) =
        (&shop.server, ["exec", "--skip-git-repo-check", "-c", "model=other", "Greet the shop"]);
    shop.launch(&[], &words);
    let shell = server.shell();
    server.enter(&shell, &format!("cd shop; codex '{}'", words.join("' '")));
    for pane in ["p1", &shell] {
        server.wait_until(pane, |pane| pane.finished.is_some());
        crate::assert_has(&server.ok(&["turns", pane]), &["Greet the shop", "Good morning."]);
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn claude_code_runs_where_an_organisation_forbids_plugins_and_the_pane_says_what_is_missing() {
    let Some(shop) = Shop::prepare("claude", vec![]).await else { return };
    // These namespaces have mounts of their own.
    let folders =
        ["upper", "work"].map(|name| shop.server.write(&format!("{name}/.keep"), "").with_file_name(""));
    shop.server.write("upper/claude-code/managed-settings.json", r#"{"disableSideloadFlags": true}"#);
    let layers = format!("lowerdir=/etc,upperdir={},workdir={}", folders[0].display(), folders[1].display());
    assert!(
        std::process::Command::new("mount")
            .args(["-t", "overlay", "overlay", "-o", &layers, "/etc"])
            .status()
            .unwrap()
            .success()
    );

    shop.launch(&[], &[]);
    assert_eq!(shop.server.ok(&["prompt", "p1", "Greet the shop", "--wait"]), "Good morning.\n");
    crate::assert_has(&shop.server.ok(&["show", "p1"]), &["disableSideloadFlags"]);
}
