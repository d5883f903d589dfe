// Named stretches of a sequence: the motifs in a logo, and a user's hits. A box is {start, end,
// name, strand}, and a motif also has a `score`.

const BOX_ROW = 24,
  MOST_BOX_ROWS = 4,
  BOX_COLOURS = ["#6f4aa8", "#0f7f86", "#b0407c", "#7a6a12", "#3d5a80", "#9a4f24", "#4b7a2f"];

/** A name keeps its colour throughout the page. */
const boxColours = new Map();
function colourOf({ name }) {
  if (!boxColours.has(name))
    boxColours.set(name, BOX_COLOURS[boxColours.size % BOX_COLOURS.length]);
  return boxColours.get(name);
}

const inView = (frame, boxes) =>
  boxes.filter(({ start, end }) => start < frame.to && end > frame.from);

const namesAt = (boxes, position) =>
  boxes
    .filter(({ start, end }) => start <= position && position < end)
    .map(({ name, strand }) => (strand === "." ? name : `${name} (${strand.replace("-", "−")})`))
    .join(", ");

/** A bar that points the way of its strand. */
function boxShape(frame, box, top) {
  const HEIGHT = 6;
  const edges = [box.start, box.end].map((position) => clamp(frame.x(position), 0, frame.width));
  if (box.strand === "-") edges.reverse();
  const [tail, end] = edges,
    way = Math.sign(end - tail) || 1,
    length = Math.max(Math.abs(end - tail), 2);
  const tip = tail + way * length,
    neck = tip - (box.strand !== "." && length > 8 ? way * 5 : 0);
  const corners = [
    [tail, top],
    [neck, top],
    [tip, top + HEIGHT / 2],
    [neck, top + HEIGHT],
    [tail, top + HEIGHT],
  ];
  return svg("polygon", { points: polyline(corners), fill: colourOf(box) });
}

/** One row of boxes under their names. A name moves aside for those of earlier boxes, or is left
 *  out if it would then be far from its box. */
function boxRow(frame, boxes, top) {
  const taken = [];
  function name(box) {
    const text = shorten(box.name, 28),
      half = ([...text].length * LETTER_WIDTH) / 2 + 4;
    const middle = (Math.max(box.start, frame.from) + Math.min(box.end, frame.to)) / 2;
    const wanted = clamp(frame.x(middle), half, frame.width - half);
    const clashes = (x) => taken.filter((other) => Math.abs(other.x - x) < other.half + half - 0.1);
    const aside = (other) => other.x + Math.sign(wanted - other.x) * (other.half + half);
    const x = [wanted, ...clashes(wanted).map(aside)].find(
      (x) =>
        Math.abs(x - wanted) <= half + 8 &&
        x === clamp(x, half, frame.width - half) &&
        !clashes(x).length,
    );
    if (!text || x === undefined) return [];
    taken.push({ x, half });
    return label(x, top + 11, text, {
      fill: colourOf(box),
      "text-anchor": "middle",
      "font-weight": 600,
    });
  }
  return inView(frame, boxes).map((box) =>
    svg("g", { class: "box" }, boxShape(frame, box, top + 15), name(box)),
  );
}

/** The names above a logo, strongest first, and a tint behind their letters. */
function motifMarks(frame, motifs) {
  const below = { ...frame, height: frame.height - BOX_ROW };
  return [
    inView(frame, motifs).map((motif) =>
      highlight(below, [motif.start, motif.end], {
        y: BOX_ROW,
        fill: colourOf(motif),
        opacity: 0.06,
      }),
    ),
    boxRow(
      frame,
      [...motifs].sort((a, b) => Math.abs(b.score) - Math.abs(a.score)),
      0,
    ),
  ];
}

/** Boxes that overlap go in separate rows, as far as there are any. */
function boxTrack(title, boxes, isCut) {
  const rows = [[]];
  for (const box of [...boxes].sort((a, b) => a.start - b.start)) {
    const free = rows.find((row) => !row.length || row.at(-1).end <= box.start);
    if (free) free.push(box);
    else if (rows.length < MOST_BOX_ROWS) rows.push([box]);
    else strongest(rows, (row) => -row.at(-1).end).push(box);
  }
  return {
    title,
    height: rows.length * BOX_ROW,
    note: () => (isCut ? `only the first ${whole(boxes.length)}` : !boxes.length && "none here"),
    read: (position) => namesAt(boxes, position),
    draw: (frame) => rows.map((row, i) => boxRow(frame, row, i * BOX_ROW)),
  };
}
