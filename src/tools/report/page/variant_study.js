// The report of a study of variants: a heat map, and the open variant's lanes.

/** A column for each lane. */
function scoresByModel(lanes) {
  const scores = lanes.map(scoresOf),
    names = [...new Set(scores.flatMap((one) => [...one.keys()]))];
  return table(
    ["column", ...lanes.map(({ name }) => name)],
    names.map((name) => [name, ...scores.map((one) => one.get(name) ?? "NA")]),
  );
}

function addVariantStudy(parent, content) {
  const { items, models, rankedBy, measures } = content;
  const effectOf = (item, lane) => item.effects.values[lane.model];
  const leader = (item) => strongest(item.lanes ?? [], (lane) => Math.abs(effectOf(item, lane)));

  const entry = (item) => ({
    title: item.name,
    subtitle: `${variantLocus(item)} ${alleleChange(item)}`,
    value: decimal(item.value),
    picture:
      leader(item) && html("small", {}, commas(leader(item).name, motifChange(leader(item)))),
  });

  function laneTracks(item, lane, scales) {
    const measure = lane.cells.logfc ? "logfc" : "largest change",
      note = commas(`${measure} ${decimal(effectOf(item, lane))}`, motifChange(lane));
    return inLane({ name: lane.name, note: shorten(note, 90) }, [
      alleleProfiles(lane, { group: scales("profile"), height: 56 }),
      outputChanges(lane, modelOf(lane, content)),
      oneHeadAtATime(scoredHeads(lane), undefined, (head) =>
        alleleLogos(lane, head, { group: scales("logo", head.name), height: 60 }),
      ),
    ]);
  }

  function scene(item) {
    const lanes = [...(item.lanes ?? [])].sort((a, b) => b.strength - a.strength),
      scales = makeScales();
    const tracks = lanes.flatMap((lane) => laneTracks(item, lane, scales));
    const scored = item.effects.values.filter((effect) => !Number.isNaN(effect)).length;
    const lead = leader(item);
    return {
      title: item.name,
      tracks,
      summary: tracks.find((track) => track.bases) ?? tracks.find((track) => track.read),
      heads: headNames(lanes.flatMap(scoredHeads)),
      axis: variantAxis(item, lanes),
      details: html(
        "div",
        { class: "columns" },
        html(
          "div",
          {},
          html("h3", {}, "Scores"),
          scoresByModel(lanes),
          lanes.some((lane) => !scoredHeads(lane).length) && howToExplain(content.run),
        ),
      ),
      facts: [
        ...variantFacts(item),
        ["largest effect", lead && `${decimal(effectOf(item, lead))} in ${lead.name}`],
        ["motif", lead && motifChange(lead)],
        lanesShown(item, scored),
        ["skipped by", scored < models.length && counted(models.length - scored, "model")],
        ...alleleFacts(lead ?? item),
      ],
    };
  }

  const shown = mappedModels(content),
    card = html("section", { class: "card map" });
  const among = shown.length < models.length ? `the ${shown.length} strongest of ` : "";
  parent.append(card);
  const map = effectMap(content, shown, card.clientWidth - 34, (item) => {
    open(item);
    document.querySelector(".open h2").scrollIntoView({ block: "nearest" });
  });
  fill(card, {}, [
    html(
      "div",
      { class: "tools" },
      html("h3", {}, `The effect of each variant in ${among}${counted(models.length, "model")}`),
      exportButton(
        () => map.picture,
        () => "effects",
      ),
    ),
    html("div", { class: "scrolls" }, map.picture),
  ]);

  const isModel = models.some(({ name }) => name === rankedBy);
  const size = measures.map((name) => `|${name}|`).join(" or ");
  const measure = isModel ? `${size} in ${rankedBy}` : `${rankedBy ?? size} in the strongest model`;
  const open = addGallery(parent, {
    heading: choiceHeading(content, "variant", measure),
    items,
    entry,
    scene,
    onOpen: map.mark,
  });
}
