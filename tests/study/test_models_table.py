"""-m NAME=PATH and --models."""

from pathlib import Path

import pytest
from studies import ALONE, VARIANTS, clift, contents, record

PLUS, MINUS = "genome/control_plus.bw", "genome/control_minus.bw"
PEAKS = "genome/peaks.bed"


def study(text, job=VARIANTS, status=0, table="cells.tsv"):
    Path(table).write_bytes(text.encode())
    return clift(f"{job} --models {table} -o out", status)


@pytest.mark.parametrize(
    "text",
    [
        "name\tmodel\nA\ta.h5\nT cell\tb.h5\nA\ta1.h5\n",
        '\ufeff"Model","Tissue","Name"\r\na.h5,,A\r\n\r\na1.h5,,A\r\nb.h5,blood,"T cell"\r\n',
        "# cell types\n#name\tmodel\tpeaks\nA\ta.h5\tNA\nA\ta1.h5\nT cell\tb.h5\t\n",
        'name,model\nA,a.h5\n"T cell",b.h5\nA,a1.h5\n',
        "name,model\nA,a.h5\nT cell,b.h5\nA,a1.h5\n",
        'name  model\nA  a.h5\nA  a1.h5\n"T cell"  b.h5',
    ],
)
def test_a_table_as_people_save_it(text):
    study(text)
    assert record("out")["names"] == ["A", "T cell"]
    assert [model["path"] for model in record("out/A")["models"]] == ["a.h5", "a1.h5"]


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        ("control", f"{PLUS},{MINUS}"),
        ("control_plus\tcontrol_minus", f"{PLUS}\t{MINUS}"),
        ("input_data", "genome/control.json"),
    ],
)
def test_each_model_has_its_own_peaks_and_controls(headings, cells):
    study(f"name\tmodel\tpeaks\t{headings}\nC\tcontrolled.h5\t{PEAKS}\t{cells}\nB\tb.h5\n")
    clift(f"{VARIANTS} -m controlled.h5 --peaks {PEAKS} --control {PLUS} --control {MINUS} -o C")
    clift(f"{VARIANTS} {ALONE['B']} -o B")
    assert contents("out/C") == contents("C")
    assert contents("out/B") == contents("B")


def test_peaks_are_the_regions_if_none_are_given():
    Path("one.bed").write_text("chr1\t1000\t1200\n")
    job = "predict -g genome/genome.fa"
    study(f"name\tmodel\tpeaks\nA\ta.h5\t{PEAKS}\nB\tb.h5\tone.bed\n", job)
    clift(f"{job} -m b.h5 -r one.bed -o B")
    assert contents("out/B") == contents("B")
    assert record("out/A")["rows"] > 1
    assert "has no peaks" in study("name\tmodel\nA\ta.h5\nB\tb.h5\n", job, 1)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("B\tabsent.h5", "absent.h5: No such file"),
        ("B\tgwas.tsv", "error: gwas.tsv"),
        ("B", "B has no path"),
        ("\tb.h5", "has no name"),
        ("a\tb.h5", "differ only in case"),
        ("../B\tb.h5", "cannot name a model's folder"),
        ("explained\tb.h5", "cannot be called explained"),
        ("pos\tb.h5", "cannot be called pos"),
        ("B\tb.h5\tabsent.bed", "absent.bed: No such file"),
        ("B\tb.h5\tmotifs.txt", "error: motifs.txt"),
        ("B\tcontrolled.h5", "has control inputs"),
        (f"B\tcontrolled.h5\t\t{PLUS}", "takes 2 control channels"),
        ("A\ta1.h5\tgwas.tsv", "their peaks or controls differ"),
        ("B\tb.h5\t\t\tmore", "5 columns, but the header has 4"),
    ],
)
def test_a_bad_row_is_found_before_any_scoring(row, message):
    log = study(f"name\tmodel\tpeaks\tcontrol\nA\ta.h5\t{PEAKS}\n{row}\n", status=1)
    assert "cells.tsv: line 3" in log or "model B, on line 3 of cells.tsv" in log
    assert message in log
    assert not Path("out").exists()


@pytest.mark.parametrize("headings", ["control_minus\tcontrol_plus", "control2\tcontrol1"])
def test_controls_must_come_in_their_order(headings):
    text = f"name\tmodel\t{headings}\nC\tcontrolled.h5\t{MINUS}\t{PLUS}\n"
    assert "out of order" in study(text, status=1)


def test_a_table_needs_a_header_and_a_row():
    assert "expected a header" in study("A\ta.h5\n", status=1)
    assert "lists no model" in study("name\tmodel\n", status=1)


def test_paths_may_start_from_the_tables_folder():
    Path("zoo").mkdir()
    Path("zoo/own.h5").symlink_to("../b.h5")
    study("name\tmodel\nA\ta.h5\nB\town.h5\n", table="zoo/cells.tsv")
    assert record("out/B")["models"][0]["path"] == "zoo/own.h5"
    Path("own.h5").symlink_to("a1.h5")
    assert "absolute path" in clift(f"{VARIANTS} --models zoo/cells.tsv -o other", 1)


def test_a_path_that_exists_stays_a_path():
    Path("lr=0.1.h5").symlink_to("b.h5")
    clift(f"{VARIANTS} -m lr=0.1.h5 -o plain")
    assert record("plain")["command"] == "variants"
    clift(f"{VARIANTS} -m B=lr=0.1.h5 -o named")
    assert contents("named/B") == contents("plain")
    assert "a.h5 has no name" in clift(f"{VARIANTS} -m B=b.h5 a.h5 -o out", 2)
