//! What is wrong with the server now, for pages and `doctor` to show.

use std::collections::BTreeMap;

use tokio::sync::watch;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    Restored,
    Database,
    Backup,
    Hooks,
    Manifests,
    Conversations,
    PushContact,
}

#[derive(Clone, Default)]
pub struct Problems(watch::Sender<BTreeMap<Topic, String>>);

impl Problems {
    /// `None` says that the topic is well again.
    pub fn set(&self, topic: Topic, problem: Option<String>) {
        self.0.send_if_modified(|problems| {
            if problems.get(&topic) == problem.as_ref() {
                return false;
            }
            match problem {
                Some(problem) => {
                    tracing::error!("{problem}");
                    problems.insert(topic, problem)
                }
                None => problems.remove(&topic),
            };
            true
        });
    }

    pub fn list(&self) -> Vec<String> {
        self.0.borrow().values().cloned().collect()
    }

    pub fn subscribe(&self) -> watch::Receiver<BTreeMap<Topic, String>> {
        self.0.subscribe()
    }
}
