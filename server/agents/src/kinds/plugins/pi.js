const textOf = ({ content }) =>
  typeof content === "string" ? content : content.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");

export default function (pi) {
  if (!isWanted()) return;
  let last;
  const on = (name, handle) =>
    pi.on(name, (event, { sessionManager, model, cwd }) =>
      handle(event, (as, payload) => report(as, { session_id: sessionManager.getSessionId(), model: model?.id, cwd, ...payload }), sessionManager),
    );
  const call = ({ toolCallId, toolName, args }) => ({ tool_use_id: toolCallId, tool_name: toolName, tool_input: args });

  on("session_start", (_, tell, sessions) => {
    const isResumed = sessions.getEntries().some(({ type }) => type === "message");
    tell("SessionStart", { source: isResumed ? "resume" : "startup" });
  });
  on("before_agent_start", ({ prompt }, tell) => {
    tell("UserPromptSubmit", { prompt });
    const content = takeNotice();
    return content ? { message: { customType: "overpane", content, display: false } } : undefined;
  });
  on("tool_execution_start", (event, tell) => tell("PreToolUse", call(event)));
  on("tool_execution_end", (event, tell) => tell("PostToolUse", call(event)));
  on("message_end", ({ message }) => {
    if (message.role === "assistant") last = message;
  });
  on("agent_settled", ({ aborted }, tell) => {
    if (aborted) tell("Interrupt");
    else if (last?.stopReason === "error") tell("StopFailure", { last_assistant_message: last.errorMessage });
    else tell("Stop", { last_assistant_message: last && textOf(last) });
    last = undefined;
  });
}
