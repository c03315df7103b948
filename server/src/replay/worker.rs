//! The thread on which recordings are emulated. It keeps the last few players, so that playing on costs
//! only what is new.

use std::fs::File;
use std::io::BufReader;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use overpane_keeper::player::{Cut, Player};
use overpane_shared::replay::Clip;
use tokio::sync::oneshot;

const PLAYERS_KEPT: usize = 6;
const KEPT_FOR: Duration = Duration::from_secs(60);

type Job = (PathBuf, Cut, oneshot::Sender<Result<Clip>>);

/// The last one used is last.
type Players = Vec<(PathBuf, Player<BufReader<File>>)>;

#[derive(Default)]
pub struct ReplayWorker(OnceLock<Sender<Job>>);

impl ReplayWorker {
    pub async fn clip(&self, path: PathBuf, cut: Cut) -> Result<Clip> {
        let jobs = self.0.get_or_init(|| {
            let (jobs, waiting) = mpsc::channel();
            let _ = std::thread::Builder::new().name("replay".to_owned()).spawn(move || work(&waiting));
            jobs
        });
        let (reply, clip) = oneshot::channel();
        let _ = jobs.send((path, cut, reply));
        clip.await.context("the thread for replays could not be started")?
    }
}

fn work(waiting: &Receiver<Job>) {
    // Nothing is kept and no timer runs while nobody replays.
    while let Ok(first) = waiting.recv() {
        let mut players = Players::new();
        let later = std::iter::from_fn(|| waiting.recv_timeout(KEPT_FOR).ok());
        for (path, cut, reply) in std::iter::once(first).chain(later).filter(|job| !job.2.is_closed()) {
            let clip = panic::catch_unwind(AssertUnwindSafe(|| clip(&mut players, &path, cut)));
            let _ = reply.send(clip.unwrap_or_else(|_| Err(anyhow!("the emulator failed on it"))));
        }
    }
}

fn clip(players: &mut Players, path: &Path, cut: Cut) -> Result<Clip> {
    let usable = players.iter().enumerate().filter(|(_, (of, player))| of == path && player.at <= cut.from);
    let mut player = match usable.max_by_key(|(_, (_, player))| player.at).map(|(nearest, _)| nearest) {
        Some(nearest) => players.remove(nearest).1,
        None => Player::new(BufReader::new(File::open(path)?))?,
    };
    let clip = player.clip(cut)?;
    if players.len() == PLAYERS_KEPT {
        players.remove(0);
    }
    players.push((path.to_owned(), player));
    Ok(clip)
}
