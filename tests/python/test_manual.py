"""The clift commands and the Python in the manual run as written, and its links lead somewhere."""

import csv
import gzip
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
CLIFT = Path(os.environ["CLIFT"])


def blocks(page, language):
    text = (ROOT / page).read_text()
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def run_commands(page, folder):
    """In a folder outside the checkout, as from an installed package."""
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    commands = [line for line in lines if line.startswith(("clift ", "cp "))]
    assert commands
    environment = os.environ | {"PATH": f"{CLIFT.parent}:{os.environ['PATH']}"}
    script = "\n".join(commands)
    subprocess.run(
        ["bash", "-eo", "pipefail", "-c", script], cwd=folder, env=environment, check=True
    )


@pytest.mark.parametrize("page", ["README.md", "docs/install.md", "models/README.md"])
def test_the_commands(page, tmp_path):
    run_commands(page, tmp_path)
    assert list(tmp_path.glob("*scores/counts_scores.h5"))


def test_the_tutorials_commands(tmp_path):
    demo = ROOT / "models" / "demo"
    # This stands in for the download, which needs the network.
    (download,) = re.findall(
        r"hf download .* --local-dir (\S+)", blocks("docs/tutorial.md", "sh")[0]
    )
    fold = tmp_path / download / "fold_0"
    fold.mkdir(parents=True)
    (fold / "model.chrombpnet_nobias.fold_0.ENCSR000EOT.h5").symlink_to(demo / "model.h5")
    (tmp_path / "hg38.fa").symlink_to(demo / "genome.fa")
    (tmp_path / "peaks.bed.gz").write_bytes(gzip.compress((demo / "peaks.bed").read_bytes()))
    run_commands("docs/tutorial.md", tmp_path)

    handed_on = re.findall(r"scores/\S+", "".join(blocks("docs/tutorial.md", "sh")))
    assert handed_on and all((tmp_path / path).is_file() for path in handed_on)


def read_table(path):
    with open(path) as file:
        return list(csv.DictReader(file, delimiter="\t"))


def test_the_tutorial_on_variants_finds_the_causal_snp(tmp_path):
    page = "docs/tutorial-variants.md"
    run_commands(page, tmp_path)
    study = tmp_path / "study"

    gwas = read_table(tmp_path / "demo-study" / "gwas.tsv")
    assert sum(float(row["p"]) < 5e-8 for row in gwas) == 31
    assert min(gwas, key=lambda row: float(row["p"]))["snp"] == "snp43"
    (hit,) = (
        row
        for row in read_table(study / "variant_scores.by_model.tsv")
        if float(row["p"]) < 5e-8 and float(row["abs_logfc"]) > 0.1
    )
    assert (hit["variant_id"], hit["model"]) == ("snp38", "erythroid")
    sites = [line.split() for line in (tmp_path / "demo" / "motifs.bed").read_text().splitlines()]
    planted = [
        name
        for chrom, start, end, name, *_ in sites
        if chrom == hit["chr"] and int(start) < int(hit["pos"]) <= int(end)
    ]
    assert planted == ["GATA1"]

    lines = re.findall(r"^\| ((?:model|\w+ \| snp).*) \|$", (ROOT / page).read_text(), re.MULTILINE)
    header, *shown = (line.split(" | ") for line in lines)
    explained = read_table(study / "explained" / "variant_scores.by_model.tsv")
    for row in explained:
        row["logfc"] = str(round(float(row["logfc"]) * 10) / 10)
    assert [[row[column] for column in header] for row in explained] == shown
    assert ["erythroid", "snp38", "-0.7", hit["p"], "GATA1", "breaks"] in shown
    report = (study / "report.html").read_text()
    assert all(word in report for word in ("snp38", "fibroblast", "GATA1"))


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_python(page, tmp_path):
    script = "".join(blocks(page, "python"))
    assert "clift.load" in script
    (tmp_path / "demo").symlink_to(ROOT / "models" / "demo")
    subprocess.run([sys.executable, "-B", "-c", script], cwd=tmp_path, check=True)


def prose(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    folders = [path for path in ROOT.iterdir() if not path.name.startswith(("build", "dist", "."))]
    pages = [*ROOT.glob("*.md"), *(page for folder in folders for page in folder.rglob("*.md"))]
    links = [
        (page, *link.partition("#")[::2])
        for page in pages
        for link in re.findall(r"\]\(([^):\s]+)\)", prose(page))
    ]
    broken = []
    for page, path, anchor in links:
        target = page.parent / (path or page.name)
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{page.relative_to(ROOT)}: {path}#{anchor}")
    assert links and not broken, "\n".join(broken)
