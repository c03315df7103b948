//! The MCP tools.

use std::num::NonZero;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use overpane_shared::agent::{AgentState, Turn, Waited};
use overpane_shared::api::{Launch, Launcher, Text};
use overpane_shared::pane::{Limits, Pane, Status};
use overpane_shared::prompt::Prompt;
use overpane_shared::routes;
use overpane_shared::routes::queries::{ReadingQuery, RemovalQuery, WaitQuery};
use rmcp::handler::server::wrapper::Parameters;
use rmcp::schemars::{self, JsonSchema};
use rmcp::{tool, tool_router};
use serde::Deserialize;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::{Tools, words};

/// Agents give up on a tool after a minute or more.
const DEFAULT_SECONDS: u32 = 50;

/// A queue can be paused or emptied with no change of state.
const RECHECK: Duration = Duration::from_secs(2);

const MAX_LINES: usize = 2000;

/// In bytes.
const MAX_PATCH: usize = 100 << 10;

/// An error is a result too, which the model reads.
type Said = Result<String, String>;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Spawning {
    /// claude, codex, copilot, gemini, kimi, opencode, pi, qwen, or another kind that `list_agents` names.
    kind: String,
    /// What to call it. No other pane may have this name.
    name: Option<String>,
    /// Its first prompt, kept until it is ready. `wait` gives the answer.
    prompt: Option<String>,
    /// The folder that it works in. Yours if left out.
    cwd: Option<String>,
    /// A branch of that folder's repository. It works in a worktree of that branch, and both are made if need be.
    worktree: Option<String>,
    /// For its command line, such as ["--model", "NAME"].
    #[serde(default)]
    arguments: Vec<String>,
    /// End it once it has been idle for this long.
    idle_seconds: Option<NonZero<u32>>,
    /// End it this long after its start.
    total_seconds: Option<NonZero<u32>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Prompting {
    /// Its name or its pane's id, such as @tests or p7.
    agent: String,
    text: String,
    /// How long to wait. 50 if left out.
    timeout_seconds: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Messaging {
    /// Its name or its pane's id, such as @tests or p7.
    agent: String,
    text: String,
    /// If it is working and takes that, send it into the running turn instead of after it.
    #[serde(default)]
    steer: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Comparing {
    /// Its name or its pane's id.
    agent: String,
    /// Only how much each file changed.
    #[serde(default)]
    stat: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Waiting {
    /// Its name or its pane's id.
    agent: String,
    /// How long to wait. 50 if left out.
    timeout_seconds: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Reading {
    /// Its name or its pane's id.
    agent: String,
    /// This many last lines of history and screen, 2000 at most. Just the screen if left out.
    lines: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Naming {
    /// Its name or its pane's id.
    agent: String,
}

#[tool_router(vis = "pub(super)")]
impl Tools {
    /// Lists the agents with their states, which of them are available for a prompt, held spawns, and the kinds
    /// that can be spawned.
    #[tool(annotations(read_only_hint = true))]
    async fn list_agents(&self, stop: CancellationToken) -> Said {
        say(stop, async {
            let (panes, launcher): (Vec<Pane>, Launcher) =
                (self.client.call(routes::LIST_PANES).await?, self.client.call(routes::LAUNCHER).await?);
            Ok(words::roster(&panes, self.own_pane(), &launcher))
        })
        .await
    }

    /// Starts another agent in a pane of its own, as your child and with your approval mode. If too many run, it is
    /// held until there is room.
    #[tool]
    async fn spawn(&self, Parameters(asked): Parameters<Spawning>, stop: CancellationToken) -> Said {
        say(stop, async {
            let launcher: Launcher = self.client.call(routes::LAUNCHER).await?;
            let program =
                launcher.programs.iter().find(|program| program.agent.as_ref() == Some(&asked.kind));
            let cwd = overpane_base::home::expand_tilde(asked.cwd.as_deref().unwrap_or("."));
            let launch = Launch {
                // What the login shell lacks may be on the parent's PATH.
                argv: [
                    program.map_or(vec![asked.kind.clone()], |program| program.argv.clone()),
                    asked.arguments,
                ]
                .concat(),
                agent: Some(asked.kind),
                name: asked.name.map(|name| name.trim_start_matches('@').to_owned()),
                cwd: Some(std::path::absolute(cwd).context("cwd")?.to_string_lossy().into_owned()),
                prompt: asked.prompt,
                worktree: asked.worktree,
                limits: Limits { idle_seconds: asked.idle_seconds, total_seconds: asked.total_seconds },
                base_env: self.environment.clone(),
                ..Launch::default()
            };
            Ok(format!("Spawned {}", words::standing(&self.client.call(routes::LAUNCH.body(&launch)).await?)))
        })
        .await
    }

    /// Gives an agent a prompt, waits for that turn, and returns its answer. If the agent is starting or busy, the
    /// prompt waits for it.
    #[tool]
    async fn prompt(&self, Parameters(asked): Parameters<Prompting>, stop: CancellationToken) -> Said {
        let timeout = Some(asked.timeout_seconds.unwrap_or(DEFAULT_SECONDS).into());
        let prompt = Prompt { text: asked.text, queue: true, wait: true, timeout, ..Prompt::default() };
        say(stop, self.deliver(&asked.agent, prompt)).await
    }

    /// Sends an agent a message in your name without waiting for an answer, and says whether it was delivered,
    /// queued or refused.
    #[tool]
    async fn message(&self, Parameters(asked): Parameters<Messaging>, stop: CancellationToken) -> Said {
        let prompt = Prompt { text: asked.text, queue: true, steer: asked.steer, ..Prompt::default() };
        say(stop, self.deliver(&asked.agent, prompt)).await
    }

    /// Waits until an agent has nothing left to do, needs a person or ends. Returns its state and its last answer.
    #[tool(annotations(read_only_hint = true))]
    async fn wait(&self, Parameters(asked): Parameters<Waiting>, stop: CancellationToken) -> Said {
        let time = Duration::from_secs(asked.timeout_seconds.unwrap_or(DEFAULT_SECONDS).into());
        say(stop, self.until_at_rest(&asked.agent, Instant::now() + time)).await
    }

    /// Returns the text of an agent's terminal.
    #[tool(annotations(read_only_hint = true))]
    async fn read(&self, Parameters(asked): Parameters<Reading>, stop: CancellationToken) -> Said {
        say(stop, async {
            let route =
                routes::READ_PANE.of(&asked.agent).query(&ReadingQuery { history: asked.lines.is_some() });
            let Text { text } = self.client.call(route).await?;
            let lines: Vec<&str> = text.trim_end().lines().collect();
            Ok(lines[lines.len().saturating_sub(asked.lines.unwrap_or(MAX_LINES).min(MAX_LINES))..]
                .join("\n"))
        })
        .await
    }

    /// Returns what an agent that you spawned has changed in its worktree, as a patch against its base.
    #[tool(annotations(read_only_hint = true))]
    async fn diff(&self, Parameters(asked): Parameters<Comparing>, stop: CancellationToken) -> Said {
        say(stop, async {
            let patch = self.client.patch_of(&asked.agent, asked.stat).await?;
            Ok(match String::from_utf8_lossy(&patch[..patch.len().min(MAX_PATCH)]) {
                text if text.is_empty() => "It has changed nothing.".to_owned(),
                text if patch.len() > MAX_PATCH => {
                    format!("{text}\n[Cut here. Call it with `stat`, and read the files.]")
                }
                text => text.into_owned(),
            })
        })
        .await
    }

    /// Removes the panes of the agents that you spawned and that have finished, with their history. Their worktrees
    /// and branches stay.
    #[tool]
    async fn clear_finished(&self, stop: CancellationToken) -> Said {
        say(stop, async {
            let own = self.own_pane().context("this runs in no pane, so it has spawned nothing")?;
            let (panes, mut names): (Vec<Pane>, _) =
                (self.client.call(routes::LIST_PANES).await?, Vec::new());
            let is_child = |pane: &&Pane| pane.parent.is_some_and(|parent| parent.to_string() == own);
            for pane in panes.iter().filter(is_child).filter(|pane| words::has_finished(pane, &panes)) {
                let force = pane.status == Status::Running;
                self.client.call(routes::REMOVE_PANE.of(pane.id).query(&RemovalQuery { force })).await?;
                names.push(format!("@{}", pane.name));
            }
            Ok(if names.is_empty() {
                "None has finished.".to_owned()
            } else {
                format!("Removed {}.", names.join(", "))
            })
        })
        .await
    }

    /// Stops the turn of an agent that you spawned. The agent lives on.
    #[tool]
    async fn interrupt(&self, Parameters(asked): Parameters<Naming>, stop: CancellationToken) -> Said {
        say(stop, async {
            let pane = self.client.call(routes::INTERRUPT.of(&asked.agent)).await?;
            Ok(format!("Interrupted {}", words::standing(&pane)))
        })
        .await
    }

    /// Ends an agent that you spawned, or cancels a held one. Its pane stays readable.
    #[tool]
    async fn end(&self, Parameters(asked): Parameters<Naming>, stop: CancellationToken) -> Said {
        say(stop, async {
            Ok(format!("Ended {}", words::standing(&self.client.call(routes::KILL.of(&asked.agent)).await?)))
        })
        .await
    }
}

impl Tools {
    fn own_pane(&self) -> Option<&str> {
        self.environment.as_ref()?.get("OVERPANE_PANE").map(String::as_str)
    }

    async fn deliver(&self, agent: &str, prompt: Prompt) -> Result<String> {
        let receipt = self.client.prompt(agent, &prompt).await?;
        let pane: Option<Pane> = self.client.call(routes::SHOW_PANE.of(receipt.pane)).await.ok();
        words::receipt(&receipt, prompt.wait, pane.as_ref())
    }

    async fn until_at_rest(&self, agent: &str, deadline: Instant) -> Result<String> {
        let mut pane: Pane = self.client.call(routes::SHOW_PANE.of(agent)).await?;
        let id = pane.id;
        let wait = |until: &str, after, timeout| {
            routes::WAIT.of(id).query(&WaitQuery { until: until.to_owned(), after, timeout: Some(timeout) })
        };
        ensure!(self.own_pane() != Some(&pane.id.to_string()), "that is your own pane");
        let any = AgentState::ALL.map(AgentState::as_str).join(",");
        let mut waited: Waited = self.client.call(wait("exited", None, 0.0)).await?;
        loop {
            pane = self.client.call(routes::SHOW_PANE.of(id)).await?;
            let left = deadline.saturating_duration_since(Instant::now());
            if words::is_at_rest(&pane) {
                let turns: Vec<Turn> =
                    self.client.call(routes::LIST_TURNS.of(id).query(&Default::default())).await?;
                return Ok(words::outcome(&pane, turns.last()));
            } else if left.is_zero() {
                return Ok(format!("Timed out. {} Call `wait` again.", words::standing(&pane)));
            }
            waited =
                self.client.call(wait(&any, Some(waited.cursor), left.min(RECHECK).as_secs_f64())).await?;
        }
    }
}

/// A cancelled call drops its request, and so the server's wait.
async fn say(stop: CancellationToken, work: impl Future<Output = Result<String>>) -> Said {
    let result = stop.run_until_cancelled(work).await.context("cancelled").flatten();
    result.map_err(|error| format!("{error:#}"))
}
