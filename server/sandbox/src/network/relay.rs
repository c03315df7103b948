//! Takes a sandbox's connections, and carries the bytes between two.

use std::io;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use rustix::net::Shutdown;
use rustix::pipe::{PipeFlags, SpliceFlags, fcntl_setpipe_size, pipe_with, splice};
use tokio::io::Interest;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// In both directions together. Each takes six descriptors.
pub const MOST_CONNECTIONS: usize = 512;

const PIPE_SIZE: usize = 1 << 20;

/// A pipe grows only after this much, since all of a user's pipes share a budget.
const BULK: usize = 4 << 20;

/// The next connection, with its share of the room if there is any.
pub async fn accept(listener: &TcpListener) -> (TcpStream, Option<OwnedSemaphorePermit>) {
    static ROOM: LazyLock<Arc<Semaphore>> = LazyLock::new(|| Arc::new(Semaphore::new(MOST_CONNECTIONS)));
    loop {
        match listener.accept().await {
            Ok((stream, _)) => {
                let _ = stream.set_nodelay(true);
                return (stream, ROOM.clone().try_acquire_owned().ok());
            }
            Err(_) => tokio::time::sleep(Duration::from_millis(100)).await,
        }
    }
}

/// Until both have ended, or one fails.
pub async fn join(one: TcpStream, other: TcpStream) -> io::Result<()> {
    tokio::try_join!(carry(&one, &other), carry(&other, &one)).map(drop)
}

/// The bytes stay in the kernel.
async fn carry(from: &TcpStream, to: &TcpStream) -> io::Result<()> {
    let ((exit, entrance), mut total) = (pipe_with(PipeFlags::CLOEXEC | PipeFlags::NONBLOCK)?, 0);
    loop {
        let fill = || Ok(splice(from, None, &entrance, None, PIPE_SIZE, SpliceFlags::NONBLOCK)?);
        let mut held = from.async_io(Interest::READABLE, fill).await?;
        if held == 0 {
            return Ok(rustix::net::shutdown(to, Shutdown::Write)?);
        }
        if total < BULK {
            total += held;
            let _ = (total >= BULK).then(|| fcntl_setpipe_size(&entrance, PIPE_SIZE));
        }
        while held > 0 {
            let drain = || Ok(splice(&exit, None, to, None, held, SpliceFlags::NONBLOCK)?);
            held -= to.async_io(Interest::WRITABLE, drain).await?;
        }
    }
}
