//! The TLS certificate: a given one, or one that is generated once and kept.
//!
//! iOS trusts only an authority, so a generated one is signed by its own. That may vouch for this machine's names
//! alone, and its key is thrown away after the one signature.

use std::collections::BTreeSet;
use std::fs;
use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use overpane_base::home::Home;
use overpane_base::{files, secrets};
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, CidrSubnet, DnType, ExtendedKeyUsagePurpose,
    GeneralSubtree, IsCa, KeyPair, KeyUsagePurpose, NameConstraints,
};
use sha2::{Digest, Sha256};
use tokio_rustls::rustls::client::verify_server_name;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use tokio_rustls::rustls::server::ParsedCertificate;
use tokio_rustls::rustls::{ServerConfig, crypto};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// Apple's systems refuse a certificate that lasts more than 825 days.
const LIFE: Duration = DAY.saturating_mul(820);
const RENEWED_AFTER: Duration = DAY.saturating_mul(730);

pub struct Certificate {
    pub(super) config: Arc<ServerConfig>,
    leaf: CertificateDer<'static>,
    /// The last of a longer chain.
    root: Option<CertificateDer<'static>>,
    is_generated: bool,
}

impl Certificate {
    pub fn load(chain_file: &Path, key_file: &Path) -> Result<Self> {
        let no_chain = || format!("cannot read a PEM certificate from {}", chain_file.display());
        let chain = files::read_text(chain_file).with_context(no_chain)?;
        let chain: Vec<_> = CertificateDer::pem_slice_iter(chain.as_bytes())
            .collect::<Result<_, _>>()
            .with_context(no_chain)?;
        let leaf = chain.first().with_context(no_chain)?.clone();
        let root = chain[1..].last().cloned();
        let no_key = || format!("cannot read a PEM private key from {}", key_file.display());
        let key = files::read_text(key_file).with_context(no_key)?;
        let key = PrivateKeyDer::from_pem_slice(key.as_bytes()).with_context(no_key)?;
        #[expect(deprecated, reason = "ring has no post-quantum key exchange, but it builds quickly")]
        let provider = Arc::new(crypto::ring::default_provider());
        let mut config = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(chain, key)
            .with_context(|| format!("cannot use {} with {}", chain_file.display(), key_file.display()))?;
        config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
        Ok(Self { config: Arc::new(config), leaf, root, is_generated: false })
    }

    /// The same one at every start, so that a device is asked to trust it once.
    pub fn generated(home: &Home) -> Result<Self> {
        let (chain, key) = files_in(home);
        let is_fresh = |made: SystemTime| made.elapsed().unwrap_or_default() < RENEWED_AFTER;
        if !fs::metadata(&chain).and_then(|file| file.modified()).is_ok_and(is_fresh) {
            return Self::renewed(home);
        }
        let advice = || format!("delete {} to get a new certificate", folder_in(home).display());
        Ok(Self { is_generated: true, ..Self::load(&chain, &key).with_context(advice)? })
    }

    /// A new one, for the names and addresses that this machine has now.
    pub fn renewed(home: &Home) -> Result<Self> {
        let (chain, key) = files_in(home);
        generate(home)
            .with_context(|| format!("cannot make a certificate in {}", folder_in(home).display()))?;
        Ok(Self { is_generated: true, ..Self::load(&chain, &key)? })
    }

    /// What a device installs to trust a generated certificate, as DER.
    pub fn authority(&self) -> Option<&[u8]> {
        self.root.as_deref().filter(|_| self.is_generated)
    }

    pub fn fingerprint(&self) -> String {
        fingerprint(&self.leaf)
    }

    /// Whether it is made out to a host name or an address.
    pub fn names(&self, host: &str) -> bool {
        let both = ParsedCertificate::try_from(&self.leaf).ok().zip(ServerName::try_from(host).ok());
        both.is_some_and(|(leaf, name)| verify_server_name(&leaf, &name).is_ok())
    }
}

/// As browsers show it.
pub fn fingerprint(der: &[u8]) -> String {
    Sha256::digest(der).iter().map(|byte| format!("{byte:02X}")).collect::<Vec<_>>().join(":")
}

fn folder_in(home: &Home) -> PathBuf {
    home.state.join("tls")
}

/// The chain and the key.
fn files_in(home: &Home) -> (PathBuf, PathBuf) {
    (folder_in(home).join("cert.pem"), folder_in(home).join("key.pem"))
}

fn generate(home: &Home) -> Result<()> {
    let mut names = BTreeSet::from(["localhost", "127.0.0.1", "::1"].map(str::to_owned));
    names.extend(own_addresses().iter().map(ToString::to_string));
    if let Some(name) = host_name() {
        names.extend([format!("{}.local", name.split('.').next().unwrap_or_default()), name]);
    }
    let authority = CertifiedIssuer::self_signed(authority_for(&names), KeyPair::generate()?)?;
    let mut params = lasting(CertificateParams::new(Vec::from_iter(names))?, "overpane server");
    (params.is_ca, params.use_authority_key_identifier_extension) = (IsCa::ExplicitNoCa, true);
    params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
    let key = KeyPair::generate()?;
    let chain = params.signed_by(&key, &authority)?.pem() + &authority.pem();
    // The certificate goes first and comes last, so that a crash never leaves it beside another's key.
    let (chain_file, key_file) = files_in(home);
    files::create_folder(&folder_in(home))?;
    files::remove(&chain_file)?;
    files::replace(&key_file, key.serialize_pem().as_bytes())?;
    Ok(files::replace(&chain_file, chain.as_bytes())?)
}

fn authority_for(names: &BTreeSet<String>) -> CertificateParams {
    let subtree = |name: &String| match name.parse::<IpAddr>() {
        Ok(ip) => {
            GeneralSubtree::IpAddress(CidrSubnet::from_addr_prefix(ip, if ip.is_ipv4() { 32 } else { 128 }))
        }
        Err(_) => GeneralSubtree::DnsName(name.clone()),
    };
    // A device that has an earlier one installed must be able to tell the two apart.
    let name = format!(
        "overpane on {} {}",
        host_name().unwrap_or_default().chars().take(40).collect::<String>(),
        secrets::random::<3>()
    );
    let mut params = lasting(CertificateParams::default(), &name);
    params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    params.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
    let permitted_subtrees = names.iter().map(subtree).collect();
    params.name_constraints = Some(NameConstraints { permitted_subtrees, excluded_subtrees: Vec::new() });
    params
}

fn lasting(mut params: CertificateParams, name: &str) -> CertificateParams {
    params.distinguished_name.push(DnType::CommonName, name);
    params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
    (params.not_before, params.not_after) =
        ((SystemTime::now() - DAY).into(), (SystemTime::now() + LIFE).into());
    params
}

pub fn own_addresses() -> Vec<IpAddr> {
    if_addrs::get_if_addrs().unwrap_or_default().iter().map(if_addrs::Interface::ip).collect()
}

fn host_name() -> Option<String> {
    let name = sysinfo::System::host_name().ok()?;
    ServerName::try_from(name.as_str()).is_ok().then(|| name.to_ascii_lowercase())
}
