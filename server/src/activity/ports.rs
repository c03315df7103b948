//! The TCP ports that are listened on, and by whom. Only Linux tells.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::net::IpAddr;

use overpane_shared::activity::Port;

const LISTENING: &str = "0A";

/// By the inode of each one's socket.
pub type Listeners = BTreeMap<u64, Port>;

pub fn listeners() -> Listeners {
    let tables =
        ["tcp", "tcp6"].map(|name| fs::read_to_string(format!("/proc/net/{name}")).unwrap_or_default());
    tables.iter().flat_map(|table| table.lines()).filter_map(listener).collect()
}

fn listener(line: &str) -> Option<(u64, Port)> {
    let fields: Vec<&str> = line.split_whitespace().collect();
    let [_, local, _, LISTENING, _, _, _, _, _, inode, ..] = fields[..] else { return None };
    let (address, port) = local.split_once(':')?;
    // Each four bytes are printed as a number of this machine's.
    let words = hex::decode(address).ok()?;
    let bytes: Vec<u8> =
        words.as_chunks().0.iter().flat_map(|word| u32::from_be_bytes(*word).to_ne_bytes()).collect();
    let address = <[u8; 4]>::try_from(&bytes[..])
        .map(IpAddr::from)
        .or_else(|_| <[u8; 16]>::try_from(&bytes[..]).map(IpAddr::from));
    Some((
        inode.parse().ok()?,
        Port { port: u16::from_str_radix(port, 16).ok()?, address: address.ok()?.to_canonical() },
    ))
}

pub fn held_by(pids: impl Iterator<Item = u32>, listeners: &Listeners) -> Vec<Port> {
    let descriptors =
        pids.flat_map(|pid| fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten());
    let inode = |descriptor: fs::DirEntry| -> Option<u64> {
        fs::read_link(descriptor.path())
            .ok()?
            .to_str()?
            .strip_prefix("socket:[")?
            .strip_suffix(']')?
            .parse()
            .ok()
    };
    sorted(descriptors.filter_map(inode).filter_map(|inode| listeners.get(&inode)))
}

pub fn sorted<'a>(ports: impl Iterator<Item = &'a Port>) -> Vec<Port> {
    ports.collect::<BTreeSet<_>>().into_iter().cloned().collect()
}
