// Deep equality, by the rules of Node.js. An answer may have made either value, so a collection is
// read with the built-in methods and never with its own.

const isObject = (value) => typeof value === "object" && value !== null;
const tagOf = (value) => Object.prototype.toString.call(value);
const isEnumerable = (object, key) => Object.prototype.propertyIsEnumerable.call(object, key);

/** What an object of each kind holds besides its properties. Each throws for an imitation. */
const CONTENTS = [
  [Date, (date) => Date.prototype.getTime.call(date)],
  [RegExp, (pattern) => [RegExp.prototype.toString.call(pattern), pattern.lastIndex]],
  [Error, (error) => [error.name, error.message, error.cause, error.errors]],
  [ArrayBuffer, (buffer) => [...new Uint8Array(ArrayBuffer.prototype.slice.call(buffer))]],
  [DataView, (view) => [...new Uint8Array(view.buffer, view.byteOffset, view.byteLength)]],
  ...[Number, String, Boolean, BigInt, Symbol].map((kind) => [
    kind,
    (boxed) => kind.prototype.valueOf.call(boxed),
  ]),
];

/** @param {unknown} a @param {unknown} b @returns {boolean} */
export const isLooselyEqual = (a, b) => a == b || (a !== a && b !== b);

/**
 * @param {any} a @param {any} b @param {boolean} isStrict
 * @param {Map<object, object[]>} open The pairs that are being compared, for cycles.
 * @returns {boolean}
 */
export function isDeepEqual(a, b, isStrict, open = new Map()) {
  if (!isObject(a) || !isObject(b)) {
    return isStrict ? Object.is(a, b) : !isObject(a) && !isObject(b) && isLooselyEqual(a, b);
  }
  const partners = open.get(a) ?? [];
  if (a === b || partners.includes(b)) return true;
  if (isStrict && Object.getPrototypeOf(a) !== Object.getPrototypeOf(b)) return false;
  if (tagOf(a) !== tagOf(b) || Array.isArray(a) !== Array.isArray(b)) return false;

  const same = (x, y) => isDeepEqual(x, y, isStrict, open);
  const keysOf = (object) =>
    isStrict ? Reflect.ownKeys(object).filter((key) => isEnumerable(object, key)) : Object.keys(object);
  const keys = keysOf(b);
  if (keys.length !== keysOf(a).length) return false;
  open.set(a, [...partners, b]);
  let isEqual = hasSameContents(a, b, same);
  for (let i = 0; isEqual && i < keys.length; i++) {
    isEqual = isEnumerable(a, keys[i]) && isDeepEqual(a[keys[i]], b[keys[i]], isStrict, open);
  }
  open.set(a, partners);
  return isEqual;
}

/** @param {any} a @param {any} b @param {(x: any, y: any) => boolean} same @returns {boolean} */
function hasSameContents(a, b, same) {
  if (Array.isArray(a)) return a.length === b.length;
  const either = (kind) => a instanceof kind || b instanceof kind;
  const both = (kind) => a instanceof kind && b instanceof kind;
  if (either(WeakMap) || either(WeakSet) || either(Promise)) return false;
  for (const kind of [Map, Set]) {
    const entries = (collection) => new Map(kind.prototype.entries.call(collection));
    if (either(kind)) return both(kind) && hasSameEntries(entries(a), entries(b), same);
  }
  const [kind, read] = CONTENTS.find(([kind]) => either(kind)) ?? [];
  return !kind || (both(kind) && same(read(a), read(b)));
}

/** Uses up both. @param {Map} a @param {Map} b @param {Function} same @returns {boolean} */
function hasSameEntries(a, b, same) {
  if (a.size !== b.size) return false;
  for (const [key, value] of a) {
    if (b.has(key) && same(value, b.get(key))) {
      a.delete(key);
      b.delete(key);
    }
  }
  return a.entries().every(([key, value]) => {
    const match = b.entries().find((other) => same(key, other[0]) && same(value, other[1]));
    return match !== undefined && b.delete(match[0]);
  });
}
