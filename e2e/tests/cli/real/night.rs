//! A night in a few minutes: tasks with queued prompts, while the API fails and the machine does too.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use overpane_e2e::confine::confine;
use overpane_e2e::model_api::{ModelApi, Reply, Trouble, unix_seconds};
use overpane_e2e::receiver::Receiver;
use overpane_e2e::repo::Repo;
use overpane_e2e::server::{Server, eventually};
use overpane_shared::agent::AgentState;
use overpane_shared::inbox::{Cause, Item, Kind};
use overpane_shared::pane::{Happening, Pane};
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::overnight::inbox;

const KINDS: [&str; 4] = ["claude", "codex", "gemini", "opencode"];

/// In seconds.
const LIMIT_LASTS: u64 = 20;

/// With no new answer for this long, a queue that has no item is stalled.
const PATIENCE: Duration = Duration::from_secs(240);

/// What the API has seen and done.
#[derive(Default)]
struct Weather {
    /// The prompts that a request has brought, answered or not.
    arrived: BTreeSet<String>,
    /// Those that one request has held more than once.
    doubled: BTreeSet<String>,
    troubles: BTreeMap<&'static str, usize>,
    limit_ends: Option<u64>,
}

struct Night {
    server: Server,
    api: ModelApi,
    receiver: Receiver,
    weather: Arc<Mutex<Weather>>,
    /// With the pane that each is for.
    prompts: Vec<(String, String)>,
    /// The alerts that a server was killed in the middle of. Such a one is sent again under its id.
    in_flight: BTreeSet<String>,
}

impl Night {
    /// A usage limit begins once `limit_at` prompts have arrived.
    fn set_weather(&self, mut dice: fastrand::Rng, all: Vec<String>, limit_at: usize) {
        let weather = self.weather.clone();
        self.api.set_troubles(move |messages| {
            let (mut weather, text) = (weather.lock().unwrap(), json!(messages).to_string());
            for prompt in all.iter().filter(|prompt| text.contains(*prompt)) {
                weather.arrived.insert(prompt.clone());
                weather.doubled.extend((text.matches(prompt).count() > 1).then(|| prompt.clone()));
            }
            let is_limited = weather.arrived.len() >= limit_at;
            let end = is_limited.then(|| *weather.limit_ends.get_or_insert(unix_seconds() + LIMIT_LASTS));
            let (name, trouble) = match (end.filter(|end| unix_seconds() < *end), dice.u8(..8)) {
                (Some(end), _) => ("usage limit", Trouble::UsageLimit(end)),
                (None, 0) => ("429", Trouble::TooMany),
                (None, 1) => ("500", Trouble::Broken),
                _ => return None,
            };
            *weather.troubles.entry(name).or_default() += 1;
            Some(trouble)
        });
    }

    /// Until this many prompts have arrived, or nothing more will happen with no person.
    fn sleep_until(&self, count: usize) {
        let (mut last, mut since) = (0, Instant::now());
        loop {
            let arrived = self.weather.lock().unwrap().arrived.len();
            let (panes, items) = (self.server.panes(), inbox(&self.server));
            if arrived >= count || panes.iter().all(|pane| is_through(pane) || waits(pane, &items).is_some())
            {
                return;
            }
            if std::mem::replace(&mut last, arrived) != arrived {
                since = Instant::now();
            }
            if since.elapsed() > PATIENCE {
                let stalled =
                    panes.iter().find(|pane| !is_through(pane) && waits(pane, &items).is_none()).unwrap();
                panic!("stalled with no item: {stalled:#?}\n{}", self.server.read(&stalled.id.to_string()));
            }
            std::thread::sleep(Duration::from_millis(300));
        }
    }

    fn deliveries(&self) -> Vec<String> {
        let database = rusqlite::Connection::open(self.server.state().join("overpane.db")).unwrap();
        let mut rows = database.prepare("SELECT record ->> '$.event.cursor' FROM deliveries").unwrap();
        rows.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
    }

    fn serve_again(&mut self) {
        let posted = self.posted();
        self.in_flight.extend(self.deliveries().into_iter().filter(|id| posted.contains(id)));
        self.server.serve();
    }

    fn posted(&self) -> Vec<String> {
        let id = |body: Value| body["id"].as_str().unwrap().to_owned();
        self.receiver.until("/team", 0).iter().map(|posted| id(posted.json())).collect()
    }

    fn assert_every_prompt_is_accounted_for(&self) {
        let (items, weather) = (inbox(&self.server), self.weather.lock().unwrap());
        assert_eq!(weather.doubled, BTreeSet::new());
        for (pane, prompt) in self.prompts.iter().filter(|(_, prompt)| !weather.arrived.contains(prompt)) {
            let pane = self.server.show(pane);
            let is_queued = pane.queue.prompts.iter().any(|queued| queued.text == *prompt);
            assert!(is_queued && waits(&pane, &items).is_some(), "{prompt} is lost: {pane:#?}");
        }
        println!(
            "{} of {} prompts arrived, through {:?}",
            weather.arrived.len(),
            self.prompts.len(),
            weather.troubles
        );
        for item in items.iter().filter(|item| item.kind != Kind::Finished) {
            println!("{} waits with {} queued: {:?} {:?}", item.name, item.queued, item.cause, item.message);
        }
        assert!(weather.troubles.contains_key("usage limit"));
    }

    fn assert_each_alert_has_arrived_once(&self) {
        eventually(|| {
            let is_alert = |what: &Happening| match what {
                Happening::Stopped { cause, .. } => *cause != Cause::Dormant,
                other => matches!(other, Happening::Alert { .. }),
            };
            let events = self.server.events(None).into_iter().filter(|event| is_alert(&event.what));
            let (logged, posted): (Vec<String>, _) =
                (events.map(|event| event.cursor).collect(), self.posted());
            let is_right = |id: &String| {
                let times = posted.iter().filter(|posted| *posted == id).count();
                times == 1 || times == 2 && self.in_flight.contains(id)
            };
            let wrong: Vec<_> = logged.iter().chain(&posted).filter(|id| !is_right(id)).collect();
            (wrong.is_empty() && self.deliveries().is_empty())
                .then_some(())
                .ok_or(format!("{wrong:?} in {posted:?}"))
        });
        println!(
            "{} alerts arrived, and {} were in flight at a kill",
            self.posted().len(),
            self.in_flight.len()
        );
    }
}

fn is_through(pane: &Pane) -> bool {
    let is_done =
        pane.agent.as_ref().is_some_and(|it| matches!(it.state, AgentState::Done | AgentState::Ready));
    is_done && pane.queue.prompts.is_empty() && pane.stop.is_none()
}

/// The item with which it waits for a person.
fn waits<'a>(pane: &Pane, items: &'a [Item]) -> Option<&'a Item> {
    let is_for_a_person = |item: &&Item| item.kind != Kind::Finished && item.continues_at.is_none();
    let is_resumed_unasked = |item: &&Item| item.cause == Some(Cause::Dormant);
    items
        .iter()
        .filter(|item| !is_resumed_unasked(item))
        .filter(is_for_a_person)
        .find(|item| item.pane == Some(pane.id))
}

async fn night(seed: u64, kinds: &[&str], each: usize) {
    let Some(confined) = confine(&[kinds, &["node"]].concat()) else { return };
    let api = ModelApi::start(vec![("Weigh parcel", vec![Reply::say("Weighed.")])]).await;
    let mut server = Server::prepare();
    Repo::with(&server, "shop", &[("stock", "figs")]);
    api.set_up_agents(&confined, &mut server);
    server.write("state/config.toml", "overnight.resume = true");
    server.serve();
    let receiver = Receiver::start();
    server.ok(&["webhook", "add", &format!("{}/team", receiver.origin), "--team"]);

    let text = |task: usize, number: usize| format!("Weigh parcel {task}-{number}.");
    let all: Vec<String> = (0..kinds.len() * each).map(|at| text(at / each, at % each)).collect();
    let (weather, in_flight) = Default::default();
    let mut night = Night { server, api, receiver, weather, prompts: Vec::new(), in_flight };
    let mut dice = fastrand::Rng::with_seed(seed);
    let [limit_at, crash_at, cut_at] = [1, 2, 3].map(|quarter| all.len() * quarter / 4 + dice.usize(..2));
    night.set_weather(dice, all.clone(), limit_at);
    for (task, kind) in kinds.iter().enumerate() {
        let name = format!("{kind}-{task}");
        let flags = ["--cwd", "shop", "--worktree", &name, "--name", &name, "--keep-going"];
        let pane = night.server.run(&[&flags[..], &[kind]].concat());
        for prompt in (0..each).map(|number| text(task, number)) {
            night.server.ok(&["prompt", &pane, &prompt, "--queue"]);
            night.prompts.push((pane.clone(), prompt));
        }
    }

    night.sleep_until(crash_at);
    night.server.crash();
    night.serve_again();
    night.sleep_until(cut_at);
    night.server.power_off(Signal::KILL);
    night.serve_again();
    night.sleep_until(usize::MAX);
    night.assert_every_prompt_is_accounted_for();
    night.assert_each_alert_has_arrived_once();
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_short_night() {
    night(1, &KINDS[..2], 4).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
#[ignore = "a long run"]
async fn a_whole_night() {
    night(std::env::var("SEED").map_or(1, |seed| seed.parse().unwrap()), &KINDS.repeat(2), 5).await;
}
