//! Serves a listener's connections, and bounds them so that idle ones keep nobody out.
//!
//! A signed-in request has a *seat* for as long as it lasts. A connection with no seat is in the *lobby*,
//! whether it is silent, half-way through a request or between two. A full lobby closes its oldest.

use std::collections::BTreeMap;
use std::io;
use std::pin::pin;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::extract::ConnectInfo;
use axum::serve::Listener;
use hyper::Request;
use hyper::body::Incoming;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto::Builder;
use hyper_util::service::TowerToHyperService;
use overpane_base::descriptors;
use overpane_base::sync::locked;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;

/// An HTTP/1 request's line and headers.
const MAX_HEAD: usize = 64 << 10;

/// The seats and the lobby of one kind of listener.
pub struct Room {
    pub seat_count: usize,
    seats: Arc<Semaphore>,
    lobby_size: usize,
    lobby: Mutex<Lobby>,
    /// Requests at once on one HTTP/2 connection.
    streams: u32,
}

#[derive(Default)]
struct Lobby {
    last: u64,
    waiting: BTreeMap<u64, CancellationToken>,
}

/// A place in the lobby, until it is dropped.
struct Place {
    room: Arc<Room>,
    number: u64,
}

/// On each request.
pub struct Connection {
    pub room: Arc<Room>,
    evicted: CancellationToken,
    /// How many seats it has, and its place while it has none.
    standing: Mutex<(usize, Option<Place>)>,
}

/// Keeps a connection counted while its request or its WebSocket lasts.
pub struct Stay {
    connection: Arc<Connection>,
    seat: Option<OwnedSemaphorePermit>,
}

impl Room {
    pub fn for_tcp() -> Arc<Self> {
        Self::new(descriptors::share(4), descriptors::share(8), 200)
    }

    /// A hub's link is one connection, with a stream for each of its viewers.
    pub fn for_socket() -> Arc<Self> {
        Self::new(descriptors::share(16), descriptors::share(16), 16_384)
    }

    pub fn for_sandboxes() -> Arc<Self> {
        Self::new(descriptors::share(32), descriptors::share(32), 1)
    }

    fn new(seat_count: usize, lobby_size: usize, streams: u32) -> Arc<Self> {
        let seats = Arc::new(Semaphore::new(seat_count));
        Arc::new(Self { seat_count, seats, lobby_size, lobby: Mutex::default(), streams })
    }

    /// Does work for somebody who is not signed in. `None` if it was the oldest in a full lobby.
    pub async fn in_lobby<T>(self: &Arc<Self>, work: impl Future<Output = T>) -> Option<T> {
        let evicted = CancellationToken::new();
        let _place = self.enter(evicted.clone());
        evicted.run_until_cancelled(work).await
    }

    fn enter(self: &Arc<Self>, evicted: CancellationToken) -> Place {
        let mut lobby = locked(&self.lobby);
        if lobby.waiting.len() >= self.lobby_size {
            lobby.waiting.pop_first().inspect(|(_, oldest)| oldest.cancel());
        }
        lobby.last += 1;
        let number = lobby.last;
        lobby.waiting.insert(number, evicted);
        Place { room: self.clone(), number }
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        locked(&self.room.lobby).waiting.remove(&self.number);
    }
}

impl Connection {
    /// With a seat, if one is free.
    pub fn stay(self: &Arc<Self>) -> Stay {
        let seat = self.room.seats.clone().try_acquire_owned().ok();
        self.count_seats(seat.is_some().into());
        Stay { connection: self.clone(), seat }
    }

    fn count_seats(&self, more: isize) {
        let (seats, place) = &mut *locked(&self.standing);
        (*seats, *place) = (seats.saturating_add_signed(more), None);
        *place = (*seats == 0).then(|| self.room.enter(self.evicted.clone()));
    }
}

impl Stay {
    pub fn has_seat(&self) -> bool {
        self.seat.is_some()
    }

    /// For whatever has taken the connection over, which must then close it.
    pub async fn evicted(&self) {
        self.connection.evicted.cancelled().await;
    }
}

impl Drop for Stay {
    fn drop(&mut self) {
        if self.has_seat() {
            self.connection.count_seats(-1);
        }
    }
}

/// Runs until it is dropped, and then lets the open requests finish. `open` readies each stream, as by a TLS
/// handshake, and names its peer, which requests get as their [`ConnectInfo`].
pub async fn serve<L: Listener, Opening, Stream, Peer>(
    mut listener: L,
    room: Arc<Room>,
    router: Router,
    open: impl Fn(L::Io, L::Addr) -> Opening,
) where
    Opening: Future<Output = io::Result<(Stream, Peer)>> + Send + 'static,
    Stream: AsyncRead + AsyncWrite + Unpin + Send + 'static,
    Peer: Clone + Send + Sync + 'static,
{
    let closing = CancellationToken::new();
    let _closes = closing.clone().drop_guard();
    loop {
        let (stream, address) = listener.accept().await;
        let evicted = CancellationToken::new();
        let standing = Mutex::new((0, Some(room.enter(evicted.clone()))));
        let connection = Arc::new(Connection { room: room.clone(), evicted: evicted.clone(), standing });
        let conversation = converse(open(stream, address), connection, router.clone(), closing.clone());
        tokio::spawn(async move {
            tokio::select! {
                biased;
                () = evicted.cancelled() => tracing::debug!("closed the oldest of too many idle connections"),
                ended = conversation => drop(ended.inspect_err(|error| tracing::debug!("a connection failed: {error}"))),
            }
        });
        // So that a crowd is heard as it comes in, and does not push itself out.
        tokio::task::yield_now().await;
    }
}

async fn converse<
    Stream: AsyncRead + AsyncWrite + Unpin + Send + 'static,
    Peer: Clone + Send + Sync + 'static,
>(
    opening: impl Future<Output = io::Result<(Stream, Peer)>>,
    connection: Arc<Connection>,
    router: Router,
    closing: CancellationToken,
) -> io::Result<()> {
    let (stream, peer) = opening.await?;
    let mut builder = Builder::new(TokioExecutor::new());
    builder.http1().max_buf_size(MAX_HEAD);
    builder.http2().enable_connect_protocol().max_concurrent_streams(connection.room.streams);
    let routes = TowerToHyperService::new(router);
    let service = service_fn(move |mut request: Request<Incoming>| {
        request.extensions_mut().insert(ConnectInfo(peer.clone()));
        request.extensions_mut().insert(connection.clone());
        routes.call(request)
    });
    let mut serving = pin!(builder.serve_connection_with_upgrades(TokioIo::new(stream), service));
    if let Some(ended) = closing.run_until_cancelled(serving.as_mut()).await {
        return ended.map_err(io::Error::other);
    }
    serving.as_mut().graceful_shutdown();
    serving.await.map_err(io::Error::other)
}
