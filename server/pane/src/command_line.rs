//! What overpane adds to an agent's command line and environment, and what it says if the agent rejects that.

use overpane_agents::hooks::Hooks;
use overpane_agents::hooks::shells::{RESUME_ARGUMENTS_VARIABLE, RESUME_VARIABLE, SEPARATOR, quoted};
use overpane_agents::manifest::Catalog;
use overpane_base::environment::Environment;
use overpane_shared::pane::Status;

use crate::PaneRecord;

/// Exit codes above this are signals.
const LAST_OWN_CODE: i32 = 128;

/// The program and its arguments for a pane's next start. It reads files.
pub fn build(record: &PaneRecord, catalog: &Catalog, hooks: &Hooks, env: &mut Environment) -> Vec<String> {
    let (mut argv, _) = with_conversation(record, catalog);
    hooks.take_shims_out(env);
    env.extend(typed_again(record, catalog).into_iter().flatten());
    hooks.inject_in_shell(catalog, &mut argv, env);
    if let Some(manifest) = record.agent.as_ref().and_then(|kind| catalog.get(kind))
        && let Some(dialect) = manifest.hooks.filter(|_| manifest.detect)
    {
        let direct = catalog.recognise(&argv).filter(|agent| agent.manifest.kind == manifest.kind);
        hooks.inject(dialect, &mut argv, direct.map(|agent| agent.program_at), env);
    }
    argv
}

/// Why the agent that a start names will have no hooks.
pub fn obstacle(
    record: &PaneRecord,
    catalog: &Catalog,
    hooks: &Hooks,
    env: &Environment,
) -> Option<&'static str> {
    hooks.obstacle(catalog.get(record.agent.as_ref()?).filter(|manifest| manifest.detect)?.hooks?, env)
}

/// Where the pane's next start must be, if one of its agent's flags has moved that.
pub fn moved_to<'a>(record: &'a PaneRecord, catalog: &Catalog) -> Option<&'a str> {
    record.conversation.moved_to(&*catalog.get(record.agent.as_ref()?)?, &record.argv)
}

/// The variables by which a shell starts the agent again that was typed into it.
fn typed_again(record: &PaneRecord, catalog: &Catalog) -> Option<[(String, String); 2]> {
    let typed = record.typed.as_ref().filter(|typed| typed.is_wanted())?;
    let (manifest, command) = (catalog.get(&typed.kind)?, typed.command.as_ref()?);
    let folder = record.conversation.moved_to(&manifest, &command.arguments).unwrap_or(&command.folder);
    let mut arguments = command.arguments.clone();
    record.conversation.arrange(&manifest, &mut arguments);
    let variables: String =
        command.env.iter().map(|(name, value)| format!("{name}={} ", quoted([value.as_str()]))).collect();
    let words = quoted(command.program.iter().chain(&arguments).map(String::as_str));
    Some([
        (RESUME_VARIABLE.to_owned(), format!("cd {} && {variables}{words}", quoted([folder]))),
        (RESUME_ARGUMENTS_VARIABLE.to_owned(), arguments.join(SEPARATOR)),
    ])
}

/// Also the manifest's key that added arguments. A one-shot run is simply run again.
pub(crate) fn with_conversation(
    record: &PaneRecord,
    catalog: &Catalog,
) -> (Vec<String>, Option<&'static str>) {
    let mut argv = record.argv.clone();
    let Some(manifest) =
        record.agent.as_ref().and_then(|kind| catalog.get(kind)).filter(|known| known.detect)
    else {
        return (argv, None);
    };
    let key = match catalog.recognise(&argv) {
        Some(agent) if agent.one_shot => None,
        Some(agent) => {
            let mut arguments = argv.split_off(agent.program_at + 1);
            let key = record.conversation.arrange(&manifest, &mut arguments);
            argv.extend(arguments);
            key
        }
        // A wrapper's own words are left alone, and it is trusted to pass on the rest.
        None => record.conversation.resuming(&manifest).map(|words| argv.extend(words)).map(|()| "resume"),
    };
    (argv, key)
}

/// For an agent that failed before it was ready.
pub(crate) fn suspicion(record: &PaneRecord, catalog: &Catalog) -> Option<String> {
    let has_failed = record.exit_code.is_some_and(|code| (1..=LAST_OWN_CODE).contains(&code));
    let is_suspect = record.status == Status::Exited && has_failed && record.is_untried;
    let manifest = catalog.get(record.agent.as_ref().filter(|_| is_suspect)?)?;
    let has_flags = manifest.hooks.is_some() && manifest.detect;
    let hooks = has_flags.then_some("its hooks (`hooks = false` leaves them out)");
    let conversation = with_conversation(record, catalog).1.map(|key| match key {
        "resume" => "its last conversation (`overpane resume --fresh` or `resume = []` leaves that out)",
        _ => "an id for its conversation (`new_session = []` leaves that out)",
    });
    let added = hooks.into_iter().chain(conversation).collect::<Vec<_>>();
    let (label, kind) = (&manifest.label, &manifest.kind);
    (!added.is_empty()).then(|| {
        let added = added.join(" and ");
        format!("{label} ended before it was ready. overpane gave it {added}; set this in {kind}.toml in the manifests' folder.")
    })
}
