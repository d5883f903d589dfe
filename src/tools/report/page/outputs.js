// Charts of the outputs of a model without a profile.

/** Class names belong to each output that has a value for each. */
const classesOf = ({ output }, classNames = []) =>
  output.values.length === classNames.length ? classNames : [];

/** Outputs of one value share a chart, where they can be compared. */
function outputTracks(heads, classNames, { areChanges } = {}) {
  const ending = areChanges ? ", allele 2 − allele 1" : "";
  const lone = heads.filter(({ output }) => output.values.length === 1);
  const shared = barTrack(
    `outputs${ending}`,
    lone.map(({ output }) => output.values[0]),
    lone.map((head) => classesOf(head, classNames)[0] ?? head.name),
  );
  return [
    lone.length ? shared : [],
    heads
      .filter((head) => !lone.includes(head))
      .flatMap((head) => {
        const title = `${head.name} (${head.output.shape.join(" × ")})${ending}`,
          values = [...head.output.values],
          names = classesOf(head, classNames);
        const largestTitle = `${head.name}, the largest${areChanges ? " changes" : ""}`;
        return [
          barTrack(title, values, names),
          largestBars(largestTitle, values, names, areChanges ? Math.abs : Number),
        ];
      }),
  ].flat(2);
}

/** Of more classes than can be named under their bars, a chart of the largest in `size`. */
function largestBars(title, values, names, size) {
  const MOST = 10;
  if (names.length <= MOST) return [];
  const chosen = range(0, values.length)
    .sort((a, b) => size(values[b]) - size(values[a]))
    .slice(0, MOST);
  return barTrack(
    title,
    chosen.map((i) => values[i]),
    chosen.map((i) => names[i]),
  );
}
