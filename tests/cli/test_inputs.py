"""What the jobs make of doubtful regions, sequences and names, and what they say of it."""

import json
import shutil

import numpy as np
import pytest
from running import FIXTURES, PEAKS, arrays, clift, column, track

MODEL = "-m models/chrombpnet-nobias.h5 --device cpu"
LENGTH = 300
BASES = "".join(np.random.default_rng(0).choice(list("ACGT"), 2000))
BED9 = "chr1\t1000\t1200\ta\t0\t+\t1000\t1200\t0\t70\n"


def run(folder, job, regions, flags="", genome="genome/genome.fa", status=0):
    folder.mkdir(exist_ok=True)
    (folder / "in.bed").write_text(regions, encoding="cp1252")
    return clift(f"{job} {MODEL} -g {genome} -r {folder}/in.bed -o {folder}/out {flags}", status)


def centres(folder):
    bed = folder / "out/regions.bed"
    return [int(a) + int(b) for a, b in zip(column(bed, 1), column(bed, 9), strict=True)]


def fasta(path, records):
    path.write_text("".join(f">{name}\n{bases}\n" for name, bases in records), encoding="cp1252")
    return path


@pytest.mark.parametrize("job", ["predict", "shap --shuffles 1", "ism --window 2", "footprint"])
@pytest.mark.parametrize(
    ("flags", "name", "centre"), [("", "midpoint", 1100), ("--centre summit", "summit", 1070)]
)
def test_the_centre_is_said_recorded_and_overridden(tmp_path, job, flags, name, centre):
    if job == "footprint":
        (tmp_path / "motifs").write_text("a\tACGT\n")
        job += f" --motifs {tmp_path}/motifs"
    assert run(tmp_path, job, BED9, flags).count(f"centred on {name}s") == 1
    assert centres(tmp_path) == [centre]
    assert json.loads((tmp_path / "out/run.json").read_text())["inputs"] == {"centre": name}


def test_summits_cannot_be_asked_of_a_file_without_them(tmp_path):
    said = run(tmp_path, "predict", "chr1\t1000\t1200\n", "--centre summit", status=1)
    assert "--centre is summit, but line 1 has 3 columns" in said


def test_minus_strands_and_long_regions_get_one_notice(tmp_path):
    regions = "chr1\t1000\t2000\ta\t0\t+\n" + "chr1\t1000\t2000\tb\t0\t-\n" * 2
    said = run(tmp_path / "a", "predict", regions)
    assert said.count("2 regions are on the minus strand") == 1
    assert said.count("3 regions are longer than the model's input of 300 bases") == 1
    assert len(set(column(tmp_path / "a/out/predictions.tsv", 3)[1:])) == 1
    assert "longer" not in run(tmp_path / "b", "predict", regions, "--tile")
    assert "minus strand" not in run(tmp_path / "c", "predict", BED9)


def test_a_skipped_tile_is_listed_as_itself(tmp_path):
    run(tmp_path, "predict", "chr1\t0\t588\tlong\n", "--tile")
    assert centres(tmp_path) == [294, 490]
    assert column(tmp_path / "out/skipped.tsv", 1)[1:] == ["chr1 0 196 long"]


def test_shuffles_that_equal_the_sequence_get_a_warning(tmp_path):
    sequences = [BASES[:LENGTH], "A" * LENGTH, "N" * LENGTH, "CAG" * (LENGTH // 3)]
    job = f"shap {MODEL} --fasta {fasta(tmp_path / 'in.fa', enumerate(sequences))}"
    warning = "warning: for 3 sequences (first on line 3), half or more of the shuffles equal"
    assert clift(f"{job} -o {tmp_path}/whole").count(warning) == 1
    scores = arrays(tmp_path / "whole/counts_scores.h5")
    assert (scores["hyp_scores"] * scores["input_seqs"]).any((1, 2)).tolist() == [1, 0, 0, 0]

    assert "for 1 sequence, half" in clift(f"{job} -o {tmp_path}/parts --shard 0/2")
    assert "for 2 sequences, half" in clift(f"{job} -o {tmp_path}/parts --shard 1/2")
    assert warning in clift(f"merge {tmp_path}/parts")
    assert "warning" not in run(tmp_path, "shap", "".join(PEAKS))


def test_records_names_stay_text(tmp_path):
    names = ["=1+1", "café", "@SUM(A1)", "-2"]
    path = fasta(tmp_path / "in.fa", [(name, BASES[:LENGTH]) for name in names])
    clift(f"predict {MODEL} --fasta {path} -o {tmp_path}/out")
    cells = ["'=1+1", "caf?", "'@SUM(A1)", "'-2"]
    assert column(tmp_path / "out/predictions.tsv", 0) == ["chrom", *cells]
    assert column(tmp_path / "out/predictions.tsv", -1) == ["name", *cells]
    stored = arrays(tmp_path / "out/predictions.h5")["coords_chrom"]
    assert stored.tolist() == ["=1+1", "caf?", "@SUM(A1)", "-2"]


def test_contigs_and_regions_names_stay_text(tmp_path):
    contigs = ["=1+1", "café", "track", "Total"]
    genome = fasta(tmp_path / "genome.fa", [(name, BASES) for name in contigs])
    names = ["+é", "my peak", "", "-"]
    regions = "".join(f"{c}\t900\t1000\t{n}\n" for c, n in zip(contigs, names, strict=True))
    run(tmp_path, "predict", regions + "=é\t1\t2\n", "--bigwig", genome)

    out, cells = tmp_path / "out", ["'=1+1", "caf?", "track", "Total"]
    assert column(out / "regions.bed", 0) == column(out / "contigs.tsv", 0) == cells
    assert column(out / "regions.bed", 3) == ["'+?", "my peak", ".", "-"]
    assert column(out / "predictions.tsv", -1) == ["name", *column(out / "regions.bed", 3)]
    assert column(out / "skipped.tsv", 1) == ["row", "'=? 1 2"]
    assert set(track(out / "predictions.bw")) == {"=1+1", "caf?", "track", "Total"}
    clift(f"tracks {out} -g {genome} -o {tmp_path}/tracks")
    clift(f"report {out}")
    assert '"+?"' in (out / "report.html").read_text(encoding="utf-8")


def test_an_unreadable_index_or_track_is_not_taken_for_absent(tmp_path):
    def make_unreadable(path):
        path.parent.mkdir(exist_ok=True)
        path.symlink_to(path.name)
        return f"cannot read {path}"

    genome = shutil.copy(FIXTURES / "genome/genome.fa", tmp_path)
    cause = make_unreadable(tmp_path / "genome.fa.fai")
    assert cause in run(tmp_path, "predict", BED9, genome=genome, status=1)

    run(tmp_path, "predict", BED9)
    cause = make_unreadable(tmp_path / "tracks/predictions.bw")
    assert cause in clift(f"tracks {tmp_path}/out -o {tmp_path}/tracks", 1)


def test_a_big_endian_bigwig_is_named_as_such(tmp_path):
    content = (FIXTURES / "genome/control_plus.bw").read_bytes()
    (tmp_path / "a.bw").write_bytes(content[3::-1] + content[4:])
    said = clift(
        f"predict -m models/bpnet.h5 -g genome/genome.fa -r genome/peaks.bed -o {tmp_path}/out "
        f"--control {tmp_path}/a.bw --control genome/control_minus.bw",
        1,
    )
    assert "this bigWig is big-endian" in said
