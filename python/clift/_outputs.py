"""A model's outputs under the names that predict gives them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ._inputs import Floats
from ._library import text


def output_numbers(info: Any) -> dict[str, int]:
    """A BPNet's heads have the same names whatever its file. An ONNX file's own names win."""
    named = {text(info.outputs[number].name): number for number in range(info.output_count)}
    if not info.profile_length:
        return named
    heads = {"logits": info.logits_output, "logcounts": info.logcounts_output}
    if info.format != b"ONNX":
        named = {name: number for name, number in named.items() if number not in heads.values()}
    return heads | named


def name_outputs(
    info: Any, tasks: Sequence[Any], values: Sequence[Floats], tracks_first: bool
) -> dict[str, Floats]:
    """Adds the expected counts of a profile."""
    named = {name: values[number] for name, number in output_numbers(info).items()}
    if not info.profile_length:
        return named
    logits = values[info.logits_output]
    logits = logits.swapaxes(-1, -2) if tracks_first else logits
    tracks = logits.reshape(-1, info.profile_length, sum(task.tracks for task in tasks))
    logcounts = values[info.logcounts_output].reshape(-1, info.outputs[info.logcounts_output].size)
    profile = _expected_counts(tasks, tracks, logcounts).reshape(logits.shape)

    name = "expected_profile" if "profile" in named else "profile"
    first = {head: named[head] for head in ("logits", "logcounts")}
    return first | {name: profile.swapaxes(-1, -2) if tracks_first else profile} | named


def _expected_counts(tasks: Sequence[Any], tracks: Floats, logcounts: Floats) -> Floats:
    """Each count is shared among the tracks that it covers, by one softmax."""
    profile = np.empty_like(tracks)
    for task in tasks:
        width = task.tracks // task.counts
        for count in range(task.counts):
            first = task.first_track + count * width
            own = tracks[..., first : first + width]
            shares = np.exp(own - own.max(axis=(1, 2), keepdims=True))
            totals = shares.sum(axis=(1, 2), keepdims=True, dtype=np.float64)
            logs = logcounts[:, task.first_count + count, None, None].astype(np.float64)
            counts = np.expm1(logs) if task.pseudocount else np.exp(logs)
            profile[..., first : first + width] = shares * (counts / totals)
    return profile
