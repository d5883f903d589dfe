"""What a report draws, measured in Chromium against the run's files."""

import csv
import json
import re
import shutil
from xml.etree import ElementTree

import h5py
import numpy as np
import pytest
from browser import Browser, find_chromium
from runs import (
    CHR1,
    DEMO,
    FIXTURES,
    HOSTILE,
    MODEL,
    PLANTED,
    ROOT,
    SMALL,
    clift,
    multiply,
    run,
    study,
    substitution,
    write,
)

EXPORT = 'button[title="Save this figure"]'


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    if not (program := find_chromium()):
        pytest.exit("Chromium is not installed", returncode=77)
    browser = Browser(program, tmp_path_factory.mktemp("browser"))
    yield browser
    browser.close()


@pytest.fixture
def page(chromium):
    yield chromium
    assert chromium.problems() == []
    assert chromium.each("img") == []


def show(page, folder, *options, fragment=""):
    output = folder / f"page{len(list(folder.glob('*.html')))}.html"
    clift("report", folder, "-o", output, *options)
    page.open(output, fragment)


@pytest.fixture(scope="module")
def peaks(tmp_path_factory):
    path = tmp_path_factory.mktemp("inputs") / "peaks.bed"
    lines = (DEMO / "peaks.bed").read_text().splitlines(keepends=True)[:4]
    path.write_text("".join(lines).replace("peak_1", HOSTILE), encoding="utf-8")
    return path


@pytest.fixture(scope="module")
def shap(tmp_path_factory, peaks):
    folder = tmp_path_factory.mktemp("shap") / "<img src=x>"
    return run(folder, "shap", *MODEL, "-r", peaks, "--stderr")


def read(path, row):
    with h5py.File(path) as file:
        return {name: np.asarray(dataset[row]) for name, dataset in file.items()}


def view(page):
    """The first and last positions in view, as the page states them."""
    text = page.each("output")[0].replace(",", "").replace("−", "-")
    return [int(number) for number in re.findall(r"-?\d+", text)[:2]]


def track(number):
    return f".stage svg > g:nth-of-type({number + 1}) .track"


def logo(page, number):
    """The letters of a track as drawn: (positions in view, ACGT), in pixels above the axis."""
    first, last = view(page)
    axis = page.boxes(".stage svg > g:last-of-type > line")[0]
    zero = page.boxes(f'{track(number)} line[stroke="#d5dae1"]')[0]["y"]
    heights = np.zeros((last - first + 1, 4))
    letters = f"{track(number)} [data-base]"
    for base, box in zip(page.each(letters, "e.dataset.base"), page.boxes(letters), strict=True):
        place = int((box["x"] + box["width"] / 2 - axis["x"]) / axis["width"] * len(heights))
        sign = np.sign(zero - box["y"] - box["height"] / 2)
        heights[place, "ACGT".index(base)] = sign * box["height"]
    return heights


def pixels_per_unit(page, number):
    """As a reader would take it from the labels of a track's axis."""
    texts = page.each(f"{track(number)} > text", "[e.textContent, +e.getAttribute('y')]")
    (a, top), (b, bottom) = texts[-1], texts[-2]
    return (bottom - top) / (float(a.replace("−", "-")) - float(b.replace("−", "-")))


def assert_logo(page, number, expected):
    pixels = expected.astype(float) * pixels_per_unit(page, number)
    assert np.abs(pixels).max() > 20
    np.testing.assert_allclose(logo(page, number), pixels, rtol=0.02, atol=0.5)


def in_view(page, data):
    first, last = view(page)
    return slice(first - 1 - int(data["coords_start"]), last - int(data["coords_start"]))


def test_logos_are_the_scores_at_their_positions(page, shap):
    show(page, shap, fragment="#row=1")
    assert page.each("h2") == ["peak_2"]
    for number, head in [(1, "counts"), (2, "profile")]:
        data = read(shap / f"{head}_scores.h5", 1)
        projected = (data["hyp_scores"] * data["input_seqs"])[in_view(page, data)]
        assert_logo(page, number, projected)
    page.click("[name=reversed]")
    assert_logo(page, 2, projected[::-1, ::-1])
    page.click("[name=hypothetical]")
    assert_logo(page, 2, data["hyp_scores"][in_view(page, data)][::-1, ::-1])


def test_the_profile_lies_over_its_bases(page, shap):
    show(page, shap, "--row", 2)
    data = read(shap / "predicted.h5", 2)
    lines = page.each(f"{track(0)} polyline", "[...e.points].map(p => p.y)")
    plus, minus = np.array(lines)[:, ::2]
    expected = data["profile"][in_view(page, data)].sum(axis=1) * pixels_per_unit(page, 0)
    np.testing.assert_allclose(minus - plus, expected, rtol=0.01, atol=0.05)


def test_standard_errors_are_whiskers_then_a_band(page, shap):
    show(page, shap, "--row", 1)
    data = read(shap / "counts_scores.h5", 1)
    path = page.each(f"{track(1)} .whiskers", "e.getAttribute('d')")[0]
    ends = np.array(re.findall(r"M\S+ ([^m]+)m[^V]+V([^m]+)", path), float)
    expected = 2 * data["standard_errors"][in_view(page, data)] * pixels_per_unit(page, 1)
    assert expected.max() > 1
    np.testing.assert_allclose(ends[:, 0] - ends[:, 1], expected, rtol=0.01, atol=0.02)
    page.click('button[title="Show the whole window"]')
    assert (len(page.each(".whiskers")), len(page.each(".band"))) == (0, 2)


def test_zooming_and_panning(page, shap):
    show(page, shap, "--show", "chr1:1,951-2,050")
    assert view(page) == [1951, 2050]
    page.click('button[title="Zoom in"]')
    assert view(page) == [1976, 2025]
    axis = page.boxes(".stage svg > g:last-of-type > line")[0]
    x, y, base = axis["x"] + axis["width"] / 2, axis["y"] - 50, axis["width"] / 50
    page.drag(x, y, 10 * base)
    assert view(page) == [1966, 2015]
    page.mouse("Moved", axis["x"] + 3.5 * base, y)
    assert page.each(".readout b") == ["1,969"]
    page.mouse("Wheel", axis["x"] + 1, y, deltaX=0, deltaY=100, modifiers=2)
    assert view(page) == [1966, 2035]
    page.drag(axis["x"] + 1, page.boxes(".overview")[0]["y"] + 9, 0)
    assert view(page) == [1701, 1770]
    page.click('button[title="Show the whole window"]')
    assert view(page) == [1701, 2300]


def test_names_stay_text_on_the_page_and_in_the_export(page, shap):
    show(page, shap)
    page.click('.entry[data-row="0"]')
    assert page.each("h2") == [HOSTILE]
    assert page.evaluate("document.title").startswith("<img src=x>")
    exported = page.download(EXPORT)
    assert re.fullmatch(r"[\w.-]+\.svg", exported.name)
    root = ElementTree.parse(exported).getroot()
    assert root.find("{*}title").text == HOSTILE
    assert len(root.findall(".//{*}path[@data-base]")) == len(page.each(".stage [data-base]")) > 100


def test_mutagenesis_shows_each_substitution(page, peaks, tmp_path):
    run(tmp_path, "ism", *MODEL, "-r", peaks, "--window", 60, "--heads", "counts")
    show(page, tmp_path, "--row", 0)
    data = read(tmp_path / "counts_ism.h5", 0)
    assert_logo(page, 1, data["hyp_scores"] * data["input_seqs"])
    fills = page.each(f"{track(2)} rect", "e.getAttribute('fill').match(/\\d+/g).map(Number)")
    deltas = data["delta"].T[data["input_seqs"].T == 0].astype(float)
    colours = np.where(deltas[:, None] < 0, [0x25, 0x63, 0xB0], [0xD9, 0x66, 0x2B])
    expected = 255 + (colours - 255) * np.abs(deltas[:, None]) / np.abs(deltas).max()
    np.testing.assert_allclose(fills, expected, atol=1)


def test_outputs_of_other_models_are_bars(page, tmp_path):
    (fasta := tmp_path / "records.fa").write_text(f">{HOSTILE}\n{'GATTACA' * 17}G\n", "utf-8")
    run(tmp_path / "out", "predict", "-m", FIXTURES / "models/branched.h5", "--fasta", fasta)
    show(page, tmp_path / "out")
    assert page.each("h2") == [HOSTILE]
    with h5py.File(tmp_path / "out/predictions.h5") as file:
        sizes = [dataset[0].size for dataset in file["outputs"].values()]
    drawn = page.each(".track path", "e.getAttribute('d').split('M').length - 1")
    assert drawn == [sizes.count(1)] * (1 in sizes) + [size for size in sizes if size > 1]


def test_no_axis_has_only_its_zero(page, shap):
    show(page, shap)
    page.click("[name=fit]")
    page.click("[name=hypothetical]")
    strip = page.boxes(".overview svg")[0]
    for share in np.linspace(0.2, 0.8, 15):
        page.drag(strip["x"] + share * strip["width"], strip["y"] + 9, 0)
        assert all(len(page.each(f"{track(number)} > text")) > 1 for number in (1, 2))


def test_variants_line_both_alleles_up(page, tmp_path):
    rows = [(700, CHR1[699], "-", "quiet"), (1010, CHR1[1009:1012], CHR1[1009], HOSTILE)]
    (table := tmp_path / "variants.tsv").write_text(
        "".join(f"chr1\t{pos}\t{a}\t{b}\t{name}\n" for pos, a, b, name in rows), "utf-8"
    )
    flags = ["--shap", "--heads", "counts", "--null", 2]
    folder = run(tmp_path / "out", "variants", *MODEL, "-v", table, *flags)
    show(page, folder)
    assert page.each("header dd")[-1] == "2"
    scores = page.each(".columns tbody tr", "[...e.cells].map(cell => cell.textContent)")
    assert [p_value for name, _, p_value in scores if name.startswith("abs_")] == ["0.2"] * 2
    assert page.each(".entry b") == [HOSTILE, "quiet"]
    data = read(folder / "counts_variant_scores.h5", 1)
    first, last = view(page)
    allele1 = (data["allele1_hyp_scores"] * data["allele1_seqs"])[300 + first : 301 + last]
    difference = data["difference"][300 + first : 301 + last]
    assert_logo(page, 1, allele1)
    assert_logo(page, 3, difference)
    shift = difference * pixels_per_unit(page, 1)
    np.testing.assert_allclose(logo(page, 2) - logo(page, 1), shift, rtol=0.02, atol=1)
    page.click(".columns circle")
    assert page.each("h2") == ["quiet"]


def test_footprints_lie_over_the_control(page, peaks, tmp_path):
    (motifs := tmp_path / "motifs.tsv").write_text(f"{HOSTILE}\tCCAGCAGGGGGC\n", "utf-8")
    folder = run(tmp_path / "out", "footprint", *MODEL, "-r", peaks, "--motifs", motifs)
    show(page, folder, "--show", HOSTILE)
    assert page.each("h2") == [HOSTILE]
    lines = np.array(page.each(".track polyline", "[...e.points].map(p => p.y)"))[:, ::2]
    settings = json.loads((folder / "run.json").read_text("utf-8"))["settings"]
    with h5py.File(folder / "footprints.h5") as file:
        sums = [file[motif["group"]]["profile"][100:300].sum(1) for motif in settings["motifs"]]
    expected = np.array(sums) * pixels_per_unit(page, 0)
    np.testing.assert_allclose(lines[1::2] - lines[::2], expected, rtol=0.01, atol=0.05)


def test_marginals_are_ranked_and_their_spacing_drawn(page, peaks, tmp_path):
    motifs = tmp_path / "motifs.tsv"
    motifs.write_text(f"weak\tAAAA\n{HOSTILE}\tCCAGCAGGGGGC\n", "utf-8")
    pair = ["--motifs", motifs, "--pair", f"weak,{HOSTILE}", "--gaps", "3:9"]
    folder = run(tmp_path / "out", "marginalize", *MODEL, "-r", peaks, *pair)
    show(page, folder)
    assert page.each(".marginals td:first-child") == [HOSTILE, "weak"]
    assert f"bases between weak and {HOSTILE[:23]}…" in page.each(".spacing text")
    drawn = np.reshape(page.each(".spacing polyline", "[...e.points].map(p => p.y)"), (2, -1))
    columns = np.loadtxt(folder / "spacing.tsv", delimiter="\t", skiprows=1, usecols=(4, 7)).T
    for pixels, values in zip(drawn, columns, strict=True):
        assert np.corrcoef(-pixels, values)[0, 1] > 0.999


def test_evaluation_shows_the_confusion_matrix(page, tmp_path):
    images = shutil.copytree(FIXTURES / "simclr/images", tmp_path / "images")
    name = '=<img src=x>\t"\n'
    (images / "1_stripes").rename(images / f"1_{name}")
    checkpoint = FIXTURES / "simclr/ckpt-tf1-r18"
    folder = run(tmp_path / "out", "eval", "-m", checkpoint, "-i", images, "--image-size", 32)
    show(page, folder)
    metrics = json.loads((folder / "metrics.json").read_text())
    cells = page.each(
        ".cell",
        "[...'yx'].map(a => e.children[1][a].baseVal.value / 64).concat(+e.lastChild.textContent)",
    )
    matrix = np.zeros((3, 3), int)
    for row, column, count in cells:
        matrix[row, column] = count
    assert matrix.tolist() == metrics["confusion_matrix"]
    assert page.each(".large dd")[0] == f"{metrics['label_top_1_accuracy']:.1%}"

    with open(folder / "predictions.tsv", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    rows.sort(key=lambda row: (row["label"] == row["prediction"], -float(row["probability"])))
    printable = [re.sub("[\t\n]", "\ufffd", row["name"]) for row in rows]
    assert page.each(".images td:first-child") == printable
    assert name.translate({9: 0xFFFD, 10: 0xFFFD}) in "".join(page.each(".images td:nth-child(3)"))
    texts = ElementTree.parse(page.download(EXPORT)).getroot().findall(".//{*}text")
    assert any("<img src=x>" in text.text for text in texts)


def test_panels_follow_the_tasks(page, tmp_path):
    tasks = ROOT / "tests/tasks/fixtures"
    inputs = ["-g", FIXTURES / "genome/genome.fa", "-r", tasks / "peaks.bed"]
    show(page, run(tmp_path, "predict", "-m", tasks / "bpreveal.h5", *inputs))
    text = page.each(".open")[0]
    assert "mnase, track 0" in text and "oct4, track 1 and 2" in text
    assert len(page.each(".track polyline")) == 3


def test_variants_without_a_profile_show_their_classes(page, tmp_path):
    model = shutil.copy(ROOT / "tests/tasks/fixtures/topics.h5", tmp_path)
    names = "".join(f"{i}{HOSTILE}\n" for i in range(80))
    (tmp_path / "topics_output_classes.tsv").write_text(names, "utf-8")
    (table := tmp_path / "variants.tsv").write_text(f"chr1\t700\t{CHR1[699]}\t-\tv\n")
    show(page, run(tmp_path / "out", "variants", "-m", model, *MODEL[2:], "-v", table))
    assert page.each(".track path", "e.getAttribute('d').split('M').length - 1") == [80, 10]
    assert HOSTILE in page.each(".open .facts")[0]


def spans(page, selector):
    """The first and last positions under each shape."""
    first, last = view(page)
    axis = page.boxes(".stage svg > g:last-of-type > line")[0]
    unit = axis["width"] / (last - first + 1)
    edges = [
        [round((box[side] - axis["x"]) / unit) for side in ("left", "right")]
        for box in page.boxes(selector)
    ]
    if page.each("[name=reversed]", "e.checked") == [True]:
        return [(last - right + 1, last - left) for left, right in edges]
    return [(first + left, first + right - 1) for left, right in edges]


def test_names_and_hits_lie_over_their_sites(page, shap, tmp_path):
    motifs = write(tmp_path / "motifs.tsv", [(HOSTILE, PLANTED["CTCF"])])
    hits = write(tmp_path / "hits.bed", [("chr1", 2040, 2050, HOSTILE, 0, "-")])
    show(page, shap, "--show", "chr1:2,021-2,100", "--motifs", motifs, "--hits", hits)

    def points_right(number):
        xs = page.each(f"{track(number)} .box polygon", "[...e.points].map(p => p.x)")[0]
        return xs[2] > xs[0]

    for is_reversed in (False, True):
        assert spans(page, f"{track(1)} .box polygon") == [(2057, 2068)]
        assert spans(page, f"{track(3)} .box polygon") == [(2041, 2050)]
        assert (points_right(1), points_right(3)) == (not is_reversed, is_reversed)
        page.click("[name=reversed]")
    texts = (
        ElementTree.parse(page.download(EXPORT)).getroot().findall(".//{*}g[@class='box']/{*}text")
    )
    assert [text.text for text in texts] == [HOSTILE[:27] + "…"] * 3


def test_a_minus_row_opens_on_its_own_strand(page, tmp_path):
    regions = write(tmp_path / "in.bed", [("chr1", 1900, 2100, "gene", 0, "-")])
    folder = run(tmp_path / "out", "shap", *MODEL, "-r", regions, "--stranded", "--shuffles", 2)
    show(page, folder, "--show", "chr1:2,021-2,100")
    data = read(folder / "counts_scores.h5", 0)
    end = int(data["coords_end"])
    assert_logo(page, 1, (data["hyp_scores"] * data["input_seqs"])[end - 2100 : end - 2020])


def test_lanes_of_a_locus_share_a_scale(page, tmp_path):
    models = {"<b>": DEMO / "model.h5", "small": SMALL}
    study(tmp_path, "shap", models, "-r", "chr1:701-8700", "--shuffles", 2)
    show(page, tmp_path)
    assert view(page) == [701, 8700]
    assert page.each(".stage text[font-size='13']") == list(models)
    assert pixels_per_unit(page, 1) == pixels_per_unit(page, 3)
    # Far fewer bars are drawn than there are bases, but the tallest is among them.
    paths = "".join(page.each(f"{track(1)} path", "e.getAttribute('d')"))
    bars = np.array(re.findall(r"M\S+ ([^V]+)V([^M]+)", paths), float)
    data = read(tmp_path / "<b>/counts_scores.h5", slice(None))
    tallest = (data["hyp_scores"] * data["input_seqs"])[:, 100:500].max()
    assert len(bars) < 3000
    assert (bars[:, 0] - bars[:, 1]).max() == pytest.approx(
        tallest * pixels_per_unit(page, 1), 0.01
    )

    show(page, tmp_path, "--show", "chr1:2,021-2,100")
    page.evaluate(
        "{ const menu = document.querySelector('[name=head]');"
        "menu.value = 'profile'; menu.dispatchEvent(new Event('change')); }"
    )
    page.click("[name=fit]")
    data = read(tmp_path / "<b>/profile_scores.h5", 3)
    assert_logo(page, 1, (data["hyp_scores"] * data["input_seqs"])[in_view(page, data)])


def test_a_lane_says_where_its_window_has_ended(page, peaks, tmp_path):
    models = {"demo": DEMO / "model.h5", "small": SMALL}
    study(tmp_path, "shap", models, "-r", peaks, "--shuffles", 2, "--heads", "counts")
    # Around 2,000, the small model's window ends at 2,150.
    for locus, notes in [("chr1:2,150-2,250", 0), ("chr1:2,151-2,250", 1)]:
        show(page, tmp_path, "--show", locus)
        assert page.each(".stage tspan").count("not scored here") == notes


def test_a_click_in_the_heat_map_stacks_the_models(page, tmp_path):
    header = ("chr", "pos", "ref", "alt", "id", "float32", "shape", "7", HOSTILE + ".pval")
    kept = ("x", "y", "007", "1e-400")
    deletion = ("chr1", 2030, CHR1[2029:2033], CHR1[2029], "deletion", *kept)
    rows = [substitution(200, "edge", *kept), substitution(2060, HOSTILE, *kept), deletion]
    motifs = write(tmp_path / "motifs.tsv", PLANTED.items())
    flags = ["--keep", "all", "--explain-top", 3, "--shuffles", 4, "--motifs", motifs]
    models = {"small": SMALL, "<b>": DEMO / "model.h5"}
    table = write(tmp_path / "variants.tsv", [header, *rows])
    folder = study(tmp_path / "out", "variants", models, "-v", table, *flags)
    show(page, folder, "--motifs", motifs, fragment="#row=0")

    with open(folder / "logfc.tsv", newline="", encoding="utf-8") as file:
        matrix = {row["variant_id"]: row for row in csv.DictReader(file, delimiter="\t")}
    order = page.each(".entry b")
    expected = [matrix[name][model].replace("NA", "nan") for name in order for model in models]
    drawn = [text.replace("−", "-").replace("NA", "nan") for text in page.each(".map .cell text")]
    np.testing.assert_allclose(np.array(drawn, float), np.array(expected, float), atol=0.005)
    assert order[0] == HOSTILE and "nan" in drawn

    page.click(".map .cell")
    assert page.each("h2") == [HOSTILE]
    assert "breaks CTCF" in page.each(".open .facts dd")
    assert spans(page, f"{track(1)} .box polygon") == [(-3, 8)]
    data = read(folder / "explained/<b>/counts_variant_scores.h5", 0)
    assert_logo(page, 1, (data["allele1_hyp_scores"] * data["allele1_seqs"])[260:341])
    scores = page.each(".open tbody tr", "[...e.cells].map(cell => cell.textContent)")
    assert {name: cells for name, *cells in scores if name in header} == {
        name: [cell, cell] for name, cell in zip(header[5:], kept, strict=True)
    }

    # The shorter allele's names move with its letters.
    page.click('.entry[data-row="2"]')
    assert page.each("h2") == ["deletion"]
    lane = page.each(".stage text[font-size='13']", "e.firstChild.data").index("<b>")
    for allele in (1, 2):
        assert spans(page, f"{track(3 * lane + allele)} .box polygon") == [(27, 38)]


def test_every_variant_has_its_own_model_in_the_heat_map(page, tmp_path):
    rows = [substitution(2060, "shared"), substitution(1960, "own")]
    plain = {"m0": FIXTURES / "models/branched.h5"}
    folder = study(tmp_path / "out", "variants", plain, "-v", write(tmp_path / "in.tsv", rows))
    names = [f"m{i}" for i in range(50)]
    effects = [[0.09] * 48 + [0, 0], [0] * 48 + [0.004, 0]]
    matrix = [(*row, *values) for row, values in zip(rows, effects, strict=True)]
    header = ["chr", "pos", "allele1", "allele2", "variant_id", *names]
    write(multiply(folder, 50) / "logfc.tsv", [header, *matrix])
    show(page, folder, "--rank-by", "m49")
    texts = page.each(".map text")
    assert [text for text in texts if text in names] == names[:38] + names[48:]
    assert "0.004" in texts and "largest change" in texts and "logfc" not in texts


def test_regions_at_one_row_of_different_models_can_all_be_opened(page, tmp_path):
    peaks = [write(tmp_path / f"{at}.bed", [("chr1", at, at, f"at{at}")]) for at in (2000, 3000)]
    rows = [("name", "model", "peaks"), *((path.stem, SMALL, path) for path in peaks)]
    table = write(tmp_path / "models.tsv", rows)
    folder = run(tmp_path / "out", "predict", "--models", table, *MODEL[2:])
    show(page, folder)
    second = page.each(".entry b")[1]
    page.click(".entry:last-child")
    assert page.each("h2") == [second]
    show(page, folder, fragment=page.evaluate("location.hash"))
    assert page.each("h2") == [second]
    assert f"0 in {second[2:]}" in page.each(".open dd")
