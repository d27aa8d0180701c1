// QuickJS has no `fs`, `console` or `TextDecoder`, so these go straight to WASI.
import stderr from "wasi:cli/stderr@0.2.0";
import preopens from "wasi:filesystem/preopens@0.2.0";

/** The text of a UTF-8 file, by its path relative to /work. Throws an Error if there is none. */
export function readText(path) {
  const [work] = preopens.getDirectories().find(([, name]) => name === "/work") ?? [];
  if (!work) throw new Error("the grader's `files` setting withholds /work");
  let file;
  try {
    file = work.openAt({ symlinkFollow: true }, path, {}, { read: true });
  } catch (error) {
    throw new Error(`opening /work/${path} gave ${error.message}`);
  }
  let escaped = "";
  for (let offset = 0, atEnd = false; !atEnd; ) {
    let bytes;
    [bytes, atEnd] = file.read(65536n, BigInt(offset));
    offset += bytes.length;
    escaped += Array.from(bytes, (byte) => (byte < 16 ? "%0" : "%") + byte.toString(16)).join("");
  }
  file[Symbol.dispose]();
  work[Symbol.dispose]();
  return decodeURIComponent(escaped);
}

/** Prints a line, which `outcome-loop grader test -v` shows. */
export function log(text) {
  const bytes = Array.from(unescape(encodeURIComponent(`${text}\n`)), (c) => c.charCodeAt(0));
  const stream = stderr.getStderr();
  for (let start = 0; start < bytes.length; start += 4096) {
    stream.blockingWriteAndFlush(bytes.slice(start, start + 4096));
  }
  stream[Symbol.dispose]();
}
