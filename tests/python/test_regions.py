"""Regions, strands, folds, standard errors and windows give what the commands do."""

import numpy as np
import pandas as pd
import pyBigWig
import pytest
from conftest import FIXTURES, run_clift
from numpy.testing import assert_allclose, assert_array_equal

import clift

GENOME = FIXTURES / "genome" / "genome.fa"
PLUS, MINUS = (FIXTURES / "genome" / f"control_{strand}.bw" for strand in ("plus", "minus"))
FOLDS = [FIXTURES / "models" / f"chrombpnet-nobias{end}.h5" for end in ("", "-fold1", "-fold2")]
ROWS = [
    ("chr2", 2400, 2750, "a", 0, "+", 0, 0, 0, 131),
    ("chr1", 1090, 1401, "b", 0, "-", 0, 0, 0, 170),
    ("chr1", 1500, 1960, "c", 0, "-", 0, 0, 0, 215),
]
# A model, its controls in Python, and the same for the command.
CASES = {
    "folds": (FOLDS, {}, []),
    "strands": (
        [FIXTURES / "models" / "bpnet.h5"],
        {"controls": [PLUS, MINUS]},
        ["--control", PLUS, "--control", MINUS],
    ),
    "smoothed": (
        [FIXTURES / "models" / "bpnet-perstrand.h5"],
        {"controls": [(PLUS, 3, 21), MINUS]},
        ["--control", PLUS, "--smooth", "3,21", "--control", MINUS],
    ),
    "tasks": (
        [FIXTURES / "models" / "bpnet-twotask.h5"],
        {"input_data": FIXTURES / "genome" / "twotask.json"},
        ["--input-data", "genome/twotask.json"],
    ),
}


@pytest.fixture
def bed(tmp_path):
    (tmp_path / "x.bed").write_text("".join("\t".join(map(str, row)) + "\n" for row in ROWS))
    return tmp_path / "x.bed"


@pytest.fixture(scope="module")
def folds():
    return clift.load(FOLDS, device="cpu")


def command(job, paths, regions, output, *flags):
    models = [word for path in paths for word in ("-m", path)]
    run_clift(job, *models, "-g", GENOME, "-r", regions, "-o", output, "--device", "cpu", *flags)
    return clift.read(output)


def assert_same_windows(results, file):
    for column in ("chrom", "start", "end"):
        assert_array_equal(results.windows[column], file[f"coords_{column}"])


@pytest.mark.parametrize("case", CASES)
def test_the_methods_equal_the_commands(case, bed, tmp_path, monkeypatch):
    monkeypatch.chdir(FIXTURES)
    paths, controls, flags = CASES[case]
    model = clift.load(paths, device="cpu")
    where = {"regions": bed, "genome": GENOME, "stranded": True} | controls
    flags = [*flags, "--stranded"]

    file = command("predict", paths, bed, tmp_path / "p", "--rc-average", *flags)["predictions.h5"]
    found = model.predict(rc_average=True, **where)
    assert_array_equal(found["logits"], file["logits"])
    assert_array_equal(found["logcounts"], file["logcounts"])
    assert_allclose(found["profile"], file["profile"], rtol=1e-5)
    assert_same_windows(found, file)

    flags += ["--dtype", "float32"]
    folder = command("shap", paths, bed, tmp_path / "s", "--stderr", "--shuffles", 3, *flags)
    found = model.shap(standard_errors=True, shuffles=3, **where)
    for head in ("counts", "profile"):
        file = folder[f"{head}_scores.h5"]
        assert_array_equal(found[head], file["hyp_scores"])
        assert_array_equal(found.standard_errors[head], file["standard_errors"])
    assert_array_equal(clift.one_hot(found.windows["sequence"]), file["input_seqs"])
    assert_same_windows(found, file)

    file = command("ism", paths, bed, tmp_path / "i", "--window", 7, *flags)["counts_ism.h5"]
    found = model.ism(window=7, **where)
    assert_array_equal(found["counts"], file["delta"])
    assert_same_windows(found, file)


def test_a_locus_is_tiled_as_by_the_command(folds, tmp_path):
    locus = "chr1:1,001-1,025"
    file = command("ism", FOLDS, locus, tmp_path, "--window", 10, "--dtype", "float32")
    found = folds.ism(regions=["chr2:2001-2005", locus], genome=GENOME, window=10)
    assert found.windows["row"].tolist() == [0, 1, 1, 1]
    assert_array_equal(found["counts"][1:], file["counts_ism.h5"]["delta"])
    assert_array_equal(found.windows["start"][1:], file["counts_ism.h5"]["coords_start"])
    with pytest.raises(ValueError, match="move the tiles off their region"):
        folds.ism(regions=locus, genome=GENOME, window=10, start=0)


def test_short_strings_are_padded_as_records_are(folds, tmp_path):
    strings = ["ACGTT" * 9, "GATTACA" * 20]
    (tmp_path / "x.fa").write_text("".join(f">x\n{string}\n" for string in strings))
    models = [word for path in FOLDS for word in ("-m", path)]
    flags = ["--fasta", tmp_path / "x.fa", "--edge", "pad", "--device", "cpu"]
    run_clift("predict", *models, *flags, "-o", tmp_path / "p")
    wanted = clift.read(tmp_path / "p")["predictions.h5"]["logits"]
    assert_array_equal(folds.predict(strings, edge="pad")["logits"], wanted)


def test_regions_in_any_form(folds, bed):
    def windows(regions):
        return pd.DataFrame(folds.windows(regions, genome=GENOME, stranded=True))

    wanted = windows(bed)
    assert wanted["start"].tolist() == [row[1] + row[9] - 150 for row in ROWS]
    assert wanted["strand"].tolist() == ["+", "-", "-"]
    table = pd.read_csv(bed, sep="\t", header=None)
    named = table.set_axis(
        ["Chr", "start", "end", "name", "score", "strand", "a", "b", "c", "peak"], axis=1
    )
    shuffled = named.rename(columns={"peak": "summit"})[["summit", "end", "strand", "start", "Chr"]]
    shuffled = shuffled.astype({"start": float}).set_axis([7, 3, 5])
    for regions in (str(bed), ROWS, iter(ROWS), table, named, shuffled, dict(shuffled)):
        pd.testing.assert_frame_equal(windows(regions), wanted)
    with pytest.warns(UserWarning, match="stranded changes nothing"):
        assert windows(("chr1", 1000, 1200))["start"].tolist() == [950]


def test_a_skipped_region_is_told(folds):
    regions = [("chr1", 1000, 1200), ("chr1", 0, 10), ("chr2", 1000, 1200)]
    message = r"skipping 1 of 3 windows, the first at line 2 \(chr1 0 10\): the window overhangs"
    with pytest.warns(UserWarning, match=message) as caught:
        assert folds.predict(regions=regions, genome=GENOME).windows["row"].tolist() == [0, 2]
    assert caught[0].filename == __file__
    padded = folds.windows(regions, genome=GENOME, edge="pad")
    assert padded["start"][1] == -145 and padded["sequence"][1].startswith("N" * 145)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"regions": ROWS}, "give genome="),
        ({"sequences": "A" * 300, "genome": GENOME}, "genome needs regions"),
        ({"sequences": "A" * 300, "regions": ROWS, "genome": GENOME}, "either sequences or"),
        ({"regions": [], "genome": GENOME}, "regions is empty"),
        ({"regions": [("chr1", "x", "y")], "genome": GENOME}, "region 0 is"),
        ({"regions": [*ROWS, "chr1:1-9"], "genome": GENOME}, "region 3 is"),
        ({"regions": [("chr1", 900, 800)], "genome": GENOME}, "^regions: line 1"),
        ({"regions": "chr1:0-9", "genome": GENOME}, "counts from 1"),
        ({"regions": {"end": [1], "x": [2]}, "genome": GENOME}, "needs the columns chrom"),
        ({"regions": ROWS, "genome": GENOME, "edge": "wrap"}, "'skip', 'pad' or 'error'"),
        ({"regions": ROWS, "genome": GENOME, "tiles": True}, "unexpected keyword.* tile, "),
        ({"regions": [("#1", 0, 9), *ROWS], "genome": GENOME}, "row 0 starts with #"),
        ({"regions": [GENOME, GENOME], "genome": GENOME}, "only one file"),
        ({"regions": ROWS, "genome": GENOME, "controls": PLUS}, "control"),
    ],
)
def test_bad_regions(folds, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        folds.predict(**options)


@pytest.mark.parametrize("path", ["models/bpnet.h5", "pytorch/models/bpnet.torch"])
def test_arrays_of_controls_change_strand_as_tracks_do(path):
    length = {"input_length": 300} if path.endswith("torch") else {}
    model = clift.load(FIXTURES / path, device="cpu", **length)
    windows = model.windows(ROWS, genome=GENOME)
    starts = windows["start"] + model.sequence_length // 2 - model.control_length // 2
    controls = np.zeros((len(ROWS), 2, model.control_length))
    for strand, track in enumerate(pyBigWig.open(str(path)) for path in (PLUS, MINUS)):
        for row, (chrom, start) in enumerate(zip(windows["chrom"], starts.tolist())):
            controls[row, strand] = track.values(chrom, start, start + model.control_length)
    found = model.predict(windows["sequence"], controls=np.nan_to_num(controls), rc_average=True)
    wanted = model.predict(regions=ROWS, genome=GENOME, controls=[PLUS, MINUS], rc_average=True)
    for name in wanted:
        assert_array_equal(found[name], wanted[name])


def test_arrays_of_smoothed_controls_have_no_known_other_strand(load):
    model, expected = load("bpnet-perstrand")
    with pytest.raises(ValueError, match="which are smoothed"):
        model.predict(expected["strings"], controls=expected["control_profile"], rc_average=True)
    controls = np.zeros((120, 2))
    controls[5, 0], controls[4:7, 1] = 1, [0.25, 0.5, 0.25]
    with pytest.raises(ValueError, match="which are smoothed"):
        load("bpnet")[0].predict("A" * 200, controls=controls, rc_average=True)


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("predict", {}),
        ("predict", {"rc_average": True}),
        ("shap", {"shuffles": 2, "projected": True}),
        ("ism", {"window": 3}),
    ],
)
def test_each_fold_is_that_fold_alone(folds, method, options):
    x = clift.one_hot(folds.windows(ROWS, genome=GENOME)["sequence"]).swapaxes(1, 2)
    each = getattr(folds, method)(x, per_fold=True, **options)
    for fold, path in enumerate(FOLDS):
        for name, alone in getattr(clift.load(path, device="cpu"), method)(x, **options).items():
            assert_array_equal(each[name][:, fold], alone)


@pytest.mark.parametrize("full", [False, True])
def test_a_window_anywhere_is_part_of_the_whole(folds, full):
    where = {"regions": ROWS[1:], "genome": GENOME, "stranded": True}
    whole = folds.ism(window=300, **where)
    for start, window in [(0, 2), (101, 3), (298, None)]:
        part = folds.ism(start=start, window=window, full=full, **where)
        end = start + (window or 2)
        assert_allclose(part["counts"], whole["counts"][:, start:end], atol=1e-5)
        assert_array_equal(part.windows["end"], whole.windows["end"] - start)
        assert part.windows["sequence"][0] == whole.windows["sequence"][0][start:end]
    with pytest.raises(ValueError, match="window must be from 1 to 2, not 3"):
        folds.ism("A" * 300, start=298, window=3)
