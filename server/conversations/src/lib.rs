//! Reads what agents write down of their conversations, and keeps the text and the token counts in an index.
//!
//! The terminal stays the truth about an agent's state. A record that cannot be read costs only these views.

mod clues;
mod event;
mod follower;
mod following;
mod handing;
mod index;
pub mod parsers;
pub mod past;
mod prices;
mod readers;
mod tools;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, Instant};

pub use handing::prompt as handing_prompt;
pub use index::Facts;
use overpane_agents::manifest::{ApprovalMode, Catalog, Manifest};
use overpane_base::environment::Environment;
use overpane_base::problems::Problems;
use overpane_base::sync::locked;
use overpane_base::{Error, clock};
use overpane_pane::conversations::{Held, Present};
use overpane_shared::agent::Activity;
use overpane_shared::conversation::{Hit, MAX_ENTRIES, Page};
use overpane_shared::pane::PaneId;
use overpane_shared::routes::queries::ConversationQuery;
use overpane_shared::sandbox::SandboxMode;
use overpane_shared::usage::{Grouping, Quota, Usage, UsageRow};
pub use prices::Prices;
pub use readers::Shelf;
use serde::{Deserialize, Serialize};
use tokio::sync::oneshot;

use self::follower::{Follower, Message};
use self::index::Index;

/// How long a caller waits for what an agent has just written.
const PATIENCE: Duration = Duration::from_secs(5);

/// The ids of entries that are read straight from a record begin here, above any of the index.
const UNINDEXED: u64 = 1 << 48;

/// A pane, as far as its conversations need it.
#[derive(Clone)]
pub struct Subject {
    pub pane: PaneId,
    /// In Unix milliseconds.
    pub created: u64,
    pub facts: Facts,
    pub terms: Terms,
    pub held: Vec<Held>,
    pub present: Present,
    pub catalog: Arc<Catalog>,
    /// Those that say where its agents' folders are.
    pub variables: Environment,
    /// Its agents' own variables do not count then.
    pub is_sandboxed: bool,
    pub tell: Arc<dyn Fn(News) + Send + Sync>,
}

/// How a conversation's agent was confined. It is stored, so a field that is added needs a default.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Terms {
    pub sandbox: SandboxMode,
    pub hosts: Vec<String>,
    pub approval: Option<ApprovalMode>,
    /// Which of its manifest's programs it was, as where two major versions are installed.
    pub program: Option<String>,
}

pub enum News {
    Summary(Summary),
    /// No agent works, and these are the last few prompts in the records.
    Prompts(Vec<String>),
    /// No agent works, and the last entry is this answer. Its time is in Unix milliseconds.
    Answer {
        text: String,
        at: u64,
    },
    /// The conversation of an agent with no hooks.
    Found(Held),
}

/// What a pane shows of its conversations.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    pub revision: u64,
    usage: Option<Usage>,
    model: Option<String>,
    context_tokens: Option<u64>,
    context_percent: Option<u8>,
    quotas: Vec<Quota>,
    latest_words: Option<String>,
}

impl Summary {
    fn of(index: &Index, pane: PaneId, prices: &Prices) -> index::Result<Self> {
        let index::Progress { revision, model, context_tokens, window, quotas, .. } = index.progress(pane)?;
        let window = window.or_else(|| prices.context(model.as_ref()?));
        let percent = |(tokens, window): (u64, u64)| {
            (tokens * 100).checked_div(window).map(|share| share.min(100) as u8)
        };
        Ok(Self {
            revision,
            usage: index.total(pane, prices)?,
            context_percent: context_tokens.zip(window).and_then(percent),
            latest_words: index.latest_words(pane)?,
            model,
            context_tokens,
            quotas,
        })
    }

    pub fn spent(&self) -> (Option<Usage>, Vec<Quota>) {
        (self.usage, self.quotas.clone())
    }

    pub fn show_in(&self, activity: &mut Activity) {
        (activity.usage, activity.context_tokens) = (self.usage, self.context_tokens);
        activity.context_percent = self.context_percent;
        if !self.quotas.is_empty() {
            activity.quotas.clone_from(&self.quotas);
        }
        activity.latest_words.clone_from(&self.latest_words);
        activity.model = activity.model.take().or_else(|| self.model.clone());
    }
}

pub fn has_reader(manifest: &Manifest) -> bool {
    readers::reader_of(manifest).is_some()
}

#[derive(Clone)]
pub struct Conversations {
    shared: Arc<Shared>,
    follower: mpsc::Sender<Message>,
}

struct Shared {
    path: PathBuf,
    prices: Prices,
    /// The panes of whose conversation much is yet to be read, and that conversation.
    behind: Mutex<BTreeMap<PaneId, (Shelf, String)>>,
}

impl Conversations {
    /// The index is made when there is first something to put in it.
    pub fn start(path: PathBuf, prices: Prices, problems: Problems) -> io::Result<Self> {
        let (shared, (sender, messages)) =
            (Arc::new(Shared { path, prices, behind: Mutex::default() }), mpsc::channel());
        let own = shared.clone();
        std::thread::Builder::new()
            .name("conversations".to_owned())
            .spawn(|| Follower::new(own, problems).run(messages))?;
        Ok(Self { shared, follower: sender })
    }

    pub fn follow(&self, subject: Subject) {
        let _ = self.follower.send(Message::Follow(Box::new(subject)));
    }

    /// For a server's start, once it knows its panes.
    pub fn keep_only(&self, panes: BTreeSet<PaneId>) {
        let _ = self.follower.send(Message::KeepOnly(panes));
    }

    /// Deletes a pane's text. Its totals stay.
    pub async fn forget(&self, pane: PaneId) -> Result<(), Error> {
        let (reply, answer) = oneshot::channel();
        let _ = self.follower.send(Message::Forget(pane, reply));
        answer.await.map_err(|_| Error::Failed("the reader of conversations has stopped".to_owned()))?
    }

    /// Reads what one pane's agents, or all, have written by now. Says whether it got to the end in time.
    pub async fn catch_up(&self, pane: Option<PaneId>) -> bool {
        self.read_to_end(pane).await == Some(true)
    }

    /// `None` if the follower has stopped, so that it is of no use to ask again.
    async fn read_to_end(&self, pane: Option<PaneId>) -> Option<bool> {
        let began = Instant::now();
        while pane.is_none_or(|pane| self.behind(pane).is_none()) {
            let (reply, answer) = oneshot::channel();
            let _ = self.follower.send(Message::CatchUp(pane, reply));
            match tokio::time::timeout(PATIENCE.saturating_sub(began.elapsed()), answer).await {
                Ok(Ok(true)) => {}
                Ok(Ok(false)) => return Some(true),
                Ok(Err(_)) => return None,
                Err(_) => break,
            }
        }
        Some(false)
    }

    pub async fn page(&self, pane: PaneId, query: ConversationQuery) -> Result<Page, Error> {
        let is_reading = query.before.is_none() && self.read_to_end(Some(pane)).await == Some(false);
        if let Some((shelf, id)) =
            self.behind(pane).filter(|_| query.before.or(query.around).is_none_or(|id| id > UNINDEXED))
        {
            let page =
                self.run(move |shared| past::page(&shelf, &id, UNINDEXED, &query, &shared.prices)).await?;
            return Ok(Page { is_reading: true, ..page });
        }
        self.read(move |index, prices| {
            Ok(Page { problem: index.problem(pane)?, is_reading, ..index.page(pane, &query, prices)? })
        })
        .await
    }

    pub async fn past_page(
        &self,
        shelves: Vec<Shelf>,
        id: String,
        query: ConversationQuery,
    ) -> Result<Page, Error> {
        self.run(move |shared| past::page(past::find(&shelves, &id)?.0, &id, 1, &query, &shared.prices)).await
    }

    pub async fn search(&self, text: String, panes: Vec<PaneId>, limit: usize) -> Result<Vec<Hit>, Error> {
        self.read(move |index, _| index.search(&text, &panes, limit)).await
    }

    /// In no order.
    pub async fn usage(
        &self,
        by: Grouping,
        seconds: Option<u64>,
        is_in_reach: impl Fn(PaneId, &Facts) -> bool + Send + 'static,
    ) -> Result<Vec<UsageRow>, Error> {
        let since = seconds.map_or(0, |seconds| clock::millis().saturating_sub(seconds.saturating_mul(1000)));
        self.read(move |index, prices| index.usage(by, since, prices, &is_in_reach)).await
    }

    /// What a pane has used between two times, in Unix milliseconds. `None` if it has made no request.
    pub async fn usage_between(&self, pane: PaneId, from: u64, to: u64) -> Result<Option<Usage>, Error> {
        self.read(move |index, prices| index.total_between(pane, from, to, prices)).await
    }

    /// Those of the last pane that held it.
    pub async fn terms(&self, conversation: String) -> Result<Option<Terms>, Error> {
        self.read(move |index, _| index.terms(&conversation)).await
    }

    /// The first prompt for an agent that takes over. `None` if nothing has been read of the pane.
    pub async fn handing_prompt(&self, pane: PaneId, label: String) -> Result<Option<String>, Error> {
        self.read(move |index, prices| {
            let conversation = index.progress(pane)?.conversation;
            let Some(start) = index.start_of(pane, &conversation)? else { return Ok(None) };
            let query = ConversationQuery { limit: Some(MAX_ENTRIES), ..ConversationQuery::default() };
            let mut entries = index.page(pane, &query, prices)?.entries;
            entries.retain(|entry| entry.id >= start);
            Ok(Some(handing::prompt(&label, index.first_prompt(pane, &conversation)?.as_deref(), &entries)))
        })
        .await
    }

    fn behind(&self, pane: PaneId) -> Option<(Shelf, String)> {
        locked(&self.shared.behind).get(&pane).cloned()
    }

    /// With no index yet, the answer is empty.
    async fn read<T: Default + Send + 'static>(
        &self,
        work: impl FnOnce(&Index, &Prices) -> index::Result<T> + Send + 'static,
    ) -> Result<T, Error> {
        self.run(|shared| {
            let read = Index::open_to_read(&shared.path)
                .and_then(|index| index.map(|it| work(&it, &shared.prices)).transpose());
            read.map(Option::unwrap_or_default).map_err(index::failed)
        })
        .await
    }

    async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Shared) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let shared = self.shared.clone();
        tokio::task::spawn_blocking(move || work(&shared))
            .await
            .map_err(|error| Error::Failed(error.to_string()))?
    }
}
