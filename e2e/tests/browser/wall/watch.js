// Runs before the page, and holds on to nothing that the page would let go.
const watch = (window.watch = { contexts: [], made: 0, locks: [], refuseLock: false });

watch.live = () => (watch.contexts = watch.contexts.filter((gl) => gl.deref()?.isContextLost() === false)).length;
watch.canvas = () => document.querySelector('canvas.terminals');

const getContext = HTMLCanvasElement.prototype.getContext;
HTMLCanvasElement.prototype.getContext = function (kind, options) {
  const gl = getContext.call(this, kind, options);
  if (gl && kind === 'webgl2' && options) watch.made++, watch.contexts.push(new WeakRef(gl));
  return gl;
};

watch.harm = (how) => {
  const gl = watch.canvas().getContext('webgl2');
  if (how === 'blank') {
    gl.scissor(0, 0, gl.drawingBufferWidth, gl.drawingBufferHeight);
    gl.clearColor(1, 0, 1, 1);
    return gl.clear(gl.COLOR_BUFFER_BIT);
  }
  if (how === 'silent') gl.canvas.addEventListener('webglcontextlost', (event) => event.stopImmediatePropagation(), true);
  gl.getExtension('WEBGL_lose_context').loseContext();
};

const instantiate = WebAssembly.instantiateStreaming;
WebAssembly.instantiateStreaming = async (...all) => {
  const made = await instantiate(...all);
  watch.memory = made.instance.exports.memory;
  return made;
};

const request = WakeLock.prototype.request;
WakeLock.prototype.request = async function (kind) {
  if (watch.refuseLock) throw new DOMException('The battery is low', 'NotAllowedError');
  const lock = await request.call(this, kind);
  watch.locks.push(lock);
  return lock;
};

// The page's long timers, so that a test need not wait for them.
const [set, clear] = [setTimeout, clearTimeout];
watch.long = new Map();
window.setTimeout = (act, ms) => {
  const id = set(() => (watch.long.delete(id), act()), ms);
  if (ms >= 15000) watch.long.set(id, { act, ms });
  return id;
};
window.clearTimeout = (id) => (watch.long.delete(id), clear(id));
watch.fire = (wanted) => {
  for (const [id, { act, ms }] of [...watch.long]) if (ms === wanted) clearTimeout(id), act();
};
