"""The races of marginalize against tangermeme's `marginalize` and `space`.

A row is one insertion into one region. tangermeme's network is spared its profile head.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from copy import deepcopy
from functools import partial
from itertools import product
from math import ceil

import numpy as np
import torch
from tangermeme.ersatz import substitute
from tangermeme.marginalize import marginalize as tangermeme_marginalize
from tangermeme.predict import predict
from tangermeme.space import space as tangermeme_space
from torch import Tensor, nn

from bpnet import INPUT_LENGTH
from networks import SequenceNetwork, channels_last, fuse
from program import CORES, Command, read_genome
from race import Arrays, Context, Trial, absolute, race, tune
from results import Outcome, over_peer
from workload import WIDE, Workload, one_hot, spread

BASES = "ACGT"
LIBRARY = 50  # motifs of 7 to 20 bases
GAPS = 100
ONE_PASS = "tangermeme, one pass a motif"

# Gives the changes in the log counts, as (insertions, regions).
Changes = Callable[[nn.Module, Tensor, int], Tensor]


class Counts(nn.Module):
    def __init__(self, network: SequenceNetwork, fused: bool) -> None:
        super().__init__()
        self.network = deepcopy(network)
        fuse(self.network, fused)

    def forward(self, x: Tensor) -> Tensor:
        return self.network.logcounts(self.network.body(channels_last(x[:, :, None]))).sum(1)


def summarise(changes: Tensor) -> Arrays:
    errors = changes.std(1) / changes.shape[1] ** 0.5
    return {"mean_change": changes.mean(1).numpy(), "standard_error": errors.numpy()}


class Backgrounds(Workload):
    """With a library of random motifs, and the regions on which the peers are checked and timed."""

    def __init__(self, context: Context, model: str) -> None:
        super().__init__(context, model)
        self.context = context
        self.batches = (1, 2, 4) if model == WIDE or context.quick else (1, 2, 4, 8, 16, 32)
        self.windows = spread(self.batches[-1])
        contigs = read_genome(self.genome)
        texts = (contigs[contig][at : at + INPUT_LENGTH] for contig, at in self.windows)
        bases = np.array([[BASES.find(base) for base in text] for text in texts])
        self.sequences = torch.from_numpy(one_hot(bases)).mT.to(torch.int8)
        random = np.random.default_rng(0)
        self.motifs = ["".join(random.choice(list(BASES), 7 + i % 14)) for i in range(LIBRARY)]

    def command(self, regions: int, motifs: list[str], *options: str) -> Command:
        library = self.write([(f"motif_{i}", motif) for i, motif in enumerate(motifs)])
        return self.job("marginalize", spread(regions), "--motifs", str(library), *options)

    def expected(self, motifs: list[str], file_name: str, *options: str) -> Arrays:
        clift = self.context.clift
        clift.run(self.command(len(self.windows), motifs, *options))
        table = np.genfromtxt(clift.output / file_name, delimiter="\t", names=True)
        return {name: table[name] for name in ("mean_change", "standard_error")}

    def trials(self, changes: Changes, insertions: int) -> Iterator[Trial]:
        def step(model: nn.Module, batch: int) -> Arrays:
            return summarise(changes(model, self.sequences, batch))

        for form, batch in product(("fused", "eager"), self.batches):
            run = partial(step, Counts(self.network, form == "fused"), batch)
            yield Trial(f"{form}, batch {batch}", run, insertions * len(self.windows))

    def regions_for(self, insertions: int) -> int:
        """Enough for a few seconds, and the same for each core."""
        rows = self.context.rows_for(30, self.gflop)
        return ceil(rows / insertions / len(CORES)) * len(CORES)


def marginalize(model: str, context: Context) -> Outcome:
    work = Backgrounds(context, model)
    motifs = work.motifs[:2]  # of odd and even length

    def plain(network: nn.Module, x: Tensor, batch: int) -> Tensor:
        run = partial(tangermeme_marginalize, network, x, batch_size=batch, device="cpu")
        return torch.stack([after - before for before, after in map(run, motifs)])

    backgrounds = predict(Counts(work.network, False), work.sequences, batch_size=1, device="cpu")

    def one_pass(network: nn.Module, x: Tensor, batch: int) -> Tensor:
        """`marginalize` predicts the backgrounds again for each motif, which a user can avoid."""
        run = partial(predict, network, batch_size=batch, device="cpu")
        return torch.stack([run(substitute(x, motif)) - backgrounds for motif in motifs])

    ways = {"tangermeme": plain, ONE_PASS: one_pass}
    peers = {name: work.trials(way, len(motifs)) for name, way in ways.items()}
    entrants = tune(context, peers, partial(absolute, work.expected(motifs, "marginals.tsv")))

    regions = work.regions_for(LIBRARY)
    job = work.command(regions, work.motifs)
    result = race(context, job, regions * LIBRARY, work.gflop, entrants)
    return Outcome(race=result, targets=[over_peer(5, result, name) for name in peers])


def space(model: str, context: Context) -> Outcome:
    """clift also inserts each motif of a pair alone, which is not counted as a row."""
    work = Backgrounds(context, model)
    pair, options = work.motifs[:2], ["--pair", "motif_0,motif_1", "--gaps"]
    strands = [(motif, motif[::-1].translate(str.maketrans(BASES, "TGCA"))) for motif in pair]
    gaps = [[GAPS - 1], [GAPS]]

    def changes(network: nn.Module, x: Tensor, batch: int) -> Tensor:
        run = partial(tangermeme_space, network, x, spacing=gaps, batch_size=batch, device="cpu")
        results = (run(list(motifs)) for motifs in product(*strands))
        return torch.cat([after.T - before for before, after in results])

    # In a long scan, space's pass on the backgrounds is negligible, so here it counts as a row.
    peers = {"tangermeme": work.trials(changes, 4 * (len(gaps) + 1))}
    expected = work.expected(pair, "spacing.tsv", *options, f"{GAPS - 1}:{GAPS}")
    entrants = tune(context, peers, partial(absolute, expected))

    last = 3 if context.quick else GAPS
    regions = work.regions_for(pairs := 4 * (last + 1))
    job = work.command(regions, pair, *options, f"0:{last}")
    result = race(context, job, regions * pairs, work.gflop, entrants)
    return Outcome(race=result, targets=[over_peer(5, result, "tangermeme")])
