//! Prints a link to what a pane or a task serves.

use anyhow::{Context, Result, bail};
use clap::Args;
use overpane_shared::pane::Pane;
use overpane_shared::preview::{NewPreview, PanePort, PreviewLink};
use overpane_shared::routes;
use overpane_shared::workspace::TaskDetails;

use super::client::Client;
use super::naming;
use super::output::Output;
use super::people::print_qr;

#[derive(Args)]
pub struct Preview {
    #[arg(value_name = "PANE|TASK")]
    of: String,
    /// If there are several. A task's own port is the default
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Where in the app to begin
    #[arg(long)]
    path: Option<String>,
    /// Also draw it as a QR code, with the address that was opened for other devices
    #[arg(long)]
    qr: bool,
}

pub async fn print(client: &Client, Preview { of, port, path, qr }: Preview, output: Output) -> Result<()> {
    let (pane, port) = match client.call::<Pane>(routes::SHOW_PANE.of(&of)).await {
        Ok(pane) => (pane.id, port),
        Err(no_pane) => {
            let task =
                async { client.call(routes::SHOW_TASK.of(naming::task(client, &of, false).await?)).await };
            let Ok(task) = task.await else {
                return Err(no_pane).context(format!("{of:?} is no pane and no task"));
            };
            in_task(client, &task, port).await.map(|found| (found.pane, Some(found.port)))?
        }
    };
    let link: PreviewLink =
        client.call(routes::OPEN_PREVIEW.of(pane).body(&NewPreview { port, path, elsewhere: qr })).await?;
    if qr {
        print_qr(&link.url)?;
    }
    output.print(&link, |link| format!("{}\n", link.url))
}

async fn in_task(
    client: &Client,
    TaskDetails { task, .. }: &TaskDetails,
    port: Option<u16>,
) -> Result<PanePort> {
    let (panes, mut ports): (Vec<Pane>, Vec<PanePort>) =
        (client.call(routes::LIST_PANES).await?, client.call(routes::LIST_PORTS).await?);
    ports.retain(|it| panes.iter().any(|pane| pane.id == it.pane && pane.task == Some(task.id)));
    let wanted = ports.iter().find(|it| Some(it.port) == port.or(task.port));
    match (wanted, port, &ports[..]) {
        (Some(found), ..) | (None, None, [found]) => Ok(*found),
        (None, Some(port), _) => bail!("no pane of the task {} listens on port {port}", task.name),
        (None, None, []) => bail!(
            "no pane of the task {0} listens on a port. `overpane task run {0}` starts its app",
            task.name
        ),
        (None, None, _) => {
            let numbers: Vec<u16> = ports.iter().map(|it| it.port).collect();
            bail!("the task {} listens on several ports: {numbers:?}. Choose one with --port", task.name)
        }
    }
}
