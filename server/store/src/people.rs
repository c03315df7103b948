//! People, with their grants, layouts and lists of devices.

use overpane_base::clock;
use overpane_shared::people::{Device, Member, Person};
use rusqlite::{Connection, OptionalExtension};

use super::revocations::Revocation;
use super::{Store, StoreError, json, to_json};

impl Store {
    /// Returns whoever has the name afterwards: one who had it already is left as they are.
    pub async fn add_person(&self, person: Person) -> Result<Person, StoreError> {
        self.write(move |db| add(db, &person).and_then(|()| find(db, &person.name))).await
    }

    pub async fn person(&self, name: String) -> Result<Option<Person>, StoreError> {
        self.read(move |db| find(db, &name).optional()).await
    }

    /// In the order in which they came.
    pub async fn members(&self) -> Result<Vec<Member>, StoreError> {
        self.read(|db| {
            let mut devices =
                db.prepare("SELECT id, label, created_at, used_at FROM devices WHERE person = ? ORDER BY rowid")?;
            let mut people = db.prepare(
                "SELECT name, rights, (SELECT max(expires_at) FROM links WHERE person = name AND expires_at >= ?)
                 FROM people ORDER BY rowid",
            )?;
            let members = people.query_map([clock::now()], |row| {
                let person = Person { name: row.get(0)?, grant: json(row, "rights")? };
                let devices = devices.query_map([&person.name], |row| {
                    let (id, label, created_at, used_at) = row.try_into()?;
                    Ok(Device { id, label, created_at, used_at, current: false })
                })?;
                Ok(Member { devices: devices.collect::<Result<_, _>>()?, invited_until: row.get(2)?, person })
            })?;
            members.collect()
        })
        .await
    }

    /// Ends a person's links and devices, and names the devices. The person goes too, unless it is the owner.
    pub async fn remove_person(&self, name: String) -> Result<Vec<String>, StoreError> {
        let path = self.0.path.clone();
        self.write(move |db| Revocation::Person(name).carry_out(db, &path)).await
    }

    /// Names the device if there was one, and if it was that person's where one is given.
    pub async fn remove_device(&self, id: String, of: Option<String>) -> Result<Vec<String>, StoreError> {
        let path = self.0.path.clone();
        self.write(move |db| {
            let mut known =
                db.prepare("SELECT 1 FROM devices WHERE id = ? AND person = coalesce(?, person)")?;
            if known.exists((&id, of))? {
                Revocation::Device(id).carry_out(db, &path)
            } else {
                Ok(Vec::new())
            }
        })
        .await
    }

    pub async fn layout(&self, name: String) -> Result<Option<String>, StoreError> {
        let query = "SELECT layout FROM people WHERE name = ?";
        Ok(self.read(move |db| db.query_row(query, [name], |row| row.get(0)).optional()).await?.flatten())
    }

    pub async fn set_layout(&self, name: String, layout: String) -> Result<(), StoreError> {
        self.write(move |db| {
            db.execute("UPDATE people SET layout = ? WHERE name = ?", (layout, name)).map(drop)
        })
        .await
    }

    /// Gives the layout that is saved afterwards, which is `to` only if it was `from`.
    pub async fn swap_layout(&self, name: String, from: String, to: String) -> Result<String, StoreError> {
        self.write(move |db| {
            let swap = "UPDATE people SET layout = ? WHERE name = ? AND coalesce(layout, '') = ?";
            db.execute(swap, (&to, &name, from))?;
            let saved = "SELECT coalesce(layout, '') FROM people WHERE name = ?";
            Ok(db.query_row(saved, [name], |row| row.get(0)).optional()?.unwrap_or(to))
        })
        .await
    }
}

pub(super) fn add(db: &Connection, person: &Person) -> rusqlite::Result<()> {
    let insert = "INSERT OR IGNORE INTO people (name, rights) VALUES (?, ?)";
    db.execute(insert, (&person.name, to_json(&person.grant)?)).map(drop)
}

fn find(db: &Connection, name: &str) -> rusqlite::Result<Person> {
    db.query_row("SELECT name, rights FROM people WHERE name = ?", [name], |row| {
        Ok(Person { name: row.get(0)?, grant: json(row, "rights")? })
    })
}
