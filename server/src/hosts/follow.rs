//! Keeps one host's link up, and copies what it reports into the hub's list and log.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use futures_util::{SinkExt, StreamExt};
use overpane_base::clock;
use overpane_shared::hosts::{INSTALL_OFFER, Mirrored, Way, host_of};
use overpane_shared::pane::{Event, Happening, Pane, PaneId};
use overpane_shared::people::Person;
use overpane_shared::routes;
use overpane_shared::routes::queries::AfterQuery;
use overpane_store::Known;
use serde_json::Value;
use tokio::time::{Instant, timeout};
use tokio_tungstenite::tungstenite::Message;
use tokio_util::sync::DropGuard;

use super::dial::{self, Carrier, Failure};
use super::feed::{Report, Wish};
use super::link::{Link, Socket};
use super::{Host, Hosts, ids, install};

/// For signing in, and for the far server to start.
const CONNECTING: Duration = Duration::from_secs(25);

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LAST_PAUSE: Duration = Duration::from_secs(15);
/// After a failure that only a person can mend.
const LONG_PAUSE: Duration = Duration::from_secs(5 * 60);

/// Events that may wait in memory while the database takes none. The host keeps the rest.
const MAX_UNSAVED: usize = 10_000;

/// A link whose first report has come.
pub struct Connection {
    carrier: Carrier,
    link: Link,
    feed: Socket,
    first: Value,
    _ends: DropGuard,
}

impl Hosts {
    pub(super) async fn connect(&self, way: &Way, cursor: Option<&str>) -> Result<Connection, Failure> {
        let login = self.services.login.get().await;
        let connecting = async {
            let broken = |error: anyhow::Error| Failure::passing(format!("the link failed: {error:#}"));
            let (carrier, pipes) = dial::dial(way, login).await?;
            let link = Link::over(pipes).await.map_err(broken)?;
            let _ends = link.ended.clone().drop_guard();
            let advice = "Its server is older than its program: run `overpane stop` there. Panes live on";
            dial::check_version(&link.version().await.map_err(broken)?, advice)?;
            let path =
                routes::FEED.query(&AfterQuery { after: cursor.map(str::to_owned) }).into_request().target();
            let mut feed = link.socket(&path, &Person::owner()).await.map_err(broken)?;
            let first = read(&mut feed).await.map_err(broken)?;
            if first["instance"] == self.instance {
                return Err(Failure::lasting("that is this very server. A host needs its own state folder"));
            }
            Ok(Connection { carrier, link, feed, first, _ends })
        };
        let late = "it did not answer in 25 seconds. Does the command wait for a password?";
        let mut connected =
            timeout(CONNECTING, connecting).await.unwrap_or_else(|_| Err(Failure::passing(late)));
        if let (Err(Failure { why, lacks_program: true, .. }), Way::Ssh(_)) = (&mut connected, way) {
            *why = match install::check(way, login).await {
                Ok(()) => format!("{why}. {INSTALL_OFFER}"),
                Err(error) => format!("{why}. No copy can be made from here: {error:#}"),
            };
        }
        connected
    }
}

async fn read(feed: &mut Socket) -> Result<Value> {
    match feed.next().await.transpose()? {
        Some(Message::Text(text)) => Ok(serde_json::from_str(&text)?),
        _ => bail!("it was closed"),
    }
}

pub struct Follower {
    hosts: Arc<Hosts>,
    host: Arc<Host>,
    known: Known,
    unsaved: Vec<Event>,
    /// What the log last said in this run.
    was_reachable: Option<bool>,
}

impl Follower {
    /// Shows what was known at once, as unreachable.
    pub fn new(hosts: Arc<Hosts>, host: Arc<Host>, known: Known) -> Self {
        let follower = Self { hosts, host, known, unsaved: Vec::new(), was_reachable: None };
        follower.show(None, None);
        follower
    }

    /// Until the host is removed.
    pub async fn run(mut self, mut connection: Option<Connection>) {
        let (host, mut pause) = (self.host.clone(), FIRST_PAUSE);
        loop {
            let began = Instant::now();
            let connected = match connection.take() {
                Some(connection) => Some(Ok(connection)),
                None => {
                    let connecting = self.hosts.connect(&host.way, self.known.cursor.as_deref());
                    host.removed.run_until_cancelled(connecting).await
                }
            };
            let failure = match connected {
                None => return,
                Some(Ok(mut connection)) => {
                    let Err(error) = self.follow(&mut connection).await else { return };
                    connection.link.ended.cancel();
                    self.lose(format!("the link broke: {error:#}")).await;
                    let said = connection.carrier.last_words().await;
                    Failure::passing(match said.is_empty() {
                        true => format!("the link broke: {error:#}"),
                        false => format!("the link broke: {said}"),
                    })
                }
                Some(Err(failure)) => failure,
            };
            self.lose(failure.why).await;
            pause = if began.elapsed() > LAST_PAUSE { FIRST_PAUSE } else { LAST_PAUSE.min(pause * 2) };
            let waiting = timeout(if failure.is_lasting { LONG_PAUSE } else { pause }, host.retry.notified());
            if host.removed.run_until_cancelled(waiting).await.is_none() {
                return;
            }
        }
    }

    /// It succeeds when the host is removed.
    async fn follow(&mut self, connection: &mut Connection) -> Result<()> {
        let (host, Connection { link, feed, first, .. }) = (self.host.clone(), connection);
        self.take(first.take(), link).await?;
        let (mut asked, mut lookers) = (host.asked.subscribe(), self.hosts.lookers.subscribe());
        asked.mark_changed();
        loop {
            tokio::select! {
                () = host.removed.cancelled() => return Ok(()),
                () = link.ended.cancelled() => bail!("it was closed, or went silent"),
                report = read(feed) => {
                    self.take(report?, link).await?;
                    continue;
                }
                _ = asked.changed() => {}
                _ = lookers.changed() => {}
            }
            let wish = Wish { asked: *asked.borrow_and_update(), looks: *lookers.borrow_and_update() > 0 };
            timeout(CONNECTING, feed.send(Message::text(serde_json::to_string(&wish)?))).await??;
        }
    }

    async fn take(&mut self, mut report: Value, link: &Link) -> Result<()> {
        let (hosts, host) = (self.hosts.clone(), self.host.clone());
        ids::adopt(&mut report, Report::schema(), host.number, &host.name);
        let report: Report = serde_json::from_value(report).context("its report is unreadable")?;
        ensure!(is_its_own(&report, host.number, &host.name), "it reported what is not its own");
        ensure!(self.unsaved.len() < MAX_UNSAVED, "its events cannot be saved here");

        let _copying = hosts.panes.remote.copying.lock().await;
        let known = &mut self.known;
        let is_kept = |id: PaneId| {
            report.panes.contains(&id) && !report.changed.iter().any(|changed| changed.pane.id == id)
        };
        known.panes.retain(|old| is_kept(old.pane.id));
        known.panes.extend(report.changed);
        (known.cursor, known.home) = (Some(report.cursor), report.home);
        let tasks = |known: &Known| known.projects.iter().flat_map(|project| &project.tasks).count();
        let had_tasks = tasks(known);
        known.projects = report.projects.unwrap_or_else(|| std::mem::take(&mut known.projects));
        let has_other_tasks = tasks(known) != had_tasks;
        self.show(Some(link), None);
        self.note(true, None);
        if report.gap {
            let reason = format!("{} no longer has all that happened while it was unreachable", host.name);
            let panes = hosts.panes.everywhere().await;
            self.unsaved.extend([Happening::Gap { reason }, Happening::Snapshot { panes }].map(own_event));
        }
        self.unsaved.extend(report.events);
        if has_other_tasks || !self.unsaved.is_empty() {
            self.save().await;
        }
        host.synced.send_replace(report.synced);
        Ok(())
    }

    async fn lose(&mut self, why: String) {
        let hosts = self.hosts.clone();
        let _copying = hosts.panes.remote.copying.lock().await;
        self.show(None, Some(why.clone()));
        self.note(false, Some(why));
        if !self.unsaved.is_empty() {
            self.save().await;
        }
    }

    fn note(&mut self, reachable: bool, reason: Option<String>) {
        if self.was_reachable.replace(reachable) != Some(reachable) {
            let name = self.host.name.clone();
            tracing::info!("the host {name}: {:?}", reason.as_deref().unwrap_or("reachable"));
            self.unsaved.push(own_event(Happening::Host { name, reachable, reason }));
        }
    }

    /// The store reports its own failures, and terminals go on meanwhile.
    async fn save(&mut self) {
        let (store, known) = (&self.hosts.services.store, Some(self.known.clone()));
        if !self.host.removed.is_cancelled()
            && store.save_host(self.host.number, known, self.unsaved.clone()).await.is_ok()
        {
            self.unsaved.clear();
        }
    }

    fn show(&self, link: Option<&Link>, problem: Option<String>) {
        if self.host.removed.is_cancelled() {
            return;
        }
        let (Known { home, panes, projects, .. }, unreachable) = (&self.known, link.is_none());
        let pane =
            |Mirrored { pane, seen }| Pane { seen_by: Vec::into_iter(seen).collect(), unreachable, ..pane };
        self.hosts.panes.mirror(self.host.number, panes.iter().cloned().map(pane));
        let is_news = self.host.state.send_if_modified(|state| {
            let has_turned = state.link.is_none() != unreachable;
            if has_turned {
                (state.link, state.since) = (link.cloned(), clock::now());
            }
            let is_news =
                has_turned || (&state.problem, &state.home, &state.projects) != (&problem, home, projects);
            if is_news {
                (state.problem, state.home, state.projects) = (problem, home.clone(), projects.clone());
            }
            is_news
        });
        if is_news {
            self.hosts.changed.send_replace(());
        }
    }
}

pub fn own_event(what: Happening) -> Event {
    Event { cursor: String::new(), at: clock::now(), pane: None, what }
}

/// Checked on the types, since JSON has ways to spell a value that [`ids::adopt`] does not see.
fn is_its_own(report: &Report, host: u32, name: &str) -> bool {
    let is_own = |id: u32| host_of(id) == host;
    let is_plain = |id: &str| id.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '-');
    let pane = |Mirrored { pane, .. }: &Mirrored| {
        let is_named = |id: &str| is_plain(id) && ids::pane_in(id) == Some(pane.id);
        (is_own(pane.id.0) && pane.host == name && pane.task.is_none_or(|task| is_own(task.0)))
            && pane.parent.is_none_or(|parent| is_own(parent.0) && parent < pane.id)
            && pane.decisions.iter().all(|decision| decision.pane == pane.id && is_named(&decision.id))
    };
    let event = |event: &Event| {
        let is_hubs =
            matches!(event.what, Happening::Gap { .. } | Happening::Snapshot { .. } | Happening::Host { .. });
        !is_hubs && event.pane.is_some_and(|pane| is_own(pane.0)) && clock::parse(&event.at).is_some()
    };
    let mut projects = report.projects.iter().flatten();
    report.changed.iter().all(pane)
        && report.events.iter().all(event)
        && projects.all(|project| {
            let tasks = project.tasks.iter().map(|task| (task.id.0, &task.host));
            let mut all = tasks.chain([(project.id.0, &project.host)]);
            all.all(|(id, host)| is_own(id) && host == name)
                && project
                    .tasks
                    .iter()
                    .all(|task| task.project == project.id && task.race.is_none_or(|race| is_own(race.0)))
        })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn is_taken(pane: Value, event: Value) -> bool {
        let mut report = json!({
            "instance": "", "home": "", "panes": [], "changed": [{"pane": pane, "seen": []}], "projects": null,
            "gap": false, "events": [event], "cursor": "", "synced": 0,
        });
        ids::adopt(&mut report, Report::schema(), 2, "box");
        is_its_own(&serde_json::from_value(report).unwrap(), 2, "box")
    }

    #[test]
    fn a_report_may_hold_only_what_is_the_hosts_own() {
        let pane = |key: &str, value: Value| {
            let mut pane = json!(Pane { id: PaneId(7), ..Pane::default() });
            pane[key] = value;
            pane
        };
        let event = |pane, what| json!(Event { pane, ..own_event(what) });
        let (plain, bell) = (pane("parent", json!("p1")), event(Some(PaneId(7)), Happening::Bell));
        let card = |id: &str| pane("decisions", json!([{"id": id, "pane": "p7", "since": ""}]));
        assert!(is_taken(plain.clone(), bell.clone()) && is_taken(card("p7-d1"), bell.clone()));
        for pane in [card("p7-d1/../p1-d1"), card("p1-d1"), pane("parent", json!("p7"))] {
            assert!(!is_taken(pane, bell.clone()));
        }
        let snapshot = event(Some(PaneId(7)), Happening::Snapshot { panes: Vec::new() });
        assert!(!is_taken(plain.clone(), snapshot) && !is_taken(plain, event(None, Happening::Bell)));
    }
}
