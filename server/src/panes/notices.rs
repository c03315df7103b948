//! What a pane's agent must be told with its next prompt, such as that a turn was undone.
//!
//! It waits as a JSON string in a file in the spool. Whoever takes that file tells the agent: the hook that reports
//! a prompt, or the pane as it types one.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;

use super::Handle;
use super::handle::Command;
use super::task::Task;
use crate::agents::hooks::spool;
use crate::{files, inert};

const OPENING: &str = "[overpane: ";

/// Older ones are dropped.
const MOST_WAITING: usize = 5;

impl Handle {
    pub async fn tell_agent(&self, notice: String) {
        if let Err(error) = self.request(|reply| Command::Notice(notice, reply)).await {
            tracing::warn!("the agent in {} cannot be told of a change to its files: {error}", self.id);
        }
    }
}

impl Task {
    pub fn add_notice(&mut self, notice: &str) -> io::Result<()> {
        let mut waiting = self.take_notices();
        waiting.push(inert::printable(notice));
        waiting.drain(..waiting.len().saturating_sub(MOST_WAITING));
        let (path, text) = (self.notice_path(), serde_json::to_string(&line(&waiting))?);
        self.state.record.notices = waiting;
        // A sandbox can put a link in its spool, and this follows none.
        files::replace_with(&path, |draft| File::create_new(draft)?.write_all(text.as_bytes()))
    }

    /// A line for the prompt that is being typed.
    pub fn take_notice(&mut self) -> Option<String> {
        Some(self.take_notices()).filter(|waiting| !waiting.is_empty()).map(|waiting| line(&waiting))
    }

    /// None if a hook has taken them. Their text is the record's, since a sandbox can write the file.
    fn take_notices(&mut self) -> Vec<String> {
        let waiting = std::mem::take(&mut self.state.record.notices);
        self.state.dirty |= !waiting.is_empty();
        if !waiting.is_empty() && std::fs::remove_file(self.notice_path()).is_ok() {
            waiting
        } else {
            Vec::new()
        }
    }

    fn notice_path(&self) -> PathBuf {
        self.spool().join(format!("{}.{}", self.id, spool::NOTICE))
    }
}

/// A prompt as its sender wrote it.
pub fn without(prompt: &str) -> &str {
    prompt.split_once(OPENING).map_or(prompt, |(own, _)| own.trim_end())
}

fn line(notices: &[String]) -> String {
    format!("{OPENING}{}]", notices.join(" Then "))
}
