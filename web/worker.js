// The service worker. It shows pushed alerts and opens what they are about. It caches nothing, so that an
// upgrade is never hidden.

self.addEventListener('install', () => self.skipWaiting());

// Every push must show something, or Safari ends the subscription.
self.addEventListener('push', (event) => {
  let alert = { title: 'overpane', body: 'An agent has news.', path: 'inbox' };
  try {
    alert = { ...alert, ...event.data.json() };
  } catch {}
  // One at a time: Chromium forgets a notification if the list is read while it is being shown.
  event.waitUntil(navigator.locks.request('alerts', () => show(alert)));
});

async function show({ id, at, title, body, path, pane }) {
  // A pane's new alert makes its last one out of date.
  for (const old of await self.registration.getNotifications()) {
    if (pane && old.data?.pane === pane && old.tag !== id) old.close();
  }
  // The tag is the one that an open page gives the same alert, so that it shows once.
  const timestamp = Date.parse(at) || Date.now();
  await self.registration.showNotification(title, { body, tag: id, timestamp, data: { path, pane } });
}

// A browser may replace its subscription while no page is open. One that does not say which is mended by the next page.
self.addEventListener('pushsubscriptionchange', (event) => event.waitUntil(renew(event)));

async function renew({ oldSubscription: old, newSubscription }) {
  if (!old) return;
  const fresh = newSubscription ?? (await self.registration.pushManager.subscribe(old.options));
  const body = JSON.stringify({ old, new: fresh });
  await fetch('api/v1/push/renew', { method: 'POST', headers: { 'content-type': 'application/json' }, body });
}

self.addEventListener('notificationclick', (event) => {
  event.notification.close();
  event.waitUntil(visit(event.notification.data.path));
});

// A page that is open is told where to go, since loading it anew would lose what is being typed in it.
async function visit(path) {
  const scope = self.registration.scope;
  const pages = await self.clients.matchAll({ type: 'window', includeUncontrolled: true });
  const page = pages.find(({ url }) => url.startsWith(scope) && !url.startsWith(scope + 'wall'));
  if (page && (await page.focus().catch(() => null))) return page.postMessage('/' + path);
  await self.clients.openWindow(scope + path);
}
