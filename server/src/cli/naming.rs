//! Turns what a person calls a task or a project into what a route takes for it. In a route a number is an id, but it can be a name too.

use anyhow::{Result, bail, ensure};
use overpane_shared::hosts::LOCAL;
use overpane_shared::routes;
use overpane_shared::workspace::{Project, Task};

use super::client::Client;

/// Before a number that is meant as an id.
const ID: &str = "id=";

pub async fn project(client: &Client, word: &str) -> Result<String> {
    let known = async |host: &str| {
        let all: Vec<Project> = client.call(routes::LIST_PROJECTS.on(host)).await?;
        Ok(all.into_iter().map(|project| (project.id.0, project.name, project.host == host)).collect())
    };
    resolve("project", word, known).await
}

/// The name of an archived task counts only if `is_archived_meant`.
pub async fn task(client: &Client, word: &str, is_archived_meant: bool) -> Result<String> {
    let known = async |host: &str| {
        let all: Vec<Task> = client.call(routes::LIST_TASKS.on(host)).await?;
        Ok(all
            .into_iter()
            .map(|task| (task.id.0, task.name, task.archived_at.is_none() || is_archived_meant))
            .collect())
    };
    resolve("task", word, known).await
}

/// `known` gives a host's ids and names, and whether each name counts.
async fn resolve(
    kind: &str,
    word: &str,
    known: impl AsyncFn(&str) -> Result<Vec<(u32, String, bool)>>,
) -> Result<String> {
    ensure!(!word.is_empty(), "the {kind}'s id or name is empty");
    if let Some(id) = word.strip_prefix(ID).and_then(|id| id.parse::<u32>().ok()) {
        return Ok(id.to_string());
    }
    let (host, name) = word.split_once(':').unwrap_or((LOCAL, word));
    let as_written = word.to_owned();
    let Ok(number) = name.parse::<u32>() else { return Ok(as_written) };
    // What comes before a colon may be no host, but part of a name.
    let all = if host == LOCAL { known(host).await? } else { known(host).await.unwrap_or_default() };
    let own_id = |id: u32| if host == LOCAL { id } else { overpane_shared::hosts::on_host(id, 0) };
    let by_name = all.iter().find(|(id, own, counts)| *counts && own == name && own_id(*id) != number);
    match (all.iter().find(|(id, ..)| own_id(*id) == number), by_name) {
        (Some((first, other, _)), Some((second, ..))) => bail!(
            "{word} is ambiguous: it is the id of the {kind} {other:?}, and the name of another. Write {ID}{first} \
             for the first, or {ID}{second} for the second"
        ),
        _ => Ok(as_written),
    }
}
