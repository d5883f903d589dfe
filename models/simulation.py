"""Random sequence with planted motifs, and the reads that they draw."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

INPUT_LENGTH, OUTPUT_LENGTH = 600, 400
TRAINING_PEAKS = 6000
BACKGROUND_READS = 0.03  # per base and strand
IUPAC = dict(A="A", C="C", G="G", T="T", R="AG", Y="CT", S="CG", W="AT")


class Motif(NamedTuple):
    name: str
    consensus: str
    reads: float  # on each strand
    offset: int  # reads pile up this far from the centre, on the 5' side of each strand
    spread: float


MOTIFS = (
    Motif("CTCF", "CCASYAGRGGGC", reads=70, offset=20, spread=8),
    Motif("GATA1", "WGATAAGR", reads=40, offset=8, spread=4),
    Motif("AP-1", "ATGASTCAT", reads=50, offset=13, spread=6),
)


@dataclass
class Peak:
    """A window of input length. Bases are 0 to 3, and sites are (start, motif, strand)."""

    bases: np.ndarray
    sites: list[tuple[int, Motif, str]]


def background(random: np.random.RandomState, length: int) -> np.ndarray:
    return random.choice(4, length, p=[0.28, 0.22, 0.22, 0.28])


def simulate_peak(random: np.random.RandomState, site_count: int) -> Peak:
    """Plants sites in the central 300 bases, each in a slot of its own."""
    peak = Peak(background(random, INPUT_LENGTH), [])
    for slot in sorted(random.choice(6, site_count, replace=False)):
        motif, strand = MOTIFS[random.randint(len(MOTIFS))], random.choice(["+", "-"])
        site = np.array(["ACGT".index(random.choice(list(IUPAC[c]))) for c in motif.consensus])
        start = INPUT_LENGTH // 2 - 150 + 50 * slot + random.randint(50 - len(site))
        peak.bases[start : start + len(site)] = site if strand == "+" else 3 - site[::-1]
        peak.sites.append((start, motif, strand))
    return peak


def simulate_reads(random: np.random.RandomState, peak: Peak, absent: str = "") -> np.ndarray:
    """Read counts on both strands of the output window, in cells that lack the factor `absent`."""
    positions = np.arange(OUTPUT_LENGTH)[:, None] + (INPUT_LENGTH - OUTPUT_LENGTH) // 2
    rate = np.full((OUTPUT_LENGTH, 2), BACKGROUND_READS)
    for start, motif, _ in peak.sites:
        if motif.name == absent:
            continue
        summits = start + len(motif.consensus) / 2 + np.array([-motif.offset, motif.offset])
        shape = np.exp(-0.5 * ((positions - summits) / motif.spread) ** 2)
        rate += motif.reads * shape / shape.sum(0)
    return random.poisson(rate).astype(np.float32)


def training_set(random: np.random.RandomState, absent: str = "") -> tuple[np.ndarray, np.ndarray]:
    """One-hot sequences and their reads, with positions before channels."""
    peaks = [simulate_peak(random, random.randint(5)) for _ in range(TRAINING_PEAKS)]
    sequences = np.eye(4, dtype=np.float32)[[peak.bases for peak in peaks]]
    return sequences, np.array([simulate_reads(random, peak, absent) for peak in peaks])
