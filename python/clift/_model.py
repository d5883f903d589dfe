"""The public interface. See docs/python.md."""

from __future__ import annotations

import threading
import warnings
from collections.abc import Iterable, Mapping
from typing import Any, Literal, Union, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _abi
from ._by_class import ByClass
from ._engine import Arrays, Engine, Options
from ._inputs import (
    ONE_HOT,
    Bases,
    Floats,
    Sequences,
    read_controls,
    read_extra_inputs,
    read_images,
    read_references,
    read_sequences,
)
from ._library import Handle, Inbox, c_integer, c_string, call, listed, messages, text
from ._run import Fitter, Opener, read_named_arrays, run

Inputs = Union[str, Iterable[str], ArrayLike]
Heads = Union[str, Iterable[str], None]
NamedArrays = Union[Mapping[str, ArrayLike], None]

_OPEN_SHAPES = _abi.clift_model_info(kind_name=b"network with open shapes")


class Model:
    """A model on a device, from `clift.load`. Threads that share one take turns.

    Sequences are a string or a list of them, or a one-hot array in the order ACGT with the shape
    (L, 4), (4, L), (N, L, 4) or (N, 4, L). Results have an axis N only if the input has.

    A BPNet with control inputs needs `controls`: read counts of the shape (N, control_length,
    control_channels), with the last two axes in either order, or 0 for zeros. `control_counts`,
    of the shape (N, control_channels), is ln(1 + their sum) unless it is given.

    Any other input is given by name in `inputs`, with a row for each sequence, or as 0 for zeros;
    `input_shapes` lists them. With `logits`, an output is what goes into its final sigmoid, softmax
    or softplus.
    """

    def __init__(self, model: Handle | None, device: Handle, reopen: Opener | None) -> None:
        """`model` is None if it has no shapes until `run` gives it arrays."""
        self._model, self._device = model, device
        self._fitter = Fitter(model, reopen)
        self._device_warnings = Inbox()
        call("clift_device_set_observer", device, self._device_warnings.observer)
        info = call("clift_model_describe", model).contents if model else _OPEN_SHAPES
        self._info = info
        self._tasks = [call("clift_model_task", model, t).contents for t in range(info.tasks)]
        self._engine: Engine | None = None
        self._lock = threading.Lock()

        self.kind: str = text(info.kind_name)
        self.device: str = text(call("clift_device_describe", device))
        self.folds: int = info.fold_count
        self.tasks: int = info.tasks
        self.task_tracks: list[int] = [task.tracks for task in self._tasks]
        self.task_names: list[str | None] = [task.name and text(task.name) for task in self._tasks]
        self.sequence_length: int = info.sequence_length
        self.profile_length: int = info.profile_length
        self.control_length: int = info.control_length
        self.control_channels: int = info.control_channels
        self.image_size: int = info.image_size

        names = listed("clift_model_class_name", model) if model else []
        self.class_names: list[str] = [text(name) for name in names]
        self._other_inputs = info.inputs[: info.input_count]
        if self.sequence_length or self.image_size:
            self._sequence_input = self._other_inputs.pop(call("clift_model_sequence_input", model))
        self.input_shapes: dict[str, tuple[int, ...]] = {
            text(other.name): tuple(other.shape[: other.rank]) for other in self._other_inputs
        }

    def __repr__(self) -> str:
        size = f", {self.sequence_length} bases" if self.sequence_length else ""
        size = f", {self.image_size} pixels wide" if self.image_size else size
        folds = f", {self.folds} folds" if self.folds > 1 else ""
        return f"<clift.Model: {self.kind}{size}{folds}, on {self.device}>"

    def __reduce__(self) -> Any:
        raise TypeError("a model cannot be pickled or copied; call clift.load in each process")

    def run(self, inputs: Mapping[str, ArrayLike]) -> dict[str, NDArray[Any]]:
        """Runs any model on arrays by the names of its inputs, and gives its outputs by name.

        Arrays have the file's order of axes, and the samples first. DNA may be any floats. Outputs
        are float32, or int64 where the file has integers or booleans. Axes that the file leaves
        open follow the arrays; each change in their shapes reads the file again.
        """
        arrays = read_named_arrays(inputs)
        with self._lock:
            return run(self._fitter.model_for(arrays, self._close_engine), arrays, self._engine_for)

    def predict(
        self,
        sequences: Inputs | None = None,
        *,
        inputs: NamedArrays | Inputs = None,
        logits: bool = False,
        controls: ArrayLike | None = None,
        control_counts: ArrayLike | None = None,
    ) -> dict[str, Floats]:
        """Runs the model on sequences, or a SimCLR model on images.

        BPNet and ChromBPNet give their raw "logits" and "logcounts", and "profile": the expected
        counts, shaped like the logits. Other models give their outputs by name. An ONNX file's
        outputs always keep their names; if one is "profile", the counts are "expected_profile".
        """
        # In release 0.1.0, the first argument was called inputs.
        both = (inputs, None) if sequences is None else (sequences, inputs)
        samples, others = cast("tuple[Inputs, NamedArrays]", both)
        if self.image_size:
            images = read_images(np.asarray(samples), self.image_size)
            leading = images.shape[:-3]
            read_controls(controls, control_counts, leading, 0, 0)
            read_extra_inputs({} if others is None else others, {}, leading)
            arrays: Arrays = {"images": images.reshape(-1, *images.shape[-3:])}
        else:
            given = self._read(samples)
            leading = given.bases.shape[:-1]
            arrays = self._arrays(given, None, others, controls, control_counts)

        rows = leading[0] if leading else 1
        options = {"method": _abi.PREDICT, "logits": bool(logits)}
        with self._lock:
            engine = self._engine_for(options, rows)
            results = self._by_name(engine.results, engine.run(arrays, rows))
        return {name: value if leading else value[0] for name, value in results.items()}

    def shap(
        self,
        sequences: Inputs,
        *,
        heads: Heads = None,
        projected: bool = False,
        references: Inputs | Iterable[Iterable[str]] | None = None,
        shuffles: int | None = None,
        seed: int | None = None,
        task: int = 0,
        per_strand: bool = False,
        shap_rule: Literal["bpnet", "bpnet-lite", "cherimoya"] | None = None,
        logits: bool = False,
        inputs: NamedArrays = None,
        controls: ArrayLike | None = None,
        control_counts: ArrayLike | None = None,
    ) -> dict[str, Floats]:
        """DeepSHAP scores by head: (N, L, 4), or (N, 4, L) if the sequences are.

        The scores are hypothetical, as TF-MoDISco needs; `projected` keeps only those of the bases
        that are present. The references are 20 dinucleotide shuffles, seeded as in bpnet-shap, or
        else `references`: sequences with the leading axes (N, R), or (1, R) to share them.
        `shap_rule` is the tool whose conventions are followed; by default, the model's own.
        """
        given, bases = self._read(sequences), None
        if references is not None:
            if shuffles is not None or seed is not None:
                raise ValueError("shuffles and seed cannot apply when references are given")
            bases = read_references(references, given.bases.shape[:-1], self.sequence_length)
            shuffles = bases.shape[1]
        if (shap_rule or "auto") not in _abi.SHAP_RULES:
            raise ValueError(
                f"shap_rule must be 'bpnet', 'bpnet-lite' or 'cherimoya', not {shap_rule!r}"
            )
        options = self._head_options(heads, task, per_strand, logits) | {
            "method": _abi.DEEPSHAP,
            "shuffles": _abi.SHUFFLES if shuffles is None else c_integer("shuffles", shuffles, 1),
            "seed": _abi.SEED if seed is None else c_integer("seed", seed, 0, 2**32 - 1),
            "shap_rule": _abi.SHAP_RULES[shap_rule or "auto"],
        }
        scores = self._score(options, self._arrays(given, bases, inputs, controls, control_counts))
        if projected:
            present = ONE_HOT.take(given.bases, axis=0)
            for values in scores.values():
                values *= present
        return self._by_head(given, scores)

    def ism(
        self,
        sequences: Inputs,
        *,
        heads: Heads = None,
        window: int | None = None,
        full: bool = False,
        task: int = 0,
        per_strand: bool = False,
        logits: bool = False,
        inputs: NamedArrays = None,
        controls: ArrayLike | None = None,
        control_counts: ArrayLike | None = None,
    ) -> dict[str, Floats]:
        """The effect of every substitution, by head: (N, W, 4), or (N, 4, W) if the sequences are.

        An effect is the target after the substitution minus before. The window starts at
        L // 2 - W // 2, and W is 400 by default, or L if that is less. `full` runs a whole
        prediction for each substitution, which is slower.
        """
        given = self._read(sequences)
        options = self._head_options(heads, task, per_strand, logits) | {
            "method": _abi.MUTAGENESIS,
            "full": bool(full),
            "window": 0 if window is None else c_integer("window", window, 1, self.sequence_length),
        }
        arrays = self._arrays(given, None, inputs, controls, control_counts)
        return self._by_head(given, self._score(options, arrays))

    def _read(self, sequences: Inputs) -> Sequences:
        if not self.sequence_length:
            raise ValueError(
                f"this model ({self.kind}) has no input of one-hot DNA, which predict, shap and "
                "ism need; token inputs are not explained, but run({NAME: array}) takes any input"
            )
        given = read_sequences("sequences", sequences, self.sequence_length)
        leading = given.bases.shape[:-1]
        if len(leading) > 1:
            raise ValueError(f"sequences may have one leading axis, but have {leading}")
        return given

    def _arrays(
        self,
        given: Sequences,
        references: Bases | None,
        inputs: NamedArrays,
        controls: ArrayLike | None,
        counts: ArrayLike | None,
    ) -> Arrays:
        leading, bases = given.bases.shape[:-1], given.bases.reshape(-1, self.sequence_length)
        has_controls = controls is not None or counts is not None
        arrays: dict[str | bytes, NDArray[Any] | None]
        if isinstance(inputs, Mapping) and not inputs:
            inputs = None
        if has_controls and inputs is not None:
            raise ValueError("give either controls or inputs")
        if inputs is None and (has_controls or self.control_channels or not self.input_shapes):
            if counts is not None and self.control_channels and self._info.input_count == 2:
                raise ValueError("the model adds up its controls itself; leave out control_counts")
            arrays = {"bases": bases, "references": references}
            arrays.update(
                read_controls(
                    controls, counts, leading, self.control_length, self.control_channels
                ).items()
            )
        else:
            values = read_extra_inputs({} if inputs is None else inputs, self.input_shapes, leading)
            arrays = {self._sequence_input.name: bases, b"clift/references": references}
            arrays.update(zip((other.name for other in self._other_inputs), values))
        return {name: array for name, array in arrays.items() if array is not None}

    def _head_options(self, heads: Heads, task: int, per_strand: bool, logits: bool) -> Options:
        if heads is not None:
            classes = set(self.class_names)
            items = [heads] if isinstance(heads, str) else heads
            heads = ",".join(_quoted(head, classes) for head in items)
        return {
            "heads": c_string("heads", heads),
            "task": c_integer("task", task),
            "per_strand": bool(per_strand),
            "logits": bool(logits),
        }

    def _forget_files(self) -> None:
        """They are gone, so `run` must not read them again."""
        self._fitter = Fitter(self._model, None)

    def _close_engine(self) -> None:
        stale, self._engine = self._engine, None
        if stale:
            stale.close()

    def _engine_for(self, options: Options, rows: int, model: Handle | None = None) -> Engine:
        """Compiling can cost more than a row does, so the last engine is kept for a loop's sake."""
        model = model or self._model
        assert model
        if self._engine and not self._engine.suits(model, options, rows):
            self._close_engine()
        self._engine = self._engine or Engine(model, self._device, options, rows)
        for line in self._device_warnings.take():
            warnings.warn(line, stacklevel=3)
        return self._engine

    def _score(self, options: Options, arrays: Arrays) -> dict[str, Floats]:
        for line in messages("clift_model_advise_on_scores", self._model):
            warnings.warn(line, stacklevel=3)
        rows = len(next(iter(arrays.values())))
        with self._lock:
            engine = self._engine_for(options, rows)
            before = engine.unshuffled, engine.bad_sums
            scores = dict(zip(engine.heads, engine.run(arrays, rows)))
            unshuffled, bad_sums = engine.unshuffled - before[0], engine.bad_sums - before[1]
        if bad_sums:
            warnings.warn(
                f"{bad_sums} of {rows * len(scores)} sums of scores are off by more than rounding "
                "explains, or by much of the change that they explain; treat these scores with "
                "care, and compare with ism",
                stacklevel=3,
            )
        if unshuffled:
            warnings.warn(
                f"for {unshuffled} of {rows} sequences, half or more of the shuffles equal the "
                "sequence, as in a simple repeat or a run of N; such scores are 0 or too small "
                "whatever the model has learned, so use ism or other references there",
                stacklevel=3,
            )
        return scores

    def _by_head(self, given: Sequences, scores: dict[str, Floats]) -> dict[str, Floats]:
        scores = _laid_out_like(given, scores)
        if not self.class_names:
            return scores
        return ByClass(scores, self._info.outputs[: self._info.output_count], self.class_names)

    def _by_name(self, ports: list[Any], values: list[Floats]) -> dict[str, Floats]:
        info = self._info
        named = {text(port.name): value for port, value in zip(ports, values)}
        if not self.profile_length:
            return named
        logits, logcounts = values[info.logits_output], values[info.logcounts_output]
        if ports[info.logits_output].channels_first and logits.ndim == 3:
            profile = self._expected_counts(logits.swapaxes(1, 2), logcounts).swapaxes(1, 2)
        else:
            profile = self._expected_counts(logits, logcounts)

        if info.format != b"ONNX":  # whose outputs keep their names, even these three
            for head in (info.logits_output, info.logcounts_output):
                del named[text(ports[head].name)]
        profile_name = "expected_profile" if "profile" in named else "profile"
        return {"logits": logits, "logcounts": logcounts, profile_name: profile} | named

    def _expected_counts(self, logits: Floats, logcounts: Floats) -> Floats:
        """Each count is shared among the tracks that it covers, by one softmax."""
        tracks = logits.reshape(len(logits), self.profile_length, sum(self.task_tracks))
        logcounts = logcounts[:, None] if logcounts.ndim == 1 else logcounts
        profile = np.empty_like(tracks)

        for task in self._tasks:
            width = task.tracks // task.counts
            for count in range(task.counts):
                first = task.first_track + count * width
                own = tracks[..., first : first + width]
                shares = np.exp(own - own.max(axis=(1, 2), keepdims=True))
                totals = shares.sum(axis=(1, 2), keepdims=True, dtype=np.float64)
                logs = logcounts[:, task.first_count + count, None, None].astype(np.float64)
                counts = np.expm1(logs) if task.pseudocount else np.exp(logs)
                profile[..., first : first + width] = shares * (counts / totals)
        return profile.reshape(logits.shape)


def _quoted(head: str, classes: set[str]) -> str:
    """A class's name may hold commas and quotes."""
    if not isinstance(head, str):
        raise TypeError(f"heads must be strings, such as 'NAME:3' or 'NAME:0-9', not {head!r}")
    is_class = head in classes or (
        "," not in head.partition(":")[0] and head.partition(":")[2] in classes
    )
    return '"' + head.replace('"', '""') + '"' if is_class else head


def _laid_out_like(given: Sequences, scores: dict[str, Floats]) -> dict[str, Floats]:
    if given.channels_first:
        scores = {head: values.swapaxes(1, 2).copy() for head, values in scores.items()}
    return {head: values if given.bases.ndim > 1 else values[0] for head, values in scores.items()}
