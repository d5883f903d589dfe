"""Simulates sequence with planted motifs, trains a small BPNet on it, and writes models/demo.

With --no-gata1 it trains the second cell type instead, in which GATA1's sites draw no reads.
"""

from __future__ import annotations

import argparse
from pathlib import Path

import numpy as np
import tensorflow as tf
from simulation import INPUT_LENGTH, OUTPUT_LENGTH, background, simulate_peak, training_set
from tensorflow.keras import layers

DEMO = Path(__file__).resolve().parent / "demo"
SECOND_MODEL = DEMO.with_name("demo-study") / "no-gata1.h5"
FILTERS, DILATED_LAYERS, EPOCHS = 24, 4, 12
CONTIGS, PEAKS_PER_CONTIG, PEAK_SPACING = ("chr1", "chr2"), 60, 1000


def build_bpnet() -> tf.keras.Model:
    sequence = layers.Input((INPUT_LENGTH, 4), name="sequence")
    x = layers.Conv1D(FILTERS, 15, activation="relu", name="motifs")(sequence)
    for i in range(1, DILATED_LAYERS + 1):
        y = layers.Conv1D(FILTERS, 3, dilation_rate=2**i, activation="relu", name=f"dilated_{i}")(x)
        x = layers.add([y, layers.Cropping1D(2**i)(x)])
    profile = layers.Conv1D(2, 25, name="profile_head")(x)
    margin = (profile.shape[1] - OUTPUT_LENGTH) // 2
    outputs = [
        layers.Cropping1D(margin, name="profile_predictions")(profile),
        layers.Dense(1, name="logcounts_predictions")(layers.GlobalAveragePooling1D()(x)),
    ]
    return tf.keras.Model(sequence, outputs, name="demo")


def multinomial_loss(reads: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
    """Over both strands together, and without the term that depends on the reads alone."""
    return -tf.reduce_sum(reads * (logits - tf.reduce_logsumexp(logits, (1, 2), True)), (1, 2))


def train(random: np.random.RandomState, absent: str = "") -> tf.keras.Model:
    sequences, reads = training_set(random, absent)
    logcounts = np.log1p(reads.sum((1, 2)))

    model = build_bpnet()
    # Starting at the mean spares the trunk from learning a large constant.
    model.get_layer("logcounts_predictions").bias.assign([logcounts.mean()])
    batch = 32
    schedule = tf.keras.optimizers.schedules.CosineDecay(0.006, EPOCHS * len(reads) // batch)
    model.compile(tf.keras.optimizers.Adam(schedule), [multinomial_loss, "mse"], None, [1, 100])
    model.fit(sequences, [reads, logcounts], batch, EPOCHS, verbose=2, validation_split=0.05)
    return model


def write_table(name: str, rows: list[tuple]) -> None:
    (DEMO / name).write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))


def write_genome(random: np.random.RandomState) -> None:
    lines: list[tuple] = []
    peaks: list[tuple] = []
    sites: list[tuple] = []
    for chrom in CONTIGS:
        bases = background(random, (PEAKS_PER_CONTIG + 1) * PEAK_SPACING)
        for centre in range(PEAK_SPACING, len(bases), PEAK_SPACING):
            peak, left = simulate_peak(random, random.randint(2, 5)), centre - INPUT_LENGTH // 2
            bases[left : left + INPUT_LENGTH] = peak.bases
            name, signal = f"peak_{len(peaks) + 1}", sum(site[1].reads for site in peak.sites)
            peaks.append((chrom, centre - 200, centre + 200, name, 1000, ".", signal, -1, -1, 200))
            for start, motif, strand in peak.sites:
                end = start + len(motif.consensus)
                sites.append((chrom, left + start, left + end, motif.name, 0, strand))
        letters = "".join("ACGT"[base] for base in bases)
        lines += [(f">{chrom}",), *((letters[i : i + 80],) for i in range(0, len(letters), 80))]
    write_table("genome.fa", lines)
    write_table("peaks.bed", peaks)
    write_table("motifs.bed", sites)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-gata1", action="store_true")
    no_gata1 = parser.parse_args().no_gata1

    tf.config.threading.set_intra_op_parallelism_threads(1)  # sums in one order, so runs repeat
    tf.config.threading.set_inter_op_parallelism_threads(1)
    tf.keras.utils.set_random_seed(1)
    if no_gata1:
        train(np.random.RandomState(3), "GATA1").save(SECOND_MODEL, include_optimizer=False)
    else:
        DEMO.mkdir(exist_ok=True)
        write_genome(np.random.RandomState(2))
        train(np.random.RandomState(3)).save(DEMO / "model.h5", include_optimizer=False)


if __name__ == "__main__":
    main()
