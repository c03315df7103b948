//! Accepts TCP connections, with TLS or without.

use std::future::ready;
use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use axum::Router;
use axum::serve::ListenerExt;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt, ReadBuf};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;
use tokio_util::sync::{CancellationToken, WaitForCancellationFutureOwned};

use super::certificate::Certificate;
use super::site::Site;
use crate::connections::{self, Room};

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(20);

/// The first byte that a TLS client sends.
const HANDSHAKE_RECORD: u8 = 0x16;

const USE_TLS: &str = "HTTP/1.1 400 Bad Request\r\ncontent-type: text/plain\r\nconnection: close\r\n\r\n\
                       This port speaks TLS. Begin the address with https://\n";

pub async fn serve(site: &Site, tcp: TcpListener, router: Router) {
    let (tcp, room) = (tcp.tap_io(|stream| drop(stream.set_nodelay(true))), Room::for_tcp());
    let Some(certificate) = &site.certificate else {
        return connections::serve(tcp, room, router, |stream, peer| ready(Ok((stream, peer)))).await;
    };
    let acceptor = TlsAcceptor::from(certificate.config.clone());
    let open = |stream, peer| {
        let handshake = timeout(HANDSHAKE_TIMEOUT, shake_hands(acceptor.clone(), stream));
        async move { Ok((handshake.await??, peer)) }
    };
    connections::serve(tcp, room, router, open).await;
}

/// With TLS, until `closed`. That also ends the connections that have become WebSockets.
pub async fn serve_until(
    closed: CancellationToken,
    certificate: &Certificate,
    tcp: TcpListener,
    router: Router,
) {
    let acceptor = TlsAcceptor::from(certificate.config.clone());
    let open = |stream, peer| {
        let handshake = timeout(HANDSHAKE_TIMEOUT, shake_hands(acceptor.clone(), stream));
        let closed = Box::pin(closed.clone().cancelled_owned());
        async move {
            let (reader, writer) = tokio::io::split(handshake.await??);
            Ok((tokio::io::join(Until { reader, closed }, writer), peer))
        }
    };
    let tcp = tcp.tap_io(|stream| drop(stream.set_nodelay(true)));
    closed.run_until_cancelled(connections::serve(tcp, Room::for_tcp(), router, open)).await;
}

struct Until<R> {
    reader: R,
    closed: Pin<Box<WaitForCancellationFutureOwned>>,
}

impl<R: AsyncRead + Unpin> AsyncRead for Until<R> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        match self.closed.as_mut().poll(cx) {
            Poll::Ready(()) => Poll::Ready(Err(io::ErrorKind::ConnectionAborted.into())),
            Poll::Pending => Pin::new(&mut self.reader).poll_read(cx, buffer),
        }
    }
}

async fn shake_hands(acceptor: TlsAcceptor, mut stream: TcpStream) -> io::Result<TlsStream<TcpStream>> {
    let mut first = [HANDSHAKE_RECORD];
    stream.peek(&mut first).await?;
    if first == [HANDSHAKE_RECORD] {
        return acceptor.accept(stream).await;
    }
    stream.write_all(USE_TLS.as_bytes()).await?;
    stream.shutdown().await?;
    // Closing with the request unread would reset the connection, and lose the answer.
    tokio::io::copy(&mut stream.take(64 << 10), &mut tokio::io::sink()).await?;
    Err(io::Error::other("the client spoke plain HTTP"))
}
