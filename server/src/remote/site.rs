//! How the server is reached over TCP: its address, its TLS, and the names that it answers to.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::PathBuf;

use anyhow::{Result, bail};
use axum::http::uri::Authority;
use overpane_base::home::{Home, expand_tilde};
use tokio_util::sync::CancellationToken;

use super::certificate::{Certificate, own_addresses};
use crate::config::{Config, Listen, PublicUrl};

/// The flags of `overpane serve`. Each takes the place of the setting of the same name.
#[derive(clap::Args, Default)]
pub struct Flags {
    /// Beyond loopback, as on 0.0.0.0:7340, it serves TLS [default: 127.0.0.1:7340]
    #[arg(long, value_name = "ADDR", value_parser = Listen::parse)]
    pub listen: Option<Listen>,
    /// Open no port, for a machine that is reached only through a hub
    #[arg(long, conflicts_with = "listen")]
    pub no_port: bool,
    /// The address by which people reach it through a proxy, such as https://example.com/agents/
    #[arg(long, value_name = "URL", value_parser = PublicUrl::parse)]
    public_url: Option<PublicUrl>,
    /// Serve TLS on loopback too
    #[arg(long)]
    tls: bool,
    /// A PEM certificate chain, in place of a generated certificate
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// Its private key
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Serve no TLS beyond loopback. Whoever is on the path can read every screen and take over a sign-in
    #[arg(long, conflicts_with_all = ["tls", "tls_cert"])]
    plain_http_allows_eavesdropping: bool,
}

pub struct Site {
    /// Its port is 0 if none is open.
    pub address: SocketAddr,
    pub certificate: Option<Certificate>,
    pub public: Option<PublicUrl>,
    /// Cancelled when an address that was opened is closed again.
    pub closed: CancellationToken,
}

impl Site {
    pub fn new(flags: Flags, config: &Config, home: &Home, address: SocketAddr) -> Result<Self> {
        let configured = |path: &str| home.config.with_file_name("").join(expand_tilde(path));
        let given = match (flags.tls_cert.zip(flags.tls_key), &config.tls_cert, &config.tls_key) {
            (Some(files), ..) => Some(files),
            (None, Some(chain), Some(key)) => Some((configured(chain), configured(key))),
            (None, None, None) => None,
            _ => bail!("{}: `tls_cert` and `tls_key` go together", home.config.display()),
        };
        let is_exposed = !address.ip().is_loopback() && !config.plain_http_allows_eavesdropping;
        let certificate = match given {
            _ if flags.plain_http_allows_eavesdropping => None,
            Some((chain, key)) => Some(Certificate::load(&chain, &key)?),
            None if flags.tls || config.tls || is_exposed => Some(Certificate::generated(home)?),
            None => None,
        };
        Ok(Self {
            address,
            certificate,
            public: flags.public_url.or(config.public_url.clone()),
            closed: CancellationToken::new(),
        })
    }

    fn scheme(&self) -> &'static str {
        if self.certificate.is_some() { "https" } else { "http" }
    }

    /// The address listened on.
    pub fn local_url(&self) -> String {
        format!("{}://{}", self.scheme(), self.address)
    }

    /// What links begin with. It ends in no slash.
    pub fn url(&self) -> String {
        if let Some(public) = &self.public {
            return public.to_string();
        }
        let mut address = self.address;
        if address.ip().is_unspecified() {
            let outer = own_addresses().into_iter().find(|ip| ip.is_ipv4() && !ip.is_loopback());
            address.set_ip(outer.unwrap_or(Ipv4Addr::LOCALHOST.into()));
        }
        format!("{}://{address}", self.scheme())
    }

    /// Whether flags or the configuration have made it reachable from other devices.
    pub fn is_outward(&self) -> bool {
        self.public.is_some() || !self.address.ip().is_loopback()
    }

    /// What a device can install to trust it.
    pub fn authority(&self) -> Option<&[u8]> {
        self.certificate.as_ref()?.authority()
    }

    /// What whoever starts the server should know.
    pub fn announce(&self) {
        if let Some(public) = &self.public {
            tracing::info!("its public address is {public}/");
        }
        match &self.certificate {
            Some(certificate) => {
                tracing::info!("the certificate's SHA-256 fingerprint is {}", certificate.fingerprint());
            }
            None if self.address.ip().is_loopback() => {}
            None => tracing::warn!(
                "this is plain HTTP beyond loopback: whoever is on the path can read every screen and take \
                 over a sign-in"
            ),
        }
    }

    /// Whether a Host header names this server. The port is not compared, since tunnels change it.
    pub fn accepts_host(&self, host: &str) -> bool {
        let Some(authority) = host.parse::<Authority>().ok().filter(|_| !host.contains('@')) else {
            return false;
        };
        let (name, listened) = (authority.host().trim_matches(['[', ']']), self.address.ip());
        let is_listened_on = |ip: IpAddr| {
            ip.is_loopback() || ip == listened || listened.is_unspecified() && own_addresses().contains(&ip)
        };
        name.eq_ignore_ascii_case("localhost")
            || self.public.as_ref().is_some_and(|public| public.host.eq_ignore_ascii_case(authority.host()))
            || name.parse().is_ok_and(is_listened_on)
            || self.certificate.as_ref().is_some_and(|certificate| certificate.names(name))
    }

    pub fn accepts_origin(&self, origin: &str, host: &str) -> bool {
        origin.eq_ignore_ascii_case(&format!("{}://{host}", self.scheme()))
            || self.public_at(origin).is_some()
    }

    /// The path of the cookie for a page of this origin, and whether it is for TLS only.
    pub fn cookie_scope(&self, origin: Option<&str>) -> (String, bool) {
        match origin.and_then(|origin| self.public_at(origin)) {
            Some(public) => (format!("{}/", public.path), public.origin.starts_with("https:")),
            None => ("/".to_owned(), self.certificate.is_some()),
        }
    }

    pub fn public_at(&self, origin: &str) -> Option<&PublicUrl> {
        self.public.as_ref().filter(|public| public.origin.eq_ignore_ascii_case(origin))
    }
}
