//! How each maker's API says that it cannot answer now.

use std::time::{SystemTime, UNIX_EPOCH};

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::json;

use super::wire::Wire;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trouble {
    /// Status 500.
    Broken,
    /// Status 429, for a moment.
    TooMany,
    /// Status 429, with a subscription's or a day's allowance spent until this Unix time in seconds.
    UsageLimit(u64),
}

pub fn unix_seconds() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs()
}

impl Trouble {
    pub(super) fn response(self, wire: Wire) -> Response {
        let (status, kind, message) = match self {
            Self::Broken => (StatusCode::INTERNAL_SERVER_ERROR, "api_error", "Internal server error"),
            Self::TooMany => (StatusCode::TOO_MANY_REQUESTS, "rate_limit_error", "Too many requests"),
            Self::UsageLimit(_) => {
                (StatusCode::TOO_MANY_REQUESTS, "rate_limit_error", "The usage limit has been reached")
            }
        };
        let mut error = json!({"type": kind, "code": status.as_u16(), "message": message});
        let mut headers = Vec::new();
        match (self, wire) {
            (Self::UsageLimit(until), Wire::Messages) => headers.extend([
                ("anthropic-ratelimit-unified-status", "rejected".to_owned()),
                ("anthropic-ratelimit-unified-representative-claim", "five_hour".to_owned()),
                ("anthropic-ratelimit-unified-reset", until.to_string()),
                ("anthropic-ratelimit-unified-5h-utilization", "1.0".to_owned()),
                ("anthropic-ratelimit-unified-5h-reset", until.to_string()),
            ]),
            (Self::UsageLimit(until), Wire::Responses) => {
                error = json!({"type": "usage_limit_reached", "message": message, "plan_type": "plus", "resets_at": until});
                headers.extend([
                    ("x-codex-primary-used-percent", "100.0".to_owned()),
                    ("x-codex-primary-window-minutes", "300".to_owned()),
                    ("x-codex-primary-reset-at", until.to_string()),
                ]);
            }
            (Self::UsageLimit(until), Wire::Chat) => {
                headers.push(("retry-after", until.saturating_sub(unix_seconds()).max(1).to_string()));
            }
            (Self::UsageLimit(until), _) => {
                let delay = format!("{}s", until.saturating_sub(unix_seconds()).max(1));
                error["status"] = "RESOURCE_EXHAUSTED".into();
                error["details"] = json!([
                    {
                        "@type": "type.googleapis.com/google.rpc.ErrorInfo",
                        "reason": "QUOTA_EXHAUSTED", "domain": "cloudcode-pa.googleapis.com",
                    },
                    {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay},
                ]);
            }
            (Self::Broken | Self::TooMany, _) => {}
        }
        let mut response = (status, Json(json!({"type": "error", "error": error}))).into_response();
        for (name, value) in headers {
            response.headers_mut().insert(name, value.parse().unwrap());
        }
        response
    }
}
