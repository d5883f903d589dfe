// Making elements, and writing numbers. A string always becomes text, and never markup.

const INK = "#1c2430",
  MUTED = "#5f6b7a",
  RULE = "#d5dae1",
  ACCENT = "#2563b0",
  WARM = "#d9662b";

// XML forbids control characters, and the others would reorder the text around them.
const printable = (text) =>
  String(text).replace(/[\0-\x1f\x7f\u202a-\u202e\u2066-\u2069\ufffe\uffff]/g, "\ufffd");

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, typeof value === "number" ? round(value) : value);
  }
  for (const child of children.flat(Infinity))
    if (child instanceof Node) element.append(child);
    else if (child || child === 0) element.append(printable(child));
  return element;
}

const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** An SVG whose style is all in attributes, so that it looks the same once exported. */
const drawing = (width, height, ...children) =>
  svg(
    "svg",
    {
      width,
      height,
      viewBox: `0 0 ${width} ${height}`,
      "font-size": 11,
      "font-family": "Helvetica, Arial, sans-serif",
    },
    children,
  );

const label = (x, y, text, attributes = {}) =>
  svg("text", { x, y, fill: MUTED, ...attributes }, text);
const LETTER_WIDTH = 7; // of a label, roughly
const line = (x1, y1, x2, y2, stroke = RULE) => svg("line", { x1, y1, x2, y2, stroke });

const button = (text, title, click) => html("button", { title, click }, text);

const exportButton = (getDrawing, getName) =>
  button("Export SVG", "Save this figure", () => {
    const source = new XMLSerializer().serializeToString(getDrawing());
    const href = URL.createObjectURL(new Blob([source], { type: "image/svg+xml" }));
    html("a", {
      href,
      download: `${getName()
        .replace(/[^\w.-]+/g, "_")
        .slice(0, 80)}.svg`,
    }).click();
    URL.revokeObjectURL(href);
  });

/** `pairs` are [name, value]; those without a value are left out. */
const facts = (pairs) =>
  html(
    "dl",
    { class: "facts" },
    pairs
      .filter((pair) => pair[1] || pair[1] === 0)
      .map(([name, value]) => html("div", {}, html("dt", {}, name), html("dd", {}, value))),
  );

const table = (header, rows) =>
  html(
    "div",
    { class: "scrolls" },
    html(
      "table",
      {},
      html(
        "thead",
        {},
        html(
          "tr",
          {},
          header.map((cell) => html("th", {}, cell)),
        ),
      ),
      html(
        "tbody",
        {},
        rows.map((row) =>
          html(
            "tr",
            {},
            row.map((cell) => html("td", {}, cell)),
          ),
        ),
      ),
    ),
  );

const round = (value) => Math.round(value * 100) / 100;
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
const range = (from, to) => Array.from({ length: Math.max(to - from, 0) }, (_, i) => from + i);
const sum = (values) => values.reduce((total, value) => total + value, 0);
const largest = (values) => values.reduce((most, value) => (value > most ? value : most), 0);
const strongest = (items, size) =>
  items.reduce((best, one) => (size(one) > size(best) ? one : best), items[0]);
const shorten = (text, length) => {
  const letters = [...text];
  return letters.length > length ? `${letters.slice(0, length - 1).join("")}…` : text;
};

const whole = (value) => value.toLocaleString("en-US").replace("-", "−");
const percent = (share) => (share == null ? "" : `${(100 * share).toFixed(1)}%`);
const commas = (...parts) => parts.filter(Boolean).join(", ");
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

/** To three significant digits, or more before the point. */
function decimal(value) {
  if (!Number.isFinite(value)) return String(value ?? NaN);
  if (Math.abs(value) >= 100) return whole(Math.round(value));
  const tiny = value && Math.abs(value) < 1e-4;
  return (tiny ? value.toExponential(1) : `${Number(value.toPrecision(3))}`).replaceAll("-", "−");
}

/** Round values in [low, high], about `count` of them; from 3.2 on, at least two. */
function ticks(low, high, count, leastStep = 0) {
  const rough = Math.max((high - low) / count, leastStep),
    power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].find((factor) => 1.6 * factor * power >= rough) * power;
  return range(Math.ceil(low / step), Math.floor(high / step) + 1).map((i) => i * step + 0);
}

/** From white at 0 to `colour` at 1. */
function shade(colour, amount) {
  const mixed = [1, 3, 5].map((i) => 255 + (parseInt(colour.substr(i, 2), 16) - 255) * amount);
  return `rgb(${mixed.map(Math.round)})`;
}

/** Blue at −1, white at 0 and orange at 1. */
const signedShade = (amount) => shade(amount < 0 ? ACCENT : WARM, Math.min(Math.abs(amount), 1));
