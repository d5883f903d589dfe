"""Two peers for DeepSHAP: tangermeme, and a lean implementation that shares its passes.

Both take one sequence x (1, L, 4), its references (R, L, 4), and what the controls add to the
logits of x; references have no controls. Both give each head's hypothetical scores (1, L, 4).
"""

from __future__ import annotations

from tangermeme.deep_lift_shap import deep_lift_shap
from torch import Tensor, nn

from lean_shap import HEADS, explain, profile_multipliers
from networks import SequenceNetwork, channels_last
from race import Arrays


class Target(nn.Module):
    """One head as one number. tangermeme's batch holds copies of x, and then the references."""

    def __init__(self, network: SequenceNetwork, head: str, controls: Tensor) -> None:
        super().__init__()
        self.network, self.head, self.controls, self.relu = network, head, controls, nn.ReLU()

    def forward(self, x: Tensor) -> Tensor:
        h = self.network.body(channels_last(x[:, :, None]), self.relu)
        if self.head == "counts":
            return self.network.logcounts(h)
        logits = self.network.logits(h)
        of_x, of_references = logits.detach().chunk(2)
        m = profile_multipliers(of_x + self.controls, of_references)
        return (logits * m.repeat(2, 1, 1)).sum((1, 2))[:, None]


def tangermeme(
    network: SequenceNetwork, x: Tensor, references: Tensor, controls: Tensor, batch: int
) -> Arrays:
    return {
        head: deep_lift_shap(
            Target(network, head, controls),
            x.mT,
            references=references.mT[None],
            batch_size=batch,
            hypothetical=True,
            device="cpu",
        ).mT.numpy()
        for head in HEADS
    }


def lean(
    network: SequenceNetwork, x: Tensor, references: Tensor, controls: Tensor, batch: int
) -> Arrays:
    scores = explain(network, x, references, controls, batch)
    return {head: values.numpy() for head, values in scores.items()}
