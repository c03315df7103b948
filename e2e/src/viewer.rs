//! A client of the WebSocket with no browser, which keeps replicas as a page does.

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::os::unix::net::UnixStream;

use overpane_shared::geometry::{CellPixels, Size};
use overpane_shared::palette::Palette;
use overpane_shared::pane::PaneId;
use overpane_shared::screen::Screen;
use overpane_shared::socket::{Fit, Notice, Request, Rows};
use tokio_tungstenite::tungstenite::client::ClientRequestBuilder;
use tokio_tungstenite::tungstenite::{self, Message, WebSocket};

use crate::patience::LIMIT;
use crate::server::Server;

pub struct Viewer<S = UnixStream> {
    pub socket: WebSocket<S>,
    pub screens: BTreeMap<PaneId, Screen>,
    pub notices: Vec<Notice>,
    /// Every message with rows that was not a frame.
    pub answers: Vec<Rows>,
    pub frames: usize,
    pub acknowledges: bool,
    awaits_pong: bool,
}

pub fn id(pane: &str) -> PaneId {
    pane.parse().unwrap()
}

pub fn fit(size: &str) -> Fit {
    Fit { size: size.parse::<Size>().unwrap(), cell: CellPixels::default(), palette: Palette::dark() }
}

/// Whether a notice is a refusal that says this.
pub fn refusal(part: &str) -> impl Fn(&Notice) -> bool {
    move |notice| matches!(notice, Notice::Refused { message, .. } if message.contains(part))
}

impl Viewer {
    pub fn connect(server: &Server) -> Self {
        let stream = server.socket();
        stream.set_read_timeout(Some(LIMIT)).unwrap();
        Self::on(tungstenite::client("ws://localhost/ws", stream).unwrap().0)
    }

    /// Connects, and returns with the pane's first screen.
    pub fn watching(server: &Server, pane: &str) -> Self {
        let mut viewer = Self::connect(server);
        viewer.send(Request::Watch { pane: id(pane), interval_ms: 0 });
        viewer.until(|viewer| viewer.frames > 0);
        viewer
    }
}

impl Viewer<TcpStream> {
    /// Connects on TCP with a bearer token, and returns with the greeting.
    pub fn with_token(server: &Server, token: &str) -> Self {
        let stream = TcpStream::connect(("127.0.0.1", server.port())).unwrap();
        stream.set_read_timeout(Some(LIMIT)).unwrap();
        let request = ClientRequestBuilder::new("ws://localhost/ws".parse().unwrap());
        let request = request.with_header("authorization", format!("Bearer {token}"));
        let mut viewer = Self::on(tungstenite::client(request, stream).unwrap().0);
        viewer.until(|viewer| !viewer.notices.is_empty());
        viewer
    }
}

impl<S: Read + Write> Viewer<S> {
    fn on(socket: WebSocket<S>) -> Self {
        let (screens, notices, answers) = Default::default();
        Self { socket, screens, notices, answers, frames: 0, acknowledges: true, awaits_pong: false }
    }

    pub fn send(&mut self, request: Request) {
        self.socket.send(Message::binary(postcard::to_stdvec(&request).unwrap())).unwrap();
    }

    pub fn type_in(&mut self, pane: &str, bytes: impl Into<Vec<u8>>) {
        self.send(Request::Input { pane: id(pane), at: u64::MAX, bytes: bytes.into() });
    }

    pub fn drive(&mut self, pane: &str, size: &str) {
        self.send(Request::Drive { pane: id(pane), fit: fit(size) });
    }

    pub fn screen(&self, pane: &str) -> &Screen {
        &self.screens[&id(pane)]
    }

    /// Reads until a condition holds.
    #[track_caller]
    pub fn until(&mut self, done: impl Fn(&Self) -> bool) {
        let start = std::time::Instant::now();
        while !done(self) {
            let texts = || self.screens.values().map(Screen::text).collect::<String>();
            assert!(start.elapsed() < LIMIT, "gave up waiting, with {:?} and\n{}", self.notices, texts());
            self.receive();
        }
    }

    #[track_caller]
    pub fn until_shown(&mut self, pane: &str, text: &str) {
        self.until(|viewer| viewer.screen(pane).text().contains(text));
    }

    #[track_caller]
    pub fn until_told(&mut self, wanted: impl Fn(&Notice) -> bool) {
        self.until(|viewer| viewer.notices.iter().any(&wanted));
    }

    /// Reads all that the server had for this client when it was called.
    pub fn catch_up(&mut self) {
        // First what is on the wire already, where a regular beat would pass for the one that is asked for.
        self.socket.send(Message::Ping(Default::default())).unwrap();
        self.awaits_pong = true;
        self.until(|viewer| !viewer.awaits_pong);
        let beats = |viewer: &Self| {
            viewer.notices.iter().filter(|notice| matches!(notice, Notice::Beat { .. })).count()
        };
        let before = beats(self);
        self.send(Request::Ping);
        self.until(|viewer| beats(viewer) > before);
    }

    fn receive(&mut self) {
        match self.socket.read().unwrap() {
            Message::Text(text) => {
                let notice = serde_json::from_str(&text).unwrap();
                if let Notice::Beat { .. } = notice {
                    self.send(Request::Pong);
                }
                self.notices.push(notice);
            }
            Message::Binary(bytes) => match postcard::from_bytes(&bytes).unwrap() {
                Rows::Frame { pane, frame } => {
                    self.screens.insert(pane, Screen::after(self.screens.get(&pane), frame).unwrap());
                    self.frames += 1;
                    if self.acknowledges {
                        self.send(Request::Ack);
                    }
                }
                answer => self.answers.push(answer),
            },
            Message::Pong(_) => self.awaits_pong = false,
            _ => {}
        }
    }
}
