//! The commands that list a task's checkpoints, and go back to them.

use anyhow::{Result, bail};
use clap::Subcommand;
use overpane_shared::checkpoints::{Checkpoint, Restore, Restored, Turn, Turns, Undo, Undone};
use overpane_shared::review::counted;
use overpane_shared::routes;
use overpane_shared::workspace::TaskId;

use super::{find, listed, title};
use crate::cli::client::Client;
use crate::cli::output::{Output, note, table, word};

#[derive(Subcommand)]
pub enum Command {
    /// List a task's checkpoints, oldest first
    Checkpoints { task: String },
    /// Make a checkpoint of a task's files now, and print its id
    Checkpoint { task: String },
    /// Put a task's files back as they were at a checkpoint. What that overwrites is kept
    Restore {
        task: String,
        checkpoint: u32,
        /// Only what was removed or overwritten then, as by a discard or an undo
        #[arg(long)]
        only_removed: bool,
    },
    /// Take back what the last turn that changed files did, and keep what has been done since
    Undo {
        task: String,
        /// Another turn
        #[arg(long, value_name = "N")]
        turn: Option<u32>,
    },
}

pub async fn run(client: &Client, command: Command, output: Output) -> Result<()> {
    match command {
        Command::Checkpoints { task } => {
            let task = find(client, &task).await?;
            let all: Vec<Checkpoint> = client.call(routes::LIST_CHECKPOINTS.of(task.id)).await?;
            let is_open = task.archived_at.is_none();
            let Turns { turns, problem } = if is_open {
                client.call(routes::LIST_TASK_TURNS.of(task.id)).await?
            } else {
                Turns::default()
            };
            problem.iter().for_each(|problem| note(problem));
            output.print(&all, |all| checkpoints(all, &turns))
        }
        Command::Checkpoint { task } => {
            let made: Checkpoint =
                client.call(routes::MAKE_CHECKPOINT.of(find(client, &task).await?.id)).await?;
            say_left_out(&made.left_out);
            output.print(&made, |made| format!("{}\n", made.id))
        }
        Command::Restore { task, checkpoint, only_removed } => {
            let task = find(client, &task).await?;
            let restored: Restored =
                client.call(routes::RESTORE.of(task.id).body(&Restore { checkpoint, only_removed })).await?;
            say_left_out(&restored.left_out);
            output.print(&restored, |restored| match restored.checkpoint {
                Some(kept) => format!(
                    "Restored {} in {}:{}\n{}",
                    counted(restored.files.len(), "file"),
                    title(&task),
                    listed(&restored.files),
                    way_back(task.id, kept)
                ),
                None => format!("{} has all that checkpoint {checkpoint} holds\n", title(&task)),
            })
        }
        Command::Undo { task, turn } => {
            let task = find(client, &task).await?;
            let undone: Undone = client.call(routes::UNDO.of(task.id).body(&Undo { turn })).await?;
            match &undone {
                Undone::Undone { turn, files, checkpoint, caveats } => {
                    caveats.iter().for_each(|caveat| note(caveat));
                    output.print(&undone, |_| {
                        format!(
                            "Undid turn {turn} of {}:{}\n{}",
                            title(&task),
                            listed(files),
                            way_back(task.id, *checkpoint)
                        )
                    })
                }
                Undone::Conflict { turn, files } => {
                    output.print(&undone, |_| String::new())?;
                    bail!(
                        "turn {turn} of {} is not undone, since later changes clash with it in:{}",
                        title(&task),
                        listed(files)
                    )
                }
            }
        }
    }
}

fn way_back(task: TaskId, checkpoint: u32) -> String {
    format!("`overpane task restore id={task} {checkpoint} --only-removed` takes this back.\n")
}

fn say_left_out(left_out: &[String]) {
    if !left_out.is_empty() {
        note(&format!("Left out: {}.", left_out.join(", ")));
    }
}

fn checkpoints(all: &[Checkpoint], turns: &[Turn]) -> String {
    if all.is_empty() {
        note("No checkpoints yet. One is made for each turn of an agent, and before anything is removed.");
        return String::new();
    }
    let row = |checkpoint: &Checkpoint| {
        let turn = turns.iter().find(|turn| Some(turn.number) == checkpoint.turn);
        let prompt = turn.and_then(|turn| turn.prompt.as_ref()?.lines().next());
        let prompt =
            prompt.map(|line| format!(": {}", line.chars().take(60).collect::<String>())).unwrap_or_default();
        let left_out = match checkpoint.left_out.len() {
            0 => String::new(),
            count => format!(" ({} left out)", counted(count, "file")),
        };
        let what = checkpoint.summary() + &prompt + &left_out;
        [
            checkpoint.id.to_string(),
            checkpoint.at.clone(),
            word(&checkpoint.cause),
            checkpoint.by.clone(),
            what,
        ]
    };
    let heading = ["ID", "AT", "CAUSE", "BY", "WHAT"].map(str::to_owned);
    table(&std::iter::once(heading).chain(all.iter().map(row)).collect::<Vec<_>>())
}
