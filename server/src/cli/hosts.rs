//! Adds, lists and removes hosts, and is the far end of a hub's link.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Read, Write};
use std::net::Shutdown;
use std::os::fd::AsFd;
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use clap::Subcommand;
use overpane_base::descriptors::detach;
use overpane_base::files;
use overpane_base::home::{Home, user_home};
use overpane_shared::hosts::{Host, INSTALL_OFFER, LOCAL, NewHost, Way};
use overpane_shared::pane::Pane;
use overpane_shared::routes;
use tokio::net::UnixStream;

use super::client::{Client, NoServer};
use super::output::{self, Output, agrees, note, printable, table};
use super::panes::full_path;
use crate::hosts::{GREETING, VERSION};

const POLL: Duration = Duration::from_millis(20);

/// Where a server has run before, a person or a service manager may be restarting it, with its port.
const RESTARTING: Duration = Duration::from_secs(5);

#[derive(Subcommand)]
pub enum Command {
    /// Reach the overpane on another machine, and start its server if need be
    Add {
        name: String,
        /// As ssh takes it, such as ana@box or a Host from ~/.ssh/config
        #[arg(value_name = "SSH_TARGET", required_unless_present = "command")]
        target: Option<String>,
        /// A shell command that ends up running `overpane stdio`, in place of ssh
        #[arg(long, value_name = "CMD", conflicts_with = "target")]
        command: Option<String>,
        /// If it has no overpane that fits, copy this one to its ~/.local/bin without asking
        #[arg(long, conflicts_with = "command")]
        install: bool,
    },
    /// List the hosts, and say why any is unreachable
    Ls,
    /// Forget a host; its panes go on running there
    Rm { name: String },
    /// Try an unreachable host again now
    Retry { name: String },
    /// Copy this overpane to a host's ~/.local/bin, as after an upgrade
    Install { name: String },
}

/// The query that takes a request to a host, which is empty for this one, and a folder as it must be told there.
pub fn locate(host: Option<&str>, folder: Option<&Path>) -> Result<(String, String)> {
    let Some(host) = host.filter(|host| *host != LOCAL) else {
        return Ok((LOCAL.to_owned(), full_path(folder)?));
    };
    let folder = folder.unwrap_or(Path::new("~"));
    let folder =
        folder.to_str().with_context(|| format!("the folder {folder:?} has a name that is not UTF-8"))?;
    Ok((host.to_owned(), folder.to_owned()))
}

/// A folder as a list shows it.
pub fn place(host: &str, folder: &str) -> String {
    if host == LOCAL { folder.to_owned() } else { format!("{host}:{folder}") }
}

pub async fn run(client: &Client, command: Command, output: Output) -> Result<()> {
    let route = match command {
        Command::Ls => return list(client, output).await,
        Command::Add { name, target, command, install } => {
            let way = target.map_or_else(|| Way::Command(command.unwrap_or_default()), Way::Ssh);
            let host = add(client, NewHost { name, way, install }).await?;
            note(&format!(
                "Added {0}. Start a pane there with `overpane run --host {0} -- PROGRAM`.",
                host.name
            ));
            return output.print(&host, |_| String::new());
        }
        Command::Rm { name } => routes::REMOVE_HOST.of(name),
        Command::Retry { name } => routes::RETRY_HOST.of(name),
        Command::Install { name } => routes::INSTALL_ON_HOST.of(name),
    };
    client.send(route).await.map(drop)
}

async fn add(client: &Client, new: NewHost) -> Result<Host> {
    match client.call(routes::ADD_HOST.body(&new)).await {
        Err(error) if !new.install && error.to_string().ends_with(INSTALL_OFFER) => {
            ensure!(io::stdin().is_terminal(), "{error}: add --install");
            note(&format!("{}.", printable(&error.to_string())));
            ensure!(agrees("Copy it?")?, "nothing was copied, and the host was not added");
            client.call(routes::ADD_HOST.body(&NewHost { install: true, ..new })).await
        }
        added => added,
    }
}

async fn list(client: &Client, output: Output) -> Result<()> {
    let (hosts, panes): (Vec<Host>, Vec<Pane>) =
        (client.call(routes::LIST_HOSTS).await?, client.call(routes::LIST_PANES).await?);
    output.print(&hosts, |hosts| {
        if hosts.is_empty() {
            note("No hosts. Add one with `overpane host add NAME SSH_TARGET`.");
            return String::new();
        }
        let row = |host: &Host| {
            [
                host.name.clone(),
                format!("h{}", host.number),
                if host.reachable { "reachable" } else { "unreachable" }.to_owned(),
                panes.iter().filter(|pane| pane.id.host() == host.number).count().to_string(),
                host.way.as_ref().map(Way::describe).unwrap_or_default(),
            ]
        };
        let heading = ["NAME", "ID", "STATUS", "PANES", "THROUGH"].map(str::to_owned);
        let problem = |host: &Host| Some(format!("\n{}: {}\n", host.name, printable(host.problem.as_ref()?)));
        table(&std::iter::once(heading).chain(hosts.iter().map(row)).collect::<Vec<_>>())
            + &hosts.iter().filter_map(problem).collect::<String>()
    })
}

/// Joins standard input and output to the server's socket, until either side ends.
pub async fn stdio(home: &Home, client: &Client) -> Result<()> {
    let socket = match client.connect().await {
        Err(error) if error.is::<NoServer>() => start_server(home, client).await?,
        connected => connected?,
    };
    let socket = socket.into_std()?;
    socket.set_nonblocking(false)?;
    output::write(format!("{GREETING}{VERSION}\n").as_bytes())?;
    // As files, which buffer nothing.
    let input = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    let output = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    let inward = socket.try_clone()?;
    std::thread::spawn(move || {
        pump(input, &inward);
        inward.shutdown(Shutdown::Both)
    });
    pump(&socket, output);
    Ok(())
}

/// Unlike `io::copy` it never splices, which can hold a pipe's lock while it waits.
fn pump(mut from: impl Read, mut to: impl Write) {
    let mut buffer = vec![0; 64 << 10];
    while let Ok(count @ 1..) = from.read(&mut buffer)
        && to.write_all(&buffer[..count]).is_ok()
    {}
}

/// It opens no port, and outlives the link.
async fn start_server(home: &Home, client: &Client) -> Result<UnixStream> {
    let began = Instant::now();
    while home.server_socket()?.exists() && began.elapsed() < RESTARTING {
        tokio::time::sleep(POLL).await;
        if let Ok(socket) = client.connect().await {
            return Ok(socket);
        }
    }
    home.create()?;
    let log = home.state.join("server.log");
    files::remove(&log)?;
    let mut command = tokio::process::Command::new(std::env::current_exe()?);
    command
        .args(["serve", "--no-port"])
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(files::open(&log)?);
    if home.is_custom {
        command.env(overpane_base::home::HOME_VARIABLE, &home.state);
    }
    detach(command.current_dir(Some(user_home()).filter(|home| home.is_dir()).unwrap_or_else(|| "/".into())));
    let mut server = command.spawn().context("cannot start a server")?;
    loop {
        // One that ended may have lost to another, which will do as well.
        let has_ended = server.try_wait()?.is_some();
        match client.connect().await {
            Err(_) if has_ended => bail!("the server did not start: {}", fs::read_to_string(&log)?.trim()),
            Err(_) => tokio::time::sleep(POLL).await,
            connected => return connected,
        }
    }
}
