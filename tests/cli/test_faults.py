"""Regions, sequences and models that were once misread, with the reference model."""

import os
from pathlib import Path

import pytest
from running import arrays, clift, column

SHARED = Path(os.environ["CLIFT_SHARED_DIR"])
if not (SHARED / "faults").is_dir():
    pytest.skip("needs the shared data", allow_module_level=True)

MODEL = "-m ../reference/models/chrombpnet-small_nobias.h5"
GENOME = "-g ../reference/genome/genome.fa"


def run(line, folder, status=0):
    return clift(f"{line} --device cpu -o {folder}/out", status, cwd=SHARED / "faults")


@pytest.mark.parametrize(
    ("name", "centres", "notice"),
    [
        ("bed9-plus-one", [19500, 33500], "centred on midpoints"),
        ("coverage", [19500, 33500], "bedtools coverage"),
        ("tabs-and-spaces", [19100, 33200], "centred on summits"),
        ("strands", [19500, 19500], "1 region is on the minus strand"),
    ],
)
def test_regions_get_their_centres(tmp_path, name, centres, notice):
    assert run(f"predict {MODEL} {GENOME} -r {name}.bed", tmp_path).count(notice) == 1
    assert (arrays(tmp_path / "out/predictions.h5")["coords_start"] + 500).tolist() == centres


def test_rounded_coordinates_are_refused(tmp_path):
    assert "spreadsheet has rounded" in run(f"predict {MODEL} {GENOME} -r rounded.bed", tmp_path, 1)


def test_a_repeat_gets_a_warning(tmp_path):
    assert "shuffles equal the sequence" in run(f"shap {MODEL} --fasta repeat.fa", tmp_path)


def test_names_stay_text(tmp_path):
    run(f"predict {MODEL} --fasta names.fa", tmp_path)
    assert column(tmp_path / "out/predictions.tsv", 0) == ["chrom", "'=1+1", "caf?"]
    assert arrays(tmp_path / "out/predictions.h5")["coords_chrom"].tolist() == ["=1+1", "caf?"]


def test_a_wide_output_gets_a_notice(tmp_path):
    said = run(f"predict -m crested-80-topics.keras {GENOME} -r strands.bed", tmp_path)
    assert "only in predictions.h5" in said and "has 80" in said
    assert column(tmp_path / "out/predictions.tsv", 3) == ["name", "plus", "minus"]
