//! Links to other machines. Each keeps its own state and makes its own decisions; the hub relays.

mod dial;
mod feed;
mod follow;
pub mod ids;
mod install;
mod link;
mod projects;
mod tap;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

pub use dial::{GREETING, VERSION};
pub use feed::feed;
use follow::{Connection, Follower, own_event};
pub use link::{Link, PERSON_HEADER, Socket};
use overpane_base::sync::locked;
use overpane_base::{Error, clock};
use overpane_shared::hosts::{self, LAST_HOST, LOCAL, NewHost, Way};
use overpane_shared::pane::{Event, Happening};
use overpane_shared::people::{Grant, Person, Right};
use overpane_shared::workspace::Project;
use overpane_store::{HostRow, Known};
pub use tap::Taps;
use tokio::sync::{Notify, watch};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use crate::panes::Panes;
use crate::services::Services;

/// How long an answer may wait for the hub's copy to catch up with it.
const CATCHING_UP: Duration = Duration::from_secs(10);

pub struct Hosts {
    services: Services,
    panes: Arc<Panes>,
    instance: String,
    all: Mutex<BTreeMap<u32, Arc<Host>>>,
    changed: watch::Sender<()>,
    /// How many clients are told of projects.
    lookers: watch::Sender<usize>,
}

pub struct Host {
    pub number: u32,
    pub name: String,
    way: Way,
    state: watch::Sender<State>,
    /// Counts the requests to catch up, and those that the host has answered.
    asked: watch::Sender<u64>,
    synced: watch::Sender<u64>,
    retry: Notify,
    removed: CancellationToken,
}

#[derive(Default)]
struct State {
    link: Option<Link>,
    since: String,
    problem: Option<String>,
    home: String,
    projects: Vec<Project>,
}

impl Hosts {
    /// It waits for none of them.
    pub async fn start(services: Services, panes: Arc<Panes>, instance: String) -> Result<Arc<Self>, Error> {
        let rows = services.store.hosts().await?;
        let (all, changed, lookers) = Default::default();
        let hosts = Arc::new(Self { services, panes, instance, all, changed, lookers });
        for row in rows {
            hosts.follow(row, None);
        }
        Ok(hosts)
    }

    /// Nothing is stored unless it can be reached.
    pub async fn add(self: Arc<Self>, NewHost { name, way, install }: NewHost) -> Result<Arc<Host>, Error> {
        self.check(&name, &way)?;
        let unreached = |failure| Error::Conflict(format!("{name} cannot be reached: {failure}"));
        let connection = match self.connect(&way, None).await {
            Err(failure) if install && failure.lacks_program => {
                self.copy_program(&name, &way).await?;
                self.connect(&way, None).await
            }
            connected => connected,
        };
        let connection = connection.map_err(unreached)?;
        let copying = self.panes.remote.copying.lock().await;
        self.check(&name, &way)?;
        let number = self.services.store.add_host(name.clone(), way.clone()).await?;
        if number > LAST_HOST {
            self.services.store.save_host(number, None, Vec::new()).await?;
            return Err(Error::Conflict(format!("a state folder can add {LAST_HOST} hosts in all")));
        }
        let host = self.follow(HostRow { number, name, way, known: Known::default() }, Some(connection));
        drop(copying);
        let _ =
            host.state.subscribe().wait_for(|state| state.link.is_some() || state.problem.is_some()).await;
        Ok(host)
    }

    /// For one that was added with an earlier release.
    pub async fn install(self: Arc<Self>, host: Arc<Host>) -> Result<(), Error> {
        self.copy_program(&host.name, &host.way).await.map(|()| host.retry())
    }

    async fn copy_program(&self, name: &str, way: &Way) -> Result<(), Error> {
        let copied = install::copy(way, self.services.login.get().await).await;
        copied.map_err(|error| Error::Conflict(format!("overpane was not copied to {name}: {error:#}")))
    }

    fn check(&self, name: &str, way: &Way) -> Result<(), Error> {
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "._-".contains(letter);
        let is_name =
            name.starts_with(char::is_alphanumeric) && name.len() <= 40 && name.chars().all(is_plain);
        let fault = match way {
            _ if !is_name => "a host's name is up to 40 letters, digits and ._- and begins with none of ._-",
            _ if name.eq_ignore_ascii_case(LOCAL) => "`local` is this machine's name. Choose another",
            _ if self.named(name).is_ok() => {
                return Err(Error::Conflict(format!("there is a host {name} already. Choose another name")));
            }
            Way::Ssh(target) if target.is_empty() || target.starts_with('-') || target.contains(' ') => {
                "the target is one word, such as ana@box or ssh://box:2222. Put options in ~/.ssh/config"
            }
            Way::Command(command) if command.trim().is_empty() => "the command is empty",
            _ => return Ok(()),
        };
        Err(Error::Invalid(fault.to_owned()))
    }

    fn follow(self: &Arc<Self>, row: HostRow, connection: Option<Connection>) -> Arc<Host> {
        let HostRow { number, name, way, known } = row;
        let state = watch::Sender::new(State { since: clock::now(), ..State::default() });
        let (asked, synced, retry, removed) = Default::default();
        let host = Arc::new(Host { number, name, way, state, asked, synced, retry, removed });
        self.all().insert(number, host.clone());
        tokio::spawn(Follower::new(self.clone(), host.clone(), known).run(connection));
        host
    }

    /// Its panes go on running there.
    pub async fn remove(self: Arc<Self>, host: Arc<Host>) -> Result<(), Error> {
        let _copying = self.panes.remote.copying.lock().await;
        let its = self.panes.remote.all().into_iter().filter(|pane| pane.id.host() == host.number);
        let events = its.map(|pane| Event { pane: Some(pane.id), ..own_event(Happening::Removed) });
        self.services.store.save_host(host.number, None, events.collect()).await?;
        host.removed.cancel();
        host.state.send_modify(|state| (state.link, state.problem) = (None, Some("it was removed".into())));
        self.all().remove(&host.number);
        self.panes.mirror(host.number, []);
        self.changed.send_replace(());
        Ok(())
    }

    pub fn get(&self, number: u32) -> Option<Arc<Host>> {
        self.all().get(&number).cloned()
    }

    pub fn named(&self, name: &str) -> Result<Arc<Host>, Error> {
        let found = self.all().values().find(|host| host.name == name).cloned();
        found.ok_or_else(|| Error::NoHost(name.to_owned()))
    }

    pub fn each(&self) -> Vec<Arc<Host>> {
        self.all().values().cloned().collect()
    }

    pub fn is_empty(&self) -> bool {
        self.all().is_empty()
    }

    /// None for a person who may not know of them.
    pub fn list(&self, person: &Person) -> Vec<hosts::Host> {
        let may = person.may(Right::ReadHistory) && !person.grant.is_limited();
        self.all().values().filter(|_| may).map(|host| host.describe(person)).collect()
    }

    /// Changes with [`Self::list`], and with any host's projects.
    pub fn subscribe(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }

    fn all(&self) -> MutexGuard<'_, BTreeMap<u32, Arc<Host>>> {
        locked(&self.all)
    }
}

impl Host {
    pub fn describe(&self, person: &Person) -> hosts::Host {
        let state = self.state.borrow();
        hosts::Host {
            number: self.number,
            name: self.name.clone(),
            reachable: state.link.is_some(),
            since: state.since.clone(),
            problem: state.problem.clone().filter(|_| person.may(Right::Operate)),
            way: person.may(Right::Own).then(|| self.way.clone()),
            home: state.home.clone(),
        }
    }

    /// The link, once the first attempt is over; or why there is none, as far as this person may know.
    pub async fn link(&self, person: &Person) -> Result<Link, String> {
        let mut state = self.state.subscribe();
        let tried = state.wait_for(|state| state.link.is_some() || state.problem.is_some());
        let _ = timeout(CATCHING_UP, tried).await;
        let link = self.state.borrow().link.clone();
        link.ok_or_else(|| {
            let why = self.describe(person).problem.map(|why| format!(": {why}"));
            format!("{} is unreachable{}", self.name, why.unwrap_or_default())
        })
    }

    /// Ends the pause before the next attempt.
    pub fn retry(&self) {
        self.retry.notify_one();
    }

    /// Returns once the hub's list and log hold all that has happened there so far, or the link is gone.
    pub async fn sync(&self, link: &Link) {
        self.asked.send_modify(|asked| *asked += 1);
        let (wanted, mut synced) = (*self.asked.borrow(), self.synced.subscribe());
        let caught_up = async { synced.wait_for(|synced| *synced >= wanted).await.is_ok() };
        let _ = timeout(CATCHING_UP, link.ended.run_until_cancelled(caught_up)).await;
    }

    /// A person as this host is told of them. `None` if nothing there is in their reach.
    pub fn guest(&self, person: &Person) -> Option<Person> {
        let its = person.grant.panes.iter().filter(|pane| pane.host() == self.number);
        let panes = its.map(|pane| pane.on(0)).collect();
        let grant = Grant { panes, projects: Vec::new(), ..person.grant.clone() };
        (grant.is_limited() == person.grant.is_limited()).then(|| Person { name: person.name.clone(), grant })
    }
}
