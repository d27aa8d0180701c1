// `assert`, as in Node.js.

import { isDeepEqual, isLooselyEqual } from "./equal.js";
import { inspect } from "./inspect.js";

class AssertionError extends Error {
  /** @param {{message?: string, actual?: unknown, expected?: unknown}} fields */
  constructor({ message, ...fields } = {}) {
    super(message);
    Object.assign(this, { name: "AssertionError", code: "ERR_ASSERTION" }, fields);
  }
}

/** @type {() => ((error: unknown) => void) | undefined} */
let onAssertion = () => undefined;

/** `listener` is called as each assertion starts. What it returns is told if that one fails. */
export function listen(listener) {
  onAssertion = listener;
}

/** @param {unknown} message The caller's. @param {string} problem @returns {never} */
function fail(message, problem, fields = {}) {
  if (message instanceof Error) throw message;
  const text = message === undefined ? problem : `${String(message)}${problem && ` (${problem})`}`;
  throw new AssertionError({ message: text, ...fields });
}

/** @param {string} wanted @param {(actual: any, expected: any) => boolean} holds */
const comparison = (wanted, holds) => (...values) => {
  if (values.length < 2) throw new TypeError("give both the actual and the expected value");
  const [actual, expected, message] = values;
  if (holds(actual, expected)) return;
  fail(message, `expected ${wanted}${inspect(expected)}, got ${inspect(actual)}`, { actual, expected });
};

const matches = (text, pattern) => RegExp.prototype.exec.call(pattern, text) !== null;

/** @param {any} error @param {Function | RegExp | object | undefined} expected @returns {boolean} */
function isExpected(error, expected) {
  if (expected === undefined) return true;
  if (expected instanceof RegExp) return matches(String(error), expected);
  if (typeof expected === "function") {
    if (expected.prototype !== undefined && error instanceof expected) return true;
    const isErrorClass = expected === Error || Error.isPrototypeOf(expected);
    return !isErrorClass && expected(error) === true;
  }
  const keys = [...Object.keys(expected), ...(expected instanceof Error ? ["name", "message"] : [])];
  const hasExpected = (key) =>
    expected[key] instanceof RegExp && typeof error[key] === "string"
      ? matches(error[key], expected[key])
      : key in error && isDeepEqual(error[key], expected[key], true);
  return Object(error) === error && keys.every(hasExpected);
}

/** @param {unknown[]} thrown What was thrown, if anything. */
function expectError(thrown, expected, message) {
  if (typeof expected === "string") [expected, message] = [undefined, expected];
  if (thrown.length === 0) fail(message, "expected an exception, got none");
  if (isExpected(thrown[0], expected ?? undefined)) return;
  const wanted = typeof expected === "function" && expected.name ? expected.name : inspect(expected);
  fail(message, `expected an exception like ${wanted}, got ${inspect(thrown[0])}`);
}

/** @param {unknown[]} thrown What was thrown, if anything. */
function expectNoError(thrown, expected, message) {
  if (thrown.length === 0) return;
  const text = typeof expected === "string" ? expected : message;
  fail(text, `expected no exception, got ${inspect(thrown[0])}`);
}

/** @param {Function} action @returns {unknown[]} */
function thrownBy(action) {
  if (typeof action !== "function") throw new TypeError(`expected a function, got ${inspect(action)}`);
  try {
    action();
    return [];
  } catch (error) {
    return [error];
  }
}

/** @param {Function | Promise<unknown>} action @returns {Promise<unknown[]>} */
async function rejectionOf(action) {
  const promise = typeof action === "function" ? action() : action;
  if (typeof promise?.then !== "function") throw new TypeError(`expected a promise, got ${inspect(promise)}`);
  return Promise.resolve(promise).then(() => [], (error) => [error]);
}

const CHECKS = {
  ok(value, message) {
    if (!value) fail(message, message === undefined ? `expected a true value, got ${inspect(value)}` : "");
  },
  fail: (message = "failed") => fail(message, ""),
  ifError(value) {
    if (value !== undefined && value !== null) fail(undefined, `expected no error, got ${inspect(value)}`);
  },
  equal: comparison("", isLooselyEqual),
  notEqual: comparison("anything but ", (a, b) => !isLooselyEqual(a, b)),
  strictEqual: comparison("", Object.is),
  notStrictEqual: comparison("anything but ", (a, b) => !Object.is(a, b)),
  deepEqual: comparison("", (a, b) => isDeepEqual(a, b, false)),
  notDeepEqual: comparison("anything but ", (a, b) => !isDeepEqual(a, b, false)),
  deepStrictEqual: comparison("", (a, b) => isDeepEqual(a, b, true)),
  notDeepStrictEqual: comparison("anything but ", (a, b) => !isDeepEqual(a, b, true)),
  match: comparison("text that matches ", (a, b) => typeof a === "string" && matches(a, b)),
  doesNotMatch: comparison("text that does not match ", (a, b) => typeof a === "string" && !matches(a, b)),
  throws: (action, ...rest) => expectError(thrownBy(action), ...rest),
  doesNotThrow: (action, ...rest) => expectNoError(thrownBy(action), ...rest),
  rejects: (action, ...rest) => checkLater(expectError, action, rest),
  doesNotReject: (action, ...rest) => checkLater(expectNoError, action, rest),
};

/** The caller's frames are gone once the promise settles, so a failure gets those of now. */
async function checkLater(check, action, rest) {
  const { stack } = new Error();
  const thrown = await rejectionOf(action);
  try {
    check(thrown, ...rest);
  } catch (error) {
    if (error instanceof AssertionError) error.stack = stack;
    throw error;
  }
}

/** @param {Function} check @returns {Function} */
const observed = (check) => (...values) => {
  const onFailure = onAssertion();
  const report = (error) => {
    onFailure?.(error);
    throw error;
  };
  try {
    return check(...values)?.catch(report);
  } catch (error) {
    report(error);
  }
};

/** @param {Record<string, Function>} checks @returns {Function} */
function build(checks) {
  const built = observed(checks.ok);
  for (const [name, check] of Object.entries(checks)) built[name] = Object.freeze(observed(check));
  return Object.assign(built, { AssertionError });
}

export const assert = build(CHECKS);
assert.strict = build({
  ...CHECKS,
  equal: CHECKS.strictEqual,
  notEqual: CHECKS.notStrictEqual,
  deepEqual: CHECKS.deepStrictEqual,
  notDeepEqual: CHECKS.notDeepStrictEqual,
});
assert.strict.strict = assert.strict;
[assert, assert.strict, AssertionError, AssertionError.prototype].forEach(Object.freeze);
