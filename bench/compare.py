"""Compares two builds of clift: every bit of their results, or their speed.

It needs the packages in tests/python/requirements.txt, and none of the peers.
"""

from __future__ import annotations

import argparse
import shutil
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

import bpnet
from checkpoint import RESNET_18_CIFAR, RESNET_50, Network, write_checkpoint
from program import CORES, ROOT, Clift, Command, read_genome

sys.path.append(str(ROOT / "tests" / "compat"))

import command_lines
import outputs

Cases = Iterator[tuple[str, str]]  # names and command lines

WIDE = "chrombpnet-512"
PEAKS = "-g genome/genome.fa -r genome/peaks.bed"
# Models by name: their flags, and whether they have counts and profile heads.
FIXTURE_MODELS = {
    "bpnet": ("-m models/bpnet --input-data genome/control.json", True),
    "perstrand": (command_lines.SMOOTHED, True),
    "twotask": (command_lines.TWO_TASKS, True),
    "full": ("-m models/chrombpnet-full.keras", True),
    "folds": ("-m folds.tar", True),
    **{
        name: (f"-m models/{name}.h5", False)
        for name in ("pooled", "branched", "activations", "operators", "keras3")
    },
}
REFERENCE_MODELS = {
    "bpnet-control": ("-m models/bpnet-control --input-data genome/control.json", True),
    "bpnet-plain": ("-m models/bpnet-plain", True),
    "bpnet-perstrand": ("-m models/bpnet-perstrand --input-data genome/perstrand.json", True),
    "chrombpnet-bias": ("-m models/chrombpnet-bias.h5", True),
    "chrombpnet-small": ("-m models/chrombpnet-small.h5", True),
    "deepstarr": ("-m models/deepstarr.model.h5", False),
}


def dna_cases(name: str, model: str, has_profile: bool, regions: str, variants: str) -> Cases:
    """In float32, since float16 would hide a change in the last bits."""
    job, exact = f"{model} {regions} -o out", "--dtype float32"
    yield f"{name}-shap", f"shap {job} {exact} --shuffles 3 --stderr --bigwig"
    yield f"{name}-predict", f"predict {job}"
    yield f"{name}-ism", f"ism {job} {exact} --window 12"
    yield f"{name}-ism-full", f"ism {job} {exact} --window 2 --full"
    if has_profile:
        yield f"{name}-predict-rc", f"predict {job} --rc-average --bigwig"
        yield f"{name}-footprint", f"footprint {job} {command_lines.MOTIFS}"
        job = job.replace(" -r ", " --peaks ")
        yield (
            f"{name}-variants",
            f"variants {job} {exact} -v {variants} --null 2 --shap --shuffles 2",
        )


def own_cases() -> Cases:
    yield from command_lines.WRITING.items()
    for name, model in FIXTURE_MODELS.items():
        yield from dna_cases(f"fixture-{name}", *model, PEAKS, "inputs/variants.tsv")
    for name, flags in ("perstrand", "--per-strand"), ("twotask", "--task 1"):
        job = f"{FIXTURE_MODELS[name][0]} {PEAKS} {flags} --dtype float32 -o out"
        yield f"fixture-{name}-shap-heads", f"shap {job} --heads profile,counts"
        yield f"fixture-{name}-ism-heads", f"ism {job} --heads profile,counts"
    yield "fixture-pooled-shap-heads", f"shap -m models/pooled.h5 {PEAKS} --heads activity:2 -o out"
    for name, size in {"tf1-r18": 32, "tf2-sk-se": 40, "tf2-basic": 18}.items():
        job = f"-m simclr/ckpt-{name} --image-size {size} -i simclr/images --train simclr/images"
        yield f"fixture-{name}-eval", f"eval {job} -k 3 -o out"
    regions = "-g demo/genome.fa -r few.bed"
    yield from dna_cases("demo", "-m demo/model.h5", True, regions, "few.tsv")


def reference_cases() -> Cases:
    for name, model in REFERENCE_MODELS.items():
        yield from dna_cases(
            f"reference-{name}", *model, "-g genome/genome.fa -r few.bed", "few.tsv"
        )
    wide = f"-m {WIDE}.h5 -g genome/genome.fa -r one.bed -o out"
    yield "reference-wide-shap", f"shap {wide} --shuffles 1 --dtype float32"
    yield "reference-wide-ism", f"ism {wide} --window 2 --dtype float32"
    for name, size in {"r18-cifar": 32, "r50-sk": 64, "tf2-r18": 64}.items():
        job = f"-m simclr/ckpt-{name} --image-size {size} -i simclr/images"
        yield f"reference-{name}-eval", f"eval {job} -o out"
    job = "-m simclr/ckpt-r18-pretrain --image-size 32 -i simclr/tfds --train-split test"
    yield "reference-tfds-eval", f"eval {job} -o out"
    yield "reference-resnet-18-eval", "eval -m resnet-18 --image-size 32 -i simclr/images -o out"


def substitution(bases: str, at: int) -> tuple[str, str]:
    return bases[at], "ACGT"["ACGT".find(bases[at]) - 1]


def write_few_rows(folder: Path, genome: Path, peaks: Path) -> None:
    """Three peaks, with a substitution, a deletion and an insertion."""
    lines, contigs = peaks.read_text().splitlines(keepends=True)[:3], read_genome(genome)
    (folder / "few.bed").write_text("".join(lines))
    (folder / "one.bed").write_text(lines[0])
    with (folder / "few.tsv").open("w") as file:
        for i, (contig, start, *_) in enumerate(map(str.split, lines)):
            bases, at = contigs[contig], int(start) + 100
            base, other = substitution(bases, at)
            alleles = [(base, other), (bases[at : at + 3], base), (base, base + other * 2)][i]
            print(contig, at + 1, *alleles, f"variant_{i}", sep="\t", file=file)


def lay_out_own_inputs(folder: Path) -> None:
    command_lines.lay_out_inputs(folder)
    (folder / "demo").symlink_to(demo := ROOT / "models" / "demo")
    write_few_rows(folder, demo / "genome.fa", demo / "peaks.bed")


def lay_out_reference_inputs(reference: Path, folder: Path) -> None:
    for name in "genome", "models", "simclr":
        (folder / name).symlink_to(reference / name)
    (folder / "inputs").symlink_to(command_lines.HERE / "inputs")
    write_few_rows(folder, reference / "genome/genome.fa", reference / "genome/peaks.bed")
    bpnet.write_random_chrombpnet(folder / f"{WIDE}.h5", filters=512, depth=8)
    write_checkpoint(folder / "resnet-18", Network(RESNET_18_CIFAR).tf1)


def results_of(program: Path, line: str, folder: Path, threads: int) -> outputs.Outputs:
    out = folder / "out"
    shutil.rmtree(out, ignore_errors=True)
    command_lines.run(program, line, folder, threads)
    plots = {path.name: np.array(path.read_text()) for path in out.rglob("*.svg")}
    return outputs.read(out) | plots


def changes(arguments: argparse.Namespace, line: str, folder: Path) -> Iterator[str]:
    for threads in 1, 2:
        try:
            old, new = (results_of(p, line, folder, threads) for p in arguments.programs)
        except RuntimeError as error:
            yield str(error).rstrip()
            return
        found = outputs.differences(old, new, tolerance=0)
        yield from (f"--threads {threads}: {name} {text}" for name, text in found.items())


def is_chosen(name: str, arguments: argparse.Namespace) -> bool:
    return any(part in name for part in arguments.cases or [""])


def bits(arguments: argparse.Namespace, scratch: Path) -> bool:
    """Returns whether every bit is the same."""
    suites: list[tuple[Cases, Callable[[Path], None]]] = [(own_cases(), lay_out_own_inputs)]
    if arguments.reference.is_dir():
        suites.append((reference_cases(), partial(lay_out_reference_inputs, arguments.reference)))
    else:
        print(f"there is no {arguments.reference}, so the reference models are left out")

    compared = different = 0
    for number, (cases, lay_out) in enumerate(suites):
        if not (chosen := {name: line for name, line in cases if is_chosen(name, arguments)}):
            continue
        (folder := scratch / str(number)).mkdir()
        lay_out(folder)
        command_lines.unpack_release(folder)  # for tracks and reports
        for name, line in chosen.items():
            if found := list(changes(arguments, line, folder)):
                print(name, *found, sep="\n  ", flush=True)
            compared, different = compared + 1, different + bool(found)
    if not compared:
        sys.exit(f"no case has {' or '.join(arguments.cases)} in its name")
    print(f"{different} of {compared} cases differ")
    return not different


def dna_job(command: str, model: str, rows: int, reference: Path, folder: Path) -> Command:
    """On windows spread over the reference genome's real sequence, as in the benchmark."""
    path, genome = reference / "models" / f"{model}.h5", reference / "genome"
    controls: Command = []
    if model == WIDE:
        bpnet.write_random_chrombpnet(path := folder / "wide.h5", filters=512, depth=8)
    elif model == "bpnet-control":
        path = path.with_suffix("")
        controls = [f"--control={genome}/control_{strand}.bw" for strand in ("plus", "minus")]

    contigs, length = read_genome(genome / "genome.fa"), bpnet.INPUT_LENGTH
    with (folder / "rows").open("w") as file:
        for i, start in enumerate(np.linspace(0, 100_000 - length, rows + 2, dtype=int)[1:-1]):
            contig, centre = f"chr{1 + i % 2}", start + length // 2
            if command != "variants":
                print(contig, start, start + length, sep="\t", file=file)
            elif contigs[contig][centre] in "ACGT":
                alleles = substitution(contigs[contig], centre)
                print(contig, centre + 1, *alleles, f"variant_{i}", sep="\t", file=file)

    job: Command = [*command.split(), "-m", path, "-g", genome / "genome.fa"]
    if command == "variants":
        return [*job, "-v", folder / "rows", *["--no-control"] * bool(controls)]
    return [*job, "-r", folder / "rows", *controls]


def image_job(depth: int, rows: int, folder: Path) -> Command:
    variant, side = (RESNET_18_CIFAR, 32) if depth == 18 else (RESNET_50, 256)
    write_checkpoint(folder / "model", Network(variant).tf1)
    (folder / "images").mkdir()
    random = np.random.default_rng(0)
    for i in range(rows):
        patches = random.integers(0, 240, (8, 8, 3), np.uint8)
        pixels = patches.repeat(side // 8, 0).repeat(side // 8, 1)
        pixels += random.integers(0, 16, pixels.shape, np.uint8)
        Image.fromarray(pixels).save(folder / f"images/{i:07}.png", compress_level=1)
    size = str(variant.image_size)
    return ["eval", "-m", folder / "model", "-i", folder / "images", "--image-size", size]


def many_regions_job(rows: int, folder: Path) -> Command:
    """A tiny model, so that reading and writing take the time."""
    random, length = np.random.default_rng(0), 160
    model, genome, bed = folder / "tiny.h5", folder / "genome.fa", folder / "regions.bed"
    bpnet.write_random_chrombpnet(model, filters=8, depth=1, length=length)
    bases = random.choice(np.frombuffer(b"ACGT", np.uint8), rows * length)
    genome.write_bytes(b">chr1\n" + bases.tobytes() + b"\n")
    starts = random.permutation(rows) * length
    bed.write_text("".join(f"chr1\t{start}\t{start + length}\n" for start in starts))
    return ["shap", "-m", model, "-g", genome, "-r", bed, "--shuffles", "1", "--bigwig"]


def timed_jobs(reference: Path) -> Iterator[tuple[str, Callable[[Path], Command], int]]:
    """The benchmark's cases, sized to take a few seconds each, and their threads."""
    cores, control, bias = len(CORES), "bpnet-control", "chrombpnet-bias"
    rows_a_core = {
        "shap": {control: 16, bias: 8, WIDE: 1},
        "predict": {control: 700, bias: 300, WIDE: 12},
        "ism": {control: 9},
        "variants": {control: 280, bias: 140},
    }
    if reference.is_dir():
        for command, models in rows_a_core.items():
            for model, rows in models.items():
                words = f"{command} --shuffles 5" if (command, model) == ("shap", WIDE) else command
                job = partial(dna_job, words, model, rows * cores, reference)
                yield f"{command}-{model}", job, cores
        yield "start-up", partial(dna_job, "shap --shuffles 1", control, 1, reference), cores
        yield "threads-one-thread", partial(dna_job, "shap", control, 16, reference), 1
        one_region = partial(dna_job, "shap --shuffles 400", control, 1, reference)
        yield "threads-one-region", one_region, cores
    else:
        print(f"there is no {reference}, so the reference models are left out")
    yield "eval-resnet-18", partial(image_job, 18, 200 * cores), cores
    yield "eval-resnet-50", partial(image_job, 50, 16 * cores), cores
    yield "regions", partial(many_regions_job, 4000 * cores), cores


def speed(arguments: argparse.Namespace, scratch: Path) -> None:
    chosen = [case for case in timed_jobs(arguments.reference) if is_chosen(case[0], arguments)]
    if not chosen:
        sys.exit(f"no case has {' or '.join(arguments.cases)} in its name")
    print(f"{'case':26} {'old s':>7} {'new s':>7}  old/new (range)      old MB  new MB")
    for name, make_job, threads in chosen:
        (folder := scratch / name).mkdir()
        job, programs = make_job(folder), [Clift(path, folder) for path in arguments.programs]
        seconds: list[list[float]] = [[], []]
        megabytes = [0.0, 0.0]
        for turn in range(arguments.repeats * (5 if name == "start-up" else 1)):
            for side in (1, 0) if turn % 2 else (0, 1):  # so that neither always goes first
                usage = programs[side].run(job, threads)
                seconds[side].append(usage.seconds)
                megabytes[side] = max(megabytes[side], usage.megabytes)
        ratios = [old / new for old, new in zip(*seconds, strict=True)]
        print(
            f"{name:26} {median(seconds[0]):7.3f} {median(seconds[1]):7.3f} "
            f" {median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f}) "
            f"{megabytes[0]:7.0f} {megabytes[1]:7.0f}",
            flush=True,
        )
        shutil.rmtree(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add, reference = parser.add_argument, ROOT.parent / "shared" / "reference"
    add("old", type=Path, metavar="OLD_CLIFT")
    add("new", type=Path, metavar="NEW_CLIFT")
    add("mode", choices=["bits", "speed"], help="bits exits with 1 if any result differs")
    add("cases", nargs="*", metavar="CASE", help="a name, or a part of some (default: all)")
    add("--reference", type=Path, default=reference, help="default: ../shared/reference")
    add("--repeats", type=int, default=4, metavar="N", help="of each timing (default: 4)")
    arguments = parser.parse_args()

    arguments.programs = [arguments.old.resolve(), arguments.new.resolve()]
    arguments.reference = arguments.reference.resolve()
    for tool in arguments.programs + ["taskset", "time"] * (arguments.mode == "speed"):
        if not shutil.which(tool):
            parser.error(f"the program {tool} is missing")
    if arguments.repeats < 1:
        parser.error("--repeats takes 1 or more")
    with TemporaryDirectory() as scratch:
        if arguments.mode == "speed":
            speed(arguments, Path(scratch))
        elif not bits(arguments, Path(scratch)):
            sys.exit(1)


if __name__ == "__main__":
    main()
