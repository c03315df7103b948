//! This browser's push subscription, and what its service worker says.

use gloo_events::EventListener;
use js_sys::{JSON, Promise, Reflect, Uint8Array};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{
    MessageEvent, Notification, NotificationPermission, PushManager, PushSubscription,
    PushSubscriptionOptionsInit, ServiceWorkerContainer, ServiceWorkerRegistration,
};

use super::alerts;
use crate::dom::{self, Stored, member};
use crate::model::alerts::{Abilities, Obstacle};

/// The person who turned push on in this browser.
const WANTED_BY: Stored = Stored::Lasting("overpane.push");

fn workers() -> Option<ServiceWorkerContainer> {
    Some(member(&dom::window().navigator(), "serviceWorker"))
        .filter(JsValue::is_object)
        .map(JsCast::unchecked_into)
}

pub fn obstacle() -> Option<Obstacle> {
    let (window, navigator) = (dom::window(), dom::window().navigator());
    let has = |name| !member(&window, name).is_undefined();
    let has_push = has("PushManager") && has("Notification") && workers().is_some();
    Abilities {
        is_secure: window.is_secure_context(),
        has_push,
        // An iPad says that it is a Mac.
        is_ios_tab: dom::is_mac()
            && navigator.max_touch_points() > 1
            && member(&navigator, "standalone").is_falsy(),
        is_denied: has_push && Notification::permission() == NotificationPermission::Denied,
    }
    .obstacle()
}

async fn settled<T: JsCast>(promise: Result<Promise, JsValue>) -> Option<T> {
    let value = JsFuture::from(promise.ok()?).await.ok()?;
    (!value.is_null() && !value.is_undefined()).then(|| value.unchecked_into())
}

async fn subscription() -> Option<PushSubscription> {
    let worker: ServiceWorkerRegistration = settled(Ok(workers()?.get_registration())).await?;
    settled(worker.push_manager().ok()?.get_subscription()).await
}

pub async fn endpoint() -> Option<String> {
    Some(subscription().await?.endpoint())
}

/// Only for a click, since it asks for permission.
pub async fn turn_on(name: String) -> Result<(), String> {
    settled::<JsValue>(Notification::request_permission()).await;
    if Notification::permission() != NotificationPermission::Granted {
        return Err(Obstacle::Denied.advice().to_owned());
    }
    // An old one may have been ended by its service, or be for another server's key.
    if let Some(old) = subscription().await {
        settled::<JsValue>(old.unsubscribe()).await;
    }
    subscribe().await?;
    WANTED_BY.set(&name);
    Ok(())
}

pub async fn turn_off(endpoint: String) -> Result<(), String> {
    alerts::unsubscribe(endpoint).await?;
    WANTED_BY.set("");
    if let Some(subscription) = subscription().await {
        settled::<JsValue>(subscription.unsubscribe()).await;
    }
    Ok(())
}

/// For each load of the page: browsers replace subscriptions unasked, and a new sign-in has none.
pub async fn renew(name: String) -> Result<(), String> {
    if WANTED_BY.get() != Some(name) {
        return Ok(());
    }
    if obstacle().is_some() || Notification::permission() != NotificationPermission::Granted {
        WANTED_BY.set("");
        return Err(
            "Push is off, since this browser no longer allows it. See Alerts in the palette.".to_owned()
        );
    }
    subscribe().await
}

async fn subscribe() -> Result<(), String> {
    let options = PushSubscriptionOptionsInit::new();
    options.set_user_visible_only(true);
    let key = Uint8Array::from(&alerts::channels().await?.push_key[..]);
    let _ = Reflect::set(&options, &"applicationServerKey".into(), &key);
    let manager = manager().await.ok_or(Obstacle::Untrusted.advice())?;
    let made = settled::<JsValue>(manager.subscribe_with_options(&options)).await;
    let made = made.and_then(|made| JSON::stringify(&made).ok()?.as_string());
    let made = made.and_then(|text| serde_json::from_str(&text).ok());
    alerts::subscribe(&made.ok_or(Obstacle::NoService.advice())?).await
}

async fn manager() -> Option<PushManager> {
    let workers = workers()?;
    settled::<JsValue>(Ok(workers.register(&(dom::root() + "/worker.js")))).await?;
    settled::<ServiceWorkerRegistration>(workers.ready()).await?.push_manager().ok()
}

/// Hears where a notification that was clicked leads.
pub fn listen(visit: impl Fn(String) + 'static) -> Option<EventListener> {
    Some(EventListener::new(&*workers()?, "message", move |event| {
        event.unchecked_ref::<MessageEvent>().data().as_string().into_iter().for_each(&visit);
    }))
}
