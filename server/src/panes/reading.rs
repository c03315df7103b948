//! Keeps the reader of conversations told of one pane, and shows in the pane what that has read.

use std::sync::Arc;

use overpane_agents::manifest::script_name;
use overpane_base::clock;
use overpane_base::environment::Environment;
use overpane_base::home::{expand_tilde, user_home};
use overpane_base::sync::locked;
use overpane_base::task_folder::TaskFolder;
use overpane_conversations::{Facts, News, Subject, Summary, Terms, has_reader};
use overpane_pane::conversations::Present;
use overpane_pane::{PaneRecord, Request};
use overpane_sandbox::Confinement;
use overpane_shared::pane::Pane;
use tokio::sync::mpsc::WeakUnboundedSender;

use super::Panes;
use super::handle::Command;

pub(super) struct Reading {
    runner: WeakUnboundedSender<Command>,
    /// What the reader was last told.
    told: Option<(Present, Facts)>,
    summary: Summary,
}

impl Reading {
    pub fn new(runner: WeakUnboundedSender<Command>) -> Self {
        Self { runner, told: None, summary: Summary::default() }
    }

    pub fn follow(&mut self, panes: &Panes, record: &PaneRecord, present: Present) {
        let (runner, facts) = (self.runner.clone(), facts(record, panes.task_of(record.start_folder())));
        let tell = move |news| {
            let command = match news {
                News::Summary(summary) => Command::Summary(Box::new(summary)),
                News::Answer { text, at } => Command::Request(Request::AnswerRecorded { answer: text, at }),
                News::Prompts(prompts) => Command::Request(Request::PromptsRecorded(prompts)),
                News::Found(held) => Command::Request(Request::ConversationFound(held)),
            };
            if let Some(runner) = runner.upgrade() {
                let _ = runner.send(command);
            }
        };
        self.told = Some((present.clone(), facts.clone()));
        self.note_holding(panes, record);
        panes.services.conversations.follow(Subject {
            pane: record.id,
            created: clock::parse(&record.created_at).unwrap_or(0),
            facts,
            terms: panes.terms(record),
            held: record.held.clone(),
            present,
            catalog: panes.catalog(),
            variables: record.sandbox.as_ref().map_or_else(|| variables(panes, record), Confinement::places),
            is_sandboxed: record.sandbox.is_some(),
            tell: Arc::new(tell),
        });
    }

    /// Notes which conversations the pane's agents are in, so that no second agent is started in one.
    pub fn note_holding(&self, panes: &Panes, record: &PaneRecord) {
        let current = self.told.iter().flat_map(|(present, _)| &present.current).map(|(id, _)| id.as_str());
        let ids = current.chain(record.conversation_id()).filter(|_| record.is_running());
        let ids: Vec<String> = ids.map(str::to_owned).collect();
        match ids.is_empty() {
            true => locked(&panes.holdings).remove(&record.id),
            false => locked(&panes.holdings).insert(record.id, ids),
        };
    }

    pub fn set_summary(&mut self, summary: Summary) {
        self.summary = summary;
    }

    /// Comes before each publication, which may also bring another name or task.
    pub fn complete(
        &mut self,
        pane: &mut Pane,
        panes: &Panes,
        record: &PaneRecord,
        task: Option<TaskFolder>,
    ) {
        match &self.told {
            Some((present, told)) if *told != facts(record, task) => {
                self.follow(panes, record, present.clone())
            }
            _ => self.note_holding(panes, record),
        }
        let kind = pane.agent.as_ref().map(|agent| &agent.kind).or(record.agent.as_ref());
        let is_readable = kind.and_then(|kind| panes.catalog().get(kind)).is_some_and(|it| has_reader(&it));
        pane.conversation_revision =
            (is_readable || !record.held.is_empty()).then_some(self.summary.revision);
        pane.agent.iter_mut().for_each(|agent| self.summary.show_in(&mut agent.activity));
    }
}

impl Panes {
    pub(super) fn terms(&self, record: &PaneRecord) -> Terms {
        let (sandbox, hosts) = record.sandbox.as_ref().map(Confinement::as_asked).unwrap_or_default();
        let catalog = self.catalog();
        let manifest = record.agent.as_ref().and_then(|kind| catalog.get(kind));
        let approval =
            manifest.and_then(|manifest| manifest.approval_mode(&record.argv, &record.env, &catalog));
        Terms { sandbox, hosts, approval, program: script_name(&record.argv).map(str::to_owned) }
    }
}

fn facts(record: &PaneRecord, task: Option<TaskFolder>) -> Facts {
    let own = Facts {
        name: record.name.clone(),
        folders: vec![record.start_folder().to_owned()],
        ..Facts::default()
    };
    let Some(task) = task else { return own };
    let folders = [own.folders, vec![task.project.to_string_lossy().into_owned()]].concat();
    Facts { task: task_name(&task), project: task.project_name, folders, name: own.name }
}

/// What a task's totals are listed under.
pub(super) fn task_name(task: &TaskFolder) -> String {
    format!("{}/{}", task.project_name, task.name)
}

/// For when its agent has ended before its own variables could be looked at.
fn variables(panes: &Panes, record: &PaneRecord) -> Environment {
    let mut base = Environment::from([("HOME".to_owned(), user_home().to_string_lossy().into_owned())]);
    base.extend(record.kept_env.clone());
    with_chosen(base, [&panes.services.config.env, &record.env])
}

/// A leading `~` in what a person has chosen is expanded, as it is for the pane itself.
pub(super) fn with_chosen(mut base: Environment, chosen: [&Environment; 2]) -> Environment {
    let expanded = |value: &String| expand_tilde(value).to_string_lossy().into_owned();
    base.extend(chosen.into_iter().flatten().map(|(name, value)| (name.clone(), expanded(value))));
    base
}
