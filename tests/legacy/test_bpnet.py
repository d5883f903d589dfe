"""bpnet-shap and bpnet-predict, on the project's fixtures."""

import itertools
import json
import re
import resource
import shutil
import subprocess

import numpy as np
import pyBigWig
import pytest
from running import FIXTURES, PEAKS, arrays, clift, column, command, names, track
from scipy import ndimage, spatial, stats

SHAP = "bpnet-shap -g genome/genome.fa --num-shuffles 4"
CONTROLLED = "-m models/bpnet --input-data genome/control.json"
PER_STRAND = "-m models/bpnet-perstrand.h5 --input-data genome/smoothed.json --orig-multi-loss"
PREDICT = "bpnet-predict --reference-genome genome/genome.fa"


@pytest.mark.parametrize(
    ("expected", "flags"),
    [
        ("bpnet", CONTROLLED),
        ("bpnet-perstrand", PER_STRAND),
        ("bpnet-twotask", "-m models/bpnet-twotask.h5 --input-data genome/twotask.json -t 1"),
        ("chrombpnet-nobias", "-m models/chrombpnet-nobias.h5 --input-data genome/control.json"),
    ],
)
def test_shap_gives_tensorflows_scores(tmp_path, sizes, expected, flags):
    clift(f"{SHAP} {flags} -b genome/peaks.bed -o {tmp_path} --generate-shap-bigWigs -s {sizes}")
    theirs = arrays(FIXTURES / "expected" / f"{expected}.h5")
    for head in ("counts", "profile"):
        ours = arrays(tmp_path / f"{head}_scores.h5")
        scores = theirs[f"{head}_hyp"]
        np.testing.assert_allclose(ours["hyp_scores"], scores, 1e-3, 1e-4 * abs(scores).max())
        values = track(tmp_path / f"{head}_scores.bw")
        assert list(values) == column(sizes, 0)
        projected = (ours["hyp_scores"][0] * ours["input_seqs"][0]).sum(axis=1)
        assert (values["chr2"][ours["coords_start"][0] : ours["coords_end"][0]] == projected).all()
    assert column(tmp_path / "peaks_valid_scores.bed", 10) == [str(s) for s in theirs["start"]]


def test_a_sample_is_the_one_that_pandas_draws(tmp_path):
    bed = tmp_path / "many.bed"
    signals = [i % 7 if i else 2.50 for i in range(40)]
    bed.write_text(
        "".join(
            f"chr1\t{900 + i}\t1300\t{i}\t5\t+\t{s}\t-1\t1e-07\t9\n" for i, s in enumerate(signals)
        )
    )
    drawn = list(np.random.RandomState(7).choice(40, 9, replace=False))
    line = f"{SHAP} {CONTROLLED} -b {bed} -o {tmp_path} --sample 9 --seed 7"

    clift(line)
    assert column(tmp_path / "peaks_valid_scores.bed", 3) == [str(i) for i in drawn]
    clift(f"{line} --presort-bed-file")
    drawn.sort(key=lambda i: -signals[i])
    rows = [
        f"chr1\t{900 + i}\t1300\t{i}\t5\t+\t{signals[i]:.1f}\t-1\t1e-07\t9\t{809 + i}\t{1009 + i}"
        for i in drawn
    ]
    assert (tmp_path / "peaks_valid_scores.bed").read_text().splitlines() == rows
    assert list(arrays(tmp_path / "counts_scores.h5")["coords_start"]) == [809 + i for i in drawn]


def test_shap_pads_an_overhang_and_lists_what_it_skips(tmp_path):
    bed, out = tmp_path / "edges.bed", tmp_path / "out"
    bed.write_text("chr1\t0\t60\n=chr9\t500\t600\nchr1\t500\t600\n")
    assert "1 of 3 regions are skipped" in clift(f"{SHAP} {CONTROLLED} -b {bed} -o {out}")
    assert list(arrays(out / "counts_scores.h5")["input_seqs"].sum(axis=(1, 2))) == [130, 200]
    assert (out / "shap_scores.skipped.tsv").read_text().splitlines()[1:] == [
        "2\t'=chr9 500 600\tthe contig is not in the genome"
    ]
    assert "regions are skipped" in (out / "shap_scores.log").read_text()
    clift(f"{SHAP} {CONTROLLED} -b genome/peaks.bed -o {out}")
    assert "shap_scores.skipped.tsv" not in names(out)


def shuffle_text(text, generator):
    """One dinucleotide shuffle, with the symbols in the order of their ASCII codes."""
    successors = {}
    for symbol in sorted(set(text[:-1])):
        *free, last = [after for before, after in itertools.pairwise(text) if before == symbol]
        successors[symbol] = iter([*(free[i] for i in generator.permutation(len(free))), last])
    return "".join(itertools.accumulate(text, lambda symbol, _: next(successors[symbol])))


def test_the_null_is_numpys_shuffles_with_each_regions_controls(tmp_path):
    theirs = arrays(FIXTURES / "expected/bpnet.h5")
    assert (theirs["bases"] == 4).any()
    generator = np.random.RandomState(3)
    shuffles = [
        shuffle_text("".join("ACGTN"[b] for b in row), generator) for row in theirs["bases"]
    ]
    line = f"{SHAP} {CONTROLLED} --seed 3 --device cpu"
    clift(f"{line} -b genome/peaks.bed -o {tmp_path}/null --gen-null-dist")
    assert json.loads((tmp_path / "null/config.json").read_text())["gen_null_dist"] is True
    ours = arrays(tmp_path / "null/profile_scores.h5")
    codes = np.array([["ACGTN".index(base) for base in row] for row in shuffles])
    np.testing.assert_array_equal(ours["input_seqs"], np.eye(5, 4)[codes])

    # A genome that holds the shuffles at their regions gives the same scores without the flag.
    rows = [0, 1, 2, 4, 5]  # the other overlaps one of these
    lengths = {name: len(v) for name, v in track(FIXTURES / "genome/control_plus.bw").items()}
    contigs = {name: ["A"] * length for name, length in lengths.items()}
    for row in rows:
        start = theirs["start"][row]
        contigs[theirs["chrom"][row]][start : start + 200] = shuffles[row]
    genome = tmp_path / "shuffled.fa"
    genome.write_text("".join(f">{name}\n{''.join(bases)}\n" for name, bases in contigs.items()))
    clift(f"{line} -b genome/peaks.bed -o {tmp_path}/plain -g {genome}")
    plain = arrays(tmp_path / "plain/profile_scores.h5")
    for name, values in plain.items():
        np.testing.assert_array_equal(ours[name][rows], values[rows])
    assert names(tmp_path / "null") == names(tmp_path / "plain")


def test_a_dated_subfolder_gets_every_file(tmp_path):
    clift(f"{SHAP} {CONTROLLED} -b genome/peaks.bed -o {tmp_path} --automate-filenames")
    (name,) = names(tmp_path)
    assert re.fullmatch(r"\d{4}-\d\d-\d\d_\d\d_\d\d_\d\d", name)
    assert {"counts_scores.h5", "config.json"} <= names(tmp_path / name)


def test_a_run_that_fails_late_keeps_its_work(tmp_path):
    line = f"{SHAP} {CONTROLLED} -b genome/peaks.bed -o {tmp_path}"
    (tmp_path / "profile_scores.h5").mkdir()
    assert "cannot write" in clift(line, status=1)
    assert names(tmp_path) == {"profile_scores.h5", "shap_scores.clift-work"}
    shutil.copytree(tmp_path / "shap_scores.clift-work", tmp_path / "copy")

    (tmp_path / "profile_scores.h5").rmdir()
    assert "results already" in clift(line)
    first = arrays(tmp_path / "profile_scores.h5")["hyp_scores"]
    (tmp_path / "copy").rename(tmp_path / "shap_scores.clift-work")
    assert "results already" not in clift(f"{line} --seed 1")
    assert (arrays(tmp_path / "profile_scores.h5")["hyp_scores"] != first).any()
    assert "shap_scores.clift-work" not in names(tmp_path)


def test_a_stopped_run_resumes(tmp_path):
    bed, out = tmp_path / "many.bed", tmp_path / "out"
    bed.write_text("".join(f"chr1\t{500 + i}\t{600 + i}\n" for i in range(600)))
    line = f"{SHAP} {CONTROLLED} -b {bed} --threads 1 --device cpu -o"

    # The size limit ends the run at a set point, which no timing could.
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))

    stopped = subprocess.run(
        command(f"{line} {out}"), cwd=FIXTURES, preexec_fn=limit, capture_output=True
    )
    assert stopped.returncode == 1
    assert names(out) == {"shap_scores.clift-work"}
    assert "resuming" in clift(f"{line} {out}")
    clift(f"{line} {tmp_path / 'whole'}")
    assert names(out) == names(tmp_path / "whole")
    assert (out / "counts_scores.h5").read_bytes() == (
        tmp_path / "whole/counts_scores.h5"
    ).read_bytes()


def input_data(folder, loci, like="control.json", **changes):
    data = json.loads((FIXTURES / "genome" / like).read_text())
    data["0"]["loci"]["source"] = []
    for index, lines in enumerate(loci):
        (folder / f"{index}.bed").write_text("".join(lines))
        data["0"]["loci"]["source"].append(str(folder / f"{index}.bed"))
    for key, source in changes.items():
        data["0"][key]["source"] = source
    (folder / "input.json").write_text(json.dumps(data))
    return folder / "input.json"


def scipy_metrics(observed, predicted):
    if not observed.any():
        return dict.fromkeys(["mnll", "cross_entropy", "jsd", "pearson", "spearman", "mse"], 0)
    smooth = ndimage.gaussian_filter1d(observed, 7, radius=40)
    own, ours = observed / observed.sum(), predicted / predicted.sum()
    flat = np.full(len(own), 1 / len(own))

    def score(loss):
        return np.clip((loss(ours) - loss(flat)) / (loss(own) - loss(flat)), 0, 1)

    distance = spatial.distance.jensenshannon
    return {
        "mnll": score(lambda p: stats.poisson.logpmf(observed, p).sum()),  # a constant apart
        "cross_entropy": score(lambda p: own @ np.log(p + 1e-7)),
        "jsd": np.clip(1 - distance(smooth, ours) / distance(own, flat), 0, 1),
        "pearson": stats.pearsonr(smooth, ours)[0],
        "spearman": stats.spearmanr(smooth, ours)[0],
        "mse": np.mean((observed - predicted) ** 2),
    }


@pytest.mark.parametrize("width", [120, 31])
def test_predict_gives_tensorflows_profiles_and_scipys_metrics(tmp_path, sizes, width):
    theirs = arrays(FIXTURES / "expected/bpnet.h5")
    order = [3, 1, 4, 5, 0, 2]  # by contig, then centre
    weights = np.exp(theirs["logits"][order].astype(float))
    profiles = (
        weights / weights.sum((1, 2), keepdims=True) * np.exp(theirs["logcounts"][order, None])
    )
    starts = theirs["start"][order] + 40

    # Reads that follow the prediction, so that the scores are not all clipped to 0.
    reads = np.random.RandomState(1).poisson(weights / weights.mean() * [30, 0.3]).astype(float)
    reads[1] = 0  # a row without reads, which overlaps the first
    reads[0, starts[1] - starts[0] :] = 0
    signals = [str(tmp_path / f"{strand}.bw") for strand in range(2)]
    for strand, path in enumerate(signals):
        with pyBigWig.open(path, "w") as file:
            file.addHeader(sorted(zip(column(sizes, 0), map(int, column(sizes, 1)), strict=True)))
            for row in (0, 2, 3, 4, 5):
                contig, values = theirs["chrom"][order[row]], reads[row, :, strand].tolist()
                file.addEntries(contig, int(starts[row]), values=values, span=1, step=1)

    out, kept = tmp_path / "out", slice(60 - width // 2, 60 - width // 2 + width)
    data = input_data(tmp_path, [PEAKS], signal=signals)
    clift(
        f"{PREDICT} --model models/bpnet/ --input-data {data} "
        f"-s {sizes} --chroms None --test-indices-file None --output-window-size {width} "
        f"--output-dir {out} --generate-predicted-profile-bigWigs --threads 3"
    )
    ours = arrays(out / "bpnet_predictions.h5")
    assert (
        list(ours["coords/coords_start"]) == list(ours["coords/coords_end"] - 120) == list(starts)
    )
    np.testing.assert_allclose(ours["predictions/pred_profs"], profiles[:, kept], 1e-4)
    np.testing.assert_allclose(ours["predictions/pred_logcounts"], np.log(profiles.sum(1)), 0, 1e-4)
    np.testing.assert_allclose(ours["predictions/true_logcounts"], np.log1p(reads.sum(1)))
    assert (ours["predictions/true_profs"] == reads[:, kept]).all()

    for row, strand in np.ndindex(6, 2):
        expected = scipy_metrics(
            reads[row, kept, strand], ours["predictions/pred_profs"][row, :, strand]
        )
        actual = {name: np.load(out / f"{name}.npz")[name][row, strand] for name in expected}
        assert actual == pytest.approx(expected, abs=1e-9)
    assert 0 < np.load(out / "mnll.npz")["mnll"].max() < 1
    assert (out / "jsd.txt").read_text() == str(
        round(np.median(np.load(out / "jsd.npz")["jsd"]), 3)
    )
    for name, measure in (("pearson", stats.pearsonr), ("spearman", stats.spearmanr)):
        values = [
            measure(*(np.load(out / f"{side}_logcounts_{j}.npy") for side in ("true", "pred")))[0]
            for j in range(2)
        ]
        np.testing.assert_allclose(np.load(out / f"counts_{name}.npz")[f"counts_{name}"], values)
        assert (out / f"{name}.txt").read_text() == str(round(np.mean(values), 3))

    values = track(out / "bpnet_predictions_track_1.bw")
    assert list(values) == ["chr1", "chr2", "chrUn_long_scaffold_name"]
    np.testing.assert_allclose(values["chr2"][starts[4] :][kept], profiles[4, kept, 1], 1e-4)
    assert np.isfinite(values["chr2"]).sum() == 2 * width


def test_predict_orders_each_file_and_drops_repeats(tmp_path, sizes):
    edge = "chr1\t0\t60\tedge\t0\t.\t1\t1\t1\t30\n"
    data = input_data(
        tmp_path, [[PEAKS[0], PEAKS[4], PEAKS[2], edge], [PEAKS[1], PEAKS[0], PEAKS[5], PEAKS[3]]]
    )
    (tmp_path / "indices.txt").write_text("3\r\n1\r\n0\r\n")
    clift(
        f"{PREDICT} --model models/bpnet.h5 --input-data {data} -s {sizes} --output-window 120 "
        f"--output-dir {tmp_path} --test-indices-file {tmp_path / 'indices.txt'}"
    )
    centres = arrays(tmp_path / "bpnet_predictions.h5")["coords/coords_start"] + 60
    assert list(centres) == [4295, 2531, 1223, 1260]
    assert column(tmp_path / "predict.skipped.tsv", 2) == [
        "reason",
        "the window overhangs the contig",
    ]


@pytest.mark.parametrize(
    ("model", "data", "flags", "plain"),
    [
        ("bpnet", "control", "--set-bias-as-zero", "--no-control"),
        (
            "bpnet-perstrand",
            "smoothed",
            "--orig-multi-loss --reverse-complement-average",
            "--rc-average --input-data genome/smoothed.json",
        ),
    ],
)
def test_predict_passes_its_flags_on(tmp_path, sizes, model, data, flags, plain):
    (tmp_path / "one.bed").write_text(PEAKS[2])
    clift(
        f"predict -m models/{model}.h5 -g genome/genome.fa -r {tmp_path}/one.bed "
        f"-o {tmp_path}/plain {plain}"
    )
    clift(
        f"{PREDICT} --model models/{model}.h5 --input-data genome/{data}.json -s {sizes} {flags} "
        f"--output-window-size 80 --output-dir {tmp_path} --chroms chrUn_long_scaffold_name"
    )
    profile = arrays(tmp_path / "plain/predictions.h5")["profile"]
    ours = arrays(tmp_path / f"{model}_predictions.h5")["predictions/pred_profs"]
    np.testing.assert_allclose(ours, profile[:, profile.shape[1] // 2 - 40 :][:, :80], 1e-5)
    assert (tmp_path / "pearson.txt").read_text() == "nan"


PREDICT_BPNET = f"{PREDICT} -s SIZES --output-dir OUT --model models/bpnet --input-data"
SHAP_PEAKS = f"{SHAP} -b genome/peaks.bed -o OUT"


@pytest.mark.parametrize(
    ("line", "content", "cause"),
    [
        (f"{SHAP_PEAKS} -m models/bpnet", "", "name its tracks with --input-data"),
        (f"{SHAP_PEAKS} -m models/pooled.h5", "", "no profile and counts heads"),
        (f"{SHAP_PEAKS} {CONTROLLED} --input-seq-len 2114", "", "was built for 200"),
        (f"{SHAP_PEAKS} {CONTROLLED} --control-len 1000", "", "was built for 120"),
        (f"{SHAP_PEAKS} {CONTROLLED} --sample 7", "", "too few for a sample of 7"),
        (f"{SHAP_PEAKS} {CONTROLLED} -c chrX", "", "no region is among the chosen"),
        (f"{SHAP_PEAKS} {CONTROLLED} -s FILE", "chr1\t999999\n", "different assemblies"),
        (f"{SHAP_PEAKS} {CONTROLLED} -s FILE --generate", "chrM\t5\n", "has no line for chr2"),
        (f"{SHAP} {CONTROLLED} -b FILE -o OUT", "chrX\t1\t9\n", "probably for another assembly"),
        (f"{PREDICT_BPNET} genome/control.json --output-w 121", "", "predicts 120 positions"),
        (f"{PREDICT_BPNET} genome/control.json --output-w 9 --orig", "", "one count for both"),
        (f"{PREDICT_BPNET} genome/control.json --output-w 9 --test FILE", "6\n", "from 0 to 5"),
        (f"{PREDICT_BPNET} FILE --output-w 9", '{"0": {}}', "signal.source and loci.source"),
        (f"{PREDICT_BPNET} FILE --output-w 9", "{\n'0'", "not valid JSON: line 2"),
        (
            f"{PREDICT_BPNET} genome/twotask.json --output-w 9 --model models/bpnet-twotask.h5",
            "",
            "several tasks",
        ),
    ],
)
def test_bad_input_is_refused_and_leaves_nothing(tmp_path, sizes, line, content, cause):
    (tmp_path / "file").write_text(content)
    for word, path in {"FILE": tmp_path / "file", "OUT": tmp_path / "a/b", "SIZES": sizes}.items():
        line = line.replace(f" {word}", f" {path}")
    assert cause in clift(line, status=1)
    assert names(tmp_path) == {"file"}


def test_the_list_of_peaks_never_replaces_the_input(tmp_path):
    bed = tmp_path / "peaks_valid_scores.bed"
    bed.write_text("".join(PEAKS))
    assert "is an input" in clift(
        f"{SHAP} {CONTROLLED} -b {bed} -o {tmp_path} --sample 2", status=1
    )
    assert bed.read_text() == "".join(PEAKS)
