//! Projects and tasks, on real repositories.

mod archiving;
mod bases;
mod conditions;
mod configurations;
mod keeping;
mod layouts;
mod making;
mod merging;
mod model;
mod scripts;
mod turns;
mod unarchiving;
mod undo;
pub mod work;

use overpane_e2e::repo::Repo;
use overpane_e2e::server::Server;
use overpane_shared::workspace::{Task, TaskDetails};

/// A space, both quotes, a leading dash, and letters beyond ASCII.
const ODD: &str = "-it's \"größer\" 名";

fn tasks(server: &Server) -> Vec<Task> {
    serde_json::from_str(&server.ok(&["task", "ls", "--json"])).unwrap()
}

fn details(server: &Server, task: &str) -> TaskDetails {
    serde_json::from_str(&server.ok(&["task", "show", "--json", task])).unwrap()
}

fn history(server: &Server, task: &str) -> String {
    details(server, task).history.iter().map(|entry| format!("{}: {}\n", entry.by, entry.text)).collect()
}

/// The worktree of a new task, whose one pane has exited.
fn worktree<'a>(server: &'a Server, project: &Repo, branch: &str) -> Repo<'a> {
    let pane = server.run(&["--cwd", project.folder(), "--worktree", branch, "--", "true"]);
    Repo::at(server, server.wait_for_exit(&pane).cwd)
}

/// Numbered lines, of which each in `changed` has that text in place of its own.
fn lines(changed: &[(usize, &str)]) -> String {
    let text = |number| changed.iter().find(|(at, _)| *at == number).map(|(_, text)| format!("{text}\n"));
    (1..=20).map(|number| text(number).unwrap_or(format!("line {number}\n"))).collect()
}
