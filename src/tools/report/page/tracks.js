// The tracks of a figure. Each has a title and a height; `draw(frame)` gives its elements, and
// `read(position, view)`, if it lies along the sequence, its value as text. A frame is a view (the
// positions [from, to) and the viewer's switches) with a `height`, and with `x` and `unit`, which
// turn positions into pixels.

/** The indices in view, of a track's `length`. Of many that share a pixel, only two can be seen:
 *  the one that reaches highest, and the one that reaches lowest. */
function visible(frame, start, length, high, low = high) {
  const from = Math.max(frame.from - start, 0),
    to = Math.min(frame.to - start, length),
    step = Math.floor(1 / frame.unit);
  if (step < 3) return range(from, to);
  const places = [];
  for (let first = from; first < to; first += step - (first % step)) {
    let [top, bottom] = [first, first];
    for (let i = first + 1; i < to && i % step; i++) {
      if (high(i) > high(top)) top = i;
      if (low(i) < low(bottom)) bottom = i;
    }
    places.push(...new Set([Math.min(top, bottom), Math.max(top, bottom)]));
  }
  return places;
}

/** Adds a track to the `group` that shares a scale. `reach(frame)` gives values that the scale must
 *  hold, and is asked again only when `key(frame)` changes.
 *  @return a function that gives those of the whole group. */
function sharedScale(group, key, reach) {
  let lastKey, extremes;
  group.push((frame) => {
    if (lastKey !== (lastKey = String(key(frame)))) extremes = extremesOf(reach(frame));
    return extremes;
  });
  return (frame) => (frame.bare ? reach(frame) : group.flatMap((member) => member(frame)));
}

function extremesOf(values) {
  const finite = values.filter(Number.isFinite);
  return [-largest(finite.map((value) => -value)), largest(finite)];
}

const leftEdge = (frame, position) => frame.x(position + 0.5) - frame.unit / 2;
const polyline = (points) => points.map(([x, y]) => `${round(x)},${round(y)}`).join(" ");

/** A vertical scale that holds 0 and all finite `values`, with its axis. It leaves `top` pixels
 *  free. */
function verticalScale(frame, values, top = 0) {
  const [low, most] = extremesOf(values),
    high = most || (low ? 0 : 1);
  const y = (value) => top + ((frame.height - top) * (high - value)) / (high - low);
  // A low track has room for only every other tick.
  const all = ticks(low, high, 3.2),
    isCrowded = all.length > 3 && y(all[0]) - y(all[1]) < 16,
    shownTicks = all.filter((_, i) => !isCrowded || (i - all.indexOf(0)) % 2 === 0);
  const axis = (format = decimal) =>
    frame.bare
      ? []
      : shownTicks.map((value) => [
          line(-4, y(value), frame.width, y(value), value ? "#eef0f3" : RULE),
          label(-8, y(value) + 4, format(value), { "text-anchor": "end" }),
        ]);
  return { y, axis };
}

/** `series` are {name, colour, values}, with `down` to mirror one and `outline` not to fill it. */
function profileTrack(title, start, series, { group = [], height = 116 } = {}) {
  const length = series[0].values.length,
    isSigned = series.some((one) => one.values.some((value) => value < 0));
  const signed = (one, i) => (one.down ? -1 : 1) * one.values[i] || 0;
  const placesOf = (one, frame) => visible(frame, start, length, (i) => signed(one, i));
  const reach = sharedScale(
    group,
    (frame) => [frame.from, frame.to],
    (frame) => series.flatMap((one) => placesOf(one, frame).map((i) => signed(one, i))),
  );
  return {
    title,
    height,
    legend: () => series.filter((one) => one.name),
    read: (position) =>
      position >= start &&
      position < start + length &&
      series.map((one) => decimal(one.values[position - start])).join(" / "),
    draw(frame) {
      const { y, axis } = verticalScale(frame, reach(frame));
      return [
        axis((value) => decimal(isSigned ? value : Math.abs(value))),
        series.map((one) => {
          const steps = placesOf(one, frame).flatMap((i) =>
            [0, 1].map((d) => [frame.x(start + i + d), y(signed(one, i))]),
          );
          if (!steps.length) return [];
          const area = [[steps[0][0], y(0)], ...steps, [steps.at(-1)[0], y(0)]];
          return [
            !one.outline &&
              svg("polygon", { points: polyline(area), fill: one.colour, opacity: 0.25 }),
            svg("polyline", { points: polyline(steps), fill: "none", stroke: one.colour }),
          ];
        }),
      ];
    },
  };
}

/** Groups `count` channels into panels: {tracks, task}. Within a task, an even number of channels
 *  are pairs of strands. */
function panelsOf(count, tasks = [{ tracks: count }]) {
  let end = 0;
  return tasks.flatMap(({ tracks, name }, number) => {
    const strands = tracks % 2 ? 1 : 2,
      first = (end += tracks) - tracks;
    return range(0, tracks / strands).map((panel) => ({
      tracks: range(first + panel * strands, first + (panel + 1) * strands),
      task: tasks.length > 1 ? `, ${name ?? `task ${number}`}` : "",
    }));
  });
}

/** A track for each panel of `layers`: profiles of one shape, (positions, tracks), with the members
 *  of a series. A lone layer has a colour for each strand. `tasks` are those of run.json. */
function profileTracks(title, start, layers, { tasks, ...options } = {}) {
  const count = layers[0].profile.shape[1] ?? 1;
  const channel = ({ values }, track) => values.filter((_, i) => i % count === track);
  return panelsOf(count, tasks).map(({ tracks, task }) => {
    const strands = tracks.length;
    const series = layers.flatMap((layer) =>
      tracks.map((track, down) => ({
        ...layer,
        down,
        values: channel(layer.profile, track),
        ...(layers.length > 1
          ? { name: !down && layer.name }
          : { name: strands > 1 && `${down ? "−" : "+"} strand`, colour: down ? WARM : ACCENT }),
      })),
    );
    const which = count > strands ? `, track ${tracks.join(" and ")}` : "";
    return profileTrack(title + task + which, start, series, options);
  });
}

/** Values that do not lie along the sequence: a bar for each, under its name if there is room. */
function barTrack(title, values, names = []) {
  const LABELS = 32;
  return {
    title,
    height: 160 + LABELS,
    draw(frame) {
      const bottom = frame.height - LABELS,
        { y, axis } = verticalScale({ ...frame, height: bottom }, values);
      const step = Math.min(frame.width / values.length, 140),
        x = (i) => round((i + 0.5) * step);
      const d = values.map((value, i) =>
        Number.isFinite(value) ? `M${x(i)} ${round(y(0))}V${round(y(value))}` : "",
      );
      return [
        axis(),
        svg("path", { d: d.join(""), stroke: ACCENT, "stroke-width": clamp(step * 0.7, 0.8, 56) }),
        step >= 50 &&
          values.map((value, i) =>
            [decimal(value), shorten(names[i] ?? `[${i}]`, Math.floor(step / 7))].map((text, row) =>
              label(x(i), bottom + 15 * (row + 1), text, {
                "text-anchor": "middle",
                fill: row ? MUTED : INK,
              }),
            ),
          ),
      ];
    },
  };
}
