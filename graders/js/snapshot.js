// Starts QuickJS once, and saves the memory as that which each instance begins with. A call then
// pays for no start-up.
//
//   node snapshot.js BUILT.wasm STARTED.wasm

const { createHash } = require("node:crypto");
const { readFileSync, writeFileSync } = require("node:fs");

const PREAMBLE = 8;
const PAGE = 65536;
const CORE_MODULE = 1;
const [MEMORY, DATA, DATA_COUNT] = [5, 11, 12];
const [I32_CONST, END] = [0x41, 0x0b];

/** @returns {[number, number]} The LEB128 number at `start`, and where it ends. */
function readNumber(bytes, start) {
  const end = start + bytes.subarray(start).findIndex((byte) => byte < 0x80) + 1;
  return [bytes.subarray(start, end).reduceRight((sum, byte) => sum * 128 + (byte & 0x7f), 0), end];
}

/** With five bytes, LEB128 is the same for a signed and an unsigned number. */
const number = (value) => [0, 7, 14, 21, 28].map((bit) => ((value >> bit) & 0x7f) | (bit < 28 ? 0x80 : 0));

/** Components and modules frame their sections alike. */
function mapSections(bytes, change) {
  const parts = [bytes.subarray(0, PREAMBLE)];
  for (let at = PREAMBLE; at < bytes.length; ) {
    const [size, start] = readNumber(bytes, at + 1);
    const content = change(bytes[at], bytes.subarray(start, start + size));
    parts.push(Buffer.from([bytes[at], ...number(content.length)]), content);
    at = start + size;
  }
  return Buffer.concat(parts);
}

/** @param {WebAssembly.Module} module @returns {Buffer} Its memory after `prepare`. */
function start(module) {
  // The host's randomness is the same in every call too, so a fixed seed loses nothing.
  const seed = (length) => createHash("shake256", { outputLength: length }).digest();
  const memory = () => Buffer.from(exports.memory.buffer);
  const allowed = {
    "get-random-bytes"(length, result) {
      const bytes = exports.cabi_realloc(0, 0, 1, Number(length));
      memory().set(seed(Number(length)), bytes);
      memory().writeUInt32LE(bytes, result);
      memory().writeUInt32LE(Number(length), result + 4);
    },
    now: () => 0n,
    // The toolchain for WASI preview 1 has these two instead.
    random_get: (bytes, length) => void memory().set(seed(length), bytes),
    clock_time_get: (_clock, _precision, result) => void memory().writeBigUInt64LE(0n, result),
  };
  const imports = {};
  for (const { module: from, name } of WebAssembly.Module.imports(module)) {
    const refuse = () => {
      throw new Error(`prepare() called ${from} ${name}, whose result cannot be saved`);
    };
    (imports[from] ??= {})[name] = allowed[name] ?? refuse;
  }
  const { exports } = new WebAssembly.Instance(module, imports);
  exports.prepare();
  return memory();
}

/** The only mutable global is the stack pointer, which is back where it began. */
function withMemory(module, memory) {
  return mapSections(module, (id, content) => {
    if (id === MEMORY) return Buffer.from([1, 0, ...number(memory.length / PAGE)]);
    if (id === DATA_COUNT) return Buffer.from([1]);
    if (id !== DATA) return content;
    // Below the first segment lies the stack, which holds nothing between calls.
    const [from] = readNumber(content, readNumber(content, 0)[1] + 2);
    const data = memory.subarray(from, memory.findLastIndex((byte) => byte !== 0) + 1);
    const header = [1, 0, I32_CONST, ...number(from), END, ...number(data.length)];
    return Buffer.concat([Buffer.from(header), data]);
  });
}

const [built, started] = process.argv.slice(2);
let hasStarted = false;
const component = mapSections(readFileSync(built), (id, content) => {
  if (id !== CORE_MODULE) return content;
  const module = new WebAssembly.Module(content);
  if (!WebAssembly.Module.exports(module).some(({ name }) => name === "prepare")) return content;
  hasStarted = true;
  return withMemory(content, start(module));
});
if (!hasStarted) throw new Error(`no module of ${built} exports prepare()`);
writeFileSync(started, component);
