//! Sign-in links and signed-in browsers. Only hashes of their secrets are stored.

use std::time::Duration;

use super::{Store, StoreError};
use crate::{clock, secrets};

const LINK_LIFE: Duration = Duration::from_secs(60 * 60);

/// The two halves of a sign-in. Neither grants anything alone.
pub struct Credentials {
    pub cookie: String,
    pub key: String,
}

impl Store {
    /// The secret of a new one-time link.
    pub async fn create_link(&self) -> Result<String, StoreError> {
        let secret = secrets::random::<20>();
        let row = (secrets::hash(&secret), clock::after(LINK_LIFE));
        self.write(move |db| {
            db.execute("DELETE FROM links WHERE expires_at < ?", [clock::now()])?;
            db.execute("INSERT INTO links VALUES (?, ?)", row)
        })
        .await?;
        Ok(secret)
    }

    /// Uses up a link. A browser keeps a cookie that we gave it before, since its sign-ins on other ports
    /// of this host share that cookie.
    pub async fn sign_in(
        &self,
        secret: String,
        cookie: Option<String>,
    ) -> Result<Option<Credentials>, StoreError> {
        self.write(move |db| {
            let link = (secrets::hash(&secret), clock::now());
            if db.execute("DELETE FROM links WHERE secret_hash = ? AND expires_at >= ?", link)? == 0 {
                return Ok(None);
            }
            let mut known = db.prepare("SELECT 1 FROM devices WHERE cookie_hash = ?")?;
            let cookie = match cookie {
                Some(cookie) if known.exists([secrets::hash(&cookie)])? => cookie,
                _ => secrets::random::<32>(),
            };
            let key = secrets::random::<32>();
            let device = (secrets::hash(&key), secrets::hash(&cookie), clock::now());
            db.execute("INSERT INTO devices VALUES (?, ?, ?)", device)?;
            Ok(Some(Credentials { cookie, key }))
        })
        .await
    }

    pub async fn is_signed_in(&self, cookie: &str, key: &str) -> Result<bool, StoreError> {
        let device = (secrets::hash(key), secrets::hash(cookie));
        self.read(move |db| {
            db.prepare("SELECT 1 FROM devices WHERE key_hash = ? AND cookie_hash = ?")?.exists(device)
        })
        .await
    }
}
