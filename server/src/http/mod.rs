//! The routes, served alike on TCP and on the private Unix socket.

mod activity;
mod admission;
mod agent_rights;
mod agents;
mod alerts;
mod assets;
mod bodies;
mod checkpoints;
mod credentials;
mod decisions;
mod error;
mod events;
mod files;
mod guard;
mod hosts;
mod launcher;
mod notes;
pub mod openapi;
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
use axum::{Extension, Router};
pub use guard::Transport;
use openapi::{Endpoint, Takes, delete, get, patch, post, put};
use overpane_shared::people::Right;
use overpane_workspace::Workspace;
pub use sign_in::LINK_LIFE;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use tower_http::set_header::SetResponseHeaderLayer;

use crate::alerts::Alerts;
use crate::hosts::Hosts;
use crate::panes::Panes;
use crate::people::People;
use crate::remote::Site;
use crate::services::Services;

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
    pub services: Services,
    pub panes: Arc<Panes>,
    pub people: Arc<People>,
    pub alerts: Arc<Alerts>,
    pub workspace: Arc<Workspace>,
    pub hosts: Arc<Hosts>,
    pub site: Site,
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
        Ok(Arc::new(Self {
            people: People::new(store.clone()),
            alerts: Alerts::new(services.clone(), panes.clone(), site.url()),
            workspace: Workspace::open(home, store, login, panes.clone(), turns).await?,
            hosts: Hosts::start(services.clone(), panes.clone(), instance.clone()).await?,
            services,
            panes,
            site,
            stop: CancellationToken::new(),
            cookie_name: format!("overpane-{instance}"),
            started: Instant::now(),
            rate_limits: Default::default(),
            monitor: Default::default(),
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

/// Every route, with the right that a person needs, what an agent may do with it, and its summary.
///
/// A `{pane}` must be within the person's limits. A route with none that needs `Glance` or `Watch` must pass
/// what it gives through a `Visibility`. Each route also has a line in `e2e/tests/cli/rights.rs`.
#[rustfmt::skip]
fn table() -> Vec<(Right, Agents, &'static str, Endpoint, &'static str)> {
    use Agents::{InOwnPane, InSpawned, May};
    use Right::{Anyone, Glance, Operate, Own, Personal, View, Watch};
    vec![
        (Anyone, May, "/", get(assets::page), "The page"),
        (Anyone, May, "/inbox", get(assets::page), "The page, at the inbox"),
        (Anyone, May, "/wall", get(assets::page), "The page, as the wall"),
        (Anyone, May, "/pane/{pane}", get(assets::page), "The page, at a pane"),
        (Anyone, May, "/pane/{pane}/replay", get(assets::page), "The page, at a pane's recordings"),
        (Anyone, May, "/task/{task}/{view}", get(assets::page), "The page, at a task's changes, files or facts"),
        (Anyone, May, "/panes", get(assets::page), "The page, at a narrow screen's list of panes"),
        (Anyone, May, "/activity", get(assets::page), "The page, at the activity"),
        (Anyone, May, "/timeline", get(assets::page), "The page, at the timeline"),
        (Anyone, May, "/assets/{*file}", get(assets::file), "A file of the page"),
        (Anyone, May, "/fonts/{file}", get(assets::file), "A font of the page"),
        (Anyone, May, "/healthz", get(server::health), "The version and the build"),
        (Anyone, PEOPLE, "/api/v1/session", post(sign_in::use_link), "Use a link to sign in"),
        (Anyone, PEOPLE, "/api/v1/pairings", post(sign_in::begin_pairing), "Get a code to show"),
        (Anyone, PEOPLE, "/api/v1/pairings/status", post(sign_in::pairing_status),
            "Ask whether a code is approved"),
        (Personal, PEOPLE, "/api/v1/pairings/approve", post(sign_in::approve),
            "Sign in the device that shows a code"),
        (Glance, PEOPLE, "/api/v1/session", delete(people::sign_out), "Sign out"),
        (Glance, PEOPLE, "/api/v1/me", get(people::me), "Show the caller"),
        (Personal, PEOPLE, "/api/v1/people", get(people::list), "List people and their devices"),
        (Own, PEOPLE, "/api/v1/people/{name}", delete(people::revoke), "Revoke a person"),
        (Personal, PEOPLE, "/api/v1/devices/{device}", delete(people::revoke_device),
            "Revoke a device or a token"),
        (Own, PEOPLE, "/api/v1/invites", post(people::invite), "Make a link for a person"),
        (Own, PEOPLE, "/api/v1/tokens", post(people::token), "Make a bearer token"),
        (View, May, "/api/v1/audit", get(events::audit), "List who did what, newest first"),
        (Glance, NO_KEYS, "/ws", get(socket::upgrade).connect(socket::upgrade), "Open a page's socket"),
        (Glance, May, "/api/v1/server", get(server::info), "Describe the server"),
        (Glance, May, "/api/v1/openapi.json", get(openapi::show), "This description"),
        (View, PEOPLE, "/api/v1/hosts", get(hosts::list), "List the hosts"),
        (Own, PEOPLE, "/api/v1/hosts", post(hosts::add), "Add a host"),
        (Own, PEOPLE, "/api/v1/hosts/{host}", delete(hosts::remove), "Remove a host"),
        (Operate, PEOPLE, "/api/v1/hosts/{host}/retry", post(hosts::retry), "Try a host's link again"),
        (Own, PEOPLE, "/api/v1/feed", get(hosts::feed).connect(hosts::feed), "Feed a hub"),
        (Own, PEOPLE, "/api/v1/server/stop", post(server::stop), "Stop the server"),
        (Personal, PEOPLE, "/api/v1/links", post(sign_in::link), "Make a link for the caller"),
        (Glance, PEOPLE, "/api/v1/layout", get(server::layout), "The caller's layout"),
        (Glance, PEOPLE, "/api/v1/layout", put(server::save_layout), "Save the caller's layout"),
        (Glance, May, "/api/v1/events", get(events::list), "Read or follow the event log"),
        (Operate, May, "/api/v1/launcher", get(launcher::choices), "List programs and folders"),
        (Operate, PEOPLE, "/api/v1/folders", get(launcher::folder), "List the folders in a folder"),
        (Operate, May, "/api/v1/projects", get(workspace::projects), "List projects with their tasks"),
        (Operate, PEOPLE, "/api/v1/projects", post(workspace::add), "Add a project"),
        (Operate, PEOPLE, "/api/v1/projects/{project}", get(workspace::project), "Show a project"),
        (Operate, PEOPLE, "/api/v1/projects/{project}", delete(workspace::remove),
            "Take a project off the list"),
        (Operate, PEOPLE, "/api/v1/projects/{project}/settings", put(workspace::configure),
            "Save a project's settings"),
        (Operate, PEOPLE, "/api/v1/projects/{project}/tasks", post(workspace::start),
            "Start a task, or a race of several"),
        (Operate, PEOPLE, "/api/v1/tasks", get(workspace::tasks), "List the tasks, archived ones too"),
        (Operate, PEOPLE, "/api/v1/tasks", post(workspace::adopt), "Make a task of a worktree"),
        (Operate, PEOPLE, "/api/v1/tasks/{task}", get(workspace::task), "Show a task"),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/changes", get(review::list), "List changed files"),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/diff", get(review::diff), "Show a file's diff"),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/patch", get(review::patch), "Give the changes as a patch"),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/viewed", put(review::viewed), "Mark a file as viewed"),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/comments", get(review::comments),
            "List the caller's unsent comments"),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/comments", post(review::save_comment),
            "Add or change a comment"),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/comments", delete(review::remove_comment),
            "Remove a comment"),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/comments/send", post(review::send_comments),
            "Send the comments to an agent"),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/stage", post(review::stage), "Stage or unstage"),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/discard", post(review::discard), "Discard changes"),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/commit", post(review::commit), "Commit"),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/branch", get(review::branch), "Show the branch"),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/merge", post(review::merge), "Merge into the base"),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/update", post(review::update), "Bring the base in"),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/continue", post(review::resume),
            "Continue a merge, a rebase or the like"),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/abort", post(review::abort),
            "Abort a merge, a rebase or the like"),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/base", put(review::set_base), "Change the base"),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/turns", get(checkpoints::turns), "List the agents' turns"),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/undo", post(checkpoints::undo), "Take a turn's changes back"),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/checkpoints", get(checkpoints::list), "List the checkpoints"),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/checkpoints", post(checkpoints::make), "Make a checkpoint"),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/restore", post(checkpoints::restore),
            "Put files back as a checkpoint has them"),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/push", post(review::push), "Push the branch"),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/pull-request", post(review::pull_request),
            "Open a pull request"),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/script", post(workspace::script),
            "Run the set-up or the run script"),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/losses", get(workspace::losses),
            "Say what archiving would do"),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/archive", post(workspace::archive), "Archive a task"),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/unarchive", post(workspace::unarchive),
            "Bring an archived task back"),
        (Glance, May, "/api/v1/panes", get(panes::list), "List the panes"),
        (Operate, May, "/api/v1/panes", post(panes::launch), "Start a pane"),
        (Glance, May, "/api/v1/panes/{pane}", get(panes::show), "Show a pane"),
        (Operate, PEOPLE, "/api/v1/panes/{pane}", patch(panes::rename), "Rename a pane"),
        (Operate, InSpawned, "/api/v1/panes/{pane}", delete(panes::remove), "Remove a pane"),
        (Watch, May, "/api/v1/panes/{pane}/text", get(panes::text), "Read the screen as text"),
        (Operate, NO_KEYS, "/api/v1/panes/{pane}/input", post(panes::input), "Type text"),
        (Operate, NO_KEYS, "/api/v1/panes/{pane}/keys", post(panes::keys), "Press named keys"),
        (Operate, PEOPLE, "/api/v1/panes/{pane}/resize", post(panes::resize), "Resize a pane"),
        (Operate, InSpawned, "/api/v1/panes/{pane}/kill", post(panes::kill), "End the program"),
        (Operate, PEOPLE, "/api/v1/panes/{pane}/network", post(panes::rule_on_host),
            "Allow or deny a host for its sandbox"),
        (Operate, PEOPLE, "/api/v1/panes/{pane}/resume", post(panes::resume), "Start it again"),
        (Operate, PEOPLE, "/api/v1/panes/{pane}/restart", post(panes::restart), "End and resume"),
        (Operate, PEOPLE, "/api/v1/panes/{pane}/uploads", post(uploads::save), "Store a file"),
        (Operate, May, "/api/v1/panes/{pane}/prompt", post(prompts::send), "Prompt the agent"),
        (Operate, PEOPLE, "/api/v1/panes/{pane}/queue", post(prompts::change_queue),
            "Change the queue of prompts"),
        (Operate, InSpawned, "/api/v1/panes/{pane}/interrupt", post(prompts::interrupt),
            "Interrupt the agent's turn"),
        (Operate, PEOPLE, "/api/v1/saved-prompts", get(prompts::saved), "List the saved prompts"),
        (Operate, PEOPLE, "/api/v1/saved-prompts", put(prompts::save), "Replace the saved prompts"),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/tree", post(files::tree), "List folders' entries"),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/files", get(files::read), "Read a file"),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/files", put(files::save), "Save a file"),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/files", post(files::create), "Upload a file"),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/files", patch(files::rename), "Rename a file"),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/files", delete(files::delete), "Delete a file"),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/files/folder", post(files::create_folder), "Create a folder"),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/files/save-as", post(files::save_as),
            "Save edited text as a new file"),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/files/download", get(files::download), "Download a file"),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/files/colours", get(files::colours),
            "Give a file's syntax colours"),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/files/blame", get(files::blame), "Blame a file"),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/files/names", get(files::names), "Find files by name"),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/files/search", get(files::search), "Search in files"),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/files/locate", get(files::locate),
            "Find the file that a terminal names"),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/files/editor", post(files::edit),
            "Open a file in an editor's pane"),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/notes", get(notes::list), "List the notes"),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/notes", post(notes::add), "Add a note"),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/notes/{note}", put(notes::save), "Save a note"),
        (Operate, PEOPLE, "/api/v1/tasks/{task}/notes/{note}", delete(notes::discard), "Discard a note"),
        (Anyone, May, "/worker.js", get(alerts::worker), "The service worker"),
        (Personal, PEOPLE, "/api/v1/alerts", get(alerts::channels), "List the caller's channels"),
        (Personal, PEOPLE, "/api/v1/alerts", put(alerts::mute), "Mute or unmute all panes"),
        (Personal, PEOPLE, "/api/v1/push", put(alerts::subscribe), "Subscribe to push"),
        (Personal, PEOPLE, "/api/v1/push", delete(alerts::unsubscribe), "Unsubscribe from push"),
        (Personal, PEOPLE, "/api/v1/push/test", post(alerts::test_push), "Send a test push"),
        (Operate, PEOPLE, "/api/v1/webhooks", post(alerts::add_webhook), "Add a webhook"),
        (Operate, PEOPLE, "/api/v1/webhooks/{webhook}", delete(alerts::remove), "Remove a webhook"),
        (Operate, PEOPLE, "/api/v1/webhooks/{webhook}/test", post(alerts::test), "Send a test to a webhook"),
        (Operate, PEOPLE, "/api/v1/panes/{pane}/assignees", get(alerts::assignees),
            "List who can be assigned"),
        (Operate, PEOPLE, "/api/v1/panes/{pane}/assignee", put(alerts::assign), "Assign a pane"),
        (Personal, PEOPLE, "/api/v1/panes/{pane}/interest", put(alerts::heed), "Follow or mute a pane"),
        (View, PEOPLE, "/api/v1/activity", get(activity::show), "Show what panes use"),
        (View, PEOPLE, "/metrics", get(activity::metrics), "Metrics for Prometheus"),
        (Operate, PEOPLE, "/api/v1/panes/{pane}/processes/end", post(activity::end_process),
            "End a process in a pane"),
        (Watch, May, "/api/v1/decisions", get(decisions::list), "List the open decisions"),
        (Operate, NO_ANSWERS, "/api/v1/decisions/{decision}/answer", post(decisions::answer),
            "Answer a decision"),
        (View, May, "/api/v1/panes/{pane}/wait", get(agents::wait), "Wait for a state"),
        (View, May, "/api/v1/panes/{pane}/explain", get(agents::explain), "Explain the state"),
        (View, May, "/api/v1/panes/{pane}/turns", get(agents::turns), "List prompts and answers"),
        (Glance, PEOPLE, "/api/v1/panes/{pane}/seen", post(agents::seen), "Mark a state as seen"),
        (Operate, InOwnPane, "/api/v1/panes/{pane}/report", post(agents::report), "Report a state"),
        (Operate, PEOPLE, "/api/v1/panes/{pane}/recording", post(recordings::set), "Start or stop recording"),
        (Operate, PEOPLE, "/api/v1/panes/{pane}/recording", get(recordings::export), "Export a recording"),
        (Operate, PEOPLE, "/api/v1/panes/{pane}/recording", delete(recordings::remove), "Delete a recording"),
        (View, PEOPLE, "/api/v1/panes/{pane}/recordings", get(recordings::list), "List the recordings"),
        (View, PEOPLE, "/api/v1/panes/{pane}/replay", get(recordings::outline),
            "Give a recording's length and markers"),
        (View, PEOPLE, "/api/v1/panes/{pane}/replay/frames", get(recordings::frames),
            "Give a recording's frames, in postcard"),
        (Watch, PEOPLE, "/api/v1/timeline", get(timeline::show), "Show how agents spent their time"),
    ]
}

pub fn router(app: Arc<App>, transport: Transport) -> Router {
    let mut router = Router::new();
    for (right, agents, path, endpoint, _) in table() {
        let takes = Arc::new(Takes::of(&endpoint));
        let guard = from_fn_with_state((app.clone(), right, agents, takes), guard::require);
        router = router.route(path, endpoint.router.route_layer(guard));
    }
    router = router.fallback(error::no_route).method_not_allowed_fallback(error::no_method);
    let mut router = router.layer(Extension(transport)).with_state(app.clone());
    if transport == Transport::Tcp {
        // Around the routes, since it may change the path.
        router = Router::new().fallback_service(router).layer(from_fn_with_state(app, site::admit));
    }
    for (name, value) in HEADERS {
        let (name, value) = (HeaderName::from_static(name), HeaderValue::from_static(value));
        router = router.layer(SetResponseHeaderLayer::if_not_present(name, value));
    }
    router
}
