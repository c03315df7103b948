//! Copies this program to a host of the same platform, over ssh.

use std::fs::File;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use overpane_base::descriptors::detach;
use overpane_base::environment::Environment;
use overpane_base::platform;
use overpane_shared::hosts::Way;
use tokio::time::timeout;

use super::dial;

const ASKING: Duration = Duration::from_secs(20);
const COPYING: Duration = Duration::from_secs(10 * 60);

/// A login may print more.
const ASK_PLATFORM: &str = "sh -c 'echo platform=$(uname -sm)'";

/// The copy takes the place of what is there only once it is whole and has run. That is kept as `overpane.previous`.
const RECEIVE: &str = concat!(
    r#"mkdir -p "$HOME/.local/bin"; cd "$HOME/.local/bin"; new=./.overpane.$$; drop() { rm -f "$new"; }; trap drop EXIT; "#,
    r#"cat >"$new"; [ $(wc -c <"$new") -eq "$0" ]; chmod 755 "$new"; "$new" --version; "#,
    r#"if [ -e overpane ]; then mv -f overpane overpane.previous; fi; mv -f "$new" overpane"#,
);

/// Says why this program cannot be copied there.
pub async fn check(way: &Way, login: &Environment) -> Result<()> {
    ensure!(matches!(way, Way::Ssh(_)), "overpane copies itself only over ssh");
    let ours = platform_of(&Way::Command(ASK_PLATFORM.to_owned()), login).await?;
    let theirs = platform_of(way, login).await?;
    ensure!(theirs == ours, "it is {theirs:.40}, and this program is for {ours}");
    Ok(())
}

async fn platform_of(way: &Way, login: &Environment) -> Result<String> {
    let said = run(way, login, ASK_PLATFORM, Stdio::null(), ASKING).await?;
    let line = said.lines().find_map(|line| line.split_once("platform="));
    Ok(line.context("it does not say its platform")?.1.trim().to_owned())
}

pub async fn copy(way: &Way, login: &Environment) -> Result<()> {
    check(way, login).await?;
    let program = File::open(platform::own_program()?).context("this program's file cannot be read")?;
    let receive = format!("sh -ec '{RECEIVE}' {}", program.metadata()?.len());
    run(way, login, &receive, program.into(), COPYING).await.map(drop)
}

async fn run(way: &Way, login: &Environment, far: &str, input: Stdio, patience: Duration) -> Result<String> {
    let mut command = dial::command(way, far, login);
    detach(command.stdin(input).kill_on_drop(true));
    let late = || format!("it did not finish in {} seconds", patience.as_secs());
    let output =
        timeout(patience, command.output()).await.with_context(late)?.context("ssh cannot be run")?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr).split_whitespace().collect::<Vec<_>>().join(" ");
        bail!("it said: {said:.1000}");
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
