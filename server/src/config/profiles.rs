//! Launch profiles: named commands from the configuration, started as `@NAME`.

use std::collections::BTreeMap;

use overpane_agents::manifest::{ApprovalMode, Catalog};
use overpane_shared::api::Launch;
use serde::Deserialize;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Profile {
    /// A manifest's name.
    pub agent: String,
    /// What starts it, if not the manifest's first program.
    #[serde(default)]
    command: Vec<String>,
    #[serde(default)]
    args: Vec<String>,
    #[serde(default)]
    env: BTreeMap<String, String>,
    approval: Option<ApprovalMode>,
}

/// A launch that names no profile stays as it is. Its own arguments and variables come after the profile's.
pub fn expand(
    profiles: &BTreeMap<String, Profile>,
    catalog: &Catalog,
    launch: &mut Launch,
) -> Result<(), String> {
    let Some(name) = launch.argv.first().and_then(|program| program.strip_prefix('@')) else { return Ok(()) };
    let Some(profile) = profiles.get(name) else {
        return Err(format!(
            "there is no [profiles.{name}] in the configuration that the server started with"
        ));
    };
    let kind = &profile.agent;
    let manifest =
        catalog.get(kind).ok_or_else(|| format!("profiles.{name}.agent: there is no agent {kind:?}"))?;
    let approval = profile.approval.map_or(Ok(&[][..]), |mode| {
        let lacking = || format!("profiles.{name}.approval: {kind} has no arguments for `{}`", mode.as_str());
        manifest.approval_arguments(mode).ok_or_else(lacking)
    })?;
    let command = if profile.command.is_empty() { &manifest.programs[..1] } else { &profile.command };
    launch.argv = [command, approval, &profile.args, &launch.argv[1..]].concat();
    launch.agent = Some(kind.clone());
    launch.env = profile.env.clone().into_iter().chain(std::mem::take(&mut launch.env)).collect();
    Ok(())
}
