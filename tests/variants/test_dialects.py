"""Association tables and other dialects: their columns, and the genome's and the effect allele."""

import csv
import json
import os
import shutil
import subprocess
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import oracle
import pytest

FIXTURES = Path(__file__).parents[1] / "fixtures"
GENOME = oracle.read_fasta(FIXTURES / "genome" / "genome.fa")
COMMAND = [os.environ["CLIFT"], "variants", "-m", "models/chrombpnet-nobias.h5"]
COMMAND += ["-g", "genome/genome.fa", "-v", "/dev/stdin"]


class Site(NamedTuple):
    chr: str
    pos: int
    ref: str
    alt: str
    id: str


def bases(contig, pos, count):
    return oracle.fetch(GENOME[contig], pos - 1, pos - 1 + count)


def substitution(contig, pos):
    ref = bases(contig, pos, 1)
    return Site(contig, pos, ref, "CGTA"["ACGT".index(ref)], f"s{pos}")


SUBSTITUTIONS = [substitution("chr1", pos) for pos in range(1001, 1400, 70)]
# The genome fits both alleles of each.
INDELS = [
    Site("chr2", 1005, bases("chr2", 1005, 3), bases("chr2", 1005, 1), "deletion"),
    Site("chr2", 1200, bases("chr2", 1200, 1), bases("chr2", 1200, 4), "insertion"),
]
SITES = INDELS + SUBSTITUTIONS
VCF = "#CHROM POS ID REF ALT QUAL", "{chr} {pos} {id} {ref} {alt} ."
BOLT = "SNP CHR BP GENPOS ALLELE1 ALLELE0 BETA", "{id} {chr} {pos} 0 {ref} {alt} -0.1"


def table(dialect, sites=SITES):
    header, row = dialect
    lines = [header] * bool(header) + [row.format(**site._asdict()) for site in sites]
    return "".join(line.replace(" ", "\t") + "\n" for line in lines)


def swap(site):
    return site._replace(ref=site.alt, alt=site.ref)


class Result:
    def __init__(self, folder, log):
        self.folder, self.log = folder, log
        self.inputs = json.loads((folder / "run.json").read_text())["inputs"]

    def rows(self, name="variant_scores.tsv"):
        return list(csv.DictReader((self.folder / name).read_text().splitlines(), delimiter="\t"))

    def __getitem__(self, heading):
        return [row[heading] for row in self.rows()]

    def numbers(self, heading):
        return np.array(self[heading], float)


def attempt(folder, text, *flags):
    line = [*COMMAND, "-o", folder, *flags]
    return subprocess.run(
        line, input=text, cwd=FIXTURES, text=True, capture_output=True, check=False
    )


@pytest.fixture(scope="module")
def score(tmp_path_factory):
    def run(text, *flags):
        folder = tmp_path_factory.mktemp("scores")
        done = attempt(folder, text, *flags)
        assert done.returncode == 0, done.stderr
        return Result(folder, done.stderr)

    return run


@pytest.fixture(scope="module")
def logfc(score):
    """Of ALT against REF, by identifier."""
    result = score(table(VCF))
    assert result["allele_check"] == ["match"] * len(SITES)
    assert list(result.rows()[0])[-1] == "allele_check"
    assert abs(result.numbers("logfc")).min() > 1e-5
    values = dict(zip(result["variant_id"], result.numbers("logfc"), strict=True))
    return lambda sites=SITES: np.array([values[site.id] for site in sites])


assert_close = partial(np.testing.assert_allclose, rtol=0, atol=1e-6)
NAME = "{chr}:{pos}:{ref}:{alt}"

# Every effect size is ALT's. The number is the sign of logfc.
STUDIES = {
    "bolt": (1, "SNP CHR BP GENPOS ALLELE1 ALLELE0 BETA", "{id} {chr} {pos} 0 {alt} {ref} 0.1"),
    "regenie": (1, "CHROM GENPOS ID ALLELE0 ALLELE1 BETA", "{chr} {pos} {id} {ref} {alt} NA"),
    "pgc": (-1, "CHR BP SNP A1 A2 OR", "{chr} {pos} {id} {alt} {ref} 1.1"),
    "plink": (-1, "CHR SNP BP A1 F_A F_U A2 OR", "{chr} {id} {pos} {alt} 0.1 0.2 {ref} 1.1"),
    "metal": (-1, "CHR BP MarkerName Allele1 Allele2 Effect", "{chr} {pos} {id} {alt} {ref} 0.1"),
    "metal names": (-1, "MarkerName Allele1 Allele2 Zscore", "{chr}:{pos} {alt} {ref} 2"),
    "saige": (1, "CHR POS Allele1 Allele2 AF_Allele2 BETA", "{chr} {pos} {ref} {alt} 0.3 0.1"),
    "ssf": (
        1,
        "chromosome base_pair_location effect_allele other_allele odds_ratio",
        "{chr} {pos} {alt} {ref} 1.1",
    ),
    "harmonised": (
        1,
        "hm_rsid hm_chrom hm_pos hm_other_allele hm_effect_allele hm_beta",
        "{id} {chr} {pos} {ref} {alt} 0.1",
    ),
    "finngen": (1, "#chrom pos ref alt rsids beta", "{chr} {pos} {ref} {alt} {id} 0.1"),
    "snptest": (
        1,
        "rsid chromosome position alleleA alleleB frequentist_add_beta_1",
        "{id} {chr} {pos} {ref} {alt} 0.1",
    ),
    "gtex": (1, "phenotype_id variant_id slope", "chr1:5-90 {chr}_{pos}_{ref}_{alt}_b38 0.1"),
    "gtex counts": (1, "gene variant_id ma_samples ma_count slope", f"g {NAME} 7 8 0,1"),
    "gene's start": (1, "chr start end variant slope", f"chr1 7 900 {NAME} 0.1"),
    "names": (1, "variant minor_allele beta", f"{NAME} {{ref}} 0.1"),
    "names, commented": (1, "#variant beta", "{chr}-{pos}-{ref}-{alt} 0.1"),
    "names, from R": (1, "variant beta", f"{{pos}} {NAME} 0.1"),
    "names, counted": (-1, "SNP ALLELE1 BETA", "{chr}:{pos}:{alt}:{ref} {alt} 0.1"),
    "effect of a2": (1, "CHR BP A1 A2 BETA_A2", "{chr} {pos} {ref} {alt} 0.1"),
    **{
        heading: (-1, f"chr pos ref alt {heading} OR", "{chr} {pos} {alt} {ref} {alt} 1.1")
        for heading in ("risk_allele", "eff_allele", "inc_allele")
    },
    "plink --linear": (1, "CHR SNP BP A1 NMISS BETA", f"{{chr}} {NAME} {{pos}} {{alt}} 9 0.1"),
}


@pytest.mark.parametrize("name", STUDIES)
def test_a_study_gets_the_effect_of_its_effect_allele(name, score, logfc):
    sign, *dialect = STUDIES[name]
    result = score(table(dialect))
    assert_close(result.numbers("logfc"), sign * logfc())
    assert_close(result.numbers("effect_logfc"), logfc())
    assert result["effect_allele"] == [site.alt for site in SITES]
    assert list(result.rows()[0])[-3:] == ["allele_check", "effect_allele", "effect_logfc"]
    assert result.inputs["effect_allele"] in ("by row", "allele2" if sign > 0 else "allele1")
    assert "warning" not in result.log
    if "{id}" in dialect[1]:
        assert result["variant_id"] == [site.id for site in SITES]


def test_an_effect_allele_that_varies_by_row_survives_shards_and_folds(tmp_path, logfc):
    counted = [site.ref if i % 2 else site.alt for i, site in enumerate(SITES[:-1])] + ["ACGT"]
    rows = [
        f"{s.chr} {s.pos} {s.ref} {s.alt} {a} 0.1\n" for s, a in zip(SITES, counted, strict=True)
    ]
    text = "#CHROM POS REF ALT A1 BETA\n" + "".join(rows)
    flags = ["-m", "models/chrombpnet-nobias-fold1.h5", "--null", "1", "--shard"]

    assert attempt(tmp_path, text, *flags, "0/2").returncode == 0
    assert (
        "effect_alleles"
        in attempt(tmp_path, text.replace("ACGT", SITES[-1].ref), *flags, "1/2").stderr
    )
    assert attempt(tmp_path, text, *flags, "1/2").returncode == 0
    subprocess.run([COMMAND[0], "merge", tmp_path], check=True)
    *known, last = Result(tmp_path, "").rows("variant_scores.fold_0.tsv")
    assert [row["effect_allele"] for row in known] == counted[:-1]
    assert_close([float(row["effect_logfc"]) for row in known], (logfc() * ([1, -1] * 4))[:-1])
    assert (last["effect_allele"], last["effect_logfc"]) == ("NA", "NA")


def test_an_effect_allele_that_the_header_leaves_open_is_not_guessed(score, logfc):
    text = table(("chr pos Allele1 Allele2 beta", "{chr} {pos} {ref} {alt} 0.1"))
    result = score(text)
    assert set(result["effect_logfc"]) == {"NA"}
    assert "warning: the header does not say which allele" in result.log
    assert_close(
        score(text, "--columns", "effect_allele=Allele1").numbers("effect_logfc"), -logfc()
    )
    assert "effect_logfc" not in score(text, "--columns", "effect_allele=none").rows()[0]
    unknown = table(("chr pos ref alt my_allele beta", "{chr} {pos} {ref} {alt} {ref} 0.1"))
    assert set(score(unknown)["effect_logfc"]) == {"NA"}
    annotated = table(("chr pos ref alt Effect", "{chr} {pos} {ref} {alt} missense"))
    assert "effect_logfc" not in score(annotated).rows()[0]


@pytest.mark.parametrize("sites", [SITES, SITES[::-1]], ids=["indels first", "indels last"])
@pytest.mark.parametrize(
    "dialect",
    [
        BOLT,
        ("", "{chr} {id} 0 {pos} {alt} {ref}"),
        ("", "{chr} {pos} {alt} {ref} {id}"),
        (VCF[0], "{chr} {pos} {id} {alt} {ref} ."),
    ],
    ids=["bolt", "bim", "chrombpnet", "vcf"],
)
def test_substitutions_show_which_allele_of_an_indel_is_the_genomes(dialect, sites, score, logfc):
    result = score(table(dialect, sites))
    assert_close(result.numbers("logfc"), -logfc(sites))
    assert set(result["allele_check"]) == {"swapped"}
    assert result.inputs["genome_allele"] == "allele2"
    assert "warning" not in result.log


def test_indels_without_an_anchor_follow_the_file_too(score):
    sites = [
        *SUBSTITUTIONS,
        Site("chr2", 1006, bases("chr2", 1006, 2), "-", "deletion"),
        Site("chr2", 1201, "-", bases("chr2", 1201, 3), "repeat"),
        Site("chr2", 1201, "-", "ACGTACGT", "insertion"),
    ]
    expected = score(table(VCF, sites)).numbers("logfc")
    assert_close(score(table(BOLT, sites)).numbers("logfc"), -expected)


def test_one_chromosome_is_read_as_the_whole_file_is(tmp_path, logfc):
    (tmp_path / "sizes").write_text("chr2\t4000\n")
    line = [COMMAND[0], "variant-scorer", *COMMAND[2:6], "-l", "/dev/stdin", "-n0", "-c", "chr2"]
    line += ["-s", tmp_path / "sizes", "-o", tmp_path / "p"]
    subprocess.run(line, input=table(BOLT), cwd=FIXTURES, text=True, check=True)
    scores = np.genfromtxt(tmp_path / "p.variant_scores.tsv", names=True)
    assert_close(scores["logfc"], -logfc(INDELS))
    assert scores.dtype.names[-1] == "abs_logfc_x_jsd"


MIXED = INDELS + SUBSTITUTIONS[:3] + [swap(site) for site in SUBSTITUTIONS[3:]]


@pytest.mark.parametrize(
    ("dialect", "sites"),
    [(BOLT, INDELS), (BOLT, MIXED), (BOLT, SITES[:-1] + MIXED[-1:]), (VCF, MIXED)],
)
def test_indels_are_ambiguous_where_substitutions_do_not_tell(dialect, sites, score):
    result = score(table(dialect, sites))
    assert result["allele_check"][:2] == ["ambiguous"] * 2
    assert "ambiguous" not in result["allele_check"][2:]
    assert "warning: 2 indels are ambiguous" in result.log
    assert result.inputs["genome_allele"] == "unknown"


def test_a_few_swapped_substitutions_do_not_unsettle_a_file(score, logfc):
    for sites in INDELS, SITES[:-1] + MIXED[-1:]:
        assert score(table(VCF, sites))["allele_check"][:2] == ["match"] * 2
    result = score(table(BOLT, SITES + SUBSTITUTIONS * 3 + MIXED[-1:]))
    assert_close(result.numbers("logfc")[:2], -logfc(INDELS))
    assert "warning: the genome's allele is taken to be allele2 (column ALLELE1)" in result.log


@pytest.mark.parametrize(
    ("dialect", "column"),
    [(BOLT, "ALLELE1"), (BOLT, "5"), (("", "{chr}:{pos}:{alt}:{ref}"), "allele2")],
)
def test_the_user_may_say_which_allele_is_the_genomes(dialect, column, score, logfc):
    result = score(table(dialect, INDELS), "--columns", f"genome_allele={column}")
    assert_close(result.numbers("logfc"), -logfc(INDELS))
    assert "warning" not in result.log


@pytest.mark.parametrize(
    ("header", "row", "columns"),
    [
        ("", NAME, ""),
        ("##fileformat=VCFv4.2", VCF[1], ""),
        ("##contig=<ID=chr1>", "{chr} {pos} 17 {ref} {alt} . PASS . GT 0/1", ""),
        ("", "{chr} {pos} {id} {ref} {alt} . PASS .", "chr=1,pos=2,allele1=4,allele2=5"),
        ("K hg19 hg38 A C", "{chr} 7 {pos} {ref} {alt}", "chr=K,pos=hg38,allele1=A,allele2=C"),
        ("#K P old new", "{chr} {pos} {ref} {alt}", "chr=k,pos=p,allele1=old,allele2=new"),
        ("chr pos pos_hg38 ref alt", "{chr} 7 {pos} {ref} {alt}", "pos=pos_hg38"),
        ("chr start ref alt", "{chr} {pos} {ref} {alt}", "pos=start"),
        ("chr pos a1 a2", "{chr} {pos} {alt} {ref}", "allele1=a2, allele2=a1"),
        ("chr pos b37 b38", f"{{chr}} 7 1:7:A:C {NAME}", "variant=b38"),
    ],
)
def test_other_tables_are_read_or_their_columns_named(header, row, columns, score, logfc):
    result = score(table((header, row)), *(["--columns", columns] if columns else []))
    assert_close(result.numbers("logfc"), logfc())
    assert result["pos"] == [str(site.pos) for site in SITES]


@pytest.mark.parametrize("heading", ["PS", "hm_pos", "bpos"])
def test_a_start_outranks_rarer_names_for_the_position(heading, score, logfc):
    starts = [site._replace(pos=site.pos - 1) for site in SITES]
    text = table((f"chr start ref alt {heading}", "{chr} {pos} {ref} {alt} 3000"), starts)
    assert_close(score(text).numbers("logfc"), logfc())


def test_the_columns_are_printed_and_recorded(score):
    result = score(table(BOLT), "--columns", "id=GENPOS")
    columns = "chr=CHR,pos=BP,allele1=ALLELE0,allele2=ALLELE1,id=GENPOS,effect_allele=ALLELE1"
    assert f"columns: {columns}\n" in result.log
    assert result.inputs["columns"] == dict(item.split("=") for item in columns.split(","))
    starts = score(table(VCF, [s._replace(pos=s.pos - 1) for s in SITES]), "--columns", "start=POS")
    assert starts["pos"] == result["pos"]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ("ref=ALLELE1", "takes KEY=COLUMN"),
        ("pos=", "takes KEY=COLUMN"),
        ("pos=BP,start=BP", "gives pos twice"),
        ("pos=hg38", "names hg38, but the header has only SNP, CHR, BP"),
        ("pos=0", "count from 1 to 64"),
        ("allele1=ALLELE1", "both alleles would be column 5"),
        ("genome_allele=BETA", "must be that of allele1 or of allele2"),
    ],
)
def test_wrong_columns_are_refused(columns, message, tmp_path):
    done = attempt(tmp_path, table(BOLT), "--columns", columns)
    assert done.returncode == 1
    assert message in done.stderr


def test_names_do_not_stand_in_for_alleles_of_unknown_order(tmp_path):
    text = table(("variant risk safe beta", f"{NAME} {{ref}} {{alt}} 0.1"), SUBSTITUTIONS)
    assert "--columns" in attempt(tmp_path, text).stderr
    assert not (tmp_path / "run.json").exists()


@pytest.mark.parametrize("missing", ["NA", "#NA", "nan", ".", ""])
def test_a_study_may_lack_a_position(missing, score, logfc):
    result = score(table(STUDIES["ssf"][1:], [SITES[0]._replace(pos=missing), *SITES]))
    assert_close(result.numbers("logfc"), logfc())
    [skipped] = result.rows("skipped.tsv")
    assert skipped["line"] == "2"
    assert "position is missing" in skipped["reason"]


@pytest.mark.parametrize("other", ["<NON_REF>", "<*>", "."])
def test_a_gvcf_has_its_plain_alleles_scored(other, score, logfc, tmp_path):
    blocks = [site._replace(alt=other) for site in SITES] * 3
    result = score(table(VCF, blocks + [s._replace(alt=f"{s.alt},{other}") for s in SITES]))
    assert_close(result.numbers("logfc"), logfc())
    assert attempt(tmp_path, table(VCF, blocks)).returncode == 1


def test_a_disk_that_was_full_for_a_moment_is_named(tmp_path):
    if not shutil.which("strace") or subprocess.call(["strace", "-o", os.devnull, "true"]):
        pytest.skip("needs strace, to fail a write")
    flags = ["--null", "1", "--peaks", "genome/peaks.bed", "--shard", "0/1"]
    assert attempt(tmp_path, table(VCF, SITES * 10), *flags).returncode == 0
    errors = ""
    for write in range(1, 100):
        inject = ["strace", "-o", os.devnull, "-e", f"inject=write:error=ENOSPC:when={write}"]
        line = [*inject, COMMAND[0], "merge", tmp_path]
        done = subprocess.run(line, text=True, capture_output=True, check=False)
        if (tmp_path / "run.json").exists():
            break
        assert "No space left on device" in done.stderr
        errors += done.stderr
    for name in "variant_scores.tsv", "variant_scores.shuffled.tsv", "peak_scores.tsv":
        assert name in errors


@pytest.mark.parametrize(
    ("flags", "centre", "summit"), [([], "midpoint", 500), (["--centre", "summit"], "summit", 7)]
)
def test_peaks_are_centred_like_regions(tmp_path, flags, centre, summit):
    peaks = tmp_path / "peaks.bed"
    peaks.write_text("chr1\t2000\t3000\tp\t0\t+\t2000\t3000\t255,0,0\t7\n")
    done = attempt(tmp_path / "out", table(VCF), "--peaks", peaks, *flags)
    result = Result(tmp_path / "out", done.stderr)
    assert result.inputs["centre"] == centre
    assert f"centred on {centre}s" in result.log
    assert result.rows("peak_scores.tsv")[0]["summit"] == str(summit)


def test_explaining_a_variant_in_a_repeat_warns(tmp_path):
    genome = tmp_path / "repeat.fa"
    genome.write_text(">chr1\n" + "CA" * 500 + "\n")
    command = [*COMMAND[:4], "-g", genome, "-v", "/dev/stdin", "--shap", "-o", tmp_path / "out"]
    rows = table(VCF, [Site("chr1", 501, "C", "G", "v")])
    done = subprocess.run(command, input=rows, cwd=FIXTURES, capture_output=True, text=True)
    assert done.returncode == 0
    assert "warning: for 1 sequence, half or more of the shuffles equal" in done.stderr
