"""`clift footprint` against the formula, worked in NumPy on `clift predict`'s raw outputs."""

import json
import os
import shutil
import subprocess
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import h5py
import numpy as np
import pytest

FIXTURES = Path(__file__).parents[1] / "fixtures"
PEAKS = ["-g", "genome/genome.fa", "-r", "genome/peaks.bed"]
NO_BIAS = ["-m", "models/chrombpnet-nobias.h5"]
MOTIFS = {"control": "", "odd": "AGATAAG", "even": "CAGCTGNNGATA"}
MOTIF_FILE = "odd\tAGATAAG\neven\tCAGCTGNNGATA\n"


def clift(*arguments, status=0):
    command = [os.environ["CLIFT"], *map(str, arguments)]
    result = subprocess.run(command, cwd=FIXTURES, capture_output=True, text=True, errors="replace")
    assert result.returncode == status, result.stderr
    return result.stderr


def footprint(folder, *arguments, motifs=MOTIF_FILE, status=0):
    path = folder.with_suffix(".tsv")
    path.write_bytes(motifs if isinstance(motifs, bytes) else motifs.encode())
    return clift("footprint", *PEAKS, "--motifs", path, "-o", folder, *arguments, status=status)


def another_fold(folder, name):
    def shrink(path, item):
        if path.endswith("kernel:0"):
            item[...] = 0.8 * item[...]

    path = shutil.copy(FIXTURES / "models" / f"{name}.h5", folder / "fold.h5")
    with h5py.File(path, "r+") as file:
        file.visititems(shrink)
    return path


def predict_reads(folder, model, sequences):
    """(rows, positions, tracks), with each count's softmax over the tracks that it covers."""
    fasta = folder / "sequences.fa"
    fasta.write_text("".join(f">{i}\n{sequence}\n" for i, sequence in enumerate(sequences)))
    clift("predict", *model, "--fasta", fasta, "-o", folder / "predicted", "--overwrite")
    with h5py.File(folder / "predicted" / "predictions.h5") as file:
        logits, logcounts = file["logits"][:].astype(float), file["logcounts"][:].astype(float)
    rows, positions, counts = len(logits), logits.shape[1], logcounts.shape[1]
    weights = np.exp(logits.reshape(rows, positions, counts, -1))
    shares = weights / weights.sum(axis=(1, 3), keepdims=True)
    return (shares * np.expm1(logcounts)[:, None, :, None]).reshape(rows, positions, -1)


@pytest.mark.parametrize(
    ("name", "options", "tasks"),
    [
        ("chrombpnet-nobias", [], 1),
        ("chrombpnet-nobias", ["-m", "ANOTHER_FOLD"], 1),
        ("bpnet", ["--no-control"], 1),
        ("bpnet-twotask", ["--no-control"], 2),
    ],
)
def test_footprints_follow_the_formula(tmp_path, name, options, tasks):
    model = ["-m", f"models/{name}.h5"]
    model += [another_fold(tmp_path, name) if word == "ANOTHER_FOLD" else word for word in options]
    footprint(tmp_path / "out", *model)
    with h5py.File(FIXTURES / "expected" / f"{name}.h5") as file:
        windows = ["".join("ACGTN"[base] for base in row) for row in file["bases"][:]]

    edited = []
    for bases in MOTIFS.values():
        start = len(windows[0]) // 2 - len(bases) // 2
        edited += [window[:start] + bases + window[start + len(bases) :] for window in windows]
    other = [sequence[::-1].translate(str.maketrans("ACGT", "TGCA")) for sequence in edited]
    reads = predict_reads(tmp_path, model, edited + other)
    forward, reverse = reads.reshape(2, len(MOTIFS), len(windows), reads.shape[1], tasks, -1)
    both = forward + reverse[:, :, ::-1, :, ::-1]
    counts = both.sum(axis=(2, 4), keepdims=True)

    with h5py.File(tmp_path / "out" / "footprints.h5") as file:
        assert set(file) == set(MOTIFS)
        for index, (motif, bases) in enumerate(MOTIFS.items()):
            profile = (both / counts)[index].mean(axis=0).reshape(reads.shape[1], -1).squeeze()
            np.testing.assert_allclose(file[motif]["profile"], profile, rtol=1e-4)
            np.testing.assert_allclose(file[motif]["counts"], counts[index].mean(0).ravel(), 1e-5)
            assert file[motif]["profile"].shape == profile.shape
            assert file[motif].attrs["sequence"] == bases
        assert not np.allclose(file["odd/profile"], file["control/profile"], rtol=1e-3)


def test_threads_and_shards_change_no_byte(tmp_path):
    model = ["-m", "models/bpnet.h5", "--input-data", "genome/control.json", "--device", "cpu"]
    footprint(tmp_path / "whole", *model, "--threads", 1)
    for shard in (2, 0, 1):
        footprint(tmp_path / "parts", *model, "--threads", 3, "--shard", f"{shard}/3")
    (tmp_path / "parts.tsv").unlink()
    clift("merge", tmp_path / "parts")
    for name in ("footprints.h5", "footprints.svg", "regions.bed"):
        assert (tmp_path / "parts" / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()


def test_work_resumes_only_with_the_same_motifs(tmp_path):
    footprint(tmp_path / "out", *NO_BIAS, "--shard", "0/2")
    assert "other settings" in footprint(tmp_path / "out", *NO_BIAS, motifs="odd ACGT", status=1)
    assert "resuming" in footprint(tmp_path / "out", *NO_BIAS)


@pytest.mark.parametrize(
    "motifs",
    [
        "\ufeffname\tsequence\r\nodd\tagataag \r\n\r\n# a comment\r\neven\tCAGCTGNNGATA",
        "odd\tWGATAAK\neven\tCAGCUGNNGATA\n",
        '"odd","AGATAAG"\n"even","CAGCTGNNGATA"\n',
        "odd TTTT\neven   CAGCTGNNGATA\nodd AGATAAG\n",
        "odd\tAGATAAG\tfrom a paper\neven\tCAGCTGNNGATA\t0.5\tNA\n",
        "name,motif_id,sequence\nodd,GATA,AGATAAG\neven,MA0140,CAGCTGNNGATA\n",
    ],
)
def test_a_file_as_people_save_it_gives_the_same(tmp_path, motifs):
    footprint(tmp_path / "clean", *NO_BIAS)
    said = footprint(tmp_path / "messy", *NO_BIAS, motifs=motifs)
    assert ("is repeated on line 3" in said) == ("TTTT" in motifs)
    clean, messy = (tmp_path / folder / "footprints.h5" for folder in ("clean", "messy"))
    assert clean.read_bytes() == messy.read_bytes()


def test_doubtful_motifs_get_one_warning(tmp_path):
    assert "warning" not in footprint(tmp_path / "a", *NO_BIAS, motifs="a\tACGT\tfamily\n")
    assert footprint(tmp_path / "b", *NO_BIAS).count("warning: the motif even has N") == 1
    said = footprint(tmp_path / "c", *NO_BIAS, motifs="MA0035\tGATA\tAGATAAG\n")
    assert "taken from column 2, but line 1 has some in a later column" in said


def test_names_stay_text(tmp_path):
    groups = {"<script>&amp;</script>": "<script>&amp;<_script>", ".": "_", "é %s": "é %s"}
    motifs = "".join(f"{name}\tACGT\n" for name in groups).encode() + b"caf\xe9\tACGT\nTGACTCA\n"
    groups |= {"caf?": "caf?", "TGACTCA": "TGACTCA"}
    footprint(tmp_path / "out", *NO_BIAS, motifs=motifs)

    with h5py.File(tmp_path / "out" / "footprints.h5") as file:
        assert {file[group].attrs["name"]: group for group in file if group != "control"} == groups
    plot = ElementTree.parse(tmp_path / "out" / "footprints.svg")
    assert {element.tag.split("}")[1] for element in plot.iter()} == {"svg", "rect", "path", "text"}
    assert set(groups) <= {element.text for element in plot.iter()}
    listed = json.loads((tmp_path / "out" / "run.json").read_text())["settings"]["motifs"]
    assert [motif["group"] for motif in listed] == ["control", *groups.values()]


@pytest.mark.parametrize(
    ("motifs", "cause"),
    [
        ("", "there are no motifs"),
        ("a\tACGT\nb\tXGATAR\n", 'line 2: "XGATAR" is not made of IUPAC letters'),
        (">GATA\nAGATAAG\n", "not FASTA"),
        ("A [ 1 2 3 ]\n", "needs four rows"),
        ("a\tACGT\nGATA\t\n", "line 2: the column of bases is empty"),
        ("my motif AGATAAG\nb ACGT\n", 'line 1: "motif" is not made of'),
        ("lonely\n", '"lonely" is not made of'),
        ("\tACGT\n", "needs a name"),
        ("control\tACGT\n", "choose another name"),
        ("a/b\tACGT\na_b\tACGT\n", "would both be saved as a_b"),
        ("long\t" + "A" * 301, "301 bases, but the model reads 300"),
    ],
)
def test_bad_motifs_are_refused(tmp_path, motifs, cause):
    assert cause in footprint(tmp_path / "out", *NO_BIAS, motifs=motifs, status=1)
    assert not (tmp_path / "out").exists()


def test_a_model_without_a_profile_is_refused(tmp_path):
    assert "no profile" in footprint(tmp_path / "out", "-m", "models/pooled.h5", status=1)
