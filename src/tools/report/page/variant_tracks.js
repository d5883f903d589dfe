// The tracks of a variant's two alleles. Position 0 is the first base of both.

const alleleLength = (allele) => (allele === "-" ? 0 : allele.length);

/** Lines the shorter allele of an indel up with the longer, as the `difference` dataset does: its
 *  positions get `gap` fillers at `place`, and lose as many from their end. */
function withGap(values, positions, place, gap, filler) {
  const each = values.length / positions,
    all = [...values];
  return [
    ...all.slice(0, place * each),
    ...Array(gap * each).fill(filler),
    ...all.slice(place * each),
  ].slice(0, all.length);
}

const scoredHeads = ({ heads = [] }) => heads.filter((head) => head.scores1);
const outputHeads = ({ heads = [] }) => heads.filter((head) => head.output);

/** How many positions a variant's tracks have; none if it has neither logos nor profiles. */
const windowLength = (item) => scoredHeads(item)[0]?.bases1.length ?? item.profile1?.shape[0];

const longerAllele = ({ cells }) =>
  Math.max(alleleLength(cells.allele1), alleleLength(cells.allele2));

/** Both alleles, each with a `name` and with ways to line its values and motifs up. */
function allelesOf(item) {
  return [item.cells.allele1, item.cells.allele2].map((allele, a) => {
    const length = alleleLength(allele),
      gap = longerAllele(item) - length;
    return {
      name: `allele ${a + 1}: ${shorten(allele, 12)}`,
      align: (values, positions, filler) =>
        withGap(values, positions, (positions >> 1) + length, gap, filler),
      shift: (motif) => ({
        ...motif,
        start: motif.start + (motif.start >= length ? gap : 0),
        end: motif.end + (motif.end > length ? gap : 0),
      }),
    };
  });
}

function alleleProfiles(item, options) {
  if (!item.profile1) return [];
  const layers = allelesOf(item).map(({ name, align }, a) => {
    const { shape, values } = item[`profile${a + 1}`];
    return {
      name,
      colour: a ? WARM : ACCENT,
      profile: { shape, values: align(values, shape[0], NaN) },
    };
  });
  return profileTracks("predicted counts", -(item.profile1.shape[0] >> 1), layers, options);
}

/** Both alleles' logos on the scale of `group`, and their difference if the head has it. */
function alleleLogos(item, head, { group = [], height }) {
  const length = head.bases1.length,
    start = -(length >> 1);
  const logos = allelesOf(item).map(({ name, align, shift }, a) =>
    logoTrack(
      `${head.name} contribution, ${name}`,
      start,
      align(head[`scores${a + 1}`].values, length, 0),
      {
        bases: align(head[`bases${a + 1}`], length, "-"),
        motifs: head[`motifs${a + 1}`]?.map(shift),
        group,
        height,
      },
    ),
  );
  if (!head.difference) return logos;
  const title = `${head.name} difference, allele 2 − allele 1`;
  return [...logos, logoTrack(title, start, head.difference.values, { height })];
}

const outputChanges = (item, { classNames }) =>
  outputTracks(outputHeads(item), classNames, { areChanges: true });

/** The axis of a variant whose tracks are those of `sources`: itself, or its lanes. */
function variantAxis(item, sources) {
  const length = largest(sources.map(windowLength)),
    longest = longerAllele(item);
  const start = -(length >> 1),
    reach = sources.some((one) => scoredHeads(one).length) ? 40 : 200;
  return (
    length > 0 && {
      name: `distance from ${variantLocus(item)}`,
      start,
      end: start + length,
      first: 0,
      mark: [0, longest],
      focus: [-reach, longest + reach],
    }
  );
}
