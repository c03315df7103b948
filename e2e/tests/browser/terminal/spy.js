// Watches the page's WebGL from the outside, and plays the faults of a GPU.
const spy = (window.spy = { contexts: [], asked: [], draws: 0, refuse: false });

spy.canvas = () => document.querySelector('canvas.terminals');
spy.live = () => spy.contexts.filter((gl) => !gl.isContextLost());
spy.pause = (ms) => new Promise((done) => setTimeout(done, ms));
spy.next = (target, name) => new Promise((done) => target.addEventListener(name, done, { once: true }));

const getContext = HTMLCanvasElement.prototype.getContext;
HTMLCanvasElement.prototype.getContext = function (kind, options) {
  if (kind !== 'webgl2') return getContext.call(this, kind, options);
  if (options) spy.asked.push(performance.now());
  if (options && spy.refuse) return null;
  const gl = getContext.call(this, kind, options);
  if (gl && !spy.contexts.includes(gl)) spy.contexts.push(gl);
  return gl;
};
spy.canvas().getContext('webgl2');

const drawElements = WebGL2RenderingContext.prototype.drawElements;
WebGL2RenderingContext.prototype.drawElements = function (...args) {
  spy.draws++;
  return drawElements.apply(this, args);
};

// Resolves once the browser has reported the loss, and the restoration if one is asked for.
spy.lose = async ({ restore = false } = {}) => {
  const canvas = spy.canvas();
  const extension = canvas.getContext('webgl2').getExtension('WEBGL_lose_context');
  const lost = spy.next(canvas, 'webglcontextlost');
  if (restore) canvas.addEventListener('webglcontextlost', (event) => event.preventDefault(), { once: true });
  extension.loseContext();
  await lost;
  if (!restore) return;
  await spy.pause(0);
  const restored = spy.next(canvas, 'webglcontextrestored');
  extension.restoreContext();
  await restored;
};

spy.loseSilently = () => {
  spy.canvas().addEventListener('webglcontextlost', (event) => event.stopImmediatePropagation(), true);
  spy.canvas().getContext('webgl2').getExtension('WEBGL_lose_context').loseContext();
};

// Blacks out the canvas from a column on, and leaves every flag healthy.
spy.blank = (from) => {
  const gl = spy.canvas().getContext('webgl2');
  gl.scissor(from, 0, gl.drawingBufferWidth, gl.drawingBufferHeight);
  gl.clearColor(0, 0, 0, 1);
  gl.clear(gl.COLOR_BUFFER_BIT);
};

// Ten minutes pass on the wall clock, and then the person moves the mouse.
spy.beAway = () => {
  const wallClock = window.Date.now;
  window.Date.now = () => wallClock() + 600000;
  dispatchEvent(new PointerEvent('pointermove'));
};

// Moves the page's clock on, and fires the long timers that then fall due.
let skipped = 0;
const [now, set, clear, long] = [performance.now.bind(performance), setTimeout, clearTimeout, new Map()];
performance.now = () => now() + skipped;
window.setTimeout = (act, ms) => {
  const id = set(() => (long.delete(id), act()), ms);
  if (ms > 20000) long.set(id, { act, due: performance.now() + ms });
  return id;
};
window.clearTimeout = (id) => (long.delete(id), clear(id));
spy.skip = (ms) => {
  skipped += ms;
  for (const [id, { act, due }] of long) if (due <= performance.now()) clearTimeout(id), act();
};
