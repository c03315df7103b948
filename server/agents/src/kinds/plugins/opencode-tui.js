function replier({ data }, type, about) {
  const { id, sessionID } = about;
  if (type === "permission.asked") {
    return ({ reply, message }) =>
      data.session.permission.reply({ sessionID, requestID: id, decision: reply, message: message ?? undefined });
  }
  if (type === "form.created" && about.metadata?.kind === "question") {
    return ({ reply, answers }) => {
      if (reply === "reject") return data.session.form.cancel({ sessionID, formID: id });
      const given = about.fields.map(({ key, type }, at) => [key, type === "multiselect" ? answers[at] : answers[at][0]]);
      return data.session.form.reply({ sessionID, formID: id, answer: Object.fromEntries(given) });
    };
  }
}

export default {
  id: "overpane.tui",
  setup(context) {
    if (!isWanted()) return;
    const { data, ui } = context;
    const tools = new Map();
    let followed;
    // A shared server tells of every session. Only the one on screen counts, with its subagents.
    return data.listen(({ details: { type, data: payload } }) => {
      const about = payload?.form ?? payload;
      const shown = ui.router.current().sessionID;
      if (!about?.sessionID || !shown) return;
      const root = data.session.root(about.parentID ?? about.sessionID);
      if (root !== data.session.root(shown)) return;
      if (root !== followed) {
        const source = type === "session.created" ? "startup" : "resume";
        report("tui:session.shown", { sessionID: (followed = root), source });
      }
      if (type === "session.tool.input.started") tools.set(about.id, about.name);
      const tool = type.startsWith("session.tool.") ? { name: tools.get(about.id), content: undefined } : {};
      if (type === "session.tool.success" || type === "session.tool.failed") tools.delete(about.id);
      report(`tui:${type}`, { ...about, ...tool }, replier(context, type, about));
    });
  },
};
