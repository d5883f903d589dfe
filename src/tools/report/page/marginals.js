// The report of marginalize.

const ORIENTATION_COLOURS = { FF: ACCENT, FR: WARM, RF: "#1b8a5a", RR: "#8a4fb0" };

/** A bar from zero, with a whisker of one standard error. `reach` is the largest in the table. */
function changeBar(change, error, reach) {
  const x = (value) => 120 + (116 * value) / reach;
  return drawing(
    240,
    14,
    svg("rect", {
      x: x(Math.min(change, 0)),
      y: 2,
      width: x(Math.abs(change)) - x(0),
      height: 10,
      fill: change > 0 ? ACCENT : WARM,
    }),
    line(x(0), 0, x(0), 14, MUTED),
    line(x(change - error), 7, x(change + error), 7, INK),
  );
}

function marginalTable(content) {
  const rows = content.items.map(({ cells }) => ({
    ...cells,
    change: Number(cells.mean_change),
    error: Number(cells.standard_error),
  }));
  const reach = largest(rows.map(({ change, error }) => Math.abs(change) + (error || 0))) || 1;
  return html(
    "section",
    { class: "card marginals" },
    html("h2", {}, choiceHeading(content, "effect", "the size of the mean change")),
    table(
      ["motif", "sequence", "head", "mean change", "standard error", ""],
      rows.map(({ motif, sequence, head, change, error }) => [
        motif,
        html("code", {}, shorten(sequence, 40)),
        head,
        decimal(change),
        decimal(error),
        changeBar(change, error || 0, reach),
      ]),
    ),
  );
}

/** One column of spacing.tsv against the gap: a line for each orientation, in a band of one
 *  standard error. */
function spacingChart(rows, title, column, errorColumn) {
  const frame = { width: 454, height: 220 },
    middle = { "text-anchor": "middle" };
  const points = rows.map(({ cells }) => ({
    orientation: cells.orientation,
    gap: Number(cells.gap),
    value: Number(cells[column]),
    error: Number(cells[errorColumn]) || 0,
  }));
  const least = points[0].gap,
    most = Math.max(points.at(-1).gap, least + 1);
  const x = (gap) => (frame.width * (gap - least)) / (most - least);
  const { y, axis } = verticalScale(
    frame,
    points.flatMap(({ value, error }) => [value - error, value + error]),
  );
  const outline = (own, errors) =>
    own.map(({ gap, value, error }) => [x(gap), y(value + errors * error)]);

  const curves = Object.entries(ORIENTATION_COLOURS).map(([orientation, colour], i) => {
    const own = points.filter((point) => point.orientation === orientation);
    const band = polyline([...outline(own, 1), ...outline(own, -1).reverse()]);
    return [
      svg("polygon", { points: band, fill: colour, "fill-opacity": 0.15 }),
      svg("polyline", { points: polyline(outline(own, 0)), fill: "none", stroke: colour }),
      outline(own, 0).map(([cx, cy]) => svg("circle", { cx, cy, r: 1.5, fill: colour })),
      label(frame.width - 100 + 26 * i, -14, orientation, { fill: colour, "font-weight": 600 }),
    ];
  });
  const [first, second] = ["first", "second"].map((key) => shorten(rows[0].cells[key], 24));
  return drawing(
    frame.width + 70,
    frame.height + 68,
    svg("rect", { width: "100%", height: "100%", fill: "#fff" }),
    svg(
      "g",
      { transform: "translate(56 30)" },
      label(0, -14, title, { fill: INK, "font-weight": 600 }),
      axis(),
      ticks(least, most, 8, 1).map((gap) => label(x(gap), frame.height + 16, gap, middle)),
      label(frame.width / 2, frame.height + 32, `bases between ${first} and ${second}`, middle),
      curves,
    ),
  );
}

function spacingSection(rows) {
  const { first, second, head } = rows[0].cells;
  const measure = head === "counts" ? "log counts" : shorten(head, 40);
  const figures = [
    [`change in ${measure}`, "mean_change", "standard_error"],
    ["change beyond the sum of the single effects", "interaction", "interaction_standard_error"],
  ].map(([title, column, errorColumn]) => {
    const chart = spacingChart(rows, title, column, errorColumn);
    const save = exportButton(
      () => chart,
      () => `${first} ${second} ${column}`,
    );
    return html("div", {}, chart, html("div", { class: "tools" }, save));
  });
  return html(
    "section",
    { class: "card spacing" },
    html("h2", {}, `${first}, followed by ${second}`),
    html("p", {}, "F is a motif as it is written, and R its reverse complement."),
    html("div", { class: "columns" }, figures),
  );
}

function addMarginals(parent, content) {
  fill(parent, {}, [
    content.spacing?.length > 0 && spacingSection(content.spacing),
    marginalTable(content),
  ]);
}
