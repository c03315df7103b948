//! Carries a stream of bytes in a WebSocket, between a hub and a port of one of its hosts.

use bytes::{Bytes, BytesMut};
use futures_util::{Sink, SinkExt, Stream, StreamExt};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, DuplexStream};
use tokio_tungstenite::tungstenite::Message;

use crate::hosts::Socket;

const CHUNK: usize = 64 << 10;

/// For the hub's end.
pub fn as_stream(socket: Socket) -> DuplexStream {
    let (near, far) = tokio::io::duplex(CHUNK);
    let bytes_of = |message: Message| message.is_binary().then(|| message.into_data());
    tokio::spawn(join(socket, far, Message::Binary, bytes_of));
    near
}

/// Until either side ends.
pub async fn join<M, E>(
    socket: impl Stream<Item = Result<M, E>> + Sink<M>,
    stream: impl AsyncRead + AsyncWrite,
    message_of: fn(Bytes) -> M,
    bytes_of: fn(M) -> Option<Bytes>,
) {
    let ((mut outbox, mut inbox), (mut reader, mut writer)) = (socket.split(), tokio::io::split(stream));
    let inward = async {
        loop {
            let bytes = bytes_of(inbox.next().await?.ok()?)?;
            if writer.write_all(&bytes).await.is_err() {
                // Its answer may still be on its way out.
                return std::future::pending::<Option<()>>().await;
            }
        }
    };
    let outward = async {
        let mut buffer = BytesMut::with_capacity(CHUNK);
        while reader.read_buf(&mut buffer).await.is_ok_and(|count| count > 0) {
            outbox.send(message_of(buffer.split().freeze())).await.ok()?;
            buffer.reserve(CHUNK);
        }
        outbox.close().await.ok()
    };
    tokio::select! {
        _ = inward => {}
        _ = outward => {}
    }
}
