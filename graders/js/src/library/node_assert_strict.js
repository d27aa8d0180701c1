// The module `node:assert/strict`.

import { assert } from "./assert.js";

export default assert.strict;
export const {
  AssertionError, deepEqual, deepStrictEqual, doesNotMatch, doesNotReject, doesNotThrow, equal,
  fail, ifError, match, notDeepEqual, notDeepStrictEqual, notEqual, notStrictEqual, ok, rejects,
  strict, strictEqual, throws,
} = assert.strict;
