"""A model of DNA and its inputs: as files for clift, and as arrays for the peers."""

from __future__ import annotations

from pathlib import Path
from tempfile import NamedTemporaryFile

import h5py
import numpy as np

import bpnet
import bpnet_lite
from networks import SequenceNetwork
from program import Command
from race import Context

WIDE = "chrombpnet-512"  # made up here; the other models are trained ones
LITE = "bpnet-lite-example"
CONTIGS, CONTIG_LENGTH = ("chr1", "chr2"), 100_000  # the reference genome's real sequence
SHUFFLES = 20

Window = tuple[str, int]  # its contig and start


def passes(shuffles: int) -> int:
    """One forward for the sequence; for each reference, one forward and one back for each head."""
    return 1 + 3 * shuffles


def one_hot(bases: np.ndarray) -> np.ndarray:
    return np.eye(5, 4, dtype=np.float32)[bases]


def spread(count: int) -> list[Window]:
    """Evenly over the real sequence."""
    starts = np.linspace(0, CONTIG_LENGTH - bpnet.INPUT_LENGTH, count + 2, dtype=int)[1:-1]
    return [(CONTIGS[i % 2], int(start)) for i, start in enumerate(starts)]


class Regions:
    """The arrays are those of the reference peaks, as TensorFlow was given them."""

    def __init__(self, context: Context, model_path: Path) -> None:
        self.scratch, self.model_path = context.clift.scratch, model_path
        self.genome = context.reference / "genome" / "genome.fa"
        self.controls: Command = []
        self.shap_options: Command = []
        with h5py.File(context.reference / "expected" / "bpnet-control.h5") as file:
            self.peaks: list[Window] = list(zip(file["chrom"].asstr(), file["start"], strict=True))
            self.x, self.references = one_hot(file["bases"][()]), one_hot(file["references"][0])
            self.control_arrays = file["control_profile"][()], file["control_counts"][()]

    def write(self, rows: list[tuple[object, ...]]) -> Path:
        with NamedTemporaryFile("w", dir=self.scratch, delete=False) as file:
            file.writelines("\t".join(map(str, row)) + "\n" for row in rows)
        return Path(file.name)

    def job(self, command: str, windows: list[Window], *options: str) -> Command:
        bed = self.write([(contig, at, at + bpnet.INPUT_LENGTH) for contig, at in windows])
        inputs: Command = ["-m", self.model_path, "-g", self.genome, "-r", bed, *self.controls]
        return [command, *inputs, *options, *(self.shap_options if command == "shap" else [])]


class Workload(Regions):
    """With a BPNet or ChromBPNet, and its twin for the peers."""

    def __init__(self, context: Context, name: str) -> None:
        reference = context.reference
        paths = {
            WIDE: context.clift.scratch / f"{name}.h5",
            LITE: reference.parent / "wild" / "models" / f"{name}.torch",
        }
        super().__init__(context, paths.get(name, reference / "models" / f"{name}.h5"))
        if name == WIDE:
            bpnet.write_random_chrombpnet(self.model_path, filters=512, depth=8)
        model = (bpnet_lite.read if name == LITE else bpnet.read)(self.model_path)
        self.network, self.gflop = SequenceNetwork(model), model.flops() / 1e9

        if name == LITE:  # its own rule is too noisy to check the peers by
            self.shap_options = ["--shap-rule", "bpnet"]

        # What the controls add to each output.
        self.added = {name: np.zeros((len(self.x), 1, 1), "f") for name in ("logits", "logcounts")}
        if mix := model.control_weights:
            self.model_path = self.model_path.with_suffix("")  # the SavedModel, as users have it
            for strand in "plus", "minus":
                self.controls += ["--control", reference / "genome" / f"control_{strand}.bw"]
            profiles, counts = self.control_arrays
            self.added["logits"] = profiles @ mix[0]
            self.added["logcounts"] = np.logaddexp.reduce(counts, 1)[:, None, None] * mix[1]
