//! What goes into a pane's rules, and what comes out.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use overpane_agents::manifest::Catalog;
use overpane_base::Error;
use overpane_base::host_pattern::Pattern;
use overpane_keeper::protocol::{Answer, Greeting, Order, Query, Signal, ToKeeper};
use overpane_sandbox::Confinement;
use overpane_sandbox::network::answers::Whereabouts;
use overpane_sandbox::pids::Pids;
use overpane_shared::agent::{Explanation, Report, Seen, TurnChange};
use overpane_shared::alerts::Audience;
use overpane_shared::api::Look;
use overpane_shared::decision::{self, Answered, Choice};
use overpane_shared::geometry::Size;
use overpane_shared::inbox::Continue;
use overpane_shared::pane::{self, Happening, PaneId, RecordingFile};
use overpane_shared::prompt::{Prompt, QueueChange, Receipt};
use overpane_shared::replay::Recording;
use overpane_shared::sandbox::HostRule;
use overpane_shared::screen::Screen;
use overpane_shared::usage::{Budget, Quota, Usage};
use serde_json::Value;

use crate::reports::{Present, Step, Worker};
use crate::saved::Held;
use crate::{FailedCheck, PaneRecord, Reply, SetupState, Survey, SurveyRequest, TypedCommand};

#[derive(Clone, Copy, Debug)]
pub struct Now {
    /// For timers, which must not jump with the clock.
    pub instant: Instant,
    /// Unix milliseconds.
    pub millis: u64,
    /// The time that a file would get if it were written now, which can trail `millis`.
    pub file_millis: u64,
}

impl Now {
    /// When the clock will show these Unix milliseconds.
    pub(crate) fn instant_of(&self, millis: u64) -> Instant {
        self.instant + Duration::from_millis(millis.saturating_sub(self.millis))
    }

    /// By how many milliseconds the clock has been set back, if by more than a second.
    pub(crate) fn set_back_since(&self, earlier: Self) -> Option<u64> {
        let expected =
            earlier.millis + self.instant.saturating_duration_since(earlier.instant).as_millis() as u64;
        expected.checked_sub(self.millis).filter(|by| *by > 1000)
    }
}

/// What holds outside the pane at the moment of a step.
#[derive(Clone)]
pub struct Surroundings {
    pub now: Now,
    pub catalog: Arc<Catalog>,
    /// Whether a present person who could answer has the pane on screen.
    pub is_watched: bool,
}

pub enum Input {
    // These take effect at once.
    /// Input that the runner has passed to the keeper already, with the name of the viewer who typed it.
    Typed {
        bytes: Vec<u8>,
        by: Option<String>,
    },
    /// The cell and the theme of the page that drives the pane.
    Look(Look),
    /// The outcome of the [`Write`] with this number.
    Stored(u64, Result<(), Error>),
    Done(Done),
    /// The files of an [`Effect::RemoveHooks`] that are gone now.
    HooksRemoved(Vec<PathBuf>),
    /// An awaited [`Effect::Checkpoint`] has had its effect.
    BaselineTaken,

    // These are taken in order, and each may have to wait for a survey.
    /// The first input of all.
    Begin,
    /// The time of `Pane::wake_at` has come.
    Tick,
    /// Hooks have arrived, or the manifests, the tasks or a sandbox's report have changed.
    Stirred,
    /// With `is_adopted`, the keeper was running before this link, so its first signals may be old.
    Greeted {
        greeting: Greeting,
        is_adopted: bool,
    },
    Screen(Arc<Screen>),
    /// What its agents' records say that they have used.
    Spent(Option<Usage>, Vec<Quota>),
    Output(Vec<u8>),
    Signals {
        first: u64,
        signals: Vec<Signal>,
    },
    Recording(RecordingState),
    Answered(Purpose, Result<Answer, Error>),
    /// The link to the keeper broke, and there is a new one.
    Reconnected,
    /// `why` explains a program that was running and left no exit. `saved` has the last signals in the saved rows, or
    /// why those cannot be read.
    KeeperGone {
        why: String,
        saved: Result<Vec<Signal>, String>,
    },
    /// A new run is about to be started. It is stored first, so that its hooks count even if this server dies before
    /// it hears of the start.
    Restarting {
        token_hash: String,
        conversation: String,
        size: Option<Size>,
    },
    /// Its greeting follows.
    Restarted {
        cwd: String,
        sandbox: Option<Box<Confinement>>,
    },
    /// A held pane will not start. With `is_failure` its parent is told.
    Cancel {
        reason: String,
        is_failure: bool,
    },
    /// An Enter came at this revision of the roster, while a finished script had yet to be seen to end.
    NextCommand(u64),
    Request(Request),
}

/// What callers ask for. Each reply comes once its effect is stored and shown.
pub enum Request {
    /// Answered once all before it is.
    Settle(Reply<()>),
    Rename(String, Reply<()>),
    /// For the log: this person has taken the pane, or with `has_typed` is sending input that comes from no viewer.
    DrivenBy {
        name: String,
        has_typed: bool,
    },
    /// With `release`, the keeper goes even if it holds rows or signals that could not be saved.
    Kill {
        release: bool,
        reply: Reply<()>,
    },
    /// The next start begins a new conversation.
    ForgetConversation,
    /// The reader of the records has found the conversation of an agent with no hooks.
    ConversationFound(Held),
    /// The record of the agent that holds the terminal ends in this answer, which has this time.
    AnswerRecorded {
        answer: String,
        at: u64,
    },
    /// The last prompts in its agents' records, read while none works.
    PromptsRecorded(Vec<String>),
    /// The program that holds the terminal is to be followed as an agent, or no longer.
    Mark(bool, Reply<()>),
    Explain(Reply<Vec<Explanation>>),
    Report(Report, Reply<()>),
    /// The person with this name has had a revision of the agents on screen.
    Seen(String, Seen, Reply<()>),
    Assign {
        name: Option<String>,
        by: String,
        reply: Reply<()>,
    },
    /// Mends what has stopped the work of a running pane. With `is_resumed` it has just been started for that.
    Continue {
        wish: Continue,
        is_resumed: bool,
        by: String,
        reply: Reply<()>,
    },
    /// The next start types its shell's last agent again, even if a person has ended that.
    WantTypedAgent,
    /// The turn that has just been interrupted is to be gone on with.
    CutOff,
    KeepGoing(bool, Reply<()>),
    Budget(Budget, Reply<()>),
    /// Why its task's budget is used up, if it is.
    TaskOverrun(Option<String>),
    Setup(SetupState),
    /// In place of the earlier ones, oldest first.
    FailedChecks(Vec<FailedCheck>, Reply<()>),
    Audience(Box<dyn FnOnce(&mut Audience) + Send>, Reply<()>),
    Record(Recording, Option<Order>, Reply<()>),
    RecordingsDeleted(Reply<()>),
    /// The prompt's `request_id` is its id. A refusal is a receipt too.
    Prompt {
        prompt: Prompt,
        by: String,
        timeout: Option<Duration>,
        reply: Reply<Receipt>,
    },
    Queue {
        change: QueueChange,
        by: String,
        reply: Reply<()>,
    },
    /// Presses one of the keys that stop a turn, and says whether more follow.
    Interrupt {
        step: usize,
        by: String,
        reply: Reply<Option<usize>>,
    },
    Answer {
        id: String,
        answer: decision::Answer,
        by: String,
        reply: Reply<Answered>,
    },
    HostRule {
        rule: HostRule,
        by: String,
        reply: Reply<()>,
    },
    /// For its agent, with the next prompt.
    Notice(String, Reply<()>),
}

/// The keeper's word on its recording, which it gives after its greeting and at each change.
pub enum RecordingState {
    On(RecordingFile),
    Off,
    Failed(String),
}

/// Why the keeper was asked something. It comes back with the answer.
pub enum Purpose {
    /// The caller hears once all that the keeper said before is stored and shown.
    Caller(Reply<Answer>),
    Recording(Recording, Reply<()>),
    /// To type onto the screen as it is then.
    Typing,
    Nothing,
}

pub enum Effect {
    ToKeeper(ToKeeper),
    /// To be answered with [`Input::Answered`].
    Ask(Query, Purpose),
    /// The keeper's greeting has had its effect, and it can be told what viewers want.
    Connected,
    /// To be answered with [`Input::Stored`].
    Persist(Write),
    Publish(Box<pane::Pane>),
    Reply(Box<dyn FnOnce() + Send>),
    /// To be answered with [`Input::Done`]. No input is taken from the backlog until then.
    Job(Job),
    /// Their effects are stored. To be answered with [`Input::HooksRemoved`].
    RemoveHooks(Vec<PathBuf>),
    /// Lets a waiting hook go with no opinion.
    ReleaseHook(PathBuf),
    /// Brings the copy of the record in the pane's folder up to date.
    SaveCopy,
    /// For the reader of the agents' records, beside the record's list of conversations.
    Conversations(Present),
    /// For the driver's clipboard.
    Clipboard(String),
    Checkpoint {
        worker: Worker,
        step: Step,
        is_awaited: bool,
    },
    /// Has the turn stopped, as a person would.
    Interrupt,
    /// A prompt from overpane itself.
    Tell {
        pane: PaneId,
        prompt: Prompt,
    },
}

/// One transaction. A pane has at most one under way.
pub struct Write {
    pub number: u64,
    pub record: Box<PaneRecord>,
    pub events: Vec<Happening>,
    pub turns: Vec<TurnChange>,
}

/// Work on files or on the process table, whose outcome the rules need before they go on.
pub enum Job {
    Survey(SurveyRequest),
    /// Finds a sandbox's program below the process that the keeper started.
    FindProgram(u32),
    /// Finds how an agent of this kind was typed into a shell.
    ReadCommand {
        pid: u32,
        kind: String,
    },
    AnswerHook {
        decision: String,
        hold: PathBuf,
        reply: Value,
    },
    /// Sets the line that the hook of the next prompt hands to the agent, or takes it away.
    WriteNotice(Option<String>),
    /// Takes a prompt back out of the terminal, if this process does not read it.
    TakeBackUnread {
        prompt: String,
        pid: u32,
    },
    SaveHostRule {
        whereabouts: Whereabouts,
        host: Pattern,
        choice: Option<Choice>,
    },
}

pub enum Done {
    Surveyed(Box<Survey>),
    ProgramFound(Pids),
    CommandRead(Option<TypedCommand>),
    HookAnswered { decision: String, result: Result<(), String> },
    NoticeWritten,
    Unread { prompt: String, was_taken_back: bool },
    HostRuleSaved(Result<(), Error>),
}

impl<T: Send + 'static> Reply<T> {
    pub(crate) fn with(self, result: Result<T, Error>) -> Effect {
        Effect::Reply(Box::new(move || self.send(result)))
    }
}
