// The report of footprint.

function addFootprints(parent, content) {
  const length = content.controlProfile.shape[0],
    start = -(length >> 1),
    end = start + length;
  const centre = [Math.max(-100, start), Math.min(100, end)];
  const sequence = (item) => content.run.settings.motifs[item.row].sequence;
  const ratio = (item) => `× ${(item.strength / sum(content.controlCounts.values)).toFixed(2)}`;
  const tracks = (item) =>
    profileTracks(
      "mean predicted profile",
      start,
      [
        { name: "control", colour: "#98a2af", outline: true, profile: content.controlProfile },
        { name: item.name, colour: ACCENT, profile: item.profile },
      ],
      { tasks: content.run.tasks },
    );

  const entry = (item) => ({
    title: item.name,
    subtitle: sequence(item),
    value: ratio(item),
    picture: thumbnail(tracks(item)[0], centre),
  });
  function scene(item) {
    const size = sequence(item).length,
      from = -(size >> 1);
    return {
      title: item.name,
      summary: tracks(item)[0],
      tracks: tracks(item).map((track) => ({ ...track, height: 280 })),
      axis: {
        name: "distance from the motif's centre",
        start,
        end,
        first: 0,
        focus: centre,
        mark: [from, from + size],
      },
      facts: [
        ["sequence", sequence(item)],
        ["counts", decimal(item.strength)],
        ["of the control's", ratio(item)],
      ],
    };
  }
  addGallery(parent, {
    heading: choiceHeading(content, "motif", "counts"),
    items: content.items,
    entry,
    scene,
  });
}
