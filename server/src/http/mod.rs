//! The routes, served alike on TCP and on the private Unix socket.

mod activity;
mod admission;
mod agent_rights;
mod agents;
mod alerts;
mod assets;
mod bodies;
mod checkpoints;
mod checks;
mod comments;
mod conversations;
mod credentials;
mod decisions;
mod error;
mod events;
mod everywhere;
mod files;
mod guard;
mod hosts;
mod inbox;
mod launcher;
mod notes;
pub mod openapi;
mod panes;
mod people;
mod previews;
mod prompts;
mod reach;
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
mod usage;
mod workspace;

use std::sync::Arc;

pub use agent_rights::Peer;
use axum::http::{HeaderName, HeaderValue};
use axum::middleware::from_fn_with_state;
use axum::{Extension, Router};
pub use guard::Transport;
use openapi::{Endpoint, Takes, bind};
use overpane_shared::routes::{self, Spec};
use overpane_workspace::Workspace;
pub use sign_in::LINK_LIFE;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use tower_http::set_header::SetResponseHeaderLayer;

use crate::alerts::Alerts;
use crate::hosts::Hosts;
use crate::panes::Panes;
use crate::people::People;
use crate::preview::{self, Ports, Previews};
use crate::remote::{Reach, Site};
use crate::services::Services;

/// Differs whenever the page's files do.
const BUILD: &str = env!("OVERPANE_BUILD");

const HEADERS: [(&str, &str); 5] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; font-src 'self'; \
         img-src 'self' data:; manifest-src 'self'; connect-src 'self'; frame-src http: https:; \
         base-uri 'self'; form-action 'none'; frame-ancestors 'none'",
    ),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cache-control", "no-cache"),
];

pub struct App {
    pub services: Services,
    pub panes: Arc<Panes>,
    pub people: Arc<People>,
    pub alerts: Arc<Alerts>,
    pub workspace: Arc<Workspace>,
    pub hosts: Arc<Hosts>,
    pub reach: Arc<Reach>,
    previews: Arc<Previews>,
    pub stop: CancellationToken,
    cookie_name: String,
    started: Instant,
    rate_limits: admission::RateLimits,
    monitor: crate::activity::Monitor,
    audience: socket::Audience,
    presence: socket::Presence,
    replays: crate::replay::ReplayWorker,
}

type Shared = axum::extract::State<Arc<App>>;

impl App {
    pub async fn new(services: Services, panes: Arc<Panes>, site: Site) -> anyhow::Result<Arc<Self>> {
        let Services { home, store, login, turns, .. } = services.clone();
        let instance = store.setting("instance").await?.unwrap_or_default();
        let workspace = Workspace::open(home, store.clone(), login, panes.clone(), turns).await?;
        let hosts = Hosts::start(services.clone(), panes.clone(), instance.clone()).await?;
        let reach = Reach::new(site, services.clone());
        let (monitor, cookie_name) = (crate::activity::Monitor::default(), format!("overpane-{instance}"));
        let ports = Ports::new(panes.clone(), hosts.clone(), monitor.clone());
        Ok(Arc::new(Self {
            previews: Previews::start(services.config.clone(), panes.clone(), ports, cookie_name.clone()),
            people: People::new(store),
            alerts: Alerts::new(services.clone(), panes.clone(), hosts.clone(), reach.clone()),
            workspace,
            hosts,
            services,
            panes,
            reach,
            stop: CancellationToken::new(),
            cookie_name,
            started: Instant::now(),
            rate_limits: Default::default(),
            monitor,
            audience: socket::Audience::default(),
            presence: socket::Presence::default(),
            replays: Default::default(),
        }))
    }

    /// The clock by which clients date their input, in milliseconds.
    fn clock(&self) -> u64 {
        self.started.elapsed().as_millis() as u64
    }
}

/// Each route with its handler, whose types must be the route's.
fn endpoints() -> Vec<Endpoint> {
    let mut all = vec![
        bind(routes::ASSET, assets::file),
        bind(routes::FONT, assets::file),
        bind(routes::HEALTH, server::health),
        bind(routes::SIGN_IN, sign_in::use_link),
        bind(routes::BEGIN_PAIRING, sign_in::begin_pairing),
        bind(routes::PAIRING_STATUS, sign_in::pairing_status),
        bind(routes::APPROVE_PAIRING, sign_in::approve),
        bind(routes::SIGN_OUT, people::sign_out),
        bind(routes::SHOW_CALLER, people::me),
        bind(routes::LIST_PEOPLE, people::list),
        bind(routes::REVOKE_PERSON, people::revoke),
        bind(routes::REVOKE_DEVICE, people::revoke_device),
        bind(routes::INVITE, people::invite),
        bind(routes::MAKE_TOKEN, people::token),
        bind(routes::AUDIT, events::audit),
        bind(routes::SOCKET, socket::upgrade).connect(socket::upgrade),
        bind(routes::SHOW_SERVER, server::info),
        bind(routes::OPENAPI, openapi::show),
        bind(routes::LIST_HOSTS, hosts::list),
        bind(routes::ADD_HOST, hosts::add),
        bind(routes::REMOVE_HOST, hosts::remove),
        bind(routes::RETRY_HOST, hosts::retry),
        bind(routes::INSTALL_ON_HOST, hosts::install),
        bind(routes::FEED, hosts::feed).connect(hosts::feed),
        bind(routes::STOP_SERVER, server::stop),
        bind(routes::MAKE_LINK, sign_in::link),
        bind(routes::SHOW_REACH, reach::show),
        bind(routes::OPEN_ADDRESS, reach::open),
        bind(routes::CLOSE_ADDRESS, reach::close),
        bind(routes::CERTIFICATE, reach::certificate),
        bind(routes::SHOW_LAYOUT, server::layout),
        bind(routes::SAVE_LAYOUT, server::save_layout),
        bind(routes::SWAP_LAYOUT, server::swap_layout),
        bind(routes::LIST_EVENTS, events::list),
        bind(routes::LAUNCHER, launcher::choices),
        bind(routes::LIST_FOLDERS, launcher::folder),
        bind(routes::LIST_PROJECTS, workspace::projects),
        bind(routes::ADD_PROJECT, workspace::add),
        bind(routes::SHOW_PROJECT, workspace::project),
        bind(routes::REMOVE_PROJECT, workspace::remove),
        bind(routes::CONFIGURE_PROJECT, workspace::configure),
        bind(routes::START_TASK, workspace::start),
        bind(routes::LIST_TASKS, workspace::tasks),
        bind(routes::ADOPT_TASK, workspace::adopt),
        bind(routes::SHOW_TASK, workspace::task),
        bind(routes::LIST_CHANGES, review::list),
        bind(routes::SHOW_DIFF, review::diff),
        bind(routes::SHOW_PATCH, review::patch),
        bind(routes::MARK_VIEWED, review::viewed),
        bind(routes::LIST_COMMENTS, comments::list),
        bind(routes::LIST_SENT_COMMENTS, comments::sent),
        bind(routes::SAVE_COMMENT, comments::save),
        bind(routes::REMOVE_COMMENT, comments::remove),
        bind(routes::SEND_COMMENTS, comments::send),
        bind(routes::STAGE, review::stage),
        bind(routes::DISCARD, review::discard),
        bind(routes::COMMIT, review::commit),
        bind(routes::SHOW_BRANCH, review::branch),
        bind(routes::MERGE, review::merge),
        bind(routes::UPDATE_TASK, review::update),
        bind(routes::CONTINUE_TASK, review::resume),
        bind(routes::ABORT, review::abort),
        bind(routes::SET_BASE, review::set_base),
        bind(routes::SET_TASK_BUDGET, usage::set_task_budget),
        bind(routes::LIST_TASK_TURNS, checkpoints::turns),
        bind(routes::UNDO, checkpoints::undo),
        bind(routes::LIST_CHECKPOINTS, checkpoints::list),
        bind(routes::MAKE_CHECKPOINT, checkpoints::make),
        bind(routes::RESTORE, checkpoints::restore),
        bind(routes::PUSH, review::push),
        bind(routes::OPEN_PULL_REQUEST, review::pull_request),
        bind(routes::LOOK, review::look),
        bind(routes::CHANGE_HUNK, review::hunk),
        bind(routes::SHOW_PULL_REQUEST, checks::pull),
        bind(routes::MERGE_PULL_REQUEST, checks::merge),
        bind(routes::SHOW_CHECK, checks::check),
        bind(routes::SEND_FEEDBACK, checks::send),
        bind(routes::CONFIRM_TASK, workspace::confirm),
        bind(routes::RUN_SCRIPT, workspace::script),
        bind(routes::SHOW_LOSSES, workspace::losses),
        bind(routes::ARCHIVE, workspace::archive),
        bind(routes::UNARCHIVE, workspace::unarchive),
        bind(routes::LIST_PANES, panes::list),
        bind(routes::LAUNCH, panes::launch),
        bind(routes::SHOW_PANE, panes::show),
        bind(routes::RENAME_PANE, panes::rename),
        bind(routes::REMOVE_PANE, panes::remove),
        bind(routes::READ_PANE, panes::text),
        bind(routes::TYPE_TEXT, panes::input),
        bind(routes::PRESS_KEYS, panes::keys),
        bind(routes::RESIZE, panes::resize),
        bind(routes::KILL, panes::kill),
        bind(routes::RULE_ON_HOST, panes::rule_on_host),
        bind(routes::RESUME, panes::resume),
        bind(routes::RESTART, panes::restart),
        bind(routes::UPLOAD_TO_PANE, uploads::save),
        bind(routes::PROMPT, prompts::send),
        bind(routes::CHANGE_QUEUE, prompts::change_queue),
        bind(routes::INTERRUPT, prompts::interrupt),
        bind(routes::CONTINUE_PANE, inbox::go_on),
        bind(routes::SET_KEEP_GOING, inbox::set_keep_going),
        bind(routes::LIST_PORTS, previews::list),
        bind(routes::OPEN_PREVIEW, previews::open),
        bind(routes::SHARE_PORT, previews::share),
        bind(routes::TUNNEL, previews::join).connect(previews::join),
        bind(routes::SET_BUDGET, usage::set_budget),
        bind(routes::SHOW_PANE_PATCH, review::patch_of_pane),
        bind(routes::LIST_INBOX, inbox::list),
        bind(routes::LIST_SAVED_PROMPTS, prompts::saved),
        bind(routes::SAVE_PROMPTS, prompts::save),
        bind(routes::LIST_FILES, files::tree),
        bind(routes::READ_FILE, files::read),
        bind(routes::SAVE_FILE, files::save),
        bind(routes::UPLOAD_FILE, files::create),
        bind(routes::RENAME_FILE, files::rename),
        bind(routes::DELETE_FILE, files::delete),
        bind(routes::CREATE_FOLDER, files::create_folder),
        bind(routes::SAVE_FILE_AS, files::save_as),
        bind(routes::DOWNLOAD_FILE, files::download),
        bind(routes::COLOUR_FILE, files::colours),
        bind(routes::COLOUR_TEXT, files::colours_of_text),
        bind(routes::BLAME_FILE, files::blame),
        bind(routes::FIND_FILES, files::names),
        bind(routes::SEARCH_FILES, files::search),
        bind(routes::LOCATE_FILE, files::locate),
        bind(routes::EDIT_FILE, files::edit),
        bind(routes::LIST_NOTES, notes::list),
        bind(routes::ADD_NOTE, notes::add),
        bind(routes::SAVE_NOTE, notes::save),
        bind(routes::DISCARD_NOTE, notes::discard),
        bind(routes::SERVICE_WORKER, alerts::worker),
        bind(routes::LIST_CHANNELS, alerts::channels),
        bind(routes::MUTE, alerts::mute),
        bind(routes::SUBSCRIBE, alerts::subscribe),
        bind(routes::RENEW_PUSH, alerts::renew),
        bind(routes::UNSUBSCRIBE, alerts::unsubscribe),
        bind(routes::TEST_PUSH, alerts::test_push),
        bind(routes::ADD_WEBHOOK, alerts::add_webhook),
        bind(routes::REMOVE_WEBHOOK, alerts::remove),
        bind(routes::TEST_WEBHOOK, alerts::test),
        bind(routes::LIST_ASSIGNEES, alerts::assignees),
        bind(routes::ASSIGN, alerts::assign),
        bind(routes::SET_INTEREST, alerts::heed),
        bind(routes::SHOW_ACTIVITY, activity::show),
        bind(routes::METRICS, activity::metrics),
        bind(routes::END_PROCESS, activity::end_process),
        bind(routes::LIST_DECISIONS, decisions::list),
        bind(routes::ANSWER, decisions::answer),
        bind(routes::WAIT, agents::wait),
        bind(routes::EXPLAIN, agents::explain),
        bind(routes::LIST_TURNS, agents::turns),
        bind(routes::SHOW_CONVERSATION, conversations::show),
        bind(routes::HAND_OVER, conversations::hand_over),
        bind(routes::LIST_PAST, conversations::list_past),
        bind(routes::SHOW_PAST, conversations::show_past),
        bind(routes::SEARCH_CONVERSATIONS, conversations::search),
        bind(routes::SHOW_USAGE, usage::show),
        bind(routes::COLOUR_SNIPPET, conversations::colours),
        bind(routes::MARK_SEEN, agents::seen),
        bind(routes::MARK_AGENT, agents::mark),
        bind(routes::REPORT, agents::report),
        bind(routes::SET_RECORDING, recordings::set),
        bind(routes::EXPORT_RECORDING, recordings::export),
        bind(routes::DELETE_RECORDING, recordings::remove),
        bind(routes::LIST_RECORDINGS, recordings::list),
        bind(routes::OUTLINE_RECORDING, recordings::outline),
        bind(routes::REPLAY_FRAMES, recordings::frames),
        bind(routes::SHOW_TIMELINE, timeline::show),
    ];
    all.extend(routes::views().map(|view| Endpoint::new(view, assets::page)));
    all
}

pub fn router(app: Arc<App>, transport: Transport) -> Router {
    let site = app.reach.main.clone();
    router_at(app, transport, site)
}

/// For the address that an owner opens.
pub fn tcp_router(app: Arc<App>) -> impl Fn(Arc<Site>) -> Router {
    move |site| router_at(app.clone(), Transport::Tcp, site)
}

fn router_at(app: Arc<App>, transport: Transport, site: Arc<Site>) -> Router {
    let mut router = Router::new();
    for endpoint in endpoints() {
        let Spec { right, agents, path, .. } = endpoint.spec;
        let takes = Arc::new(Takes::of(&endpoint));
        let guard = from_fn_with_state((app.clone(), right, agents, takes), guard::require);
        router = router.route(path, endpoint.router.route_layer(guard));
    }
    router = router.fallback(error::no_route).method_not_allowed_fallback(error::no_method);
    let mut router =
        router.layer(Extension(transport)).layer(Extension(site.clone())).with_state(app.clone());
    if transport == Transport::Tcp {
        // Around the routes, since it may change the path.
        router = Router::new().fallback_service(router).layer(from_fn_with_state(site, site::admit));
    }
    for (name, value) in HEADERS {
        let (name, value) = (HeaderName::from_static(name), HeaderValue::from_static(value));
        router = router.layer(SetResponseHeaderLayer::if_not_present(name, value));
    }
    if transport == Transport::Tcp && app.services.config.preview.url.is_some() {
        router = router.layer(from_fn_with_state(app.previews.clone(), preview::by_name));
    }
    router
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_route_has_a_handler() {
        let bound = endpoints();
        let has_none = |route: &Spec| {
            bound.iter().all(|it| (it.spec.method, it.spec.path) != (route.method, route.path))
        };
        assert_eq!(routes::all().find(has_none).map(|route| route.path), None, "bind it in `endpoints`");
    }
}
