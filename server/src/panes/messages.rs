//! Passes a prompt on in its sender's name.

use overpane_shared::prompt::{Delivery, Prompt, Receipt};

use super::{Handle, PaneError, Panes};
use crate::caller::Caller;
use crate::control::post;
use crate::together::messages::{Tally, signed};
use crate::{clock, secrets};

const TALLY: &str = "messages";

impl Panes {
    /// An agent's prompt is signed and counted. A person's lets the receiver's counts start over.
    pub async fn prompt(
        &self,
        to: &Handle,
        mut prompt: Prompt,
        caller: &Caller,
    ) -> Result<Receipt, PaneError> {
        let Caller::Agent { pane: from, name } = caller else {
            // A failing database must not stand between a person and an agent.
            let _ = self.with_tally(|tally| tally.reset(to.id)).await;
            return to.prompt(prompt, caller.name()).await;
        };
        post::check(&prompt.text).map_err(PaneError::Invalid)?;
        let id = prompt.request_id.clone().unwrap_or_else(secrets::random::<6>);
        let refusal = |why| {
            let (pane, outcome) = (to.id, Delivery::Refused);
            Ok(Receipt { id, pane, outcome, reason: Some(why), answer: None, timed_out: false })
        };
        if *from == to.id {
            return refusal("that is the sender's own pane".to_owned());
        }
        let (pair, most) = ([*from, to.id], self.config.together.max_messages.0);
        let add = |tally: &mut Tally| tally.add(pair, prompt.request_id.as_deref(), most, clock::millis());
        let Some(is_counted) = self.with_tally(add).await? else {
            return refusal(format!(
                "{from} and {} have reached the limit of {most} messages (`together.max_messages`). Stop and tell a \
                 person: the count starts over when one prompts either through overpane, or after a quiet hour",
                to.id
            ));
        };
        prompt.text = signed(&prompt.text, *from, name, prompt.wait);
        let receipt = to.prompt(prompt, caller.name()).await;
        if is_counted && !receipt.as_ref().is_ok_and(|receipt| receipt.outcome != Delivery::Refused) {
            let _ = self.with_tally(|tally| tally.take_back(pair)).await;
        }
        receipt
    }

    async fn with_tally<T>(&self, change: impl FnOnce(&mut Tally) -> T) -> Result<T, PaneError> {
        let _counting = self.counting.lock().await;
        let stored = self.store.setting(TALLY).await?;
        let before: Tally = stored.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default();
        let mut tally = before.clone();
        let result = change(&mut tally);
        if tally != before {
            self.store.set_setting(TALLY, serde_json::json!(tally).to_string()).await?;
        }
        Ok(result)
    }
}
