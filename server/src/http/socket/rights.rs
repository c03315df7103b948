//! The right that each message on the socket needs.

use overpane_shared::pane::PaneId;
use overpane_shared::people::Right;
use overpane_shared::socket::Request;

/// With the pane that must be in reach.
pub fn needed(request: &Request) -> (Right, Option<PaneId>) {
    match *request {
        Request::Ack | Request::Ping | Request::Pong => (Right::ReadStatus, None),
        Request::Presence { .. } | Request::Unwatch { .. } | Request::Focus { .. } => {
            (Right::ReadStatus, None)
        }
        Request::Watch { pane, .. } => (Right::ReadScreens, Some(pane)),
        Request::History { pane, .. } | Request::Search { pane, .. } | Request::Locate { pane, .. } => {
            (Right::ReadHistory, Some(pane))
        }
        Request::Input { pane, .. } | Request::Drive { pane, .. } | Request::TakeOver { pane, .. } => {
            (Right::Operate, Some(pane))
        }
    }
}
