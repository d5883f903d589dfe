"""What the legacy commands make of doubtful inputs."""

import json
import shutil

import h5py
import numpy as np
import pyBigWig
import pytest
from running import FIXTURES, PEAKS, arrays, clift, column, track
from test_bpnet import input_data

NO_BIAS, FULL = "models/chrombpnet-nobias.h5", "models/chrombpnet-full.h5"


def pred_bw(folder, sizes, flags, peaks=PEAKS, genome="genome/genome.fa", status=0):
    folder.mkdir(exist_ok=True)
    (folder / "in.bed").write_text("".join(peaks), encoding="cp1252")
    inputs = f"-g {genome} -r {folder}/in.bed -c {sizes}"
    return clift(f"chrombpnet pred_bw {inputs} -op {folder}/out/x {flags}", status)


def without_chr2(folder, strand):
    signal = track(FIXTURES / f"genome/control_{strand}.bw")
    del signal["chr2"]
    with pyBigWig.open(str(folder / f"{strand}.bw"), "w") as file:
        file.addHeader([(name, len(values)) for name, values in signal.items()])
        for name, values in signal.items():
            file.addEntries(name, 0, values=np.nan_to_num(values).tolist(), span=1, step=1)
    return str(folder / f"{strand}.bw")


OTHER_PEAKS = [line for line in PEAKS if not line.startswith("chr2")]


def test_pred_bw_leaves_a_missing_contig_out_of_the_metrics(tmp_path, sizes):
    flags = f"-cmb {NO_BIAS} -bw {without_chr2(tmp_path, 'plus')}"
    assert "2 of 6 regions" in pred_bw(tmp_path / "all", sizes, flags)
    pred_bw(tmp_path / "some", sizes, flags, OTHER_PEAKS)
    ours, right = (
        json.loads((tmp_path / name / "out/x_chrombpnet_nobias_metrics.json").read_text())
        for name in ("all", "some")
    )
    assert ours == right and np.isfinite(ours["counts_metrics"]["regions"]["pearsonr"])
    predicted = arrays(tmp_path / "all/out/x_chrombpnet_nobias_predictions.h5")
    assert np.isfinite(predicted["predictions/logcounts"]).sum() == 6
    assert "nothing to compare" in pred_bw(tmp_path / "none", sizes, flags, PEAKS[:1], status=1)


def test_bpnet_predict_leaves_a_missing_contig_out_of_the_metrics(tmp_path, sizes):
    signals = [without_chr2(tmp_path, strand) for strand in ("plus", "minus")]
    for name, peaks in (("all", PEAKS), ("some", OTHER_PEAKS)):
        clift(
            "bpnet-predict --model models/bpnet.h5 --reference-genome genome/genome.fa "
            f"--input-data {input_data(tmp_path, [peaks], signal=signals)} "
            f"--output-window-size 120 --chrom-sizes {sizes} --output-dir {tmp_path / name}"
        )
    for name in ("pearson.txt", "spearman.txt", "jsd.txt"):
        assert (tmp_path / "all" / name).read_text() == (tmp_path / "some" / name).read_text()
    ours, right = (np.load(tmp_path / name / "mse.npz")["mse"] for name in ("all", "some"))
    assert np.isnan(ours[3:5]).all()
    np.testing.assert_array_equal(np.delete(ours, [3, 4], 0), right)


def bias_model(folder):
    """As the no-bias model, but for the names of its layers."""
    path = shutil.copy(FIXTURES / NO_BIAS, folder / "bias.h5")
    with h5py.File(path, "r+") as file:
        weights, old = file["model_weights"], "wo_bias_bpnet_logits_profile_predictions"
        new = old.removeprefix("wo_bias_bpnet_")
        file.attrs["model_config"] = file.attrs["model_config"].replace(old, new)
        weights.attrs["layer_names"] = [n.replace(old, new) for n in weights.attrs["layer_names"]]
        weights.move(old, new)
    return path


@pytest.mark.parametrize("flag", ["-cm", "-cmb", "-bm"])
def test_pred_bw_warns_of_a_model_of_the_wrong_kind(tmp_path, sizes, flag):
    models = {
        "-cm": (FULL, "the full model"),
        "-cmb": (NO_BIAS, "the no-bias model"),
        "-bm": (bias_model(tmp_path), "a bias model"),
    }
    for right_flag, (model, kind) in models.items():
        said = pred_bw(tmp_path, sizes, f"{flag} {model}")
        assert ("warning" in said) == (f"it looks like {kind}" in said) == (flag != right_flag)


def test_column_ten_is_a_summit_as_in_the_tools_but_with_a_warning(tmp_path, sizes):
    said = pred_bw(tmp_path, sizes, f"-cmb {NO_BIAS}", ["chr1 1000 1200 a 0 - 1000 1200 0 70\n"])
    assert "warning" in said and "not narrowPeak" in said and "--" not in said
    values = track(tmp_path / "out/x_chrombpnet_nobias.bw")["chr1"]
    assert np.flatnonzero(np.isfinite(values))[0] == 1070 - 98


def test_names_stay_text(tmp_path):
    bases = "".join(np.random.default_rng(0).choice(list("ACGT"), 1000))
    (tmp_path / "g.fa").write_text(f">=é\n{bases}\n", encoding="cp1252")
    (tmp_path / "sizes").write_text("=é\t1000\n", encoding="cp1252")
    peaks = ["=é\t400\t500\t@é\n", "=é\t500\t600\tb\n", "=é\t0\t1\n"]
    pred_bw(tmp_path, tmp_path / "sizes", f"-cmb {NO_BIAS}", peaks, tmp_path / "g.fa")
    stem = f"{tmp_path}/out/x_chrombpnet_nobias"
    assert column(f"{stem}_preds.bed", 0) == ["'=?", "'=?"]
    assert column(f"{stem}_preds.bed", 3) == ["'@?", "b"]
    assert column(f"{stem}.skipped.tsv", 1) == ["row", "'=? 0 1"]
    assert list(track(f"{stem}.bw")) == ["=?"]
