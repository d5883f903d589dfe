// Tracks of scores for each base: logos, and the heat maps of substitutions.

const BASES = "ACGT";
const BASE_COLOURS = { A: "#17954c", C: "#2563b0", G: "#f0a11a", T: "#d62f3a" };
const COMPLEMENTS = { A: "T", C: "G", G: "C", T: "A" };
const GLYPHS = {
  // each fills a square of 100
  A: "M0 100 38 0h24l38 100H78L69 74H31L22 100zM37 57h26L50 19z",
  C: "M99 29A52 50 0 1 0 99 71L79 65.5A31 33 0 1 1 79 34.5z",
  G: "M96 26.5A51 50 0 1 0 100 64V48H52v16h26A30 33 0 1 1 77 33.5z",
  T: "M0 0h100v12H63v88H37V12H0z",
};
const NARROWEST_LETTER = 3.5; // pixels; below it letters become bars, and whiskers a band

const shown = (base, view) => (view.reversed && COMPLEMENTS[base]) || base;

function letter(base, left, width, from, to) {
  const scales = [width / 100, (from - to) / 100].map((scale) => scale.toPrecision(4));
  return svg("path", {
    d: GLYPHS[base],
    fill: BASE_COLOURS[base],
    "fill-rule": "evenodd",
    "data-base": base,
    transform: `translate(${round(left)} ${round(to)}) scale(${scales})`,
  });
}

function bars(frame, start, stacks, y) {
  const paths = { A: "", C: "", G: "", T: "" };
  for (const { i, base, from, to } of stacks)
    paths[shown(base, frame)] +=
      `M${round(frame.x(start + i + 0.5))} ${round(y(from))}V${round(y(to))}`;
  return Object.entries(paths).map(([base, d]) =>
    svg("path", { d, stroke: BASE_COLOURS[base], "stroke-width": Math.max(frame.unit * 0.9, 0.8) }),
  );
}

/** `spans` are [position, low, high]. */
function errorMarks(frame, spans, y) {
  const x = (position) => round(frame.x(position + 0.5));
  if (frame.unit < NARROWEST_LETTER) {
    const edge = (side) => spans.map((span) => [x(span[0]), y(span[side])]);
    return svg("polygon", {
      class: "band",
      points: polyline([...edge(1), ...edge(2).reverse()]),
      fill: INK,
      opacity: 0.3,
    });
  }
  const d = spans.map(([position, low, high]) => {
    const cap = y(low) - y(high) > 2 ? round(Math.min(frame.unit / 5, 4)) : 0;
    const bar = `m${-cap} 0h${2 * cap}m${-cap} 0`;
    return `M${x(position)} ${round(y(low))}${bar}V${round(y(high))}${bar}`;
  });
  return svg("path", {
    class: "whiskers",
    d: d.join(""),
    fill: "none",
    stroke: INK,
    "stroke-width": 0.8,
    opacity: 0.65,
  });
}

/** `scores` are (positions, 4). With `bases`, only theirs are drawn unless the view is
 *  hypothetical. `spreads` hold a value for each position, by name. `motifs` are boxes to draw
 *  above the letters. Tracks in one `group` share a scale. */
function logoTrack(title, start, scores, options = {}) {
  const { bases, spreads = {}, motifs, group = [], height = 116 } = options;
  const length = scores.length / 4;
  const score = (i, base) => (BASES.includes(base) ? scores[4 * i + BASES.indexOf(base)] : 0);
  const heights = Float32Array.from({ length }, (_, i) =>
    bases ? score(i, bases[i]) : sum([...BASES].map((base) => score(i, base))),
  );
  const spread = (view) => !view.hypothetical && spreads[view.spread];

  // Larger letters lie further from the axis.
  function stack(i, view) {
    const reach = { true: 0, false: 0 };
    return [...(bases && !view.hypothetical ? bases[i] : BASES)]
      .map((base) => ({ base, value: score(i, base) }))
      .filter(({ value }) => value && Number.isFinite(value))
      .sort((a, b) => Math.abs(a.value) - Math.abs(b.value))
      .map(({ base, value }) => ({
        i,
        base,
        from: reach[value > 0],
        to: (reach[value > 0] += value),
      }));
  }
  const spans = (places, view) =>
    !spread(view)
      ? []
      : places
          .map((i) => [start + i, heights[i] - spread(view)[i], heights[i] + spread(view)[i]])
          .filter((span) => span.every(Number.isFinite));

  // How far a position's letters reach on one side of the axis.
  const tip = (view, side) =>
    bases && !view.hypothetical
      ? (i) => heights[i]
      : (i) =>
          side(scores[4 * i], 0) +
          side(scores[4 * i + 1], 0) +
          side(scores[4 * i + 2], 0) +
          side(scores[4 * i + 3], 0);
  const placesIn = (frame) =>
    visible(frame, start, length, tip(frame, Math.max), tip(frame, Math.min));

  // The whole window sets the scale unless asked, or noise would look like a motif.
  const reach = sharedScale(
    group,
    (frame) => [frame.hypothetical, frame.spread, frame.fit && [frame.from, frame.to]],
    (frame) => {
      const places = frame.fit || frame.bare ? placesIn(frame) : range(0, length);
      return [
        ...places.map(tip(frame, Math.max)),
        ...places.map(tip(frame, Math.min)),
        ...spans(places, frame).flatMap((span) => span.slice(1)),
      ];
    },
  );

  return {
    title,
    height: height + (motifs ? BOX_ROW : 0),
    start,
    bases,
    spreads,
    heights,
    note(view) {
      if (view.to <= start || view.from >= start + length) return "not scored here";
      return spread(view) ? `± ${view.spread}` : view.hypothetical && bases && "hypothetical";
    },
    read(position, view) {
      const i = position - start;
      if (i < 0 || i >= length) return false;
      if (!bases || view.hypothetical)
        return stack(i, view)
          .map(({ base }) => `${shown(base, view)} ${decimal(score(i, base))}`)
          .join("  ");
      const error = spread(view) ? ` ± ${decimal(spread(view)[i])}` : "";
      const value = `${shown(bases[i], view)} ${decimal(heights[i])}${error}`;
      return commas(value, namesAt(motifs ?? [], position));
    },
    draw(frame) {
      const isNamed = motifs && !frame.bare;
      const { y, axis } = verticalScale(frame, reach(frame), isNamed ? BOX_ROW : 0);
      const places = placesIn(frame),
        stacks = places.flatMap((i) => stack(i, frame));
      const letters =
        frame.unit < NARROWEST_LETTER
          ? bars(frame, start, stacks, y)
          : stacks.map(({ i, base, from, to }) =>
              letter(
                shown(base, frame),
                leftEdge(frame, start + i) + frame.unit * 0.03,
                frame.unit * 0.94,
                y(from),
                y(to),
              ),
            );
      return [
        isNamed && motifMarks(frame, motifs),
        axis(),
        letters,
        spread(frame) && errorMarks(frame, spans(places, frame), y),
      ];
    },
  };
}

/** The change that each substitution makes: `deltas` are (positions, 4). Tracks in one `group`
 *  share their colours. */
function substitutionTrack(title, start, deltas, bases, group = []) {
  const ROW = 16;
  group.push(largest(deltas.filter(Number.isFinite).map(Math.abs)));
  const limit = () => largest(group) || 1;
  const row = (base, view) => BASES.indexOf(shown(base, view));
  return {
    title,
    height: 4 * ROW,
    legend: () => [
      { name: decimal(-limit()), colour: ACCENT },
      { name: `+${decimal(limit())}`, colour: WARM },
    ],
    read: (position, view) =>
      position >= start &&
      position < start + bases.length &&
      [...BASES]
        .map((base) => `${base} ${decimal(deltas[4 * (position - start) + row(base, view)])}`)
        .join("  "),
    draw: (frame) =>
      [...BASES].map((base, b) => [
        label(-8, (row(base, frame) + 0.75) * ROW, shown(base, frame), { "text-anchor": "end" }),
        visible(
          frame,
          start,
          bases.length,
          (i) => Math.abs(deltas[4 * i + b]),
          () => 0,
        ).map((i) => {
          const delta = deltas[4 * i + b] || 0,
            y = row(base, frame) * ROW;
          if (bases[i] === base && frame.unit >= NARROWEST_LETTER)
            return svg("circle", {
              cx: frame.x(start + i + 0.5),
              cy: y + ROW / 2,
              r: 1.3,
              fill: MUTED,
            });
          return svg("rect", {
            x: leftEdge(frame, start + i),
            y,
            width: frame.unit < 1 / 3 ? 1 : frame.unit,
            height: ROW,
            fill: signedShade(delta / limit()),
            "shape-rendering": "crispEdges",
          });
        }),
      ]),
  };
}
