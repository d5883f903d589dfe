"""Times lean PyTorch in float32 for clift-check, on models that write-models made.

Usage: time_lean.py cuda|cpu SECONDS REFERENCES MODEL.weights...

The time runs from one-hot input on the device to scores in host memory, without shuffling or files.
"""

from __future__ import annotations

import os
import sys
import time
from pathlib import Path
from types import SimpleNamespace
from typing import Any

os.environ["NVIDIA_TF32_OVERRIDE"] = "0"  # PyTorch's own switches differ between its releases

import torch  # noqa: E402
from torch import Tensor  # noqa: E402

from lean_shap import explain  # noqa: E402
from networks import SequenceNetwork  # noqa: E402

GPU_CELLS = 1 << 25  # in a layer's batch; about 50 such tensors are alive at once
GPU_SEQUENCES = 256


def load(path: Path) -> tuple[SequenceNetwork, int]:
    """Returns the network and its input length."""
    saved = torch.load(path, weights_only=False)  # True refuses the format before 1.6
    config, tensors = saved["config"], list(saved["state_dict"].values())
    first, *body, profile, counts = (
        (tensors[i], tensors[i + 1]) for i in range(0, len(tensors), 2)
    )
    dilated = {2 << i: weights for i, weights in enumerate(body)}
    model: Any = SimpleNamespace(
        first=first,
        dilated=dilated,
        profile=profile,
        counts=counts,
        relu_first=config["relu_first"],
    )
    convs = [(1, first), *dilated.items(), (1, profile)]
    lost = sum(dilation * (len(kernel) - 1) for dilation, (kernel, _) in convs)
    return SequenceNetwork(model, config["length"] - lost), config["length"]


def scores_of(network: SequenceNetwork, x: Tensor, references: Tensor) -> Tensor:
    scores = explain(network, x, references, x.new_zeros(()), len(x))
    return torch.stack(list(scores.values())).cpu()


def measure(path: Path, device: str, seconds: float, references: int) -> str:
    network, length = load(path)
    most = min(GPU_CELLS // (length * len(network.first.bias)), GPU_SEQUENCES)
    count = 1 if device == "cpu" else most
    inputs = torch.eye(4)[torch.randint(4, ((1 + references) * count, length))]
    expected = scores_of(network.double(), inputs[:1].double(), inputs[count : count + 1].double())

    network, inputs = network.float().to(device), inputs.to(device)
    x, shuffles = inputs[:count], inputs[count:]
    found = scores_of(network, x, shuffles[:count])[:, :1]  # this also warms up
    error = ((found - expected).flatten(1).norm(dim=1) / expected.flatten(1).norm(dim=1)).max()

    began, done, elapsed = time.perf_counter(), 0, 0.0
    while elapsed <= seconds:
        scores_of(network, x, shuffles)
        done, elapsed = done + count, time.perf_counter() - began
    return f"timed {path.stem} {done} {elapsed:.3f} {done / elapsed:.4g} {error:.1e}"


def main(device: str, seconds: str, references: str, *paths: str) -> None:
    if device == "cuda" and not torch.cuda.is_available():
        sys.exit(f"PyTorch {torch.__version__} cannot use the GPU")
    print(f"PyTorch {torch.__version__}", flush=True)
    torch.manual_seed(0)
    torch.backends.cudnn.benchmark = True
    for path in paths:
        print(measure(Path(path), device, float(seconds), int(references)), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
