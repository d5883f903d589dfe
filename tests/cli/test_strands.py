"""--stranded. A minus row must equal a plus row on a genome that has been turned around."""

import json
import shutil

import numpy as np
import pyBigWig
import pytest
from running import FIXTURES, arrays, clift, column, names, track

SIZE = 1500
BASES = "".join(np.random.default_rng(0).choice(list("ACGTN"), SIZE, p=[0.24] * 4 + [0.04]))
READS = np.random.default_rng(1).poisson(2, (2, SIZE)).astype(float)
CONTROLS = "--control plus.bw --control minus.bw"
EVEN = f"{FIXTURES}/models/chrombpnet-nobias.h5"
ODD = f"{FIXTURES}/models/pooled.h5"
TWO_TASKS = f"{FIXTURES}/models/bpnet-twotask.h5 {CONTROLS} {CONTROLS}"
GROUPS = f"{FIXTURES}/pytorch/models/cherimoya-groups.torch --input-length 301 {CONTROLS}"
JOINED = f"{FIXTURES}/../tasks/fixtures/bpreveal.h5"


def reverse_complement(bases):
    return bases[::-1].translate(str.maketrans("ACGT", "TGCA"))


def write_genome(folder, bases, reads):
    folder.mkdir()
    (folder / "genome.fa").write_text(f">c\n{bases}\n")
    for name, values in zip(("plus.bw", "minus.bw"), reads, strict=True):
        with pyBigWig.open(str(folder / name), "w") as file:
            file.addHeader([("c", SIZE)])
            file.addEntries("c", 0, values=values.tolist(), span=1, step=1)
    return folder


@pytest.fixture
def genome(tmp_path):
    return write_genome(tmp_path / "genome", BASES, READS)


@pytest.fixture
def turned(tmp_path):
    return write_genome(tmp_path / "turned", reverse_complement(BASES), READS[::-1, ::-1])


def run(folder, job, model, rows, flags="", out="out", status=0):
    (folder / "in.bed").write_text("".join(f"c\t{a}\t{b}\tr\t0\t{sign}\n" for a, b, sign in rows))
    line = f"{job} -m {model} --device cpu -g genome.fa -r in.bed -o {out} {flags}"
    return clift(line, status, cwd=folder)


@pytest.mark.parametrize(
    ("job", "model", "length", "opposite"),
    [
        ("predict", TWO_TASKS, 180, [1, 0, 3, 2]),
        ("predict", GROUPS, 301, [1, 0, 2, 5, 4, 3]),
        ("predict", JOINED, 160, [0, 2, 1]),
        ("shap --shuffles 2", TWO_TASKS, 180, None),
        ("shap --shuffles 2", ODD, 151, None),
        ("ism --window 3", EVEN, 300, None),
        ("ism --window 4", ODD, 151, None),
    ],
)
def test_results_are_on_the_rows_strand_and_tracks_on_the_genomes(
    genome, turned, job, model, length, opposite
):
    centre = SIZE - 600 - length % 2  # of the same window, seen from the other end
    run(genome, job, model, [(600, 601, "-")], "--stranded --bigwig")
    run(turned, job, model, [(centre, centre + 1, "+")], "--bigwig")
    assert names(genome / "out") == names(turned / "out")

    for path in (genome / "out").glob("*.h5"):
        expected = arrays(turned / "out" / path.name)
        start, end = SIZE - expected["coords_end"], SIZE - expected["coords_start"]
        np.testing.assert_equal(arrays(path), expected | {"coords_start": start, "coords_end": end})
    tracks = sorted(path.name for path in (genome / "out").glob("*.bw"))
    assert tracks
    for name, other in zip(tracks, opposite or range(len(tracks)), strict=True):
        expected = track(turned / "out" / tracks[other])["c"][::-1]
        np.testing.assert_equal(track(genome / "out" / name)["c"], expected)


def test_rows_equal_their_windows_given_as_records(genome):
    said = run(genome, "predict", EVEN, [(400, 700, s) for s in "+-."], "--stranded")
    assert "1 region is on the minus strand, and scored as the reverse complement" in said
    window = BASES[400:700]
    records = (window, reverse_complement(window), window)
    (genome / "in.fa").write_text("".join(f">r\n{bases}\n" for bases in records))
    clift(f"predict -m {EVEN} --device cpu --fasta in.fa -o records", cwd=genome)

    ours, theirs = (arrays(genome / name / "predictions.h5") for name in ("out", "records"))
    np.testing.assert_equal(ours["logits"], theirs["logits"])
    assert column(genome / "out/predictions.tsv", 1)[1:] == ["452"] * 3
    assert column(genome / "out/regions.bed", 5) == list("+-.")


@pytest.mark.parametrize(("model", "window"), [(EVEN, 3), (EVEN, 4), (ODD, 3), (ODD, 4)])
def test_tiles_cover_a_minus_row_exactly(genome, model, window):
    rows = [(600, 610, "-"), (700, 700 + window, "-")]
    run(genome, f"ism --window {window} --tile", model, rows, "--stranded --bigwig")
    covered = np.flatnonzero(~np.isnan(track(next((genome / "out").glob("*.bw")))["c"]))
    assert covered.tolist() == [*range(600, 610), *range(700, 700 + window)]

    tiles = arrays(next((genome / "out").glob("*_ism.h5")))
    for start, one_hot in zip(tiles["coords_start"], tiles["input_seqs"], strict=True):
        bases = "".join("ACGT"[cell.argmax()] if cell.any() else "N" for cell in one_hot)
        assert bases == reverse_complement(BASES[start : start + window])


def test_merging_and_later_tracks_turn_rows_back_too(genome):
    rows = [(300, 301, "+"), (600, 601, "-"), (900, 901, "-")]
    run(genome, "predict", TWO_TASKS, rows, "--stranded --bigwig")
    for shard in range(2):
        run(genome, "predict", TWO_TASKS, rows, f"--stranded --bigwig --shard {shard}/2", "shards")
    clift("merge shards", cwd=genome)
    clift("tracks out -o later", cwd=genome)
    for folder in ("shards", "later"):
        np.testing.assert_equal(
            track(genome / folder / "predictions_0.bw"), track(genome / "out/predictions_0.bw")
        )
    shutil.move(genome / "out/regions.bed", genome / "moved.bed")
    assert "regions.bed" in clift("tracks out -o never", 1, cwd=genome)


def test_a_study_gets_each_models_tracks(genome):
    other = FIXTURES / "models/chrombpnet-nobias-fold1.h5"
    rows = [(300, 301, "+"), (600, 601, "-")]
    run(genome, "predict", f"A={EVEN} -m B={other}", rows, "--stranded --bigwig", "direct")
    run(genome, "predict", f"A={EVEN} -m B={other}", rows, "--stranded")
    clift("tracks out -o later", cwd=genome)
    clift("tracks out", cwd=genome)
    for name in "AB":
        expected = track(genome / "direct" / name / "predictions.bw")
        for folder in "out", "later":
            np.testing.assert_equal(track(genome / folder / name / "predictions.bw"), expected)


def test_a_footprints_background_is_turned(genome, turned):
    for folder, row, flags in (
        (genome, (600, 601, "-"), "--stranded"),
        (turned, (900, 901, "+"), ""),
    ):
        (folder / "motifs").write_text("a\tAACGG\n")
        run(folder, "footprint --motifs motifs", TWO_TASKS, [row], flags)
    np.testing.assert_equal(*(arrays(f / "out/footprints.h5") for f in (genome, turned)))


def test_it_is_a_setting_only_when_given(genome):
    def settings():
        return json.loads((genome / "out/run.json").read_text())["settings"]

    rows = [(600, 601, "-")]
    assert "unless you give --stranded" in run(genome, "predict", EVEN, rows)
    assert "stranded" not in settings()
    assert "stranded" in run(genome, "predict", EVEN, rows, "--stranded", status=1)
    said = run(genome, "predict", EVEN, [(600, 601, ".")], "--stranded --overwrite")
    assert "--stranded changes nothing" in said
    assert settings()["stranded"] is True
    said = clift(f"predict -m {EVEN} --fasta genome.fa --stranded -o records", 1, cwd=genome)
    assert "--stranded needs regions on a genome" in said
