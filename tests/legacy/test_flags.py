"""Command lines are read as argparse reads them."""

import json

import pytest
from running import clift, column

SHAP = "bpnet-shap -g genome/genome.fa -m models/chrombpnet-nobias.h5 -b genome/peaks.bed"
CHROMBPNET = "-g genome/genome.fa -r genome/peaks.bed"


def test_abbreviations_attached_values_and_lists(tmp_path):
    folder = tmp_path / 'a "b" \\'
    said = clift(
        f"{SHAP} --num=2 -t0 --seed 1 --se 5 --chroms chr2 1 --pre '--output={folder}' "
        "--control-s 7 81 --device cpu"
    )
    config = json.loads((folder / "config.json").read_text())
    assert config["output_directory"] == str(folder)
    assert (config["num_shuffles"], config["seed"], config["input_seq_len"]) == (2, 5, 300)
    assert (config["chroms"], config["presort_bed_file"]) == (["chr2", "1"], True)
    assert column(folder / "peaks_valid_scores.bed", 3) == [f"peak_{i}" for i in (5, 4, 3, 1, 0)]
    assert "--seed is repeated" in said
    assert "clift-work" not in said  # which is gone by now
    assert "--control-smoothing has no effect" in said


def test_variant_scorer_is_found_as_its_users_type_it(tmp_path):
    (tmp_path / "list").write_text("chr1\t1000\tA\tC\trs1\n")
    (tmp_path / "sizes").write_text("chr1\t6000\n")
    flags = f"-l {tmp_path}/list -g genome/genome.fa -s {tmp_path}/sizes -n 0 --no_hdf5"
    commands = ["variant-scorer", "./variant_scoring.py", "bin/python3 -u src/variant_scoring.py"]
    for i, words in enumerate(commands):
        clift(f"{words} {flags} -m models/chrombpnet-nobias.h5 -o {tmp_path}/{i}")
    assert len({(tmp_path / f"{i}.variant_scores.tsv").read_text() for i in range(3)}) == 1
    for words in ["python", "python -u", "python variant_annotation.py"]:
        assert 'no command "python"' in clift(words, status=2)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (SHAP, "--output-directory is required"),
        (f"{SHAP} -o", "--output-directory needs a value"),
        (f"{SHAP} -o --sample 1", "--output-directory needs a value"),
        (f"{SHAP} -o ''", "--output-directory is empty"),
        (f"{SHAP} -o OUT extra", 'unexpected argument "extra"'),
        (f"{SHAP} -o OUT --chrom chr1", "could be --chroms or --chrom-sizes"),
        (f"{SHAP} -o OUT --shuffles 3", "there is no option --shuffles"),
        (f"{SHAP} -o OUT --dev cpu", "there is no option --dev"),
        (f"{SHAP} -o OUT --device gpu", "--device takes auto|cpu|cuda"),
        (f"{SHAP} -o OUT --seed -1", "--seed takes a whole number from 0"),
        (f"{SHAP} -o OUT --sample 2.5", "--sample takes a whole number"),
        (f"{SHAP} -o OUT --presort=yes", "takes no value"),
        (f"{SHAP} -o OUT --sample 1 -c chr1", "only one of --chroms and --sample"),
        (f"{SHAP} -o OUT --generate-shap-bigWigs", "needs --chrom-sizes"),
        ("chrombpnet train", '"train" is not a chrombpnet command'),
        (f"chrombpnet pred_bw {CHROMBPNET} -c s -op OUT/x", "name a model"),
        (f"chrombpnet pred_bw {CHROMBPNET} -o OUT/x", "-o is ambiguous"),
        (f"chrombpnet contribs_bw {CHROMBPNET} -m m -c s -op OUT/", "hidden files"),
        (f"chrombpnet contribs_bw {CHROMBPNET} -pc counts both", "takes counts|profile"),
        ("chrombpnet footprints --ylim 0,1", "--ylim is not supported"),
    ],
)
def test_wrong_usage(tmp_path, line, cause):
    assert cause in clift(line.replace("OUT", str(tmp_path / "out")), status=2)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("command", "flag"),
    [
        ("bpnet-shap", "-g, --reference-genome"),
        ("bpnet-predict", "--output-window-size N"),
        ("chrombpnet", "contribs_bw"),
        ("chrombpnet contribs_bw", "-pc, --profile-or-counts counts|profile..."),
    ],
)
def test_help(command, flag):
    assert flag in clift(f"{command} --help")
