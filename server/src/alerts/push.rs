//! Makes Web Push requests: encrypted for one browser (RFC 8291), and signed by this server (RFC 8292).

use axum::http::Uri;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;
use overpane_base::{clock, secrets};
use overpane_shared::alerts::{PushKeys, Subscription};
use overpane_store::Store;
use ring::error::Unspecified;
use ring::rand::SystemRandom;
use ring::signature::{ECDSA_P256_SHA256_FIXED_SIGNING as ES256, EcdsaKeyPair, KeyPair};
use ring::{aead, agreement, hmac};
use serde_json::json;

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

const RECORD_SIZE: u32 = 4096;

pub struct Sender {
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
        Ok(Self { key: EcdsaKeyPair::from_pkcs8(&ES256, &document, &random)?, contact, more_services })
    }

    pub fn public_key(&self) -> &[u8] {
        self.key.public_key().as_ref()
    }

    pub fn post(&self, to: &Subscription, message: &Message) -> Result<Post, String> {
        let service = service(&to.endpoint, &self.more_services)?;
        let body = encrypt(&to.keys, json!(message).to_string().into_bytes()).map_err(
            |_| "the subscription's keys are not a P-256 point and a secret of 16 bytes, in base64url",
        )?;
        let claims =
            json!({"aud": service, "exp": clock::millis() / 1000 + LIFE_SECONDS, "sub": self.contact});
        let token =
            [r#"{"typ":"JWT","alg":"ES256"}"#, &claims.to_string()].map(|part| BASE64.encode(part)).join(".");
        let signature =
            self.key.sign(&SystemRandom::new(), token.as_bytes()).map_err(|_| "signing failed")?;
        let (signature, key) = (BASE64.encode(signature), BASE64.encode(self.public_key()));
        let headers = vec![
            ("authorization", format!("vapid t={token}.{signature}, k={key}")),
            ("content-type", "application/octet-stream".to_owned()),
            ("content-encoding", "aes128gcm".to_owned()),
            ("ttl", LIFE_SECONDS.to_string()),
            ("urgency", if message.is_urgent() { "high" } else { "normal" }.to_owned()),
        ];
        Ok(Post { url: to.endpoint.clone(), headers, body })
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

fn encrypt(keys: &PushKeys, mut text: Vec<u8>) -> Result<Vec<u8>, Unspecified> {
    let decode = |text: &str| BASE64.decode(text.trim_end_matches('=')).map_err(|_| Unspecified);
    let (theirs, auth) = (decode(&keys.p256dh)?, <[u8; 16]>::try_from(&*decode(&keys.auth)?)?);
    let secret = agreement::EphemeralPrivateKey::generate(&agreement::ECDH_P256, &SystemRandom::new())?;
    let (ours, salt) = (secret.compute_public_key()?, secrets::random_bytes::<16>());
    let peer = agreement::UnparsedPublicKey::new(&agreement::ECDH_P256, &theirs);
    let info = [b"WebPush: info\0", &theirs[..], ours.as_ref()].concat();
    let material = agreement::agree_ephemeral(secret, &peer, |shared| derive(&auth, shared, &info))?;
    let key = derive(&salt, material.as_ref(), b"Content-Encoding: aes128gcm\0");
    let nonce = derive(&salt, material.as_ref(), b"Content-Encoding: nonce\0");

    // This byte marks the last record.
    text.push(2);
    aead::LessSafeKey::new(aead::UnboundKey::new(&aead::AES_128_GCM, &key.as_ref()[..16])?)
        .seal_in_place_append_tag(
            aead::Nonce::try_assume_unique_for_key(&nonce.as_ref()[..aead::NONCE_LEN])?,
            aead::Aad::empty(),
            &mut text,
        )?;
    Ok([&salt[..], &RECORD_SIZE.to_be_bytes(), &[ours.as_ref().len() as u8], ours.as_ref(), &text].concat())
}

/// The first block of HKDF with SHA-256.
fn derive(salt: &[u8], secret: &[u8], info: &[u8]) -> hmac::Tag {
    let mac = |key: &[u8], data: &[u8]| hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key), data);
    mac(mac(salt, secret).as_ref(), &[info, &[1]].concat())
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
