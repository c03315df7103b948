//! The command line.

use std::num::NonZero;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use clap::{Args, Parser, Subcommand};
use overpane_shared::agent::AgentState;
use overpane_shared::geometry::Size;
use overpane_shared::keys::KeyPress;
use overpane_shared::usage::{Budget, Dollars};

use crate::remote;

/// Hosts the terminals of coding agents and shows them in a browser.
///
/// With no command, it serves on 127.0.0.1:7340 and opens the browser, signed in. If a server runs
/// already, it just opens it. PANE is an id, such as p7, or a name.
#[derive(Parser)]
#[command(name = "overpane", version)]
pub struct Cli {
    /// Print JSON instead of text for people
    #[arg(long, global = true)]
    pub json: bool,
    #[command(subcommand)]
    pub command: Option<Command>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run the server in the foreground
    Serve {
        #[command(flatten)]
        flags: remote::Flags,
        /// Do not open a browser
        #[arg(long)]
        no_open: bool,
    },
    /// Stop the server; panes live on
    Stop {
        /// End every pane's program too
        #[arg(long)]
        kill: bool,
    },
    #[command(flatten)]
    People(super::people::Command),
    /// Start a program in a new pane, with this folder and environment, and print the pane's id
    Run(Run),
    /// Add, list and remove projects
    #[command(subcommand)]
    Project(super::projects::ProjectCommand),
    /// List, adopt and archive tasks
    #[command(subcommand)]
    Task(super::tasks::TaskCommand),
    /// List the panes
    Ls,
    /// Describe a pane
    Show { pane: String },
    /// Print a pane's screen as text
    Read {
        pane: String,
        /// Print its history above it
        #[arg(long)]
        history: bool,
    },
    /// Type text into a pane, exactly as given
    Send {
        pane: String,
        #[arg(allow_hyphen_values = true)]
        text: String,
    },
    /// Press named keys in a pane, such as enter, ctrl+c or shift+tab
    Keys {
        pane: String,
        #[arg(required = true, value_parser = key_name)]
        keys: Vec<String>,
    },
    /// Set a pane's size, such as 80x24
    Resize { pane: String, size: Size },
    /// Give a pane another name
    Rename { pane: String, name: String },
    /// End a pane's program; the pane stays readable
    Kill { pane: String },
    /// Remove a pane and its history
    Rm {
        pane: String,
        /// End its program if it is running
        #[arg(long, short)]
        force: bool,
    },
    /// Start an exited or dormant pane again, below its history
    Resume {
        #[arg(required_unless_present = "all")]
        pane: Option<String>,
        /// Resume every dormant pane
        #[arg(long, conflicts_with = "pane")]
        all: bool,
        /// Do not go on with the agent's conversation
        #[arg(long, conflicts_with = "all")]
        fresh: bool,
    },
    /// End a pane's program and start it again, below its history
    Restart {
        pane: String,
        /// Do not go on with the agent's conversation
        #[arg(long)]
        fresh: bool,
    },
    /// Use a pane from this terminal
    Attach {
        pane: String,
        /// The key that leaves the pane running and returns here
        #[arg(long, value_name = "KEY", default_value = "ctrl+\\", value_parser = key_name)]
        detach_key: String,
    },
    /// Print the event log, oldest first
    Events {
        /// Start after this event
        #[arg(long, value_name = "CURSOR")]
        after: Option<String>,
        /// Keep printing events as they come
        #[arg(long, short)]
        follow: bool,
    },
    /// Say why a pane's agent is in its state, or list the states in a recording
    Explain {
        #[arg(required_unless_present = "cast", conflicts_with = "cast")]
        pane: Option<String>,
        /// An asciicast to replay. It needs no server
        #[arg(long, value_name = "FILE", requires = "agent")]
        cast: Option<PathBuf>,
        /// The agent in the recording, such as claude; program for one with no manifest
        #[arg(long, value_name = "KIND", requires = "cast")]
        agent: Option<String>,
    },
    /// Give a pane's agent a prompt, once its input box is up and empty
    Prompt(super::prompts::Send),
    /// List or change the prompts that wait for a pane's agent
    Queue {
        pane: String,
        #[command(subcommand)]
        change: Option<super::prompts::Change>,
    },
    /// Stop the turn of a pane's agent, and pause its queue
    Interrupt { pane: String },
    /// List what agents ask of a person: permissions, questions and plans
    Decisions,
    /// Answer a decision
    Answer(super::decisions::Answering),
    /// List the hosts that a pane's sandbox may reach and has reached, or allow or deny one
    Network(super::network::Network),
    /// Send an agent a message: at once if it can take one, and otherwise through its queue
    Message {
        #[arg(value_name = "@NAME")]
        pane: String,
        /// The message, or - to read it from standard input
        #[arg(allow_hyphen_values = true)]
        text: String,
        /// If it is working and takes that, send it into the running turn
        #[arg(long)]
        steer: bool,
    },
    #[command(flatten)]
    Inbox(super::inbox::Command),
    #[command(flatten)]
    Alerts(super::alerts::Command),
    /// Show or set the most that a pane may spend
    Budget {
        pane: String,
        #[command(flatten)]
        flags: super::budgets::Flags,
    },
    /// Print what a pane's task has changed since its base
    Diff {
        pane: String,
        /// Only how much each file changed
        #[arg(long)]
        stat: bool,
    },
    /// Serve the tools for working with other agents, over MCP on standard input and output
    Mcp,
    /// Reach other machines from this one
    #[command(subcommand)]
    Host(super::hosts::Command),
    /// Be the far end of a hub's link, on standard input and output
    Stdio,
    /// Print a skill file that tells an agent how to work with others
    Skill,
    /// Wait until a pane's agent, or any or all of several, is in one of some states
    Wait(super::wait::Wait),
    /// Follow a program that has no manifest as an agent: working while it prints, and waiting once it is quiet
    Mark {
        pane: String,
        /// No longer
        #[arg(long)]
        off: bool,
    },
    /// Print a one-time link to the app that a pane or a task serves
    Preview(super::previews::Preview),
    /// Print an agent's prompts and answers
    Turns {
        pane: String,
        /// Only those that hold this text
        #[arg(long, value_name = "TEXT")]
        search: Option<String>,
    },
    #[command(flatten)]
    Conversations(super::conversations::Command),
    /// From inside a pane, set the state of the script that runs this
    Report(Report),
    #[command(flatten)]
    Recordings(super::recordings::Command),
    /// Add hooks to agents' own settings, for those that get none from their launch
    #[command(subcommand)]
    Hooks(HooksAction),
    /// Have systemd or launchd keep the server running
    #[command(subcommand)]
    Service(Service),
    /// Check the installation, and say how to mend what is wrong
    Doctor,
    /// Print the HTTP API's OpenAPI description. It needs no server
    Openapi,
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Print the help of every command, as Markdown
    #[command(hide = true)]
    Reference,
    /// Claude Code's status line, which reads its quota and runs your own
    #[command(hide = true)]
    StatusLine,
    /// A pane's own process. The arguments are there for whoever reads the process table
    #[command(hide = true)]
    Keeper { pane: String, state: Option<PathBuf> },
    /// A step between a keeper and its sandboxed program
    #[command(hide = true)]
    Sandbox {
        stage: String,
        #[arg(last = true)]
        argv: Vec<String>,
    },
}

#[derive(Args)]
pub struct Run {
    /// [default: the program's name]
    #[arg(long)]
    pub name: Option<String>,
    /// Start it on this host, with the environment and the home folder of the login there
    #[arg(long, value_name = "NAME")]
    pub host: Option<String>,
    /// The folder to start in [default: this one]
    #[arg(long, value_name = "DIR")]
    pub cwd: Option<PathBuf>,
    /// Start in a worktree of this branch of the folder's repository. Both are made if need be
    #[arg(long, value_name = "BRANCH")]
    pub worktree: Option<String>,
    #[arg(long, default_value_t)]
    pub size: Size,
    /// Set a variable. Unlike the rest of the environment, it is stored for a resume
    #[arg(long, value_name = "K=V", value_parser = variable)]
    pub env: Vec<(String, String)>,
    /// The agent behind a wrapper, such as claude; or `program`, to follow any other as an agent
    #[arg(long, value_name = "KIND")]
    pub agent: Option<String>,
    /// Go on with a past conversation, in its folder and with its sandbox and approval mode. It needs no program
    #[arg(long = "continue", value_name = "ID", conflicts_with = "worktree")]
    pub conversation: Option<String>,
    /// The agent's first prompt. It is kept until the agent is ready
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub prompt: Option<String>,
    #[command(flatten)]
    pub recording: super::recordings::Flags,
    /// Confine it: only its task's folder and branch can change, keys are hidden, and only allowed hosts are reached
    #[arg(long)]
    pub sandbox: bool,
    /// A sandbox that may also reach this host: example.org, example.org:443 or *.example.org
    #[arg(long, value_name = "HOST[:PORT]", conflicts_with = "no_network")]
    pub allow_host: Vec<String>,
    /// A sandbox that may reach any host, and this machine's own services
    #[arg(long, conflicts_with = "no_network")]
    pub open_network: bool,
    /// A sandbox with no network
    #[arg(long)]
    pub no_network: bool,
    /// No sandbox, although its project has one by default
    #[arg(long, conflicts_with_all = ["sandbox", "no_network", "allow_host", "open_network"])]
    pub no_sandbox: bool,
    /// End the agent once it has been idle for this long
    #[arg(long, value_name = "SECONDS")]
    pub idle_limit: Option<NonZero<u32>>,
    /// End the program this long after its start
    #[arg(long, value_name = "SECONDS")]
    pub time_limit: Option<NonZero<u32>>,
    /// Go on by itself after a usage limit [default: as its project says]
    #[arg(long)]
    pub keep_going: bool,
    /// Interrupt it and pause its queue at this many tokens, such as 500k or 2M
    #[arg(long, value_name = "COUNT", value_parser = Budget::parse_tokens)]
    pub budget_tokens: Option<NonZero<u64>>,
    /// The same at this estimated cost in dollars
    #[arg(long, value_name = "AMOUNT", value_parser = Budget::parse_dollars)]
    pub budget_usd: Option<Dollars>,
    /// The program and its arguments, run with no shell. @NAME stands for a profile's
    #[arg(required_unless_present = "conversation", trailing_var_arg = true)]
    pub argv: Vec<String>,
}

#[derive(Args)]
pub struct Report {
    /// Such as working, needs_you, done or failed; or clear
    pub state: Reported,
    /// Such as permission or question
    #[arg(long)]
    pub reason: Option<String>,
    /// What it is doing, asks for, or failed at
    #[arg(long, value_name = "TEXT")]
    pub message: Option<String>,
}

/// `None` takes back the last report.
#[derive(Clone)]
pub struct Reported(pub Option<AgentState>);

impl FromStr for Reported {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        (text != "clear").then(|| text.parse()).transpose().map(Self)
    }
}

#[derive(Subcommand)]
pub enum HooksAction {
    /// Add them. Later releases keep them up to date
    Install {
        /// claude, copilot, gemini, kimi, opencode, pi or qwen [default: those that are installed]
        agents: Vec<String>,
        /// Do not ask first
        #[arg(long, short)]
        yes: bool,
    },
    /// Take them out again
    Uninstall { agents: Vec<String> },
}

#[derive(Subcommand)]
pub enum Service {
    /// Write a user service and start it. Restarting it leaves panes alive
    Install,
    /// Stop the service and remove it. Panes live on
    Uninstall,
}

fn key_name(name: &str) -> Result<String, String> {
    name.parse::<KeyPress>().map(|_| name.to_owned()).map_err(|error| error.to_string())
}

fn variable(text: &str) -> Result<(String, String), &'static str> {
    let pair = text.split_once('=').filter(|(key, _)| !key.is_empty());
    pair.map(|(key, value)| (key.to_owned(), value.to_owned())).ok_or("write it as NAME=VALUE")
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    text.parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or("give a number of seconds")
}
