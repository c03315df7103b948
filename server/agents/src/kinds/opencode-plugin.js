// overpane's opencode plugin. Like its hook, it leaves each event in a spool folder and never waits.
// overpane rewrites this file; `overpane hooks uninstall` removes an installed copy.
import fs from "node:fs";
import path from "node:path";

const EVENTS = new Set(/* events */);
const ROUTE = "/* route */";
const { OVERPANE_HOOK, OVERPANE_LAUNCH, OVERPANE_PANE } = process.env;
const POLL_MS = 100;
const holds = new Map();
let count = 0;

// With `onReply`, a file beside the event waits for one line from overpane, until either side deletes it.
function report(event, payload, onReply) {
  if (!EVENTS.has(event)) return;
  try {
    const name = `${OVERPANE_PANE}.${process.pid}-${Date.now()}-${String(count++).padStart(9, "0")}`;
    const file = path.join(path.dirname(OVERPANE_HOOK), "spool", name);
    const head = `${OVERPANE_LAUNCH} opencode ${ROUTE} ${process.pid}:opencode ${process.ppid}:`;
    fs.writeFileSync(file, `${head}\n${JSON.stringify({ event, payload })}`, { mode: 0o600 });
    if (onReply) hold(payload.id, `${file}.reply`, onReply);
    fs.renameSync(file, `${file}.hook`);
  } catch {
    // A full disk must not break the agent.
  }
}

function hold(id, file, onReply) {
  fs.writeFileSync(file, "", { mode: 0o600 });
  const timer = setInterval(() => {
    try {
      const line = fs.readFileSync(file, "utf8");
      if (!line.endsWith("\n")) return;
      const answer = JSON.parse(line);
      if (answer.reply) onReply(answer).catch(() => {});
    } catch {
      // It was let go.
    }
    holds.get(id)?.();
  }, POLL_MS);
  timer.unref();
  holds.set(id, () => {
    clearInterval(timer);
    holds.delete(id);
    fs.rm(file, () => {});
  });
}

// Adds what overpane has left for the next prompt, such as that a turn was undone.
function addNotice(parts) {
  try {
    const file = path.join(path.dirname(OVERPANE_HOOK), "spool", `${OVERPANE_PANE}.notice`);
    const [notice, part] = [JSON.parse(fs.readFileSync(file, "utf8")), parts.find(({ type }) => type === "text")];
    if (!part) return;
    fs.unlinkSync(file);
    part.text += `\n\n${notice}`;
  } catch {
    // There is none.
  }
}

// The plugin's client has no method for a message or for questions, so these use its transport.
function replier(client, { type, properties }) {
  const post = async (url, body) => client._client.post({ url, body });
  const id = encodeURIComponent(properties?.id);
  if (type === "permission.asked") {
    return ({ reply, message }) => post(`/permission/${id}/reply`, { reply, message: message ?? undefined });
  }
  if (type === "question.asked") {
    return ({ reply, answers }) => post(`/question/${id}/${reply === "reject" ? "reject" : "reply"}`, { answers });
  }
}

export const Overpane = async ({ client }) => {
  // With both the launch's copy and an installed one loaded, the first does the work.
  if (!OVERPANE_LAUNCH || !OVERPANE_HOOK) return {};
  const self = (globalThis.overpanePlugin ??= ROUTE);
  if (self !== ROUTE) return {};
  report("loaded", {});
  return {
    "chat.message": async (input, output) => {
      report("chat.message", { input, parts: output.parts });
      addNotice(output.parts);
    },
    "tool.execute.before": async (input, output) => report("tool.execute.before", { input, output }),
    "tool.execute.after": async (input) => report("tool.execute.after", input),
    dispose: async () => report("dispose", {}),
    event: async ({ event }) => report(event.type, event.properties, replier(client, event)),
  };
};
