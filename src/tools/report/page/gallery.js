// A list of items beside the one that is open. The address names it, as #row=12. Items of
// different models, or parts of one region, can begin at the same row; the second is #row=12.2.

/** Adds the gallery to `parent`, which must be in the document.
 *  @param heading of the list. Without one there is no list.
 *  @param entry gives an item's {title, subtitle, value, picture} in the list.
 *  @param scene gives its scene, with `facts` for above the figure and any `details` for below.
 *  @param onOpen if given, is told of each item that opens.
 *  @return a function that opens an item. */
function addGallery(parent, { heading, items, entry, scene, onOpen }) {
  const viewer = makeViewer(),
    above = html("div"),
    below = html("div");
  const entries = items.map((item) => {
    const { title, subtitle, value, picture } = entry(item);
    return html(
      "button",
      { class: "entry", "data-row": item.row, click: () => open(item) },
      html("b", {}, title),
      html("span", { class: "value" }, value),
      html("small", {}, subtitle),
      picture,
    );
  });
  const addresses = items.map(({ row }, i) => {
    const earlier = items.slice(0, i).filter((other) => other.row === row).length;
    return `#row=${row}${earlier ? `.${earlier + 1}` : ""}`;
  });
  let current;

  function open(item) {
    const opened = scene(item);
    current = items.indexOf(item);
    entries.forEach((one, i) => one.setAttribute("aria-current", i === current));
    above.replaceChildren(html("h2", {}, opened.title), facts(opened.facts));
    below.replaceChildren(opened.details ?? "");
    viewer.element.hidden = !opened.tracks.length;
    if (opened.tracks.length) viewer.show(opened);
    onOpen?.(item);
    history.replaceState(null, "", addresses[current]);
  }

  function step(event) {
    const next = current + { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!items[next]) return;
    event.preventDefault();
    entries[next].focus();
    open(items[next]);
  }

  function filter({ target }) {
    for (const one of entries)
      one.hidden = !one.textContent.toLowerCase().includes(target.value.toLowerCase());
  }

  parent.append(
    html(
      "div",
      { class: heading ? "gallery" : "gallery lone" },
      html(
        "nav",
        { class: "card" },
        html("h3", {}, heading),
        items.length > 20 &&
          html("input", { type: "search", placeholder: "Filter", input: filter }),
        html("div", { class: "entries", keydown: step }, entries),
      ),
      html("section", { class: "card open" }, above, viewer.element, below),
    ),
  );
  const openAddressed = () => open(items[addresses.indexOf(location.hash)] ?? items[0]);
  addEventListener("hashchange", openAddressed);
  if (items.length) openAddressed();
  return open;
}

/** Such as "Top 20 of 120 regions, by predicted counts". */
function choiceHeading({ items, wanted, rows }, noun, measure) {
  const among = counted(wanted, `${wanted < rows ? "chosen " : ""}${noun}`);
  return `${items.length < wanted ? `Top ${whole(items.length)} of ` : ""}${among}, by ${measure}`;
}

/** The part of an axis around the locus that asked for an item, with some room to either side. */
function widened([from, to]) {
  const room = Math.max(60 - (to - from), 0) / 2;
  return [from - room, to + room];
}
