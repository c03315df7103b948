//! Limits how fast one address can try secrets.

use std::collections::{HashMap, HashSet};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use overpane_base::rate_limit::{Rate, RateLimit};
use overpane_base::secrets;
use overpane_base::sync::locked;

/// How often an address may be wrong.
const RATE: Rate = Rate { burst: 20, spacing: Duration::from_secs(5) };

/// More addresses than this share one allowance.
const MAX_ADDRESSES: usize = 10_000;

#[derive(Default)]
pub struct Guesses {
    allowances: Mutex<HashMap<IpAddr, RateLimit>>,
    /// The hashes of secrets that have been right. Behind a proxy all share one address, and one guesser must
    /// not lock out those who are in.
    proven: Mutex<HashSet<String>>,
}

impl Guesses {
    /// Whether a secret from this address may be looked at.
    pub fn allows(&self, address: IpAddr, now: Instant) -> bool {
        let all = locked(&self.allowances);
        all.get(&account(&all, address)).is_none_or(|allowance| allowance.allows(RATE, now))
    }

    pub fn count(&self, address: IpAddr, now: Instant) {
        let mut all = locked(&self.allowances);
        if all.len() >= MAX_ADDRESSES {
            all.retain(|_, allowance| !allowance.is_whole(now));
        }
        let account = account(&all, address);
        all.entry(account).or_default().spend(RATE, now);
    }

    pub fn prove(&self, secret: &str) {
        locked(&self.proven).insert(secrets::hash(secret));
    }

    pub fn is_proven(&self, secret: &str) -> bool {
        locked(&self.proven).contains(&secrets::hash(secret))
    }
}

fn account(all: &HashMap<IpAddr, RateLimit>, address: IpAddr) -> IpAddr {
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
        assert_eq!(tries("2001:db8::1", now), RATE.burst as usize);
        assert_eq!(tries("2001:db8::2", now), 0);
        assert_eq!(tries("192.0.2.1", now), RATE.burst as usize);
        assert_eq!(tries("192.0.2.1", now + RATE.spacing * 2), 2);
    }
}
