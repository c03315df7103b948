//! Reads a pull request, its checks and its comments from GitHub.

use std::collections::{HashMap, HashSet};

use overpane_base::secrets;
use overpane_shared::checks::Outcome;
use overpane_shared::pulls::{Pull, PullCheck, PullComment, State};
use serde_json::Value;

use super::gh::{Failure, Gh, Repository};
use crate::feedback::end_of;

const MOST_CHECKS: usize = 300;
const MOST_COMMENTS: usize = 300;

/// Of a comment or a check's summary, in bytes.
const LONGEST_TEXT: usize = 8 << 10;

/// How GitHub names an author who has been given rights in the repository.
const INSIDERS: [&str; 3] = ["OWNER", "MEMBER", "COLLABORATOR"];

const THREADS: &str = "query($owner: String!, $name: String!, $number: Int!, $endCursor: String) {
    repository(owner: $owner, name: $name) { pullRequest(number: $number) {
        reviewThreads(first: 100, after: $endCursor) {
            pageInfo { hasNextPage endCursor }
            nodes { isResolved comments(first: 1) { nodes { id } } }
        }
    } }
}";

/// Empty for anything else, as where an account has been deleted.
pub fn text(value: &Value) -> String {
    let text = value.as_str().unwrap_or_default();
    let kept = &text[..text.floor_char_boundary(LONGEST_TEXT)];
    kept.to_owned() + if kept.len() < text.len() { " […]" } else { "" }
}

/// Without its checks. `url` is the address by which it is known.
pub fn pull(url: &str, number: u32, said: &Value) -> Pull {
    let state = match said["state"].as_str() {
        _ if said["merged_at"].is_string() => State::Merged,
        Some("closed") => State::Closed,
        _ if said["draft"] == true => State::Draft,
        _ => State::Open,
    };
    let head =
        Some(text(&said["head"]["sha"])).filter(|id| id.bytes().all(|digit| digit.is_ascii_hexdigit()));
    Pull {
        number,
        url: url.to_owned(),
        title: text(&said["title"]),
        state,
        head: head.unwrap_or_default(),
        checks: None,
    }
}

/// Whose fork a pull request is from, unless its branch is in the repository itself.
pub fn fork(said: &Value) -> Option<String> {
    // A fork that has been deleted has no name.
    let origin = &said["head"]["repo"]["full_name"];
    let is_fork = !origin.is_string() || *origin != said["base"]["repo"]["full_name"];
    is_fork.then(|| said["head"]["user"]["login"].as_str().unwrap_or("a deleted account").to_owned())
}

/// Check runs, and the statuses that older services set. Failed ones come first.
pub async fn checks(gh: &Gh, repository: &Repository, commit: &str) -> Result<Vec<PullCheck>, Failure> {
    let runs: Vec<Value> = gh.pages(repository, &format!("commits/{commit}/check-runs")).await?;
    let statuses: Vec<Value> = gh.pages(repository, &format!("commits/{commit}/status")).await?;
    let runs = runs.iter().flat_map(|page| items(&page["check_runs"])).map(|run| PullCheck {
        name: text(&run["name"]),
        outcome: outcome(if run["status"] == "completed" { &run["conclusion"] } else { &run["status"] }),
        url: address(&run["html_url"]),
        summary: [text(&run["output"]["title"]), text(&run["output"]["summary"])]
            .join("\n")
            .trim()
            .to_owned(),
        job: run["id"].as_u64().filter(|_| run["app"]["slug"] == "github-actions"),
        is_cancelled: run["conclusion"] == "cancelled" || run["conclusion"] == "stale",
    });
    let statuses = statuses.iter().flat_map(|page| items(&page["statuses"])).map(|status| PullCheck {
        name: text(&status["context"]),
        outcome: outcome(&status["state"]),
        url: address(&status["target_url"]),
        summary: text(&status["description"]),
        job: None,
        is_cancelled: false,
    });
    let mut all: Vec<PullCheck> = runs.chain(statuses).collect();
    all.sort_by(|one, other| (other.outcome, &one.name).cmp(&(one.outcome, &other.name)));
    all.truncate(MOST_CHECKS);
    Ok(all)
}

/// `None` if there are none.
pub fn overall(checks: &[PullCheck]) -> Option<Outcome> {
    let worst = checks.iter().map(|check| check.outcome).max()?;
    let is_incomplete = worst == Outcome::Passed && checks.iter().any(|check| check.is_cancelled);
    Some(if is_incomplete { Outcome::NotRun } else { worst })
}

/// Those on lines, the reviews, and those on the pull request as a whole. Oldest first.
pub async fn comments(gh: &Gh, repository: &Repository, number: u32) -> Result<Vec<PullComment>, Failure> {
    let mut all = Vec::new();
    for path in [
        format!("pulls/{number}/comments"),
        format!("pulls/{number}/reviews"),
        format!("issues/{number}/comments"),
    ] {
        let pages: Vec<Vec<Value>> = gh.pages(repository, &path).await?;
        let id = |said: &Value, field: &str| said[field].as_u64();
        let by_id: HashMap<u64, &Value> =
            pages.iter().flatten().filter_map(|said| Some((id(said, "id")?, said))).collect();
        all.extend(pages.iter().flatten().filter_map(|said| {
            let (mut own, first) = (comment(&path, said)?, id(said, "in_reply_to_id"));
            let opening = first.and_then(|first| by_id.get(&first).copied());
            let began = opening.map_or_else(|| own.at.clone(), |opening| text(&opening["created_at"]));
            own.thread = own.place.as_ref().map(|_| text(&opening.unwrap_or(said)["node_id"]));
            Some(((began, first.or(id(said, "id"))), own))
        }));
    }
    all.sort_by(|(_, one), (_, other)| one.at.cmp(&other.at));
    all.drain(..all.len().saturating_sub(MOST_COMMENTS));
    all.sort_by(|(one, _), (other, _)| one.cmp(other));
    Ok(all.into_iter().map(|(_, comment)| comment).collect())
}

fn comment(list: &str, said: &Value) -> Option<PullComment> {
    let verdict = match said["state"].as_str() {
        Some("APPROVED") => Some("approved"),
        Some("CHANGES_REQUESTED") => Some("requested changes"),
        Some("PENDING" | "DISMISSED") => return None,
        _ => said["in_reply_to_id"].is_u64().then_some("in reply"),
    };
    let (body, line) = (text(&said["body"]), said["line"].as_u64().or(said["original_line"].as_u64()));
    let remark = match said["side"].as_str() {
        _ if said["line"].is_null() => " (outdated)",
        Some("LEFT") => " (of the old text)",
        _ => "",
    };
    let place = said["path"]
        .as_str()
        .map(|path| line.map_or(path.to_owned(), |line| format!("{path}:{line}{remark}")));
    // The hunk ends at the line that is meant.
    let meant =
        said["diff_hunk"].as_str().filter(|_| line.is_some()).and_then(|hunk| hunk.lines().last()?.get(1..));
    (verdict.is_some() || !body.trim().is_empty()).then(|| PullComment {
        key: secrets::hash(&format!("{list} {} {body}", said["id"]))[..16].to_owned(),
        author: said["user"]["login"].as_str().unwrap_or("a deleted account").to_owned(),
        is_strangers: !INSIDERS.iter().any(|insider| said["author_association"] == *insider),
        at: text(said.get("submitted_at").unwrap_or(&said["created_at"])),
        place,
        line: meant.map(|line| format!("{line:.200}")),
        verdict: verdict.map(str::to_owned),
        text: body,
        ..PullComment::default()
    })
}

/// Only GraphQL tells which threads are resolved, and to resolve one need not change the pull request's time.
pub async fn resolved_threads(
    gh: &Gh,
    repository: &Repository,
    number: u32,
) -> Result<HashSet<String>, Failure> {
    let pages = gh.query(repository, number, THREADS).await?;
    let threads = pages
        .iter()
        .flat_map(|page| items(&page["data"]["repository"]["pullRequest"]["reviewThreads"]["nodes"]));
    let resolved = threads.filter(|thread| thread["isResolved"] == true);
    Ok(resolved.map(|thread| text(&thread["comments"]["nodes"][0]["id"])).collect())
}

/// The end of what a job of GitHub Actions printed up to its last error, without the time on each line.
pub async fn log(gh: &Gh, repository: &Repository, job: u64) -> Result<String, Failure> {
    let path = format!("actions/jobs/{job}/logs");
    let log = match gh.call(repository, &path, &[]).await {
        // A newer gh prints no colours unless it is told to, and an older one does not know the flag.
        Err(Failure::Other(why)) if why.contains(ALLOW_COLOURS) => {
            gh.call(repository, &path, &[ALLOW_COLOURS]).await?
        }
        other => other?,
    };
    Ok(crate::blocking(move || Ok(up_to_the_error(&String::from_utf8_lossy(&log)))).await?)
}

const ALLOW_COLOURS: &str = "--allow-escape-sequences";

/// What follows it is the runner's tidying up.
fn up_to_the_error(log: &str) -> String {
    let mut lines: Vec<&str> = log.trim_start_matches('\u{feff}').lines().collect();
    lines.truncate(
        lines.iter().rposition(|line| line.contains("##[error]")).map_or(lines.len(), |last| last + 1),
    );
    for line in &mut lines {
        let timed = line.split_once(' ').filter(|(time, _)| time.parse::<jiff::Timestamp>().is_ok());
        *line = timed.map_or(*line, |(_, rest)| rest);
    }
    end_of(&lines.join("\n"))
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn outcome(word: &Value) -> Outcome {
    match word.as_str().unwrap_or_default() {
        "success" | "neutral" => Outcome::Passed,
        "failure" | "error" | "timed_out" | "startup_failure" | "action_required" => Outcome::Failed,
        "skipped" | "cancelled" | "stale" => Outcome::NotRun,
        _ => Outcome::Running,
    }
}

/// The page makes a link of it.
fn address(url: &Value) -> Option<String> {
    url.as_str().filter(|url| url.starts_with("https://") || url.starts_with("http://")).map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_cancelled_check_is_no_pass_and_a_skipped_one_is_no_obstacle() {
        let beside_a_pass = |is_cancelled| {
            let passed = PullCheck { outcome: Outcome::Passed, ..PullCheck::default() };
            overall(&[passed, PullCheck { is_cancelled, ..PullCheck::default() }])
        };
        assert_eq!([true, false].map(beside_a_pass), [Some(Outcome::NotRun), Some(Outcome::Passed)]);
    }

    #[test]
    fn a_comment_says_if_its_line_is_gone_and_a_dismissed_review_is_none() {
        let said = json!({"body": "No", "path": "a", "original_line": 2, "diff_hunk": "@@\n one\n+two", "in_reply_to_id": 1});
        let read = comment("", &said).unwrap();
        assert_eq!(read.heading(), "a deleted account (an outsider), in reply, a:2 (outdated)");
        assert_eq!(read.line.as_deref(), Some("two"));
        assert_eq!(comment("", &json!({"body": "No", "state": "DISMISSED"})), None);
    }
}
