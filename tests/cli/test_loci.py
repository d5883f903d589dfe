"""Regions that are not a plain file: a locus, or standard input. Short FASTA records."""

import gzip
import json
import subprocess

import numpy as np
import pytest
from running import FIXTURES, arrays, clift, column, command

MODEL = f"-m {FIXTURES}/models/chrombpnet-nobias.h5 --device cpu"
GENOME = f"{FIXTURES}/genome/genome.fa"
LENGTH, OUTPUT = 300, 196
BASES = "".join(np.random.default_rng(0).choice(list("ACGT"), 2000))


def run(folder, regions, job="predict", out="out", genome=GENOME, status=0):
    return clift(f"{job} {MODEL} -g {genome} -r '{regions}' -o {out}", status, cwd=folder)


def spans(folder):
    bed = folder / "regions.bed"
    return [tuple(map(int, span)) for span in zip(column(bed, 1), column(bed, 2), strict=True)]


def record(folder):
    return json.loads((folder / "run.json").read_text())


def assert_same_arrays(a, b):
    np.testing.assert_equal(arrays(a), arrays(b))


@pytest.mark.parametrize(
    ("job", "file"), [("predict", "predictions.h5"), ("ism --window 2", "counts_ism.h5")]
)
def test_a_locus_is_its_bed_line_tiled(tmp_path, job, file):
    end = 1500 if job == "predict" else 1005
    (tmp_path / "in.bed").write_text(f"chr1\t1000\t{end}\n")
    run(tmp_path, "in.bed", f"{job} --tile", "bed")
    assert "3 tiles" in run(tmp_path, f"chr1:1,001-{end:,}", job)
    assert_same_arrays(tmp_path / "out" / file, tmp_path / "bed" / file)
    assert spans(tmp_path / "out") == spans(tmp_path / "bed")
    tiled = {"centre": "midpoint", "tile_width": OUTPUT if job == "predict" else 2}
    assert record(tmp_path / "bed")["inputs"] == tiled
    assert record(tmp_path / "out")["inputs"] == tiled | {"locus": f"chr1:1001-{end}"}


@pytest.mark.parametrize(
    ("text", "span"),
    [
        ("chr1:1,001\N{EN DASH}1,100", (1000, 1100)),
        ("1: 1001 - 1100", (1000, 1100)),
        ("chr1:1001", (1000, 1001)),
    ],
)
def test_a_short_locus_is_in_the_middle_of_one_window(tmp_path, text, span):
    run(tmp_path, text)
    assert spans(tmp_path / "out") == [span]
    start = sum(span) // 2 - OUTPUT // 2
    assert column(tmp_path / "out/predictions.tsv", 1) == ["start", str(start)]


def test_a_path_that_exists_stays_a_path(tmp_path):
    (tmp_path / "chr1:1001-1500").write_text("chr1\t2000\t2600\n")
    run(tmp_path, "chr1:1001-1500")
    assert spans(tmp_path / "out") == [(2000, 2600)]


def test_a_contigs_name_may_have_colons(tmp_path):
    (tmp_path / "hla.fa").write_text(f">HLA-A*01\n{BASES}\n>HLA-A*01:500\n{BASES[:900]}\n")
    run(tmp_path, "HLA-A*01:500:401-500", genome="hla.fa")
    assert column(tmp_path / "out/regions.bed", 0) == ["HLA-A*01:500"]
    said = run(tmp_path, "HLA-A*01:500", genome="hla.fa", out="whole", status=1)
    assert "write HLA-A*01:500:1-900" in said


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("chr1:1500-1001", "the end is before the start"),
        ("chr1:0-1000", "counts from 1"),
        ("chr1:1001-9,999,999", "chr1 has only"),
        ("chr99:1001-1500", "no such file, and no contig chr99"),
        ("chr1:1000,2000", "a locus is written CHR:START-END"),
        ("chr1:1kb-2kb", "a locus is written CHR:START-END"),
        ("chr1", "write chr1:1-"),
        ("chr1:1-100", "set --edge to pad"),
        ("peeks.bed", "peeks.bed: cannot open: No such file or directory\n"),
    ],
)
def test_a_bad_locus_is_explained(tmp_path, text, message):
    assert message in run(tmp_path, text, status=1)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    ("job", "text", "result"),
    [
        (f"predict -g {GENOME} -r", "chr1\t1000\t1200\nchr2\t500\t600\n", "predictions.tsv"),
        ("predict --fasta", f">a\n{BASES[:LENGTH]}\n", "predictions.tsv"),
        (
            "variants -g g.fa -v",
            f"c\t1001\t{BASES[1000]}\t{BASES[1000]}A\tv\n",
            "variant_scores.tsv",
        ),
    ],
    ids=["regions", "records", "variants"],
)
def test_standard_input_is_read_like_a_file(tmp_path, job, text, result, pack):
    (tmp_path / "g.fa").write_text(f">c\n{BASES}\n")
    (tmp_path / "input").write_text(text)
    clift(f"{job} input {MODEL} -o file", cwd=tmp_path)
    piped = command(f"{job} - {MODEL} -o piped")
    subprocess.run(piped, input=pack(text.encode()), cwd=tmp_path, check=True)
    assert (tmp_path / "piped" / result).read_text() == (tmp_path / "file" / result).read_text()


def test_a_file_named_like_standard_input_is_not_guessed_at(tmp_path):
    (tmp_path / "-").write_text("chr1\t1000\t1200\n")
    assert "write ./- for that file" in run(tmp_path, "-", status=1)
    run(tmp_path, "./-")


def test_short_records_are_centred_in_n(tmp_path):
    def score(name, records, flags="", status=0):
        (tmp_path / f"{name}.fa").write_text("".join(f">r\n{bases}\n" for bases in records))
        return clift(f"predict {MODEL} --fasta {name}.fa -o {name} {flags}", status, cwd=tmp_path)

    short = [BASES[:200], BASES[:LENGTH], BASES[:201]]
    assert "200 bases, but the model takes 300; give --edge pad" in score("short", short, status=1)
    score("short", short, "--edge pad")
    score("padded", ["N" * 50 + short[0] + "N" * 50, short[1], "N" * 50 + short[2] + "N" * 49])
    expected = arrays(tmp_path / "padded/predictions.h5")
    for name in ("coords_start", "coords_end"):  # they count from each record's first base
        expected[name] -= [50, 0, 50]
    np.testing.assert_equal(arrays(tmp_path / "short/predictions.h5"), expected)
    assert "trim it" in score("long", [BASES[:301]], "--edge pad", status=1)
    assert "has 0 bases" in score("empty", ["", BASES[:9]], "--edge pad", status=1)
