// What code for Node.js commonly uses, and QuickJS lacks or does differently.

/** Unicode's default order of the ASCII characters that come before the digits. */
const MARKS = "\t\n\v\f\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$";
const LEVELS = { base: [0], accent: [0, 1], case: [0, 2], variant: [0, 1, 2] };
const IS_PLAIN = /^[a-z0-9 ]*$/;

const order = (a, b) => (a < b ? -1 : Number(a > b));

/** @param {string} text @returns {string[]} Sort keys for its letters, accents and case. */
function sortKeys(text, isNumeric) {
  let decomposed = text.normalize("NFD");
  if (isNumeric) decomposed = decomposed.replace(/\d+/g, (digits) => digits.padStart(40, "0"));
  const letters = decomposed.replace(/\p{M}/gu, "");
  const rank = (mark) => (MARKS.includes(mark) ? String.fromCharCode(MARKS.indexOf(mark)) : mark);
  return [
    letters.toLowerCase().replace(/[^a-z0-9]/g, rank),
    decomposed.replace(/\P{M}/gu, " "),
    letters.replace(/./gsu, (letter) => (letter === letter.toLowerCase() ? "0" : "1")),
  ];
}

const methods = {
  /** QuickJS compares code points, which puts "B" before "a". This is the order of English. */
  localeCompare(other, _locales, { numeric, sensitivity = "variant" } = {}) {
    const [a, b] = [String(this), String(other)];
    if (!numeric && IS_PLAIN.test(a) && IS_PLAIN.test(b)) return order(a, b);
    const [first, second] = [sortKeys(a, numeric), sortKeys(b, numeric)];
    return LEVELS[sensitivity].reduce((found, level) => found || order(first[level], second[level]), 0);
  },
};
String.prototype.localeCompare = methods.localeCompare;

/** @param {any} value @param {Map<object, object>} copies Keeps cycles and shared parts. */
function clone(value, copies) {
  if (typeof value === "function" || typeof value === "symbol") {
    throw new TypeError(`a ${typeof value} cannot be cloned`);
  }
  if (typeof value !== "object" || value === null) return value;
  if (copies.has(value)) return copies.get(value);
  const remember = (copy) => (copies.set(value, copy), copy);
  if (value instanceof Date || value instanceof RegExp) return remember(new value.constructor(value));
  if (value instanceof ArrayBuffer || ArrayBuffer.isView(value)) return remember(value.slice());
  if (value instanceof Error) return remember(new value.constructor(value.message));
  if (value instanceof Map) {
    const copy = remember(new Map());
    for (const [key, item] of value) copy.set(clone(key, copies), clone(item, copies));
    return copy;
  }
  if (value instanceof Set) {
    const copy = remember(new Set());
    for (const item of value) copy.add(clone(item, copies));
    return copy;
  }
  const copy = remember(Array.isArray(value) ? new Array(value.length) : {});
  for (const key of Object.keys(value)) copy[key] = clone(value[key], copies);
  return copy;
}
globalThis.structuredClone = (value) => clone(value, new Map());

for (const name of ["dir", "group", "table", "trace"]) console[name] = console.log;
for (const name of ["count", "groupEnd", "time", "timeEnd", "timeLog"]) console[name] = () => {};
