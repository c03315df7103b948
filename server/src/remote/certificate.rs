//! The TLS certificate: a given one, or one that is generated once and kept.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use overpane_base::files;
use overpane_base::home::Home;
use rcgen::{CertificateParams, DnType, ExtendedKeyUsagePurpose, KeyPair};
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
}

impl Certificate {
    pub fn load(chain_file: &Path, key_file: &Path) -> Result<Self> {
        let no_chain = || format!("cannot read a PEM certificate from {}", chain_file.display());
        let chain = files::read_text(chain_file).with_context(no_chain)?;
        let chain: Vec<_> = CertificateDer::pem_slice_iter(chain.as_bytes())
            .collect::<Result<_, _>>()
            .with_context(no_chain)?;
        let leaf = chain.first().with_context(no_chain)?.clone();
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
        Ok(Self { config: Arc::new(config), leaf })
    }

    /// The same one at every start, so that a device is asked to trust it once.
    pub fn generated(home: &Home) -> Result<Self> {
        let folder = home.state.join("tls");
        let (chain, key) = (folder.join("cert.pem"), folder.join("key.pem"));
        let is_fresh = |made: SystemTime| made.elapsed().unwrap_or_default() < RENEWED_AFTER;
        if !fs::metadata(&chain).and_then(|file| file.modified()).is_ok_and(is_fresh) {
            generate(&folder, &chain, &key)
                .with_context(|| format!("cannot make a certificate in {}", folder.display()))?;
        }
        Self::load(&chain, &key)
            .with_context(|| format!("delete {} to get a new certificate", folder.display()))
    }

    /// As browsers show it.
    pub fn fingerprint(&self) -> String {
        Sha256::digest(&self.leaf).iter().map(|byte| format!("{byte:02X}")).collect::<Vec<_>>().join(":")
    }

    /// Whether it is made out to a host name or an address.
    pub fn names(&self, host: &str) -> bool {
        let both = ParsedCertificate::try_from(&self.leaf).ok().zip(ServerName::try_from(host).ok());
        both.is_some_and(|(leaf, name)| verify_server_name(&leaf, &name).is_ok())
    }
}

fn generate(folder: &Path, chain_file: &Path, key_file: &Path) -> Result<()> {
    let mut names = BTreeSet::from(["localhost", "127.0.0.1", "::1"].map(str::to_owned));
    names.extend(super::own_addresses().iter().map(ToString::to_string));
    if let Some(name) = host_name() {
        names.extend([format!("{}.local", name.split('.').next().unwrap_or_default()), name]);
    }
    let mut params = CertificateParams::new(Vec::from_iter(names))?;
    params.distinguished_name.push(DnType::CommonName, "overpane");
    params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
    (params.not_before, params.not_after) =
        ((SystemTime::now() - DAY).into(), (SystemTime::now() + LIFE).into());
    let key = KeyPair::generate()?;
    // The certificate goes first and comes last, so that a crash never leaves it beside another's key.
    files::create_folder(folder)?;
    files::remove(chain_file)?;
    files::replace(key_file, key.serialize_pem().as_bytes())?;
    Ok(files::replace(chain_file, params.self_signed(&key)?.pem().as_bytes())?)
}

fn host_name() -> Option<String> {
    let name = sysinfo::System::host_name().ok()?;
    ServerName::try_from(name.as_str()).is_ok().then(|| name.to_ascii_lowercase())
}
