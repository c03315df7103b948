//! What overpane knows of an agent as data: how to recognise it, and how to read its terminal.

mod approval;
mod catalog;
mod page;
mod parse;
mod recognise;
mod rule;
mod sandbox;
mod version;

use std::sync::{Arc, LazyLock};

pub use approval::ApprovalSign;
pub use catalog::Catalog;
use overpane_shared::agent::AgentState;
pub use overpane_shared::agent::ApprovalMode;
use overpane_shared::keys::KeyPress;
pub use page::{Page, rows_of_this_run};
pub use recognise::{Recognised, script_name};
pub use rule::Pattern;
pub(super) use rule::{On, Rule, When};
pub use sandbox::{Network, StateKind, StatePath, expand, variable};

use crate::kinds::Dialect;

const BUILT_IN: &str = "built-in";
/// The kind of a program with no manifest.
pub const GENERIC: &str = "program";

#[derive(Clone, Debug)]
pub struct Manifest {
    /// Its file's name, without `.toml`.
    pub kind: String,
    pub label: String,
    pub version: String,
    /// The agent's versions that it is known to fit.
    pub tested: Vec<String>,
    /// Where the agent shows its version as it starts.
    pub(super) banner: Option<Pattern>,
    /// `built-in`, or the user's file.
    pub origin: String,
    /// False if the user turned detection off; no machine is run then.
    pub detect: bool,
    pub hooks: Option<Dialect>,
    /// The names of its program. The first is the one to launch.
    pub programs: Vec<String>,
    pub packages: Vec<String>,
    one_shot: Vec<String>,
    pub(super) not_agent: Vec<String>,
    value_flags: Vec<String>,
    approval: approval::Approval,
    pub(super) notifications: Vec<Pattern>,
    /// Whether OSC 7501 counts.
    pub(super) status_reports: bool,
    /// A person has marked a program as an agent. Its state is a guess from whether it prints.
    pub is_guessed: bool,
    pub(super) bell: bool,
    pub(super) shell_marks: bool,
    pub(super) quiet_ms: Option<u64>,
    pub(super) ceiling_ms: u64,
    pub input_box: Option<Pattern>,
    /// Matches from the input box down, with faint text left out, when nothing is typed.
    pub empty_input: Option<Pattern>,
    /// Text that has a colour and follows a drawn cursor counts as faint.
    coloured_placeholder: bool,
    /// What stands in the input box for a long paste.
    pub pasted_input: Option<Pattern>,
    pub interrupt_keys: Vec<KeyPress>,
    /// The screen while the first of those keys would only leave a mode of the input box, and is pressed once more.
    pub insert_mode: Option<Pattern>,
    /// Pressed in turn, over and over, they empty the input box.
    pub clear_keys: Vec<KeyPress>,
    /// A prompt that is entered during a turn joins that turn, and cannot answer a dialog that opens meanwhile.
    pub steers: bool,
    /// Matches the message of a failure that is a rate limit or a usage limit.
    pub(super) rate_limit: Option<Pattern>,
    /// A screen on which it says that it goes on by itself after a limit.
    pub continues_itself: Option<Pattern>,
    /// A dialog in which it gives up a request, and the key that has it try again.
    pub retry_dialog: Option<Pattern>,
    pub retry_key: Option<KeyPress>,
    /// The whole of a request for permission that these two keys answer.
    pub dialog: Option<Pattern>,
    pub allow_key: Option<KeyPress>,
    pub deny_key: Option<KeyPress>,
    /// The choice in that dialog which allows more of the same, and its key.
    pub always_option: Option<Pattern>,
    pub always_key: Option<KeyPress>,
    /// After a denial it is back at its prompt, which can take the denial's message.
    pub denial_ends_turn: bool,
    /// Or else the key that denies with a message, and the box that opens for it.
    pub message_key: Option<KeyPress>,
    pub message_box: Option<Pattern>,
    /// Arguments with `{session}` in them: to go on with a conversation, and to name a new one.
    pub resume: Vec<String>,
    pub(super) new_session: Vec<String>,
    /// The flags and subcommands that choose a conversation, and the flags that give a first prompt.
    pub(super) session_words: Vec<String>,
    pub(super) prompt_flags: Vec<String>,
    /// Flags whose effect must not be repeated by a resume, such as making a worktree.
    pub(super) once_flags: Vec<String>,
    /// Variables that are no secrets, and are stored for a resume.
    pub keep_env: Vec<String>,
    /// Where it keeps its own files. Its conversations are in the first.
    pub state: Vec<StatePath>,
    /// The hosts that a sandbox lets it reach.
    pub network: Network,
    /// A screen on which the input box is up, but the resumed conversation has yet to be loaded.
    pub still_resuming: Option<Pattern>,
    /// Matches while its input box is up, but it cannot take a prompt yet.
    pub still_starting: Option<Pattern>,
    /// The first that matches wins.
    rules: Vec<Rule>,
}

impl Manifest {
    fn new(kind: &str) -> Self {
        Self {
            kind: kind.to_owned(),
            label: kind.to_owned(),
            version: "1".to_owned(),
            tested: Vec::new(),
            banner: None,
            origin: BUILT_IN.to_owned(),
            detect: true,
            hooks: None,
            programs: vec![kind.to_owned()],
            packages: Vec::new(),
            one_shot: Vec::new(),
            not_agent: vec!["--help".to_owned(), "--version".to_owned()],
            value_flags: Vec::new(),
            approval: Default::default(),
            notifications: vec![Pattern::anything()],
            status_reports: true,
            is_guessed: false,
            bell: false,
            shell_marks: false,
            quiet_ms: None,
            ceiling_ms: 30 * 60 * 1000,
            input_box: None,
            empty_input: None,
            coloured_placeholder: false,
            pasted_input: None,
            interrupt_keys: Vec::new(),
            insert_mode: None,
            clear_keys: Vec::new(),
            steers: false,
            rate_limit: None,
            continues_itself: None,
            retry_dialog: None,
            retry_key: None,
            dialog: None,
            allow_key: None,
            deny_key: None,
            always_option: None,
            always_key: None,
            denial_ends_turn: false,
            message_key: None,
            message_box: None,
            resume: Vec::new(),
            new_session: Vec::new(),
            session_words: Vec::new(),
            prompt_flags: Vec::new(),
            once_flags: Vec::new(),
            keep_env: Vec::new(),
            state: Vec::new(),
            network: Default::default(),
            still_resuming: None,
            still_starting: None,
            rules: Vec::new(),
        }
    }

    /// For a program with no manifest, whose state comes from standard sequences and reports alone.
    pub fn generic() -> Arc<Self> {
        static PROGRAM: LazyLock<Arc<Manifest>> = LazyLock::new(|| {
            let plain = Manifest::new(GENERIC);
            let label = "Program".to_owned();
            Arc::new(Manifest { label, programs: Vec::new(), bell: true, shell_marks: true, ..plain })
        });
        PROGRAM.clone()
    }

    /// The same, once a person has marked it as an agent.
    fn marked() -> Arc<Self> {
        static MARKED: LazyLock<Arc<Manifest>> = LazyLock::new(|| {
            let interrupt_keys = vec!["ctrl+c".parse().expect("it names a key")];
            let plain = Arc::unwrap_or_clone(Manifest::generic());
            Arc::new(Manifest { is_guessed: true, shell_marks: false, interrupt_keys, ..plain })
        });
        MARKED.clone()
    }

    /// Whether it has rules on lines of output, which need the raw bytes.
    pub fn wants_lines(&self) -> bool {
        self.rules(On::Line).next().is_some()
    }

    pub fn takes_prompts(&self) -> bool {
        self.is_guessed || self.detect && self.input_box.is_some() && self.empty_input.is_some()
    }

    pub(super) fn takes_value(&self, flag: &str) -> bool {
        self.value_flags.iter().any(|known| known == flag)
    }

    pub(super) fn is_generic(&self) -> bool {
        self.kind == GENERIC
    }

    /// Whether a screen that no rule matches is known not to be its prompt.
    pub(super) fn knows_its_prompt(&self) -> bool {
        self.rules(On::Screen).any(|rule| rule.state == AgentState::Ready && rule.reason.is_none())
    }

    pub(super) fn rules(&self, on: On) -> impl Iterator<Item = &Rule> {
        self.rules.iter().filter(move |rule| rule.on == on)
    }
}
