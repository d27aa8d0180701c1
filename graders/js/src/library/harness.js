// The globals of an answer and its tests, and the way in which the tests see the answer's names.

import { assert, listen } from "./assert.js";
import { lockBuiltins } from "./builtins.js";
import { makeProcess } from "./process.js";
import { runNextTimer, timerFunctions } from "./timers.js";

/**
 * @typedef {object} Host The functions of code/mod.rs.
 * @property {() => void} asserted
 * @property {(error: unknown) => void} fail
 * @property {(error: unknown) => void} blameTests
 * @property {() => boolean} isInTests
 * @property {(text: string, isError: boolean) => void} print
 */

/** The tests get ours, whatever the answer calls so. */
const ALWAYS_OURS = ["assert", "console", "exports", "module", "require"];
/** Tests that are written for Jest or Mocha would fail every answer. */
const OF_FRAMEWORKS = ["describe", "expect", "it", "test"];

/** @param {Host} host */
export function start(host) {
  // An answer may use `assert` to refuse bad input, which the tests may expect.
  listen(() => {
    if (!host.isInTests()) return undefined;
    host.asserted();
    return host.fail;
  });

  function require(name) {
    const bare = String(name).replace(/^node:/, "");
    if (bare === "assert") return assert;
    if (bare === "assert/strict") return assert.strict;
    const error = new Error(`cannot require '${name}': the only module here is node:assert`);
    if (host.isInTests()) host.blameTests(error);
    throw error;
  }

  // Exercises ask for functions with these names more often than they use these built-ins.
  delete globalThis.escape;
  delete globalThis.unescape;
  console.assert = (value, ...words) => assert(value, words.length > 0 ? words.join(" ") : undefined);
  const timers = timerFunctions(host.isInTests);
  Object.assign(globalThis, { assert, require, global: globalThis, ...timers });
  const builtins = new Set([...Object.getOwnPropertyNames(globalThis), "process"]);
  lockBuiltins();

  const module = { exports: {} };
  const process = makeProcess(host);
  Object.assign(globalThis, { module, exports: module.exports, process });

  let hasUsedAnswer = false;

  /**
   * Makes the answer's names global.
   * @param {[string, () => unknown][]} readers For each word of the answer, what it means there.
   * @param {object | undefined} namespace The exports of an answer that is a module.
   * @param {string[]} used The variables that the tests mention.
   * @param {boolean} usesProcess Whether they mean Node's by `process`.
   */
  function share(readers, namespace, used, usesProcess) {
    if (usesProcess) Object.defineProperty(globalThis, "process", { value: process, writable: false, configurable: false });
    else builtins.delete("process");

    // No getter sees the tests read `module`, or a global that the answer assigned.
    hasUsedAnswer = used.some((name) => !builtins.has(name) && name !== "process" && Object.hasOwn(globalThis, name));

    const exported = [module.exports, namespace?.default, namespace].flatMap(readersOf);
    const shared = new Map([...exported, ...readers.filter(isDeclared)]);
    for (const [name, read] of shared) {
      if (!used.includes(name) && builtins.has(name)) continue;
      if (ALWAYS_OURS.includes(name) || Object.is(read(), globalThis[name])) continue;
      if (builtins.has(name)) {
        throw new Error(`the answer declares '${name}', which hides a built-in that the tests use`);
      }
      const set = (value) => Object.defineProperty(globalThis, name, { value, writable: true });
      const get = () => ((hasUsedAnswer = true), read());
      Object.defineProperty(globalThis, name, { get, set, configurable: true });
    }
    for (const name of OF_FRAMEWORKS) {
      if (used.includes(name) && !(name in globalThis)) globalThis[name] = refusal(name);
    }
  }

  /** Without a function to run, `test(1)` calls something that the answer should have declared. */
  function refusal(name) {
    return (_title, body) => {
      if (host.isInTests() && (name === "expect" || typeof body === "function")) {
        host.blameTests(new Error(`there is no Jest or Mocha here, so no '${name}'; use \`assert\``));
      }
      throw new ReferenceError(`${name} is not defined`);
    };
  }

  return { share, runNextTimer, hasUsedAnswer: () => hasUsedAnswer };
}

/** @param {any} exported @returns {[string, () => unknown][]} */
function readersOf(exported) {
  if (Object(exported) !== exported) return [];
  const readers = Object.keys(exported).map((name) => [name, () => exported[name]]);
  const isNamedFunction = typeof exported === "function" && exported.name;
  return isNamedFunction ? [...readers, [exported.name, () => exported]] : readers;
}

/** @param {[string, () => unknown]} reader @returns {boolean} */
function isDeclared([name, read]) {
  try {
    const value = read();
    return !(name in globalThis && Object.is(value, globalThis[name]));
  } catch {
    return false;
  }
}
