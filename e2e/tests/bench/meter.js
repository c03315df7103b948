// Runs before any page's own script, and measures it from the outside.
window.meter = { received: 0, draws: 0, echoes: [], contexts: new Set() };

// The key that awaits its echo: when it went down, and whether the server has sent anything since.
let key = null;
window.addEventListener('keydown', () => (key = { down: performance.now(), answered: false }), { capture: true });

window.WebSocket = new Proxy(WebSocket, {
  construct(Socket, args) {
    const socket = new Socket(...args);
    socket.addEventListener('message', (message) => {
      meter.received += message.data.length ?? message.data.byteLength ?? message.data.size;
      if (key) key.answered = true;
    });
    return socket;
  },
});

const calls = WebGL2RenderingContext.prototype;
for (const name of Object.keys(calls).filter((name) => /^draw(Arrays|Elements)/.test(name))) {
  calls[name] = new Proxy(calls[name], {
    apply(draw, context, args) {
      meter.draws++;
      meter.contexts.add(context);
      if (key?.answered) {
        meter.echoes.push(performance.now() - key.down);
        key = null;
      }
      return Reflect.apply(draw, context, args);
    },
  });
}

meter.loseContexts = (restoreAfter) => {
  for (const context of meter.contexts) {
    const switches = context.getExtension('WEBGL_lose_context');
    switches?.loseContext();
    if (restoreAfter) setTimeout(() => switches?.restoreContext(), restoreAfter);
  }
};
