// Timers. They fire in the order of their delays, but at once: the sandbox's clock stands still.

/** @type {Map<number, {due: number, period?: number, run: () => void}>} */
const timers = new Map();
let now = 0;
let lastId = 0;

/** @param {boolean} repeats */
const setter = (repeats) => (callback, delay, ...values) => {
  if (typeof callback !== "function") throw new TypeError("a timer needs a function");
  const wait = Math.max(Number(delay) || 0, 1);
  const run = () => callback(...values);
  timers.set(++lastId, { due: now + wait, period: repeats ? wait : undefined, run });
  return lastId;
};

/**
 * @param {() => boolean} isInTests Timers are numbered in order, so without this an answer could
 * cancel the one that holds the assertions.
 */
export function timerFunctions(isInTests) {
  const ofTests = new Set();
  const owned = (set) => (...values) => {
    const id = set(...values);
    if (isInTests()) ofTests.add(id);
    return id;
  };
  const clear = (id) => {
    if (isInTests() || !ofTests.has(id)) timers.delete(id);
  };
  return {
    setTimeout: owned(setter(false)),
    setInterval: owned(setter(true)),
    setImmediate: owned((callback, ...values) => setter(false)(callback, 0, ...values)),
    clearTimeout: clear,
    clearInterval: clear,
    clearImmediate: clear,
  };
}

/** @returns {boolean} False if no timer was left. */
export function runNextTimer() {
  if (timers.size === 0) return false;
  const [id, timer] = timers.entries().reduce((a, b) => (b[1].due < a[1].due ? b : a));
  now = timer.due;
  if (timer.period === undefined) timers.delete(id);
  else timer.due += timer.period;
  timer.run();
  return true;
}
