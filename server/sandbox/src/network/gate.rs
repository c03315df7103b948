//! Decides whether a sandbox may reach a host, asks where nobody has said, and makes the connection.

use std::fs::Metadata;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::select_ok;
use hyper::StatusCode;
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use overpane_base::files;
use overpane_base::host_pattern::{Pattern, Target, is_private};
use overpane_base::platform::ports::Listeners;
use overpane_base::sync::locked;
use tokio::net::{TcpStream, lookup_host};
use tokio::sync::OnceCell;
use tokio::time::{Instant, sleep, timeout};

use super::answers::Answers;
use super::ports::Inside;
use super::{Policy, registries};
use crate::report::{Question, Reporter, note_once};

/// How long a request waits for a person.
const PATIENCE: Duration = Duration::from_secs(15);
const START_UP: Duration = Duration::from_secs(30);
const CONNECT_LIMIT: Duration = Duration::from_secs(30);

/// Behind a proxy, names may not resolve here at all.
const LOOKUP_LIMIT_BEHIND_PROXY: Duration = Duration::from_secs(2);

/// Before the next address of a host is tried too.
const HEAD_START: Duration = Duration::from_millis(250);

/// A configuration that has been empty for longer is meant to be.
const SAVING: Duration = Duration::from_secs(2);

/// Past it, a new host is refused with no card.
const MOST_QUESTIONS: usize = 20;

pub struct Gate {
    policy: Policy,
    began: Instant,
    pub inside: Inside,
    pub reporter: Arc<Reporter>,
    upstream: Matcher,
    registries: OnceCell<Vec<Pattern>>,
    settings: Mutex<Arc<Settings>>,
}

/// What can change while a sandbox runs.
#[derive(Default)]
struct Settings {
    /// Differs once one of the files has changed.
    stamp: String,
    answers: Answers,
    configured: Vec<Pattern>,
}

/// A connection, to the host itself or to the person's own proxy.
pub struct Way {
    pub stream: TcpStream,
    pub upstream: Option<Intercept>,
}

/// What the program inside is told.
pub struct Refusal(pub StatusCode, pub String);

impl Gate {
    pub fn new(policy: Policy, inside: Inside, reporter: Arc<Reporter>) -> Self {
        let variable = |name: &str| {
            let value = policy.variables.get(&name.to_uppercase()).or(policy.variables.get(name));
            value.cloned().unwrap_or_default()
        };
        let upstream = Matcher::builder()
            .all(variable("all_proxy"))
            .http(variable("http_proxy"))
            .https(variable("https_proxy"))
            .no(variable("no_proxy"));
        let (registries, settings) = Default::default();
        Self {
            upstream: upstream.build(),
            began: Instant::now(),
            policy,
            inside,
            reporter,
            registries,
            settings,
        }
    }

    pub async fn find_registries(&self) {
        self.registries.get_or_init(|| registries::reported(&self.policy.variables)).await;
    }

    /// Brings the report up to date, and gives the ports of the machine's loopback that are allowed.
    pub fn review(&self) -> Vec<u16> {
        let settings = self.settings();
        let mut allowed: Vec<&Pattern> = self.listed(&settings).collect();
        allowed.sort();
        allowed.dedup();
        let is_open =
            |question: &Question| question.host.target().is_some_and(|it| self.verdict(&it).is_none());
        self.reporter.change(|report| {
            report.doings.allowed = allowed.iter().map(ToString::to_string).collect();
            report.questions.retain(is_open);
        });
        let answered = settings.answers.counting_in(&self.policy.whereabouts);
        let answered = answered.iter().filter_map(|rule| rule.host.parse::<Pattern>().ok()?.target());
        let targets = allowed.iter().filter_map(|pattern| pattern.target()).chain(answered);
        targets.filter(|it| it.is_loopback() && self.verdict(it) == Some(true)).map(|it| it.port).collect()
    }

    /// The ports of the machine that something else is known to want.
    pub fn is_reserved(&self, port: u16) -> bool {
        let is_proxys =
            |url: &str| self.upstream_for(url).is_some_and(|proxy| proxy.uri().port_u16() == Some(port));
        port < 1024
            || self.policy.reserved.contains(&port)
            || ["http://a.test", "https://a.test"].into_iter().any(is_proxys)
    }

    /// For a request to the proxy. To a program inside, loopback is first of all the sandbox's own.
    pub async fn connect(&self, target: &Target, scheme: &str) -> Result<Way, Refusal> {
        if target.is_loopback() {
            if let Ok(stream) = self.inside.connect(target.port).await {
                return Ok(Way { stream, upstream: None });
            }
            // As when a server inside is polled before it is up. That is no reason for a card.
            if !Listeners::now().all().iter().any(|listener| listener.port == target.port) {
                return Err(Refusal(StatusCode::BAD_GATEWAY, format!("nothing listens on {target}")));
            }
        }
        self.connect_outside(target, scheme).await
    }

    pub async fn connect_outside(&self, target: &Target, scheme: &str) -> Result<Way, Refusal> {
        let failed = |error: io::Error| {
            Refusal(StatusCode::BAD_GATEWAY, format!("{target} cannot be reached: {error}"))
        };
        // Not even its name is looked up before this, since a name can carry a secret.
        self.permit(target, None).await?;
        let upstream = self.upstream_for(&format!("{scheme}://{target}")).filter(|_| !target.is_loopback());
        let addresses = match (&upstream, target.is_loopback()) {
            (_, true) => vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()],
            (Some(_), _) => resolve(target, LOOKUP_LIMIT_BEHIND_PROXY).await.unwrap_or_default(),
            (None, _) => resolve(target, CONNECT_LIMIT).await.map_err(failed)?,
        };
        let addresses = self.open_addresses(target, addresses).await?;
        let stream = match &upstream {
            Some(proxy) => connect_to_proxy(proxy).await,
            None => connect_to_any(&addresses, target.port).await,
        };
        let stream = stream.map_err(failed)?;
        let _ = stream.set_nodelay(true);
        self.reporter.change(|report| {
            report.doings.refused.retain(|host| *host != target.to_string());
            note_once(&mut report.doings.reached, target.to_string());
        });
        Ok(Way { stream, upstream })
    }

    /// Those that the host may be reached at. Whoever owns a public name can point it at a private address.
    async fn open_addresses(&self, target: &Target, all: Vec<IpAddr>) -> Result<Vec<IpAddr>, Refusal> {
        let own = || self.policy.own_hosts.iter().chain(self.registries.get().into_iter().flatten());
        if target.is_plainly_local() || own().any(|pattern| pattern.covers(target)) {
            return Ok(all);
        }
        let machine = if_addrs::get_if_addrs().unwrap_or_default();
        let is_open = |address: &IpAddr| {
            !is_private(*address) && machine.iter().all(|own| own.ip() != address.to_canonical())
                || self.verdict(&Target::at(*address, target.port)) == Some(true)
        };
        let open: Vec<IpAddr> = all.iter().copied().filter(is_open).collect();
        match all.first().filter(|_| open.is_empty()) {
            Some(first) => {
                self.permit(&Target::at(*first, target.port), Some(target)).await.map(|()| vec![*first])
            }
            None => Ok(open),
        }
    }

    /// `name` is the public one that has led to this address.
    async fn permit(&self, target: &Target, name: Option<&Target>) -> Result<(), Refusal> {
        if self.verdict(target).is_none() {
            self.find_registries().await;
        }
        let (mut has_card, deadline) = (false, Instant::now() + PATIENCE);
        let is_starting = self.began.elapsed() < START_UP;
        let why = loop {
            match self.verdict(target) {
                Some(true) => return Ok(()),
                Some(false) => break "A person has denied it",
                None if self.policy.quiet.iter().any(|it| it.covers(target)) => {
                    break "The agent works without it";
                }
                None if is_starting && self.policy.quiet_at_start.iter().any(|it| it.covers(target)) => {
                    break "The agent calls it unasked as it starts. Try again in half a minute, and a person is asked";
                }
                None if Instant::now() >= deadline => {
                    break "A person has been asked. Try again once they allow it";
                }
                None if has_card => sleep(Duration::from_millis(100)).await,
                None if self.ask(target, name) => has_card = true,
                None => break "Too many other hosts wait for a person's answer",
            }
        };
        self.reporter.change(|report| note_once(&mut report.doings.refused, target.to_string()));
        let what = name.map_or(target.to_string(), |name| {
            format!("the private address {target}, to which {name} leads")
        });
        Err(Refusal(StatusCode::FORBIDDEN, format!("overpane's sandbox does not allow {what}. {why}")))
    }

    /// Says whether there is a question about it now.
    fn ask(&self, target: &Target, name: Option<&Target>) -> bool {
        let host = Pattern::from(target.clone());
        self.reporter.change(|report| {
            let is_new = report.questions.iter().all(|question| question.host != host);
            let has_room = report.questions.len() < MOST_QUESTIONS;
            if is_new && has_room {
                report.questions.push(Question { host, name: name.map(ToString::to_string) });
            }
            has_room || !is_new
        })
    }

    /// `None` if nobody has said.
    fn verdict(&self, target: &Target) -> Option<bool> {
        let settings = self.settings();
        let is_listed = self.listed(&settings).any(|pattern| pattern.covers(target));
        settings.answers.allow(&self.policy.whereabouts, target).or(is_listed.then_some(true))
    }

    fn listed<'a>(&'a self, settings: &'a Settings) -> impl Iterator<Item = &'a Pattern> {
        let Policy { hosts, own_hosts, .. } = &self.policy;
        hosts
            .iter()
            .chain(own_hosts)
            .chain(&settings.configured)
            .chain(self.registries.get().into_iter().flatten())
    }

    /// As the files are now. A configuration with a mistake allows what it last did.
    fn settings(&self) -> Arc<Settings> {
        let Policy { answers, configuration, .. } = &self.policy;
        let (stamp, mut held) =
            (files::stamp(answers) + &files::stamp(configuration), locked(&self.settings));
        if held.stamp != stamp {
            // A later release may have keys that this one does not know.
            let table = files::read_text(configuration).ok().map(|text| text.parse::<toml::Table>().ok());
            let configured = table.map_or(Some(Vec::new()), |table| {
                let hosts = table?.get("sandbox").and_then(|sandbox| sandbox.get("allow_hosts")).cloned();
                hosts.map_or(Some(Vec::new()), |hosts| hosts.try_into().ok())
            });
            let answers = Answers::load(answers).unwrap_or_default();
            // Many editors empty a file before they write it, and what follows may have a mistake.
            let is_settled = !is_just_emptied(configuration) && stamp.ends_with(&files::stamp(configuration));
            *held = Arc::new(Settings {
                stamp: if is_settled { stamp } else { String::new() },
                answers,
                configured: configured.filter(|_| is_settled).unwrap_or_else(|| held.configured.clone()),
            });
        }
        held.clone()
    }

    fn upstream_for(&self, url: &str) -> Option<Intercept> {
        self.upstream.intercept(&url.parse().ok()?)
    }
}

fn is_just_emptied(path: &Path) -> bool {
    let age = |file: Metadata| file.modified().ok()?.elapsed().ok();
    path.metadata().ok().filter(|file| file.len() == 0).and_then(age).is_some_and(|age| age < SAVING)
}

async fn resolve(target: &Target, limit: Duration) -> io::Result<Vec<IpAddr>> {
    Ok(timeout(limit, lookup_host((target.name(), target.port))).await??.map(|found| found.ip()).collect())
}

async fn connect_to_proxy(proxy: &Intercept) -> io::Result<TcpStream> {
    let uri = proxy.uri();
    let named = |error: io::Error| io::Error::other(format!("your own proxy, {uri}: {error}"));
    let host = uri.host().filter(|_| uri.scheme_str() == Some("http"));
    let host =
        host.ok_or_else(|| named(io::Error::other("only one with an http:// address can be followed")))?;
    let address = (host.trim_matches(['[', ']']), uri.port_u16().unwrap_or(80));
    timeout(CONNECT_LIMIT, TcpStream::connect(address)).await?.map_err(named)
}

async fn connect_to_any(addresses: &[IpAddr], port: u16) -> io::Result<TcpStream> {
    let attempt = |(address, place): (&IpAddr, u32)| {
        let address = SocketAddr::new(*address, port);
        Box::pin(async move {
            if place > 0 {
                sleep(HEAD_START * place).await;
            }
            TcpStream::connect(address).await
        })
    };
    if addresses.is_empty() {
        return Err(io::Error::other("its name has no address"));
    }
    Ok(timeout(CONNECT_LIMIT, select_ok(addresses.iter().zip(0..).map(attempt))).await??.0)
}
