//! Opens and stops the server.

use std::time::Duration;

use anyhow::{Result, bail};
use overpane_base::home::Home;
use overpane_shared::api::{NewLink, Stop};
use overpane_shared::routes;

use super::client::{Client, NoServer};
use super::output::note;
use crate::serve::{open_browser, serve};

const STOP_TIMEOUT: Duration = Duration::from_secs(30);
const POLL: Duration = Duration::from_millis(10);

pub async fn open(home: Home, client: &Client) -> Result<()> {
    let link = async || client.call(routes::MAKE_LINK.body(&NewLink::default())).await;
    match link().await {
        Err(error) if error.is::<NoServer>() => serve(home, Default::default(), true).await,
        opened => {
            open_browser(&opened?.url);
            note(&format!("A server is running. If no browser opens, use {}", link().await?.url));
            Ok(())
        }
    }
}

/// Waits on the state folder's lock, not the process, which may linger unreaped.
pub async fn stop(home: &Home, client: &Client, kill: bool) -> Result<()> {
    match client.send(routes::STOP_SERVER.body(&Stop { kill })).await {
        Err(error) if !matches!(error.downcast_ref(), Some(NoServer::WentAway)) => return Err(error),
        _ => {}
    }
    let deadline = tokio::time::Instant::now() + STOP_TIMEOUT;
    while home.try_lock()?.is_none() {
        if tokio::time::Instant::now() > deadline {
            bail!("a server still holds {}. Does a service manager restart it?", home.state.display());
        }
        tokio::time::sleep(POLL).await;
    }
    Ok(())
}
