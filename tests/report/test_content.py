"""The values in a report's page, for loci, annotations and studies. No browser is needed."""

import base64
import csv
import gzip
import json
import random
import shutil

import h5py
import numpy as np
import pytest
from runs import (
    CHR1,
    DEMO,
    FIXTURES,
    MODEL,
    PLANTED,
    ROOT,
    SMALL,
    clift,
    multiply,
    run,
    study,
    substitution,
    write,
)

MODELS = {"demo": DEMO / "model.h5", "small": SMALL}


def revive(value):
    if "float32" not in value:
        return value
    return np.frombuffer(base64.b64decode(value["float32"]), np.float32).reshape(value["shape"])


def report(folder, *options):
    messages = clift("report", folder, *options)
    text = (folder / "report.html").read_text("utf-8").split('id="content">')[1]
    return json.loads(text.split("</script>")[0], object_hook=revive) | {"messages": messages}


def refusal(folder, *options):
    return clift("report", folder, *options, status=1)


def projected(head):
    return head["hyp_scores"][range(len(head["bases"])), ["ACGT".index(b) for b in head["bases"]]]


def signals(folder, *names):
    return [word for name in names for word in ("--signal", folder / name)]


def read_table(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


@pytest.mark.parametrize("strand", "+-")
@pytest.mark.parametrize(
    ("job", "track", "end"),
    [("shap --shuffles 2", "counts_scores.bw", 2951), ("ism --window 7", "counts_ism.bw", 1930)],
)
def test_a_tiled_region_is_its_bigwig(tmp_path, job, track, end, strand):
    regions = write(tmp_path / "in.bed", [("chr1", 1900, end, "gene", 0, strand)])
    flags = ["--tile", "--stranded", "--bigwig", "--heads", "counts"]
    folder = run(tmp_path / "out", *job.split(), *MODEL, "-r", regions, *flags)
    (item,) = report(folder, *signals(folder, track))["items"]
    (head,) = item["heads"]
    assert (item["start"], item["end"], head["start"]) == (1900, end, 1900)
    assert head["bases"] == CHR1[1900:end]
    np.testing.assert_array_equal(projected(head), item["signals"][0]["profile"])
    assert item["strength"] == pytest.approx(np.abs(projected(head)).sum(), 1e-5)


@pytest.mark.parametrize("tile", [[], ["--tile"]])
def test_profiles_of_several_tasks_are_in_the_genomes_direction(tmp_path, tile):
    regions = write(tmp_path / "in.bed", [("chr1", 1900, 2951, "gene", 0, "-")])
    model = ["-m", ROOT / "tests/tasks/fixtures/bpreveal.h5", *MODEL[2:]]
    folder = run(
        tmp_path / "out", "predict", *model, "-r", regions, "--stranded", "--bigwig", *tile
    )
    (item,) = report(folder, *signals(folder, *(f"predictions_{i}.bw" for i in range(3))))["items"]
    profile, offset = item["prediction"]["profile"], item["prediction"]["start"] - item["start"]
    tracks = np.stack([signal["profile"] for signal in item["signals"]], axis=1)
    np.testing.assert_array_equal(profile, tracks[offset : offset + len(profile)])
    assert profile.min() > 0 and (len(profile) == 1051) == bool(tile)


def test_only_the_tiles_of_one_region_are_joined(tmp_path):
    spans = [
        (1000, 1800, "a"),
        (1800, 2700, "b"),
        (2600, 3400, "b"),
        (5000, 5100, "."),
        (5050, 5150, "."),
    ]
    regions = write(tmp_path / "in.bed", [("chr1", *span) for span in spans])
    folder = run(tmp_path / "out", "predict", *MODEL, "-r", regions, "--tile")
    items = report(folder)["items"]
    found = sorted((item["region"]["start"], item["region"]["end"]) for item in items)
    assert found == [span[:2] for span in spans]
    assert [item["region"]["start"] for item in report(folder, "--row", 3)["items"]] == [1800]
    assert "the run has 9" in refusal(folder, "--row", 9)
    assert len(report(run(tmp_path / "plain", "predict", *MODEL, "-r", regions))["items"]) == 5


def test_a_long_region_comes_in_parts_and_the_page_is_limited(tmp_path):
    folder = run(tmp_path / "one", "predict", *MODEL, "-r", "chr1:431-50,610", "--bigwig")
    items = report(folder, *signals(folder, "predictions_1.bw"))["items"]
    assert [(item["start"], item["end"]) for item in items] == [(430, 50000), (50000, 50610)]
    for item in items:
        assert item["region"]["isPart"]
        np.testing.assert_array_equal(
            item["prediction"]["profile"][:, 1], item["signals"][0]["profile"]
        )
    assert [item["start"] for item in report(folder, "--show", "chr1:50,001")["items"]] == [50000]

    regions = write(tmp_path / "in.bed", [("chr1", 1000, 11000, name) for name in "abcdefg"])
    folder = study(tmp_path / "many", "predict", {"m0": SMALL}, "-r", regions, "--tile")
    content = report(multiply(folder, 17))
    assert [(len(item["lanes"]), item["modelCount"]) for item in content["items"]] == [(16, 17)] * 6
    assert "only the strongest 6 of the 7 rows" in content["messages"]


@pytest.fixture(scope="module")
def peaks(tmp_path_factory):
    flags = ["-r", DEMO / "peaks.bed", "--heads", "counts", "--shuffles", 10]
    return run(tmp_path_factory.mktemp("peaks"), "shap", *MODEL, *flags)


def test_planted_sites_are_named_among_decoys(peaks, tmp_path):
    rng = random.Random(1)
    decoys = [rng.choices("ACGT", k=rng.randint(6, 16)) for _ in range(400)]
    decoys += [rng.sample(motif, len(motif)) for motif in PLANTED.values() for _ in range(40)]
    motifs = {f"decoy{i}": "".join(letters) for i, letters in enumerate(decoys)} | PLANTED
    content = report(
        peaks, "--top", 120, "--motifs", write(tmp_path / "motifs.tsv", motifs.items())
    )
    named = [
        (item["chrom"], box) for item in content["items"] for box in item["heads"][0]["motifs"]
    ]
    # AP-1 is nearly a palindrome, so its strand is open.
    found = {
        (chrom, box["start"], box["end"], box["name"], box["name"] == "AP-1" or box["strand"])
        for chrom, box in named
    }
    sites = [line.split() for line in (DEMO / "motifs.bed").read_text().splitlines()]
    right = sum(
        (chrom, int(start), int(end), name, name == "AP-1" or strand) in found
        for chrom, start, end, name, _, strand in sites
    )
    print(f"{right} of {len(sites)} sites; {len(named)} names")
    assert right >= 0.95 * len(sites)
    assert len(named) <= 1.2 * len(sites)


def test_hits_are_read_from_bed_and_from_finemos_table(peaks, tmp_path):
    hits = [("chr1", 1690, 1701, "pos_patterns.pattern_0", "-"), ("1", 2299, 2310, "b c", "+")]
    outside = [
        ("chr1", 1600, 1700, "x", "+"),
        ("chr1", 2300, 2310, "x", "+"),
        ("chr2", 2000, 2010, "x", "+"),
    ]
    header = (
        "chr start end start_untrimmed end_untrimmed motif_name hit_coefficient "
        "hit_coefficient_global hit_similarity hit_correlation hit_importance hit_importance_sq "
        "strand peak_name peak_id"
    )
    rows = [
        (chrom, start, end, start - 9, end + 9, name, *[0.5] * 6, strand, "", peak)
        for peak in (0, 1)
        for chrom, start, end, name, strand in hits + outside
    ]
    table = write(tmp_path / "hits.tsv", [header.split(), *rows])
    bed = write(tmp_path / "hits.bed", [(*hit[:4], 0, hit[4]) for hit in hits + outside])
    saved = tmp_path / "saved.gz"
    saved.write_bytes(gzip.compress(b"\xef\xbb\xbf" + table.read_bytes().replace(b"\n", b"\r\n")))
    flags = [word for path in (bed, table, saved) for word in ("--hits", path)]
    (item,) = report(peaks, "--show", "peak_2", *flags)["items"]
    expected = [dict(zip(["start", "end", "name", "strand"], hit[1:], strict=True)) for hit in hits]
    assert [file["boxes"] for file in item["hits"]] == [expected] * 3

    content = report(peaks, "--show", "peak_2", "--hits", write(bed, [("NA", 5, 9)]))
    assert "its first is on the contig NA" in content["messages"]
    write(bed, [("chr1", 1800, 1801 + i) for i in range(2001)])
    assert "more than 2000 hits" in report(peaks, "--show", "peak_2", "--hits", bed)["messages"]


def test_bad_annotations_are_refused(peaks, tmp_path):
    bed = write(tmp_path / "hits.bed", [("chr1", 5, 9), ("chr1", 9, 5)])
    other = FIXTURES / "genome/control_plus.bw"
    assert "hits.bed: line 2: the end, 5, is before" in refusal(peaks, "--hits", bed)
    assert "hits.bed: this is not a bigWig" in refusal(peaks, "--signal", bed)
    assert "probably for another assembly" in refusal(peaks, "--signal", other)
    assert "absent.meme" in refusal(peaks, "--motifs", tmp_path / "absent.meme")
    folder = run(tmp_path / "out", "predict", *MODEL, "-r", "chr1:1000")
    assert "this is a run of predict" in refusal(folder, "--motifs", bed)


def test_each_model_gives_a_region_its_own_row(tmp_path):
    # Only the small model's window fits at the edge, so the models' rows differ.
    centres = {"edge": 200, "quiet": 1500, "peak": 2000, "other": 3000}
    regions = write(tmp_path / "in.bed", [("chr1", at, at, name) for name, at in centres.items()])
    folder = study(tmp_path / "out", "shap", MODELS, "-r", regions, "--shuffles", 2)
    alone = {
        name: {item["name"]: item for item in report(folder / name)["items"]} for name in MODELS
    }
    strengths = {
        region: max(items[region]["strength"] for items in alone.values() if region in items)
        for region in centres
    }
    order = sorted(centres, key=strengths.get, reverse=True)
    items = report(folder)["items"]
    assert [item["name"] for item in items] == order
    assert [item["name"] for item in report(folder, "--top", 2)["items"]] == order[:2]
    for item in items:
        lanes = {lane["name"]: lane for lane in item["lanes"]}
        assert list(lanes) == (["small"] if item["name"] == "edge" else list(MODELS))
        for name, lane in lanes.items():
            for key in ("row", "heads", "prediction"):
                np.testing.assert_equal(lane[key], alone[name][item["name"]][key])
    assert len(report(folder, "--show", "edge", "--show", "peak")["items"]) == 2
    assert "has no absent_scores.h5" in refusal(folder, "--rank-by", "absent")
    shutil.rmtree(folder / "small")
    assert "out/small is part of the run" in refusal(folder)


def test_records_of_one_name_keep_their_own_lanes(tmp_path):
    records = [CHR1[1900:2200], CHR1[2900:3200]]
    fasta = write(tmp_path / "in.fa", [[line] for bases in records for line in (">same", bases)])
    models = ["-m", f"a={SMALL}", "-m", f"b={SMALL}"]
    items = report(run(tmp_path / "out", "shap", *models, "--fasta", fasta, "--shuffles", 2))[
        "items"
    ]
    lanes = {item["row"]: [lane["heads"][0]["bases"] for lane in item["lanes"]] for item in items}
    assert lanes == {row: [bases] * 2 for row, bases in enumerate(records)}


def test_models_that_tile_differently_share_a_locus(tmp_path):
    models = MODELS | {"plain": FIXTURES / "models/branched.h5"}
    folder = study(tmp_path, "predict", models, "-r", "chr1:1-3000")
    (item,) = report(folder, "--top", 1)["items"]
    demo, small = (lane["prediction"] for lane in item["lanes"])
    # Each skips its first tile.
    assert (demo["start"], demo["start"] + len(demo["profile"])) == (400, 3000)
    assert item["start"] == small["start"] < 400
    assert report(folder, "--rank-by", "tissues")["models"][2]["rankedBy"] == "tissues"


def test_a_lane_without_a_profile_is_a_whole_region_or_none(tmp_path):
    # The plain model takes 120 bases, so it needs two tiles for the longer region.
    regions = write(tmp_path / "in.bed", [("chr1", 1900, 2000, "one"), ("chr1", 2900, 3100, "two")])
    models = {"demo": MODELS["demo"], "plain": FIXTURES / "models/branched.h5"}
    folder = study(tmp_path / "out", "predict", models, "-r", regions, "--tile")
    items = report(folder)["items"]
    found = [
        (item["name"], [(lane["name"], lane["row"]) for lane in item["lanes"]]) for item in items
    ]
    assert sorted(found) == [
        ("one", [("demo", 0), ("plain", 0)]),
        ("two", [("demo", 1)]),
        ("two", [("plain", 1)]),
        ("two", [("plain", 2)]),
    ]
    # A model that lacks the ranking output must not pass for the strongest.
    (item,) = report(folder, "--rank-by", "tissues", "--show", "one")["items"]
    assert [lane["strength"] for lane in item["lanes"]] == [None, item["strength"]]


def test_padded_records_are_not_drawn_on_the_wrong_bases(tmp_path):
    fasta = write(tmp_path / "in.fa", [[">design"], [CHR1[1900:2200]]])
    hits = write(tmp_path / "hits.bed", [("design", 156, 168, "CTCF")])
    models = ["-m", f"small={SMALL}", "-m", f"demo={MODELS['demo']}"]
    flags = ["--fasta", fasta, "--edge", "pad", "--shuffles", 2, "--heads", "counts"]
    (item,) = report(run(tmp_path / "out", "shap", *models, *flags), "--hits", hits)["items"]
    assert item["hits"][0]["boxes"][0]["start"] == 156
    for lane in item["lanes"]:
        (head,) = lane["heads"]
        assert head["bases"][156 - head["start"] :][:12] == CHR1[2056:2068]


def test_a_short_design_without_background_is_named(tmp_path):
    fasta = write(tmp_path / "in.fa", [[">design"], ["ACGTTGATAAGACCTTGATAAGA"]])
    motifs = write(tmp_path / "motifs.tsv", [("GATA1", "WGATAAGR"), ("AP-1", "ATGASTCAT")])
    folder = run(tmp_path / "out", "shap", "-m", MODELS["demo"], "--fasta", fasta, "--edge=pad")
    (item,) = report(folder, "--motifs", motifs)["items"]
    assert [site["name"] for site in item["heads"][0]["motifs"]] == ["GATA1", "GATA1"]


def test_other_studies_point_to_their_models(tmp_path):
    motifs = write(tmp_path / "motifs.tsv", [("a", "GATA")])
    folder = study(tmp_path / "out", "footprint", MODELS, "-r", "chr1:1000", "--motifs", motifs)
    assert f"clift report {folder}/demo" in refusal(folder)


@pytest.fixture(scope="module")
def variants(tmp_path_factory):
    folder = tmp_path_factory.mktemp("variants")
    positions = {"edge": 200, "quiet": 1500, "ctcf": 2060, "ap1": 1960, "also_quiet": 2500}
    table = write(folder / "in.tsv", [substitution(at, name) for name, at in positions.items()])
    motifs = write(folder / "motifs.tsv", PLANTED.items())
    flags = ["--null", 4, "--explain-top", 2, "--shuffles", 4, "--motifs", motifs]
    return study(folder / "out", "variants", MODELS, "-v", table, *flags)


def test_a_study_of_variants_is_ranked_over_its_models(variants):
    rows = read_table(variants / "variant_scores.by_model.tsv")

    def order(key, model=None):
        chosen = sorted((row for row in rows if model in (None, row["model"])), key=key)
        return list(dict.fromkeys(row["variant_id"] for row in chosen))

    def shown(*options):
        return [item["name"] for item in report(variants, *options)["items"]]

    def by_effect(row):
        return -abs(float(row["logfc"]))

    assert shown() == order(by_effect) != order(by_effect, "small") == shown("--rank-by", "small")
    assert shown("--rank-by", "jsd") == order(lambda row: -float(row["jsd"]))
    by_fdr = order(lambda row: (float(row["logfc.fdr"]), by_effect(row)))
    assert shown("--rank-by", "logfc.fdr", "--top", 3) == by_fdr[:3]
    assert shown("--row", 4, "--rank-by", "jsd") == [
        read_table(variants / "logfc.tsv")[4]["variant_id"]
    ]
    (edge,) = report(variants, "--show", "chr1:200")["items"]
    assert np.isnan(edge["effects"]).tolist() == [True, False]
    assert [(lane["name"], lane["row"]) for lane in edge["lanes"]] == [("small", 0)]
    assert "no column size to rank by" in refusal(variants, "--rank-by", "size")
    assert "this is a run of variants" in refusal(variants, "--hits", DEMO / "motifs.bed")


def test_logos_come_from_the_explained_variants(variants):
    explained = variants / "explained/demo"
    rows = [row["variant_id"] for row in read_table(explained / "variant_scores.tsv")]
    own = {row["variant_id"]: row for row in read_table(variants / "demo/variant_scores.tsv")}
    with h5py.File(explained / "counts_variant_scores.h5") as file:
        scores = file["allele2_hyp_scores"][:]
    alone = {item["name"]: item for item in report(variants / "demo")["items"]}
    lanes = {item["name"]: item["lanes"][0] for item in report(variants)["items"]}
    assert [name for name in own if "heads" in alone[name]] == ["ctcf", "ap1"]
    for name, motif in [("ctcf", "CTCF"), ("ap1", "AP-1")]:
        expected = scores[rows.index(name)]
        for item, window in [(alone[name], expected), (lanes[name], expected[50:550])]:
            np.testing.assert_array_equal(item["heads"][0]["scores2"], window)
            assert item["row"] == list(own).index(name)
            assert item["cells"] == own[name] | {"motif": motif, "motif_change": "breaks"}


def test_of_many_models_only_the_strongest_get_lanes(tmp_path):
    table = write(tmp_path / "in.tsv", [substitution(2060, "v")])
    folder = multiply(study(tmp_path / "out", "variants", {"m0": SMALL}, "-v", table), 600)
    effects = np.random.default_rng(1).normal(size=600).astype(np.float32)
    header = ["chr", "pos", "allele1", "allele2", "variant_id", *(f"m{i}" for i in range(600))]
    write(folder / "logfc.tsv", [header, substitution(2060, "v", *effects)])
    (item,) = report(folder)["items"]
    np.testing.assert_array_equal(item["effects"], effects)
    assert [lane["model"] for lane in item["lanes"]] == sorted(np.argsort(-np.abs(effects))[:8])
    write(folder / "logfc.tsv", [header[:-1]])
    assert "a column for each of the 600 models" in refusal(folder)


def test_rows_that_repeat_a_variant_keep_their_own_columns(tmp_path):
    header = ("chr", "pos", "ref", "alt", "id", "gene", "z")
    genes = [("A", 1), ("B", 3), ("C", 2)]
    rows = [substitution(200, "edge", "D", 0), *(substitution(2060, "v", *gene) for gene in genes)]
    table = write(tmp_path / "in.tsv", [header, *rows])
    folder = study(tmp_path / "out", "variants", MODELS, "-v", table, "--keep", "all")

    def shown(*options):
        items = report(folder, *options)["items"]
        return ["".join(lane["cells"]["gene"] for lane in item["lanes"]) for item in items]

    assert shown("--show", "v") == ["AA", "BB", "CC"]
    assert shown("--rank-by", "z") == ["BB", "CC", "AA", "D"]
    assert shown("--row", 2) == ["CC"]
