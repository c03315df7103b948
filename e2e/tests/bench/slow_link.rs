//! A loopback relay that plays a distant network.

use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::{Builder, Runtime};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};

const BYTES_PER_SECOND: f64 = 5e6 / 8.0;
const ONE_WAY: Duration = Duration::from_millis(30);

/// 5 Mbit/s each way for each connection, with a round trip of 60 ms.
pub struct SlowLink {
    pub port: u16,
    runtime: Option<Runtime>,
}

impl SlowLink {
    pub async fn to(target: u16) -> Self {
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.spawn(TcpListener::bind("127.0.0.1:0")).await.unwrap().unwrap();
        let port = listener.local_addr().unwrap().port();
        runtime.spawn(async move {
            while let Ok((near, _)) = listener.accept().await {
                let far = TcpStream::connect(("127.0.0.1", target)).await.unwrap();
                let [(from_near, to_near), (from_far, to_far)] = [near, far].map(|end| {
                    end.set_nodelay(true).unwrap();
                    end.into_split()
                });
                tokio::spawn(carry(from_near, to_far));
                tokio::spawn(carry(from_far, to_near));
            }
        });
        Self { port, runtime: Some(runtime) }
    }
}

/// Reads no faster than the line sends, so that a sender's excess waits in its own socket.
async fn carry(mut from: OwnedReadHalf, mut to: OwnedWriteHalf) {
    let (line, mut under_way) = mpsc::unbounded_channel::<(Instant, Vec<u8>)>();
    tokio::spawn(async move {
        while let Some((arrival, bytes)) = under_way.recv().await {
            sleep_until(arrival).await;
            to.write_all(&bytes).await.ok()?;
        }
        Some(())
    });
    let mut buffer = vec![0; 16 << 10];
    while let Ok(length @ 1..) = from.read(&mut buffer).await {
        let sent = Instant::now() + Duration::from_secs_f64(length as f64 / BYTES_PER_SECOND);
        if line.send((sent + ONE_WAY, buffer[..length].to_vec())).is_err() {
            return;
        }
        sleep_until(sent).await;
    }
}

impl Drop for SlowLink {
    fn drop(&mut self) {
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}
