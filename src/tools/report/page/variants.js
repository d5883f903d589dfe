// The report of variants.

const KEY_COLUMNS = ["chr", "pos", "allele1", "allele2", "variant_id"];

const cellNumber = (text) => (text === "" || isNaN(text) ? text : decimal(Number(text)));

const variantLocus = (item) => `${item.chrom}:${whole(item.start + 1)}`;
const alleleChange = ({ cells }) => `${shorten(cells.allele1, 12)} → ${shorten(cells.allele2, 12)}`;
const motifChange = ({ cells }) =>
  ["makes", "breaks"].includes(cells.motif_change) && `${cells.motif_change} ${cells.motif}`;

function howToExplain({ explained }) {
  const text = explained
    ? `Only the ${counted(explained, "strongest variant")} got logos; raise --explain-top for more.`
    : "To see both alleles' profiles and logos, score with --shap or --explain-top.";
  return html("p", {}, html("small", {}, text));
}

/** A variant's other cells, by column. Scores are rounded, but not the input's own columns, which
 *  follow allele_check. */
function scoresOf({ cells }) {
  const names = Object.keys(cells),
    [first, last] = [names.indexOf("chr"), names.indexOf("allele_check")];
  const isScore = (name, i) =>
    (i > first && i < last) || ["effect_logfc", "logfc.fdr"].includes(name);
  return new Map(
    names
      .map((name, i) => [name, isScore(name, i) ? cellNumber(cells[name]) : cells[name]])
      .filter(([name]) => !KEY_COLUMNS.includes(name)),
  );
}

const variantFacts = (item) => [
  ["position", variantLocus(item)],
  ["alleles", alleleChange(item)],
  ["row", item.row],
];

const alleleFacts = ({ cells }) => [
  ["effect allele", cells.effect_allele],
  ["allele check", cells.allele_check !== "match" && cells.allele_check],
];

/** Both alleles' counts, as bars. */
function countBars({ cells }, width, height, most) {
  const counts = [cells.allele1_pred_counts, cells.allele2_pred_counts].map(Number);
  return drawing(
    width,
    height,
    counts.map((count, a) =>
      svg("rect", {
        y: (a * height) / 2,
        width: (width * count) / most || 0,
        height: height / 2 - 1,
        rx: 1,
        fill: a ? WARM : ACCENT,
      }),
    ),
  );
}

/** Each p-value stands beside its score. */
function scoreTable(item) {
  const scores = scoresOf(item);
  const rows = [...scores]
    .filter(([name]) => !(name.endsWith(".pval") && scores.has(name.slice(0, -".pval".length))))
    .map(([name, text]) => [name, text, scores.get(`${name}.pval`)]);
  const headings = ["column", "value", rows.some((row) => row[2]) && "p-value"];
  return html("div", {}, html("h3", {}, "Scores"), table(headings, rows));
}

function addVariants(parent, content) {
  const { items, rankedBy, points, rows } = content;
  const hasProfile = !content.run.settings?.outputs;
  const most = largest(
    items.flatMap(({ cells }) => [+cells.allele1_pred_counts, +cells.allele2_pred_counts]),
  );

  const entry = (item) => ({
    title: item.name,
    subtitle: commas(`${variantLocus(item)} ${alleleChange(item)}`, motifChange(item)),
    value: cellNumber(item.cells[rankedBy]),
    picture: hasProfile && countBars(item, THUMBNAIL.width, 12, most),
  });

  function details(item) {
    if (!hasProfile) return scoreTable(item);
    // The plot may be made before `open` is, but not clicked.
    const plot = effectPlot(content, item, (other) => open(other));
    return html(
      "div",
      { class: "columns" },
      html(
        "div",
        {},
        html(
          "h3",
          {},
          points.length < rows
            ? `Among ${whole(points.length)} of the ${counted(rows, "variant")}`
            : `Among all ${counted(rows, "variant")}`,
        ),
        plot,
        html(
          "div",
          { class: "tools" },
          exportButton(
            () => plot,
            () => "effects",
          ),
        ),
        !item.profile1 && howToExplain(content.run),
      ),
      scoreTable(item),
    );
  }

  function scene(item) {
    const { cells } = item,
      profiles = alleleProfiles(item),
      logos = scoredHeads(item).flatMap((head) => alleleLogos(item, head, { height: 90 }));
    return {
      title: item.name,
      tracks: [...profiles, ...outputChanges(item, content), ...logos],
      summary: logos[0] ?? profiles[0],
      details: details(item),
      axis: variantAxis(item, [item]),
      facts: [
        ...variantFacts(item),
        [
          "predicted counts",
          hasProfile &&
            `${cellNumber(cells.allele1_pred_counts)} → ${cellNumber(cells.allele2_pred_counts)}`,
        ],
        ["logfc", cellNumber(cells.logfc ?? "")],
        ["jsd", cellNumber(cells.jsd ?? "")],
        ["largest change", cellNumber(cells.largest_change ?? "")],
        ["in", cells.largest_change_in],
        ["motif", motifChange(item)],
        headsShown(scoredHeads(item), content),
        ...alleleFacts(item),
      ],
    };
  }
  const open = addGallery(parent, {
    heading: choiceHeading(content, "variant", rankedBy),
    items,
    entry,
    scene,
  });
}
