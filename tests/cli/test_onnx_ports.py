"""An ONNX file's inputs and outputs keep their names and order of axes in every command."""

import json
import os
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose

sys.path.append(str(Path(__file__).parents[1] / "support"))
import onnx_models
from onnx_models import dna
from toy_models import GENOME, random_sequences, read_table, run, write_fasta

SEQUENCES = random_sequences(3)
EXTRA = np.float32(np.random.RandomState(0).normal(size=(3, 2, 40)))
ISM = "ism -m m.onnx --fasta s.fa --window 2 --dtype float32"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_fasta("s.fa", SEQUENCES)


def read(name, dataset):
    with h5py.File(f"out/{name}") as file:
        return file[dataset][:]


def clift(*words):
    return subprocess.check_output([os.environ["CLIFT"], *words], text=True)


def deltas(model, name):
    """(2, 4, ...): the changes at the two central bases of the first sequence."""
    s = SEQUENCES[0]
    mutated = [s[:at] + base + s[at + 1 :] for at in (19, 20) for base in "ACGT"]
    changes = model(dna(mutated))[name] - model(dna([s]))[name]
    return changes.reshape(2, 4, *changes.shape[1:])


def check_ism(heads, expected):
    run(ISM, "--heads", heads)
    record = json.loads(Path("out/run.json").read_text())
    files = record["files"][: len(record["settings"]["heads"])]
    for file, values in zip(files, expected, strict=True):
        assert np.abs(values).max() > 1e-3
        assert_allclose(read(file, "delta")[0], values, atol=1e-5)


def test_inspect():
    onnx_models.tracks("m.onnx")
    shown = clift("inspect", "m.onnx")
    for text in ["ONNX network", "input.1 (4 x 40)\n", "tracks (3 x 36): tracks x positions\n"]:
        assert text in shown


def test_predict_with_any_names_and_another_input():
    names = {"/a/Conv_0": "_a_Conv_0~2", "_a_Conv_0": "_a_Conv_0", "onnx::Conv_0": "onnx::Conv_0"}
    expected = onnx_models.tracks("m.onnx", names, extra="/x")(dna(SEQUENCES), EXTRA)
    np.save("x.npy", EXTRA)
    run("predict -m m.onnx --fasta s.fa --extra-input /x=x.npy")
    for name, stored in names.items():
        assert_allclose(read("predictions.h5", f"outputs/{stored}"), expected[name], atol=1e-5)
    clift("report", "out")


def test_folds():
    folds = [onnx_models.tracks(f"fold_{i}.onnx", seed=i)(dna(SEQUENCES))["tracks"] for i in (0, 1)]
    run("predict -m fold_0.onnx fold_1.onnx --fasta s.fa")
    assert_allclose(read("predictions.h5", "outputs/tracks"), np.mean(folds, 0), atol=1e-5)
    assert_allclose(
        read("predictions.h5", "outputs/tracks_sd"), np.std(folds, 0, ddof=1), atol=1e-5
    )


def test_indices_count_in_the_files_order():
    changes = deltas(onnx_models.tracks("m.onnx"), "tracks")
    check_ism("tracks:54,tracks:sum:2", [changes[..., 1, 18], changes[..., 2, :].sum(-1)])


def test_heads_take_any_names():
    names = ["a", "a:0", "b,c", "17"]
    model = onnx_models.tracks("m.onnx", names)
    heads = ",".join(f"{name}:18" for name in names)
    check_ism(heads, [deltas(model, name)[..., 0, 18] for name in names])


def test_a_contact_map():
    model = onnx_models.contacts("m.onnx")
    changes = deltas(model, "map")
    check_ism("map:57,map:sum:1", [changes[..., 1, 3, 3], changes[..., 1, :, :].sum((-1, -2))])
    run("predict -m m.onnx --fasta s.fa --overwrite")
    assert_allclose(read("predictions.h5", "outputs/map"), model(dna(SEQUENCES))["map"], atol=1e-5)
    assert "warning" not in run("shap -m m.onnx --fasta s.fa --heads map:sum --overwrite")


def test_variants():
    model = onnx_models.tracks("m.onnx")
    header, *lines = GENOME.read_text().split(">")[1].splitlines()
    window = "".join(lines).upper()[480:520]
    other = "C" if window[20] == "A" else "A"
    Path("v.tsv").write_text(f"{header.split()[0]}\t501\t{window[20]}\t{other}\tv\n")
    run("variants -m m.onnx -v v.tsv --heads tracks:54 -g", GENOME)

    first, second = model(dna([window, window[:20] + other + window[21:]]))["tracks"]
    change = second - first
    for name, expected in {"allele1": first, "allele2": second, "difference": change}.items():
        stored = read("variant_predictions.h5", f"outputs/tracks/{name}")
        assert_allclose(stored[0], expected, atol=1e-5)
    table = read_table("out/variant_scores.tsv")
    assert table["largest_change_in"] == f"tracks:{np.abs(change).argmax()}"
    assert_allclose(float(table["tracks:54_difference"][0]), change[1, 18], atol=1e-5)


@pytest.mark.parametrize("strands", [1, 2])
def test_a_bpnet_has_both_layouts(strands):
    expected = onnx_models.bpnet("m.onnx", ("profile", "7"), strands)(dna(SEQUENCES))
    assert "exp(7) - 1" in run("predict -m m.onnx --fasta s.fa")
    for name, values in expected.items():
        assert_allclose(read("predictions.h5", f"outputs/{name}"), values, atol=1e-5)
    logits = expected["profile"].swapaxes(1, 2)
    shares = np.exp(logits) / np.exp(logits).sum((1, 2), keepdims=True)
    assert_allclose(read("predictions.h5", "logits"), logits, atol=1e-5)
    assert_allclose(
        read("predictions.h5", "profile"), shares * np.expm1(expected["7"])[..., None], atol=1e-5
    )
    assert list(read_table("out/predictions.tsv"))[3] == "logcounts"


def test_a_bpnet_in_the_other_commands():
    onnx_models.bpnet("m.onnx", control=True)
    assert "2 channels of 40 bp" in clift("inspect", "m.onnx")
    assert "rule: bpnet-lite" in run("shap -m m.onnx --fasta s.fa --no-control")
    assert read("profile_scores.h5", "hyp_scores").shape == (3, 40, 4)
    clift("report", "out")
    clift(
        "validate",
        "-m",
        "m.onnx",
        "--expected",
        "cpu",
        "--fasta",
        "s.fa",
        "--no-control",
        "--device",
        "cpu",
    )


def test_a_full_chrombpnet_is_warned_of():
    onnx_models.bpnet("m.onnx", strands=1, bias=True)
    assert "include the enzyme's bias" in run("shap -m m.onnx --fasta s.fa")


@pytest.mark.parametrize("length", ["", "--input-length 40"])
def test_tokens_are_not_explained(length):
    onnx_models.tagger("m.onnx")
    assert "token inputs are not explained" in run(
        f"shap -m m.onnx --fasta s.fa {length}", status=1
    )


def test_scores_that_miss_their_change_are_warned_of():
    onnx_models.steep("m.onnx")
    assert "3 sums are off" in run("shap -m m.onnx --fasta s.fa --dtype float32")


def test_an_infinity_within_the_model_is_named():
    model = onnx_models.masked("m.onnx")
    assert "DeepSHAP's scores are not finite" in run("shap -m m.onnx --fasta s.fa", status=1)
    assert "each takes a whole pass" in run(ISM)
    assert_allclose(read("y_ism.h5", "delta")[0], deltas(model, "y")[..., 0], atol=1e-5)


def test_an_output_may_have_the_name_of_anothers_deviation():
    folds = [onnx_models.tracks(f"fold_{k}.onnx", ("y", "y_sd"), seed=k) for k in range(2)]
    run("predict -m fold_0.onnx fold_1.onnx --fasta s.fa")
    for name, deviation in (("y", "y_sd~2"), ("y_sd", "y_sd_sd")):
        values = np.stack([fold(dna(SEQUENCES))[name] for fold in folds])
        assert_allclose(read("predictions.h5", f"outputs/{name}"), values.mean(0), atol=1e-5)
        spread = read("predictions.h5", f"outputs/{deviation}")
        assert_allclose(spread, values.std(0, ddof=1), atol=1e-5)
