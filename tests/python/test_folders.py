"""The jobs in Python, clift.read, clift.plot_logo, clift.demo and python -m clift."""

import os
import signal
import subprocess
import sys
import tarfile

import numpy as np
import pandas as pd
import pytest
from conftest import FIXTURES, run_clift
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal

import clift
from clift import _jobs, _library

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
    for one in (name, rows[1]):
        assert model.variants(one, genome=GENOME)["logfc"].tolist() == [wanted["logfc"][1]]


def test_skipped_variants_are_told(model, rows):
    with pytest.warns(
        UserWarning, match="skipping 1 of 6 variants; the result's attribute skipped"
    ):
        scores = model.variants([*rows, ("chr1", 5, "A", "C")], genome=GENOME)
    assert len(scores["pos"]) == 5 and len(scores.skipped["reason"]) == 1


def test_no_row_is_taken_for_a_comment_or_a_blank_line(model, table):
    with pytest.raises(ValueError, match="variants: row 1 starts with #"):
        model.variants(pd.DataFrame({"note": ["a", "#2", "c", "d", "e"], **table}), genome=GENOME)
    with pytest.raises(ValueError, match="variants: row 1 is empty"):
        model.variants(table.reindex([0, 9, 1]), genome=GENOME)


def test_motif_jobs_are_the_commands(model, tmp_path):
    motifs = {"1": "TGACTCA", "a/b": "AGATAAG"}
    regions = [("chr1", 1000, 1200), ("chr2", 3000, 3200), ("chr1", 5000, 5200)]
    pd.DataFrame(regions).to_csv(tmp_path / "r.bed", sep="\t", header=False, index=False)
    pd.Series(motifs).to_csv(tmp_path / "m.tsv", sep="\t", header=False)
    flags = ["-m", DEMO / "model.h5", "-g", GENOME, "-r", tmp_path / "r.bed", "--device", "cpu"]
    flags += ["--motifs", tmp_path / "m.tsv"]
    pair = ["--pair", "a/b,1", "--gaps", "2:3", "--rc-average"]
    run_clift("marginalize", *flags, *pair, "-o", tmp_path / "m")
    run_clift("footprint", *flags, "-o", tmp_path / "f")

    where = {"regions": regions, "genome": GENOME}
    found = model.marginalize(
        motifs=motifs, pair=["a/b", "1"], gaps=(2, 3), rc_average=True, **where
    )
    wanted = clift.read(tmp_path / "m")["spacing.tsv"]
    pd.testing.assert_frame_equal(pd.DataFrame(found), pd.DataFrame(wanted), check_exact=True)

    found = model.footprint(motifs=tmp_path / "m.tsv", **where)
    wanted = clift.read(tmp_path / "f")["footprints.h5"]
    assert set(found) == {"control", *motifs}
    for key in ("profile", "counts"):
        assert_array_equal(found["a/b"][key], wanted["a_b"][key])


def test_a_marginal_effect_is_the_change_in_predictions(model):
    before = model.windows(["chr1:2000", "chr2:4000"], genome=GENOME)["sequence"]
    after = [sequence[:296] + "ATGACTCAT" + sequence[305:] for sequence in before]
    changes = model.predict(after)["logcounts"] - model.predict(before)["logcounts"]
    found = model.marginalize(clift.one_hot(before), motifs="ATGACTCAT")
    assert found["motif"].tolist() == ["ATGACTCAT"]
    assert changes.mean() > 0.1
    assert_allclose(found["mean_change"], changes.mean(), atol=1e-5)
    with pytest.raises(ValueError, match="needs pair"):
        model.marginalize(before, motifs="ATGACTCAT", gaps=(0, 3))
    with pytest.raises(ValueError, match="not as loci"):
        model.marginalize(regions=["chr1:2000", "chr2:4000"], genome=GENOME, motifs="ATGACTCAT")


def test_a_job_asks_for_controls_by_their_python_name(load):
    with pytest.raises(ValueError, match="or controls=0 for zeros"):
        load("bpnet")[0].marginalize("A" * 200, motifs="GATA")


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

    monkeypatch.setattr(_jobs, "attempt", interrupted)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            model.variants(rows, genome=GENOME, null_total=100_000)
    finally:
        signal.signal(signal.SIGINT, handler)
    assert len(outcomes) == 1 and "stop" in outcomes[0]


def test_a_study_is_read_by_name(model, table, tmp_path):
    models = ["-m", f"2={DEMO / 'model.h5'}", "-m", f"name={DEMO / 'model.h5'}"]
    run_clift("variants", *models, "-g", GENOME, "-v", tmp_path / "v.tsv", "-o", tmp_path / "s")
    study = clift.read(tmp_path / "s")
    assert study.run["names"] == list(study)[:2] == ["2", "name"]
    assert study["name"]["variant_scores.tsv"]["variant_id"].tolist() == IDS
    assert set(study["variant_scores.by_model.tsv"]["model"]) == {"name", "2"}
    for name in study.run["names"]:
        assert_array_equal(study["logfc.tsv"][name], study[name]["variant_scores.tsv"]["logfc"])


def test_the_legacy_commands_folders_are_read(tmp_path):
    with tarfile.open(FIXTURES.parent / "compat" / "release.tar.xz") as archive:
        members = [member for member in archive if "/variant-scorer/" in member.name]
        archive.extractall(tmp_path, members, filter="data")
    path = tmp_path / "finished" / "variant-scorer"
    wanted = pd.read_csv(path / "x.variant_scores.tsv", sep="\t")["logfc"]
    assert_allclose(clift.read(path)["x.variant_scores.tsv"]["logfc"], wanted, rtol=1e-12)
    with pytest.raises(FileNotFoundError, match="has not finished"):
        clift.read(tmp_path / "interrupted" / "variant-scorer")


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
    reordered = pd.DataFrame(scores, columns=list("ACGT"))[list("TGCA")]
    for given in (scores, scores.T, scores[None], reordered):
        ax = clift.plot_logo(given, Figure().subplots(), start=10)
        assert_allclose(boxes(ax), wanted, atol=1e-9)
        assert ax.get_xlim() == (9.5, 12.5) and ax.get_ylim()[0] <= -2 < 3 <= ax.get_ylim()[1]
    for given in (scores, [-2, 5, 0]):
        ax = clift.plot_logo(given, Figure().subplots(), start=10, sequence="TNA")
        assert_allclose(boxes(ax), wanted[2:3], atol=1e-9)
    with pytest.raises(ValueError, match="one sequence"):
        clift.plot_logo([scores, scores], ax)
    with pytest.raises(TypeError, match="choose from counts"):
        clift.plot_logo({"counts": scores}, ax)


def test_python_m_clift_is_the_command():
    def run(*command):
        done = subprocess.run([*command, "shap", "--bogus"], capture_output=True)
        return done.returncode, done.stdout, done.stderr

    assert run(sys.executable, "-B", "-m", "clift") == run(os.environ["CLIFT"])


def test_importing_needs_only_numpy():
    script = "import sys, clift; assert not {'torch', 'h5py', 'matplotlib'} & set(sys.modules)"
    subprocess.run([sys.executable, "-B", "-c", script], check=True)
