//! The routes, served alike on TCP and on the private Unix socket.

mod activity;
mod admission;
mod agent_rights;
mod agents;
mod alerts;
mod assets;
mod bodies;
mod credentials;
mod decisions;
mod error;
mod events;
mod files;
mod guard;
mod hosts;
mod launcher;
mod notes;
mod panes;
mod people;
mod prompts;
mod recordings;
mod relay;
mod review;
pub mod sandboxed;
mod server;
mod sign_in;
mod site;
mod socket;
mod timeline;
mod uploads;
mod workspace;

use std::sync::Arc;

pub use agent_rights::Peer;
use agent_rights::{Agents, NO_ANSWERS, NO_KEYS, PEOPLE};
use axum::http::{HeaderName, HeaderValue};
use axum::middleware::from_fn_with_state;
use axum::routing::{MethodRouter, delete, get, patch, post, put};
use axum::{Extension, Router};
pub use guard::Door;
use overpane_shared::people::Right;
pub use sign_in::LINK_LIFE;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use tower_http::set_header::SetResponseHeaderLayer;

use crate::alerts::Alerts;
use crate::hosts::Hosts;
use crate::panes::Panes;
use crate::people::People;
use crate::remote::Site;
use crate::workspace::Workspace;

/// Differs whenever the page's files do.
const BUILD: &str = env!("OVERPANE_BUILD");

const HEADERS: [(&str, &str); 5] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; font-src 'self'; \
         img-src 'self' data:; manifest-src 'self'; connect-src 'self'; \
         base-uri 'self'; form-action 'none'; frame-ancestors 'none'",
    ),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cache-control", "no-cache"),
];

pub struct App {
    pub panes: Arc<Panes>,
    pub people: Arc<People>,
    pub alerts: Arc<Alerts>,
    pub workspace: Arc<Workspace>,
    pub hosts: Arc<Hosts>,
    pub site: Site,
    pub stop: CancellationToken,
    cookie_name: String,
    started: Instant,
    paces: admission::Paces,
    monitor: crate::activity::Monitor,
    audience: socket::Audience,
    company: socket::Company,
    projector: crate::replay::Projector,
}

type Shared = axum::extract::State<Arc<App>>;

impl App {
    pub async fn new(panes: Arc<Panes>, site: Site) -> anyhow::Result<Arc<Self>> {
        let instance = panes.store.setting("instance").await?.unwrap_or_default();
        Ok(Arc::new(Self {
            people: People::new(panes.store.clone()),
            alerts: Alerts::new(panes.clone(), site.url()),
            workspace: Workspace::open(panes.clone()).await?,
            hosts: Hosts::start(panes.clone(), instance.clone()).await?,
            panes,
            site,
            stop: CancellationToken::new(),
            cookie_name: format!("overpane-{instance}"),
            started: Instant::now(),
            paces: Default::default(),
            monitor: Default::default(),
            audience: socket::Audience::default(),
            company: socket::Company::default(),
            projector: Default::default(),
        }))
    }

    /// The clock by which clients date their input, in milliseconds.
    fn clock(&self) -> u64 {
        self.started.elapsed().as_millis() as u64
    }
}

/// Every route, with the right that a person needs, and what an agent may do with it.
///
/// A `{pane}` must be within the person's limits. A route with none that needs `Glance` or `Watch` must pass
/// what it gives through a `Sight`. Each route also has a line in `e2e/tests/cli/rights.rs`.
fn table() -> Vec<(Right, Agents, &'static str, MethodRouter<Arc<App>>)> {
    use Agents::{InOwnPane, InSpawned, May};
    use Right::{Anyone, Glance, Operate, Own, Personal, View, Watch};
    vec![
        (Anyone, May, "/", get(assets::page)),
        (Anyone, May, "/inbox", get(assets::page)),
        (Anyone, May, "/wall", get(assets::page)),
        (Anyone, May, "/pane/{pane}", get(assets::page)),
        (Anyone, May, "/assets/{*file}", get(assets::file)),
        (Anyone, May, "/fonts/{file}", get(assets::file)),
        (Anyone, May, "/healthz", get(server::health)),
        (Anyone, PEOPLE, "/api/v1/session", post(sign_in::use_link)),
        (Anyone, PEOPLE, "/api/v1/pairings", post(sign_in::begin_pairing)),
        (Anyone, PEOPLE, "/api/v1/pairings/status", post(sign_in::pairing_status)),
        (Personal, PEOPLE, "/api/v1/pairings/approve", post(sign_in::approve)),
        (Glance, PEOPLE, "/api/v1/session", delete(people::sign_out)),
        (Glance, PEOPLE, "/api/v1/me", get(people::me)),
        (Personal, PEOPLE, "/api/v1/people", get(people::list)),
        (Own, PEOPLE, "/api/v1/people/{name}", delete(people::revoke)),
        (Personal, PEOPLE, "/api/v1/devices/{device}", delete(people::revoke_device)),
        (Own, PEOPLE, "/api/v1/invites", post(people::invite)),
        (Own, PEOPLE, "/api/v1/tokens", post(people::token)),
        (View, May, "/api/v1/audit", get(events::audit)),
        (Glance, NO_KEYS, "/ws", get(socket::upgrade).connect(socket::upgrade)),
        (Glance, May, "/api/v1/server", get(server::info)),
        (View, PEOPLE, "/api/v1/hosts", get(hosts::list)),
        (Own, PEOPLE, "/api/v1/hosts", post(hosts::add)),
        (Own, PEOPLE, "/api/v1/hosts/{host}", delete(hosts::remove)),
        (Operate, PEOPLE, "/api/v1/hosts/{host}/retry", post(hosts::retry)),
        (Own, PEOPLE, "/api/v1/feed", get(hosts::feed).connect(hosts::feed)),
        (Own, PEOPLE, "/api/v1/server/stop", post(server::stop)),
        (Personal, PEOPLE, "/api/v1/links", post(sign_in::link)),
        (Glance, PEOPLE, "/api/v1/layout", put(server::save_layout)),
        (Glance, May, "/api/v1/events", get(events::list)),
        (Operate, May, "/api/v1/launcher", get(launcher::choices)),
        (Operate, PEOPLE, "/api/v1/folders", get(launcher::folder)),
        (Operate, May, "/api/v1/projects", get(workspace::projects)),
        (Operate, PEOPLE, "/api/v1/projects", post(workspace::add)),
        (Operate, PEOPLE, "/api/v1/projects/{project}", get(workspace::project)),
        (Operate, PEOPLE, "/api/v1/projects/{project}", delete(workspace::remove)),
        (Operate, PEOPLE, "/api/v1/projects/{project}/settings", put(workspace::configure)),
        (Operate, PEOPLE, "/api/v1/projects/{project}/tasks", post(workspace::start)),
        (Operate, PEOPLE, "/api/v1/tasks", post(workspace::adopt)),
        (Operate, PEOPLE, "/api/v1/tasks/{task}", get(workspace::task)),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/changes", get(review::list)),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/diff", get(review::diff)),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/viewed", put(review::viewed)),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/comments", get(review::comments)),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/comments", post(review::save_comment)),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/comments", delete(review::remove_comment)),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/comments/send", post(review::send_comments)),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/stage", post(review::stage)),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/discard", post(review::discard)),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/commit", post(review::commit)),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/branch", get(review::branch)),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/merge", post(review::merge)),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/push", post(review::push)),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/pull-request", post(review::pull_request)),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/script", post(workspace::script)),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/losses", get(workspace::losses)),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/archive", post(workspace::archive)),
        (Glance, May, "/api/v1/panes", get(panes::list)),
        (Operate, May, "/api/v1/panes", post(panes::launch)),
        (Glance, May, "/api/v1/panes/{pane}", get(panes::show)),
        (Operate, PEOPLE, "/api/v1/panes/{pane}", patch(panes::rename)),
        (Operate, InSpawned, "/api/v1/panes/{pane}", delete(panes::remove)),
        (Watch, May, "/api/v1/panes/{pane}/text", get(panes::text)),
        (Operate, NO_KEYS, "/api/v1/panes/{pane}/input", post(panes::input)),
        (Operate, NO_KEYS, "/api/v1/panes/{pane}/keys", post(panes::keys)),
        (Operate, PEOPLE, "/api/v1/panes/{pane}/resize", post(panes::resize)),
        (Operate, InSpawned, "/api/v1/panes/{pane}/kill", post(panes::kill)),
        (Operate, PEOPLE, "/api/v1/panes/{pane}/resume", post(panes::resume)),
        (Operate, PEOPLE, "/api/v1/panes/{pane}/restart", post(panes::restart)),
        (Operate, PEOPLE, "/api/v1/panes/{pane}/uploads", post(uploads::save)),
        (Operate, May, "/api/v1/panes/{pane}/prompt", post(prompts::send)),
        (Operate, PEOPLE, "/api/v1/panes/{pane}/queue", post(prompts::change_queue)),
        (Operate, InSpawned, "/api/v1/panes/{pane}/interrupt", post(prompts::interrupt)),
        (Operate, PEOPLE, "/api/v1/saved-prompts", get(prompts::saved)),
        (Operate, PEOPLE, "/api/v1/saved-prompts", put(prompts::save)),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/tree", post(files::tree)),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/files", get(files::read)),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/files", put(files::save)),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/files", post(files::create)),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/files", patch(files::rename)),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/files", delete(files::delete)),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/files/folder", post(files::create_folder)),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/files/download", get(files::download)),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/files/colours", get(files::colours)),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/files/blame", get(files::blame)),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/files/names", get(files::names)),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/files/search", get(files::search)),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/files/locate", get(files::locate)),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/files/editor", post(files::edit)),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/notes", get(notes::list)),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/notes", post(notes::add)),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/notes/{note}", put(notes::save)),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/notes/{note}", delete(notes::discard)),
        (Anyone, May, "/worker.js", get(alerts::worker)),
        (Personal, PEOPLE, "/api/v1/alerts", get(alerts::channels)),
        (Personal, PEOPLE, "/api/v1/alerts", put(alerts::mute)),
        (Personal, PEOPLE, "/api/v1/push", put(alerts::subscribe)),
        (Personal, PEOPLE, "/api/v1/push", delete(alerts::unsubscribe)),
        (Personal, PEOPLE, "/api/v1/push/test", post(alerts::test_push)),
        (Operate, PEOPLE, "/api/v1/webhooks", post(alerts::add_webhook)),
        (Operate, PEOPLE, "/api/v1/webhooks/{webhook}", delete(alerts::remove)),
        (Operate, PEOPLE, "/api/v1/webhooks/{webhook}/test", post(alerts::test)),
        (Operate, PEOPLE, "/api/v1/panes/{pane}/assignees", get(alerts::assignees)),
        (Operate, PEOPLE, "/api/v1/panes/{pane}/assignee", put(alerts::assign)),
        (Personal, PEOPLE, "/api/v1/panes/{pane}/interest", put(alerts::heed)),
        (View, PEOPLE, "/api/v1/activity", get(activity::show)),
        (View, PEOPLE, "/metrics", get(activity::metrics)),
        (Operate, PEOPLE, "/api/v1/panes/{pane}/processes/end", post(activity::end_process)),
        (Watch, May, "/api/v1/decisions", get(decisions::list)),
        (Operate, NO_ANSWERS, "/api/v1/decisions/{decision}/answer", post(decisions::answer)),
        (View, May, "/api/v1/panes/{pane}/wait", get(agents::wait)),
        (View, May, "/api/v1/panes/{pane}/explain", get(agents::explain)),
        (View, May, "/api/v1/panes/{pane}/turns", get(agents::turns)),
        (Glance, PEOPLE, "/api/v1/panes/{pane}/seen", post(agents::seen)),
        (Operate, InOwnPane, "/api/v1/panes/{pane}/report", post(agents::report)),
        (Operate, PEOPLE, "/api/v1/panes/{pane}/recording", post(recordings::set)),
        (Operate, PEOPLE, "/api/v1/panes/{pane}/recording", get(recordings::export)),
        (Operate, PEOPLE, "/api/v1/panes/{pane}/recording", delete(recordings::remove)),
        (View, PEOPLE, "/api/v1/panes/{pane}/recordings", get(recordings::list)),
        (View, PEOPLE, "/api/v1/panes/{pane}/replay", get(recordings::outline)),
        (View, PEOPLE, "/api/v1/panes/{pane}/replay/frames", get(recordings::frames)),
        (Watch, PEOPLE, "/api/v1/timeline", get(timeline::show)),
    ]
}

pub fn router(app: Arc<App>, door: Door) -> Router {
    let mut router = Router::new();
    for (right, agents, path, handler) in table() {
        let guard = from_fn_with_state((app.clone(), right, agents), guard::require);
        router = router.route(path, handler.route_layer(guard));
    }
    router = router.fallback(error::no_route).method_not_allowed_fallback(error::no_method);
    let mut router =
        router.layer(Extension(door)).with_state(app.clone());
    if door == Door::Tcp {
        // Around the routes, since it may change the path.
        router = Router::new().fallback_service(router).layer(from_fn_with_state(app, site::admit));
    }
    for (name, value) in HEADERS {
        let (name, value) = (HeaderName::from_static(name), HeaderValue::from_static(value));
        router = router.layer(SetResponseHeaderLayer::if_not_present(name, value));
    }
    router
}
