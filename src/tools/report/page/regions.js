// The reports of shap, ism and predict, for one model or for a study.

const FIRST_VIEW = 90,
  THUMBNAIL = { bases: 32, width: 228, height: 30 };

const thumbnail = (track, span) =>
  sketch(track, span, THUMBNAIL.width, THUMBNAIL.height, { fit: true }).picture;

/** `scales` is from makeScales. */
function headTracks(head, noun, { scales = makeScales(), height } = {}) {
  const { name, start, bases, motifs } = head,
    spreads = {};
  if (head.standard_errors) spreads["standard error"] = head.standard_errors.values;
  if (head.hyp_scores_sd)
    spreads["s.d. of folds"] = [...bases].map((base, i) =>
      BASES.includes(base) ? head.hyp_scores_sd.values[4 * i + BASES.indexOf(base)] : 0,
    );
  return [
    logoTrack(`${name} ${noun}`, start, head.hyp_scores.values, {
      bases,
      spreads,
      motifs,
      height,
      group: scales("logo", name),
    }),
    head.delta
      ? substitutionTrack(
          `${name} change on substitution`,
          start,
          head.delta.values,
          bases,
          scales("substitutions", name),
        )
      : [],
  ].flat();
}

/** Files are called by their names alone, unless two have the same. */
function fileTitles(files) {
  const names = files.map(({ path }) => path.split("/").at(-1));
  return new Set(names).size < names.length ? files.map(({ path }) => path) : names;
}

const signalTracks = ({ signals = [] }) =>
  fileTitles(signals).map((title, i) =>
    profileTrack(title, signals[i].start, [{ colour: MUTED, values: signals[i].profile.values }], {
      height: 70,
    }),
  );

const hitTracks = ({ hits = [] }) =>
  fileTitles(hits).map((title, i) => boxTrack(title, hits[i].boxes, hits[i].isCut));

/** A fact for a row that shows only some of the run's heads. */
const headsShown = (heads, { headCount }) => [
  "heads",
  headCount && `the ${heads.length} strongest of ${whole(headCount)}`,
];

function addRegions(parent, content) {
  const noun = jobOf(content.run) === "ism" ? "importance" : "contribution";
  const strengthOf = (lane) => lane.strength ?? -Infinity;
  const leader = (item) => strongest(item.lanes ?? [item], strengthOf);
  const rankedBy = (lane) => modelOf(lane, content).rankedBy;
  const ranking = (lane) => lane.heads?.find((head) => head.name === rankedBy(lane));
  const isScored = (lane) => ranking(lane)?.hyp_scores;

  const isRecord = (item) =>
    item.name === item.chrom &&
    !modelOf(leader(item), content).run.files.some((f) => f.endsWith(".bed"));
  function locus(item) {
    const { start, end } = item.region ?? item;
    return isRecord(item) ? "" : `${item.chrom}:${whole(start + 1)}-${whole(end)}`;
  }
  const title = (item) => item.name ?? locus(item);

  function measure(lane) {
    if (isScored(lane)) return `absolute ${rankedBy(lane)} ${noun}`;
    if (!rankedBy(lane)) return "predicted counts";
    return `${ranking(lane)?.output?.values.length > 1 ? "largest value of " : ""}${rankedBy(lane)}`;
  }

  function predicted(lane, options) {
    const { prediction } = lane,
      { tasks } = modelOf(lane, content).run;
    return prediction
      ? profileTracks("predicted counts", prediction.start, [prediction], { tasks, ...options })
      : [];
  }
  const outputs = (lane) =>
    isScored(lane) ? [] : outputTracks(lane.heads ?? [], modelOf(lane, content).classNames);
  const scoredHeads = (lane) => (isScored(lane) ? lane.heads : []);
  const isPositional = (lane) => Boolean(isScored(lane) || lane.prediction);
  function summary(item) {
    const lane = strongest((item.lanes ?? [item]).filter(isPositional), strengthOf);
    return lane && (isScored(lane) ? headTracks(ranking(lane), noun)[0] : predicted(lane)[0]);
  }

  const ownTracks = (item) => [
    predicted(item, { height: isScored(item) ? 116 : 280 }),
    scoredHeads(item).map((head) => headTracks(head, noun)),
    outputs(item),
  ];

  // Charts that have nothing to do with the axis stay away from it.
  function laneTracks(item) {
    const scales = makeScales();
    const lanes = [...item.lanes].sort((a, b) => isPositional(a) - isPositional(b));
    return lanes.map((lane) =>
      inLane({ name: lane.name }, [
        predicted(lane, { group: scales("profile"), height: isScored(lane) ? 56 : 100 }),
        oneHeadAtATime(scoredHeads(lane), rankedBy(lane), (head) =>
          headTracks(head, noun, { scales, height: 76 }),
        ),
        outputs(lane),
      ]),
    );
  }

  // A tiled region is shown whole, and a window at its strongest `width` bases.
  function stretch(item, track, width) {
    if (item.region) return widened([item.region.start, item.region.end]);
    return isScored(leader(item)) ? strongestStretch(track, width) : [item.start, item.end];
  }

  function entry(item) {
    const track = summary(item);
    return {
      title: title(item),
      subtitle: commas(item.name && locus(item), item.lanes && leader(item).name),
      value: decimal(item.strength),
      picture: track && thumbnail(track, stretch(item, track, THUMBNAIL.bases)),
    };
  }

  function factsOf(item) {
    const { region, prediction, lanes } = item,
      lead = leader(item),
      { row, tiles } = lead,
      where = lanes ? ` in ${lead.name}` : "";
    return [
      [region ? "region" : "window", (item.name || !region) && locus(item)],
      ["shown", region?.isPart && "one part of a longer region"],
      ["scored on", item.reversed && "the − strand"],
      tiles ? ["rows", `${row} to ${row + tiles.count - 1}${where}`] : ["row", row + where],
      [measure(lead), decimal(lead.strength) + where],
      ["predicted counts", isScored(item) && prediction && decimal(sum(prediction.profile.values))],
      lanes ? lanesShown(item, item.modelCount) : headsShown(item.heads, content),
      [
        "no lane for",
        lanes &&
          item.modelCount < content.models.length &&
          counted(content.models.length - item.modelCount, "model"),
      ],
    ];
  }

  function scene(item) {
    const { start, end, focus, lanes } = item,
      lane = leader(item),
      track = summary(item);
    const tracks = lanes ? laneTracks(item) : ownTracks(item);
    return {
      title: title(item),
      summary: track,
      tracks: [track ? signalTracks(item) : [], tracks, track ? hitTracks(item) : []].flat(4),
      heads: lanes && headNames(lanes.flatMap(scoredHeads), rankedBy(lane)),
      reversed: modelOf(lane, content).run.settings?.stranded && Boolean(item.reversed),
      axis: track && {
        name: item.chrom,
        start,
        end,
        first: 1,
        mark: focus && focus[1] - focus[0] < 60 && focus,
        focus: focus ? widened(focus) : stretch(item, track, FIRST_VIEW),
      },
      facts: factsOf(item),
    };
  }

  const first = content.items[0];
  const heading =
    content.wanted !== 1 &&
    choiceHeading(
      content,
      first && isRecord(first) ? "sequence" : "region",
      first && measure(leader(first)),
    );
  addGallery(parent, { heading, items: content.items, entry, scene });
}
