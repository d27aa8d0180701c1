// Keeps an answer from replacing the built-ins that the tests and `assert` rely on. It may still
// add to most of them, as in `Array.prototype.last = ...`.

const { defineProperty, getOwnPropertyDescriptor, getPrototypeOf } = Object;

/** The language calls these if they exist, so adding one changes what the tests compute. */
const HOOKS = ["then", "toJSON", "toString", "valueOf", Symbol.toPrimitive, Symbol.toStringTag];

/** No property leads to the prototypes of these. */
const unnamed = () => [
  [].values(),
  [].values().map((item) => item),
  ""[Symbol.iterator](),
  "".matchAll(/./g),
  new Map().values(),
  new Set().values(),
  function* () {},
  async function () {},
  async function* () {},
];

export function lockBuiltins() {
  // It would hand out the functions on the stack, and with them the source of the tests.
  delete Error.prepareStackTrace;

  const found = new Set([globalThis, ...unnamed().map(getPrototypeOf)]);
  const inherited = new Set([Object.prototype, Function.prototype, Error.prototype]);
  for (const name of Object.getOwnPropertyNames(globalThis)) {
    if (name.endsWith("Error")) inherited.add(globalThis[name].prototype);
  }
  for (const kind of [Array, BigInt, Boolean, Map, Number, Set, String]) {
    for (const key of HOOKS) {
      if (!Object.hasOwn(kind.prototype, key)) lockInherited(kind.prototype, key, kind.prototype[key]);
    }
  }
  for (const object of found) {
    found.add(getPrototypeOf(object) ?? globalThis);
    for (const key of Reflect.ownKeys(object)) {
      const { value, writable, configurable } = getOwnPropertyDescriptor(object, key);
      // A method holds nothing worth locking, and there are a thousand of them.
      if (typeof value === "object" ? value !== null : value?.prototype) found.add(value);
      if (writable && configurable && (inherited.has(object) || key === "constructor")) {
        lockInherited(object, key, value);
      } else if (writable) {
        defineProperty(object, key, { writable: false, configurable: false });
      } else if (configurable) {
        defineProperty(object, key, { configurable: false });
      }
    }
  }
  Object.preventExtensions(Object.prototype);
}

/**
 * A read-only property would also forbid `this.name = ...` on each object that inherits it.
 * @param {object} prototype @param {string | symbol} key @param {unknown} value
 */
function lockInherited(prototype, key, value) {
  defineProperty(prototype, key, {
    configurable: false,
    get: () => value,
    set(own) {
      if (this === prototype) throw new TypeError(`the built-in '${String(key)}' cannot be replaced`);
      defineProperty(this, key, { value: own, writable: true, enumerable: true, configurable: true });
    },
  });
}
