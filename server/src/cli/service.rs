//! Installs the server as a systemd user unit or a launchd agent.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use overpane_base::files;
use overpane_base::home::{HOME_VARIABLE, Home, user_home, xdg_folder};
use overpane_base::platform::HAS_LAUNCHD;

use super::args::Service;
use super::client::Client;
use super::output::note;

const UNIT: &str = "overpane.service";
const LABEL: &str = "overpane";

const STARTING: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_millis(50);

pub fn definition_path() -> PathBuf {
    match HAS_LAUNCHD {
        true => user_home().join(format!("Library/LaunchAgents/{LABEL}.plist")),
        false => xdg_folder("XDG_CONFIG_HOME", ".config").join("systemd/user").join(UNIT),
    }
}

pub async fn change(home: &Home, client: &Client, action: Service) -> Result<()> {
    let path = definition_path();
    match action {
        Service::Install => install(home, client, &path).await,
        Service::Uninstall => uninstall(&path),
    }
}

async fn install(home: &Home, client: &Client, path: &Path) -> Result<()> {
    let (server_runs, log) = (client.connect().await.is_ok(), home.state.join("server.log"));
    let program = env::current_exe()?;
    let program = program.to_str().context("this program's path is not UTF-8")?;
    // The service must find the same state folder as this command, whatever its manager's environment.
    let given = |name: &'static str| Some((name, env::var(name).ok()?));
    let variables: Vec<(&str, String)> = match home.is_custom {
        true => vec![(HOME_VARIABLE, home.state.to_string_lossy().into_owned())],
        false => ["XDG_STATE_HOME", "XDG_CONFIG_HOME"].into_iter().filter_map(given).collect(),
    };
    if HAS_LAUNCHD {
        // launchd makes no folder for a log.
        home.create()?;
    }
    let text = if HAS_LAUNCHD {
        agent(program, &variables, &log.to_string_lossy())
    } else {
        unit(program, &variables)
    };
    let written =
        path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| files::replace(path, text.as_bytes()));
    written.with_context(|| format!("cannot write {}", path.display()))?;
    note(&format!("Wrote {}", path.display()));

    let steps = Steps::of(HAS_LAUNCHD, path);
    let all = || steps.load.iter().chain([&steps.start]);
    if let Some(unload) = steps.unload.as_ref().filter(|_| !server_runs) {
        // It fails if the service is not loaded, which is as good.
        let _ = manage(unload);
    }
    match all().take(steps.load.len() + usize::from(!server_runs)).try_for_each(|step| manage(step)) {
        Err(error) => {
            let all: Vec<String> = all().map(|step| step.join(" ")).collect();
            note(&format!("It is not started: {error:#}"));
            note(&format!("Once that is mended, run: {}", all.join(" && ")));
        }
        Ok(()) if server_runs => {
            note(
                "A server is running already. To hand its panes over: overpane stop && overpane service install",
            );
        }
        Ok(()) if answers(client).await => note("Started. Run `overpane` to open it."),
        Ok(()) => {
            let place = if HAS_LAUNCHD {
                log.display().to_string()
            } else {
                format!("`journalctl --user -u {UNIT}`")
            };
            bail!(
                "the service was started, but its server does not answer. Its port may be in use: see {place}, or run `overpane doctor`"
            );
        }
    }
    if !HAS_LAUNCHD {
        note("To keep panes running while you are logged out, run: loginctl enable-linger");
    }
    Ok(())
}

/// The commands of a service manager.
struct Steps {
    /// launchd refuses to load a service twice.
    unload: Option<Vec<String>>,
    load: Vec<Vec<String>>,
    start: Vec<String>,
}

impl Steps {
    fn of(has_launchd: bool, path: &Path) -> Self {
        match has_launchd {
            true => Self {
                unload: Some(launchctl("bootout", path)),
                load: Vec::new(),
                start: launchctl("bootstrap", path),
            },
            false => {
                let load = vec![systemctl(&["daemon-reload"]), systemctl(&["enable", UNIT])];
                Self { unload: None, load, start: systemctl(&["start", UNIT]) }
            }
        }
    }
}

async fn answers(client: &Client) -> bool {
    let waiting = async {
        while client.connect().await.is_err() {
            tokio::time::sleep(POLL).await;
        }
    };
    tokio::time::timeout(STARTING, waiting).await.is_ok()
}

fn uninstall(path: &Path) -> Result<()> {
    if !path.exists() {
        note(&format!("No service is installed: there is no {}", path.display()));
        return Ok(());
    }
    let stop = if HAS_LAUNCHD { launchctl("bootout", path) } else { systemctl(&["disable", "--now", UNIT]) };
    if let Err(error) = manage(&stop) {
        note(&format!("The service was not stopped: {error:#}"));
    }
    fs::remove_file(path).with_context(|| format!("cannot remove {}", path.display()))?;
    note(&format!("Removed {}. Panes live on.", path.display()));
    Ok(())
}

fn systemctl(words: &[&str]) -> Vec<String> {
    ["systemctl", "--user"].iter().chain(words).map(|word| (*word).to_owned()).collect()
}

fn launchctl(verb: &str, path: &Path) -> Vec<String> {
    let domain = format!("gui/{}", rustix::process::getuid().as_raw());
    vec!["launchctl".to_owned(), verb.to_owned(), domain, path.to_string_lossy().into_owned()]
}

fn manage(argv: &[String]) -> Result<()> {
    let output = Command::new(&argv[0])
        .args(&argv[1..])
        .output()
        .with_context(|| format!("cannot run {}", argv[0]))?;
    ensure!(
        output.status.success(),
        "`{}` said: {}",
        argv.join(" "),
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(())
}

fn unit(program: &str, variables: &[(&str, String)]) -> String {
    let quoted = |text: &str| {
        format!(
            "\"{}\"",
            text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n").replace('%', "%%")
        )
    };
    let environment: String = variables
        .iter()
        .map(|(name, value)| format!("Environment={}\n", quoted(&format!("{name}={value}"))))
        .collect();
    format!(
        "[Unit]
Description=overpane

[Service]
ExecStart={} serve --no-open
{environment}Restart=on-failure
# Stop the server alone. The keepers in its control group hold the panes.
KillMode=process
# An agent that runs out of memory must not take the server with it.
OOMPolicy=continue

[Install]
WantedBy=default.target
",
        quoted(program)
    )
}

fn agent(program: &str, variables: &[(&str, String)], log: &str) -> String {
    let string = |text: &str| format!("<string>{}</string>", text.replace('&', "&amp;").replace('<', "&lt;"));
    let environment: String =
        variables.iter().map(|(name, value)| format!("<key>{name}</key>{}", string(value))).collect();
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0">
<dict>
    <key>Label</key><string>{LABEL}</string>
    <key>ProgramArguments</key><array>{}<string>serve</string><string>--no-open</string></array>
    <key>EnvironmentVariables</key><dict>{environment}</dict>
    <key>StandardErrorPath</key>{}
    <key>RunAtLoad</key><true/>
    <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
    <key>AbandonProcessGroup</key><true/>
    <key>ProcessType</key><string>Interactive</string>
</dict>
</plist>
"#,
        string(program),
        string(log)
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn odd_paths_stay_text_in_both_definitions() {
        let variables = [(HOME_VARIABLE, "/a \"b\"/50%<&".to_owned())];
        let unit = unit("/my bin/overpane", &variables);
        assert!(unit.contains("\nExecStart=\"/my bin/overpane\" serve --no-open\n"), "{unit}");
        assert!(unit.contains("\nEnvironment=\"OVERPANE_HOME=/a \\\"b\\\"/50%%<&\"\n"), "{unit}");
        let agent = agent("/my bin/overpane", &variables, "/a&b/server.log");
        assert!(
            agent.contains("<key>StandardErrorPath</key><string>/a&amp;b/server.log</string>"),
            "{agent}"
        );
        assert!(agent.contains("<string>/a \"b\"/50%&lt;&amp;</string>"), "{agent}");
        assert!(agent.contains("<key>AbandonProcessGroup</key><true/>"));
    }

    #[test]
    fn launchd_unloads_a_service_before_it_loads_it_again() {
        let Steps { unload, start, .. } = Steps::of(true, Path::new("/a.plist"));
        assert_eq!((&*unload.unwrap()[1], &*start[1]), ("bootout", "bootstrap"));
    }
}
