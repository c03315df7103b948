//! How much an agent may do unasked: the arguments that choose that, and what a command line says of it.

use std::collections::BTreeMap;

use overpane_shared::agent::ApprovalMode;
use serde::Deserialize;

use super::{Catalog, Manifest};

/// A manifest's `[approval]`. All that begin with `m` list options as `--flag` or `--flag=value`, where a
/// last `*` stands for any ending.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Approval {
    ask: Option<Vec<String>>,
    edits: Option<Vec<String>>,
    never: Option<Vec<String>>,
    /// Variables, for an agent that has no arguments for the mode.
    ask_env: BTreeMap<String, String>,
    edits_env: BTreeMap<String, String>,
    means_ask: Vec<String>,
    means_edits: Vec<String>,
    means_never: Vec<String>,
    may_loosen: Vec<String>,
}

/// An option on a command line that bears on approvals.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ApprovalSign {
    /// As `--flag` or `--flag=value`.
    pub option: String,
    /// `None` if it selects no mode, and may allow anything.
    pub mode: Option<ApprovalMode>,
}

impl Manifest {
    /// What selects a mode, to go right after the program's name. `None` if the agent has no such arguments.
    pub fn approval_arguments(&self, mode: ApprovalMode) -> Option<&[String]> {
        match mode {
            ApprovalMode::Ask => self.approval.ask.as_deref(),
            ApprovalMode::Edits => self.approval.edits.as_deref(),
            ApprovalMode::Never => self.approval.never.as_deref(),
        }
    }

    /// What selects a mode that has no arguments. It is empty if nothing does.
    pub fn approval_variables(&self, mode: ApprovalMode) -> BTreeMap<String, String> {
        match mode {
            ApprovalMode::Ask => self.approval.ask_env.clone(),
            ApprovalMode::Edits => self.approval.edits_env.clone(),
            ApprovalMode::Never => BTreeMap::new(),
        }
    }

    /// The strictest that a launch names, which is the only one that it surely has. `argv` is the whole command line.
    pub fn approval_mode(
        &self,
        argv: &[String],
        env: &BTreeMap<String, String>,
        catalog: &Catalog,
    ) -> Option<ApprovalMode> {
        let is_set = |mode: &ApprovalMode| {
            let wanted = self.approval_variables(*mode);
            !wanted.is_empty() && wanted.iter().all(|(name, value)| env.get(name) == Some(value))
        };
        let by_variables = [ApprovalMode::Ask, ApprovalMode::Edits].into_iter().filter(is_set);
        self.signs_of_launch(argv, catalog).iter().filter_map(|sign| sign.mode).chain(by_variables).min()
    }

    fn signs_of_launch(&self, argv: &[String], catalog: &Catalog) -> Vec<ApprovalSign> {
        let start = catalog.recognise(argv).map_or(0, |agent| agent.program_at) + 1;
        self.approval_signs(argv.get(start..).unwrap_or_default())
    }

    /// `arguments` are those after the program's name.
    pub fn approval_signs(&self, arguments: &[String]) -> Vec<ApprovalSign> {
        let Approval { means_ask, means_edits, means_never, may_loosen, .. } = &self.approval;
        let lists = [
            (means_never, Some(ApprovalMode::Never)),
            (means_edits, Some(ApprovalMode::Edits)),
            (means_ask, Some(ApprovalMode::Ask)),
            (may_loosen, None),
        ];
        let sign = |option: String| {
            let fits = |listed: &String| {
                listed.strip_suffix('*').map_or(*listed == option, |start| option.starts_with(start))
            };
            let (_, mode) = lists.iter().find(|(list, _)| list.iter().any(fits))?;
            Some(ApprovalSign { option, mode: *mode })
        };
        self.options(arguments).into_iter().filter_map(sign).collect()
    }

    /// Whether a whole command line, the agent's own or its wrapper's, chooses `never`.
    pub fn turns_approvals_off(&self, argv: &[String], catalog: &Catalog) -> bool {
        self.signs_of_launch(argv, catalog).iter().any(|sign| sign.mode == Some(ApprovalMode::Never))
    }

    /// Each flag, with its value after a `=` however it was given.
    fn options(&self, arguments: &[String]) -> Vec<String> {
        let mut words = arguments.iter().take_while(|word| *word != "--");
        let mut options = Vec::new();
        while let Some(word) = words.find(|word| word.starts_with('-')) {
            options.push(match word.split_at_checked(2) {
                _ if self.takes_value(word) => {
                    format!("{word}={}", words.next().map_or("", |value| value.trim()))
                }
                Some((flag, value)) if self.takes_value(flag) => {
                    format!("{flag}={}", value.trim_start_matches('='))
                }
                _ => word.clone(),
            });
        }
        options
    }
}
