"""DeepSHAP of a BPNet or a ChromBPNet in plain PyTorch, with no pass repeated.

clift-check runs this file too, where there may be no package but PyTorch.
"""

from __future__ import annotations

import torch
from torch import Tensor

from networks import SequenceNetwork, middle

HEADS = "counts", "profile"
RESCALE_MIN_DELTA = 1e-6


def profile_multipliers(logits: Tensor, reference_logits: Tensor) -> Tensor:
    """The mean of the two softmaxes, taken back through the centring of the logits."""
    p = (logits.flatten(1).softmax(1) + reference_logits.flatten(1).softmax(1)) / 2
    return (p - p.mean(1, keepdim=True)).view(reference_logits.shape)


def forward(network: SequenceNetwork, x: Tensor) -> tuple[list[tuple[Tensor, Tensor]], Tensor]:
    """Returns the input and output of each ReLU, and the logits."""
    seen = []

    def relu(z: Tensor) -> Tensor:
        seen.append((z, z.relu()))
        return seen[-1][1]

    return seen, network.logits(network.body(x.mT[:, :, None], relu))


def slope(at_x: tuple[Tensor, Tensor], at_reference: tuple[Tensor, Tensor]) -> Tensor:
    run = at_x[0] - at_reference[0]
    secant = (at_x[1] - at_reference[1]).div_(run)
    return torch.where(run.abs_() < RESCALE_MIN_DELTA, at_x[1].sign(), secant, out=secant)


def backward(network: SequenceNetwork, slopes: list[Tensor], m: Tensor) -> Tensor:
    """Takes multipliers from the end of the body to the input, overwriting `m`."""
    if network.relu_first:
        m.mul_(slopes[-1])
    slopes_of_blocks = slopes[:-1] if network.relu_first else slopes[1:]
    for block, conv in reversed(list(enumerate(network.dilated))):
        s = slopes_of_blocks[block]
        below = conv.transposed(m).mul_(s) if network.relu_first else conv.transposed(m * s)
        middle(below, m.shape[-1]).add_(m)
        m = below
    return network.first.transposed(m if network.relu_first else m.mul_(slopes[0]))[:, :, 0].mT


@torch.inference_mode()
def explain(
    network: SequenceNetwork, x: Tensor, references: Tensor, controls: Tensor, batch: int
) -> dict[str, Tensor]:
    """One forward pass for x; for each reference, one forward pass and one back for each head.

    x is (N, L, 4), and the references are (R * N, L, 4), by reference and then by sequence. `batch`
    of them run at a time; with several sequences, it must be N.
    """
    at_x, logits = forward(network, x)
    totals = {head: torch.zeros_like(x) for head in HEADS}

    for r in references.split(batch):
        at_references, reference_logits = forward(network, r)
        slopes = list(map(slope, at_x, at_references))
        top = {"counts": torch.empty_like(slopes[-1]), "profile": torch.zeros_like(slopes[-1])}
        top["counts"][:] = network.counts.kernel / slopes[-1].shape[-1]
        m = profile_multipliers(logits + controls, reference_logits).mT[:, :, None]
        middle(top["profile"], network.profile_span)[:] = network.profile.transposed(m)
        for head in HEADS:
            m = backward(network, slopes, top[head])
            totals[head] += (m - (m * r).sum(2, keepdim=True)).unflatten(0, (-1, len(x))).sum(0)
    return {head: total / (len(references) // len(x)) for head, total in totals.items()}
