//! Who is signed in, what each of them sees, and how that ends.

mod guesses;
mod invite;
mod pairing;
mod status;
mod visibility;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

pub use guesses::Guesses;
pub use invite::{check_name, enrol};
use overpane_base::sync::locked;
use overpane_base::{Error, clock};
use overpane_shared::people::Person;
use overpane_store::{Holder, Store, StoreError};
pub use pairing::{PAIRING_LIFE, Pairings};
use tokio_util::sync::CancellationToken;
pub use visibility::Visibility;

/// How often a device's use is written down.
const USE_SPACING: Duration = Duration::from_secs(10 * 60);

/// Who a request or a socket is. Every route that needs a sign-in has it as an `Extension`.
#[derive(Clone)]
pub struct Access {
    pub person: Person,
    /// `None` on the Unix socket.
    pub device: Option<String>,
    /// Cancelled when the device is revoked. Whatever outlasts its request must end with it.
    pub revoked: CancellationToken,
    /// A hub has named the person, who is one of its own.
    pub is_from_hub: bool,
}

impl Access {
    pub fn owner() -> Self {
        Self { person: Person::owner(), device: None, revoked: CancellationToken::new(), is_from_hub: false }
    }
}

pub struct People {
    store: Store,
    /// A revoked device stays here, for a request that found it in the database a moment earlier.
    devices: Mutex<HashMap<String, CancellationToken>>,
    pub guesses: Guesses,
    pub pairings: Pairings,
}

impl People {
    pub fn new(store: Store) -> Arc<Self> {
        let (devices, guesses, pairings) = Default::default();
        Arc::new(Self { store, devices, guesses, pairings })
    }

    pub fn admit(&self, Holder { device, person, used_at }: Holder) -> Access {
        let lately = clock::text(clock::millis().saturating_sub(USE_SPACING.as_millis() as u64));
        if used_at.is_none_or(|used_at| used_at < lately) {
            // Not waited for, since a full disk must keep nobody out.
            let (store, device) = (self.store.clone(), device.clone());
            tokio::spawn(async move { store.note_use(device).await });
        }
        let revoked = locked(&self.devices).entry(device.clone()).or_default().clone();
        Access { person, device: Some(device), revoked, is_from_hub: false }
    }

    /// Closes all that a device has open.
    pub fn cut_off(&self, device: String) {
        locked(&self.devices).entry(device).or_default().cancel();
    }

    /// Cuts off the devices that a change of the database names, and counts them. It finishes even if its
    /// caller goes, so that none is left connected.
    pub async fn revoke(
        self: Arc<Self>,
        removal: impl Future<Output = Result<Vec<String>, StoreError>> + Send + 'static,
    ) -> Result<usize, Error> {
        let revoking = tokio::spawn(async move {
            let devices = removal.await?;
            devices.iter().for_each(|device| self.cut_off(device.clone()));
            Ok(devices.len())
        });
        revoking.await.map_err(|error| Error::Failed(error.to_string()))?
    }
}
