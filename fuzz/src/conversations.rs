//! The agents' records. The first byte chooses the reader.

use overpane_conversations::parsers;
use serde_json::{Value, json};

use crate::Target;

pub const TARGET: Target = Target { name: "conversations", run, seeds, words };

const KINDS: [&str; 8] = ["claude", "codex", "gemini", "opencode", "pi", "copilot", "qwen", "kimi"];

fn run(input: &[u8]) {
    let Some((kind, record)) = input.split_first() else { return };
    let page = parsers::read(KINDS[usize::from(*kind) % KINDS.len()], record, 1 + usize::from(*kind >> 7));
    assert!(page.entries.is_sorted_by(|one, next| one.id < next.id));
    // The page puts these into `src`.
    assert!(page.entries.iter().flat_map(|entry| &entry.pictures).all(|url| url.starts_with("data:image/")));
}

fn records() -> [Vec<Value>; 8] {
    let picture = "data:image/png;base64,AAAA";
    let item = |item: Value| json!({"type": "event_msg", "ordinal": 3, "payload": {"type": "item_completed", "item": item}});
    let claude = vec![
        json!({"type": "user", "uuid": "a", "parentUuid": "z", "timestamp": "2026-01-01T00:00:00Z", "message": {"content": [
            {"type": "text", "text": "Hi"}, {"type": "image", "source": {"media_type": "image/png", "data": "AAAA"}}]}}),
        json!({"type": "assistant", "uuid": "b", "message": {"id": "m", "model": "claude-opus-4-5", "usage": {"input_tokens": 9},
            "content": [{"type": "tool_use", "id": "c", "name": "Edit", "input": {"old_string": "a", "new_string": "b"}}]}}),
        json!({"type": "user", "uuid": "d", "message": {"content": [{"type": "tool_result", "tool_use_id": "c", "content": "ok"}]},
            "toolUseResult": {"agentId": "x", "task": {"id": "1", "subject": "s"}, "structuredPatch": [{"lines": ["+b"]}]}}),
        json!({"type": "user", "uuid": "e", "parentUuid": "z", "message": {"content": "Again"}}),
    ];
    let codex = vec![
        json!({"type": "response_item", "payload": {"type": "message", "role": "user", "content": [{"image_url": picture}]}}),
        item(json!({"type": "UserMessage", "id": "a", "content": [{"type": "text", "text": "Hi"}]})),
        item(json!({"type": "FileChange", "id": "b", "changes": {"f": {"type": "add", "content": "x"}}})),
        json!({"type": "token_usage_record", "payload": {"response_id": "r", "usage": {"input_tokens": 9, "cached_input_tokens": 4}}}),
        json!({"type": "event_msg", "payload": {"type": "token_count", "rate_limits": {"primary": {"used_percent": 4, "resets_at": 9}}}}),
        json!({"type": "event_msg", "payload": {"type": "thread_rolled_back", "num_turns": 1}}),
    ];
    let gemini = vec![
        json!({"type": "user", "id": "a", "content": [{"text": "Hi"}]}),
        json!({"$set": {}}),
        json!({"type": "gemini", "id": "b", "model": "gemini-2.5-pro", "content": "Yes", "tokens": {"input": 9, "cached": 4},
            "toolCalls": [{"id": "c", "name": "write_todos", "status": "success", "args": {"todos": [{"description": "d"}]},
                "resultDisplay": {"fileDiff": "@@ -1 +1 @@\n+a"}}]}),
        json!({"$rewindTo": "a"}),
    ];
    let opencode = vec![
        json!({"id": "a", "role": "user", "parts": [{"id": "p", "type": "text", "text": "Hi"}, {"type": "file", "url": picture}]}),
        json!({"id": "b", "role": "assistant", "modelID": "gpt-5", "time": {"created": 5}, "tokens": {"input": 9, "cache": {"read": 4}},
            "parts": [{"id": "q", "type": "tool", "tool": "bash", "state": {"status": "completed", "input": {"command": "ls"}}}]}),
        json!({"id": "c", "type": "assistant", "model": {"id": "m"}, "tokens": {"input": 9}, "error": {"type": "aborted"},
            "content": [{"type": "tool", "name": "edit", "state": {"status": "completed", "metadata": {"files": [{"patch": "@@"}]}}}]}),
    ];
    let pi = vec![
        json!({"type": "message", "id": "a", "parentId": "z", "message": {"role": "user", "content": [{"mimeType": "image/png", "data": "AAAA"}]}}),
        json!({"type": "message", "id": "b", "message": {"role": "assistant", "stopReason": "toolUse", "usage": {"input": 9},
            "content": [{"type": "toolCall", "id": "c", "name": "write", "arguments": {"path": "f", "content": "x"}}]}}),
        json!({"type": "message", "id": "d", "message": {"role": "toolResult", "toolCallId": "c", "details": {"patch": "@@"}}}),
    ];
    let copilot = vec![
        json!({"type": "user.message", "id": "a", "data": {"content": "Hi"}}),
        json!({"type": "tool.execution_start", "id": "b", "data": {"toolCallId": "c", "toolName": "task", "arguments": {"prompt": "p"}}}),
        json!({"type": "subagent.started", "id": "d", "agentId": "x", "data": {"toolCallId": "c"}}),
        json!({"type": "session.usage_record", "id": "e", "data": {"usage": {"inputTokens": 9, "cacheReadTokens": 4, "cacheWriteTokens": 1}}}),
    ];
    let qwen = vec![
        json!({"type": "user", "uuid": "a", "parentUuid": "z", "message": {"parts": [{"text": "Hi"}, {"inlineData": {"mimeType": "image/png", "data": "AAAA"}}]}}),
        json!({"type": "assistant", "uuid": "b", "message": {"parts": [{"functionCall": {"id": "c", "name": "edit", "args": {}}}]}}),
        json!({"type": "tool_result", "uuid": "d", "message": {"parts": [{"functionResponse": {"id": "c", "response": {"output": "ok"}}}]}}),
        json!({"type": "system", "uuid": "e", "subtype": "rewind", "parentUuid": "z"}),
    ];
    let kimi = vec![
        json!({"type": "turn.prompt", "time": 5, "origin": {"kind": "user"}, "input": [{"type": "text", "text": "Hi"}, {"imageUrl": {"url": picture}}]}),
        json!({"type": "context.append_loop_event", "event": {"type": "tool.call", "toolCallId": "c", "name": "Bash", "args": {"command": "ls"}}}),
        json!({"type": "usage.record", "time": 6, "usage": {"inputOther": 9}}),
        json!({"type": "context.undo", "time": 7, "count": 1}),
    ];
    [claude, codex, gemini, opencode, pi, copilot, qwen, kimi]
}

fn seeds() -> Vec<Vec<u8>> {
    let seed = |(lines, kind): (Vec<Value>, u8)| {
        [kind].into_iter().chain(lines.iter().flat_map(|line| format!("{line}\n").into_bytes())).collect()
    };
    records().into_iter().zip(0..).map(seed).collect()
}

fn words() -> Vec<String> {
    let words = "18446744073709551615 1e308 -1 null true \\u0000 <command-name> </command-name> <bash-input> compact_boundary \
        TaskUpdate taskId deleted attachment model_call session_meta history_base function_call function_call_output \
        CommandExecution update_plan apply_patch compaction MessageAbortedError";
    words.split_whitespace().map(str::to_owned).collect()
}
