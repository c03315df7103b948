//! Which machine a thing is on.

use overpane_shared::hosts::{Host, LOCAL};

use super::{Desk, words};

/// The name of another host. A status-only grant is told none.
pub fn other(host: &str) -> Option<&str> {
    Some(host).filter(|host| !["", LOCAL].contains(host))
}

impl Desk {
    pub fn host(&self, name: &str) -> Option<&Host> {
        self.hosts.iter().find(|host| host.name == name)
    }

    /// Empty if it is not known.
    pub fn home_on(&self, host: &str) -> &str {
        other(host).map_or(&self.home, |name| self.host(name).map_or("", |host| &host.home))
    }

    /// Such as `~/shop` here, and `box:~/shop` elsewhere.
    pub fn place(&self, host: &str, path: &str) -> String {
        let path = words::short_path(path, self.home_on(host));
        other(host).map_or_else(|| path.clone(), |host| format!("{host}:{path}"))
    }

    pub fn unreachable_hosts(&self) -> impl Iterator<Item = &Host> {
        self.hosts.iter().filter(|host| !host.reachable)
    }
}

#[cfg(test)]
mod tests {
    use overpane_shared::agent::AgentState::NeedsYou;
    use overpane_shared::pane::{Pane, PaneId};

    use super::super::tests::{desk, pane};
    use super::*;
    use crate::model::attention::Inbox;
    use crate::model::attention::tests::agent;

    fn afar(name: &str) -> Pane {
        Pane { id: PaneId(1).on(1), host: "box".into(), ..pane(1, name) }
    }

    #[test]
    fn the_same_folder_on_two_hosts_is_two_sections_each_with_its_own_home() {
        let mut desk = desk(vec![pane(1, "here"), afar("there")]);
        desk.hosts = vec![Host { name: "box".into(), home: "/src".into(), ..Host::default() }];
        let places: Vec<_> =
            desk.sections().iter().map(|each| desk.place(each.host, each.folder.unwrap())).collect();
        assert_eq!(places, ["/src/shop", "box:~/shop"]);
    }

    #[test]
    fn an_unreachable_agent_claims_no_state() {
        let asking = Pane { agent: Some(agent(NeedsYou, 0)), ..afar("there") };
        assert_eq!(Inbox::of(std::slice::from_ref(&asking), &[]).0.len(), 1);
        let lost = [Pane { unreachable: true, ..asking }];
        assert_eq!(
            (Inbox::of(&lost, &[]).0.len(), words::state(&lost[0]).as_deref()),
            (0, Some("unreachable"))
        );
    }
}
