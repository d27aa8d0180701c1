// As much of Node's `process` as answers and tests commonly touch.

/** @param {import("./harness.js").Host} host */
export function makeProcess(host) {
  const stream = (isError) => Object.freeze({ write: (text) => host.print(text, isError) });
  return Object.freeze({
    argv: [],
    env: {},
    stdout: stream(false),
    stderr: stream(true),
    nextTick: (callback, ...values) => queueMicrotask(() => callback(...values)),
    exit(code = "") {
      const error = new Error(`process.exit(${String(code)}) ended the run early`);
      host.fail(error);
      throw error;
    },
    set exitCode(code) {
      if (code) host.fail(new Error(`process.exitCode was set to ${String(code)}`));
    },
  });
}
