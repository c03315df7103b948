//! Short codes, which a device shows and a signed-in person approves. They do not outlast the server.

use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use overpane_base::secrets;
use overpane_base::sync::locked;
use overpane_shared::people::Pairing;

pub const PAIRING_LIFE: Duration = Duration::from_secs(10 * 60);
const MAX_OPEN: usize = 1000;

/// With no 0, 1, I or O, which are mistaken for each other.
const ALPHABET: &[u8; 32] = b"23456789ABCDEFGHJKLMNPQRSTUVWXYZ";

#[derive(Default)]
pub struct Pairings(Mutex<Vec<Open>>);

struct Open {
    /// Taken by whoever approves it.
    code: Option<String>,
    secret: String,
    label: String,
    began: Instant,
    approved: bool,
}

impl Pairings {
    /// `None` if too many are open.
    pub fn begin(&self, label: String, now: Instant) -> Option<Pairing> {
        let letters = secrets::random_bytes::<8>().map(|byte| char::from(ALPHABET[usize::from(byte % 32)]));
        let (code, secret) = (String::from_iter(letters), secrets::random::<20>());
        let shown = Pairing { code: format!("{}-{}", &code[..4], &code[4..]), secret: secret.clone() };
        let mut open = self.open(now);
        (open.len() < MAX_OPEN).then(|| {
            open.push(Open { code: Some(code), secret, label, began: now, approved: false });
            shown
        })
    }

    /// Uses up a code, however it was typed. Gives the secret and the label of the device that shows it.
    pub fn take(&self, typed: &str, now: Instant) -> Option<(String, String)> {
        let code = typed.replace(|letter: char| letter == '-' || letter.is_whitespace(), "").to_uppercase();
        let mut open = self.open(now);
        let found = open.iter_mut().find(|open| open.code.as_ref() == Some(&code))?;
        found.code = None;
        Some((found.secret.clone(), found.label.clone()))
    }

    /// The secret now works as a link's; or it never will, and its device should ask for another code.
    pub fn settle(&self, secret: &str, approved: bool) {
        let mut open = locked(&self.0);
        open.retain(|open| approved || open.secret != secret);
        open.iter_mut().filter(|open| open.secret == secret).for_each(|open| open.approved = true);
    }

    /// `None` once it has run out.
    pub fn is_approved(&self, secret: &str, now: Instant) -> Option<bool> {
        self.open(now).iter().find(|open| open.secret == secret).map(|open| open.approved)
    }

    fn open(&self, now: Instant) -> MutexGuard<'_, Vec<Open>> {
        let mut open = locked(&self.0);
        // One that was approved in its last moment must still be collected.
        open.retain(|open| now < open.began + PAIRING_LIFE * if open.approved { 2 } else { 1 });
        open
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_code_works_once_and_runs_out() {
        let (pairings, now) = (Pairings::default(), Instant::now());
        let [used, late] = ["a TV", "a phone"].map(|label| pairings.begin(label.to_owned(), now).unwrap());
        let typed = used.code.to_lowercase().replace('-', " ");
        assert_eq!(pairings.take(&typed, now), Some((used.secret, "a TV".to_owned())));
        assert_eq!(pairings.take(&typed, now), None);
        assert_eq!(pairings.is_approved(&late.secret, now), Some(false));
        assert_eq!(pairings.take(&late.code, now + PAIRING_LIFE), None);
        assert_eq!(pairings.is_approved(&late.secret, now + PAIRING_LIFE), None);
    }
}
