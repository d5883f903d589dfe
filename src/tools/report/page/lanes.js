// What the reports of studies share. A study's item has `lanes`, each of which is as the item of
// one model's own report.

const jobOf = (run) => run.job ?? run.command;

/** The content of the report that a lane, or an item without lanes, belongs to. */
const modelOf = (lane, content) => content.models?.[lane.model] ?? content;

/** @return a function that gives the same group, for a common scale, whenever its arguments are. */
function makeScales() {
  const groups = new Map();
  return (...names) => {
    const key = names.join("\n");
    return groups.get(key) ?? groups.set(key, []).get(key);
  };
}

/** `lane` is {name, note}. */
const inLane = (lane, tracks) => tracks.flat(Infinity).map((track) => ({ ...track, lane }));

/** The choices for the viewer's menu of heads. */
const headNames = (heads, first) => [
  ...new Set(heads.map(({ name }) => name).sort((a, b) => (b === first) - (a === first))),
];

/** The tracks of each head, which show while the menu has it. A model that lacks the menu's head
 *  shows the one called `first`, or else its own first. */
function oneHeadAtATime(heads, first, tracksOf) {
  const named = (name) => heads.find((head) => head.name === name);
  return heads.map((head) =>
    tracksOf(head).map((track) => ({
      ...track,
      isShown: (view) => head === (named(view.head) ?? named(first) ?? heads[0]),
    })),
  );
}

/** A fact for a row that has lanes for only some of its `count` models. */
const lanesShown = ({ lanes = [] }, count) => [
  "models",
  lanes.length < count && `the ${lanes.length} strongest of ${whole(count)}`,
];
