//! Finds the state folder and the environment of the agent above, which may have cleared both for its MCP servers.

use overpane_base::environment::{self, Environment};
use overpane_base::home::Home;
use overpane_base::platform::processes::Table;

/// A keeper's command line names its state folder. `OVERPANE_HOME` comes first, as for any command.
pub fn find(mut home: Home) -> (Home, Option<Environment>) {
    let table = Table::default();
    let above = table.ancestors(std::process::id());
    let keeper = |(at, pid): (usize, &u32)| Some((at, table.keeper(*pid)?.1));
    // From a sandbox the keeper cannot be seen.
    let sandboxed = || Some((above.len(), std::fs::read_link(overpane_sandbox::STATE_LINK).ok()?));
    let Some((at, state)) = above.iter().enumerate().find_map(keeper).or_else(sandboxed) else {
        return (home, None);
    };
    if !home.is_custom && state.is_absolute() {
        home.state = state;
    }
    let inside = above[..at].iter().map(|pid| table.environment(*pid));
    // Agents also pass on some variables and not others, so this process's own are the last resort.
    (home, inside.chain([environment::own()]).find(|variables| variables.contains_key("OVERPANE_PANE")))
}
