"""model.variants, clift.read, clift.plot_logo, clift.demo and python -m clift."""

import os
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from conftest import run_clift
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal

import clift
from clift import _library, _variants

DEMO = clift.demo()
GENOME = DEMO / "genome.fa"
IDS = ["007", "=1+1", 'a "b"', "NA", "1e5"]


@pytest.fixture(scope="module")
def model():
    return clift.load(DEMO / "model.h5", device="cpu")


@pytest.fixture(scope="module")
def rows(model):
    positions = range(1001, 6001, 1000)
    loci = [f"chr1:{position}" for position in positions]
    bases = [window[300] for window in model.windows(loci, genome=GENOME)["sequence"]]
    alternatives = ["C" if base == "A" else "A" for base in bases]
    return list(zip(["chr1"] * 5, positions, bases, alternatives, IDS))


@pytest.fixture
def table(rows, tmp_path):
    frame = pd.DataFrame(rows, columns=["chr", "pos", "allele1", "allele2", "variant_id"])
    frame.to_csv(tmp_path / "v.tsv", sep="\t", index=False)
    return frame


def test_variants_are_the_commands(model, rows, table, tmp_path):
    inputs = ["-m", DEMO / "model.h5", "-g", GENOME, "-v", tmp_path / "v.tsv"]
    flags = ["--null", 2, "--peaks", DEMO / "peaks.bed", "--max-peaks", 9, "--device", "cpu"]
    run_clift("variants", *inputs, "-o", tmp_path / "out", *flags)
    wanted = pd.read_csv(tmp_path / "out" / "variant_scores.tsv", sep="\t").assign(variant_id=IDS)

    options = {"genome": GENOME, "null": 2, "peaks": DEMO / "peaks.bed", "max_peaks": 9}
    for given in (tmp_path / "v.tsv", table, table.astype({"pos": float}), rows):
        pd.testing.assert_frame_equal(pd.DataFrame(model.variants(given, **options)), wanted)
    name = "{}:{}:{}:{}".format(*rows[1])
    assert model.variants(name, genome=GENOME)["logfc"].tolist() == [wanted["logfc"][1]]


def test_skipped_variants_are_told(model, rows):
    with pytest.warns(UserWarning, match="skipping 1 of 6"):
        scores = model.variants([*rows, ("chr1", 5, "A", "C")], genome=GENOME)
    assert len(scores["pos"]) == 5 and len(scores.skipped["reason"]) == 1


def test_explained_variants_stay_in_a_folder(model, rows, tmp_path):
    with pytest.raises(ValueError, match="give output="):
        model.variants(rows, genome=GENOME, shap=True)
    options = {"heads": "counts", "shuffles": 2}
    model.variants(rows, genome=GENOME, shap=True, dtype="float32", output=tmp_path, **options)
    file = clift.read(tmp_path)["counts_variant_scores.h5"]
    wanted = model.shap(file["allele1_seqs"][:1], **options)["counts"]
    assert_allclose(file["allele1_hyp_scores"][:1], wanted, atol=1e-6)


def test_the_inputs_columns_are_kept_and_the_strongest_explained(model, table, tmp_path):
    table = table.assign(beta=[-0.5, 1e-300, np.nan, 2, 0.1], gene=["-x", "01", "a\tb", "", "=A1"])
    options = {"explain_top": 2, "shuffles": 2, "output": tmp_path / "out"}
    options["columns"] = "effect_allele=allele2"
    scores = model.variants(table, genome=GENOME, keep=["beta", "gene"], **options)
    assert_array_equal(scores["beta"], table["beta"])
    assert scores["gene"].tolist() == table["gene"].tolist()
    strongest = scores["variant_id"][np.argsort(-scores["abs_logfc"], kind="stable")[:2]]
    explained = clift.read(tmp_path / "out")["explained"]["variant_scores.tsv"]
    assert set(explained["variant_id"]) == set(strongest)


def test_ctrl_c_stops_variants(model, rows, monkeypatch):
    outcomes = []

    def interrupted(*arguments):
        os.kill(os.getpid(), signal.SIGINT)
        try:
            _library.attempt(*arguments)
        except RuntimeError as error:
            outcomes.append(str(error))

    monkeypatch.setattr(_variants, "attempt", interrupted)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            model.variants(rows, genome=GENOME, null_total=100_000)
    finally:
        signal.signal(signal.SIGINT, handler)
    assert len(outcomes) == 1 and "stop" in outcomes[0]


def test_a_study_is_read_by_name(model, table, tmp_path):
    models = ["-m", f"2={DEMO / 'model.h5'}", "-m", f"1={DEMO / 'model.h5'}"]
    run_clift("variants", *models, "-g", GENOME, "-v", tmp_path / "v.tsv", "-o", tmp_path / "s")
    study = clift.read(tmp_path / "s")
    assert study.run["names"] == list(study)[:2] == ["2", "1"]
    assert study["1"]["variant_scores.tsv"]["variant_id"].tolist() == IDS
    assert set(study["variant_scores.by_model.tsv"]["model"]) == {"1", "2"}
    assert_array_equal(study["logfc.tsv"]["2"], study["2"]["variant_scores.tsv"]["logfc"])


def test_files_are_read_when_asked_for(tmp_path):
    (tmp_path / "r.bed").write_text("chr1\t800\t1200\t-12\nchr2\t800\t1200\t3\n")
    out = tmp_path / "out"
    run_clift("predict", "-m", DEMO / "model.h5", "-g", GENOME, "-r", tmp_path / "r.bed", "-o", out)
    (out / "damaged.tsv").write_text("a\tb\n1\n")
    (out / "own.tsv").write_text("'=a\tb\tc\td\n01\t1\tNA\t1_0\n2\t-2\t1e-3\t1\n")
    folder = clift.read(out)

    assert folder.run["command"] == "predict" and "damaged.tsv" in folder
    assert folder["predictions.h5"]["coords_chrom"].tolist() == ["chr1", "chr2"]
    assert folder["predictions.h5"]["profile"][1].shape == (400, 2)
    for name in ("predictions.tsv", "regions.bed"):
        assert folder[name]["name"].tolist() == ["-12", "3"]
        assert folder[name]["start"].tolist() == [800, 800]
    assert folder["contigs.tsv"]["length"].tolist() == [61000, 61000]
    own = folder["own.tsv"]
    assert [own[name].tolist() for name in ("=a", "b", "d")] == [["01", "2"], [1, -2], ["1_0", "1"]]
    assert_array_equal(own["c"], [np.nan, 0.001])
    with pytest.raises(ValueError, match="row 1 has 1 cells for 2 columns"):
        folder["damaged.tsv"]
    with pytest.raises(KeyError, match="it has contigs.tsv"):
        folder["predictions"]
    with pytest.raises(FileNotFoundError, match="has no run.json"):
        clift.read(tmp_path)


def boxes(ax):
    return [path.get_extents().extents for path in ax.collections[0].get_paths()]


def test_a_logo_stacks_its_letters():
    scores = np.array([[1, 0.5, 0, -2], [0, 0, 3, 0], [0, 0, 0, 0]])
    wanted = [[9.55, 0, 10.45, 0.5], [9.55, 0.5, 10.45, 1.5], [9.55, -2, 10.45, 0]]
    wanted += [[10.55, 0, 11.45, 3]]
    for given in (scores, scores.T):
        ax = clift.plot_logo(given, Figure().subplots(), start=10)
        assert_allclose(boxes(ax), wanted, atol=1e-9)
        assert ax.get_xlim() == (9.5, 12.5) and ax.get_ylim()[0] <= -2 < 3 <= ax.get_ylim()[1]
    ax = clift.plot_logo(scores, Figure().subplots(), start=10, sequence="TNA")
    assert_allclose(boxes(ax), wanted[2:3], atol=1e-9)
    with pytest.raises(ValueError, match="one sequence"):
        clift.plot_logo(scores[None], ax)


def test_python_m_clift_is_the_command():
    def run(*command):
        done = subprocess.run([*command, "shap", "--bogus"], capture_output=True)
        return done.returncode, done.stdout, done.stderr

    assert run(sys.executable, "-B", "-m", "clift") == run(os.environ["CLIFT"])


def test_importing_needs_only_numpy():
    script = "import sys, clift; assert not {'torch', 'h5py', 'matplotlib'} & set(sys.modules)"
    subprocess.run([sys.executable, "-B", "-c", script], check=True)
