//! Gives a spawned agent its parent's approval mode, and never a looser one.

use overpane_agents::manifest::{ApprovalMode, ApprovalSign, Catalog};
use overpane_base::environment::Environment;

/// What the parent's command line and its hooks say of approvals.
#[derive(Default)]
pub struct ParentApprovals {
    kind: String,
    signs: Vec<ApprovalSign>,
    reported: Option<ApprovalMode>,
}

impl ParentApprovals {
    /// `None` if this is no agent's command line.
    pub fn of(argv: &[String], catalog: &Catalog) -> Option<Self> {
        let agent = catalog.recognise(argv)?;
        let signs = agent.manifest.approval_signs(&argv[agent.program_at + 1..]);
        Some(Self { kind: agent.manifest.kind.clone(), signs, reported: None })
    }

    /// With the mode that it is in now, by its hooks.
    pub fn reporting(self, reported: Option<ApprovalMode>) -> Self {
        Self { reported, ..self }
    }

    /// The strictest that it may be in. Only its command line can give it `never`, and settings that nobody knows count
    /// as `ask`.
    fn mode(&self) -> ApprovalMode {
        match (self.signs.iter().filter_map(|sign| sign.mode).min(), self.reported) {
            (Some(chosen), reported) => chosen.min(reported.unwrap_or(chosen)),
            (None, reported) => reported.unwrap_or(ApprovalMode::Ask).min(ApprovalMode::Edits),
        }
    }

    /// Checks a child's command line and adds the mode to it. `named` is the agent behind a wrapper.
    /// It gives a note if the mode could not be passed on, and fails with the reason for a refusal.
    pub fn pass_on(
        &self,
        argv: &mut Vec<String>,
        env: &mut Environment,
        named: Option<&str>,
        catalog: &Catalog,
    ) -> Result<Option<String>, String> {
        let mode = self.mode();
        let direct = catalog.recognise(argv);
        let manifest = direct.as_ref().map(|agent| agent.manifest.clone());
        let Some(manifest) = manifest.or_else(|| catalog.get(named?)) else { return Ok(None) };
        let start = direct.as_ref().map_or(0, |agent| agent.program_at) + 1;
        let signs = manifest.approval_signs(&argv[start..]);
        // An option that the parent has too may be repeated, unless it chooses a mode that the parent has left.
        let has_left =
            |sign: &ApprovalSign| self.reported == Some(ApprovalMode::Ask) && sign.option.contains("-mode=");
        let is_within = |sign: &&ApprovalSign| {
            sign.mode.unwrap_or(ApprovalMode::Never) <= mode
                || (manifest.kind == self.kind
                    && self.signs.contains(sign)
                    && sign.mode.is_none()
                    && !has_left(sign))
        };
        if let Some(sign) = signs.iter().find(|sign| !is_within(sign)) {
            let own = mode.as_str();
            return Err(format!(
                "{} could loosen approvals beyond the parent's mode, which is {own}. Leave it out",
                sign.option
            ));
        }
        let has_chosen = |sign: &ApprovalSign| {
            sign.mode.is_some() || mode == ApprovalMode::Never || sign.option.contains("-mode=")
        };
        if signs.iter().any(has_chosen) {
            return Ok(None);
        }
        let variables = manifest.approval_variables(mode);
        if !variables.is_empty() {
            env.extend(variables);
            return Ok(None);
        }
        let Some(arguments) = manifest.approval_arguments(mode).filter(|_| direct.is_some()) else {
            let mode = mode.as_str();
            return Ok(Some(format!(
                "It cannot be given its parent's approval mode, {mode}, so its own settings decide"
            )));
        };
        argv.splice(start..start, arguments.iter().cloned());
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spawn(parent: &str, child: &str) -> String {
        let (catalog, _) = Catalog::load(tempfile::tempdir().unwrap().path());
        let words = |line: &str| line.split(' ').map(str::to_owned).collect::<Vec<_>>();
        let (approvals, mut argv) = (ParentApprovals::of(&words(parent), &catalog).unwrap(), words(child));
        let named = child.starts_with("wrap").then_some("codex");
        let (mut env, reported) = (Environment::new(), parent.split_once(" now ").map(|(_, mode)| mode));
        let reported = reported.map(|mode| serde_json::from_value(mode.into()).unwrap());
        match approvals.reporting(reported).pass_on(&mut argv, &mut env, named, &catalog) {
            Ok(None) => env.into_keys().chain(argv).collect::<Vec<_>>().join(" "),
            Ok(Some(_)) => "noted".to_owned(),
            Err(why) => format!("no {}", why.split(' ').next().unwrap()),
        }
    }

    #[test]
    fn a_child_gets_its_parents_mode_or_a_stricter_one_of_its_choice() {
        let cases = [
            ("claude", "codex", "codex --sandbox read-only --ask-for-approval on-request"),
            ("claude now ask", "claude", "claude --permission-mode manual"),
            ("claude now never", "claude", "claude --permission-mode acceptEdits"),
            ("claude --dangerously-skip-permissions now ask", "claude", "claude --permission-mode manual"),
            (
                "claude --dangerously-skip-permissions now edits",
                "claude --dangerously-skip-permissions",
                "no --dangerously-skip-permissions",
            ),
            (
                "claude --permission-mode auto now ask",
                "claude --permission-mode=auto",
                "no --permission-mode=auto",
            ),
            ("claude", "codex --yolo", "no --yolo"),
            ("claude", "gemini --approval-mode auto_edit", "no --approval-mode=auto_edit"),
            ("claude", "codex -s read-only", "codex -s read-only"),
            ("claude", "wrap --yolo", "no --yolo"),
            ("claude", "make --yolo", "make --yolo"),
            ("codex -a never", "claude --dangerously-skip-permissions", "no --dangerously-skip-permissions"),
            (
                "codex -s workspace-write",
                "env A=1 claude hi",
                "env A=1 claude --permission-mode acceptEdits hi",
            ),
            ("codex -s workspace-write", "claude --allowedTools Bash", "no --allowedTools=Bash"),
            ("codex -s read-only", "opencode", "OPENCODE_PERMISSION opencode"),
            ("codex -s read-only", "wrap", "noted"),
            ("gemini -y", "opencode", "opencode --auto"),
            ("gemini -y", "codex -a never", "codex -a never"),
            ("gemini -y", "claude --permission-mode plan", "claude --permission-mode plan"),
            (
                "claude --permission-mode auto",
                "claude --permission-mode=auto",
                "claude --permission-mode=auto",
            ),
        ];
        for (parent, child, expected) in cases {
            assert_eq!(spawn(parent, child), expected, "{parent} spawns {child}");
        }
    }
}
