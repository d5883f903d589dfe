"""The public interface. See docs/python.md."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, Union, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _abi, _motifs, _variants
from ._engine import Arrays, Engine, Options
from ._inputs import (
    ONE_HOT,
    Floats,
    read_controls,
    read_extra_inputs,
    read_floats,
    read_images,
    read_references,
    read_rows,
    read_sequences,
)
from ._jobs import are_tracks
from ._library import (
    Handle,
    Inbox,
    attempt,
    c_choice,
    c_integer,
    c_string,
    call,
    listed,
    messages,
    text,
    warn,
)
from ._outputs import name_outputs, output_numbers
from ._regions import Regions, list_windows, read_regions
from ._results import Columns, Results, class_aliases
from ._run import Fitter, Opener, read_named_arrays, run
from ._samples import NamedArrays, Ports, Samples

Inputs = Union[str, Iterable[str], ArrayLike]
Heads = Union[str, Iterable[str], None]
ShapRule = Union[Literal["bpnet", "bpnet-lite", "cherimoya"], None]

DEFAULT_WINDOW = 400
_GRADIENT: Options = {"method": _abi.GRADIENT, "outputs": ()}
_OPEN_SHAPES = _abi.clift_model_info(kind_name=b"network with open shapes")


class Model:
    """A model on a device, from `clift.load`. Threads that share one take turns.

    Sequences are a string or a list of them, or a one-hot array in the order ACGT with the shape
    (L, 4), (4, L), (N, L, 4) or (N, 4, L). Results have an axis N only if the input has.
    With edge="pad", a shorter string is centred in N.

    In their place, `regions` on a `genome` give the commands' windows, as the result's attribute
    `windows` lists. Regions are a BED file, a DataFrame, a locus such as "chr1:101-200", or a list
    of loci or of tuples (chrom, start, end). A DataFrame's columns are in narrowPeak's order, or
    are named chrom, start, end, strand and summit. `tile`, `stranded`, `edge`, `centre` and
    `input_data` are then as the flags of those names. Any array that is given with regions has a
    row for each window.

    Results are means over the folds; `per_fold` gives each fold's, on an axis after N.

    A BPNet with control inputs needs `controls`: read counts of the shape (N, control_length,
    control_channels), with the last two axes in either order, or 0 for zeros. `control_counts`,
    of the shape (N, control_channels), is ln(1 + their sum) unless it is given. With regions,
    `controls` may be a list of bigWig files, in which (path, sigma, width) adds a smoothed copy.

    Any other input is given by name in `inputs`, with a row for each sequence, or as 0 for zeros;
    `input_shapes` lists them. With `logits`, an output is what goes into its final sigmoid, softmax
    or softplus.

    The attributes `kind`, `device`, `folds`, `tasks`, `task_names`, `task_tracks`, `class_names`,
    `sequence_length`, `profile_length`, `control_length`, `control_channels` and `image_size`
    describe the model. A size that does not apply is 0.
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
        self._engines: dict[object, Engine] = {}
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
        outputs = info.outputs[: info.output_count] if names else []
        self._aliases = class_aliases(outputs, self.class_names)
        # Of a profile, in the model's file.
        self._tracks_first = bool(
            self.profile_length
            and info.outputs[info.logits_output].rank == 2
            and call("clift_model_track_axis", model, info.logits_output) == 0
        )
        self.input_shapes: dict[str, tuple[int, ...]] = {}
        if model and not self.image_size:
            self._ports = Ports(model, self.task_tracks)
            self.input_shapes = self._ports.shapes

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
            return run(
                self._fitter.model_for(arrays, self._close_engines), arrays, self._engine_for
            )

    def predict(
        self,
        sequences: Inputs | None = None,
        *,
        rc_average: bool = False,
        per_fold: bool = False,
        logits: bool = False,
        inputs: NamedArrays | Inputs = None,
        controls: Any = None,
        control_counts: ArrayLike | None = None,
        regions: Any = None,
        genome: Any = None,
        **reading: Any,
    ) -> Results:
        """Runs the model on sequences, or a SimCLR model on images.

        BPNet and ChromBPNet give their raw "logits" and "logcounts", and "profile": the expected
        counts, shaped like the logits. Other models give their outputs by name. An ONNX file's
        outputs always keep their names; if one is "profile", the counts are "expected_profile".
        `rc_average` takes the mean over each sequence and its reverse complement.
        """
        where = Regions.given(self.predict, regions, genome, reading)
        # In release 0.1.0, the first argument was called inputs.
        both = (inputs, None) if sequences is None and regions is None else (sequences, inputs)
        given, others = cast("tuple[Inputs, NamedArrays]", both)
        options = {"method": _abi.PREDICT, "logits": bool(logits), "each_fold": bool(per_fold)}
        if self.image_size and regions is None and not rc_average:
            images = read_images(np.asarray(given), self.image_size)
            samples = Samples(images.reshape(-1, *images.shape[-3:]), has_axis=images.ndim == 4)
            read_controls(controls, control_counts, samples.leading, 0, 0)
            read_extra_inputs({} if others is None else others, {}, samples.leading)
            _, values = self._run(options, {self._info.inputs[0].name: samples.dna})
        else:
            samples = self._samples(
                given, where, others, controls, control_counts, both_strands=rc_average
            )
            if rc_average:
                values = self._average_strands(options, samples)
            else:
                _, values = self._run(options, self._ports.arrays(samples))

        named = name_outputs(self._info, self._tasks, values, self._tracks_first)
        results = Results((name, a if samples.has_axis else a[0]) for name, a in named.items())
        width = self.profile_length or self.sequence_length
        results.windows = list_windows(samples, self._central_start(width), width)
        return results

    def shap(
        self,
        sequences: Inputs | None = None,
        *,
        heads: Heads = None,
        projected: bool = False,
        references: Inputs | Iterable[Iterable[str]] | None = None,
        shuffles: int | None = None,
        seed: int | None = None,
        standard_errors: bool = False,
        per_fold: bool = False,
        task: int = 0,
        per_strand: bool = False,
        shap_rule: ShapRule = None,
        logits: bool = False,
        inputs: NamedArrays = None,
        controls: Any = None,
        control_counts: ArrayLike | None = None,
        regions: Any = None,
        genome: Any = None,
        **reading: Any,
    ) -> Results:
        """DeepSHAP scores by head: (N, L, 4), or (N, 4, L) if the sequences are.

        The scores are hypothetical, as TF-MoDISco needs; `projected` keeps only those of the bases
        that are present. The references are 20 dinucleotide shuffles, seeded as in bpnet-shap, or
        else `references`: sequences with the leading axes (N, R), or (1, R) to share them.
        `shap_rule` is the tool whose conventions are followed; by default, the model's own.
        With `standard_errors`, the result's attribute of that name has those of the folds' mean
        projected scores, over the references: (N, L) by head.
        """
        rule = c_choice("shap_rule", shap_rule or "auto", _abi.SHAP_RULES)
        where = Regions.given(self.shap, regions, genome, reading)
        samples = self._samples(
            sequences, where, inputs, controls, control_counts, for_deepshap=True
        )
        arrays = self._ports.arrays(samples)
        if references is not None:
            if shuffles is not None or seed is not None:
                raise ValueError("shuffles and seed cannot apply when references are given")
            bases = read_references(references, samples.leading, self.sequence_length)
            arrays[b"clift/references"], shuffles = bases, bases.shape[1]
        options = self._head_options(heads, task, per_strand, logits) | {
            "method": _abi.DEEPSHAP,
            "shuffles": _abi.SHUFFLES if shuffles is None else c_integer("shuffles", shuffles, 1),
            "seed": _abi.SEED if seed is None else c_integer("seed", seed, 0, 2**32 - 1),
            "shap_rule": rule,
            "standard_errors": bool(standard_errors),
            "each_fold": bool(per_fold),
        }
        names, values = self._score(options, arrays)
        scores, errors = values[: len(names)], values[len(names) :]
        if projected:
            present = ONE_HOT.take(samples.dna[:, None] if per_fold else samples.dna, axis=0)
            for hypothetical in scores:
                hypothetical *= present
        results = self._by_head(samples, names, scores)
        if standard_errors:
            results.standard_errors = Results(
                zip(names, (e if samples.has_axis else e[0] for e in errors)), self._aliases
            )
        return results

    def ism(
        self,
        sequences: Inputs | None = None,
        *,
        heads: Heads = None,
        window: int | None = None,
        start: int | None = None,
        full: bool = False,
        per_fold: bool = False,
        task: int = 0,
        per_strand: bool = False,
        logits: bool = False,
        inputs: NamedArrays = None,
        controls: Any = None,
        control_counts: ArrayLike | None = None,
        regions: Any = None,
        genome: Any = None,
        **reading: Any,
    ) -> Results:
        """The effect of every substitution, by head: (N, W, 4), or (N, 4, W) if the sequences are.

        An effect is the target after the substitution minus before. The `window` has W positions:
        400 by default, or as many as there are. It begins at `start`, counted from 0, or else at
        L // 2 - W // 2. `full` runs a whole prediction for each substitution, which is slower.
        """
        self._dna_model()
        room = self.sequence_length - c_integer("start", start or 0, 0, self.sequence_length - 1)
        width = (
            min(DEFAULT_WINDOW, room) if window is None else c_integer("window", window, 1, room)
        )
        first = self._central_start(width) if start is None else start
        where = Regions.given(self.ism, regions, genome, reading)
        samples = self._samples(sequences, where, inputs, controls, control_counts, tile=width)
        if first != self._central_start(width) and samples.windows:
            rows = samples.windows["row"]
            if (rows[1:] == rows[:-1]).any():
                raise ValueError(
                    "start would move the tiles off their region; leave it out, and narrow the "
                    "region to the bases that you want"
                )
        options = self._head_options(heads, task, per_strand, logits) | {
            "method": _abi.MUTAGENESIS,
            "full": bool(full),
            "window": width,
            "window_shift": first - self._central_start(width),
            "each_fold": bool(per_fold),
        }
        return self._by_head(samples, *self._score(options, self._ports.arrays(samples)), first)

    def gradient(
        self,
        sequences: Inputs | None = None,
        *,
        heads: Heads = None,
        weights: NamedArrays = None,
        per_fold: bool = False,
        task: int = 0,
        per_strand: bool = False,
        logits: bool = False,
        inputs: NamedArrays = None,
        controls: Any = None,
        control_counts: ArrayLike | None = None,
        regions: Any = None,
        genome: Any = None,
        **reading: Any,
    ) -> Results:
        """Each head's gradient with respect to the sequences, which may hold any floats.

        The head "profile" holds its softmax constant, as in `ism`. In place of heads, `weights` may
        give arrays named and shaped like the outputs of `predict`. The one result, "weighted", is
        then the gradient of the sum of those outputs times their weights.

        Of equal maxima, the first gets the whole gradient. ReLU has the slope 0 at 0, and an
        infinite derivative counts as 0.
        """
        where = Regions.given(self.gradient, regions, genome, reading)
        samples = self._samples(sequences, where, inputs, controls, control_counts, floats=True)
        if weights is None:
            options = self._head_options(heads, task, per_strand, logits)
            options |= _GRADIENT | {"each_fold": bool(per_fold)}
            arrays = self._ports.arrays(samples, as_floats=True)
            return self._by_head(samples, *self._run(options, arrays))
        if heads is not None or task or per_strand:
            raise ValueError("give either weights or heads, task and per_strand")
        by_output = self._read_weights(weights, samples)
        total = self._weighted_gradient(samples, by_output, logits, per_fold)
        return self._by_head(samples, ["weighted"], [total])

    variants = _variants.variants
    marginalize = _motifs.marginalize
    footprint = _motifs.footprint

    def windows(self, regions: Any, *, genome: Any, **reading: Any) -> Columns:
        """The model's input windows for some regions, as columns that pandas.DataFrame takes.

        They are "chrom", "start" and "end" as in BED, "strand", "row" (the region's place among
        those given, from 0) and "sequence".
        """
        where = Regions.given(self.windows, regions, genome, reading)
        samples = read_regions(self._dna_model(), self._ports, where, None)
        return cast(Columns, list_windows(samples, 0, self.sequence_length))

    def torch(
        self, heads: Heads = None, *, task: int = 0, logits: bool = False, controls: Any = None
    ) -> Any:
        """The model as a torch.nn.Module on (N, 4, L) tensors, with gradients for them.

        With `heads`, such as "counts", the module gives their values as (N, heads). Otherwise a
        BPNet gives its logits (N, tracks, positions) and its log counts (N, counts), and any other
        model its output, or a tuple of them. Controls or other inputs follow the sequences as
        further arguments; with `controls=0` they may be left out, for zeros.

        tangermeme's design functions take only one output, so give them a module with heads.
        """
        from ._module import Module

        self._dna_model()
        return Module(self, heads, task, logits, controls)

    def _dna_model(self) -> Handle:
        if not self._model or not self.sequence_length:
            raise ValueError(
                f"this model ({self.kind}) has no input of one-hot DNA, which predict, shap and "
                "ism need; token inputs are not explained, but run({NAME: array}) takes any input"
            )
        return self._model

    def _central_start(self, width: int) -> int:
        return self.sequence_length // 2 - width // 2

    def _samples(
        self,
        sequences: Inputs | None,
        where: Regions,
        inputs: NamedArrays,
        controls: Any,
        counts: ArrayLike | None,
        floats: bool = False,
        **window_options: Any,
    ) -> Samples:
        model, tracks = self._dna_model(), controls if are_tracks(controls) else None
        if where.regions is not None:
            if sequences is not None:
                raise ValueError("give either sequences or regions")
            samples = read_regions(model, self._ports, where, tracks, **window_options)
        elif sequences is None:
            raise TypeError("give sequences, or regions= with genome=")
        elif tracks is not None:
            raise TypeError("controls must be an array of numbers; bigWig files need regions=")
        else:
            samples = _read_dna(sequences, self.sequence_length, floats, where.edge == "pad")

        if not samples.controls:
            self._ports.add_arrays(samples, inputs, controls, counts)
        elif inputs or counts is not None or (controls is not None and tracks is None):
            raise ValueError("with control files, give no arrays of controls, counts or inputs")
        return samples

    def _read_weights(
        self, weights: Mapping[str, ArrayLike], samples: Samples
    ) -> dict[int, Floats]:
        numbers = output_numbers(self._info)
        if not isinstance(weights, Mapping) or not weights or not set(weights) <= set(numbers):
            raise ValueError(f"weights must be a dict of arrays for some of {', '.join(numbers)}")
        by_output: dict[int, Floats] = {}
        for name, values in weights.items():
            output = self._info.outputs[numbers[name]]
            array = read_rows(
                f"weights[{name!r}]", values, samples.leading, output.shape[: output.rank]
            )
            by_output[numbers[name]] = by_output.get(numbers[name], 0) + array
        return by_output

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

    def _close_engines(self) -> None:
        while self._engines:
            self._engines.popitem()[1].close()

    def _engine_for(self, options: Options, rows: int, model: Handle | None = None) -> Engine:
        """Compiling can take longer than running a sample, so the last engine is kept for the next
        call. Gradient engines are kept separately, since design alternates them with prediction."""
        model = model or self._model
        assert model
        slot = options["method"] == _abi.GRADIENT, options.get("weighted_output")
        if slot in self._engines and not self._engines[slot].suits(model, options, rows):
            self._engines.pop(slot).close()
        if slot not in self._engines:
            self._engines[slot] = Engine(model, self._device, options, rows)
        for line in self._device_warnings.take():
            warn(line)
        return self._engines[slot]

    def _run(self, options: Options, arrays: Arrays) -> tuple[list[str], list[Floats]]:
        """Gives the names of any heads, and the engine's results."""
        rows = len(next(iter(arrays.values())))
        with self._lock:
            engine = self._engine_for(options, rows)
            return engine.heads, engine.run(arrays, rows)

    def _average_strands(self, options: Options, samples: Samples) -> list[Floats]:
        """Within each fold first, as the command does."""
        by_fold = options | {"each_fold": True}
        opposite = self._ports.arrays(self._ports.opposite(samples))
        _, values = self._run(by_fold, self._ports.arrays(samples))
        for output, (own, other) in enumerate(zip(values, self._run(by_fold, opposite)[1])):
            addresses = own.ctypes.data, other.ctypes.data
            count = len(own) * self.folds
            attempt("clift_model_average_strands", self._model, output, count, *addresses)
        if not options["each_fold"]:
            values = [own.mean(axis=1, dtype=np.float64).astype(np.float32) for own in values]
        return values

    def _score(self, options: Options, arrays: Arrays) -> tuple[list[str], list[Floats]]:
        for line in messages("clift_model_advise_on_scores", self._model):
            warn(line)
        if not self.profile_length:  # as in the commands, what no head reads is then not computed
            options = options | {"outputs": ()}
        rows = len(next(iter(arrays.values())))
        with self._lock:
            engine = self._engine_for(options, rows)
            before = engine.unshuffled, engine.bad_sums
            values = engine.run(arrays, rows)
            unshuffled, bad_sums = engine.unshuffled - before[0], engine.bad_sums - before[1]
        if bad_sums:
            warn(
                f"{bad_sums} of {rows * len(engine.heads)} sums of scores are off by more than "
                "rounding explains, or by much of the change that they explain; treat these scores "
                "with care, and compare with ism"
            )
        if unshuffled:
            warn(
                f"for {unshuffled} of {rows} sequences, half or more of the shuffles equal the "
                "sequence, as in a simple repeat or a run of N; such scores are 0 or too small "
                "whatever the model has learned, so use ism or other references there"
            )
        return engine.heads, values

    def _by_head(
        self, samples: Samples, heads: list[str], scores: list[Floats], first: int = 0
    ) -> Results:
        """`first` is the first position that has scores."""
        windows = list_windows(samples, first, scores[0].shape[-2])
        if samples.channels_first:
            scores = [values.swapaxes(-1, -2).copy() for values in scores]
        rows = (values if samples.has_axis else values[0] for values in scores)
        results = Results(zip(heads, rows), self._aliases)
        results.windows = windows
        return results

    def _weighted_gradient(
        self, samples: Samples, weights: Mapping[int, Floats], logits: bool, per_fold: bool = False
    ) -> Floats:
        """A vector-Jacobian product, with a backward pass for each output that has weights."""
        folds = (self.folds,) if per_fold else ()
        total = np.zeros((len(samples.dna), *folds, self.sequence_length, 4), np.float32)
        arrays = self._ports.arrays(samples, as_floats=True)
        for output, values in weights.items():
            options = _GRADIENT | {
                "weighted_output": self._info.outputs[output].name,
                "weighted_heads": 1,
                "logits": bool(logits),
                "each_fold": bool(per_fold),
            }
            total += self._run(options, arrays | {b"clift/weights": values})[1][0]
        return total

    # The rest serves the PyTorch module.

    def _forward(self, samples: Samples, outputs: Sequence[int], logits: bool) -> list[Floats]:
        names = tuple(self._info.outputs[output].name for output in sorted(outputs))
        options = {"method": _abi.RUN, "outputs": names, "logits": logits}
        values = dict(zip(sorted(outputs), self._run(options, self._ports.arrays(samples))[1]))
        return [values[output] for output in outputs]

    def _summed_values(self, heads: Heads, task: int, logits: bool) -> list[tuple[int, Any]]:
        with self._lock:
            engine = self._engine_for(self._head_options(heads, task, False, logits) | _GRADIENT, 1)
            sums = [engine.summed_values(head) for head in range(len(engine.heads))]
            self._close_engines()
        if any(each is None for each in sums):
            raise ValueError(
                "the head profile is not a sum of outputs; model.torch() without heads gives the "
                "profile's logits, from which any function can be computed in PyTorch"
            )
        return [each for each in sums if each]


def _read_dna(sequences: Any, length: int, floats: bool, pad: bool) -> Samples:
    dna: NDArray[Any]
    if floats:
        values, channels_first = read_floats("sequences", sequences, length, pad)
        leading, dna = values.shape[:-2], values.reshape(-1, length, 4)
    else:
        given = read_sequences("sequences", sequences, length, pad)
        leading, channels_first = given.bases.shape[:-1], given.channels_first
        dna = given.bases.reshape(-1, length)
    if len(leading) > 1:
        raise ValueError(f"sequences may have one leading axis, but have {leading}")
    return Samples(dna, bool(leading), channels_first)


def _quoted(head: str, classes: set[str]) -> str:
    """A class's name may hold commas and quotes."""
    if not isinstance(head, str):
        raise TypeError(f"heads must be strings, such as 'NAME:3' or 'NAME:0-9', not {head!r}")
    is_class = head in classes or (
        "," not in head.partition(":")[0] and head.partition(":")[2] in classes
    )
    return '"' + head.replace('"', '""') + '"' if is_class else head
