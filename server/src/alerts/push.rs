//! Makes Web Push requests: encrypted for one browser (RFC 8291), and signed by this server (RFC 8292).

use std::collections::BTreeMap;
use std::sync::Mutex;

use axum::http::Uri;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;
use overpane_base::sync::locked;
use overpane_base::{clock, secrets};
use overpane_shared::alerts::{PushKeys, Subscription};
use overpane_store::Store;
use ring::rand::SystemRandom;
use ring::signature::{ECDSA_P256_SHA256_FIXED_SIGNING as ES256, EcdsaKeyPair, KeyPair};
use serde_json::json;
use web_push_native::p256::PublicKey;

use super::message::Message;
use super::post::Post;

/// Those of Chrome and its kin, Safari, Firefox and Edge. Any viewer may subscribe, so the server does not
/// post wherever it is told to.
const SERVICES: [&str; 5] = [
    "/fcm.googleapis.com",
    "/jmt17.google.com",
    ".push.apple.com",
    ".push.services.mozilla.com",
    ".notify.windows.com",
];

/// How long a service keeps a message for a device that is off, and how long a signature holds.
const LIFE_SECONDS: u64 = 12 * 60 * 60;

/// Apple refuses a sender whose signature changes more often than once an hour.
const RENEWAL_MS: u64 = 6 * 60 * 60 * 1000;

pub struct Sender {
    /// For each service, the `Authorization` header and when it was made.
    signed: Mutex<BTreeMap<String, (String, u64)>>,
    key: EcdsaKeyPair,
    contact: String,
    more_services: Vec<String>,
}

impl Sender {
    /// The key is made once, since every subscription is bound to it.
    pub async fn load(store: &Store, contact: String, more_services: Vec<String>) -> anyhow::Result<Self> {
        let random = SystemRandom::new();
        let document = match store.setting("push_key").await? {
            Some(stored) => hex::decode(stored)?,
            None => {
                let made = EcdsaKeyPair::generate_pkcs8(&ES256, &random)?;
                store.set_setting("push_key", hex::encode(&made)).await?;
                made.as_ref().to_vec()
            }
        };
        Ok(Self {
            signed: Mutex::default(),
            key: EcdsaKeyPair::from_pkcs8(&ES256, &document, &random)?,
            contact,
            more_services,
        })
    }

    pub fn public_key(&self) -> &[u8] {
        self.key.public_key().as_ref()
    }

    pub fn post(&self, to: &Subscription, message: &Message) -> Result<Post, String> {
        let service = service(&to.endpoint, &self.more_services)?;
        let body = encrypt(&to.keys, json!(message).to_string().into_bytes())
            .ok_or("the subscription's keys are not a P-256 point and a secret of 16 bytes, in base64url")?;
        // A service that still holds a pane's last alert replaces it. This tells it nothing of the pane.
        let subject = message.pane.map_or_else(|| message.id.clone(), |pane| pane.to_string());
        let topic = secrets::hash(&format!("{} {subject}", to.keys.auth))[..32].to_owned();
        let headers = vec![
            ("authorization", self.authorization(service)?),
            ("topic", topic),
            ("content-type", "application/octet-stream".to_owned()),
            ("content-encoding", "aes128gcm".to_owned()),
            ("ttl", LIFE_SECONDS.to_string()),
            ("urgency", if message.is_urgent() { "high" } else { "normal" }.to_owned()),
        ];
        Ok(Post { url: to.endpoint.clone(), headers, body })
    }

    fn authorization(&self, service: String) -> Result<String, String> {
        let (mut signed, now) = (locked(&self.signed), clock::millis());
        signed.retain(|_, (_, made)| !clock::has_passed(*made, RENEWAL_MS, now));
        if let Some((header, _)) = signed.get(&service) {
            return Ok(header.clone());
        }
        let claims = json!({"aud": service, "exp": now / 1000 + LIFE_SECONDS, "sub": self.contact});
        let token =
            [r#"{"typ":"JWT","alg":"ES256"}"#, &claims.to_string()].map(|part| BASE64.encode(part)).join(".");
        let signature =
            self.key.sign(&SystemRandom::new(), token.as_bytes()).map_err(|_| "signing failed")?;
        let header =
            format!("vapid t={token}.{}, k={}", BASE64.encode(signature), BASE64.encode(self.public_key()));
        signed.insert(service, (header.clone(), now));
        Ok(header)
    }
}

/// The endpoint's origin, if it is a push service's.
fn service(endpoint: &str, more: &[String]) -> Result<String, String> {
    let uri = endpoint.parse::<Uri>().ok().filter(|_| endpoint.len() <= 2048);
    let parts = uri.as_ref().and_then(|uri| uri.scheme_str().zip(uri.authority()));
    let (scheme, authority) = parts.ok_or("the subscription's endpoint is not a URL")?;
    let origin = format!("{scheme}://{authority}");
    let is_known = scheme == "https" && SERVICES.iter().any(|known| origin.ends_with(known));
    if is_known || more.iter().any(|listed| listed.trim_end_matches('/') == origin) {
        return Ok(origin);
    }
    Err(format!(
        "{origin} is not a known push service. If it is one, add it to `push_services` under [alerts] in the \
         configuration"
    ))
}

fn encrypt(keys: &PushKeys, text: Vec<u8>) -> Option<Vec<u8>> {
    let decode = |text: &str| BASE64.decode(text.trim_end_matches('=')).ok();
    let theirs = PublicKey::from_sec1_bytes(&decode(&keys.p256dh)?).ok()?;
    let auth = <[u8; 16]>::try_from(decode(&keys.auth)?).ok()?;
    web_push_native::encrypt(text, &theirs, &auth.into()).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_push_services_are_posted_to() {
        let more = ["https://push.example.com/".to_owned()];
        for origin in ["https://fcm.googleapis.com", "https://web.push.apple.com", "https://push.example.com"]
        {
            assert_eq!(service(&format!("{origin}/send/1"), &more).as_deref(), Ok(origin));
        }
        for endpoint in [
            "http://fcm.googleapis.com/1",
            "https://fcm.googleapis.com.example.com/1",
            "https://fcm.googleapis.com@example.com/1",
            "https://example.com/.googleapis.com",
            "/send/1",
        ] {
            assert!(service(endpoint, &more).is_err(), "{endpoint}");
        }
    }
}
