//! Lists and answers decisions.

use std::num::NonZero;

use anyhow::{Context, Result, bail};
use clap::Args;
use overpane_shared::decision::{Answer, Answered, Choice, Decision, Detail, Question};
use overpane_shared::routes;
use serde_json::Value;

use super::client::Client;
use super::output::{Output, note, printable, printable_lines, word};

#[derive(Args)]
pub struct Answering {
    /// From `overpane decisions`
    id: String,
    /// allow or deny; always or project, where the decision offers it; or the number of a menu's option
    #[arg(required_unless_present = "answers", value_parser = choice)]
    choice: Option<Given>,
    /// With deny: what the agent should do instead
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    message: Option<String>,
    /// For questions: {"QUESTION": "ANSWER", "QUESTION": ["A", "B"]}, or a list of answers in order
    #[arg(long, value_name = "JSON", value_parser = |text: &str| serde_json::from_str::<Value>(text))]
    answers: Option<Value>,
}

#[derive(Clone, Copy)]
enum Given {
    Choice(Choice),
    Option(NonZero<usize>),
}

fn choice(text: &str) -> Result<Given, &'static str> {
    let named = Choice::ALL.into_iter().find(|choice| choice.as_str() == text).map(Given::Choice);
    named
        .or(text.parse().ok().map(Given::Option))
        .ok_or("give allow, always or deny, project for a host, or a number for a menu")
}

pub async fn list(client: &Client, output: Output) -> Result<()> {
    output.print(&client.call(routes::LIST_DECISIONS).await?, |decisions| {
        if decisions.is_empty() {
            note("No agent waits for a decision.");
        }
        decisions.iter().map(describe).collect::<Vec<_>>().join("\n")
    })
}

fn describe(Decision { id, card, .. }: &Decision) -> String {
    let question = |asked: &Question| {
        let labels: Vec<&str> = asked.options.iter().map(|offer| offer.label.as_str()).collect();
        format!(
            "{} {} of: {}\n",
            asked.question,
            if asked.multiple { "Any" } else { "One" },
            labels.join(", ")
        )
    };
    let detail = match &card.detail {
        Detail::Command { command, .. } if card.summary.ends_with(command) => String::new(),
        Detail::Command { command: text, .. }
        | Detail::Diff { diff: text, .. }
        | Detail::Text { text }
        | Detail::Host { note: text, .. }
        | Detail::Plan { markdown: text } => text.clone(),
        Detail::Questions { questions } => questions.iter().map(question).collect(),
        Detail::Menu { text, options } => {
            let line = |(number, option): (usize, &String)| match option
                .starts_with(|first: char| first.is_ascii_digit() || first == '[')
            {
                true => format!("\n{option}"),
                false => format!("\n{number}. {option}"),
            };
            (1..).zip(options).map(line).fold(text.clone(), |all, line| all + &line) + "\n"
        }
        Detail::None => String::new(),
    };
    let choices: Vec<&str> = match card.detail {
        Detail::Menu { .. } => vec!["an option's number"],
        _ => card.choices.iter().map(|choice| choice.as_str()).collect(),
    };
    let mut last = card.read_only.clone().unwrap_or_else(|| format!("Choices: {}.", choices.join(", ")));
    last.extend(card.always.as_ref().map(|what| format!(" Always allows {what}.")));
    last.extend(card.is_cut.then_some(" The terminal shows more than this."));
    let lines = printable_lines(&detail) + &printable(&last);
    let body: String = lines.lines().map(|line| format!("    {line}\n")).collect();
    printable(&format!("{id}  {}  {}", word(&card.kind), card.summary)) + "\n" + &body
}

pub async fn answer(client: &Client, given: Answering, output: Output) -> Result<()> {
    let open: Vec<Decision> = client.call(routes::LIST_DECISIONS).await?;
    let card = open.into_iter().find(|decision| decision.id == given.id).map(|decision| decision.card);
    // The server says what became of one that is not open.
    let answers = match (given.answers, given.choice, card.as_ref().map(|card| &card.detail)) {
        (_, Some(Given::Option(number)), Some(Detail::Menu { options, .. })) => {
            let option = options
                .get(number.get() - 1)
                .with_context(|| format!("its menu has {} options", options.len()))?;
            vec![vec![option.clone()]]
        }
        (_, Some(Given::Option(_)), Some(_)) => bail!("this decision is no menu"),
        (Some(answers), _, Some(detail)) => in_order(answers, detail)?,
        _ => Vec::new(),
    };
    let is_unheard = given.message.is_some() && card.is_some_and(|card| !card.takes_message);
    let answer = Answer {
        request_id: None,
        choice: if let Some(Given::Choice(choice)) = given.choice { choice } else { Choice::Allow },
        message: given.message,
        answers,
    };
    let answered: Answered = client.call(routes::ANSWER.of(&given.id).body(&answer)).await?;
    if is_unheard {
        note("Denied, but this dialog takes no message. Send it with `overpane prompt`.");
    }
    output.print(&answered, |_| String::new())
}

/// An object's keys are the questions or their headers.
fn in_order(answers: Value, detail: &Detail) -> Result<Vec<Vec<String>>> {
    let questions = match detail {
        Detail::Questions { questions } => &questions[..],
        Detail::Menu { .. } => &[],
        _ => bail!("this decision has no questions"),
    };
    let listed = match answers {
        Value::Array(listed) => listed,
        Value::Object(mut named) => {
            let take = |asked: &Question| {
                let given = named.remove(&asked.question).or_else(|| named.remove(asked.header.as_ref()?));
                given.with_context(|| format!("--answers has nothing for {:?}", asked.question))
            };
            questions.iter().map(take).collect::<Result<_>>()?
        }
        _ => bail!("--answers must be an object or a list"),
    };
    let texts = |given: Value| match given {
        Value::String(text) => Ok(vec![text]),
        other => serde_json::from_value(other).context("each answer must be a string or a list of strings"),
    };
    listed.into_iter().map(texts).collect()
}
