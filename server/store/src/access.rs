//! Links, and the devices that they sign in. Only hashes of their secrets are stored.

use overpane_base::{clock, secrets};
use overpane_shared::people::{Grant, Person};
use rusqlite::{Connection, OptionalExtension, Params};

use super::{Store, StoreError, json, people};

/// The two halves of a browser's sign-in. Neither grants anything alone.
#[derive(Clone)]
pub struct Credentials {
    pub cookie: String,
    pub key: String,
}

/// A device, and whose it is.
pub struct Holder {
    pub device: String,
    pub person: Person,
    pub used_at: Option<String>,
}

pub struct SignedIn {
    pub credentials: Credentials,
    /// The device that this browser was before, for another person.
    pub replaced: Option<String>,
}

impl Store {
    /// Makes a secret work once, for a person who exists.
    pub async fn add_link(&self, secret: &str, name: &str, expires_at: String) -> Result<(), StoreError> {
        let row = (secrets::hash(secret), expires_at, name.to_owned());
        self.write(move |db| {
            db.execute("DELETE FROM links WHERE expires_at < ?", [clock::now()])?;
            db.execute("INSERT OR REPLACE INTO links SELECT ?, ?, name FROM people WHERE name = ?", row)
                .map(drop)
        })
        .await
    }

    /// Uses up a link. A browser keeps a cookie that we gave it before, since its sign-ins on other ports
    /// of this host share that cookie. It keeps its key too, if it stays the same person's.
    pub async fn sign_in(
        &self,
        secret: String,
        cookies: Vec<String>,
        key: Option<String>,
        label: String,
    ) -> Result<Option<SignedIn>, StoreError> {
        self.write(move |db| {
            let used = "DELETE FROM links WHERE secret_hash = ? AND expires_at >= ? RETURNING person";
            let name =
                db.query_row(used, (secrets::hash(&secret), clock::now()), |row| row.get::<_, String>(0));
            let Some(name) = name.optional()? else { return Ok(None) };
            let (mut kept, mut replaced) = (None, None);
            for cookie in cookies {
                let hash = secrets::hash(&cookie);
                if let Some(key) = &key
                    && let Some(before) = holder(db, BY_SECRETS, (secrets::hash(key), &hash))?
                {
                    if before.person.name == name {
                        return Ok(Some(SignedIn {
                            credentials: Credentials { cookie, key: key.clone() },
                            replaced,
                        }));
                    }
                    replaced = Some(before.device);
                }
                if holder(db, "cookie_hash = ?", [hash])?.is_some() {
                    kept.get_or_insert(cookie);
                }
            }
            db.execute("DELETE FROM devices WHERE id = ?", [&replaced])?;
            let credentials = Credentials {
                cookie: kept.unwrap_or_else(secrets::random::<32>),
                key: secrets::random::<32>(),
            };
            add_device(db, &name, &label, Some(&credentials.key), Some(&credentials.cookie))?;
            Ok(Some(SignedIn { credentials, replaced }))
        })
        .await
    }

    /// Whom a link would sign in.
    pub async fn person_of_link(&self, secret: &str) -> Result<Option<String>, StoreError> {
        let (query, hash) =
            ("SELECT person FROM links WHERE secret_hash = ? AND expires_at >= ?", secrets::hash(secret));
        self.read(move |db| db.query_row(query, (hash, clock::now()), |row| row.get(0)).optional()).await
    }

    pub async fn add_token(&self, name: String) -> Result<String, StoreError> {
        let token = format!("op_{}", secrets::random::<32>());
        self.write(move |db| add_device(db, &name, "API token", Some(&token), None).map(|()| token)).await
    }

    /// A browser by its key and cookie, or a bearer token by itself.
    pub async fn holder(&self, key: &str, cookie: Option<&str>) -> Result<Option<Holder>, StoreError> {
        let hashes = (secrets::hash(key), cookie.map(secrets::hash));
        self.read(move |db| holder(db, BY_SECRETS, hashes)).await
    }

    /// Whom a proxy has vouched for. A stranger is added with the grant, if there is one.
    pub async fn vouched_for(
        &self,
        name: String,
        grant: Option<Grant>,
    ) -> Result<Option<Holder>, StoreError> {
        const BY_NAME: &str = "name = ? AND key_hash IS NULL";
        // A known person's requests must not wait for the writer.
        let asked = name.clone();
        if let Some(known) = self.read(move |db| holder(db, BY_NAME, [asked])).await? {
            return Ok(Some(known));
        }
        self.write(move |db| {
            let find = || holder(db, BY_NAME, [&name]);
            if let Some(known) = find()? {
                return Ok(Some(known));
            }
            if let Some(grant) = grant {
                people::add(db, &Person { name: name.clone(), grant })?;
            }
            add_device(db, &name, "Single sign-on", None, None)?;
            find()
        })
        .await
    }

    pub async fn note_use(&self, device: String) -> Result<(), StoreError> {
        let update = "UPDATE devices SET used_at = ? WHERE id = ?";
        self.write(move |db| db.execute(update, (clock::now(), device)).map(drop)).await
    }
}

const BY_SECRETS: &str = "key_hash = ? AND cookie_hash IS ?";

fn holder(db: &Connection, condition: &str, values: impl Params) -> rusqlite::Result<Option<Holder>> {
    let query = format!(
        "SELECT id, name, rights, used_at FROM devices JOIN people ON name = person WHERE {condition}"
    );
    let found = db.query_row(&query, values, |row| {
        let person = Person { name: row.get(1)?, grant: json(row, "rights")? };
        Ok(Holder { device: row.get(0)?, person, used_at: row.get(3)? })
    });
    found.optional()
}

/// Adds nothing for a person who does not exist.
fn add_device(
    db: &Connection,
    name: &str,
    label: &str,
    key: Option<&str>,
    cookie: Option<&str>,
) -> rusqlite::Result<()> {
    let insert = "INSERT INTO devices (person, label, key_hash, cookie_hash, created_at)
                  SELECT name, ?, ?, ?, ? FROM people WHERE name = ?";
    db.execute(insert, (label, key.map(secrets::hash), cookie.map(secrets::hash), clock::now(), name))
        .map(drop)
}
