"""Model.variants: the command's own job, with its table read back."""

from __future__ import annotations

import ctypes
import os
import threading
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _abi
from ._jobs import Scratch, are_tracks, columns_of, describe_job, is_path, sized, write_rows
from ._library import HDF5_LOCK, Inbox, attempt, c_choice, c_integer, c_string
from ._read import read_table
from ._results import Columns

if TYPE_CHECKING:
    from ._model import Heads, Model, ShapRule

_HEADINGS = ["chr", "pos", "allele1", "allele2", "variant_id"]


class VariantScores(Columns):
    """The columns of variant_scores.tsv."""

    skipped: Columns
    """Those of skipped.tsv: the variants that were left out, and why."""


def _variants_file(given: Any, path: Path) -> Any:
    if (columns := columns_of(given)) is not None:
        if len({len(column) for column in columns.values()}) > 1:
            raise ValueError("the columns of variants differ in length")
        header = [list(columns)] if any(isinstance(name, str) for name in columns) else []
        return write_rows(path, [*header, *zip(*columns.values())])
    is_name = isinstance(given, str) and ":" in given and not os.path.exists(given)
    if is_path(given) and not is_name:
        return given
    rows = [given] if is_name else list(given)
    if all(isinstance(row, str) for row in rows):
        return write_rows(path, [["variant"], *([row] for row in rows)])
    if not all(isinstance(row, (list, tuple)) and len(row) in (4, 5) for row in rows):
        raise ValueError(
            "variants must be a path, a DataFrame, or a list of names such as 'chr1:100:A:G' or "
            "of tuples (chr, pos, allele1, allele2), which may end with an identifier"
        )
    return write_rows(path, [_HEADINGS, *([*row, ""][:5] for row in rows)])


def _extra_inputs(inputs: Mapping[str, Any], folder: Path) -> Any:
    extras = []
    for number, (name, value) in enumerate(inputs.items()):
        if np.ndim(value) == 0 and value in (0, "zeros"):
            value = None
        elif not is_path(value):
            np.save(path := folder / f"inputs[{number}].npy", np.asarray(value, np.float32))
            value = path
        extras.append(_abi.clift_extra_input(c_string("inputs", name), c_string("inputs", value)))
    return (_abi.clift_extra_input * len(extras))(*extras)


def _run_job(model: Model, job: _abi.clift_job, options: _abi.clift_run_options) -> None:
    """On another thread, so that this one can take Ctrl-C and ask the job to stop."""
    stop = threading.Event()
    job.observer.progress = _abi.PROGRESS(lambda *_: not stop.is_set())

    def work() -> None:
        with model._lock, HDF5_LOCK:
            model._close_engines()
            attempt("clift_run_job", job, options)

    with ThreadPoolExecutor(1) as pool:
        pool.submit(stop.is_set).result()  # the pool waits only for a thread that has started
        try:
            pool.submit(work).result()
        finally:
            stop.set()


def _listed(value: str | Iterable[str] | None) -> str | None:
    return value if value is None or isinstance(value, str) else ",".join(value)


def variants(
    self: Model,
    variants: Any,
    *,
    genome: Any,
    output: Any = None,
    overwrite: bool = False,
    schema: str = "auto",
    columns: str | None = None,
    keep: str | Iterable[str] | None = None,
    edge: str = "skip",
    allow_mismatch: bool = False,
    forward_only: bool = False,
    rc_average: bool = False,
    null: int = 0,
    null_total: int = 0,
    null_seed: int = _abi.NULL_SEED,
    peaks: Any = None,
    max_peaks: int = 0,
    centre: str = "auto",
    profiles: bool = False,
    shap: bool = False,
    explain_top: int = 0,
    motifs: Any = None,
    heads: Heads = None,
    task: int = 0,
    per_strand: bool = False,
    logits: bool = False,
    shuffles: int = _abi.SHUFFLES,
    seed: int = _abi.SEED,
    shap_rule: ShapRule = None,
    dtype: str = "float16",
    controls: Any = None,
    input_data: Any = None,
    inputs: Mapping[str, Any] | None = None,
) -> VariantScores:
    """Runs `clift variants`, and gives the columns of its table, which pandas.DataFrame takes.

    `variants` is a path, a DataFrame, or a list of names such as "chr1:100:A:G" or of tuples
    (chr, pos, allele1, allele2). The options are the command's flags. `controls` are bigWig files
    or 0, and `inputs` have a row for each variant. The job's other files are kept only in an
    `output` folder, which `clift.read` opens.
    """
    model = self._dna_model()
    if output is None and (profiles or shap or explain_top):
        raise ValueError("profiles, shap and explain_top write files; give output=FOLDER for them")
    if null and null_total:
        raise ValueError("give only one of null and null_total")
    if max_peaks and peaks is None:
        raise ValueError("max_peaks needs peaks")
    has_tracks = are_tracks(controls)
    if not has_tracks and controls is not None and (np.ndim(controls) or controls != 0):
        raise ValueError("for variants, controls must be bigWig files, or 0 for zeros")

    inbox = Inbox(_abi.WARNING)
    job = describe_job(model, inbox, genome, edge, controls if has_tracks else None, input_data)
    job.device, job.overwrite = self._device._as_parameter_, bool(overwrite)
    job.no_control = controls is not None and not has_tracks
    head_options = self._head_options(heads, task, per_strand, logits)
    del head_options["logits"]
    options = _abi.clift_variants_options(
        schema=c_choice("schema", schema, _abi.SCHEMAS),
        allow_mismatch=bool(allow_mismatch),
        forward_only=bool(forward_only),
        null_each=c_integer("null", null),
        null_total=c_integer("null_total", null_total),
        seed=c_integer("null_seed", null_seed, 0, 2**32 - 1),
        peaks=c_string("peaks", peaks),
        max_peaks=c_integer("max_peaks", max_peaks),
        profiles=bool(profiles),
        explain=bool(shap),
        shap=_abi.clift_shap_options(
            shuffles=c_integer("shuffles", shuffles, 1),
            seed=c_integer("seed", seed, 0, 2**32 - 1),
            **head_options,
        ),
        float32=c_choice("dtype", dtype, {"float16": False, "float32": True}),
    )
    with Scratch(inbox) as folder:
        options.variants = c_string("variants", _variants_file(variants, folder / "variants"))
        results = folder / "results" if output is None else Path(output)
        job.output = c_string("output", results)
        run = sized(
            _abi.clift_run_options,
            variants=ctypes.pointer(options),
            centre=c_choice("centre", centre, _abi.CENTRES),
            columns=c_string("columns", columns),
            shap_rule=c_choice("shap_rule", shap_rule or "auto", _abi.SHAP_RULES),
            logits=bool(logits),
            rc_average=bool(rc_average),
            extra_inputs=_extra_inputs(inputs or {}, folder),
            extra_input_count=len(inputs or {}),
            keep=c_string("keep", _listed(keep)),
            explain_top=c_integer("explain_top", explain_top),
            motifs=c_string("motifs", motifs),
        )
        _run_job(self, job, run)
        scores = VariantScores(read_table(results / "variant_scores.tsv"))
        scores.skipped = read_table(results / "skipped.tsv")
    return scores
