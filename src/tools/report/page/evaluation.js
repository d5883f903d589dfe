// The report of eval.

const className = (metrics, c) => metrics.class_names[c] ?? String(c);

/** Shaded by the share of each label's images. Only cells that hold any are drawn. */
function confusionMatrix(metrics) {
  const matrix = metrics.confusion_matrix,
    classes = range(0, matrix.length);
  const cell = clamp(560 / classes.length, 0, 64),
    side = cell * classes.length;
  const names = classes.map((c) => shorten(className(metrics, c), 24));
  const named = cell >= 11 ? classes : ticks(0, classes.length - 1, 10, 1);
  const margin = 34 + 6.5 * largest(named.map((c) => names[c].length)),
    end = { "text-anchor": "end" };
  const caption = { "text-anchor": "middle", fill: INK, "font-weight": 600 };

  const cells = matrix.map((counts, row) =>
    counts.flatMap((count, column) => {
      if (!count) return [];
      const share = count / metrics.per_class_images[row],
        x = column * cell,
        y = row * cell;
      const about = `${className(metrics, row)} → ${className(metrics, column)}: ${whole(count)} (${percent(share)})`;
      return svg(
        "g",
        { class: "cell" },
        svg("title", {}, about),
        svg("rect", {
          x,
          y,
          width: cell,
          height: cell,
          fill: shade(row === column ? ACCENT : WARM, 0.1 + 0.9 * share),
        }),
        cell >= 8 + 6 * String(count).length &&
          label(x + cell / 2, y + cell / 2 + 4, count, {
            "text-anchor": "middle",
            fill: share > 0.55 ? "#fff" : INK,
          }),
      );
    }),
  );
  return drawing(
    round(margin + side + 4),
    round(side + 0.75 * margin + 24),
    svg("rect", { width: "100%", height: "100%", fill: "#fff" }),
    svg(
      "g",
      { transform: `translate(${round(margin)} 2)` },
      cells,
      svg("rect", { width: side, height: side, fill: "none", stroke: RULE }),
      named.map((c) => [
        label(-6, (c + 0.5) * cell + 4, names[c], end),
        label(0, 0, names[c], {
          ...end,
          transform: `translate(${round((c + 0.5) * cell + 3)} ${round(side + 12)}) rotate(-45)`,
        }),
      ]),
      label(-side / 2, 12 - margin, "label", { ...caption, transform: "rotate(-90)" }),
      label(side / 2, side + 0.75 * margin + 16, "prediction", caption),
    ),
  );
}

function classTable(metrics) {
  const matrix = metrics.confusion_matrix;
  const rows = metrics.per_class_images.map((images, c) => {
    const accuracy = metrics.per_class_accuracy[c];
    const row = [
      className(metrics, c),
      whole(images),
      accuracy != null && [html("progress", { value: accuracy }), percent(accuracy)],
    ];
    if (!matrix) return row;
    const predictions = sum(matrix.map((counts) => counts[c]));
    const mistakes = matrix[c].map((count, other) => (other === c ? 0 : count)),
      most = largest(mistakes);
    return [
      ...row,
      predictions > 0 && percent(matrix[c][c] / predictions),
      most > 0 && `${className(metrics, mistakes.indexOf(most))} (${whole(most)})`,
    ];
  });
  return table(
    ["class", "images", "recall", ...(matrix ? ["precision", "most often taken for"] : [])],
    rows,
  );
}

function judgeSection(title, metrics) {
  const matrix = metrics.confusion_matrix && confusionMatrix(metrics);
  const optional = (value) => value != null && decimal(value);
  return html(
    "section",
    { class: "card judge" },
    html("h2", {}, title),
    html(
      "div",
      { class: "large" },
      facts([
        ["top-1 accuracy", percent(metrics.label_top_1_accuracy)],
        ["top-5 accuracy", metrics.class_names.length > 5 && percent(metrics.label_top_5_accuracy)],
        ["balanced accuracy", percent(metrics.mean_per_class_accuracy)],
        ["quadratic kappa", optional(metrics.quadratic_weighted_kappa)],
        ["cross-entropy", optional(metrics.cross_entropy)],
        ["fit", metrics.converged === false && "did not converge"],
      ]),
    ),
    html(
      "div",
      { class: "columns" },
      matrix &&
        html(
          "div",
          {},
          html("h3", {}, "Confusion matrix"),
          matrix,
          html(
            "div",
            { class: "tools" },
            exportButton(
              () => matrix,
              () => `${title} confusion`,
            ),
          ),
        ),
      html("div", {}, html("h3", {}, "Classes"), classTable(metrics)),
    ),
  );
}

function imageTable(content) {
  const { items, rankedBy, metrics } = content;
  const answers = [
    ["label", "class", "label"],
    ["classifier", "predicted_class", "prediction", "probability"],
    ["nearest neighbours", "knn_class", "knn_prediction", "knn_vote_share"],
    ["linear probe", "linear_class", "linear_prediction", "linear_probability"],
  ].filter(([, , number]) => items.some(({ cells }) => cells[number]));
  const order = !rankedBy
    ? "row"
    : metrics.labelled_images
      ? `${rankedBy}, mistakes first`
      : rankedBy;
  return html(
    "section",
    { class: "card images" },
    html("h2", {}, choiceHeading(content, "image", order)),
    table(
      ["image", "row", ...answers.map(([title]) => title)],
      items.map(({ name, row, cells }) => [
        name,
        row,
        ...answers.map(([, named, number, confidence]) => [
          cells[named] || cells[number],
          confidence && html("small", {}, percent(Number(cells[confidence]))),
        ]),
      ]),
    ),
  );
}

function addEvaluation(parent, content) {
  const { metrics } = content;
  const judges = [
    ["Classifier", metrics],
    [`${metrics.knn?.k} nearest neighbours`, metrics.knn],
    ["Linear probe", metrics.linear_probe],
  ].filter(([, own]) => own?.class_names);
  const counts = ["images", "labelled_images", "skipped_images", "train_images", "global_step"];
  const losses = ["loss", "regularization_loss", "contrast_loss"];
  fill(parent, {}, [
    html(
      "section",
      { class: "card" },
      facts(
        [...counts, ...losses]
          .filter((key) => key in metrics)
          .map((key) => [key.replace("_", " "), decimal(metrics[key])]),
      ),
      !judges.length &&
        html("p", {}, "There are no accuracies: those need labels, and a classifier or probes."),
    ),
    judges.map(([title, own]) => judgeSection(title, own)),
    imageTable(content),
  ]);
}
