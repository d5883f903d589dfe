"""Sequences with their other inputs, and the model's ports that take them."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Union

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._inputs import COMPLEMENT, ONE_HOT, Floats, read_controls, read_extra_inputs
from ._library import Handle, call, text
from ._results import Columns

NamedArrays = Union[Mapping[str, ArrayLike], None]


@dataclasses.dataclass
class Samples:
    dna: NDArray[Any]  # (N, L) codes of bases, or (N, L, 4) floats
    has_axis: bool = True  # whether the user gave an axis N
    channels_first: bool = False  # as the user gave them
    # Every control input, or none: (N, length, channels) and (N, channels) for each, by its name.
    controls: dict[bytes, Floats] = dataclasses.field(default_factory=dict)
    extras: dict[bytes, Floats] = dataclasses.field(default_factory=dict)
    windows: Columns | None = None
    opposite: Samples | None = None  # the other strand's, if it was read with them

    @property
    def leading(self) -> tuple[int, ...]:
        return (len(self.dna),) if self.has_axis else ()


class ControlPair(NamedTuple):
    profile: int  # places among the model's inputs
    counts: int  # -1 if the model adds up its controls itself
    channels: int


class Ports:
    """A model's inputs, by their roles."""

    def __init__(self, model: Handle, task_tracks: Sequence[int]) -> None:
        self.info = info = call("clift_model_describe", model).contents
        self._task_tracks = task_tracks
        self.inputs = info.inputs[: info.input_count]
        self.sequence: int = call("clift_model_sequence_input", model)
        self.others = [port for i, port in enumerate(self.inputs) if i != self.sequence]
        self.pairs = []
        for number in itertools.count():
            if (profile := call("clift_model_control_input", model, number, False)) < 0:
                break
            counts = call("clift_model_control_input", model, number, True)
            channels = self.inputs[profile].size // info.control_length
            self.pairs.append(ControlPair(profile, counts, channels))

    @property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        """Of the inputs besides the sequence."""
        return {text(port.name): tuple(port.shape[: port.rank]) for port in self.others}

    def add_arrays(
        self, samples: Samples, inputs: NamedArrays, controls: Any, counts: ArrayLike | None
    ) -> None:
        """Gives the samples the user's values of the other inputs."""
        has_controls = controls is not None or counts is not None
        if isinstance(inputs, Mapping) and not inputs:
            inputs = None
        if has_controls and inputs is not None:
            raise ValueError("give either controls or inputs")
        if inputs is None and (has_controls or self.pairs or not self.others):
            self._add_controls(samples, controls, counts)
        else:
            given = {} if inputs is None else inputs
            values = read_extra_inputs(given, self.shapes, samples.leading)
            samples.extras = dict(zip((port.name for port in self.others), values))

    def _add_controls(self, samples: Samples, controls: Any, counts: ArrayLike | None) -> None:
        if counts is not None and self.pairs and self.pairs[0].counts < 0:
            raise ValueError("the model adds up its controls itself; leave out control_counts")
        joined = read_controls(
            controls, counts, samples.leading, self.info.control_length, self.info.control_channels
        )
        first = 0
        for pair in self.pairs:
            for place, values in zip(pair[:2], joined):
                if place >= 0:
                    own = values[..., first : first + pair.channels]
                    samples.controls[self.inputs[place].name] = own
            first += pair.channels

    def arrays(self, samples: Samples, as_floats: bool = False) -> dict[bytes, NDArray[Any]]:
        """As an engine takes them."""
        dna = ONE_HOT[samples.dna] if as_floats and samples.dna.ndim == 2 else samples.dna
        channels_last = {self.inputs[self.sequence].name: dna} | samples.controls
        arrays = dict(samples.extras)
        for port in self.inputs:
            if (array := channels_last.get(port.name)) is not None:
                is_turned = array.ndim == 3 and array.shape[-1] != port.shape[port.rank - 1]
                arrays[port.name] = array.swapaxes(1, 2) if is_turned else array
        return arrays

    def opposite(self, samples: Samples) -> Samples:
        """The other strand, as the commands make it from tracks that are not smoothed."""
        if samples.opposite:
            return samples.opposite
        controls = {}
        for pair in self.pairs if samples.controls else []:
            name = self.inputs[pair.profile].name
            order = self._opposite_channels(pair, samples.controls[name])
            controls[name] = samples.controls[name][:, ::-1, order]
            if pair.counts >= 0:
                name = self.inputs[pair.counts].name
                controls[name] = samples.controls[name][:, order]
        return dataclasses.replace(samples, dna=COMPLEMENT[samples.dna[:, ::-1]], controls=controls)

    def _opposite_channels(self, pair: ControlPair, profile: Floats) -> NDArray[np.intp]:
        order = np.arange(pair.channels)
        if pair.counts < 0 and pair.channels == sum(self._task_tracks):
            tasks = np.split(order, np.cumsum(self._task_tracks)[:-1])
            return np.concatenate([task[::-1] for task in tasks])
        if pair.counts >= 0 and profile.any() and _may_be_smoothed(profile):
            raise ValueError(
                "rc_average cannot tell which channels of these controls are strands, and which "
                "are smoothed copies; give regions, and the controls as bigWig files"
            )
        return order[::-1]


def _may_be_smoothed(profile: Floats) -> bool:
    """A task has at most two strands, and a smoothed copy has the sum of its track."""
    if profile.shape[-1] != 2:
        return profile.shape[-1] > 2
    sums = profile.sum(axis=1, dtype=np.float64)
    differ = not np.array_equal(profile[..., 0], profile[..., 1])
    has_fractions = bool((profile[..., 1] % 1).any())
    return differ and has_fractions and np.allclose(sums[:, 0], sums[:, 1], rtol=1e-5)
