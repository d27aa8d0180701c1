// Values as text, much as Node.js prints them, on one line.

const MAX_DEPTH = 6;
const MAX_ITEMS = 100;

/** @param {unknown} value @param {object[]} parents @returns {string} */
export function inspect(value, parents = []) {
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value === "function") return `[function ${value.name || "without a name"}]`;
  if (typeof value !== "object" || value === null) return Object.is(value, -0) ? "-0" : String(value);
  if (value instanceof Error || value instanceof RegExp) return String(value);
  if (value instanceof Date) return value.toJSON() ?? "Invalid Date";
  if (parents.includes(value)) return "[circular]";
  if (parents.length >= MAX_DEPTH) return "...";

  const inner = (item) => inspect(item, [...parents, value]);
  const kind = Object.getPrototypeOf(value)?.constructor?.name;
  const label = !kind || kind === "Object" || kind === "Array" ? "" : `${kind} `;
  if (value instanceof Map) {
    return `${label}{${list([...value], (entry) => entry.map(inner).join(" => "))}}`;
  }
  if (value instanceof Set) return `${label}{${list([...value], inner)}}`;
  if (Array.isArray(value) || (ArrayBuffer.isView(value) && "length" in value)) {
    return `${label}[${list(value, inner)}]`;
  }
  const property = (key) => {
    const found = Object.getOwnPropertyDescriptor(value, key);
    const name = /^[\w$]+$/.test(key) ? key : JSON.stringify(key);
    return `${name}: ${"value" in found ? inner(found.value) : "[getter]"}`;
  };
  return `${label}{${list(Object.keys(value), property)}}`;
}

/** @param {ArrayLike<any>} items @param {(item: any) => string} show @returns {string} */
function list(items, show) {
  const shown = Array.from({ length: Math.min(items.length, MAX_ITEMS) }, (_, i) => show(items[i]));
  if (items.length > MAX_ITEMS) shown.push(`... ${items.length - MAX_ITEMS} more`);
  return shown.join(", ");
}

/** The line that `console.log` prints. @param {unknown[]} values @returns {string} */
export function format(...values) {
  const show = (value) => (typeof value === "string" ? value : inspect(value));
  const fill = (mark) => {
    if (mark === "%%") return "%";
    return values.length > 0 ? show(values.shift()) : mark;
  };
  const hasTemplate = typeof values[0] === "string" && values.length > 1;
  const start = hasTemplate ? [values.shift().replace(/%[sdifjoO%]/g, fill)] : [];
  return [...start, ...values.map(show)].join(" ");
}
