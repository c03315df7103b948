//! Limits how fast one address can try secrets.

use std::collections::{HashMap, HashSet};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::secrets;
use crate::sync::locked;

/// An address may be wrong this many times at once, and then once per [`SPACING`].
const BURST: u32 = 20;
const SPACING: Duration = Duration::from_secs(5);

/// More addresses than this share one allowance.
const MAX_ADDRESSES: usize = 10_000;

#[derive(Default)]
pub struct Guesses {
    /// When each address has its whole allowance again.
    rested_at: Mutex<HashMap<IpAddr, Instant>>,
    /// The hashes of secrets that have been right. Behind a proxy all share one address, and one guesser must
    /// not lock out those who are in.
    proven: Mutex<HashSet<String>>,
}

impl Guesses {
    /// Whether a secret from this address may be looked at.
    pub fn allows(&self, address: IpAddr, now: Instant) -> bool {
        let all = locked(&self.rested_at);
        all.get(&account(&all, address)).is_none_or(|rested_at| *rested_at <= now + SPACING * (BURST - 1))
    }

    pub fn count(&self, address: IpAddr, now: Instant) {
        let mut all = locked(&self.rested_at);
        if all.len() >= MAX_ADDRESSES {
            all.retain(|_, rested_at| *rested_at > now);
        }
        let account = account(&all, address);
        let rested_at = all.entry(account).or_insert(now);
        *rested_at = now.max(*rested_at) + SPACING;
    }

    pub fn prove(&self, secret: &str) {
        locked(&self.proven).insert(secrets::hash(secret));
    }

    pub fn is_proven(&self, secret: &str) -> bool {
        locked(&self.proven).contains(&secrets::hash(secret))
    }
}

fn account(all: &HashMap<IpAddr, Instant>, address: IpAddr) -> IpAddr {
    let network = match address.to_canonical() {
        // One host has a whole /64 to choose from.
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        four => four,
    };
    if all.len() < MAX_ADDRESSES || all.contains_key(&network) { network } else { Ipv4Addr::BROADCAST.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_gets_a_burst_and_then_a_trickle_and_others_are_untouched() {
        let (guesses, now) = (Guesses::default(), Instant::now());
        let tries = |address: &str, at| {
            let address = address.parse().unwrap();
            (0..100).filter(|_| guesses.allows(address, at)).inspect(|_| guesses.count(address, at)).count()
        };
        assert_eq!(tries("2001:db8::1", now), BURST as usize);
        assert_eq!(tries("2001:db8::2", now), 0);
        assert_eq!(tries("192.0.2.1", now), BURST as usize);
        assert_eq!(tries("192.0.2.1", now + SPACING * 2), 2);
    }
}
