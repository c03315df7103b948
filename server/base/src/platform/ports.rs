//! The TCP ports that are listened on, and by whom.

use std::collections::BTreeSet;
use std::fs;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::process::Command;

use overpane_shared::activity::Port;

use super::IS_LINUX;

const LISTENING: &str = "0A";

/// Each with its socket's inode on Linux, and elsewhere with its process's id.
pub struct Listeners(Vec<(u64, Port)>);

impl Listeners {
    pub fn now() -> Self {
        Self(if IS_LINUX { from_proc() } else { from_lsof() })
    }

    /// From the text of `/proc/net/tcp` and `tcp6`.
    pub fn in_tables(tables: &[String]) -> Self {
        Self(tables.iter().flat_map(|table| table.lines()).filter_map(listener).collect())
    }

    pub fn all(&self) -> Vec<Port> {
        self.those(|_| true)
    }

    pub fn held_by(&self, pids: impl Iterator<Item = u32>) -> Vec<Port> {
        let keys: BTreeSet<u64> = if IS_LINUX { sockets(pids) } else { pids.map(u64::from).collect() };
        self.those(|key| keys.contains(key))
    }

    /// Changes whenever a port is opened or closed.
    pub fn print(&self) -> BTreeSet<(u64, u16)> {
        self.0.iter().map(|(key, port)| (*key, port.port)).collect()
    }

    pub fn of_process(&self, pid: u32) -> Vec<Held> {
        let keys = if IS_LINUX { sockets([pid].into_iter()) } else { [pid.into()].into() };
        let own = self.0.iter().filter(|(key, _)| keys.contains(key));
        own.map(|(key, port)| Held { pid, key: *key, port: port.clone() }).collect()
    }

    fn those(&self, is_wanted: impl Fn(&u64) -> bool) -> Vec<Port> {
        let wanted = self.0.iter().filter(|(key, _)| is_wanted(key)).map(|(_, port)| port);
        wanted.collect::<BTreeSet<_>>().into_iter().cloned().collect()
    }
}

/// A port together with a process that listens on it.
#[derive(Clone, Debug)]
pub struct Held {
    pid: u32,
    key: u64,
    pub port: Port,
}

impl Held {
    /// On Linux this is quick enough for each connection. It blocks.
    pub fn is_still_held(&self) -> bool {
        match IS_LINUX {
            true => sockets([self.pid].into_iter()).contains(&self.key),
            false => Listeners::now().print().contains(&(self.key, self.port.port)),
        }
    }
}

fn from_proc() -> Vec<(u64, Port)> {
    let tables =
        ["tcp", "tcp6"].map(|name| fs::read_to_string(format!("/proc/net/{name}")).unwrap_or_default());
    Listeners::in_tables(&tables).0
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

fn sockets(pids: impl Iterator<Item = u32>) -> BTreeSet<u64> {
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
    descriptors.filter_map(inode).collect()
}

/// It prints a field a line: `p` and a pid, and then for each socket `t` and a family, and `n` and an address.
fn from_lsof() -> Vec<(u64, Port)> {
    let output = Command::new("lsof").args(["-bwnP", "-iTCP", "-sTCP:LISTEN", "-Fptn"]).output();
    let (mut pid, mut any, mut found) = (0, IpAddr::from(Ipv4Addr::UNSPECIFIED), Vec::new());
    for line in String::from_utf8_lossy(&output.map(|output| output.stdout).unwrap_or_default()).lines() {
        match line.split_at_checked(1) {
            Some(("p", number)) => pid = number.parse().unwrap_or(0),
            Some(("t", "IPv6")) => any = Ipv6Addr::UNSPECIFIED.into(),
            Some(("t", _)) => any = Ipv4Addr::UNSPECIFIED.into(),
            Some(("n", name)) if let Some((address, port)) = name.rsplit_once(':') => {
                let address = address.trim_matches(['[', ']']).parse().unwrap_or(any);
                found.extend(port.parse().map(|port| (pid, Port { port, address })));
            }
            _ => {}
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_kernel_and_lsof_agree_on_a_port_of_this_process() {
        let socket = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let port = Port { port: socket.local_addr().unwrap().port(), address: Ipv4Addr::LOCALHOST.into() };
        assert!(Listeners::now().held_by([std::process::id()].into_iter()).contains(&port));
        assert!(from_lsof().contains(&(std::process::id().into(), port)));
    }
}
