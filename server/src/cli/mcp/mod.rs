//! `overpane mcp`: tools with which an agent works with others. Like any command, it calls the server's routes.

mod host;
mod tools;
mod words;

use std::sync::Arc;

use anyhow::{Context, Result};
use overpane_base::environment::Environment;
use overpane_base::home::Home;
use rmcp::model::{Implementation, ServerCapabilities, ServerConfig};
use rmcp::{ServerHandler, ServiceExt, tool_handler};

use super::client::Client;

pub const SKILL: &str = include_str!("SKILL.md");

const INSTRUCTIONS: &str = "Work with the other coding agents on this machine, each in a terminal that a person can \
    watch. Spawn one, give it work with `prompt`, and `end` it when you are finished with it. Only a person can answer \
    an agent's permission requests and questions.";

#[derive(Clone)]
struct Tools {
    client: Arc<Client>,
    /// For what it spawns. `None` leaves it to the login shell.
    environment: Option<Environment>,
}

/// It serves with no server running too, so that an agent keeps its tools through a restart.
pub async fn serve(home: Home) -> Result<()> {
    let (home, environment) = host::find(home);
    let tools = Tools { client: Arc::new(Client::new(home)), environment };
    let service = tools.serve(rmcp::transport::stdio()).await;
    service.context("an agent runs this command, and speaks MCP on its standard input")?.waiting().await?;
    Ok(())
}

#[tool_handler]
impl ServerHandler for Tools {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("overpane", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }
}
