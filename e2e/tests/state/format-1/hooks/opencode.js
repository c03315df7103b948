// overpane's opencode plugin. Like its hook, it leaves each event in a spool folder and never waits.
// overpane rewrites this file; `overpane hooks uninstall` removes an installed copy.
import fs from "node:fs";
import path from "node:path";

const EVENTS = new Set(["session.created","chat.message","session.status","tool.execute.before","tool.execute.after","permission.asked","permission.replied","question.asked","question.replied","question.rejected","message.part.updated","session.error","session.idle"]);
const ROUTE = "launch";
const { OVERPANE_HOOK, OVERPANE_LAUNCH, OVERPANE_PANE } = process.env;
let count = 0;

function report(event, payload) {
  if (!EVENTS.has(event)) return;
  try {
    const name = `${OVERPANE_PANE}.${process.pid}-${Date.now()}-${String(count++).padStart(9, "0")}`;
    const file = path.join(path.dirname(OVERPANE_HOOK), "spool", name);
    const head = `${OVERPANE_LAUNCH} opencode ${ROUTE} ${process.pid}:opencode ${process.ppid}:`;
    fs.writeFileSync(file, `${head}\n${JSON.stringify({ event, payload })}`, { mode: 0o600 });
    fs.renameSync(file, `${file}.hook`);
  } catch {
    // A full disk must not break the agent.
  }
}

export const Overpane = async () => {
  // With both the launch's copy and an installed one loaded, the first does the work.
  if (!OVERPANE_LAUNCH || !OVERPANE_HOOK) return {};
  const self = (globalThis.overpanePlugin ??= ROUTE);
  if (self !== ROUTE) return {};
  report("loaded", {});
  return {
    "chat.message": async (input, output) => report("chat.message", { input, parts: output.parts }),
    "tool.execute.before": async (input, output) => report("tool.execute.before", { input, output }),
    "tool.execute.after": async (input) => report("tool.execute.after", input),
    dispose: async () => report("dispose", {}),
    event: async ({ event }) => report(event.type, event.properties),
  };
};
