//! Hears from a sandbox's supervisor, and makes a card of each host that is asked about.

use overpane_base::Error;
use overpane_base::host_pattern::Pattern;
use overpane_sandbox::network::cards::{ALERT_ENTRY, HostCard};
use overpane_sandbox::report::Report;
use overpane_shared::agent::AgentState;
use overpane_shared::decision::{Answer, Answered, Choice};
use overpane_shared::pane::Happening;
use overpane_shared::sandbox::HostRule;

use crate::context::Context;
use crate::{Effect, Job, Reply, SandboxFiles, notices};

#[derive(Default)]
pub struct Network {
    /// From the last survey of files.
    files: Option<SandboxFiles>,
    saving: Option<Rule>,
}

/// One that is on its way into the file that all sandboxes read.
struct Rule {
    host: Pattern,
    choice: Option<Choice>,
    by: String,
    request_id: Option<String>,
    reply: Box<dyn FnOnce(Result<(), Error>) -> Effect + Send>,
}

impl Network {
    pub fn set_files(&mut self, files: Option<SandboxFiles>) {
        self.files = files;
    }

    /// Brings what is shown of the sandbox, and its cards, up to date.
    pub fn hear_supervisor(&mut self, cx: &mut Context) {
        let (id, is_running, watched, now) =
            (cx.id(), cx.record.is_running(), cx.is_watched(), cx.now().millis);
        let (Some(sandbox), Some(SandboxFiles { report, answers })) = (&mut cx.record.sandbox, &self.files)
        else {
            return;
        };
        let Report { doings, mut questions } = report.clone();
        let is_unanswered = |host: &Pattern| {
            host.target().is_some_and(|it| answers.allow(&sandbox.whereabouts, &it).is_none())
        };
        questions.retain(|question| is_running && is_unanswered(&question.host));
        let why =
            if is_running { "the host was allowed or denied elsewhere" } else { "its sandbox has ended" };
        let had_cards = sandbox.cards.decisions(id).next().is_some();
        let mut events = sandbox.cards.follow(id, questions, why, now);
        // One alert stands for all that wait.
        if let Some(Happening::Asked { summary, .. }) = events.first().filter(|_| !had_cards) {
            events.push(Happening::Alert {
                kind: "sandbox".to_owned(),
                label: "Sandbox".to_owned(),
                entry: ALERT_ENTRY,
                state: AgentState::NeedsYou,
                reason: Some("permission".to_owned()),
                message: Some(summary.clone()),
                watched,
            });
        }
        let (shown, answers) = (&mut sandbox.shown, answers.counting_in(&sandbox.whereabouts));
        let problem = doings.git_problem.clone().filter(|_| doings.git_problem != shown.doings.git_problem);
        if shown.doings != doings || shown.answers != answers {
            (shown.doings, shown.answers) = (doings, answers);
            cx.journal.mark_changed();
        }
        events.into_iter().for_each(|event| cx.log(event));
        problem.into_iter().for_each(|problem| tell_own_agent(cx, &format!("In this sandbox, {problem}.")));
    }

    pub fn answer(
        &mut self,
        cx: &mut Context,
        card: HostCard,
        id: String,
        answer: Answer,
        by: String,
        reply: Reply<Answered>,
    ) {
        match card {
            _ if answer.message.is_some() || !answer.answers.is_empty() => {
                let why = format!("{id} is not answered: it takes a choice, and nothing else");
                cx.reply(reply, Err(Error::Invalid(why)));
            }
            HostCard { ending: Some(ending), .. } => cx.reply(reply, ending.repeated(&id, &answer)),
            HostCard { question, .. } => {
                let answered = Answered { id, choice: answer.choice, by: by.clone() };
                let reply = Box::new(|saved: Result<(), Error>| reply.with(saved.map(|()| answered)));
                let (host, choice) = (question.host, Some(answer.choice));
                self.save(cx, Rule { host, choice, by, request_id: answer.request_id, reply });
            }
        }
    }

    pub fn rule_on_host(
        &mut self,
        cx: &mut Context,
        HostRule { host, choice }: HostRule,
        by: String,
        reply: Reply<()>,
    ) {
        match host.parse() {
            Ok(host) => self.save(
                cx,
                Rule { host, choice, by, request_id: None, reply: Box::new(|saved| reply.with(saved)) },
            ),
            Err(why) => cx.reply(reply, Err(Error::Invalid(why))),
        }
    }

    /// Logs the rule. The caller is answered by [`Self::reply`], once the files have been read again.
    pub fn saved(&mut self, cx: &mut Context, result: Result<(), Error>) {
        let (id, Some(rule), Some(sandbox)) = (cx.id(), &self.saving, &mut cx.record.sandbox) else { return };
        if result.is_err() {
            return self.reply(cx, result);
        }
        let Rule { host, choice, by, request_id, .. } = rule;
        let Some(choice) = *choice else { return };
        let event = sandbox.cards.answered(id, host, choice, by, request_id.clone());
        let was_refused = sandbox.shown.doings.refused.contains(&host.to_string());
        cx.log(event);
        if was_refused && choice != Choice::Deny {
            tell_own_agent(cx, &format!("{by} has allowed {host}, which the sandbox had refused."));
        }
    }

    pub fn reply(&mut self, cx: &mut Context, result: Result<(), Error>) {
        if let Some(rule) = self.saving.take() {
            cx.journal.hold((rule.reply)(result));
        }
    }

    fn save(&mut self, cx: &mut Context, rule: Rule) {
        let Some(sandbox) = cx.record.sandbox.as_ref().filter(|sandbox| sandbox.shown.filtered) else {
            let why = format!("{} has no sandbox that checks hosts", cx.id());
            return cx.journal.hold((rule.reply)(Err(Error::Conflict(why))));
        };
        let (whereabouts, host) = (sandbox.whereabouts.clone(), rule.host.clone());
        cx.start_job(Job::SaveHostRule { whereabouts, host, choice: rule.choice });
        self.saving = Some(rule);
    }
}

fn tell_own_agent(cx: &mut Context, notice: &str) {
    if cx.record.is_running() && cx.agent().is_some() {
        notices::add(cx, notice);
    }
}
