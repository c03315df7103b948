// overpane's plugin. Like its hook, it leaves each event in a spool folder and never waits.
// overpane rewrites this file; `overpane hooks uninstall` removes an installed copy.
import fs from "node:fs";
import path from "node:path";

const EVENTS = new Set(/* events */);
const DIALECT = "/* dialect */";
const ROUTE = "/* route */";
const { OVERPANE_HOOK, OVERPANE_LAUNCH, OVERPANE_PANE } = process.env;
const POLL_MS = 100;
const holds = new Map();
let count = 0;

// Outside a pane it does nothing. With both the launch's copy and an installed one loaded, the first does the work.
const isWanted = () => Boolean(OVERPANE_LAUNCH && OVERPANE_HOOK) && (globalThis.overpanePlugin ??= ROUTE) === ROUTE;

// With `onReply`, a file beside the event waits for one line from overpane, until either side deletes it.
function report(event, payload, onReply) {
  if (!EVENTS.has(event)) return;
  try {
    const name = `${OVERPANE_PANE}.${process.pid}-${Date.now()}-${String(count++).padStart(9, "0")}`;
    const file = path.join(path.dirname(OVERPANE_HOOK), "spool", name);
    const head = `${OVERPANE_LAUNCH} ${DIALECT} ${ROUTE} ${process.pid}:${DIALECT} ${process.ppid}:`;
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

// What overpane has left for the next prompt, such as that a turn was undone.
function takeNotice() {
  try {
    const file = path.join(path.dirname(OVERPANE_HOOK), "spool", `${OVERPANE_PANE}.notice`);
    const notice = JSON.parse(fs.readFileSync(file, "utf8"));
    fs.unlinkSync(file);
    return notice;
  } catch {
    // There is none.
  }
}
