//! Runs the server, from taking the state folder to letting it go.

use std::fs::File;
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use overpane_base::home::{self, Home};
use overpane_base::problems::{Problems, Topic};
use overpane_base::{descriptors, platform};
use overpane_conversations::Conversations;
use overpane_store::Store;
use tokio::net::{TcpListener, UnixListener};
use tokio::signal::unix::{SignalKind, signal};

use crate::caller::OWNER;
use crate::config::Config;
use crate::connections::{self, Room};
use crate::http::{self, App, Transport};
use crate::panes::Panes;
use crate::remote::{self, Flags, Site};
use crate::services::Services;

pub async fn serve(home: Home, flags: Flags, open: bool) -> Result<()> {
    let config = Config::load(&home.config)?;
    start_logging()?;
    descriptors::raise();
    platform::limit_heaps(2);
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    home.create()?;
    let lock = lock(&home).await?;
    let tcp = if flags.no_port { None } else { Some(bind(flags.listen.unwrap_or(config.listen).0).await?) };
    let address = tcp.as_ref().map_or(Ok((Ipv4Addr::LOCALHOST, 0).into()), TcpListener::local_addr)?;
    let site = Site::new(flags, &config, &home, address)?;
    let problems = Problems::default();
    problems.set(Topic::PushContact, config.alerts.contact_problem());
    let store = Store::open(home.database(), config.events_kept.0, problems.clone())?;
    // Bound before the panes are taken over, so that a command typed meanwhile waits instead of failing.
    let socket = home.server_socket()?;
    let unix = home::listen(&socket).with_context(|| format!("cannot listen on {}", socket.display()))?;
    unix.set_nonblocking(true)?;

    // From before the panes catch up, so that what happened with no server is told too.
    let alerts_after = store.cursor().await?;
    let conversations = Conversations::start(home.conversations(), config.prices.clone(), problems.clone())?;
    let (config, login, turns) = (Arc::new(config), Arc::default(), Arc::default());
    let services = Services { home, config, store: store.clone(), conversations, login, problems, turns };
    let panes = Panes::adopt(services.clone(), address.port()).await?;
    let app = App::new(services.clone(), panes.clone(), site).await?;
    app.reach.main.announce();
    tracing::info!(
        "serving {} with {} panes from {}",
        if tcp.is_some() { app.reach.main.local_url() } else { "no port".to_owned() },
        panes.all().len(),
        services.home.state.display()
    );
    tokio::spawn(store.clone().keep_backed_up());
    tokio::spawn(app.alerts.clone().dispatch(alerts_after));
    tokio::spawn(panes.clone().release_held());
    tokio::spawn(panes.clone().follow_tasks());
    if services.config.overnight.resume {
        tokio::spawn(panes.clone().resume_dormant_agents());
    }
    tokio::spawn(crate::replay::keep_swept(services.clone(), panes.clone()));
    tokio::task::spawn_blocking(overpane_sandbox::tidy_up(&services.home));
    tokio::spawn(app.reach.clone().restore(http::tcp_router(app.clone())));
    tokio::spawn(http::sandboxed::serve(app.clone()));
    tokio::spawn(async move { services.login.get().await.len() });
    if tcp.is_some() {
        welcome(&app, open).await;
    }
    let remote = async {
        remote::serve(&app.reach.main, tcp?, http::router(app.clone(), Transport::Tcp)).await;
        Some(())
    };

    let (unix, routes) = (UnixListener::from_std(unix)?, http::router(app.clone(), Transport::Unix));
    let local = connections::serve(unix, Room::for_socket(), routes, |stream, _| {
        let peer = http::Peer::of(&stream);
        std::future::ready(Ok((stream, peer)))
    });
    tokio::select! {
        Some(()) = remote => {}
        () = local => {}
        () = app.stop.cancelled() => {}
        _ = interrupt.recv() => {}
        _ = terminate.recv() => {}
    }
    tokio::join!(panes.finish_sending(), app.alerts.finish());
    if let Err(error) = store.settle().await {
        tracing::warn!("the database's last writes stay in its write-ahead log: {error}");
    }
    tracing::info!("stopped; running panes live on");
    // The system lets the lock go when this process ends, so the next server cannot overlap its last writes.
    std::mem::forget(lock);
    Ok(())
}

fn start_logging() -> Result<()> {
    let level: tracing::Level = match std::env::var("OVERPANE_LOG") {
        Ok(level) => level.parse().map_err(|_| anyhow!("OVERPANE_LOG must be error, warn, info or debug"))?,
        Err(_) => tracing::Level::INFO,
    };
    let logs = tracing_subscriber::fmt().with_max_level(level).with_target(false).log_internal_errors(false);
    logs.with_writer(io::stderr).init();
    Ok(())
}

async fn lock(home: &Home) -> Result<File> {
    // A server that was just killed, or a `stop` that is waiting for it, holds the lock for a moment.
    for _ in 0..50 {
        if let Some(lock) = home.try_lock()? {
            return Ok(lock);
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    bail!(
        "a server is already running for the state folder {}. Use `overpane url` to open it, or `overpane stop`",
        home.state.display()
    )
}

async fn bind(address: SocketAddr) -> Result<TcpListener> {
    TcpListener::bind(address).await.map_err(|error| match error.kind() {
        ErrorKind::AddrInUse => {
            anyhow!("{address} is already in use. Choose another port, as in `overpane serve --listen 127.0.0.1:7350`")
        }
        _ => anyhow!("cannot listen on {address}: {error}"),
    })
}

/// A link is printed only to a person who is starting the server, never into a service's log.
async fn welcome(app: &App, open: bool) {
    let link = async || {
        let link = app.sign_in_link(&app.reach.main, OWNER, "/", http::LINK_LIFE).await;
        link.map(|link| link.url).inspect_err(|error| tracing::error!("{error}")).ok()
    };
    if open && let Some(link) = link().await {
        open_browser(&link);
    }
    if (open || io::stderr().is_terminal())
        && let Some(link) = link().await
    {
        let _ = writeln!(io::stderr(), "\nSign in with this link, which works once:\n\n    {link}\n");
    }
}

pub fn open_browser(link: &str) {
    if let Err(error) = open::that_detached(link) {
        let _ = writeln!(io::stderr(), "No browser could be opened: {error}");
    }
}
