"""The cases on images: clift eval on full-width ResNets of random weights."""

from __future__ import annotations

from functools import partial
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch.utils.flop_counter import FlopCounterMode

from checkpoint import RESNET_18_CIFAR, RESNET_50, Network, write_checkpoint
from peers_forward import forward_peers
from program import Command
from race import Context, race, relative, tune
from resnet import ResNet
from results import Outcome, over_fastest_peer, under

OUTPUTS = ["hidden", "projection", "logits"]
# The side of the images, and the peers' batch sizes. clift's crop of 256 pixels is the middle 224.
NETWORKS = {
    "resnet-18": (RESNET_18_CIFAR, 32, [8, 32, 128]),
    "resnet-50": (RESNET_50, 256, [1, 4, 8]),
}


def make_pictures(count: int, side: int) -> np.ndarray:
    """Patches of colour, with noise so that decoding them is no easier than a photograph."""
    random = np.random.default_rng(0)
    patches = random.integers(0, 240, (count, 8, 8, 3), np.uint8)
    pictures = patches.repeat(side // 8, 1).repeat(side // 8, 2)
    return pictures + random.integers(0, 16, pictures.shape, np.uint8)


def write_images(folder: Path, pictures: np.ndarray, count: int) -> None:
    folder.mkdir(parents=True)
    for i in range(count):
        Image.fromarray(pictures[i % len(pictures)]).save(folder / f"{i:07}.png", compress_level=1)


def evaluate(name: str, context: Context) -> Outcome:
    clift, (variant, side, sizes) = context.clift, NETWORKS[name]
    sizes = sizes[:1] if context.quick else sizes
    weights, folder = Network(variant), context.clift.scratch / name
    write_checkpoint(folder, weights.tf1)
    network, pictures = ResNet(weights), make_pictures(max(sizes), side)

    def job(label: str, count: int) -> Command:
        write_images(folder / label, pictures, count)
        return ["eval", "-m", folder, "-i", folder / label, "--image-size", str(variant.image_size)]

    margin = (side - variant.image_size) // 2
    crop = slice(margin, side - margin)
    x = pictures[:, crop, crop].transpose(0, 3, 1, 2) * np.float32(1 / 255)
    with FlopCounterMode(display=False) as counter:
        network(torch.from_numpy(x[:1]))
    gflop = counter.get_total_flops() / 1e9

    clift.run(job("checked", len(x)))
    expected = {name: clift.read("embeddings.h5", name) for name in OUTPUTS}
    peers = forward_peers(network, x, sizes, OUTPUTS)
    entrants = tune(context, peers, partial(relative, expected))

    few = context.rows_for(0.8, gflop)
    result = race(context, job("timed", 10 * few), 10 * few, gflop, entrants)
    growth = result["megabytes"] / clift.run(job("few", few)).megabytes
    memory = under(1.1, f"memory for {10 * few:,} images over that for {few:,}", growth)
    goal = 1.4 if variant is RESNET_50 else 1
    return Outcome(race=result, targets=[over_fastest_peer(goal, result), memory])
