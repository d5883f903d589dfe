// Reads the content, and lays out the page.

// A title, how to lay out the page, and how to for a study if that differs.
const KINDS = {
  shap: ["DeepSHAP contributions", addRegions],
  ism: ["In-silico mutagenesis", addRegions],
  predict: ["Predictions", addRegions],
  variants: ["Variant effects", addVariants, addVariantStudy],
  footprint: ["Motif footprints", addFootprints],
  marginalize: ["Marginal effects of motifs", addMarginals],
  eval: ["Evaluation", addEvaluation],
};

function reviveArray(_, value) {
  if (typeof value?.float32 !== "string" || !Array.isArray(value.shape)) return value;
  const text = atob(value.float32),
    bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return { shape: value.shape, values: new Float32Array(bytes.buffer) };
}

const quoted = (word) =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

function header(title, { run, folder, rows, items }) {
  const models = run.models ?? [];
  const model =
    models.length > 1 ? `${models.length} folds` : models[0]?.path.split("/").findLast(Boolean);
  return html(
    "header",
    {},
    html("h1", {}, title, html("span", {}, folder)),
    facts([
      ["model", model && `${model} (${models[0].kind})`],
      ["models", run.names && whole(run.names.length)],
      ["failed", run.failed && shorten(run.failed.join(", "), 60)],
      ["made by", run.tool],
      [items?.[0]?.region ? "regions" : "rows", rows && whole(rows)],
      ["skipped", run.skipped > 0 && whole(run.skipped)],
      ["shuffles", run.command === "shap" && run.settings?.shuffles],
    ]),
  );
}

function provenance(run) {
  const text = (value) => (typeof value === "object" ? JSON.stringify(value) : String(value));
  return (
    run.arguments &&
    html(
      "details",
      { class: "card" },
      html("summary", {}, "How this run was made"),
      html("pre", {}, ["clift", jobOf(run), ...run.arguments].map(quoted).join(" ")),
      facts([
        ["version", run.version],
        ["device", run.device?.name],
        ["precision", run.device?.precision],
        ["seconds", run.timing && decimal(run.timing.seconds)],
        ...Object.entries(run.settings ?? {})
          .filter(([key]) => key !== "motifs")
          .map(([key, value]) => [key, shorten(text(value), 400)]),
      ]),
      run.models &&
        table(
          ["model", "SHA-256"],
          run.models.map(({ path, sha256 }) => [path, html("code", {}, sha256)]),
        ),
    )
  );
}

const content = JSON.parse(document.getElementById("content").textContent, reviveArray);
const [title, addRun, addStudy = addRun] = KINDS[jobOf(content.run)],
  main = html("main");
document.title = printable(`${content.folder}: ${title}`);
document.body.append(header(title, content), main);
(content.models ? addStudy : addRun)(main, content);
fill(main, {}, [provenance(content.run)]);
