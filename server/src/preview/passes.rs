//! Who may use one preview: its one-time links, and the cookies that those have become.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use axum::body::{Body, Bytes};
use futures_util::future::select_all;
use futures_util::{Stream, StreamExt, stream};
use overpane_base::secrets;
use tokio_util::sync::CancellationToken;

pub const LINK_LIFE: Duration = Duration::from_secs(60 * 60);

/// Of links, and of cookies. Beyond that the oldest goes.
const MOST: usize = 256;

#[derive(Clone)]
pub struct Pass {
    /// It ends with the first of these: its sign-in, its share, its origin.
    pub ends: Vec<CancellationToken>,
    /// The origin of the page that asked for it.
    pub framer: Option<String>,
}

impl Pass {
    /// A body that the end of the pass cuts short fails, so that nobody takes it for whole.
    pub fn limit(self, body: Body) -> impl Stream<Item = Result<Bytes, axum::Error>> {
        let chunks = body.into_data_stream().take_until(self.clone().ended());
        let cut = move || (!self.holds()).then(|| Err(axum::Error::new("the preview has ended")));
        chunks.chain(stream::iter(std::iter::once_with(cut).flatten()))
    }

    fn holds(&self) -> bool {
        !self.ends.iter().any(CancellationToken::is_cancelled)
    }

    pub async fn ended(self) {
        select_all(self.ends.iter().map(|end| Box::pin(end.cancelled()))).await;
    }
}

struct OpenLink {
    hash: String,
    made: Instant,
    path: String,
    pass: Pass,
}

#[derive(Default)]
pub struct Passes {
    links: VecDeque<OpenLink>,
    cookies: VecDeque<(String, Pass)>,
}

impl Passes {
    /// Gives its secret.
    pub fn add_link(&mut self, pass: Pass, path: String) -> String {
        let secret = secrets::random::<20>();
        self.links.truncate(MOST - 1);
        self.links.push_front(OpenLink { hash: secrets::hash(&secret), made: Instant::now(), path, pass });
        secret
    }

    /// Gives a cookie's value, and the path that the link leads to.
    pub fn use_link(&mut self, secret: &str) -> Option<(String, String)> {
        let hash = secrets::hash(secret);
        let link = self.links.remove(self.links.iter().position(|link| link.hash == hash)?)?;
        let OpenLink { path, pass, .. } =
            Some(link).filter(|link| link.made.elapsed() < LINK_LIFE && link.pass.holds())?;
        let cookie = secrets::random::<20>();
        self.cookies.truncate(MOST - 1);
        self.cookies.push_front((secrets::hash(&cookie), pass));
        Some((cookie, path))
    }

    pub fn of_cookie(&self, value: &str) -> Option<Pass> {
        let hash = secrets::hash(value);
        self.cookies.iter().find(|(known, pass)| *known == hash && pass.holds()).map(|(_, pass)| pass.clone())
    }
}
