//! Starts keepers, and connects to them.

use std::io;
use std::os::fd::OwnedFd;
use std::process::Stdio;
use std::time::Duration;

use futures_util::StreamExt;
use overpane_base::home::{self, Home};
use overpane_base::{Error, descriptors, files, platform};
use overpane_keeper::protocol::{self, FromKeeper, Greeting, MAX_MESSAGE, Start, ToKeeper};
use overpane_shared::pane::PaneId;
use tokio::io::AsyncWriteExt;
use tokio::net::UnixStream;
use tokio::net::unix::OwnedReadHalf;
use tokio::process::{Child, Command};
use tokio::sync::mpsc;
use tokio_util::codec::{FramedRead, LengthDelimitedCodec};

const START_TIMEOUT: Duration = Duration::from_secs(30);

/// A keeper always reads, unless it is stopped. This many messages may wait for one that is.
const MAX_WAITING: usize = 4096;

pub struct Link {
    incoming: FramedRead<OwnedReadHalf, LengthDelimitedCodec>,
    outgoing: mpsc::Sender<Vec<u8>>,
}

impl Link {
    pub async fn connect(home: &Home, id: PaneId) -> io::Result<Self> {
        let (reader, mut writer) = UnixStream::connect(home.keeper_socket(id)?).await?.into_split();
        let (outgoing, mut waiting) = mpsc::channel::<Vec<u8>>(MAX_WAITING);
        tokio::spawn(async move {
            while let Some(bytes) = waiting.recv().await
                && writer.write_all(&bytes).await.is_ok()
            {}
        });
        let incoming = LengthDelimitedCodec::builder().max_frame_length(MAX_MESSAGE).new_read(reader);
        Ok(Self { incoming, outgoing })
    }

    /// Starts a keeper, and returns once its program runs. `first` takes effect before any of its output.
    pub async fn start(
        home: &Home,
        id: PaneId,
        start: Start,
        first: impl IntoIterator<Item = ToKeeper>,
    ) -> Result<(Self, Greeting), Error> {
        let failed = |cause: &dyn std::fmt::Display| Error::Failed(format!("cannot start a keeper: {cause}"));
        let (mut link, mut keeper) = Self::spawn(home, id).await.map_err(|error| failed(&error))?;
        first.into_iter().for_each(|message| _ = link.send(&message));
        link.send(&ToKeeper::Start(start));
        let started = match tokio::time::timeout(START_TIMEOUT, link.receive()).await {
            Ok(Some(FromKeeper::Hello(greeting))) => Ok((link, greeting)),
            Ok(Some(FromKeeper::Failed(reason))) => Err(Error::Invalid(reason)),
            _ => {
                // It might yet start the program, which would then have no pane.
                let _ = keeper.start_kill();
                Err(failed(&"it did not answer"))
            }
        };
        tokio::spawn(async move { keeper.wait().await });
        started
    }

    async fn spawn(home: &Home, id: PaneId) -> io::Result<(Self, Child)> {
        // Connected before the keeper exists, so that it quits if this server dies before the launch.
        let listener = home::listen(&home.keeper_socket(id)?)?;
        let link = Self::connect(home, id).await?;
        let log = files::open(&home.pane(id).join("keeper.log")).map_or_else(|_| Stdio::null(), Stdio::from);
        let mut command = Command::new(platform::own_program()?);
        command
            .arg0("overpane")
            .args(["keeper", &id.to_string()])
            .arg(&home.state)
            .env_clear()
            .current_dir("/");
        command.stdin(OwnedFd::from(listener)).stdout(Stdio::null()).stderr(log);
        descriptors::detach(&mut command);
        Ok((link, command.spawn()?))
    }

    /// False if the keeper has stopped reading.
    pub fn send(&self, message: &ToKeeper) -> bool {
        !matches!(self.outgoing.try_send(protocol::encode(message)), Err(mpsc::error::TrySendError::Full(_)))
    }

    /// `None` once the connection is over.
    pub async fn receive(&mut self) -> Option<FromKeeper> {
        loop {
            match postcard::from_bytes(&self.incoming.next().await?.ok()?) {
                Ok(message) => return Some(message),
                Err(error) => tracing::debug!("skipping a keeper's message: {error}"),
            }
        }
    }
}

pub fn not_answering(id: PaneId) -> Error {
    Error::Failed(format!(
        "the keeper of {id} is not answering. Is the process `overpane keeper {id}` stopped?"
    ))
}
