// A figure with its controls: zooming, panning, switches, a readout and export.

const NARROWEST_VIEW = 12,
  OVERVIEW_HEIGHT = 36;

/** @return {element, show(scene)}. The switches last from scene to scene, unless one sets
 *  `reversed`. A scene with several `heads` gets a menu of them. */
function makeViewer() {
  const view = {},
    tools = html("div", { class: "tools" }),
    span = html("output");
  const overview = html("div", {
    class: "overview",
    title: "The whole window; drag to move the view",
  });
  const stage = html("div", { class: "stage" }),
    readout = html("div", { class: "readout", hidden: "" });
  const element = html("div", { class: "viewer" }, tools, overview, stage, readout);
  let scene, centre, size, overviewFrame; // `centre` and `size` keep the fractions that the view drops

  const width = () => Math.max(stage.clientWidth, 320);
  const inner = () => width() - MARGIN.left - MARGIN.right;
  const offset = (event) => event.clientX - stage.getBoundingClientRect().left - MARGIN.left;
  const pointed = (event) => positionAt(frameOf(view, inner(), 0), offset(event));

  function draw() {
    stage.replaceChildren(drawFigure(scene, view, width()));
    if (!scene.axis) return;
    const { start, end, first } = scene.axis;
    const { frame, picture } = sketch(scene.summary, [start, end], inner(), OVERVIEW_HEIGHT, {
      reversed: view.reversed,
    });
    picture.append(
      highlight(frame, [view.from, view.to], {
        fill: ACCENT,
        "fill-opacity": 0.1,
        stroke: ACCENT,
        rx: 2,
      }),
    );
    overviewFrame = frame;
    overview.replaceChildren(picture);
    span.value = `${whole(view.from + first)} to ${whole(view.to - 1 + first)} (${whole(view.to - view.from)} bp)`;
  }

  function move(newCentre, newSize = size) {
    const { start, end } = scene.axis;
    size = clamp(newSize, NARROWEST_VIEW, end - start);
    centre = clamp(newCentre, start + size / 2, end - size / 2);
    view.from = Math.min(Math.round(centre - size / 2), end - Math.round(size));
    view.to = view.from + Math.round(size);
    draw();
  }
  const moveTo = ([from, to]) => move((from + to) / 2, to - from);
  function zoom(factor, anchor = centre) {
    const newSize = clamp(size * factor, NARROWEST_VIEW, scene.axis.end - scene.axis.start);
    move(anchor + ((centre - anchor) * newSize) / size, newSize);
  }

  function toggle(key, text, title) {
    const box = html("input", {
      type: "checkbox",
      name: key,
      change() {
        view[key] = box.checked;
        draw();
      },
    });
    box.checked = view[key];
    return html("label", { title }, box, text);
  }

  /** `choices` are [value, text]. */
  function menu(key, title, choices) {
    if (!choices.some(([value]) => value === view[key])) view[key] = choices[0][0];
    const select = html(
      "select",
      {
        name: key,
        "aria-label": title,
        change() {
          view[key] = select.value;
          draw();
        },
      },
      choices.map(([value, text]) => html("option", { value }, text)),
    );
    select.value = view[key];
    return select;
  }

  function controls() {
    const logo = scene.tracks.some((track) => track.bases),
      spreads = [...new Set(scene.tracks.flatMap((track) => Object.keys(track.spreads ?? {})))];
    return [
      scene.axis &&
        html(
          "span",
          { class: "group" },
          button("+", "Zoom in", () => zoom(1 / 2)),
          button("−", "Zoom out", () => zoom(2)),
          button("Reset", "Return to the first view", () => moveTo(scene.axis.focus)),
          button("All", "Show the whole window", () => moveTo([scene.axis.start, scene.axis.end])),
        ),
      logo && [
        toggle("fit", "Fit height", "Scale logos to what is in view, instead of the whole window"),
        toggle("hypothetical", "Hypothetical", "Show the scores of all four bases"),
      ],
      (logo || scene.reversed !== undefined) &&
        toggle("reversed", "Reverse", "Show the reverse complement"),
      spreads.length > 0 &&
        menu("spread", "Whiskers", [
          ...spreads.map((name) => [name, `± ${name}`]),
          ["", "no whiskers"],
        ]),
      scene.heads?.length > 1 &&
        menu(
          "head",
          "Head",
          scene.heads.map((name) => [name, `${shorten(name, 30)} head`]),
        ),
      span,
      exportButton(
        () => stage.firstChild,
        () => scene.title,
      ),
    ];
  }

  function showReadout(event) {
    const position = Math.floor(pointed(event));
    const y = event.clientY - stage.getBoundingClientRect().top,
      rows = layOut(scene, view);
    // Of a study's lanes, only the one under the pointer is read.
    const lane = rows.find(({ bottom }) => y < bottom)?.track.lane;
    const tracks = rows
      .map(({ track }) => track)
      .filter((track) => !track.lane || track.lane === lane);
    readout.hidden = position < view.from || position >= view.to;
    readout.replaceChildren(
      html("b", {}, whole(position + scene.axis.first)),
      facts(
        tracks.map((track) => [
          track.lane ? `${lane.name}, ${track.title}` : track.title,
          track.read?.(position, view),
        ]),
      ),
    );
    const flipped = event.clientX + readout.offsetWidth + 32 > innerWidth;
    readout.style.left = `${event.clientX + (flipped ? -readout.offsetWidth - 16 : 16)}px`;
    readout.style.top = `${Math.min(event.clientY + 16, innerHeight - readout.offsetHeight)}px`;
  }

  let dragged; // the pointer's last x
  const follow = (event) => move(positionAt(overviewFrame, offset(event)));
  fill(
    overview,
    {
      pointerdown(event) {
        overview.setPointerCapture(event.pointerId);
        follow(event);
      },
      pointermove: (event) => overview.hasPointerCapture(event.pointerId) && follow(event),
    },
    [],
  );
  fill(
    stage,
    {
      pointerdown(event) {
        stage.setPointerCapture(event.pointerId);
        dragged = event.clientX;
      },
      pointermove(event) {
        if (!scene.axis) return;
        if (stage.hasPointerCapture(event.pointerId)) {
          move(centre + ((view.reversed ? 1 : -1) * (event.clientX - dragged) * size) / inner());
          dragged = event.clientX;
        }
        showReadout(event);
      },
      pointerleave() {
        readout.hidden = true;
      },
      dblclick: (event) => scene.axis && move(pointed(event), size / 3),
      wheel(event) {
        // a plain wheel still scrolls the page; pinching counts as Ctrl
        if (!scene.axis || !(event.ctrlKey || event.metaKey)) return;
        event.preventDefault();
        zoom(Math.exp(clamp(event.deltaY, -40, 40) / 120), pointed(event));
      },
    },
    [],
  );
  addEventListener("resize", () => scene && draw());

  function show(next) {
    scene = next;
    view.reversed = scene.reversed ?? view.reversed;
    tools.replaceChildren();
    fill(tools, {}, controls());
    overview.hidden = !scene.axis;
    if (scene.axis) moveTo(scene.axis.focus);
    else draw();
  }
  return { element, show };
}
