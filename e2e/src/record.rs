//! Writes a conversation down as Claude Code would, for the script that stands in for it.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::time::SystemTime;

use serde_json::{Value, json};

use crate::server::Server;

/// What each request of a [`Record`] counts: input, output, read from the cache, and written to it.
pub const TOKENS: [u64; 4] = [1000, 200, 30_000, 4000];

pub struct Record {
    pub path: PathBuf,
    pub model: &'static str,
    folder: String,
    lines: u64,
    /// What is yet to be written.
    held: Vec<u8>,
}

impl Record {
    /// That of the stand-in in this pane.
    pub fn of(server: &Server, pane: &str) -> Self {
        let pane =
            server.wait_until(pane, |pane| pane.agent.as_ref().is_some_and(|agent| agent.pid.is_some()));
        Self::named(server, &format!("s{}", pane.agent.unwrap().pid.unwrap()), &pane.folder)
    }

    pub fn named(server: &Server, id: &str, folder: &str) -> Self {
        let path = server.home().join(format!(".claude/projects/{}/{id}.jsonl", folder.replace('/', "-")));
        Self { path, model: "claude-sonnet-4-5", folder: folder.to_owned(), lines: 0, held: Vec::new() }
    }

    pub fn subagent(&self, id: &str) -> Self {
        let path = self.path.with_extension("").join(format!("subagents/agent-{id}.jsonl"));
        Self { path, model: self.model, folder: self.folder.clone(), lines: 1 << 40, held: Vec::new() }
    }

    pub fn prompt(&mut self, content: impl Into<Value>) -> &mut Self {
        self.line(json!({"type": "user", "message": {"role": "user", "content": content.into()}}))
    }

    pub fn say(&mut self, text: &str) -> &mut Self {
        self.request(json!({"type": "text", "text": text}))
    }

    /// `details` are what Claude Code keeps of the result for itself.
    pub fn call(&mut self, name: &str, input: Value, output: &str, details: Value) -> &mut Self {
        let id = format!("call{}", self.lines);
        self.request(json!({"type": "tool_use", "id": id, "name": name, "input": input}));
        let is_error = output.starts_with("Exit code");
        let result =
            json!({"type": "tool_result", "tool_use_id": id, "content": output, "is_error": is_error});
        self.line(json!({"type": "user", "message": {"role": "user", "content": [result]}, "toolUseResult": details}))
    }

    pub fn run(&mut self, command: &str, output: &str) -> &mut Self {
        self.call("Bash", json!({"command": command}), output, Value::Null)
    }

    pub fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.held.extend(bytes);
        self
    }

    /// Takes what is yet to be written.
    pub fn take(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.held)
    }

    pub fn write(&mut self) {
        fs::create_dir_all(self.path.parent().unwrap()).unwrap();
        File::options().create(true).append(true).open(&self.path).unwrap().write_all(&self.take()).unwrap();
    }

    fn request(&mut self, block: Value) -> &mut Self {
        let names =
            ["input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"];
        let usage: Value = names.into_iter().zip(TOKENS).collect();
        let id = format!("{}-{}", self.path.file_stem().unwrap().display(), self.lines);
        let message =
            json!({"id": id, "role": "assistant", "model": self.model, "content": [block], "usage": usage});
        self.line(json!({"type": "assistant", "message": message}))
    }

    fn line(&mut self, mut line: Value) -> &mut Self {
        line["parentUuid"] = format!("u{}", self.lines).into();
        self.lines += 1;
        line["uuid"] = format!("u{}", self.lines).into();
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis() as u64;
        (line["timestamp"], line["cwd"]) =
            (overpane_base::clock::text(now).into(), self.folder.clone().into());
        self.bytes(format!("{line}\n").as_bytes())
    }
}
