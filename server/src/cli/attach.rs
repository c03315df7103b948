//! Uses a pane from a plain terminal, over the same WebSocket as a page.

use std::io::{self, IsTerminal, Read};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail, ensure};
use futures_util::{SinkExt, StreamExt};
use overpane_keeper::paint::{Painter, RESTORE};
use overpane_shared::geometry::{CellPixels, Size};
use overpane_shared::keys::{self, KeyPress};
use overpane_shared::modes::Modes;
use overpane_shared::palette::Palette;
use overpane_shared::pane::{Happening, Pane, PaneId, Status};
use overpane_shared::routes;
use overpane_shared::screen::Screen;
use overpane_shared::socket::{Driver, FASTEST_MS, Fit, Notice, Request, Rows};
use rustix::termios::{self, OptionalActions, Termios};
use tokio::net::UnixStream;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::mpsc;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;

use super::client::Client;
use super::output::{self, note, printable};
use super::panes::status;

const RECONNECT_DELAY: Duration = Duration::from_millis(250);

pub async fn attach(client: &Client, pane: &str, detach_key: &str) -> Result<()> {
    let pane: Pane = client.call(routes::SHOW_PANE.of(pane)).await?;
    let id = pane.id;
    ensure!(!pane.unreachable, "{} is unreachable. `overpane host ls` says why", pane.host);
    ensure!(
        pane.status == Status::Running,
        "{id} is {}. Use `overpane read {id}` or `overpane resume {id}`",
        status(&pane)
    );
    // Only this first try can be refused for good.
    let mut link = Link::open(client, id).await.map(Some)?;
    ensure!(
        io::stdin().is_terminal() && io::stdout().is_terminal(),
        "attach needs a terminal. Scripts can use `read` and `send`"
    );
    let detach = keys::encode(&detach_key.parse::<KeyPress>()?, &Modes::default());
    ensure!(!detach.is_empty(), "a terminal sends nothing for {detach_key}. Choose another --detach-key");
    note(&format!("Attached to {id}. Press {detach_key} to detach."));

    let mut local = Local {
        keys: read_keys(),
        detach,
        resized: signal(SignalKind::window_change())?,
        terminated: signal(SignalKind::terminate())?,
    };
    let raw = RawMode::enter()?;
    let farewell = loop {
        if let Some(mut link) = link
            && let Some(farewell) = link.run(&mut local).await?
        {
            break farewell;
        }
        output::write(b"\x1b[H\x1b[0;7m No server: keys are not sent. Reconnecting... \x1b[m")?;
        if let Ok(Happened::Detached) = tokio::time::timeout(RECONNECT_DELAY, local.next()).await {
            break format!("Detached from {id}.");
        }
        link = Link::open(client, id).await.ok();
    };
    drop(raw);
    note(&farewell);
    Ok(())
}

/// The terminal that this command runs in.
struct Local {
    keys: mpsc::Receiver<Vec<u8>>,
    detach: Vec<u8>,
    resized: Signal,
    terminated: Signal,
}

enum Happened {
    Typed(Vec<u8>),
    Resized,
    Detached,
}

impl Local {
    async fn next(&mut self) -> Happened {
        tokio::select! {
            keys = self.keys.recv() => match keys {
                None => Happened::Detached,
                Some(keys) => match memchr::memmem::find(&keys, &self.detach) {
                    None => Happened::Typed(keys),
                    Some(0) => Happened::Detached,
                    // What came before the key still goes, and the closed channel detaches next.
                    Some(at) => {
                        self.keys = mpsc::channel(1).1;
                        Happened::Typed(keys[..at].to_vec())
                    }
                },
            },
            _ = self.resized.recv() => Happened::Resized,
            _ = self.terminated.recv() => Happened::Detached,
        }
    }
}

fn read_keys() -> mpsc::Receiver<Vec<u8>> {
    let (sender, keys) = mpsc::channel(16);
    std::thread::spawn(move || {
        let mut buffer = [0; 8192];
        while let Ok(count @ 1..) = io::stdin().read(&mut buffer)
            && sender.blocking_send(buffer[..count].to_vec()).is_ok()
        {}
    });
    keys
}

fn fit() -> Fit {
    let window =
        termios::tcgetwinsize(io::stdout()).ok().filter(|window| window.ws_col > 0 && window.ws_row > 0);
    let size =
        window.map(|window| Size::nearest(window.ws_col.into(), window.ws_row.into())).unwrap_or_default();
    Fit { size, cell: CellPixels::default(), palette: Palette::dark() }
}

/// One connection to the server.
struct Link {
    socket: WebSocketStream<UnixStream>,
    pane: PaneId,
    screen: Option<Screen>,
    painter: Painter,
    driving: bool,
    /// The pane's host is unreachable, and the screen says so.
    is_cut_off: bool,
    /// The server's clock as last heard, and ours at that moment.
    clock: (u64, SystemTime),
}

impl Link {
    async fn open(client: &Client, pane: PaneId) -> Result<Self> {
        let socket = client.web_socket().await?;
        let (screen, painter, driving, is_cut_off) = Default::default();
        // Until the hello says otherwise, input counts as fresh.
        Ok(Self { socket, pane, screen, painter, driving, is_cut_off, clock: (u64::MAX, SystemTime::now()) })
    }

    /// What to tell the person at the end, or `None` if the server went away.
    async fn run(&mut self, local: &mut Local) -> Result<Option<String>> {
        let pane = self.pane;
        self.send(Request::Watch { pane, interval_ms: FASTEST_MS }).await;
        self.send(Request::Drive { pane, fit: fit() }).await;
        loop {
            tokio::select! {
                happened = local.next() => match happened {
                    Happened::Detached => return Ok(Some(format!("Detached from {pane}."))),
                    Happened::Resized => {
                        self.send(Request::Drive { pane, fit: fit() }).await;
                        self.painter = Painter::default();
                        self.paint()?;
                    }
                    Happened::Typed(bytes) => self.type_in(bytes).await,
                },
                message = self.socket.next() => match message {
                    Some(Ok(Message::Binary(bytes))) => self.rows(&bytes).await?,
                    Some(Ok(Message::Text(text))) => {
                        if let Ok(notice) = serde_json::from_str(&text) && let Some(farewell) = self.notice(notice).await? {
                            return Ok(Some(farewell));
                        }
                    }
                    Some(Ok(_)) => {}
                    Some(Err(_)) | None => return Ok(None),
                },
            }
        }
    }

    async fn type_in(&mut self, bytes: Vec<u8>) {
        if !self.driving {
            self.send(Request::TakeOver { pane: self.pane, fit: fit() }).await;
        }
        let at = self.clock.0.saturating_add(self.clock.1.elapsed().unwrap_or_default().as_millis() as u64);
        self.send(Request::Input { pane: self.pane, at, bytes }).await;
    }

    async fn rows(&mut self, bytes: &[u8]) -> Result<()> {
        let rows = postcard::from_bytes(bytes).context("the server is from another release. Attach again")?;
        if let Rows::Frame { frame, .. } = rows {
            self.screen = Some(Screen::after(self.screen.as_ref(), frame)?);
            self.paint()?;
            self.send(Request::Ack).await;
        }
        Ok(())
    }

    async fn notice(&mut self, notice: Notice) -> Result<Option<String>> {
        let ended = |pane: &Pane| {
            (pane.status != Status::Running).then(|| format!("{} is {}.", pane.id, status(pane)))
        };
        match notice {
            Notice::Hello(hello) => {
                self.clock = (hello.now, SystemTime::now());
                let pane = hello.panes.iter().find(|pane| pane.id == self.pane);
                return Ok(ended(pane.with_context(|| format!("{} was removed", self.pane))?));
            }
            Notice::Beat { now } => {
                self.clock = (now, SystemTime::now());
                self.send(Request::Pong).await;
            }
            Notice::Pane(pane) if pane.id == self.pane && pane.unreachable => {
                self.is_cut_off = true;
                self.say(&format!("{} is unreachable: keys are not sent. Reconnecting...", pane.host))?
            }
            Notice::Pane(pane) if pane.id == self.pane => {
                if std::mem::take(&mut self.is_cut_off) {
                    self.paint()?;
                }
                return Ok(ended(&pane));
            }
            Notice::Gone { pane } if pane == self.pane => bail!("{pane} was removed"),
            Notice::Driver { driver, .. } => self.driving = driver == Driver::You,
            Notice::Event(event) if event.pane == Some(self.pane) && event.what == Happening::Bell => {
                output::write(b"\x07")?
            }
            Notice::Refused { message, .. } => self.say(&message)?,
            Notice::TakenOver { by, .. } => self.say(&format!("{by} took over."))?,
            _ => {}
        }
        Ok(None)
    }

    /// Until the next frame.
    fn say(&mut self, message: &str) -> Result<()> {
        self.painter = Painter::default();
        output::write(format!("\x1b[H\x1b[0;7m {} \x1b[m", printable(message)).as_bytes())
    }

    fn paint(&mut self) -> Result<()> {
        self.screen
            .as_ref()
            .map_or(Ok(()), |screen| output::write(self.painter.paint(screen, fit().size).as_bytes()))
    }

    /// A broken socket shows at the next read.
    async fn send(&mut self, request: Request) {
        let _ = self.socket.send(Message::binary(postcard::to_stdvec(&request).unwrap_or_default())).await;
    }
}

/// Holds the terminal raw and on its alternate screen.
struct RawMode(Termios);

impl RawMode {
    fn enter() -> Result<Self> {
        let before = termios::tcgetattr(io::stdin())?;
        let mut raw = before.clone();
        raw.make_raw();
        termios::tcsetattr(io::stdin(), OptionalActions::Now, &raw)?;
        let mode = Self(before);
        output::write(b"\x1b[?1049h")?;
        Ok(mode)
    }
}

impl Drop for RawMode {
    fn drop(&mut self) {
        let _ = output::write(format!("{RESTORE}\x1b[?1049l").as_bytes());
        let _ = termios::tcsetattr(io::stdin(), OptionalActions::Now, &self.0);
    }
}
