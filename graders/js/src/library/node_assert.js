// The module `node:assert`.

import { assert } from "./assert.js";

export default assert;
export const {
  AssertionError, deepEqual, deepStrictEqual, doesNotMatch, doesNotReject, doesNotThrow, equal,
  fail, ifError, match, notDeepEqual, notDeepStrictEqual, notEqual, notStrictEqual, ok, rejects,
  strict, strictEqual, throws,
} = assert;
