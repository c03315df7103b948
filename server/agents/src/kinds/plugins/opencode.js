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

async function server({ client }) {
  if (!isWanted()) return {};
  return {
    "chat.message": async (input, output) => {
      report("chat.message", { input, parts: output.parts });
      const part = output.parts.find(({ type }) => type === "text");
      const notice = part && takeNotice();
      if (notice) part.text += `\n\n${notice}`;
    },
    "tool.execute.before": async (input, output) => report("tool.execute.before", { input, output }),
    "tool.execute.after": async (input) => report("tool.execute.after", input),
    event: async ({ event }) => report(event.type, event.properties, replier(client, event)),
  };
}

// Version 1 calls `server`. Version 2 wants a `setup`, and is followed from its terminal interface.
export default { id: "overpane", server, setup() {} };
