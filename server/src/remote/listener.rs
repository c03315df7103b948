//! Accepts TCP connections, with TLS or without.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use axum::Router;
use axum::serve::{Listener, ListenerExt};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;

use super::Site;

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(20);

/// The first byte that a TLS client sends.
const HANDSHAKE_RECORD: u8 = 0x16;

const USE_TLS: &str = "HTTP/1.1 400 Bad Request\r\ncontent-type: text/plain\r\nconnection: close\r\n\r\n\
                       This port speaks TLS. Begin the address with https://\n";

pub async fn serve(site: &Site, tcp: TcpListener, router: Router) -> io::Result<()> {
    let service = router.into_make_service_with_connect_info::<SocketAddr>();
    let Some(certificate) = &site.certificate else {
        return axum::serve(tcp.tap_io(|stream| drop(stream.set_nodelay(true))), service).await;
    };
    let tls = TlsListener { tcp, acceptor: certificate.config.clone().into(), handshakes: JoinSet::new() };
    axum::serve(tls.tap_io(|stream| drop(stream.get_ref().0.set_nodelay(true))), service).await
}

/// Handshakes run side by side, so a client that stalls in its own holds up nobody.
struct TlsListener {
    tcp: TcpListener,
    acceptor: TlsAcceptor,
    handshakes: JoinSet<io::Result<(TlsStream<TcpStream>, SocketAddr)>>,
}

impl Listener for TlsListener {
    type Io = TlsStream<TcpStream>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Self::Io, SocketAddr) {
        loop {
            tokio::select! {
                (stream, peer) = Listener::accept(&mut self.tcp) => {
                    let handshake = timeout(HANDSHAKE_TIMEOUT, shake_hands(self.acceptor.clone(), stream));
                    self.handshakes.spawn(async move { Ok((handshake.await??, peer)) });
                }
                Some(done) = self.handshakes.join_next() => match done.map_err(io::Error::other).flatten() {
                    Ok(connection) => return connection,
                    Err(error) => tracing::debug!("a TLS handshake failed: {error}"),
                },
            }
        }
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.tcp.local_addr()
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
