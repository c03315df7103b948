//! Reads requests' bodies, each up to its limit.

use std::fs::File;
use std::future::ready;
use std::io;
use std::time::Duration;

use axum::body::{Body, BodyDataStream, Bytes, HttpBody};
use axum::http::StatusCode;
use futures_util::StreamExt;
use overpane_shared::people::Right;
use tokio::io::AsyncWriteExt;

use super::error::ApiError;

const MAX_UPLOAD: usize = 256 << 20;

/// How long the rest of a refused body is read and thrown away. To close sooner would reset the connection,
/// and lose the refusal.
const LINGER: Duration = Duration::from_secs(10);

/// A body that is no file, for a route that needs this right.
pub async fn whole(body: Body, needed: Right) -> Result<Bytes, ApiError> {
    let most = match needed {
        Right::Anyone => 16 << 10,
        Right::ReadStatus | Right::ReadScreens | Right::ReadHistory | Right::Personal => 1 << 20,
        Right::Operate | Right::Own => 16 << 20,
    };
    let (mut limited, mut bytes) = (Limited::new(body, "this request's body", most), Vec::new());
    while let Some(chunk) = limited.next().await? {
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes.into())
}

pub async fn save(body: Body, file: File, failed: impl Fn(io::Error) -> ApiError) -> Result<(), ApiError> {
    let (mut limited, mut file) = (Limited::new(body, "a file", MAX_UPLOAD), tokio::fs::File::from_std(file));
    while let Some(chunk) = limited.next().await? {
        file.write_all(&chunk).await.map_err(&failed)?;
    }
    file.flush().await.map_err(failed)
}

pub fn in_units(bytes: usize) -> String {
    if bytes < 1 << 20 { format!("{} KiB", bytes >> 10) } else { format!("{} MiB", bytes >> 20) }
}

struct Limited {
    chunks: BodyDataStream,
    what: &'static str,
    most: usize,
    declared: u64,
    read: usize,
}

impl Limited {
    fn new(body: Body, what: &'static str, most: usize) -> Self {
        Self { declared: body.size_hint().lower(), chunks: body.into_data_stream(), what, most, read: 0 }
    }

    async fn next(&mut self) -> Result<Option<Bytes>, ApiError> {
        if self.declared <= self.most as u64 {
            let chunk = self.chunks.next().await.transpose();
            let chunk = chunk.map_err(|error| ApiError::bad(format!("the upload broke off: {error}")))?;
            self.read += chunk.as_ref().map_or(0, Bytes::len);
            if self.read <= self.most {
                return Ok(chunk);
            }
        }
        let rest = std::mem::replace(&mut self.chunks, Body::empty().into_data_stream());
        tokio::spawn(tokio::time::timeout(LINGER, rest.all(|chunk| ready(chunk.is_ok()))));
        let why = format!("{} may take {} at most", self.what, in_units(self.most));
        Err(ApiError(StatusCode::PAYLOAD_TOO_LARGE, why))
    }
}
