//! Random tokens, and the hashes under which secrets are stored.

use sha2::{Digest, Sha256};

/// `BYTES` random bytes, in hexadecimal.
pub fn random<const BYTES: usize>() -> String {
    hex::encode(random_bytes::<BYTES>())
}

pub fn random_bytes<const BYTES: usize>() -> [u8; BYTES] {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).expect("the system has a source of randomness");
    bytes
}

/// Secrets are long and random, so a fast hash is enough.
pub fn hash(secret: &str) -> String {
    hex::encode(Sha256::digest(secret))
}
