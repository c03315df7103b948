//! Records panes, and lists, exports and deletes their recordings.

use anyhow::Result;
use clap::{Args, Subcommand};
use overpane_base::clock;
use overpane_shared::replay::{Recording, Tape};
use overpane_shared::routes;
use overpane_shared::routes::queries::RecordingQuery;

use super::client::{Client, whole};
use super::output::{self, Output, note, table};

#[derive(Subcommand)]
pub enum Command {
    /// Record a pane, in this run and its later ones, and print the file's path
    Record {
        pane: String,
        /// End the recording
        #[arg(long, conflicts_with_all = ["keys", "evidence"])]
        stop: bool,
        /// Keep what is typed too
        #[arg(long)]
        keys: bool,
        /// For a bug report: keep hooks, reports and masked keys, which `explain --cast` needs
        #[arg(long)]
        evidence: bool,
    },
    /// List a pane's recordings, oldest first
    Recordings {
        pane: String,
        /// Delete this one instead
        #[arg(long, value_name = "ID")]
        delete: Option<u64>,
    },
    /// Print a recording as asciicast, which asciinema plays
    Export {
        pane: String,
        /// [default: the newest]
        id: Option<u64>,
    },
}

/// The flags of `run`.
#[derive(Args)]
pub struct Flags {
    /// Record it from its start [default: as its project says]
    #[arg(long)]
    record: bool,
    /// Record it, with what is typed
    #[arg(long)]
    record_keys: bool,
    /// Do not record it, whatever its project says
    #[arg(long, conflicts_with_all = ["record", "record_keys"])]
    no_record: bool,
}

impl Flags {
    pub fn wish(&self) -> Option<Recording> {
        let on = self.record || self.record_keys;
        (on || self.no_record).then_some(Recording { on, keys: self.record_keys, evidence: false })
    }
}

pub async fn run(client: &Client, command: Command, output: Output) -> Result<()> {
    match command {
        Command::Record { pane, stop, keys, evidence } => {
            let pane = client
                .call(routes::SET_RECORDING.of(&pane).body(&Recording { on: !stop, keys, evidence }))
                .await?;
            if !stop {
                let typed = if keys { ", and what is typed" } else { "" };
                note(&format!(
                    "Recording until `overpane record {} --stop`. The file holds all that the pane shows{typed}.",
                    pane.id
                ));
            }
            output.print(&pane, |pane| pane.recording.iter().map(|file| file.path.clone() + "\n").collect())
        }
        Command::Recordings { pane, delete: Some(id) } => {
            let pane = client
                .call(routes::DELETE_RECORDING.of(pane).query(&RecordingQuery { id: Some(id) }))
                .await?;
            output.print(&pane, |_| String::new())
        }
        Command::Recordings { pane, delete: None } => {
            let tapes: Vec<Tape> = client.call(routes::LIST_RECORDINGS.of(&pane)).await?;
            output.print(&tapes, |tapes| list(tapes))
        }
        Command::Export { pane, id } => {
            let route = routes::EXPORT_RECORDING.of(pane).query(&RecordingQuery { id });
            output::write(&whole(client.send(route).await?).await?)
        }
    }
}

fn list(tapes: &[Tape]) -> String {
    if tapes.is_empty() {
        note("No recordings. Start one with `overpane record PANE`.");
        return String::new();
    }
    let row = |tape: &Tape| {
        let status = if tape.on { "recording" } else { "ended" };
        [tape.id.to_string(), clock::text(tape.id), tape.bytes.div_ceil(1024).to_string(), status.to_owned()]
    };
    let heading = ["ID", "BEGAN", "KIB", "STATUS"].map(str::to_owned);
    table(&std::iter::once(heading).chain(tapes.iter().map(row)).collect::<Vec<_>>())
}
