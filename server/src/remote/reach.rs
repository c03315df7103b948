//! How other devices reach the server. One that listens only on loopback can be opened, while it runs, on one address
//! of this machine, with the same port and with TLS.

use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::Router;
use overpane_base::Error;
use overpane_base::sync::locked;
use overpane_shared::reach::{self, Address, Authority, CERTIFICATE_PATH};
use tokio::net::TcpListener;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use super::certificate::{Certificate, fingerprint};
use super::listener::serve_until;
use super::site::Site;
use crate::qr;
use crate::services::Services;

/// The setting that holds the opened address. It is empty if there is none.
const SETTING: &str = "opened_address";

/// After a reboot the address may come later than the server.
const RETRY: Duration = Duration::from_secs(5);

pub struct Reach {
    pub main: Arc<Site>,
    services: Services,
    state: Mutex<State>,
    /// Held through a change.
    listener: tokio::sync::Mutex<Option<(CancellationToken, JoinHandle<()>)>>,
}

#[derive(Clone, Default)]
struct State {
    chosen: Option<IpAddr>,
    /// `None` with an address chosen, if that could not be listened on.
    opened: Option<Arc<Site>>,
    problem: Option<String>,
}

impl Reach {
    pub fn new(main: Site, services: Services) -> Arc<Self> {
        Arc::new(Self {
            main: Arc::new(main),
            services,
            state: Mutex::default(),
            listener: Default::default(),
        })
    }

    /// The site that links for other devices lead to.
    pub fn outer(&self) -> Arc<Site> {
        locked(&self.state).opened.clone().unwrap_or_else(|| self.main.clone())
    }

    pub fn describe(&self, is_owner: bool) -> reach::Reach {
        let (site, State { chosen, problem, .. }) = (self.outer(), locked(&self.state).clone());
        let authority = site.authority().filter(|_| site.is_outward() && site.public.is_none()).map(|der| {
            let url = site.url() + CERTIFICATE_PATH;
            Authority { qr: qr::svg(&url), url, fingerprint: fingerprint(der) }
        });
        let may_choose = is_owner && self.obstacle().is_none();
        reach::Reach {
            url: site.is_outward().then(|| site.url()),
            is_configured: self.main.is_outward(),
            opened: chosen.map(|ip| ip.to_string()),
            problem,
            addresses: if may_choose { addresses() } else { Vec::new() },
            authority,
        }
    }

    /// Opens the address that was chosen before the server last stopped.
    pub async fn restore(self: Arc<Self>, routes: impl Fn(Arc<Site>) -> Router) {
        let stored = self.services.store.setting(SETTING).await.unwrap_or_default();
        let Some(ip) = stored.and_then(|ip| ip.parse().ok()).filter(|_| self.obstacle().is_none()) else {
            return;
        };
        locked(&self.state).chosen.get_or_insert(ip);
        loop {
            let mut listener = self.listener.lock().await;
            if listener.is_some() || locked(&self.state).chosen != Some(ip) {
                return;
            }
            match self.prepare(ip).await {
                Ok(prepared) => return *listener = Some(self.listen(prepared, &routes)),
                Err(error) => locked(&self.state).problem = Some(error.to_string()),
            }
            drop(listener);
            tokio::time::sleep(RETRY).await;
        }
    }

    /// `None` closes it. If an address cannot be opened, the one before stays.
    pub async fn open(
        &self,
        address: Option<&str>,
        routes: impl Fn(Arc<Site>) -> Router,
    ) -> Result<(), Error> {
        let mut listener = self.listener.lock().await;
        let prepared = match address {
            Some(address) => {
                self.obstacle().map_or(Ok(()), |why| Err(Error::Conflict(why.to_owned())))?;
                let ip = address
                    .parse::<IpAddr>()
                    .ok()
                    .filter(|_| addresses().iter().any(|own| own.ip == address));
                let ip = ip.ok_or_else(|| {
                    Error::Invalid(format!(
                        "{address:?} is not an IPv4 address that this machine has on a network"
                    ))
                })?;
                if listener.is_some() && locked(&self.state).chosen == Some(ip) {
                    return Ok(());
                }
                Some(self.prepare(ip).await?)
            }
            None => None,
        };
        self.services.store.set_setting(SETTING, address.unwrap_or_default().to_owned()).await?;
        if let Some((closed, task)) = listener.take() {
            closed.cancel();
            let _ = task.await;
        }
        *locked(&self.state) = State::default();
        *listener = prepared.map(|prepared| self.listen(prepared, &routes));
        Ok(())
    }

    fn obstacle(&self) -> Option<&'static str> {
        if self.main.address.port() == 0 {
            return Some("this server has no port, since a hub started it");
        }
        self.main
            .is_outward()
            .then_some("its flags or its configuration already say how this server is reached")
    }

    async fn prepare(&self, ip: IpAddr) -> Result<(TcpListener, Site), Error> {
        let address = SocketAddr::new(ip, self.main.address.port());
        let tcp = TcpListener::bind(address).await.map_err(|error| match error.kind() {
            std::io::ErrorKind::AddrNotAvailable => {
                Error::Conflict(format!("this machine does not have the address {ip} now"))
            }
            _ => Error::Conflict(format!("cannot listen on {address}: {error}")),
        })?;
        let home = self.services.home.clone();
        let fitting = move || match Certificate::generated(&home)? {
            kept if kept.names(&ip.to_string()) && kept.authority().is_some() => Ok(kept),
            _ => Certificate::renewed(&home),
        };
        let certificate = tokio::task::spawn_blocking(fitting).await.map_err(anyhow::Error::from).flatten();
        let certificate = certificate.map_err(|error| Error::Conflict(format!("{error:#}")))?;
        Ok((
            tcp,
            Site { address, certificate: Some(certificate), public: None, closed: CancellationToken::new() },
        ))
    }

    fn listen(
        &self,
        (tcp, site): (TcpListener, Site),
        routes: impl Fn(Arc<Site>) -> Router,
    ) -> (CancellationToken, JoinHandle<()>) {
        let (closed, site) = (site.closed.clone(), Arc::new(site));
        tracing::info!("also serving {}, which was opened in the page", site.url());
        *locked(&self.state) =
            State { chosen: Some(site.address.ip()), opened: Some(site.clone()), problem: None };
        let (router, until) = (routes(site.clone()), closed.clone());
        let serving = async move {
            if let Some(certificate) = &site.certificate {
                serve_until(until, certificate, tcp, router).await;
            }
        };
        (closed, tokio::spawn(serving))
    }
}

/// Those of containers' and virtual machines' bridges come last.
fn addresses() -> Vec<Address> {
    let all = if_addrs::get_if_addrs().unwrap_or_default().into_iter();
    let usable = all.filter(|it| it.ip().is_ipv4() && !it.is_loopback() && !it.is_link_local());
    let mut addresses: Vec<_> =
        usable.map(|it| Address { ip: it.ip().to_string(), interface: it.name }).collect();
    let bridges = ["docker", "br-", "bridge", "virbr", "veth", "podman", "lxc", "vmnet", "cni"];
    addresses.sort_by_key(|address| bridges.iter().any(|bridge| address.interface.starts_with(bridge)));
    addresses
}
