//! Passes a prompt on in its sender's name.

use overpane_base::{Error, clock, secrets};
use overpane_pane::check_prompt;
use overpane_shared::prompt::{Delivery, Prompt, Receipt};

use super::{Handle, Panes};
use crate::caller::Caller;
use crate::together::messages::{MessageCounts, signed};

const COUNTS_KEY: &str = "messages";

impl Panes {
    /// An agent's prompt is signed and counted. A person's lets the receiver's counts start over.
    pub async fn prompt(&self, to: &Handle, mut prompt: Prompt, caller: &Caller) -> Result<Receipt, Error> {
        let Caller::Agent { pane: from, name } = caller else {
            // A failing database must not stand between a person and an agent.
            let _ = self.with_counts(|counts| counts.reset(to.id)).await;
            return to.prompt(prompt, caller.name()).await;
        };
        check_prompt(&prompt.text).map_err(Error::Invalid)?;
        let id = prompt.request_id.clone().unwrap_or_else(secrets::random::<6>);
        let refusal = |why| {
            let (pane, outcome) = (to.id, Delivery::Refused);
            Ok(Receipt { id, pane, outcome, reason: Some(why), answer: None, timed_out: false })
        };
        if *from == to.id {
            return refusal("that is the sender's own pane".to_owned());
        }
        if to.peek(|pane| pane.agent.as_ref().is_some_and(|agent| agent.is_marked)) {
            return refusal("only a person can prompt a program that has no manifest".to_owned());
        }
        let (pair, most) = ([*from, to.id], self.services.config.together.max_messages.0);
        let add = |counts: &mut MessageCounts| {
            counts.add(pair, prompt.request_id.as_deref(), most, clock::millis())
        };
        let Some(is_counted) = self.with_counts(add).await? else {
            return refusal(format!(
                "{from} and {} have reached the limit of {most} messages (`together.max_messages`). Stop and tell a \
                 person: the count starts over when one prompts either through overpane, or after a quiet hour",
                to.id
            ));
        };
        prompt.text = signed(&prompt.text, *from, name, prompt.wait);
        let receipt = to.prompt(prompt, caller.name()).await;
        if is_counted && !receipt.as_ref().is_ok_and(|receipt| receipt.outcome != Delivery::Refused) {
            let _ = self.with_counts(|counts| counts.take_back(pair)).await;
        }
        receipt
    }

    async fn with_counts<T>(&self, change: impl FnOnce(&mut MessageCounts) -> T) -> Result<T, Error> {
        let _counting = self.counting.lock().await;
        let stored = self.services.store.setting(COUNTS_KEY).await?;
        let before: MessageCounts =
            stored.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default();
        let mut counts = before.clone();
        let result = change(&mut counts);
        if counts != before {
            self.services.store.set_setting(COUNTS_KEY, serde_json::json!(counts).to_string()).await?;
        }
        Ok(result)
    }
}
