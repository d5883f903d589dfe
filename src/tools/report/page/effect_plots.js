// Plots of many variants at once. A click in one opens a variant.

/** Every variant, or a sample of them, by its two effects. Those in the report can be opened. */
function effectPlot({ points, items }, current, open) {
  const WIDTH = 400,
    HEIGHT = 250,
    LEFT = 54,
    TOP = 12;
  const chosen = items
    .map((item) => ({ item, point: [Number(item.cells.logfc), Number(item.cells.jsd)] }))
    .filter(({ point }) => point.every(Number.isFinite));
  const all = [...points, ...chosen.map(({ point }) => point)];
  const reach = 1.06 * largest(all.map((point) => Math.abs(point[0]))) || 1;
  const { y, axis } = verticalScale(
    { width: WIDTH, height: HEIGHT },
    all.map((point) => point[1]),
  );
  const x = (logfc) => (WIDTH * (logfc + reach)) / (2 * reach),
    middle = { "text-anchor": "middle" };
  const dots = points.map(([logfc, jsd]) => `M${round(x(logfc))} ${round(y(jsd))}h0`).join("");
  return drawing(
    LEFT + WIDTH + 16,
    TOP + HEIGHT + 42,
    svg(
      "g",
      { transform: `translate(${LEFT} ${TOP})` },
      axis(),
      line(x(0), 0, x(0), HEIGHT),
      ticks(-reach, reach, 4).map((tick) => label(x(tick), HEIGHT + 18, decimal(tick), middle)),
      label(WIDTH / 2, HEIGHT + 36, "logfc: log2 of allele 2's counts over allele 1's", middle),
      label(-HEIGHT / 2, 10 - LEFT, "jsd: change in shape", {
        ...middle,
        transform: "rotate(-90)",
      }),
      svg("path", { d: dots, stroke: "#b4bcc7", "stroke-width": 4, "stroke-linecap": "round" }),
      chosen
        .sort((a, b) => (a.item === current) - (b.item === current))
        .map(({ item, point }) =>
          svg(
            "circle",
            {
              cx: x(point[0]),
              cy: y(point[1]),
              r: item === current ? 6 : 4,
              stroke: "#fff",
              fill: item === current ? INK : ACCENT,
              cursor: "pointer",
              click: () => open(item),
            },
            svg("title", {}, item.name),
          ),
        ),
    ),
  );
}

const MOST_MAPPED_MODELS = 40;

/** The indices of the models to show, in the study's order. After any that ranks the variants, each
 *  variant chooses its strongest model in turn, so that similar models cannot crowd its own out. */
function mappedModels({ models, items, rankedBy }) {
  const all = range(0, models.length);
  const choices = items.map(({ effects }) => {
    const size = (m) => Math.abs(effects.values[m]) || 0;
    return [...all].sort((a, b) => size(b) - size(a));
  });
  const inTurn = all.flatMap((turn) => choices.map((choice) => choice[turn]));
  return [...new Set([...all.filter((m) => models[m].name === rankedBy), ...inTurn])]
    .slice(0, MOST_MAPPED_MODELS)
    .sort((a, b) => a - b);
}

/** The colours from −`limit` to `limit`, downwards from the highest. */
function colourKey(title, limit) {
  const STEPS = 21,
    STEP = 3;
  return [
    label(0, 9, title, { fill: INK }),
    range(0, STEPS).map((i) =>
      svg("rect", {
        y: 18 + i * STEP,
        width: 12,
        height: STEP,
        fill: signedShade(1 - (2 * i) / (STEPS - 1)),
        "shape-rendering": "crispEdges",
      }),
    ),
    [1, 0, -1].map((side, i) =>
      label(17, 24 + (i * (STEPS - 2) * STEP) / 2, decimal(side * limit)),
    ),
  ];
}

/** A row for each of the `shown` models, and a column for each variant.
 *  @return {picture, mark(item)}, which outlines a variant's column. */
function effectMap({ models, items, measures }, shown, room, open) {
  const keyTitle = measures.join(" or "),
    keyWidth = Math.max(90, 30 + LETTER_WIDTH * keyTitle.length);
  const longest = (names) => LETTER_WIDTH * largest(names.map((name) => [...name].length));
  const modelNames = shown.map((m) => shorten(models[m].name, 30)),
    variantNames = items.map(({ name }) => shorten(name, 22));
  const slant = longest(variantNames),
    left = Math.max(longest(modelNames) + 14, 0.71 * slant);
  const width = clamp(Math.floor((room - left - keyWidth) / items.length), 15, 52),
    height = shown.length > 12 ? 15 : 24;
  const angle = width < 24 ? 90 : 45;
  const right = left + items.length * width,
    bottom = shown.length * height;
  const limit =
    largest(items.flatMap(({ effects }) => shown.map((m) => Math.abs(effects.values[m])))) || 1;

  function cell(item, m, row) {
    const effect = item.effects.values[m],
      isMissing = Number.isNaN(effect);
    const text = isMissing
      ? "NA"
      : effect
          .toFixed(limit < 0.1 ? 3 : Math.abs(effect) < 10 ? 2 : 0)
          .replace(/^-(?=[0.]*$)/, "")
          .replace("-", "−");
    return svg(
      "g",
      { class: "cell" },
      svg(
        "title",
        {},
        `${item.name} in ${models[m].name}: ${isMissing ? "skipped" : decimal(effect)}`,
      ),
      svg("rect", {
        y: row * height,
        width: width - 1,
        height: height - 1,
        fill: isMissing ? RULE : signedShade(effect / limit),
      }),
      width >= 36 &&
        label(width / 2, (row + 0.5) * height + 3, text, {
          "text-anchor": "middle",
          "font-size": 10,
          fill: effect / limit < -0.6 ? "#fff" : INK,
        }),
    );
  }
  const columns = items.map((item, i) =>
    svg(
      "g",
      {
        transform: `translate(${round(left + i * width)} 0)`,
        cursor: "pointer",
        click: () => open(item),
      },
      shown.map((m, row) => cell(item, m, row)),
      label(0, 0, variantNames[i], {
        fill: INK,
        "text-anchor": "end",
        transform: `translate(${width / 2 + 3} ${bottom + 8}) rotate(${-angle})`,
      }),
    ),
  );
  const outline = (attributes) =>
    svg("rect", { y: -0.5, height: bottom, fill: "none", ...attributes });
  const current = outline({ class: "current", width, "stroke-width": 2 });
  const picture = drawing(
    Math.ceil(right + keyWidth),
    Math.ceil(Math.max(bottom + slant * Math.sin((angle * Math.PI) / 180) + 18, 90)),
    svg("rect", { width: "100%", height: "100%", fill: "#fff" }),
    svg(
      "g",
      { transform: "translate(0 2)" },
      modelNames.map((name, row) =>
        label(left - 8, (row + 0.5) * height + 3, name, { fill: INK, "text-anchor": "end" }),
      ),
      columns,
      outline({ x: left - 0.5, width: right - left, stroke: RULE }),
      current,
      svg("g", { transform: `translate(${round(right + 24)} 0)` }, colourKey(keyTitle, limit)),
    ),
  );
  return {
    picture,
    mark: (item) => current.setAttribute("x", left + items.indexOf(item) * width - 0.5),
  };
}
