"""`clift marginalize` against whole predictions of sequences that are edited here."""

import csv
import os
import subprocess

import h5py
import numpy as np
import pytest
from test_footprint import FIXTURES, NO_BIAS, PEAKS, clift

MOTIFS = {"odd": "AGATAAG", "even": "CAGCTGNNGATA", "a,b": "T"}
CONTROLS = ["--input-data", "genome/control.json"]
ZEROS = ["--no-control"]
TOLERANCE = 1e-5  # the oracle subtracts float32 predictions


def reverse_complement(bases):
    return bases[::-1].translate(str.maketrans("ACGT", "TGCA"))


def backgrounds(length):
    """One has unknown bases where the motifs go."""
    rows = np.random.default_rng(length).choice(list("ACGT"), (5, length))
    rows[0, length // 2 - 1 : length // 2 + 3] = "N"
    return ["".join(row) for row in rows]


def insert(sequence, bases):
    start = len(sequence) // 2 - len(bases) // 2
    kept = (old if new == "N" else new for new, old in zip(bases, sequence[start:], strict=False))
    return sequence[:start] + "".join(kept) + sequence[start + len(bases) :]


def as_fasta(path, sequences):
    path.write_text("".join(f">{i}\n{sequence}\n" for i, sequence in enumerate(sequences)))
    return ["--fasta", path]


def marginalize(folder, *arguments, status=0):
    motifs = folder.with_suffix(".tsv")
    motifs.write_text("".join(f"{name}\t{bases}\n" for name, bases in MOTIFS.items()))
    return clift("marginalize", "--motifs", motifs, "-o", folder, *arguments, status=status)


def read_table(path):
    with open(path, newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    return {name: [row[name] for row in rows] for name in rows[0]}


def predict(folder, options, datasets):
    clift("predict", *options, "-o", folder / "predicted", "--overwrite")
    with h5py.File(folder / "predicted" / "predictions.h5") as file:
        return np.column_stack([file[name][:] for name in datasets]).astype(float)


def changes(folder, options, datasets, sequences, insertions):
    """(insertions, sequences, values)"""
    edited = [insert(sequence, bases) for bases in ["", *insertions] for sequence in sequences]
    values = predict(folder, [*options, *as_fasta(folder / "edited.fa", edited)], datasets)
    values = values.reshape(1 + len(insertions), len(sequences), -1)
    return values[1:] - values[0]


def assert_summarised(table, expected, mean="mean_change", error="standard_error"):
    errors = expected.std(1, ddof=1) / np.sqrt(expected.shape[1])
    assert abs(expected.mean(1)).max() > 20 * TOLERANCE
    for column, values in (mean, expected.mean(1)), (error, errors):
        found = np.array(table[column], float)
        np.testing.assert_allclose(found, values.ravel(), rtol=0, atol=TOLERANCE)


def counts(first, end):
    return ["logcounts"], lambda values: values[..., first:end].sum(-1, keepdims=True)


def outputs(*names):
    return [f"outputs/{name}" for name in names], lambda values: values


# The model, its length, options for both commands and for marginalize alone, and what it reports.
CASES = {
    "folds": (
        "chrombpnet-nobias",
        300,
        ["-m", "models/chrombpnet-nobias-fold1.h5"],
        [],
        counts(0, 1),
    ),
    "with bias": ("chrombpnet-full", 300, ["--rc-average"], [], counts(0, 1)),
    "two counts": ("bpnet-perstrand", 160, [*ZEROS, "--rc-average"], [], counts(0, 2)),
    "second task": ("bpnet-twotask", 180, ZEROS, ["--task", 1], counts(2, 4)),
    "pooling": ("pooled", 151, [], [], outputs("activity")),
    "odd length": ("pooled", 151, ["--rc-average"], [], outputs("activity")),
    "two outputs": ("branched", 120, [], [], outputs("strength", "tissues")),
    "logits": ("activations", 100, ["--logits"], ["--heads", "classes"], outputs("classes")),
}


@pytest.mark.parametrize("case", CASES)
def test_marginals_are_mean_changes_of_predictions(tmp_path, case):
    name, length, shared, own, (datasets, choose) = CASES[case]
    options, sequences = ["-m", f"models/{name}.h5", *shared], backgrounds(length)
    expected = choose(changes(tmp_path, options, datasets, sequences, MOTIFS.values()))
    options += [*own, *as_fasta(tmp_path / "backgrounds.fa", sequences)]

    for folder, method in ("local", []), ("whole", ["--full"]):
        assert "whole pass" not in marginalize(tmp_path / folder, *options, *method)
        table = read_table(tmp_path / folder / "marginals.tsv")
        assert table["motif"] == list(np.repeat(list(MOTIFS), expected.shape[2]))
        assert table["sequence"] == [MOTIFS[motif] for motif in table["motif"]]
        assert_summarised(table, expected)


def test_a_model_that_is_not_local_gets_whole_passes(tmp_path):
    with h5py.File(FIXTURES / "pytorch/expected/cherimoya.h5") as file:
        sequences = backgrounds(length := file["bases"].shape[1])
    options = ["-m", "pytorch/models/cherimoya.torch", "--input-length", length]
    expected = changes(tmp_path, options, ["logcounts"], sequences, MOTIFS.values())
    said = marginalize(tmp_path / "out", *options, *as_fasta(tmp_path / "in.fa", sequences))
    assert "whole pass" in said
    assert_summarised(read_table(tmp_path / "out/marginals.tsv"), expected.sum(2, keepdims=True))


def test_regions_have_their_own_controls_on_both_strands(tmp_path):
    """The oracle writes the motif into the genome, at regions that are far apart."""
    records = (FIXTURES / "genome/genome.fa").read_text().split(">")[1:]
    contigs = {name.split()[0]: "".join(lines) for name, *lines in map(str.splitlines, records)}
    starts = [1000, 1300, 4200]
    (tmp_path / "in.bed").write_text("".join(f"chr1\t{at}\t{at + 200}\n" for at in starts))
    options = ["-m", "models/bpnet.h5", *CONTROLS, "--rc-average", "-r", tmp_path / "in.bed"]
    before = predict(tmp_path, [*options, "-g", "genome/genome.fa"], ["logcounts"])
    for at in starts:
        text = contigs["chr1"]
        contigs["chr1"] = text[:at] + insert(text[at : at + 200], MOTIFS["odd"]) + text[at + 200 :]
    (tmp_path / "edited.fa").write_text("".join(f">{n}\n{text}\n" for n, text in contigs.items()))
    after = predict(tmp_path, [*options, "-g", tmp_path / "edited.fa"], ["logcounts"])

    marginalize(tmp_path / "out", *options, "-g", "genome/genome.fa")
    table = read_table(tmp_path / "out/marginals.tsv")
    assert_summarised({name: cells[:1] for name, cells in table.items()}, (after - before)[None])


@pytest.mark.parametrize(
    ("first", "second", "gaps", "options"),
    [("odd", "even", range(90), []), ("a,b", "odd", range(3, 6), ["--rc-average"])],
    ids=["in two rounds", "both strands"],
)
def test_a_pair_is_compared_with_its_parts_in_the_same_places(
    tmp_path, first, second, gaps, options
):
    options, sequences = ["-m", "models/pooled.h5", *options], backgrounds(151)[:3]
    turned = {"F": lambda bases: bases, "R": reverse_complement}
    rows = [(a + b, gap) for a in "FR" for b in "FR" for gap in gaps]
    insertions = []
    for (a, b), gap in rows:
        left, right = turned[a](MOTIFS[first]), turned[b](MOTIFS[second])
        insertions += [left + "N" * gap + right, left + "N" * (gap + len(right))]
        insertions += ["N" * (len(left) + gap) + right]
    found = changes(tmp_path, options, ["outputs/activity"], sequences, insertions)[..., 1:2]
    pair, singles = found[::3], found[1::3] + found[2::3]

    options += ["--pair", f"{first},{second}", "--gaps", f"{gaps[0]}:{gaps[-1]}"]
    marginalize(tmp_path / "out", *options, *as_fasta(tmp_path / "in.fa", sequences))
    assert read_table(tmp_path / "out/marginals.tsv")["motif"] == [first] * 3 + [second] * 3
    table = read_table(tmp_path / "out/spacing.tsv")
    table = {name: cells[len(rows) : 2 * len(rows)] for name, cells in table.items()}
    assert {*zip(table["first"], table["second"], table["head"], strict=True)} == {
        (first, second, "activity:1")
    }
    assert list(zip(table["orientation"], map(int, table["gap"]), strict=True)) == rows
    assert_summarised(table, pair)
    assert_summarised(table, pair - singles, "interaction", "interaction_standard_error")
    sums = np.array(table["sum_of_singles"], float)
    np.testing.assert_allclose(sums, singles.mean(1).ravel(), rtol=0, atol=TOLERANCE)


def test_many_heads_agree_with_whole_passes(tmp_path):
    """More than 16 heads are added up from the changes of whole outputs."""
    options = ["-m", "models/bpnet.h5", *CONTROLS, *PEAKS, "--heads", "profile_predictions:100-139"]
    marginalize(tmp_path / "local", *options)
    marginalize(tmp_path / "whole", *options, "--full")
    local, whole = (read_table(tmp_path / name / "marginals.tsv") for name in ("local", "whole"))
    expected = np.array(whole["mean_change"], float)
    assert len(expected) == 40 * len(MOTIFS) and abs(expected).max() > 0.01
    np.testing.assert_allclose(np.array(local["mean_change"], float), expected, atol=TOLERANCE)


def test_shards_and_a_torn_journal_change_no_byte(tmp_path):
    job = ["-m", "models/bpnet.h5", *CONTROLS, *PEAKS, "--device", "cpu"]
    job += ["--heads", "counts,profile", "--pair", "odd,even", "--gaps", "0:3"]
    marginalize(tmp_path / "whole", *job, "--threads", 1)
    marginalize(tmp_path / "parts", *job, "--threads", 3, "--shard", "1/2")
    journal = tmp_path / "parts/clift-unfinished/part-1.journal"
    journal.write_bytes(journal.read_bytes()[:-1])
    assert "resuming" in marginalize(tmp_path / "parts", *job, "--shard", "1/2")
    for other in ["--gaps", "1:4"], ["--rc-average"]:
        assert "other settings" in marginalize(tmp_path / "parts", *job, *other, status=1)
    marginalize(tmp_path / "parts", *job, "--shard", "0/2")
    (tmp_path / "parts.tsv").unlink()
    clift("merge", tmp_path / "parts")
    for name in "marginals.tsv", "spacing.tsv":
        assert (tmp_path / "parts" / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()


def test_every_model_of_a_study_gets_piped_motifs(tmp_path):
    marginalize(tmp_path / "alone", *NO_BIAS, *PEAKS)
    models = [f"--model={name}={NO_BIAS[1]}" for name in "AB"]
    line = [os.environ["CLIFT"], "marginalize", *models, *PEAKS, "--motifs", "-", "-o"]
    motifs = (tmp_path / "alone.tsv").read_bytes()
    subprocess.run([*line, tmp_path / "study"], input=motifs, cwd=FIXTURES, check=True)
    assert read_table(tmp_path / "study/B/marginals.tsv") == read_table(
        tmp_path / "alone/marginals.tsv"
    )


def test_one_region_has_no_standard_error(tmp_path):
    marginalize(tmp_path / "out", *NO_BIAS, *as_fasta(tmp_path / "in.fa", backgrounds(300)[:1]))
    assert set(read_table(tmp_path / "out/marginals.tsv")["standard_error"]) == {"nan"}


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        (["--pair", "odd"], 1, "--pair takes the names of two motifs"),
        (["--pair", "odd,absent"], 1, "absent"),
        (["--pair", "odd,even", "--gaps", "0:282"], 1, "a gap of 282 does not fit"),
        (["--pair", "odd,even", "--gaps", "0:2147483647"], 1, "does not fit"),
        (["--pair", "odd,even", "--gaps", "5:4"], 2, "from 5 to"),
        (["--gaps", "0:5"], 2, "name them with --pair"),
        (
            ["--rc-average", "--heads", "wo_bias_bpnet_logits_profile_predictions:7"],
            1,
            "maps to the other strand",
        ),
    ],
)
def test_what_cannot_be_done_is_refused(tmp_path, options, status, cause):
    assert cause in marginalize(tmp_path / "out", *NO_BIAS, *PEAKS, *options, status=status)
    assert not (tmp_path / "out").exists()
