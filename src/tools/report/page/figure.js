// A scene's tracks, stacked over one axis. A scene has a `title`, `tracks`, and unless those are
// not positional an `axis`: {name, start, end, first, focus, mark}. Position 0 is called `first`.
// A study's tracks each have a `lane`, {name, note}; some show only if `isShown(view)`.

const MARGIN = { left: 62, right: 14 },
  TITLE_HEIGHT = 34,
  TITLE_HEIGHT_IN_LANE = 22,
  LANE_HEADING = 32,
  AXIS_HEIGHT = 50;

function frameOf(view, width, height) {
  const unit = width / (view.to - view.from);
  const x = (position) => unit * (view.reversed ? view.to - position : position - view.from);
  return { ...view, width, height, unit, x };
}

const positionAt = (frame, x) =>
  frame.reversed ? frame.to - x / frame.unit : frame.from + x / frame.unit;

/** A rectangle over the positions [from, to), as far as the frame shows them. */
function highlight(frame, [from, to], attributes) {
  const [a, b] = [from, to].map((position) => clamp(frame.x(position), 0, frame.width));
  return svg("rect", {
    x: Math.min(a, b),
    width: Math.abs(b - a),
    height: frame.height,
    ...attributes,
  });
}

/** The tracks that the view shows, each with its `top`. */
function layOut(scene, view) {
  let bottom = 0,
    lane;
  return scene.tracks
    .filter((track) => track.isShown?.(view) ?? true)
    .map((track) => {
      const startsLane = track.lane && track.lane !== lane;
      const above = track.lane
        ? TITLE_HEIGHT_IN_LANE + (startsLane ? LANE_HEADING : 0)
        : TITLE_HEIGHT;
      const top = bottom + above;
      [bottom, lane] = [top + track.height + 4, track.lane];
      return { track, startsLane, top, bottom };
    });
}

const titleLine = (y, title, note, style) =>
  label(
    0,
    y,
    [
      shorten(title, 70),
      svg("tspan", { dx: 8, fill: MUTED, "font-size": 11, "font-weight": 400 }, note),
    ],
    style,
  );

function heading({ track, startsLane }, frame) {
  const { lane } = track,
    strong = { fill: INK, "font-size": 12, "font-weight": 600 },
    y = lane ? -7 : -10;
  return [
    startsLane && [
      line(0, -42, frame.width, -42),
      titleLine(-24, lane.name, lane.note, { ...strong, "font-size": 13 }),
    ],
    titleLine(y, track.title, track.note?.(frame), lane ? {} : strong),
    label(
      frame.width,
      y,
      (track.legend?.() ?? []).map(({ name, colour }) => [
        svg("tspan", { fill: colour }, "\u2003■ "),
        shorten(name, 30),
      ]),
      { "text-anchor": "end" },
    ),
  ];
}

function positionAxis(scene, frame) {
  const { name, first } = scene.axis,
    caption = name + (frame.reversed ? ", reverse complement" : "");
  return [
    line(0, 0, frame.width, 0, MUTED),
    ticks(frame.from + first, frame.to - 1 + first, frame.width / 150, 1).map((tick) => {
      const x = frame.x(tick - first + 0.5);
      return [
        line(x, 0, x, 4, MUTED),
        x < frame.width - 20 && label(x, 17, whole(tick), { "text-anchor": "middle" }),
      ];
    }),
    label(frame.width / 2, 34, shorten(caption, 90), { "text-anchor": "middle" }),
  ];
}

function drawFigure(scene, view, width) {
  const inner = width - MARGIN.left - MARGIN.right;
  const place = (top, ...children) =>
    svg("g", { transform: `translate(${MARGIN.left} ${top})` }, children);
  const rows = layOut(scene, view),
    bottom = rows.at(-1).bottom;
  const parts = rows.map((row) => {
    const { track } = row,
      frame = frameOf(view, inner, track.height);
    return place(
      row.top,
      heading(row, frame),
      track.read && scene.axis?.mark && highlight(frame, scene.axis.mark, { fill: "#fdf0c4" }),
      svg("g", { class: "track" }, track.draw(frame)),
    );
  });
  return drawing(
    width,
    bottom + (scene.axis ? AXIS_HEIGHT : 20),
    svg("title", {}, scene.title),
    svg("rect", { width: "100%", height: "100%", fill: "#fff" }),
    parts,
    scene.axis && place(bottom + 8, positionAxis(scene, frameOf(view, inner, 0))),
  );
}

/** One track over the positions [from, to), without axes. */
function sketch(track, [from, to], width, height, switches = {}) {
  const frame = frameOf({ ...switches, from, to, bare: true }, width, height);
  return { frame, picture: drawing(width, height, track.draw(frame)) };
}

/** The `width` positions of a logo whose scores are largest, centred on their weight. */
function strongestStretch({ start, heights }, width) {
  const weights = [...heights].map((height) => (Number.isFinite(height) ? height ** 2 : 0)),
    size = Math.min(width, weights.length);
  const core = Math.ceil(size * 0.8); // so that no motif touches an edge
  let best = 0,
    bestTotal = 0,
    total = 0;
  weights.forEach((weight, i) => {
    total += weight - (weights[i - core] ?? 0);
    if (total > bestTotal) [best, bestTotal] = [Math.max(i - core + 1, 0), total];
  });
  const limit = largest(weights.slice(best, best + core)) / 20;
  const strong = range(best, best + core).filter((i) => weights[i] >= limit);
  const centred = Math.round((strong[0] + strong.at(-1) + 1 - size) / 2);
  const from = start + clamp(centred, 0, weights.length - size);
  return [from, from + size];
}
