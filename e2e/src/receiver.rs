//! A server on loopback that stands in for a push service, ntfy or Slack, and a browser's half of a subscription.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex};

use axum::body::Bytes;
use axum::http::{HeaderMap, StatusCode, Uri};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;
use ring::signature::{ECDSA_P256_SHA256_FIXED, UnparsedPublicKey};
use serde_json::{Value, json};
use tokio::sync::oneshot;
use web_push_native::p256::SecretKey;
use web_push_native::p256::elliptic_curve::sec1::ToEncodedPoint;

use crate::server::eventually;

#[derive(Clone, Debug)]
pub struct Posted {
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Posted {
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }

    /// Checks the VAPID signature, and returns the signer's key and the claims.
    pub fn signer(&self) -> (Vec<u8>, Value) {
        let header = self.headers["authorization"].to_str().unwrap();
        let (token, key) = header.strip_prefix("vapid t=").unwrap().split_once(", k=").unwrap();
        let (signed, signature) = token.rsplit_once('.').unwrap();
        let [key, signature, claims] =
            [key, signature, signed.split_once('.').unwrap().1].map(|part| BASE64.decode(part).unwrap());
        UnparsedPublicKey::new(&ECDSA_P256_SHA256_FIXED, &key).verify(signed.as_bytes(), &signature).unwrap();
        (key, serde_json::from_slice(&claims).unwrap())
    }
}

#[derive(Default)]
struct Mailbox {
    posted: Vec<Posted>,
    answers: VecDeque<u16>,
}

pub struct Receiver {
    pub origin: String,
    /// By path and query.
    boxes: Arc<Mutex<BTreeMap<String, Mailbox>>>,
    _alive: oneshot::Sender<()>,
}

impl Receiver {
    /// It has its own thread, so that a test may block.
    pub fn start() -> Self {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let (alive, dropped) = oneshot::channel();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        let this = Self { origin, boxes: Arc::default(), _alive: alive };
        let boxes = this.boxes.clone();
        let take = move |uri: Uri, headers: HeaderMap, body: Bytes| {
            let mut boxes = boxes.lock().unwrap();
            let mailbox = boxes.entry(uri.to_string()).or_default();
            mailbox.posted.push(Posted { headers, body });
            std::future::ready(StatusCode::from_u16(mailbox.answers.pop_front().unwrap_or(201)).unwrap())
        };
        std::thread::spawn(move || {
            tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
                let router = axum::Router::new().fallback(axum::routing::post(take));
                let serving = axum::serve(tokio::net::TcpListener::from_std(listener).unwrap(), router);
                tokio::select! { _ = serving.into_future() => {}, _ = dropped => {} }
            })
        });
        this
    }

    /// The configuration under which a server takes it for a push service. More of `[alerts]` may follow.
    pub fn config(&self) -> String {
        format!("[alerts]\npush_services = [\"{}\"]\n", self.origin)
    }

    /// The statuses of the next answers at a path. After them it is 201 again.
    pub fn answer(&self, path: &str, statuses: &[u16]) {
        self.boxes.lock().unwrap().entry(path.to_owned()).or_default().answers.extend(statuses);
    }

    /// Waits for at least this many requests at a path, and returns them all.
    #[track_caller]
    pub fn until(&self, path: &str, count: usize) -> Vec<Posted> {
        eventually(|| {
            let posted = self.boxes.lock().unwrap().entry(path.to_owned()).or_default().posted.clone();
            if posted.len() >= count { Ok(posted) } else { Err(format!("{} at {path}", posted.len())) }
        })
    }
}

pub struct Subscriber {
    pub path: String,
    secret: SecretKey,
    auth: [u8; 16],
}

impl Subscriber {
    pub fn new(name: &str) -> Self {
        let secret = SecretKey::from_slice(&[(); 32].map(|()| fastrand::u8(1..255))).unwrap();
        Self { path: format!("/send/{name}"), secret, auth: [(); 16].map(|()| fastrand::u8(..)) }
    }

    /// As a browser gives it.
    pub fn subscription(&self, service: &Receiver) -> Value {
        let point = self.secret.public_key().to_encoded_point(false);
        let keys = json!({"p256dh": BASE64.encode(point), "auth": BASE64.encode(self.auth)});
        json!({"endpoint": format!("{}{}", service.origin, self.path), "expirationTime": null, "keys": keys})
    }

    /// Waits for at least this many messages, and decrypts them all with another implementation than the server's.
    #[track_caller]
    pub fn until(&self, service: &Receiver, count: usize) -> Vec<Value> {
        let open =
            |posted: Posted| web_push_native::decrypt(posted.body.into(), &self.secret, &self.auth.into());
        let texts = service.until(&self.path, count).into_iter().map(|posted| open(posted).unwrap());
        texts.map(|text| serde_json::from_slice(&text).unwrap()).collect()
    }
}
