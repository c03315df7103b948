//! Refuses a signed-in request on TCP that comes too fast, or when too many are open.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::body::Body;
use axum::http::StatusCode;
use axum::response::Response;
use http_body_util::BodyExt;
use overpane_base::rate_limit::{Rate, RateLimit};
use overpane_base::sync::locked;
use overpane_shared::people::Right;

use super::error::ApiError;
use super::{App, Transport};
use crate::connections::{Connection, Stay};
use crate::people::Access;

/// A sign-in may make this many seconds' worth of requests at once.
const BURST_SECONDS: u32 = 30;

/// By device, so that a script that runs wild does not hold up its person's browser.
#[derive(Default)]
pub struct RateLimits(Mutex<HashMap<String, RateLimit>>);

impl RateLimits {
    fn check(&self, access: &Access, per_second: u32) -> Result<(), ApiError> {
        let rate = Rate { burst: per_second * BURST_SECONDS, spacing: Duration::from_secs(1) / per_second };
        let (mut all, now) = (locked(&self.0), Instant::now());
        let sign_in = access.device.as_ref().unwrap_or(&access.person.name);
        if !all.contains_key(sign_in) {
            all.retain(|_, allowance| !allowance.is_whole(now));
        }
        if all.entry(sign_in.clone()).or_default().take(rate, now) {
            return Ok(());
        }
        let why = format!(
            "too many requests: a sign-in may make {} at once, and then {per_second} a second \
             (`requests_per_second`). This one was not carried out",
            rate.burst
        );
        Err(ApiError(StatusCode::TOO_MANY_REQUESTS, why))
    }
}

/// Commands and agents' reports come by the other doors, and are never refused. Nor is an owner for want of a
/// seat.
pub fn admit(
    app: &App,
    transport: Transport,
    connection: &Arc<Connection>,
    access: &Access,
) -> Result<Arc<Stay>, ApiError> {
    let stay = connection.stay();
    if transport == Transport::Tcp {
        app.rate_limits.check(access, app.services.config.requests_per_second.0)?;
        if !stay.has_seat() && !access.person.may(Right::Own) {
            let most = connection.room.seat_count;
            let why =
                format!("the server has {most} pages and requests open, which is its limit. Try again later");
            return Err(ApiError(StatusCode::SERVICE_UNAVAILABLE, why));
        }
    }
    Ok(Arc::new(stay))
}

/// The stay lasts until the body has been sent, which for a stream may be never.
pub fn keep(stay: Arc<Stay>, response: Response) -> Response {
    response.map(|body| {
        Body::new(body.map_err(move |error| {
            let _held = &stay;
            error
        }))
    })
}
