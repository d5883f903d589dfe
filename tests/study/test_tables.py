"""The joined tables, kept columns, false discovery rates and the strongest variants."""

from pathlib import Path

import h5py
import numpy as np
import pytest
from scipy.stats import false_discovery_control
from studies import NAMED, POSITIONS, VARIANTS, clift
from toy_models import Toy, read_table

LABELS = ["chr", "pos", "allele1", "allele2", "variant_id"]
SCORES = "out/variant_scores.tsv"


def rows(table):
    return [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]


def test_unlike_models_are_joined():
    """The long one skips a variant, only one has peaks, and the toy has over 256 columns."""
    Toy("toy0.h5", ("out", "tracks"), size=64)
    Toy("toy1.h5", ("out", "tracks"), size=64, seed=1)
    Path("cells.tsv").write_text(
        "name\tmodel\tpeaks\nL\tlong.h5\n=B\tb.h5\tgenome/peaks.bed\nT\ttoy0.h5\nT\ttoy1.h5\n"
    )
    clift(f"{VARIANTS} --models cells.tsv --keep all -o out")
    own = {name: read_table(f"out/{name}/variant_scores.tsv") for name in ("L", "=B", "T")}
    joined, matrix = read_table("out/variant_scores.by_model.tsv"), read_table("out/logfc.tsv")
    shown = {"L": "L", "=B": "'=B", "T": "T"}

    absent = dict.fromkeys(joined, "NA")
    expected = [absent | {"model": shown[n]} | row for n in own for row in rows(own[n])]
    assert rows(joined) == expected
    assert len(own["T"]) > 256
    assert [name for name in joined if name in own["=B"]] == list(own["=B"])

    assert list(matrix) == [*LABELS, *shown.values()]
    assert sorted(matrix["pos"].astype(int)) == sorted(POSITIONS)
    for name, table in own.items():
        effects = dict(zip(table["pos"], table.get("logfc", table.get("largest_change"))))  # noqa: B905
        assert list(matrix[shown[name]]) == [effects.get(at, "NA") for at in matrix["pos"]]
    assert list(matrix["L"]).count("NA") == 1


def test_false_discovery_rates_come_last():
    clift(f"{VARIANTS} -m a.h5 a1.h5 --null 5 --keep p,beta -o out")
    for name in ("", ".fold_0", ".fold_1"):
        table = read_table(f"out/variant_scores{name}.tsv")
        last = ["allele_check", "effect_allele", "effect_logfc", "p", "beta", "logfc.fdr"]
        assert list(table)[-6:] == last
        expected = false_discovery_control(table["logfc.pval"].astype(float))
        np.testing.assert_allclose(table["logfc.fdr"].astype(float), expected, rtol=1e-8)
    assert len(set(expected)) > 1


def test_the_legacy_tables_gain_nothing():
    lines = Path("gwas.tsv").read_text().splitlines()[1:]
    Path("plain.tsv").write_text("".join("\t".join(x.split("\t")[:5]) + "\n" for x in lines))
    clift(f"{VARIANTS} -m b.h5 --null 1 -o out")
    clift("predict -m b.h5 -g genome/genome.fa -r genome/peaks.bed -o sizes")
    clift(
        "variant-scorer -l plain.tsv -g genome/genome.fa -s sizes/contigs.tsv -m b.h5 -n 1 -o old"
    )
    (table,) = Path().glob("old*variant_scores.tsv")
    assert list(read_table(table)) == list(read_table(SCORES))[:-4]


def test_kept_cells_stay_as_they_were_and_stay_text():
    source = read_table("gwas.tsv")
    first = "\t".join(source[name][0] for name in ("chr", "pos", "ref"))
    Path("gwas.tsv").write_text(
        "chr\tpos\tref\talt\tlogfc\t=gene\tgene\tgene\tstrand\n"
        f'{first}\tGG,TT\t-1e-400\t=cmd()\t"a ""b"""\t\t-\n'
    )
    clift(f"{VARIANTS} -m b.h5 --keep all -o out")
    kept = {"input_logfc": "-1e-400", "'=gene": "'=cmd()", "gene": 'a "b"', "input_gene": ""}
    kept["strand"] = "-"
    for row in rows(read_table(SCORES)):
        assert list(row.items())[-5:] == list(kept.items())


def test_kept_cells_follow_their_rows_past_skipped_ones():
    clift(f"{VARIANTS} -m long.h5 --keep P,6 -o out")
    table, source = read_table(SCORES), read_table("gwas.tsv")
    scored = source["pos"] != "200"
    for name in ("p", "beta"):
        assert list(table[name]) == list(source[name][scored])

    Path("gwas.tsv").write_text(Path("gwas.tsv").read_text().replace("e-400", "e-9"))
    assert "other settings" in clift(f"{VARIANTS} -m long.h5 --keep P,6 -o out", 1)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--keep se", "--keep names se, but the header has only chr, pos"),
        ("--keep 8", "columns are 1 to 7"),
        ("--motifs motifs.txt", "give --explain-top or --shap too"),
        ("--explain-top 1 --shap", "cannot go with --shap"),
        ("--explain-top 1 --motifs absent.meme", "absent.meme"),
        ("--explain-top 1 --heads count", "count"),
    ],
)
def test_wrong_flags_are_refused_before_any_scoring(flags, message):
    assert message in clift(f"{VARIANTS} -m b.h5 {flags} -o out", 1)
    assert not Path("out").exists()


def test_keeping_all_drops_no_column_in_silence():
    lines = Path("gwas.tsv").read_text().splitlines()
    Path("gwas.tsv").write_text("".join(line + "\tx" * 60 + "\n" for line in lines))
    assert "the first 64 columns" in clift(f"{VARIANTS} -m b.h5 --keep all -o out", 1)


def strongest(table, column, count):
    order = np.argsort(-np.abs(table[column].astype(float)), kind="stable")
    return set(list(dict.fromkeys(table["pos"][order]))[:count])


@pytest.mark.parametrize("count", [1, 4, 100])
def test_the_strongest_are_explained_as_by_shap(count):
    clift(f"{VARIANTS} {NAMED} --explain-top {count} --shuffles 2 -o out")
    clift(f"{VARIANTS} -m a.h5 a1.h5 --shap --shuffles 2 -o all")
    everything = read_table("all/variant_scores.tsv")
    joined = read_table("out/variant_scores.by_model.tsv")

    for folder, expected in [
        ("out/A/explained", strongest(everything, "abs_logfc", count)),
        ("out/explained/A", strongest(joined, "logfc", count)),
    ]:
        table = read_table(f"{folder}/variant_scores.tsv")
        places = sorted(list(everything["pos"]).index(at) for at in expected)
        assert rows(table) == [rows(everything)[place] for place in places]
        for name in ("counts_variant_scores.h5", "variant_predictions.h5"):
            with h5py.File(f"{folder}/{name}") as some, h5py.File(f"all/{name}") as whole:
                for key in whole:
                    np.testing.assert_array_equal(some[key], whole[key][places])


def test_explained_variants_keep_their_extra_inputs():
    Toy("toy.h5", width=2)
    np.savetxt("values", np.random.RandomState(0).normal(size=(len(POSITIONS), 2)))
    clift(f"{VARIANTS} -m toy.h5 --extra-input extra=values --explain-top 3 --keep p -o out")
    explained, everything = read_table("out/explained/variant_scores.tsv"), read_table(SCORES)
    assert set(explained["pos"]) == strongest(everything, "largest_change", 3)
    assert all(row in rows(everything) for row in rows(explained))
