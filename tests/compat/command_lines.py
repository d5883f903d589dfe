"""The command lines of release 0.1.0, and how to run them. bench/compare.py uses them too.

Between them they have every flag of every command. `-m|--model` stands for both spellings.
"""

from __future__ import annotations

import subprocess
import tarfile
from pathlib import Path
from typing import Any

import h5py

HERE = Path(__file__).resolve().parent
FIXTURES = HERE.parent / "fixtures"
RELEASE = HERE / "release.tar.xz"

NOBIAS_FILE = "models/chrombpnet-nobias.h5"
CHECKPOINT = "simclr/ckpt-tf1-sk-se"
NOBIAS = f"-m|--model {NOBIAS_FILE}"
ARCHIVE = "-m folds.tar --member *fold[12]*"
WITH_JSON = f"-m {NOBIAS_FILE} --model-json nobias.json"
POOLED = "-m models/pooled.h5 --model-json models/pooled.json"
ZEROS = "-m models/bpnet.h5 --no-control"
SMOOTHED = """-m models/bpnet-perstrand.h5 --control genome/control_plus.bw --smooth 3,21
    --control genome/control_minus.bw"""
TWO_TASKS = "-m models/bpnet-twotask.h5 --input-data genome/twotask.json"
GENOME = "-g genome/genome.fa"
PEAKS = f"{GENOME} -r inputs/peaks.bed"
EDGE = f"{GENOME} -r inputs/edge.bed"
FASTA = "--fasta inputs/sequences.fa"
MOTIFS = "--motifs inputs/motifs.tsv"
VARIANTS = f"{GENOME} -v inputs/variants.tsv"
SIZES = "inputs/chrom.sizes"
BOTH_GENOME = "-g|--genome genome/genome.fa"
BOTH_PEAKS = f"{BOTH_GENOME} -r|--regions inputs/peaks.bed"
OUT = "-o|--output out"
PREFIX = "-op|--output-prefix out/x"
SCORER = f"{NOBIAS} {BOTH_GENOME} -s|--chrom_sizes {SIZES} -o|--out_prefix out/x"

# The release left a finished, a sharded and an interrupted folder of each.
JOBS = {
    "shap": f"shap {NOBIAS} {BOTH_PEAKS} --bigwig {OUT}",
    "predict": f"predict {NOBIAS} {BOTH_PEAKS} --bigwig {OUT}",
    "ism": f"ism {NOBIAS} {BOTH_PEAKS} --window 20 --bigwig {OUT}",
    "variants": f"""variants {NOBIAS} {BOTH_GENOME} -v|--variants inputs/variants.tsv --null 2
        --peaks inputs/peaks.bed --shap --heads counts {OUT}""",
    "footprint": f"footprint {NOBIAS} {BOTH_PEAKS} {MOTIFS} {OUT}",
    "eval": f"""eval -m|--model {CHECKPOINT} -i|--images simclr/images --train simclr/images
        -k|--neighbours|--neighbors 3 {OUT}""",
}

# A finished and an interrupted folder of each.
LEGACY_JOBS = {
    "bpnet-shap": f"""bpnet-shap -g|--reference-genome genome/genome.fa {NOBIAS}
        -b|--bed-file inputs/peaks.bed -o|--output-directory out""",
    "bpnet-predict": f"""bpnet-predict --reference-genome genome/genome.fa -s|--chrom-sizes {SIZES}
        --input-data inputs/plain.json --model {NOBIAS_FILE} --output-window-size 196
        --output-dir out""",
    "contribs_bw": f"""chrombpnet contribs_bw -m|--model-h5 {NOBIAS_FILE} {BOTH_PEAKS}
        -c|--chrom-sizes {SIZES} {PREFIX}""",
    "pred_bw": f"""chrombpnet pred_bw -cmb|--chrombpnet-model-nb {NOBIAS_FILE} {BOTH_PEAKS}
        -c|--chrom-sizes {SIZES} {PREFIX}""",
    "footprints": f"""chrombpnet footprints -m|--model-h5 {NOBIAS_FILE} {BOTH_PEAKS}
        -fl|--chr-fold-path inputs/fold.json -pwm_f|--motifs-to-pwm inputs/motifs.tsv
        -bs|--batch-size 8 {PREFIX}""",
    "variant-scorer": f"""variant-scorer {SCORER} -l|--list inputs/variants.tsv -n|--num_shuf 2
        -p|--peaks inputs/peaks.bed""",
}

# A finished folder of each. These may read those above, under finished/.
OPTIONS = {
    "shap-folds": f"shap {ARCHIVE} {FASTA} --heads counts --stderr --dtype float32 -o out",
    "shap-smoothed": f"""shap {SMOOTHED} {EDGE} --edge pad --tile --per-strand --heads profile
        --shuffles 3 --seed 7 -o out""",
    "shap-task": f"shap {TWO_TASKS} {PEAKS} --task 1 --heads counts --dtype float16 -o out",
    "shap-zeros": f"shap {ZEROS} {EDGE} --edge pad --heads counts --overwrite -o out",
    "shap-outputs": f"shap {POOLED} {EDGE} --edge pad -o out",
    "predict-folds": f"predict {ARCHIVE} {FASTA} --rc-average -o out",
    "predict-smoothed": f"predict {SMOOTHED} {EDGE} --edge pad --tile --per-strand -o out",
    "predict-tasks": f"predict {TWO_TASKS} {PEAKS} --edge error --bigwig -o out",
    "predict-zeros": f"predict {ZEROS} {PEAKS} --edge skip --overwrite -o out",
    "predict-outputs": f"predict {POOLED} {PEAKS} -o out",
    "ism-folds": f"ism {ARCHIVE} {FASTA} --window 10 --heads counts --dtype float32 -o out",
    "ism-smoothed": f"ism {SMOOTHED} {EDGE} --edge pad --tile --per-strand --window 70 -o out",
    "ism-task": f"ism {TWO_TASKS} {PEAKS} --task 1 --window 10 --full -o out",
    "ism-zeros": f"ism {ZEROS} {PEAKS} --window 10 --overwrite -o out",
    "ism-outputs": f"ism {POOLED} {PEAKS} --window 10 -o out",
    "variants-folds": f"""variants {ARCHIVE} {VARIANTS} --null-total 5 --null-seed 3
        --peaks genome/peaks.bed --max-peaks 4 --schema chrombpnet -o out""",
    "variants-smoothed": f"""variants {SMOOTHED} {GENOME} -v inputs/variants.vcf --edge pad --shap
        --per-strand --heads profile --shuffles 3 --seed 7 -o out""",
    "variants-task": f"variants {TWO_TASKS} {VARIANTS} --task 1 --profiles --dtype float32 -o out",
    "variants-zeros": f"""variants {ZEROS} {GENOME} -v inputs/mismatches.tsv --allow-mismatch
        --forward-only --overwrite -o out""",
    **{
        f"variants-{schema}": f"""variants {WITH_JSON} {GENOME} -v inputs/variants.{schema}
            --schema {schema} -o out"""
        for schema in ("original", "plink", "plink2", "bed")
    },
    "footprint-folds": f"footprint {ARCHIVE} {FASTA} {MOTIFS} -o out",
    "footprint-smoothed": f"footprint {SMOOTHED} {EDGE} --edge pad {MOTIFS} -o out",
    "footprint-tasks": f"footprint {TWO_TASKS} {PEAKS} {MOTIFS} -o out",
    "footprint-zeros": f"footprint {ZEROS} {PEAKS} {MOTIFS} --overwrite -o out",
    "footprint-json": f"footprint {WITH_JSON} {PEAKS} {MOTIFS} -o out",
    "eval-splits": f"""eval -m {CHECKPOINT} -i splits --split val --train-split train -k 3
        --probe-l2 2 --ignore-classifier --overwrite -o out""",
    "eval-size": """eval -m simclr/ckpt-tf1-linear -i simclr/images --image-size 34
        --proj-selector -1 --optimizer lars --weight-decay 0.001 -o out""",
    "eval-losses": """eval -m simclr/ckpt-tf1-pretrain -i simclr/images --eval-batch-size 5
        --optimizer momentum|adam --weight-decay 0.001 --temperature 0.2 -o out""",
    "tracks-shap": f"tracks finished/shap {OUT}",
    "tracks-predict": f"tracks finished/predict {BOTH_GENOME} -o out",
    "tracks-ism": "tracks finished/ism --overwrite -o out",
    "tracks-legacy": f"tracks finished/bpnet-shap -c|--chrom-sizes {SIZES} -o out",
    **{
        f"report-{job}": f"report finished/{job} -o out/report.html"
        for job in [*JOBS, "bpnet-shap"]
    },
    "report-top": "report finished/shap --top 1 --rank-by profile -o|--output out/top.html",
    "report-rows": "report finished/shap --row 2 --show chr2:2500-2600 -o out/rows.html",
    "bpnet-shap-flags": f"""bpnet-shap {GENOME} -m models/bpnet-twotask.h5 -b inputs/peaks.bed
        --input-data genome/twotask.json -t|--task-id 1 -c|--chroms chr2 --input-seq-len 180
        --control-len 100 --control-smoothing 7.0 81 --num-shuffles 3 --seed 7 --orig-multi-loss
        --generate-shap-bigWigs -s|--chrom-sizes {SIZES} -o out""",
    "bpnet-shap-null": f"""bpnet-shap {GENOME} -m {NOBIAS_FILE} --bed-f=inputs/peaks.bed --sample 1
        --presort-bed-file --gen-null-dist --automate-filenames --time-zone UTC -o out""",
    "bpnet-predict-flags": f"""bpnet-predict --reference-genome genome/genome.fa -s {SIZES}
        --input-data genome/smoothed.json --model models/bpnet-perstrand.h5 --chroms chr2
        --input-seq-len 160 --output-len 80 --output-window-size 80 --batch-size 8
        --sequence-generator-name BPNet --orig-multi-loss --set-bias-as-zero
        --generate-predicted-profile-bigWigs --test-indices-file None --output-dir out""",
    "bpnet-predict-rows": f"""bpnet-predict --reference-genome genome/genome.fa -s {SIZES}
        --input-data inputs/plain.json --model {NOBIAS_FILE} --output-window-size 50 --chroms None
        --test-indices-file inputs/indices.txt --reverse-complement-average --automate-filenames
        --time-zone UTC --output-dir out""",
    "contribs_bw-flags": f"""chrombpnet contribs_bw -m {NOBIAS_FILE} {PEAKS} -c {SIZES} -op out/x
        -pc|--profile-or-counts counts -os|--output-prefix-stats out/stats.txt -t|--tqdm 0
        -d|--debug-chr chr2""",
    "pred_bw-flags": f"""chrombpnet pred_bw -cm|--chrombpnet-model models/chrombpnet-full.h5
        -bm|--bias-model {NOBIAS_FILE} {PEAKS} -c {SIZES} -bw|--bigwig genome/control_plus.bw
        -os|--output-prefix-stats out/stats.txt -t|--tqdm 0 -d|--debug-chr chr1 -bs|--batch-size 8
        -op out/x""",
    "variant-scorer-flags": f"""variant-scorer {SCORER} -l inputs/mismatches.tsv --allow-mismatch
        -sc|--schema chrombpnet -t|--total_shuf 5 -p genome/peaks.bed -mp|--max_peaks 4
        -pg|--peak_genome genome/genome.fa -ps|--peak_chrom_sizes {SIZES} -c|--chrom chr1
        -r|--random_seed 3 -fo|--forward_only --no_hdf5 -li|--lite -bs|--batch_size 8 -b|--bias x
        -nc|--num_chunks 2 -st|--shap_type counts --merge""",
    "variant-scorer-script": f"""python -u src/variant_scoring.py {SCORER} -l inputs/variants.bed
        -sc bed -n 0""",
}

WRITING = JOBS | LEGACY_JOBS | OPTIONS

CPU = "--expected cpu --rows 2"
TIMING = "--seconds 0.01 --rows 1"
BENCH_KEYS = """device job precision rows_per_second dense_limit_share speedup_over_cpu
    error_against_cpu agrees peak_gflops"""

# Lines that only print, with names and figures that they must print.
PRINTING = {
    "-V|--version": "clift",
    "-h|--help|-?|help": "shap predict ism variants footprint eval merge tracks report",
    "devices": "cpu",
    "inspect models/bpnet.h5": "BPNet main_conv_0 1384",
    f"inspect {NOBIAS} --model-json nobias.json": "ChromBPNet",
    "inspect folds.tar --member *fold2*": "fold2",
    "inspect simclr/ckpt-tf1-linear --image-size 34 --proj-selector -1": "SimCLR 34",
    "validate -m|--model models/bpnet.h5 --expected expected/bpnet.h5": "logits counts_hyp",
    "validate --expected finished/bpnet-shap": "counts profile",
    f"validate {ARCHIVE} {FASTA} {CPU} --heads profile --precision fast": "profile_hyp",
    f"validate {SMOOTHED} {BOTH_PEAKS} {CPU} --per-strand --shuffles 3 --seed 7": "profile_hyp",
    f"validate {TWO_TASKS} {PEAKS} {CPU} --task 1": "counts_hyp",
    f"validate {ZEROS} {EDGE} --edge pad {CPU}": "counts_hyp",
    f"validate {WITH_JSON} {PEAKS} {CPU}": "counts_hyp",
    f"""validate -m simclr/ckpt-tf1-linear --image-size 34 --proj-selector -1 -i|--images splits
        --split val {CPU}""": "hidden logits",
    f"bench {NOBIAS} --model-json nobias.json --job shap --json {TIMING}": BENCH_KEYS,
    f"bench -m folds.tar --member *fold2* --job predict {TIMING}": "predict",
    f"bench -m simclr/ckpt-tf1-linear --image-size 34 --proj-selector -1 {TIMING}": "predict",
}

WITHOUT_DEVICE = "merge", "tracks", "report", "inspect", "devices", "help", "-"


def spellings(line: str) -> list[str]:
    """The line with the first of each choice, then with the second, and so on."""
    choices = [word.split("|") for word in line.split()]
    count = max(map(len, choices))
    return [" ".join(words[min(i, len(words) - 1)] for words in choices) for i in range(count)]


def arguments(line: str, threads: int = 2) -> list[str]:
    words = spellings(line)[0].split()
    if words[0].startswith(WITHOUT_DEVICE):
        return words
    precision = [] if "--precision" in words else ["--precision", "exact"]
    return [*words, "--device", "cpu", "--threads", str(threads), *precision]


def run(
    clift: str | Path, line: str, folder: Path, threads: int = 2, status: int = 0, **options: Any
) -> str:
    """Returns the standard output."""
    command = [str(clift), *arguments(line, threads)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, **options)
    if done.returncode != status:
        raise RuntimeError(f"{' '.join(command)} gave status {done.returncode}:\n{done.stderr}")
    return done.stdout


def lay_out_inputs(folder: Path) -> None:
    """The lines name their inputs by relative paths, so that results record no machine's."""
    (folder / "splits" / "val").mkdir(parents=True)
    links = {name: FIXTURES / name for name in ("genome", "models", "simclr", "expected")}
    links["inputs"] = HERE / "inputs"
    links["splits/train"] = FIXTURES / "simclr/images"
    links["splits/val/1_stripes"] = FIXTURES / "simclr/images/1_stripes"
    for name, target in links.items():
        (folder / name).symlink_to(target)

    with h5py.File(FIXTURES / NOBIAS_FILE) as model:
        (folder / "nobias.json").write_text(model.attrs["model_config"])
    with tarfile.open(folder / "folds.tar", "w") as archive:
        for fold, suffix in enumerate(["", "-fold1", "-fold2"]):
            archive.add(FIXTURES / f"models/chrombpnet-nobias{suffix}.h5", f"fold{fold}/nobias.h5")


def unpack_release(folder: Path) -> None:
    """Makes finished/, sharded/ and interrupted/, with a folder for each name above."""
    with tarfile.open(RELEASE) as archive:
        for member in archive:
            if content := archive.extractfile(member):
                (folder / member.name).parent.mkdir(parents=True, exist_ok=True)
                (folder / member.name).write_bytes(content.read())
