//! The commands that let people and devices in, and put them out.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, Subcommand};
use overpane_shared::api::{Link, NewLink};
use overpane_shared::people::{Approval, Approved, Invite, Member, Role, SHELL_WARNING, Token};
use overpane_shared::routes;
use qrcode::QrCode;
use qrcode::render::unicode::Dense1x2;

use super::client::Client;
use super::output::{Output, note, table, write_error};
use super::panes::full_path;
use crate::caller::OWNER;

#[derive(Subcommand)]
pub enum Command {
    /// Print a one-time sign-in link for the owner, or for a kiosk
    Url {
        #[arg(id = "shown", value_name = "PANE", conflicts_with = "wall")]
        pane: Option<String>,
        /// For a kiosk, to the wall
        #[arg(long)]
        wall: bool,
        #[command(flatten)]
        limits: Limits,
        /// Show it as a QR code too, as is done on a terminal if other devices can reach the server
        #[arg(long)]
        qr: bool,
    },
    /// Print a one-time link that lets a person in
    Invite {
        name: String,
        /// viewer, operator, owner or kiosk
        #[arg(long)]
        role: Role,
        #[command(flatten)]
        limits: Limits,
        /// How long the link lasts, such as 30m, 12h or 7d
        #[arg(long, value_name = "TIME", default_value = "7d", value_parser = seconds)]
        expires: u64,
        /// Show it as a QR code too, as is done on a terminal if other devices can reach the server
        #[arg(long)]
        qr: bool,
    },
    /// Print a bearer token for the HTTP API
    Token {
        name: String,
        /// viewer, operator, owner or kiosk
        #[arg(long)]
        role: Role,
        #[command(flatten)]
        limits: Limits,
    },
    /// List people and their devices
    People,
    /// End a person's links, tokens and sign-ins, at once
    Revoke {
        #[arg(required_unless_present = "device")]
        name: Option<String>,
        /// End only this device or token
        #[arg(long, value_name = "ID", conflicts_with = "name")]
        device: Option<String>,
    },
    /// Sign in the device that shows a code
    Approve {
        code: String,
        /// As a person who has been invited [default: the owner]
        #[arg(long = "as", value_name = "NAME")]
        name: Option<String>,
    },
}

#[derive(Args)]
pub struct Limits {
    /// Let a viewer or a kiosk see only this pane. May be repeated
    #[arg(long = "pane", value_name = "PANE")]
    panes: Vec<String>,
    /// Let them see the panes that start in or below this folder, or in a task of a project there. May be repeated
    #[arg(long = "project", value_name = "DIR")]
    projects: Vec<PathBuf>,
    /// Let them see names and states, and nothing else
    #[arg(long)]
    status_only: bool,
}

impl Limits {
    fn invite(self, name: Option<String>, role: Role, expires_in: Option<u64>) -> Result<Invite> {
        let projects = self.projects.iter().map(|folder| full_path(Some(folder))).collect::<Result<_>>()?;
        Ok(Invite { name, role, panes: self.panes, projects, status_only: self.status_only, expires_in })
    }
}

pub async fn run(client: &Client, command: Command, output: Output) -> Result<()> {
    match command {
        Command::Url { wall: true, limits, qr, .. } => print_link(
            client.call(routes::INVITE.body(&limits.invite(None, Role::Kiosk, None)?)).await?,
            qr,
            output,
        ),
        Command::Url { pane, limits, qr, .. } => {
            let is_whole = limits.panes.is_empty() && limits.projects.is_empty() && !limits.status_only;
            ensure!(is_whole, "the owner's link cannot be limited. Add --wall, or use `overpane invite`");
            print_link(
                client.call(routes::MAKE_LINK.body(&NewLink { pane, elsewhere: qr })).await?,
                qr,
                output,
            )
        }
        Command::Invite { name, role, limits, expires, qr } => {
            let link: Link =
                client.call(routes::INVITE.body(&limits.invite(Some(name), role, Some(expires))?)).await?;
            note(&format!("This link signs one device in as {}, until {}.", link.name, link.expires_at));
            warn_of(role);
            print_link(link, qr, output)
        }
        Command::Token { name, role, limits } => {
            let token: Token =
                client.call(routes::MAKE_TOKEN.body(&limits.invite(Some(name), role, None)?)).await?;
            warn_of(role);
            output.print(&token, |token| format!("{}\n", token.token))
        }
        Command::People => output.print(&client.call(routes::LIST_PEOPLE).await?, |all| describe(all)),
        Command::Revoke { name, device } => {
            let (route, which) = device
                .map_or((routes::REVOKE_PERSON, name.unwrap_or_default()), |id| (routes::REVOKE_DEVICE, id));
            ensure!(!which.is_empty(), "the name is empty");
            client.send(route.of(which)).await.map(drop)
        }
        Command::Approve { code, name } => {
            let approved: Approved =
                client.call(routes::APPROVE_PAIRING.body(&Approval { code, name })).await?;
            output.print(&approved, |Approved { device, person }| {
                format!("{device} is now signed in as {} ({}).\n", person.name, person.grant.describe())
            })
        }
    }
}

fn warn_of(role: Role) {
    if role >= Role::Operator {
        note(SHELL_WARNING);
    }
}

pub fn print_qr(url: &str) -> Result<()> {
    let picture = QrCode::new(url)?.render::<Dense1x2>().build();
    // Black on white whatever the terminal's colours, since not every camera reads it inverted.
    let (before, after) =
        if io::stderr().is_terminal() { ("\x1b[38;5;16;48;5;231m", "\x1b[m") } else { ("", "") };
    picture.lines().for_each(|line| write_error(&format!("{before}{line}{after}")));
    Ok(())
}

fn print_link(link: Link, qr: bool, output: Output) -> Result<()> {
    let is_local = ["://127.", "://[::1]"].iter().any(|loopback| link.url.contains(loopback));
    if is_local && (qr || link.name != OWNER) {
        note(
            "Only this machine can open this address. For other devices, serve with --listen or --public-url.",
        );
    }
    if qr || io::stderr().is_terminal() && !is_local {
        print_qr(&link.url)?;
    }
    output.print(&Link { qr: None, ..link }, |link| format!("{}\n", link.url))
}

fn describe(members: &[Member]) -> String {
    let mut rows = vec![["NAME", "ROLE", "DEVICE", "", "LAST USED"].map(str::to_owned)];
    for Member { person, devices, invited_until } in members {
        let mut ways: Vec<[String; 3]> = Vec::new();
        for device in devices.iter().cloned() {
            ways.push([device.id, device.label, device.used_at.unwrap_or_else(|| "never".to_owned())]);
        }
        ways.extend(
            invited_until.iter().map(|until| ["-".into(), format!("a link until {until}"), "".into()]),
        );
        if ways.is_empty() {
            ways.push(["-".into(), "none".into(), "".into()]);
        }
        let mut who = Some([person.name.clone(), person.grant.describe()]);
        for [id, label, used] in ways {
            let [name, role] = who.take().unwrap_or_default();
            rows.push([name, role, id, label, used]);
        }
    }
    table(&rows)
}

fn seconds(text: &str) -> Result<u64, &'static str> {
    let units = [("s", 1), ("m", 60), ("h", 60 * 60), ("d", 24 * 60 * 60), ("", 1)];
    let read =
        |(unit, seconds): (&str, u64)| text.strip_suffix(unit)?.parse::<u64>().ok()?.checked_mul(seconds);
    units.into_iter().find_map(read).ok_or("write it as 30m, 12h or 7d")
}
