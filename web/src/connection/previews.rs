//! The routes about previews.

use overpane_shared::pane::PaneId;
use overpane_shared::preview::{NewPreview, PreviewLink, SharePort};
use overpane_shared::routes;

use super::api::{Error, call, perform};
use crate::model::desk::apps::ShownApp;

pub async fn link(ShownApp { pane, port, path }: ShownApp) -> Result<PreviewLink, Error> {
    call(routes::OPEN_PREVIEW.of(pane).body(&NewPreview {
        port: Some(port),
        path: Some(path),
        elsewhere: false,
    }))
    .await
}

pub async fn share(pane: PaneId, port: u16, on: bool) -> Result<(), Error> {
    perform(routes::SHARE_PORT.of(pane).body(&SharePort { port, on })).await
}
