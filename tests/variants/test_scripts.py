"""variant-scorer's other scripts, against its main one and `clift variants`."""

import csv
import os
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest

FIXTURES = Path(__file__).parents[1] / "fixtures"
MODELS = [FIXTURES / "models" / f"chrombpnet-nobias{fold}.h5" for fold in ("", "-fold1")]
GENOME = FIXTURES / "genome" / "genome.fa"
LIST = (
    "chr2 1005 TAC T gène\nchr1 1010 G T b\nchr1 1007 AC - =c\nchr2 20 A C edge\nchr1 1001 C G d\n"
)


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("list").write_text(LIST.replace(" ", "\t"), encoding="utf-8")
    Path("sizes").write_text("chr1\t6000\nchr2\t4000\n")


def clift(*arguments, status=0):
    line = [os.environ["CLIFT"], *map(str, arguments)]
    done = subprocess.run(line, text=True, capture_output=True, check=False)
    assert done.returncode == status, done.stderr
    return done.stderr


def script(name, *flags, model=MODELS[0], status=0):
    inputs = ["-l", "list", "-g", GENOME, "-s", "sizes", "-m", model]
    return clift("python", f"src/{name}.py", *inputs, *flags, status=status)


def read_table(path):
    return list(csv.DictReader(Path(path).read_text("utf-8").splitlines(), delimiter="\t"))


def test_per_chrom_sorts_each_chromosomes_scores_and_predictions():
    flags = ["-n", 3, "-p", FIXTURES / "genome" / "peaks.bed"]
    script("variant_scoring", "-o", "whole/p", *flags)
    script("variant_scoring.per_chrom", "-o", "parts/p", *flags)
    script("variant_scoring.per_chrom", "-o", "merged/p", "--merge", "--no_hdf5", *flags)
    whole = read_table("whole/p.variant_scores.tsv")

    for contig, rows in ("chr2", [0]), ("chr1", [3, 2, 1]):
        assert read_table(f"parts/p.{contig}.variant_scores.tsv") == [whole[row] for row in rows]
        with (
            h5py.File(f"parts/p.{contig}.variant_predictions.h5") as ours,
            h5py.File("whole/p.variant_predictions.h5") as theirs,
        ):
            for name, values in theirs["observed"].items():
                assert np.array_equal(ours["observed"][name][:], values[:][rows])
    for name in "p.peak_scores.tsv", "p.variant_scores.shuffled.tsv":
        assert read_table(f"parts/{name}") == read_table(f"whole/{name}")
    assert read_table("merged/p.variant_scores.tsv") == [whole[row] for row in (0, 3, 2, 1)]
    assert not [*Path("merged").glob("p.chr*"), *Path("parts").glob("*clift*")]


def test_per_chrom_runs_share_a_prefix():
    for contig in "chr1", "chr2":
        script("variant_scoring.per_chrom", "-o", "out/p", "-c", contig, "-n0", "--no_hdf5")
    endings = "run.json", "skipped.tsv", "variant_scores.tsv"
    assert sorted(os.listdir("out")) == [f"p.chr{n}.{end}" for n in (1, 2) for end in endings]


@pytest.mark.parametrize(
    ("name", "table", "rows"),
    [("variant_scoring", "p", 4), ("variant_scoring.per_chrom", "p.chr1", 3)],
)
def test_a_failure_to_publish_keeps_the_scores(name, table, rows):
    obstacle = Path(f"{table}.variant_scores.tsv")
    obstacle.mkdir()
    assert "Is a directory" in script(name, "-o", "p", "-n0", status=1)
    obstacle.rmdir()
    assert "results already" in script(name, "-o", "p", "-n0")
    assert len(read_table(obstacle)) == rows


def test_shap_has_every_first_allele_and_then_every_second():
    script("variant_shap", "-o", "out/p", "-st", "profile", "counts", "-bs", 5)
    script("variant_shap", "-o", "usual/p")
    clift("variants", "-m", MODELS[0], "-g", GENOME, "-v", "list", "--shap", "-o", "own")
    assert [path.name for path in Path("usual").glob("*.h5")] == ["p.variant_shap.counts.h5"]

    for head in "counts", "profile":
        with h5py.File(f"own/{head}_variant_scores.h5") as own:
            raw, shap = (
                np.concatenate([own[f"allele{a}_{name}"] for a in (1, 2)]).transpose(0, 2, 1)
                for name in ("seqs", "hyp_scores")
            )
        with h5py.File(f"out/p.variant_shap.{head}.h5") as file:
            for name, values in ("raw", raw), ("shap", shap), ("projected_shap", raw * shap):
                assert file[name]["seq"].dtype == values.dtype
                assert np.array_equal(file[name]["seq"], values)
            assert list(file["alleles"]) == [0] * 4 + [1] * 4
            ids = file["variant_ids"]
            assert ids.attrs["strtype"] == b"unicode"
            assert list(ids[:].view(f"<U{ids.attrs['itemsize']}")) == ["gène", "b", "=c", "d"] * 2


def summarise(*tables, status=0):
    flags = ["-sd", ".", "-sl", *tables, "-o", "out/s", "-sc", "chrombpnet"]
    return clift("python", "src/variant_summary_across_folds.py", *flags, status=status)


def test_the_summary_has_means_of_scores_and_geometric_means_of_p_values():
    for fold, model in enumerate(MODELS):
        script("variant_scoring", "-o", fold, "-p", FIXTURES / "genome" / "peaks.bed", model=model)
    names = ["0.variant_scores.tsv", Path("1.variant_scores.tsv").resolve()]
    summarise(*names)

    summary = read_table("out/s.mean.variant_scores.tsv")
    assert len(summary[0]) == 5 + 2 * 13
    assert list(summary[0])[4:8] == [
        "variant_id",
        "logfc.mean",
        "logfc.mean.pval",
        "abs_logfc.mean",
    ]
    for row, first, second in zip(summary, *map(read_table, names), strict=True):
        for heading, cell in row.items():
            if ".mean" not in heading:
                assert cell == first[heading]
                continue
            a, b = (float(fold[heading.replace(".mean", "")]) for fold in (first, second))
            mean = np.sqrt(a * b) if heading.endswith("pval") else (a + b) / 2
            assert float(cell) == pytest.approx(mean, rel=1e-9)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\tG\t", "\tT\t", "b: line 2: allele2 is T, but in ./a it is G"),
        ("1\t7\tA\tC\ty\t\n", "", "b has fewer rows than ./a"),
        ("logfc", "other", "b has no column logfc"),
        ("0.5", "half", "b: line 2: column 6 is not a number"),
    ],
)
def test_the_summary_refuses_tables_that_disagree(old, new, message):
    text = "chr pos allele1 allele2 variant_id logfc\n1 5 A G x 0.5\n1 7 A C y \n".replace(
        " ", "\t"
    )
    Path("a").write_text(text)
    Path("b").write_text(text.replace(old, new))
    assert message in summarise("a", "b", status=1)
    assert not Path("out").exists()
    summarise("a", "a")
    assert [row["logfc.mean"] for row in read_table("out/s.mean.variant_scores.tsv")] == ["0.5", ""]
